//! What the stored runs say about a skill.
