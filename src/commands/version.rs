//! `version`: save, list, diff and restore a skill with its tests.

use serde_json::json;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Code, Problem};
use skilltrial_packages::{Change, History, Version};
use skilltrial_report::{Style, neutralise, problems};

use super::Outcome;
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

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

pub(super) fn version(args: Args, session: &Session) -> Outcome {
    match args.verb {
        Verb::Save { skill, message } => save(
            &History::find(&session.context(), &skill)?,
            &message,
            session,
        ),
        Verb::List { skill } => list(skill, session),
        Verb::Diff { words } => match split(&words, session)? {
            (history, []) => diff(&history, "latest", None, session),
            (history, [older]) => diff(&history, older, None, session),
            (history, [older, newer]) => diff(&history, older, Some(newer), session),
            _ => Err(usage("diff takes at most two versions", "diff SKILL 1 2").into()),
        },
        Verb::Restore { words } => match split(&words, session)? {
            (history, [version]) => restore(&history, version, session),
            _ => Err(usage("restore takes one version", "restore SKILL 2").into()),
        },
    }
}

/// The skill may be left out before the versions.
fn split<'a>(words: &'a [String], session: &Session) -> Result<(History, &'a [String]), Problem> {
    let names_a_skill =
        |word| !History::names_a_version(word) || session.cwd.join(word).join("SKILL.md").exists();
    let (skill, versions) = match words.split_first() {
        Some((first, rest)) if names_a_skill(first) => (first.as_str(), rest),
        _ => (".", words),
    };
    Ok((History::find(&session.context(), skill)?, versions))
}

fn usage(message: &str, example: &str) -> Problem {
    Problem::error(Code::Usage, message)
        .remedy(format!("for example, `skilltrial version {example}`"))
}

fn save(history: &History, message: &str, session: &Session) -> Outcome {
    let saved = history.save(message)?;
    let (version, found) = (&saved.version, session.tidy(saved.problems.clone()));
    let document = json!({"schema": SCHEMA, "version": facts(version), "new": saved.is_new, "problems": found});
    session.output.show(&document, |style| {
        let (name, number) = (neutralise(&history.name), version.number);
        let said = match saved.is_new {
            true => format!(
                "saved {name} as version {number}: {}, {}",
                count(version.file_count(), "file"),
                version.tests
            ),
            false => format!("{name} has not changed since version {number}"),
        };
        format!(
            "{}{said}\n  to measure a later change: --against version:{number}\n",
            problems(&found, style)
        )
    });
    Ok(Exit::OK)
}

fn list(skill: Option<String>, session: &Session) -> Outcome {
    let context = session.context();
    let histories = match skill {
        Some(skill) => vec![History::find(&context, &skill)?],
        None => History::all(&context),
    };
    let (mut skills, mut found, mut text) = (Vec::new(), Vec::new(), String::new());
    for history in histories {
        let (versions, damaged) = history.versions();
        let current = history
            .current()
            .map_err(|problem| found.push(problem))
            .ok()
            .flatten();
        let state = match current {
            _ if versions.is_empty() => String::new(),
            Some(number) => format!(", now as in version {number}"),
            None => ", with changes that none holds".to_owned(),
        };
        text += &format!(
            "{}: {}{state}\n",
            neutralise(&history.name),
            count(versions.len(), "version")
        );
        for Version {
            number,
            saved_at,
            message,
            tests,
            ..
        } in &versions
        {
            let line = format!("{number:>4}  {saved_at}  {tests}  {}", one_line(message));
            text += &format!("{}\n", neutralise(line.trim_end()));
        }
        found.extend(damaged);
        let versions = Vec::from_iter(versions.iter().map(facts));
        skills.push(json!({"name": history.name, "current": current, "versions": versions}));
    }
    if skills.is_empty() {
        text += "no versions yet; `skilltrial version save SKILL` saves one\n";
    }
    let found = session.tidy(found);
    let document = json!({"schema": SCHEMA, "skills": skills, "problems": found});
    session
        .output
        .show(&document, |style| problems(&found, style) + &text);
    Ok(Exit::OK)
}

fn diff(history: &History, older: &str, newer: Option<&str>, session: &Session) -> Outcome {
    let (older, newer) = (
        history.version(older)?,
        newer.map(|name| history.version(name)).transpose()?,
    );
    let changes = history.diff(&older, newer.as_ref())?;
    let (from, to) = (older.number, newer.map(|version| version.number));
    let document =
        json!({"schema": SCHEMA, "from": from, "to": to, "changes": changes, "problems": []});
    session.output.show(&document, |style| {
        let to = to.map_or("now".to_owned(), |number| format!("version {number}"));
        let shown: String = changes.iter().map(|change| draw(change, style)).collect();
        format!(
            "{shown}{} changed from version {from} to {to}\n",
            count(changes.len(), "file")
        )
    });
    Ok(Exit::OK)
}

fn draw(change: &Change, style: &Style) -> String {
    let paint = |line: &str| console::style(neutralise(line)).force_styling(style.colour);
    let lines = change
        .diff
        .split_terminator('\n')
        .map(|line| match line.chars().next() {
            Some('+') => paint(line).green(),
            Some('-') => paint(line).red(),
            Some('@') => paint(line).dim(),
            _ => paint(line),
        });
    let heading = paint(&format!("{} {}", change.kind, change.path)).bold();
    [heading]
        .into_iter()
        .chain(lines)
        .map(|line| format!("{line}\n"))
        .collect::<String>()
        + "\n"
}

fn restore(history: &History, version: &str, session: &Session) -> Outcome {
    let version = history.version(version)?;
    let restored = history.restore(&version)?;
    let (saved_as, found) = (
        restored.before.map(|it| it.version.number),
        session.tidy(restored.problems),
    );
    let changes = Vec::from_iter(
        restored
            .changes
            .iter()
            .map(|it| json!({"path": it.path, "kind": it.kind})),
    );
    let document = json!({
        "schema": SCHEMA, "restored": version.number, "saved_as": saved_as, "changes": changes, "problems": found,
    });
    session.output.show(&document, |style| {
        let lines = restored
            .changes
            .iter()
            .map(|it| format!("  {:<8} {}\n", it.kind, neutralise(&it.path)));
        let (name, number) = (neutralise(&history.name), version.number);
        let said = match (restored.not_restored == 0, restored.changes.is_empty()) {
            (true, true) => format!("{name} is already as in version {number}"),
            (true, false) => format!("restored version {number} of {name}"),
            (false, _) => {
                format!(
                    "restored version {number} of {name}, but for {}",
                    count(restored.not_restored, "file")
                )
            }
        };
        let kept = saved_as
            .map(|number| format!("; what was there is version {number}"))
            .unwrap_or_default();
        format!(
            "{}{}{said}{kept}\n",
            String::from_iter(lines),
            problems(&found, style)
        )
    });
    Ok(if restored.not_restored == 0 {
        Exit::OK
    } else {
        Exit::FAILED
    })
}

fn facts(version: &Version) -> serde_json::Value {
    let Version {
        number,
        saved_at,
        message,
        tests,
        ..
    } = version;
    json!({"number": number, "saved_at": saved_at, "message": message, "files": version.file_count(), "tests": tests})
}
