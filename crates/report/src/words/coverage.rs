//! The result of `ablate` in words.

use skilltrial_ablation::{AffectedCheck, Coverage, PartResult, PartVerdict, TrialLink};
use skilltrial_core::text::{check_in_words, count, one_line, shell_quote, shorten};
use skilltrial_summary::Status;

use super::{list, number, run};

/// The answer, such as `3 parts (410 tokens) are needed; 2.9k tokens are untested`.
pub fn headline(coverage: &Coverage) -> String {
    let mut clauses = Vec::new();
    for verdict in PartVerdict::ALL {
        let parts = coverage.parts_with(verdict);
        let total = parts.clone().count();
        if total == 0 {
            if verdict == PartVerdict::Needed {
                clauses.push("no part is shown to be needed".to_owned());
            }
            continue;
        }
        let tokens = number::tokens(parts.map(|part| part.tokens).sum::<u64>() as f64);
        let predicate = match (verdict, total) {
            (PartVerdict::NotShown, 1) => "has no shown effect".to_owned(),
            (PartVerdict::NotShown, _) => "have no shown effect".to_owned(),
            (_, 1) => format!("is {}", verdict.label()),
            _ => format!("are {}", verdict.label()),
        };
        clauses.push(format!(
            "{} ({tokens} tokens) {predicate}",
            count(total, "part")
        ));
    }
    clauses.join("; ")
}

/// What it was measured on.
pub fn setting(coverage: &Coverage) -> String {
    let mut names = vec![coverage.agent.to_string()];
    names.extend(coverage.models.iter().cloned());
    let mut text = format!(
        "{} on {}: {} of {}",
        coverage.skill,
        list(names, 3),
        count(coverage.trials, "trial"),
        count(coverage.cases, "case")
    );
    let lost = coverage.trials - coverage.counted_trials;
    if lost > 0 {
        text += &format!(", less {lost} that had no result or did not load the skill");
    }
    text
}

/// What the reader has to know before trusting it.
pub fn warnings(coverage: &Coverage) -> Vec<String> {
    let mut changed = coverage.changed.clone();
    if coverage.have_tests_changed {
        changed.push("the tasks".to_owned());
    }
    let mut warnings = Vec::new();
    if !changed.is_empty() {
        warnings.push(format!("out of date: {} changed since", list(changed, 3)));
    }
    warnings.extend(run::model_caveat(coverage.model_source).map(|(_, text)| text.to_owned()));
    warnings
}

/// How to read it, and what to do next.
pub fn notes(coverage: &Coverage) -> Vec<String> {
    let has = |verdict| coverage.parts_with(verdict).next().is_some();
    let path = shell_quote(&coverage.path);
    let mut notes = Vec::new();
    if has(PartVerdict::Untested) && coverage.has_map {
        notes.push(format!(
            "The tests say nothing about an untested part, which is no reason to cut it. \
             `skilltrial design {path} --untested` drafts checks for those parts."
        ));
    } else if has(PartVerdict::Untested) {
        notes.push(
            "No model said which checks speak to which parts, so every part without an effect \
             counts as untested."
                .to_owned(),
        );
    }
    if !coverage.is_being_trimmed && (has(PartVerdict::NotShown) || has(PartVerdict::Harmful)) {
        notes.push(format!(
            "`skilltrial ablate {path} --trim` tries the skill without the parts that are harmful \
             or have no shown effect."
        ));
    }
    let map = if coverage.has_map {
        "Which checks speak to a part is model-labelled. "
    } else {
        ""
    };
    notes.push(format!("{map}Tokens are estimated at four bytes each."));
    notes
}

pub fn status(verdict: PartVerdict) -> Status {
    match verdict {
        PartVerdict::Needed => Status::Pass,
        PartVerdict::Harmful => Status::Fail,
        PartVerdict::Untested | PartVerdict::NotMeasured => Status::NotMeasured,
        PartVerdict::NotShown => Status::NotApplicable,
    }
}

/// The part's lines in the skill's own file, or `file`.
pub fn place(part: &PartResult) -> String {
    if part.is_file {
        "file".to_owned()
    } else if part.first_line == part.last_line {
        part.first_line.to_string()
    } else {
        format!("{}–{}", part.first_line, part.last_line)
    }
}

/// What the verdict rests on, apart from the [affected checks](affected_check).
pub fn remark(part: &PartResult) -> Option<String> {
    let mut remarks = Vec::new();
    if part.was_never_used {
        remarks.push("never seen opened or run".to_owned());
    }
    if part.verdict == PartVerdict::Untested && !part.mapped_checks.is_empty() {
        remarks.push("the checks that speak to it never held".to_owned());
    }
    if part.is_in_doubt {
        remarks.push("may be needed, but fresh trials did not confirm it".to_owned());
    }
    if let Some(loss) = part.largest_loss {
        remarks.push(format!(
            "a fall of {:.0} points in one check is not ruled out",
            loss * 100.0
        ));
    }
    (!remarks.is_empty()).then(|| remarks.join("; "))
}

/// Such as `"The total is bold" in case 2 holds in 4 of 4 with it and 0 of 4 without`.
pub fn affected_check(check: &AffectedCheck) -> String {
    let AffectedCheck { with, without, .. } = check;
    format!(
        "\"{}\" in case {} holds in {} of {} with it and {} of {} without{}",
        shorten(&one_line(&check_in_words(&check.check)), 100),
        check.case,
        with.held,
        with.trials,
        without.held,
        without.trials,
        if check.confirmed {
            ""
        } else {
            " (not confirmed)"
        }
    )
}

/// Where to look at a trial that shows the effect.
pub fn example(trial: &TrialLink) -> String {
    format!(
        "see {} in `skilltrial report {} --open`",
        trial.arm, trial.run
    )
}
