//! Replacing a skill's description.

use proptest::prelude::*;
use skilltrial_formats::{Frontmatter, with_description};

#[test]
fn only_the_value_changes_and_its_style_is_kept() {
    let new = "Fills in forms. Use for: W-9s";
    for (old, written) in [
        (" Old.", " \"Fills in forms. Use for: W-9s\""),
        (" 'It''s old'", " 'Fills in forms. Use for: W-9s'"),
        (
            " >-\n    Old\n\n    text",
            " >-\n    Fills in forms. Use for: W-9s",
        ),
        (" |\n  Old\n  # text", " |\n  Fills in forms. Use for: W-9s"),
        ("\n  Old\n  text", " \"Fills in forms. Use for: W-9s\""),
        (" Old: loose", " \"Fills in forms. Use for: W-9s\""),
    ] {
        for newline in ["\n", "\r\n"] {
            let file = |value: &str| {
                format!(
                    "\u{feff}---\nname: a\ndescription:{value}\n\n# why\nlicense:  MIT\n---\ndescription: x\n"
                )
                .replace('\n', newline)
            };
            assert_eq!(
                with_description(&file(old), new),
                Ok(file(written)),
                "{old:?}"
            );
        }
    }
}

#[test]
fn a_comment_stays_and_a_missing_key_is_added() {
    let edit = |text| with_description(text, "New.");
    assert_eq!(
        edit("---\ndescription: \"a # b\"  # c\n---\n").unwrap(),
        "---\ndescription: \"New.\"  # c\n---\n"
    );
    assert_eq!(
        edit("---\nname: a\n---\nBody").unwrap(),
        "---\nname: a\ndescription: New.\n---\nBody"
    );
    assert!(edit("No frontmatter").is_err());
    assert!(edit("---\n{name: a, description: b}\n---\n").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn any_description_reads_back(new in "[a-cя'\"#:>|{\\[&*!%@`\\\\-]{1,6}( [a-c#:'-]{1,4}){0,3}", old in "a|'a'|>\n  a") {
        let edited = with_description(&format!("---\ndescription: {old}\nname: n\n---\nBody"), &new).unwrap();
        let front = Frontmatter::parse(&edited);
        let read = front.key("description").and_then(|key| key.value.clone()).unwrap();
        prop_assert_eq!(read.as_str().map(str::trim), Some(new.as_str()));
        prop_assert!(front.fault.is_none() && edited.ends_with("\nname: n\n---\nBody"));
    }
}
