//! Readers of skills, test files, datasets and settings.
