//! Criteria that a model scores, and the reference material that it is shown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skilltrial_core::rule::{Material, Rubric, RubricMethod, Target};
use skilltrial_core::{Case, Code, Rule};

use super::criteria::Context;
use crate::fields::{Field, Fields};
use crate::paths;

pub const MAX_FILE_CHARS: usize = 20_000;

/// A task's answer material.
#[derive(Default)]
pub struct Reference {
    pub path: Option<PathBuf>,
    code: Option<String>,
    is_stated: bool,
}

impl Reference {
    pub fn read(block: Field) -> Option<Self> {
        block.strictly(|fields| {
            let given = fields
                .at_most_one(&["directory", "file", "code"])
                .or_else(|| fields.missing("directory"))?;
            let (code, path) = if given.name == "code" {
                (given.text(), None)
            } else {
                (None, given.existing_path())
            };
            Some(Self {
                path,
                code,
                is_stated: true,
            })
        })
    }

    /// `$REFERENCE_DIR`, which `user` refers to.
    pub fn folder(&self, user: Field) -> Option<&Path> {
        if !self.is_stated || self.code.is_some() {
            let message = "`$REFERENCE_DIR` is used, but the task has no reference folder";
            return user.reject(
                Code::MissingKey,
                message,
                "Add `reference: {directory: ...}`.",
            );
        }
        self.path.as_deref().map(|path| {
            if path.is_dir() {
                path
            } else {
                paths::parent(path)
            }
        })
    }
}

/// The judge model that `checker_context` chooses.
pub fn routed_model(block: Field) -> Option<String> {
    let route = |route: &Fields| {
        route.allow(&["params", "env_params"]);
        if let Some(provider) = route
            .get("route")
            .filter(|provider| provider.node.as_str() != Some("direct"))
        {
            provider.not_applied(
                "The judge is reached the way the agent is; choose it with `--judge-model`.",
            );
        }
        route.read("model", Field::text)
    };
    block.strictly(|fields| fields.get("api_route")?.strictly(route))
}

pub fn llm_judge(fields: &Fields, context: &Context) -> Option<Rule> {
    fields.allow(&["temperature", "max_tokens"]);
    rubric(
        fields,
        context,
        fields.read("model", Field::text),
        RubricMethod::Score,
    )
}

pub fn agent_judge(fields: &Fields, context: &Context) -> Option<Rule> {
    let method = RubricMethod::Explore {
        max_turns: fields
            .read("max_turns", |turns| turns.whole(1))
            .unwrap_or(50),
        timeout_seconds: fields.read("turn_timeout", Field::seconds).unwrap_or(300),
    };
    let model = fields
        .read("agent", super::agent::settings)
        .and_then(|agent| agent.model);
    rubric(fields, context, model, method)
}

fn rubric(
    fields: &Fields,
    context: &Context,
    model: Option<String>,
    method: RubricMethod,
) -> Option<Rule> {
    fields.allow(&[
        "max_dialog_chars",
        "capture_transcript",
        "max_transcript_chars",
    ]);
    let mut material = fields.each("files", |file| file_material(file, context.reference));
    let parts = [
        ("include_agent_output", Material::Output(Target::Reply)),
        ("include_tool_calls", Material::ToolCalls),
        ("include_dialog", Material::Dialog),
    ];
    material.extend(
        parts
            .into_iter()
            .filter(|(key, _)| fields.flag(key, false))
            .map(|(_, part)| part),
    );
    let reference = Some(context.reference).filter(|_| fields.flag("include_reference", true));
    material.extend(
        reference
            .and_then(|reference| reference.path.clone())
            .map(Material::Reference),
    );
    let max_file_chars = fields
        .read("max_file_chars", |chars| chars.whole(1))
        .unwrap_or(MAX_FILE_CHARS);
    let mut prompt = fields.need("prompt", Field::nonblank)?.to_owned();
    if let Some(code) = reference.and_then(|reference| reference.code.as_deref()) {
        prompt.extend(["\n\nThe author's reference solution:\n", code]);
    }
    let model = model.or_else(|| context.judge_model.clone());
    Some(Rule::Rubric(Box::new(Rubric {
        prompt,
        material,
        model,
        max_file_chars,
        method,
    })))
}

fn file_material(file: Field, reference: &Reference) -> Option<Material> {
    let written = file.nonblank()?;
    let under = |name: &str| {
        [format!("${name}/"), format!("${{{name}}}/")]
            .iter()
            .find_map(|p| written.strip_prefix(p))
    };
    let (base, path) = match (under("TASK_DIR"), under("REFERENCE_DIR")) {
        (Some(path), _) => (file.folder(), path),
        (_, Some(path)) => (reference.folder(file)?, path),
        _ => {
            return file
                .checked_path()
                .map(|path| Material::Output(Target::File(path)));
        }
    };
    file.existing(base, path).map(Material::Reference)
}

/// The author's files that judges are shown.
pub fn named_files(cases: &[Case]) -> BTreeSet<PathBuf> {
    let rubrics = cases
        .iter()
        .flat_map(|case| &case.checks)
        .filter_map(|check| match &check.rule {
            Rule::Rubric(rubric) => Some(rubric),
            _ => None,
        });
    let files = rubrics
        .flat_map(|rubric| &rubric.material)
        .filter_map(|material| match material {
            Material::Reference(path) => Some(path.clone()),
            _ => None,
        });
    files.collect()
}
