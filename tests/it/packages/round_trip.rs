//! Export, then import, for every skill under `$SKILLTRIAL_SKILLS`, or else for those in this repository.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{cases, contents};
use crate::support::{AgentSetup, TestProject, files_under};

#[test]
fn every_skill_comes_back_with_the_same_tests() {
    let own = || {
        ["plugin", "src"]
            .map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
            .to_vec()
    };
    let roots = std::env::var_os("SKILLTRIAL_SKILLS")
        .map_or_else(own, |folder| vec![PathBuf::from(folder)]);
    let files = roots
        .iter()
        .flat_map(|root| files_under(&root.canonicalize().unwrap()));
    let skills = Vec::from_iter(files.filter(|file| file.ends_with("SKILL.md")));
    assert!(!skills.is_empty());
    let mut tests = 0;
    for file in &skills {
        let (project, skill) = (
            TestProject::new(AgentSetup::Builtin),
            file.parent().unwrap(),
        );
        let call = |arguments: &str, path: &Path| -> Value {
            serde_json::from_slice(
                &project
                    .command(arguments)
                    .arg(path)
                    .output()
                    .unwrap()
                    .stdout,
            )
            .unwrap()
        };
        let before = call("list --json", skill);
        let exported = call("export --json -o ../a.skill", skill);
        let differs = exported["problems"]
            .as_array()
            .unwrap()
            .iter()
            .any(|problem| problem["code"] == "tests-differ");
        assert!(
            exported["path"].is_string() && !differs,
            "{skill:?}: {exported}"
        );
        let imported = project.json("import ../a.skill --into back", 0).json;
        let back = project.path(imported["imported"][0]["path"].as_str().unwrap());
        let after = call("list --json", &back);
        assert_eq!(cases(&after), cases(&before), "{skill:?}");
        assert_eq!(
            after["skills"][0]["description"], before["skills"][0]["description"],
            "{skill:?}"
        );

        // Only a test file that was converted may differ or be gone.
        let was_converted = |path: &str| {
            let mut problems = exported["problems"].as_array().unwrap().iter();
            problems.any(|problem| {
                problem["code"] == "converted"
                    && Path::new(problem["file"].as_str().unwrap()) == skill.join(path)
            })
        };
        let arrived = contents(&back);
        for (path, content) in contents(skill)
            .into_iter()
            .filter(|(path, _)| !was_converted(path))
        {
            assert_eq!(arrived.get(&path), Some(&content), "{path} of {skill:?}");
        }
        tests += cases(&before).len();
    }
    println!("{} skills with {tests} tests came back", skills.len());
}
