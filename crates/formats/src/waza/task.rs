//! One task, from its own file or from a row of a table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Case, Code, Input, Rule, User, Workspace};

use super::graders::TaskChecks;
use super::spec::{self, MOCKS_REMEDY, Spec};
use super::{expected, inputs};
use crate::copilot_suite::{CaseSetup, PendingCase, report_stray_keys, tools};
use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;

/// A task before the suite's settings are added.
#[derive(Default)]
struct Task {
    id: String,
    prompt: String,
    replies: Vec<String>,
    inputs: Vec<Input>,
    /// Its own `skill_directories`, which take the place of the suite's.
    skills: Vec<PathBuf>,
    timeout_seconds: Option<u64>,
    setup: CaseSetup,
    tags: Vec<String>,
}

/// Adds the files that give the task's answers away to `answers`.
pub fn read(field: Field, spec: &Spec, answers: &mut Vec<PathBuf>) -> Option<PendingCase> {
    let fields = field.fields()?;
    fields.allow(&[
        "$schema",
        "name",
        "description",
        "group",
        "golden",
        "first_event_timeout_seconds",
    ]);
    fields.refuse(&["mcp_mocks", "command_mocks"], MOCKS_REMEDY);
    fields.refuse(
        &["checkpoints"],
        "Move its graders to `graders`, which run after the last turn.",
    );
    fields.refuse(
        &["user_input_responses"],
        "Give the answers as `follow_up_prompts`.",
    );
    let fixtures = inputs::fixtures(&fields, spec.folder);

    let mut checks = TaskChecks::new(spec, &fixtures);
    checks.add_graders(spec.graders);
    checks.add_graders(fields.get("graders"));
    if let Some(block) = fields.read("expected", Field::fields) {
        expected::read(&block, &mut checks);
    }
    let id = fields.read("id", Field::nonblank);
    let mut task = Task {
        id: id
            .unwrap_or(paths::stem(&field.source().file))
            .trim()
            .to_owned(),
        skills: spec::skill_directories(&fields, spec.folder),
        tags: fields.names("tags"),
        timeout_seconds: fields.read("timeout_seconds", Field::seconds),
        ..Task::default()
    };
    task.setup.agent = spec.agent.clone();
    task.setup.skip = !fields.flag("enabled", true);
    for list in [spec.instruction_files, fields.get("instruction_files")] {
        task.add_instructions(list, spec, &fixtures);
    }
    let read_inputs =
        |block: Field| block.strictly(|it| task.add_inputs(it, spec, &fixtures, answers));
    let has_prompt = fields.need("inputs", read_inputs);
    report_stray_keys(&fields);
    has_prompt?;
    Some(task.into_case(checks, field, spec, answers))
}

/// A row's columns fill in its prompt, and the suite's graders check it.
pub fn of_row(
    row: Field,
    number: usize,
    spec: &Spec,
    answers: &mut Vec<PathBuf>,
) -> Option<PendingCase> {
    let fields = row.fields()?;
    let mut variables = spec.variables.clone();
    for cell in row.entries() {
        variables.insert(cell.name.to_owned(), cell.str_or_empty()?.to_owned());
    }
    let prompt = fields.require("prompt")?;
    let id = ["id", "name"]
        .iter()
        .find_map(|key| fields.get(key)?.node.as_nonblank_str());
    let fixtures = spec.folder.join("fixtures");
    let mut task = Task {
        id: id.map_or_else(|| format!("row-{number}"), str::to_owned),
        prompt: inputs::filled_in(prompt.nonblank()?, &variables, prompt)?,
        ..Task::default()
    };
    task.setup.agent = spec.agent.clone();
    task.add_instructions(spec.instruction_files, spec, &fixtures);
    let mut checks = TaskChecks::new(spec, &fixtures);
    checks.add_graders(spec.graders);
    Some(task.into_case(checks, row, spec, answers))
}

impl Task {
    fn add_inputs(
        &mut self,
        block: &Fields,
        spec: &Spec,
        fixtures: &Path,
        answers: &mut Vec<PathBuf>,
    ) -> Option<()> {
        block.refuse(
            &["responder", "user_input_responses"],
            "Give the answers as `follow_up_prompts`.",
        );
        block.refuse(
            &["repos", "workdir"],
            "Give the files under `files`, or as `context.fixture`.",
        );
        self.replies = block.texts("follow_up_prompts");
        self.inputs
            .extend(inputs::files(block, fixtures, spec.folder));
        if let Some(variables) = block.get("environment") {
            self.setup.agent.env = variables.text_map();
        }
        self.prompt = inputs::prompt(block, &spec.variables, answers)?;
        Some(())
    }

    /// Each file goes into the workspace, and its text into the system prompt.
    fn add_instructions(&mut self, list: Option<Field>, spec: &Spec, fixtures: &Path) {
        for entry in list.into_iter().flat_map(Field::items) {
            let input = inputs::copied(entry, fixtures, spec.folder);
            if let Some(Input::Copy { from, .. }) = &input
                && let Some(text) = inputs::read_text(from, entry)
            {
                *self.setup.agent.system_prompt.get_or_insert_default() += &format!("{text}\n");
            }
            self.inputs.extend(input);
        }
    }

    fn into_case(
        self,
        mut checks: TaskChecks,
        task: Field,
        spec: &Spec,
        answers: &mut Vec<PathBuf>,
    ) -> PendingCase {
        answers.append(&mut checks.answers);
        for (path, snapshot) in &checks.snapshots {
            // A starting file serves as its own snapshot where it must stay unchanged.
            if !self.inputs.iter().any(|input| puts(input, snapshot, path)) {
                answers.push(snapshot.clone());
            }
        }
        if checks.all.is_empty() && !checks.has_fault {
            let message = format!("the task {} checks nothing", quote(&self.id));
            task.warn(
                Code::NoChecks,
                message,
                "Give it `graders`, or `expected.should_trigger`.",
            );
        }
        let is_firing = |rule: &Rule| matches!(rule, Rule::SkillTriggered { .. });
        let watches_skills = checks.all.iter().any(|it| tools::watches_skills(&it.rule));
        // waza gives each turn the whole time.
        let turns = self.replies.len() as u64 + 1;
        let setup = CaseSetup {
            skills: self.offered_skills(spec, task),
            timeout_seconds: self.timeout_seconds.unwrap_or(spec.timeout_seconds) * turns,
            // A check on firing means something only if the model has the choice.
            forces_skill: spec.injects_skill && !watches_skills,
            is_set_apart: turns == 1
                && checks.all.iter().all(|check| is_firing(&check.rule))
                && watches_skills,
            ..self.setup
        };
        let mut workspace = Workspace {
            inputs: self.inputs,
            ..spec.workspace.clone()
        };
        if checks.uses_suite_folder {
            workspace.task_dir = Some(spec.folder.to_owned());
        }
        let replies = self.replies;
        let case = Case {
            id: self.id,
            prompt: self.prompt,
            expected_output: None,
            workspace: workspace.into(),
            checks: checks.all,
            user: (!replies.is_empty()).then(|| Arc::new(User::Scripted { replies })),
            stratum: String::new(),
            source: task.source().clone(),
        };
        PendingCase {
            case,
            setup,
            named: checks.named,
            tags: [spec.tags.clone(), self.tags].concat(),
        }
    }

    /// `None` where the suite says nothing about other skills.
    fn offered_skills(&self, spec: &Spec, task: Field) -> Option<Vec<PathBuf>> {
        let listed = if self.skills.is_empty() {
            &spec.other_skills
        } else {
            &self.skills
        };
        if listed.is_empty() && spec.disabled_skills.is_empty() {
            return None;
        }
        let mut folders = Vec::from_iter(spec.tested.iter().map(|skill| skill.dir.clone()));
        folders.extend(listed.iter().cloned());
        folders.retain(|folder| {
            let skill = task.reader.catalog.skill(folder);
            let is_meant =
                |name: &String| name == "*" || skill.as_ref().is_some_and(|it| it.answers_to(name));
            !spec.disabled_skills.iter().any(is_meant)
        });
        Some(folders)
    }
}

/// Whether the input puts `file` at this path of the workspace.
fn puts(input: &Input, file: &Path, path: &str) -> bool {
    let Input::Copy { from, to, .. } = input else {
        return false;
    };
    let below = Path::new(path).strip_prefix(to.as_str());
    below.is_ok_and(|below| from.join(below) == file)
}
