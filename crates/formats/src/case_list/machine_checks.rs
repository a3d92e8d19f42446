//! The checks with a `type` that code can decide.

use skilltrial_core::rule::{Command, Count, FileKind, Files, Stdout, Target, Text};
use skilltrial_core::{Pattern, Rule};

use crate::document::same_key;
use crate::fields::{Field, Fields};
use crate::patterns::{Syntax, python_flags};

const COMMAND_SECONDS: u64 = 300;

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
const COMMAND_KEYS: [&str; 3] = ["command", "run", "cmd"];
const PATH_KEYS: [&str; 3] = ["path", "glob", "file"];

#[derive(Clone, Copy)]
pub enum MachineCheck {
    Reply(Presence),
    FileText(Presence),
    Exists(FileKind, Presence),
    MaxFileCount,
    Command,
}

/// Whether the text or file that a check looks for must be there or must not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    Forbidden,
}

impl Presence {
    fn opposite(self) -> Self {
        match self {
            Self::Required => Self::Forbidden,
            Self::Forbidden => Self::Required,
        }
    }
}

/// Each `type` that authors use, with the check that it stands for.
const TYPES: &[(&str, MachineCheck)] = {
    use MachineCheck::{Command, Exists, FileText, MaxFileCount, Reply};
    use Presence::{Forbidden, Required};
    &[
        ("output_contains", Reply(Required)),
        ("contains_pattern", Reply(Required)),
        ("response_contains", Reply(Required)),
        ("contains", Reply(Required)),
        ("regex", Reply(Required)),
        ("matches", Reply(Required)),
        ("output_regex", Reply(Required)),
        ("output_matches", Reply(Required)),
        ("not_regex", Reply(Forbidden)),
        ("not_matches", Reply(Forbidden)),
        ("output_not_regex", Reply(Forbidden)),
        ("output_not_matches", Reply(Forbidden)),
        ("output_not_contains", Reply(Forbidden)),
        ("not_contains_pattern", Reply(Forbidden)),
        ("response_not_contains", Reply(Forbidden)),
        ("not_contains", Reply(Forbidden)),
        ("file_contains", FileText(Required)),
        ("file_matches", FileText(Required)),
        ("file_regex", FileText(Required)),
        ("file_not_contains", FileText(Forbidden)),
        ("file_not_matches", FileText(Forbidden)),
        ("file_not_regex", FileText(Forbidden)),
        ("file_exists", Exists(FileKind::Any, Required)),
        ("file_matches_glob", Exists(FileKind::Any, Required)),
        ("file_not_exists", Exists(FileKind::Any, Forbidden)),
        ("file_absent", Exists(FileKind::Any, Forbidden)),
        ("dir_exists", Exists(FileKind::Folder, Required)),
        ("dir_not_exists", Exists(FileKind::Folder, Forbidden)),
        ("max_file_count", MaxFileCount),
        ("command_succeeds", Command),
        ("command", Command),
        ("shell", Command),
    ]
};

impl MachineCheck {
    pub fn named(kind: &str) -> Option<Self> {
        let (_, check) = TYPES.iter().find(|(name, _)| same_key(name, kind))?;
        Some(*check)
    }

    /// `None` for a check that has no opposite.
    pub fn negated(self) -> Option<Self> {
        match self {
            Self::Reply(presence) => Some(Self::Reply(presence.opposite())),
            Self::FileText(presence) => Some(Self::FileText(presence.opposite())),
            Self::Exists(kind, presence) => Some(Self::Exists(kind, presence.opposite())),
            Self::MaxFileCount | Self::Command => None,
        }
    }
}

/// A check's `type`, as its author spelt it.
pub fn written_type<'a>(check: &Fields<'a>) -> Option<&'a str> {
    check.any(&["type", "kind"])?.node.as_str()
}

/// Whether a check has something for code to look for or to run.
pub fn has_operand(item: Field) -> bool {
    item.node.has_any(&PATTERN_KEYS)
        || item.node.has_any(&LITERAL_KEYS)
        || item.node.has_any(&PATH_KEYS)
        || item.node.has_any(&COMMAND_KEYS)
        || item.node.has_any(&["script"])
}

pub fn rule(machine: MachineCheck, fields: &Fields) -> Option<Rule> {
    match machine {
        MachineCheck::Reply(presence) if fields.any(&PATH_KEYS).is_none() => {
            text_rule(Target::Reply, presence, fields)
        }
        MachineCheck::Reply(presence) | MachineCheck::FileText(presence) => {
            text_rule(Target::AnyFile(path(fields)?), presence, fields)
        }
        MachineCheck::Exists(_, Presence::Required) if fields.get("content_pattern").is_some() => {
            text_rule(Target::AnyFile(path(fields)?), Presence::Required, fields)
        }
        MachineCheck::Exists(kind, presence) => exists_rule(kind, presence, fields),
        MachineCheck::MaxFileCount => max_file_count_rule(fields),
        MachineCheck::Command => command_rule(fields),
    }
}

fn path(fields: &Fields) -> Option<String> {
    fields
        .any(&PATH_KEYS)
        .or_else(|| fields.missing("path"))?
        .checked_path()
}

fn exists_rule(kind: FileKind, presence: Presence, fields: &Fields) -> Option<Rule> {
    let path = match fields.any(&["pattern", "value"]) {
        Some(glob) if fields.any(&PATH_KEYS).is_none() => glob.checked_path()?,
        _ => path(fields)?,
    };
    let count = match presence {
        Presence::Required => Count::SOME,
        Presence::Forbidden => Count::NONE,
    };
    Some(Rule::Files(Box::new(Files { path, kind, count })))
}

fn max_file_count_rule(fields: &Fields) -> Option<Rule> {
    let mut path = path(fields)?;
    let max = fields.need("max", |max| max.whole(0))?;
    if !path.contains('*') {
        path = format!("{path}/**/*").replace("./**", "**");
    }
    Some(Rule::Files(Box::new(Files {
        path,
        kind: FileKind::Any,
        count: Count {
            min: 0,
            max: Some(max),
        },
    })))
}

fn command_rule(fields: &Fields) -> Option<Rule> {
    let command = fields
        .any(&COMMAND_KEYS)
        .or_else(|| fields.missing("command"))?;
    let guards = fields.each("requires", stop_if_missing).concat();
    let timeout = fields.read("timeout", Field::seconds);
    let exit_code = fields.any(&["expected_exit_code", "exit_code"]);
    Some(Rule::Command(Box::new(Command {
        command: guards + command.nonblank()?,
        timeout_seconds: timeout.unwrap_or(COMMAND_SECONDS),
        exit_code: exit_code.and_then(|code| code.whole(0)).unwrap_or(0),
        stdout: Stdout::Any,
    })))
}

/// A line of shell that fails as a missing program does, which leaves the check unmeasured.
fn stop_if_missing(required: Field) -> Option<String> {
    let program = required.nonblank()?.trim();
    if !program
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "._+-".contains(it))
    {
        return required.expected("the name of a program");
    }
    Some(format!(
        "command -v -- {program} >/dev/null || {{ echo 'sh: {program}: not found' >&2; exit 127; }}\n"
    ))
}

fn text_rule(target: Target, presence: Presence, fields: &Fields) -> Option<Rule> {
    let flags = fields.read("flags", regex_flags).unwrap_or_default();
    let ignore_case = flags & python_flags::IGNORE_CASE != 0
        || fields.flag("ignore_case", false)
        || fields.flag("case_insensitive", false)
        || !fields.flag("case_sensitive", true);
    let syntax = Syntax::python_with(flags)?.ignoring_case(ignore_case);
    let is_counted =
        presence == Presence::Required && fields.any(&["min_count", "max_count"]).is_some();
    let kind = written_type(fields).unwrap_or_default();
    let is_regex_type = ["regex", "matches", "pattern"]
        .iter()
        .any(|word| kind.contains(word));

    let patterns = match (fields.any(&PATTERN_KEYS), fields.any(&LITERAL_KEYS)) {
        (Some(patterns), _) => read_patterns(patterns, syntax),
        (None, Some(patterns)) if is_regex_type => read_patterns(patterns, syntax),
        (None, Some(texts)) if ignore_case || is_counted => literal_patterns(texts, syntax),
        (None, Some(texts)) => return Some(literal_text(target, texts.texts(), presence)),
        (None, None) => fields.missing("pattern"),
    };
    let count = match presence {
        Presence::Required => fields.count("min_count", "max_count")?,
        Presence::Forbidden => Count::NONE,
    };
    let patterns = patterns?.into_iter().map(|pattern| (pattern, count));
    Some(Rule::Text(Box::new(Text {
        patterns: patterns.collect(),
        ..Text::of(target)
    })))
}

fn read_patterns(field: Field, syntax: Syntax) -> Option<Vec<Pattern>> {
    field.items().map(|item| item.pattern(syntax)).collect()
}

/// Turns plain texts into patterns, since only a pattern can ignore case or be counted.
fn literal_patterns(field: Field, syntax: Syntax) -> Option<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for text in field.texts() {
        let escaped = fancy_regex::escape(&text);
        let pattern = field.reader.patterns.compile(&escaped, syntax);
        patterns.push(field.compiled(pattern, syntax)?);
    }
    Some(patterns)
}

/// Turns letters such as `im` into Python's sum of flags.
fn regex_flags(field: Field) -> Option<u32> {
    let mut flags = 0;
    for letter in field.str()?.chars() {
        flags |= match letter {
            'i' => python_flags::IGNORE_CASE,
            'm' => python_flags::MULTILINE,
            's' => python_flags::DOT_ALL,
            'x' => python_flags::VERBOSE,
            'g' => 0,
            _ => return field.expected("letters among i, m, s and x"),
        };
    }
    Some(flags)
}

pub fn literal_text(target: Target, texts: Vec<String>, presence: Presence) -> Rule {
    let mut rule = Text::of(target);
    match presence {
        Presence::Required => rule.includes = texts,
        Presence::Forbidden => rule.excludes = texts,
    }
    Rule::Text(Box::new(rule))
}
