//! The sections that say what to change: fixes, and scripts to bundle.

use skilltrial_core::text::shorten;
use skilltrial_report::MarkdownPage;
use skilltrial_summary::{FindingKind, Summary};

use super::words::MODEL_WRITTEN;
use crate::explain::advice::{ScriptToBundle, SuggestedFix};

pub fn write_fixes(page: &mut MarkdownPage, fixes: &[SuggestedFix]) {
    page.heading(2, &format!("Fixes, in priority order {MODEL_WRITTEN}"));
    if fixes.is_empty() {
        page.paragraph("None is proposed.");
        return;
    }
    page.paragraph("None of these has been run yet.");
    for (number, fix) in (1..).zip(fixes) {
        let place = match fix.line {
            Some(line) => format!("{}:{line}", fix.file),
            None if fix.old.is_empty() => format!("at the end of {}", fix.file),
            None => fix.file.clone(),
        };
        page.heading(3, &format!("{number}. {:?}: {place}", fix.priority));
        page.paragraph(&fix.reason);
        let removed = fix.old.lines().map(|line| format!("-{line}\n"));
        let added = fix.new.lines().map(|line| format!("+{line}\n"));
        page.code("diff", &String::from_iter(removed.chain(added)));
    }
}

/// Lists the repeats that the summary counted, then those that the model saw.
pub fn write_scripts(page: &mut MarkdownPage, summary: &Summary, scripts: &[ScriptToBundle]) {
    page.heading(2, "Scripts to bundle");
    let counted: Vec<String> = summary
        .findings
        .iter()
        .filter(|finding| finding.kind == FindingKind::RepeatedScript)
        .map(|finding| format!("{}; {}", finding.message, finding.advice))
        .collect();
    if counted.is_empty() && scripts.is_empty() {
        page.paragraph("No code was seen to be written twice.");
    }
    page.list(None, counted.into_iter());
    for script in scripts {
        page.heading(3, &format!("{} {MODEL_WRITTEN}", script.name));
        page.paragraph(&script.purpose);
        let quotes = script
            .seen_in
            .iter()
            .map(|seen| format!("In {}: “{}”", seen.place, shorten(&seen.quote, 200)));
        page.list(None, quotes);
    }
}
