//! Versions of a skill with its tests, and their import and export.
