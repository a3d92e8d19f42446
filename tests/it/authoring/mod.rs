//! `design`, `optimize`, `improve` and `report --explain`.

mod caps;
mod design;
mod explain;
mod improve;
mod optimize;
pub mod scripts;
