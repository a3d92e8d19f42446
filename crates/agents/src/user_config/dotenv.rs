//! Parses a `.env` file as Node's `dotenv` package does, which is how Gemini CLI reads it.
//!
//! The `dotenvy` crate reads another dialect. It replaces `$NAME` from this process's environment,
//! which would corrupt a key with a `$` in it, and it refuses an unquoted value with spaces.

const BLANKS: [char; 2] = [' ', '\t'];

/// A line that sets nothing is skipped.
pub(super) fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = Vec::new();
    let mut rest = text.as_str();
    while !rest.is_empty() {
        if let Some((name, after_name)) = split_name(rest) {
            let (value, after_value) = split_value(after_name);
            variables.push((name.to_owned(), value));
            rest = after_value;
        }
        rest = split_line(rest).1;
    }
    variables
}

/// The name in a first line such as `export NAME=` or `NAME: `, and the text after that.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(BLANKS);
    let text = text
        .strip_prefix("export ")
        .unwrap_or(text)
        .trim_start_matches(BLANKS);
    let is_in_name = |sign: char| sign.is_ascii_alphanumeric() || "_.-".contains(sign);
    let (name, rest) = text.split_at(text.find(|sign| !is_in_name(sign))?);
    if name.is_empty() {
        return None;
    }
    let after_equals = rest.trim_start_matches(BLANKS).strip_prefix('=');
    Some((name, after_equals.or(rest.strip_prefix(": "))?))
}

/// The value at the start of the text, and the text after it. A quoted value may span lines.
fn split_value(text: &str) -> (String, &str) {
    let text = text.trim_start_matches(BLANKS);
    if let Some(quote) = text.chars().next()
        && "\"'`".contains(quote)
    {
        let inside = &text[1..];
        for (end, _) in inside.match_indices(quote) {
            let (value, rest) = (&inside[..end], &inside[end + 1..]);
            let rest_of_line = split_line(rest).0.trim();
            if rest_of_line.is_empty() || rest_of_line.starts_with('#') {
                if quote == '"' {
                    return (value.replace("\\n", "\n").replace("\\r", "\r"), rest);
                }
                return (value.to_owned(), rest);
            }
            if !value.ends_with('\\') {
                break;
            }
        }
    }
    let (value, rest) = text.split_at(text.find(['#', '\n']).unwrap_or(text.len()));
    (value.trim().to_owned(), rest)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    use super::parse;

    /// The expected values are those of the `dotenv` in Gemini CLI 0.72.0.
    #[test]
    fn values_are_read_as_gemini_cli_reads_them() {
        for (line, expected) in [
            ("A = spaced out  # note", "spaced out"),
            ("A: yaml", "yaml"),
            ("A=", ""),
            ("A=it's", "it's"),
            (r"A=C:\keys\a.json", r"C:\keys\a.json"),
            (r#"A={"a": "b"}"#, r#"{"a": "b"}"#),
            ("A=a#b", "a"),
            ("A='a#b' # note", "a#b"),
            ("A=`a 'b'`", "a 'b'"),
            (r#"A="a\nb""#, "a\nb"),
            (r"A='a\nb'", r"a\nb"),
            (r#"A="a\"b""#, r#"a\"b"#),
            ("A=\"two\nC=lines\"", "two\nC=lines"),
            ("A=\"unclosed", "\"unclosed"),
            ("A='é' è", "'é' è"),
        ] {
            let variables = parse(&format!("# C=old\nnot a setting\n=\n{line}\nB=next"));
            let expected = [("A".into(), expected.into()), ("B".into(), "next".into())];
            assert_eq!(variables, expected, "{line}");
        }
    }
}
