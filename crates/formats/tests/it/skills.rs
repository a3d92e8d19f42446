use serde_json::json;
use skilltrial_formats::frontmatter::Placement;
use skilltrial_formats::{Frontmatter, read_installs};

use crate::support::*;

#[test]
fn a_skill_is_read_as_leniently_as_claude_code_reads_it() {
    let repo = Repo::new();
    for (frontmatter, name, description) in [
        ("name: a\ndescription: >-\n  Two\n  lines", "a", "Two lines"),
        (
            "name: a\ndescription: Use when: forms",
            "a",
            "Use when: forms",
        ),
        (
            "description: `pdf` helper\nmetadata:\n\tauthor: x",
            "folder",
            "`pdf` helper",
        ),
        ("name: a\ndescription: \"never closed", "folder", ""),
    ] {
        let project = repo.file("folder/SKILL.md", format!("---\n{frontmatter}\n---\nBody"));
        assert_eq!(
            (&*project.skills[0].name, &*project.skills[0].description),
            (name, description)
        );
        assert_eq!(faults(&project), [""; 0]);
    }
}

#[test]
fn keys_that_change_a_trial_are_read() {
    let text = "\u{feff}---\r\nname: a\r\ndescription: d\r\ndisable-model-invocation: yes\r\npaths: ['*.pdf']\r\n\
                allowed-tools: Bash(git add:*, x) Read,Grep\r\nhooks: {Stop: []}\r\n---\r\nBody";
    let skill = Repo::new().file("a/SKILL.md", text).skills.remove(0);
    assert_eq!(
        (skill.model_invocable, skill.path_gated, skill.has_hooks),
        (false, true, true)
    );
    assert_eq!(skill.allowed_tools, ["Bash(git add:*, x)", "Read", "Grep"]);
    assert_eq!((skill.source.line, skill.text.as_str()), (Some(3), text));
}

#[test]
fn the_view_keeps_what_was_written_beside_what_was_understood() {
    let view = Frontmatter::parse(
        "\u{feff}---\r\nname: a\r\ndescription: Use when: forms\r\n---\r\nBody\r\n",
    );
    assert_eq!(
        (view.has_bom, view.has_crlf, view.placement),
        (true, true, Placement::Top)
    );
    assert_eq!(view.fault.as_ref().map(|fault| fault.line), Some(3));
    let key = view.key("description").unwrap();
    assert_eq!(
        (key.line, &*key.written, &key.value),
        (3, "Use when: forms", &Some(json!("Use when: forms")))
    );
    assert_eq!((&*view.body, view.body_line), ("Body\r\n", 5));

    assert_eq!(
        Frontmatter::parse("---\nname: a\nname: b\n---\n")
            .fault
            .unwrap()
            .line,
        3
    );
    assert_eq!(
        Frontmatter::parse("\n---\nname: a\n---\n").placement,
        Placement::Late(2)
    );
    assert_eq!(
        Frontmatter::parse("---\nname: a\n").placement,
        Placement::Unclosed
    );
    assert_eq!(
        Frontmatter::parse("# Title\n---\nText\n---\n").placement,
        Placement::Absent
    );
}

#[test]
fn a_skill_a_plugin_and_a_bare_folder_all_install() {
    let repo = Repo::new();
    repo.write(
        "p/.claude-plugin/plugin.json",
        r#"{"name": "team", "skills": ["./extra"]}"#,
    )
    .write("p/hooks/hooks.json", "{}")
    .skill("p/skills/a")
    .skill("p/skills/b")
    .skill("p/extra/c")
    .skill("unnamed/skills/d");
    let installs = |path| read_installs(&repo.path(path)).0;
    assert_eq!(offered(&installs("p")), ["team:c", "team:a", "team:b"]);
    assert!(installs("p")[0].has_hooks());
    assert_eq!(offered(&installs("p/skills")), ["a", "b"]);
    assert_eq!(offered(&installs("p/skills/a")), ["a"]);
    assert_eq!(offered(&installs("unnamed")), ["unnamed:d"]);
    assert_eq!(
        read_installs(&repo.path("p/hooks")).1[0].code.name(),
        "no-skill"
    );
    assert_eq!(
        read_installs(&repo.path("absent")).1[0].code.name(),
        "no-such-path"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_lower_case_skill_file_is_explained() {
    assert_eq!(
        faults(&Repo::new().write("a/skill.md", "").read(&["a"])),
        ["misnamed-skill-file:0"]
    );
}
