//! Grades every check of one trial.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use skilltrial_core::{Case, Grade, Grader, Rule, Skill, Spend};

use crate::checks;
use crate::judge::{JudgeSession, reads_skill, vote_count};
use crate::trial::Trial;

#[derive(Clone, Debug, PartialEq)]
pub struct Graded {
    /// One for each check, in order.
    pub grades: Vec<Grade>,
    pub judge_spend: Spend,
}

/// How often [`grade`] asks the judge about a trial of the case, if each first answer settles it.
pub fn judge_requests(case: &Case, skills: &[Arc<Skill>], votes: u32) -> u32 {
    let mut requests = 0;
    let mut statement_groups = BTreeSet::new();
    for check in &case.checks {
        match &check.rule {
            Rule::Statement { .. } => _ = statement_groups.insert(reads_skill(check, skills)),
            Rule::Rubric(rubric) => requests += vote_count(rubric, votes),
            _ => {}
        }
    }
    requests + statement_groups.len() as u32 * votes.max(1)
}

/// Checks run in their file's order, since a command may prepare a file for a later check.
pub fn grade(trial: &Trial<'_>) -> Graded {
    // A judge is not asked about work that was cut short.
    let mut session = match trial.judge {
        Some(judge) if trial.transcript.ending.is_whole() => Some(JudgeSession::new(judge)),
        _ => None,
    };
    // Statements go first, so that no check's command can alter what the judge reads.
    let mut statements = match &mut session {
        Some(session) => session.grade_statements(trial),
        None => BTreeMap::new(),
    };

    let mut grades = Vec::new();
    for (position, check) in trial.case.checks.iter().enumerate() {
        let (by, outcome) = if let Some(judged) = statements.remove(&position) {
            judged
        } else if let Rule::Rubric(rubric) = &check.rule
            && let Some(session) = &mut session
        {
            session.grade_rubric(rubric, check, trial)
        } else {
            (Grader::Code, checks::outcome(check, trial))
        };
        grades.push(Grade {
            check: position,
            by,
            outcome,
        });
    }
    Graded {
        grades,
        judge_spend: session.map_or(Spend::NOTHING, |session| session.spend),
    }
}
