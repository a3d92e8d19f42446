//! Reads text in whichever encoding it was saved.

use std::fs;
use std::path::Path;
use std::string::FromUtf8Error;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use skilltrial_core::{Code, Problem, Source};

use crate::problems::{Problems, quote};

const RESAVE: &str = "Save the file as UTF-8.";

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, Problem> {
    let unreadable = |cause: String| {
        Problem::error(
            Code::UnreadableFile,
            format!("cannot read the file: {cause}"),
        )
        .at(&Source::file(path))
        .remedy("Check the path and its permissions.")
    };
    let metadata = fs::metadata(path).map_err(|error| unreadable(error.to_string()))?;
    // Opening a pipe or a device could block for ever.
    if !metadata.is_file() {
        return Err(unreadable("it is not a regular file".into()));
    }
    if metadata.len() > limit {
        return Err(Problem::error(
            Code::TooLarge,
            format!("the file is larger than {} MiB", limit >> 20),
        )
        .at(&Source::file(path))
        .remedy("Split it into smaller files."));
    }
    fs::read(path).map_err(|error| unreadable(error.to_string()))
}

/// The file's text without a byte-order mark, its lines ending in `\n`.
pub fn read_text(path: &Path, limit: u64, problems: &Problems) -> Option<String> {
    let mut text = decode(problems.ok(read_bytes(path, limit))?, path, problems)?;
    if text.starts_with('\u{feff}') {
        text = text.trim_start_matches('\u{feff}').to_owned();
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    Some(text)
}

/// The text as it stands, with any byte-order mark.
pub fn decode(bytes: Vec<u8>, path: &Path, problems: &Problems) -> Option<String> {
    let source = Source::file(path);

    if let Some(decode_wide) = wide_decoder(&bytes) {
        let text = decode_wide(&bytes);
        return problems.ok(text.ok_or_else(|| damaged("damaged UTF-16 or UTF-32", &source)));
    }
    match String::from_utf8(bytes) {
        Ok(text) => Some(text),
        Err(error) => decode_legacy(&error, &source, problems),
    }
}

fn damaged(what: &str, source: &Source) -> Problem {
    Problem::error(Code::BadEncoding, format!("the file is {what}"))
        .at(source)
        .remedy(RESAVE)
}

/// Guesses the code page of a file that is not UTF-8, and warns of the guess.
fn decode_legacy(error: &FromUtf8Error, source: &Source, problems: &Problems) -> Option<String> {
    let bytes = error.as_bytes();
    let line = bytes
        .iter()
        .take(error.utf8_error().valid_up_to())
        .filter(|byte| **byte == b'\n')
        .count();
    let source = source.at_line(line as u32 + 1);
    if bytes.contains(&0) {
        return problems.fail(damaged("not text", &source));
    }
    if is_mostly_utf8(bytes) {
        return problems.fail(damaged(
            "UTF-8, but this line has bytes that are not",
            &source,
        ));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let sample = bytes
        .iter()
        .skip(error.utf8_error().valid_up_to().saturating_sub(1024))
        .take(1 << 18);
    detector.feed(&sample.copied().collect::<Vec<_>>(), false);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    let Some(text) = decode_as(encoding, bytes) else {
        return problems.fail(damaged("in an encoding that cannot be told", &source));
    };
    let sample = text
        .split_whitespace()
        .find(|word| !word.is_ascii())
        .unwrap_or_default();
    let message = format!(
        "the file is not UTF-8; read as {}, it says {}",
        encoding.name(),
        quote(sample)
    );
    problems.add(
        Problem::warning(Code::GuessedEncoding, message)
            .at(&source)
            .remedy(RESAVE),
    );
    Some(text)
}

/// Gives the text, or `None` if the bytes are damaged.
type Decode = fn(&[u8]) -> Option<String>;

/// The decoder for bytes that start like UTF-16 or UTF-32.
fn wide_decoder(start: &[u8]) -> Option<Decode> {
    match start {
        [0xff, 0xfe, 0, 0, ..] => Some(|bytes| decode_utf32(bytes, u32::from_le_bytes)),
        [0, 0, 0xfe, 0xff, ..] => Some(|bytes| decode_utf32(bytes, u32::from_be_bytes)),
        [0xff, 0xfe, ..] | [1..=127, 0, _, 0, ..] => Some(|bytes| decode_as(UTF_16LE, bytes)),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, ..] => Some(|bytes| decode_as(UTF_16BE, bytes)),
        _ => None,
    }
}

fn decode_utf32(bytes: &[u8], read_unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() {
        return None;
    }
    units
        .iter()
        .map(|unit| char::from_u32(read_unit(*unit)))
        .collect()
}

fn decode_as(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    encoding
        .decode_without_bom_handling_and_without_replacement(bytes)
        .map(Into::into)
}

/// Whether the bytes are damaged UTF-8, whose sound characters a legacy code page would garble.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let mut sound = 0;
    let mut broken = 0;
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += chunk.invalid().len();
    }
    sound >= broken || bytes.starts_with("\u{feff}".as_bytes())
}
