//! Which problems a `silence` list leaves out.

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};
use skilltrial_project::SkillUnderTest;

use crate::support::ProjectFolder;

/// Two skills, with tests of `ledger` outside its folder.
fn folder_with_settings(settings: &str) -> ProjectFolder {
    let folder = ProjectFolder::new();
    folder.skill("skills/ledger");
    folder.skill("skills/letters");
    folder.evals("tests/evals.json", "ledger");
    folder.write("skilltrial.yaml", settings);
    folder
}

fn warning_in(file: &str, code: Code) -> Problem {
    Problem::warning(code, "a warning").at(&Source::file(Path::new(file)))
}

#[test]
fn every_code_can_be_silenced_for_the_project_and_for_one_skill() {
    let names: Vec<&str> = Code::ALL.iter().map(|code| code.name()).collect();
    let list = format!("silence: [{}]", names.join(", "));
    let everywhere = folder_with_settings(&list).open();
    let for_ledger = folder_with_settings(&format!("skills: {{ledger: {{{list}}}}}")).open();
    for &code in Code::ALL {
        for file in ["skills/ledger/SKILL.md", "tests/evals.json"] {
            assert!(
                everywhere.silence().hides(&warning_in(file, code)),
                "{code}"
            );
            assert!(
                for_ledger.silence().hides(&warning_in(file, code)),
                "{code}"
            );
        }
        let of_letters = warning_in("skills/letters/SKILL.md", code);
        assert!(everywhere.silence().hides(&of_letters), "{code}");
        assert!(!for_ledger.silence().hides(&of_letters), "{code}");
        let error = Problem::error(code, "an error");
        assert!(!everywhere.silence().hides(&error), "{code}");
    }
}

#[test]
fn a_problem_about_no_one_skill_is_silenced_when_every_selected_skill_lists_it() {
    let folder = folder_with_settings("skills: {ledger: {silence: [no-baseline]}}");
    let note = Problem::note(Code::NoBaseline, "a note");
    let project = folder.open();
    assert!(!project.silence().hides(&note));
    assert_eq!(project.silence().codes(None), []);

    let ledger = project.find_skill("ledger").unwrap();
    assert!(project.silence().selecting([&*ledger]).hides(&note));
    assert_eq!(project.silence().codes(Some(&ledger)), [Code::NoBaseline]);

    let tested = SkillUnderTest::find("skills/ledger", &folder.environment).unwrap();
    assert!(tested.silence.hides(&note));
}

#[test]
fn an_error_of_reading_is_shown_though_its_code_is_listed() {
    let folder = folder_with_settings("");
    folder.write("skills/ledger/evals/evals.json", "{\"evals\": [");
    let code = folder.open().errors().next().unwrap().code;
    folder.write("skilltrial.yaml", &format!("silence: [{code}]"));
    assert!(folder.open().lint().iter().any(|error| error.code == code));
}
