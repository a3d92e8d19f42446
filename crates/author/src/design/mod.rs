//! `design`: drafts the tests that a skill lacks. Those that it has are kept.

mod check;
mod more_checks;
pub(crate) mod requests;
mod save;
mod scenarios;
mod vet;

use serde_json::json;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Case, Code, Only, Problem, Rule, Skill, SuiteKind};

use crate::desk::AuthorSession;
use crate::job::Task;
use crate::map::SkillMap;
use crate::outcome::{Conclusion, Stop};
use crate::{Estimate, Proposal, Verdict};
pub(crate) use more_checks::MoreChecks;
use requests::{Request, Wanted};
pub use vet::faults_in_tests;

/// Marks what a model wrote, in the user's files.
const ORIGIN: (&str, &str) = ("origin", "model-labelled");
const USUAL_ROWS: usize = 20;
/// A suite with this many of a label is not topped up unless `--rows` asks.
const ENOUGH_OF_A_LABEL: usize = 8;
const USUAL_TASKS: usize = 3;
const REQUESTS_SHOWN: usize = 30;

#[derive(Clone, Debug, Default)]
pub struct DesignOptions {
    /// How many trigger requests the skill should have in all, half of each label.
    pub rows: Option<usize>,
    /// How many tasks it should have in all.
    pub tasks: Option<usize>,
    /// Instead, propose checks from the outputs of this run.
    pub from_run: Option<String>,
}

pub(crate) struct Design {
    requests: Wanted,
    tasks: usize,
}

/// Whether the skill should fire of its own accord, if the case says.
pub(crate) fn label(case: &Case, skill: &Skill) -> Option<bool> {
    let own = case.checks.iter().find_map(|check| match &check.rule {
        Rule::SkillTriggered {
            skill: name,
            expected,
        } if skill.answers_to(name.rsplit(':').next()?) => Some(*expected),
        _ => None,
    });
    own.filter(|_| case.explicit_skill().is_none())
}

impl Design {
    pub fn new(options: &DesignOptions, desk: &AuthorSession<'_>) -> Self {
        let cases = |kind| desk.tests(kind).into_iter().flat_map(|suite| &suite.cases);
        // A size that is asked for says which kind is meant.
        let only = desk.options.only.or(match (options.rows, options.tasks) {
            (Some(_), None) => Some(Only::Triggers),
            (None, Some(_)) => Some(Only::Tasks),
            _ => None,
        });
        let lacking = |fires: bool| {
            let have = cases(SuiteKind::Trigger)
                .filter(|case| label(case, &desk.skill) == Some(fires))
                .count();
            let is_left = only == Some(Only::Tasks) || !desk.skill.model_invocable;
            if is_left || (options.rows.is_none() && have >= ENOUGH_OF_A_LABEL) {
                return 0;
            }
            ((options.rows.unwrap_or(USUAL_ROWS) + usize::from(fires)) / 2).saturating_sub(have)
        };
        if !desk.skill.model_invocable {
            let message = "`disable-model-invocation` hides the skill from the model, so it gets no trigger tests";
            desk.report(Problem::note(Code::CannotFire, message));
        }
        let tasks = if only == Some(Only::Triggers) {
            0
        } else {
            options.tasks.unwrap_or(USUAL_TASKS)
        };
        Self {
            requests: Wanted {
                fires: lacking(true),
                quiet: lacking(false),
            },
            tasks: tasks.saturating_sub(cases(SuiteKind::Task).count()),
        }
    }

    fn is_empty(&self) -> bool {
        self.tasks + self.requests.total() == 0
    }
}

impl Task for Design {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate {
        let questions = usize::from(!self.is_empty())
            + scenarios::questions(self.tasks)
            + self.requests.questions();
        Estimate::of_questions(questions, 0, desk)
    }

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop> {
        if self.is_empty() {
            let reason = "the skill has its tests; --rows and --tasks draft more, and --from-run adds checks";
            return Ok(Conclusion::new(Verdict::NothingToDo, reason));
        }
        let map = SkillMap::ask(desk)?;
        let tasks = scenarios::draft(desk, &map, self.tasks)?;
        let requests = requests::draft(desk, &map.languages, self.requests)?;
        let (drafted, wanted) = (
            tasks.len() + requests.len(),
            self.tasks + self.requests.total(),
        );
        if drafted < wanted {
            let problem = Problem::warning(
                Code::FewDrafts,
                format!("only {drafted} of {wanted} drafts were usable"),
            );
            desk.report(problem.remedy("save these, then give the command again for the rest"));
        }
        let proposal = Proposal::new(desk, save::changes(desk, &tasks, &requests)?);
        vet::report_on_the_whole(desk, &proposal)?;

        let mut lines = vec![format!("{}, as the model reads it", desk.skill.name)];
        lines.extend(map.lines());
        lines.extend(tasks.iter().flat_map(scenarios::Scenario::lines));
        lines.extend(
            [true, false]
                .into_iter()
                .flat_map(|fires| request_lines(&requests, fires)),
        );
        let parts = [(tasks.len(), "task"), (requests.len(), "trigger request")];
        let parts = Vec::from_iter(
            parts
                .into_iter()
                .filter(|(size, _)| *size > 0)
                .map(|(size, what)| count(size, what)),
        );
        let doubts = requests
            .iter()
            .filter(|request| request.doubt.is_some())
            .count();
        let doubts = if doubts > 0 {
            format!("; check the {doubts} marked ?")
        } else {
            String::new()
        };
        Ok(Conclusion {
            lines,
            details: json!({"map": map, "tasks": tasks, "requests": requests}),
            proposal: Some(proposal),
            ..Conclusion::new(
                Verdict::Drafted,
                format!("{}, all model-labelled{doubts}", parts.join(" and ")),
            )
        })
    }
}

/// Of a long list only the start is shown, and every doubtful request.
fn request_lines(requests: &[Request], fires: bool) -> Vec<String> {
    let own = Vec::from_iter(
        requests
            .iter()
            .filter(|request| request.should_trigger == fires),
    );
    if own.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![
        String::new(),
        format!(
            "{} ({})",
            if fires { "Should fire" } else { "Near-misses" },
            own.len()
        ),
    ];
    let mut hidden = 0;
    for (position, request) in own.iter().enumerate() {
        let query = shorten(&one_line(&request.query), 200);
        let rival = request
            .meant_for
            .as_ref()
            .map(|rival| format!("  → {rival}"))
            .unwrap_or_default();
        match &request.doubt {
            Some(doubt) => lines.extend([format!("  ? {query}{rival}"), format!("      {doubt}")]),
            None if position < REQUESTS_SHOWN => lines.push(format!("    {query}{rival}")),
            None => hidden += 1,
        }
    }
    lines.extend((hidden > 0).then(|| format!("    … and {hidden} more")));
    lines
}
