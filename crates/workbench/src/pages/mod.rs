//! One module for each page, with what its forms do. The private modules draw parts of pages.

pub mod artifact;
pub mod blind;
pub mod draft;
pub mod export;
pub mod import;
pub mod job;
pub mod plan;
mod reported;
pub mod review;
pub mod run;
mod run_links;
pub mod run_list;
mod settings;
pub mod skill;
pub mod skill_editor;
pub mod skill_list;
pub mod source;
pub mod test_edit;
mod test_form;
mod test_list;
mod test_result;
pub mod versions;
