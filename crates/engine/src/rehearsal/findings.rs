//! What a rehearsal showed, as its record and as problems with their remedies.

use skilltrial_agents::{AgentSpec, Capability, Installed};
use skilltrial_core::text::{estimated_tokens, one_line, shorten};
use skilltrial_core::{
    AgentKind, Case, Code, Form, Listed, Offer, Problem, Rehearsal, Severity, Skill, SuiteKind,
    ToolCall, ToolStatus,
};

use super::attempt::RehearsalRun;
use super::listing::{Listing, normalise};
use super::script;
use crate::arm::{Arm, SuitePlan};

pub(super) fn read(suite: &SuitePlan, arm: &Arm, run: &RehearsalRun) -> (Rehearsal, Vec<Problem>) {
    let skills = Listing::of_skills(run);
    let subagents = Listing::of_subagents(run);
    let mut offers = Vec::new();
    let mut problems = Vec::new();
    for skill in &suite.under_test {
        // Simulated selection offers sub-agents among the skills.
        let is_subagent = skill.form == Form::Subagent && !arm.planned.id.is_simulated();
        let listing = if is_subagent { &subagents } else { &skills };
        let (listed, problem) = match run.installed.iter().find(|it| it.skill.name == skill.name) {
            Some(installed) => check_installed(installed, listing, suite, arm, run),
            None => check_withheld(skill, listing, arm, run),
        };
        problems.extend(problem);
        offers.push(Offer {
            skill: skill.name.clone(),
            listed,
        });
    }
    if !problems.iter().any(Problem::is_error) {
        problems.extend(tool_faults(run));
    }
    let request = &run.first_request;
    let request_tokens = estimated_tokens(request.body.to_string().len());
    let rehearsal = Rehearsal {
        arm: arm.planned.id.to_string(),
        agent: arm.planned.agent,
        model: request.model.clone(),
        skills_listed: skills.len(),
        offers,
        neighbours: neighbours(suite, run, &skills),
        siblings_left_out: arm.skills.siblings_left_out(),
        tools: [request.tools(), request.deferred_tools()].concat(),
        request_tokens: request_tokens.next_multiple_of(100),
    };
    (rehearsal, problems)
}

/// A skill that the arm has must be offered and must load, if its trials depend on that.
fn check_installed(
    installed: &Installed,
    listing: &Listing,
    suite: &SuitePlan,
    arm: &Arm,
    run: &RehearsalRun,
) -> (Listed, Option<Problem>) {
    let skill = &installed.skill;
    let shown = listing.description(|name| installed.is_listed_as(name));
    let listed = how_listed(skill, shown.as_deref());
    if shown.is_none() && can_never_be_listed(skill, suite, arm) {
        return (listed, Some(not_offered(skill, arm, run)));
    }
    if !suite.needs_offer(skill, arm) {
        return (listed, None);
    }
    let problem = match shown {
        None => Some(not_offered(skill, arm, run)),
        Some(_) if run.output.shadowed_skills.contains(&skill.name) => Some(shadowed(skill)),
        Some(shown) => {
            not_loaded(installed, run).or_else(|| description_cut(skill, arm, listed, &shown))
        }
    };
    (listed, problem)
}

/// A skill with `paths:` is listed only once the agent has opened a matching file.
fn can_never_be_listed(skill: &Skill, suite: &SuitePlan, arm: &Arm) -> bool {
    let cannot_fire = |case: &Case| {
        case.explicit_skill().is_none()
            && case.workspace.inputs.is_empty()
            && case.workspace.setup.is_empty()
    };
    skill.path_gated
        && suite.kind == SuiteKind::Trigger
        && arm.forced.is_none()
        && arm.needs.setup.is_empty()
        && arm
            .cases
            .iter()
            .all(|case| suite.depends_on(skill, case) && cannot_fire(case))
}

fn shadowed(skill: &Skill) -> Problem {
    let message = format!(
        "a command or another skill called {} loads in place of this one, so the model never gets its body",
        skill.name
    );
    Problem::error(Code::SkillShadowed, message).at(&skill.source).remedy(
        "delete or rename the file of that name in the plugin's `commands`, or among the case's files",
    )
}

/// A skill that the arm is meant to lack must not be offered.
fn check_withheld(
    skill: &Skill,
    listing: &Listing,
    arm: &Arm,
    run: &RehearsalRun,
) -> (Listed, Option<Problem>) {
    let shown = listing.description(|name| skill.answers_to(name));
    let listed = how_listed(skill, shown.as_deref());
    if listed == Listed::Absent {
        return (listed, None);
    }
    // Without the description, only its place tells the case's copy from a skill of the agent's own.
    let file = run.first_request.skill_file(&skill.name);
    let is_in_workspace =
        file.is_some_and(|file| file.contains("/workspace/") || file == "project");
    if listed == Listed::InFull || is_in_workspace {
        let message = format!(
            "{} is offered to the arm that should be without it",
            skill.name
        );
        let remedy = "take its copy out of the case's starting files, or out of the machine's managed settings";
        let problem = Problem::error(Code::SkillInBaseline, message);
        return (listed, Some(problem.at(&skill.source).remedy(remedy)));
    }
    let message = format!(
        "{} has a skill of its own called {}, which the baseline keeps",
        arm.planned.agent, skill.name
    );
    let problem = Problem::warning(Code::BuiltInNamesake, message)
        .at(&skill.source)
        .remedy("rename the skill to compare it with none");
    (Listed::Absent, Some(problem))
}

fn how_listed(skill: &Skill, shown: Option<&str>) -> Listed {
    let own = normalise(&skill.description);
    match shown {
        None => Listed::Absent,
        Some("") => Listed::NameOnly,
        Some(shown) if !own.is_empty() && shown.contains(&own) => Listed::InFull,
        Some(_) => Listed::InPart,
    }
}

/// How the model is told of the installed skills that are not under test.
fn neighbours(suite: &SuitePlan, run: &RehearsalRun, listing: &Listing) -> Vec<Offer> {
    let is_neighbour = |installed: &&Installed| {
        let skill = &installed.skill;
        skill.form == Form::Skill
            && skill.model_invocable
            && !skill.path_gated
            && !suite.tests(skill)
    };
    let found = listing.look_up(run.installed.iter().filter(is_neighbour));
    let offers = found.into_iter().map(|(skill, listed)| Offer {
        skill: skill.name.clone(),
        listed,
    });
    offers.collect()
}

fn not_offered(skill: &Skill, arm: &Arm, run: &RehearsalRun) -> Problem {
    let agent = arm.planned.agent;
    let (cause, remedy) = if skill.form == Form::Subagent {
        (
            "it is not among the sub-agents",
            "give it a `name` and a `description`, and leave the Agent tool to the agent"
                .to_owned(),
        )
    } else if !skill.model_invocable
        && AgentSpec::of(agent).supports(Capability::DisableModelInvocation)
    {
        (
            "it sets `disable-model-invocation`",
            format!(
                "remove that line, or start the prompts with /{}",
                skill.name
            ),
        )
    } else if skill.path_gated {
        (
            "its `paths:` hides it until a matching file is opened, and the cases have no files",
            "give the cases such files, or create some with `setup` in skilltrial.yaml".to_owned(),
        )
    } else if !run.first_request.can_load_skills() {
        (
            "the Skill tool is withheld",
            "take Skill out of the suite's `disallowed_tools`".to_owned(),
        )
    } else {
        (
            "the agent left it out of its listing",
            "check the skill with `skilltrial lint`, and its plugin's manifest".to_owned(),
        )
    };
    let message = format!(
        "{agent} does not offer {} to the model: {cause}",
        skill.name
    );
    Problem::error(Code::SkillNotOffered, message)
        .at(&skill.source)
        .remedy(remedy)
}

fn not_loaded(installed: &Installed, run: &RehearsalRun) -> Option<Problem> {
    let skill = &installed.skill;
    let transcript = &run.output.transcript;
    if transcript
        .activations
        .iter()
        .any(|activation| activation.skill == skill.name)
    {
        return None;
    }
    let names = installed.listed_names();
    let call = transcript.tool_calls().find(|call| {
        let asks_for =
            |name: &String| call.input["skill"] == **name || call.input["subagent_type"] == **name;
        names.iter().any(asks_for)
    });
    let output = output_of(call);
    let wants_permission = ["permission", "approv"]
        .iter()
        .any(|word| output.to_lowercase().contains(word));
    let (severity, remedy) = if !skill.has_inline_commands() {
        (
            Severity::Error,
            "check the skill with `skilltrial lint`, and the suite's tool settings",
        )
    } else if wants_permission {
        (
            Severity::Error,
            "its inline command needs a shell: use bubblewrap, or pass --allow-tools Bash",
        )
    } else {
        // The command may need what the suite's set-up makes, which a rehearsal does not run.
        (
            Severity::Warning,
            "make sure that its inline command succeeds in every case's workspace",
        )
    };
    let message = format!("{} is listed but did not load: {output}", skill.name);
    let problem = Problem::new(severity, Code::SkillDoesNotLoad, message);
    Some(problem.at(&skill.source).remedy(remedy))
}

fn description_cut(skill: &Skill, arm: &Arm, listed: Listed, shown: &str) -> Option<Problem> {
    let own = normalise(&skill.description);
    let is_prefix = !own.is_empty() && own.starts_with(shown.trim_end_matches(['…', '.']));
    let (what, remedy) = match listed {
        Listed::InFull | Listed::Absent => return None,
        Listed::NameOnly if arm.planned.agent == AgentKind::Codex => (
            "only its name: Codex sends no descriptions by default (`omit_skill_descriptions`)"
                .to_owned(),
            "give the skill a name that says when to use it, or in Codex's config.toml set \
             `omit_skill_descriptions = false` under [features]",
        ),
        Listed::NameOnly => (
            "only its name".to_owned(),
            "the listing is over its budget: shorten the descriptions",
        ),
        Listed::InPart if is_prefix => (
            format!(
                "only {} of its description's {} characters",
                shown.chars().count(),
                own.chars().count()
            ),
            "shorten the description",
        ),
        Listed::InPart => (
            format!("\"{}\" as its description", shorten(shown, 80)),
            "mend the frontmatter; `skilltrial lint` shows how",
        ),
    };
    let message = format!("of {}, the model sees {what}", skill.name);
    Some(
        Problem::warning(Code::DescriptionCut, message)
            .at(&skill.source)
            .remedy(remedy),
    )
}

/// Whether the agent could read the skill's files and run a command, where the script tried to.
fn tool_faults(run: &RehearsalRun) -> Vec<Problem> {
    let call_of = |tool: &str| {
        let mut calls = run.output.transcript.tool_calls();
        calls.find(|call| call.name == tool && !call.in_subagent)
    };
    let mut problems = Vec::new();
    let read = call_of("Read");
    if read.is_some_and(|call| call.status != ToolStatus::Ok) {
        let message = format!(
            "the agent cannot read the skill's files: {}",
            output_of(read)
        );
        problems.push(
            Problem::error(Code::SkillFilesUnreadable, message)
                .remedy("check the suite's tool settings"),
        );
    }
    let shell = call_of("Bash");
    let command_worked = shell.is_some_and(|call| {
        call.status == ToolStatus::Ok && call.output.contains(script::COMMAND_OUTPUT)
    });
    if run.tried_shell && !command_worked {
        let message = format!("the agent cannot run a shell command: {}", output_of(shell));
        let remedy = "run `skilltrial doctor`, or choose another --isolation";
        problems.push(Problem::error(Code::ShellUnusable, message).remedy(remedy));
    }
    problems
}

fn output_of(call: Option<&ToolCall>) -> String {
    match call {
        Some(call) => shorten(&one_line(&call.output), 240),
        None => "the call was never made".to_owned(),
    }
}
