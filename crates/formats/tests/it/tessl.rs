//! Tessl's scenarios.

use skilltrial_core::Input;

use crate::support::*;

const CRITERIA: &str = r#"{"context": "Forms.", "type": "weighted_checklist",
    "checklist": [{"name": "Signed", "description": "It is signed", "max_score": 60}]}"#;

fn repo() -> Repo {
    let repo = Repo::with_skill();
    for name in ["one", "two"] {
        repo.write(&format!("evals/{name}/criteria.json"), CRITERIA)
            .write(&format!("evals/{name}/task.md"), "Fill it.\r\n")
            .write(
                &format!("evals/{name}/scenario.json"),
                r#"{"description": "A form"}"#,
            );
    }
    repo
}

#[test]
fn any_file_of_a_scenario_stands_for_it_and_a_folder_of_them_is_one_suite() {
    let repo = repo();
    for (path, cases) in [
        (".", 2),
        ("evals/one", 1),
        ("evals/one/task.md", 1),
        ("evals/one/scenario.json", 1),
    ] {
        let project = repo.read(&[path]);
        assert_eq!(faults(&project), [""; 0], "{path}");
        let suite = sound(project);
        assert_eq!(
            (&*suite.id, suite.cases.len(), suite.answer_key.len()),
            ("pdf/evals", cases, 3 * cases)
        );
        let case = &suite.cases[0];
        assert_eq!(
            (&*case.prompt, case.expected_output.as_deref()),
            ("Fill it.", Some("Forms."))
        );
        assert_eq!(
            (&*case.checks[0].description, case.checks[0].weight),
            ("Signed: It is signed", 60.0)
        );
    }
}

#[test]
fn all_the_plugins_skills_are_installed_or_those_that_its_manifest_lists() {
    let repo = repo();
    repo.skill("skills/docx");
    let suite = sound(repo.read(&[]));
    assert_eq!(offered(&suite.installs), ["docx", "pdf"]);
    assert!(suite.skill.is_none());
    repo.write(
        "tile.json",
        r#"{"skills": {"docx": {"path": "skills/docx/SKILL.md"}}}"#,
    );
    assert_eq!(offered(&sound(repo.read(&[])).installs), ["docx"]);
}

#[test]
fn files_in_the_task_are_written_out_and_stay_in_the_prompt() {
    let repo = repo();
    let task = "Fill it.\n=== FILE: in/a.md ===\n# A\n===\n\n## Output\n=== END FILE ===\nSo.\n\
                ==== FILE: ../out ====\nx\n==== FILE: b.json ====\n\n```json\n{}\n```\nThanks.";
    let suite = sound(repo.file("evals/one/task.md", task));
    let case = &suite.cases[0];
    assert_eq!(case.prompt, task);
    assert_eq!(destinations(case), ["in/a.md", "b.json"]);
    let contents = case.workspace.inputs.iter().map(|input| match input {
        Input::Inline { content, .. } => content.as_str(),
        _ => "",
    });
    assert_eq!(
        Vec::from_iter(contents),
        ["# A\n===\n\n## Output\n", "{}\n"]
    );
}

#[test]
fn a_scenario_brings_its_fixtures_and_set_up_but_never_its_answers() {
    let repo = repo();
    repo.write("evals/one/setup.sh", "")
        .write("evals/app/a.txt", "");
    let scenario = r#"{"include": ["."], "fixtures": {"app": {"type": "directory", "path": "../app", "installPath": "src"}}}"#;
    let suite = sound(repo.file("evals/one/scenario.json", scenario));
    let workspace = &suite.cases[0].workspace;
    assert_eq!(destinations(&suite.cases[0]), ["src", "."]);
    assert!(
        matches!(&workspace.inputs[1], Input::Copy { ignore, .. } if ignore.contains(&"./criteria.json".into()))
    );
    assert_eq!(workspace.setup[0].command, r#"bash "$TASK_DIR"/setup.sh"#);
}

#[test]
fn faults_are_reported_where_they_are() {
    let files = [
        ("criteria.json", String::new(), "unread-tests:1"),
        (
            "scenario.json",
            r#"{"include": ["./absent"]}"#.to_owned(),
            "missing-file:1",
        ),
        ("task.md", " ".to_owned(), "bad-value:1"),
        ("criteria.json", CRITERIA.replace("60", "0"), "no-checks:1"),
        (
            "criteria.json",
            CRITERIA.replace("weighted_checklist", "ranking"),
            "bad-value:1",
        ),
        ("criteria.json", CRITERIA.replace("]}", ""), "bad-syntax:2"),
    ];
    for (name, text, fault) in files {
        assert_eq!(
            faults(&repo().write(&format!("evals/one/{name}"), text).read(&[])),
            [fault]
        );
    }
}

#[test]
fn an_inline_file_ends_where_it_must_and_a_doubt_is_reported() {
    let script = "echo a\n## Output the totals\necho b\n";
    let nested = "# A\n```sh\nls\n```\n";
    for (name, body, expected, is_doubtful) in [
        ("a.sh", script, script, false),
        ("a.json", "{}\n\n## Notes\nBe brief.", "{}\n", false),
        (
            "a.md",
            &format!("```markdown\n{nested}```\nThanks."),
            nested,
            false,
        ),
        (
            "a.md",
            "# A\n\n## Output Specification\nA file.",
            "# A\n",
            false,
        ),
        ("a.sh", "ls\n\n## Notes\nBe brief.", "ls\n", true),
        (
            "a.sh",
            "ls\n\n## Clean up\nrm a",
            "ls\n\n## Clean up\nrm a\n",
            true,
        ),
    ] {
        let project = repo().file(
            "evals/one/task.md",
            format!("Do it.\n=== FILE: {name} ===\n{body}"),
        );
        assert_eq!(faults(&project) == ["bad-value:2"], is_doubtful, "{body}");
        let suite = sound(project);
        let Input::Inline { content, .. } = &suite.cases[0].workspace.inputs[0] else {
            panic!("{name} is not written out");
        };
        assert_eq!(content, expected);
    }
}
