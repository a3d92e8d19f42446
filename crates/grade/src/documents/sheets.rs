//! The cells of an Excel workbook.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, Xlsx, XlsxError};

/// Shared strings let a small file repeat a long text in every cell.
const MAX_SHEET_BYTES: usize = 1 << 20;
pub const MAX_SHEETS: usize = 50;

/// Which cells to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    All,
    WithFormulas,
}

/// One line for each row. Formulas are shown too, since a file written by a script has no values for them.
pub fn workbook(bytes: &[u8], which: Cells) -> Result<String, String> {
    let mut workbook =
        Xlsx::new(Cursor::new(bytes)).map_err(|error: XlsxError| error.to_string())?;
    let mut text = String::new();
    for (position, name) in workbook.sheet_names().iter().enumerate() {
        text += &format!("[sheet {name}]");
        if position >= MAX_SHEETS {
            text += " (not shown)\n";
            continue;
        }
        match sheet(&mut workbook, name, which) {
            Ok(cells) => text += &cells,
            Err(XlsxError::NotAWorksheet(_)) => text += " (not shown)",
            Err(error) => return Err(format!("sheet {name}: {error}")),
        }
        text.push('\n');
    }
    Ok(text)
}

/// Streams the cells, since a range would allocate the whole rectangle between two distant ones.
fn sheet(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    which: Cells,
) -> Result<String, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut text = String::new();
    let mut last_row = None;
    while let Some(cell) = cells.next_cell_with_formula()? {
        if which == Cells::WithFormulas && cell.formula.is_none() {
            continue;
        }
        let (row, column) = cell.pos;
        let Some(shown) = shown(cell.value, cell.formula) else {
            continue;
        };
        if text.len() > MAX_SHEET_BYTES {
            return Ok(text + "\n[the rest of this sheet is not shown]");
        }
        let separator = if last_row.replace(row) == Some(row) {
            " | "
        } else {
            "\n"
        };
        text += &format!(
            "{separator}{}{}: {shown}",
            column_name(column),
            u64::from(row) + 1
        );
    }
    Ok(text)
}

/// A name and rows of cells.
pub type Sheet = (String, Vec<Vec<String>>);

/// Cells beyond these rows and columns are left out of a sheet's rows.
const MAX_ROWS: u32 = 1000;
const MAX_COLUMNS: u32 = 100;

pub fn rows(bytes: &[u8]) -> Result<Vec<Sheet>, String> {
    let mut workbook =
        Xlsx::new(Cursor::new(bytes)).map_err(|error: XlsxError| error.to_string())?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names().into_iter().take(MAX_SHEETS) {
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else {
            continue;
        };
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut size = 0;
        let mut is_whole = true;
        while let Some(cell) = cells
            .next_cell_with_formula()
            .map_err(|error| error.to_string())?
        {
            let (row, column) = cell.pos;
            let Some(shown) = shown(cell.value, cell.formula) else {
                continue;
            };
            size += shown.len();
            is_whole = row < MAX_ROWS && column < MAX_COLUMNS && size <= MAX_SHEET_BYTES;
            if !is_whole {
                break;
            }
            rows.resize(rows.len().max(row as usize + 1), Vec::new());
            if let Some(cells) = rows.last_mut() {
                cells.resize(cells.len().max(column as usize), String::new());
                cells.push(shown);
            }
        }
        let suffix = if is_whole { "" } else { " (in part)" };
        sheets.push((name + suffix, rows));
    }
    Ok(sheets)
}

/// A cell's value and formula as text. `None` for an empty cell.
fn shown(content: DataRef<'_>, formula: Option<String>) -> Option<String> {
    let value = value(content);
    match formula.filter(|formula| !formula.is_empty()) {
        None if value.is_empty() => None,
        None => Some(value),
        Some(formula) if value.is_empty() => Some(format!("={formula}")),
        Some(formula) => Some(format!("{value} (={formula})")),
    }
}

fn value(value: DataRef<'_>) -> String {
    match value {
        DataRef::DateTime(time) if time.is_datetime() => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => Data::from(other).to_string(),
    }
}

pub fn column_name(column: u32) -> String {
    let start = (column / 26)
        .checked_sub(1)
        .map(column_name)
        .unwrap_or_default();
    format!("{start}{}", char::from(b'A' + (column % 26) as u8))
}
