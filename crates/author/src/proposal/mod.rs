//! A change to the user's files: shown first, applied whole or not at all, and undone on request.

pub mod file_change;
mod undo_log;

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::ser::SerializeStruct;
use skilltrial_agents::Host;
use skilltrial_core::text::shell_quote;
use skilltrial_core::{Code, Problem, Source};
use skilltrial_engine::RunRequest;
use skilltrial_project::SkillUnderTest;
use skilltrial_store::Journal;

use crate::lookup::find_skill;
use crate::workflow::Workflow;
use file_change::FileChange;
use undo_log::UndoLog;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub changes: Vec<FileChange>,
    pub(crate) workflow: Workflow,
    pub(crate) tested: Arc<SkillUnderTest>,
}

impl Proposal {
    /// A proposal from changes that were stored.
    pub fn new(changes: Vec<FileChange>, workflow: Workflow, tested: SkillUnderTest) -> Self {
        Self {
            changes,
            workflow,
            tested: Arc::new(tested),
        }
    }

    /// Fits the changes to files whose other lines have been edited since.
    pub fn keep_other_edits(&mut self) {
        for change in self.changes.iter_mut().filter(|it| it.is_outdated()) {
            if let Some(fitted) = change.fitted() {
                *change = fitted;
            }
        }
    }

    /// The files that it changes, relative to the working directory.
    pub fn files(&self) -> Vec<&Path> {
        self.changes
            .iter()
            .map(|change| self.relative(&change.file))
            .collect()
    }

    /// The command that takes it back once it is applied.
    pub fn undo_command(&self) -> String {
        let workflow = self.workflow.name();
        let skill = self.relative(&self.tested.skill.dir).to_string_lossy();
        if skill.is_empty() {
            format!("skilltrial {workflow} --undo")
        } else {
            format!("skilltrial {workflow} {} --undo", shell_quote(&skill))
        }
    }

    pub fn diff(&self) -> String {
        self.changes
            .iter()
            .map(|change| change.diff(self.relative(&change.file)))
            .collect()
    }

    /// Writes the files, unless one of them is no longer as it was read.
    pub fn apply(&self) -> Result<(), Problem> {
        let journal = Journal::of(&self.tested.skill, &self.tested.environment.cwd);
        let mut log = UndoLog::read(&journal)?;
        let skill = &self.tested.skill;
        if !skill.source.file.exists() {
            let message = "the skill has been moved or deleted, so nothing was written";
            return Err(Problem::error(Code::FileChanged, message)
                .at(&Source::file(&skill.dir))
                .remedy("give the command again"));
        }
        if let Some(change) = self.changes.iter().find(|change| change.is_outdated()) {
            let message = "the file was edited meanwhile, so nothing was written";
            return Err(Problem::error(Code::FileChanged, message)
                .at(&Source::file(&change.file))
                .remedy("give the command again"));
        }
        let hunks = self.changes.iter().map(|change| {
            let mut hunk = change.hunk();
            hunk.file = self.relative(&change.file).to_owned();
            hunk
        });
        log.push(self.workflow, hunks.collect());
        // The log is written first, so that there is never a change that cannot be undone.
        log.write(&journal)?;
        let written = self.write();
        if written.is_err() {
            log.take_last(self.workflow);
            _ = log.write(&journal);
        }
        written
    }

    /// Takes it back, if it is the last change that its workflow applied to the skill.
    pub fn undo(&self) -> Result<(), Problem> {
        let journal = Journal::of(&self.tested.skill, &self.tested.environment.cwd);
        let last = UndoLog::read(&journal)?.take_last(self.workflow);
        let texts = |change: &FileChange| (change.before.clone(), change.after.clone());
        let own = self.changes.iter().map(|change| texts(&change.hunk()));
        if !last.iter().flatten().map(texts).eq(own) {
            let message = "this is not the last change of its kind that was applied";
            return Err(
                Problem::error(Code::NothingToUndo, message).remedy("undo the later one first")
            );
        }
        undo_last(self.workflow, SkillUnderTest::clone(&self.tested)).map(drop)
    }

    /// Writes every file. If one fails, those before it are put back.
    fn write(&self) -> Result<(), Problem> {
        for (position, change) in self.changes.iter().enumerate() {
            if let Err(error) = change.write() {
                for written in self.changes.iter().take(position) {
                    _ = written.roll_back();
                }
                return Err(Problem::error(Code::FileUnwritable, error.to_string())
                    .at(&Source::file(&change.file))
                    .remedy("check its permissions, then give the command again with --resume"));
            }
        }
        Ok(())
    }

    fn relative<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.tested.environment.cwd)
            .unwrap_or(file)
    }
}

impl Serialize for Proposal {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Proposal", 2)?;
        fields.serialize_field("files", &self.files())?;
        fields.serialize_field("diff", &self.diff())?;
        fields.end()
    }
}

/// Takes back the last change that this workflow applied to the skill, and returns what undoing
/// it changed. Edits made since then to other lines are kept.
pub fn undo(
    workflow: Workflow,
    request: &RunRequest,
    host: &Host,
) -> Result<Proposal, Vec<Problem>> {
    let tested = find_skill(request, host)?;
    undo_last(workflow, tested).map_err(|problem| vec![problem])
}

fn undo_last(workflow: Workflow, tested: SkillUnderTest) -> Result<Proposal, Problem> {
    let skill = &tested.skill;
    let cwd = &tested.environment.cwd;
    let journal = Journal::of(skill, cwd);
    let mut log = UndoLog::read(&journal)?;
    let Some(hunks) = log.take_last(workflow) else {
        let message = format!(
            "`{}` has changed nothing in {} from this folder",
            workflow.name(),
            skill.name
        );
        return Err(Problem::error(Code::NothingToUndo, message)
            .remedy("give the command where the change was applied"));
    };
    let mut changes = Vec::new();
    for hunk in hunks {
        let file = cwd.join(&hunk.file);
        changes.push(hunk.reversed(&file).ok_or_else(|| edited_since(&file))?);
    }
    let proposal = Proposal::new(changes, workflow, tested);
    proposal.write()?;
    log.write(&journal)?;
    Ok(proposal)
}

fn edited_since(file: &Path) -> Problem {
    let message = "what was written has been edited since, and undoing it would lose that";
    let log = UndoLog::FILE;
    Problem::error(Code::FileChanged, message)
        .at(&Source::file(file))
        .remedy(format!(
            "edit it by hand; the old text is in {log} under .skilltrial/authoring"
        ))
}
