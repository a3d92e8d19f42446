//! Finds faults in skills and their tests without running them.
