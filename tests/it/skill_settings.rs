//! A skill's own settings hold for that skill, also when others are selected with it.

use serde_json::{Value, json};

use crate::support::{AgentSetup, CommandOutput, SKILL, TestProject, load, tool};

const OTHER_SKILL: &str = "letters";

/// Two skills, each with three requests on which it fires.
fn two_skills(settings: Value) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"skills": {SKILL: settings}}));
    project.triggers(vec![vec![load()]; 3], vec![]);
    project.write(
        &format!("{OTHER_SKILL}/SKILL.md"),
        format!("---\nname: {OTHER_SKILL}\ndescription: Writes letters.\n---\nBe brief.\n"),
    );
    let cases = [(); 3].map(|()| {
        let fires = tool("Skill", json!({"skill": OTHER_SKILL}));
        json!({"query": project.provider.prompt(vec![fires]), "should_trigger": true})
    });
    project.write(&format!("{OTHER_SKILL}/evals/triggers.json"), json!(cases));
    project
}

fn run_both(project: &TestProject, flags: &str, exit_code: i32) -> CommandOutput {
    project.json(&format!("run {SKILL} {OTHER_SKILL} {flags}"), exit_code)
}

/// How many trials were measured of the first skill, and of the other.
fn measured(run: &CommandOutput) -> [u64; 2] {
    [SKILL, OTHER_SKILL].map(|skill| {
        let mut suites = run.json["suites"].as_array().unwrap().iter();
        let suite = suites.find(|suite| suite["skill"] == skill).unwrap();
        suite["trials"]["measured"].as_u64().unwrap()
    })
}

#[test]
fn a_skills_cap_on_trials_stops_that_skill_alone() {
    let project = two_skills(json!({"max_trials": 2}));
    let run = run_both(&project, "", 3);
    assert_eq!(measured(&run), [2, 3]);
    assert_eq!(project.provider.trials_started(), 5);
    let reason = run.json["stopped"]["detail"].as_str().unwrap();
    assert_eq!(reason, format!("`max_trials: 2` of {SKILL} was reached"));

    run_both(&project, "--resume", 3);
    assert_eq!(project.provider.trials_started(), 5);
}

#[test]
fn a_flag_takes_the_place_of_a_skills_cap() {
    let project = two_skills(json!({"max_trials": 2}));
    assert_eq!(measured(&run_both(&project, "--max-trials 6", 0)), [3, 3]);
}

#[test]
fn a_skills_repeats_and_model_are_its_own() {
    let project = two_skills(json!({"repeats": 2, "model": "claude-own"}));
    assert_eq!(measured(&run_both(&project, "", 0)), [6, 3]);
    let requests = project.provider.agent_requests();
    let own = requests.iter().filter(|seen| seen.model == "claude-own");
    assert_eq!(own.count(), 6);
}

#[test]
fn a_skills_fresh_reuses_only_the_others_trials() {
    let project = two_skills(json!({"fresh": true}));
    run_both(&project, "", 0);
    assert_eq!(run_both(&project, "", 0).json["trials"]["reused"], 3);
}

#[test]
fn a_setting_that_holds_only_for_a_whole_run_is_said_not_to_apply() {
    let project = two_skills(json!({"min_pass_rate": 0.5}));
    let together = run_both(&project, "", 0);
    assert!(together.message("not-applied").contains("`min_pass_rate`"));
    assert!(together.json["overall_gate"].is_null());

    let alone = project.json(&format!("run {SKILL}"), 0);
    assert!(!alone.has_problem("not-applied"));
    assert!(alone.json["overall_gate"].is_object());
}

#[test]
fn a_skill_that_the_filters_leave_out_changes_no_setting() {
    let project = two_skills(json!({}));
    project.configure(json!({"skills": {
        SKILL: {"min_pass_rate": 1.0},
        OTHER_SKILL: {"only": "tasks"},
    }}));
    let run = run_both(&project, "", 0);
    assert!(run.json["overall_gate"].is_object());
    assert!(!run.has_problem("not-applied"));
}
