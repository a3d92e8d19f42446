//! Matches a program's arguments without knowing its grammar.

use skilltrial_core::rule::{ArgvMatch, FlagMatch, FlagTest};

use crate::check_error::{CheckError, matches_any};

/// Whether the arguments, which do not include the program, are as wanted. A pattern that
/// backtracks too much counts as not matching.
pub fn argv_matches(wanted: &ArgvMatch, argv: &[String]) -> bool {
    try_match(wanted, argv).unwrap_or(false)
}

pub fn try_match(wanted: &ArgvMatch, argv: &[String]) -> Result<bool, CheckError> {
    let SplitArgv { words, flags } = split(wanted, argv);
    let starts_with = |verb: &[String]| {
        let mut given = words.iter();
        verb.iter()
            .chain(&wanted.positional)
            .all(|word| given.next() == Some(&word.as_str()))
    };
    let words_fit = match wanted.verbs.as_slice() {
        [] => starts_with(&[]),
        verbs => verbs.iter().any(|verb| starts_with(verb)),
    };
    if !words_fit {
        return Ok(false);
    }
    for flag in &wanted.flags {
        if !holds(flag, &flags)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A name without dashes, and its value if it has one.
type Flag<'a> = (&'a str, Option<&'a str>);

struct SplitArgv<'a> {
    words: Vec<&'a str>,
    flags: Vec<Flag<'a>>,
}

fn split<'a>(wanted: &ArgvMatch, argv: &'a [String]) -> SplitArgv<'a> {
    let listed = |names: &[String], name: &str| names.iter().any(|listed| listed == name);
    let predicates = |name| {
        wanted
            .flags
            .iter()
            .filter(move |flag| listed(&flag.names, name))
    };
    let takes_value = |name| {
        listed(&wanted.value_flags, name)
            || predicates(name)
                .any(|flag| !matches!(flag.test, FlagTest::Present | FlagTest::Absent))
    };
    let mut words = Vec::new();
    let mut flags = Vec::new();
    let mut rest = argv.iter().map(String::as_str);
    while let Some(argument) = rest.next() {
        let name = argument.trim_start_matches('-');
        if argument == "--" {
            words.extend(rest.by_ref());
        } else if !is_flag(argument) {
            words.push(argument);
        } else if let Some((name, value)) = name.split_once('=') {
            flags.push((name, Some(value)));
        } else if takes_value(name) {
            flags.push((name, rest.next()));
        } else if argument.starts_with("--")
            || predicates(name).next().is_some()
            || listed(&wanted.ignore_flags, name)
        {
            flags.push((name, None));
        } else {
            // A bundle of short switches. One that takes a value ends it, as in `-xf file` and `-n5`.
            for (start, letter) in name.char_indices() {
                let (switch, attached) = name[start..].split_at(letter.len_utf8());
                if takes_value(switch) {
                    let value = if attached.is_empty() {
                        rest.next()
                    } else {
                        Some(attached)
                    };
                    flags.push((switch, value));
                    break;
                }
                flags.push((switch, None));
            }
        }
    }
    // A flag that the check asks about is never ignored.
    flags.retain(|(name, _)| {
        !listed(&wanted.ignore_flags, name) || predicates(name).next().is_some()
    });
    SplitArgv { words, flags }
}

fn is_flag(argument: &str) -> bool {
    let is_number = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && text.parse::<f64>().is_ok()
    };
    argument
        .strip_prefix('-')
        .is_some_and(|rest| !rest.is_empty() && !is_number(rest))
}

/// Of a repeated flag, any one value may satisfy the test.
fn holds(wanted: &FlagMatch, flags: &[Flag<'_>]) -> Result<bool, CheckError> {
    let mut given = flags
        .iter()
        .filter(|(name, _)| wanted.names.iter().any(|wanted| wanted == name))
        .peekable();
    let is_present = given.peek().is_some();
    let mut values = given.filter_map(|(_, value)| *value);
    match &wanted.test {
        FlagTest::Present => Ok(is_present),
        FlagTest::Absent => Ok(!is_present),
        FlagTest::AnyOf(allowed) => {
            Ok(values.any(|value| allowed.iter().any(|allowed| allowed == value)))
        }
        FlagTest::Contains(part) => Ok(values.any(|value| value.contains(part))),
        FlagTest::Matches(pattern) => matches_any(pattern, values),
    }
}
