use serde_json::json;
use skilltrial_core::{Problem, Severity};

use crate::support::{evals, faults, good_skill, lint_files, severity_of, tells_apart};

fn lint_body(body: &str) -> Vec<Problem> {
    lint_files(&[
        ("paperwork/SKILL.md", &good_skill(body)),
        ("paperwork/scripts/fill.py", ""),
        ("letters/references/tone.md", ""),
    ])
}

#[test]
fn a_path_in_an_example_need_not_exist() {
    for body in [
        "- **Examples**: `references/tax.md` for rates, `references/law.md` for rules",
        "Keep notes apart (e.g. `references/tax.md`).",
        "Add a helper such as `scripts/turn.py`.",
        "Link each source, like [the act](act.md).",
        "Tell them \"see [the guide](references/guide.md) first\".",
        "> Thanks! The report is [here](report.pdf).",
        "Save the list to `references/list.md`.",
        "Create `scripts/mine.py`.",
        "Read `references/local.md` if it exists.",
        "See `references/tone.md` of the letters skill.",
        "See [it](references/your-topic.md).",
        "```sh\npython scripts/deploy.py\n```",
        "```markdown\nRun ${CLAUDE_SKILL_DIR}/go.sh\n```",
        "```markdown\n# Title\n```sh\nmake\n```\nSee [the licence](LICENSE.md).\n```",
        "Give SKILL.md a frontmatter. Patterns go in `references/patterns.md`.",
    ] {
        assert_eq!(faults(&lint_body(body)), [""; 0], "{body}");
    }
}

#[test]
fn a_real_path_near_an_example_must_exist() {
    for (body, code) in [
        (
            "> **Note:** read [this](references/gone.md).",
            "broken-link",
        ),
        (
            "For example, see [rates](references/gone.md).",
            "broken-link",
        ),
        ("For a \"full\" audit, see [this](gone.md).", "broken-link"),
        (
            "```md\n```sh\nmake\n```\n```\nSee [this](gone.md).",
            "broken-link",
        ),
        ("````md\n```sh\n````\nSee [this](gone.md).", "broken-link"),
        (
            "Pick a form, e.g. a lease. Then read `references/gone.md`.",
            "broken-mention",
        ),
        (
            "Pick a form (such as a lease) from `references/gone.md`.",
            "broken-mention",
        ),
        (
            "To create a form, read `references/gone.md`.",
            "broken-mention",
        ),
        ("See `references/tone.md`.", "broken-mention"),
    ] {
        assert_eq!(faults(&lint_body(body)), [code], "{body}");
    }
    let after_sample = lint_body("```md\nПример\n```\n[a](gone.md)");
    assert_eq!(after_sample[0].line, Some(8));
}

#[test]
fn a_template_or_a_fragment_gets_only_notes() {
    let named = |name| format!("---\nname: {name}\ndescription: Does it.\n---\n[a](gone.md)");
    for (path, text, expected) in [
        ("_template/SKILL.md", named("New Skill"), Severity::Note),
        ("starter/SKILL.md", named("\"{{name}}\""), Severity::Note),
        (
            "overlays/paperwork/SKILL.md",
            "[a](gone.md)".to_owned(),
            Severity::Note,
        ),
        ("templates/SKILL.md", named("templates"), Severity::Error),
        (
            "overlays/letters/SKILL.md",
            "[a](gone.md)".to_owned(),
            Severity::Error,
        ),
        (
            "skills/paperwork/SKILL.md",
            "[a](gone.md)".to_owned(),
            Severity::Error,
        ),
    ] {
        let problems = lint_files(&[(path, &text)]);
        assert_eq!(
            severity_of("broken-link", &problems),
            Some(expected),
            "{path}"
        );
        assert_eq!(
            faults(&problems).is_empty(),
            expected == Severity::Note,
            "{path}"
        );
    }
}

#[test]
fn a_test_may_use_a_request_that_the_skill_quotes() {
    let request = "Flatten every field, embed the fonts, stamp each page with the case number, compress \
                   the images and sign the archive with the office certificate";
    let case = evals(json!({ "id": 1, "prompt": request, "expectations": ["It is signed"] }));
    let with_body = |body: &str| {
        lint_files(&[
            ("paperwork/SKILL.md", &good_skill(body)),
            ("paperwork/evals/evals.json", &case),
        ])
    };
    for quoted in [format!("> {request}"), format!("User: \"{request}\"")] {
        tells_apart("skill-in-prompt", with_body(request), with_body(&quoted));
    }
}
