//! The settings that hold for a run as a whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{Code, Config, Method, Options, Problem};

const DEFAULT_JOBS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct RunSettings {
    /// How many trials run at once. It is the lowest that any selected skill allows.
    pub jobs: usize,
    pub seed: Option<u64>,
    pub changed_since: Option<String>,
    /// No agent runs: a model picks skills from their descriptions.
    pub is_simulated: bool,
    pub min_pass_rate: Option<f64>,
    pub until_decided: bool,
    pub run_dir: Option<PathBuf>,
    /// The user has said not to ask before spending.
    pub is_approved: bool,
    pub caps: Caps,
    /// In a run of several skills, the caps that hold for one skill's share, by its name.
    pub skill_caps: BTreeMap<String, Caps>,
}

/// Limits on spending. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Caps {
    pub max_trials: Option<usize>,
    /// In US dollars.
    pub max_cost: Option<f64>,
}

impl RunSettings {
    /// `skills` names the skill of each selected suite, where it has one. The problems tell of a
    /// skill's settings that cannot hold for that skill alone.
    pub fn resolve<'a>(
        flags: &Options,
        config: &Config,
        skills: impl IntoIterator<Item = Option<&'a str>>,
    ) -> (Self, Vec<Problem>) {
        let mut sources = Sources::new(flags, config, skills);
        let (caps, skill_caps) = sources.caps();
        let jobs = |options: &Options| options.jobs.map_or(DEFAULT_JOBS, usize::from);
        let is_approved = sources.all().all(|options| options.yes == Some(true));
        let settings = Self {
            jobs: sources.all().map(jobs).min().unwrap_or(DEFAULT_JOBS),
            // A skill's own seed still draws its samples, so there is nothing to warn of.
            seed: sources
                .shared(|options| options.seed)
                .unwrap_or(sources.project.seed),
            is_approved,
            changed_since: sources
                .for_whole_run("changed_since", |options| options.changed_since.clone()),
            is_simulated: sources.for_whole_run("method", |options| {
                options.method == Some(Method::Simulated)
            }),
            min_pass_rate: sources.for_whole_run("min_pass_rate", |options| options.min_pass_rate),
            until_decided: sources.for_whole_run("until_decided", |options| {
                options.until_decided == Some(true)
            }),
            run_dir: sources.for_whole_run("run_dir", |options| options.run_dir.clone()),
            caps,
            skill_caps,
        };
        (settings, sources.problems)
    }
}

impl Caps {
    pub fn of(options: &Options) -> Self {
        Self {
            max_trials: options.max_trials.map(usize::from),
            max_cost: options.max_cost,
        }
    }

    pub fn is_unlimited(self) -> bool {
        self == Self::default()
    }

    /// How many of these trials the cap on trials lets start.
    pub fn limit_trials(self, trials: usize) -> usize {
        self.max_trials.map_or(trials, |max| trials.min(max))
    }

    /// The lower of each pair of limits.
    pub fn min(self, other: Self) -> Self {
        let max_trials = self.max_trials.into_iter().chain(other.max_trials);
        let max_cost = self.max_cost.into_iter().chain(other.max_cost);
        Self {
            max_trials: max_trials.min(),
            max_cost: max_cost.reduce(f64::min),
        }
    }
}

/// The options of the project and of each selected skill, with the flags laid over them.
struct Sources<'a> {
    project: Options,
    /// It is never empty. Suites without a skill have the project's options.
    by_skill: BTreeMap<Option<&'a str>, Options>,
    problems: Vec<Problem>,
}

impl<'a> Sources<'a> {
    fn new(
        flags: &Options,
        config: &Config,
        skills: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Self {
        let project = flags.or(&config.project.options);
        let mut by_skill = BTreeMap::new();
        for skill in skills {
            by_skill
                .entry(skill)
                .or_insert_with(|| flags.or(&config.for_skill(skill).options));
        }
        if by_skill.is_empty() {
            by_skill.insert(None, project.clone());
        }
        Self {
            project,
            by_skill,
            problems: Vec::new(),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Options> {
        self.by_skill.values()
    }

    /// The value, if all the selected skills have the same.
    fn shared<T: PartialEq>(&self, read: impl Fn(&Options) -> T) -> Option<T> {
        let mut values = self.all().map(read);
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }

    /// Where the skills disagree, the project's value holds and each other value gets a warning.
    fn for_whole_run<T: PartialEq>(&mut self, key: &str, read: impl Fn(&Options) -> T) -> T {
        if let Some(value) = self.shared(&read) {
            return value;
        }
        let value = read(&self.project);
        for (skill, options) in &self.by_skill {
            if let Some(skill) = skill
                && read(options) != value
            {
                let message = format!("`{key}` is set for {skill}, but holds only for a whole run");
                let flag = key.replace('_', "-");
                let remedy = format!("run that skill alone, or pass --{flag}");
                self.problems
                    .push(Problem::warning(Code::NotApplied, message).remedy(remedy));
            }
        }
        value
    }

    /// One skill's caps are the run's. Among several, the project's hold for all of them
    /// together, and a skill's own hold for that skill.
    fn caps(&self) -> (Caps, BTreeMap<String, Caps>) {
        if let [only] = Vec::from_iter(self.all())[..] {
            return (Caps::of(only), BTreeMap::new());
        }
        let of_run = Caps::of(&self.project);
        let mut of_skills = BTreeMap::new();
        for (skill, options) in &self.by_skill {
            if let Some(skill) = skill
                && Caps::of(options) != of_run
            {
                of_skills.insert(skill.to_string(), Caps::of(options));
            }
        }
        (of_run, of_skills)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::ConfigSection;

    fn options(written: Value) -> Options {
        serde_json::from_value(written).unwrap()
    }

    /// The skill `pdf` has a section of its own, and `csv` has none.
    fn resolve(flags: Value, pdf: Value, skills: &[&str]) -> (RunSettings, Vec<Problem>) {
        let project = options(json!({"max_cost": 5.0}));
        let section = |options| ConfigSection {
            options,
            ..ConfigSection::default()
        };
        let config = Config {
            skills: [("pdf".to_owned(), section(options(pdf).or(&project)))].into(),
            project: section(project),
            ..Config::default()
        };
        RunSettings::resolve(&options(flags), &config, skills.iter().copied().map(Some))
    }

    #[test]
    fn a_skills_cap_is_the_runs_when_alone_and_its_own_among_others() {
        let own = json!({"max_cost": 9.0});
        let (alone, _) = resolve(json!({}), own.clone(), &["pdf", "pdf"]);
        assert_eq!(alone.caps.max_cost, Some(9.0));
        assert!(alone.skill_caps.is_empty());

        let (both, _) = resolve(json!({}), own.clone(), &["pdf", "csv"]);
        assert_eq!(both.caps.max_cost, Some(5.0));
        assert_eq!(Vec::from_iter(both.skill_caps.keys()), ["pdf"]);

        let (flagged, _) = resolve(json!({"max_cost": 1.0}), own, &["pdf", "csv"]);
        assert_eq!(flagged.caps.max_cost, Some(1.0));
        assert!(flagged.skill_caps.is_empty());
    }

    #[test]
    fn a_setting_that_cannot_hold_for_one_skill_is_named() {
        let own = json!({"until_decided": true, "min_pass_rate": 0.5, "jobs": 1, "yes": true});
        let (alone, problems) = resolve(json!({}), own.clone(), &["pdf"]);
        assert!(alone.until_decided && alone.is_approved && problems.is_empty());

        let (both, problems) = resolve(json!({}), own, &["pdf", "csv"]);
        assert!(!both.until_decided && !both.is_approved);
        assert_eq!((both.min_pass_rate, both.jobs), (None, 1));
        let messages = Vec::from_iter(problems.iter().map(|problem| &problem.message));
        assert_eq!(
            messages,
            [
                "`min_pass_rate` is set for pdf, but holds only for a whole run",
                "`until_decided` is set for pdf, but holds only for a whole run"
            ]
        );
    }
}
