//! Writes tests as the two files that skill-creator and Skill Builder read.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Map, Value, json};
use skilltrial_core::{Case, Check, Code, Format, Input, Problem, Rule, Source, Suite};

use crate::Subject;
use crate::files::{File, Files};

const TARGETS: [(Format, &str); 2] = [
    (Format::Triggers, "evals/triggers.json"),
    (Format::Evals, "evals/evals.json"),
];
/// Keys that decide nothing and that an author would miss.
const REMARKS: [&str; 12] = [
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
/// Any other problem means that the file says something that its cases do not show.
const HARMLESS: [Code; 2] = [Code::GuessedSkill, Code::SkillNameDiffers];

/// Gives a file's path in the package from its path in the project.
type Places<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// Replaces each test file that the two can say in full, and tells which it did.
pub(super) fn convert(subject: &Subject, files: &mut Files, places: Places<'_>) -> Vec<Problem> {
    let sources: BTreeSet<&Path> = subject
        .suites
        .iter()
        .map(|suite| &*suite.source.file)
        .collect();
    let suites_of = |source: &Path| {
        Vec::from_iter(
            subject
                .suites
                .iter()
                .filter(|it| *it.source.file == *source),
        )
    };
    // A request and its label are the whole of a trigger test. A task's unread key may be a check.
    let has_more = |source: &Path| {
        let has_tasks = suites_of(source)
            .iter()
            .any(|suite| suite.format != Format::Triggers);
        unread(subject, source).any(|problem| has_tasks || problem.is_error())
    };
    let mut convertible = Vec::from_iter(sources.into_iter().filter(|source| {
        !has_more(source)
            && suites_of(source)
                .iter()
                .all(|suite| cases(suite, &Value::Null, places).is_some())
    }));
    // A file that stays under one of the two names keeps the others out, and they may in turn keep out more.
    for (format, target) in TARGETS.iter().chain(&TARGETS) {
        if files.contains_key(*target)
            && !convertible
                .iter()
                .any(|it| places(it).as_deref() == Some(target))
        {
            convertible.retain(|source| {
                suites_of(source)
                    .iter()
                    .all(|suite| suite.format != *format)
            });
        }
    }

    let take = |source: &&Path| Some((source.to_path_buf(), files.remove(&places(source)?)?));
    let originals: HashMap<_, _> = convertible.iter().filter_map(take).collect();
    let mut notes = Vec::new();
    for (format, target) in TARGETS {
        let suites = subject.suites.iter().filter(|suite| suite.format == format);
        let suites = Vec::from_iter(suites.filter_map(|suite| {
            let file = originals.get(&*suite.source.file)?;
            Some((
                suite,
                file,
                serde_json::from_slice(&file.bytes).unwrap_or(Value::Null),
            ))
        }));
        let mut all = Vec::from_iter(
            suites
                .iter()
                .filter_map(|(suite, _, written)| cases(suite, written, places))
                .flatten(),
        );
        let file = match suites.as_slice() {
            [] => continue,
            [(_, file, written)] if already_says(written, format, &all) => (*file).clone(),
            _ => {
                renumber_if_ids_clash(&mut all);
                let document = match format {
                    Format::Triggers => json!(all),
                    _ => json!({"skill_name": subject.skill.name, "evals": all}),
                };
                File::plain(format!("{document:#}\n").into_bytes())
            }
        };
        for (suite, original, _) in &suites {
            if **original != file || subject.skill.dir.join(target) != *suite.source.file {
                let note = Problem::note(
                    Code::Converted,
                    format!("in the package, these tests are {target}"),
                );
                let remedy = unread(subject, &suite.source.file).next().map(|_| {
                    "the keys that skilltrial does not read stay behind; --as-written keeps them".into()
                });
                notes.push(Problem {
                    remedy,
                    ..note.at(&Source::file(&suite.source.file))
                });
            }
        }
        files.insert(
            target.to_owned(),
            File {
                is_test: true,
                ..file
            },
        );
    }
    notes
}

fn unread<'a>(subject: &'a Subject, file: &'a Path) -> impl Iterator<Item = &'a Problem> {
    subject
        .problems
        .iter()
        .filter(move |it| it.file.as_deref() == Some(file) && !HARMLESS.contains(&it.code))
}

/// `None` if the suite holds something that the format has no words for. `written` is the author's document.
fn cases(suite: &Suite, written: &Value, places: Places<'_>) -> Option<Vec<Map<String, Value>>> {
    let has_own_repeats = suite
        .repeats
        .is_some_and(|repeats| repeats != suite.format.default_repeats());
    if !matches!(suite.format, Format::Triggers | Format::Evals) || has_own_repeats {
        return None;
    }
    let mut by_prompt = HashMap::new();
    index_by_text(written, &mut by_prompt);
    let case = |(position, case): (usize, &Case)| {
        let mut entry = Map::new();
        if suite.format == Format::Evals || case.id != (position + 1).to_string() {
            let number = case
                .id
                .parse::<u32>()
                .ok()
                .filter(|number| number.to_string() == case.id);
            entry.insert(
                "id".into(),
                number.map_or_else(|| json!(case.id), Value::from),
            );
        }
        if suite.format == Format::Triggers {
            entry.insert("query".into(), json!(case.prompt));
            entry.extend(
                case.expected_output
                    .as_ref()
                    .map(|text| ("rationale".into(), json!(text))),
            );
        } else {
            entry.insert("prompt".into(), json!(case.prompt));
            entry.extend(
                case.expected_output
                    .as_ref()
                    .map(|text| ("expected_output".into(), json!(text))),
            );
            entry.insert("expectations".into(), json!(statements(case)?));
        }
        entry.extend(
            case.should_trigger()
                .map(|fires| ("should_trigger".into(), json!(fires))),
        );
        let inputs = case.workspace.inputs.iter().map(|input| match input {
            Input::Copy { to, from, .. } if lands_unasked(to.as_str(), from, case) => places(from),
            _ => None,
        });
        let inputs = inputs.collect::<Option<Vec<_>>>()?;
        entry.extend((!inputs.is_empty()).then(|| ("files".into(), json!(inputs))));
        let remarks = by_prompt
            .get(case.prompt.as_str())
            .into_iter()
            .copied()
            .flatten();
        entry.extend(
            remarks
                .filter(|(key, _)| REMARKS.contains(&key.as_str()))
                .map(|(k, v)| (k.clone(), v.clone())),
        );
        Some(entry)
    };
    suite.cases.iter().enumerate().map(case).collect()
}

/// Whether a plain path in `files` puts the input where it is now.
fn lands_unasked(to: &str, from: &Path, case: &Case) -> bool {
    !to.is_empty() && (from.file_name() == Some(to.as_ref()) || case.prompt.contains(to))
}

/// `None` unless every check is a plain statement.
fn statements(case: &Case) -> Option<Vec<&str>> {
    let checks = Vec::from_iter(
        case.checks
            .iter()
            .filter(|it| !matches!(it.rule, Rule::SkillTriggered { .. })),
    );
    let is_plain = |check: &Check| check.weight == 1.0 && check.category.is_none();
    let mut statements = Vec::new();
    for check in &checks {
        match &check.rule {
            Rule::Statement {
                text,
                guidance: None,
            } if is_plain(check) => statements.push(text.as_str()),
            // The reader makes this one from `expected_output`.
            Rule::Statement { text, .. }
                if checks.len() == 1 && case.expected_output.as_ref() == Some(text) => {}
            _ => return None,
        }
    }
    Some(statements)
}

/// Every object in a document, by each text that it holds.
fn index_by_text<'a>(value: &'a Value, index: &mut HashMap<&'a str, &'a Map<String, Value>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| index_by_text(item, index)),
        Value::Object(fields) => {
            index.extend(
                fields
                    .values()
                    .filter_map(Value::as_str)
                    .map(|text| (text, fields)),
            );
            fields
                .values()
                .for_each(|inner| index_by_text(inner, index));
        }
        _ => {}
    }
}

/// Whether the author's file has the common shape, and so can go along byte for byte.
fn already_says(written: &Value, format: Format, cases: &[Map<String, Value>]) -> bool {
    let list = if format == Format::Triggers {
        Some(written)
    } else {
        written.get("evals")
    };
    let said = |value: Option<&Value>| {
        value
            .filter(|it| !it.is_null() && **it != json!([]))
            .cloned()
    };
    let agrees = |(written, case): (&Value, &Map<String, Value>)| {
        let keys = ["query", "prompt", "expectations", "should_trigger", "files"];
        keys.into_iter()
            .all(|key| said(written.get(key)) == said(case.get(key)))
    };
    // Any other list beside `evals` holds cases that go elsewhere.
    let lists = written
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, it)| it.get(0).is_some_and(Value::is_object));
    lists.count() <= 1
        && list
            .and_then(Value::as_array)
            .is_some_and(|list| list.len() == cases.len() && list.iter().zip(cases).all(agrees))
}

fn renumber_if_ids_clash(cases: &mut [Map<String, Value>]) {
    let ids = Vec::from_iter(
        cases
            .iter()
            .filter_map(|case| case.get("id"))
            .map(Value::to_string),
    );
    if BTreeSet::from_iter(&ids).len() < ids.len() {
        for (number, case) in (1..).zip(cases) {
            case.insert("id".into(), json!(number));
        }
    }
}
