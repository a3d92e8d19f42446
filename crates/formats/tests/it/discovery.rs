use skilltrial_formats::{ReadRequest, read};

use crate::support::*;

#[test]
fn a_folder_gives_its_skills_and_the_files_shaped_like_tests() {
    let repo = Repo::with_skill();
    repo.skill("skills/docx")
        .write("skills/pdf/checks/anything.json", TRIGGERS)
        .write(
            "skills/pdf/assets/examples.json",
            r#"[{"input": "a", "expected_output": "b"}]"#,
        )
        .write("skills/pdf/node_modules/x/evals.json", TRIGGERS)
        .write("out/run.json", r#"{"manifest": {"plan_hash": "a"}}"#)
        .write("out/copy/evals.json", TRIGGERS)
        .write(
            "skilltrial-floors.json",
            r#"{"suites": {"pdf/anything": {"accuracy": 0.8}}}"#,
        )
        .write("package.json", r#"{"name": "x"}"#)
        .write("tsconfig.json", "{ // not JSON\n}")
        .write(
            "pdf-workspace/iteration-1/eval-0/eval_metadata.json",
            r#"{"prompt": "p", "assertions": []}"#,
        )
        .write(
            "evals/out.json",
            r#"{"results": [{"query": "q", "should_trigger": true, "trigger_rate": 1}]}"#,
        );
    let project = repo.read(&[]);
    assert_eq!(ids(&project), ["pdf/anything"]);
    assert_eq!(
        project
            .skills
            .iter()
            .map(|skill| &skill.name)
            .collect::<Vec<_>>(),
        ["docx", "pdf"]
    );
    assert_eq!(faults(&project), [""; 0]);
}

#[test]
fn a_catalogues_hidden_categories_are_searched() {
    let repo = Repo::new();
    repo.skill("skills/.curated/pdf").skill("skills/.trash/old");
    assert_eq!(repo.read(&[]).skills.len(), 1);
}

#[test]
fn a_named_file_must_be_a_test_file() {
    let repo = Repo::with_skill();
    assert_eq!(
        faults(&repo.file("package.json", r#"{"name": "x"}"#)),
        ["not-a-test-file:1"]
    );
    assert_eq!(
        faults(&repo.file("README.md", "# Hi")),
        ["not-a-test-file:1"]
    );
    assert_eq!(faults(&repo.file("empty.yaml", "")), ["not-a-test-file:1"]);
}

#[test]
fn a_broken_test_file_is_never_passed_over() {
    let repo = Repo::with_skill();
    repo.write(
        "skills/pdf/a.json",
        "[\n{\"query\": \"q\", \"should_trigger\": true},\n]",
    )
    .write("skills/pdf/b.yaml", "task_id: a\ninitial_prompt: a: b\n")
    .write("skills/pdf/evals/evals.json", "");
    assert_eq!(
        faults(&repo.read(&["."])),
        ["bad-syntax:2", "bad-syntax:2", "bad-syntax:1"]
    );
}

#[test]
fn datasets_and_fixtures_are_not_run_as_tests() {
    let repo = Repo::with_skill();
    repo.write(
        "evals/a-rows.json",
        r#"[{"id": "a", "prompt": "p", "should_trigger": true}]"#,
    )
    .write(
        "evals/z.yaml",
        "task_id: t\ninitial_prompt: ${row.prompt}\ndataset: {paths: [a-rows.json]}\n\
             success_criteria: [{type: file_exists, path: a}]",
    )
    .skill("skills/pdf/evals/samples/broken")
    .write("skills/pdf/evals/samples/broken/evals/evals.json", "{");
    let project = repo.read(&[]);
    assert_eq!((ids(&project), project.skills.len()), (vec!["t"], 1));
    assert_eq!(faults(&project), ["no-skill:1"]);
}

#[test]
fn a_skill_is_found_by_name() {
    let repo = Repo::with_skill();
    repo.skill(".claude/skills/local")
        .skill("../home/.claude/skills/personal")
        .skill("a/twin")
        .skill("b/twin");
    for name in ["pdf", "local", "personal"] {
        assert_eq!(repo.read(&[name]).skills[0].name, name);
    }
    assert_eq!(faults(&repo.read(&["twin"])), ["ambiguous-skill:0"]);
    assert_eq!(
        repo.read(&["pfd"]).problems[0].remedy.as_deref(),
        Some("Did you mean `pdf`?")
    );
}

#[test]
fn globs_expand_and_each_file_is_read_once() {
    let repo = Repo::with_skill();
    repo.write("skills/pdf/a/triggers.json", TRIGGERS)
        .write("skills/pdf/b/triggers.json", TRIGGERS);
    let project = repo.read(&["skills/**/*.json", "skills/pdf/a/triggers.json", "skills/*"]);
    assert_eq!(project.suites.len(), 2);
    assert_ne!(project.suites[0].id, project.suites[1].id);
    assert_eq!(faults(&repo.read(&["nothing/*.yaml"])), ["no-such-path:0"]);
}

#[test]
fn tests_outside_a_skill_are_paired_with_it() {
    let repo = Repo::with_skill();
    repo.skill("skills/docx")
        .write("testing/docx/evals/triggers.json", TRIGGERS)
        .write(
            "loose/stated.json",
            format!(r#"{{"skill_name": "pdf", "queries": {TRIGGERS}}}"#),
        )
        .write("loose/unknown.json", TRIGGERS);
    let project = repo.read(&[]);
    assert_eq!(ids(&project), ["pdf/stated", "docx/triggers"]);
    assert_eq!(faults(&project), ["unread-tests:0"]);
    assert_eq!(faults(&repo.read(&["loose/unknown.json"])), ["no-skill:1"]);
    assert_eq!(sound(repo.read(&["skills/pdf"])).id, "pdf/stated");

    let given = ReadRequest {
        skill: Some("skills/docx".into()),
        ..repo.request(&["loose/unknown.json"])
    };
    assert_eq!(offered(&sound(read(&given)).installs), ["docx"]);
    assert_eq!(sound(repo.read(&["skills/docx"])).id, "docx/triggers");
}

#[test]
fn the_only_skill_of_a_repository_gets_the_tests_beside_it() {
    let repo = Repo::with_skill();
    let project = repo
        .write("evals/triggers.json", TRIGGERS)
        .read(&["skills/pdf"]);
    assert_eq!(
        (ids(&project), faults(&project)),
        (vec!["pdf/triggers"], vec!["guessed-skill:1".to_owned()])
    );
}

#[test]
fn a_plugin_offers_all_its_skills_only_when_it_is_the_path() {
    let repo = Repo::new();
    repo.write("p/.claude-plugin/plugin.json", r#"{"name": "team"}"#)
        .skill("p/skills/pdf")
        .skill("p/skills/docx")
        .write("p/skills/pdf/evals/triggers.json", TRIGGERS);
    assert_eq!(
        offered(&sound(repo.read(&["p/skills/pdf"])).installs),
        ["team:pdf"]
    );
    assert_eq!(
        offered(&sound(repo.read(&["p"])).installs),
        ["team:docx", "team:pdf"]
    );
}

#[cfg(unix)]
#[test]
fn a_linked_skill_is_one_skill_and_a_loop_ends() {
    let repo = Repo::with_skill();
    repo.write(".claude/skills/.keep", "")
        .write("skills/pdf/evals/triggers.json", TRIGGERS);
    std::os::unix::fs::symlink(repo.path("skills/pdf"), repo.path(".claude/skills/pdf")).unwrap();
    std::os::unix::fs::symlink(repo.path(""), repo.path("skills/pdf/tests")).unwrap();
    let project = repo.read(&[]);
    assert_eq!(
        (project.skills.len(), ids(&project)),
        (1, vec!["pdf/triggers"])
    );
}
