//! From what the user typed to the cases in question.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_core::text::count;
use skilltrial_core::{
    Case, Code, Config, Only, Options, Problem, Settings, Shard, Skill, Suite, SuiteKind,
};
use skilltrial_formats::{Library, read_library};
use skilltrial_stats::sample::{Generator, python_sample};
use skilltrial_store::Origin;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub paths: Vec<String>,
    pub skill: Option<PathBuf>,
    pub experiment: Option<PathBuf>,
    pub overrides: Vec<String>,
    pub flags: Options,
    pub cwd: PathBuf,
    /// Continue the run in `run_dir`, or else the latest.
    pub resume: bool,
    /// Run only this share of the cases.
    pub shard: Option<Shard>,
    /// Keep every case, whatever the files and settings say about sampling.
    pub unsampled: bool,
    /// The provider is a script of ours, as in the demo.
    pub scripted: bool,
}

pub struct Selection {
    pub skills: Vec<Arc<Skill>>,
    /// After filters and sampling.
    pub suites: Vec<Suite>,
    pub problems: Vec<Problem>,
    pub config: Config,
    /// The choices that hold for the run as a whole.
    pub options: Options,
    pub(crate) request: Request,
    pub(crate) seed: u64,
    /// The ids of the suites of which only a sample is left.
    pub(crate) sampled: Vec<String>,
    /// Of every suite that was read, selected or not.
    pub(crate) answer_key: Vec<PathBuf>,
    /// By the value of `library` that names them.
    libraries: HashMap<Vec<String>, Library>,
}

pub fn select(request: Request, host: &Host) -> Selection {
    let project = skilltrial_formats::read(&skilltrial_formats::Request {
        paths: request.paths.clone(),
        skill: request.skill.clone(),
        overrides: request.overrides.clone(),
        experiment: request.experiment.clone(),
        cwd: request.cwd.clone(),
        variables: host.variables().clone(),
    });
    // With one skill in the run, its own settings may choose for the whole of it.
    let mut names = project.suites.iter().map(skill_name);
    let first = names.next().flatten();
    let options = request.flags.or(&project
        .config
        .for_skill(first.filter(|_| names.all(|name| name == first)))
        .options);
    let seed = options
        .seed
        .or_else(|| crate::recall::seed_to_resume(&request, &options));
    let mut selection = Selection {
        answer_key: project
            .suites
            .iter()
            .flat_map(|suite| suite.answer_key.iter().cloned())
            .collect(),
        skills: project.skills,
        suites: Vec::new(),
        sampled: Vec::new(),
        libraries: HashMap::new(),
        problems: project.problems,
        config: project.config,
        options,
        request,
        // Small enough for JSON readers that have only doubles.
        seed: seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32),
    };
    selection.keep_wanted(project.suites);
    selection.read_libraries(host);
    crate::changed::keep_touched(&mut selection);
    selection
}

fn skill_name(suite: &Suite) -> Option<&str> {
    suite.skill.as_ref().map(|skill| skill.name.as_str())
}

impl Selection {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    pub(crate) fn settings(&self, suite: &Suite) -> &Settings {
        self.config.for_skill(skill_name(suite))
    }

    /// Flags, else `skilltrial.yaml`. What the test file itself says comes between the two.
    pub(crate) fn options_for(&self, suite: &Suite) -> Options {
        self.request.flags.or(&self.settings(suite).options)
    }

    /// The skills among which this suite's are put.
    pub fn library(&self, suite: &Suite) -> Option<&Library> {
        self.libraries.get(self.library_places(suite)?)
    }

    fn library_places(&self, suite: &Suite) -> Option<&Vec<String>> {
        let places = self.request.flags.library.as_ref().or(self
            .settings(suite)
            .options
            .library
            .as_ref());
        places.filter(|places| !places.is_empty())
    }

    fn read_libraries(&mut self, host: &Host) {
        let named: BTreeSet<_> = self
            .suites
            .iter()
            .filter_map(|it| self.library_places(it))
            .cloned()
            .collect();
        for places in named {
            let mut library = read_library(&places, &self.request.cwd, host.variables());
            self.problems.append(&mut library.problems);
            self.libraries.insert(places, library);
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        let Request {
            paths,
            skill,
            experiment,
            overrides,
            ..
        } = self.request.clone();
        Origin {
            paths,
            skill,
            experiment,
            overrides,
            seed: self.seed,
        }
    }

    fn keep_wanted(&mut self, suites: Vec<Suite>) {
        let (read, mut skipped) = (suites.len(), 0);
        for mut suite in suites {
            let options = self.options_for(&suite);
            if suite.skip && options.include_skipped != Some(true) {
                skipped += 1;
            } else if is_wanted(&suite, &options) {
                let all = suite.cases.len();
                self.sample(&mut suite, &options);
                self.sampled
                    .extend((suite.cases.len() < all).then(|| suite.id.clone()));
                self.suites.push(suite);
            }
        }
        if skipped > 0 {
            let message = format!("left out {} marked `skip`", count(skipped, "task"));
            self.problems.push(
                Problem::note(Code::Skipped, message).remedy("pass --include-skipped to run them"),
            );
        }
        if self.suites.iter().all(|suite| suite.cases.is_empty()) && !self.has_errors() {
            self.problems.push(self.no_cases(read));
        }
    }

    fn no_cases(&self, suites_read: usize) -> Problem {
        let write_some = "write evals/triggers.json or evals/evals.json in the skill's folder; \
                          `skilltrial demo` writes an example of each";
        match (suites_read, self.skills.as_slice()) {
            (0, [skill]) => Problem::error(Code::NoCases, format!("{} has no tests", skill.name))
                .at(&skilltrial_core::Source::file(&skill.source.file))
                .remedy(write_some),
            (0, _) => Problem::error(Code::NoCases, "no tests were found").remedy(write_some),
            _ => Problem::error(Code::NoCases, "no case is left after the filters")
                .remedy("check --only, --tags, --exclude-tags and `skip`"),
        }
    }

    fn sample(&self, suite: &mut Suite, options: &Options) {
        if self.request.unsampled {
            return;
        }
        let (flags, own) = (
            &self.request.flags,
            suite.sampling.clone().unwrap_or_default(),
        );
        let per_stratum = flags
            .sample_per_stratum
            .map(usize::from)
            .or(own.per_stratum);
        let per_stratum = per_stratum.or(options.sample_per_stratum.map(usize::from));
        let total = suite.cases.len();
        let size = options
            .sample
            .filter(|_| flags.sample.is_some() || flags.sample_per_stratum.is_none());
        let mut drawn = match (size.map(usize::from), per_stratum) {
            // With no seed these are Coder Eval's rows, the same in every run.
            (Some(size), _) if options.seed.is_none() => python_sample(total, size),
            (Some(size), _) => draw((0..total).collect(), size, &mut Generator::new(self.seed)),
            (None, Some(size)) => {
                let mut generator = Generator::new(flags.seed.or(own.seed).unwrap_or(self.seed));
                strata(&suite.cases)
                    .into_iter()
                    .flat_map(|rows| draw(rows, size, &mut generator))
                    .collect()
            }
            (None, None) => return,
        };
        drawn.sort_unstable();
        let keep = |cases: &mut Vec<Case>| {
            let mut positions = 0..;
            cases.retain(|_| {
                positions
                    .next()
                    .is_some_and(|position| drawn.binary_search(&position).is_ok())
            });
        };
        keep(&mut suite.cases);
        suite
            .variants
            .iter_mut()
            .for_each(|variant| keep(&mut variant.suite.cases));
    }
}

fn is_wanted(suite: &Suite, options: &Options) -> bool {
    let has_any = |tags: &Vec<String>| tags.iter().any(|tag| suite.tags.contains(tag));
    let kind_fits = options
        .only
        .is_none_or(|only| (only == Only::Triggers) == (suite.kind == SuiteKind::Trigger));
    kind_fits
        && options.tags.as_ref().is_none_or(has_any)
        && !options.exclude_tags.as_ref().is_some_and(has_any)
}

/// The positions of each stratum's cases, in the order in which the strata first appear.
fn strata(cases: &[Case]) -> Vec<Vec<usize>> {
    let (mut groups, mut by_name) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (position, case) in cases.iter().enumerate() {
        let group = *by_name
            .entry((
                &case.stratum,
                case.stratum.is_empty().then(|| case.should_trigger()),
            ))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(position);
    }
    groups
}

fn draw(mut positions: Vec<usize>, size: usize, generator: &mut Generator) -> Vec<usize> {
    generator.shuffle(&mut positions);
    positions.truncate(size);
    positions
}
