use skilltrial_core::Severity::{self, Error, Note, Warning};

use crate::support::{good_skill, lint_files, severity_of, skill};

const CLAUDE: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "office"}"#);
const CODEX: (&str, &str) = (".codex-plugin/plugin.json", "{}");
const CURSOR: (&str, &str) = (".cursor-plugin/plugin.json", "{}");

fn severity(code: &str, text: &str, evidence: &[(&str, &str)]) -> Option<Severity> {
    let files = [&[("paperwork/SKILL.md", text)], evidence].concat();
    severity_of(code, &lint_files(&files))
}

#[test]
fn a_finding_is_as_grave_as_it_is_for_the_projects_agents() {
    let with = |field: &str| skill(&format!("description: Forms\n{field}"), "Body");
    let described = |text: &str| skill(&format!("description: {text}"), "Body");
    let named = |line| good_skill("Body").replace("name: paperwork", line);
    let [note, warning, error] = [Note, Warning, Error].map(Some);
    // With no evidence, for Claude Code alone, with Codex too, and with an agent that was not observed.
    for (code, text, expected) in [
        (
            "claude-only-key",
            with("model: opus"),
            [note, None, None, None],
        ),
        (
            "half-hidden",
            with("disable-model-invocation: true"),
            [note, None, warning, note],
        ),
        (
            "name-mismatch",
            named("name: forms"),
            [note, note, note, warning],
        ),
        (
            "bad-field",
            with("compatibility: [git]"),
            [note, note, note, warning],
        ),
        (
            "no-name",
            named("license: MIT"),
            [warning, note, note, warning],
        ),
        (
            "bad-name",
            named("name: Paper Work"),
            [error, warning, error, error],
        ),
        ("loose-frontmatter", described("Reads: all"), [warning; 4]),
        (
            "loose-frontmatter",
            with("description: Again"),
            [warning; 4],
        ),
        (
            "long-description",
            described(&"x".repeat(1100)),
            [error, note, error, error],
        ),
        ("long-description", described(&"x".repeat(1600)), [error; 4]),
        (
            "byte-order-mark",
            format!("\u{feff}{}", with("")),
            [warning, note, warning, warning],
        ),
    ] {
        let projects: [&[_]; 4] = [&[], &[CLAUDE], &[CLAUDE, CODEX], &[CLAUDE, CURSOR]];
        let found = projects.map(|evidence| severity(code, &text, evidence));
        assert_eq!(found, expected, "{code}");
    }
}

#[test]
fn manifests_folders_and_settings_are_evidence() {
    let text = skill("description: Forms\nargument-hint: file", "Body");
    for (evidence, is_for_claude) in [
        (CLAUDE, true),
        ((".claude-plugin/marketplace.json", "{}"), true),
        ((".claude/skills/paperwork/SKILL.md", text.as_str()), true),
        (("skilltrial.yaml", "agent: claude-code"), true),
        (
            (
                "skilltrial.yaml",
                "skills: {paperwork: {agent: claude-code}}",
            ),
            true,
        ),
        (("skilltrial.yaml", "agent: codex"), false),
        (
            ("other/.claude-plugin/plugin.json", r#"{"name": "other"}"#),
            false,
        ),
        ((".claude/settings.json", "{}"), false),
    ] {
        let found = severity("claude-only-key", &text, &[evidence]);
        assert_eq!(found.is_none(), is_for_claude, "{evidence:?}");
    }
}

#[test]
fn a_skill_at_the_root_of_a_repository_has_no_folder_name_and_no_outer_project() {
    let text = good_skill("Body").replace("name: paperwork", "name: forms\nmodel: opus");
    let clone = [CLAUDE, CURSOR, ("paperwork/.git/HEAD", "")];
    assert_eq!(severity("name-mismatch", &text, &clone), None);
    assert_eq!(severity("claude-only-key", &text, &clone), Some(Note));
}

#[test]
fn a_nested_skill_matters_where_an_agent_misses_it() {
    let good = good_skill("Body");
    let at = |paths: &[&str]| {
        let files = Vec::from_iter(paths.iter().map(|path| (*path, good.as_str())));
        severity_of("nested-skill", &lint_files(&files))
    };
    assert_eq!(
        at(&[".claude/skills/office/paperwork/SKILL.md"]),
        Some(Warning)
    );
    assert_eq!(
        at(&[".agents/skills/office/paperwork/SKILL.md"]),
        Some(Note)
    );
}
