//! Vally's suites.

use skilltrial_core::{Gate, Metric, Rule, SuiteKind};
use skilltrial_formats::ReadResult;

use crate::support::*;

const FILE: &str = "tests/office/pdf/eval.yaml";
const STIMULUS: &str = "stimuli:\n- name: a\n  prompt: Fill it\n  graders: [{type: completed}]\n";

fn read(text: &str) -> ReadResult {
    let repo = Repo::with_skill();
    repo.skill("skills/docx").file(FILE, text)
}

#[test]
fn a_suite_is_about_the_skill_that_its_folder_is_named_for() {
    let repo = Repo::with_skill();
    repo.skill("skills/docx").write(FILE, STIMULUS);
    for path in [".", FILE] {
        let suite = sound(repo.read(&[path]));
        assert_eq!(offered(&suite.installs), ["pdf"]);
        assert_eq!(
            (suite.limits.timeout_seconds, suite.defaults.repeats),
            (Some(120), 1)
        );
    }
}

#[test]
fn defaults_are_read_under_either_name_and_no_model_is_passed_on() {
    for (settings, seconds) in [
        ("config: {runs: 3, timeout: 45", 45),
        ("defaults: {runs: 3, timeout: 1.5m", 90),
    ] {
        let project = read(&format!(
            "{settings}, model: gpt-5, executor: copilot-sdk}}\n{STIMULUS}"
        ));
        assert_eq!(faults(&project), ["not-applied:1"]);
        let suite = sound(project);
        assert_eq!(
            (suite.repeats, suite.limits.timeout_seconds),
            (Some(3), Some(seconds))
        );
        assert_eq!((suite.agent.model, suite.agent.kind), (None, None));
    }
    assert!(sound(read(&format!("config: {{runs: 0}}\n{STIMULUS}"))).skip);
}

#[test]
fn a_stimulus_adds_to_a_named_environment() {
    let repo = Repo::with_skill();
    let project = "environments:\n  base:\n    skills: [skills]\n    files: [{src: data/a.txt, dest: .}]\n    \
                   commands: [one]\n    mcpServers: {books: {type: stdio, command: serve, timeout: 60s}}";
    repo.skill("skills/docx")
        .write(".vally.yaml", project)
        .write("data/a.txt", "");
    let text = format!(
        "environment: base\n{STIMULUS}  agent_environment: {{commands: [two], env: {{MODE: x}}}}"
    );
    let project = repo.file(FILE, text);
    assert_eq!(faults(&project), [""; 0]);
    let suite = sound(project);
    assert_eq!(offered(&suite.installs), ["docx", "pdf"]);
    assert_eq!(suite.skill.unwrap().name, "pdf");
    assert_eq!(destinations(&suite.cases[0]), ["a.txt"]);
    let setup = suite.cases[0].workspace.setup.iter();
    assert_eq!(Vec::from_iter(setup.map(|it| &it.command)), ["one", "two"]);
    assert_eq!(suite.agent.mcp_servers["books"]["command"], "serve");
    assert_eq!(suite.agent.env["MODE"], "x");
}

#[test]
fn a_grader_about_several_skills_passes_or_fails_as_one() {
    let routing = "scoring: {threshold: 0.8}\nstimuli:\n- name: a\n  prompt: Fill it\n  graders:\n  \
                   - {type: skill-invocation, config: {required: [pdf], disallowed: [docx]}}\n";
    let suite = sound(read(routing));
    assert_eq!(suite.kind, SuiteKind::Trigger);
    assert_eq!(offered(&suite.installs), ["pdf", "docx"]);
    assert_eq!(suite.gates, [Gate::on_suite(Metric::PassRate, 0.8)]);

    let suite = sound(read(&format!("{routing}  - {{type: completed}}")));
    assert!(matches!(&suite.cases[0].checks[0].rule, Rule::AllSteps(parts) if parts.len() == 2));
    assert_eq!(suite.gates, [Gate::on_suite(Metric::Score, 0.8)]);
}

#[test]
fn older_labels_are_checked() {
    for (label, fires) in [
        ("expect_activation: false", false),
        ("constraints: {expect_skills: [pdf]}", true),
    ] {
        let suite = sound(read(&format!("{STIMULUS}  {label}")));
        assert_eq!(labelled(&suite), [("Fill it", Some(fires))]);
    }
}

#[test]
fn what_cannot_be_honoured_is_said_at_its_line() {
    let endings = [
        ("  attachments: [a.png]", "unsupported:5"),
        ("  rubric: [It is polite]", "unread-check:5"),
        ("  constraints: {max_turns: 3}", "not-applied:5"),
        ("  environment: absent", "bad-value:5"),
        (
            "  environment: {files: [{src: ../../../../home, dest: .}]}",
            "path-escapes:5",
        ),
        (
            "- {name: a, prompt: p, graders: [{type: completed}]}",
            "duplicate-id:5",
        ),
        (
            "- {name: b, prompt: p, graders: [{type: panel}]}",
            "unsupported:5",
        ),
        (
            "- {name: b, prompt: p, graders: [{type: completed, turn: 1}]}",
            "unsupported:5",
        ),
        (
            "- {name: b, prompt: p, graders: [{type: tool-calls, config: {required: [{name: a, final: true}]}}]}",
            "unsupported:5",
        ),
        (
            "- {name: b, prompt: p, graders: [{type: wall-time, config: {max: soon}}]}",
            "bad-value:5",
        ),
        ("- {name: b, prompt: p}", "no-checks:5"),
        (
            "scoring: {threshold: 1, weights: {prompt: 1}}",
            "no-checks:2",
        ),
    ];
    for (ending, fault) in endings {
        assert_eq!(
            faults(&read(&format!("{STIMULUS}{ending}"))),
            [fault],
            "{ending}"
        );
    }
}

#[test]
fn a_star_forbids_every_skill() {
    let suite = sound(read(&format!(
        "{STIMULUS}  constraints: {{reject_skills: ['*']}}"
    )));
    let rule = &rules(&suite.cases[0])[1]["tool_calls"];
    assert_eq!(rule["calls"]["tool"], "Skill");
    assert_eq!(rule["count"]["max"], 0);
}

#[test]
fn parameters_come_from_the_suites_file_then_the_project_then_the_fallback() {
    let repo = Repo::with_skill();
    repo.write(
        ".vally.yaml",
        "params: {A: project, B: project, UNUSED: [1, 2]}",
    )
    .write("tests/office/pdf/eval.params.yaml", "params: {A: own}");
    let stimulus = STIMULUS.replace("Fill it", "Do ${A=x} ${B=x} ${C=x} $${HOME}");
    let suite = sound(repo.file(FILE, format!("defaults:\n  runs: ${{N=3}}\n{stimulus}")));
    assert_eq!(suite.cases.len(), 1);
    assert_eq!(suite.cases[0].prompt, "Do own project x ${HOME}");
    assert_eq!(suite.repeats, Some(3));

    let unset = read(&STIMULUS.replace("Fill it", "Do ${D}"));
    assert_eq!(faults(&unset), ["missing-key:3"]);
}

#[test]
fn lists_of_parameters_repeat_each_stimulus() {
    let repo = Repo::with_skill();
    let params = "params:\n  A: !zip [1, 2]\n  B: !zip [x, y]\n  C: [p, q]\n";
    repo.write("tests/office/pdf/eval.params.yaml", params);
    let suite = sound(repo.file(FILE, STIMULUS.replace("Fill it", "Do ${A}${B}${C}")));
    let prompts = Vec::from_iter(suite.cases.iter().map(|case| &*case.prompt));
    assert_eq!(prompts, ["Do 1xp", "Do 2yp", "Do 1xq", "Do 2yq"]);
    assert_eq!(suite.cases[0].id, "a [C=p, A=1, B=x]");
}

#[test]
fn a_misplaced_check_or_a_misspelt_key_is_an_error_and_another_key_is_not() {
    for (key, is_error) in [
        ("graders", true),
        ("defualts", true),
        ("owner", false),
        ("x-graders", false),
    ] {
        let project = read(&format!("{key}: [{{type: completed}}]\n{STIMULUS}"));
        assert_eq!(faults(&project), ["unknown-key:1"]);
        assert_eq!(project.problems[0].is_error(), is_error, "{key}");
    }
}

#[test]
fn the_note_on_models_comes_once_for_all_files() {
    let repo = Repo::with_skill();
    let text = format!("defaults: {{model: gpt-5}}\n{STIMULUS}");
    repo.write(FILE, &text).write("evals/pdf/eval.yaml", &text);
    let project = repo.read(&[]);
    assert_eq!(project.suites.len(), 2);
    assert_eq!(faults(&project), ["not-applied:1"]);
}
