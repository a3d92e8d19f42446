//! `ablate --trim`: proposes the skill without the parts that it can do without.

use serde_json::json;
use skilltrial_ablation::{
    Coverage, MOST_PARTS, PartSet, PartVerdict, SplitSkill, TrimmedSkill, trim,
};
use skilltrial_core::text::{count, estimated_tokens};
use skilltrial_core::{Code, Problem};
use skilltrial_report::{number, words};

use super::results::Findings;
use super::runner::VariantRunner;
use crate::error::AuthorError;
use crate::prepared::Conclusion;
use crate::proposal::file_change::FileChange;
use crate::session::AuthorSession;
use crate::verdict::AuthorVerdict;

pub fn propose(
    findings: &Findings<'_>,
    coverage: &Coverage,
    untested_too: bool,
    runner: &mut VariantRunner<'_>,
) -> Result<Conclusion, AuthorError> {
    let skill = findings.skill;
    let candidates = parts_to_cut(coverage, untested_too);
    let wanted = skill.safe_to_cut(candidates);
    let in_use = PartSet::from_iter(candidates.iter().filter(|part| !wanted.contains(*part)));
    if !in_use.is_empty() {
        let titles = words::list(in_use.iter().map(|it| &coverage.parts[it].title), 5);
        let message =
            format!("{titles} cannot be cut, since a script or an instruction that stays names it");
        let remedy = "reword that instruction first, if the file is to go";
        runner
            .session
            .report(Problem::note(Code::FileInUse, message).remedy(remedy));
    }
    if wanted.is_empty() {
        return Ok(nothing_to_cut(coverage, untested_too));
    }
    let allowed = |cut| skill.safe_to_cut(cut);
    let Some(trimmed) = trim(findings.study, wanted, allowed, runner)? else {
        let reason = "each smaller skill that was tried did worse, or had no results";
        return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
    };
    // With so many gaps, seeing no loss says little.
    if 4 * trimmed.unmeasured > trimmed.trials {
        let reason = format!(
            "{} of {} trials of the trimming had no result or did not load the skill",
            trimmed.unmeasured, trimmed.trials
        );
        return Ok(Conclusion::new(AuthorVerdict::NotMeasured, reason));
    }
    let mut body = (0..skill.parts.len()).filter(|part| !skill.is_file(*part));
    if trimmed.scores[0] == 0.0 || body.all(|part| trimmed.cut.contains(part)) {
        let reason =
            "the tasks do no better with the body than without it, so they cannot guide a cut";
        return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
    }
    let put_back = wanted.iter().filter(|part| !trimmed.cut.contains(*part));
    Ok(offer(
        runner.session,
        skill,
        coverage,
        &trimmed,
        put_back.collect(),
    ))
}

fn parts_to_cut(coverage: &Coverage, untested_too: bool) -> PartSet {
    let parts = coverage.parts.iter().enumerate();
    let may_go = parts.filter(|(_, part)| match part.verdict {
        PartVerdict::Harmful => true,
        PartVerdict::NotShown => !part.is_in_doubt,
        PartVerdict::Untested => untested_too && !part.is_in_doubt,
        PartVerdict::Needed | PartVerdict::NotMeasured => false,
    });
    may_go.map(|(position, _)| position).collect()
}

fn nothing_to_cut(coverage: &Coverage, untested_too: bool) -> Conclusion {
    if !coverage.is_complete() {
        let reason = "too many trials have no result; --fresh tries again";
        return Conclusion::new(AuthorVerdict::NotMeasured, reason);
    }
    let has_untested = coverage.parts_with(PartVerdict::Untested).next().is_some();
    let reason = if has_untested && !untested_too {
        "no tested part can go, and untested ones are cut only with --untested-too"
    } else {
        "no part can go"
    };
    Conclusion::new(AuthorVerdict::NothingToDo, reason)
}

fn offer(
    session: &AuthorSession<'_>,
    skill: &SplitSkill,
    coverage: &Coverage,
    trimmed: &TrimmedSkill,
    put_back: PartSet,
) -> Conclusion {
    let change = |(path, after): (String, Option<String>)| {
        let before = skill.original(&path).map(str::to_owned);
        FileChange::new(session.skill.source_folder().join(path), before, after)
    };
    let changes = Vec::from_iter(skill.without(trimmed.cut).into_iter().map(change));
    let (in_body, in_files): (Vec<_>, Vec<_>) = changes
        .iter()
        .partition(|change| *change.file == *session.skill.source.file);
    let [body_tokens, file_tokens] = [in_body, in_files].map(|it| tokens_saved(&it));
    let titles = |parts: PartSet| Vec::from_iter(parts.iter().map(|it| &coverage.parts[it].title));
    let [whole, smaller] = trimmed.scores;

    let mut lines = vec![format!(
        "Cut        {}",
        words::list(titles(trimmed.cut), MOST_PARTS)
    )];
    if !put_back.is_empty() {
        let titles = words::list(titles(put_back), MOST_PARTS);
        lines.push(format!(
            "Put back   {titles}, after a smaller skill did worse"
        ));
    }
    lines.push(format!(
        "Score      {} whole and {} trimmed, in {} on {}",
        number::percent(whole),
        number::percent(smaller),
        count(trimmed.trials, "fresh trial"),
        count(coverage.cases, "case")
    ));
    let is_untested = |part: &usize| coverage.parts[*part].verdict == PartVerdict::Untested;
    let untested = trimmed.cut.iter().filter(is_untested).count();
    if untested > 0 {
        let parts = count(untested, "untested part");
        lines.push(format!(
            "Unknown    what is lost with {parts}, since no check would notice"
        ));
    }
    let mut saved = format!(
        "{} tokens fewer at each use",
        number::tokens(body_tokens as f64)
    );
    if file_tokens > 0 {
        saved += &format!(" and {} in other files", number::tokens(file_tokens as f64));
    }
    let reason = format!(
        "{saved}. No loss was seen on these cases, but one of up to {:.0} points in the mean score is not ruled out",
        (trimmed.largest_loss * 100.0).ceil()
    );
    Conclusion {
        lines,
        details: json!({
            "cut": titles(trimmed.cut),
            "put_back": titles(put_back),
            "body_tokens_saved": body_tokens,
            "file_tokens_saved": file_tokens,
            "score": {"whole": whole, "trimmed": smaller},
            "largest_loss": trimmed.largest_loss,
            "trials": trimmed.trials,
        }),
        proposal: Some(session.propose(changes)),
        ..Conclusion::new(AuthorVerdict::Trimmed, reason)
    }
}

fn tokens_saved(changes: &[&FileChange]) -> u64 {
    let size = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let bytes = changes
        .iter()
        .map(|it| size(&it.before).saturating_sub(size(&it.after)));
    estimated_tokens(bytes.sum())
}
