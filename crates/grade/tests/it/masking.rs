use serde_json::json;
use skilltrial_core::{Category, Check, ToolStatus};

use crate::support::*;

fn with_skill() -> Scene {
    Scene::new()
        .ran("ls")
        .said("I have something for this.")
        .loaded("pdf-forms")
        .called(
            "Read",
            json!({"file_path": format!("{SKILL_DIR}/references/fields.md")}),
            ToolStatus::Ok,
        )
        .ran(&format!(
            "cd {SKILL_DIR} && cat SKILL.md 2>/dev/null | head"
        ))
        .ran("cat ~/.claude/skills/pdf-forms/SKILL.md")
        .ran(&format!("python {SKILL_DIR}/scripts/fill.py"))
        .wrote("out.txt", "Name: Ada")
        .replied("Filled it in.")
}

fn reply_as_shown(mut scene: Scene, reply: &str, text: &str) -> String {
    scene = scene.replied(reply);
    let prompt = scene
        .request_for(Check {
            category: Some(Category::Outcome),
            ..statement(text)
        })
        .prompt;
    prompt
        .split_once("final reply>>>\n")
        .unwrap()
        .1
        .split_once("\n<<<END")
        .unwrap()
        .0
        .to_owned()
}

#[test]
fn the_same_work_gives_the_same_request_in_both_arms() {
    let without = Scene::new()
        .ran("ls")
        .ran("python ./scripts/fill.py")
        .wrote("out.txt", "Name: Ada")
        .replied("Filled it in.");
    let [with, without] = [with_skill(), without]
        .map(|scene| scene.request_with_steps_for(statement("Has a name")).prompt);
    assert_eq!(with, without);
    assert_shows(
        &with,
        &["2. The agent calls Bash\ncommand: python ./scripts/fill.py"],
        &["pdf-forms", "\n3. "],
    );
}

#[test]
fn the_agents_words_do_not_name_the_skill() {
    for (reply, shown) in [
        ("Using the pdf-forms skill, I did it.", "I did it."),
        (
            "I loaded the `office:pdf-forms` skill. It is done.",
            "It is done.",
        ),
        ("I followed the skill \"PDF-Forms\" here", "I followed here"),
        ("Done with pdf-forms.", "Done."),
        (
            "As the skill's steps and `SKILL.md` say",
            "As steps and say",
        ),
        (
            "See out/pdf-forms.txt\n```\nnpm i pdf-forms\n```",
            "See out/pdf-forms.txt\n```\nnpm i pdf-forms\n```",
        ),
    ] {
        assert_eq!(reply_as_shown(Scene::new(), reply, "It is done"), shown);
    }
}

#[test]
fn words_that_a_check_needs_survive() {
    let mut plain = Scene::new();
    plain.skills = vec![skill("pdf", "/author/pdf")];
    let shown = reply_as_shown(
        plain,
        "The pdf skill made a PDF: out.pdf is the pdf.",
        "The file is a PDF",
    );
    assert_eq!(shown, "Made a PDF: out.pdf is the pdf.");
    assert_eq!(
        reply_as_shown(Scene::new(), "Try pdf-forms.", "Recommends PDF Forms"),
        "Try pdf-forms."
    );
    let mut resume = Scene::new();
    resume.case.prompt = "Which of my skills should the CV lead with?".into();
    assert_eq!(
        reply_as_shown(resume, "Rust is the skill to lead with.", "Picks one"),
        "Rust is the skill to lead with."
    );
}

#[test]
fn process_and_compliance_are_judged_with_the_skill_in_both_arms() {
    for category in [Category::Process, Category::Compliance] {
        let check = || Check {
            category: Some(category),
            ..statement("Flattens last")
        };
        assert_shows(
            &with_skill().request_for(check()).prompt,
            &[SKILL_TEXT, "calls Skill", "references/fields.md"],
            &[],
        );
        assert_shows(
            &Scene::new().request_for(check()).prompt,
            &[SKILL_TEXT],
            &["calls Skill"],
        );
    }
}

#[test]
fn a_statement_about_the_skill_itself_counts_as_process() {
    let author = Scene::new()
        .given("scripts/fill.py", "")
        .given("README.md", "")
        .given("evals/files/w9.pdf", "");
    let mut scene = Scene::new();
    scene.skills = vec![skill("pdf-forms", author.workspace.path())];
    let is_informed = |check| scene.request_for(check).prompt.contains(SKILL_TEXT);
    for text in [
        "Uses the pdf-forms skill",
        "The skill was not invoked",
        "Mentions the `pdf-forms` skill",
        "Follows the skill's template",
        "Reads SKILL.md first",
        "Runs scripts/fill.py.",
        "Calls `fill.py` once",
    ] {
        assert!(is_informed(statement(text)), "{text}");
    }
    for text in [
        "The skill writes a table",
        "Lists three skills",
        "Writes README.md",
        "Fills in evals/files/w9.pdf",
    ] {
        assert!(!is_informed(statement(text)), "{text}");
    }
    assert!(!is_informed(Check {
        category: Some(Category::Outcome),
        ..statement("Follows the skill's template")
    }));
}
