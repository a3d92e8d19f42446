//! Descriptions of a command line, for `cli_called` and for a fake program's responses.

use skilltrial_core::rule::{ArgvMatch, FlagMatch, FlagTest};

use super::values::python_syntax;
use crate::fields::{Field, Fields};

const TESTS: [&str; 6] = [
    "equals",
    "contains",
    "matches_regex",
    "any_of",
    "absent",
    "present",
];

pub fn read(fields: &Fields, ignored_by_default: &[&str]) -> ArgvMatch {
    let words = |verb: Field| {
        Some(
            verb.nonblank()?
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
        )
    };
    let verbs = fields.at_most_one(&["verb", "verb_any_of"]);
    let flags: Vec<_> = fields.entries("flags").filter_map(flag).collect();
    let names = |key, default: Vec<&str>| match fields.get(key) {
        Some(names) => names.texts().iter().map(|name| undashed(name)).collect(),
        None => default.into_iter().map(undashed).collect(),
    };
    // A flag that is tested must not be ignored by default.
    let is_untested = |name: &&str| {
        !flags
            .iter()
            .flat_map(|flag| &flag.names)
            .any(|tested| tested == name)
    };
    ArgvMatch {
        verbs: verbs
            .into_iter()
            .flat_map(Field::items)
            .filter_map(words)
            .collect(),
        positional: fields.texts("positional"),
        value_flags: names("value_flags", vec!["output"]),
        ignore_flags: names(
            "ignore_flags",
            ignored_by_default
                .iter()
                .copied()
                .filter(is_untested)
                .collect(),
        ),
        flags,
    }
}

fn undashed(name: &str) -> String {
    name.trim_start_matches('-').to_owned()
}

fn flag(entry: Field) -> Option<FlagMatch> {
    if entry.node.as_map().is_none() {
        return Some(FlagMatch {
            names: vec![undashed(entry.name)],
            test: FlagTest::AnyOf(vec![entry.text()?]),
        });
    }
    entry.strictly(|fields| {
        let aliases = fields.texts("aliases");
        let names = [entry.name]
            .into_iter()
            .chain(aliases.iter().map(String::as_str))
            .map(undashed)
            .collect();
        let syntax = python_syntax(fields);
        let test = fields
            .at_most_one(&TESTS)
            .or_else(|| fields.missing("equals"))?;
        let test = match test.name {
            "equals" | "any_of" => FlagTest::AnyOf(test.texts()),
            "contains" => FlagTest::Contains(test.text()?),
            "matches_regex" => FlagTest::Matches(test.pattern(syntax)?),
            // `absent: false` means the same as `present: true`.
            name if test.flag()? == (name == "present") => FlagTest::Present,
            _ => FlagTest::Absent,
        };
        Some(FlagMatch { names, test })
    })
}
