//! What each slide of a deck holds, where, and how it is styled.

use super::charts::{add_chart, add_theme};
use super::package::{Package, target_of};
use super::properties::{self, UnitsPerPoint};
use super::{Lines, joined, quoted};
use crate::documents::xml::Element;

const PRESENTATION: &str = "ppt/presentation.xml";
const UNITS_PER_INCH: f64 = 914_400.0;
const SHAPES: [(&str, &str); 4] = [
    ("sp", "shape"),
    ("pic", "picture"),
    ("graphicFrame", "table or chart"),
    ("cxnSp", "line"),
];

pub(super) fn describe(package: &mut Package<'_>, lines: &mut Lines) -> Result<(), String> {
    let presentation = package.part(PRESENTATION)?;
    let links = package.links_of(PRESENTATION)?;
    lines.add("What a shape does not set, it takes from its layout and the theme.");
    lines.add_about(
        "slide size",
        &inches(presentation.child("sldSz"), ["cx", "cy"], " by ").unwrap_or_default(),
    );
    for theme in package.linked(&links, "theme")? {
        add_theme(&theme, lines);
    }
    let slides = presentation
        .child("sldIdLst")
        .into_iter()
        .flat_map(|list| &list.children);
    for (number, entry) in (1..).zip(slides) {
        if let Some(part) = target_of(entry, &links).filter(|_| !lines.is_full) {
            lines.add(&format!("[slide {number}]"));
            add_slide(package, part, lines)?;
        }
    }
    Ok(())
}

fn properties(element: Option<&Element>) -> String {
    properties::describe(element, UnitsPerPoint(100.0))
}

fn add_slide(package: &mut Package<'_>, part: &str, lines: &mut Lines) -> Result<(), String> {
    let slide = package.part(part)?;
    let links = package.links_of(part)?;
    for layout in package.linked(&links, "slideLayout")? {
        lines.add_about(
            "layout",
            layout
                .child("cSld")
                .and_then(|it| it.attribute("name"))
                .unwrap_or_default(),
        );
    }
    if slide.attribute("show") == Some("0") {
        lines.add("hidden");
    }
    lines.add_about("background", &properties(slide.find("bgPr")));
    for (name, kind) in SHAPES {
        for shape in slide.find_all(name) {
            add_shape(kind, shape, lines);
        }
    }
    for chart in package.linked(&links, "chart")? {
        add_chart(&chart, lines);
    }
    Ok(())
}

fn add_shape(kind: &str, shape: &Element, lines: &mut Lines) {
    let look = shape.child("spPr");
    let frame = shape.find("xfrm");
    let details = [
        shape.find("ph").map(|it| {
            format!(
                "placeholder for the {}",
                it.attribute("type").unwrap_or("body")
            )
        }),
        shape
            .find("prstGeom")
            .and_then(|it| it.attribute("prst"))
            .map(String::from),
        frame
            .and_then(|it| inches(it.child("off"), ["x", "y"], ", "))
            .map(|place| format!("at {place}")),
        frame.and_then(|it| inches(it.child("ext"), ["cx", "cy"], " by ")),
        look.and_then(|it| it.child("solidFill"))
            .map(|fill| format!("fill {}", properties(Some(fill)))),
        look.and_then(|it| it.child("ln"))
            .map(|line| format!("line {}", properties(Some(line)))),
        shape
            .find("cNvPr")
            .and_then(|it| it.attribute("descr"))
            .map(|text| format!("alt text \"{text}\"")),
        shape
            .find("tbl")
            .map(|table| format!("table of {} rows", table.find_all("tr").len())),
    ];
    lines.add(&format!(
        "{kind} {}: {}",
        quoted(&shape.words()),
        joined(details.into_iter().flatten(), "; ")
    ));
    for paragraph in shape.find_all("p") {
        let mut looks = Vec::from_iter(
            paragraph
                .find_all("r")
                .into_iter()
                .map(|run| properties(run.child("rPr"))),
        );
        looks.dedup();
        let details = joined(
            [properties(paragraph.child("pPr")), joined(looks, " | ")],
            "; ",
        );
        lines.add_about(&format!("  text {}", quoted(&paragraph.words())), &details);
    }
}

/// Two lengths of an element, such as `10.00 by 7.50 in`.
fn inches(element: Option<&Element>, [one, other]: [&str; 2], separator: &str) -> Option<String> {
    let length = |name| Some(element?.number(name)? / UNITS_PER_INCH);
    Some(format!(
        "{:.2}{separator}{:.2} in",
        length(one)?,
        length(other)?
    ))
}
