//! An audit as Markdown, for a team to read.

use skilltrial_audit::{Advice, Audit, Row};

use super::MarkdownPage;
use crate::words::audit as words;

/// The table has every skill's advice, so a longer list would only repeat it.
const MOST_STEPS: usize = 20;

pub fn audit_markdown(audit: &Audit) -> String {
    let mut page = MarkdownPage::default();
    page.heading(2, "Audit of skills");
    page.paragraph(&words::headline(audit));
    page.list(None, words::crowding(audit).into_iter());
    if let Some((heading, lines)) = words::model_change(audit, usize::MAX) {
        page.list(Some((3, &heading)), lines.into_iter());
    }
    let to_do = audit
        .rows
        .iter()
        .filter(|row| row.reason.advice() != Advice::Keep);
    let steps = to_do.take(MOST_STEPS).map(|row| step(row, audit));
    page.list(Some((3, "What to do first")), steps);

    let columns = words::columns(audit);
    let mut header = vec!["skill".to_owned(), "advice".to_owned()];
    header.extend(columns.iter().map(|column| column.heading.to_owned()));
    let mut table = vec![header];
    for (position, row) in audit.rows.iter().enumerate() {
        let mut cells = vec![
            row.label().to_owned(),
            words::label(row.reason.advice()).to_owned(),
        ];
        cells.extend(columns.iter().map(|column| column.cells[position].clone()));
        table.push(cells);
    }
    page.heading(3, "All skills");
    page.table(&table);
    page.list(None, words::notes(audit).into_iter());
    let problems = audit.problems.iter().map(|problem| match &problem.file {
        Some(file) => format!("{}: {}", file.display(), problem.message),
        None => problem.message.clone(),
    });
    page.list(Some((3, "Problems")), problems);
    page.finish()
}

fn step(row: &Row, audit: &Audit) -> String {
    let advice = words::label(row.reason.advice());
    let command = words::next_command(row, &audit.choice).unwrap_or_default();
    format!(
        "{} ({advice}): {}. Next: {command}",
        row.label(),
        words::evidence(row, &audit.choice)
    )
}
