//! The weights of the types of grader, and the threshold on the suite's mean score.

use std::collections::HashMap;

use skilltrial_core::{Code, Gate, Metric, Problem, Source};

use crate::copilot_suite::every_trial_passes;
use crate::fields::Field;
use crate::reader::Reader;

#[derive(Default)]
pub struct Scoring {
    threshold: Option<(f64, Source)>,
    weights: HashMap<String, f64>,
}

impl Scoring {
    pub fn read(field: Field) -> Option<Self> {
        field.strictly(|fields| {
            fields.allow(&["timeout"]);
            let weight = |entry: Field| Some((entry.name.to_owned(), entry.weight()?));
            Some(Self {
                threshold: fields.read("threshold", |it| Some((it.share()?, it.source().clone()))),
                weights: fields.entries("weights").filter_map(weight).collect(),
            })
        })
    }

    /// Graders of one type share its weight, and a type that has none counts for nothing. Without
    /// a threshold every grader must pass, whatever its weight.
    pub fn weight(&self, kind: &str, graders_of_kind: usize) -> f64 {
        if self.weights.is_empty() || self.threshold.is_none() {
            return 1.0;
        }
        self.weights.get(kind).unwrap_or(&0.0) / graders_of_kind as f64
    }

    /// Where each case has one grader that passes or fails, its mean score is its pass rate. That
    /// stays true when the grader is read as a check for each skill.
    pub fn gate(&self, is_routing: bool) -> Gate {
        match self.threshold {
            Some((floor, _)) if is_routing => Gate::on_suite(Metric::PassRate, floor),
            Some((floor, _)) => Gate::on_suite(Metric::Score, floor),
            None => every_trial_passes(),
        }
    }

    pub fn report_split(&self, suites: usize, reader: &Reader) {
        if let Some((_, source)) = &self.threshold
            && suites > 1
        {
            let message = format!(
                "the stimuli differ in skills, servers, variables or timeouts, so they make {suites} suites, and each must reach the threshold"
            );
            let remedy = "To gate their joint mean, as Vally does, give them the same ones.";
            let problem = Problem::warning(Code::NotApplied, message);
            reader.problems.add(problem.at(source).remedy(remedy));
        }
    }
}
