//! Writes out an element that holds properties, such as a font or a border.
//!
//! Every property is shown, under the format's own name unless that is cryptic. So nothing that a
//! check could ask about is dropped for being rare.

use super::joined;
use crate::documents::xml::Element;

const PLAIN_NAMES: [(&str, &str); 21] = [
    ("b", "bold"),
    ("i", "italic"),
    ("u", "underline"),
    ("sz", "size"),
    ("rFonts", "font"),
    ("latin", "font"),
    ("jc", "align"),
    ("algn", "align"),
    ("ind", "indent"),
    ("shd", "shading"),
    ("ln", "line"),
    ("srgbClr", "color"),
    ("schemeClr", "theme color"),
    ("solidFill", "fill"),
    ("fgColor", "color"),
    ("pStyle", "style"),
    ("rStyle", "style"),
    ("tblStyle", "style"),
    ("numPr", "list"),
    ("pgSz", "page size"),
    ("pgMar", "margins"),
];
/// These are for the editing program, and change nothing that a reader sees.
const BOOKKEEPING: [&str; 16] = [
    "bCs", "iCs", "szCs", "lang", "altLang", "dirty", "noProof", "family", "charset", "scheme",
    "extLst", "tblLook", "rsid", "rsidR", "rsidRPr", "rsidSect",
];
/// These mean something only by their attributes, though some writers leave them in without any.
const SIDES: [&str; 5] = ["left", "right", "top", "bottom", "diagonal"];

/// How many of a format's units of font size make one point.
#[derive(Clone, Copy)]
pub(super) struct UnitsPerPoint(pub f64);

/// For example, `bold, color 0000FF, size 11 pt`. It is empty if there is no such element.
pub(super) fn describe(element: Option<&Element>, units: UnitsPerPoint) -> String {
    let Some(element) = element else {
        return String::new();
    };
    let attributes = element
        .attributes
        .iter()
        .filter(|(name, _)| !BOOKKEEPING.contains(&name.as_str()));
    let attributes = attributes.map(|(name, value)| match name.as_str() {
        "val" => value_of(&element.name, value, units),
        // The first two digits are the opacity, which Excel ignores.
        "rgb" => value
            .get(value.len().saturating_sub(6)..)
            .unwrap_or(value)
            .to_owned(),
        // In Word, this is the width of a border.
        "sz" if element.attribute("val").is_some() => format!("width {value}"),
        _ => format!("{} {}", plain_name(name), value_of(name, value, units)),
    });
    let children = element
        .children
        .iter()
        .filter(|child| !BOOKKEEPING.contains(&child.name.as_str()));
    joined(
        attributes.chain(children.map(|child| property(child, units))),
        ", ",
    )
}

fn property(element: &Element, units: UnitsPerPoint) -> String {
    let name = plain_name(&element.name);
    let details = joined(
        [
            describe(Some(element), units),
            element.text.trim().to_owned(),
        ],
        ", ",
    );
    let is_switch = matches!(name, "bold" | "italic" | "strike" | "caps");
    match details.as_str() {
        "" if SIDES.contains(&name) => String::new(),
        "" => name.to_owned(),
        "1" | "true" if is_switch => name.to_owned(),
        "0" | "false" if is_switch => format!("not {name}"),
        several if several.contains(", ") => format!("{name} ({several})"),
        one => format!("{name} {one}"),
    }
}

fn value_of(name: &str, value: &str, units: UnitsPerPoint) -> String {
    match value.parse::<f64>() {
        Ok(size) if name == "sz" => format!("{} pt", size / units.0),
        _ => value.to_owned(),
    }
}

fn plain_name(name: &str) -> &str {
    let known = PLAIN_NAMES.iter().find(|(own, _)| *own == name);
    known.map_or(name, |(_, plain)| plain)
}
