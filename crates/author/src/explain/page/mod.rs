//! The explanation as Markdown. This file orders its sections, and writes the first.

mod advice;
mod analysis;
mod changes;
mod tasks;
mod triggers;
mod words;

use skilltrial_core::Code;
use skilltrial_core::text::count;
use skilltrial_report::MarkdownPage;

use super::commentary::Commentary;
use super::readiness::Assessment;
use super::skill_run::SkillRun;
use super::task_results::TaskResults;
use crate::outcome::caveat;
use crate::session::AuthorSession;

pub fn write(
    session: &AuthorSession<'_>,
    run: &SkillRun,
    tasks: &[TaskResults<'_>],
    commentary: &Commentary,
    assessment: &Assessment,
) -> String {
    let summary = &run.summary;
    let advice = commentary.advice.as_ref();
    let mut page = MarkdownPage::default();
    page.heading(
        1,
        &format!("{}: {}", session.skill.name, assessment.readiness.label()),
    );
    page.paragraph(&format!("Why: {}.", assessment.reason));
    page.list(None, preamble(session, run).into_iter());
    if let Some(advice) = advice {
        advice::write_fixes(&mut page, &advice.fixes);
    }
    if !tasks.is_empty() {
        tasks::write(&mut page, session, tasks, commentary);
        analysis::write_benchmark(&mut page, summary);
    }
    analysis::write_findings(&mut page, summary);
    analysis::write_unstable_checks(&mut page, &session.contents, tasks, commentary);
    triggers::write(
        &mut page,
        summary,
        advice.map_or(&[], |advice| &advice.causes),
    );
    if !tasks.is_empty() {
        advice::write_scripts(
            &mut page,
            summary,
            advice.map_or(&[], |advice| &advice.scripts),
        );
    }
    changes::write(&mut page, session, &run.stored);
    page.finish()
}

/// What ran, who wrote which parts, and what is missing from them.
fn preamble(session: &AuthorSession<'_>, run: &SkillRun) -> Vec<String> {
    let mut lines = vec![describe_run(run)];
    if let Some(caveat) = caveat(run.stored.manifest.plan.model_source) {
        lines.push(caveat.to_owned());
    }
    let models = Vec::from_iter(session.totals.borrow().models.iter().cloned()).join(", ");
    if !models.is_empty() {
        lines.push(format!(
            "The verdict and figures come from the trials. Parts marked model-written are the \
             opinion of {models}, and each quote in them was found in its source."
        ));
    }
    let (dropped, others): (Vec<_>, Vec<_>) = session
        .problems()
        .into_iter()
        .partition(|problem| problem.code == Code::DraftDropped);
    if !dropped.is_empty() {
        let remarks = count(dropped.len(), "remark");
        lines.push(format!(
            "Left out for a quote that could not be found: {remarks}."
        ));
    }
    for problem in others {
        lines.push(format!("Note: {}.", problem.message));
    }
    lines
}

fn describe_run(run: &SkillRun) -> String {
    let mut text = format!("Run {}", run.stored.manifest.plan.id);
    if let Some(suite) = run.summary.suites.first() {
        let models = suite.models.join(", ");
        text += &format!(" on {} {}, {models}", suite.agent, suite.agent_version);
    }
    let trials = run.summary.trials;
    let planned = count(trials.planned, "trial");
    format!("{text}; {} of {planned} measured.", trials.measured)
}
