//! Has the agent show how it lists the audited skills, all at once.

use std::collections::BTreeSet;
use std::path::Path;

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Form, Plugin, Problem, Rehearsal};
use skilltrial_engine::{RunRequest, rehearse_library};
use skilltrial_project::Project;

/// The rehearsal, or else the reason why there is none. It costs nothing.
pub fn rehearse(
    project: &Project,
    request: &RunRequest,
    host: &Host,
    cancel: &Cancel,
) -> Result<Rehearsal, Problem> {
    let skills = project.skills().iter().filter(|it| it.form == Form::Skill);
    let places = BTreeSet::from_iter(skills.map(|skill| installed_with(&skill.dir)));
    let places = places.iter().map(|place| place.display().to_string());
    let (rehearsal, problems) = rehearse_library(request, places.collect(), host, cancel);
    rehearsal.ok_or_else(|| {
        let error = problems.iter().find(|problem| problem.is_error());
        let reduced = problems.iter().find(|it| it.code == Code::RehearsalReduced);
        let mut problem = error.or(reduced).cloned().unwrap_or_else(|| {
            Problem::warning(Code::RehearsalFailed, "the rehearsal was interrupted")
        });
        problem.message = format!("how the skills are listed is unknown: {}", problem.message);
        problem
    })
}

/// Whoever has a plugin's skill has the whole plugin.
fn installed_with(skill: &Path) -> &Path {
    let mut folders = skill.ancestors().take(3);
    let plugin = folders.find(|folder| folder.join(Plugin::MANIFEST_FILE).is_file());
    plugin.unwrap_or(skill)
}
