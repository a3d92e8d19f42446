//! Finding one skill with its tests.

use skilltrial_core::Code;
use skilltrial_project::SkillUnderTest;

use crate::support::ProjectFolder;

#[test]
fn a_skill_is_found_with_its_tests_however_it_is_named() {
    let folder = ProjectFolder::new();
    folder.skill("skills/ledger");
    folder.evals("skills/ledger/evals/evals.json", "ledger");
    for written in [
        "ledger",
        "skills/ledger",
        "skills/ledger/SKILL.md",
        "skills",
        ".",
    ] {
        let tested = SkillUnderTest::find(written, &folder.environment).unwrap();
        assert_eq!(tested.skill.name, "ledger", "{written}");
        assert_eq!(tested.counts().tasks, 1, "{written}");
    }
}

#[test]
fn a_namesakes_tests_are_not_the_skills() {
    let folder = ProjectFolder::new();
    folder.skill("north/ledger");
    folder.skill("south/ledger");
    folder.evals("south/ledger/evals/evals.json", "ledger");
    for (place, tasks) in [("north/ledger", 0), ("south/ledger", 1)] {
        let tested = SkillUnderTest::find(place, &folder.environment).unwrap();
        assert_eq!(tested.counts().tasks, tasks, "{place}");
        assert!(tested.has_namesake());
    }
    let refusal = folder.open().find_skill("ledger").unwrap_err();
    assert_eq!(refusal.code, Code::AmbiguousSkill);
}

#[test]
fn a_place_with_no_skill_or_several_is_refused() {
    let folder = ProjectFolder::new();
    folder.skill("skills/ledger");
    folder.skill("skills/letters");
    folder.write("empty/notes.txt", "");
    for (place, code) in [
        ("skills", Code::WhichSkill),
        ("empty", Code::NoSkill),
        ("nowhere", Code::NoSuchPath),
    ] {
        let refusal = SkillUnderTest::find(place, &folder.environment).unwrap_err();
        assert_eq!(refusal.code, code, "{place}");
    }
}
