//! Flags that several commands share. Each but those of [`Target`] can also be set in `skilltrial.yaml`.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;
use skilltrial_core::{
    AgentKind, IsolationChoice, MAX_REPEATS, Method, Only, Options, UserChoice, parse_choice,
    parse_dollars,
};
use skilltrial_engine::RunRequest;

#[derive(Args, Clone, Default)]
pub struct Target {
    /// A skill (its folder or name), a plugin, a folder of either, a test file or a glob [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    /// The skill that a loose test file is about
    #[arg(long, value_name = "DIR")]
    pub skill: Option<PathBuf>,
    /// A Coder Eval experiment file, whose variants become the arms
    #[arg(short, long, value_name = "FILE")]
    pub experiment: Option<PathBuf>,
    /// Override a setting of every task file, such as run_limits.max_turns=20
    #[arg(short = 'D', long = "set", value_name = "PATH=VALUE")]
    pub overrides: Vec<String>,
}

impl Target {
    pub fn request(self, flags: Options, cwd: &Path) -> RunRequest {
        let Self {
            paths,
            skill,
            experiment,
            overrides,
        } = self;
        RunRequest {
            paths,
            skill,
            experiment,
            overrides,
            flags,
            cwd: cwd.to_owned(),
            ..RunRequest::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Choosing cases")]
pub struct Filters {
    /// Only `triggers` or only `tasks`
    #[arg(long, value_name = "KIND", value_parser = parse_choice::<Only>)]
    only: Option<Only>,
    /// The same N cases of each suite in every run
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// N cases of each label, drawn anew in every run
    #[arg(long, value_name = "N")]
    sample_per_stratum: Option<NonZeroUsize>,
    /// Fixes every random draw
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Only tasks with one of these tags
    #[arg(short, long, value_name = "TAG", value_delimiter = ',')]
    tags: Option<Vec<String>>,
    /// Leave out tasks with one of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    exclude_tags: Option<Vec<String>>,
    /// Also take tasks marked `skip`
    #[arg(long)]
    include_skipped: bool,
    /// Only the skills that have changed since this git commit or branch, and their neighbours' triggers
    #[arg(long, value_name = "REF")]
    changed_since: Option<String>,
}

impl From<Filters> for Options {
    fn from(flags: Filters) -> Self {
        let Filters {
            only,
            sample,
            sample_per_stratum,
            seed,
            tags,
            exclude_tags,
            include_skipped,
            changed_since,
        } = flags;
        let include_skipped = include_skipped.then_some(true);
        Self {
            only,
            sample,
            sample_per_stratum,
            seed,
            tags,
            exclude_tags,
            include_skipped,
            changed_since,
            ..Self::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running and grading")]
pub struct Grading {
    /// The judge's model. With anthropic/ or openai/ before it, that API serves instead of the agent
    #[arg(long, value_name = "MODEL")]
    judge_model: Option<String>,
    /// Ask the judge this often and take the majority [default: 1]
    #[arg(long, value_name = "N")]
    judge_votes: Option<NonZeroU32>,
    /// Gate the pass rate of the whole selection instead of each task
    #[arg(long, value_name = "RATE", value_parser = rate)]
    min_pass_rate: Option<f64>,
    /// How many trials run at once [default: 4]
    #[arg(short, long, alias = "max-parallel", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// `bubblewrap`, `agent` (its own sandbox) or `none` [default: the first that works]
    #[arg(long, value_name = "KIND", value_parser = parse_choice::<IsolationChoice>)]
    isolation: Option<IsolationChoice>,
    /// Pass a variable to the trials
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Option<Vec<String>>,
    /// Store the run in this folder instead of .skilltrial/runs/<id>
    #[arg(long, value_name = "DIR")]
    run_dir: Option<PathBuf>,
}

impl From<Grading> for Options {
    fn from(flags: Grading) -> Self {
        let Grading {
            judge_model,
            judge_votes,
            min_pass_rate,
            jobs,
            isolation,
            env,
            run_dir,
        } = flags;
        Self {
            judge_model,
            judge_votes,
            min_pass_rate,
            jobs,
            isolation,
            env,
            run_dir,
            ..Self::default()
        }
    }
}

#[derive(Args)]
pub struct RunFlags {
    #[arg(short = 'T', long, alias = "type", value_delimiter = ',', value_parser = parse_choice::<AgentKind>, help = agent_help(), help_heading = "Arms")]
    agent: Option<Vec<AgentKind>>,
    /// The agent's model, or AGENT=MODEL for one agent's; several make a matrix [default: the agent's own]
    #[arg(short, long, value_delimiter = ',', help_heading = "Arms")]
    model: Option<Vec<String>>,
    /// The baseline: none, without-skill, a skill's folder, git:REF, version:N, or a variant's or model's name
    #[arg(long, value_name = "BASELINE", help_heading = "Arms")]
    against: Option<String>,
    /// Put the skill among the skills in this folder; `installed` means your own
    #[arg(long, value_name = "DIR", help_heading = "Arms")]
    library: Option<Vec<String>>,
    /// For triggers: `real`, `simulated` (a model picks from the descriptions) or `both` [default: real]
    #[arg(long, value_parser = parse_choice::<Method>, help_heading = "Arms")]
    method: Option<Method>,
    /// Who answers the agent's questions when a task names nobody: `simulated` or `none` [default: simulated]
    #[arg(long, value_parser = parse_choice::<UserChoice>, help_heading = "Arms")]
    user: Option<UserChoice>,
    /// Add an arm in which the skill is loaded by force
    #[arg(long, help_heading = "Arms")]
    force_skill: bool,
    /// Also have the judge compare each output with the baseline's, unlabelled and in both orders
    #[arg(long, help_heading = "Arms")]
    blind: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    grading: Grading,
    /// Trials of each case on each arm [default: 3; for task YAML, 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_REPEATS)))]
    repeats: Option<u32>,
    /// Model turns in which a skill must fire [default: 4 for trigger files]
    #[arg(long, value_name = "TURNS")]
    window: Option<NonZeroU32>,
    /// Seconds for one trial [default: 600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
    /// Grant tools, such as Bash or "Bash(git *)", also where nothing confines them
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow_tools: Option<Vec<String>>,
    /// Start no more than this many paid trials
    #[arg(long, value_name = "N", help_heading = "Spending")]
    max_trials: Option<NonZeroUsize>,
    /// Stop before the run costs more than this, judges included
    #[arg(long, alias = "max-cost-usd", value_name = "USD", value_parser = dollars, help_heading = "Spending")]
    max_cost: Option<f64>,
    /// Reuse no stored trial [default when CI is set]
    #[arg(long, help_heading = "Spending")]
    fresh: bool,
    /// Stop as soon as the gates are decided, at a 5% risk of another verdict than the full run's
    #[arg(long, help_heading = "Spending")]
    until_decided: bool,
    /// Do not ask before spending
    #[arg(short, long, help_heading = "Spending")]
    yes: bool,
}

impl From<RunFlags> for Options {
    fn from(flags: RunFlags) -> Self {
        let own = Self {
            agent: flags.agent,
            model: flags.model,
            against: flags.against,
            library: flags.library,
            method: flags.method,
            user: flags.user,
            force_skill: flags.force_skill.then_some(true),
            blind: flags.blind.then_some(true),
            repeats: flags.repeats.and_then(NonZeroU32::new),
            window: flags.window,
            timeout: flags.timeout,
            allow_tools: flags.allow_tools,
            max_trials: flags.max_trials,
            max_cost: flags.max_cost,
            fresh: flags.fresh.then_some(true),
            until_decided: flags.until_decided.then_some(true),
            yes: flags.yes.then_some(true),
            ..Self::default()
        };
        own.or(&flags.filters.into()).or(&flags.grading.into())
    }
}

fn agent_help() -> String {
    let [others @ .., last] = AgentKind::ALL.map(AgentKind::name);
    format!(
        "{} or {last}; several make a matrix [default: the suite's, else the first installed]",
        others.join(", ")
    )
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or("give a number from 0 to 1, such as 0.9")
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    parse_dollars(text).ok_or("give an amount above 0, such as 2.50")
}
