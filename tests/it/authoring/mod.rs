//! `design`, `optimize`, `improve`, `ablate` and `report --explain`.

pub mod ablate;
mod caps;
mod design;
mod explain;
pub mod improve;
mod optimize;
pub mod scripts;
