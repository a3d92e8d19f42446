//! A skill's labelled trigger requests: making suites of them, and reading what fired.

use std::sync::Arc;

use skilltrial_core::{Case, Check, Rule, Skill, Suite, TrialResult};
use skilltrial_history::StoredRun;
use skilltrial_summary::trials::line_up;

use crate::label::should_fire;
use crate::session::AuthorSession;

#[derive(Clone)]
pub struct LabelledRequest {
    suite_id: String,
    pub case: Case,
    pub should_fire: bool,
}

/// What fired in one measured trial.
#[derive(Clone)]
pub struct TriggerResult {
    /// The skill under test fired.
    pub fired: bool,
    /// Another skill that fired.
    pub rival: Option<String>,
}

/// A request, with what fired on it under one description.
pub struct MeasuredRequest<'r> {
    pub request: &'r LabelledRequest,
    pub result: TriggerResult,
}

impl MeasuredRequest<'_> {
    pub fn is_right(&self) -> bool {
        self.result.fired == self.request.should_fire
    }
}

/// The skill's trigger suites without their cases, so that any choice of requests can be run.
pub struct TriggerSuites {
    suites: Vec<Suite>,
    skill: Arc<Skill>,
}

impl TriggerSuites {
    /// Parts the suites from their cases. Cases with no label for this skill are dropped.
    pub fn take_requests(
        mut suites: Vec<Suite>,
        skill: &Arc<Skill>,
    ) -> (Self, Vec<LabelledRequest>) {
        let mut requests = Vec::new();
        for suite in &mut suites {
            suite.variants.clear();
            for case in std::mem::take(&mut suite.cases) {
                if let Some(should_fire) = should_fire(&case, skill) {
                    requests.push(LabelledRequest {
                        suite_id: suite.id.clone(),
                        case,
                        should_fire,
                    });
                }
            }
        }
        (
            Self {
                suites,
                skill: Arc::clone(skill),
            },
            requests,
        )
    }

    /// Makes a request that is in no file. It runs with the settings of the first suite.
    pub fn new_request(
        &self,
        id: String,
        prompt: &str,
        should_fire: bool,
    ) -> Option<LabelledRequest> {
        let suite = self.suites.first()?;
        let skill = self.skill.name.clone();
        let description = format!(
            "{skill} {}",
            if should_fire { "fires" } else { "stays quiet" }
        );
        let rule = Rule::SkillTriggered {
            skill,
            expected: should_fire,
        };
        let case = Case {
            id,
            prompt: prompt.to_owned(),
            expected_output: None,
            workspace: Arc::default(),
            checks: vec![Check::new(description, rule, suite.source.clone())],
            user: None,
            stratum: String::new(),
            source: suite.source.clone(),
        };
        Some(LabelledRequest {
            suite_id: suite.id.clone(),
            case,
            should_fire,
        })
    }

    /// The suites, each with those of the requests that belong to it.
    pub fn with_requests<'r>(
        &self,
        requests: impl IntoIterator<Item = &'r LabelledRequest>,
    ) -> Vec<Suite> {
        let mut suites = self.suites.clone();
        for request in requests {
            for suite in suites
                .iter_mut()
                .filter(|suite| suite.id == request.suite_id)
            {
                suite.cases.push(request.case.clone());
            }
        }
        suites
    }

    /// The other skills that the trials offer, the most similar first.
    pub fn neighbours(&self, session: &AuthorSession<'_>) -> Vec<Arc<Skill>> {
        let mut installs =
            Vec::from_iter(self.suites.iter().flat_map(|suite| suite.installs.clone()));
        installs.extend(session.library());
        session.most_similar(&installs)
    }

    /// The measured trials of a request on the version of this name, or on the run's only version.
    pub fn results(
        &self,
        run: &StoredRun,
        version: Option<&str>,
        request: &LabelledRequest,
    ) -> Vec<TriggerResult> {
        line_up(&run.manifest, &run.results)
            .iter()
            .filter(|arm| arm.suite.id == request.suite_id)
            .filter(|arm| version.is_none_or(|name| arm.arm.id.variant() == name))
            .flat_map(|arm| &arm.cases)
            .filter(|case| case.case.id == request.case.id)
            .flat_map(|case| &case.trials)
            .filter(|trial| trial.is_measured())
            .filter_map(|trial| trial.usable_result())
            // A trial that ran out of time says nothing about the description.
            .filter(|result| result.forfeited.is_none())
            .map(|result| self.what_fired(result))
            .collect()
    }

    fn what_fired(&self, result: &TrialResult) -> TriggerResult {
        let mut skills = result
            .activations
            .iter()
            .map(|activation| &activation.skill);
        TriggerResult {
            fired: skills.clone().any(|name| *name == self.skill.name),
            rival: skills
                .find(|name| **name != self.skill.name)
                .map(ToString::to_string),
        }
    }
}

pub fn count_label<'r>(
    requests: impl IntoIterator<Item = &'r LabelledRequest>,
    should_fire: bool,
) -> usize {
    requests
        .into_iter()
        .filter(|request| request.should_fire == should_fire)
        .count()
}

pub fn has_both_labels(requests: &[LabelledRequest]) -> bool {
    count_label(requests, true) > 0 && count_label(requests, false) > 0
}

/// Takes one item that `goes_first` and one that does not in turn, for as long as both kinds last.
/// The rest follow in their order.
pub fn alternate<T>(items: Vec<T>, goes_first: impl Fn(&T) -> bool) -> Vec<T> {
    let (first, second): (Vec<T>, Vec<T>) = items.into_iter().partition(goes_first);
    let mut second = second.into_iter();
    let mut mixed = Vec::new();
    for item in first {
        mixed.push(item);
        mixed.extend(second.next());
    }
    mixed.extend(second);
    mixed
}
