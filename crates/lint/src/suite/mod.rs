//! The rules for tests.

mod checks;
mod duplicates;
mod gates;
mod giveaways;
mod inputs;
mod keywords;
mod prompt;
mod similar;
mod triggers;
mod vague;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use skilltrial_core::{Code, Suite, SuiteKind};
use skilltrial_formats::ReadResult;

use crate::findings::Findings;
use prompt::CasePrompt;

pub fn lint(project: &ReadResult, findings: &mut Findings) {
    let missing = project
        .problems
        .iter()
        .filter(|it| it.code == Code::MissingFile);
    let with_missing_input: HashSet<&Path> = missing.filter_map(|it| it.file.as_deref()).collect();
    for suites in pools(&project.suites) {
        let requests: Vec<CasePrompt<'_>> = suites
            .iter()
            .copied()
            .flat_map(CasePrompt::all_of)
            .collect();
        duplicates::lint(&requests, findings);
        triggers::lint(&requests, findings);
        for requests in requests.chunk_by(|one, other| std::ptr::eq(one.suite, other.suite)) {
            let Some(suite) = requests.first().map(|request| request.suite) else {
                continue;
            };
            let gates = gates::in_force(suite, &project.config);
            gates::lint(suite, gates, findings);
            checks::lint(suite, findings);
            match suite.kind {
                SuiteKind::Trigger => keywords::lint(suite, gates, findings),
                SuiteKind::Task if suite.agent.absent => {}
                SuiteKind::Task => {
                    giveaways::lint(suite, requests, findings);
                    // The input that is missing may be the one that a prompt refers to.
                    if !with_missing_input.contains(&*suite.source.file) {
                        inputs::lint(suite, findings);
                    }
                }
            }
        }
    }
}

/// Groups the suites whose requests are linted together. A skill's trigger files form one group,
/// since authors split them by label or into training and held-out sets.
fn pools(suites: &[Suite]) -> Vec<Vec<&Suite>> {
    let mut alone = Vec::new();
    let mut by_skill: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for suite in suites.iter().filter(|suite| !suite.skip) {
        match &suite.skill {
            Some(skill) if suite.defaults.pools_requests => {
                by_skill.entry(&skill.dir).or_default().push(suite)
            }
            _ => alone.push(vec![suite]),
        }
    }
    alone.into_iter().chain(by_skill.into_values()).collect()
}
