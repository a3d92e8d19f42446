//! What `lint` shows by default, and in what order.

use serde_json::json;

use crate::support::{AgentSetup, BODY, DESCRIPTION, TestProject};

fn write_skill(project: &TestProject, name: &str, more_frontmatter: &str, body: &str) {
    let text =
        format!("---\nname: {name}\ndescription: Does a job.\n{more_frontmatter}---\n{body}\n");
    project.write(&format!("{name}/SKILL.md"), text);
}

#[test]
fn notes_are_counted_and_shown_only_when_asked_for() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "version: 2\n", BODY);
    assert_eq!(project.json("lint", 0).json["problems"], json!([]));
    project.text("lint", 0).says("--pedantic adds 1 note");
    project.text("lint --pedantic", 0).says("has no `version`");
    project.json("lint --pedantic", 0).problem("extra-key");
}

#[test]
fn a_repeated_finding_is_grouped_in_text_and_errors_come_last() {
    let project = TestProject::new(AgentSetup::Builtin);
    write_skill(&project, "a-first", "", "[guide](gone.md)");
    for number in 0..20 {
        write_skill(
            &project,
            &format!("job-{number}"),
            "allowed_tools: Read\n",
            "Do it.",
        );
    }
    let text = project.text("lint", 1).stdout;
    assert_eq!(text.matches("[misspelt-key]").count(), 1, "{text}");
    for part in ["19 more like it", "job-1/SKILL.md:4", "and 14 more files"] {
        assert!(text.contains(part), "{text}");
    }
    assert!(
        text.find("[broken-link]") > text.find("more files"),
        "{text}"
    );
    assert!(text.ends_with("1 error, 20 warnings\n"), "{text}");

    let verbose = project.text("lint --verbose", 1).stdout;
    assert_eq!(verbose.matches("[misspelt-key]").count(), 20);
    let problems = &project.json("lint", 1).json["problems"];
    assert_eq!(problems.as_array().unwrap().len(), 21);
}

#[test]
fn tasks_that_leave_their_skills_to_an_experiment_cost_one_warning() {
    let project = TestProject::new(AgentSetup::Builtin);
    let write_task = |name: &str, agent: &str| {
        let task = format!(
            "task_id: {name}\ndescription: d\ninitial_prompt: Chase Acme\n{agent}\nsuccess_criteria:\n\
             - {{type: skill_triggered, description: c, skill_name: gone, expected_skill: gone}}\n"
        );
        project.write(&format!("tests/tasks/{name}.yaml"), task);
    };
    write_task("one", "");
    write_task("two", "");
    project.json("lint", 1).problem("skill-not-installed");

    project.write(
        "tests/experiments/nightly.yaml",
        "experiment_id: e\nvariants: [{variant_id: v}]\n",
    );
    project
        .text("lint", 0)
        .says("installed for 2 tasks")
        .says("0 errors, 1 warning");
    project
        .json("lint -e tests/experiments/nightly.yaml", 1)
        .problem("skill-not-installed");

    write_task(
        "three",
        "agent: {plugins: [{type: local, path: ../../invoice-chaser}]}",
    );
    project.json("lint", 1).problem("skill-not-installed");
}
