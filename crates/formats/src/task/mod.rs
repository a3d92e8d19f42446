//! Coder Eval's task files.

mod agent;
mod argv;
mod container;
mod criteria;
mod judges;
mod layers;
mod mutations;
mod outputs;
mod rows;
mod sandbox;

use std::collections::BTreeSet;
use std::sync::Arc;

use skilltrial_core::{
    AgentSettings, Case, Code, Format, Install, Limits, Rule, Severity, Skill, Suite,
    SuiteDefaults, User, Variant,
};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::reader::Reader;
use crate::test_file::{self, TestFile, TestFormat};
use crate::user::Simulation;
use crate::{encoding, limits, paths, skills};
use layers::Layered;
use rows::Dataset;

pub use judges::{MAX_FILE_CHARS, named_files};
pub use layers::{Layers, blame_override};

pub const FORMAT: TestFormat = TestFormat {
    recognises,
    resembles,
    read,
};

const DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 1,
    window: None,
    compares_with_baseline: false,
    baseline_installs_nothing: false,
    min_pass_rate_replaces_gates: true,
    uses_own_folder: true,
    pools_requests: false,
};

const DEFAULT_MAX_TURNS: u32 = 100;
const PROMPT_KEYS: [&str; 2] = ["initial_prompt", "initial_prompt_file"];

fn recognises(file: &TestFile) -> bool {
    let has = |key: &str| file.root.find(key).is_some();
    let has_prompt = PROMPT_KEYS.into_iter().any(has);
    let marks = [has("task_id"), has("success_criteria"), has_prompt]
        .into_iter()
        .filter(|mark| *mark)
        .count();
    marks >= 2 || (file.named && (has("task_id") || has_prompt))
}

fn resembles(text: &str) -> bool {
    ["task_id", "success_criteria", "initial_prompt"]
        .into_iter()
        .filter(|key| text.contains(key))
        .count()
        >= 2
}

/// What a task's variants share.
struct Task<'a> {
    file: &'a TestFile<'a>,
    id: String,
    dataset: Dataset,
    /// The skills that any variant installs. `None` if that is unknown, after a fault in `plugins`.
    skills: Option<Vec<Arc<Skill>>>,
}

fn read(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let Some(fields) = reader.field("task", &file.root).fields() else {
        return Vec::new();
    };
    let id = fields
        .need("task_id", rows::task_id)
        .unwrap_or(paths::stem(file.path))
        .to_owned();
    let source = fields.get("task_id").map(Field::source);
    let (tags, skip) = (fields.names("tags"), fields.flag("skip", false));
    let layered = reader.layers.apply(&file.root);
    let criteria = file
        .root
        .find("success_criteria")
        .map(Node::items)
        .unwrap_or_default();
    let checked: Vec<_> = criteria
        .iter()
        .filter_map(|it| it.find("skill_name")?.as_str())
        .collect();
    let installs = layered.iter().map(|task| {
        Some(
            reader
                .catalog
                .with_subagents(agent::installs(task, reader)?, &checked),
        )
    });
    let installs: Vec<_> = installs.collect();
    let prompts: Vec<_> = layered
        .iter()
        .map(|task| prompt(&task.root, reader))
        .collect();
    let all = installs
        .iter()
        .flatten()
        .flat_map(|installs| skills::offered(installs))
        .cloned();
    let task = Task {
        file,
        id,
        dataset: Dataset::read(&fields, &layered, &prompts),
        skills: installs.iter().all(Option::is_some).then(|| all.collect()),
    };
    let suites =
        layered
            .iter()
            .zip(installs)
            .zip(prompts)
            .filter_map(|((layered, installs), prompt)| {
                let suite = suite(&task, layered, installs.unwrap_or_default(), prompt, reader)?;
                let source = source.unwrap_or(&suite.source).clone();
                Some(Variant {
                    name: layered.name.clone(),
                    suite: Suite {
                        tags: tags.clone(),
                        skip,
                        source,
                        ..suite
                    },
                })
            });
    let mut variants: Vec<Variant> = suites.collect();
    if variants.is_empty() {
        return Vec::new();
    }
    let base = variants.remove(0).suite;
    if task.skills.as_ref().is_some_and(Vec::is_empty)
        && !base.agent.absent
        && routed_skills(&base.cases, false).is_empty()
    {
        let remedy = "List it under `agent.plugins`, or pass `--skill DIR`.";
        fields.field.warn(
            Code::NoSkill,
            "the task installs no skill, so it tests the bare agent",
            remedy,
        );
    }
    let skill = base.skill.clone().or_else(|| {
        variants
            .iter()
            .find_map(|variant| variant.suite.skill.clone())
    });
    vec![Suite {
        skill,
        variants,
        ..base
    }]
}

fn suite(
    task: &Task,
    layered: &Layered,
    installs: Vec<Install>,
    prompt: Option<Node>,
    reader: &Reader,
) -> Option<Suite> {
    let fields = reader.field("task", &layered.root).fields()?;
    fields.allow(&[
        "task_id",
        "description",
        "tags",
        "skip",
        "dataset",
        "expected_commands",
        "suite_id",
        "row_id",
    ]);
    fields.allow(&[PROMPT_KEYS[0], PROMPT_KEYS[1], "$schema"]);
    let mut agent = fields.read("agent", agent::settings).unwrap_or_default();
    let mut limits = fields.read("run_limits", agent::limits).unwrap_or_default();
    limits.max_turns.get_or_insert(DEFAULT_MAX_TURNS);
    let reference = fields
        .read("reference", judges::Reference::read)
        .unwrap_or_default();
    let mut workspace = sandbox::workspace(&fields, &mut agent);
    workspace.reference.clone_from(&reference.path);
    let simulation = fields.read("simulation", Simulation::read);
    let user_opens = simulation
        .as_ref()
        .is_some_and(|it| matches!(it.user, User::Simulated(_)));
    if let Some(simulation) = &simulation {
        fit_to_dialog(simulation, &fields, &agent, &mut limits);
    }
    if !user_opens && !agent.absent && PROMPT_KEYS.iter().all(|key| fields.get(key).is_none()) {
        fields.missing::<()>("initial_prompt");
    }
    let context = criteria::Context {
        skills: task.skills.as_deref(),
        reference: &reference,
        judge_model: fields.read("checker_context", judges::routed_model),
        has_agent: !agent.absent,
    };
    let criteria = criteria::list(&fields);
    let gates = criteria::gates(&criteria);
    let template = Case {
        id: task.id.clone(),
        prompt: prompt
            .as_ref()
            .and_then(Node::as_str)
            .unwrap_or_default()
            .to_owned(),
        expected_output: None,
        workspace: Arc::new(workspace),
        checks: Vec::new(),
        user: simulation.as_ref().map(|it| Arc::new(it.user.clone())),
        stratum: String::new(),
        source: prompt.map_or_else(|| task.file.root.source.clone(), |prompt| prompt.source),
    };
    let mut cases = task.dataset.cases(template, &criteria, &context, reader);
    mutations::apply(&layered.mutations, &mut cases, reader);
    report_unknown_keys(&fields);
    let mut suite = test_file::suite(
        task.id.clone(),
        Format::TaskYaml,
        DEFAULTS,
        task.file.path,
        cases,
    );
    suite
        .answer_key
        .extend(task.dataset.files.iter().cloned().chain(reference.path));
    suite.answer_key.extend(judges::named_files(&suite.cases));
    Some(Suite {
        skill: skill_under_test(&suite.cases, &installs, reader),
        installs,
        gates,
        agent,
        limits,
        repeats: simulation.and_then(|it| it.repeats).or(layered.repeats),
        sampling: task.dataset.sampling.clone(),
        ..suite
    })
}

/// The prompt's text, wherever it was written.
fn prompt(root: &Node, reader: &Reader) -> Option<Node> {
    let field = reader
        .field("task", root)
        .fields()?
        .at_most_one(&PROMPT_KEYS)?;
    let text = if field.name == PROMPT_KEYS[0] {
        field.nonblank()?.to_owned()
    } else {
        file_text(field)?
    };
    let prompt = Node::text(&text, field.source().clone());
    reader.field(field.name, &prompt).nonblank()?;
    Some(prompt)
}

fn file_text(field: Field) -> Option<String> {
    let text = encoding::read_text(
        &field.existing_path()?,
        limits::FILE_BYTES,
        &field.reader.problems,
    )?;
    Some(text.trim().to_owned())
}

/// `turn_timeout` and `max_turns` hold for each exchange, while our limits are on the whole trial.
fn fit_to_dialog(
    simulation: &Simulation,
    task: &Fields,
    agent: &AgentSettings,
    limits: &mut Limits,
) {
    if let Some(block) = task.get("simulation").filter(|_| agent.absent) {
        block.error(
            Code::ConflictingKeys,
            "no agent runs, so the user has nobody to talk to",
            "Remove `simulation`.",
        );
    }
    let stated = |key| {
        task.field
            .node
            .find("run_limits")?
            .find(key)?
            .as_number()
            .map(|seconds| seconds as u64)
    };
    let all_exchanges =
        stated("turn_timeout").map(|each| each.saturating_mul(simulation.exchanges()));
    limits.timeout_seconds = all_exchanges
        .into_iter()
        .chain(stated("task_timeout"))
        .min();
    let exchanges = u32::try_from(simulation.exchanges()).unwrap_or(u32::MAX);
    limits.max_turns = limits.max_turns.map(|each| each.saturating_mul(exchanges));
}

/// Coder Eval ignores these, and old files rely on that. A slip for a real key would change the task.
fn report_unknown_keys(fields: &Fields) {
    for entry in fields.others() {
        let message = format!(
            "{} is not a key of a task",
            crate::problems::quote(entry.name)
        );
        match fields.meant(entry.name) {
            Some(key) => entry.report(
                Severity::Error,
                Code::UnknownKey,
                message,
                format!("Did you mean `{key}`?"),
            ),
            None if entry.name.starts_with(['_', '.']) || entry.name.starts_with("x-") => {}
            None => entry.warn(
                Code::UnknownKey,
                format!("{message}, and has no effect"),
                "Remove it.",
            ),
        }
    }
}

/// The skills that `skill_triggered` checks name, or only those that they expect to fire.
fn routed_skills(cases: &[Case], only_expected: bool) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for check in cases.iter().flat_map(|case| &case.checks) {
        if let Rule::SkillTriggered { skill, expected } = &check.rule
            && (*expected || !only_expected)
        {
            names.insert(skill.as_str());
        }
    }
    names
}

fn skill_under_test(cases: &[Case], installs: &[Install], reader: &Reader) -> Option<Arc<Skill>> {
    let installed = |name: &str| {
        skills::offered(installs)
            .find(|skill| skill.name == name)
            .cloned()
    };
    let only = |names: BTreeSet<&str>| {
        names
            .first()
            .filter(|_| names.len() == 1)
            .and_then(|name| installed(name))
    };
    (reader
        .given_skill()
        .and_then(|given| installed(&given.name)))
    .or_else(|| only(routed_skills(cases, true)))
    .or_else(|| only(routed_skills(cases, false)))
    .or_else(|| skills::only_skill(installs))
}
