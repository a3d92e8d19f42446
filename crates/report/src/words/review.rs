//! A person's verdicts and choices beside the judge's.

use skilltrial_core::text::count;
use skilltrial_core::{Preference, Winner};
use skilltrial_summary::{Comparison, JudgeAgreement};

use super::number;

/// `None` until a person has reviewed one of the judge's verdicts.
pub fn agreement(judge: &JudgeAgreement) -> Option<String> {
    let JudgeAgreement {
        reviewed, upheld, ..
    } = *judge;
    let share = (reviewed > 0).then(|| number::percent(upheld as f64 / reviewed as f64))?;
    Some(format!(
        "the judge agreed with a person in {upheld} of {} ({share})",
        count(reviewed, "reviewed verdict")
    ))
}

/// The tally of a person's blind choices in this comparison, if there are any.
pub fn choices(
    comparison: &Comparison,
    by_person: &[Preference],
    by_judge: &[Preference],
) -> Option<String> {
    let is_here = |it: &&Preference| {
        (&it.suite, &it.arm, &it.against)
            == (&comparison.suite, &comparison.arm, &comparison.against)
    };
    let chosen: Vec<_> = by_person.iter().filter(is_here).collect();
    chosen.first()?;
    let [wins, losses, ties] = [Winner::Arm, Winner::Against, Winner::Tie].map(|winner| {
        chosen
            .iter()
            .filter(|it| it.winner() == Some(winner))
            .count()
    });
    let agrees = |mine: &&Preference| {
        Some(by_judge.iter().find(|it| it.is_same_pair(mine))?.winner()? == mine.winner()?)
    };
    let both: Vec<bool> = chosen.iter().filter_map(agrees).collect();
    let agreed = both.iter().filter(|agrees| **agrees).count();
    let judge = (!both.is_empty())
        .then(|| format!("; the judge chose the same in {agreed} of {}", both.len()));
    let arm = &comparison.arm;
    Some(format!(
        "chosen blind by a person, {arm} won {wins}, lost {losses} and tied {ties}{}",
        judge.unwrap_or_default()
    ))
}
