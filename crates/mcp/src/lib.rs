//! The MCP server: an author's own agent reads, writes and runs the tests of one project's skills.
//!
//! Only `server` and `transport` know the SDK or anything async. Each tool is a blocking function
//! in `tools`, from its typed arguments to text for a model.

mod server;
mod setup;
mod tools;
mod transport;

pub use server::Server;
pub use setup::Setup;
