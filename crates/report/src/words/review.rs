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
    if reviewed == 0 {
        return None;
    }
    let share = number::percent(upheld as f64 / reviewed as f64);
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
    let is_here = |choice: &&Preference| {
        (&choice.suite, &choice.arm, &choice.against)
            == (&comparison.suite, &comparison.arm, &comparison.against)
    };
    let chosen: Vec<_> = by_person.iter().filter(is_here).collect();
    if chosen.is_empty() {
        return None;
    }
    let [wins, losses, ties] = [Winner::Arm, Winner::Against, Winner::Tie].map(|winner| {
        chosen
            .iter()
            .filter(|choice| choice.winner() == Some(winner))
            .count()
    });
    let mut compared = 0;
    let mut agreed = 0;
    for choice in chosen {
        let judged = by_judge.iter().find(|other| other.is_same_pair(choice));
        if let (Some(judge), Some(person)) = (judged.and_then(Preference::winner), choice.winner())
        {
            compared += 1;
            agreed += usize::from(judge == person);
        }
    }
    let arm = &comparison.arm;
    let mut text =
        format!("chosen blind by a person, {arm} won {wins}, lost {losses} and tied {ties}");
    if compared > 0 {
        text += &format!("; the judge chose the same in {agreed} of {compared}");
    }
    Some(text)
}
