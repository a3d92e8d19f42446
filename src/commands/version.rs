//! `version`: save, list, diff and restore a skill with its tests.

use serde_json::{Value, json};
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Code, Problem};
use skilltrial_packages::{FileChange, RestoreOutcome, SkillVersions, StoredVersion};
use skilltrial_report::{Style, neutralise, problems};
use skilltrial_store::VersionStore;

use super::CommandResult;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Save the skill and its tests as they are now
    Save {
        /// A skill's folder or name
        #[arg(default_value = ".")]
        skill: String,
        /// What changed
        #[arg(short, long, default_value = "", hide_default_value = true)]
        message: String,
    },
    /// Show a skill's versions, newest first
    List {
        /// A skill's folder or name [default: every skill that has versions]
        skill: Option<String>,
    },
    /// Show what changed between two versions, or since one
    #[command(override_usage = "skilltrial version diff [SKILL] [OLDER] [NEWER]")]
    Diff {
        /// The skill [default: .], then the older version [default: latest] and the newer [default: now]
        #[arg(value_name = "SKILL|VERSION", num_args = 0..=3)]
        words: Vec<String>,
    },
    /// Put a version back. What is there now is saved first
    #[command(override_usage = "skilltrial version restore [SKILL] <VERSION>")]
    Restore {
        /// The skill [default: .], then a version's number or `latest`
        #[arg(value_name = "SKILL|VERSION", num_args = 1..=2, required = true)]
        words: Vec<String>,
    },
}

pub(super) fn version(args: Args, invocation: &Invocation) -> CommandResult {
    match args.verb {
        Verb::Save { skill, message } => save(&skill, &message, invocation),
        Verb::List { skill } => list(skill.as_deref(), invocation),
        Verb::Diff { words } => match skill_and_versions(&words, invocation)? {
            (skill, []) => diff(&skill, "latest", None, invocation),
            (skill, [older]) => diff(&skill, older, None, invocation),
            (skill, [older, newer]) => diff(&skill, older, Some(newer), invocation),
            _ => Err(usage("diff takes at most two versions", "diff SKILL 1 2").into()),
        },
        Verb::Restore { words } => match skill_and_versions(&words, invocation)? {
            (skill, [version]) => restore(&skill, version, invocation),
            _ => Err(usage("restore takes one version", "restore SKILL 2").into()),
        },
    }
}

/// Splits the arguments into the skill, which may be left out, and the names of versions.
fn skill_and_versions<'a>(
    words: &'a [String],
    invocation: &Invocation,
) -> Result<(SkillVersions, &'a [String]), Problem> {
    let names_a_skill = |word: &str| {
        !VersionStore::is_version_name(word) || invocation.cwd.join(word).join("SKILL.md").exists()
    };
    let (skill, versions) = match words.split_first() {
        Some((first, rest)) if names_a_skill(first) => (first.as_str(), rest),
        _ => (".", words),
    };
    let skill = SkillVersions::find(skill, &invocation.environment())?;
    Ok((skill, versions))
}

fn usage(message: &str, example: &str) -> Problem {
    Problem::error(Code::Usage, message)
        .remedy(format!("for example, `skilltrial version {example}`"))
}

fn save(skill: &str, message: &str, invocation: &Invocation) -> CommandResult {
    let skill = SkillVersions::find(skill, &invocation.environment())?;
    let saved = skill.save(message)?;
    let warnings = invocation.tidy(saved.problems);
    let document = json!({
        "schema": SCHEMA,
        "version": version_json(&saved.version),
        "new": saved.is_new,
        "problems": warnings,
    });
    invocation.output.show(&document, |style| {
        let name = neutralise(&skill.name);
        let StoredVersion { number, tests, .. } = &saved.version;
        let mut text = problems(&warnings, style);
        if saved.is_new {
            let files = count(saved.version.file_count(), "file");
            text += &format!("saved {name} as version {number}: {files}, {tests}\n");
        } else {
            text += &format!("{name} has not changed since version {number}\n");
        }
        text + &format!("  to measure a later change: --against version:{number}\n")
    });
    Ok(Exit::OK)
}

fn list(skill: Option<&str>, invocation: &Invocation) -> CommandResult {
    let environment = invocation.environment();
    let skills = match skill {
        Some(skill) => vec![SkillVersions::find(skill, &environment)?],
        None => SkillVersions::all(&environment),
    };
    let mut listed = Vec::new();
    let mut found = Vec::new();
    let mut text = String::new();
    for skill in &skills {
        let current = skill.current().unwrap_or_else(|problem| {
            found.push(problem);
            None
        });
        let (versions, damaged) = skill.versions();
        found.extend(damaged);
        text += &version_table(&skill.name, &versions, current);
        let versions = Vec::from_iter(versions.iter().map(version_json));
        listed.push(json!({"name": skill.name, "current": current, "versions": versions}));
    }
    if skills.is_empty() {
        text += "no versions yet; `skilltrial version save SKILL` saves one\n";
    }
    let found = invocation.tidy(found);
    let document = json!({"schema": SCHEMA, "skills": listed, "problems": found});
    invocation
        .output
        .show(&document, |style| problems(&found, style) + &text);
    Ok(Exit::OK)
}

/// `current` is the number of the version that holds what is on disk.
fn version_table(name: &str, versions: &[StoredVersion], current: Option<u32>) -> String {
    let mut text = format!("{}: {}", neutralise(name), count(versions.len(), "version"));
    if let Some(number) = current {
        text += &format!(", now as in version {number}");
    } else if !versions.is_empty() {
        text += ", with changes that none holds";
    }
    text.push('\n');
    for version in versions {
        let message = one_line(&version.message);
        let line = format!(
            "{:>4}  {}  {}  {message}",
            version.number, version.saved_at, version.tests
        );
        text += &format!("{}\n", neutralise(line.trim_end()));
    }
    text
}

/// Without `newer`, the older version is compared with the files on disk.
fn diff(
    skill: &SkillVersions,
    older: &str,
    newer: Option<&str>,
    invocation: &Invocation,
) -> CommandResult {
    let older = skill.version(older)?;
    let newer = newer.map(|name| skill.version(name)).transpose()?;
    let changes = skill.diff(&older, newer.as_ref())?;
    let from = older.number;
    let to = newer.map(|version| version.number);
    let document =
        json!({"schema": SCHEMA, "from": from, "to": to, "changes": changes, "problems": []});
    invocation.output.show(&document, |style| {
        let diffs: String = changes.iter().map(|change| draw(change, style)).collect();
        let files = count(changes.len(), "file");
        let to = to.map_or("now".to_owned(), |number| format!("version {number}"));
        format!("{diffs}{files} changed from version {from} to {to}\n")
    });
    Ok(Exit::OK)
}

fn draw(change: &FileChange, style: &Style) -> String {
    let plain = |line: &str| console::style(neutralise(line)).force_styling(style.colour);
    let heading = plain(&format!("{} {}", change.kind, change.path)).bold();
    let mut text = format!("{heading}\n");
    for line in change.diff.split_terminator('\n') {
        let painted = match line.chars().next() {
            Some('+') => plain(line).green(),
            Some('-') => plain(line).red(),
            Some('@') => plain(line).dim(),
            _ => plain(line),
        };
        text += &format!("{painted}\n");
    }
    text + "\n"
}

fn restore(skill: &SkillVersions, version: &str, invocation: &Invocation) -> CommandResult {
    let version = skill.version(version)?;
    let restored = skill.restore(&version)?;
    let warnings = invocation.tidy(restored.problems.clone());
    let change_json = |change: &FileChange| json!({"path": change.path, "kind": change.kind});
    let document = json!({
        "schema": SCHEMA,
        "restored": version.number,
        "saved_as": restored.before.as_ref().map(|saved| saved.version.number),
        "changes": Vec::from_iter(restored.changes.iter().map(change_json)),
        "problems": warnings,
    });
    invocation.output.show(&document, |style| {
        let mut text = String::new();
        for change in &restored.changes {
            text += &format!("  {:<8} {}\n", change.kind, neutralise(&change.path));
        }
        text + &problems(&warnings, style) + &restore_line(&skill.name, version.number, &restored)
    });
    if restored.not_restored > 0 {
        return Ok(Exit::FAILED);
    }
    Ok(Exit::OK)
}

fn restore_line(name: &str, number: u32, restored: &RestoreOutcome) -> String {
    let name = neutralise(name);
    let mut line = if restored.not_restored > 0 {
        let files = count(restored.not_restored, "file");
        format!("restored version {number} of {name}, but for {files}")
    } else if restored.changes.is_empty() {
        format!("{name} is already as in version {number}")
    } else {
        format!("restored version {number} of {name}")
    };
    if let Some(saved) = &restored.before {
        line += &format!("; what was there is version {}", saved.version.number);
    }
    line + "\n"
}

fn version_json(version: &StoredVersion) -> Value {
    json!({
        "number": version.number,
        "saved_at": version.saved_at,
        "message": version.message,
        "files": version.file_count(),
        "tests": version.tests,
    })
}
