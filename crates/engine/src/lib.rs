//! Plans, rehearses and schedules a run.
