//! Which skill the work is about, and which others stand beside it.

use std::path::Path;
use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Install, Problem, Skill};
use skilltrial_engine::Request;
use skilltrial_formats::Project;
use skilltrial_grade::blocks;
use skilltrial_models::keywords::similarity;
use skilltrial_store::Journal;

use super::AuthorSession;
use crate::wording::hash;

const MOST_NEIGHBOURS: usize = 12;

/// The skill called `name`, else the one that the request names or is alone in finding.
pub fn find_skill(
    request: &Request,
    host: &Host,
    name: Option<&str>,
) -> Result<(Arc<Skill>, Project), Vec<Problem>> {
    let project = skilltrial_formats::read(&skilltrial_formats::Request {
        paths: request.paths.clone(),
        skill: request.skill.clone(),
        overrides: request.overrides.clone(),
        experiment: None,
        cwd: request.cwd.clone(),
        variables: host.variables().clone(),
    });
    let named = |written: &Path| {
        let real = request.cwd.join(written).canonicalize().ok();
        let is_meant = |skill: &&Arc<Skill>| match &real {
            Some(real) => skill.dir == *real || *skill.source.file == **real,
            None => written.to_str().is_some_and(|name| skill.answers_to(name)),
        };
        project.skills.iter().find(is_meant)
    };
    let found = match (name, request.paths.as_slice(), project.skills.as_slice()) {
        (Some(name), _, skills) => skills.iter().find(|skill| skill.answers_to(name)),
        (None, _, [only]) => Some(only),
        (None, paths, _) => request
            .skill
            .as_deref()
            .and_then(named)
            .or_else(|| match paths {
                [] => named(Path::new(".")),
                paths => paths.iter().find_map(|path| named(Path::new(path))),
            }),
    };
    if let Some(skill) = found.cloned() {
        return Ok((skill, project));
    }
    let names = Vec::from_iter(
        project
            .skills
            .iter()
            .take(5)
            .map(|skill| skill.name.as_str()),
    )
    .join(", ");
    Err(match name {
        _ if project.skills.is_empty() && project.problems.iter().any(Problem::is_error) => {
            project.problems
        }
        Some(name) => vec![
            Problem::error(
                Code::NoSkill,
                format!("there is no skill called `{name}` where the run found its own"),
            )
            .remedy("give this command in the folder where the run was started"),
        ],
        None if names.is_empty() => {
            vec![
                Problem::error(Code::NoSkill, "no skill was found")
                    .remedy("name a folder that holds a SKILL.md"),
            ]
        }
        None => vec![
            Problem::error(
                Code::SeveralSkills,
                format!("this works on one skill, and there are several: {names}"),
            )
            .remedy("name one by its folder, or with --skill; --library puts it among the others"),
        ],
    })
}

/// The root of the skill's plugin, if that has other skills.
pub fn shared_plugin<'p>(skill: &Skill, project: &'p Project) -> Option<&'p Path> {
    project
        .suites
        .iter()
        .flat_map(|suite| &suite.installs)
        .find_map(|install| match install {
            Install::Plugin(it)
                if it.skill_dirs.len() > 1 && it.skill_dirs.contains(&skill.dir) =>
            {
                Some(it.root.as_path())
            }
            _ => None,
        })
}

/// Two skills of one name get two journals, which still fit when the project is moved.
pub fn journal(skill: &Skill, cwd: &Path) -> Journal {
    let real = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
    let place = hash(
        &skill
            .dir
            .strip_prefix(real)
            .unwrap_or(&skill.dir)
            .to_string_lossy(),
    );
    let name: String = skill
        .name
        .chars()
        .take(50)
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    Journal::new(
        cwd,
        &format!("{name}-{}", place.get(..6).unwrap_or_default()),
    )
}

impl AuthorSession<'_> {
    /// The skills most like this one: those of the library, else those in the same folder.
    pub fn neighbours(&self) -> Vec<Arc<Skill>> {
        let mut installs = self.library();
        if installs.is_empty() {
            installs = self
                .skill
                .dir
                .parent()
                .map(|home| skilltrial_formats::read_installs(home).0)
                .unwrap_or_default();
        }
        self.nearest(&installs)
    }

    pub fn neighbours_block(&self, neighbours: &[Arc<Skill>]) -> String {
        let line = |it: &Arc<Skill>| {
            format!(
                "{}: {}\n",
                it.name,
                shorten(&one_line(&it.description), 600)
            )
        };
        blocks::write(
            "neighbouring skills",
            &String::from_iter(neighbours.iter().map(line)),
        )
    }

    pub fn nearest(&self, installs: &[Install]) -> Vec<Arc<Skill>> {
        let mut skills = Vec::from_iter(installs.iter().flat_map(Install::skills).cloned());
        skills.retain(|other| other.name != self.skill.name && other.model_invocable);
        let likeness =
            |other: &Skill| (similarity(&other.description, &self.skill.description) * 1e6) as u64;
        skills.sort_by_cached_key(|other| (std::cmp::Reverse(likeness(other)), other.name.clone()));
        skills.dedup_by(|one, other| one.name == other.name);
        skills.truncate(MOST_NEIGHBOURS);
        skills
    }

    /// What `--library` names.
    pub fn library(&self) -> Vec<Install> {
        let places = self
            .options
            .library
            .as_deref()
            .filter(|places| !places.is_empty());
        let read = |places| {
            skilltrial_formats::read_library(
                places,
                &self.request.cwd,
                self.studio.host.variables(),
            )
        };
        let library = places.map(read).unwrap_or_default();
        library
            .problems
            .into_iter()
            .for_each(|problem| self.report(problem));
        library.installs
    }
}
