//! The result of `ablate`, as Markdown.

use skilltrial_ablation::{Coverage, PartResult};

use super::MarkdownPage;
use crate::words::{coverage as words, number};

pub fn coverage_markdown(coverage: &Coverage) -> String {
    let mut page = MarkdownPage::default();
    page.heading(2, &format!("Parts of {}", coverage.skill));
    page.paragraph(&words::headline(coverage));
    page.paragraph(&words::setting(coverage));
    page.list(None, words::warnings(coverage).into_iter());
    let header = ["Part", "Lines", "Tokens", "Verdict", "Evidence"];
    let mut rows = vec![header.map(String::from).to_vec()];
    rows.extend(coverage.parts.iter().map(row));
    page.table(&rows);
    let notes = words::notes(coverage).into_iter();
    page.list(None, notes.map(|note| note.replace('`', "\"")));
    page.finish()
}

fn row(part: &PartResult) -> Vec<String> {
    let mut evidence = Vec::from_iter(words::remark(part));
    for check in &part.checks {
        let mut text = words::affected_check(check);
        if let Some(trial) = check.trial.as_ref().filter(|_| check.confirmed) {
            text += &format!(" ({} in run {})", trial.arm, trial.run);
        }
        evidence.push(text);
    }
    vec![
        part.title.clone(),
        words::place(part),
        number::tokens(part.tokens as f64),
        part.verdict.label().to_owned(),
        evidence.join("; "),
    ]
}
