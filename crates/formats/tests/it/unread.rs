//! Nothing that looks like a test is passed over in silence, and nothing else is taken for one.

use skilltrial_core::Code;
use skilltrial_formats::ReadResult;

use crate::support::*;

const REQUEST: &str = "Fill in this form for me";

fn unread(project: &ReadResult) -> Vec<&str> {
    let problems = project
        .problems
        .iter()
        .filter(|it| it.code == Code::UnreadTests);
    problems.map(|it| it.message.as_str()).collect()
}

#[test]
fn a_file_of_prompts_is_named_from_the_root_and_from_its_skill() {
    let files = [
        ("skills/pdf/evals/a.md", "# Form\n\n**Prompt:** PROMPT"),
        ("skills/pdf/tests/b.md", "## Should NOT trigger\r\n- PROMPT"),
        (
            "skills/pdf/tests/c.md",
            "| # | Query | Expected |\n| 1 | PROMPT | yes |",
        ),
        (
            "skills/pdf/evals/d.json",
            r#"{"groups": [{"items": [{"user_input": "PROMPT"}]}]}"#,
        ),
        ("skills/pdf/evals/queries.json", r#"["PROMPT"]"#),
        ("skills/pdf/evals/e.csv", "id,prompt\n1,PROMPT"),
        ("skills/pdf/evals/f.toml", "[[case]]\nprompt = \"PROMPT\""),
        (
            "skills/pdf/evals/g.yaml",
            "prompt: \"PROMPT\"\nvars: {{ a }\n",
        ),
        ("tests/triggering/prompts/pdf.txt", "PROMPT"),
        ("skills/pdf/tests/i.sh", "claude -p \"PROMPT\""),
        (
            "skills/pdf/evals/j.yaml",
            "tests: [{vars: {a: b}, assert: [{type: is-json}]}]",
        ),
        (
            "skills/pdf/evals/k.yaml",
            "input: {prompt: PROMPT}\nexpect: {must_contain: [a]}",
        ),
        (
            "tests/pdf/h.test.ts",
            "const shouldTriggerPrompts: string[] = [\n  \"PROMPT\",\n];",
        ),
    ];
    for (path, text) in files {
        let repo = Repo::with_skill();
        repo.skill("skills/docx")
            .write(path, text.replace("PROMPT", REQUEST));
        let name = path.rsplit('/').next().unwrap();
        for named in [".", "skills/pdf"] {
            let project = repo.read(&[named]);
            assert!(
                matches!(unread(&project)[..], [only] if only.contains(name)),
                "{path} from {named}: {:?}",
                project.problems
            );
        }
        assert_eq!(faults(&repo.read(&["skills/docx"])), [""; 0], "{path}");
    }
}

#[test]
fn results_notes_and_a_programs_own_tests_are_not_taken_for_prompts() {
    let repo = Repo::with_skill();
    let prompt = format!("Prompt: {REQUEST}");
    repo.write("skills/pdf/evals/triggers.json", TRIGGERS)
        .write("skills/pdf/evals/README.md", &prompt)
        .write("skills/pdf/evals/results-march.md", &prompt)
        .write("skills/pdf/evals/judge_prompt.md", "Grade the reply.")
        .write("skills/pdf/evals/run.py", "prompt = case['prompt']")
        .write(
            "skills/pdf/evals/last.json",
            format!(r#"[{{"ask": {{"prompt": "{REQUEST}"}}, "passed": true}}]"#),
        )
        .write("skills/pdf/references/examples.md", &prompt)
        .skill("skills/unit-testing")
        .write("skills/unit-testing/notes.md", &prompt)
        .write("app/tests/test_chat.py", format!("prompt = '{REQUEST}'"))
        .write("app/tests/search.json", r#"{"query": "select a from b"}"#);
    assert_eq!(faults(&repo.read(&[])), [""; 0]);
}

#[test]
fn a_second_list_is_read_or_named() {
    let repo = Repo::with_skill();
    let project = repo.file(
        "skills/pdf/evals/all.json",
        r#"{"output_evals": [{"prompt": "Fill it", "expected_behaviors": ["It is filled"]}],
            "trigger_evals": {"should_trigger": ["Sign it"], "should_not_trigger": ["Book a room"],
                              "unsure_prompts": ["Is this one a form"]},
            "later": [{"prompt": "Merge these two files"}],
            "_notes": [{"prompt": "Not meant to run"}]}"#,
    );
    assert_eq!(ids(&project), ["pdf/all-triggers", "pdf/all"]);
    assert_eq!(faults(&project), ["unread-tests:3", "unread-tests:4"]);
}

#[test]
fn another_runners_files_cost_one_warning_unless_they_lie_with_a_skill() {
    let foreign = "prompt: Count the files\nchecks: [{type: max_turns, value: 3}]";
    for skills in [&["skills/pdf"][..], &["skills/pdf", "skills/docx"]] {
        let repo = Repo::new();
        for skill in skills {
            repo.skill(skill);
        }
        repo.write("lab/probe/tests/one.yaml", foreign)
            .write("lab/probe/tests/two.yaml", foreign)
            .write("lab/other/evals/evals.json", r#"{"model": "x"}"#);
        let project = repo.read(&[]);
        assert_eq!(faults(&project), ["unread-tests:0"]);
        assert!(unread(&project)[0].contains("two.yaml"));

        repo.write("evals/pdf/own.yaml", foreign);
        assert!(repo.read(&[]).problems.iter().any(|it| it.is_error()));
    }
}

#[test]
fn a_file_with_a_list_for_each_skill_gives_each_its_own() {
    let repo = Repo::with_skill();
    let lists = |request| {
        format!(r#"{{"should_trigger": ["{request}"], "should_not_trigger": ["Book a room"]}}"#)
    };
    let file = format!(
        r#"{{"pdf": {}, "docx": {}, "gone": {}}}"#,
        lists("Sign it"),
        lists("Type it"),
        lists("Sum it")
    );
    repo.skill("skills/docx").write("tests/routing.json", file);
    let project = repo.read(&[]);
    assert_eq!(ids(&project), ["pdf/routing", "docx/routing"]);
    assert_eq!(faults(&project), ["unread-tests:1"]);
    let named = repo.read(&["skills/docx"]);
    assert_eq!(
        (ids(&named), &*named.suites[0].cases[0].prompt),
        (vec!["docx/routing"], "Type it")
    );
}

#[test]
fn a_task_that_names_several_skills_runs_with_them_all_and_each_points_to_it() {
    let repo = Repo::with_skill();
    let task = r#"{"skills": ["pdf", "docx"], "query": "Convert it", "expected_behavior": ["It converts"]}"#;
    repo.skill("skills/docx")
        .write("eval/scenarios/convert.json", task);
    assert_eq!(offered(&sound(repo.read(&[])).installs), ["pdf", "docx"]);
    assert_eq!(faults(&repo.read(&["skills/pdf"])), ["unread-tests:0"]);
}

#[test]
fn labels_in_words_are_found_from_the_root() {
    let repo = Repo::with_skill();
    let rows = r#"{"prompt": "Sign it", "expected": "invoke"}
{"prompt": "Book a room", "expected": "do_not_invoke"}"#;
    repo.write("skills/pdf/evals/rows.jsonl", rows);
    let labels = Vec::from_iter(
        sound(repo.read(&[]))
            .cases
            .iter()
            .map(|it| it.should_trigger()),
    );
    assert_eq!(labels, [Some(true), Some(false)]);
}

#[test]
fn a_template_inside_a_skill_is_no_skill() {
    let repo = Repo::with_skill();
    repo.skill("skills/pdf/assets/starter")
        .skill("skills/pdf/template")
        .skill("skills/pdf/skills/signing");
    let skills = repo.read(&[]).skills;
    assert_eq!(
        Vec::from_iter(skills.iter().map(|it| &it.name)),
        ["pdf", "signing"]
    );
    assert_eq!(repo.read(&["skills/pdf/template"]).skills.len(), 1);
}
