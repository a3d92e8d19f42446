//! Puts a suite's skills among those of a library.

use std::collections::HashSet;
use std::sync::Arc;

use skilltrial_core::{Code, Install, Plugin, Problem, Skill, Suite, SuiteKind};
use skilltrial_formats::Library;

use crate::select::Selection;

/// Adds the library to an arm's own installs. The library's copy of a skill under test stays out
/// in every arm, or the baseline would have it.
pub(super) fn among_neighbours(
    mut installs: Vec<Install>,
    library: &Library,
    under_test: &[Arc<Skill>],
    problems: &mut Vec<Problem>,
) -> Vec<Install> {
    let installed = installs.iter().flat_map(Install::skills);
    let own_skills = Vec::from_iter(under_test.iter().chain(installed).cloned());
    let mut is_replaced = |neighbour: &Skill, is_loose: bool| {
        // Loose skills share one folder, so their folders' names must differ too.
        let namesake = own_skills.iter().find(|own| {
            own.name == neighbour.name || (is_loose && own.folder_name() == neighbour.folder_name())
        });
        if let Some(own) = namesake
            && own.text != neighbour.text
        {
            let message = format!(
                "the library has another {}; the one under test takes its place",
                own.name
            );
            problems.push(Problem::note(Code::NeighbourReplaced, message).at(&neighbour.source));
        }
        namesake.is_some()
    };
    for install in &library.installs {
        match install {
            Install::Skill(skill) => {
                if !is_replaced(skill, true) {
                    installs.push(install.clone());
                }
            }
            Install::Plugin(plugin) => {
                let mut skills = plugin.skills.clone();
                skills.retain(|skill| !is_replaced(skill, false));
                add_plugin(&mut installs, plugin, skills);
            }
        }
    }
    // The order is the same whichever skill is under test, so a library's suites share one copy.
    installs.sort_by(|a, b| install_name(a).cmp(install_name(b)));
    installs
}

/// Adds these skills of a library's plugin, to the installed plugin of that name if there is one.
fn add_plugin(installs: &mut Vec<Install>, plugin: &Plugin, skills: Vec<Arc<Skill>>) {
    for install in installs.iter_mut() {
        if let Install::Plugin(installed) = install
            && installed.name == plugin.name
        {
            let installed = Arc::make_mut(installed);
            installed.skills.extend(skills);
            installed.skills.sort_by(|a, b| a.name.cmp(&b.name));
            return;
        }
    }
    installs.push(Install::Plugin(Arc::new(Plugin {
        skills,
        ..plugin.clone()
    })));
}

fn install_name(install: &Install) -> &str {
    match install {
        Install::Skill(skill) => &skill.name,
        Install::Plugin(plugin) => &plugin.name,
    }
}

/// Whether the suite's trials also count for skills that its checks do not name. Those are the
/// skills of a library, or a plugin's other skills whose trigger tests are in the same run.
pub(super) fn scores_every_skill(suite: &Suite, selection: &Selection) -> bool {
    if suite.kind != SuiteKind::Trigger {
        return false;
    }
    if selection.library(suite).is_some() {
        return true;
    }
    let installed = suite.installs.iter().flat_map(Install::skills);
    let mut siblings: HashSet<_> = installed.map(|skill| &skill.dir).collect();
    if let Some(own) = &suite.skill {
        siblings.remove(&own.dir);
    }
    let triggers = selection
        .suites
        .iter()
        .filter(|other| other.kind == SuiteKind::Trigger);
    let mut tested = triggers.flat_map(|other| &other.skill);
    !siblings.is_empty() && tested.any(|skill| siblings.contains(&skill.dir))
}
