//! A change to the user's files: shown first, applied whole or not at all, and undone on request.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize};
use similar::TextDiff;
use skilltrial_agents::Host;
use skilltrial_core::{Code, Problem, Skill, Source};
use skilltrial_engine::Request;
use skilltrial_store::Journal;

use crate::Workflow;
use crate::desk::{AuthorSession, find_skill, journal};
use crate::wording::occurs_once;

const UNDO_FILE: &str = "undo.json";
const UNDOS_KEPT: usize = 50;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub changes: Vec<FileChange>,
    workflow: Workflow,
    cwd: PathBuf,
    pub(crate) skill: Arc<Skill>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub file: PathBuf,
    /// `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Undos {
    /// The newest last, each with only the lines that differ.
    applied: Vec<(Workflow, Vec<FileChange>)>,
}

impl Proposal {
    pub(crate) fn new(desk: &AuthorSession<'_>, changes: Vec<FileChange>) -> Self {
        let (skill, cwd) = (Arc::clone(&desk.skill), desk.request.cwd.clone());
        Self {
            changes,
            workflow: desk.workflow,
            cwd,
            skill,
        }
    }

    /// Gives the skill's own file this text.
    pub(crate) fn of_skill(desk: &AuthorSession<'_>, text: String) -> Self {
        let (file, before) = (
            desk.skill.source.file.to_path_buf(),
            Some(desk.skill.text.clone()),
        );
        Self::new(
            desk,
            vec![FileChange {
                file,
                before,
                after: Some(text),
            }],
        )
    }

    /// From the working directory.
    pub fn files(&self) -> Vec<&Path> {
        self.changes
            .iter()
            .map(|change| self.shown(&change.file))
            .collect()
    }

    /// The command that takes it back once it is applied.
    pub fn undo_command(&self) -> String {
        let skill = self.shown(&self.skill.dir).to_string_lossy();
        let is_plain = skill
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./".contains(c));
        let skill = if is_plain {
            skill.into_owned()
        } else {
            skilltrial_agents::quote(&skill)
        };
        let words = ["skilltrial", self.workflow.name(), &skill, "--undo"];
        Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ")
    }

    pub fn diff(&self) -> String {
        let diff = |FileChange {
                        file,
                        before,
                        after,
                    }: &FileChange| {
            let name = |side: &Option<String>| match side {
                Some(_) => self.shown(file).display().to_string(),
                None => "/dev/null".to_owned(),
            };
            let [old, new] = [before, after].map(|side| side.as_deref().unwrap_or_default());
            let diff = TextDiff::configure()
                .timeout(Duration::from_secs(2))
                .diff_lines(old, new);
            diff.unified_diff()
                .context_radius(2)
                .header(&name(before), &name(after))
                .to_string()
        };
        self.changes.iter().map(diff).collect()
    }

    /// Refuses if a file is no longer as it was read.
    pub fn apply(&self) -> Result<(), Problem> {
        let journal = journal(&self.skill, &self.cwd);
        let mut undos = Undos::read(&journal)?;
        self.check_unchanged()?;
        let brief = |change: &FileChange| FileChange {
            file: self.shown(&change.file).to_owned(),
            ..change.brief()
        };
        undos
            .applied
            .push((self.workflow, self.changes.iter().map(brief).collect()));
        undos
            .applied
            .drain(..undos.applied.len().saturating_sub(UNDOS_KEPT));
        // First, so that there is never a change without its undo.
        journal.write(UNDO_FILE, &undos)?;
        self.write().inspect_err(|_| {
            undos.applied.pop();
            _ = journal.write(UNDO_FILE, &undos);
        })
    }

    fn check_unchanged(&self) -> Result<(), Problem> {
        let is_changed = |it: &&FileChange| {
            fs_err::read(&it.file).ok().as_deref() != it.before.as_ref().map(String::as_bytes)
        };
        self.changes
            .iter()
            .find(is_changed)
            .map_or(Ok(()), |change| {
                let problem = Problem::error(
                    Code::FileChanged,
                    "the file was edited meanwhile, so nothing was written",
                );
                Err(problem
                    .at(&Source::file(&change.file))
                    .remedy("give the command again"))
            })
    }

    fn write(&self) -> Result<(), Problem> {
        for (done, change) in self.changes.iter().enumerate() {
            if let Err(error) = replace(&change.file, change.after.as_deref()) {
                self.changes
                    .iter()
                    .take(done)
                    .for_each(|it| _ = replace(&it.file, it.before.as_deref()));
                let problem = Problem::error(Code::FileUnwritable, error.to_string())
                    .at(&Source::file(&change.file));
                return Err(problem
                    .remedy("check its permissions, then give the command again with --resume"));
            }
        }
        Ok(())
    }

    fn shown<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.cwd).unwrap_or(file)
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

/// Takes back the last change that this workflow applied to the skill, and gives what that did. Edits made
/// since then to other lines are kept.
pub fn undo(workflow: Workflow, request: &Request, host: &Host) -> Result<Proposal, Vec<Problem>> {
    let (skill, _) = find_skill(request, host, None)?;
    let journal = journal(&skill, &request.cwd);
    let carry_out = || {
        let mut undos = Undos::read(&journal)?;
        let last = undos
            .applied
            .iter()
            .rposition(|(by, _)| *by == workflow)
            .ok_or_else(|| {
                let message = format!(
                    "`{}` has changed nothing in {} from this folder",
                    workflow.name(),
                    skill.name
                );
                Problem::error(Code::NothingToUndo, message)
                    .remedy("give the command where the change was applied")
            })?;
        let (_, applied) = undos.applied.remove(last);
        let changes = applied
            .iter()
            .map(|change| change.reversed(&request.cwd))
            .collect::<Result<_, _>>()?;
        let proposal = Proposal {
            changes,
            workflow,
            cwd: request.cwd.clone(),
            skill: Arc::clone(&skill),
        };
        proposal.write()?;
        journal.write(UNDO_FILE, &undos)?;
        Ok(proposal)
    };
    carry_out().map_err(|problem: Problem| vec![problem])
}

impl Undos {
    fn read(journal: &Journal) -> Result<Self, Problem> {
        Ok(journal.read(UNDO_FILE)?.unwrap_or_default())
    }
}

impl FileChange {
    /// Only the lines that differ, with as many around them as it takes to find them again.
    fn brief(&self) -> Self {
        let (Some(before), Some(after)) = (&self.before, &self.after) else {
            return self.clone();
        };
        let [old, new] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let head = old
            .iter()
            .zip(&new)
            .take_while(|(old, new)| old == new)
            .count();
        let ends = old.iter().skip(head).rev().zip(new.iter().skip(head).rev());
        let tail = ends.take_while(|(old, new)| old == new).count();
        let middle = |lines: &[&str], context: usize| {
            let range = head.saturating_sub(context)..lines.len() - tail.saturating_sub(context);
            lines.get(range).unwrap_or_default().concat()
        };
        let is_unique = |context: &usize| occurs_once(&middle(&new, *context), after);
        let context = (0..new.len()).find(is_unique).unwrap_or(new.len());
        Self {
            file: self.file.clone(),
            before: Some(middle(&old, context)),
            after: Some(middle(&new, context)),
        }
    }

    fn reversed(&self, cwd: &Path) -> Result<Self, Problem> {
        let file = cwd.join(&self.file);
        let now = fs_err::read_to_string(&file).ok();
        let restored = match (&self.before, &self.after, &now) {
            (None, after, now) if after == now || now.is_none() => None,
            (Some(old), Some(new), Some(now)) if occurs_once(new, now) => {
                Some(now.replacen(new, old, 1))
            }
            _ => {
                let message =
                    "what was written has been edited since, and undoing it would lose that";
                let remedy = format!(
                    "edit it by hand; the old text is in {UNDO_FILE} under .skilltrial/authoring"
                );
                return Err(Problem::error(Code::FileChanged, message)
                    .at(&Source::file(file))
                    .remedy(remedy));
            }
        };
        Ok(Self {
            file,
            before: now,
            after: restored,
        })
    }
}

/// In one step, through any link, and with the file's permissions.
fn replace(file: &Path, text: Option<&str>) -> io::Result<()> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().unwrap_or(Path::new("."));
    let Some(text) = text else {
        skilltrial_agents::files::remove(&file)?;
        // Fails unless the file was all that it held.
        _ = fs_err::remove_dir(folder);
        return Ok(());
    };
    fs_err::create_dir_all(folder)?;
    let permissions = file
        .metadata()
        .map_or(std::fs::Permissions::from_mode(0o644), |it| {
            it.permissions()
        });
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    partial.write_all(text.as_bytes())?;
    partial.as_file().set_permissions(permissions)?;
    partial.as_file().sync_data()?;
    partial
        .persist(&file)
        .map(drop)
        .map_err(|error| error.error)
}
