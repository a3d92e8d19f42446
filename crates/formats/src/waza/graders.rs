//! What each type of grader becomes. A trial passes only if all do, so a grader with several
//! demands is read as a check for each, and they share its weight.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::rule::{Count, Json, Target, Text};
use skilltrial_core::{Check, Code, Pattern, Rule, Skill};

use super::spec::Spec;
use super::steps::{self, Order, Part};
use super::{code, inputs, outputs, program};
use crate::checks::firing_check;
use crate::copilot_suite::{NamedSkill, read_typed, strict_check, tools};
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::project_files;
use crate::skills::bare_name;
use crate::{document, paths};

#[derive(Clone, Copy)]
enum Kind {
    Text,
    File,
    Diff,
    JsonSchema,
    Code,
    Program,
    Prompt,
    Behavior,
    ToolCalls,
    ToolConstraint,
    ActionSequence,
    SkillInvocation,
    Trigger,
}

/// Older files have `regex` and `keyword`, which `text` replaced.
const TYPES: [(&str, Kind); 15] = [
    ("text", Kind::Text),
    ("regex", Kind::Text),
    ("keyword", Kind::Text),
    ("file", Kind::File),
    ("diff", Kind::Diff),
    ("json_schema", Kind::JsonSchema),
    ("code", Kind::Code),
    ("program", Kind::Program),
    ("prompt", Kind::Prompt),
    ("behavior", Kind::Behavior),
    ("tool_calls", Kind::ToolCalls),
    ("tool_constraint", Kind::ToolConstraint),
    ("action_sequence", Kind::ActionSequence),
    ("skill_invocation", Kind::SkillInvocation),
    ("trigger", Kind::Trigger),
];

const REFUSED: [(&str, &str); 5] = [
    ("llm", "Use a `prompt` grader."),
    ("llm_comparison", "Use a `prompt` grader."),
    ("script", "Use a `program` grader."),
    (
        "human",
        "Remove it, and review the trials with `skilltrial serve`.",
    ),
    (
        "human_calibration",
        "Remove it, and review the trials with `skilltrial serve`.",
    ),
];

/// The checks of one task, with what they need.
pub struct TaskChecks<'a> {
    spec: &'a Spec<'a>,
    fixtures: &'a Path,
    pub all: Vec<Check>,
    pub named: Vec<NamedSkill>,
    /// Schemas and graders' scripts.
    pub answers: Vec<PathBuf>,
    /// Each checked path of the workspace, with the file that it must equal.
    pub snapshots: Vec<(String, PathBuf)>,
    pub uses_suite_folder: bool,
    /// Some grader was refused, so `all` lacks it.
    pub has_fault: bool,
}

impl<'a> TaskChecks<'a> {
    pub fn new(spec: &'a Spec<'a>, fixtures: &'a Path) -> Self {
        Self {
            spec,
            fixtures,
            all: Vec::new(),
            named: Vec::new(),
            answers: Vec::new(),
            snapshots: Vec::new(),
            uses_suite_folder: false,
            has_fault: false,
        }
    }

    pub fn add_graders(&mut self, list: Option<Field>) {
        for entry in list.into_iter().flat_map(Field::items) {
            let entry = Field {
                name: "grader",
                ..entry
            };
            let added = entry.strictly(|grader| self.add_grader(grader));
            self.has_fault |= added.is_none();
        }
    }

    fn add_grader(&mut self, grader: &Fields) -> Option<()> {
        grader.allow(&["description"]);
        grader.refuse(
            &["assertions", "rubric", "script", "model"],
            "Move it under `config`.",
        );
        let name = grader.read("name", Field::nonblank);
        let weight = grader.read("weight", |weight| weight.number(-1e6..=1e6));
        let weight = weight.filter(|weight| *weight > 0.0).unwrap_or(1.0);
        let (kind, parts) = read_typed(grader, &TYPES, &REFUSED, |name, kind, config| {
            Some((name, self.parts(kind, config)?))
        })?;
        if parts.is_empty() {
            let remedy = "Give its `config` something to check, or remove it.";
            grader
                .field
                .warn(Code::NoChecks, "this grader checks nothing", remedy);
        }
        let name = name.unwrap_or(kind);
        let share = weight / parts.len() as f64;
        for (words, rule) in parts {
            let source = grader.field.source();
            let check = match rule {
                Rule::SkillTriggered { skill, expected } => firing_check(&skill, expected, source),
                rule if words.is_empty() => strict_check(name, rule, source),
                rule => strict_check(format!("{name}: {words}"), rule, source),
            };
            self.add(Check {
                weight: share,
                ..check
            });
        }
        Some(())
    }

    /// A task often gives its label twice, in `expected` and as a grader. It counts once.
    fn add(&mut self, check: Check) {
        let is_label = matches!(check.rule, Rule::SkillTriggered { .. });
        if !is_label
            || self
                .all
                .iter()
                .all(|it| it.description != check.description)
        {
            self.all.push(check);
        }
    }

    /// Checks whether the skill under test fires.
    pub fn add_label(&mut self, fires: bool, field: Field) {
        match self.tested(field) {
            Some(skill) => self.add(firing_check(&skill.name, fires, field.source())),
            None => self.has_fault = true,
        }
    }

    fn tested(&self, label: Field) -> Option<Arc<Skill>> {
        self.spec.tested.clone().or_else(|| {
            let message = "it is not clear which skill this label is about";
            label.reject(
                Code::NoSkill,
                message,
                "Name it under `skill` in the suite, or with `--skill DIR`.",
            )
        })
    }

    fn parts(&mut self, kind: Kind, config: &Fields) -> Option<Vec<Part>> {
        let whole = |rule| Some(vec![(String::new(), rule)]);
        match kind {
            Kind::Text => Some(outputs::text(config)),
            Kind::File => Some(outputs::file(config)),
            Kind::Diff => Some(self.diff(config)),
            Kind::JsonSchema => whole(self.json_schema(config)?),
            Kind::Code => code::read(config),
            Kind::Program => whole(self.program(config)?),
            Kind::Prompt => whole(outputs::prompt(config)?),
            Kind::Behavior => Some(steps::behavior(config)),
            Kind::ToolCalls => Some(steps::tool_calls(config)),
            Kind::ToolConstraint => Some(steps::tool_constraint(config)),
            Kind::ActionSequence => steps::action_sequence(config),
            Kind::SkillInvocation => Some(self.skill_invocation(config)),
            Kind::Trigger => whole(self.trigger(config)?),
        }
    }

    fn firing(&mut self, name: &str, must_fire: bool, field: Field) -> Rule {
        self.named.push(NamedSkill {
            name: name.to_owned(),
            must_fire,
            source: field.source().clone(),
        });
        Rule::SkillTriggered {
            skill: name.to_owned(),
            expected: must_fire,
        }
    }

    /// waza guesses from keywords, by `threshold`. Here the mode is the label of a real trial.
    fn trigger(&mut self, config: &Fields) -> Option<Rule> {
        config.allow(&["threshold"]);
        let reader = config.field.reader;
        let named = config.read("skill_path", |path| {
            let found = self.existing(path.str()?, path)?;
            reader.catalog.skill(if found.is_file() {
                paths::parent(&found)
            } else {
                &found
            })
        });
        let modes = [("positive", true), ("negative", false)];
        let fires = config.need("mode", |mode| mode.choice(&modes))?;
        let skill = named.or_else(|| self.tested(config.field))?;
        Some(self.firing(&skill.name, fires, config.field))
    }

    /// `allow_extra` changes only waza's score, and never whether the grader passes.
    fn skill_invocation(&mut self, config: &Fields) -> Vec<Part> {
        config.allow(&["allow_extra"]);
        let order = config.read("mode", Order::read).unwrap_or(Order::Any);
        let mut parts = Vec::new();
        let mut required = Vec::new();
        for (key, must_fire) in [("required_skills", true), ("forbidden_skills", false)] {
            for field in config.get(key).into_iter().flat_map(Field::items) {
                let Some(name) = field.nonblank().map(bare_name) else {
                    continue;
                };
                parts.push((String::new(), self.firing(name, must_fire, field)));
                if must_fire {
                    required.push((name, tools::loading(Some(name))));
                }
            }
        }
        let needs_more = match order {
            Order::Exact => !required.is_empty(),
            Order::Relative => required.len() > 1,
            Order::Any => {
                (1..required.len()).any(|at| required[..at].iter().any(|it| it.0 == required[at].0))
            }
        };
        if needs_more {
            parts.extend(steps::in_order(required, order, tools::loading(None)));
        }
        parts
    }

    fn diff(&mut self, config: &Fields) -> Vec<Part> {
        config.allow(&["update_snapshots"]);
        let own = config.read("context_dir", |folder| {
            project_files::find(folder, &self.bases(folder))
        });
        let folder = own.unwrap_or_else(|| self.fixtures.to_owned());
        config.each("expected_files", |entry| {
            entry.strictly(|file| self.expected_file(file, &folder))
        })
    }

    fn expected_file(&mut self, file: &Fields, snapshots: &Path) -> Option<Part> {
        let mut rule = Text::of(Target::Reply);
        for fragment in file.texts("contains") {
            match fragment.strip_prefix('-') {
                Some(text) => rule.excludes.push(text.trim().to_owned()),
                None => rule.includes.push(
                    fragment
                        .strip_prefix('+')
                        .unwrap_or(&fragment)
                        .trim()
                        .to_owned(),
                ),
            }
        }
        let checked = file.need("path", Field::checked_path);
        let snapshot = file.read("snapshot", |field| {
            let path = project_files::find(field, &[snapshots, self.spec.folder])?;
            let escaped =
                fancy_regex::escape(&inputs::read_text(&path, field)?).replace('\n', r"\r?\n");
            self.snapshots.push((checked.clone()?, path));
            let exact = Pattern::new(
                &format!("exactly {}", field.str()?),
                &format!(r"\A{escaped}\z"),
            );
            field.compiled(exact, Syntax::go())
        });
        rule.patterns
            .extend(snapshot.map(|pattern| (pattern, Count::SOME)));
        let path = checked?;
        rule.target = Target::File(path.clone());
        Some((path, Rule::Text(Box::new(rule))))
    }

    fn json_schema(&mut self, config: &Fields) -> Option<Rule> {
        let field = config
            .at_most_one(&["schema", "schema_file"])
            .or_else(|| config.missing("schema"))?;
        let schema = if field.name == "schema" {
            field.fields()?.field.node.to_json()
        } else {
            let path = project_files::find(field, &self.bases(field))?;
            let root = document::load(&path, &field.reader.problems);
            self.add_own_answer(path);
            root?.to_json()
        };
        Some(Rule::Json(Box::new(Json {
            target: Target::Reply,
            schema: None,
            inline_schema: Some(schema),
            assertions: Vec::new(),
        })))
    }

    fn program(&mut self, config: &Fields) -> Option<Rule> {
        let program = program::read(config, self.spec.folder, self.fixtures)?;
        self.uses_suite_folder = true;
        for file in program.answers {
            self.add_own_answer(file);
        }
        Some(program.rule)
    }

    /// waza takes these paths from where it is started, which may be any folder above the suite.
    fn bases(&self, field: Field) -> Vec<&'a Path> {
        field
            .reader
            .neighbourhood
            .project_ancestors(self.spec.folder)
    }

    fn existing(&self, written: &str, field: Field) -> Option<PathBuf> {
        let path = self
            .bases(field)
            .iter()
            .find_map(|base| paths::existing(base, written))?;
        project_files::is_in_project(&path, field).then_some(path)
    }

    /// A grader may use one of the skill's own scripts or schemas, which the agent still needs.
    fn add_own_answer(&mut self, file: PathBuf) {
        let in_skill = self
            .spec
            .tested
            .as_ref()
            .and_then(|it| file.strip_prefix(&it.dir).ok());
        let is_for_tests = |name: &str| name == "graders" || paths::speaks_of_tests(name);
        if in_skill.is_none_or(|path| path.iter().filter_map(|it| it.to_str()).any(is_for_tests)) {
            self.answers.push(file);
        }
    }
}
