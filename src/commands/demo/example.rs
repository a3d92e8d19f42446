//! The example skill and its tests.

use std::io;
use std::path::Path;

pub const SKILL: &str = "meeting-minutes";
const SKILL_FILE: &str = include_str!("example/SKILL.md");
const FILES: [(&str, &str); 6] = [
    ("SKILL.md", SKILL_FILE),
    (
        "evals/triggers.json",
        include_str!("example/evals/triggers.json"),
    ),
    ("evals/evals.json", include_str!("example/evals/evals.json")),
    (
        "evals/files/launch.txt",
        include_str!("example/evals/files/launch.txt"),
    ),
    (
        "evals/files/budget.txt",
        include_str!("example/evals/files/budget.txt"),
    ),
    (
        "evals/files/outage.txt",
        include_str!("example/evals/files/outage.txt"),
    ),
];
pub const VAGUE: &str = "description: Helps with documents.";
pub const SPECIFIC: &str = "description: Writes minutes from the notes or transcript of a meeting, standup or call, with a recap of decisions and action items.";

/// Writes the skill with its vague description.
pub fn write(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    // Being the nearest, it also keeps the settings of a project around the folder out of the demo.
    fs_err::write(
        folder.join("skilltrial.yaml"),
        "# Defaults for any flag of `skilltrial run`.\nrepeats: 3\n",
    )?;
    for (path, content) in FILES {
        skilltrial_files::write_into(folder, &Path::new(SKILL).join(path), content)?;
    }
    Ok(())
}

pub fn mend_description(folder: &Path) -> io::Result<()> {
    let file = folder.join(SKILL).join("SKILL.md");
    fs_err::write(file, SKILL_FILE.replace(VAGUE, SPECIFIC))
}
