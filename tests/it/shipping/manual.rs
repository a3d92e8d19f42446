//! The tutorial, the command reference, the man page and completions.

use std::fs::read_to_string;

use super::{program, shipped};
use crate::support::*;

#[test]
fn the_command_reference_is_current() {
    let generated = TestProject::new(AgentSetup::Builtin)
        .text("completions markdown", 0)
        .stdout;
    assert!(
        generated == read_to_string(shipped("docs/cli.md")).unwrap(),
        "update it with: cargo run -- completions markdown > docs/cli.md"
    );
}

#[test]
fn completions_and_the_man_page_have_the_public_commands_only() {
    let project = TestProject::new(AgentSetup::Builtin);
    for kind in ["bash", "zsh", "fish", "elvish", "powershell", "man"] {
        let text = project
            .text(&format!("completions {kind}"), 0)
            .stdout
            .replace("\\-", "-");
        assert!(
            text.contains("changed-since") && !text.contains(skilltrial_engine::PDF_SUBCOMMAND),
            "{kind}"
        );
    }
    let press_tab = "source <(skilltrial completions bash); COMP_WORDS=(skilltrial run --sha); \
                     COMP_CWORD=2; _skilltrial skilltrial --sha run; echo $COMPREPLY";
    assert_eq!(
        program(&project, "bash")
            .args(["-c", press_tab])
            .output()
            .unwrap()
            .stdout,
        b"--shard\n"
    );
}

/// Runs each `sh` block. It must exit 0, unless it ends in `# exits N`. A `text` block that
/// follows holds lines of its output.
#[test]
#[ignore = "needs Claude Code, bubblewrap and git"]
fn the_tutorial_works_as_written() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.env.retain(|name, _| !name.starts_with("ANTHROPIC"));
    project
        .env
        .insert("EXAMPLES".into(), shipped("examples").display().to_string());
    std::fs::create_dir(project.path("../tutorial")).unwrap();
    let page = read_to_string(shipped("docs/tutorial.md")).unwrap();
    let mut last_output = None;
    let mut blocks_run = 0;
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => {
                let exit_code = script
                    .trim_end()
                    .rsplit_once("# exits ")
                    .map_or(0, |(_, code)| code.parse().unwrap());
                let mut shell = program(&project, "bash");
                let output = shell
                    .current_dir(project.path("../tutorial"))
                    .args(["-ec", script])
                    .output()
                    .unwrap();
                last_output = Some(CommandOutput::checked(output, exit_code, script));
                blocks_run += 1;
            }
            ("text", shown) => {
                for line in shown.lines() {
                    last_output.as_ref().unwrap().says(line);
                }
            }
            _ => {}
        }
    }
    assert!(blocks_run > 5);
}
