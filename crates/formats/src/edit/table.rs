//! Adds a trigger test to a CSV or TSV file, in that file's columns and words.

use serde_json::Value;
use skilltrial_core::text::starts_like_a_formula;

use super::json::{JsonMap, find_key, text};
use super::{label, new_id};
use crate::case_list::shape::{self, ID_KEYS};
use crate::dataset::{WrittenRecord, written_records};
use crate::document::truth;

/// The table with one more row, and with a column for each of the `extra` keys.
///
/// It is `None` if that cannot be done safely: the header is not the first record, a row repeats it or is
/// wider, or a spreadsheet would take the prompt for a formula.
pub(super) fn with_trigger(
    table: &str,
    skill: &str,
    prompt: &str,
    should_fire: bool,
    extra: JsonMap,
) -> Option<String> {
    let (separator, records) = written_records(table, &shape::columns())?;
    let (header, rows) = records.split_first()?;
    let is_odd =
        |row: &WrittenRecord| row.cells.len() > header.cells.len() || row.cells == header.cells;
    if starts_like_a_formula(prompt) || rows.iter().any(is_odd) {
        return None;
    }
    let fields_of = |row: &WrittenRecord| {
        let cells = row
            .cells
            .iter()
            .map(String::as_str)
            .chain(std::iter::repeat(""));
        JsonMap::from_iter(header.cells.iter().cloned().zip(cells.map(Value::from)))
    };
    let fields = Vec::from_iter(rows.iter().map(fields_of));
    let mut new = new_row(&fields, skill, prompt, should_fire)?;
    let mut columns = header.cells.clone();
    for (key, value) in extra {
        let column = find_key(fields.last()?, &[&key]).map(str::to_owned);
        if column.is_none() {
            columns.push(key.clone());
        }
        new.insert(column.unwrap_or(key), value);
    }

    let mut edited = header.text.trim_end_matches('\n').to_owned();
    for added in &columns[header.cells.len()..] {
        edited += &format!("{separator}{added}");
    }
    for row in rows {
        let padding = separator
            .to_string()
            .repeat(columns.len() - header.cells.len());
        edited += &format!("\n{}{padding}", row.text.trim_end_matches('\n'));
    }
    let cell = |column: &String| quoted(&new.get(column).map(text).unwrap_or_default(), separator);
    let cells = Vec::from_iter(columns.iter().map(cell));
    Some(format!(
        "{edited}\n{}\n",
        cells.join(&separator.to_string())
    ))
}

/// The cells of the new test, by their columns.
fn new_row(rows: &[JsonMap], skill: &str, prompt: &str, should_fire: bool) -> Option<JsonMap> {
    let last = rows.last()?;
    let mut new = JsonMap::new();
    if let Some(key) = find_key(last, &["skill", "skill_name"]) {
        new.insert(key.to_owned(), last[key].clone());
    }
    if let Some(key) = find_key(last, &ID_KEYS) {
        let taken = Vec::from_iter(rows.iter().map(|row| as_number_if_one(&row[key])));
        new.insert(
            key.to_owned(),
            new_id::new_id(&Vec::from_iter(&taken), prompt),
        );
    }
    new.insert(
        find_key(last, &shape::prompt_keys())?.to_owned(),
        prompt.into(),
    );

    let key = label::key_of(last)?;
    let label = label::value(key, &as_number_if_one(&last[key]), should_fire, skill);
    // Where a row has the same answer, its spelling is taken, such as `Y` or `TRUE`.
    let answer = truth(&text(&label));
    let mut written = rows.iter().map(|row| &row[key]);
    let same = written.find(|cell| answer.is_some() && truth(&text(cell).to_lowercase()) == answer);
    new.insert(key.to_owned(), same.cloned().unwrap_or(label));
    Some(new)
}

fn as_number_if_one(cell: &Value) -> Value {
    text(cell).parse::<u64>().map_or(cell.clone(), Value::from)
}

fn quoted(cell: &str, separator: char) -> String {
    if cell.contains([separator, '"', '\n']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell.to_owned()
    }
}
