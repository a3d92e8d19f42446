//! The skill's files that no trial used, its scripts that fail, and the scripts that trials had to
//! write for themselves.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skilltrial_core::Change;
use skilltrial_core::text::count;

use super::{CandidateArm, Finding, FindingKind, first_and_rest};

const SCRIPT_EXTENSIONS: [&str; 9] = ["py", "sh", "bash", "js", "mjs", "cjs", "ts", "rb", "pl"];
const REFERENCE_EXTENSIONS: [&str; 4] = ["md", "mdx", "txt", "rst"];

pub(super) fn findings(candidate: &CandidateArm) -> impl Iterator<Item = Finding> {
    [
        unread(candidate),
        failing_scripts(candidate),
        repeated_scripts(candidate),
    ]
    .into_iter()
    .flatten()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// Whether it is there for the model to read. Scripts and assets may be used by other scripts,
/// unseen.
fn is_reference(path: &str) -> bool {
    let name = file_name(path).to_ascii_uppercase();
    let is_for_people = [
        "LICENSE",
        "LICENCE",
        "NOTICE",
        "README",
        "CHANGELOG",
        "REQUIREMENTS",
        ".",
    ]
    .iter()
    .any(|start| name.starts_with(start));
    !is_for_people && (path.starts_with("reference") || has_extension(path, &REFERENCE_EXTENSIONS))
}

fn unread(candidate: &CandidateArm) -> Option<Finding> {
    let skill = candidate.summary.skill.as_deref();
    let loaded = || {
        candidate
            .trials
            .trials()
            .filter(|trial| trial.loaded(skill) == Some(true))
            .filter_map(|trial| trial.usable_result())
    };
    let read: HashSet<&String> = loaded()
        .flat_map(|result| &result.skill_files_read)
        .collect();
    let files = candidate.trials.suite.skill_files.iter();
    let unread: Vec<String> = files
        .filter(|file| is_reference(file) && !read.contains(file))
        .cloned()
        .collect();
    let trials = loaded().count();
    if trials < 2 {
        return None;
    }
    let files = first_and_rest(&unread, "file", ["was", "were"])?;
    let message = format!("{files} never read in the {trials} trials that loaded the skill");
    let advice = "say in SKILL.md when to read it, add a case that needs it, or remove it";
    Some(candidate.finding(FindingKind::UnreadFiles, message, advice, unread))
}

fn failing_scripts(candidate: &CandidateArm) -> Option<Finding> {
    let results = Vec::from_iter(
        candidate
            .trials
            .trials()
            .filter_map(|trial| trial.usable_result()),
    );
    let scripts = BTreeSet::from_iter(results.iter().flat_map(|result| &result.failed_scripts));
    let counts = |script: &String| {
        let runs = results
            .iter()
            .filter(|result| result.skill_files_read.contains(script));
        let failures = results
            .iter()
            .filter(|result| result.failed_scripts.contains(script));
        (failures.count(), runs.count())
    };
    let mostly_fails = |script: &&String| {
        let (failures, runs) = counts(script);
        failures * 2 > runs
    };
    let failing = Vec::from_iter(scripts.into_iter().filter(mostly_fails).cloned());
    let (failures, runs) = counts(failing.first()?);
    let scripts = first_and_rest(&failing, "script", ["never worked", "never worked"])?;
    let message = format!(
        "the skill's own {scripts} in {failures} of the {} that opened or ran it",
        count(runs, "trial")
    );
    let advice = "see why in a trial's transcript; `packages` or `setup` in skilltrial.yaml can install what it needs";
    Some(candidate.finding(FindingKind::ScriptFails, message, advice, failing))
}

fn repeated_scripts(candidate: &CandidateArm) -> Option<Finding> {
    // Without a skill under test there is nowhere to bundle a script.
    candidate.summary.skill.as_ref()?;
    let mut writers: BTreeMap<&str, usize> = BTreeMap::new();
    for case in &candidate.trials.cases {
        // A script that the prompt or a check names is the work itself, not a means to it.
        let checks = &case.case.checks;
        let is_asked_for = |name: &str| {
            case.case.prompt.contains(name)
                || checks.iter().any(|check| check.description.contains(name))
        };
        for result in case.trials.iter().filter_map(|trial| trial.usable_result()) {
            let created = result
                .artifacts
                .iter()
                .filter(|artifact| artifact.change == Change::Created);
            let names: BTreeSet<&str> = created.map(|artifact| file_name(&artifact.path)).collect();
            for name in names
                .into_iter()
                .filter(|name| has_extension(name, &SCRIPT_EXTENSIONS) && !is_asked_for(name))
            {
                *writers.entry(name).or_default() += 1;
            }
        }
    }
    let bundled: HashSet<&str> = candidate
        .trials
        .suite
        .skill_files
        .iter()
        .map(|file| file_name(file))
        .collect();
    let mut repeated: Vec<_> = writers
        .into_iter()
        .filter(|(name, trials)| *trials > 1 && !bundled.contains(name))
        .collect();
    repeated.sort_by_key(|&(_, trials)| std::cmp::Reverse(trials));
    let &(_, most_trials) = repeated.first()?;
    let most = count(most_trials, "trial");
    let names: Vec<String> = repeated
        .into_iter()
        .map(|(name, _)| name.to_owned())
        .collect();
    let scripts = first_and_rest(
        &names,
        "script",
        [
            "was written separately by",
            "were each written separately by up to",
        ],
    )?;
    let advice = "if it is a helper, bundle it in the skill's scripts/ folder";
    Some(candidate.finding(
        FindingKind::RepeatedScript,
        format!("{scripts} {most}"),
        advice,
        names,
    ))
}
