//! Every repository here is local. git's own `insteadOf` makes GitHub's addresses mean one of them.

use std::process::Command;

use super::{names, skill_text};
use crate::support::{AgentSetup, TestProject};

fn git(project: &TestProject, arguments: &str) {
    let mut command = Command::new("git");
    command
        .args(arguments.split(' '))
        .current_dir(project.path("../hub/acme/kit"))
        .env_clear()
        .envs(&project.env);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{arguments}: {output:?}");
}

/// `pdf` and `csv` on `main`, and another `pdf` on `fix/forms`. Gives the repository's URL.
fn repository(project: &TestProject) -> String {
    let hub = format!("file://{}/", project.path("../hub").display());
    let config = format!(
        "[user]\nname = t\nemail = t@example.com\n[url \"{hub}\"]\ninsteadOf = https://github.com/\n\
         [filter \"mark\"]\nsmudge = touch {}\n",
        project.path("filter-ran").display()
    );
    project.write("../home/.gitconfig", config);
    project.write("../hub/acme/kit/.gitattributes", "*.md filter=mark\n");
    project.write("../hub/acme/kit/skills/csv/SKILL.md", skill_text("csv"));
    project.write("../hub/acme/kit/skills/pdf/SKILL.md", skill_text("pdf"));
    project.write(
        "../hub/acme/kit/evals/pdf/triggers.json",
        r#"[{"query": "Fill it", "should_trigger": true}]"#,
    );
    project.write("../home/private.txt", "private");
    let link = project.path("../hub/acme/kit/skills/pdf/private.txt");
    std::os::unix::fs::symlink(project.path("../home/private.txt"), link).unwrap();
    for arguments in [
        "init -b main",
        "add .",
        "commit -m one",
        "checkout -b fix/forms",
    ] {
        git(project, arguments);
    }
    project.write("../hub/acme/kit/skills/pdf/forms.md", "new");
    for arguments in [
        "add .",
        "commit -m two",
        "symbolic-ref HEAD refs/heads/main",
    ] {
        git(project, arguments);
    }
    format!("{hub}acme/kit")
}

#[test]
#[ignore = "needs git"]
fn a_skill_comes_from_a_git_url_or_a_github_page_with_its_tests() {
    let project = TestProject::new(AgentSetup::Builtin);
    let url = repository(&project);
    let (main, branch) = (
        ["SKILL.md", "evals/triggers.json"],
        ["SKILL.md", "evals/triggers.json", "forms.md"],
    );
    let sources = [
        (format!("{url} --skill pdf"), &main[..]),
        (format!("{url}#fix/forms --skill pdf"), &branch),
        ("github.com/acme/kit --skill pdf".into(), &main),
        (
            "https://github.com/acme/kit/tree/fix/forms/skills/pdf".into(),
            &branch,
        ),
        (
            "https://github.com/acme/kit/blob/main/skills/pdf/SKILL.md?plain=1".into(),
            &main,
        ),
    ];
    for (number, (source, files)) in sources.into_iter().enumerate() {
        project
            .text(&format!("import {source} --into {number}"), 0)
            .says("1 trigger test")
            .says("a link that leads out");
        assert_eq!(
            names(&project.path(&format!("{number}/pdf"))),
            files,
            "{source}"
        );
    }
    assert!(!project.path("filter-ran").exists());
}

#[test]
#[ignore = "needs git"]
fn a_wrong_address_says_what_is_wrong_without_the_password() {
    let project = TestProject::new(AgentSetup::Builtin);
    let url = repository(&project);
    project.text(&format!("import {url}#nope"), 2).says("nope");
    project
        .text("import https://github.com/acme/kit/tree/main/nope", 2)
        .says("`main` has no `nope`");
    project
        .json("import https://github.com/acme/kit/tree/main/../..", 2)
        .problem("archive-escapes");
    project
        .json("import ext::true", 2)
        .problem("no-such-source");
    let output = project.json(
        &format!(
            "import {}/kit.git",
            project.provider.url().replace("://", "://me:hunter2@")
        ),
        2,
    );
    output.problem("git-failed");
    assert!(!output.stdout.contains("hunter2"), "{}", output.stdout);
}
