//! `evals.json` and trigger files: lists of requests with checks, with labels, or with both.

pub mod assertions;
mod inputs;
mod machine_checks;
pub mod routing;
pub mod shape;

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::{
    AgentSettings, Case, Check, Code, Format, Gate, Metric, Rule, Severity, Skill, Source, Suite,
    SuiteDefaults, User,
};

use crate::fields::{Field, Fields};
use crate::mcp::Mocks;
use crate::problems::quote;
use crate::reader::Reader;
use crate::test_file::{self, TestFile, TestFormat};
use crate::{paths, user};
use routing::{Label, Subject};
use shape::{ANSWER_KEYS, ID_KEYS, Listed, prompt_keys};

pub use inputs::{FILE_KEYS, FILE_NAME_KEYS};
pub use shape::columns;

pub const FORMAT: TestFormat = TestFormat {
    recognises: shape::recognises,
    resembles: shape::resembles,
    read,
};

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

/// Keys by which other runners change a trial in ways that we do not.
const SETUP_KEYS: [&str; 12] = [
    "setup",
    "setup_script",
    "setup_commands",
    "setup_notes",
    "teardown",
    "turns",
    "messages",
    "conversation",
    "system_prompt",
    "context",
    "env",
    "model",
];

/// A case before it is known which skill its label is about.
struct Draft<'a> {
    id: Option<&'a str>,
    list: &'a str,
    label: Option<Label<'a>>,
    case: Case,
}

fn read(file: &TestFile, reader: &Reader) -> Vec<Suite> {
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
    let mut subject = Subject::find(
        file,
        stated.filter(|name| name.node.as_str().is_some()),
        reader,
    );
    let finder = inputs::Finder::new(file.path, subject.skill.as_deref(), head.as_ref(), reader);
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
    let mut drafts: Vec<Draft> = listed
        .iter()
        .filter_map(|listed| draft(listed, &finder, user.as_ref()))
        .collect();
    subject.settle(
        drafts.iter().filter_map(|draft| draft.label.as_ref()),
        file,
        reader,
    );
    assign_ids(&mut drafts, reader);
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
    for Draft {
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
        ..test_file::suite(id, format, defaults, file.path, cases)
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

fn draft<'a>(
    listed: &Listed<'a>,
    finder: &inputs::Finder,
    user: Option<&Arc<User>>,
) -> Option<Draft<'a>> {
    let source = listed.case.source();
    let mut draft = Draft {
        id: None,
        list: listed.case.name,
        label: listed.fires.map(Label::Fires),
        case: Case {
            id: String::new(),
            prompt: String::new(),
            expected_output: None,
            workspace: finder.empty_workspace(),
            checks: Vec::new(),
            user: None,
            stratum: String::new(),
            source: source.clone(),
        },
    };
    if draft.label.is_some() && listed.case.node.as_map().is_none() {
        draft.case.prompt = listed.case.nonblank()?.to_owned();
        return Some(draft);
    }
    let fields = Field {
        name: "case",
        ..listed.case
    }
    .fields()?;
    let prompt = fields
        .any(&prompt_keys())
        .or_else(|| fields.missing("prompt"))
        .and_then(Field::nonblank);
    draft.id = fields
        .any(&ID_KEYS)
        .and_then(Field::str)
        .map(str::trim)
        .filter(|id| !id.is_empty());
    draft.case.checks = assertions::read(&fields);
    let answer = fields.any(&ANSWER_KEYS).and_then(answer_text);
    let has_work = answer.is_some() || !draft.case.checks.is_empty();
    let own_label = routing::label(&fields, has_work);
    let answer = answer.or_else(|| {
        own_label
            .is_none()
            .then(|| fields.read("expected", answer_text))
            .flatten()
    });
    draft.label = draft.label.or(own_label);
    // Beside a "must not fire" label, an expected output only says why.
    let is_remark = listed.fires.is_some() || draft.label.as_ref().is_some_and(Label::is_negative);
    if let Some(text) = answer
        .as_ref()
        .filter(|_| draft.case.checks.is_empty() && !is_remark)
    {
        draft.case.checks.push(expected_output_check(text, source));
    }
    draft.case.expected_output = answer;
    draft.case.workspace = finder.workspace(&fields, prompt.unwrap_or_default());
    draft.case.user = user::of_case(&fields, user.filter(|_| has_work));
    report_unread(&fields);
    draft.case.prompt = prompt?.to_owned();
    Some(draft)
}

fn report_unread(fields: &Fields) {
    for entry in fields
        .others()
        .into_iter()
        .filter(|entry| !entry.node.is_blank())
    {
        if SETUP_KEYS.contains(&entry.name) {
            entry.not_applied(
                "Put what the agent needs in the prompt, in `files` or in skilltrial.yaml.",
            );
        } else {
            assertions::report_if_check(entry, fields.meant(entry.name));
        }
    }
}

/// Structured answers are shown to the judge as JSON.
fn answer_text(field: Field) -> Option<String> {
    let text = field
        .node
        .as_str()
        .map_or_else(|| field.node.to_json().to_string(), str::to_owned);
    (!field.node.is_blank()).then_some(text)
}

fn expected_output_check(expected: &str, source: &Source) -> Check {
    let guidance =
        "This describes the expected result. It holds if the work agrees with it in substance.";
    Check::new(
        expected,
        Rule::Statement {
            text: expected.to_owned(),
            guidance: Some(guidance.into()),
        },
        source.clone(),
    )
}

/// A case without an id gets its position. Lists may each number their cases from the start.
fn assign_ids(drafts: &mut [Draft], reader: &Reader) {
    let mut taken: HashMap<String, (&str, Source)> = HashMap::new();
    for draft in drafts.iter_mut() {
        let Some(id) = draft.id else { continue };
        draft.case.id = match taken.get(id) {
            Some((list, _)) if *list != draft.list => format!("{}-{id}", draft.list),
            _ => id.to_owned(),
        };
        let here = (draft.list, draft.case.source.clone());
        if let Some((_, first)) = taken.insert(draft.case.id.clone(), here) {
            reader.problems.add(test_file::duplicate_id(
                "case",
                id,
                &first,
                &draft.case.source,
            ));
        }
    }
    for (position, draft) in (1..).zip(drafts).filter(|(_, draft)| draft.id.is_none()) {
        let mut ids = [position.to_string()]
            .into_iter()
            .chain((2..).map(|n| format!("{position}-{n}")));
        draft.case.id = ids.find(|id| !taken.contains_key(id)).unwrap_or_default();
    }
}
