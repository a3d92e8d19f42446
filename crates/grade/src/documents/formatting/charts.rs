//! Charts and themes, which all three formats store alike.

use super::{Lines, joined};
use crate::documents::xml::Element;

/// Adds a chart's type, its titles, and the cells or values of each series.
pub(super) fn add_chart(part: &Element, lines: &mut Lines) {
    let Some(chart) = part.child("chart") else {
        return;
    };
    let Some(area) = chart.child("plotArea") else {
        return;
    };
    let title_of = |owner: &Element| {
        owner
            .child("title")
            .map(|title| title.words() + &data(title))
    };
    let mut details =
        vec![title_of(chart).map_or("no title".to_owned(), |title| format!("title \"{title}\""))];
    for axis in area
        .children
        .iter()
        .filter(|child| child.name.ends_with("Ax"))
    {
        let kind = if axis.name == "valAx" {
            "value"
        } else {
            "category"
        };
        let title =
            title_of(axis).map_or("without a title".to_owned(), |title| format!("\"{title}\""));
        details.push(format!("{kind} axis {title}"));
    }
    details.push(
        if chart.child("legend").is_some() {
            "legend"
        } else {
            "no legend"
        }
        .to_owned(),
    );
    lines.add_about("chart", &joined(details, "; "));
    for plot in area
        .children
        .iter()
        .filter(|child| child.name.ends_with("Chart"))
    {
        let setting = |name| {
            plot.child(name)
                .and_then(|it| it.attribute("val"))
                .unwrap_or_default()
                .to_owned()
        };
        let kind = joined(
            [plot.name.clone(), setting("barDir"), setting("grouping")],
            " ",
        );
        for series in plot.find_all("ser") {
            let parts = [
                ("tx", "name"),
                ("cat", "categories"),
                ("xVal", "x"),
                ("val", "values"),
                ("yVal", "y"),
            ];
            let parts = parts
                .map(|(name, label)| series.child(name).map(|it| format!("{label} {}", data(it))));
            lines.add_about(
                &format!("  series of a {kind}"),
                &joined(parts.into_iter().flatten(), "; "),
            );
        }
    }
}

/// The reference to cells, and the values that were stored with it.
fn data(element: &Element) -> String {
    let texts = |name| element.find_all(name).into_iter().map(|it| it.text.clone());
    let values = joined(texts("v").take(50), ", ");
    joined([joined(texts("f"), ", "), values], " = ")
}

/// Adds the fonts and colours that other parts refer to by their role or their number.
pub(super) fn add_theme(theme: &Element, lines: &mut Lines) {
    let font = |name| {
        Some(format!(
            "{name} {}",
            theme.find(name)?.child("latin")?.attribute("typeface")?
        ))
    };
    lines.add_about(
        "theme fonts",
        &joined(
            ["majorFont", "minorFont"].into_iter().filter_map(font),
            ", ",
        ),
    );
    let colour = |role: &Element| {
        let colour = role.children.first()?;
        Some(format!(
            "{} {}",
            role.name,
            colour.attribute("lastClr").or(colour.attribute("val"))?
        ))
    };
    let roles = theme
        .find("clrScheme")
        .into_iter()
        .flat_map(|scheme| &scheme.children);
    lines.add_about("theme colors", &joined(roles.filter_map(colour), ", "));
}
