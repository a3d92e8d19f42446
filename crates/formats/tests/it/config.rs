use skilltrial_core::{AgentKind, Gate, Metric, Purpose, Scope};

use crate::support::*;

#[test]
fn a_skills_settings_lie_over_the_projects() {
    let repo = Repo::with_skill();
    let text = r#"
agent: claude-code, codex
model: sonnet
judge-model: 4.10
jobs: 8
yes: on
run_dir: out
against: old/pdf
allow_tools: Bash(git add, git commit), Read
env: [TOKEN, {MODE: test}]
packages: [pypdf]
setup: make
silence: [unknown-key]
gates:
  recall.yes: 0.9
  score: 0.7
  per_case: {pass_rate: 0.5}
skills:
  pdf:
    jobs: 2
    network: false
    purpose: encoded-preference
    packages: {node: [pdf-lib]}
    gates: {triggers: {pass_rate: 1}}
"#;
    let project = repo
        .skill("old/pdf")
        .write("skilltrial.yaml", text)
        .read(&["skills/pdf"]);
    assert_eq!(faults(&project), [""; 0]);
    let (all, pdf) = (
        project.config.for_skill(None),
        project.config.for_skill(Some("pdf")),
    );
    let options = &pdf.options;
    assert_eq!(
        options.agent,
        Some(vec![AgentKind::ClaudeCode, AgentKind::Codex])
    );
    assert_eq!(
        (options.judge_model.as_deref(), options.yes),
        (Some("4.10"), Some(true))
    );
    assert_eq!(
        (all.options.jobs.unwrap().get(), options.jobs.unwrap().get()),
        (8, 2)
    );
    assert_eq!(
        (options.run_dir.clone(), options.against.as_deref()),
        (Some(repo.path("out")), repo.path("old/pdf").to_str())
    );
    assert_eq!(
        options.allow_tools.as_ref().unwrap(),
        &["Bash(git add, git commit)", "Read"]
    );
    assert_eq!(
        (&*options.env.as_ref().unwrap()[0], &*pdf.env_values["MODE"]),
        ("TOKEN", "test")
    );
    assert_eq!(
        (&*pdf.needs.python_packages[0], &*pdf.needs.node_packages[0]),
        ("pypdf", "pdf-lib")
    );
    assert_eq!(
        (&*pdf.needs.setup[0].command, pdf.needs.network),
        ("make", Some(false))
    );
    assert_eq!(
        (pdf.purpose, pdf.silence[0].name()),
        (Some(Purpose::EncodedPreference), "unknown-key")
    );
    assert_eq!(
        all.trigger_gates,
        [Gate::on_suite(Metric::Recall("yes".into()), 0.9)]
    );
    assert_eq!(pdf.trigger_gates, [Gate::on_suite(Metric::PassRate, 1.0)]);
    let per_case = Gate {
        scope: Scope::EveryCase,
        metric: Metric::PassRate,
        floor: 0.5,
    };
    assert_eq!(
        pdf.task_gates,
        [Gate::on_suite(Metric::Score, 0.7), per_case]
    );
}

#[test]
fn the_file_nearest_the_path_is_read() {
    let repo = Repo::with_skill();
    repo.write("skilltrial.yaml", "seed: 1")
        .write("skills/pdf/skilltrial.yaml", "seed: 2");
    assert_eq!(repo.read(&[]).config.project.options.seed, Some(1));
    assert_eq!(
        repo.read(&["skills/pdf"]).config.project.options.seed,
        Some(2)
    );
}

#[test]
fn every_fault_is_reported_and_the_rest_is_kept() {
    let text = "jobs: 0\nagent: claude\nrepeat: 3\nmin_pass_rate: 90\ngates: {recal.yes: 1}\nenv: [A=b]\nskills: {pfd: {seed: 2}}\nseed: 1";
    let project = Repo::with_skill().write("skilltrial.yaml", text).read(&[]);
    let mut found = faults(&project);
    found.sort();
    assert_eq!(
        found.join(" "),
        "bad-value:1 bad-value:2 bad-value:4 bad-value:6 unknown-key:3 unknown-metric:5 unknown-skill:7"
    );
    assert!(
        project
            .problems
            .iter()
            .any(|problem| problem.remedy.as_deref() == Some("Did you mean `repeats`?"))
    );
    assert_eq!(project.config.project.options.seed, Some(1));
}
