//! The checks with a `type` that code can decide.

use skilltrial_core::Rule;
use skilltrial_core::rule::{Command, Count, FileKind, Files, Stdout, Target, Text};

use crate::document::same_key;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;

const COMMAND_SECONDS: u64 = 300;
const IGNORE_CASE: u32 = 2;
const PATTERN_KEYS: [&str; 3] = ["pattern", "regex", "content_pattern"];
const LITERAL_KEYS: [&str; 7] = [
    "value",
    "values",
    "substring",
    "contains",
    "content",
    "needle",
    "expected",
];
const PATH_KEYS: [&str; 3] = ["path", "glob", "file"];

/// What a machine check does. The flag says whether the thing is wanted or forbidden.
#[derive(Clone, Copy)]
pub enum MachineCheck {
    Reply(bool),
    FileText(bool),
    Exists(FileKind, bool),
    MostFiles,
    Command,
}

const MACHINES: [(&[&str], MachineCheck); 10] = [
    (
        &[
            "output_contains",
            "contains_pattern",
            "response_contains",
            "contains",
            "regex",
            "matches",
        ],
        MachineCheck::Reply(true),
    ),
    (
        &[
            "output_not_contains",
            "not_contains_pattern",
            "response_not_contains",
            "not_contains",
        ],
        MachineCheck::Reply(false),
    ),
    (
        &["file_contains", "file_matches"],
        MachineCheck::FileText(true),
    ),
    (&["file_not_contains"], MachineCheck::FileText(false)),
    (
        &["file_exists", "file_matches_glob"],
        MachineCheck::Exists(FileKind::Any, true),
    ),
    (
        &["file_not_exists"],
        MachineCheck::Exists(FileKind::Any, false),
    ),
    (
        &["dir_exists"],
        MachineCheck::Exists(FileKind::Folder, true),
    ),
    (
        &["dir_not_exists"],
        MachineCheck::Exists(FileKind::Folder, false),
    ),
    (&["max_file_count"], MachineCheck::MostFiles),
    (&["command_succeeds"], MachineCheck::Command),
];

impl MachineCheck {
    pub fn named(kind: &str) -> Option<Self> {
        let entry = MACHINES
            .iter()
            .find(|(names, _)| names.iter().any(|name| same_key(name, kind)));
        entry.map(|(_, machine)| *machine)
    }

    /// `None` for a check that has no opposite.
    pub fn negated(self) -> Option<Self> {
        match self {
            Self::Reply(wanted) => Some(Self::Reply(!wanted)),
            Self::FileText(wanted) => Some(Self::FileText(!wanted)),
            Self::Exists(kind, wanted) => Some(Self::Exists(kind, !wanted)),
            Self::MostFiles | Self::Command => None,
        }
    }
}

/// Whether it has something for code to look for.
pub fn has_operand(item: Field) -> bool {
    let mut keys = PATTERN_KEYS
        .iter()
        .chain(&LITERAL_KEYS)
        .chain(&PATH_KEYS)
        .chain(&["command", "script"]);
    keys.any(|key| item.node.find(key).is_some())
}

pub fn rule(machine: MachineCheck, fields: &Fields) -> Option<Rule> {
    let path = || {
        fields
            .any(&PATH_KEYS)
            .or_else(|| fields.missing("path"))?
            .checked_path()
    };
    let files = |path, kind, count| Rule::Files(Box::new(Files { path, kind, count }));
    match machine {
        MachineCheck::Reply(wanted) if fields.any(&PATH_KEYS).is_none() => {
            text_rule(Target::Reply, wanted, fields)
        }
        MachineCheck::Reply(wanted) | MachineCheck::FileText(wanted) => {
            text_rule(Target::AnyFile(path()?), wanted, fields)
        }
        MachineCheck::Exists(_, true) if fields.get("content_pattern").is_some() => {
            text_rule(Target::AnyFile(path()?), true, fields)
        }
        MachineCheck::Exists(kind, wanted) => {
            let path = fields
                .any(&["pattern", "value"])
                .filter(|_| fields.any(&PATH_KEYS).is_none())
                .map_or_else(path, Field::checked_path);
            Some(files(
                path?,
                kind,
                if wanted { Count::SOME } else { Count::NONE },
            ))
        }
        MachineCheck::MostFiles => {
            let (path, max) = (path()?, fields.need("max", |max| max.whole(0))?);
            let glob = if path.contains('*') {
                path
            } else {
                format!("{path}/**/*").replace("./**", "**")
            };
            Some(files(
                glob,
                FileKind::Any,
                Count {
                    min: 0,
                    max: Some(max),
                },
            ))
        }
        MachineCheck::Command => Some(Rule::Command(Box::new(Command {
            command: fields.need("command", Field::nonblank)?.to_owned(),
            timeout_seconds: fields
                .read("timeout", Field::seconds)
                .unwrap_or(COMMAND_SECONDS),
            exit_code: fields
                .any(&["expected_exit_code", "exit_code"])
                .and_then(|code| code.whole(0))
                .unwrap_or(0),
            stdout: Stdout::Any,
        }))),
    }
}

fn text_rule(target: Target, wanted: bool, fields: &Fields) -> Option<Rule> {
    let flags = fields.read("flags", regex_flags).unwrap_or_default();
    let ignore_case = flags & IGNORE_CASE != 0
        || fields.flag("ignore_case", false)
        || fields.flag("case_insensitive", false)
        || !fields.flag("case_sensitive", true);
    let syntax = Syntax::python_with(flags)?.ignoring_case(ignore_case);
    let is_counted = wanted && fields.any(&["min_count", "max_count"]).is_some();
    let kind = fields
        .any(&["type", "kind"])
        .and_then(|kind| kind.node.as_str())
        .unwrap_or_default();
    let is_regex_type = ["regex", "matches", "pattern"]
        .iter()
        .any(|word| kind.contains(word));
    let patterns: Option<Vec<_>> = match (fields.any(&PATTERN_KEYS), fields.any(&LITERAL_KEYS)) {
        (Some(patterns), _) => patterns
            .items()
            .map(|pattern| pattern.pattern(syntax))
            .collect(),
        (None, Some(patterns)) if is_regex_type => patterns
            .items()
            .map(|pattern| pattern.pattern(syntax))
            .collect(),
        (None, Some(texts)) if ignore_case || is_counted => {
            let compile = |text: &String| {
                texts
                    .reader
                    .patterns
                    .compile(&fancy_regex::escape(text), syntax)
            };
            texts
                .texts()
                .iter()
                .map(|text| texts.compiled(compile(text), syntax))
                .collect()
        }
        (None, Some(texts)) => return Some(literal_text(target, texts.texts(), wanted)),
        (None, None) => fields.missing("pattern"),
    };
    let count = if wanted {
        fields.count("min_count", "max_count")?
    } else {
        Count::NONE
    };
    let patterns = patterns?
        .into_iter()
        .map(|pattern| (pattern, count))
        .collect();
    Some(Rule::Text(Box::new(Text {
        target,
        includes: Vec::new(),
        excludes: Vec::new(),
        patterns,
    })))
}

/// From letters such as `im` to Python's sum of flags.
fn regex_flags(field: Field) -> Option<u32> {
    let flag = |letter| {
        [('i', IGNORE_CASE), ('m', 8), ('s', 16), ('x', 64), ('g', 0)]
            .into_iter()
            .find(|it| it.0 == letter)
    };
    let flags = field
        .str()?
        .chars()
        .try_fold(0, |flags, letter| Some(flags | flag(letter)?.1));
    flags.or_else(|| field.expected("letters among i, m, s and x"))
}

pub fn literal_text(target: Target, texts: Vec<String>, wanted: bool) -> Rule {
    let (includes, excludes) = if wanted {
        (texts, Vec::new())
    } else {
        (Vec::new(), texts)
    };
    Rule::Text(Box::new(Text {
        target,
        includes,
        excludes,
        patterns: Vec::new(),
    }))
}
