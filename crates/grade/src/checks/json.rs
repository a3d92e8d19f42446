//! A JSON document, against a schema and JMESPath assertions.

use std::cmp::Ordering;

use boon::{Compiler, Schemas, SchemeUrlLoader};
use jmespath::{ErrorReason, RuntimeError};
use serde_json::Value;
use skilltrial_core::Outcome;
use skilltrial_core::rule::{Json, JsonAssertion, JsonTest, Target};
use skilltrial_core::text::{one_line, shorten};

use super::evidence::{PartResult, score_groups};
use crate::check_error::{CheckError, contain_panic, is_match};
use crate::target::{self, TargetText};
use crate::trial::Trial;

/// The JMESPath parser recurses on each of these signs, so their number bounds its use of the stack.
const NESTING_SIGNS: [char; 8] = ['(', '[', '{', '!', '.', '|', '&', '='];
const MAX_NESTING_SIGNS: usize = 100;

pub fn grade(rule: &Json, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let TargetText { name, text } = target::read(&rule.target, trial)?;
    let text = if rule.target == Target::Reply {
        unfenced(&text)
    } else {
        &text
    };
    let document: Value = serde_json::from_str(text)
        .map_err(|error| CheckError::Fails(format!("{name} is not JSON: {error}")))?;
    let mut schemas = Vec::new();
    if let Some(path) = &rule.schema {
        schemas.push(validate(&document, &name, read_schema(path, trial)?, path)?);
    }
    if let Some(schema) = &rule.inline_schema {
        schemas.push(validate(&document, &name, schema.clone(), "`schema`")?);
    }
    let assertions = rule
        .assertions
        .iter()
        .map(|assertion| grade_assertion(assertion, &document));
    let groups = [schemas, assertions.collect::<Result<_, _>>()?];
    Ok(score_groups(&name, &groups)
        .unwrap_or_else(|| Outcome::scored(true, format!("{name} is JSON"))))
}

/// The inside of a reply that is one fenced block and nothing else.
fn unfenced(reply: &str) -> &str {
    let fenced = reply
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    fenced
        .and_then(|block| block.split_once('\n'))
        .map_or(reply, |(_language, code)| code)
}

fn unusable_schema(path: &str, reason: &str) -> CheckError {
    let reason = shorten(&one_line(reason), 300);
    CheckError::Broken(format!("the schema {path} cannot be used: {reason}"))
}

fn read_schema(path: &str, trial: &Trial<'_>) -> Result<Value, CheckError> {
    let file = target::read(&Target::File(path.to_owned()), trial)
        .map_err(|why| unusable_schema(path, &why.into_reason()))?;
    serde_json::from_str(&file.text).map_err(|error| unusable_schema(path, &error.to_string()))
}

/// The evidence calls the document `name`, and the schema `path`.
fn validate(
    document: &Value,
    name: &str,
    schema: Value,
    path: &str,
) -> Result<PartResult, CheckError> {
    const URL: &str = "workspace:///schema.json";
    let violation = contain_panic(|| {
        let mut compiler = Compiler::new();
        let mut schemas = Schemas::new();
        // A loader without schemes follows no `$ref` to a file or a URL.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler
            .add_resource(URL, schema)
            .map_err(|error| format!("{error:#}"))?;
        let index = compiler
            .compile(URL, &mut schemas)
            .map_err(|error| format!("{error:#}"))?;
        Ok(schemas.validate(document, index).err().map(|error| {
            let mut cause = &error;
            while let Some(first) = cause.causes.first() {
                cause = first;
            }
            format!("at \"{}\", {}", cause.instance_location, cause.kind)
        }))
    });
    match violation.map_err(|reason| unusable_schema(path, &reason))? {
        Some(violation) => Err(CheckError::Fails(format!(
            "{name} breaks {path}: {}",
            shorten(&violation, 300)
        ))),
        None => Ok(PartResult {
            held: true,
            seen: format!("fits {path}"),
        }),
    }
}

fn grade_assertion(assertion: &JsonAssertion, document: &Value) -> Result<PartResult, CheckError> {
    let name = shorten(&assertion.expression, 80);
    let broken = |reason| {
        CheckError::Broken(format!(
            "the JMESPath expression `{name}` cannot be used: {reason}"
        ))
    };
    let actual = match contain_panic(|| search(&assertion.expression, document)).map_err(broken)? {
        SearchResult::Found(actual) => actual,
        SearchResult::WrongType(mismatch) => {
            return Ok(PartResult {
                held: false,
                seen: format!("`{name}` fails: {mismatch}"),
            });
        }
    };
    let ordered =
        |expected, allowed: fn(Ordering) -> bool| order(&actual, expected).is_some_and(allowed);
    let (held, expectation) = match &assertion.test {
        JsonTest::Equals(expected) => (equal(&actual, expected), expected.to_string()),
        JsonTest::NotEquals(other) => (!equal(&actual, other), format!("anything but {other}")),
        JsonTest::Contains(part) => (contains(&actual, part), format!("it to contain {part}")),
        JsonTest::Gt(bound) => (
            ordered(bound, Ordering::is_gt),
            format!("more than {bound}"),
        ),
        JsonTest::Gte(bound) => (ordered(bound, Ordering::is_ge), format!("at least {bound}")),
        JsonTest::Lt(bound) => (
            ordered(bound, Ordering::is_lt),
            format!("less than {bound}"),
        ),
        JsonTest::Lte(bound) => (ordered(bound, Ordering::is_le), format!("at most {bound}")),
        JsonTest::Type(kind) => (type_name(&actual) == kind, format!("the type {kind}")),
        JsonTest::Regex(pattern) => {
            let text = actual
                .as_str()
                .map_or_else(|| actual.to_string(), str::to_owned);
            (
                !actual.is_null() && is_match(pattern, &text)?,
                format!("a match of /{}/", pattern.written()),
            )
        }
        JsonTest::Exists => (!actual.is_null(), "a value".to_owned()),
    };
    let mut seen = format!("`{name}` is {}", shorten(&actual.to_string(), 120));
    if !held {
        seen += &format!(", expected {}", shorten(&expectation, 120));
    }
    Ok(PartResult { held, seen })
}

enum SearchResult {
    Found(Value),
    /// The document has a value of a type that the expression cannot work on.
    WrongType(String),
}

/// An error says what is wrong with the expression itself.
fn search(expression: &str, document: &Value) -> Result<SearchResult, String> {
    if expression.matches(NESTING_SIGNS).count() > MAX_NESTING_SIGNS {
        return Err(format!(
            "it has over {MAX_NESTING_SIGNS} operators; split it into several assertions"
        ));
    }
    match jmespath::compile(expression).and_then(|compiled| compiled.search(document)) {
        Ok(found) => serde_json::to_value(&*found)
            .map(SearchResult::Found)
            .map_err(|error| error.to_string()),
        Err(error) => match error.reason {
            ErrorReason::Runtime(
                mismatch @ (RuntimeError::InvalidType { .. }
                | RuntimeError::InvalidReturnType { .. }),
            ) => Ok(SearchResult::WrongType(mismatch.to_string())),
            reason => Err(reason.to_string()),
        },
    }
}

/// As JSON's own equality, except that 1 equals 1.0.
fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => order(a, b).is_some_and(Ordering::is_eq),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => match (a.as_i128(), b.as_i128()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
        },
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(text), Value::String(part)) => text.contains(part),
        (Value::Object(object), Value::String(key)) => object.contains_key(key),
        (Value::Array(items), _) => items.iter().any(|item| equal(item, part)),
        _ => false,
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
