//! Drafts tests, tunes descriptions and revises skills.
