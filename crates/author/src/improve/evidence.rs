//! What a run teaches about the body: failed checks, transcripts and the author's feedback.

use std::path::Path;

use serde_json::Value;
use skilltrial_core::text::cut_middle;
use skilltrial_core::{ArmRole, Case, Code, PlannedCase, PlannedSuite, Problem, Source, Suite};
use skilltrial_engine::{Finished, changed_since};
use skilltrial_grade::blocks;
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::trials::{Trial, line_up};

use crate::desk::AuthorSession;
use crate::outcome::Stop;
use crate::record::{RECORD_BYTES, Records, grades};

const FEEDBACK_FILE: &str = "feedback.json";
const RUNS_SEARCHED: usize = 20;
const MOST_RECORDS: usize = 8;
const MOST_CASES: usize = 30;
const PROMPT_BYTES: usize = 3000;
pub const USUAL_BYTES: usize = 3 * RECORD_BYTES;

pub struct Evidence<'c> {
    pub lessons: Vec<Lesson<'c>>,
    /// About no case in particular.
    pub feedback: Vec<String>,
}

/// How one case went with the skill.
pub struct Lesson<'c> {
    pub case: &'c Case,
    pub measured: usize,
    /// Trials that failed though the skill was loaded.
    pub failed: usize,
    pub failed_unfired: usize,
    pub feedback: Vec<String>,
    /// The grades and record of the trial that has most to teach.
    example: Option<(String, String)>,
}

/// The run of this name, else the newest that tested these tasks on this agent and model, with the skill as it is
/// now. Under `--fresh`, only a run with feedback is taken.
pub fn find_run(
    desk: &AuthorSession<'_>,
    suites: &[PlannedSuite],
    name: Option<&str>,
) -> Result<Option<Finished>, Problem> {
    let store = Store::in_folder(&desk.request.cwd);
    let is_current = |run: &Finished| {
        let mut own = run
            .manifest
            .plan
            .suites
            .iter()
            .filter(|then| suites.iter().any(|now| now.id == then.id))
            .peekable();
        own.peek()?;
        Some(own.all(|then| {
            changed_since(&then.skill_hashes, &desk.skill, &desk.project.suites).is_empty()
        }))
    };
    if let Some(name) = name {
        let run = skilltrial_engine::load(&store.find(name)?)?;
        let no_task = || {
            Problem::error(
                Code::NoOutputs,
                format!("run {name} has no task of {}", desk.skill.name),
            )
        };
        if !is_current(&run)
            .ok_or_else(|| no_task().remedy("leave --run out, and the tasks are run first"))?
        {
            desk.report(Problem::warning(
                Code::OutOfDate,
                format!("the skill has changed since run {name}"),
            ));
        }
        return Ok(Some(run));
    }
    let has_these_checks = |run: &Finished| {
        suites.iter().all(|now| {
            let then = Vec::from_iter(
                run.manifest
                    .plan
                    .suites
                    .iter()
                    .filter(|it| it.id == now.id)
                    .flat_map(|it| &it.cases),
            );
            let is_unchanged = |case: &PlannedCase| {
                let checks = || case.checks.iter().map(|check| &check.description);
                then.iter().any(|it| {
                    (&it.id, &it.prompt) == (&case.id, &case.prompt)
                        && it.checks.iter().map(|it| &it.description).eq(checks())
                })
            };
            now.cases.iter().all(is_unchanged)
        })
    };
    let has_this_agent = |run: &Finished| {
        let agents = |suite: &PlannedSuite| {
            let own = suite
                .arms
                .iter()
                .filter(|arm| arm.role == ArmRole::Candidate);
            Vec::from_iter(own.map(|arm| (arm.agent, arm.model.clone())))
        };
        suites.iter().all(|now| {
            run.manifest
                .plan
                .suites
                .iter()
                .filter(|then| then.id == now.id)
                .all(|then| agents(then) == agents(now))
        })
    };
    let folders = store
        .find("latest")
        .into_iter()
        .chain(store.newest_first())
        .take(RUNS_SEARCHED);
    for run in folders.filter_map(|folder| skilltrial_engine::load(&folder).ok()) {
        let Some(is_current) = is_current(&run) else {
            continue;
        };
        let has_feedback = run.folder.join(FEEDBACK_FILE).exists();
        let is_usable = !desk.sitting.is_fresh
            && run.manifest.outcome.stopped.is_none()
            && has_these_checks(&run);
        if is_current && has_this_agent(&run) && (has_feedback || is_usable) {
            return Ok(Some(run));
        } else if has_feedback {
            let id = &run.manifest.plan.id;
            let problem = Problem::note(
                Code::OldFeedback,
                format!("the feedback on run {id} is about another version, agent or model"),
            );
            desk.report(problem.remedy(format!("pass --run {id} to use it")));
            break;
        }
    }
    Ok(None)
}

impl<'c> Evidence<'c> {
    pub fn gather(
        desk: &AuthorSession<'_>,
        run: &Finished,
        suites: &'c [Suite],
        feedback: &[String],
    ) -> Result<Self, Stop> {
        let (records, dir) = (Records::of(run)?, RunDir::open(&run.folder)?.0);
        let mut reviews = read_feedback(&run.folder.join(FEEDBACK_FILE))?;
        let arms = line_up(&run.manifest, &run.results);
        let is_about = |trial: &Trial<'_>, id: &str| {
            trial
                .result
                .and_then(|it| dir.trial(&it.key))
                .is_some_and(|it| it.path() == run.folder.join(id))
        };
        let mut lessons = Vec::new();
        for (suite, case) in suites
            .iter()
            .flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)))
        {
            let trials_of = |wanted: fn(ArmRole) -> bool| {
                let arms = arms
                    .iter()
                    .filter(|arm| arm.suite.id == suite.id && wanted(arm.arm.role));
                let cases = arms
                    .flat_map(|arm| &arm.cases)
                    .filter(|it| (&it.case.id, &it.case.prompt) == (&case.id, &case.prompt));
                Vec::from_iter(cases.flat_map(|it| &it.trials))
            };
            let has_skill = |role| matches!(role, ArmRole::Candidate | ArmRole::Forced);
            let (own, all) = (trials_of(has_skill), trials_of(|_| true));
            let notes = Vec::from_iter(
                reviews.extract_if(.., |(id, _)| all.iter().any(|trial| is_about(trial, id))),
            );
            let is_on_own = |id: &str| own.iter().any(|trial| is_about(trial, id));
            let measured = Vec::from_iter(own.iter().filter(|trial| trial.is_measured()));
            let failed = measured
                .iter()
                .filter(|trial| trial.pass().and_then(|pass| pass.value()) == Some(0.0));
            let (failed, unfired): (Vec<&&&Trial<'_>>, Vec<_>) =
                failed.partition(|it| it.loaded(Some(&desk.skill.name)) == Some(true));
            let reviewed = own
                .iter()
                .find(|trial| notes.iter().any(|(id, _)| is_about(trial, id)));
            let example = reviewed
                .or(failed.first().map(|it| **it))
                .or(measured.first().copied());
            let note = |(id, text): &(String, String)| {
                if is_on_own(id) {
                    text.clone()
                } else {
                    format!("On an attempt without this version of the skill: {text}")
                }
            };
            lessons.push(Lesson {
                case,
                measured: measured.len(),
                failed: failed.len(),
                failed_unfired: unfired.len(),
                feedback: notes.iter().map(note).collect(),
                example: example.and_then(|trial| Some((grades(trial), records.record(trial)?))),
            });
        }
        // A note on a trial that is left over is about another skill, or about a trigger.
        reviews.retain(|(id, _)| {
            !arms
                .iter()
                .flat_map(|arm| arm.trials())
                .any(|trial| is_about(trial, id))
        });
        let general = feedback
            .iter()
            .cloned()
            .chain(reviews.into_iter().map(|(_, text)| text));
        Ok(Self {
            lessons,
            feedback: general.filter(|text| !text.trim().is_empty()).collect(),
        })
    }

    /// What the model is shown of these cases, those with most to teach first.
    pub fn blocks(&self, studied: &[&Lesson<'_>]) -> String {
        let mut lessons = studied.to_vec();
        lessons.retain(|lesson| lesson.measured > 0 || !lesson.feedback.is_empty());
        lessons.sort_by_key(|lesson| (lesson.feedback.is_empty(), lesson.failed == 0));
        let mut text = blocks::write("the author's feedback", &self.feedback.join("\n"));
        for (number, lesson) in (1..=MOST_CASES).zip(lessons) {
            let title = format!(
                "task {number}, which failed in {} of {} attempts",
                lesson.failed, lesson.measured
            );
            text += &blocks::write(&title, &cut_middle(&lesson.case.prompt, PROMPT_BYTES));
            if !lesson.feedback.is_empty() {
                text += &blocks::write(
                    &format!("the author's feedback on task {number}"),
                    &lesson.feedback.join("\n"),
                );
            }
            if let Some((grades, record)) = &lesson.example {
                text += &blocks::write(&format!("checks of an attempt at task {number}"), grades);
                text.extend(
                    (number <= MOST_RECORDS)
                        .then(|| blocks::write("what the agent did in that attempt", record)),
                );
            }
        }
        text
    }
}

/// Each note that is not empty, with the id of its trial. Reads skill-creator's list, and a plain map.
fn read_feedback(file: &Path) -> Result<Vec<(String, String)>, Problem> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let text = skilltrial_formats::edit::TextFile::open(file)?.text();
    let damaged = |why: String| {
        let remedy = r#"write it as {"reviews": [{"run_id": "…", "feedback": "…"}]}, or delete it"#;
        Problem::error(
            Code::BadFeedback,
            format!("the feedback cannot be read: {why}"),
        )
        .at(&Source::file(file))
        .remedy(remedy)
    };
    let root: Value = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
    fn note(value: &Value) -> Option<&str> {
        value.as_str().or(value.is_null().then_some(""))
    }
    let notes: Option<Vec<(&str, &str)>> = match (root.get("reviews"), root.as_object()) {
        (Some(reviews), _) => reviews.as_array().and_then(|reviews| {
            reviews
                .iter()
                .map(|it| {
                    Some((
                        it.get("run_id").and_then(Value::as_str).unwrap_or_default(),
                        note(it.get("feedback")?)?,
                    ))
                })
                .collect()
        }),
        (None, map) => map.and_then(|map| {
            map.iter()
                .map(|(id, text)| Some((id.as_str(), note(text)?)))
                .collect()
        }),
    };
    let notes = notes
        .ok_or_else(|| damaged("a note in it is not text".into()))?
        .into_iter();
    Ok(notes
        .filter(|(_, text)| !text.trim().is_empty())
        .map(|(id, text)| (id.to_owned(), text.trim().to_owned()))
        .collect())
}
