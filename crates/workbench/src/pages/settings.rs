//! The choices that a page offers before spending. Each is a flag of `run`.

use std::num::NonZeroU32;

use maud::{Markup, html};
use skilltrial_agents::AgentSpec;
use skilltrial_core::{
    AgentKind, Code, MAX_REPEATS, Only, Options, Problem, parse_choice, parse_dollars,
};
use skilltrial_engine::RunRequest;

use crate::app::App;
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
const FIELDS: [&str; 10] = [
    "path", "work", "only", "agent", "model", "repeats", "against", "max_cost", "fresh", "resume",
];

/// What the form is for. Drafting has no use for some of a run's choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Draft,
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

/// The page that estimates the rest of a run, with the choices that it was started with. Its cap is
/// left to be set anew.
pub fn resume_href(app: &App, request: &RunRequest) -> String {
    let flags = &request.flags;
    let path = match request.paths.first() {
        Some(path) if request.paths != app.request.paths => path,
        _ => "",
    };
    let only = match flags.only {
        Some(Only::Triggers) => "triggers",
        Some(Only::Tasks) => "tasks",
        None => "",
    };
    let agents = Vec::from_iter(flags.agent.iter().flatten().map(AgentKind::to_string)).join(",");
    let models = flags.model.as_deref().unwrap_or_default().join(",");
    let repeats = flags.repeats.map(|repeats| repeats.to_string());
    let against = flags
        .against
        .as_deref()
        .filter(|against| is_on_offer(against));
    let fields = [
        ("path", path),
        ("only", only),
        ("agent", &agents),
        ("model", &models),
        ("repeats", &repeats.unwrap_or_default()),
        ("against", against.unwrap_or_default()),
        ("resume", "on"),
    ];
    url("/plan", &fields)
}

/// These fields are sent with the start, so that what starts is what was estimated.
pub fn as_estimated(request: &PageRequest) -> Markup {
    hidden_fields(&FIELDS.map(|name| (name, request.field(name))))
}

pub fn form(request: &PageRequest, purpose: Purpose) -> Markup {
    let is_run = purpose == Purpose::Run;
    html! {
        form.card.settings method="get" action=(request.path) {
            (hidden_fields(&[("path", request.field("path")), ("work", request.field("work"))]))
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
                @if is_run { (checkbox(request, "resume", "Continue the latest run")) }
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
