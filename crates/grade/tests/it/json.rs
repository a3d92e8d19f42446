use serde_json::json;
use skilltrial_core::rule::JsonTest::{
    self, Contains, Equals, Exists, Gt, Gte, Lt, Lte, NotEquals, Regex, Type,
};
use skilltrial_core::rule::{Json, JsonAssertion, Target};
use skilltrial_core::{Cause, Check, Outcome, Rule};

use crate::support::*;

const DOCUMENT: &str =
    r#"{"total": 3.0, "name": "Ada Lovelace", "items": [{"id": 1}, {"id": 2}], "done": true}"#;

fn json_check(target: Target, schema: Option<&str>, assertions: Vec<(&str, JsonTest)>) -> Check {
    let assertions = assertions
        .into_iter()
        .map(|(expression, test)| JsonAssertion {
            expression: expression.into(),
            test,
        });
    check(Rule::Json(Box::new(Json {
        target,
        schema: schema.map(Into::into),
        inline_schema: None,
        assertions: assertions.collect(),
    })))
}

fn asserting(expression: &str, test: JsonTest) -> Outcome {
    Scene::new()
        .replied(DOCUMENT)
        .grade(json_check(Target::Reply, None, vec![(expression, test)]))
}

fn against_schema(schema: &str, assertions: Vec<(&str, JsonTest)>) -> Outcome {
    let scene = Scene::new()
        .wrote("out.json", DOCUMENT)
        .given("schema.json", schema);
    scene.grade(json_check(
        Target::File("out.json".into()),
        Some("schema.json"),
        assertions,
    ))
}

#[test]
fn each_operator_passes_and_fails() {
    for (expression, passing, failing) in [
        ("total", Equals(json!(3)), Equals(json!("3"))),
        ("items[*].id", Equals(json!([1.0, 2])), Equals(json!([1]))),
        (
            "items[0]",
            NotEquals(json!({"id": 2})),
            NotEquals(json!({"id": 1})),
        ),
        (
            "name",
            Contains(json!("Lovelace")),
            Contains(json!("lovelace")),
        ),
        ("items[*].id", Contains(json!(2)), Contains(json!(3))),
        ("@", Contains(json!("done")), Contains(json!("id"))),
        ("length(items)", Gt(json!(1)), Gt(json!(2))),
        ("total", Gte(json!(3)), Gte(json!("1"))),
        ("name", Lt(json!("B")), Lt(json!("A"))),
        ("total", Lte(json!(3)), Lte(json!(2.5))),
        ("done", Type("boolean".into()), Type("number".into())),
        ("name", Regex(pattern("^Ada")), Regex(pattern("^Love"))),
    ] {
        assert_scored(asserting(expression, passing), 1.0, expression);
        assert_scored(asserting(expression, failing), 0.0, "expected");
    }
    assert_scored(
        asserting("items[?id == `2`] | [0]", Exists),
        1.0,
        r#"{"id":2}"#,
    );
    assert_scored(
        asserting("absent", Exists),
        0.0,
        "`absent` is null, expected a value",
    );
}

#[test]
fn a_bad_expression_is_the_tests_fault_and_a_misfit_the_agents() {
    assert_scored(asserting("length(absent)", Gt(json!(0))), 0.0, "fails");
    for expression in [
        "items[",
        "no_such(items)",
        "length(a, b)",
        &"(".repeat(100),
        &"!".repeat(100_000),
    ] {
        assert_unmeasured(
            asserting(expression, Exists),
            Cause::CheckBroken,
            "JMESPath",
        );
    }
    for deep in [
        format!("{}total{}", "[".repeat(100), "]".repeat(100)),
        format!("total{}", " || a".repeat(50)),
    ] {
        assert_scored(asserting(&deep, Exists), 1.0, "3");
    }
}

#[test]
fn the_schema_and_the_assertions_count_equally() {
    let half = || vec![("total", Exists), ("absent", Exists)];
    assert_scored(
        against_schema(r#"{"required": ["name"]}"#, half()),
        0.75,
        "absent",
    );
    let schema = r##"{"properties": {"total": {"$ref": "#/$defs/text"}}, "$defs": {"text": {"type": "string"}}}"##;
    assert_scored(
        against_schema(schema, half()),
        0.0,
        r#"breaks schema.json: at "/total""#,
    );
    let draft_7 = r#"{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}"#;
    assert_scored(against_schema(draft_7, vec![]), 1.0, "fits");
}

#[test]
fn a_schema_that_cannot_be_used_leaves_the_check_unmeasured() {
    let other = Scene::new().given("other.json", "{}");
    let outside = format!(
        r#"{{"$ref": "file://{}/other.json"}}"#,
        other.workspace.path().display()
    );
    for schema in ["{", r#"{"type": "text"}"#, &outside] {
        assert_unmeasured(
            against_schema(schema, vec![]),
            Cause::CheckBroken,
            "schema.json",
        );
    }
    let missing =
        Scene::new()
            .replied("{}")
            .grade(json_check(Target::Reply, Some("schema.json"), vec![]));
    assert_unmeasured(missing, Cause::CheckBroken, "does not exist");
}

#[test]
fn a_reply_may_be_fenced_but_not_wrapped_in_prose() {
    let graded = |reply: &str| {
        Scene::new()
            .replied(reply)
            .grade(json_check(Target::Reply, None, vec![]))
    };
    assert_scored(graded("```json\n{\"a\": 1}\n```\n"), 1.0, "is JSON");
    assert_scored(graded("Here it is: {}"), 0.0, "is not JSON");
    assert_scored(graded(&"[".repeat(100_000)), 0.0, "is not JSON");
}
