//! Adapters of the user's own, made by changing the example.

use serde_json::json;

use super::{EXAMPLE_ADAPTER, project_on};
use crate::support::*;

fn project_with_adapter(replacements: &[(&str, &str)]) -> TestProject {
    let mut project = project_on("command");
    let mut program = std::fs::read_to_string(EXAMPLE_ADAPTER).unwrap();
    for (old, new) in replacements {
        assert!(program.contains(old), "{old}");
        program = program.replace(old, new);
    }
    project.write("adapter.py", program);
    skilltrial_files::make_executable(&project.path("adapter.py")).unwrap();
    project
        .env
        .insert("SKILLTRIAL_AGENT_COMMAND".into(), "./adapter.py".into());
    project.triggers(
        vec![vec![tool("Skill", json!({ "skill": SKILL }))]],
        vec![vec![]],
    );
    project
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_listing_format_and_events_that_are_new_to_us_do_no_harm() {
    let chatter = "print('hello'); emit('mood', of=[1]); print('[]'); emit(\"listing\"";
    let project =
        project_with_adapter(&[("available_skills", "menu"), ("emit(\"listing\"", chatter)]);
    project.text("run", 0).says("listed in full");
    let log = files_under(&project.path(".skilltrial/runs/latest/"))
        .into_iter()
        .find(|it| it.ends_with("task.log"));
    assert!(
        std::fs::read_to_string(log.unwrap())
            .unwrap()
            .contains("mood")
    );
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn the_rehearsal_does_not_take_an_adapters_word() {
    for (change, code) in [
        (("LISTING.format(skills)", "''"), "skill-not-offered"),
        (("emit(\"tool\"", "emit(\"other\""), "skill-does-not-load"),
        (("emit(\"done\"", "emit(\"other\""), "rehearsal-failed"),
        (("\"protocol\": 1", "\"protocol\": 2"), "agent-missing"),
    ] {
        let project = project_with_adapter(&[change]);
        project.json("run", 2).problem(code);
        assert!(project.provider.agent_requests().is_empty());
    }
}

#[test]
fn without_an_adapter_the_error_names_the_variable() {
    let mut project = project_with_adapter(&[]);
    project.env.remove("SKILLTRIAL_AGENT_COMMAND");
    project.configure(json!({"agent": "command", "isolation": "none"}));
    assert!(
        project.json("run", 2).problem("agent-missing")["remedy"]
            .as_str()
            .unwrap()
            .contains("SKILLTRIAL_AGENT_COMMAND")
    );
}
