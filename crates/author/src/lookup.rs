//! Opens the project that a request names, and finds the one skill that a job is about.

use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_core::{Code, Problem, Skill};
use skilltrial_engine::RunRequest;
use skilltrial_project::{Environment, Project, SkillUnderTest, Target};

/// Any experiment is left out, since a job runs only versions of its own.
pub fn open_project(request: &RunRequest, host: &Host) -> Project {
    let target = Target {
        paths: request.paths.clone(),
        skill: request.skill.clone(),
        overrides: request.overrides.clone(),
        experiment: None,
    };
    Project::open(&target, &Environment::new(&request.cwd, host.variables()))
}

/// The skill that the request names, or is alone in finding.
pub fn find_skill(request: &RunRequest, host: &Host) -> Result<SkillUnderTest, Vec<Problem>> {
    let project = open_project(request, host);
    let skill = project.only_skill()?;
    Ok(SkillUnderTest::within(project, skill))
}

/// The skill that a stored run knows by this name. Among namesakes, it is one that has tests.
pub fn skill_of_run(project: &Project, name: &str) -> Result<Arc<Skill>, Vec<Problem>> {
    let mut tested = project.suites().iter().flat_map(|suite| &suite.skill);
    if let Some(skill) = tested.find(|skill| skill.name == name) {
        return Ok(Arc::clone(skill));
    }
    if project.skills().is_empty() && project.problems().iter().any(Problem::is_error) {
        return Err(project.problems().to_vec());
    }
    project.skill_named(name).map_err(|_| {
        let message = format!("there is no skill called `{name}` where the run found its own");
        let remedy = "give this command in the folder where the run was started";
        vec![Problem::error(Code::NoSkill, message).remedy(remedy)]
    })
}
