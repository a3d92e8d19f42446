//! What a rehearsal showed, as problems with their remedies.

use std::collections::HashMap;

use skilltrial_agents::Installed;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{
    AgentKind, Code, Ending, Form, Listed, Offer, Problem, Rehearsal, Severity, Skill, ToolCall,
    ToolStatus, Unmeasured,
};
use skilltrial_models::standin::Seen;
use skilltrial_models::subagents_in;

use super::{RehearsalRun, script};
use crate::plan::{Arm, SuitePlan};

/// A rough rule for English text and JSON.
const BYTES_PER_TOKEN: usize = 4;

pub(super) fn failed(arm: &Arm, fault: &Unmeasured) -> Problem {
    Problem::error(
        Code::RehearsalFailed,
        format!("{} did not get through the rehearsal: {}", arm.planned.agent, fault.detail),
    )
    .remedy(match fault.detail.starts_with("the MCP server") {
        true => "run the server's command yourself; in a trial it starts in the workspace, with only the `env` given",
        false => "run `skilltrial doctor`, and check the suite's agent settings",
    })
}

pub(super) fn read(
    suite: &SuitePlan,
    arm: &Arm,
    take: &RehearsalRun,
) -> (Option<Rehearsal>, Vec<Problem>) {
    let request = match (&take.ran.transcript.ending, &take.first_request) {
        (Ending::Fault(fault), _) => return (None, vec![failed(arm, fault)]),
        (_, None) => {
            return (
                None,
                vec![failed(
                    arm,
                    &crate::workspace::setup_failed("it sent the model no request with tools"),
                )],
            );
        }
        (_, Some(request)) => request,
    };
    let listing = script::listing(request, &take.ran);
    let subagents = if arm.is_simulated {
        listing.clone()
    } else {
        subagents_in(&request.text())
    };
    let (mut offers, mut problems) = (Vec::new(), Vec::new());
    for subject in &suite.subjects {
        let installed = take
            .installed
            .iter()
            .find(|it| it.skill.name == subject.name);
        let is_it = |entry: &str| {
            installed.map_or_else(|| subject.answers_to(entry), |it| it.is_listed_as(entry))
        };
        let shown = if subject.form == Form::Skill {
            &listing
        } else {
            &subagents
        }
        .iter()
        .find(|(name, _)| is_it(name))
        .map(|(_, description)| plain(description));
        let skill = installed.map_or(subject, |it| &it.skill);
        let listed = match (&shown, plain(&skill.description)) {
            (None, _) => Listed::Absent,
            (Some(shown), own) if !own.is_empty() && shown.contains(&own) => Listed::InFull,
            // Without a description, only its place tells the case's copy from a skill of the agent's own.
            (Some(_), _) if installed.is_none() && !is_in_workspace(request, &skill.name) => {
                let message = format!(
                    "{} has a skill of its own called {}, which the baseline keeps",
                    arm.planned.agent, skill.name
                );
                problems.push(
                    Problem::warning(Code::BuiltInNamesake, message)
                        .at(&skill.source)
                        .remedy("rename the skill to compare it with none"),
                );
                Listed::Absent
            }
            (Some(shown), _) if shown.is_empty() => Listed::NameOnly,
            (Some(_), _) => Listed::InPart,
        };
        problems.extend(match installed {
            None => (listed != Listed::Absent).then(|| in_baseline(skill)),
            Some(_) if !suite.needs_offer(skill, arm) => None,
            Some(_) if listed == Listed::Absent => Some(not_offered(skill, arm, request)),
            Some(installed) => {
                not_loaded(installed, take).or_else(|| cut(skill, arm, listed, shown.as_deref()))
            }
        });
        offers.push(Offer {
            skill: subject.name.clone(),
            listed,
        });
    }
    if !problems.iter().any(Problem::is_error) {
        problems.extend(tool_faults(take));
    }
    let rehearsal = Rehearsal {
        arm: arm.planned.id.to_string(),
        agent: arm.planned.agent,
        model: request.model.clone(),
        skills_listed: listing.len(),
        offers,
        neighbours: neighbours(suite, take, &listing),
        tools: request.tools(),
        request_tokens: (request.body.to_string().len() / BYTES_PER_TOKEN).next_multiple_of(100)
            as u64,
    };
    (Some(rehearsal), problems)
}

/// How the model is told of the installed skills that are not under test.
fn neighbours(suite: &SuitePlan, take: &RehearsalRun, listing: &[(String, String)]) -> Vec<Offer> {
    let without_alias = |entry: &str| entry.split(" (").next().unwrap_or_default().to_owned();
    let listing: HashMap<_, _> = listing
        .iter()
        .map(|(entry, shown)| (without_alias(entry), shown))
        .collect();
    let is_neighbour = |skill: &Skill| {
        skill.form == Form::Skill
            && skill.model_invocable
            && !skill.path_gated
            && suite.subjects.iter().all(|it| it.name != skill.name)
    };
    let offers = take
        .installed
        .iter()
        .filter(|it| is_neighbour(&it.skill))
        .map(|it| {
            let shown = it
                .listed_names()
                .iter()
                .find_map(|name| listing.get(name))
                .map(|shown| plain(shown));
            let listed = match shown {
                None => Listed::Absent,
                Some(shown) if shown.contains(&plain(&it.skill.description)) => Listed::InFull,
                Some(shown) if shown.is_empty() => Listed::NameOnly,
                Some(_) => Listed::InPart,
            };
            Offer {
                skill: it.skill.name.clone(),
                listed,
            }
        });
    offers.collect()
}

/// Claude Code escapes angle brackets in a plugin's descriptions, which loses nothing of them.
fn plain(description: &str) -> String {
    one_line(description)
        .replace("&lt;", "<")
        .replace("&gt;", ">")
}

fn is_in_workspace(request: &Seen, skill: &str) -> bool {
    request
        .skill_file(skill)
        .is_some_and(|file| file.contains("/workspace/"))
}

fn in_baseline(skill: &Skill) -> Problem {
    Problem::error(
        Code::SkillInBaseline,
        format!(
            "{} is offered to the arm that should be without it",
            skill.name
        ),
    )
    .at(&skill.source)
    .remedy(
        "take its copy out of the case's starting files, or out of the machine's managed settings",
    )
}

fn not_offered(skill: &Skill, arm: &Arm, request: &Seen) -> Problem {
    let (cause, remedy) = if skill.form == Form::Subagent {
        (
            "it is not among the sub-agents",
            "give it a `name` and a `description`, and leave the Agent tool to the agent"
                .to_owned(),
        )
    } else if !skill.model_invocable
        && matches!(
            arm.planned.agent,
            AgentKind::ClaudeCode | AgentKind::Builtin
        )
    {
        (
            "it sets `disable-model-invocation`",
            format!(
                "remove that line, or start the prompts with /{}",
                skill.name
            ),
        )
    } else if !request.can_load_skills() {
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
        "{} does not offer {} to the model: {cause}",
        arm.planned.agent, skill.name
    );
    Problem::error(Code::SkillNotOffered, message)
        .at(&skill.source)
        .remedy(remedy)
}

fn not_loaded(installed: &Installed, take: &RehearsalRun) -> Option<Problem> {
    let (skill, transcript) = (&installed.skill, &take.ran.transcript);
    if transcript
        .activations
        .iter()
        .any(|it| it.skill == skill.name)
    {
        return None;
    }
    let names = installed.listed_names();
    let call = transcript.tool_calls().find(|call| {
        names
            .iter()
            .any(|name| call.input["skill"] == **name || call.input["subagent_type"] == **name)
    });
    let said = call.map_or_else(|| "the call was never made".to_owned(), said);
    let has_inline_command = skill.text.contains("!`") || skill.text.contains("```!");
    let wants_permission = ["permission", "approv"]
        .iter()
        .any(|word| said.to_lowercase().contains(word));
    let (severity, remedy) = match (has_inline_command, wants_permission) {
        // It may need what the suite's set-up makes, which a rehearsal does not run.
        (true, false) => (
            Severity::Warning,
            "make sure that its inline command succeeds in every case's workspace",
        ),
        (true, true) => (
            Severity::Error,
            "its inline command needs a shell: use bubblewrap, or pass --allow-tools Bash",
        ),
        (false, _) => (
            Severity::Error,
            "check the skill with `skilltrial lint`, and the suite's tool settings",
        ),
    };
    Some(
        Problem::new(
            severity,
            Code::SkillDoesNotLoad,
            format!("{} is listed but did not load: {said}", skill.name),
        )
        .at(&skill.source)
        .remedy(remedy),
    )
}

fn cut(skill: &Skill, arm: &Arm, listed: Listed, shown: Option<&str>) -> Option<Problem> {
    let (shown, own) = (shown.unwrap_or_default(), plain(&skill.description));
    let is_prefix = own.starts_with(shown.trim_end_matches(['…', '.']));
    let (what, remedy) = match listed {
        Listed::InFull | Listed::Absent => return None,
        Listed::NameOnly if arm.planned.agent == AgentKind::Codex => (
            "only its name: Codex sends no descriptions by default".to_owned(),
            "give the skill a name that says when to use it",
        ),
        Listed::NameOnly => (
            "only its name".to_owned(),
            "the listing is over its budget: shorten the descriptions",
        ),
        Listed::InPart if is_prefix && !own.is_empty() => (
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
    Some(
        Problem::warning(
            Code::DescriptionCut,
            format!("of {}, the model sees {what}", skill.name),
        )
        .at(&skill.source)
        .remedy(remedy),
    )
}

fn tool_faults(take: &RehearsalRun) -> Vec<Problem> {
    let call = |name: &str| {
        take.ran
            .transcript
            .tool_calls()
            .find(|call| call.name == name && !call.in_subagent)
    };
    let mut problems = Vec::new();
    if let Some(read) = call("Read").filter(|call| call.status != ToolStatus::Ok) {
        let problem = Problem::error(
            Code::SkillFilesUnreadable,
            format!("the agent cannot read the skill's files: {}", said(read)),
        );
        problems.push(problem.remedy("check the suite's tool settings"));
    }
    let shell = call("Bash");
    if take.script.tries_shell()
        && !shell.is_some_and(|call| {
            call.output.contains(script::COMMAND_OUTPUT) && call.status == ToolStatus::Ok
        })
    {
        let said = shell.map_or_else(|| "the call was never made".to_owned(), said);
        let problem = Problem::error(
            Code::ShellUnusable,
            format!("the agent cannot run a shell command: {said}"),
        );
        problems.push(problem.remedy("run `skilltrial doctor`, or choose another --isolation"));
    }
    problems
}

fn said(call: &ToolCall) -> String {
    shorten(&one_line(&call.output), 240)
}
