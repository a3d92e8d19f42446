//! Walking, hashing and copying folders.
//!
//! A [`Tree`] lists a folder under a [`WalkPolicy`], and both copies and hashes that listing. What
//! each kind of walk leaves out is defined in [`skip`]. The free functions read and write in folders
//! that an agent may have filled with links and odd permissions.

mod disk;
mod freshness;
pub mod paths;
mod skill_file;
pub mod skip;
mod stored_run;
mod tree;
mod within;

pub use disk::{has_room, real_path};
pub use freshness::{changed_since, skill_hashes};
pub use skill_file::{SkillFile, SkillFiles, io_problem, write_all};
pub use stored_run::{RunOwner, stored_run};
pub use tree::{Tree, WalkPolicy, copy_into};
pub use within::{make_executable, make_folder, read_within, remove, write_into, write_program};
