//! What a run masks does not get into a package or a version unannounced.

use serde_json::{Value, json};

use super::{contents, inside, names, project};
use crate::support::{BODY, DESCRIPTION, SKILL};

/// The files that the problems with this code are about.
fn files_with(document: &Value, code: &str) -> Vec<String> {
    let problems = document["problems"].as_array().unwrap().iter();
    problems
        .filter(|problem| problem["code"] == code)
        .map(|problem| problem["file"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_secret_of_any_kind_keeps_its_file_out() {
    let mut project = project();
    let token = "ghp_dummy0dummy0dummy0";
    let secrets = [
        ("by-look.sh", "GH_AUTH", token, token),
        ("by-name.sh", "DB_PASSWORD", "dummy-pw-77", "dummy-pw-77"),
        ("in-url.sh", "DB", "pg://app:dummy-55@db/a", "app:dummy-55"),
    ];
    for (file, variable, value, secret) in secrets {
        project.env.insert(variable.into(), value.into());
        project.write(&inside(file), format!("login {secret}\n"));
    }
    for (command, folder) in [
        ("export -o ../out", "../out"),
        ("version save", ".skilltrial"),
    ] {
        let left_out = files_with(&project.json(command, 0).json, "left-out");
        assert_eq!(left_out, secrets.map(|(file, ..)| inside(file)));
        let written = contents(&project.path(folder));
        assert!(written.values().any(|(text, _)| text.contains(BODY)));
        assert!(written.values().all(|(text, _)| !text.contains("dummy")));
    }

    project.skill(DESCRIPTION, "", &format!("Sign in with {token}."));
    let refused = project.json("export -o ../other", 2);
    assert_eq!(files_with(&refused.json, "left-out"), [inside("SKILL.md")]);
}

#[test]
fn a_secret_that_is_an_ordinary_word_only_gives_a_warning() {
    let mut project = project();
    project.env.insert("DB_PASSWORD".into(), "postgres".into());
    project.write(&inside("notes.md"), "The ledger is in postgres.");
    let exported = project.json("export -o ../out", 0);
    assert_eq!(
        files_with(&exported.json, "possible-secret"),
        [inside("notes.md")]
    );
    assert!(names(&project.path("../out")).contains(&inside("notes.md")));
}

#[test]
fn only_the_users_own_settings_silence_a_warning() {
    let project = project();
    project.write(&inside(".env"), "A=1");
    project.configure(json!({"skills": {SKILL: {"silence": ["left-out"]}}}));
    for command in ["export -o ../out", "version save"] {
        assert_eq!(project.json(command, 0).json["problems"], json!([]));
    }

    project.write("../source/other/SKILL.md", super::skill_text("other"));
    project.write("../source/other/.env", "A=1");
    project.write(
        "../source/skilltrial.yaml",
        json!({"silence": ["left-out"]}),
    );
    project
        .json("import ../source --into a", 0)
        .problem("left-out");
    project.configure(json!({"silence": ["left-out"]}));
    assert_eq!(
        project.json("import ../source --into b", 0).json["problems"],
        json!([])
    );
}
