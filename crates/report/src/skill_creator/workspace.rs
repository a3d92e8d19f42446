//! Writes an export into a skill-creator workspace, as its next `iteration-N` folder.

use std::io;
use std::path::{Path, PathBuf};

use skilltrial_core::{Change, Manifest, Problem, TrialResult};
use skilltrial_files::{copy_into, make_folder, write_into};
use skilltrial_store::{RunDir, TrialDir};

use super::{SkillCreatorExport, skill_creator_files};

const ITERATION_PREFIX: &str = "iteration-";

#[derive(Debug)]
pub struct WrittenIteration {
    pub folder: PathBuf,
    /// Warnings about what was left out.
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub enum IterationError {
    /// The run cannot be read, or has nothing that skill-creator could show.
    Unexportable(Vec<Problem>),
    Unwritable(io::Error),
}

/// Exports the run that is stored in `run_folder`. The default workspace is `SKILL-workspace`.
pub fn write_skill_creator_iteration(
    run_folder: &Path,
    manifest: &Manifest,
    results: &[TrialResult],
    workspace: Option<&Path>,
) -> Result<WrittenIteration, IterationError> {
    let export = skill_creator_files(manifest, results);
    if export.problems.iter().any(Problem::is_error) {
        return Err(IterationError::Unexportable(export.problems));
    }
    let (run, _) = RunDir::open(run_folder)
        .map_err(|error| IterationError::Unexportable(vec![error.into()]))?;
    let folder = match workspace {
        Some(workspace) => next_iteration(workspace),
        None => next_iteration(&default_workspace(manifest)),
    };
    write_export(&folder, &export, &run).map_err(IterationError::Unwritable)?;
    Ok(WrittenIteration {
        folder,
        problems: export.problems,
    })
}

fn default_workspace(manifest: &Manifest) -> PathBuf {
    let mut suites = manifest.plan.suites.iter();
    let skill = suites
        .find_map(|suite| suite.skill.as_deref())
        .unwrap_or("skill");
    PathBuf::from(format!("{}-workspace", skill.replace('/', "-")))
}

fn next_iteration(workspace: &Path) -> PathBuf {
    let mut last: u32 = 0;
    for entry in workspace.read_dir().into_iter().flatten().flatten() {
        if let Some(number) = entry
            .file_name()
            .to_string_lossy()
            .strip_prefix(ITERATION_PREFIX)
            && let Ok(number) = number.parse()
        {
            last = last.max(number);
        }
    }
    workspace.join(format!("{ITERATION_PREFIX}{}", last.saturating_add(1)))
}

fn write_export(iteration: &Path, export: &SkillCreatorExport, run: &RunDir) -> io::Result<()> {
    fs_err::create_dir_all(iteration)?;
    for (path, content) in &export.files {
        write_into(iteration, Path::new(path), content)?;
    }
    for (key, outputs) in &export.outputs {
        let outputs = Path::new(outputs);
        make_folder(iteration, outputs)?;
        if let Some(trial_dir) = run.trial(key) {
            write_outputs(iteration, outputs, &trial_dir)?;
        }
    }
    Ok(())
}

/// Fills the folder `outputs` with the files that a trial left and with its last reply.
fn write_outputs(iteration: &Path, outputs: &Path, trial_dir: &TrialDir) -> io::Result<()> {
    let Some(trial) = trial_dir.load().map_err(io::Error::other)? else {
        return Ok(());
    };
    let free_path = |name: &str| outputs.join(free_name(&iteration.join(outputs), name));
    for artifact in &trial.result.artifacts {
        if artifact.change == Change::Deleted || artifact.not_kept.is_some() {
            continue;
        }
        // The viewer shows only the files that lie directly in the folder.
        let target = free_path(&artifact.path.replace('/', "__"));
        let source = trial_dir.artifacts().join(&artifact.path);
        copy_into(iteration, &target, &source, |_| true)?;
    }
    write_into(
        iteration,
        &free_path("reply.md"),
        &trial.transcript.final_reply,
    )
}

/// `name`, or else the first of `2-name`, `3-name` and so on that `folder` does not hold.
fn free_name(folder: &Path, name: &str) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while folder.join(&candidate).exists() {
        number += 1;
        candidate = format!("{number}-{name}");
    }
    candidate
}
