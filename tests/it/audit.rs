//! `audit`: the rows, the advice, and the run that fills them in.

use serde_json::{Value, json};
use skilltrial_models::standin::ScriptedReply;

use crate::support::*;

fn library() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    std::fs::remove_dir_all(project.path(SKILL)).unwrap();
    project
}

fn add_skill(project: &TestProject, name: &str) {
    let text = format!("---\nname: {name}\ndescription: Looks after {name}.\n---\n{BODY}\n");
    project.write(&format!("skills/{name}/SKILL.md"), text);
}

/// Loads the skill unless the model is one of `missing`.
fn fires(skill: &'static str, missing: &'static [&str]) -> ScriptStep {
    step(move |seen| {
        if missing.contains(&&*seen.model) || !seen.text().contains(skill) {
            return bash("pwd")(seen);
        }
        ScriptedReply::Tool {
            name: "Skill".into(),
            input: json!({ "skill": skill }),
        }
    })
}

/// A skill with `number` requests that it should fire on, all answered with this step.
fn with_triggers(project: &TestProject, name: &str, number: usize, reply: &ScriptStep) {
    add_skill(project, name);
    let case =
        |_| json!({"query": project.provider.prompt(vec![reply.clone()]), "should_trigger": true});
    project.write(
        &format!("skills/{name}/evals/triggers.json"),
        Value::from_iter((0..number).map(case)),
    );
}

/// A skill with `number` tasks, which pass where `passes` holds of the model and of having the skill.
fn with_tasks(
    project: &TestProject,
    name: &'static str,
    number: usize,
    passes: fn(&str, bool) -> bool,
) {
    add_skill(project, name);
    let work = step(move |seen| {
        let has_passed = passes(&seen.model, seen.text().contains(BODY));
        bash(if has_passed { "touch done" } else { "true" })(seen)
    });
    let case = |id| {
        let prompt = project
            .provider
            .prompt(vec![fires(name, &[]), work.clone()]);
        json!({"id": id, "prompt": prompt, "assertions": [{"type": "file_exists", "path": "done"}]})
    };
    let evals = Value::from_iter((0..number).map(case));
    project.write(
        &format!("skills/{name}/evals/evals.json"),
        json!({ "evals": evals }),
    );
}

/// These keys of each row, in the audit's order.
fn rows(audit: &CommandOutput, pointers: &[&str]) -> Value {
    let rows = audit.json["skills"].as_array().unwrap().iter();
    let cells = |row: &Value| Value::from_iter(pointers.iter().map(|it| row.pointer(it).cloned()));
    Value::from_iter(rows.map(cells))
}

#[test]
fn advice_follows_what_the_trials_show_with_the_most_pressing_first() {
    let project = library();
    with_tasks(&project, "helps", 8, |_, has_skill| has_skill);
    with_tasks(&project, "harms", 8, |_, has_skill| !has_skill);
    with_tasks(&project, "thin", 2, |_, has_skill| has_skill);
    with_tasks(&project, "idle", 45, |_, _| true);
    with_triggers(&project, "deaf", 4, &say("No."));
    with_triggers(&project, "fires", 4, &fires("fires", &[]));
    add_skill(&project, "bare");

    let audit = project.json("audit --run", 0);
    assert_eq!(
        rows(
            &audit,
            &["/name", "/advice", "/recall/value", "/gain/value"]
        ),
        json!([
            ["harms", "revise", null, -1.0],
            ["deaf", "retune", 0.0, null],
            ["idle", "retire", null, 0.0],
            ["bare", "write_tests", null, null],
            ["thin", "measure", null, 1.0],
            ["fires", "write_tests", 1.0, null],
            ["helps", "keep", null, 1.0],
        ])
    );
    let report = project.json("report", 1).json;
    let comparisons = report["comparisons"].as_array().unwrap();
    let reported = comparisons
        .iter()
        .find(|it| it["suite"] == "helps/evals")
        .unwrap();
    assert_eq!(audit.json["skills"][6]["gain"], reported["delta"]);

    let paid = project.provider.agent_requests().len();
    project
        .text("audit --run", 0)
        .says("skilltrial improve skills/harms");
    assert_eq!(project.provider.agent_requests().len(), paid);
}

#[test]
fn skills_that_take_each_others_requests_should_merge() {
    let project = library();
    with_triggers(&project, "left", 4, &fires("right", &[]));
    with_triggers(&project, "right", 4, &fires("left", &[]));
    let audit = project.json("audit --run --library skills", 0);
    assert_eq!(
        rows(&audit, &["/name", "/advice", "/loses_to"]),
        json!([["left", "merge", "right"], ["right", "merge", "left"]])
    );
}

#[test]
fn a_changed_skill_or_test_is_out_of_date_and_only_that_is_run_again() {
    let project = library();
    for name in ["edited", "relabelled", "same"] {
        with_triggers(&project, name, 4, &say("No."));
    }
    project.json("run", 1);
    project.write("skills/edited/notes.md", "More.");
    let file = "skills/relabelled/evals/triggers.json";
    project.write(file, project.read(file).replace("true", "false"));
    let columns = ["/name", "/advice", "/out_of_date"];
    assert_eq!(
        rows(&project.json("audit", 0), &columns),
        json!([
            ["same", "retune", false],
            ["relabelled", "measure", true],
            ["edited", "measure", true]
        ])
    );
    project.text("audit", 0).says("*0% (0–60)");

    let audit = project.json("audit --run", 0);
    assert_eq!(
        rows(&audit, &["/out_of_date"]),
        json!([[false], [false], [false]])
    );
    assert_eq!(
        project.json("report", 1).json["suites"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_newer_sample_hides_no_whole_result_and_other_settings_make_it_out_of_date() {
    let project = library();
    with_triggers(&project, "any", 4, &fires("any", &["claude-new"]));
    project.configure(json!({"model": "claude-old"}));
    project.json("run", 0);
    project.json("run --sample 1", 0);
    let columns = ["/recall/value", "/trigger_run/incomplete", "/out_of_date"];
    assert_eq!(
        rows(&project.json("audit", 0), &columns),
        json!([[1.0, false, false]])
    );

    project.configure(json!({"model": "claude-new"}));
    assert_eq!(
        rows(&project.json("audit", 0), &columns),
        json!([[1.0, false, true]])
    );
    let paid = project.provider.trials_started();
    project.json("audit --run -o missing/audit.html", 2);
    assert_eq!(project.provider.trials_started(), paid);
    assert_eq!(
        rows(&project.json("audit --run", 0), &columns),
        json!([[0.0, false, false]])
    );
}

#[test]
fn a_capped_run_measures_a_little_of_every_skill_and_goes_on_next_time() {
    let project = library();
    for name in ["first", "second", "third"] {
        with_triggers(&project, name, 4, &fires(name, &[]));
    }
    let columns = ["/recall/value", "/trigger_run/incomplete"];
    let capped = project.json("audit --run --max-trials 3", 0);
    assert_eq!(
        rows(&capped, &columns),
        json!([[1.0, true], [1.0, true], [1.0, true]])
    );
    assert!(capped.message("not-audited").starts_with("9 of 12 trials"));
    let whole = project.json("audit --run", 0);
    assert_eq!(
        rows(&whole, &columns),
        json!([[1.0, false], [1.0, false], [1.0, false]])
    );
    assert_eq!(project.provider.trials_started(), 12);
}

#[test]
fn one_faulty_skill_does_not_keep_the_others_from_being_measured() {
    let project = library();
    with_triggers(&project, "sound", 2, &fires("sound", &[]));
    with_triggers(&project, "hidden", 2, &say("No."));
    let hidden =
        "---\nname: hidden\ndescription: Hides.\ndisable-model-invocation: true\n---\nBody.";
    project.write("skills/hidden/SKILL.md", hidden);
    add_skill(&project, "broken");
    project.write("skills/broken/evals/triggers.json", "[{");
    let audit = project.json("audit --run", 0);
    assert!(
        audit
            .message("not-audited")
            .contains("disable-model-invocation")
    );
    assert_eq!(project.provider.trials_started(), 2);
    assert!(
        audit.json["problems"]
            .to_string()
            .contains("skills/broken/evals/triggers.json")
    );
}

#[test]
fn a_skill_that_a_task_starts_with_a_copy_of_still_has_its_row() {
    let project = library();
    add_skill(&project, "copied");
    project.write(
        "tests/fixtures/skills/fake/SKILL.md",
        "---\nname: fake\n---\n",
    );
    let copy = |path| json!({"type": "template_dir", "path": path});
    let task = json!({
        "task_id": "a",
        "description": "A task.",
        "initial_prompt": "Go.",
        "sandbox": {"template_sources": [copy("../skills/copied"), copy("fixtures/skills/fake")]},
        "success_criteria": [{"type": "file_exists", "path": "a", "description": "Made."}],
    });
    project.write("tests/task.yaml", task);
    assert_eq!(
        rows(&project.json("audit", 0), &["/name"]),
        json!([["copied"]])
    );
}

#[test]
fn a_refused_login_is_not_measured() {
    let project = library();
    with_triggers(&project, "any", 2, &fail(401));
    let audit = project.json("audit --run", 3);
    assert_eq!(
        rows(&audit, &["/advice", "/recall"]),
        json!([["measure", null]])
    );
}

#[test]
fn a_new_model_is_compared_with_the_old_one_skill_by_skill() {
    let project = library();
    with_triggers(&project, "fell", 8, &fires("fell", &["claude-new"]));
    with_triggers(&project, "steady", 8, &fires("steady", &[]));
    with_triggers(&project, "few", 2, &fires("few", &["claude-new"]));
    with_tasks(&project, "spoilt", 8, |model, has_skill| {
        has_skill && model == "claude-old"
    });
    with_tasks(&project, "overtaken", 8, |model, has_skill| {
        has_skill || model == "claude-new"
    });

    let models = "--model claude-new --against claude-old";
    project
        .text(&format!("audit {models}"), 0)
        .says("No stored run has both models");
    let audit = project.json(&format!("audit --run {models}"), 0);
    assert_eq!(
        rows(
            &audit,
            &[
                "/name",
                "/reason",
                "/model_change/recall/shown",
                "/model_change/gain/shown"
            ]
        ),
        json!([
            ["fell", "fires_less", true, null],
            ["overtaken", "bare_model_caught_up", null, true],
            ["spoilt", "helps_less", null, true],
            ["few", "firing_in_doubt", false, null],
            ["steady", "no_task_tests", false, null],
        ])
    );
    project
        .text(&format!("audit {models} --format markdown"), 0)
        .says("Fire less: fell (100% → 0%).")
        .says("The model alone does better: overtaken (0% → 100%).");
    let on_old = project.json("audit skills/fell --model claude-old", 0);
    assert_eq!(on_old.json["skills"][0]["recall"]["value"], 1.0);
    for flags in [
        "--against old",
        "--model a,b",
        "--model a --against a",
        "--model a --against without-skill",
    ] {
        assert!(
            project
                .json(&format!("audit {flags}"), 2)
                .has_problem("audit-which-model")
        );
    }
}

#[test]
fn an_estimate_by_keywords_gives_no_advice_and_hides_no_real_result() {
    let project = library();
    with_triggers(&project, "deaf", 4, &say("No."));
    let columns = ["/advice", "/trigger_run/realism"];
    project.json("run --model offline", 1);
    assert_eq!(
        rows(&project.json("audit", 0), &columns),
        json!([["measure", "keyword_estimate"]])
    );
    project.json("run", 1);
    project.json("run --model offline", 1);
    assert_eq!(
        rows(&project.json("audit", 0), &columns),
        json!([["retune", "model"]])
    );
}

#[test]
fn fifty_skills_fit_a_screen_and_names_stay_text_in_every_format() {
    let project = library();
    for number in 0..70 {
        add_skill(&project, &format!("skill-{number}"));
    }
    let hostile = format!(
        "---\nname: \"=1|<b>\\e[2J\"\ndescription: Odd.\n---\n{}",
        BODY.repeat(9)
    );
    project.write("skills/odd/SKILL.md", hostile);
    let shown = |format: &str| {
        project
            .text(&format!("audit --no-rehearsal -f {format}"), 0)
            .stdout
    };
    let terminal = shown("terminal");
    assert!(
        terminal.lines().count() <= 60 && terminal.contains("and 21 more"),
        "{terminal}"
    );
    assert!(!terminal.contains('\u{1b}') && terminal.contains("four bytes"));
    assert_eq!(shown("csv").lines().count(), 72);
    assert!(shown("csv").contains("\n'=1|<b>"));
    assert!(shown("markdown").contains(r"=1\|\<b\>"));
    assert!(shown("html").contains("=1|&lt;b&gt;"));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_crowded_listing_stands_out_in_audit_and_plan() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write("plugin/.claude-plugin/plugin.json", json!({"name": "many"}));
    for number in 0..60 {
        let description = format!("Handles case {number}. {}", "Use it often. ".repeat(70));
        let text =
            format!("---\nname: s{number}\ndescription: {description}\nversion: 1\n---\nBody.");
        project.write(&format!("plugin/skills/s{number}/SKILL.md"), text);
        let tests = json!([{"query": format!("Case {number}"), "should_trigger": true}]);
        if number < 3 {
            project.write(
                &format!("plugin/skills/s{number}/evals/triggers.json"),
                tests,
            );
        }
    }
    let audit = project.json("audit plugin", 0);
    assert!(rows(&audit, &["/listed"]).to_string().contains("name_only"));
    let one = project.json("audit plugin/skills/s9", 0);
    assert_eq!(
        one.json["listing"]["skills_listed"],
        audit.json["listing"]["skills_listed"]
    );

    let plan = project.text("plan plugin", 0).stdout;
    let lines = Vec::from_iter(plan.lines());
    assert!(lines.len() < 60, "{plan}");
    assert!(
        lines
            .iter()
            .rev()
            .take(12)
            .any(|line| line.contains("by name only")),
        "{plan}"
    );
    project
        .text("plan plugin/skills/s0", 0)
        .says("leaves out 59 other skills of the plugin");
    assert!(project.provider.agent_requests().is_empty());
}
