//! Vally's suites: a YAML file with a list of `stimuli`.

mod command;
mod environment;
mod graders;
mod judge;
mod params;
mod scoring;
mod stimulus;
mod tool_calls;
mod values;

use skilltrial_core::{Code, Format, Suite};

use crate::copilot_suite::{self, SuiteOutline, report_stray_keys};
use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::paired_skill::paired_skill;
use crate::paths;
use crate::reader::Reader;
use crate::test_file::{TestFile, TestFormat};
use environment::{Environment, Project};
use scoring::Scoring;
use stimulus::Stimulus;

pub struct VallyFormat;

impl TestFormat for VallyFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        let Some(stimuli) = file.root.find("stimuli") else {
            return false;
        };
        let is_stimulus = |node: &Node| node.has_any(&["prompt", "turns", "graders"]);
        // Vally's results are JSON, and repeat the stimuli.
        paths::extension(file.path) != "json"
            && (stimuli.one_or_many().iter().any(is_stimulus) || paths::stem(file.path) == "eval")
    }

    fn resembles(&self, text: &str) -> bool {
        text.lines().any(|line| line.starts_with("stimuli:")) && text.contains("graders")
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        let project = Project::around(file.path, reader);
        let Some(filled) = params::filled_in(&file.root, &project, reader) else {
            return Vec::new();
        };
        let root = reader.field("suite", &filled).fields();
        root.map(|root| read_suites(file, &root, &project))
            .unwrap_or_default()
    }
}

const DEFAULT_TIMEOUT_SECONDS: u64 = 120;

#[derive(Default)]
struct Defaults {
    repeats: Option<u32>,
    timeout_seconds: Option<u64>,
    /// `runs: 0`, by which older files ask only to be linted.
    skip: bool,
}

fn read_suites(file: &TestFile, root: &Fields, project: &Project) -> Vec<Suite> {
    let reader = root.field.reader;
    root.allow(&["$schema", "name", "description", "version", "type"]);
    root.refuse(&["grading_environment"], environment::GRADER_FILES_REMEDY);
    let defaults = root.at_most_one(&["defaults", "config"]);
    let defaults = defaults.and_then(read_defaults).unwrap_or_default();
    let scoring = root.read("scoring", Scoring::read).unwrap_or_default();
    let shared = Environment::default().with(root, project);
    let tested = paired_skill(file, None, reader);

    let tags = stimulus::tags(root);
    let read = |entry: Field| Stimulus::read(entry, &shared, project, &tags, tested.as_deref());
    let stimuli = root.each("stimuli", read);
    if root.get("stimuli").is_none_or(|list| list.node.is_blank()) {
        let remedy = "Add a stimulus with `name`, `prompt` and `graders`.";
        root.field
            .error(Code::NoCases, "the file has no stimuli", remedy);
    }
    report_stray_keys(root);

    let mut answer_key = vec![file.path.to_owned()];
    answer_key.extend(params::file_of(file.path));
    answer_key.extend(stimuli.iter().flat_map(|it| it.golden_files.clone()));
    answer_key.sort();
    answer_key.dedup();

    let is_routing = stimuli.iter().all(Stimulus::only_checks_firing);
    let finish = |stimulus: Stimulus| {
        let timeout = defaults.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let mut pending = stimulus.into_case(&scoring, is_routing, timeout, reader);
        pending.setup.skip = defaults.skip;
        pending
    };
    let cases = stimuli.into_iter().map(finish).collect();
    let outline = SuiteOutline {
        file: file.path,
        format: Format::Vally,
        tested,
        stated: None,
        gate: scoring.gate(is_routing),
        repeats: defaults.repeats,
        compares_with_baseline: false,
        tags: tags.into_values().flatten().collect(),
        answer_key,
    };
    let suites = outline.suites(cases, reader);
    scoring.report_split(suites.len(), reader);
    suites
}

fn read_defaults(field: Field) -> Option<Defaults> {
    let fields = field.fields()?;
    copilot_suite::report_agent(&fields);
    let runs = fields.get("runs");
    let skip = runs.is_some_and(|runs| runs.node.as_number() == Some(0.0));
    let defaults = Defaults {
        repeats: if skip {
            None
        } else {
            runs.and_then(Field::repeats)
        },
        timeout_seconds: fields.read("timeout", values::seconds),
        skip,
    };
    report_stray_keys(&fields);
    Some(defaults)
}
