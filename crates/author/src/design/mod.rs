//! `design`: drafts the tests that a skill lacks. Those that it has are kept.

mod added_checks;
mod check;
pub mod more_checks;
mod save;
mod tasks;
pub mod untested;

use serde_json::json;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Code, Only, Problem, SuiteKind};
use skilltrial_grade::blocks;

use crate::drafts::lint::check_proposal;
use crate::drafts::requests::{self, DraftRequest, RequestCounts};
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::label::should_fire;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::skill_map::SkillMap;
use crate::verdict::AuthorVerdict;
use tasks::DraftTask;

const DEFAULT_REQUESTS: usize = 20;
const DEFAULT_TASKS: usize = 3;
/// A suite with this many requests of a label gets no more of it, unless `--rows` asks.
const ENOUGH_OF_A_LABEL: usize = 8;
const REQUESTS_SHOWN: usize = 30;

#[derive(Clone, Debug, Default)]
pub struct DesignOptions {
    /// How many trigger requests the skill should have in all, half of each label.
    pub rows: Option<usize>,
    /// How many tasks it should have in all.
    pub tasks: Option<usize>,
    /// Instead of drafting tests, propose checks from the outputs of this run.
    pub from_run: Option<String>,
    /// Instead, draft checks and tasks for the parts that `ablate` found untested. `tasks` is then
    /// the most new tasks.
    pub untested: bool,
}

/// How many tests of each kind are to be drafted.
pub struct DesignWorkflow {
    requests: RequestCounts,
    tasks: usize,
    /// Says which kind of test the skill lacks and was not asked for.
    left_out: &'static str,
}

impl DesignWorkflow {
    pub fn new(options: &DesignOptions, session: &AuthorSession<'_>) -> Self {
        // A size that is given for just one kind of test says that this kind is meant.
        let implied = match (options.rows, options.tasks) {
            (Some(_), None) => Some(Only::Triggers),
            (None, Some(_)) => Some(Only::Tasks),
            _ => None,
        };
        let only = session.options.only.or(implied);
        let lacks = |kind| session.cases(kind).next().is_none();
        let mut workflow = Self {
            requests: RequestCounts { fires: 0, quiet: 0 },
            tasks: 0,
            left_out: match implied.filter(|_| session.options.only.is_none()) {
                Some(Only::Tasks) if session.skill.model_invocable && lacks(SuiteKind::Trigger) => {
                    "; no trigger requests, since only --tasks was given (--rows adds them)"
                }
                Some(Only::Triggers) if lacks(SuiteKind::Task) => {
                    "; no tasks, since only --rows was given (--tasks adds them)"
                }
                _ => "",
            },
        };
        if !session.skill.model_invocable {
            let message = "`disable-model-invocation` hides the skill from the model, \
                           so it gets no trigger tests";
            session.report(Problem::note(Code::CannotFire, message));
        } else if only != Some(Only::Tasks) {
            workflow.requests = RequestCounts {
                fires: lacking_requests(session, options.rows, true),
                quiet: lacking_requests(session, options.rows, false),
            };
        }
        if only != Some(Only::Triggers) {
            let have = session.cases(SuiteKind::Task).count();
            workflow.tasks = options.tasks.unwrap_or(DEFAULT_TASKS).saturating_sub(have);
        }
        workflow
    }

    fn wanted(&self) -> usize {
        self.tasks + self.requests.total()
    }
}

impl PreparedWorkflow for DesignWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let mapping = usize::from(self.wanted() > 0 && SkillMap::stored(session).is_none());
        session.estimate_questions(
            mapping + tasks::questions(self.tasks) + self.requests.questions(),
            0,
        )
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        let wanted = self.wanted();
        if wanted == 0 {
            let reason = "the skill has its tests; --rows and --tasks draft more, \
                          and --from-run adds checks";
            return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
        }
        let map = SkillMap::of(session)?;
        let brief = blocks::write("map of the skill", &map.lines().join("\n"));
        let tasks = tasks::draft(session, &brief, self.tasks)?;
        let requests = requests::draft(session, &map.languages, self.requests)?;
        let drafted = tasks.len() + requests.len();
        if drafted < wanted {
            let message = format!("only {drafted} of {wanted} drafts were usable");
            session.report(
                Problem::warning(Code::FewDrafts, message)
                    .remedy("save these, then give the command again for the rest"),
            );
        }
        let proposal = session.propose(save::changes(session, Vec::new(), &tasks, &requests)?);
        check_proposal(session, &proposal)?;

        let mut lines = vec![format!("{}, as the model reads it", session.skill.name)];
        lines.extend(map.lines());
        lines.extend(tasks.iter().flat_map(DraftTask::lines));
        lines.extend(request_lines(&requests, true));
        lines.extend(request_lines(&requests, false));
        Ok(Conclusion {
            coverage: None,
            verdict: AuthorVerdict::Drafted,
            reason: describe_drafts(&tasks, &requests) + self.left_out,
            lines,
            details: json!({"map": map, "tasks": tasks, "requests": requests}),
            proposal: Some(proposal),
        })
    }
}

/// How many requests of one label the skill lacks. Of an odd total, the odd one should fire.
fn lacking_requests(session: &AuthorSession<'_>, total: Option<usize>, fires: bool) -> usize {
    let have = session
        .cases(SuiteKind::Trigger)
        .filter(|case| should_fire(case, &session.skill) == Some(fires))
        .count();
    if total.is_none() && have >= ENOUGH_OF_A_LABEL {
        return 0;
    }
    let total = total.unwrap_or(DEFAULT_REQUESTS);
    let wanted = if fires { total.div_ceil(2) } else { total / 2 };
    wanted.saturating_sub(have)
}

fn describe_drafts(tasks: &[DraftTask], requests: &[DraftRequest]) -> String {
    let mut parts = Vec::new();
    if !tasks.is_empty() {
        parts.push(count(tasks.len(), "task"));
    }
    if !requests.is_empty() {
        parts.push(count(requests.len(), "trigger request"));
    }
    let mut text = format!("{}, all model-labelled", parts.join(" and "));
    let doubts = requests
        .iter()
        .filter(|request| request.doubt.is_some())
        .count();
    if doubts > 0 {
        text += &format!("; check the {doubts} marked ?");
    }
    text
}

/// Lists the requests of one label. A long list shows only its start and every doubtful request.
fn request_lines(requests: &[DraftRequest], fires: bool) -> Vec<String> {
    let requests = Vec::from_iter(
        requests
            .iter()
            .filter(|request| request.should_trigger == fires),
    );
    if requests.is_empty() {
        return Vec::new();
    }
    let title = if fires { "Should fire" } else { "Near-misses" };
    let mut lines = vec![String::new(), format!("{title} ({})", requests.len())];
    let mut hidden = 0;
    for (position, request) in requests.iter().enumerate() {
        let mut query = shorten(&one_line(&request.query), 200);
        if let Some(neighbour) = &request.meant_for {
            query += &format!("  → {neighbour}");
        }
        match &request.doubt {
            Some(doubt) => lines.extend([format!("  ? {query}"), format!("      {doubt}")]),
            None if position < REQUESTS_SHOWN => lines.push(format!("    {query}")),
            None => hidden += 1,
        }
    }
    if hidden > 0 {
        lines.push(format!("    … and {hidden} more"));
    }
    lines
}
