//! Reading and writing the list of skills.

use skilltrial_models::{parse_listing, render_listing};

use crate::support::pairs;

const BULLETS: &str = "- plain: Reads: anything\n- p:dir (p:name): In a plugin\n- dir (A: b): Odd name\n\
                       - p:short\n- long: First\nsecond line";

#[test]
fn bullets_are_read_bare_or_under_claude_codes_heading() {
    let expected: Vec<_> = pairs(&[
        ("plain", "Reads: anything"),
        ("p:dir (p:name)", "In a plugin"),
        ("dir (A: b)", "Odd name"),
        ("p:short", ""),
        ("long", "First\nsecond line"),
    ]);
    let heading =
        "- agent: not a skill\n\nThe following skills are available for use with the Skill tool:";
    for text in [
        BULLETS.to_owned(),
        format!("{heading}\n\n{BULLETS}\n\nToday is Monday.\n- not: a skill"),
        format!("<system-reminder>\n{heading}\n\n{BULLETS}\n</system-reminder>"),
    ] {
        assert_eq!(parse_listing(&text), expected);
    }
    assert_eq!(parse_listing("Agents:\n- one: thing"), []);
}

#[test]
fn a_description_cannot_add_a_skill_to_our_listing() {
    let listing = render_listing(&pairs::<Vec<_>>(&[("a", "One\n\n- b: two"), ("c", "")]));
    assert_eq!(
        parse_listing(&listing),
        pairs::<Vec<_>>(&[("a", "One - b: two"), ("c", "")])
    );
}

#[test]
fn copilots_listing_ends_with_the_names_that_did_not_fit() {
    let text = "<available_skills>\n<skill>\n<name>a</name>\n<description>Reads, writes</description>\n\
                </skill>\nAdditional skills available (invoke by name): b, c\n</available_skills>";
    let entries = skilltrial_models::catalog::entries(text).into_iter();
    let expected: Vec<_> = pairs(&[("a", "Reads, writes"), ("b", ""), ("c", "")]);
    assert_eq!(
        Vec::from_iter(entries.map(|it| (it.name, it.description))),
        expected
    );
}
