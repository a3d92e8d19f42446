//! How a workbook's cells are stored and styled, and what its sheets hold besides cells.

use std::collections::{BTreeMap, HashMap};

use super::charts::{add_chart, add_theme};
use super::package::{Link, Package, target_of};
use super::properties::{self, UnitsPerPoint};
use super::{Lines, joined};
use crate::documents::sheets::{MAX_SHEETS, column_name};
use crate::documents::xml::Element;

const WORKBOOK: &str = "xl/workbook.xml";
/// The number formats that a file refers to without spelling them out.
const BUILT_IN_FORMATS: [(&str, &str); 22] = [
    ("0", "General"),
    ("1", "0"),
    ("2", "0.00"),
    ("3", "#,##0"),
    ("4", "#,##0.00"),
    ("9", "0%"),
    ("10", "0.00%"),
    ("11", "0.00E+00"),
    ("14", "mm-dd-yy"),
    ("15", "d-mmm-yy"),
    ("16", "d-mmm"),
    ("17", "mmm-yy"),
    ("18", "h:mm AM/PM"),
    ("19", "h:mm:ss AM/PM"),
    ("20", "h:mm"),
    ("21", "h:mm:ss"),
    ("22", "m/d/yy h:mm"),
    ("37", "#,##0 ;(#,##0)"),
    ("38", "#,##0 ;[Red](#,##0)"),
    ("39", "#,##0.00;(#,##0.00)"),
    ("40", "#,##0.00;[Red](#,##0.00)"),
    ("49", "@"),
];
/// The elements of a sheet that are shown as they are, each with its name for a reader.
const SETTINGS: [(&str, &str); 7] = [
    ("pane", "frozen or split panes"),
    ("autoFilter", "filter"),
    ("mergeCell", "merged"),
    ("dataValidation", "data validation"),
    ("sheetProtection", "protection"),
    ("pageSetup", "page setup"),
    ("tabColor", "tab color"),
];

pub(super) fn describe(package: &mut Package<'_>, lines: &mut Lines) -> Result<(), String> {
    let workbook = package.part(WORKBOOK)?;
    let links = package.links_of(WORKBOOK)?;
    let styles = package.optional_part("xl/styles.xml")?;
    for entry in workbook.find_all("sheet").into_iter().take(MAX_SHEETS) {
        let Some(part) = target_of(entry, &links) else {
            continue;
        };
        let state = entry.attribute("state").filter(|state| *state != "visible");
        let name = entry.attribute("name").unwrap_or_default();
        lines.add(&format!("[sheet {name}] {}", state.unwrap_or_default()));
        let sheet = package.part(part)?;
        let links = package.links_of(part)?;
        add_cells(&sheet, &styles, lines);
        add_settings(&sheet, &styles, &links, lines);
        add_attachments(package, &links, lines)?;
    }
    for name in workbook.find_all("definedName") {
        lines.add(&format!(
            "defined name {}: {}",
            name.attribute("name").unwrap_or_default(),
            name.text
        ));
    }
    if lines.text.contains("theme ") {
        for theme in package.linked(&links, "theme")? {
            add_theme(&theme, lines);
        }
    }
    Ok(())
}

fn properties(element: Option<&Element>) -> String {
    properties::describe(element, UnitsPerPoint(1.0))
}

/// Adds one line for all the cells that have the same kind of content and the same style.
fn add_cells(sheet: &Element, styles: &Element, lines: &mut Lines) {
    let mut groups: BTreeMap<(&str, usize), Vec<(u32, u32)>> = BTreeMap::new();
    let mut position: (u32, u32) = (0, 0);
    for row in sheet.find_all("row") {
        // A row or a cell without an address follows the one before it.
        position = (
            row.number("r")
                .map_or(position.0.saturating_add(1), |number| number as u32),
            0,
        );
        for cell in row.find_all("c") {
            position.1 = cell
                .attribute("r")
                .map_or(position.1.saturating_add(1), column_number);
            let style = cell.number("s").unwrap_or(0.0) as usize;
            groups
                .entry((content_of(cell), style))
                .or_default()
                .push(position);
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, cells)| cells.first().copied());
    for ((content, style), cells) in groups {
        if lines.is_full {
            return;
        }
        if content != "empty" || style != 0 {
            lines.add_about(
                &ranges(&cells),
                &joined([content.to_owned(), style_of(styles, style)], "; "),
            );
        }
    }
}

fn content_of(cell: &Element) -> &'static str {
    match cell.attribute("t") {
        _ if cell.child("f").is_some() => "formula",
        _ if cell.children.is_empty() => "empty",
        Some("s" | "str" | "inlineStr") => "text",
        Some("b") => "boolean",
        Some("e") => "error",
        Some("d") => "date",
        _ => "number",
    }
}

/// The column of an address such as `AB7`, from 1.
fn column_number(address: &str) -> u32 {
    let letters = address.bytes().take_while(u8::is_ascii_uppercase).take(3);
    letters.fold(0, |number, letter| {
        number * 26 + u32::from(letter - b'A') + 1
    })
}

/// The cells, which come row by row, as few rectangles such as `A1:C4, E2`.
fn ranges(cells: &[(u32, u32)]) -> String {
    let mut rectangles: Vec<[(u32, u32); 2]> = Vec::new();
    let mut last_with_columns: HashMap<(u32, u32), usize> = HashMap::new();
    for run in cells.chunk_by(|one, next| one.0 == next.0 && one.1.checked_add(1) == Some(next.1)) {
        let (first, last) = (run[0], run[run.len() - 1]);
        match last_with_columns.get(&(first.1, last.1)) {
            Some(&above) if rectangles[above][1].0.checked_add(1) == Some(first.0) => {
                rectangles[above][1] = last
            }
            _ => {
                last_with_columns.insert((first.1, last.1), rectangles.len());
                rectangles.push([first, last]);
            }
        }
    }
    let address =
        |(row, column): (u32, u32)| format!("{}{row}", column_name(column.saturating_sub(1)));
    let written = rectangles.into_iter().map(|[first, last]| {
        if first == last {
            address(first)
        } else {
            format!("{}:{}", address(first), address(last))
        }
    });
    joined(written, ", ")
}

fn style_of(styles: &Element, index: usize) -> String {
    let Some(style) = styles
        .child("cellXfs")
        .and_then(|all| all.children.get(index))
    else {
        return String::new();
    };
    let entry = |list, id| {
        styles
            .child(list)?
            .children
            .get(style.number(id).unwrap_or(0.0) as usize)
    };
    let pattern = entry("fills", "fillId").and_then(|fill| fill.children.first());
    let is_filled = |fill: &&Element| {
        !fill.children.is_empty() && fill.attribute("patternType") != Some("none")
    };
    let parts = [
        (
            "format",
            number_format(styles, style.attribute("numFmtId").unwrap_or("0")),
        ),
        ("font", properties(entry("fonts", "fontId"))),
        ("fill", properties(pattern.filter(is_filled))),
        ("border", properties(entry("borders", "borderId"))),
        ("alignment", properties(style.child("alignment"))),
        ("protection", properties(style.child("protection"))),
    ];
    let present = parts.into_iter().filter(|(_, details)| !details.is_empty());
    joined(
        present.map(|(name, details)| format!("{name} {details}")),
        "; ",
    )
}

fn number_format(styles: &Element, id: &str) -> String {
    let mut own = styles
        .child("numFmts")
        .into_iter()
        .flat_map(|all| &all.children);
    let own = own.find(|format| format.attribute("numFmtId") == Some(id));
    let built_in = BUILT_IN_FORMATS
        .iter()
        .find(|(known, _)| *known == id)
        .map(|(_, code)| *code);
    match own
        .and_then(|format| format.attribute("formatCode"))
        .or(built_in)
    {
        Some(code) => code.to_owned(),
        None => format!("built-in number {id}"),
    }
}

fn add_settings(sheet: &Element, styles: &Element, links: &[Link], lines: &mut Lines) {
    let is_hidden = |element: &Element| matches!(element.attribute("hidden"), Some("1" | "true"));
    let columns = sheet.find_all("col").into_iter().filter_map(|columns| {
        let name = |end| Some(column_name((columns.number(end)? as u32).saturating_sub(1)));
        let (first, last) = (name("min")?, name("max")?);
        let span = if first == last {
            first
        } else {
            format!("{first}:{last}")
        };
        let width = if is_hidden(columns) {
            "hidden"
        } else {
            columns.attribute("width")?
        };
        Some(format!("{span} {width}"))
    });
    lines.add_about("column widths", &joined(columns, ", "));
    let hidden_rows = sheet
        .find_all("row")
        .into_iter()
        .filter(|row| is_hidden(row));
    lines.add_about(
        "hidden rows",
        &joined(
            hidden_rows.filter_map(|row| row.attribute("r").map(String::from)),
            ", ",
        ),
    );
    for (name, title) in SETTINGS {
        for setting in sheet.find_all(name) {
            lines.add_about(title, &properties(Some(setting)));
        }
    }
    for cells in sheet.find_all("conditionalFormatting") {
        for rule in &cells.children {
            // Any number of rules can share one large look.
            if lines.is_full {
                return;
            }
            let look = rule
                .number("dxfId")
                .and_then(|id| styles.child("dxfs")?.children.get(id as usize));
            let subject = format!(
                "conditional formatting of {}",
                cells.attribute("sqref").unwrap_or_default()
            );
            lines.add_about(
                &subject,
                &joined([properties(Some(rule)), properties(look)], "; then "),
            );
        }
    }
    for link in sheet.find_all("hyperlink") {
        let target = target_of(link, links)
            .or(link.attribute("location"))
            .unwrap_or_default();
        lines.add_about(
            &format!("link in {}", link.attribute("ref").unwrap_or_default()),
            target,
        );
    }
}

/// Adds the comments, tables, charts and pictures, which are parts of their own.
fn add_attachments(
    package: &mut Package<'_>,
    links: &[Link],
    lines: &mut Lines,
) -> Result<(), String> {
    for comments in package.linked(links, "comments")? {
        for comment in comments.find_all("comment") {
            lines.add_about(
                &format!(
                    "comment on {}",
                    comment.attribute("ref").unwrap_or_default()
                ),
                &comment.words(),
            );
        }
    }
    for table in package.linked(links, "table")? {
        let [name, cells] =
            ["displayName", "ref"].map(|key| table.attribute(key).unwrap_or_default());
        lines.add(&format!(
            "table {name} in {cells} {}",
            properties(table.child("tableStyleInfo"))
        ));
    }
    for drawing in links.iter().filter(|link| link.kind == "drawing") {
        let drawn = package.links_of(&drawing.target)?;
        for chart in package.linked(&drawn, "chart")? {
            add_chart(&chart, lines);
        }
        for picture in drawn.iter().filter(|link| link.kind == "image") {
            lines.add_about("picture", &picture.target);
        }
    }
    Ok(())
}
