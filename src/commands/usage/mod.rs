//! `usage`: what the agents' logs say of the skills, and the requests that could become tests.

mod label;

use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use skilltrial_core::text::shell_quote;
use skilltrial_usage::{Usage, UsageOptions};

use super::CommandResult;
use crate::cli::Target;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    /// A skill (its folder or name), a plugin or a folder of either [default: .]
    #[arg(value_name = "SKILL")]
    paths: Vec<String>,
    /// Go through the requests, and add those that you label to the trigger tests
    #[arg(long, conflicts_with = "json")]
    add: bool,
    #[command(flatten)]
    logs: LogFlags,
}

/// Which logs to read.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Logs")]
pub struct LogFlags {
    /// Also read the conversations that you had in other folders
    #[arg(long)]
    all_projects: bool,
    /// Only requests since a date, such as 2026-03-01, or for a time, such as 30d
    #[arg(long, value_name = "WHEN", value_parser = Since::parse)]
    since: Option<Since>,
    /// Read the logs in this folder instead of the agents' own
    #[arg(long, value_name = "DIR")]
    logs: Vec<PathBuf>,
}

#[derive(Clone)]
struct Since {
    written: String,
    moment: SystemTime,
}

/// What `--json` prints.
#[derive(Serialize)]
struct UsageDocument<'a> {
    schema: u32,
    #[serde(flatten)]
    usage: &'a Usage,
}

pub(super) fn usage(args: Args, invocation: &Invocation) -> CommandResult {
    let project = invocation.open_project(Target {
        paths: args.paths.clone(),
        ..Target::default()
    });
    super::require_skills(&project, &args.paths)?;
    let options = args.logs.options();
    let mut usage = skilltrial_usage::read(&project, &invocation.cwd, &options, &invocation.host);
    usage.problems = invocation.tidy(usage.problems);
    if args.add {
        return label::label_requests(&usage, &project, invocation);
    }
    let document = UsageDocument {
        schema: SCHEMA,
        usage: &usage,
    };
    invocation.output.show(&document, |style| {
        skilltrial_report::usage(&usage, &args.add_command(), style)
    });
    Ok(Exit::OK)
}

impl Args {
    /// The same command with `--add`.
    fn add_command(&self) -> String {
        let mut words = vec!["skilltrial".to_owned(), "usage".to_owned()];
        words.extend(self.paths.iter().map(|path| shell_quote(path)));
        if self.logs.all_projects {
            words.push("--all-projects".to_owned());
        }
        if let Some(since) = &self.logs.since {
            words.push(format!("--since {}", shell_quote(&since.written)));
        }
        for folder in &self.logs.logs {
            words.push(format!("--logs {}", shell_quote(&folder.to_string_lossy())));
        }
        words.join(" ") + " --add"
    }
}

impl LogFlags {
    pub fn is_given(&self) -> bool {
        self.all_projects || self.since.is_some() || !self.logs.is_empty()
    }

    pub fn options(&self) -> UsageOptions {
        UsageOptions {
            all_projects: self.all_projects,
            since: self.since.as_ref().map(|since| since.moment),
            logs: self.logs.clone(),
        }
    }
}

impl Since {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let moment = match humantime::parse_duration(text) {
            Ok(duration) => SystemTime::now().checked_sub(duration),
            Err(_) => [text.to_owned(), format!("{text} 00:00:00")]
                .iter()
                .find_map(|time| humantime::parse_rfc3339_weak(time).ok()),
        };
        Ok(Self {
            written: text.to_owned(),
            moment: moment.ok_or("give a date such as 2026-03-01, or a time such as 30d or 12h")?,
        })
    }
}
