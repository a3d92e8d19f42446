//! How a job ended, as data and as plain text.

use serde::Serialize;
use serde_json::Value;
use skilltrial_ablation::Coverage;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{ModelSource, Problem, Spend};
use skilltrial_report::{neutralise, number};

use crate::proposal::Proposal;
use crate::verdict::AuthorVerdict;
use crate::workflow::Workflow;

/// Serialized, this is the `--json` document.
#[derive(Clone, Debug, Serialize)]
pub struct AuthorOutcome {
    pub workflow: Workflow,
    pub skill: String,
    pub verdict: AuthorVerdict,
    pub headline: String,
    /// The workflow's own figures; `docs/reports.md` lists them.
    pub details: Value,
    /// A change that may be applied. It is recommended only if the verdict is worth saving.
    pub proposal: Option<Proposal>,
    /// The trials of every start of the job, less those that were reused from other runs.
    pub trials: usize,
    pub questions: usize,
    /// How many of those trials and questions an earlier start had paid for.
    pub replayed: usize,
    pub spend: Spend,
    /// The models that answered the questions.
    pub models: Vec<String>,
    /// What played the model in the trials.
    #[serde(rename = "realism")]
    pub model_source: Option<ModelSource>,
    pub problems: Vec<Problem>,
    /// What `ablate` found. Each front end shows it in its own way.
    #[serde(skip)]
    pub coverage: Option<Coverage>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

impl AuthorOutcome {
    /// The findings, then the ending. The diff and the problems are not part of it.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.findings(), self.ending())
            .trim_start()
            .to_owned()
    }

    /// The drafts or the figures, as plain text that is safe to print.
    pub fn findings(&self) -> String {
        self.lines
            .iter()
            .skip_while(|line| line.is_empty())
            .map(|line| neutralise(line.trim_end()) + "\n")
            .collect()
    }

    /// The headline, and what the job took.
    pub fn ending(&self) -> String {
        let mut lines = vec![one_line(&self.headline)];
        if let Some(caveat) = self.model_source.and_then(caveat) {
            lines.push(caveat.to_owned());
        }
        lines.push(self.totals());
        lines.iter().map(|line| neutralise(line) + "\n").collect()
    }

    fn totals(&self) -> String {
        let mut parts = vec![count(self.questions, "request") + " to the author's model"];
        if self.trials > 0 {
            parts.push(count(self.trials, "trial"));
        }
        if self.replayed > 0 {
            parts.push(format!(
                "{} of them kept from an earlier start",
                self.replayed
            ));
        }
        parts.push(number::cost(self.spend));
        parts.join(", ")
    }
}

/// What must be said beside figures that no real agent and model gave.
pub fn caveat(source: ModelSource) -> Option<&'static str> {
    match source {
        ModelSource::Model => None,
        ModelSource::KeywordEstimate => {
            Some("These figures are a keyword estimate: no model chose.")
        }
        ModelSource::Simulated => Some("These figures are from simulated selection: no agent ran."),
        ModelSource::Scripted => Some("These figures come from a scripted model."),
    }
}
