//! The commands and their arguments. The doc comments are the help text.

mod authoring;
mod flags;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use skilltrial_core::{AgentKind, Shard};

use crate::commands::{
    completions, design, export, import, improve, init, mcp, merge, optimize, serve, verdict, version,
};

pub use authoring::{Authoring, Explaining, Trials};
pub use flags::{Filters, Grading, RunFlags, Target, dollars};

const EXIT_CODES: &str = "\
Exit codes:
  0    every gate passed
  1    a gate failed (lint: an error was found)
  2    bad usage or input, no cases, or a failed rehearsal; nothing was spent
  3    not measured: too many trials have no result
  130  interrupted; continue with `run --resume`";

/// Tests an Agent Skill on a real agent: does it fire when it should, does it help, and did a change hurt?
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
        args: Box<RunArgs>,
        #[command(flatten)]
        ending: verdict::Flags,
    },
    /// Show the cases that would run (free)
    List(Box<ListArgs>),
    /// Find faults in skills and their tests (free)
    Lint(LintArgs),
    /// Lint, rehearse, and estimate what a run would take (free)
    Plan(Box<RunArgs>),
    /// Show a stored run
    Report(ReportArgs),
    /// Apply edited checks or another judge to a stored run, without running the agent
    Regrade(Box<RegradeArgs>),
    /// Show what improved and regressed between two stored runs
    Compare(CompareArgs),
    /// Measure floors from repeated runs and write them to skilltrial-floors.json
    Baseline(Box<BaselineArgs>),
    /// Draft tests for a skill
    Design(Box<design::Args>),
    /// Tune the description, and confirm the gain on requests that the search never saw
    Optimize(Box<optimize::Args>),
    /// Revise the body from failed checks and feedback, and measure the change
    Improve(Box<improve::Args>),
    /// Join the shards of a run and apply the gates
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
    Demo(DemoArgs),
    /// Check the agent, the login and the confinement on this machine (free)
    Doctor,
    /// Delete old runs
    Clean(CleanArgs),
    /// Print the JSON Schema of a file format, for editors
    Schema {
        /// config, evals, triggers, task or plugin-eval [default: all of them, by name]
        name: Option<String>,
    },
    #[command(hide = true, name = skilltrial_agents::supervisor::SUBCOMMAND)]
    Supervise { folder: PathBuf },
    #[command(hide = true, name = skilltrial_engine::fake_cli::SUBCOMMAND)]
    FakeCli { script: PathBuf, log: PathBuf, argv: Vec<String> },
    #[command(hide = true, name = skilltrial_models::mock_mcp::SUBCOMMAND)]
    MockMcp { server: PathBuf },
    #[command(hide = true, name = skilltrial_engine::PDF_SUBCOMMAND)]
    PdfText,
    #[command(hide = true, name = skilltrial_agents::container::SUBCOMMAND)]
    Container { arguments: Vec<std::ffi::OsString> },
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub flags: RunFlags,
    /// Continue the run in --run-dir, or else the latest: only trials without a result are run
    #[arg(long, help_heading = "Spending")]
    pub resume: bool,
    /// Run part I of N, for `merge` to join. A shard gates nothing, and exits 0 once its trials are measured
    #[arg(long, value_name = "I/N", help_heading = "Choosing cases")]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub struct LintArgs {
    #[command(flatten)]
    pub target: Target,
    /// Leave out the findings with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub silence: Vec<String>,
}

#[derive(Args)]
pub struct ReportArgs {
    /// A run's id or folder
    #[arg(default_value = "latest")]
    pub run: String,
    #[arg(short, long, value_enum, default_value_t = Format::Terminal, default_value_if("open", "true", "html"))]
    pub format: Format,
    /// Show the HTML report in the browser. Without -o it is written into the run's folder
    #[arg(long)]
    pub open: bool,
    /// Write to this file (for skill-creator, into this workspace folder) instead of stdout
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub explaining: Explaining,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Terminal,
    Json,
    #[value(alias = "md")]
    Markdown,
    /// One self-contained file, with transcripts and artifacts
    Html,
    Csv,
    Junit,
    /// An iteration-N folder that skill-creator's aggregator and viewer read
    SkillCreator,
}

#[derive(Args)]
pub struct RegradeArgs {
    /// A run's id or folder
    #[arg(default_value = "latest")]
    pub run: String,
    #[command(flatten)]
    pub grading: Grading,
}

#[derive(Args)]
pub struct CompareArgs {
    /// The id or folder of the run to compare with
    pub older: String,
    #[arg(default_value = "latest")]
    pub newer: String,
}

#[derive(Args)]
pub struct BaselineArgs {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub flags: RunFlags,
    /// How often to run the whole selection
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=50))]
    pub runs: u32,
}

#[derive(Args)]
pub struct DemoArgs {
    /// Where to write the example; a number is added if the folder exists
    #[arg(default_value = "skilltrial-demo")]
    pub folder: PathBuf,
    /// The agent program to drive. Its model is scripted either way, so this is free
    #[arg(long, default_value = "builtin", value_parser = flags::by_name::<AgentKind>)]
    pub agent: AgentKind,
}

#[derive(Args)]
pub struct CleanArgs {
    /// Keep this many of the newest runs [default: 10, unless --older-than is given]
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    /// Delete only runs older than this, such as 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    pub older_than: Option<Duration>,
    /// Only show what would be deleted
    #[arg(short = 'n', long)]
    pub dry_run: bool,
}
