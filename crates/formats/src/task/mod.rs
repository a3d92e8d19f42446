//! Coder Eval's task files.

mod actions;
mod agent;
mod argv;
mod container;
mod context;
mod criteria;
mod judges;
mod mutations;
mod outputs;
mod placeholders;
mod plugins;
mod reference;
mod rows;
mod run_limits;
mod sandbox;
mod thresholds;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use skilltrial_core::{
    Case, Code, Format, Install, Rule, Severity, Skill, Suite, SuiteDefaults, User, Variant,
};

use crate::checks::files_shown_to_judges;
use crate::document::Node;
use crate::experiment::{LayeredTask, PROMPT_KEYS};
use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::reader::Reader;
use crate::test_file::{TestFile, TestFormat, new_suite};
use crate::user::SimulationBlock;
use crate::{ids, paths, skills};
use context::CriterionContext;
use reference::TaskReference;
use rows::Dataset;
use values::file_text;

pub struct TaskFormat;

impl TestFormat for TaskFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        let has = |key: &str| file.root.find(key).is_some();
        let has_prompt = PROMPT_KEYS.into_iter().any(has);
        let marks = [has("task_id"), has("success_criteria"), has_prompt]
            .into_iter()
            .filter(|mark| *mark)
            .count();
        marks >= 2 || (file.named && (has("task_id") || has_prompt))
    }

    fn resembles(&self, text: &str) -> bool {
        ["task_id", "success_criteria", "initial_prompt"]
            .into_iter()
            .filter(|key| text.contains(key))
            .count()
            >= 2
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        read_task(file, reader)
    }
}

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

/// What a task's variants share.
struct TaskParts<'a> {
    file: &'a TestFile<'a>,
    id: String,
    dataset: Dataset,
    /// The skills that any variant installs. `None` if that is unknown, after a fault in `plugins`.
    skills: Option<Vec<Arc<Skill>>>,
}

fn read_task(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let Some(fields) = reader.field("task", &file.root).fields() else {
        return Vec::new();
    };
    let id = fields
        .need("task_id", ids::task_id)
        .unwrap_or(paths::stem(file.path))
        .to_owned();
    let source = fields.get("task_id").map(Field::source);
    let (tags, skip) = (fields.names("tags"), fields.flag("skip", false));
    let layered = file.layers.apply(&file.root);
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
                .with_subagents(plugins::installs(task, reader)?, &checked),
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
    let task = TaskParts {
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
    task: &TaskParts,
    layered: &LayeredTask,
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
    let mut limits = fields
        .read("run_limits", run_limits::read)
        .unwrap_or_default();
    limits.max_turns.get_or_insert(DEFAULT_MAX_TURNS);
    let reference = fields
        .read("reference", TaskReference::read)
        .unwrap_or_default();
    let mut workspace = sandbox::workspace(&fields, &mut agent);
    workspace.reference.clone_from(&reference.path);
    let simulation = fields.read("simulation", SimulationBlock::read);
    let user_opens = simulation
        .as_ref()
        .is_some_and(|it| matches!(it.user, User::Simulated(_)));
    if let Some(simulation) = &simulation {
        run_limits::fit_to_dialog(simulation, &fields, &agent, &mut limits);
    }
    if !user_opens && !agent.absent && PROMPT_KEYS.iter().all(|key| fields.get(key).is_none()) {
        fields.missing::<()>("initial_prompt");
    }
    let context = CriterionContext {
        skills: task.skills.as_deref(),
        reference: &reference,
        judge_model: fields.read("checker_context", judges::routed_model),
        has_agent: !agent.absent,
    };
    let criteria = criteria::list(&fields);
    let gates = thresholds::read(&criteria);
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
    let mut suite = new_suite(
        task.id.clone(),
        Format::TaskYaml,
        DEFAULTS,
        task.file.path,
        cases,
    );
    suite
        .answer_key
        .extend(task.dataset.files.iter().cloned().chain(reference.path));
    suite.answer_key.extend(files_shown_to_judges(&suite.cases));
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

/// Coder Eval ignores these, and old files rely on that. A slip for a real key would change the task.
fn report_unknown_keys(fields: &Fields) {
    for entry in fields.others() {
        let message = format!("{} is not a key of a task", quote(entry.name));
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
