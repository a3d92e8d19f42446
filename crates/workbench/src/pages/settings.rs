//! The choices that a page offers before spending. Each is a flag of `run`.

use maud::{Markup, html};
use serde_json::{Map, Value};
use skilltrial_core::{AgentKind, Code, Only, Options, Problem};
use skilltrial_engine::Request;

use crate::app::App;
use crate::web::{Ask, hidden, url};

const MOST_REPEATS: u32 = 1000;
const BASELINES: [(&str, &str); 4] = [
    ("", "default"),
    ("none", "nothing"),
    ("without-skill", "no skill"),
    ("git:HEAD", "the last commit"),
];
const FIELDS: [&str; 10] = [
    "path", "work", "only", "agent", "model", "repeats", "against", "max_cost", "fresh", "resume",
];

/// The request with the page's choices laid over the flags of `serve`.
pub fn apply(ask: &Ask, request: Request) -> Result<Request, Problem> {
    let bad = |message: String| {
        Problem::error(Code::BadValue, message).remedy("correct it, or leave it empty")
    };
    let mut chosen = Map::new();
    for name in [
        "only", "agent", "model", "repeats", "against", "max_cost", "fresh",
    ] {
        let written = ask.field(name).trim();
        let value = match name {
            _ if written.is_empty() => continue,
            "agent" | "model" => written.split(',').map(str::trim).collect(),
            "repeats" => (ask
                .number(name)
                .filter(|repeats| (1..=MOST_REPEATS).contains(repeats)))
            .ok_or_else(|| bad(format!("repeats must be from 1 to {MOST_REPEATS}")))?
            .into(),
            "max_cost" => (ask
                .number(name)
                .filter(|usd: &f64| usd.is_finite() && *usd > 0.0))
            .ok_or_else(|| bad("the cap must be a number of dollars above 0".to_owned()))?
            .into(),
            "fresh" => true.into(),
            _ => written.into(),
        };
        chosen.insert(name.to_owned(), value);
    }
    if !BASELINES
        .iter()
        .any(|(value, _)| *value == ask.field("against"))
    {
        return Err(bad(
            "a baseline other than those on offer is given to `serve`, with --against".to_owned(),
        ));
    }
    let options: Options =
        serde_json::from_value(Value::Object(chosen)).map_err(|error| bad(error.to_string()))?;
    Ok(Request {
        flags: options.or(&request.flags),
        resume: !ask.field("resume").is_empty(),
        ..request
    })
}

/// The estimate for the rest of a run, with the choices that it was started with. Its cap is left to set anew.
pub fn resume_href(app: &App, request: &Request) -> String {
    let Options {
        only,
        agent,
        model,
        repeats,
        against,
        ..
    } = &request.flags;
    let path = request
        .paths
        .first()
        .filter(|_| request.paths != app.request.paths);
    let only = only.map(|only| {
        if only == Only::Triggers {
            "triggers"
        } else {
            "tasks"
        }
    });
    let agents = Vec::from_iter(agent.iter().flatten().map(AgentKind::to_string));
    let against = against
        .as_deref()
        .filter(|against| BASELINES.iter().any(|(value, _)| value == against));
    let fields = [
        ("path", path.map_or("", String::as_str)),
        ("only", only.unwrap_or_default()),
        ("agent", &agents.join(",")),
        ("model", &model.as_deref().unwrap_or_default().join(",")),
        (
            "repeats",
            &repeats
                .map(|repeats| repeats.to_string())
                .unwrap_or_default(),
        ),
        ("against", against.unwrap_or_default()),
        ("resume", "on"),
    ];
    url("/plan", &fields)
}

/// Sent with the start, so that what starts is what was estimated.
pub fn as_estimated(ask: &Ask) -> Markup {
    hidden(&FIELDS.map(|name| (name, ask.field(name))))
}

/// `is_run` adds the choices that drafting has no use for.
pub fn form(ask: &Ask, is_run: bool) -> Markup {
    let select = |name: &str, label: &str, choices: &[(&str, &str)]| {
        html! {
            label { (label) select name=(name) {
                @for (value, words) in choices { option value=(value) selected[ask.field(name) == *value] { (words) } }
            } }
        }
    };
    let agents = [
        AgentKind::ClaudeCode,
        AgentKind::Codex,
        AgentKind::Gemini,
        AgentKind::Opencode,
        AgentKind::Builtin,
    ];
    let agents = agents.map(|agent| agent.to_string());
    let agents: Vec<_> = [("", "default")]
        .into_iter()
        .chain(agents.iter().map(|name| (&**name, &**name)))
        .collect();
    html! {
        form.card.settings method="get" action=(ask.path) {
            (hidden(&[("path", ask.field("path")), ("work", ask.field("work"))]))
            @if is_run { (select("only", "Tests", &[("", "all"), ("triggers", "triggers only"), ("tasks", "tasks only")])) }
            (select("agent", "Agent", &agents))
            label { "Model" input name="model" value=(ask.field("model")) placeholder="default"; }
            @if is_run {
                (select("against", "Against", &BASELINES))
                label { "Repeats" input type="number" name="repeats" min="1" max=(MOST_REPEATS) value=(ask.field("repeats")) placeholder="default"; }
            }
            label { "Cap, in dollars" input type="number" name="max_cost" min="0" step="any" value=(ask.field("max_cost")) placeholder="default"; }
            div.actions {
                label { input type="checkbox" name="fresh" checked[!ask.field("fresh").is_empty()]; " Reuse nothing that is stored" }
                @if is_run {
                    label { input type="checkbox" name="resume" checked[!ask.field("resume").is_empty()]; " Continue the latest run" }
                }
                button.unsaved.primary { "Estimate again" }
            }
        }
    }
}
