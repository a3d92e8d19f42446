//! Views of a run's summary.
