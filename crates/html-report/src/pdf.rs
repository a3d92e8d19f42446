//! Tells whether a PDF is safe to hand to a browser, whose viewer runs a PDF's scripts.

/// With one of these names a PDF runs a script, fetches something, or compresses or encrypts its
/// objects, which would hide the other names from this scan.
const ACTIVE_NAMES: [&[u8]; 15] = [
    b"JS",
    b"JavaScript",
    b"AA",
    b"XFA",
    b"Launch",
    b"SubmitForm",
    b"ImportData",
    b"GoToR",
    b"GoToE",
    b"RichMedia",
    b"EmbeddedFile",
    b"Rendition",
    b"ObjStm",
    b"XRef",
    b"Encrypt",
];

/// Whether the bytes are a PDF that plainly has no script, and opens no URL by itself.
pub(crate) fn is_inert_pdf(bytes: &[u8]) -> bool {
    if !bytes.starts_with(b"%PDF-") {
        return false;
    }
    let mut has_url = false;
    let mut acts_on_opening = false;
    for name in bytes.split(|byte| *byte == b'/').skip(1).map(leading_name) {
        if ACTIVE_NAMES.contains(&name.as_slice()) {
            return false;
        }
        has_url |= name == b"URI";
        acts_on_opening |= name == b"OpenAction";
    }
    !(has_url && acts_on_opening)
}

/// The name at the start of the bytes that follow a `/`. Any of its letters may be written as `#`
/// and two hex digits.
fn leading_name(mut rest: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    let mut name = Vec::new();
    loop {
        let (letter, after) = match rest {
            [b'#', high, low, after @ ..] => (digit(high) * 16 + digit(low), after),
            [letter, after @ ..] => (*letter, after),
            [] => return name,
        };
        if !letter.is_ascii_alphanumeric() {
            return name;
        }
        name.push(letter);
        rest = after;
    }
}
