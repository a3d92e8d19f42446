//! Splits a skill into parts, and finds out from trials which of them matter. It does no I/O.
//! `docs/authoring.md` gives the method.
//!
//! [`SplitSkill`] has the parts, and writes the skill without some of them. A [`Study`] chooses
//! trials, has a [`TrialRunner`] run them, and says what they show. [`trim`] then looks for a
//! smaller skill that does as well. [`Coverage`] is the result as it is stored and shown.

mod confirmation;
mod coverage;
mod part_set;
mod screening;
mod split;
mod study;
mod suspicion;
mod trial;
mod trim;

pub use confirmation::Effect;
pub use coverage::{AffectedCheck, Coverage, HeldCount, PartResult, PartVerdict, TrialLink};
pub use part_set::PartSet;
pub use split::{MOST_PARTS, Part, SkillFile, SplitSkill};
pub use study::{Finding, Study};
pub use trial::{CheckId, Stage, Trial, TrialRunner, Variant};
pub use trim::{TrimmedSkill, most_trim_trials, trim};
