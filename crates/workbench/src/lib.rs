//! The workbench in the browser, and the one-file report that shares its views.
//!
//! `server` and `guard` speak HTTP. Every page is a blocking function under `pages`, named in `routes`, that
//! reads the files anew and renders on the server.

mod app;
mod drafts;
mod exhibits;
mod guard;
mod layout;
mod pages;
mod routes;
mod runs;
mod served_skill;
mod server;
mod web;

pub use runs::report;
pub use server::Workbench;

use served_skill as subject; // TRANSITION
