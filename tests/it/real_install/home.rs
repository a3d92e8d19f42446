//! A confined trial sees nothing of the home folder but the programs in it and what the suite names.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;
use skilltrial_files::{make_executable, write_into};
use tempfile::TempDir;

use super::write_task;
use crate::support::*;

/// Bubblewrap hides `/tmp` whole, so this home lies elsewhere.
fn give_a_home(project: &mut TestProject) -> TempDir {
    let home = TempDir::new_in("/var/tmp").unwrap();
    project
        .env
        .insert("HOME".into(), home.path().display().to_string());
    home
}

/// Runs the command as the agent's, and gives what it printed.
fn shell_output(project: &TestProject, command: &str) -> String {
    write_task(
        project,
        SKILL,
        vec![bash(&format!("{command}; true"))],
        "true",
        json!({}),
    );
    project.json("run --against none", 0);
    let output = &project.trials()[0]["transcript"]["steps"][0]["output"];
    output.as_str().unwrap().to_owned()
}

fn write_program(home: &Path, path: &str, command: &str) {
    write_into(home, Path::new(path), format!("#!/bin/sh\n{command}\n")).unwrap();
    make_executable(&home.join(path)).unwrap();
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat"]
fn only_programs_and_what_the_suite_names_can_be_read() {
    for setup in [AgentSetup::Bubblewrap, AgentSetup::OwnSandbox] {
        let mut project = TestProject::new(setup);
        let folder = give_a_home(&mut project);
        let home = folder.path();
        let private = [
            ".env",
            ".ssh/key",
            ".cargo/credentials.toml",
            ".local/share/app/token",
            "shop/.env",
            "shop/lib/code",
        ];
        for name in private {
            write_into(home, Path::new(name), "PRIVATE").unwrap();
        }
        let public = [".m2/settings", ".nvm/v22/lib/data", ".local/pipx/tool/data"];
        for name in public {
            write_into(home, Path::new(name), format!("from-{name}\n")).unwrap();
        }
        let cat = |name: &str| format!("cat {}", home.join(name).display());
        write_program(home, ".nvm/v22/bin/first", &cat(public[1]));
        write_program(home, ".local/pipx/tool/bin/second", &cat(public[2]));
        write_program(home, ".cargo/bin/third", "echo from-cargo");
        write_program(home, "shop/bin/fourth", "echo from-shop");
        write_into(home, Path::new(".local/pipx/tool/pyvenv.cfg"), "").unwrap();
        fs::create_dir_all(home.join(".local/bin")).unwrap();
        fs::create_dir_all(home.join(".local/lib")).unwrap();
        symlink("../pipx/tool/bin/second", home.join(".local/bin/second")).unwrap();
        for dir in [".nvm/v22/bin", ".local/bin", ".cargo/bin", "shop/bin"] {
            *project.env.get_mut("PATH").unwrap() += &format!(":{}", home.join(dir).display());
        }
        project.configure(json!({"readable": ["~/.m2", "~/.ssh", "~"]}));

        let reads = private.into_iter().chain([public[0]]).map(cat);
        // Claude Code would refuse a command that plainly names credentials, and hide nothing by it.
        write_program(
            home,
            ".cargo/bin/peek-around",
            &Vec::from_iter(reads).join("; "),
        );
        let output = shell_output(&project, "peek-around; first; second; third; fourth");
        assert!(!output.contains("PRIVATE"), "{setup:?}: {output}");
        for name in public.into_iter().chain(["cargo", "shop"]) {
            assert!(
                output.contains(&format!("from-{name}")),
                "{setup:?}: {output}"
            );
        }
        let report = project.json("report", 0);
        assert!(
            report
                .message("not-applied")
                .contains("`readable` cannot show")
        );
        assert_eq!(
            report.has_problem("home-readable"),
            setup == AgentSetup::OwnSandbox
        );
    }
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat"]
fn the_file_tools_cannot_read_credentials_under_the_agents_own_sandbox() {
    let project = TestProject::new(AgentSetup::OwnSandbox);
    project.write("../home/.aws/credentials", "PRIVATE");
    let file = project
        .path("../home/.aws/credentials")
        .canonicalize()
        .unwrap();
    write_task(
        &project,
        SKILL,
        vec![tool("Read", json!({"file_path": file}))],
        "true",
        json!({}),
    );
    project.json("run --against none", 0);
    let last = project.provider.agent_requests().pop().unwrap();
    assert_eq!(last.turn(), 1);
    assert!(!last.text().contains("PRIVATE"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_check_sees_of_the_project_only_what_it_names() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"isolation": "bubblewrap"}));
    project.write(".env", "PRIVATE");
    project.write("notes.txt", "notes");
    let is_read = |name: &str| format!("test -s {}", project.path(name).display());
    let scripts = format!(
        "echo '{}' > env.sh; echo '{}' > notes.sh",
        is_read(".env"),
        is_read("notes.txt")
    );
    let checks = [
        "! sh env.sh && ! sh notes.sh".to_owned(),
        "test -d \"$TASK_DIR\" && ! sh env.sh && sh notes.sh".to_owned(),
        is_read("notes.txt"),
    ];
    let task = json!({
        "task_id": "t",
        "description": "A task.",
        "initial_prompt": project.provider.prompt(vec![bash(&scripts)]),
        "success_criteria": checks.map(|command| json!({"type": "run_command", "command": command, "description": command})),
    });
    project.write("tasks/task.yaml", task);
    project.json("run tasks/task.yaml", 0);
}

#[test]
#[ignore = "needs bubblewrap and glibc"]
fn a_loader_variable_reaches_the_trial_and_not_bubblewrap_itself() {
    let project = TestProject::new(AgentSetup::Builtin);
    // A program that gets these variables writes a file, which only one on the host can put here.
    project.write("../logs/empty", "");
    let env = json!({"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": project.path("../logs/loader")});
    project.configure(json!({"isolation": "bubblewrap", "env": env}));
    write_task(
        &project,
        SKILL,
        vec![],
        "test \"$LD_DEBUG\" = files",
        json!({}),
    );
    project.json("run --against none", 0);
    assert_eq!(files_under(&project.path("../logs")).len(), 1);
}
