//! The workbench: skills, tests and runs in the browser.
//!
//! `server`, `guard` and `routes` speak HTTP. Every page is a blocking function under `pages`, named in
//! `routes`, that reads the files anew and renders on the server. What the pages show comes from
//! the `project` and `history` crates.

mod app;
mod drafts;
mod guard;
mod layout;
mod pages;
mod remedies;
mod routes;
mod runs;
mod served_skill;
mod server;
mod web;

pub use server::Workbench;
