//! From what the user typed to the cases in question.

mod lifted;
mod sampling;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_core::text::{count, shell_quote};
use skilltrial_core::{
    Caps, Code, Config, ConfigSection, IsolationChoice, Options, Problem, RunSettings, Shard,
    Skill, Source, Suite, SuiteSettings,
};
use skilltrial_formats::{Library, read_library};
use skilltrial_project::{Environment, Git, Project, Silence, Target};
use skilltrial_store::{Origin, RunDir, RunFile, Store, StoreError};

use crate::changed::{self, ChangeQuery};
pub(crate) use lifted::{loader_variables, passed_variables};

/// What a front end asks the engine to run.
#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    pub paths: Vec<String>,
    pub skill: Option<PathBuf>,
    pub experiment: Option<PathBuf>,
    pub overrides: Vec<String>,
    pub flags: Options,
    /// Caps that can lower the user's own, but never raise them.
    pub ceiling: Caps,
    pub cwd: PathBuf,
    /// Continue the run in `run_dir`, or else the latest.
    pub resume: bool,
    /// Run only this share of the cases.
    pub shard: Option<Shard>,
    /// Keep every case, whatever the files and settings say about sampling.
    pub unsampled: bool,
    /// The provider is a script of ours, as in the demo.
    pub scripted: bool,
    /// The user has asked only for a plan, so no file of the project may run anything unconfined.
    pub is_preview: bool,
    /// The skills take turns, so that a run which a cap ends has measured a little of each.
    pub alternates_skills: bool,
}

impl RunRequest {
    /// Whether the command line itself chose an isolation that leaves the agent program outside.
    pub(crate) fn lifts_confinement(&self) -> bool {
        matches!(
            self.flags.isolation,
            Some(IsolationChoice::None | IsolationChoice::Agent)
        )
    }
}

pub struct Selection {
    pub skills: Vec<Arc<Skill>>,
    /// The suites and cases that are left after filters and sampling.
    pub suites: Vec<Suite>,
    /// The problems so far, less those that are silenced.
    pub problems: Vec<Problem>,
    pub settings: RunSettings,
    pub(crate) config: Config,
    pub(crate) silence: Silence,
    pub(crate) request: RunRequest,
    /// The seed of the run's random draws.
    pub(crate) seed: u64,
    /// The ids of the suites of which only a sample is left.
    pub(crate) sampled: Vec<String>,
    /// The answer keys of every suite that was read, whether or not it is selected.
    pub(crate) answer_key: Vec<PathBuf>,
    /// The libraries that the suites use, by the places that name them.
    libraries: HashMap<Vec<String>, Library>,
    is_ci: bool,
}

pub fn select(request: RunRequest, host: &Host) -> Selection {
    let target = Target {
        paths: request.paths.clone(),
        skill: request.skill.clone(),
        experiment: request.experiment.clone(),
        overrides: request.overrides.clone(),
    };
    let environment = Environment {
        cwd: request.cwd.clone(),
        variables: host.variables().clone(),
    };
    let project = Project::open(&target, &environment);
    let silence = project.silence().clone();
    let contents = project.into_contents();

    // Sampling needs the seed, so this is resolved for all suites first, and again after the filters.
    let skills = contents.suites.iter().map(skill_name);
    let (settings, _) = RunSettings::resolve(&request.flags, &contents.config, skills);
    let stopped = stopped_run(&request, &settings);
    let seed = settings
        .seed
        .or(stopped.as_ref().map(|run| run.origin.seed));
    let answer_keys = contents.suites.iter().flat_map(|suite| &suite.answer_key);
    let mut selection = Selection {
        skills: contents.skills,
        suites: Vec::new(),
        problems: contents.problems,
        settings,
        config: contents.config,
        silence,
        request,
        seed: seed.unwrap_or_else(random_seed),
        sampled: Vec::new(),
        answer_key: answer_keys.cloned().collect(),
        libraries: HashMap::new(),
        is_ci: host.is_ci(),
    };
    selection.keep_wanted(contents.suites);
    if let Some(stopped) = &stopped {
        selection.keep_as_before(stopped);
    }
    // This comes before `--changed-since`, so that a job's gates and caps are the same for every commit.
    selection.resolve_settings();
    selection.read_libraries(host);
    selection.keep_changed(host);
    selection.apply_silence();
    if selection.request.is_preview {
        selection.confine_containers(host);
    }
    tracing::debug!(suites = selection.suites.len(), settings = ?selection.settings, "selected");
    selection
}

impl Selection {
    pub fn request(&self) -> &RunRequest {
        &self.request
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    pub fn settings_for(&self, suite: &Suite) -> SuiteSettings {
        let config = &self.config_for(suite).options;
        SuiteSettings::resolve(&self.request.flags, suite, config, self.is_ci)
    }

    /// Keeps only these suites. Errors in the other files no longer stop the run.
    pub fn keep_only(&mut self, is_wanted: impl Fn(&Suite) -> bool) {
        self.suites.retain(is_wanted);
        let suites = &self.suites;
        let settings_file = skilltrial_formats::settings_file(&self.request.cwd);
        let concerns_them = |file: &PathBuf| {
            let is_settings = settings_file.as_ref() == Some(file);
            is_settings || suites.iter().any(|suite| suite.is_about_file(file))
        };
        self.problems
            .retain(|problem| problem.file.as_ref().is_none_or(concerns_them));
    }

    /// Each suite, and what an experiment's variants make of it.
    pub(crate) fn with_variants(&self) -> impl Iterator<Item = &Suite> {
        self.suites.iter().flat_map(|suite| {
            let variants = suite.variants.iter().map(|variant| &variant.suite);
            std::iter::once(suite).chain(variants)
        })
    }

    /// The section of `skilltrial.yaml` for the suite's skill.
    pub(crate) fn config_for(&self, suite: &Suite) -> &ConfigSection {
        self.config.for_skill(skill_name(suite))
    }

    /// The skills among which this suite's are put.
    pub fn library(&self, suite: &Suite) -> Option<&Library> {
        if self.libraries.is_empty() {
            return None;
        }
        self.libraries.get(&self.settings_for(suite).library)
    }

    /// Cases are hashed and stored as JSON, which cannot hold a path that is not UTF-8.
    pub(crate) fn check_paths(&self) -> Result<(), Problem> {
        for suite in &self.suites {
            let paths = (&self.request.cwd, &suite.source, &suite.agent, &suite.cases);
            if serde_json::to_writer(std::io::sink(), &paths).is_err() {
                let file = suite.source.file.display();
                let message = format!("a path that {file} lies in or names is not valid UTF-8");
                let remedy = "rename the file or folder, or move the project";
                return Err(Problem::error(Code::NotUtf8, message).remedy(remedy));
            }
        }
        Ok(())
    }

    /// What a stored run needs in order to read its tests again.
    pub(crate) fn origin(&self) -> Origin {
        let request = self.request.clone();
        Origin {
            paths: request.paths,
            skill: request.skill,
            experiment: request.experiment,
            overrides: request.overrides,
            seed: self.seed,
        }
    }

    /// A stopped run goes on without the tests outside a skill's folder that it did not have. An earlier
    /// release found fewer of those.
    fn keep_as_before(&mut self, stopped: &RunFile) {
        let was_selected = |suite: &Suite| {
            let mut planned = stopped.manifest.plan.suites.iter();
            let is_elsewhere = suite
                .skill
                .as_ref()
                .is_some_and(|skill| !suite.source.file.starts_with(&skill.dir));
            !is_elsewhere || planned.any(|it| it.id == suite.id)
        };
        let is_same_request = stopped.origin.paths == self.request.paths;
        if is_same_request
            && self.suites.iter().any(was_selected)
            && !self.suites.iter().all(was_selected)
        {
            self.keep_only(was_selected);
        }
    }

    fn keep_wanted(&mut self, suites: Vec<Suite>) {
        let suites_read = suites.len();
        let mut skipped = 0;
        for mut suite in suites {
            let settings = self.settings_for(&suite);
            if settings.is_skipped {
                skipped += 1;
            } else if settings.is_wanted {
                suite
                    .cases
                    .retain(|case| !settings.unwanted_cases.contains(&case.id));
                let all = suite.cases.len();
                if !self.request.unsampled {
                    sampling::keep_sample(&mut suite, settings.sample, self.seed);
                }
                if suite.cases.len() < all {
                    self.sampled.push(suite.id.clone());
                }
                self.suites.push(suite);
            }
        }
        if skipped > 0 {
            let message = format!("left out {} marked `skip`", count(skipped, "task"));
            let remedy = "pass --include-skipped to run them";
            self.problems
                .push(Problem::note(Code::Skipped, message).remedy(remedy));
        }
        if self.suites.iter().all(|suite| suite.cases.is_empty()) && !self.has_errors() {
            self.problems.push(self.no_cases(suites_read));
        }
    }

    fn resolve_settings(&mut self) {
        let skills = self.suites.iter().map(skill_name);
        let (mut settings, not_applied) =
            RunSettings::resolve(&self.request.flags, &self.config, skills);
        settings.caps = settings.caps.min(self.request.ceiling);
        self.settings = settings;
        self.problems.extend(not_applied);
    }

    fn no_cases(&self, suites_read: usize) -> Problem {
        let get_some = |skill: &str| {
            format!(
                "have a model draft some with `skilltrial design {skill}`, \
                 or write your own from the starters of `skilltrial init {skill}`"
            )
        };
        match (suites_read, self.skills.as_slice()) {
            (0, [skill]) => Problem::error(Code::NoCases, format!("{} has no tests", skill.name))
                .at(&Source::file(&skill.source.file))
                .remedy(get_some(&shell_quote(&skill.name))),
            (0, _) => {
                Problem::error(Code::NoCases, "no tests were found").remedy(get_some("SKILL"))
            }
            _ => Problem::error(Code::NoCases, "no case is left after the filters")
                .remedy("check --only, --tags, --exclude-tags and `skip`"),
        }
    }

    pub(crate) fn read_libraries(&mut self, host: &Host) {
        for suite in &self.suites {
            let places = self.settings_for(suite).library;
            if !places.is_empty() && !self.libraries.contains_key(&places) {
                let mut library = read_library(&places, &self.request.cwd, host.variables());
                self.problems.append(&mut library.problems);
                self.libraries.insert(places, library);
            }
        }
    }

    /// Applies `--changed-since`.
    fn keep_changed(&mut self, host: &Host) {
        let Some(revision) = &self.settings.changed_since else {
            return;
        };
        if self.request.unsampled {
            return;
        }
        let suites = std::mem::take(&mut self.suites);
        let query = ChangeQuery {
            revision,
            git: Git::new(host.variables()),
            cwd: &self.request.cwd,
            skills: &self.skills,
            answer_key: &self.answer_key,
            experiment: self.request.experiment.as_deref(),
            libraries_of: &|suite| self.settings_for(suite).library,
        };
        let (kept, problems) = changed::keep_changed(suites, &query);
        self.suites = kept;
        self.problems.extend(problems);
    }

    fn apply_silence(&mut self) {
        if !self.suites.is_empty() {
            let tested = self
                .suites
                .iter()
                .filter_map(|suite| suite.skill.as_deref());
            self.silence = self.silence.selecting(tested);
        }
        self.silence.apply(&mut self.problems);
    }
}

fn skill_name(suite: &Suite) -> Option<&str> {
    suite.skill.as_ref().map(|skill| skill.name.as_str())
}

/// The folder of the run that `--resume` continues. A `--run-dir` that holds no run yet is simply
/// started, so that one command serves a job and its retries.
pub(crate) fn run_to_resume(
    store: &Store,
    settings: &RunSettings,
) -> Result<Option<PathBuf>, StoreError> {
    match &settings.run_dir {
        Some(folder) => Ok(store.run_in(folder)),
        None => store.find("latest").map(Some),
    }
}

/// The run that `--resume` continues, which says what was selected and by which seed.
fn stopped_run(request: &RunRequest, settings: &RunSettings) -> Option<RunFile> {
    if !request.resume {
        return None;
    }
    let folder = run_to_resume(&Store::in_folder(&request.cwd), settings).ok()??;
    let (_, stored) = RunDir::open(&folder).ok()?;
    Some(stored)
}

/// It is small enough for JSON readers that have only doubles.
fn random_seed() -> u64 {
    RandomState::new().hash_one(0) >> 32
}
