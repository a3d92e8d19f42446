//! The commands, and the flags that several share. Each keeps its own arguments in `commands`.
//! The doc comments are the help text.

mod authoring;
mod flags;
mod help;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{
    ablate, audit, baseline, clean, compare, completions, demo, design, export, import, improve,
    init, lint, list, mcp, merge, optimize, regrade, report, run, serve, usage, verdict, version,
};

pub use authoring::{AuthoringFlags, ExplainFlags, TaskFlags, TrialFlags};
pub use flags::{Filters, Grading, RunFlags, Target, dollars};
pub use help::command;

const EXIT_CODES: &str = "\
Exit codes:
  0    the tests passed
  1    the tests failed (lint: an error was found)
  2    bad usage or input, no tests, or a faulty set-up; nothing was spent
  3    not measured: too many trials have no result
  130  interrupted; continue with `run --resume`";

/// Tests an Agent Skill on a real agent: does it fire when it should, does it help, and did a
/// change hurt?
#[derive(Parser)]
#[command(name = "skilltrial", version, after_help = EXIT_CODES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document on stdout, also on failure
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Show every failure, check and case instead of the first few
    #[arg(short, long, global = true, help_heading = "Output")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests, grade them and print the verdict
    Run {
        #[command(flatten)]
        args: Box<run::Args>,
        #[command(flatten)]
        ending: verdict::Flags,
    },
    /// Show the cases that would run (free)
    List(Box<list::Args>),
    /// Find faults in skills and their tests (free)
    Lint(lint::Args),
    /// Check the files and the set-up, and estimate what a run would cost (free)
    Plan(Box<run::Args>),
    /// Show a stored run
    Report(report::Args),
    /// Apply edited checks or another judge to a stored run, without running the agent
    Regrade(Box<regrade::Args>),
    /// Show what improved and regressed between two stored runs
    Compare(compare::Args),
    /// Set the rates that later runs must reach, from repeated runs
    Baseline(Box<baseline::Args>),
    /// Draft tests for a skill
    Design(Box<design::Args>),
    /// Tune the description, and confirm the gain on requests that the search never saw
    Optimize(Box<optimize::Args>),
    /// Revise the instructions from failed checks and feedback, and measure the change
    Improve(Box<improve::Args>),
    /// Show which parts of a skill matter to its tasks, and trim the others
    Ablate(Box<ablate::Args>),
    /// Show how your agents really used the skills, and turn their misses into tests (free)
    Usage(Box<usage::Args>),
    /// Show many skills at a glance, with their results and advice (free without --run)
    Audit(Box<audit::Args>),
    /// Join the parts of a run that was split over CI jobs, and give its verdict
    Merge(Box<merge::Args>),
    /// Open the workbench in the browser
    Serve(Box<serve::Args>),
    /// Serve the tests to your own agent over MCP
    Mcp(Box<mcp::Args>),
    /// Save, list, diff and restore versions of a skill with its tests
    Version(Box<version::Args>),
    /// Bring in a skill with its tests from a folder, an archive or a git URL
    Import(Box<import::Args>),
    /// Write a skill with its tests as a folder, a zip or a .skill file
    Export(Box<export::Args>),
    /// Write starter tests, skilltrial.yaml and CI workflows; overwrites nothing
    Init(Box<init::Args>),
    /// Print shell completions, the man page or the command reference
    Completions(Box<completions::Args>),
    /// Write an example skill and test it, with no account or network
    Demo(demo::Args),
    /// Check the agent, the login and the sandbox on this machine (free)
    Doctor,
    /// Delete old runs
    Clean(clean::Args),
    /// Print the JSON Schema of a file format, for editors
    Schema {
        /// config, evals, triggers, task or plugin-eval [default: all of them, by name]
        name: Option<String>,
    },
    #[command(hide = true, name = skilltrial_agents::supervisor::SUBCOMMAND)]
    Supervise { folder: PathBuf },
    #[command(hide = true, name = skilltrial_engine::fake_cli::SUBCOMMAND)]
    FakeCli {
        script: PathBuf,
        log: PathBuf,
        argv: Vec<String>,
    },
    #[command(hide = true, name = skilltrial_models::mock_mcp::SUBCOMMAND)]
    MockMcp { server: PathBuf },
    #[command(hide = true, name = skilltrial_engine::PDF_SUBCOMMAND)]
    PdfText,
    #[command(hide = true, name = skilltrial_agents::container::SUBCOMMAND)]
    Container { arguments: Vec<std::ffi::OsString> },
}
