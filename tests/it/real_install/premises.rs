//! A trial whose premises failed is unmeasured, and is never charged to the skill.

use serde_json::json;
use skilltrial_models::standin::ScriptedReply;

use super::{IN_PLUGIN, into_plugin, write_manifest, write_task};
use crate::support::*;

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_that_was_chosen_and_failed_to_load_is_no_miss_and_no_quiet_negative() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "", "Terms: !`cat terms.txt`");
    project.triggers(vec![vec![load()]], vec![vec![load()]]);
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [0, 2, 0]);
    assert_eq!(run.causes(), ["not_loaded"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_command_that_loads_in_the_skills_place_stops_the_run() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.triggers(vec![vec![load()]], vec![]);
    into_plugin(&project);
    write_manifest(&project, json!({}));
    project.write(&format!("team/commands/{SKILL}.md"), "Use the skill.");
    project.json("run team", 2).problem("skill-shadowed");
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_with_paths_counts_only_where_it_was_listed() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "paths: [\"**/*.rb\"]\n", BODY);
    let open = || tool("Read", json!({"file_path": "app.rb"}));
    project.triggers(
        vec![vec![open(), load()], vec![say("No.")]],
        vec![vec![open()], vec![say("No.")]],
    );
    assert!(
        project
            .json("run", 2)
            .message("skill-not-offered")
            .contains("`paths:`")
    );

    project.configure(json!({"setup": "echo puts > app.rb"}));
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [2, 2, 0]);
    assert_eq!(run.causes(), ["not_offered"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skills_model_is_not_pinned_for_other_trials() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "model: haiku\n", BODY);
    let prompt = format!("/{SKILL} {}", project.provider.prompt(vec![]));
    write_task(&project, SKILL, vec![], "true", json!({"prompt": prompt}));
    project.command("run --model sonnet").output().unwrap();
    let requests = project.provider.agent_requests();
    let without_skill = Vec::from_iter(
        requests
            .iter()
            .filter(|request| !request.text().contains(BODY)),
    );
    assert!(!without_skill.is_empty());
    assert!(
        without_skill
            .iter()
            .all(|request| request.model.contains("sonnet"))
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_forked_skill_that_is_called_by_name_is_graded() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "context: fork\n", BODY);
    let steps = vec![write_reminder(), say("It is written.")];
    let prompt = format!("/{SKILL} {}", project.provider.prompt(steps));
    write_task(
        &project,
        SKILL,
        vec![],
        "test -f reminder.txt",
        json!({"prompt": prompt}),
    );
    project.json("run --against none", 0);
    let transcript = &project.trials()[0]["transcript"];
    assert_eq!(transcript["final_reply"], "It is written.");
    assert_eq!(transcript["activations"][0]["explicit"], true);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_plugins_hook_does_not_give_the_baseline_the_skill() {
    let hook = json!({"type": "command", "command": format!("echo {BODY}")});
    let hooks = json!({"SessionStart": [{"hooks": [hook]}]});
    for is_in_manifest in [false, true] {
        let project = TestProject::new(AgentSetup::Bubblewrap);
        into_plugin(&project);
        if is_in_manifest {
            write_manifest(&project, json!({"hooks": hooks}));
        } else {
            write_manifest(&project, json!({}));
            project.write("team/hooks/hooks.json", json!({"hooks": hooks}));
        }
        let check = "grep -q Accounts reminder.txt";
        write_task(
            &project,
            IN_PLUGIN,
            vec![write_reminder()],
            check,
            json!({}),
        );
        let run = project.json(&format!("run {IN_PLUGIN}"), 0);
        assert_eq!(run.metric_of("without_skill", "pass_rate"), Some(0.0));
        run.problem("hooks-left-out");
    }
}

#[test]
fn a_baseline_whose_case_brings_a_copy_of_the_skill_is_unmeasured_and_free() {
    for path in [
        ".claude/skills/invoice-chaser/SKILL.md",
        "app/.agents/skills/renamed/SKILL.md",
        ".claude/commands/chase.md",
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        let copy = json!({
            "path": path,
            "content": project.read(&format!("{SKILL}/SKILL.md")) + "An edit.",
        });
        let cases = [json!([]), json!([copy])].map(|files| {
            let check = json!({"type": "command_succeeds", "command": "true"});
            json!({"prompt": project.provider.prompt(vec![]), "files": files, "assertions": [check]})
        });
        project.write(
            &format!("{SKILL}/evals/evals.json"),
            json!({"evals": cases}),
        );
        let run = project.json("run", 0);
        assert_eq!(run.counts(), [3, 1, 0]);
        assert_eq!(run.causes(), ["contaminated"]);
        assert_eq!(project.provider.trials_started(), 3);
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_tool_that_the_skill_disallows_is_denied_at_the_skills_own_cost() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "disallowed-tools: Bash, Read\n", BODY);
    write_task(
        &project,
        SKILL,
        vec![load(), bash("touch a")],
        "test -f a",
        json!({}),
    );
    assert_eq!(project.json("run --against none", 1).counts(), [1, 0, 0]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_that_users_may_not_call_is_not_failed_when_a_case_calls_it() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "user-invocable: false\n", BODY);
    write_task(
        &project,
        SKILL,
        vec![],
        "false",
        json!({"prompt": format!("/{SKILL} now")}),
    );
    let run = project.json("run --against none", 3);
    assert_eq!(run.causes(), ["not_loaded"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_command_that_a_case_calls_in_the_skills_place_is_noticed() {
    for (has_command, exit_code) in [(false, 0), (true, 3)] {
        let project = TestProject::new(AgentSetup::Bubblewrap);
        into_plugin(&project);
        write_manifest(&project, json!({}));
        if has_command {
            project.write(&format!("team/commands/{SKILL}.md"), "Use the skill.");
        }
        let prompt = format!("/team:{SKILL} {}", project.provider.prompt(vec![]));
        write_task(
            &project,
            IN_PLUGIN,
            vec![],
            "true",
            json!({"prompt": prompt}),
        );
        let run = project.json(&format!("run {IN_PLUGIN} --against none"), exit_code);
        assert_eq!(run.causes().contains(&"not_loaded"), has_command);
    }
}

#[test]
fn a_trial_that_another_model_answered_is_unmeasured() {
    let answer_as = |model: &'static str| {
        step(move |_| {
            ScriptedReply::Body(json!({
                "type": "message", "role": "assistant", "model": model, "stop_reason": "end_turn",
                "content": [{"type": "text", "text": "No."}],
                "usage": {"input_tokens": 10, "output_tokens": 1},
            }))
        })
    };
    let project = TestProject::new(AgentSetup::Builtin);
    let models = [
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-4-5-20250929",
        "claude-haiku-4-5",
    ];
    project.triggers(
        vec![],
        Vec::from(models.map(|model| vec![answer_as(model)])),
    );
    let run = project.json("run -j 1", 3);
    assert_eq!(run.counts(), [2, 1, 0]);
    assert_eq!(run.causes(), ["other_model"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_case_whose_settings_deny_all_skills_is_unmeasured() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    let cases = [json!({}), json!({"permissions": {"deny": ["Skill"]}})].map(|settings| {
        let file = json!({"path": ".claude/settings.json", "content": settings.to_string()});
        let check = json!({"type": "command_succeeds", "command": "true"});
        json!({"prompt": project.provider.prompt(vec![]), "files": [file], "assertions": [check]})
    });
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": cases}),
    );
    assert_eq!(
        project.json("run --against none", 3).causes(),
        ["not_offered"]
    );
}
