//! Metrics, intervals, tests and the verdict rule.
