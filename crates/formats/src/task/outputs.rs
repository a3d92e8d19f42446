//! Criteria on what the agent left: its files, its reply, and commands run afterwards.

use skilltrial_core::rule::{
    Classification, Command, Count, FileKind, Files, Json, JsonAssertion, JsonTest, Stdout, Target,
    Text,
};
use skilltrial_core::{Code, Pattern, Rule};

use super::context::CriterionContext;
use super::values::python_syntax;
use crate::document::truth;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::problems::{quote, suggest};

const COMMAND_SECONDS: u64 = 30;
const OPERATORS: [&str; 10] = [
    "equals",
    "not_equals",
    "contains",
    "gt",
    "gte",
    "lt",
    "lte",
    "type",
    "regex",
    "exists",
];
const JSON_TYPES: [&str; 6] = ["string", "number", "boolean", "array", "object", "null"];

/// The reply for the `reply_` criteria, else the file under `path`.
fn target(fields: &Fields) -> Option<Target> {
    if fields
        .read("type", Field::str)?
        .to_lowercase()
        .starts_with("reply")
    {
        return Some(Target::Reply);
    }
    fields.need("path", Field::checked_path).map(Target::File)
}

pub fn file_exists(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let path = fields.need("path", Field::checked_path)?;
    Some(Rule::Files(Box::new(Files {
        path,
        kind: FileKind::Any,
        count: Count::SOME,
    })))
}

pub fn contains(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    if fields.get("excludes").is_none() {
        fields.require("includes");
    }
    text_rule(fields, Vec::new())
}

pub fn matches_regex(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let pattern = pattern(fields);
    let target = target(fields)?;
    Some(Rule::Text(Box::new(Text {
        patterns: vec![pattern?],
        ..Text::of(target)
    })))
}

pub fn text_check(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let patterns = fields.each("patterns", |entry| match entry.node.as_map() {
        Some(_) => entry.strictly(pattern),
        None => Some((entry.pattern(Syntax::python())?, Count::SOME)),
    });
    text_rule(fields, patterns)
}

fn text_rule(fields: &Fields, patterns: Vec<(Pattern, Count)>) -> Option<Rule> {
    let includes = fields.texts("includes");
    let excludes = fields.texts("excludes");
    Some(Rule::Text(Box::new(Text {
        target: target(fields)?,
        includes,
        excludes,
        patterns,
    })))
}

fn pattern(fields: &Fields) -> Option<(Pattern, Count)> {
    let count = if fields.flag("must_match", true) {
        Count::SOME
    } else {
        Count::NONE
    };
    let syntax = python_syntax(fields);
    Some((fields.require("pattern")?.pattern(syntax)?, count))
}

pub fn json_check(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let schema = fields.read("json_schema", Field::checked_path);
    let assertions = fields.each("assertions", |entry| entry.strictly(json_assertion));
    Some(Rule::Json(Box::new(Json {
        target: target(fields)?,
        schema,
        inline_schema: None,
        assertions,
    })))
}

fn json_assertion(fields: &Fields) -> Option<JsonAssertion> {
    let expected = fields.written("expected");
    let operator = fields
        .get("operator")
        .map_or(Some("equals"), |operator| operator.one_of(&OPERATORS));
    let expression = fields.need("expression", jmespath_expression);
    let test = match (operator?, expected) {
        ("exists", _) => JsonTest::Exists,
        (_, None) => return fields.missing("expected"),
        ("type", Some(name)) if name.node.is_null() => JsonTest::Type("null".into()),
        ("type", Some(name)) => JsonTest::Type(name.one_of(&JSON_TYPES)?.into()),
        ("regex", Some(pattern)) => JsonTest::Regex(pattern.pattern(Syntax::python())?),
        (operator, Some(expected)) => {
            let compare = match operator {
                "not_equals" => JsonTest::NotEquals,
                "contains" => JsonTest::Contains,
                "gt" => JsonTest::Gt,
                "gte" => JsonTest::Gte,
                "lt" => JsonTest::Lt,
                "lte" => JsonTest::Lte,
                _ => JsonTest::Equals,
            };
            compare(expected.node.to_json())
        }
    };
    Some(JsonAssertion {
        expression: expression?,
        test,
    })
}

fn jmespath_expression(field: Field) -> Option<String> {
    let text = field.nonblank()?;
    // The parser recurses once for each of these signs, so too many would overflow the stack.
    const NESTING_SIGNS: [char; 8] = ['(', '[', '{', '!', '&', '.', '|', '*'];
    const MAX_NESTING_SIGNS: usize = 200;
    if text.matches(NESTING_SIGNS).count() > MAX_NESTING_SIGNS {
        return field.reject(
            Code::TooLarge,
            "the expression has too many parts",
            "Split it into several assertions.",
        );
    }
    let cause = match std::panic::catch_unwind(|| {
        jmespath::parse(text)
            .map(drop)
            .map_err(|e| e.reason.to_string())
    }) {
        Ok(Ok(())) => return Some(text.to_owned()),
        Ok(Err(cause)) => cause,
        Err(_) => "a number in it is too large".to_owned(),
    };
    let message = format!("{} is not a JMESPath expression: {cause}", quote(text));
    field.reject(
        Code::BadPattern,
        message,
        "Write it like `items[0].name`, with no leading `$`.",
    )
}

pub fn run_command(fields: &Fields, context: &CriterionContext) -> Option<Rule> {
    fields.flag("read_only", false);
    let timeout_seconds = fields
        .read("timeout", Field::seconds)
        .unwrap_or(COMMAND_SECONDS);
    let exit_code = fields
        .read("expected_exit_code", |code| code.whole(-255))
        .unwrap_or(0);
    let stdout = expected_stdout(fields);
    let field = fields.require("command")?;
    let command = field.nonblank()?.to_owned();
    if ["$REFERENCE_DIR", "${REFERENCE_DIR}"]
        .iter()
        .any(|variable| command.contains(variable))
    {
        context.reference.folder(field);
    }
    Some(Rule::Command(Box::new(Command {
        command,
        timeout_seconds,
        exit_code,
        stdout: stdout?,
    })))
}

fn expected_stdout(fields: &Fields) -> Option<Stdout> {
    let mode = fields.read("stdout_match", |mode| {
        mode.one_of(&["exact", "contains", "regex"])
    });
    let is_score = fields.flag("score_from_stdout", false);
    let Some(expected) = fields.get("expected_stdout") else {
        return Some(if is_score { Stdout::Score } else { Stdout::Any });
    };
    if is_score {
        let message = "`expected_stdout` and `score_from_stdout` cannot both be given";
        return expected.reject(Code::ConflictingKeys, message, "Remove one of them.");
    }
    match mode {
        Some("regex") => expected.pattern(Syntax::python()).map(Stdout::Matches),
        Some("contains") => expected.text().map(Stdout::Contains),
        _ => expected.text().map(Stdout::Exact),
    }
}

pub fn classification(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let case_sensitive = fields.flag("case_sensitive", false);
    let path = fields.need("path", Field::checked_path);
    let field = fields.require("expected_label");
    let allowed = fields.require("allowed_labels")?.texts();
    let field = field?;
    let written = field.str()?.trim();
    let labels: Vec<&str> = allowed
        .iter()
        .map(String::as_str)
        .chain([Classification::NO_LABEL, Classification::UNLISTED_LABEL])
        .collect();
    let find = |same: &dyn Fn(&str) -> bool| labels.iter().find(|label| same(label));
    let expected = find(&|label| label == written)
        .or_else(|| {
            find(&|label| !case_sensitive && label.to_lowercase() == written.to_lowercase())
        })
        // A spreadsheet turns `yes` into TRUE.
        .or_else(|| find(&|label| truth(written).is_some() && truth(label) == truth(written)));
    let expected = expected.map(|label| (*label).to_owned()).or_else(|| {
        let message = format!(
            "the expected label {} is not among `allowed_labels`",
            quote(written)
        );
        field.reject(Code::BadValue, message, suggest(written, &labels))
    })?;
    Some(Rule::Classification(Box::new(Classification {
        path: path?,
        expected,
        allowed,
        case_sensitive,
    })))
}
