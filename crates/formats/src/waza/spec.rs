//! A suite's own file, with the settings that its tasks share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{AgentSettings, Code, Format, Skill, Source, Suite, Workspace};

use super::{hooks, task, task_list};
use crate::copilot_suite::{self, SuiteOutline, every_trial_passes, report_stray_keys};
use crate::document::{self, Node};
use crate::fields::{Field, Fields};
use crate::paired_skill::{no_skill, not_near, paired_skill, report_other_name};
use crate::paths;
use crate::reader::Reader;
use crate::skills::{bare_name, offered};
use crate::test_file::TestFile;

const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
pub const MOCKS_REMEDY: &str =
    "Remove it, and put `mocks` or a `setup` command in skilltrial.yaml.";

pub struct Spec<'a> {
    /// The folder of the suite's file, from which most paths start.
    pub folder: &'a Path,
    pub tested: Option<Arc<Skill>>,
    /// The folders of the skills under `skill_directories` and `required_skills`.
    pub other_skills: Vec<PathBuf>,
    pub disabled_skills: Vec<String>,
    /// waza puts the skill's body into the system prompt.
    pub injects_skill: bool,
    pub timeout_seconds: u64,
    pub agent: AgentSettings,
    /// It holds only the hooks.
    pub workspace: Workspace,
    pub variables: BTreeMap<String, String>,
    pub tags: Vec<String>,
    pub graders: Option<Field<'a>>,
    pub instruction_files: Option<Field<'a>>,
}

/// Reads a task that was found by itself, with the settings of the suite that lists it.
pub fn read_lone_task(task: &TestFile, reader: &Reader) -> Vec<Suite> {
    let (path, root) = match task_list::owner(task.path, reader) {
        Some(owner) => owner,
        None if task.named => {
            let empty = Node::map(Vec::new(), Source::file(task.path).at_line(1));
            (task.path.to_owned(), empty)
        }
        None => {
            reader.field("task", &task.root).warn(
                Code::UnreadTests,
                "no readable waza suite lists this task, so it is left out",
                "Add it to `tasks` in eval.yaml, or name this file.",
            );
            return Vec::new();
        }
    };
    let mut suites = read(
        &TestFile {
            path: &path,
            root,
            ..*task
        },
        Some(task.path),
        reader,
    );
    for suite in &mut suites {
        suite.id = format!("{}-{}", suite.id, paths::stem(task.path));
        // The suite's file may be among those found, and must not be taken for this task's material.
        suite.answer_key.retain(|file| task.named || *file != path);
    }
    suites
}

/// Reads all the suite's tasks, or `only` one of them.
pub fn read(file: &TestFile, only: Option<&Path>, reader: &Reader) -> Vec<Suite> {
    let empty = Node::map(Vec::new(), file.root.source.clone());
    let Some(root) = reader.field("suite", &file.root).fields() else {
        return Vec::new();
    };
    let config = root.get("config").unwrap_or(reader.field("config", &empty));
    let Some(config) = config.fields() else {
        return Vec::new();
    };
    report_unused(&root, &config);
    let stated = root.get("skill").filter(|name| !name.node.is_blank());
    let spec = Spec::read(file, stated, &root, &config);

    let mut answer_key = vec![file.path.to_owned()];
    let mut cases = Vec::new();
    let table = if only.is_none() {
        task_list::rows(&root)
    } else {
        None
    };
    let files = match only {
        Some(task) => vec![task.to_owned()],
        None if table.is_some() => Vec::new(),
        None => task_list::files(&root),
    };
    if let Some((path, rows)) = &table {
        answer_key.push(path.clone());
        for (number, row) in rows {
            cases.extend(task::of_row(
                reader.field("row", row),
                *number,
                &spec,
                &mut answer_key,
            ));
        }
    }
    for path in &files {
        answer_key.push(path.clone());
        if let Some(node) = document::load(path, &reader.problems) {
            cases.extend(task::read(
                reader.field("task", &node),
                &spec,
                &mut answer_key,
            ));
        }
    }
    if files.is_empty() && table.is_none_or(|(_, rows)| rows.is_empty()) {
        let remedy = "List task files under `tasks`.";
        root.field
            .error(Code::NoCases, "the suite has no tasks", remedy);
    }
    answer_key.sort();
    answer_key.dedup();

    let outline = SuiteOutline {
        file: file.path,
        format: Format::Waza,
        tested: spec.tested.clone(),
        stated: stated.and_then(|it| it.node.as_str()).map(bare_name),
        gate: every_trial_passes(),
        repeats: config.read("trials_per_task", Field::repeats),
        compares_with_baseline: root.flag("baseline", false),
        tags: spec.tags.clone(),
        answer_key,
    };
    report_stray_keys(&config);
    report_stray_keys(&root);
    outline.suites(cases, reader)
}

impl<'a> Spec<'a> {
    fn read(
        file: &TestFile<'a>,
        stated: Option<Field>,
        root: &Fields<'a>,
        config: &Fields<'a>,
    ) -> Self {
        let reader = root.field.reader;
        let folder = paths::parent(file.path);
        let mut other_skills = skill_directories(config, folder);
        let tested = tested_skill(file, stated, &other_skills, reader);
        for required in config
            .get("required_skills")
            .into_iter()
            .flat_map(Field::items)
        {
            let Some(name) = required.nonblank() else {
                continue;
            };
            if skill_among(&other_skills, name, reader).is_none() {
                let remedy = "Add its folder to `skill_directories`.";
                let found = reader.neighbourhood.named(file.path, name);
                other_skills.extend(
                    found.or_else(|| required.reject(Code::NoSkill, not_near(name), remedy)),
                );
            }
        }
        let name = stated.and_then(|it| it.node.as_str()).map(bare_name);
        if name.is_some() && tested.is_none() {
            reader.problems.add(no_skill(file.path, name));
        }
        let is_stated = name
            .zip(tested.as_ref())
            .is_some_and(|(name, skill)| skill.answers_to(name));
        let servers = config.get("mcp_servers").map(copilot_suite::servers);
        Self {
            folder,
            tested,
            other_skills,
            disabled_skills: config.texts("disabled_skills"),
            injects_skill: config.flag("inject_skill_body", true) && is_stated,
            timeout_seconds: config
                .read("timeout_seconds", Field::seconds)
                .unwrap_or(DEFAULT_TIMEOUT_SECONDS),
            agent: AgentSettings {
                mcp_servers: servers.unwrap_or_default(),
                ..AgentSettings::default()
            },
            workspace: root.read("hooks", hooks::read).unwrap_or_default(),
            variables: root.get("inputs").map(Field::text_map).unwrap_or_default(),
            tags: root.names("tags"),
            graders: root.get("graders"),
            instruction_files: config.get("instruction_files"),
        }
    }
}

fn report_unused(root: &Fields, config: &Fields) {
    // Of `metrics`, waza gates only `trigger_accuracy`, which the trigger file reads.
    root.allow(&[
        "$schema",
        "schemaVersion",
        "name",
        "description",
        "version",
        "metrics",
    ]);
    root.allow(&["tasks", "tasks_from", "range"]);
    root.refuse(&["mcp_mocks", "command_mocks"], MOCKS_REMEDY);
    root.refuse(
        &["scenario", "adversarial"],
        "Remove it, and write its cases as tasks.",
    );
    // These change how waza schedules and shows trials, and no result.
    config.allow(&[
        "parallel",
        "workers",
        "max_workers",
        "fail_fast",
        "group_by",
    ]);
    config.allow(&["first_event_timeout_seconds", "verbose"]);
    copilot_suite::report_agent(config);
    if let Some(attempts) = config.get("max_attempts")
        && attempts.whole(0_u32) > Some(1)
    {
        attempts.unsupported("Remove it. To allow some failed trials, run with `--min-pass-rate`.");
    }
}

/// The folders of the skills in a suite's or a task's `skill_directories`.
pub fn skill_directories(fields: &Fields, folder: &Path) -> Vec<PathBuf> {
    let reader = fields.field.reader;
    let folders = fields.each("skill_directories", |entry| {
        let installs = reader
            .catalog
            .installs(&entry.existing(folder, entry.nonblank()?)?);
        // waza takes a folder that holds no skill.
        Some(Vec::from_iter(
            offered(&installs.ok()?).map(|skill| skill.dir.clone()),
        ))
    });
    folders.concat()
}

fn skill_among(folders: &[PathBuf], name: &str, reader: &Reader) -> Option<Arc<Skill>> {
    let mut skills = folders.iter().filter_map(|it| reader.catalog.skill(it));
    skills.find(|skill| skill.answers_to(name))
}

/// The skill that `stated` names among the `listed` folders, or else the one that the file is near.
pub fn tested_skill(
    file: &TestFile,
    stated: Option<Field>,
    listed: &[PathBuf],
    reader: &Reader,
) -> Option<Arc<Skill>> {
    let name = stated.and_then(Field::str).map(bare_name);
    if reader.given.is_empty()
        && let Some(skill) = name.and_then(|name| skill_among(listed, name, reader))
    {
        return Some(skill);
    }
    let skill = paired_skill(file, name, reader)?;
    if let Some(stated) = stated {
        report_other_name(&skill, stated);
    }
    Some(skill)
}
