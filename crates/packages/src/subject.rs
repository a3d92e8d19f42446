//! One skill with its tests, as the readers see it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skilltrial_core::text::{count, names_a_secret, shorten};
use skilltrial_core::{Code, Problem, Skill, Suite, SuiteKind};
use skilltrial_formats::{Project, Request};
use skilltrial_store::Redactor;

use crate::snapshot::{Links, Snapshot};

/// A shorter value of a variable such as `KEY_NAME` is likely to be an ordinary word.
const SHORTEST_SECRET: usize = 20;

/// Where the user works.
#[derive(Clone, Debug)]
pub struct Context {
    pub cwd: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Context {
    /// Reads one PATH as the command line would.
    pub fn read(&self, path: &str) -> Project {
        skilltrial_formats::read(&Request {
            paths: vec![path.to_owned()],
            cwd: self.cwd.clone(),
            variables: self.variables.clone(),
            ..Request::default()
        })
    }

    /// From the working directory where it lies inside it.
    pub fn shown(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.cwd).unwrap_or(path);
        if short.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            short.display().to_string()
        }
    }

    /// Knows the values of the user's secret variables.
    pub fn redactor(&self) -> Redactor {
        let secrets = self.variables.iter().filter(|(name, value)| {
            names_a_secret(name) && value.len() >= SHORTEST_SECRET && !value.starts_with(['/', '~'])
        });
        Redactor::new(secrets.map(|(_, value)| value.clone()))
    }

    /// A project of its own in a new temporary folder. The readers look no higher than a repository's top.
    pub(crate) fn scratch(&self) -> Result<(tempfile::TempDir, Self), Problem> {
        let make = || {
            let folder = tempfile::Builder::new()
                .prefix("skill-package-")
                .tempdir()?;
            let cwd = folder.path().canonicalize()?;
            fs_err::create_dir(cwd.join(".git"))?;
            Ok::<_, std::io::Error>((
                folder,
                Self {
                    cwd,
                    variables: self.variables.clone(),
                },
            ))
        };
        make().map_err(crate::files::io_problem)
    }
}

pub struct Subject {
    pub skill: Arc<Skill>,
    /// Also those that lie elsewhere in the project.
    pub suites: Vec<Suite>,
    /// Met while reading it.
    pub problems: Vec<Problem>,
    pub(crate) context: Context,
}

impl Subject {
    /// By its name, its folder, a sub-agent's file, or a folder that holds it and no other.
    pub fn find(context: &Context, name: &str) -> Result<Self, Problem> {
        let Project {
            skills,
            mut suites,
            problems,
            ..
        } = context.read(name);
        let path = context
            .cwd
            .join(name.strip_suffix("SKILL.md").unwrap_or(name))
            .canonicalize()
            .ok();
        let is_named = |skill: &&Arc<Skill>| match &path {
            Some(path) => skill.dir == *path,
            None => skill.answers_to(name),
        };
        let skill = match (skills.iter().find(is_named), skills.as_slice()) {
            (Some(skill), _) => Arc::clone(skill),
            (None, []) => {
                return Err(problems
                    .into_iter()
                    .find(Problem::is_error)
                    .unwrap_or_else(|| {
                        Problem::error(Code::NoSkill, format!("`{name}` holds no skill"))
                            .remedy("name a folder with a SKILL.md, or a skill")
                    }));
            }
            (None, [only]) => match only.dir.to_str().filter(|_| only.dir.is_dir()) {
                // Only a skill that is asked for by itself has its tests looked for elsewhere.
                Some(folder) if folder != name => return Self::find(context, folder),
                _ => Arc::clone(only),
            },
            (None, several) => return Err(which_skill(name, several, "name one of them")),
        };
        suites.retain(|suite| {
            suite
                .skill
                .as_ref()
                .is_some_and(|tested| tested.dir == skill.dir)
        });
        Ok(Self {
            skill,
            suites,
            problems,
            context: context.clone(),
        })
    }

    pub fn counts(&self) -> TestCounts {
        TestCounts::of(&self.suites)
    }

    pub(crate) fn snapshot(&self, links: Links) -> Result<Snapshot, Problem> {
        let mut snapshot = Snapshot::new(
            &self.skill.dir,
            self.skill.form,
            &self.suites,
            &self.context,
            links,
        );
        snapshot.add_skill_and_tests(&self.suites, &self.problems)?;
        Ok(snapshot)
    }
}

pub(crate) fn which_skill(place: &str, skills: &[Arc<Skill>], remedy: &str) -> Problem {
    let names = Vec::from_iter(skills.iter().map(|skill| skill.name.as_str())).join(", ");
    Problem::error(
        Code::WhichSkill,
        format!(
            "`{place}` holds {} skills: {}",
            skills.len(),
            shorten(&names, 600)
        ),
    )
    .remedy(remedy)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub triggers: usize,
    pub tasks: usize,
}

impl TestCounts {
    pub fn of<'a>(suites: impl IntoIterator<Item = &'a Suite>) -> Self {
        let mut counts = Self::default();
        for suite in suites {
            match suite.kind {
                SuiteKind::Trigger => counts.triggers += suite.cases.len(),
                SuiteKind::Task => counts.tasks += suite.cases.len(),
            }
        }
        counts
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [(self.triggers, "trigger test"), (self.tasks, "task test")];
        let parts = Vec::from_iter(
            kinds
                .iter()
                .filter(|it| it.0 > 0)
                .map(|(number, kind)| count(*number, kind)),
        );
        formatter.write_str(&if parts.is_empty() {
            "no tests".to_owned()
        } else {
            parts.join(" and ")
        })
    }
}
