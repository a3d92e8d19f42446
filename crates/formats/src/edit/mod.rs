//! Changes to users' files that keep all they do not touch, and never overwrite an edit made elsewhere.
//!
//! Nothing reaches the disk before `save`.

mod checks;
mod json;
mod label;
mod new_id;
mod origin;
mod outline;
mod rewrite;
mod table;
mod test;
mod test_list;
mod text_file;
mod unsaved;

pub use checks::EditableCheck;
pub use origin::{TestOrigin, add_marked_trigger};
pub use test::EditableTest;
pub use test_list::TestList;
pub use text_file::{EDITED_ELSEWHERE, TextFile};
pub use unsaved::read_unsaved;
