//! The cells of an Excel workbook.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, Xlsx, XlsxError};

/// Shared strings let a small file repeat a long text in every cell.
const MAX_SHEET_BYTES: usize = 1 << 20;
const MAX_SHEETS: usize = 50;

/// One line for each row. Formulas are shown too, since a file written by a script has no values for them.
pub fn workbook(bytes: &[u8]) -> Result<String, String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error: XlsxError| error.to_string())?;
    let mut text = String::new();
    for (position, name) in workbook.sheet_names().iter().enumerate() {
        text += &format!("[sheet {name}]");
        match (position < MAX_SHEETS).then(|| sheet(&mut workbook, name)) {
            Some(Ok(cells)) => text += &cells,
            Some(Err(XlsxError::NotAWorksheet(_))) | None => text += " (not shown)",
            Some(Err(error)) => return Err(format!("sheet {name}: {error}")),
        }
        text.push('\n');
    }
    Ok(text)
}

/// Streams the cells, since a range would allocate the whole rectangle between two distant ones.
fn sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<String, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let (mut text, mut last_row) = (String::new(), None);
    while let Some(cell) = cells.next_cell_with_formula()? {
        let (row, column) = cell.pos;
        let shown = match (value(cell.value), cell.formula.filter(|formula| !formula.is_empty())) {
            (value, None) if value.is_empty() => continue,
            (value, None) => value,
            (value, Some(formula)) if value.is_empty() => format!("={formula}"),
            (value, Some(formula)) => format!("{value} (={formula})"),
        };
        if text.len() > MAX_SHEET_BYTES {
            return Ok(text + "\n[the rest of this sheet is not shown]");
        }
        let separator = if last_row.replace(row) == Some(row) { " | " } else { "\n" };
        text += &format!("{separator}{}{}: {shown}", column_name(column), u64::from(row) + 1);
    }
    Ok(text)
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

fn column_name(column: u32) -> String {
    let start = (column / 26).checked_sub(1).map(column_name).unwrap_or_default();
    format!("{start}{}", char::from(b'A' + (column % 26) as u8))
}
