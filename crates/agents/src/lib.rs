//! Agent adapters, sandboxes and the supervisor.
