//! The one test of the finalist: against the current description, both drawn afresh, on requests
//! that the search never saw.

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_history::StoredRun;
use skilltrial_report::number;
use skilltrial_stats::{Observation, Paired, RISK, Series};
use skilltrial_summary::IntervalEstimate;

use super::propose::Candidate;
use super::requests::{LabelledRequest, TriggerResult, TriggerSuites};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::session::versions::CURRENT;
use crate::verdict::AuthorVerdict;

/// The name of the finalist's arm.
pub const FINALIST: &str = "finalist";
/// With fewer unseen requests, even a large gain would seldom be shown, so none is run.
const FEWEST_REQUESTS: usize = 20;

#[derive(Serialize)]
pub struct Confirmation {
    requests: usize,
    /// The requests were drafted for this, and so are model-labelled.
    #[serde(rename = "fresh")]
    is_drafted: bool,
    /// This is `None` if there were too few requests to run.
    test: Option<ConfirmationTest>,
    #[serde(skip)]
    pub suspects: Vec<SuspectRequest>,
}

/// A neighbour's request that the finalist may take from it.
#[derive(Clone)]
pub struct SuspectRequest {
    pub request: LabelledRequest,
    pub neighbour: String,
}

#[derive(Serialize)]
struct ConfirmationTest {
    run: String,
    before: TriggerRates,
    after: TriggerRates,
    /// How many requests only the finalist got right.
    fixed: usize,
    /// How many requests only the current description got right.
    broke: usize,
    unmeasured: usize,
    /// The one-sided p-value, with the unmeasured trials counted against the finalist.
    p: f64,
    /// The same p-value if the unmeasured trials had all gone the finalist's way.
    #[serde(skip)]
    p_at_best: f64,
}

#[derive(Serialize)]
struct TriggerRates {
    accuracy: IntervalEstimate,
    #[serde(rename = "recall.yes")]
    fires: IntervalEstimate,
    #[serde(rename = "recall.no")]
    quiet: IntervalEstimate,
}

/// One request's trial on each description. An unmeasured trial has no result.
struct TrialPair<'r> {
    request: &'r LabelledRequest,
    current: Option<TriggerResult>,
    finalist: Option<TriggerResult>,
}

impl Confirmation {
    pub fn run(
        session: &AuthorSession<'_>,
        suites: &TriggerSuites,
        unseen: &[LabelledRequest],
        is_drafted: bool,
        finalist: &Candidate,
    ) -> Result<Self, AuthorError> {
        let mut confirmation = Self {
            requests: unseen.len(),
            is_drafted,
            test: None,
            suspects: Vec::new(),
        };
        if unseen.len() < FEWEST_REQUESTS {
            return Ok(confirmation);
        }
        let step = format!(
            "confirming the finalist on {}",
            count(unseen.len(), "unseen request")
        );
        let batch = TrialBatch {
            suites: suites.with_requests(unseen),
            versions: &session.against_current(FINALIST, &finalist.skill_text),
            repeats: Some(1),
            decides_verdict: true,
            round: None,
        };
        let run = session.run(&step, &batch)?;
        let pairs = Vec::from_iter(unseen.iter().map(|request| TrialPair {
            request,
            current: suites.results(&run, Some(CURRENT), request).pop(),
            finalist: suites.results(&run, Some(FINALIST), request).pop(),
        }));
        confirmation.test = Some(ConfirmationTest::new(&run, &pairs));
        confirmation.suspects = pairs.iter().filter_map(TrialPair::suspect).collect();
        Ok(confirmation)
    }

    /// The verdict, and the reason for it.
    pub fn verdict(&self) -> (AuthorVerdict, String) {
        let unseen = count(self.requests, "unseen request");
        let Some(test) = &self.test else {
            let reason = format!(
                "it did better in the search, but {unseen} cannot confirm that; \
                 it takes {FEWEST_REQUESTS}"
            );
            return (AuthorVerdict::Unconfirmed, reason);
        };
        let p = number::p_value(test.p);
        let figures = format!(
            "it fixed {} and broke {} of {unseen} ({p})",
            test.fixed, test.broke
        );
        if test.p <= RISK {
            (AuthorVerdict::Improved, figures)
        } else if test.p_at_best <= RISK {
            let unmeasured = count(test.unmeasured, "unmeasured trial");
            let reason =
                format!("{figures}, and it turns on {unmeasured}; --resume runs them again");
            (AuthorVerdict::NotMeasured, reason)
        } else {
            (AuthorVerdict::NotShown, figures)
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let Some(test) = &self.test else {
            return Vec::new();
        };
        let kind = if self.is_drafted {
            "fresh, model-labelled request"
        } else {
            "held-out request"
        };
        let row = |name: &str, old: &str, new: &str| format!("  {name:<24}{old:<16}{new}");
        let mut lines = vec![
            String::new(),
            format!(
                "Confirmation   {}, run {}",
                count(self.requests, kind),
                test.run
            ),
            row("", "before", "after"),
        ];
        for (name, old, new) in [
            ("accuracy", &test.before.accuracy, &test.after.accuracy),
            (
                "fires when it should",
                &test.before.fires,
                &test.after.fires,
            ),
            (
                "quiet when it should",
                &test.before.quiet,
                &test.after.quiet,
            ),
        ] {
            lines.push(row(name, &number::rate(old), &number::rate(new)));
        }
        if test.unmeasured > 0 {
            let unmeasured = count(test.unmeasured, "unmeasured trial");
            lines.push(format!("  {unmeasured} counted against the finalist"));
        }
        lines
    }
}

impl ConfirmationTest {
    fn new(run: &StoredRun, pairs: &[TrialPair<'_>]) -> Self {
        let mut as_measured = Paired::default();
        let mut at_best = Paired::default();
        let mut unmeasured = 0;
        for pair in pairs {
            let was_right = pair.was_right();
            let is_right = pair.is_right();
            as_measured.add(&[observation(is_right)], &[observation(was_right)]);
            at_best.add(
                &[is_right.unwrap_or(true).into()],
                &[was_right.unwrap_or(false).into()],
            );
            unmeasured += usize::from(was_right.is_none()) + usize::from(is_right.is_none());
        }
        Self {
            run: run.manifest.plan.id.clone(),
            before: TriggerRates::new(pairs, TrialPair::was_right),
            after: TriggerRates::new(pairs, TrialPair::is_right),
            fixed: pairs.iter().filter(|pair| pair.is_fixed()).count(),
            broke: pairs.iter().filter(|pair| pair.is_broken()).count(),
            unmeasured,
            p: as_measured.one_sided(),
            p_at_best: at_best.one_sided(),
        }
    }
}

impl TriggerRates {
    /// `is_right` picks the description whose rates these are.
    fn new<'r>(pairs: &[TrialPair<'r>], is_right: fn(&TrialPair<'r>) -> Option<bool>) -> Self {
        let mut all = Series::default();
        let mut fires = Series::default();
        let mut quiet = Series::default();
        for (case, pair) in pairs.iter().enumerate() {
            let of_label = if pair.request.should_fire {
                &mut fires
            } else {
                &mut quiet
            };
            of_label.add(case, observation(is_right(pair)));
            all.add(case, observation(is_right(pair)));
        }
        Self {
            accuracy: all.rate().into(),
            fires: fires.rate().into(),
            quiet: quiet.rate().into(),
        }
    }
}

impl TrialPair<'_> {
    fn was_right(&self) -> Option<bool> {
        Some(self.current.as_ref()?.fired == self.request.should_fire)
    }

    fn is_right(&self) -> Option<bool> {
        Some(self.finalist.as_ref()?.fired == self.request.should_fire)
    }

    fn is_fixed(&self) -> bool {
        self.was_right() == Some(false) && self.is_right() == Some(true)
    }

    fn is_broken(&self) -> bool {
        self.was_right() == Some(true) && self.is_right() == Some(false)
    }

    /// A near-miss is suspect if the finalist fired on it where a neighbour had fired alone.
    fn suspect(&self) -> Option<SuspectRequest> {
        if self.request.should_fire || !self.is_broken() {
            return None;
        }
        let neighbour = self.current.as_ref()?.rival.clone()?;
        Some(SuspectRequest {
            request: self.request.clone(),
            neighbour,
        })
    }
}

fn observation(is_right: Option<bool>) -> Observation {
    is_right.map_or(Observation::UNKNOWN, Observation::from)
}
