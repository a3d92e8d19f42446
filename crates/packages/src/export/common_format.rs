//! Writes tests as the two files that skill-creator and Skill Builder read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Map, Value, json};
use skilltrial_core::{Case, Code, Format, Input, Problem, Rule, Source, Suite};
use skilltrial_files::{SkillFile, SkillFiles};
use skilltrial_project::SkillUnderTest;

/// The two common formats, each with its path in a package.
const TARGETS: [(Format, &str); 2] = [
    (Format::Triggers, "evals/triggers.json"),
    (Format::Evals, "evals/evals.json"),
];
/// These keys of a case decide nothing, but an author would miss them, so they are carried over.
const REMARK_KEYS: [&str; 12] = [
    "name",
    "eval_name",
    "title",
    "description",
    "note",
    "notes",
    "comment",
    "rationale",
    "reason",
    "why",
    "category",
    "tags",
];
/// Any other problem of reading means that the file says something that its cases do not show.
const HARMLESS_CODES: [Code; 2] = [Code::GuessedSkill, Code::SkillNameDiffers];

/// Gives a file's path in the package from its path in the project.
type PackagePath<'a> = &'a dyn Fn(&Path) -> Option<String>;
type JsonObject = Map<String, Value>;

/// A suite that is converted, with the file that its author wrote.
struct OriginalSuite<'a> {
    suite: &'a Suite,
    file: &'a SkillFile,
    json: Value,
}

/// Replaces each test file that the common formats can say in full. Returns a note about each.
pub(super) fn convert(
    tested: &SkillUnderTest,
    files: &mut SkillFiles,
    package_path: PackagePath<'_>,
) -> Vec<Problem> {
    let mut replaced = HashMap::new();
    for source in convertible_files(tested, files, package_path) {
        if let Some(file) = package_path(source).and_then(|path| files.remove(&path)) {
            replaced.insert(source, file);
        }
    }
    let mut notes = Vec::new();
    for (format, target) in TARGETS {
        let mut originals = Vec::new();
        for suite in tested.suites.iter().filter(|suite| suite.format == format) {
            if let Some(file) = replaced.get(&*suite.source.file) {
                let json = serde_json::from_slice(&file.bytes).unwrap_or(Value::Null);
                originals.push(OriginalSuite { suite, file, json });
            }
        }
        if originals.is_empty() {
            continue;
        }
        let mut joined = join(&originals, format, &tested.skill.name, package_path);
        joined.is_test = true;
        for OriginalSuite { suite, file, .. } in originals {
            if *file != joined || tested.skill.dir.join(target) != *suite.source.file {
                notes.push(conversion_note(tested, &suite.source.file, target));
            }
        }
        files.insert(target.to_owned(), joined);
    }
    notes
}

/// The test files that can be converted without losing anything or overwriting another.
fn convertible_files<'a>(
    tested: &'a SkillUnderTest,
    files: &SkillFiles,
    package_path: PackagePath<'_>,
) -> Vec<&'a Path> {
    let mut suites_by_file = BTreeMap::<&Path, Vec<&Suite>>::new();
    for suite in &tested.suites {
        let suites = suites_by_file.entry(&suite.source.file).or_default();
        suites.push(suite);
    }
    suites_by_file.retain(|file, suites| {
        // A request and its label are the whole of a trigger test. A task's unread key may be a
        // check.
        let has_tasks = suites.iter().any(|suite| suite.format != Format::Triggers);
        let says_more = unread_parts(tested, file).any(|problem| has_tasks || problem.is_error());
        let converts = |suite: &&Suite| convert_cases(suite, &Value::Null, package_path).is_some();
        !says_more && suites.iter().all(converts)
    });
    // A file that stays under one of the two names keeps the others of that format out. One of
    // those may have the other name, so the targets are gone through twice.
    for (format, target) in TARGETS.into_iter().chain(TARGETS) {
        let is_at_target = |file: &&Path| package_path(file).as_deref() == Some(target);
        if files.contains_key(target) && !suites_by_file.keys().any(is_at_target) {
            suites_by_file.retain(|_, suites| suites.iter().all(|suite| suite.format != format));
        }
    }
    suites_by_file.into_keys().collect()
}

/// The problems which show that a test file says more than was read from it.
fn unread_parts<'a>(
    tested: &'a SkillUnderTest,
    file: &'a Path,
) -> impl Iterator<Item = &'a Problem> {
    let problems = tested.problems.iter();
    problems.filter(move |problem| {
        problem.file.as_deref() == Some(file) && !HARMLESS_CODES.contains(&problem.code)
    })
}

fn conversion_note(tested: &SkillUnderTest, file: &Path, target: &str) -> Problem {
    let message = format!("in the package, these tests are {target}");
    let note = Problem::note(Code::Converted, message).at(&Source::file(file));
    if unread_parts(tested, file).next().is_none() {
        return note;
    }
    note.remedy("the keys that skilltrial does not read stay behind; --as-written keeps them")
}

/// One file in a common format that holds all the cases of these suites.
fn join(
    originals: &[OriginalSuite<'_>],
    format: Format,
    skill_name: &str,
    package_path: PackagePath<'_>,
) -> SkillFile {
    let mut cases: Vec<JsonObject> = originals
        .iter()
        .filter_map(|original| convert_cases(original.suite, &original.json, package_path))
        .flatten()
        .collect();
    if let [only] = originals
        && has_common_shape(&only.json, format, &cases)
    {
        return only.file.clone();
    }
    renumber_if_ids_clash(&mut cases);
    let document = match format {
        Format::Triggers => json!(cases),
        _ => json!({"skill_name": skill_name, "evals": cases}),
    };
    SkillFile::plain(format!("{document:#}\n").into_bytes())
}

/// Returns `None` if the suite holds something that the common formats have no words for.
/// `written` is the author's document, from which remarks are taken.
fn convert_cases(
    suite: &Suite,
    written: &Value,
    package_path: PackagePath<'_>,
) -> Option<Vec<JsonObject>> {
    let default_repeats = suite.defaults.repeats;
    let has_own_repeats = suite.repeats.is_some_and(|own| own != default_repeats);
    if has_own_repeats || !matches!(suite.format, Format::Triggers | Format::Evals) {
        return None;
    }
    let mut by_text = HashMap::new();
    index_by_text(written, &mut by_text);
    let mut cases = Vec::new();
    for (number, case) in (1..).zip(&suite.cases) {
        let mut converted = convert_case(case, number, suite.format, package_path)?;
        if let Some(&as_written) = by_text.get(case.prompt.as_str()) {
            for (key, value) in as_written {
                if REMARK_KEYS.contains(&key.as_str()) {
                    converted.insert(key.clone(), value.clone());
                }
            }
        }
        cases.push(converted);
    }
    Some(cases)
}

/// `number` is the case's position in its suite, which is also a trigger test's default id.
fn convert_case(
    case: &Case,
    number: usize,
    format: Format,
    package_path: PackagePath<'_>,
) -> Option<JsonObject> {
    let mut converted = Map::new();
    if format == Format::Evals || case.id != number.to_string() {
        let id = match case.id.parse::<u32>() {
            Ok(id) if id.to_string() == case.id => json!(id),
            _ => json!(case.id),
        };
        converted.insert("id".into(), id);
    }
    let (prompt_key, output_key) = match format {
        Format::Triggers => ("query", "rationale"),
        _ => ("prompt", "expected_output"),
    };
    converted.insert(prompt_key.into(), json!(case.prompt));
    if let Some(output) = &case.expected_output {
        converted.insert(output_key.into(), json!(output));
    }
    if format == Format::Evals {
        converted.insert("expectations".into(), json!(statements(case)?));
    }
    if let Some(should_trigger) = case.should_trigger() {
        converted.insert("should_trigger".into(), json!(should_trigger));
    }
    let files = input_paths(case, package_path)?;
    if !files.is_empty() {
        converted.insert("files".into(), json!(files));
    }
    Some(converted)
}

/// Returns `None` unless a plain path in `files` would put each input where it is now.
fn input_paths(case: &Case, package_path: PackagePath<'_>) -> Option<Vec<String>> {
    let mut paths = Vec::new();
    for input in &case.workspace.inputs {
        let Input::Copy { to, from, .. } = input else {
            return None;
        };
        // The reader puts a file at the path that the prompt names, or else under its own name.
        let to = to.as_str();
        let is_implied = case.prompt.contains(to) || from.file_name() == Some(to.as_ref());
        if to.is_empty() || !is_implied {
            return None;
        }
        paths.push(package_path(from)?);
    }
    Some(paths)
}

/// Returns `None` unless every check is a plain statement.
fn statements(case: &Case) -> Option<Vec<&str>> {
    let mut checks = Vec::from_iter(&case.checks);
    checks.retain(|check| !matches!(check.rule, Rule::SkillTriggered { .. }));
    let mut statements = Vec::new();
    for check in &checks {
        let Rule::Statement { text, guidance } = &check.rule else {
            return None;
        };
        // The reader makes a case's only check from `expected_output` if it has no other.
        let is_implied = checks.len() == 1 && case.expected_output.as_ref() == Some(text);
        if guidance.is_none() && check.weight == 1.0 && check.category.is_none() {
            statements.push(text.as_str());
        } else if !is_implied {
            return None;
        }
    }
    Some(statements)
}

/// Indexes every object in a document by each text that it holds.
fn index_by_text<'a>(value: &'a Value, index: &mut HashMap<&'a str, &'a JsonObject>) {
    match value {
        Value::Array(items) => {
            for item in items {
                index_by_text(item, index);
            }
        }
        Value::Object(fields) => {
            for text in fields.values().filter_map(Value::as_str) {
                index.insert(text, fields);
            }
            for inner in fields.values() {
                index_by_text(inner, index);
            }
        }
        _ => {}
    }
}

/// Whether the author's file already says these cases in the common shape, and so can go along
/// byte for byte.
fn has_common_shape(written: &Value, format: Format, cases: &[JsonObject]) -> bool {
    let list = match format {
        Format::Triggers => written,
        _ => &written["evals"],
    };
    let Some(list) = list.as_array() else {
        return false;
    };
    // Any other list beside `evals` holds cases that go elsewhere.
    let fields = written.as_object().into_iter().flat_map(Map::values);
    let lists_of_cases = fields.filter(|field| field[0].is_object()).count();
    let agrees = |(written, case): (&Value, &JsonObject)| {
        ["query", "prompt", "expectations", "should_trigger", "files"]
            .into_iter()
            .all(|key| non_empty(written.get(key)) == non_empty(case.get(key)))
    };
    lists_of_cases <= 1 && list.len() == cases.len() && list.iter().zip(cases).all(agrees)
}

fn non_empty(value: Option<&Value>) -> Option<&Value> {
    value.filter(|value| !value.is_null() && **value != json!([]))
}

fn renumber_if_ids_clash(cases: &mut [JsonObject]) {
    let mut seen = BTreeSet::new();
    let mut ids = cases.iter().filter_map(|case| case.get("id"));
    if ids.all(|id| seen.insert(id.to_string())) {
        return;
    }
    for (number, case) in (1..).zip(cases) {
        case.insert("id".into(), json!(number));
    }
}
