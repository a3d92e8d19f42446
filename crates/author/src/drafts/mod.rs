//! Drafting that `design` and `optimize` both need: trigger requests, and lint for any draft.

mod blind_labels;
pub mod lint;
pub mod requests;
