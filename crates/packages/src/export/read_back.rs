//! Reads a package as its receiver will, to see that the tests are the same.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use skilltrial_core::text::count;
use skilltrial_core::{
    Case, Check, Code, Input, Problem, Rule, Source, Suite, SuiteKind, TestCounts,
};
use skilltrial_files::{SkillFiles, write_all};
use skilltrial_project::SkillUnderTest;

use crate::scratch::scratch_project;

/// What a receiver finds in a package.
pub(super) struct ReadBack {
    pub tests: TestCounts,
    /// This is empty when every test came back as it was.
    pub losses: Vec<Problem>,
}

/// Writes `files` to a temporary folder called `name`, and compares their tests with the original's.
pub(super) fn read_back(
    original: &SkillUnderTest,
    name: &str,
    files: &SkillFiles,
) -> Result<ReadBack, Problem> {
    let (_scratch, environment) = scratch_project(&original.environment)?;
    let folder = environment.cwd.join("package").join(name);
    write_all(files, &folder)?;
    let copy = SkillUnderTest::find(&folder.to_string_lossy(), &environment)?;

    let mut losses = lost_tests(original, &copy);
    if losses.is_empty()
        && let Some(error) = first_new_error(original, &copy)
    {
        let file = error.file.as_deref().unwrap_or(&folder);
        let relative = file.strip_prefix(&folder).unwrap_or(Path::new(""));
        let source = Source::file(original.skill.dir.join(relative));
        losses.push(loss(format!("in the package, {}", error.message), &source));
    }
    Ok(ReadBack {
        tests: copy.counts(),
        losses,
    })
}

/// Whether `holder` has every test that `other` has, wherever and in whatever dialect.
pub(crate) fn has_tests_of(holder: &SkillUnderTest, other: &SkillUnderTest) -> bool {
    let held: HashSet<String> = holder.suites.iter().flat_map(signatures).collect();
    let mut wanted = other.suites.iter().flat_map(signatures);
    wanted.all(|signature| held.contains(&signature))
}

/// A warning for each of the original's suites that has tests which the copy lacks.
fn lost_tests(original: &SkillUnderTest, copy: &SkillUnderTest) -> Vec<Problem> {
    let mut unmatched = HashMap::<String, usize>::new();
    for signature in copy.suites.iter().flat_map(signatures) {
        *unmatched.entry(signature).or_default() += 1;
    }
    let mut losses = Vec::new();
    for suite in &original.suites {
        let mut lost = 0;
        for signature in signatures(suite) {
            match unmatched.get_mut(&signature) {
                Some(left) if *left > 0 => *left -= 1,
                _ => lost += 1,
            }
        }
        if lost > 0 {
            let tests = count(lost, "test");
            let message = format!("{tests} of this file cannot be read the same from the package");
            losses.push(loss(message, &suite.source));
        }
    }
    losses
}

fn first_new_error<'a>(original: &SkillUnderTest, copy: &'a SkillUnderTest) -> Option<&'a Problem> {
    let old_errors = original.problems.iter().filter(|old| old.is_error());
    let old_codes: Vec<Code> = old_errors.map(|error| error.code).collect();
    copy.problems
        .iter()
        .find(|problem| problem.is_error() && !old_codes.contains(&problem.code))
}

fn loss(message: String, source: &Source) -> Problem {
    let remedy =
        "keep what the tests need inside the skill's `evals` folder, and name it by relative paths";
    Problem::warning(Code::TestsDiffer, message)
        .at(source)
        .remedy(remedy)
}

fn signatures(suite: &Suite) -> impl Iterator<Item = String> {
    suite.cases.iter().map(|case| signature(case, suite.kind))
}

/// All that decides a case's trials and grades, without ids and without paths on this machine.
fn signature(case: &Case, kind: SuiteKind) -> String {
    let of_check = |check: &Check| match check.rule {
        Rule::Rubric(_) => json!([check.description, check.weight]),
        _ => json!(check),
    };
    let of_input = |input: &Input| match input {
        Input::Copy { to, from, .. } => {
            let hash = fs_err::read(from).map(|bytes| blake3::hash(&bytes).to_string());
            json!([to, hash.ok()])
        }
        other => json!(other),
    };
    // In a trigger test, the expected output is only a remark.
    let expected_output = match kind {
        SuiteKind::Task => case.expected_output.as_ref(),
        SuiteKind::Trigger => None,
    };
    let checks = Value::from_iter(case.checks.iter().map(of_check));
    let inputs = Value::from_iter(case.workspace.inputs.iter().map(of_input));
    json!([case.prompt, expected_output, checks, inputs, case.user]).to_string()
}
