//! Tessl's scenarios: a folder for each case, with `task.md` and a checklist in `criteria.json`.

mod inline_files;
mod scenario;
mod skills;

use std::path::{Path, PathBuf};

use skilltrial_core::{Case, Check, Code, Format, Rule, Severity, Source, Suite, SuiteDefaults};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::problems::Problems;
use crate::reader::Reader;
use crate::skills::only_skill;
use crate::test_file::{EVAL_DEFAULTS, LoadedFile, TestFile, TestFormat, eval_gates};
use crate::{encoding, limits, paths};

pub struct TesslFormat;

const CHECKLIST_TYPE: &str = "weighted_checklist";
const TASK_FILE: &str = "task.md";
const SCENARIO_FILE: &str = "scenario.json";
/// Older scenarios use the second name.
const CRITERIA_FILES: [&str; 2] = ["criteria.json", "rubric.json"];
const OTHER_FILES: [&str; 3] = [TASK_FILE, SCENARIO_FILE, "capability.txt"];

const DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 1,
    baseline_installs_nothing: true,
    ..EVAL_DEFAULTS
};

impl TestFormat for TesslFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        let name = paths::name(file.path);
        let is_in_place = CRITERIA_FILES.contains(&name);
        if file.root.find("type").and_then(Node::as_str) == Some(CHECKLIST_TYPE) {
            return is_in_place || file.named;
        }
        let items = file
            .root
            .find("checklist")
            .map(Node::items)
            .unwrap_or_default();
        let has_points = items.iter().any(|it| it.has_any(&["max_score"]));
        name == TASK_FILE
            || (is_in_place && has_points && file.path.with_file_name(TASK_FILE).is_file())
    }

    fn resembles(&self, text: &str) -> bool {
        text.contains(CHECKLIST_TYPE)
            || (text.contains(r#""checklist""#) && text.contains(r#""max_score""#))
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        let root = reader.field(paths::name(file.path), &file.root);
        if root.name == TASK_FILE {
            root.warn(
                Code::UnreadTests,
                "the criteria beside this task hold no checklist, so it is left out",
                "Give them a `checklist` of items with `description` and `max_score`.",
            );
            return Vec::new();
        }
        Vec::from_iter(root.fields().and_then(|root| read_scenario(file, &root)))
    }

    /// A task is loaded for itself only if its criteria are of no use, so that it can be named.
    fn load(&self, path: &Path, _: bool, _: &Problems) -> Option<LoadedFile> {
        (paths::name(path) == TASK_FILE && criteria_beside(path).is_some()).then(|| LoadedFile {
            root: Some(Node::map(Vec::new(), Source::file(path).at_line(1))),
            resembles_tests: false,
        })
    }

    fn main_file(&self, path: &Path) -> Option<PathBuf> {
        if !OTHER_FILES.contains(&paths::name(path)) {
            return None;
        }
        let criteria = criteria_beside(path)?;
        let text = encoding::read_text(&criteria, limits::FILE_BYTES, &Problems::default())?;
        self.resembles(&text).then_some(criteria)
    }

    /// The scenarios of one folder are compared together, since one case shows nothing by itself.
    fn join(&self, suites: &mut Vec<Suite>) {
        let folder = |suite: &Suite| suite.source.file.ancestors().nth(2).map(Path::to_owned);
        let mut joined: Vec<Suite> = Vec::new();
        for suite in suites.drain(..) {
            let is_sibling = |other: &&mut Suite| {
                suite.format == Format::Tessl
                    && other.format == Format::Tessl
                    && other.id == suite.id
                    && folder(other) == folder(&suite)
            };
            match joined.iter_mut().find(is_sibling) {
                Some(first) => {
                    first.cases.extend(suite.cases);
                    first.answer_key.extend(suite.answer_key);
                }
                None => joined.push(suite),
            }
        }
        *suites = joined;
    }
}

fn criteria_beside(path: &Path) -> Option<PathBuf> {
    let mut files = CRITERIA_FILES.iter().map(|name| path.with_file_name(name));
    files.find(|file| file.is_file())
}

fn read_scenario(file: &TestFile, criteria: &Fields) -> Option<Suite> {
    let reader = criteria.field.reader;
    let folder = paths::parent(file.path);
    criteria.allow(&["$schema"]);
    if let Some(kind) = criteria.get("type") {
        kind.one_of(&[CHECKLIST_TYPE]);
    }
    let context = criteria.read("context", Field::text);
    let checks = criteria.each("checklist", read_item);
    if checks.iter().all(|check| check.weight == 0.0) {
        let remedy = "Give `checklist` an item with `description` and `max_score`.";
        criteria
            .field
            .error(Code::NoChecks, "the checklist awards no points", remedy);
    }
    criteria.report_unknown(Severity::Warning);

    let task_file = folder.join(TASK_FILE);
    let prompt = read_task(&task_file, criteria.field)?;
    let mut answer_key = vec![file.path.to_owned()];
    let others = OTHER_FILES.iter().map(|name| folder.join(name));
    answer_key.extend(others.filter(|path| path.is_file()));
    let mut workspace = scenario::workspace(&folder.join(SCENARIO_FILE), &answer_key, reader);
    workspace
        .inputs
        .extend(inline_files::inputs(&prompt, &task_file, &reader.problems));

    let case = Case {
        id: paths::name(folder).to_owned(),
        prompt,
        expected_output: context,
        workspace: workspace.into(),
        checks,
        user: None,
        stratum: String::new(),
        source: Source::file(task_file).at_line(1),
    };
    let (owner, installs) = skills::find(file, reader);
    let id = format!("{owner}/{}", paths::name(paths::parent(folder)));
    Some(Suite {
        skill: only_skill(&installs),
        installs,
        gates: eval_gates(),
        answer_key,
        ..Suite::new(id, Format::Tessl, DEFAULTS, file.path, vec![case])
    })
}

fn read_task(path: &Path, criteria: Field) -> Option<String> {
    let remedy = format!("Write the request in {TASK_FILE}, beside this file.");
    if !path.is_file() {
        return criteria.reject(
            Code::MissingFile,
            format!("the scenario has no {TASK_FILE}"),
            remedy,
        );
    }
    let text = encoding::read_text(path, limits::FILE_BYTES, &criteria.reader.problems)?;
    if text.trim().is_empty() {
        return criteria.reject(Code::BadValue, format!("{TASK_FILE} is empty"), remedy);
    }
    Some(text.replace("\r\n", "\n").trim().to_owned())
}

fn read_item(item: Field) -> Option<Check> {
    let fields = item.fields()?;
    fields.allow(&["category", "id"]);
    let name = fields.read("name", Field::nonblank);
    let description = fields.read("description", Field::nonblank);
    let weight = fields.need("max_score", Field::weight);
    fields.report_unknown(Severity::Warning);
    let text = match (name, description) {
        (Some(name), Some(description)) => format!("{name}: {description}"),
        _ => name
            .or(description)
            .or_else(|| fields.missing("description"))?
            .to_owned(),
    };
    let rule = Rule::Statement {
        text: text.clone(),
        guidance: None,
    };
    Some(Check {
        weight: weight?,
        ..Check::new(text, rule, item.source().clone())
    })
}
