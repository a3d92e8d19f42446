//! Reads users' files into the types of `core`: skills, plugins, test files, datasets and settings.
//!
//! Reading runs nothing and never fails: it returns all it could read, with every problem it met.
//!
//! The modules depend on each other one way only. Each layer uses only itself and earlier ones:
//!
//! 1. Basics: `limits`, `paths`, `problems`, `request`.
//! 2. Text to trees: `encoding`, `document`, `frontmatter`, `markdown`, `dataset`, `patterns`,
//!    `prompts`.
//! 3. Skills on disk: `walk`, `skills`.
//! 4. Typed access to a tree: `reader`, `fields`.
//! 5. Parts that formats share: `ids`, `checks`, `gates`, `user`, `mcp`, `experiment`, `config`,
//!    `schema`, `project_files`, `test_file`, which defines what a format is, `paired_skill`, and
//!    `copilot_suite`, which serves waza and Vally.
//! 6. One folder for each format: `case_list`, `plugin_eval`, `task`, `tessl`, `vally`, `waza`. None
//!    uses another.
//! 7. Reading a request: `registry`, `discover`, `found_files`, `elsewhere`, `unread_files`,
//!    `read_all`.
//! 8. Changing users' files: `edit`.
//!
//! To add a format, write a module that implements `TestFormat`, and list it in `registry`.

mod case_list;
mod checks;
mod config;
mod copilot_suite;
mod dataset;
mod discover;
mod document;
pub mod edit;
mod elsewhere;
mod encoding;
mod experiment;
mod fields;
mod found_files;
pub mod frontmatter;
mod gates;
mod ids;
mod limits;
mod markdown;
mod mcp;
mod paired_skill;
mod paths;
mod patterns;
mod plugin_eval;
mod problems;
mod project_files;
mod prompts;
mod read_all;
mod reader;
mod registry;
mod request;
mod schema;
mod skills;
mod task;
mod tessl;
mod test_file;
mod unread_files;
mod user;
mod vally;
mod walk;
mod waza;

pub use config::{nearest_file as settings_file, unknown_code_remedy};
pub use dataset::table_cells;
pub use frontmatter::Frontmatter;
pub use paths::speaks_of_tests;
pub use problems::nearest;
pub use read_all::{ReadResult, read};
pub use request::ReadRequest;
pub use schema::schemas;
pub use skills::{
    Library, installed_manifest, read_installs, read_library, subagents_in, with_description,
};
