//! The task cases that an ablation runs, in one order.

use skilltrial_ablation::CheckId;
use skilltrial_core::{Case, Check, Code, Problem, Rule, Source, Suite, SuiteKind};
use skilltrial_stats::sample::Generator;

use crate::session::AuthorSession;

pub struct Tasks {
    /// Each suite has a single case.
    suites: Vec<Suite>,
}

impl Tasks {
    pub fn select(
        session: &AuthorSession<'_>,
        sample: Option<usize>,
    ) -> Result<Self, Vec<Problem>> {
        let mut suites = Vec::new();
        for mut suite in session.runnable_suites(SuiteKind::Task)? {
            suite.variants.clear();
            for case in std::mem::take(&mut suite.cases) {
                if case.checks.iter().any(tests_the_work) {
                    suites.push(Suite {
                        cases: vec![case],
                        ..suite.clone()
                    });
                }
            }
        }
        if suites.is_empty() {
            let message = format!(
                "{} has no task on which a part could matter",
                session.skill.name
            );
            let problem = Problem::error(Code::NoCases, message)
                .at(&Source::file(&session.skill.source.file))
                .remedy("`skilltrial design` drafts some; trigger tests never read the body");
            return Err(vec![problem]);
        }
        let mut generator = Generator::new(session.seed());
        while sample.is_some_and(|size| suites.len() > size) {
            suites.remove(generator.below(suites.len()));
        }
        Ok(Self { suites })
    }

    pub fn len(&self) -> usize {
        self.suites.len()
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.suites.iter().flat_map(|suite| &suite.cases)
    }

    pub fn case(&self, position: usize) -> &Case {
        &self.suites[position].cases[0]
    }

    pub fn check(&self, id: CheckId) -> &Check {
        &self.case(id.case).checks[id.check]
    }

    /// The checks that a part could matter to.
    pub fn checks(&self) -> impl Iterator<Item = CheckId> {
        let all = self
            .cases()
            .enumerate()
            .flat_map(|(case, it)| (0..it.checks.len()).map(move |check| CheckId { case, check }));
        all.filter(|id| tests_the_work(self.check(*id)))
    }

    /// The id of the suite that the case came from.
    pub fn suite_id(&self, position: usize) -> &str {
        &self.suites[position].id
    }

    /// The case as a suite with an id of its own, so that it can have its own arms.
    pub fn alone(&self, position: usize) -> Suite {
        let suite = &self.suites[position];
        Suite {
            id: format!("{}-{}", suite.id, position + 1),
            ..suite.clone()
        }
    }

    /// The suites under their own ids, by which an estimate finds their earlier runs.
    pub fn as_written(&self) -> Vec<Suite> {
        let same_suites = self.suites.chunk_by(|one, other| one.id == other.id);
        let join = |suites: &[Suite]| Suite {
            cases: suites.iter().flat_map(|it| it.cases.clone()).collect(),
            ..suites[0].clone()
        };
        same_suites.map(join).collect()
    }
}

/// Whether the skill fired is settled before its body is read.
pub fn tests_the_work(check: &Check) -> bool {
    check.weight > 0.0 && !matches!(check.rule, Rule::SkillTriggered { .. })
}
