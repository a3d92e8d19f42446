//! Drafting tests.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::scripts::*;
use crate::support::*;

const PROMPT: &str = "Chase the customer in ledger.csv and leave the letter in reminder.txt";

fn check(text: &str, kind: &str, path: &str, pattern: &str) -> Value {
    json!({"text": text, "category": "outcome", "type": kind, "path": path, "pattern": pattern})
}

fn task(prompt: &str, checks: Value) -> Value {
    json!({
        "name": "overdue",
        "type": "happy-path",
        "prompt": prompt,
        "expected_output": "A signed reminder.",
        "files": [{"path": "ledger.csv", "content": "Acme,120\n"}],
        "user_knows": ["Acme pays late."],
        "checks": checks,
    })
}

/// A skill with no tests, and a model that drafts one task that the skill passes.
pub fn project_to_design(setup: AgentSetup) -> (TestProject, ScriptedAuthor) {
    let project = TestProject::new(setup);
    let author = ScriptedAuthor::of(&project);
    let checks = json!([
        check(
            "It is signed",
            "file_contains",
            "reminder.txt",
            "Accounts Receivable"
        ),
        check("The letter says \"Please pay\"", "judge", "", ""),
    ]);
    author.in_turn(
        "persona",
        vec![json!({"persona": "A hurried bookkeeper.", "tasks": [task(PROMPT, checks)]})],
    );
    project.provider.script("About the ", vec![step(route)]);
    project
        .provider
        .script(PROMPT, vec![load(), write_reminder()]);
    (project, author)
}

fn saved(project: &TestProject, name: &str) -> Value {
    serde_json::from_str(&project.read(&format!("{SKILL}/evals/{name}.json"))).unwrap()
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn run_takes_a_bare_skill_to_a_verdict_with_only_the_agent() {
    let (project, author) = project_to_design(AgentSetup::Bubblewrap);
    project.skill("Handles dunning.", "", BODY);
    let run = project.json("run --yes --sample-per-stratum 1", 0);
    assert_eq!(run.counts(), [4, 0, 0]);
    assert_eq!(run.metric_of("without_skill", "score"), Some(0.5));
    assert!(
        run.stderr.find("of input ($").unwrap() < run.stderr.find("mapping the skill").unwrap()
    );
    assert_eq!(saved(&project, "triggers").as_array().unwrap().len(), 20);
    assert_eq!(author.asked("labels").len(), 1);
}

#[test]
fn run_drafts_nothing_unasked_or_in_ci() {
    let (mut project, author) = project_to_design(AgentSetup::Builtin);
    project.json("run", 2).problem("no-cases");
    project.env.insert("CI".into(), "true".into());
    project.json("run --yes", 2).problem("no-cases");
    assert!(author.asked("kind").is_empty());
}

#[test]
fn the_model_reads_what_the_skill_refers_to_and_its_drafts_are_marked() {
    let (project, author) = project_to_design(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "", &format!("{BODY} See references/tone.md."));
    project.write(
        &format!("{SKILL}/references/tone.md"),
        format!("Be firm, as in stages.md. {KEY}"),
    );
    project.write(&format!("{SKILL}/references/stages.md"), "THIRD-NOTICE");
    project.write(&format!("{SKILL}/diary.md"), "UNREFERRED");
    project.write(
        "wages/SKILL.md",
        "---\nname: wages\ndescription: Runs the payroll.\n---\nPay.\n",
    );
    author.on("labels", |asked| {
        labels(asked, |message| {
            message.contains("dunning") && !message.contains("qa1000x")
        })
    });
    let designed = project.text(&format!("design {SKILL} --yes"), 0);
    designed
        .says("phases Sign")
        .says("outcome code It is signed")
        .says("check the 1 marked ?");

    let asked = &author.asked("requests")[0];
    assert_contains_all(
        asked,
        &["THIRD-NOTICE", "wages: Runs the payroll.", "Deutsch"],
    );
    assert!(!asked.contains("UNREFERRED") && !asked.contains(KEY));
    let blind = &author.asked("labels")[0];
    assert!(!blind.contains("near-miss") && !blind.contains("should_trigger"));

    let requests = saved(&project, "triggers");
    let tasks = saved(&project, "evals");
    let requests = requests.as_array().unwrap();
    assert_eq!(
        requests
            .iter()
            .filter(|request| request["should_trigger"] == true)
            .count(),
        10
    );
    assert!(
        requests
            .iter()
            .chain([&tasks["evals"][0]])
            .all(|entry| entry["origin"] == "model-labelled")
    );
    let doubted = Vec::from_iter(
        requests
            .iter()
            .filter(|request| request["doubt"].is_string())
            .map(|request| &request["query"]),
    );
    assert_eq!(doubted, [&json!(request("dunning", 1000))]);
    let user = ["persona", "persona_modifications"].map(|key| &tasks["evals"][0][key]);
    assert_eq!(
        json!(user),
        json!(["A hurried bookkeeper.", ["Acme pays late."]])
    );
    let problems =
        project.json(&format!("lint --pedantic {SKILL}"), 0).json["problems"].to_string();
    assert!(
        !problems.contains("unread-check") && !problems.contains("not-applied"),
        "{problems}"
    );
}

#[test]
fn faulty_drafts_are_repaired_or_dropped() {
    let (project, author) = project_to_design(AgentSetup::Builtin);
    let sound = check("It is signed", "file_contains", "reminder.txt", "Accounts");
    let checks = json!([
        sound,
        check("Broken", "output_contains", "", "(oops"),
        check("Idle", "output_contains", "", ".*")
    ]);
    let mut escaping = task("Remind the customer in ../ledger.csv", json!([sound]));
    escaping["files"][0]["path"] = json!("../ledger.csv");
    let first = json!({"persona": "", "tasks": [task(PROMPT, checks.clone()), escaping]});
    let mended = task("Nudge whoever is late in ledger.csv", json!([sound]));
    let second = json!({"persona": "", "tasks": [task(PROMPT, checks), mended]});
    author.in_turn("persona", vec![first, second]);
    let faulty = [
        drafted(DESCRIPTION, true),
        drafted("Use the invoice-chaser skill on Acme", true),
        drafted(&request("payroll", 2), false),
        drafted(&request("payroll", 2), true),
    ];
    author.in_turn(
        "requests",
        vec![
            json!({"requests": faulty}),
            json!({"requests": [drafted(&request("dunning", 1), true)]}),
        ],
    );
    project
        .json("design --rows 2 --tasks 2 --yes", 0)
        .problem("draft-dropped");

    assert!(
        author.asked("persona")[1].contains("(oops")
            && author.asked("requests")[1].contains("names the skill")
    );
    let cases = project.json("list", 0).json["cases"].clone();
    let listed = Vec::from_iter(cases.as_array().unwrap().iter().map(|case| {
        (
            case["prompt"].as_str().unwrap(),
            case["checks"].as_u64().unwrap(),
        )
    }));
    let quiet = request("payroll", 2);
    let fires = request("dunning", 1);
    assert_eq!(
        listed,
        [
            (PROMPT, 1),
            ("Nudge whoever is late in ledger.csv", 1),
            (&quiet, 1),
            (&fires, 1)
        ]
    );
}

#[test]
fn a_silenced_finding_refuses_no_draft() {
    let (project, author) = project_to_design(AgentSetup::Builtin);
    project.configure(json!({"silence": ["names-skill"]}));
    let naming = "Use the invoice-chaser skill on Acme";
    let requests = [
        drafted(naming, true),
        drafted(&request("payroll", 1), false),
    ];
    author.in_turn("requests", vec![json!({"requests": requests})]);
    project.json("design --rows 2 --yes", 0);
    assert_eq!(saved(&project, "triggers")[0]["query"], naming);
}

#[test]
fn a_dataset_grows_in_balance_and_what_was_there_is_kept() {
    let (project, _) = project_to_design(AgentSetup::Builtin);
    let file = format!("{SKILL}/evals/queries.json");
    let own = r#"{"q": "Acme still owes us, nudge them", "should_trigger": true, "x": 1}"#;
    project.write(
        &file,
        format!("\u{feff}{{\"queries\": [\r\n  {own}\r\n]}}\r\n"),
    );
    let before = snapshot(&project);
    project.json("design --rows 200 --yes", 0);
    assert!(
        project
            .read(&file)
            .starts_with(&format!("\u{feff}{{\"queries\": [\r\n  {own},\r\n"))
    );
    let cases = project.json("list", 0).json["cases"].clone();
    let firing = cases
        .as_array()
        .unwrap()
        .iter()
        .filter(|case| case["should_trigger"] == true)
        .count();
    assert_eq!((cases.as_array().unwrap().len(), firing), (200, 100));
    assert_eq!(
        project.json("design --rows 200 --yes", 1).json["questions"],
        0
    );
    project.json("design --undo", 0);
    assert_eq!(snapshot(&project), before);
}

#[test]
fn nothing_is_saved_without_consent_and_nothing_is_paid_for_twice() {
    let (project, _) = project_to_design(AgentSetup::Builtin);
    let before = snapshot(&project);
    assert_eq!(project.json("design", 0).json["applied"], false);
    assert_eq!(snapshot(&project), before);
    let asked = project.provider.judge_requests().len();
    assert_eq!(project.json("design --yes", 0).json["applied"], true);
    assert_eq!(project.provider.judge_requests().len(), asked);
    project.json("design --undo", 0);
    assert_eq!(snapshot(&project), before);
    project.json("design --undo", 2).problem("nothing-to-undo");
    project.json("design --fresh", 0);
    assert_eq!(project.provider.judge_requests().len(), 2 * asked);
}

#[test]
fn a_malformed_reply_is_retried_then_reported() {
    let (project, author) = project_to_design(AgentSetup::Builtin);
    let before = snapshot(&project);
    author.in_turn("requests", vec![json!({"requests": "many"})]);
    project.json("design --yes", 3).problem("unusable-reply");
    assert_eq!(
        (author.asked("requests").len(), snapshot(&project)),
        (3, before)
    );
    // The next start asks for the requests again, and for nothing before them.
    let author = ScriptedAuthor::of(&project);
    project.json("design --yes", 0);
    assert!(author.asked("kind").is_empty());
}

#[test]
fn outputs_suggest_checks_that_a_regrade_applies() {
    let (project, author) = project_to_design(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Please pay\""],
    );
    project.json("design --from-run", 2).problem("no-such-run");
    project.json("run", 0);
    let suggest = |check| json!({"seen": "Only one was signed.", "check": check});
    let sound = check("It is signed", "file_contains", "reminder.txt", "Accounts");
    let broken = check("Broken", "output_contains", "", "(");
    author.in_turn(
        "suggestions",
        vec![json!({"suggestions": [suggest(sound), suggest(broken)]})],
    );
    project
        .text("design --from-run --yes", 0)
        .says("1 check, model-labelled");
    assert_contains_all(
        &author.asked("suggestions")[0],
        &["Please pay. Accounts Receivable", "Please pay. me"],
    );
    assert_eq!(
        project
            .json("regrade", 0)
            .metric_of("without_skill", "score"),
        Some(0.5)
    );
}

#[test]
#[ignore = "needs util-linux's script"]
fn at_a_terminal_the_author_agrees_to_the_cost_and_edits_the_drafts() {
    let (mut project, _) = project_to_design(AgentSetup::Builtin);
    project
        .env
        .insert("EDITOR".into(), "sed -i s/qa1000x/EDITED/".into());
    let command = format!("'{}' design", env!("CARGO_BIN_EXE_skilltrial"));
    let mut script = Command::new("script");
    script
        .args(["-qec", &command, "/dev/null"])
        .current_dir(project.path(""))
        .env_clear()
        .envs(&project.env);
    let mut child = script
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(b"y\ne\ny\n").unwrap();
    CommandOutput::checked(child.wait_with_output().unwrap(), 0, "design")
        .says("Go ahead?")
        .says("Save these tests?");
    assert!(
        saved(&project, "triggers")[0]["query"]
            .as_str()
            .unwrap()
            .contains("EDITED")
    );
}
