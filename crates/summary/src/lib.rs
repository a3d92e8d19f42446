//! Turns a run's plan and trial results into its summary and verdict.
