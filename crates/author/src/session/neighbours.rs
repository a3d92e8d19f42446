//! The other skills that stand beside the session's skill, and compete for its requests.

use std::sync::Arc;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Install, Skill};
use skilltrial_formats::{read_installs, read_library};
use skilltrial_grade::blocks;

use super::AuthorSession;
use crate::wording::most_similar_first;

const MOST_NEIGHBOURS: usize = 12;

impl AuthorSession<'_> {
    /// The skills most like this one: those of the library, else those in the same folder.
    pub fn neighbours(&self) -> Vec<Arc<Skill>> {
        let mut installs = self.library();
        if installs.is_empty()
            && let Some(folder) = self.skill.dir.parent()
        {
            (installs, _) = read_installs(folder);
        }
        self.most_similar(&installs)
    }

    /// The other skills among `installs` that a model can choose, the most like this one first.
    pub fn most_similar(&self, installs: &[Install]) -> Vec<Arc<Skill>> {
        let mut skills = Vec::from_iter(installs.iter().flat_map(Install::skills).cloned());
        skills.retain(|other| other.name != self.skill.name && other.model_invocable);
        skills.sort_by_cached_key(|other| {
            (
                most_similar_first(&other.description, &self.skill.description),
                other.name.clone(),
            )
        });
        skills.dedup_by(|one, other| one.name == other.name);
        skills.truncate(MOST_NEIGHBOURS);
        skills
    }

    /// The skills that `--library` names.
    pub fn library(&self) -> Vec<Install> {
        let places = self.options.library.as_deref().unwrap_or_default();
        if places.is_empty() {
            return Vec::new();
        }
        let library = read_library(places, &self.request.cwd, self.context.host.variables());
        for problem in library.problems {
            self.report(problem);
        }
        library.installs
    }
}

/// The neighbours as the model is shown them.
pub fn neighbours_block(neighbours: &[Arc<Skill>]) -> String {
    let mut lines = String::new();
    for skill in neighbours {
        let description = shorten(&one_line(&skill.description), 600);
        lines += &format!("{}: {description}\n", skill.name);
    }
    blocks::write("neighbouring skills", &lines)
}
