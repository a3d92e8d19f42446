//! The graders of the reply and the files that need nothing of the author's but their `config`.

use skilltrial_core::rule::{Count, RubricMethod, Target, Text};
use skilltrial_core::{Code, Pattern, Rule};

use super::steps::Part;
use crate::copilot_suite::{self, any_case, exists, reply_matches};
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;

pub fn texts_in_any_case(
    fields: &Fields,
    key: &'static str,
    count: Count,
) -> Vec<(Pattern, Count)> {
    fields.each(key, |text| Some((any_case(&[text.str()?])?, count)))
}

/// Reads the patterns that must match, and those that must not, under each pair of keys.
fn patterns(fields: &Fields, keys: &[[&'static str; 2]]) -> Vec<(Pattern, Count)> {
    let mut patterns = Vec::new();
    for [wanted, unwanted] in keys {
        for (key, count) in [(wanted, Count::SOME), (unwanted, Count::NONE)] {
            patterns.extend(fields.each(key, |it| Some((it.pattern(Syntax::go())?, count))));
        }
    }
    patterns
}

pub fn text(config: &Fields) -> Vec<Part> {
    let mut all = patterns(
        config,
        &[
            ["regex_match", "regex_not_match"],
            ["must_match", "must_not_match"],
        ],
    );
    for [wanted, unwanted] in [
        ["contains", "not_contains"],
        ["must_contain", "must_not_contain"],
    ] {
        all.extend(texts_in_any_case(config, wanted, Count::SOME));
        all.extend(texts_in_any_case(config, unwanted, Count::NONE));
    }
    for (key, count) in [
        ("contains_cs", Count::SOME),
        ("not_contains_cs", Count::NONE),
    ] {
        all.extend(config.each(key, |text| Some((copilot_suite::literal(text)?, count))));
    }
    if all.is_empty() {
        return Vec::new();
    }
    vec![(String::new(), reply_matches(all))]
}

pub fn file(config: &Fields) -> Vec<Part> {
    let mut parts = Vec::new();
    for (key, count, words) in [
        ("must_exist", Count::SOME, "exists"),
        ("must_not_exist", Count::NONE, "is absent"),
    ] {
        for path in config.each(key, Field::checked_path) {
            parts.push((format!("{path} {words}"), exists(path, count)));
        }
    }
    let content = |fields: &Fields| {
        let patterns = patterns(fields, &[["must_match", "must_not_match"]]);
        let path = fields.need("path", Field::checked_path)?;
        let rule = Text {
            patterns,
            ..Text::of(Target::File(path.clone()))
        };
        Some((format!("the text of {path}"), Rule::Text(Box::new(rule))))
    };
    parts.extend(config.each("content_patterns", |entry| entry.strictly(content)));
    parts
}

/// Our judge always sees the conversation, which is what `continue_session` asks for.
pub fn prompt(config: &Fields) -> Option<Rule> {
    config.allow(&["continue_session"]);
    config.refuse(
        &["evidence_context"],
        "Leave it empty. The judge sees every file that the agent changed.",
    );
    copilot_suite::report_judge_model(config);
    config.refuse(&["rubric"], "Write the rubric out under `prompt`.");
    if let Some(mode) = config.get("mode")
        && mode.one_of(&["independent", "pairwise"]) == Some("pairwise")
    {
        let remedy = "Remove it, and run with `--against without-skill --blind`.";
        mode.error(
            Code::Unsupported,
            "`mode: pairwise` is not supported",
            remedy,
        );
    }
    let text = config.need("prompt", Field::nonblank)?.trim();
    let prompt = format!("{text}\n\n{}", include_str!("judge_tools.txt").trim());
    Some(copilot_suite::rubric(prompt, RubricMethod::Majority(1)))
}
