//! Skills and plugins on disk, each read once.

mod catalog;
mod description;
mod installed;
mod installs;
mod library;
mod marketplace;
mod neighbourhood;
mod plugin;
mod skill;
mod subagent;

pub use catalog::{Catalog, read_installs};
pub use description::with_description;
pub use installs::{bare_name, offered, only_skill};
pub use library::{INSTALLED, Library, read_library};
pub use neighbourhood::Neighbourhood;
pub use plugin::{has_manifest, installed_manifest};
pub use subagent::{is_subagent, subagents_in};
