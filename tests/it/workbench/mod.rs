//! The workbench and the HTML report, over HTTP and in real Chromium.

mod browser;
mod drafting;
mod editing;
mod hostile;
mod lost_work;
mod packages;
mod report;
mod reviewing;
mod running;
pub mod server;
mod whole_loop;
