//! Reads from the store what the HTML views of a run show, and writes the one-file report.
//!
//! `skilltrial_report::html` draws the views and does no I/O. This crate fills them with a run's
//! timeline, notes, transcripts and artifacts, for both `report --format html` and the workbench.

mod pdf;
mod previews;
mod timeline;

use std::ffi::OsString;
use std::path::Path;

use skilltrial_core::Problem;
use skilltrial_history::{LoadedRun, RunCache, StoredRun, timeline_of_run};
use skilltrial_report::html::{self, RunView};

pub use previews::{inline_media_type, read_artifact, trial_output};
pub use timeline::{describe_tested_on, history_entries};

/// A run as one HTML file, with the timeline of its tests from the store in `cwd`. `pdf_reader` is
/// the command that extracts the text of a PDF.
pub fn render(run: &StoredRun, cwd: &Path, pdf_reader: &[OsString]) -> Result<String, Problem> {
    let cache = RunCache::new(cwd);
    let loaded = cache.insert(run.clone())?;
    Ok(render_cached(&cache, &loaded, pdf_reader))
}

/// Like [`render`], for a caller that keeps the runs in memory.
pub fn render_cached(cache: &RunCache, run: &LoadedRun, pdf_reader: &[OsString]) -> String {
    // The file stands alone, so it links to no other run and embeds the artifacts.
    let view = overview_view(cache, run, &|_| None);
    html::report(&view, &mut |key| {
        trial_output(&run.dir, key, pdf_reader, &|_| None)
    })
}

/// A view of the run's results alone.
pub fn run_view(run: &LoadedRun) -> RunView<'_> {
    RunView::new(&run.stored.manifest, &run.stored.results, &run.summary)
}

/// A view with all that the run's overview shows: also its timeline, a person's blind choices and a
/// model's explanation. `run_href` gives the URL of the run with an id.
pub fn overview_view<'a>(
    cache: &RunCache,
    run: &'a LoadedRun,
    run_href: &dyn Fn(&str) -> Option<String>,
) -> RunView<'a> {
    let mut view = run_view(run);
    view.history = history_entries(&timeline_of_run(cache, run), Some(run.id()), run_href);
    view.choices = run.dir.choices().unwrap_or_default();
    view.coverage = cache.coverage_of(run);
    view.explanation = run.stored.explanation();
    view
}
