//! Reads a package as its receiver will, to see that the tests are the same.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use skilltrial_core::text::count;
use skilltrial_core::{Case, Check, Code, Input, Problem, Rule, Source, SuiteKind};

use crate::files::{self, Files};
use crate::{Subject, TestCounts};

const REMEDY: &str =
    "keep what the tests need inside the skill's `evals` folder, and name it by relative paths";

pub(super) struct Outcome {
    pub tests: TestCounts,
    /// Empty when every test came back as it was.
    pub losses: Vec<Problem>,
}

pub(super) fn compare(original: &Subject, name: &str, files: &Files) -> Result<Outcome, Problem> {
    let (_scratch, context) = original.context.scratch()?;
    let folder = context.cwd.join("package").join(name);
    files::write_all(files, &folder)?;
    let copy = Subject::find(&context, &folder.to_string_lossy())?;

    let mut arrived = HashMap::<String, usize>::new();
    for suite in &copy.suites {
        suite
            .cases
            .iter()
            .for_each(|case| *arrived.entry(essence(case, suite.kind)).or_default() += 1);
    }
    let mut losses = Vec::new();
    for suite in &original.suites {
        let is_lost = |case: &&Case| {
            arrived
                .get_mut(&essence(case, suite.kind))
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_none()
        };
        let lost = suite.cases.iter().filter(is_lost).count();
        if lost > 0 {
            let message = format!(
                "{} of this file cannot be read the same from the package",
                count(lost, "test")
            );
            losses.push(
                Problem::warning(Code::TestsDiffer, message)
                    .at(&suite.source)
                    .remedy(REMEDY),
            );
        }
    }
    let is_new = |problem: &&Problem| {
        problem.is_error()
            && !original
                .problems
                .iter()
                .any(|it| it.is_error() && it.code == problem.code)
    };
    if let Some(fault) = copy
        .problems
        .iter()
        .find(is_new)
        .filter(|_| losses.is_empty())
    {
        let file = fault
            .file
            .as_deref()
            .and_then(|file| file.strip_prefix(&folder).ok());
        let message = format!("in the package, {}", fault.message);
        let source = Source::file(original.skill.dir.join(file.unwrap_or(Path::new(""))));
        losses.push(
            Problem::warning(Code::TestsDiffer, message)
                .at(&source)
                .remedy(REMEDY),
        );
    }
    Ok(Outcome {
        tests: copy.counts(),
        losses,
    })
}

/// Whether `holder` has every test of `other`'s, wherever and in whatever dialect.
pub(crate) fn has_tests_of(holder: &Subject, other: &Subject) -> bool {
    let essences = |subject: &Subject| -> HashSet<String> {
        subject
            .suites
            .iter()
            .flat_map(|suite| suite.cases.iter().map(|case| essence(case, suite.kind)))
            .collect()
    };
    essences(other).is_subset(&essences(holder))
}

/// All that decides a trial and its grades, without ids and without paths on this machine.
fn essence(case: &Case, kind: SuiteKind) -> String {
    let check = |check: &Check| match check.rule {
        Rule::Rubric(_) => json!([check.description, check.weight]),
        _ => json!(check),
    };
    let input = |input: &Input| match input {
        Input::Copy { to, from, .. } => {
            json!([
                to,
                fs_err::read(from)
                    .ok()
                    .map(|bytes| blake3::hash(&bytes).to_string())
            ])
        }
        other => json!(other),
    };
    json!([
        case.prompt,
        case.expected_output
            .as_ref()
            .filter(|_| kind == SuiteKind::Task),
        Value::from_iter(case.checks.iter().map(check)),
        Value::from_iter(case.workspace.inputs.iter().map(input)),
    ])
    .to_string()
}
