//! Gives each part its verdict, from the study and the map of checks.

use std::time::SystemTime;

use skilltrial_ablation::{
    AffectedCheck, CheckId, Coverage, Effect, Finding, PartResult, PartVerdict, SplitSkill, Study,
};
use skilltrial_core::ModelSource;
use skilltrial_core::text::one_line;
use skilltrial_history::coverage::tests_hash;

use super::check_map::CheckMap;
use super::runner::VariantRunner;
use super::tasks::Tasks;
use crate::session::AuthorSession;

pub struct Findings<'a> {
    pub skill: &'a SplitSkill,
    pub tasks: &'a Tasks,
    pub study: &'a Study,
    pub map: Option<&'a CheckMap>,
    /// Otherwise a cap, a fault or the user stopped the job.
    pub is_finished: bool,
}

impl Findings<'_> {
    pub fn coverage(&self, session: &AuthorSession<'_>, runner: &VariantRunner<'_>) -> Coverage {
        let model_source = session.totals.borrow().model_source;
        Coverage {
            skill: session.skill.name.clone(),
            path: session.tested.environment.display_path(&session.skill.dir),
            measured_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            agent: runner.agent,
            models: runner.models.iter().cloned().collect(),
            model_source: model_source.unwrap_or(ModelSource::Model),
            cases: self.tasks.len(),
            trials: runner.trials,
            counted_trials: runner.counted,
            has_map: self.map.is_some(),
            parts: (0..self.skill.parts.len())
                .map(|it| self.part(it))
                .collect(),
            skill_hashes: skilltrial_files::skill_hashes(&session.skill),
            tests_hash: tests_hash(&session.tested),
            changed: Vec::new(),
            have_tests_changed: false,
            is_being_trimmed: false,
        }
    }

    fn part(&self, part: usize) -> PartResult {
        let Self { skill, study, .. } = self;
        let findings = study.findings(part);
        let mapped = self.map.map_or(&[][..], |map| map.checks_of(part));
        // A check that never held could not have shown a loss.
        let telling = Vec::from_iter(mapped.iter().copied().filter(|it| study.held(*it).held > 0));
        let is_missing = |check: &CheckId| study.held(*check).trials == 0;
        let largest_loss = study.largest_loss(part, &telling);
        let verdict = match findings.first().map(|finding| finding.effect) {
            Some(Effect::Needed) => PartVerdict::Needed,
            Some(Effect::Harmful) => PartVerdict::Harmful,
            None if !self.is_finished || !study.has_measured(part) => PartVerdict::NotMeasured,
            None if mapped.iter().any(is_missing) => PartVerdict::NotMeasured,
            None if telling.is_empty() => PartVerdict::Untested,
            None => PartVerdict::NotShown,
        };
        let mut paths = skill.files_of(part).iter().map(|file| file.path.clone());
        let mut mapped_checks = Vec::from_iter(mapped.iter().map(|check| self.describe(*check)));
        mapped_checks.sort();
        mapped_checks.dedup();
        let (first_line, last_line) = skill.lines_of(part);
        PartResult {
            title: skill.parts[part].full_title(),
            file: paths.next().unwrap_or_default(),
            more_files: paths.collect(),
            is_file: skill.is_file(part),
            first_line,
            last_line,
            depth: skill.parts[part].depth,
            tokens: skill.tokens_of(part),
            verdict,
            mapped_checks,
            largest_loss: largest_loss.filter(|_| verdict == PartVerdict::NotShown),
            is_in_doubt: findings.is_empty() && study.is_in_doubt(part),
            was_never_used: findings.is_empty() && study.was_never_used(part),
            checks: findings.into_iter().map(|it| self.affected(it)).collect(),
        }
    }

    fn affected(&self, finding: Finding) -> AffectedCheck {
        let case = finding.check.case;
        AffectedCheck {
            suite: self.tasks.suite_id(case).to_owned(),
            case: self.tasks.case(case).id.clone(),
            check: self.describe(finding.check),
            confirmed: finding.is_confirmed,
            with: finding.with,
            without: finding.without,
            trial: finding.example,
        }
    }

    fn describe(&self, check: CheckId) -> String {
        one_line(&self.tasks.check(check).description)
    }
}
