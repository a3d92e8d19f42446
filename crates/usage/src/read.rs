//! Reads the logs for one project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use skilltrial_agents::Host;
use skilltrial_agents::logs::{self, LogQuery};
use skilltrial_core::text::count;
use skilltrial_core::{Code, Form, Problem, Suite};
use skilltrial_files::real_path;
use skilltrial_project::Project;

use crate::mask::Mask;
use crate::requests::real_requests;
use crate::signals::{Subject, Usage};

#[derive(Clone, Debug, Default)]
pub struct UsageOptions {
    /// Also read the conversations that were held in other folders.
    pub all_projects: bool,
    pub since: Option<SystemTime>,
    /// Folders to read in place of the agents' own.
    pub logs: Vec<PathBuf>,
}

/// How the project's skills were used. `cwd` says which conversations belong to the project.
pub fn read(project: &Project, cwd: &Path, options: &UsageOptions, host: &Host) -> Usage {
    let query = LogQuery {
        project: (!options.all_projects).then(|| project_root(cwd, host)),
        since: options.since,
        places: Vec::from_iter(options.logs.iter().map(|place| cwd.join(place))),
    };
    let logs = logs::read(&query, host);
    let mut requests = real_requests(logs.conversations);
    requests.retain(|it| it.request.time >= options.since);

    let mut usage = Usage::of(&subjects(project), &requests, &Mask::new(host));
    if requests.is_empty() {
        usage
            .problems
            .push(no_requests(logs.of_other_projects, options));
    }
    usage.problems.extend(logs.passed_over.note());
    usage
}

/// An agent is usually started at the top of a repository, also for a skill deep inside it.
fn project_root(cwd: &Path, host: &Host) -> PathBuf {
    let cwd = real_path(cwd);
    let home = host.home().map(real_path);
    let mut folders = cwd.ancestors();
    // A repository of dotfiles does not make the whole home one project.
    let repository =
        folders.find(|folder| folder.join(".git").exists() && Some(*folder) != home.as_deref());
    repository.unwrap_or(&cwd).to_owned()
}

/// A log knows a skill only by its name, so of several copies the one with the most tests stands
/// for all.
fn subjects(project: &Project) -> Vec<Subject> {
    let mut skills = project.skills_with_suites();
    skills.retain(|(skill, _)| skill.form == Form::Skill);
    skills.sort_by_key(|(_, suites)| std::cmp::Reverse(suites.len()));
    let mut names = HashSet::new();
    skills.retain(|(skill, _)| names.insert(&skill.name));
    let subjects = skills.into_iter().map(|(skill, suites)| Subject {
        skill: skill.clone(),
        tests: labelled_prompts(&suites),
    });
    subjects.collect()
}

fn labelled_prompts(suites: &[&Suite]) -> Vec<(String, bool)> {
    let cases = suites.iter().flat_map(|suite| &suite.cases);
    cases
        .filter_map(|case| Some((case.prompt.clone(), case.should_trigger()?)))
        .collect()
}

fn no_requests(of_other_projects: usize, options: &UsageOptions) -> Problem {
    if options.since.is_some() {
        return Problem::note(Code::NoRequests, "the logs hold no request from that time")
            .remedy("give --since an earlier date");
    }
    if of_other_projects == 0 {
        return Problem::note(Code::NoRequests, "the logs hold no request")
            .remedy("use the skills for a while, or name a folder of logs with --logs");
    }
    let others = count(of_other_projects, "log");
    let message = format!(
        "the logs hold no request that was made here; left out {others} of other or unknown folders"
    );
    Problem::note(Code::NoRequests, message).remedy("pass --all-projects to read those too")
}
