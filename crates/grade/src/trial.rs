//! What grading is given: a trial that has ended, and a judge.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use skilltrial_core::{Artifact, Case, DocumentKind, Rendering, Skill, Transcript};
use skilltrial_models::{Model, Shell};

/// A trial that has ended, with the means to grade it.
pub struct Trial<'a> {
    pub case: &'a Case,
    pub transcript: &'a Transcript,
    /// The workspace's path on the host, even if the agent ran in a container.
    pub workspace: &'a Path,
    pub artifacts: &'a [Artifact],
    /// The skills under test, the same in every arm.
    pub skills: &'a [Arc<Skill>],
    /// The folder prefixes under which the agent saw installed skills.
    pub skill_dirs: &'a [String],
    pub shell: &'a dyn Shell,
    pub renderer: &'a dyn Renderer,
    pub judge: Option<Judge<'a>>,
}

/// Makes pictures of a trial's documents, for a judge.
pub trait Renderer {
    /// `path` is relative to the workspace.
    fn render(&self, path: &str, kind: DocumentKind) -> Rendering;
}

/// Serves where no judge is asked.
pub struct NoRenderer;

impl Renderer for NoRenderer {
    fn render(&self, _: &str, _: DocumentKind) -> Rendering {
        Rendering::failed("nothing is rendered here")
    }
}

/// The model that decides the checks which code cannot.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub model: &'a dyn Model,
    /// How often each question is put. The majority decides.
    pub votes: u32,
    /// The command line of a program that gets a PDF on stdin and prints what [`crate::pdf_text`]
    /// returns.
    pub pdf_reader: &'a [OsString],
}
