//! The settings that hold for one suite.

use std::time::Duration;

use crate::{AgentKind, IsolationChoice, Method, Only, Options, Suite, SuiteKind, UserChoice};

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

#[derive(Clone, Debug, PartialEq)]
pub struct SuiteSettings {
    /// Whether the suite passes `--only`, `--tags` and `--exclude-tags`.
    pub is_wanted: bool,
    /// The ids of the cases whose own tags do not pass.
    pub unwanted_cases: Vec<String>,
    /// The file asks to be left out, and no option overrules it.
    pub is_skipped: bool,
    pub sample: Sample,
    /// `None` leaves the choice to what is installed.
    pub agents: Option<Vec<AgentKind>>,
    models: ModelSources,
    /// `None` leaves the baseline to the suite's defaults.
    pub against: Option<String>,
    /// The places of the skills among which the suite's are put.
    pub library: Vec<String>,
    /// Each candidate arm gets a twin that uses simulated selection.
    pub also_simulates: bool,
    pub force_skill: bool,
    /// In a task suite, the judge also compares each arm's outputs with its baseline's.
    pub blind: bool,
    /// A model answers the agent's questions in the cases that name no user.
    pub simulates_user: bool,
    pub repeats: u32,
    /// The model turns after which a trigger trial ends.
    pub window: Option<u32>,
    pub timeout: Duration,
    pub allow_tools: Vec<String>,
    pub isolation: IsolationChoice,
    /// Entries of the form `NAME` or `NAME=VALUE`. A later one beats an earlier one.
    pub env: Vec<String>,
    pub judge: JudgeSettings,
    /// No stored trial is reused.
    pub fresh: bool,
}

/// Which of a suite's cases run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    All,
    /// The rows that Coder Eval takes, which are the same in every run.
    Fixed {
        size: usize,
    },
    Seeded {
        size: usize,
        seed: u64,
    },
    /// Without a seed of its own, it is drawn with the run's.
    PerStratum {
        size: usize,
        seed: Option<u64>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JudgeSettings {
    pub model: Option<String>,
    pub votes: u32,
    pub isolation: IsolationChoice,
}

/// The choices of model, which can be resolved only once the agent is known.
#[derive(Clone, Debug, PartialEq)]
struct ModelSources {
    flags: Option<Vec<String>>,
    file: Option<String>,
    /// The agent that the test file names.
    file_agent: Option<AgentKind>,
    config: Option<Vec<String>>,
}

impl SuiteSettings {
    /// `config` is the section of `skilltrial.yaml` for the suite's skill.
    pub fn resolve(flags: &Options, suite: &Suite, config: &Options, is_ci: bool) -> Self {
        let options = flags.or(config);
        let is_task = suite.kind == SuiteKind::Task;
        let agent_of_file = suite.agent.kind.map(|agent| vec![agent]);
        let repeats = (flags.repeats.map(u32::from))
            .or(suite.repeats)
            .or(config.repeats.map(u32::from));
        let timeout = (flags.timeout.map(u64::from))
            .or(suite.limits.timeout_seconds)
            .or(config.timeout.map(u64::from));
        let window = match suite.kind {
            SuiteKind::Trigger => options.window.map(u32::from).or(suite.defaults.window),
            SuiteKind::Task => None,
        };
        let env = config.env.iter().chain(&flags.env).flatten();
        Self {
            is_wanted: is_wanted(suite, &options),
            unwanted_cases: unwanted_cases(suite, &options),
            is_skipped: suite.skip && options.include_skipped != Some(true),
            sample: sample(flags, suite, config),
            agents: flags
                .agent
                .clone()
                .or(agent_of_file)
                .or(config.agent.clone()),
            models: ModelSources {
                flags: flags.model.clone(),
                file: suite.agent.model.clone(),
                file_agent: suite.agent.kind,
                config: config.model.clone(),
            },
            also_simulates: !is_task && options.method == Some(Method::Both),
            force_skill: options.force_skill == Some(true),
            blind: options.blind == Some(true),
            // A trigger trial is about the agent's first choice, so it needs no user.
            simulates_user: is_task && options.user != Some(UserChoice::None),
            repeats: repeats.unwrap_or(suite.defaults.repeats),
            window,
            timeout: Duration::from_secs(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
            isolation: options.isolation.unwrap_or_default(),
            env: env.cloned().collect(),
            judge: JudgeSettings::of(&options),
            // In CI, a stored trial may come from a cache that nobody is looking at.
            fresh: options.fresh.unwrap_or(is_ci),
            against: options.against,
            library: options.library.unwrap_or_default(),
            allow_tools: options.allow_tools.unwrap_or_default(),
        }
    }

    /// The models to run on this agent. With none, the agent uses its own default.
    pub fn models_for(&self, agent: AgentKind) -> Vec<String> {
        let sources = &self.models;
        // A model that the file names for one agent program means nothing to another.
        let file_fits =
            agent == AgentKind::Builtin || sources.file_agent.is_none_or(|named| named == agent);
        let of_file = if file_fits {
            sources.file.as_slice()
        } else {
            &[]
        };
        let lists = match &sources.flags {
            Some(of_flags) => [of_flags.as_slice(), of_file],
            None => [of_file, sources.config.as_deref().unwrap_or_default()],
        };
        lists
            .into_iter()
            .map(|entries| models_of_agent(agent, entries))
            .find(|models| !models.is_empty())
            .unwrap_or_default()
    }
}

impl JudgeSettings {
    pub fn of(options: &Options) -> Self {
        Self {
            model: options.judge_model.clone(),
            votes: options.judge_votes.map_or(1, u32::from),
            isolation: options.isolation.unwrap_or_default(),
        }
    }
}

/// An entry `AGENT=MODEL` is for that agent alone, and any other entry is for all agents.
fn models_of_agent(agent: AgentKind, entries: &[String]) -> Vec<String> {
    let mut models = Vec::new();
    for entry in entries {
        match entry.split_once('=') {
            Some((name, model)) if name == agent.to_string() => models.push(model.to_owned()),
            Some(_) => {}
            None => models.push(entry.clone()),
        }
    }
    models
}

fn is_wanted(suite: &Suite, options: &Options) -> bool {
    let kind_fits = match options.only {
        None => true,
        Some(Only::Triggers) => suite.kind == SuiteKind::Trigger,
        Some(Only::Tasks) => suite.kind == SuiteKind::Task,
    };
    if suite.case_tags.is_empty() {
        return kind_fits && tags_fit(&suite.tags, options);
    }
    kind_fits && suite.case_tags.values().any(|tags| tags_fit(tags, options))
}

fn unwanted_cases(suite: &Suite, options: &Options) -> Vec<String> {
    let unwanted = suite
        .case_tags
        .iter()
        .filter(|(_, tags)| !tags_fit(tags, options));
    unwanted.map(|(id, _)| id.clone()).collect()
}

fn tags_fit(own: &[String], options: &Options) -> bool {
    let has_any = |tags: &Vec<String>| tags.iter().any(|tag| own.contains(tag));
    options.tags.as_ref().is_none_or(has_any) && !options.exclude_tags.as_ref().is_some_and(has_any)
}

fn sample(flags: &Options, suite: &Suite, config: &Options) -> Sample {
    // The flag `--sample-per-stratum` beats `sample` in `skilltrial.yaml`.
    let size = match flags.sample_per_stratum {
        Some(_) => flags.sample,
        None => flags.sample.or(config.sample),
    };
    if let Some(size) = size.map(usize::from) {
        return match flags.seed.or(config.seed) {
            Some(seed) => Sample::Seeded { size, seed },
            None => Sample::Fixed { size },
        };
    }
    let of_file = suite.sampling.clone().unwrap_or_default();
    let per_stratum = (flags.sample_per_stratum.map(usize::from))
        .or(of_file.per_stratum)
        .or(config.sample_per_stratum.map(usize::from));
    match per_stratum {
        Some(size) => Sample::PerStratum {
            size,
            seed: flags.seed.or(of_file.seed).or(config.seed),
        },
        None => Sample::All,
    }
}
