//! `design`, `optimize`, `improve` and `report --explain`.

mod design;
mod explain;
mod improve;
mod optimize;
pub mod writer;
