use crate::support::{codes, good_skill, lint_skill, skill};

#[test]
fn each_fault_says_what_agents_see_and_its_offered_line_mends_it() {
    for (written, code, seen, offered) in [
        (
            "Reads: anything",
            "loose-frontmatter",
            "most agents list",
            r#""Reads: anything""#,
        ),
        (
            "`pdf` helper",
            "loose-frontmatter",
            "Claude Code reads it",
            r#""`pdf` helper""#,
        ),
        (
            "\"Reads forms",
            "broken-frontmatter",
            "Gemini CLI does",
            r#""Reads forms""#,
        ),
        (
            "\"Learn\" - then build",
            "broken-frontmatter",
            "as \"Title\"",
            r#""\"Learn\" - then build""#,
        ),
        (
            "'It's for forms'",
            "broken-frontmatter",
            "loses every field",
            r#""It's for forms""#,
        ),
        (
            "Reads\n  forms: all",
            "broken-frontmatter",
            "loses every field",
            r#""Reads forms: all""#,
        ),
        (
            "Reads\nall forms",
            "broken-frontmatter",
            "loses every field",
            r#""Reads all forms""#,
        ),
        (
            "Fixes bug #12 fast",
            "cut-value",
            "#12 fast",
            r#""Fixes bug #12 fast""#,
        ),
        (
            "[forms, scans]",
            "no-description",
            "do not list it",
            r#""[forms, scans]""#,
        ),
    ] {
        let others = "metadata:\n  author: me\n  version: one";
        let problems = lint_skill(&skill(
            &format!("description: {written}\n{others}"),
            "# Title",
        ));
        assert_eq!(codes(&problems), [code], "{written}");
        let problem = &problems[0];
        assert!(problem.message.contains(seen), "{problem:?}");
        assert_eq!(
            (problem.line, problem.remedy.clone()),
            (Some(3), Some(format!("Write:\ndescription: {offered}")))
        );
        assert_eq!(
            lint_skill(&skill(
                &format!("description: {offered}\n{others}"),
                "# Title"
            )),
            []
        );
    }
}

#[test]
fn a_frontmatter_out_of_place_is_one_fault() {
    let good = good_skill("# Title");
    for (text, seen) in [
        ("# Title".to_owned(), "as \"Title\""),
        (format!("\n{good}"), "as \"---\""),
        (good.replace("\n---", ""), "never closed"),
        (good.replace('\n', "\r"), "carriage return"),
    ] {
        let problems = lint_skill(&text);
        assert_eq!(codes(&problems), ["no-frontmatter"]);
        assert!(problems[0].message.contains(seen), "{problems:?}");
    }
}

#[test]
fn other_faults_of_syntax() {
    for (text, code) in [
        (format!("\u{feff}{}", good_skill("Body")), "byte-order-mark"),
        (
            skill("description: \"Forms --- fast\"", "Body"),
            "broken-frontmatter",
        ),
        (
            skill("description: One\ndescription: Two", "Body"),
            "loose-frontmatter",
        ),
        (
            skill("description: Forms\nmetadata:\n\tauthor: me", "Body"),
            "loose-frontmatter",
        ),
    ] {
        assert_eq!(codes(&lint_skill(&text)), [code], "{text}");
    }
}

#[test]
fn valid_yaml_in_any_style_is_quiet() {
    for text in [
        good_skill("Body\n\n---\nMore").replace('\n', "\r\n"),
        skill("description: >\n  Reads: forms #1\n  and C# files", "Body"),
        skill("# about\ndescription: Reads C# files. # reviewed", "Body"),
    ] {
        assert_eq!(lint_skill(&text), [], "{text}");
    }
}

#[test]
fn a_fault_inside_a_map_is_mended_without_flattening_it() {
    for (written, offered) in [
        ("words: [forms, @scan]", r#"words: ["forms", "@scan"]"#),
        ("@scope/tool: one", r#""@scope/tool": one"#),
        ("note: see: this", r#"note: "see: this""#),
    ] {
        let problems = lint_skill(&skill(
            &format!("description: Forms\nmetadata:\n  by: me\n  {written}"),
            "Body",
        ));
        assert_eq!(
            (problems[0].line, problems[0].remedy.clone()),
            (Some(6), Some(format!("Write:\n  {offered}")))
        );
    }
}

#[test]
fn a_no_break_space_is_named_since_it_cannot_be_seen() {
    let problems = lint_skill(&skill("description:\u{a0}Forms", "Body"));
    assert!(
        problems[0].message.contains("no-break space"),
        "{problems:?}"
    );
    assert_eq!(
        lint_skill(&skill("description: Formulaires\u{a0}:\u{a0}tous", "Body")),
        []
    );
}

#[test]
fn a_faulty_list_is_mended_as_a_list() {
    let keys = "description: Reads forms\ndependencies: [ray[data], pandas]";
    let problems = lint_skill(&skill(keys, "# Title"));
    let offered = "Write:\ndependencies: [\"ray[data]\", \"pandas\"]";
    assert!(
        problems
            .iter()
            .any(|it| it.remedy.as_deref() == Some(offered)),
        "{problems:?}"
    );
}
