//! How a Word document is laid out and styled, with its tracked changes and fields.

use std::collections::BTreeSet;

use super::charts::{add_chart, add_theme};
use super::package::{Link, Package, target_of};
use super::properties::{self, UnitsPerPoint};
use super::{Lines, joined, quoted};
use crate::documents::xml::Element;

const DOCUMENT: &str = "word/document.xml";

pub(super) fn describe(package: &mut Package<'_>, lines: &mut Lines) -> Result<(), String> {
    let document = package.part(DOCUMENT)?;
    let links = package.links_of(DOCUMENT)?;
    lines.add("Lengths without a unit are in twentieths of a point, so 1440 is an inch.");
    for section in document.find_all("sectPr") {
        lines.add_about("section", &properties(Some(section)));
    }
    add_styles(&document, &package.optional_part("word/styles.xml")?, lines);
    if lines.text.contains("Theme") {
        for theme in package.linked(&links, "theme")? {
            add_theme(&theme, lines);
        }
    }
    add_content(&document, &links, lines);
    for chart in package.linked(&links, "chart")? {
        add_chart(&chart, lines);
    }
    for kind in ["header", "footer"] {
        for part in package.linked(&links, kind)? {
            lines.add(&format!("[{kind}]"));
            add_content(&part, &[], lines);
        }
    }
    Ok(())
}

fn properties(element: Option<&Element>) -> String {
    properties::describe(element, UnitsPerPoint(2.0))
}

/// Adds the defaults and the styles in use. A template defines hundreds more.
fn add_styles(document: &Element, styles: &Element, lines: &mut Lines) {
    let look = |owner: &Element| {
        joined(
            [properties(owner.find("rPr")), properties(owner.find("pPr"))],
            "; ",
        )
    };
    if let Some(defaults) = styles.child("docDefaults") {
        lines.add_about("defaults", &look(defaults));
    }
    let uses = [document.find_all("pStyle"), document.find_all("rStyle")].concat();
    let used = BTreeSet::from_iter(uses.iter().filter_map(|style| style.attribute("val")));
    for style in styles.find_all("style") {
        let id = style.attribute("styleId").unwrap_or_default();
        if id == "Normal" || used.contains(id) {
            let base = style
                .child("basedOn")
                .and_then(|base| base.attribute("val"));
            let base = base
                .map(|base| format!("based on {base}"))
                .unwrap_or_default();
            lines.add_about(&format!("style {id}"), &joined([base, look(style)], "; "));
        }
    }
}

fn add_content(part: &Element, links: &[Link], lines: &mut Lines) {
    for (number, table) in (1..).zip(part.find_all("tbl")) {
        add_table(number, table, lines);
    }
    for paragraph in part.find_all("p") {
        let mut details = vec![properties(paragraph.child("pPr"))];
        let text = paragraph.words();
        for run in paragraph.find_all("r") {
            let look = properties(run.child("rPr"));
            if !look.is_empty() && !run.words().trim().is_empty() {
                let subject = if run.words() == text {
                    "its text".to_owned()
                } else {
                    quoted(&run.words())
                };
                details.push(format!("{subject} is {look}"));
            }
        }
        details.extend(special_content(paragraph, links));
        lines.add_about(
            &format!("paragraph {}", quoted(&text)),
            &joined(details, "; "),
        );
    }
}

fn add_table(number: usize, table: &Element, lines: &mut Lines) {
    let rows = table.find_all("tr");
    let columns = table.child("tblGrid").map_or(0, |grid| grid.children.len());
    let size = format!("{} rows and {columns} columns", rows.len());
    lines.add_about(
        &format!("table {number}"),
        &joined([size, properties(table.child("tblPr"))], "; "),
    );
    for (number, row) in (1..).zip(rows) {
        let mut cells = Vec::from_iter(row.find_all("tc").into_iter().map(|cell| {
            // Every cell has a width, which says little.
            let settings = cell
                .child("tcPr")
                .filter(|all| all.children.iter().any(|it| it.name != "tcW"));
            properties(settings)
        }));
        cells.dedup();
        let details = joined([properties(row.child("trPr")), joined(cells, " | ")], "; ");
        lines.add_about(&format!("  row {number}"), &details);
    }
}

/// What the paragraph holds that its text does not show.
fn special_content(paragraph: &Element, links: &[Link]) -> Vec<String> {
    let mut found = Vec::new();
    for (name, title) in [("ins", "insertion"), ("del", "deletion")] {
        for change in paragraph.find_all(name) {
            let deleted = change
                .find_all("delText")
                .into_iter()
                .map(|part| part.text.as_str());
            let text = change.words() + &String::from_iter(deleted);
            let author = change.attribute("author").unwrap_or_default();
            found.push(format!("tracked {title} by {author} of \"{text}\""));
        }
    }
    let simple_fields = paragraph
        .find_all("fldSimple")
        .into_iter()
        .filter_map(|field| field.attribute("instr"));
    let fields = paragraph
        .find_all("instrText")
        .into_iter()
        .map(|field| field.text.as_str());
    found.extend(
        simple_fields
            .chain(fields)
            .map(|field| format!("field {}", field.trim())),
    );
    for link in paragraph.find_all("hyperlink") {
        let target = target_of(link, links)
            .or(link.attribute("anchor"))
            .unwrap_or_default();
        found.push(format!("{} links to {target}", quoted(&link.words())));
    }
    for drawing in paragraph.find_all("docPr") {
        found.push(match drawing.attribute("descr") {
            Some(text) => format!("picture or chart with the alt text \"{text}\""),
            None => "picture or chart without alt text".to_owned(),
        });
    }
    if paragraph
        .find_all("br")
        .iter()
        .any(|it| it.attribute("type") == Some("page"))
    {
        found.push("page break".to_owned());
    }
    if paragraph.find("commentReference").is_some() {
        found.push("has a comment".to_owned());
    }
    found
}
