//! The MCP server: an author's own agent reads, writes and runs the tests of the skills in one project.
//!
//! Only `server` knows the SDK or anything async. Each tool is a blocking function in `tools`, from its typed
//! arguments to text for a model.

mod server;
mod setup;
mod tools;

pub use server::Server;
pub use setup::Setup;
