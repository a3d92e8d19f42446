//! A sub-agent, tested as a skill is.

use serde_json::{Value, json};

use crate::support::{AgentSetup, ScriptStep, TestProject, bash, step, tool};

const INSTRUCTIONS: &str = "Stamp every ledger as audited.";

fn write_auditor(project: &TestProject, file: &str) {
    project.write(
        file,
        format!(
            "---\nname: auditor\ndescription: |\n  Audits ledgers.\n\n  \
             - Use it for books.\n---\n{INSTRUCTIONS}\n"
        ),
    );
}

fn delegate(to: &str) -> ScriptStep {
    tool(
        "Agent",
        json!({"subagent_type": to, "description": "Audit", "prompt": "Go through the books."}),
    )
}

/// Only an agent that has the auditor's instructions stamps the ledger.
fn work() -> ScriptStep {
    step(|seen| {
        bash(if seen.text().contains(INSTRUCTIONS) {
            "echo audited > ledger.txt"
        } else {
            "true"
        })(seen)
    })
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_subagent_takes_trigger_tests() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    write_auditor(&project, "office/agents/audit.md");
    project.write(
        "office/.claude-plugin/plugin.json",
        json!({"name": "office"}),
    );
    let cases = [
        (vec![delegate("office:auditor")], true),
        (vec![delegate("nobody")], true),
        (vec![delegate("Explore")], false),
    ];
    let cases = cases.map(
        |(steps, label)| json!({"query": project.provider.prompt(steps), "should_trigger": label}),
    );
    project.write("office/evals/audit/triggers.json", Value::from_iter(cases));
    let run = project.json("run office/agents/audit.md", 1);
    assert_eq!(run.metric("recall.yes"), Some(0.5));
    assert_eq!(run.metric("recall.no"), Some(1.0));
    assert_eq!(
        run.json["setting"]["rehearsals"][0]["offers"],
        json!([{"skill": "auditor", "listed": "in_full"}])
    );
    assert_eq!(project.trials()[0]["result"]["ending"]["type"], "decided");
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_subagent_does_the_job_that_the_baseline_cannot() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    write_auditor(&project, ".claude/agents/auditor.md");
    project
        .provider
        .script("Go through the books.", vec![work()]);
    let hand_over = step(|seen| {
        if seen.text().contains(INSTRUCTIONS) {
            work()(seen)
        } else {
            delegate("auditor")(seen)
        }
    });
    let check = json!({"type": "file_contains", "path": "ledger.txt", "value": "audited"});
    let case = json!({
        "prompt": project.provider.prompt(vec![hand_over]),
        "assertions": [check, "It says \"Done\""],
    });
    project.write("evals/auditor/evals.json", json!({"evals": [case]}));
    let run = project.json("run .claude/agents/auditor.md --force-skill", 0);
    let rates =
        ["with_skill", "without_skill", "forced_skill"].map(|arm| run.metric_of(arm, "pass_rate"));
    assert_eq!(rates, [Some(1.0), Some(0.0), Some(1.0)]);
    assert_eq!(run.json["suites"][0]["firing"]["fired"], 1);
    let judged: Vec<_> = project
        .provider
        .judge_requests()
        .iter()
        .map(|seen| seen.text())
        .collect();
    assert!(judged.iter().any(|text| text.contains("audited")));
    assert!(judged.iter().all(|text| !text.contains("subagent_type")));
}

#[test]
fn a_subagent_is_found_like_a_skill_and_refused_where_it_cannot_run() {
    let project = TestProject::new(AgentSetup::Builtin);
    write_auditor(&project, "agents/auditor.md");
    project.write(
        "evals/auditor.json",
        json!([{"query": "Audit this.", "should_trigger": true}]),
    );
    for target in [
        "auditor",
        "agents/auditor.md",
        "evals/auditor.json --skill agents/auditor.md",
        "evals",
    ] {
        let run = project.json(&format!("list {target}"), 0);
        assert_eq!(run.json["skills"][0]["name"], "auditor");
        assert_eq!(run.json["cases"][0]["prompt"], "Audit this.");
    }
    project.json("run auditor", 2).problem("agent-cannot");
    project.write("agents/auditor.md", "---\nname: auditor\n---\nAudit.\n");
    project
        .json("run agents/auditor.md", 2)
        .problem("missing-key");
}
