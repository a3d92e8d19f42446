//! Durations and patterns, as Vally writes them.

use skilltrial_core::Pattern;

use crate::fields::Field;
use crate::patterns::Syntax;

const UNITS: [(&str, f64); 4] = [("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6)];
/// A year. It keeps deadlines from overflowing a clock.
const MOST_MILLISECONDS: f64 = 3.2e10;

/// A number with a unit. Older files give bare seconds.
pub fn milliseconds(field: Field) -> Option<u64> {
    let written = field.str()?.trim().to_lowercase();
    let with_unit = |(unit, factor): &(&str, f64)| Some((written.strip_suffix(unit)?, *factor));
    let (number, factor) = UNITS.iter().find_map(with_unit).unwrap_or((&written, 1e3));
    match number.trim().parse::<f64>().map(|number| number * factor) {
        Ok(total) if (1.0..=MOST_MILLISECONDS).contains(&total) => Some(total as u64),
        _ => field.expected("a duration such as `90s` or `2m`"),
    }
}

pub fn seconds(field: Field) -> Option<u64> {
    Some(milliseconds(field)?.div_ceil(1_000))
}

/// JavaScript's syntax, but a leading group such as `(?i)` gives the flags.
pub fn pattern(field: Field) -> Option<Pattern> {
    let written = field.str()?;
    let flagged = written
        .strip_prefix("(?")
        .and_then(|rest| rest.split_once(')'));
    let (flags, body) = match flagged {
        Some((flags, body)) if flags.chars().all(|flag| "ims".contains(flag)) => (flags, body),
        _ => ("", written),
    };
    let syntax = Syntax::javascript(flags)?;
    let compiled = field.reader.patterns.compile(body, syntax);
    let as_written = compiled.and_then(|it| Pattern::deferred(written, it.translated()));
    field.compiled(as_written, syntax)
}
