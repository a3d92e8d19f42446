//! Finding and reading stored runs.

use std::fs;

use crate::support::{AgentSetup, CommandOutput, SKILL, TestProject, load};

fn project() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    project
}

#[test]
fn a_run_in_a_folder_of_its_own_is_found_by_its_id() {
    let project = project();
    let folders = ["out/first", "../elsewhere", ".skilltrial/runs/named"];
    let ids = folders.map(|folder| {
        project
            .json(&format!("run --run-dir {folder}"), 0)
            .run_id()
            .to_owned()
    });
    let newest = project.json("run", 0);
    for (id, folder) in ids.iter().zip(folders) {
        assert_eq!(project.json(&format!("report {id}"), 0).run_id(), id);
        assert_eq!(project.json(&format!("report {folder}"), 0).run_id(), id);
    }
    assert_eq!(
        project.json("clean --keep 1", 0).json["kept"][0],
        newest.run_id()
    );

    // The id must not come to mean the next run in the same folder.
    fs::remove_dir_all(project.path(folders[0])).unwrap();
    project.json(&format!("run --run-dir {}", folders[0]), 0);
    project
        .json(&format!("report {}", ids[0]), 2)
        .problem("no-such-run");
}

#[test]
fn a_damaged_or_newer_run_is_refused_with_its_place() {
    let project = project();
    project.json("run --run-dir out", 0);
    let whole = project.read("out/run.json");
    let newer = whole.replacen("\"format\": 1", "\"format\": 2", 1);
    let mistyped = whole.replace("\"repeats\": 1", "\"repeats\": \"one\"");
    for (content, code) in [
        (&whole[..300], "store-damaged"),
        ("", "store-damaged"),
        (&mistyped, "store-damaged"),
        (&newer, "store-too-new"),
    ] {
        project.write("out/run.json", content);
        for command in ["report out", "regrade out", "run --resume --run-dir out"] {
            assert_eq!(
                project.json(command, 2).problem(code)["file"],
                "out/run.json",
                "{command}"
            );
        }
        assert_eq!(project.read("out/run.json"), content);
    }
    project
        .text("report out", 2)
        .says("it has format 2")
        .says("upgrade skilltrial");
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_utf8_is_refused_before_anything_is_spent() {
    use std::os::unix::ffi::OsStrExt;

    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(vec![vec![]], &["It says \"Done\""]);
    let folder = project
        .path("")
        .join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::rename(project.path(SKILL), folder.join(SKILL)).unwrap();
    for command in ["plan", "run", "baseline", "improve --yes"] {
        let output = project
            .command(command)
            .current_dir(&folder)
            .output()
            .unwrap();
        CommandOutput::checked(output, 2, command).says("not valid UTF-8");
    }
    assert_eq!(project.provider.trials_started(), 0);
}
