//! Fills in `${KEY}` and `${KEY=fallback}`. A list of values repeats each stimulus for each of them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};
use skilltrial_core::text::shorten;
use skilltrial_core::{Code, Problem, Severity};

use super::environment::Project;
use crate::document::{self, Node, Value};
use crate::fields::Field;
use crate::problems::quote;
use crate::reader::Reader;
use crate::{encoding, limits, paths};

/// Vally's own limit.
const MOST_COMBINATIONS: usize = 100;
const SUFFIX_VALUE_CHARS: usize = 30;

/// The escape `$${`, or a placeholder with its key and fallback.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(?:=([^}]*))?\}").expect("the pattern is valid")
});

struct Param {
    key: String,
    values: Vec<String>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Single,
    /// Each value goes with every value of the other lists.
    List,
    /// The lists marked `!zip` go through their values in step.
    Zipped,
}

type Combination<'a> = HashMap<&'a str, &'a str>;

/// `eval.params.yaml` for `eval.yaml`, if it is there.
pub fn file_of(suite: &Path) -> Option<PathBuf> {
    let file = suite.with_extension(format!("params.{}", paths::extension(suite)));
    file.is_file().then_some(file)
}

/// The suite as Vally would run it. It gives `None` only after an error.
pub fn filled_in(root: &Node, project: &Project, reader: &Reader) -> Option<Node> {
    let mut used = placeholders(root);
    let (params, name_suffix) = if used.is_empty() {
        (Vec::new(), None)
    } else {
        read_all(&root.source.file, project, reader)?
    };
    used.extend(name_suffix.iter().flat_map(placeholders));
    let mut params = Vec::from_iter(params.into_iter().filter(|it| used.contains(&it.key)));
    params.sort_by_key(|param| param.kind);

    let suite = reader.field("suite", root);
    let mut shared: Option<Node> = None;
    let mut stimuli = Vec::new();
    for values in combinations(&params, suite)? {
        let filled = fill(root, &values, reader)?;
        let suffix = match &name_suffix {
            Some(template) => fill(template, &values, reader)?.as_str()?.to_owned(),
            None => usual_suffix(&params, &values),
        };
        let Some(list) = filled.get("stimuli").and_then(Node::as_list) else {
            return Some(filled);
        };
        stimuli.extend(list.iter().map(|stimulus| renamed(stimulus, &suffix)));
        let rest = filled.with("stimuli", None);
        if shared.get_or_insert_with(|| rest.clone()).to_json() != rest.to_json() {
            let message = "a parameter with several values is used outside `stimuli`";
            return suite.reject(Code::BadValue, message, "Give it one value.");
        }
    }
    let stimuli = Node::list(stimuli, root.get("stimuli")?.source.clone());
    Some(shared?.with("stimuli", Some(stimuli)))
}

/// The keys that are used.
fn placeholders(root: &Node) -> HashSet<String> {
    let mut used = HashSet::new();
    root.each_scalar(&mut |text, _| {
        let found = PLACEHOLDER.captures_iter(text).flatten();
        used.extend(found.filter_map(|it| Some(it.get(1)?.as_str().to_owned())));
    });
    used
}

/// The project's parameters with the suite's own laid over them, and the `name_suffix`.
fn read_all(
    suite: &Path,
    project: &Project,
    reader: &Reader,
) -> Option<(Vec<Param>, Option<Node>)> {
    let mut params: Vec<Param> = Vec::new();
    let mut name_suffix = None;
    let own = file_of(suite);
    for file in project.file.iter().chain(&own) {
        let text = encoding::read_text(file, limits::FILE_BYTES, &reader.problems)?;
        // The tree keeps no tags, so `!zip` is looked for in the text.
        let root = document::parse(&text.replace("!zip", "    "), file, &reader.problems)?;
        if root.is_null() {
            continue;
        }
        let fields = reader.field("parameters", &root).fields()?;
        for entry in fields.entries("params") {
            params.retain(|earlier| earlier.key != entry.name);
            params.push(read_param(entry, is_zipped(entry.name, &text))?);
        }
        if Some(file) == own.as_ref() {
            name_suffix = fields.read("name_suffix", |it| it.str().map(|_| it.node.clone()));
            fields.report_unknown(Severity::Error);
        }
    }
    Some((params, name_suffix))
}

fn is_zipped(key: &str, text: &str) -> bool {
    let tagged = Regex::new(&format!(r"\b{}\W?\s*:\s*!zip\b", fancy_regex::escape(key)));
    tagged.is_ok_and(|it| it.is_match(text).unwrap_or(false))
}

fn read_param(entry: Field, is_zipped: bool) -> Option<Param> {
    let kind = match entry.node.as_list() {
        Some([]) => return entry.expected("at least one value"),
        Some(_) if is_zipped => Kind::Zipped,
        Some(_) => Kind::List,
        None => Kind::Single,
    };
    let text = |node| {
        Some(
            entry
                .reader
                .field(entry.name, node)
                .str_or_empty()?
                .to_owned(),
        )
    };
    Some(Param {
        key: entry.name.to_owned(),
        values: entry
            .node
            .one_or_many()
            .iter()
            .map(text)
            .collect::<Option<_>>()?,
        kind,
    })
}

fn combinations<'a>(params: &'a [Param], suite: Field) -> Option<Vec<Combination<'a>>> {
    let (zipped, free): (Vec<&Param>, Vec<&Param>) =
        params.iter().partition(|it| it.kind == Kind::Zipped);
    if zipped
        .iter()
        .any(|it| it.values.len() != zipped[0].values.len())
    {
        let message = "the parameters marked `!zip` differ in length";
        return suite.reject(Code::BadValue, message, "Give each as many values.");
    }
    let mut all = vec![Combination::new()];
    for axis in free.chunks(1).chain(zipped.chunks(zipped.len().max(1))) {
        let length = axis[0].values.len();
        if all.len() * length > MOST_COMBINATIONS {
            let message = format!("the parameters make more than {MOST_COMBINATIONS} combinations");
            return suite.reject(
                Code::BadValue,
                message,
                "Shorten their lists, or pair them with `!zip`.",
            );
        }
        let mut longer = Vec::new();
        for earlier in &all {
            for at in 0..length {
                let mut values = earlier.clone();
                values.extend(
                    axis.iter()
                        .map(|it| (it.key.as_str(), it.values[at].as_str())),
                );
                longer.push(values);
            }
        }
        all = longer;
    }
    Some(all)
}

fn fill(node: &Node, values: &Combination, reader: &Reader) -> Option<Node> {
    let value = match &node.value {
        Value::Null => Value::Null,
        Value::Scalar(kind, text) => {
            Value::Scalar(*kind, fill_text(text, node, values, reader)?.into())
        }
        Value::List(items) => Value::List(
            items
                .iter()
                .map(|it| fill(it, values, reader))
                .collect::<Option<_>>()?,
        ),
        Value::Map(entries) => {
            let filled = entries.iter().map(|(key, it)| {
                Some((
                    fill_text(key, it, values, reader)?.into(),
                    fill(it, values, reader)?,
                ))
            });
            Value::Map(filled.collect::<Option<_>>()?)
        }
    };
    let source = node.source.clone();
    Some(Node { value, source })
}

fn fill_text(text: &str, place: &Node, values: &Combination, reader: &Reader) -> Option<String> {
    let mut unknown = None;
    let filled = PLACEHOLDER.try_replacen(text, 0, |found: &Captures<str>| {
        let Some(key) = found.get(1).map(|key| key.as_str()) else {
            return "${".to_owned();
        };
        let value = values
            .get(key)
            .copied()
            .or(found.get(2).map(|it| it.as_str()));
        if value.is_none() {
            unknown = Some(key.to_owned());
        }
        value.unwrap_or_default().to_owned()
    });
    let Some(key) = unknown else {
        return Some(filled.unwrap_or(text.into()).into_owned());
    };
    let problem = Problem::error(
        Code::MissingKey,
        format!("the parameter {} has no value", quote(&key)),
    );
    let remedy = format!(
        "Give it one under `params` in eval.params.yaml, or write `$${{{key}}}` for the text itself."
    );
    reader
        .problems
        .fail(problem.at(&place.source).remedy(remedy))
}

/// For example ` [REGION=eastus]`.
fn usual_suffix(params: &[Param], values: &Combination) -> String {
    let varied = params.iter().filter(|it| it.kind != Kind::Single);
    let shown = |it: &Param| {
        format!(
            "{}={}",
            it.key,
            shorten(values[it.key.as_str()], SUFFIX_VALUE_CHARS)
        )
    };
    let parts = Vec::from_iter(varied.map(shown));
    if parts.is_empty() {
        return String::new();
    }
    format!(" [{}]", parts.join(", "))
}

fn renamed(stimulus: &Node, suffix: &str) -> Node {
    let Some(name) = stimulus.get("name").and_then(Node::as_str) else {
        return stimulus.clone();
    };
    let name = Node::text(&format!("{name}{suffix}"), stimulus.source.clone());
    stimulus.with("name", Some(name))
}
