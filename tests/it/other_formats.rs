//! Suites that were written for waza, Vally and Tessl, run to their verdicts.

use serde_json::{Value, json};

use crate::support::*;

fn project() -> TestProject {
    TestProject::new(AgentSetup::Builtin)
}

/// Writes a waza suite beside `SKILL.md`, with one task.
fn waza(project: &TestProject, config: Value, prompt: &str, task: Value) {
    let suite =
        json!({"name": "chase", "skill": SKILL, "config": config, "tasks": ["tasks/*.yaml"]});
    project.write(&format!("{SKILL}/eval.yaml"), suite);
    let usual = json!({"id": "one", "name": "One", "inputs": {"prompt": prompt}});
    project.write(&format!("{SKILL}/tasks/one.yaml"), with_keys(usual, task));
}

fn vally(project: &TestProject, scoring: Value, stimuli: Value) {
    let suite = json!({"name": "chase", "scoring": scoring, "stimuli": stimuli});
    project.write(&format!("{SKILL}/evals/eval.yaml"), suite);
}

fn grader(kind: &str, config: Value) -> Value {
    json!({"type": kind, "config": config})
}

/// How often each check of the first suite held.
fn held(run: &CommandOutput) -> Vec<u64> {
    let checks = run.json["suites"][0]["checks"].as_array().unwrap().iter();
    checks
        .map(|check| check["held"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_waza_task_gets_the_skill_and_passes_only_if_every_grader_does() {
    let project = project();
    project.write(&format!("{SKILL}/fixtures/open.csv"), "INV-7\n");
    project.write(
        &format!("{SKILL}/snapshots/reminder.txt"),
        "Please pay. Accounts Receivable\n",
    );
    project.write(
        &format!("{SKILL}/graders/check.sh"),
        r#"grep -qF "it's 100% /done" && test -f "$WAZA_WORKSPACE_DIR/open.csv""#,
    );
    let graders = json!([
        grader(
            "text",
            json!({"contains": ["SENT"], "not_contains_cs": ["SENT"], "regex_match": ["^[[:upper:]]\\p{Ll}+"]})
        ),
        grader(
            "diff",
            json!({"expected_files": [{"path": "reminder.txt", "snapshot": "snapshots/reminder.txt"}]})
        ),
        grader(
            "program",
            json!({"command": "sh", "args": ["graders/check.sh"]})
        ),
        grader(
            "action_sequence",
            json!({"matching_mode": "in_order_match", "expected_actions": ["view", "bash"]})
        ),
        grader(
            "tool_constraint",
            json!({"expect_tools": [{"tool": "VIEW", "path_pattern": "open\\.csv$"}]})
        ),
        grader(
            "prompt",
            json!({"prompt": "Call set_waza_grade_pass if it says \"Sent\"."})
        ),
    ]);
    let run_with = |steps, exit_code| {
        let prompt = project.provider.prompt(steps);
        let inputs = json!({"prompt": prompt, "files": [{"path": "open.csv"}]});
        waza(
            &project,
            json!({"model": "gpt-4o"}),
            "",
            json!({"inputs": inputs, "graders": graders}),
        );
        project.json("run", exit_code)
    };

    let read = || tool("Read", json!({"file_path": "open.csv"}));
    let run = run_with(
        vec![read(), write_reminder(), say("Sent: it's 100% /done")],
        0,
    );
    assert_eq!(held(&run), [1; 6]);
    assert!(run.message("not-applied").contains("`model`"));
    assert!(!run.json["suites"].to_string().contains("gpt-4o"));
    let asked = project.provider.judge_requests().pop().unwrap().text();
    assert!(asked.contains("do not exist here"), "{asked}");
    assert!(asked.contains("INV-7"), "{asked}");

    let run = run_with(
        vec![write_reminder(), read(), say("Sent: it's 100% /done")],
        1,
    );
    assert_eq!(held(&run), [1, 1, 1, 0, 1, 1]);
    let run = run_with(vec![bash("echo Pay. > reminder.txt"), say("no")], 1);
    assert_eq!(held(&run), [0; 6]);
}

#[test]
fn a_waza_baseline_lacks_the_skill_that_the_other_arm_is_given() {
    let project = project();
    let prompt = project.provider.prompt(vec![write_reminder()]);
    let signed =
        json!({"content_patterns": [{"path": "reminder.txt", "must_match": ["Receivable"]}]});
    waza(
        &project,
        json!({}),
        &prompt,
        json!({"graders": [grader("file", signed)]}),
    );
    let run = project.json("run --against without-skill", 0);
    assert_eq!(run.metric_of("with_skill", "pass_rate"), Some(1.0));
    assert_eq!(run.metric_of("without_skill", "pass_rate"), Some(0.0));

    let task = project.read(&format!("{SKILL}/tasks/one.yaml"));
    waza(
        &project,
        json!({"inject_skill_body": false}),
        &prompt,
        serde_json::from_str(&task).unwrap(),
    );
    project.json("run", 1);
}

#[test]
fn a_waza_trial_cannot_see_the_tasks_or_snapshots_beside_the_skill() {
    let project = project();
    project.write(&format!("{SKILL}/snapshots/out.txt"), "x");
    project.write(&format!("{SKILL}/notes.md"), "x");
    let list = in_skill_folder("ls -R '{}' > seen.txt");
    let prompt = project.provider.prompt(vec![list]);
    let seen =
        json!({"path": "seen.txt", "must_match": ["notes"], "must_not_match": ["yaml", "out.txt"]});
    let graders = json!([
        grader("file", json!({"content_patterns": [seen]})),
        grader(
            "diff",
            json!({"expected_files": [{"path": "out.txt", "snapshot": "snapshots/out.txt"}]})
        ),
    ]);
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 1)), [1, 0]);
}

#[test]
fn waza_labels_are_tried_on_the_agent() {
    let project = project();
    let [fires, quiet, misses] =
        [vec![load()], vec![], vec![]].map(|it| project.provider.prompt(it));
    let label = grader(
        "trigger",
        json!({"skill_path": "SKILL.md", "mode": "positive", "threshold": 0.6}),
    );
    waza(&project, json!({}), &fires, json!({"graders": [label]}));
    let write_triggers = |positives: Value| {
        let file = json!({"skill": SKILL, "shouldTriggerPrompts": positives, "should_not_trigger_prompts": [{"prompt": quiet}]});
        project.write(&format!("{SKILL}/trigger_tests.yaml"), file);
    };
    write_triggers(json!([fires]));
    let run = project.json("run", 0);
    assert_eq!(run.json["suites"][0]["kind"], "trigger");
    assert_eq!(run.counts(), [3, 0, 0]);

    write_triggers(json!([fires, misses]));
    let run = project.json(&format!("run {SKILL}/trigger_tests.yaml"), 1);
    assert_eq!(run.metric("recall.yes"), Some(0.5));
    waza(
        &project,
        json!({}),
        &misses,
        json!({"expected": {"should_trigger": true}}),
    );
    project.json(&format!("run {SKILL}/eval.yaml"), 1);
}

#[test]
fn waza_checks_the_reply_against_a_schema_and_the_skills_against_an_order() {
    let project = project();
    let graders = json!([
        grader(
            "json_schema",
            json!({"schema": {"type": "object", "required": ["total"]}})
        ),
        grader(
            "skill_invocation",
            json!({"mode": "exact_match", "required_skills": [SKILL]})
        ),
    ]);
    let prompt = project
        .provider
        .prompt(vec![load(), say(r#"{"total": 3}"#)]);
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 0)), [1, 1, 1, 1]);
    let prompt = project.provider.prompt(vec![load(), load(), say("{}")]);
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 1)), [0, 1, 1, 0]);
}

#[test]
#[ignore = "needs Python and Node"]
fn waza_code_graders_evaluate_their_expressions() {
    let project = project();
    let prompt = project.provider.prompt(vec![
        bash("echo 'raise SystemExit' > json.py"),
        say("Zwei Rechnungen – 'outcome'"),
    ]);
    let python = [
        "re.search(r'– .outcome.$', output)",
        "any(c['name'] == 'bash' for c in tool_calls)",
        "len(output) > 99",
    ];
    let javascript = [
        "output.includes('–') && tool_calls[0].name === 'bash'",
        "duration_ms < 0",
    ];
    let graders = json!([
        grader("code", json!({"assertions": python})),
        grader(
            "code",
            json!({"language": "javascript", "assertions": javascript})
        ),
    ]);
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 1)), [1, 1, 0, 1, 0]);

    let broken = grader("code", json!({"assertions": ["len(output"]}));
    waza(&project, json!({}), &prompt, json!({"graders": [broken]}));
    project.json("run", 3);
}

#[test]
fn a_vally_stimulus_runs_its_set_up_its_turns_and_its_graders() {
    let project = project();
    project.write(&format!("{SKILL}/evals/open.csv"), "INV-7\n");
    let graders = json!([
        grader("skill-invocation", json!({"required": [SKILL]})),
        grader("output-contains", json!({"substring": "SENT IT"})),
        grader("output-matches", json!({"pattern": "(?i)^sent"})),
        grader(
            "file-matches",
            json!({"path": "*.txt", "pattern": "^Please"})
        ),
        grader(
            "file-not-contains",
            json!({"path": "absent/*", "value": "x"})
        ),
        grader("file-not-exists", json!({"path": "eval.yaml"})),
        grader(
            "tool-calls",
            json!({"required": [{"name": "^(bash|powershell)$", "command": "echo"}], "disallowed": ["view"]})
        ),
        grader(
            "run-command",
            json!({"command": "cat copy.csv", "sub_path": "made", "stdout_contains": "INV-7", "stdout_not_matches": "paid"})
        ),
        grader("wall-time", json!({"max": "5m"})),
    ]);
    let run_with = |steps, exit_code| {
        let environment = json!({"files": [{"src": ".", "dest": "."}], "commands": ["mkdir made; cp open.csv made/copy.csv; echo a > a.txt"]});
        let turns = [project.provider.prompt(steps), "Now send it.".to_owned()];
        vally(
            &project,
            json!(null),
            json!([{"name": "one", "turns": turns, "environment": environment, "graders": graders}]),
        );
        project.json("run", exit_code)
    };
    let run = run_with(
        vec![load(), write_reminder(), say("Drafted."), say("Sent it.")],
        0,
    );
    assert_eq!(held(&run), [1; 9]);

    let read = tool("Read", json!({"file_path": "open.csv"}));
    let run = run_with(
        vec![
            read,
            bash("echo paid >> made/copy.csv"),
            say("Sent it."),
            say("No."),
        ],
        1,
    );
    assert_eq!(held(&run), [0, 0, 0, 0, 1, 1, 0, 0, 1]);
}

#[test]
fn a_vally_threshold_gates_the_weighted_mean_of_the_graders_scores() {
    let project = project();
    let marks = json!({"reason": "Four of five.", "score": 0.75, "cannot_tell": false});
    project.provider.set_judge(step(move |seen| {
        if seen.text().contains("It is polite") {
            return tool("StructuredOutput", marks.clone())(seen);
        }
        Provider::fair_judge(seen)
    }));
    let stimuli = json!([{
        "name": "one",
        "prompt": project.provider.prompt(vec![say("Sent.")]),
        "rubric": ["It is polite"],
        "graders": [
            {"type": "prompt"},
            grader("output-contains", json!({"substring": "sent"})),
            grader("output-contains", json!({"substring": "sent", "case_sensitive": true})),
            grader("file-exists", json!({"path": "unweighted"})),
        ],
    }]);
    let scoring = |threshold| json!({"threshold": threshold, "weights": {"prompt": 0.5, "output-contains": 0.5}});
    vally(&project, scoring(0.6), stimuli.clone());
    assert_eq!(project.json("run", 0).metric("score"), Some(0.625));

    vally(&project, scoring(0.7), stimuli);
    project.json("run", 1);
}

#[test]
fn a_judge_sees_a_file_whose_text_is_in_no_tool_call() {
    let project = project();
    let judged = grader(
        "prompt",
        json!({"prompt": "Pass if sum.txt has \"total 42\".", "evidence_context": {}}),
    );
    for (sum, exit_code) in [("6 * 7", 0), ("6 + 7", 1)] {
        let write = bash(&format!("echo total $(({sum})) > sum.txt"));
        let prompt = project.provider.prompt(vec![write]);
        waza(&project, json!({}), &prompt, json!({"graders": [judged]}));
        project.json("run", exit_code);
    }
}

#[test]
fn a_grader_that_cannot_be_honoured_stops_the_run_before_it_spends() {
    let project = project();
    let graders = json!([{"type": "completed"}, {"type": "pairwise"}]);
    vally(
        &project,
        json!(null),
        json!([{"name": "one", "prompt": "Chase it.", "graders": graders}]),
    );
    let run = project.json("run", 2);
    assert!(run.message("unsupported").contains("`pairwise`"));
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
fn tessl_scenarios_are_one_suite_that_is_scored_by_points_in_both_arms() {
    let project = project();
    let write = |name: &str, signed_points: u32| {
        let steps = vec![
            load(),
            write_reminder(),
            bash("cat inputs/open.csv terms.txt >> reminder.txt"),
        ];
        let task = format!(
            "{}\n\n===== FILE: terms.txt =====\nnet 30\n",
            project.provider.prompt(steps)
        );
        project.write(&format!("evals/{name}/task.md"), task);
        project.write(&format!("evals/{name}/inputs/open.csv"), "INV-7\n");
        let checklist = json!([
            {"name": "Signed", "description": "It has \"Accounts Receivable\"", "max_score": signed_points},
            {"name": "Inputs", "description": "It has \"INV-7\nnet 30\"", "max_score": 10},
            {"name": "Dated", "description": "It has \"1 May\"", "max_score": 90 - signed_points},
        ]);
        let criteria =
            json!({"context": "Reminders.", "type": "weighted_checklist", "checklist": checklist});
        project.write(&format!("evals/{name}/criteria.json"), criteria);
    };
    let score = |run: &CommandOutput, arm| (run.metric_of(arm, "score").unwrap() * 100.0).round();
    write("first", 80);
    write("second", 70);
    let run = project.json("run", 0);
    assert_eq!(run.json["suites"].as_array().unwrap().len(), 2);
    assert_eq!(
        [score(&run, "with_skill"), score(&run, "without_skill")],
        [85.0, 10.0]
    );
    assert_eq!(project.json("regrade", 0).figures(), run.figures());

    write("second", 10);
    assert_eq!(score(&project.json("run", 1), "with_skill"), 55.0);
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and Python"]
fn a_waza_task_is_forced_and_graded_in_a_sandbox() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write(
        &format!("{SKILL}/graders/check.sh"),
        "grep -q Sent && grep -q Receivable \"$WAZA_WORKSPACE_DIR/reminder.txt\"",
    );
    project.write("lists/wanted.txt", "Sent\n");
    let graders = json!([
        grader(
            "program",
            json!({"command": "grep", "args": ["-qFf", "lists/wanted.txt"]})
        ),
        grader(
            "program",
            json!({"command": "sh", "args": ["graders/check.sh"]})
        ),
        grader("code", json!({"assertions": ["output == 'Sent.'"]})),
        grader(
            "behavior",
            json!({"required_tools": ["bash"], "max_tokens": 1_000_000})
        ),
    ]);
    let prompt = project
        .provider
        .prompt(vec![write_reminder(), say("Sent.")]);
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 0)), [2, 1, 1, 1]);
}

#[test]
fn a_firing_grader_counts_for_the_gate_and_not_for_the_comparison() {
    let project = project();
    let prompt = project.provider.prompt(vec![say("Sent.")]);
    let graders = json!([
        grader("skill-invocation", json!({"required": [SKILL]})),
        grader("output-contains", json!({"substring": "sent"})),
    ]);
    vally(
        &project,
        json!(null),
        json!([{"name": "one", "prompt": prompt, "graders": graders}]),
    );
    let run = project.json("run --against without-skill", 1);
    assert_eq!(run.metric_of("with_skill", "pass_rate"), Some(0.0));
    assert_eq!(run.metric_of("without_skill", "pass_rate"), Some(1.0));
    assert_eq!(run.json["comparisons"][0]["delta"]["value"], 0.0);
    project
        .text("report", 1)
        .says("leave out the checks of firing");
}

#[test]
fn a_copied_folder_loses_its_snapshots_and_keeps_their_namesakes() {
    let project = project();
    for (path, text) in [
        ("config.json", "start"),
        ("expected/config.json", "answer"),
        ("same.txt", "same"),
    ] {
        project.write(&format!("{SKILL}/fixtures/{path}"), text);
    }
    let prompt = project.provider.prompt(vec![say("Done.")]);
    let files = json!([
        {"path": "config.json", "snapshot": "expected/config.json"},
        {"path": "same.txt", "snapshot": "same.txt"},
    ]);
    let graders = json!([
        grader(
            "file",
            json!({"must_exist": ["config.json"], "must_not_exist": ["expected/config.json"]})
        ),
        grader("diff", json!({"expected_files": files})),
    ]);
    let inputs = json!({"prompt": prompt, "context": {"fixture": "fixtures"}});
    let task = json!({"id": "two", "inputs": inputs, "graders": graders});
    project.write(&format!("{SKILL}/tasks/two.yaml"), task);
    waza(
        &project,
        json!({}),
        "",
        json!({"inputs": inputs, "graders": graders}),
    );
    assert_eq!(held(&project.json("run", 1)), [2, 2, 0, 2]);
}

#[test]
fn a_waza_program_starts_outside_the_workspace() {
    let project = project();
    project.write(&format!("{SKILL}/graders/banned.txt"), "Done\n");
    project.write(&format!("{SKILL}/graders/ok.sh"), "exit 0");
    project.write(
        &format!("{SKILL}/graders/clean.sh"),
        format!("! grep -qFf {SKILL}/graders/banned.txt"),
    );
    let prompt = project.provider.prompt(vec![say("Done.")]);
    let program = |args| grader("program", json!({"command": "sh", "args": args}));
    let graders = [
        with_keys(
            program(json!(["-c", format!("sh {SKILL}/graders/ok.sh")])),
            json!({"name": "ok"}),
        ),
        program(json!([format!("{SKILL}/graders/clean.sh")])),
    ];
    waza(&project, json!({}), &prompt, json!({"graders": graders}));
    assert_eq!(held(&project.json("run", 1)), [1, 0]);
}

#[test]
fn tags_choose_among_the_cases_of_one_suite() {
    let project = project();
    let prompt = project.provider.prompt(vec![say("Sent.")]);
    let says = |text| [grader("output-contains", json!({"substring": text}))];
    let stimuli = json!([
        {"name": "one", "prompt": prompt, "tags": {"tier": "smoke"}, "graders": says("sent")},
        {"name": "two", "prompt": prompt, "tags": {"tier": "full"}, "graders": says("paid")},
    ]);
    vally(&project, json!({"threshold": 0.5}), stimuli);
    assert_eq!(project.json("run", 0).metric("score"), Some(0.5));
    assert_eq!(
        project.json("run --tags smoke", 0).metric("score"),
        Some(1.0)
    );
    assert_eq!(
        project.json("run --exclude-tags smoke", 1).metric("score"),
        Some(0.0)
    );
}

#[test]
fn vally_knows_copilots_arguments_a_missing_folder_and_its_golden_files() {
    let project = project();
    project.write(&format!("{SKILL}/evals/golden.patch"), "answer");
    project.write(&format!("{SKILL}/evals/start.txt"), "start");
    let write = tool("Write", json!({"file_path": "a.txt", "content": "hello"}));
    let stimuli = json!([{
        "name": "one",
        "prompt": project.provider.prompt(vec![write]),
        "golden_patch": {"path": "golden.patch"},
        "environment": {"files": [{"src": ".", "dest": "."}]},
        "graders": [
            grader("tool-calls", json!({"required": [{"name": "create", "args": {"file_text": "hello"}}]})),
            grader("run-command", json!({"command": "false", "sub_path": "absent", "expected_exit_code": 1})),
            grader("file-exists", json!({"path": "golden.patch"})),
            grader("file-exists", json!({"path": "start.txt"})),
        ],
    }]);
    vally(&project, json!(null), stimuli);
    assert_eq!(held(&project.json("run", 1)), [1, 0, 0, 1]);
}
