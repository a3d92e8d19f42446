use serde_json::{Value, json};
use skilltrial_core::Problem;

use crate::support::{codes, evals, faults, good_skill, lint_and_read, lint_files, tells_apart};

fn lint_case(case: Value) -> Vec<Problem> {
    lint_files(&[
        ("paperwork/evals/evals.json", &evals(case)),
        ("paperwork/evals/files/sales.csv", "a,b"),
    ])
}

fn lint_task(prompt: &str, criterion: &str) -> Vec<Problem> {
    let task = format!(
        "task_id: t\ndescription: d\ninitial_prompt: {prompt}\nsandbox:\n  template_sources:\n  \
         - {{type: starter_files, files: [{{path: app.py, content: 'print(1)'}}]}}\n\
         success_criteria:\n- {{description: c, {criterion}}}\n"
    );
    lint_files(&[("task.yaml", &task)])
}

fn lint_grader(prompt: &str, grader: &str) -> Vec<Problem> {
    let case = format!(
        "schema_version: '1.1'\nname: c\nexecution: {{prompt: {prompt}}}\ngraders:\n- {{name: g, {grader}}}\n"
    );
    lint_files(&[("paperwork/evals/c/case.yaml", &case)])
}

#[test]
fn a_check_in_words_names_something() {
    let checked = |statement| {
        lint_case(json!({ "id": 1, "prompt": "Draft a lease", "expectations": [statement] }))
    };
    for vague in [
        "The output is good",
        "Works as expected.",
        "The response is high quality and well formatted",
    ] {
        tells_apart(
            "vague-check",
            checked(vague),
            checked("The rent is calculated correctly"),
        );
    }
}

#[test]
fn a_check_must_be_able_to_fail() {
    let command = |command| lint_task("Do it", &format!("type: run_command, command: '{command}'"));
    for (always, sometimes) in [
        ("pytest || true", "pytest && true"),
        ("pytest; echo done", "pytest || exit 1; echo done"),
        ("true", "echo a | grep b"),
    ] {
        tells_apart("cannot-fail", command(always), command(sometimes));
    }
    let pattern = |pattern| lint_grader("Do it", &format!("type: regex, pattern: '{pattern}'"));
    tells_apart("cannot-fail", pattern(r"\w+"), pattern(r"\d+ pages"));
    tells_apart("cannot-fail", pattern("total|"), pattern("^(?!.*password)"));
}

#[test]
fn a_check_must_be_able_to_pass() {
    let excluding = |text| {
        lint_task(
            "Do it",
            &format!("type: file_check, path: a, includes: [total], excludes: [{text}]"),
        )
    };
    tells_apart("cannot-pass", excluding("total"), excluding("subtotal"));
    let without = |tool| {
        lint_grader(
            &format!("Do it, disallowed_tools: [{tool}]"),
            "type: tool_used, tool: Bash",
        )
    };
    tells_apart("cannot-pass", without("Bash"), without("Write"));
}

#[test]
fn doing_nothing_must_not_pass() {
    let including = |text| {
        lint_task(
            "Do it",
            &format!("type: file_check, path: app.py, includes: ['{text}']"),
        )
    };
    tells_apart("idle-passes", including("print"), including("print(2)"));
    let exists = |path| lint_task("Do it", &format!("type: file_exists, path: {path}"));
    tells_apart("idle-passes", exists("app.py"), exists("new.py"));
    assert_eq!(faults(&exists("app.py")), ["idle-passes"]);
    let forbids = lint_task("Do it", "type: command_not_executed, command_pattern: rm");
    assert_eq!(faults(&forbids), [""; 0]);
}

#[test]
fn a_prompt_keeps_the_answer_to_itself() {
    let asked = |prompt| lint_grader(prompt, "type: regex, pattern: Canberra");
    tells_apart(
        "answer-in-prompt",
        asked("Is Canberra the capital"),
        asked("Name the capital"),
    );

    let classify = "type: classification_match, path: out.txt, expected_label: spam, allowed_labels: [spam, ham]";
    tells_apart(
        "answer-in-prompt",
        lint_task("Label this spam", classify),
        lint_task("Is it spam or ham", classify),
    );

    let expecting = |prompt| {
        lint_case(
            json!({ "id": 1, "prompt": prompt, "expected_output": "Rent rises 40 euros in May" }),
        )
    };
    tells_apart(
        "answer-in-prompt",
        expecting("Confirm that rent rises 40 euros in May"),
        expecting("When does rent rise?"),
    );
}

#[test]
fn a_prompt_leaves_the_method_to_the_skill() {
    let method = "Flatten every field, embed the fonts, stamp each page with the case number, compress the images \
                  and sign the archive with the office certificate.";
    let asked = |prompt: &str| {
        let case = evals(json!({ "id": 1, "prompt": prompt, "expectations": ["It is signed"] }));
        lint_files(&[
            ("paperwork/SKILL.md", &good_skill(method)),
            ("paperwork/evals/evals.json", &case),
        ])
    };
    tells_apart(
        "skill-in-prompt",
        asked(&format!("File my claim. {method}")),
        asked("Sign the archive and file my claim."),
    );
    tells_apart(
        "names-skill",
        asked("Use the `paperwork` skill"),
        asked("Do my paperwork"),
    );
}

#[test]
fn files_that_a_prompt_takes_for_granted_are_there() {
    let asked = |prompt| {
        lint_case(
            json!({ "id": 1, "prompt": prompt, "files": ["evals/files/sales.csv"], "expectations": ["Has a total"] }),
        )
    };
    for (absent, fine) in [
        (
            "Summarize costs.csv.",
            "Summarize sales.csv into report.md, then check report.md.",
        ),
        ("Open plan.pdf", "Explain a step, e.g. open plan.pdf"),
        ("Find the bug in ./my-repo", "Create a project in ./my-repo"),
        (
            "Review the attached `docs/plan.docx`",
            "Review my Node.js setup",
        ),
    ] {
        tells_apart("absent-input", asked(absent), asked(fine));
    }
}

#[test]
fn an_input_that_is_named_and_missing_is_one_fault() {
    let case = json!({ "id": 1, "prompt": "Summarize costs.csv.", "files": ["evals/files/costs.csv"], "expectations": ["Has a total"] });
    let (findings, unread) = lint_and_read(&[("paperwork/evals/evals.json", &evals(case))]);
    assert_eq!(
        (codes(&findings), codes(&unread)),
        (vec![], vec!["missing-file"])
    );
}
