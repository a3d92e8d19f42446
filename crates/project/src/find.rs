//! Finding one skill of a project, and what is said when that fails.

use std::path::Path;
use std::sync::Arc;

use skilltrial_core::text::shorten;
use skilltrial_core::{Code, Form, Problem, Skill};

use crate::Project;

impl Project {
    /// The skill at this path, or else the one of this name.
    pub fn find_skill(&self, path_or_name: &str) -> Result<Arc<Skill>, Problem> {
        match self.skill_at(Path::new(path_or_name)) {
            Some(skill) => Ok(skill),
            None => self.skill_named(path_or_name),
        }
    }

    /// The skill whose folder or file this is.
    pub fn skill_at(&self, path: &Path) -> Option<Arc<Skill>> {
        if path.as_os_str().is_empty() {
            return None;
        }
        let written = self.environment.cwd.join(path);
        // The readers take a `SKILL.md` for its folder, also where it is a link to elsewhere.
        let place = match written.parent() {
            Some(folder) if written.ends_with("SKILL.md") => folder,
            _ => &written,
        };
        let real = self.environment.resolve(place)?;
        let mut skills = self.skills().iter();
        skills
            .find(|skill| skill.dir == real || skill.dir == place)
            .cloned()
    }

    /// The skill of this name. A frontmatter's name comes before a folder's, and a skill before a
    /// sub-agent. Namesakes are otherwise refused, with `ambiguous-skill`.
    pub fn skill_named(&self, name: &str) -> Result<Arc<Skill>, Problem> {
        let rank = |skill: &Skill| (skill.form == Form::Subagent, skill.name != name);
        let skills = self.skills().iter();
        let mut candidates: Vec<_> = skills.filter(|skill| skill.answers_to(name)).collect();
        candidates.sort_by_key(|skill| rank(skill));
        match candidates.as_slice() {
            [] => {
                let message = format!("there is no skill called `{}`", shorten(name, 100));
                Err(Problem::error(Code::NoSkill, message).remedy(NO_SKILL_REMEDY))
            }
            [first, second, ..] if rank(first) == rank(second) => {
                let message = format!(
                    "{} and {} are both called `{name}`",
                    self.environment.display_path(&first.dir),
                    self.environment.display_path(&second.dir),
                );
                Err(Problem::error(Code::AmbiguousSkill, message)
                    .remedy("give the folder instead of the name"))
            }
            [best, ..] => Ok(Arc::clone(best)),
        }
    }

    /// The skill for a command that works on one: the only one, or else the one that the target
    /// names with `--skill` or a path.
    pub fn only_skill(&self) -> Result<Arc<Skill>, Vec<Problem>> {
        match self.skills() {
            [] if self.has_errors() => Err(self.problems().to_vec()),
            [] => Err(vec![
                Problem::error(Code::NoSkill, "no skill was found").remedy(NO_SKILL_REMEDY),
            ]),
            [only] => Ok(Arc::clone(only)),
            several => match self.targeted_skill() {
                Ok(Some(skill)) => Ok(skill),
                Ok(None) => Err(vec![several_skills(several)]),
                Err(problem) => Err(vec![problem]),
            },
        }
    }

    fn targeted_skill(&self) -> Result<Option<Arc<Skill>>, Problem> {
        let mut mentioned = Vec::from_iter(self.target.skill.as_deref());
        mentioned.extend(self.target.paths.iter().map(Path::new));
        if self.target.paths.is_empty() {
            mentioned.push(Path::new("."));
        }
        for written in mentioned {
            if let Some(skill) = self.skill_meant_by(written)? {
                return Ok(Some(skill));
            }
        }
        Ok(None)
    }

    /// The skill that a PATH stands for. As for the readers, it is a name only if no such path
    /// exists.
    pub(crate) fn skill_meant_by(&self, written: &Path) -> Result<Option<Arc<Skill>>, Problem> {
        if self.environment.resolve(written).is_some() {
            return Ok(self.skill_at(written));
        }
        let name = written.to_string_lossy();
        if self.skills().iter().any(|skill| skill.answers_to(&name)) {
            self.skill_named(&name).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Whether another skill of the project has this one's name.
    pub fn has_namesake(&self, skill: &Skill) -> bool {
        let mut skills = self.skills().iter();
        skills.any(|other| other.name == skill.name && other.dir != skill.dir)
    }

    /// Why `place` gave no skill: the first error of reading it, if there was one.
    pub fn why_no_skill(&self, place: &str) -> Problem {
        match self.errors().next() {
            Some(error) => error.clone(),
            None => Problem::error(Code::NoSkill, format!("`{place}` holds no skill"))
                .remedy(NO_SKILL_REMEDY),
        }
    }
}

const NO_SKILL_REMEDY: &str = "name a folder that holds a SKILL.md, or a skill";

/// Says that `place` holds several skills where one was wanted.
pub fn which_skill(place: &str, skills: &[Arc<Skill>], remedy: &str) -> Problem {
    let message = format!("`{place}` holds {} skills: {}", skills.len(), names(skills));
    Problem::error(Code::WhichSkill, message).remedy(remedy)
}

fn several_skills(skills: &[Arc<Skill>]) -> Problem {
    let names = names(skills);
    let message = format!("this works on one skill, and there are several: {names}");
    Problem::error(Code::SeveralSkills, message)
        .remedy("name one by its folder, or with --skill; --library puts it among the others")
}

fn names(skills: &[Arc<Skill>]) -> String {
    let names: Vec<&str> = skills.iter().map(|skill| skill.name.as_str()).collect();
    shorten(&names.join(", "), 600)
}
