//! One module for each page, with what its forms do.

pub mod blind;
pub mod draft;
pub mod export;
pub mod import;
pub mod job;
pub mod plan;
mod reported;
pub mod review;
pub mod run;
mod settings;
pub mod skill;
pub mod skills;
pub mod source;
pub mod test_form;
mod test_list;
mod test_result;
pub mod versions;
