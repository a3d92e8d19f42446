//! `report --explain`: a run in full, with a model's reading of why it went as it did.
//!
//! Figures and the verdict come from the trials alone. What the model adds is marked, and its quotes are verified.

mod advice;
mod compliance;
mod history;
mod page;
mod scenarios;
mod verdict;

use std::path::PathBuf;

use serde_json::json;
use skilltrial_core::{ArmRole, Code, Options, Problem, SuiteKind};
use skilltrial_engine::{Finished, Request, changed_since};
use skilltrial_store::{RunDir, StoreError};
use skilltrial_summary::Summary;
use skilltrial_summary::trials::{ArmTrials, line_up};

use crate::desk::AuthorSession;
use crate::job::Task;
use crate::map::SkillMap;
use crate::outcome::{Conclusion, Stop};
use crate::record::{RECORD_BYTES, Records};
use crate::{AuthorContext, Estimate, Verdict, Workflow};
use advice::Advice;
use compliance::Compliance;
use scenarios::Scenario;

/// In the run's folder.
pub const EXPLANATION_FILE: &str = "explanation.md";
/// The model reads the transcripts of this many, the worst first.
const MOST_SCENARIOS_READ: usize = 8;

#[derive(Clone, Debug)]
pub struct ExplainOptions {
    /// The run's folder. It names the skill and the tests, so the request's paths are not used.
    pub run: PathBuf,
    /// The name of the skill to explain, if the run has several.
    pub skill: Option<String>,
}

pub(crate) struct Explain {
    /// Only the skill's own suites are left in it.
    run: Finished,
    summary: Summary,
}

/// What the model wrote. A part is missing if it could not be had.
#[derive(Default)]
struct Commentary {
    map: Option<SkillMap>,
    /// By the scenario's position.
    compliance: Vec<(usize, Compliance)>,
    advice: Option<Advice>,
}

impl Explain {
    pub fn new<'a>(
        options: &ExplainOptions,
        studio: &'a AuthorContext<'a>,
    ) -> Result<(Self, AuthorSession<'a>), Vec<Problem>> {
        let origin = RunDir::open(&options.run)
            .map_err(|error| vec![error.into()])?
            .1
            .origin;
        let mut run = skilltrial_engine::load(&options.run).map_err(|problem| vec![problem])?;
        let name = choose_skill(&run, options.skill.as_deref()).map_err(|problem| vec![problem])?;
        let summary = verdict::narrow(run.summary(), &name);
        run.manifest
            .plan
            .suites
            .retain(|suite| suite.skill.as_ref() == Some(&name));
        run.results.retain(|result| {
            run.manifest
                .plan
                .suites
                .iter()
                .any(|suite| suite.id == result.key.suite)
        });
        let arm = run
            .manifest
            .plan
            .suites
            .iter()
            .flat_map(|suite| &suite.arms)
            .next();
        let as_run = Options {
            agent: arm.map(|arm| vec![arm.agent]),
            model: arm.and_then(|arm| Some(vec![arm.model.clone()?])),
            ..Options::default()
        };
        let (paths, skill, overrides, flags) = (
            origin.paths,
            origin.skill,
            origin.overrides,
            studio.request.flags.or(&as_run),
        );
        let request = Request {
            paths,
            skill,
            overrides,
            flags,
            ..studio.request.clone()
        };
        let desk = AuthorSession::open(studio, request, Workflow::Explain, Some(&name))?;
        Ok((Self { summary, run }, desk))
    }

    fn comment(
        &self,
        desk: &AuthorSession<'_>,
        scenarios: &[Scenario<'_, '_>],
        commentary: &mut Commentary,
    ) -> Result<(), Stop> {
        desk.find_author()?;
        let (records, read) = (Records::of(&self.run)?, to_read(scenarios));
        if !read.is_empty() {
            let map = commentary.map.insert(SkillMap::ask(desk)?);
            for (position, scenario) in read {
                match Compliance::ask(desk, map, scenario, &records) {
                    Err(Stop::Unusable(why)) => {
                        desk.report(Problem::warning(Code::UnusableReply, why))
                    }
                    compliance => commentary.compliance.push((position, compliance?)),
                }
            }
        }
        let phases = Vec::from_iter(
            commentary
                .map
                .iter()
                .flat_map(|map| &map.phases)
                .map(|it| it.name.as_str()),
        );
        commentary.advice = Some(Advice::ask(
            desk,
            &self.summary,
            scenarios,
            &commentary.compliance,
            &phases,
            &records,
        )?);
        Ok(())
    }

    fn arms(&self) -> Vec<ArmTrials<'_>> {
        line_up(&self.run.manifest, &self.run.results)
    }
}

fn to_read<'s, 't, 'a>(scenarios: &'s [Scenario<'t, 'a>]) -> Vec<(usize, &'s Scenario<'t, 'a>)> {
    let mut read = Vec::from_iter(
        scenarios
            .iter()
            .enumerate()
            .filter(|(_, it)| it.attempts().next().is_some()),
    );
    read.sort_by_key(|(_, scenario)| !scenario.has_failures());
    read.truncate(MOST_SCENARIOS_READ);
    read
}

fn choose_skill(run: &Finished, wanted: Option<&str>) -> Result<String, Problem> {
    let mut names = Vec::from_iter(
        run.manifest
            .plan
            .suites
            .iter()
            .filter_map(|suite| suite.skill.as_deref()),
    );
    names.sort_unstable();
    names.dedup();
    match (wanted, names.as_slice()) {
        (Some(name), _) if names.contains(&name) => Ok(name.to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (_, []) => Err(
            Problem::error(Code::NoSkill, "no suite of this run singles out a skill")
                .remedy("run it with --skill DIR"),
        ),
        _ => Err(Problem::error(
            Code::SeveralSkills,
            format!("this run tested {}", names.join(", ")),
        )
        .remedy("name one of them with --skill")),
    }
}

impl Task for Explain {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate {
        let read = to_read(&Scenario::all(&self.arms())).len();
        Estimate::of_questions(
            1 + usize::from(read > 0) + read,
            2 * read * RECORD_BYTES,
            desk,
        )
    }

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop> {
        let arms = self.arms();
        let (scenarios, mut commentary) = (Scenario::all(&arms), Commentary::default());
        let then = self
            .run
            .manifest
            .plan
            .suites
            .first()
            .map(|suite| &suite.skill_hashes)
            .filter(|hashes| !hashes.is_empty());
        let changed = then
            .map(|then| changed_since(then, &desk.skill, &desk.project.suites))
            .unwrap_or_default();
        if !changed.is_empty() {
            let message = format!(
                "{} changed after this run; quotes and fixes refer to the skill as it is now",
                changed.join(", ")
            );
            desk.report(Problem::warning(Code::OutOfDate, message));
        }
        match self.comment(desk, &scenarios, &mut commentary) {
            Err(stop) if stop.is_interruption() => return Err(stop),
            Err(stop) => {
                let problem = Problem::warning(
                    Code::NotExplained,
                    format!("the model's parts are missing: {}", stop.reason()),
                );
                desk.report(
                    problem.remedy(
                        "mend that, or name another model with --author-model, and ask again",
                    ),
                );
            }
            Ok(()) => {}
        }
        let (readiness, reason) = verdict::of(&self.summary);
        let markdown = page::write(desk, self, &scenarios, &commentary, (readiness, &reason));
        fs_err::write(self.run.folder.join(EXPLANATION_FILE), &markdown)
            .map_err(StoreError::from)?;
        Ok(Conclusion {
            details: json!({"run": self.run.manifest.plan.id, "readiness": readiness, "markdown": markdown}),
            ..Conclusion::new(
                Verdict::Explained,
                format!("{}: {reason}", readiness.label()),
            )
        })
    }
}

/// The suites of one kind, on the arms under test.
fn candidates(
    summary: &Summary,
    kind: SuiteKind,
) -> impl Iterator<Item = &skilltrial_summary::SuiteSummary> {
    summary
        .suites
        .iter()
        .filter(move |suite| suite.kind == kind && suite.role == ArmRole::Candidate)
}
