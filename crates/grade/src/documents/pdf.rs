//! The text of a PDF. Its parser can crash or loop on a damaged file, so it runs in a child process.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use pdf_extract::{
    Dictionary, Document, Object, decode_text_string, extract_text_from_mem_by_pages,
};

use crate::check_error::contain_panic;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TEXT_BYTES: u64 = 8 << 20;

/// What the child process prints: each page under its number, then any form. A PDF without text is an error.
pub fn pdf_text(bytes: &[u8]) -> Result<String, String> {
    let pages =
        contain_panic(|| extract_text_from_mem_by_pages(bytes).map_err(|error| error.to_string()))?;
    let filled = contain_panic(|| {
        Document::load_mem(bytes)
            .map(|pdf| filled_in(&pdf))
            .map_err(|error| error.to_string())
    })?;
    if filled.is_empty() && pages.iter().all(|page| page.trim().is_empty()) {
        return Err("it has no text, and may be a scan".to_owned());
    }
    let pages: String = (1..)
        .zip(pages)
        .map(|(number, page)| format!("[page {number}]\n{}\n", page.trim()))
        .collect();
    Ok(if filled.is_empty() {
        pages
    } else {
        format!("{pages}[form fields and annotations]\n{filled}")
    })
}

/// The form fields and annotations. They are no part of the pages' text, so without them a filled
/// form would look blank.
fn filled_in(pdf: &Document) -> String {
    let text = |entry: &Dictionary, key: &[u8]| match entry.get_deref(key, pdf).ok()? {
        Object::Name(name) => Some(String::from_utf8_lossy(name).into_owned()),
        other => decode_text_string(other).ok(),
    };
    let line = |entry: &Dictionary| match text(entry, b"Subtype").as_deref() {
        Some("FreeText" | "Text") => Some(format!("{}\n", text(entry, b"Contents")?)),
        _ if entry.has(b"FT") || entry.has(b"V") => Some(format!(
            "{}: {}\n",
            text(entry, b"T")?,
            text(entry, b"V").unwrap_or_default()
        )),
        _ => None,
    };
    pdf.objects
        .values()
        .filter_map(|object| line(object.as_dict().ok()?))
        .collect()
}

pub fn in_child(bytes: Vec<u8>, reader: &[OsString]) -> Result<String, String> {
    let (program, arguments) = reader.split_first().ok_or("there is no PDF reader")?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command
        .spawn()
        .map_err(|error| format!("the PDF reader did not start: {error}"))?;
    let text = read_reply(&mut child, bytes);
    // These calls fail only if the child has already exited.
    _ = child.kill();
    _ = child.wait();
    text
}

fn read_reply(child: &mut Child, bytes: Vec<u8>) -> Result<String, String> {
    let too_slow = || format!("reading it took over {} s", TIMEOUT.as_secs());
    let deadline = Instant::now() + TIMEOUT;
    let (mut stdin, stdout) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .ok_or("the PDF reader has no pipes")?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || stdin.write_all(&bytes));
    thread::spawn(move || {
        let mut text = Vec::new();
        sender.send(
            stdout
                .take(MAX_TEXT_BYTES)
                .read_to_end(&mut text)
                .map(|_| text),
        )
    });
    let text = receiver
        .recv_timeout(TIMEOUT)
        .map_err(|_| too_slow())?
        .map_err(|error| error.to_string())?;
    // A reader that had more to say than we take ends on a broken pipe, which is not its failure.
    let mut succeeded = text.len() as u64 == MAX_TEXT_BYTES;
    while !succeeded {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if status.success() => succeeded = true,
            Some(_) => break,
            None if Instant::now() > deadline => return Err(too_slow()),
            None => thread::sleep(Duration::from_millis(2)),
        }
    }
    let text = String::from_utf8_lossy(&text);
    if succeeded && !text.trim().is_empty() {
        Ok(text.into_owned())
    } else {
        Err("no text was found in it; it may be a scan, or damaged".to_owned())
    }
}
