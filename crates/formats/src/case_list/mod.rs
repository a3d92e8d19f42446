//! `evals.json` and trigger files: lists of requests with checks, with labels, or with both.

pub mod assertions;
mod case;
mod destinations;
mod inputs;
pub mod labels;
mod machine_checks;
pub mod shape;
mod tested_skill;

use std::path::Path;
use std::sync::Arc;

use skilltrial_core::{
    AgentSettings, Check, Code, Format, Gate, Metric, Severity, Skill, Source, Suite, SuiteDefaults,
};

use crate::document::Node;
use crate::fields::Fields;
use crate::mcp::Mocks;
use crate::problems::{Problems, quote};
use crate::reader::Reader;
use crate::test_file::{LoadedFile, TestFile, TestFormat, new_suite};
use crate::{dataset, paths, user};
use case::PendingCase;
use tested_skill::TestedSkill;

pub use inputs::{FILE_KEYS, FILE_NAME_KEYS};

pub struct CaseListFormat;

impl TestFormat for CaseListFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        shape::recognises(file)
    }

    fn resembles(&self, text: &str) -> bool {
        shape::resembles(text)
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        read_list(file, reader)
    }

    /// A table reads as a list with one case for each row.
    fn load(&self, path: &Path, expected: bool, problems: &Problems) -> Option<LoadedFile> {
        if !dataset::is_table(path) || !(expected || paths::lies_among_tests(path)) {
            return None;
        }
        let rows = dataset::read_rows(path, &shape::columns(), problems);
        Some(LoadedFile {
            root: rows.map(|rows| Node::list(rows, Source::file(path).at_line(1))),
            resembles_tests: paths::is_named_for_triggers(path),
        })
    }
}

const TRIGGER_DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: Some(4),
    compares_with_baseline: false,
    baseline_installs_nothing: false,
    min_pass_rate_replaces_gates: false,
    uses_own_folder: false,
    pools_requests: true,
};

const EVAL_DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: None,
    compares_with_baseline: true,
    baseline_installs_nothing: false,
    min_pass_rate_replaces_gates: true,
    uses_own_folder: false,
    pools_requests: false,
};

fn read_list(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let root = reader.field(paths::name(file.path), &file.root);
    let listed = shape::cases(root);
    let is_one_case = listed
        .iter()
        .any(|listed| std::ptr::eq(listed.case.node, root.node));
    let head = file.root.as_map().and_then(|_| root.fields());
    let stated = head
        .as_ref()
        .and_then(|head| head.any(&["skill_name", "skill", "skills"]));
    let stated = stated
        .filter(|names| names.items().count() == 1)
        .and_then(|names| names.items().next());
    let mut subject = TestedSkill::find(
        file,
        stated.filter(|name| name.node.as_str().is_some()),
        reader,
    );
    let finder =
        inputs::InputFinder::new(file.path, subject.skill.as_deref(), head.as_ref(), reader);
    let repeats = head
        .as_ref()
        .and_then(|head| head.any(&["runs_per_query", "runs_per_eval"])?.repeats());
    let user = head
        .as_ref()
        .filter(|_| !is_one_case)
        .and_then(|head| user::of_case(head, None));
    let shared = head
        .as_ref()
        .filter(|_| !is_one_case)
        .map(read_head)
        .unwrap_or_default();
    let mut drafts: Vec<PendingCase> = listed
        .iter()
        .filter_map(|listed| case::read(listed, &finder, user.as_ref()))
        .collect();
    subject.settle(
        drafts.iter().filter_map(|draft| draft.label.as_ref()),
        file,
        reader,
    );
    case::assign_ids(&mut drafts, reader);
    if listed.is_empty() {
        let severity = if file.named {
            Severity::Error
        } else {
            Severity::Warning
        };
        root.report(
            severity,
            Code::NoCases,
            "the file has no cases",
            "Add some, or remove the file.",
        );
    }

    let mocks = Mocks::read(
        &[file.path.with_file_name("mocks")],
        &subject.installs,
        reader,
    );
    let (mut triggers, mut tasks) = (Vec::new(), Vec::new());
    for PendingCase {
        label, mut case, ..
    } in drafts
    {
        let is_task = !case.checks.is_empty() || label.is_none();
        if is_task {
            case.checks.extend(shared.iter().cloned());
        }
        if let Some(label) = label {
            let checks = subject.checks(&label, &case.source);
            case.checks.extend(checks.into_iter().map(|check| Check {
                with_skill_only: is_task,
                ..check
            }));
            case.stratum = subject.stratum(&label);
        }
        if case.checks.is_empty() {
            let problem = skilltrial_core::Problem::error(
                Code::NoChecks,
                format!("case {} checks nothing", quote(&case.id)),
            );
            let remedy = "Give it `expectations`, an `expected_output` or `should_trigger`.";
            reader.problems.add(problem.at(&case.source).remedy(remedy));
        }
        case.checks.extend(mocks.refusals.iter().cloned());
        if is_task { &mut tasks } else { &mut triggers }.push(case);
    }
    let id = format!("{}/{}", subject.name, paths::stem(file.path));
    let trigger_id = if tasks.is_empty() {
        id.clone()
    } else {
        format!("{id}-triggers")
    };
    let parts = [
        (trigger_id, Format::Triggers, TRIGGER_DEFAULTS, triggers),
        (id, Format::Evals, EVAL_DEFAULTS, tasks),
    ];
    let suite = |(id, format, defaults, cases)| Suite {
        skill: subject.skill.as_ref().map(Arc::<Skill>::clone),
        installs: subject.installs.clone(),
        gates: default_gates(format),
        agent: AgentSettings {
            mocks: mocks.servers.clone(),
            ..AgentSettings::default()
        },
        repeats,
        ..new_suite(id, format, defaults, file.path, cases)
    };
    parts
        .into_iter()
        .filter(|(.., cases)| !cases.is_empty())
        .map(suite)
        .collect()
}

fn default_gates(format: Format) -> Vec<Gate> {
    match format {
        Format::Triggers => {
            vec![
                Gate::on_suite(Metric::Accuracy, 0.85),
                Gate::on_suite(Metric::Recall("yes".into()), 0.8),
            ]
        }
        _ => vec![Gate::on_suite(Metric::Score, 0.8)],
    }
}

/// Reads the keys beside the list, and returns the checks that they give every task case.
fn read_head(head: &Fields) -> Vec<Check> {
    let shared = head.any(&[
        "global_assertions",
        "shared_assertions",
        "common_assertions",
    ]);
    for entry in head
        .others()
        .into_iter()
        .filter(|entry| !shape::is_list_of_cases(entry.name, entry.node))
    {
        if entry.name.to_lowercase().contains("threshold") {
            let message = format!(
                "{} is another tool's setting and gates nothing here",
                quote(entry.name)
            );
            entry.report(
                Severity::Note,
                Code::NotApplied,
                message,
                "Set `gates` in skilltrial.yaml.",
            );
        } else {
            assertions::report_if_check(entry, None);
        }
    }
    shared.map(assertions::read_list).unwrap_or_default()
}
