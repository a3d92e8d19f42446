//! The flags that `design`, `optimize`, `improve`, `ablate` and `report --explain` share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;
use skilltrial_core::{AgentKind, IsolationChoice, Options};
use skilltrial_engine::RunRequest;

use super::flags::dollars;

#[derive(Args)]
pub struct AuthoringFlags {
    /// The skill's folder or name, and any test files that lie elsewhere [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The skill to work on, where PATH holds several or is a loose test file
    #[arg(long, value_name = "DIR")]
    skill: Option<PathBuf>,
    /// Put the skill among the skills in this folder; `installed` means your own
    #[arg(long, value_name = "DIR")]
    library: Option<Vec<String>>,
    /// Fixes every random draw [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Take back the last change that this command saved
    #[arg(long)]
    pub undo: bool,
    /// The agent that serves the model and runs any trials [default: as for `run`]
    #[arg(long, value_parser = skilltrial_core::parse_choice::<AgentKind>, help_heading = "Models")]
    agent: Option<AgentKind>,
    /// The agent's model [default: the agent's own]
    #[arg(short, long, help_heading = "Models")]
    model: Option<String>,
    /// The model that writes. With anthropic/ or openai/ before it, that API serves [default: the judge's]
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    pub author_model: Option<String>,
    /// Stop before it all costs more than this
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Spending")]
    max_cost: Option<f64>,
    /// Start anew, and reuse no stored reply or trial [default when CI is set]
    #[arg(long, help_heading = "Spending")]
    fresh: bool,
    /// Continue the last start however old it is; within 12 hours that is the default
    #[arg(long, help_heading = "Spending")]
    resume: bool,
    /// Do not ask before spending, and save what is worth saving
    #[arg(short, long, help_heading = "Spending")]
    pub yes: bool,
}

impl AuthoringFlags {
    /// `own` holds the flags that only this command has.
    pub fn request(&self, own: Options, cwd: &Path) -> RunRequest {
        let flags = Options {
            agent: self.agent.map(|agent| vec![agent]),
            model: self.model.clone().map(|model| vec![model]),
            library: self.library.clone(),
            seed: self.seed,
            max_cost: self.max_cost,
            fresh: self.fresh.then_some(true),
            yes: self.yes.then_some(true),
            ..own
        };
        RunRequest {
            paths: self.paths.clone(),
            skill: self.skill.clone(),
            flags,
            cwd: cwd.to_owned(),
            resume: self.resume,
            ..RunRequest::default()
        }
    }
}

/// For the commands that run trials.
#[derive(Args)]
#[command(next_help_heading = "Trials")]
pub struct TrialFlags {
    /// How many trials run at once [default: 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Seconds for one trial [default: 600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
    /// What confines the agent, as for `run`
    #[arg(long, value_name = "KIND", value_parser = skilltrial_core::parse_choice::<IsolationChoice>)]
    isolation: Option<IsolationChoice>,
    /// Pass a variable to the trials
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Option<Vec<String>>,
    /// Start no more than this many paid trials in all
    #[arg(long, value_name = "N", help_heading = "Spending")]
    max_trials: Option<NonZeroUsize>,
}

impl From<TrialFlags> for Options {
    fn from(flags: TrialFlags) -> Self {
        Self {
            jobs: flags.jobs,
            timeout: flags.timeout,
            isolation: flags.isolation,
            env: flags.env,
            max_trials: flags.max_trials,
            ..Self::default()
        }
    }
}

/// For the commands that run tasks.
#[derive(Args)]
pub struct TaskFlags {
    /// Grant tools, such as Bash or "Bash(git *)", also where nothing confines them
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow_tools: Option<Vec<String>>,
    /// The judge's model, as for `run`
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    judge_model: Option<String>,
}

impl From<TaskFlags> for Options {
    fn from(flags: TaskFlags) -> Self {
        Self {
            allow_tools: flags.allow_tools,
            judge_model: flags.judge_model,
            ..Self::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Explaining")]
pub struct ExplainFlags {
    /// Write the full report, in which a model says why the run went as it did and what to fix (paid)
    #[arg(long)]
    pub explain: bool,
    /// The name of the skill to explain, if the run has several
    #[arg(long, value_name = "NAME", requires = "explain")]
    pub skill: Option<String>,
    /// The model that writes. With anthropic/ or openai/ before it, that API serves [default: the judge's]
    #[arg(long, value_name = "MODEL", requires = "explain")]
    pub author_model: Option<String>,
    /// Stop asking the model before it costs more than this
    #[arg(long, value_name = "USD", value_parser = dollars, requires = "explain")]
    pub max_cost: Option<f64>,
    /// Ask the model anew, instead of using its stored replies
    #[arg(long, requires = "explain")]
    pub fresh: bool,
    /// Do not ask before spending
    #[arg(short, long, requires = "explain")]
    pub yes: bool,
}
