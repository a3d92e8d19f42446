//! `import` from folders and archives.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;

use super::{contents, inside, names, project, skill_text, zip_of};
use crate::support::{AgentSetup, DESCRIPTION, SKILL, TestProject, files_under};

fn with_zip(entries: &[(&str, &str)]) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    fs::write(project.path("../in.zip"), zip_of(entries)).unwrap();
    project
}

#[test]
fn an_import_replaces_nothing_unasked_and_saves_what_it_replaces() {
    let project = project();
    let original = contents(&project.path(SKILL));
    project.text("export -o ../in.zip", 0);
    project.text("import ../in.zip", 0).says("is already in");

    project.skill(DESCRIPTION, "", "Unsaved.");
    project.write(&inside("draft.md"), "unsaved");
    let unsaved = contents(&project.path(SKILL));
    project.text("import ../in.zip", 2).says("--replace");
    assert_eq!(contents(&project.path(SKILL)), unsaved);
    project
        .text("import ../in.zip --replace", 0)
        .says("what was there is version 1");
    assert_eq!(contents(&project.path(SKILL)), original);
    project.text("version restore 1", 0);
    assert_eq!(contents(&project.path(SKILL)), unsaved);
}

#[test]
fn a_replacement_brings_a_persona_a_support_file_and_the_removal_of_a_test() {
    let task = |user: &str| {
        format!(r#"{{"id": 1, "prompt": "Go", "user": "{user}", "assertions": ["Done"]}}"#)
    };
    let other = r#"{"id": 2, "prompt": "Stop", "assertions": ["Done"]}"#;
    let evals = |tasks: &[&str]| format!(r#"{{"evals": [{}]}}"#, tasks.join(","));
    let before = evals(&[&task("A clerk"), other]);
    for (file, after) in [
        ("evals/evals.json", evals(&[&task("A lawyer"), other])),
        ("evals/evals.json", evals(&[&task("A clerk")])),
        ("evals/check.sh", "new".to_owned()),
        ("evals/personas/new.md", "new".to_owned()),
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        for folder in ["pdf", "../new/pdf"] {
            project.write(&format!("{folder}/SKILL.md"), skill_text("pdf"));
            project.write(&format!("{folder}/evals/evals.json"), &before);
            project.write(&format!("{folder}/evals/check.sh"), "old");
        }
        project.write(&format!("../new/pdf/{file}"), &after);
        project.text("import ../new/pdf", 2);
        project
            .text("import ../new/pdf --replace", 0)
            .says("replaced");
        assert_eq!(project.read(&format!("pdf/{file}")), after);
    }
}

#[test]
fn a_lone_skill_file_replaces_only_that_file_where_the_skill_lies() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(".claude/skills/pdf/SKILL.md", skill_text("pdf"));
    project.write(".claude/skills/pdf/scripts/fill.sh", "true");
    let newer = skill_text("pdf") + "More.";
    let server = crate::workbench::server::Server::start(&project);
    let content = URL_SAFE.encode(&newer);
    let reply = server.ask(
        "POST /import",
        &format!("replace=on&file=SKILL.md&content={content}"),
    );
    assert!(
        reply.body.contains("Replaced pdf in .claude/skills/pdf"),
        "{}",
        reply.body
    );
    assert_eq!(project.read(".claude/skills/pdf/SKILL.md"), newer);
    assert_eq!(project.read(".claude/skills/pdf/scripts/fill.sh"), "true");
    assert!(!project.path("pdf").exists());

    project.write("../new/pdf.md", skill_text("pdf"));
    project
        .text("import ../new/pdf.md --replace", 0)
        .says("agents/pdf.md");
    project.write("../new/pdf/SKILL.md", skill_text("pdf"));
    project
        .text("import ../new/pdf", 0)
        .says("also in .claude/skills/pdf");
}

#[test]
fn a_repository_zip_gives_the_chosen_skill_with_its_tests_from_elsewhere() {
    let project = with_zip(&[
        ("kit-main/skills/pdf/SKILL.md", &skill_text("pdf")),
        ("kit-main/skills/pdf/style.md", "-> ../../style.md"),
        ("kit-main/.claude/skills/pdf", "-> ../../skills/pdf"),
        ("kit-main/skills/csv/SKILL.md", &skill_text("csv")),
        ("kit-main/style.md", "shared"),
        (
            "kit-main/evals/pdf/triggers.json",
            r#"[{"query": "Fill it", "should_trigger": true}]"#,
        ),
    ]);
    project
        .text("import ../in.zip", 2)
        .says("2 skills: csv, pdf");
    project
        .text("import ../in.zip --skill pfd", 2)
        .says("none is called `pfd`");
    project
        .text("import ../in.zip --skill pdf", 0)
        .says("imported pdf to pdf, with 1 trigger test");
    assert_eq!(
        names(&project.path("pdf")),
        ["SKILL.md", "evals/triggers.json", "style.md"]
    );
    project
        .text("import ../in.zip --all", 0)
        .says("imported csv")
        .says("pdf is already in");
}

#[test]
fn replacing_a_skill_does_not_double_its_tests_that_lie_elsewhere() {
    let project = with_zip(&[
        ("pdf/SKILL.md", &skill_text("pdf")),
        (
            "pdf/evals/triggers.json",
            r#"[{"query": "New", "should_trigger": true}]"#,
        ),
    ]);
    project.write("pdf/SKILL.md", skill_text("pdf"));
    project.write(
        "evals/pdf/triggers.json",
        r#"[{"query": "Old", "should_trigger": true}]"#,
    );
    let prompts = || {
        let listed = project.json("list pdf", 0);
        Vec::from_iter(
            listed.json["cases"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["prompt"].clone()),
        )
    };
    project
        .json("import ../in.zip --replace", 0)
        .problem("tests-replaced");
    assert_eq!(prompts(), ["New"]);
    project.text("version restore pdf 1", 0);
    assert_eq!(prompts(), ["Old"]);

    project.write(
        "evals/pdf/evals.json",
        r#"{"evals": [{"prompt": "A task", "expectations": ["Done"]}]}"#,
    );
    project
        .json("import ../in.zip --replace", 0)
        .problem("tests-beside");
    assert!(prompts().contains(&"A task".into()));
}

#[test]
fn a_zip_from_windows_or_macos_or_with_no_folder_is_read() {
    let text = skill_text("pdf");
    for entries in [
        [("pdf\\SKILL.md", &*text), ("pdf\\scripts\\a.py", "")].as_slice(),
        &[
            ("pdf/SKILL.md", &text),
            ("pdf/scripts/a.py", ""),
            ("__MACOSX/pdf/._SKILL.md", ""),
            ("pdf/.DS_Store", ""),
        ],
        &[
            ("SKILL.md", &text),
            ("./scripts/a.py", ""),
            (".git/config", ""),
        ],
    ] {
        let project = with_zip(entries);
        project.text("import ../in.zip", 0);
        assert_eq!(names(&project.path("pdf")), ["SKILL.md", "scripts/a.py"]);
    }
}

#[test]
fn a_source_does_not_choose_where_its_files_go() {
    let project = with_zip(&[("SKILL.md", &skill_text("../elsewhere"))]);
    assert_eq!(
        project.json("import ../in.zip", 0).json["imported"][0]["path"],
        "in"
    );

    let project = with_zip(&[
        (".claude/SKILL.md", &skill_text("pdf")),
        (".claude/settings.json", "{}"),
    ]);
    assert_eq!(
        project.json("import ../in.zip", 0).json["imported"][0]["path"],
        "pdf"
    );

    let project = with_zip(&[("src/SKILL.md", &skill_text("src"))]);
    project.write("src/main.py", "mine");
    project
        .json("import ../in.zip --replace", 2)
        .problem("in-the-way");
    assert_eq!(names(&project.path("src")), ["main.py"]);
}

#[test]
fn an_archive_that_leaves_its_folder_is_refused_whole() {
    let outside = tempfile::tempdir().unwrap();
    let absolute = outside.path().join("out.txt").display().to_string();
    for entry in [
        ("../out.txt", "x"),
        ("pdf/../../out.txt", "x"),
        ("pdf\\..\\..\\out.txt", "x"),
        (&absolute, "x"),
        ("pdf/link", "-> ../../out.txt"),
        ("pdf/link", &format!("-> {absolute}")),
    ] {
        let project = with_zip(&[("pdf/SKILL.md", &skill_text("pdf")), entry]);
        let before = files_under(&project.path(".."));
        project
            .json("import ../in.zip", 2)
            .problem("archive-escapes");
        assert_eq!(files_under(&project.path("..")), before, "{entry:?}");
    }
    assert!(files_under(outside.path()).is_empty());
}

#[test]
fn an_archive_that_expands_without_bound_is_refused() {
    // Each level of links doubles the one before.
    let links = (1..20).flat_map(|level| {
        ["a", "b"].map(|it| (format!("{level}/{it}"), format!("-> ../{}", level - 1)))
    });
    let (links, megabyte) = (Vec::from_iter(links), "0".repeat(1 << 20));
    let mut entries = vec![("0/data", megabyte.as_str())];
    entries.extend(
        links
            .iter()
            .map(|(name, target)| (name.as_str(), target.as_str())),
    );
    with_zip(&entries)
        .json("import ../in.zip", 2)
        .problem("too-large");

    let project = TestProject::new(AgentSetup::Builtin);
    for (stated, code) in [(1_u32 << 30, "too-large"), (10, "bad-archive")] {
        let mut bytes = zip_of(&[("data", &megabyte)]);
        let size = bytes
            .windows(4)
            .rposition(|it| it == b"PK\x01\x02")
            .unwrap()
            + 24;
        bytes[size..size + 4].copy_from_slice(&stated.to_le_bytes());
        fs::write(project.path("../in.zip"), bytes).unwrap();
        project.json("import ../in.zip", 2).problem(code);
    }
}

#[test]
fn other_sources_say_what_is_wrong() {
    let project = with_zip(&[("README.md", "nothing"), ("LICENSE", "")]);
    project.write("../in.tar.gz", "not a zip");
    for (source, code) in [
        ("../in.zip", "no-skill"),
        ("../in.tar.gz", "bad-archive"),
        ("missing", "no-such-source"),
    ] {
        project.json(&format!("import {source}"), 2).problem(code);
    }
}

#[test]
fn a_source_with_no_new_test_neither_doubles_nor_deletes_the_users() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        &format!("evals/{SKILL}/triggers.json"),
        r#"{"should_trigger": ["Chase Acme"]}"#,
    );
    project.text("export -o ../in.zip", 0);
    project.text("import ../in.zip", 0).says("is already in");
    project.skill(DESCRIPTION, "", "Edited.");
    project.text("import ../in.zip --replace", 0);
    assert_eq!(names(&project.path(SKILL)), ["SKILL.md"]);

    project.write(
        &inside("evals/more.json"),
        r#"{"should_trigger": ["Chase Bolt"]}"#,
    );
    fs::write(
        project.path("../in.zip"),
        zip_of(&[("SKILL.md", &skill_text(SKILL))]),
    )
    .unwrap();
    project
        .text("import ../in.zip --replace", 0)
        .says("with 1 trigger test");
    assert_eq!(names(&project.path(SKILL)), ["SKILL.md", "evals/more.json"]);
}
