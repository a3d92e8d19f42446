//! TRANSITION: callers should use `skilltrial_files`.

pub use skilltrial_files::{
    copy_into, has_room, make_executable, make_folder, read_within, remove, write_into,
    write_program,
}; // TRANSITION
