//! Builds a task's suite, with one variant for each of an experiment's.

use std::sync::Arc;

use skilltrial_core::{
    Case, Code, Format, Install, Skill, Source, Suite, SuiteDefaults, User, Variant,
};

use super::context::CriterionContext;
use super::reference::TaskReference;
use super::rows::Dataset;
use super::values::file_text;
use super::{
    agent, criteria, judges, mutations, plugins, run_limits, sandbox, tested_skill, thresholds,
};
use crate::checks::files_shown_to_judges;
use crate::document::Node;
use crate::experiment::{LayeredTask, PROMPT_KEYS};
use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::reader::Reader;
use crate::test_file::TestFile;
use crate::user::SimulationBlock;
use crate::{ids, paths, skills};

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

/// Keys that are read once for all variants, or that have no effect.
const SHARED_KEYS: [&str; 9] = [
    "task_id",
    "description",
    "tags",
    "skip",
    "dataset",
    "expected_commands",
    "suite_id",
    "row_id",
    "$schema",
];

/// What a task's variants share.
struct TaskParts<'a> {
    file: &'a TestFile<'a>,
    id: String,
    /// Where the id is written.
    source: Option<&'a Source>,
    tags: Vec<String>,
    skip: bool,
    dataset: Dataset,
    /// The skills that any variant installs. `None` if that is unknown, after a fault in `plugins`.
    skills: Option<Vec<Arc<Skill>>>,
}

pub fn read(file: &TestFile, reader: &Reader) -> Option<Suite> {
    let fields = reader.field("task", &file.root).fields()?;
    let id = fields.need("task_id", ids::task_id);
    let tags = fields.names("tags");
    let skip = fields.flag("skip", false);

    let layered = file.layers.apply(&file.root);
    let installs = read_installs(&file.root, &layered, reader);
    let prompts: Vec<_> = layered
        .iter()
        .map(|task| read_prompt(&task.root, reader))
        .collect();
    let task = TaskParts {
        file,
        id: id.unwrap_or(paths::stem(file.path)).to_owned(),
        source: fields.get("task_id").map(Field::source),
        tags,
        skip,
        dataset: Dataset::read(&fields, &layered, &prompts),
        skills: all_skills(&installs),
    };

    let mut variants = Vec::new();
    for ((layered, installs), prompt) in layered.iter().zip(installs).zip(prompts) {
        let suite = read_variant(&task, layered, installs.unwrap_or_default(), prompt, reader)?;
        let name = layered.name.clone();
        variants.push(Variant { name, suite });
    }
    // The first is the task under no variant.
    let mut variants = variants.into_iter();
    let mut suite = variants.next()?.suite;
    suite.variants = variants.collect();
    if suite.skill.is_none() {
        suite.skill = suite
            .variants
            .iter()
            .find_map(|variant| variant.suite.skill.clone());
    }
    if task.skills.as_ref().is_some_and(Vec::is_empty) {
        report_no_skill(&suite, fields.field);
    }
    Some(suite)
}

/// What each variant installs, or `None` for one with a fault in its `plugins`.
fn read_installs(
    root: &Node,
    layered: &[LayeredTask],
    reader: &Reader,
) -> Vec<Option<Vec<Install>>> {
    let criteria = root.find("success_criteria").map(Node::items);
    let checked_names: Vec<_> = criteria
        .unwrap_or_default()
        .iter()
        .filter_map(|criterion| criterion.find("skill_name")?.as_str())
        .collect();
    let read = |task| {
        let installs = plugins::installs(task, reader)?;
        Some(reader.catalog.with_subagents(installs, &checked_names))
    };
    layered.iter().map(read).collect()
}

fn all_skills(installs_by_variant: &[Option<Vec<Install>>]) -> Option<Vec<Arc<Skill>>> {
    let mut all = Vec::new();
    for installs in installs_by_variant {
        all.extend(skills::offered(installs.as_ref()?).cloned());
    }
    Some(all)
}

/// Warns of a task that installs no skill. A check that names a skill has reported that already.
fn report_no_skill(suite: &Suite, task: Field) {
    let mut checks = suite.cases.iter().flat_map(|case| &case.checks);
    if suite.agent.absent || checks.any(|check| check.rule.needs().skill.is_some()) {
        return;
    }
    task.warn(
        Code::NoSkill,
        "the task installs no skill, so it tests the bare agent",
        "List it under `agent.plugins`, or pass `--skill DIR`.",
    );
}

fn read_variant(
    task: &TaskParts,
    layered: &LayeredTask,
    installs: Vec<Install>,
    prompt: Option<Node>,
    reader: &Reader,
) -> Option<Suite> {
    let fields = reader.field("task", &layered.root).fields()?;
    fields.allow(&SHARED_KEYS);
    fields.allow(&PROMPT_KEYS);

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
    if let Some(simulation) = &simulation {
        run_limits::fit_to_dialog(simulation, &fields, &agent, &mut limits);
    }
    // A simulated user can open the conversation.
    let user = simulation.as_ref().map(|it| it.user.clone());
    let needs_prompt = !agent.absent && !matches!(user, Some(User::Simulated(_)));
    if needs_prompt && fields.any(&PROMPT_KEYS).is_none() {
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
    let prompt = prompt.unwrap_or_else(|| Node::text("", task.file.root.source.clone()));
    let template = Case {
        id: task.id.clone(),
        prompt: prompt.as_str().unwrap_or_default().to_owned(),
        expected_output: None,
        workspace: Arc::new(workspace),
        checks: Vec::new(),
        user: user.map(Arc::new),
        stratum: String::new(),
        source: prompt.source,
    };
    let mut cases = task.dataset.cases(template, &criteria, &context, reader);
    mutations::apply(&layered.mutations, &mut cases, reader);
    report_unknown_keys(&fields);

    let mut suite = Suite::new(
        task.id.clone(),
        Format::TaskYaml,
        DEFAULTS,
        task.file.path,
        cases,
    );
    suite.answer_key.extend(task.dataset.files.iter().cloned());
    suite.answer_key.extend(reference.path);
    suite.answer_key.extend(files_shown_to_judges(&suite.cases));
    Some(Suite {
        source: task.source.unwrap_or(&suite.source).clone(),
        skill: tested_skill::find(&suite.cases, &installs, reader),
        installs,
        gates,
        agent,
        limits,
        repeats: simulation.and_then(|it| it.repeats).or(layered.repeats),
        sampling: task.dataset.sampling.clone(),
        tags: task.tags.clone(),
        skip: task.skip,
        ..suite
    })
}

/// The prompt's text, whether it is written in the task or in a file of its own.
fn read_prompt(root: &Node, reader: &Reader) -> Option<Node> {
    let fields = reader.field("task", root).fields()?;
    let field = fields.at_most_one(&PROMPT_KEYS)?;
    let text = if field.name == PROMPT_KEYS[0] {
        field.nonblank()?.to_owned()
    } else {
        file_text(field)?
    };
    let prompt = Node::text(&text, field.source().clone());
    reader.field(field.name, &prompt).nonblank()?;
    Some(prompt)
}

/// Coder Eval ignores unknown keys, and old files rely on that, so they are only warned of. A
/// misspelling of a real key is an error, since it would change the task.
fn report_unknown_keys(fields: &Fields) {
    for entry in fields.others() {
        let message = format!("{} is not a key of a task", quote(entry.name));
        let is_private = entry.name.starts_with(['_', '.']) || entry.name.starts_with("x-");
        if let Some(key) = fields.meant(entry.name) {
            entry.error(Code::UnknownKey, message, format!("Did you mean `{key}`?"));
        } else if !is_private {
            let message = format!("{message}, and has no effect");
            entry.warn(Code::UnknownKey, message, "Remove it.");
        }
    }
}
