//! The choices that a page offers before spending. Each is a flag of `run`.

use std::num::NonZeroU32;
use std::str::FromStr;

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
/// The fields that say what the work is.
const SUBJECT_FIELDS: [&str; 4] = ["path", "work", "run", "feedback"];
const FEEDBACK: (&str, &str) = ("feedback", "What should change");
/// The other fields, each named as its flag is, with its label.
const FLAG_FIELDS: [(&str, &str); 14] = [
    ("only", "Tests"),
    ("agent", "Agent"),
    ("model", "Model"),
    ("repeats", "Repeats"),
    ("against", "Against"),
    ("max_cost", "Cap, in dollars"),
    ("fresh", "Reuse nothing"),
    ("resume", "Continue"),
    ("max_trials", "Cap, in trials"),
    ("judge_model", "Judge’s model"),
    ("author_model", "Author’s model"),
    ("timeout", "Seconds for a trial"),
    ("window", "Turns to fire in"),
    ("sample", "Sample of tests"),
];

/// The label of the field that stands for this flag, if one does.
pub fn label_of(name: &str) -> Option<&'static str> {
    let mut fields = FLAG_FIELDS.iter().chain([&FEEDBACK]);
    let field = fields.find(|(field, _)| *field == name);
    field.map(|(_, label)| *label)
}

fn field_names() -> impl Iterator<Item = &'static str> {
    SUBJECT_FIELDS
        .into_iter()
        .chain(FLAG_FIELDS.map(|(name, _)| name))
}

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

/// The model that drafts and revises, if one was chosen.
pub fn author_model(request: &PageRequest) -> Option<String> {
    filled_in(request, "author_model").map(str::to_owned)
}

fn filled_in<'a>(request: &'a PageRequest, name: &str) -> Option<&'a str> {
    Some(request.field(name).trim()).filter(|value| !value.is_empty())
}

fn whole_number<T: FromStr>(request: &PageRequest, name: &str) -> Result<Option<T>, String> {
    let number = filled_in(request, name).map(str::parse).transpose();
    let label = label_of(name).unwrap_or(name);
    number.map_err(|_| format!("“{label}” must be a whole number from 1"))
}

fn read_choices(request: &PageRequest) -> Result<Options, String> {
    let given = |name| filled_in(request, name);
    let mut options = Options {
        judge_model: given("judge_model").map(str::to_owned),
        max_trials: whole_number(request, "max_trials")?,
        timeout: whole_number(request, "timeout")?,
        window: whole_number(request, "window")?,
        sample: whole_number(request, "sample")?,
        ..Options::default()
    };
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
    for name in [
        "only",
        "agent",
        "model",
        "repeats",
        "against",
        "judge_model",
        "timeout",
        "window",
        "sample",
    ] {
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
    let kept = field_names().filter(|name| !["max_cost", "max_trials", "fresh"].contains(name));
    url(
        request.path,
        &Vec::from_iter(kept.map(|name| (name, request.field(name)))),
    )
}

/// These fields are sent with the start, so that what starts is what was estimated.
pub fn as_estimated(request: &PageRequest) -> Markup {
    hidden_fields(&Vec::from_iter(
        field_names().map(|name| (name, request.field(name))),
    ))
}

pub fn form(request: &PageRequest, purpose: Purpose) -> Markup {
    let is_run = purpose == Purpose::Run;
    html! {
        form.card.settings method="get" action=(request.path) {
            (hidden_fields(&["path", "work", "run"].map(|name| (name, request.field(name)))))
            @if purpose == Purpose::Revision {
                label.whole {
                    (FEEDBACK.1) " " small { "optional; your notes on the outputs are read too" }
                    (text_area(FEEDBACK.0, FEEDBACK.1, "", request.field("feedback")))
                }
            }
            @if is_run { (select(request, "only", &KINDS)) }
            (select_agent(request))
            (input(request, "model", "text"))
            @if is_run {
                (select(request, "against", &BASELINES))
                (input(request, "repeats", "numeric"))
            }
            (input(request, "max_cost", "decimal"))
            (rarer_fields(request, is_run))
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

/// These stay folded until one of them is filled in.
fn rarer_fields(request: &PageRequest, is_run: bool) -> Markup {
    let mut fields = vec![
        ("judge_model", "text"),
        ("max_trials", "numeric"),
        ("timeout", "numeric"),
        ("window", "numeric"),
    ];
    if is_run {
        fields.push(("sample", "numeric"));
    } else {
        fields.insert(0, ("author_model", "text"));
    }
    let is_used = fields
        .iter()
        .any(|(name, _)| filled_in(request, name).is_some());
    html! {
        details open[is_used] {
            summary { "More settings" }
            div.settings { @for (name, keyboard) in fields { (input(request, name, keyboard)) } }
        }
    }
}

/// `keyboard` is the kind that a phone shows for the field.
fn input(request: &PageRequest, name: &str, keyboard: &str) -> Markup {
    html! {
        label {
            (label_of(name).unwrap_or(name))
            input name=(name) inputmode=(keyboard) value=(request.field(name)) placeholder="default";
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
    select(request, "agent", &choices)
}

fn select(request: &PageRequest, name: &str, choices: &[(&str, &str)]) -> Markup {
    html! {
        label {
            (label_of(name).unwrap_or(name))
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
