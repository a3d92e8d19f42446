//! Plans the run that measures what an audit lacks.

use std::collections::HashSet;

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::{RehearsedPlan, RunRequest, Selection, prepare_despite_errors, select};

use crate::Audit;
use crate::library::checks_firing_of;

/// Plans the suites whose results are missing or out of date, or all of them under `--fresh`. There
/// is no plan if nothing is left to measure.
///
/// A skill whose own fault would stop the run is left out, and the fault is added to `problems`.
pub fn plan_run<'a>(
    audit: &Audit,
    selection: &mut Selection,
    problems: &mut Vec<Problem>,
    host: &'a Host,
    cancel: &Cancel,
) -> Result<Option<RehearsedPlan<'a>>, Problem> {
    let mut wanted = wanted_suites(audit, selection);
    // Each round leaves out at least one suite, or is the last.
    loop {
        selection.keep_only(|suite| wanted.contains(&suite.id));
        if selection.suites.is_empty() {
            return Ok(None);
        }
        let plan = prepare_despite_errors(selection, host, cancel)?;
        let mut has_dropped = false;
        for error in plan.problems().iter().filter(|it| it.is_error()) {
            let Some(file) = &error.file else { continue };
            let file = selection.request().cwd.join(file);
            let faulty =
                Vec::from_iter(selection.suites.iter().filter(|it| it.is_about_file(&file)));
            for suite in &faulty {
                has_dropped |= wanted.remove(&suite.id);
            }
            if !faulty.is_empty() {
                problems.push(left_out(error));
            }
        }
        if !has_dropped || cancel.is_cancelled() {
            return Ok(Some(plan));
        }
    }
}

/// The cases of an audit's run. Every task also runs without its skill, and on both models if two
/// are compared.
pub fn select_for(audit: &Audit, mut request: RunRequest, host: &Host) -> Selection {
    request.alternates_skills = true;
    let flags = &mut request.flags;
    flags.against = Some("without-skill".to_owned());
    // Stopping at a verdict would leave the figures those of a sample that the results chose.
    flags.until_decided = Some(false);
    if let (Some(new), Some(old)) = (&audit.choice.model, &audit.choice.old_model) {
        flags.model = Some(vec![new.clone(), old.clone()]);
    }
    select(request, host)
}

fn wanted_suites(audit: &Audit, selection: &Selection) -> HashSet<String> {
    let asks_for_repeats = selection.request().flags.repeats.is_some();
    let mut wanted = HashSet::new();
    for row in &audit.rows {
        let Some(skill) = selection.skills.iter().find(|it| it.dir == row.dir) else {
            continue;
        };
        for suite in &selection.suites {
            let is_its_own = match &suite.skill {
                Some(tested) => tested.dir == row.dir,
                None => checks_firing_of(suite, skill),
            };
            let settings = selection.settings_for(suite);
            // Only the engine can tell whether stored trials had these neighbours and repeats.
            let is_for_the_engine =
                settings.fresh || asks_for_repeats || !settings.library.is_empty();
            if is_its_own && (is_for_the_engine || row.needs_measuring(suite.kind)) {
                wanted.insert(suite.id.clone());
            }
        }
    }
    wanted
}

fn left_out(error: &Problem) -> Problem {
    Problem {
        code: Code::NotAudited,
        message: format!("these tests were not run: {}", error.message),
        ..error.clone()
    }
}
