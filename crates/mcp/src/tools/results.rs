//! `get_results`: the stored results of real runs, and those that clients reported.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::{ArmRole, Code, Problem};
use skilltrial_history::{CachedRun, LoadedRun, ReportedRun, RunCache, SkillHistory};
use skilltrial_project::SkillUnderTest;
use skilltrial_store::Store;
use skilltrial_summary::{SuiteSummary, Summary};

use super::skill_in_run::SkillInRun;
use super::text::{self, brief};
use super::{Arguments, CallContext, ToolResult, evidence, test_ids};

const MOST_FAILURES_NAMED: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetResults {
    /// The newest results of this skill, also those that clients reported
    #[serde(alias = "name")]
    skill: Option<String>,
    /// A run's id, instead of the newest
    run: Option<String>,
    /// A test's id, for the evidence of each of its trials
    test: Option<String>,
    /// Where to go on among those trials, when a reply was cut
    #[serde(default)]
    offset: usize,
}

impl Arguments for GetResults {
    const DESCRIPTION: &str = "Reads a stored run: its verdict, its rates with their intervals and \
        what failed. With `test`: what the agent did in each trial of that test, and why each \
        check held or not.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "test": "evals#2"}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let environment = call.environment();
        let store = Store::in_folder(&environment.cwd);
        let cache = RunCache::new(&environment.cwd);
        let tested = match &self.skill {
            Some(name) => Some(call.find_skill(name)?),
            None => None,
        };
        let tested = tested.as_ref();
        let history = tested.map(|tested| SkillHistory::new(&cache, tested));
        let history = history.as_ref();
        let reported = tested.map(newest_reported).unwrap_or_default();

        let Some(run) = self.find_run(&store, &cache, history)? else {
            if reported.is_empty() || self.test.is_some() {
                return Err(no_stored_run().into());
            }
            return Ok(reported);
        };
        let loaded = cache.load(&run)?;
        let skill = tested.zip(history).map(|(tested, history)| SkillInRun {
            tested,
            suites: history.suites_in(&run),
        });
        if let Some(test) = &self.test {
            let test = evidence::find_test(&loaded, test, skill.as_ref())?;
            return Ok(evidence::describe(&loaded, &test, self.offset, environment));
        }
        let text = match (&skill, history) {
            (Some(skill), Some(history)) => {
                describe_for(&loaded, skill) + &out_of_date_warning(&history.changed_since(&run))
            }
            _ => describe(&loaded.summary),
        };
        Ok(format!("{text}\n{reported}"))
    }
}

impl GetResults {
    /// The run that is named, else the skill's newest, else the latest of all.
    fn find_run(
        &self,
        store: &Store,
        cache: &RunCache,
        history: Option<&SkillHistory>,
    ) -> Result<Option<Arc<CachedRun>>, Problem> {
        if let Some(name) = &self.run {
            return Ok(Some(cache.get(&store.find(name)?)?));
        }
        if let Some(history) = history {
            let latest = history.latest_result(None, cache.latest_first());
            return Ok(latest.map(|latest| latest.run));
        }
        match store.find("latest") {
            Ok(folder) => Ok(Some(cache.get(&folder)?)),
            Err(_) => Ok(None),
        }
    }
}

fn no_stored_run() -> Problem {
    Problem::error(Code::NoSuchRun, "there is no stored run").remedy(
        "start_run makes one. For results that a client reported, pass `skill` and no `test`",
    )
}

/// What the terminal shows of a run, followed by the ids with which to ask for more.
pub(super) fn describe(summary: &Summary) -> String {
    describe_with_failures(summary, &failed_test_ids(&summary.suites))
}

/// Like [`describe`], but it says which suites are the skill's, and offers no other skill's tests.
fn describe_for(run: &LoadedRun, skill: &SkillInRun) -> String {
    let plan = &run.stored.manifest.plan;
    let mut own_suites = Vec::new();
    for (position, (suite, arms)) in plan.suites.iter().zip(run.summary.by_suite()).enumerate() {
        if !skill.is_foreign(position, suite) {
            own_suites.extend(arms);
        }
    }
    describe_with_failures(&run.summary, &failed_test_ids(own_suites)) + &skill.note(plan)
}

fn describe_with_failures(summary: &Summary, failed: &[String]) -> String {
    let run = summary.run.as_deref().unwrap_or_default();
    let report = skilltrial_report::terminal(summary, &text::STYLE);
    let mut text = format!("Run {run}\n{report}");
    if !failed.is_empty() {
        text += "\nFor the evidence, pass get_results a `test` that failed: ";
        text += &failed.join(", ");
    }
    if summary.stopped.is_some() {
        text += "\nTo go on with it, call start_run with the same arguments and \"resume\": true.";
    }
    text
}

fn failed_test_ids<'a>(suites: impl IntoIterator<Item = &'a SuiteSummary>) -> Vec<String> {
    let mut ids = Vec::new();
    for suite in suites {
        for case in &suite.cases {
            if suite.role == ArmRole::Candidate && case.passed < case.measured {
                ids.push(test_ids::id(&suite.id, suite.skill.as_deref(), &case.id));
            }
        }
    }
    ids.truncate(MOST_FAILURES_NAMED);
    ids
}

/// One line for the skill's newest real run, and one for its newest reported results.
pub(super) fn newest(tested: &SkillUnderTest) -> String {
    let cache = RunCache::new(&tested.environment.cwd);
    let history = SkillHistory::new(&cache, tested);
    let latest = history.latest_result(None, cache.latest_first());
    let mut text = String::new();
    if let Some(latest) = latest
        && let Ok(run) = cache.load(&latest.run)
    {
        // The verdict is spelled as in `--json`.
        let verdict = serde_json::json!(run.summary.verdict);
        let skill = SkillInRun {
            tested,
            suites: history.suites_in(&latest.run),
        };
        text += &format!(
            "Run {}: {}; get_results has the figures.{}{}\n",
            run.id(),
            verdict.as_str().unwrap_or_default(),
            skill.note(&run.stored.manifest.plan),
            out_of_date_warning(&latest.changed_files)
        );
    }
    if let Some(reported) = ReportedRun::all_of(tested).first() {
        text += &reported_headline(reported, tested);
    }
    text
}

/// The skill's newest reported results with the tests that failed. It is empty if there are none.
fn newest_reported(tested: &SkillUnderTest) -> String {
    let all = ReportedRun::all_of(tested);
    let Some(reported) = all.first() else {
        return String::new();
    };
    let mut text = reported_headline(reported, tested);
    let failed = reported.results.iter().filter(|result| !result.passed);
    for result in failed.take(MOST_FAILURES_NAMED) {
        let prompt = brief(&result.prompt, 100);
        text += &format!("- failed \"{prompt}\": {}\n", brief(&result.note, 200));
    }
    text
}

fn reported_headline(reported: &ReportedRun, tested: &SkillUnderTest) -> String {
    if reported.is_out_of_date(tested) {
        format!("{reported}. OUT OF DATE: the skill has changed since.\n")
    } else {
        format!("{reported}.\n")
    }
}

fn out_of_date_warning(changed_files: &[String]) -> String {
    if changed_files.is_empty() {
        return String::new();
    }
    let files = brief(&changed_files.join(", "), 200);
    format!("\nOUT OF DATE: {files} changed since.")
}
