//! The choices that a page offers before spending. Each is a flag of `run`.

use std::num::NonZeroU32;

use maud::{Markup, html};
use serde_json::{Map, Value};
use skilltrial_agents::AgentSpec;
use skilltrial_core::{
    AgentKind, Code, MAX_REPEATS, Options, Problem, parse_choice, parse_dollars,
};
use skilltrial_engine::RunRequest;

use crate::layout::text_area;
use crate::web::{PageRequest, hidden_fields, url};

/// Each choice has its value in the form, and its label.
const KINDS: [(&str, &str); 3] = [
    ("", "all"),
    ("triggers", "triggers only"),
    ("tasks", "tasks only"),
];
const BASELINES: [(&str, &str); 4] = [
    ("", "default"),
    ("none", "nothing"),
    ("without-skill", "no skill"),
    ("git:HEAD", "the last commit"),
];
const FIELDS: [&str; 12] = [
    "path", "work", "run", "feedback", "only", "agent", "model", "repeats", "against", "max_cost",
    "fresh", "resume",
];

/// What the form is for. Drafting has no use for some of a run's choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Draft,
    /// A draft that also takes the author's wishes.
    Revision,
}

/// Lays the page's choices over `defaults`, which has the flags of `serve`.
pub fn apply(request: &PageRequest, defaults: RunRequest) -> Result<RunRequest, Problem> {
    let chosen = read_choices(request).map_err(|message| {
        Problem::error(Code::BadValue, message).remedy("correct it, or leave it empty")
    })?;
    Ok(RunRequest {
        flags: chosen.or(&defaults.flags),
        resume: is_checked(request, "resume"),
        ..defaults
    })
}

fn read_choices(request: &PageRequest) -> Result<Options, String> {
    let given = |name| Some(request.field(name).trim()).filter(|value| !value.is_empty());
    let mut options = Options::default();
    if let Some(only) = given("only") {
        options.only = Some(parse_choice(only)?);
    }
    if let Some(agents) = given("agent") {
        let agents = agents.split(',').map(|agent| parse_choice(agent.trim()));
        options.agent = Some(agents.collect::<Result<_, _>>()?);
    }
    if let Some(models) = given("model") {
        options.model = Some(
            models
                .split(',')
                .map(|model| model.trim().to_owned())
                .collect(),
        );
    }
    if let Some(repeats) = given("repeats") {
        match repeats.parse::<NonZeroU32>() {
            Ok(repeats) if repeats.get() <= MAX_REPEATS => options.repeats = Some(repeats),
            _ => return Err(format!("repeats must be from 1 to {MAX_REPEATS}")),
        }
    }
    if let Some(cap) = given("max_cost") {
        let usd = parse_dollars(cap).ok_or("the cap must be a number of dollars above 0")?;
        options.max_cost = Some(usd);
    }
    if let Some(against) = given("against") {
        // A folder or a revision would let a page read files that `serve` was not given.
        if !is_on_offer(against) {
            return Err(
                "a baseline other than those on offer is given to `serve`, with --against"
                    .to_owned(),
            );
        }
        options.against = Some(against.to_owned());
    }
    if is_checked(request, "fresh") {
        options.fresh = Some(true);
    }
    Ok(options)
}

fn is_checked(request: &PageRequest, name: &str) -> bool {
    !request.field(name).is_empty()
}

fn is_on_offer(baseline: &str) -> bool {
    BASELINES.iter().any(|(value, _)| *value == baseline)
}

/// The URL of a page with this form, filled in with the flags of a stored run and with `more`.
///
/// Only the flags that the form offers are taken, since a stored run may have come with a repository.
pub fn href_like(page: &str, flags: &Map<String, Value>, more: &[(&str, &str)]) -> String {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let mut chosen = Vec::new();
    for name in ["only", "agent", "model", "repeats", "against"] {
        let value = match flags.get(name) {
            Some(Value::Array(values)) => Vec::from_iter(values.iter().map(text)).join(","),
            Some(value) => text(value),
            None => continue,
        };
        if name != "against" || is_on_offer(&value) {
            chosen.push((name, value));
        }
    }
    let chosen = chosen.iter().map(|(name, value)| (*name, value.as_str()));
    url(page, &Vec::from_iter(chosen.chain(more.iter().copied())))
}

/// The page that estimates the same work again. It goes on from what is stored, and its cap is left to
/// be set anew.
pub fn again_href(request: &PageRequest) -> String {
    let kept = FIELDS
        .into_iter()
        .filter(|name| !["max_cost", "fresh"].contains(name));
    url(
        request.path,
        &Vec::from_iter(kept.map(|name| (name, request.field(name)))),
    )
}

/// These fields are sent with the start, so that what starts is what was estimated.
pub fn as_estimated(request: &PageRequest) -> Markup {
    hidden_fields(&FIELDS.map(|name| (name, request.field(name))))
}

pub fn form(request: &PageRequest, purpose: Purpose) -> Markup {
    let is_run = purpose == Purpose::Run;
    html! {
        form.card.settings method="get" action=(request.path) {
            (hidden_fields(&["path", "work", "run"].map(|name| (name, request.field(name)))))
            @if purpose == Purpose::Revision {
                label.whole {
                    "What should change " small { "optional; your notes on the outputs are read too" }
                    (text_area("feedback", "What should change", "", request.field("feedback")))
                }
            }
            @if is_run { (select(request, "only", "Tests", &KINDS)) }
            (select_agent(request))
            label { "Model" input name="model" value=(request.field("model")) placeholder="default"; }
            @if is_run {
                (select(request, "against", "Against", &BASELINES))
                label {
                    "Repeats"
                    input type="number" name="repeats" min="1" max=(MAX_REPEATS)
                        value=(request.field("repeats")) placeholder="default";
                }
            }
            label {
                "Cap, in dollars"
                input type="number" name="max_cost" min="0" step="any"
                    value=(request.field("max_cost")) placeholder="default";
            }
            div.actions {
                (checkbox(request, "fresh", "Reuse nothing that is stored"))
                @if is_run {
                    @let which = if request.field("run").is_empty() { "latest" } else { "stopped" };
                    (checkbox(request, "resume", &format!("Continue the {which} run")))
                }
                button.unsaved.primary { "Estimate again" }
            }
        }
    }
}

/// A user's own adapter is not on offer, since only `skilltrial.yaml` can say how to start it.
fn select_agent(request: &PageRequest) -> Markup {
    let kinds = AgentSpec::all().into_iter().map(|spec| spec.kind);
    let names = Vec::from_iter(
        kinds
            .filter(|kind| *kind != AgentKind::Command)
            .map(|kind| kind.to_string()),
    );
    let mut choices = vec![("", "default")];
    choices.extend(names.iter().map(|name| (name.as_str(), name.as_str())));
    select(request, "agent", "Agent", &choices)
}

fn select(request: &PageRequest, name: &str, label: &str, choices: &[(&str, &str)]) -> Markup {
    html! {
        label {
            (label)
            select name=(name) {
                @for (value, words) in choices {
                    option value=(value) selected[request.field(name) == *value] { (words) }
                }
            }
        }
    }
}

fn checkbox(request: &PageRequest, name: &str, label: &str) -> Markup {
    html! {
        label { input type="checkbox" name=(name) checked[is_checked(request, name)]; " " (label) }
    }
}
