//! A reader's remedy for an unknown key lists the keys that it knows, which keeps the schemas honest.

use std::collections::BTreeSet;

use serde_json::Value;
use skilltrial_formats::{ReadResult, schemas};

use crate::support::*;

fn schema(name: &str) -> Value {
    schemas()
        .into_iter()
        .find(|(known, _)| *known == name)
        .unwrap()
        .1
}

fn keys_in(schema: &Value) -> BTreeSet<&str> {
    schema["properties"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

fn keys_known(project: &ReadResult) -> Option<BTreeSet<&str>> {
    let remedy = project
        .problems
        .iter()
        .find(|problem| problem.code.name() == "unknown-key")?
        .remedy
        .as_deref()?;
    Some(
        remedy
            .strip_prefix("Use one of: ")?
            .trim_end_matches('.')
            .split(", ")
            .collect(),
    )
}

#[test]
fn every_kind_of_file_has_a_schema_whose_references_resolve() {
    let names: Vec<_> = schemas().into_iter().map(|(name, _)| name).collect();
    assert_eq!(
        names,
        ["config", "evals", "triggers", "task", "plugin-eval"]
    );
    for (name, schema) in schemas() {
        for reference in schema.to_string().split(r##""$ref":"#"##).skip(1) {
            assert!(
                schema
                    .pointer(reference.split('"').next().unwrap())
                    .is_some(),
                "{name}"
            );
        }
    }
}

#[test]
fn the_settings_schema_has_the_readers_keys() {
    let project = Repo::new().write("skilltrial.yaml", "zzzzzz: 1").read(&[]);
    assert_eq!(keys_known(&project), Some(keys_in(&schema("config"))));
}

#[test]
fn each_criterions_schema_has_the_readers_keys() {
    let (repo, schema) = (Repo::with_skill(), schema("task"));
    let forms = schema["$defs"]["criterion"]["oneOf"].as_array().unwrap();
    for form in forms
        .iter()
        .filter(|form| form["additionalProperties"] == false)
    {
        let kind = &form["properties"]["type"];
        let kind = kind.get("const").unwrap_or(&kind["enum"][0]);
        let project = repo.task(&format!(
            "initial_prompt: Go\nsuccess_criteria: [{{type: {kind}, zzzzzz: 1}}]"
        ));
        assert_eq!(keys_known(&project), Some(keys_in(form)), "{kind}");
    }
}

#[test]
fn each_graders_schema_has_the_readers_keys() {
    let (repo, schema) = (Repo::with_skill(), schema("plugin-eval"));
    for form in schema["$defs"]["grader"]["oneOf"].as_array().unwrap() {
        let kind = &form["properties"]["type"]["const"];
        let project = repo.file(
            "evals/c/case.yaml",
            format!("graders: [{{type: {kind}, zzzzzz: 1}}]"),
        );
        assert_eq!(keys_known(&project), Some(keys_in(form)), "{kind}");
    }
}
