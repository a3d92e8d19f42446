//! Reads xlsx workbooks. A row's line is its number in the sheet.

use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use skilltrial_core::{Code, Problem, Source};

use super::table;
use super::table::TableLine;
use crate::document::{Node, ScalarKind, same_key};
use crate::problems::{Problems, quote};
use crate::{encoding, limits};

struct WorkbookSheet {
    name: String,
    records: Vec<TableLine>,
    /// The row and column of each cell that holds an error or a formula without a result.
    valueless: Vec<(u32, usize)>,
}

impl WorkbookSheet {
    /// Cells must be set row by row.
    fn set_cell(&mut self, line: u32, column: usize, value: (ScalarKind, Rc<str>)) {
        if self.records.last().is_none_or(|last| last.line != line) {
            let cells = Vec::new();
            self.records.push(TableLine { line, cells });
        }
        if let Some(TableLine { cells, .. }) = self.records.last_mut() {
            if cells.len() <= column {
                cells.resize(column + 1, (ScalarKind::Text, "".into()));
            }
            cells[column] = value;
        }
    }
}

pub fn read(file: &Source, columns: &[&str], problems: &Problems) -> Option<Vec<Node>> {
    let bytes = problems.ok(encoding::read_bytes(&file.file, limits::DATASET_BYTES))?;
    problems.ok(check_unpacked_size(&bytes, file))?;
    // calamine indexes with numbers from the file, so a damaged one can make it panic.
    let sheets = catch_unwind(AssertUnwindSafe(|| sheets(&bytes, file)));
    let mut sheets = problems
        .ok(sheets.unwrap_or_else(|_| Err(damaged("its parts do not fit together", file))))?;
    let named = |sheet: &WorkbookSheet| table::find_header(&sheet.records, columns).1.named;
    let most = sheets.iter().map(named).max().unwrap_or_default();
    sheets.retain(|sheet| named(sheet) == most);
    if most > 0
        && let [first, second, ..] = &sheets[..]
    {
        let message = format!(
            "the sheets {} and {} both have the columns",
            quote(&first.name),
            quote(&second.name)
        );
        problems.add(
            Problem::error(Code::BadTable, message)
                .at(file)
                .remedy("Hide one, or give each its own file."),
        );
    }
    let Some(sheet) = sheets.into_iter().next() else {
        return Some(Vec::new());
    };
    report_valueless_cells(&sheet, columns, file, problems);
    Some(table::rows(sheet.records, file, columns, problems))
}

/// Reports the cells without a value that lie in a wanted column.
fn report_valueless_cells(
    sheet: &WorkbookSheet,
    columns: &[&str],
    file: &Source,
    problems: &Problems,
) {
    let (position, _) = table::find_header(&sheet.records, columns);
    let Some(header) = sheet.records.get(position) else {
        return;
    };
    for (line, column) in &sheet.valueless {
        if *line > header.line
            && let Some((_, name)) = header.cells.get(*column)
            && columns.iter().any(|wanted| same_key(wanted, name))
        {
            let message = format!(
                "the cell under {} holds an error, or a formula with no result",
                quote(name)
            );
            let remedy = "Open the workbook, mend the cell and save it, or paste values only.";
            problems.add(
                Problem::error(Code::BadTable, message)
                    .at(&file.at_line(*line))
                    .remedy(remedy),
            );
        }
    }
}

fn damaged(cause: impl std::fmt::Display, file: &Source) -> Problem {
    Problem::error(
        Code::BadTable,
        format!("this is not a readable xlsx workbook: {cause}"),
    )
    .at(file)
    .remedy("Save it again as xlsx with no password, or as CSV.")
}

/// Counts the bytes that really come out, since an archive can understate its sizes.
fn check_unpacked_size(bytes: &[u8], file: &Source) -> Result<(), Problem> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(error, file))?;
    let mut left = limits::DATASET_BYTES;
    for index in 0..archive.len() {
        let part = archive
            .by_index(index)
            .map_err(|error| damaged(error, file))?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink())
                .map_err(|error| damaged(error, file))?,
        };
        left = left.checked_sub(size).ok_or_else(|| {
            let message = format!(
                "the workbook unpacks to more than {} MiB",
                limits::DATASET_BYTES >> 20
            );
            Problem::error(Code::TooLarge, message)
                .at(file)
                .remedy("Save the sheet with the rows as CSV.")
        })?;
    }
    Ok(())
}

fn sheets(bytes: &[u8], file: &Source) -> Result<Vec<WorkbookSheet>, Problem> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| damaged(error, file))?;
    let shown = workbook.sheets_metadata().iter();
    let shown = shown.filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut sheets = Vec::new();
    let mut text_bytes = 0;
    for name in names {
        let mut cells = workbook
            .worksheet_cells_reader(&name)
            .map_err(|error| damaged(error, file))?;
        let mut sheet = WorkbookSheet {
            name,
            records: Vec::new(),
            valueless: Vec::new(),
        };
        let mut width = 0;
        while let Some(cell) = cells
            .next_cell_with_formula()
            .map_err(|error| damaged(error, file))?
        {
            let line = cell.pos.0.saturating_add(1);
            let column = cell.pos.1 as usize;
            if matches!(
                (&cell.value, &cell.formula),
                (DataRef::Error(_), _) | (DataRef::Empty, Some(_))
            ) {
                sheet.valueless.push((line, column));
            }
            let Some(value) = scalar(&cell.value).filter(|(_, text)| !text.is_empty()) else {
                continue;
            };
            width = width.max(column + 1);
            table::check_size(sheet.records.len(), width, file)?;
            // One shared string can stand in any number of cells.
            text_bytes += value.1.len() as u64;
            if text_bytes > limits::DATASET_BYTES {
                return Err(table::too_many_cells(file));
            }
            sheet.set_cell(line, column, value);
        }
        if !sheet.records.is_empty() {
            sheets.push(sheet);
        }
    }
    Ok(sheets)
}

fn scalar(value: &DataRef) -> Option<(ScalarKind, Rc<str>)> {
    let text = |text: &str| (ScalarKind::Text, text.trim().replace("\r\n", "\n").into());
    Some(match value {
        DataRef::Empty | DataRef::Error(_) => return None,
        DataRef::Bool(value) => (ScalarKind::Bool(*value), value.to_string().into()),
        DataRef::Int(number) => (ScalarKind::Number, number.to_string().into()),
        DataRef::Float(number) => (ScalarKind::Number, number.to_string().into()),
        DataRef::SharedString(value) => text(value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
            text(value)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}");
            match moment.as_f64() {
                days if days < 1.0 => text(&time),
                days if days.fract() == 0.0 => text(&date),
                _ => text(&format!("{date} {time}")),
            }
        }
    })
}
