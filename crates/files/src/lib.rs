//! Walks, hashes and copies folders.
