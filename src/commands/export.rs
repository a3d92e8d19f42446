//! `export`: a skill with its tests as a folder, a zip or a `.skill` file.

use std::path::{Path, PathBuf};

use serde_json::json;
use skilltrial_core::text::count;
use skilltrial_packages::{Package, PackagedTests};
use skilltrial_project::SkillUnderTest;
use skilltrial_report::{neutralise, problems};

use super::CommandResult;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    /// A skill's folder or name, or a sub-agent's file
    #[arg(default_value = ".")]
    skill: String,
    /// A .zip or .skill file, or else the folder to put the skill's folder in [default: NAME.zip]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Keep the test files as you wrote them, instead of evals/evals.json and evals/triggers.json
    #[arg(long, conflicts_with = "no_tests")]
    as_written: bool,
    /// Leave the tests out
    #[arg(long)]
    no_tests: bool,
    /// Overwrite an archive of the same name
    #[arg(short, long)]
    force: bool,
}

pub(super) fn export(args: Args, invocation: &Invocation) -> CommandResult {
    let tests = if args.no_tests {
        PackagedTests::LeftOut
    } else if args.as_written {
        PackagedTests::AsWritten
    } else {
        PackagedTests::Converted
    };
    let environment = invocation.environment();
    let tested = SkillUnderTest::find(&args.skill, &environment)?;
    let package = Package::of(&tested, tests)?;

    let default_output = || format!("{}.zip", package.stem()).into();
    let output = invocation
        .cwd
        .join(args.output.unwrap_or_else(default_output));
    let written = if is_archive(&output) {
        if args.force {
            package.overwrite_zip(&output)?;
        } else {
            package.create_zip(&output)?;
        }
        output
    } else {
        package.write_into(&output)?
    };

    let name = &tested.skill.name;
    let path = environment.display_path(&written);
    let warnings = invocation.tidy(package.problems.clone());
    let document = json!({
        "schema": SCHEMA,
        "skill": name,
        "path": path,
        "files": package.file_count(),
        "tests": package.tests,
        "problems": warnings,
    });
    invocation.output.show(&document, |style| {
        let files = count(package.file_count(), "file");
        let line = format!("exported {name} to {path}: {files}, {}", package.tests);
        format!("{}{}\n", problems(&warnings, style), neutralise(&line))
    });
    Ok(Exit::OK)
}

fn is_archive(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("zip") || extension.eq_ignore_ascii_case("skill")
}
