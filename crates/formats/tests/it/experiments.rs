use skilltrial_core::Script;
use skilltrial_formats::{ReadRequest, ReadResult};

use crate::support::*;

const TASK: &str = r#"task_id: t
initial_prompt: Fill ${row.form} for {who}
agent: {model: task, system_prompt: Task}
run_limits: {max_turns: 5}
dataset: {rows: [{id: a, form: W-9}]}
sandbox: {template_sources: [{type: starter_files, files: [{path: task, content: ""}]}]}
pre_run: [{command: task}]
post_run: [{command: task}]
success_criteria: [{type: skill_triggered, skill_name: pdf, expected_skill: pdf}]
"#;

fn read(experiment: &str, overrides: &[&str]) -> ReadResult {
    let repo = Repo::with_skill();
    repo.write("task.yaml", TASK)
        .write("experiments/e.yaml", experiment)
        .write("experiments/text.txt", "From a file");
    skilltrial_formats::read(&ReadRequest {
        experiment: Some("experiments/e.yaml".into()),
        overrides: overrides.iter().map(|text| (*text).to_owned()).collect(),
        ..repo.request(&["task.yaml"])
    })
}

#[test]
fn layers_merge_in_coder_evals_order() {
    let experiment = r#"experiment_id: e
defaults:
  repeats: 2
  agent: {model: defaults, plugins: [{type: local, path: skills}]}
  run_limits: {max_turns: 1, max_usd: 2, turn_timeout: 20}
  template_sources: [{type: starter_files, files: [{path: defaults, content: ""}]}]
  pre_run: [{command: defaults}]
  post_run: [{command: defaults}]
variants:
  - variant_id: with
  - variant_id: without
    repeats: 4
    agent: {model: variant, plugins: [], system_prompt_file: text.txt}
    run_limits: {turn_timeout: 30}
    template_sources: [{type: starter_files, files: [{path: variant, content: ""}]}]
"#;
    let suite = sound(read(experiment, &["run_limits.turn_timeout=40"]));
    assert_eq!(
        suite
            .variants
            .iter()
            .map(|variant| &variant.name)
            .collect::<Vec<_>>(),
        ["with", "without"]
    );
    let (with, without) = (&suite.variants[0].suite, &suite.variants[1].suite);
    assert_eq!(
        (with.agent.model.as_deref(), without.agent.model.as_deref()),
        (Some("task"), Some("variant"))
    );
    assert_eq!(without.agent.system_prompt.as_deref(), Some("From a file"));
    assert_eq!((with.repeats, without.repeats), (Some(2), Some(4)));
    assert_eq!(
        (
            offered(&with.installs).len(),
            offered(&without.installs).len()
        ),
        (1, 0)
    );
    let limits = &without.limits;
    assert_eq!(
        (limits.max_turns, limits.max_usd, limits.timeout_seconds),
        (Some(5), Some(2.0), Some(40))
    );
    assert_eq!(
        destinations(&without.cases[0]),
        ["task", "defaults", "variant"]
    );
    let commands = |scripts: &[Script]| {
        scripts
            .iter()
            .map(|script| script.command.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        commands(&with.cases[0].workspace.setup),
        ["defaults", "task"]
    );
    assert_eq!(
        commands(&with.cases[0].workspace.teardown),
        ["task", "defaults"]
    );
    assert_eq!(
        (&without.cases[0].id, rules(&without.cases[0])),
        (&suite.cases[0].id, rules(&suite.cases[0]))
    );
}

#[test]
fn mutations_change_the_filled_prompt_in_order() {
    let experiment = r#"experiment_id: e
defaults:
  prompt_mutations: [{type: prefix, content: Please, separator: ": "}]
variants:
  - variant_id: plain
    agent: {plugins: [{type: local, path: skills}]}
  - variant_id: changed
    prompt_mutations:
      - {type: template, variables: {who: Ann}}
      - {type: replace, pattern: '(?P<letter>W)-(\d)', replacement: '\2/\g<letter>', regex: true}
      - {type: replace, pattern: Please, replacement: Now}
      - {type: suffix, content: Thanks}
  - variant_id: replaced
    initial_prompt_file: text.txt
"#;
    let suite = sound(read(experiment, &[]));
    let prompts: Vec<_> = suite
        .variants
        .iter()
        .map(|variant| &variant.suite.cases[0].prompt)
        .collect();
    assert_eq!(
        prompts,
        [
            "Please: Fill W-9 for {who}",
            "Now: Fill 9/W for Ann\n\nThanks",
            "From a file"
        ]
    );
    assert_eq!(suite.skill.unwrap().name, "pdf");
}

#[test]
fn faults_are_placed_in_the_experiment() {
    let experiment = r#"experiment_id: e
variants:
  - {variant_id: a, agent: {plugins: [{type: local, path: absent}]}}
  - {variant_id: a}
  - {variant_id: b, success_criteria: []}
  - {variant_id: c, prompt_mutations: [{type: replace, pattern: nowhere, replacement: x}]}
"#;
    let project = read(experiment, &[]);
    assert_eq!(
        faults(&project),
        [
            "unknown-key:5",
            "duplicate-id:4",
            "missing-file:3",
            "not-applied:6"
        ]
    );
    assert!(
        project
            .problems
            .iter()
            .all(|problem| problem.file.as_ref().unwrap().ends_with("e.yaml"))
    );
}
