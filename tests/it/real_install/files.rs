//! The skill's files, the case's files, git, and the right to write.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{IN_PLUGIN, into_plugin, write_manifest, write_task};
use crate::support::*;

const RUN: &str = "run --against none";

#[test]
fn a_file_outside_the_skill_is_there_and_an_edit_of_it_is_noticed() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(
        DESCRIPTION,
        "",
        "Run `sh ${CLAUDE_SKILL_DIR}/../shared/sign.sh`.",
    );
    project.write("shared/sign.sh", "cat \"$(dirname \"$0\")/name.txt\"");
    project.write("shared/name.txt", "Accounts");
    project.write("shared/.env", "PRIVATE=1");
    let sign = in_skill_folder(
        "sh {}/../shared/sign.sh > out && test ! -e {}/../shared/.env && touch clean",
    );
    write_task(
        &project,
        SKILL,
        vec![load(), sign],
        "grep -q Accounts out && test -f clean",
        json!({}),
    );
    assert!(!project.json(RUN, 0).has_problem("file-not-installed"));
    assert_eq!(project.json(RUN, 0).json["trials"]["reused"], 1);

    project.write("shared/name.txt", "Nobody");
    assert_eq!(project.json(RUN, 1).json["trials"]["reused"], 0);
}

#[test]
fn a_file_of_a_sibling_skill_is_there_but_that_skill_is_not_offered() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(
        DESCRIPTION,
        "",
        "First read [the tone](../house-style/tone.md).",
    );
    into_plugin(&project);
    write_manifest(&project, json!({}));
    project.write(
        "team/skills/house-style/SKILL.md",
        "---\nname: house-style\ndescription: The style.\n---\n",
    );
    project.write("team/skills/house-style/tone.md", "plain");
    let copy = in_skill_folder("cp -R {}/../house-style .");
    let check = "test -f house-style/tone.md && test ! -e house-style/SKILL.md";
    write_task(&project, IN_PLUGIN, vec![load(), copy], check, json!({}));
    project.json(&format!("{RUN} {IN_PLUGIN}"), 0);
}

#[test]
fn its_own_files_are_there_even_where_they_look_like_tests() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(
        DESCRIPTION,
        "",
        "Grade by `evals/rubric.md`, as in references/evals/guide.md.",
    );
    for file in [
        "evals/rubric.md",
        "evals/answers.md",
        "references/evals/guide.md",
    ] {
        project.write(&format!("{SKILL}/{file}"), "text");
    }
    let list =
        in_skill_folder("(cd {} && find . -path '*evals/*' -type f) | sort | tr '\\n' ' ' > found");
    let check = "test \"$(cat found)\" = './evals/rubric.md ./references/evals/guide.md '";
    write_task(&project, SKILL, vec![load(), list], check, json!({}));
    project.json(RUN, 0);
}

#[test]
fn what_a_trial_cannot_be_given_is_said_before_spending() {
    for (path, reason) in [
        ("evals/evals.json", "tests or their answers"),
        ("../.env", "hidden"),
        ("../../home/.ssh/key", "hidden"),
        ("../plugins/helper/hooks.md", "would load it"),
        ("../letters/SKILL.md", "does not install"),
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        project.skill(DESCRIPTION, "", &format!("Read [this]({path})."));
        project.write(
            &format!("{SKILL}/{path}"),
            "---\nname: letters\ndescription: Writes.\n---\n",
        );
        write_task(&project, SKILL, vec![], "true", json!({}));
        let plan = project.json(&format!("plan {SKILL}"), 0);
        let message = plan.message("file-not-installed");
        assert!(
            message.contains(path) && message.contains(reason),
            "{message}"
        );
    }
}

#[test]
fn answers_beside_a_plugins_tests_are_withheld() {
    let project = TestProject::new(AgentSetup::Builtin);
    into_plugin(&project);
    write_manifest(&project, json!({}));
    project.write("team/tests/expected.md", "The answer.");
    project.write("team/docs/guide.md", "A guide.");
    let look = in_skill_folder("ls {}/../.. > found");
    let check = "grep -q docs found && ! grep -q tests found";
    write_task(&project, "scratch", vec![load(), look], check, json!({}));
    fs::rename(
        project.path("scratch/evals/evals.json"),
        project.path("team/tests/evals.json"),
    )
    .unwrap();
    project.json(
        &format!("{RUN} team/tests/evals.json --skill {IN_PLUGIN}"),
        0,
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_plugin_that_only_a_marketplace_declares_has_its_root() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(DESCRIPTION, "", "Read <${CLAUDE_PLUGIN_ROOT}/terms.txt>.");
    into_plugin(&project);
    project.write("team/terms.txt", "30 days");
    let entry = json!({"name": "billing", "source": "./team", "strict": false});
    project.write(
        ".claude-plugin/marketplace.json",
        json!({"name": "shop", "plugins": [entry]}),
    );
    let copy = step(|request| {
        let text = request.text();
        let (_, rest) = text.rsplit_once("Read <").unwrap();
        bash(&format!("cp {} .", rest.split('>').next().unwrap()))(request)
    });
    write_task(
        &project,
        IN_PLUGIN,
        vec![load(), copy],
        "test -f terms.txt",
        json!({}),
    );
    project.json(&format!("{RUN} {IN_PLUGIN}"), 0);
    assert!(
        project.provider.agent_requests()[0]
            .text()
            .contains("billing:invoice-chaser")
    );
}

#[test]
fn files_that_are_listed_one_by_one_keep_their_places() {
    let names = ["app/main.py", "app/shop/cart.py"];
    let files = names.map(|name| format!("evals/files/{name}"));
    for (mention, expected) in [
        ("", "./main.py ./shop/cart.py "),
        ("Fix cart.py.", "./main.py ./shop/cart.py "),
        ("Fix app/main.py.", "./app/main.py ./app/shop/cart.py "),
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        for file in &files {
            project.write(&format!("{SKILL}/{file}"), "");
        }
        let prompt = format!("{} {mention}", project.provider.prompt(vec![]));
        let check = format!("test \"$(find . -name '*.py' | sort | tr '\\n' ' ')\" = '{expected}'");
        write_task(
            &project,
            SKILL,
            vec![],
            &check,
            json!({"files": files, "prompt": prompt}),
        );
        project.json(RUN, 0);
    }
}

#[test]
fn a_fixture_is_writable_and_its_links_lead_to_the_projects_files_only() {
    let project = TestProject::new(AgentSetup::Builtin);
    let in_fixture = |name: &str| project.path(&format!("{SKILL}/evals/site/{name}"));
    project.write(&format!("{SKILL}/evals/site/index.html"), "page");
    fs::set_permissions(in_fixture("index.html"), Permissions::from_mode(0o444)).unwrap();
    project.write(&format!("{SKILL}/evals/common/style.css"), "style");
    project.write("../home/diary.txt", "private");
    symlink("../common", in_fixture("assets")).unwrap();
    symlink("index.html", in_fixture("home.html")).unwrap();
    symlink("../../../../home/diary.txt", in_fixture("diary.txt")).unwrap();
    let check = "grep -q style assets/style.css && test -L home.html && test ! -e diary.txt \
                 && ls -l index.html | grep -q '^-rw'";
    write_task(
        &project,
        SKILL,
        vec![],
        check,
        json!({"fixture": "evals/site"}),
    );
    project.json(RUN, 0);
}

#[test]
#[ignore = "needs git"]
fn the_agent_can_commit() {
    let project = TestProject::new(AgentSetup::Builtin);
    let commit = bash("git init -q && touch a && git add a && git commit -qm first");
    write_task(&project, SKILL, vec![commit], "git log -1", json!({}));
    project.json(RUN, 0);
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and git"]
fn a_skill_with_an_inline_git_command_gets_a_repository() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.skill(
        DESCRIPTION,
        "",
        "Branch: !`git rev-parse --abbrev-ref HEAD`",
    );
    project.triggers(vec![vec![load()]], vec![]);
    let run = project.json("run", 0);
    assert!(!run.has_problem("skill-does-not-load"));
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat"]
fn the_agents_own_settings_may_be_written_only_where_it_is_confined_whole() {
    for (setup, flags, exit_code) in [
        (AgentSetup::Bubblewrap, "", 0),
        (AgentSetup::Bubblewrap, "--user none", 0),
        (AgentSetup::OwnSandbox, "", 3),
    ] {
        let project = TestProject::new(setup);
        let write = tool(
            "Write",
            json!({"file_path": ".claude/agents/helper.md", "content": "x"}),
        );
        let steps = vec![
            write,
            bash("mkdir -p .vscode && echo {} > .vscode/settings.json"),
        ];
        let check = "test -f .claude/agents/helper.md && test -f .vscode/settings.json";
        write_task(&project, SKILL, steps, check, json!({}));
        project.json(&format!("{RUN} {flags}"), exit_code);
        if flags == "--user none" {
            let tools = project.provider.agent_requests()[0].tools();
            assert!(!tools.contains(&"AskUserQuestion".to_owned()));
        }
    }
}

#[test]
fn links_with_spaces_and_the_links_of_linked_files_are_followed() {
    let project = TestProject::new(AgentSetup::Builtin);
    let body =
        "Read [a](../shared/house%20style.md), [b](<../brand kit/tone.md>) and `tests/forms/`.";
    project.skill(DESCRIPTION, "", body);
    project.write("shared/house style.md", "Use [this](../letters/first.md).");
    for file in [
        "brand kit/tone.md",
        "letters/first.md",
        "invoice-chaser/tests/forms/a.md",
    ] {
        project.write(file, "text");
    }
    project.write(
        &format!("{SKILL}/README.md"),
        "The tests are in tests/evals.json.",
    );
    let read = in_skill_folder(
        "(cd {} && cat '../brand kit/tone.md' ../letters/first.md tests/forms/a.md) && touch read",
    );
    write_task(
        &project,
        "scratch",
        vec![load(), read],
        "test -f read",
        json!({}),
    );
    let tests = project.path(&format!("{SKILL}/tests/evals.json"));
    fs::rename(project.path("scratch/evals/evals.json"), tests).unwrap();
    assert!(!project.json(RUN, 0).has_problem("file-not-installed"));
}

#[test]
fn a_plugins_old_outputs_and_its_copies_of_the_skill_are_withheld() {
    let project = TestProject::new(AgentSetup::Builtin);
    into_plugin(&project);
    write_manifest(&project, json!({}));
    for file in [
        "tests/expected/reminder.txt",
        "skills/invoice-chaser-workspace/iteration-1/outputs/reminder.txt",
        ".agents/skills/invoice-chaser/SKILL.md",
        "docs/guide.md",
    ] {
        project.write(&format!("team/{file}"), "MARKED");
    }
    let look = in_skill_folder("(cd {}/../.. && grep -rl MARKED .) > found");
    let check = "test \"$(cat found)\" = ./docs/guide.md";
    write_task(&project, IN_PLUGIN, vec![load(), look], check, json!({}));
    project.json(&format!("{RUN} {IN_PLUGIN}"), 0);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_marketplace_plugins_programs_and_subagents_are_there() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    into_plugin(&project);
    project.write("team/bin/stamp", "#!/bin/sh\ntouch stamped\n");
    fs::set_permissions(
        project.path("team/bin/stamp"),
        Permissions::from_mode(0o755),
    )
    .unwrap();
    project.write(
        "team/agents/clerk.md",
        "---\nname: clerk\ndescription: Files.\n---\nFile it.",
    );
    let entry = json!({"name": "billing", "source": "./team", "strict": false});
    project.write(
        ".claude-plugin/marketplace.json",
        json!({"name": "shop", "plugins": [entry]}),
    );
    write_task(
        &project,
        IN_PLUGIN,
        vec![load(), bash("stamp")],
        "test -f stamped",
        json!({}),
    );
    project.json(&format!("{RUN} {IN_PLUGIN}"), 0);
    assert!(
        project.provider.agent_requests()[0]
            .text()
            .contains("billing:clerk")
    );
}
