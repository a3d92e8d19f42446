//! Criteria that a model scores.

use skilltrial_core::Rule;
use skilltrial_core::rule::{Material, Rubric, RubricMethod, Target};

use super::agent;
use super::context::CriterionContext;
use super::reference::TaskReference;
use crate::checks::MAX_FILE_CHARS;
use crate::fields::{Field, Fields};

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

pub fn llm_judge(fields: &Fields, context: &CriterionContext) -> Option<Rule> {
    fields.allow(&["temperature", "max_tokens"]);
    rubric(
        fields,
        context,
        fields.read("model", Field::text),
        RubricMethod::Score,
    )
}

pub fn agent_judge(fields: &Fields, context: &CriterionContext) -> Option<Rule> {
    let method = RubricMethod::Explore {
        max_turns: fields
            .read("max_turns", |turns| turns.whole(1))
            .unwrap_or(50),
        timeout_seconds: fields.read("turn_timeout", Field::seconds).unwrap_or(300),
    };
    let model = fields
        .read("agent", agent::settings)
        .and_then(|agent| agent.model);
    rubric(fields, context, model, method)
}

fn rubric(
    fields: &Fields,
    context: &CriterionContext,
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
    for (key, part) in parts {
        if fields.flag(key, false) {
            material.push(part);
        }
    }
    let shows_reference = fields.flag("include_reference", true);
    if shows_reference && let Some(path) = &context.reference.path {
        material.push(Material::Reference(path.clone()));
    }
    let max_file_chars = fields
        .read("max_file_chars", |chars| chars.whole(1))
        .unwrap_or(MAX_FILE_CHARS);
    let mut prompt = fields.need("prompt", Field::nonblank)?.to_owned();
    if shows_reference && let Some(code) = &context.reference.code {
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

fn file_material(file: Field, reference: &TaskReference) -> Option<Material> {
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
