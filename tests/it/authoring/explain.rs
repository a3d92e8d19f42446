//! Explaining a run.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::scripts::*;
use crate::support::*;

const INVENTED: &str = "words that nobody wrote";

/// A run with one missed request, and one task that is signed in every other trial.
pub fn project_to_explain(setup: AgentSetup) -> TestProject {
    let project = TestProject::new(setup);
    routed_triggers(&project, 1);
    let turn = AtomicUsize::new(0);
    let wavering = step(move |seen| {
        let signature = ["Accounts Receivable", "me"][turn.fetch_add(1, Ordering::SeqCst) % 2];
        bash(&format!(
            "printf 'Please pay. %s' '{signature}' > reminder.txt"
        ))(seen)
    });
    let check = json!({
        "text": "It is <b>signed</b> | dated",
        "type": "file_contains",
        "path": "reminder.txt",
        "value": "Accounts",
    });
    let prompt = project.provider.prompt(vec![load(), wavering]);
    let task = json!({"id": 1, "prompt": prompt, "assertions": [check]});
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [task]}),
    );
    let author = ScriptedAuthor::of(&project);
    author.in_turn("phases", vec![audit()]);
    author.in_turn("causes", vec![advice()]);
    project.json("run --against none --repeats 2 -j 1", 1);
    project
}

/// One of its quotes is invented.
fn audit() -> Value {
    let followed =
        |trial, quote| json!({"phase": 1, "trial": trial, "status": "followed", "quote": quote});
    let unstable =
        json!({"check": 1, "instruction": "Sign every  reminder", "why": "It does not say where."});
    json!({
        "phases": [followed(1, "'Accounts Receivable'"), followed(2, INVENTED)],
        "unstable": [unstable],
    })
}

/// Each of its three lists has one entry whose quote is invented.
fn advice() -> Value {
    let cause =
        |quote| json!({"requests": [1], "cause": "It lacks the trade's word.", "quote": quote});
    let script = |name, quote| {
        let seen_in = [1, 2].map(|attempt| json!({"attempt": attempt, "quote": quote}));
        json!({"name": name, "purpose": "Writes it.", "seen_in": seen_in})
    };
    let fix = |priority, old, new| {
        json!({
            "reason": "It wavers.",
            "priority": priority,
            "file": "SKILL.md",
            "old": old,
            "new": new,
        })
    };
    json!({
        "causes": [cause("overdue payments"), cause(INVENTED)],
        "scripts": [script("remind.sh", "printf 'Please pay."), script("ghost.sh", INVENTED)],
        "fixes": [
            fix("low", "", "```\n# Be brief."),
            fix("high", "Sign every", "At its end, sign every"),
            fix("high", INVENTED, "x"),
        ],
    })
}

fn has_every_part_and_only_true_quotes(project: &TestProject) {
    let report = project.text("report --explain", 1);
    for part in [
        "# invoice-chaser: broken",
        "### 1. High: SKILL.md:5 It wavers. ```diff -Sign every +At its end, sign every ```",
        "### 2. Low: at the end of SKILL.md It wavers. ````diff",
        r"| It is \<b\>signed\</b\> \| dated | ✓ ✗ | trial 2:",
        "| Sign (SKILL.md:5) | followed: “'Accounts Receivable'” | no verified answer |",
        "## Benchmark",
        "“Sign every reminder” (SKILL.md:5) | It does not say where.",
        "### Likely causes (model-written) - Request 1: It lacks the trade's word. The description says “overdue payments”.",
        "### remind.sh (model-written)",
        "could not be found: 4 remarks",
    ] {
        report.says(part);
    }
    assert!(!report.stdout.contains(INVENTED) && !report.stdout.contains("ghost.sh"));
    assert_eq!(
        project.read(".skilltrial/runs/latest/explanation.md"),
        report.stdout
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn the_signed_in_agent_explains_a_run() {
    has_every_part_and_only_true_quotes(&project_to_explain(AgentSetup::Bubblewrap));
}

/// The reply is model-written. A right answer about an absence was refused for lacking a quote.
#[test]
fn a_rule_that_forbids_something_needs_no_quote() {
    let project = project_to_explain(AgentSetup::Builtin);
    let avoided = |trial| json!({"phase": 1, "trial": trial, "status": "avoided", "quote": ""});
    let audit = json!({"phases": [avoided(1), avoided(2)], "unstable": []});
    let author = ScriptedAuthor::of(&project);
    author.in_turn("phases", vec![audit]);
    author.in_turn("causes", vec![advice()]);
    project
        .text("report --explain", 1)
        .says("| avoided what it forbids | avoided what it forbids |");
}

#[test]
fn a_failure_of_the_baseline_has_its_evidence_and_a_cost_by_list_prices_is_labelled() {
    let project = project_to_explain(AgentSetup::Builtin);
    let check = json!({"type": "command_succeeds", "command": "grep -q Accounts reminder.txt"});
    let prompt = project.provider.prompt(vec![load(), write_reminder()]);
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [{"prompt": prompt, "assertions": [check]}]}),
    );
    project.json("run --only tasks", 0);
    project
        .text("report --explain", 0)
        .says("· without_skill, trial 1: exit 1")
        .says("(estimated) |");
}

#[test]
fn it_is_paid_for_once_and_shows_the_change_since_the_last_iteration() {
    let project = project_to_explain(AgentSetup::Builtin);
    has_every_part_and_only_true_quotes(&project);
    let asked = project.provider.judge_requests().len();
    let document = project.json("report --explain", 1).json;
    assert!(
        document["explanation"]
            .as_str()
            .unwrap()
            .contains("No earlier run")
            && document["verdict"] == "fail"
    );
    assert!(
        project
            .text("report --explain --format html", 1)
            .stdout
            .contains("It does not say where.")
    );
    assert_eq!(project.provider.judge_requests().len(), asked);

    project.skill("Handles dunning.", "", BODY);
    project
        .text("report --explain", 1)
        .says("SKILL.md changed after this run");
    project.json("run --only triggers --repeats 2", 0);
    let report = project.text("report --explain", 0);
    report
        .says("# invoice-chaser: ready")
        .says("had no task tests")
        .says("| skill | 50% → 100% |")
        .says("Improved, 0/2 → 2/2");
}

#[test]
fn without_a_model_the_measured_parts_still_stand() {
    let project = project_to_explain(AgentSetup::Builtin);
    project.provider.set_judge(fail(401));
    let report = project.text("report --explain", 1);
    report
        .says("the model's parts are missing: login refused")
        .says("| ✓ ✗ |")
        .says("| missed | 2/2 |");
    assert!(!report.stdout.contains("## Fixes"));
}

#[test]
fn a_skill_that_takes_its_siblings_requests_is_not_ready() {
    let project = TestProject::new(AgentSetup::Builtin);
    routed_triggers(&project, 2);
    add_sibling(&project);
    project.skill("Handles dunning and any chargeback.", "", BODY);
    project.json("run", 1);
    project
        .json("report --explain", 2)
        .problem("several-skills");
    project
        .text(&format!("report --explain --skill {SKILL}"), 1)
        .says("# invoice-chaser: needs fixes");
}
