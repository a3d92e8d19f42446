//! Turns a list of cases into its suites: one of triggers, one of tasks, or both.

use std::sync::Arc;

use skilltrial_core::{
    AgentSettings, Case, Check, Code, Format, Problem, Severity, Skill, Suite, User,
};

use super::case::{self, PendingCase};
use super::inputs::InputFinder;
use super::tested_skill::TestedSkill;
use super::{assertions, shape, unread};
use crate::fields::{Field, Fields};
use crate::mcp::Mocks;
use crate::paired_skill::skill_called;
use crate::problems::quote;
use crate::reader::Reader;
use crate::test_file::{EVAL_DEFAULTS, TRIGGER_DEFAULTS, TestFile, eval_gates, trigger_gates};
use crate::{paths, user};

/// What the keys beside the list give to its task cases.
#[derive(Default)]
struct SharedByTasks {
    user: Option<Arc<User>>,
    checks: Vec<Check>,
}

#[derive(Default)]
struct CasesByKind {
    triggers: Vec<Case>,
    tasks: Vec<Case>,
}

pub fn read(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let root = reader.field(paths::name(file.path), &file.root);
    let skill_of = |group: Field| {
        if !shape::is_list_of_cases(group.name, group.node) {
            return None;
        }
        skill_called(group.name, file.path, reader)
    };
    let is_by_skill = root.node.as_map().is_some()
        && root.entries().all(|it| !shape::is_usual_list(it.name))
        && root.entries().any(|it| skill_of(it).is_some());
    if !is_by_skill {
        return read_cases(root, None, file, reader);
    }
    // The file has a list for each skill, under that skill's name.
    let mut suites = Vec::new();
    let wanted = reader.given_skill().filter(|_| file.named);
    for group in root.entries() {
        match skill_of(group) {
            Some(skill) if wanted.as_ref().is_some_and(|it| it.dir != skill.dir) => {}
            Some(skill) => suites.extend(read_cases(group, Some(skill), file, reader)),
            None if shape::is_list_of_cases(group.name, group.node) => {
                let message = format!(
                    "the tests under {} are not run, since no skill near this file is called that",
                    quote(group.name)
                );
                group.warn(
                    Code::UnreadTests,
                    message,
                    "Put them under the name of their skill, as the others are.",
                );
            }
            None => _ = unread::report_if_cases(group),
        }
    }
    suites
}

/// `skill` is given if the cases lie under its name.
fn read_cases(
    root: Field,
    skill: Option<Arc<Skill>>,
    file: &TestFile,
    reader: &Reader,
) -> Vec<Suite> {
    let entries = shape::cases(root);
    let is_one_case = entries
        .iter()
        .any(|entry| std::ptr::eq(entry.case.node, root.node));
    // The head is the map around the list. A bare list has none.
    let head = root.node.as_map().and_then(|_| root.fields());
    let head = head.as_ref();

    let stated = head.map(stated_skills).unwrap_or_default();
    let mut tested = match skill {
        Some(skill) => TestedSkill::of(skill, reader),
        None => TestedSkill::find(file, &stated, reader),
    };
    let finder = InputFinder::new(file.path, tested.skill.as_deref(), head, reader);
    let repeats = head.and_then(|head| head.any(&["runs_per_query", "runs_per_eval"])?.repeats());
    let shared = match head {
        Some(head) if !is_one_case => read_shared(head),
        _ => SharedByTasks::default(),
    };

    let mut pending: Vec<PendingCase> = entries
        .iter()
        .filter_map(|entry| case::read(entry, &finder, shared.user.as_ref()))
        .collect();
    let labels = pending.iter().filter_map(|case| case.label.as_ref());
    tested.resolve_labels(labels, file, reader);
    case::assign_ids(&mut pending, reader);
    if entries.is_empty() {
        report_no_cases(root, file);
    }
    let mock_folder = file.path.with_file_name("mocks");
    let mocks = Mocks::read(&[mock_folder], &tested.installs, reader);
    let CasesByKind { triggers, tasks } = finish_cases(pending, &tested, &shared, &mocks, root);

    let complete = |gates, suite| Suite {
        skill: tested.skill.clone(),
        installs: tested.installs.clone(),
        gates,
        agent: AgentSettings {
            mocks: mocks.servers.clone(),
            ..AgentSettings::default()
        },
        repeats,
        ..suite
    };
    let id = format!("{}/{}", tested.name, paths::stem(file.path));
    let mut suites = Vec::new();
    if !triggers.is_empty() {
        let suffix = if tasks.is_empty() { "" } else { "-triggers" };
        let id = format!("{id}{suffix}");
        let suite = Suite::new(id, Format::Triggers, TRIGGER_DEFAULTS, file.path, triggers);
        suites.push(complete(trigger_gates(), suite));
    }
    if !tasks.is_empty() {
        let suite = Suite::new(id, Format::Evals, EVAL_DEFAULTS, file.path, tasks);
        suites.push(complete(eval_gates(), suite));
    }
    suites
}

/// The names of the skills that the file says it tests.
fn stated_skills<'a>(head: &Fields<'a>) -> Vec<Field<'a>> {
    let names = head
        .any(&["skill_name", "skill", "skills"])
        .into_iter()
        .flat_map(Field::items);
    names.filter(|name| name.node.as_str().is_some()).collect()
}

/// Reads the last of the keys beside the list, and reports those that are left unread.
fn read_shared(head: &Fields) -> SharedByTasks {
    let user = user::of_case(head, None);
    let checks = head.any(&[
        "global_assertions",
        "shared_assertions",
        "common_assertions",
    ]);
    for entry in head.others() {
        if shape::is_list_of_cases(entry.name, entry.node) {
            unread::report_beside_lists(entry);
        } else if entry.name.to_lowercase().contains("threshold") {
            let name = quote(entry.name);
            let message = format!("{name} is another tool's setting and gates nothing here");
            let remedy = "Set `gates` in skilltrial.yaml.";
            entry.report(Severity::Note, Code::NotApplied, message, remedy);
        } else if !unread::report_if_cases(entry) {
            unread::report_if_check(entry, None);
        }
    }
    SharedByTasks {
        user,
        checks: checks.map(assertions::read_list).unwrap_or_default(),
    }
}

/// Gives each case the checks that come from its label and from its file.
fn finish_cases(
    pending: Vec<PendingCase>,
    tested: &TestedSkill,
    shared: &SharedByTasks,
    mocks: &Mocks,
    root: Field,
) -> CasesByKind {
    let mut cases = CasesByKind::default();
    for PendingCase {
        label, mut case, ..
    } in pending
    {
        let is_task = !case.checks.is_empty() || label.is_none();
        if is_task {
            case.checks.extend(shared.checks.iter().cloned());
        }
        if let Some(label) = label {
            for mut check in tested.checks(&label, &case.source) {
                check.with_skill_only = is_task;
                case.checks.push(check);
            }
            case.stratum = tested.stratum(&label);
        }
        if case.checks.is_empty() {
            root.reader.problems.add(no_checks(&case));
        }
        case.checks.extend(mocks.refusals.iter().cloned());
        if is_task {
            cases.tasks.push(case);
        } else {
            cases.triggers.push(case);
        }
    }
    cases
}

fn report_no_cases(root: Field, file: &TestFile) {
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

fn no_checks(case: &Case) -> Problem {
    let message = format!("case {} checks nothing", quote(&case.id));
    Problem::error(Code::NoChecks, message)
        .at(&case.source)
        .remedy("Give it `expectations`, an `expected_output` or `should_trigger`.")
}
