use crate::support::{codes, good_skill, lint_files, lint_skill, skill, tells_apart};

#[test]
fn fields_are_held_to_the_specification() {
    let long = |length| "я".repeat(length);
    let described = |length| format!("description: {}", long(length));
    let with = |field: &str| format!("description: Forms\n{field}");
    for (code, faulty, sound) in [
        (
            "no-description",
            "license: MIT".to_owned(),
            with("license: MIT"),
        ),
        ("long-description", described(1025), described(1024)),
        (
            "angle-brackets",
            "description: Fills <form>".into(),
            "description: >\n  Fills".into(),
        ),
        (
            "cut-listing",
            with(&format!("when_to_use: {}", long(1529))),
            with(&format!("when_to_use: {}", long(1528))),
        ),
        (
            "misspelt-key",
            with("allowed_tools: Read"),
            with("allowed-tools: Read"),
        ),
        (
            "extra-key",
            with("version: 1"),
            with("metadata:\n  version: 1"),
        ),
        ("claude-only-key", with("model: opus"), with("version: 1")),
        (
            "bad-field",
            with(&format!("compatibility: {}", long(501))),
            with(&format!("compatibility: {}", long(500))),
        ),
        (
            "bad-field",
            with("user-invocable: never"),
            with("user-invocable: no"),
        ),
        (
            "loose-field",
            with("allowed-tools: [Read]"),
            with("allowed-tools: Read Bash(git:*)"),
        ),
        (
            "loose-field",
            with("metadata:\n  tags: [a]"),
            with("metadata:\n  tags: a"),
        ),
    ] {
        tells_apart(
            code,
            lint_skill(&skill(&faulty, "Body")),
            lint_skill(&skill(&sound, "Body")),
        );
    }
}

#[test]
fn a_name_is_present_well_formed_and_the_folders() {
    for (line, code) in [
        ("license: MIT", "no-name"),
        ("name: Paper Work", "bad-name"),
        ("name: paper--work", "bad-name"),
        (&format!("name: {}", "p".repeat(65)), "bad-name"),
        ("name: бумаги", "name-mismatch"),
    ] {
        let problems = lint_skill(&good_skill("Body").replace("name: paperwork", line));
        assert_eq!(codes(&problems), [code]);
        assert!(
            problems[0]
                .remedy
                .as_ref()
                .unwrap()
                .ends_with("\nname: paperwork")
        );
    }
    assert_eq!(lint_skill(&good_skill("Body")), []);
}

#[test]
fn a_body_is_neither_empty_nor_huge() {
    tells_apart(
        "empty-body",
        lint_skill(&good_skill("")),
        lint_skill(&good_skill("Body")),
    );
    let of_lines = |lines: usize| lint_skill(&good_skill(&"Line\n".repeat(lines - 5)));
    tells_apart("long-body", of_lines(501), of_lines(500));
}

#[test]
fn links_and_paths_lead_to_files() {
    let lint_body = |body: &str| {
        let files = [
            ("paperwork/references/My Guide.md", ""),
            ("paperwork/scripts/fill.py", ""),
        ];
        lint_files(&[
            files[0],
            files[1],
            ("paperwork/SKILL.md", &good_skill(body)),
        ])
    };
    let sound = "[a](references/My%20Guide.md#top) [b](https://example.com/a.md) [c](#top) [d](url) <me@example.com>\n\
                 `[e](gone.md)` `scripts/fill.py` `scripts/<name>.py` `src/main.rs` `assets/logo.png`\n\
                 ```\n[f](gone.md)\npython ${CLAUDE_SKILL_DIR}/scripts/fill.py\n```";
    assert_eq!(lint_body(sound), []);
    let link = tells_apart(
        "broken-link",
        lint_body("Intro\nRun [this](fill.py)."),
        lint_body(sound),
    );
    assert_eq!(
        (link.line, link.remedy.as_deref()),
        (Some(6), Some("Write scripts/fill.py instead."))
    );
    for body in [
        "Run `python scripts/gone.py`.",
        "```\nsh ${CLAUDE_SKILL_DIR}/gone.sh\n```",
        "[a](../other/SKILL.md)",
    ] {
        assert_eq!(codes(&lint_body(body)), ["broken-mention"], "{body}");
    }
}

#[test]
fn hiding_a_skill_takes_a_setting_for_each_agent() {
    let hidden = skill("description: Forms\ndisable-model-invocation: true", "Body");
    let claude = ("paperwork/SKILL.md", hidden.as_str());
    let codex = (
        "paperwork/agents/openai.yaml",
        "policy:\n  allow_implicit_invocation: false",
    );
    tells_apart(
        "half-hidden",
        lint_files(&[claude]),
        lint_files(&[claude, codex]),
    );
    tells_apart("half-hidden", lint_files(&[codex]), lint_files(&[]));
}

#[test]
fn skills_are_placed_where_agents_find_them_and_leave_each_other_room() {
    let good = good_skill("Body");
    let at = |path| lint_files(&[(path, &good)]);
    tells_apart(
        "nested-skill",
        at(".claude/skills/office/paperwork/SKILL.md"),
        at(".claude/skills/paperwork/SKILL.md"),
    );
    tells_apart(
        "shared-name",
        at("copy/SKILL.md"),
        at("old/paperwork/SKILL.md"),
    );

    let wordy = format!("---\ndescription: {}\n---\nBody", "word ".repeat(100));
    let library = |size| {
        let paths: Vec<String> = (0..size)
            .map(|number| format!("s{number}/SKILL.md"))
            .collect();
        lint_files(
            &paths
                .iter()
                .map(|path| (path.as_str(), wordy.as_str()))
                .collect::<Vec<_>>(),
        )
    };
    tells_apart("crowded-listing", library(25), library(10));
}
