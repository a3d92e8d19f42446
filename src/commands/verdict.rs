//! How `run` and `merge` end: the summary, the JUnit file and the exit code.

use std::io;
use std::path::PathBuf;

use skilltrial_core::{Code, Problem, Severity, Source};
use skilltrial_history::StoredRun;
use skilltrial_report::{SummaryDocument, neutralise};
use skilltrial_summary::{Summary, Verdict};

use super::{CommandResult, InvalidInput};
use crate::invocation::Invocation;
use crate::output::Exit;

#[derive(clap::Args)]
#[group(id = "verdict")]
pub struct Flags {
    /// Also write the result to this file as JUnit XML, on failure too
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit_xml: Option<PathBuf>,
    /// Exit 0 instead of 2 when --changed-since leaves nothing to run
    #[arg(long, help_heading = "Choosing cases")]
    pub allow_unchanged: bool,
}

impl Flags {
    /// Does the work, and reports the run or the reason that there is none.
    pub(super) fn conclude(
        &self,
        work: impl FnOnce() -> Result<StoredRun, InvalidInput>,
        invocation: &Invocation,
    ) -> CommandResult {
        self.clear_junit_file()?;
        let (mut summary, written) = match work() {
            Ok(run) => {
                let summary = run.summary();
                let written = self.write_junit_file(|| {
                    skilltrial_report::junit(&summary, &run.manifest, &run.results)
                });
                (summary, written)
            }
            Err(InvalidInput(problems)) => {
                let problems = invocation.tidy(problems);
                let summary = self
                    .unchanged(&problems)
                    .unwrap_or_else(|| Summary::invalid(problems));
                let written =
                    self.write_junit_file(|| skilltrial_report::junit_of_problems(&summary));
                (summary, written)
            }
        };
        // The run is paid for by now, so an unwritable file does not take its verdict away.
        if let Err(mut problem) = written {
            problem.severity = Severity::Warning;
            summary.problems.push(problem);
        }
        if summary.run.is_none() && summary.verdict == Verdict::NotMeasured {
            let notes = summary
                .problems
                .iter()
                .map(|problem| neutralise(&problem.message) + "\n");
            let document = SummaryDocument::new(&summary);
            invocation.output.show(&document, |_| notes.collect());
            return Ok(Exit::OK);
        }
        Ok(invocation.output.summary(&summary))
    }

    /// The summary of a run that had nothing to do, if that is allowed. It is no pass, since nothing was measured.
    fn unchanged(&self, problems: &[Problem]) -> Option<Summary> {
        let errors = Vec::from_iter(problems.iter().filter(|problem| problem.is_error()));
        let [error] = errors.as_slice() else {
            return None;
        };
        if !self.allow_unchanged || error.code != Code::NothingChanged {
            return None;
        }
        let note = Problem::note(
            Code::NothingChanged,
            format!("nothing was run: {}", error.message),
        );
        Some(Summary {
            verdict: Verdict::NotMeasured,
            ..Summary::invalid(vec![note])
        })
    }

    /// Finds an unwritable place before anything is spent, and keeps a killed run from showing an older result.
    /// It leaves nothing behind, since the place may be inside --run-dir, which must be empty.
    fn clear_junit_file(&self) -> Result<(), Problem> {
        let Some(file) = &self.junit_xml else {
            return Ok(());
        };
        let new_folders: Vec<_> = file
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists())
            .collect();
        self.write_junit_file(String::new)?;
        if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
            _ = fs_err::remove_file(file);
        }
        for folder in new_folders {
            _ = fs_err::remove_dir(folder);
        }
        Ok(())
    }

    fn write_junit_file(&self, xml: impl FnOnce() -> String) -> Result<(), Problem> {
        let Some(file) = &self.junit_xml else {
            return Ok(());
        };
        let write = || -> io::Result<()> {
            if let Some(folder) = file.parent() {
                fs_err::create_dir_all(folder)?;
            }
            fs_err::write(file, xml())
        };
        write().map_err(|error| {
            Problem::error(Code::OutputUnwritable, error.to_string())
                .at(&Source::file(file))
                .remedy("give --junit-xml a place that you can write to")
        })
    }
}
