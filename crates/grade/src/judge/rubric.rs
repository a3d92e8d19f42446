//! A score by the author's own prompt, on the material that the author chose.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::rule::{Material, Rubric, RubricMethod, Target};
use skilltrial_core::{Check, Grader, Outcome, Rule};
use skilltrial_models::{Exploration, Question};

use super::dossier::{FileSet, JudgeInput};
use super::mask::Mask;
use super::record::{Steps, TEXT_BYTES};
use super::reply::{evidence, is_unusable, malformed, object_schema, unusable};
use super::view::View;
use super::votes::{Ballot, Vote, majority};
use super::{Panel, blocks, system_prompt};
use crate::folder::{Folder, Wanted};
use crate::obstacle::CheckError;
use crate::{Trial, target};

#[derive(Deserialize)]
struct Reply {
    reason: String,
    score: Option<f64>,
    #[serde(default)]
    cannot_tell: bool,
}

impl Panel<'_> {
    /// `None` for any other kind of check.
    pub fn rubric(&mut self, check: &Check, trial: &Trial<'_>) -> Option<(Grader, Outcome)> {
        let Rule::Rubric(rubric) = &check.rule else {
            return None;
        };
        let dossier = match self.gather(rubric, check, trial) {
            Ok(dossier) => dossier,
            Err(obstacle) => return Some((Grader::Code, obstacle.into())),
        };
        let question = question(rubric, &dossier, trial);
        let (seats, is_pass_or_fail) = match rubric.method {
            RubricMethod::Majority(votes) => (votes.max(self.judge.votes).max(1), true),
            _ => (self.judge.votes.max(1), false),
        };
        // Votes that cannot change the result are worth paying for only to measure agreement.
        let may_stop_early = self.judge.votes <= 1;
        let mut ballots = Vec::new();
        for _ in 0..seats {
            let ballot = self.ask_until(&question, |answer| {
                read(answer, is_pass_or_fail, check, &dossier)
            });
            let is_hopeless = ballot.as_ref().is_err_and(|fault| !is_unusable(fault));
            ballots.push(ballot);
            if is_hopeless || may_stop_early && majority(&ballots, seats).is_some() {
                break;
            }
        }
        Some(self.tally(&ballots, seats))
    }

    fn gather(
        &self,
        rubric: &Rubric,
        check: &Check,
        trial: &Trial<'_>,
    ) -> Result<JudgeInput, CheckError> {
        let view = View::of(check, &rubric.prompt, trial.skills);
        let mask = view
            .mask(trial)
            .map_err(|fault| CheckError::Broken(fault.detail))?;
        let mut dossier = JudgeInput::default();
        if view == View::Informed {
            dossier.add_skills(trial.skills);
        }
        let explored = exploration(rubric, trial);
        let is_explored = |path| {
            explored
                .as_ref()
                .is_some_and(|it| it.reference.as_ref() == Some(path))
        };
        for path in references(rubric).filter(|path| !is_explored(*path)) {
            self.add_reference(&mut dossier, path, rubric)?;
        }
        let shows = |wanted: fn(&Material) -> bool| rubric.material.iter().any(wanted);
        let shows_no_work = !shows(|material| !matches!(material, Material::Reference(_)));
        let shows_dialog = shows(|material| matches!(material, Material::Dialog));
        let shows_trace = shows(|material| matches!(material, Material::Output(Target::Trace)));
        let shows_calls = shows(|material| matches!(material, Material::ToolCalls));
        let shows_reply = shows(|material| matches!(material, Material::Output(Target::Reply)));
        // A judge that is shown none of the work could only guess.
        let needs_something = shows_no_work && explored.is_none();

        if shows_dialog || needs_something {
            dossier.add(blocks::TASK, &mask.data(&trial.case.prompt), TEXT_BYTES);
        }
        match (shows_trace || shows_dialog, shows_trace || shows_calls) {
            (true, true) => dossier.add_steps(trial.transcript, Steps::All, &mask),
            (true, false) => dossier.add_steps(trial.transcript, Steps::Messages, &mask),
            (false, true) => dossier.add_steps(trial.transcript, Steps::ToolCalls, &mask),
            (false, false) => {}
        }
        if shows_reply || shows_dialog || shows_trace || needs_something {
            dossier.add_reply(trial.transcript, &mask);
        }
        self.add_outputs(&mut dossier, rubric, trial, &mask)?;
        Ok(dossier)
    }

    fn add_outputs(
        &self,
        dossier: &mut JudgeInput,
        rubric: &Rubric,
        trial: &Trial<'_>,
        mask: &Mask,
    ) -> Result<(), CheckError> {
        let folder = Folder::open(trial.workspace)?;
        let mut paths = Vec::new();
        for material in &rubric.material {
            let found = match material {
                Material::Output(Target::File(pattern)) => {
                    folder.find_one(pattern).map(|path| vec![path])
                }
                Material::Output(Target::AnyFile(pattern)) => folder.find_some(pattern),
                Material::Output(Target::CreatedFiles) => {
                    dossier.add(
                        "files that the agent created",
                        &target::created(trial.artifacts).join("\n"),
                        TEXT_BYTES,
                    );
                    continue;
                }
                Material::Output(Target::MockCalls(tools)) => {
                    let calls = mask.data(&target::mock_calls(trial.transcript, tools));
                    dossier.add("calls to mocked tools", &calls, TEXT_BYTES);
                    continue;
                }
                _ => continue,
            };
            match found {
                Ok(found) => paths.extend(found),
                // A score can give credit for the rest, but a pass cannot.
                Err(CheckError::Fails(reason))
                    if !matches!(rubric.method, RubricMethod::Majority(_)) =>
                {
                    dossier.add("a file that the rubric asks for", &reason, TEXT_BYTES);
                }
                Err(obstacle) => return Err(obstacle),
            }
        }
        let files = FileSet {
            folder: &folder,
            paths: &paths,
            noun: "file",
            max_chars: rubric.max_file_chars,
        };
        dossier.add_files(&files, mask, self.judge.pdf_reader);
        Ok(())
    }

    fn add_reference(
        &self,
        dossier: &mut JudgeInput,
        path: &Path,
        rubric: &Rubric,
    ) -> Result<(), CheckError> {
        let missing = |error| {
            CheckError::Broken(format!(
                "the reference {} cannot be read: {error}",
                path.display()
            ))
        };
        let real = path.canonicalize().map_err(missing)?;
        let (folder, paths) = match (real.parent(), real.file_name()) {
            (Some(parent), Some(name)) if !real.is_dir() => (
                Folder::open(parent)?,
                vec![name.to_string_lossy().into_owned()],
            ),
            _ => {
                let folder = Folder::open(&real)?;
                let paths = folder.find("**", Wanted::Files)?;
                (folder, paths)
            }
        };
        let files = FileSet {
            folder: &folder,
            paths: &paths,
            noun: "reference",
            max_chars: rubric.max_file_chars,
        };
        dossier.add_files(&files, &Mask::default(), self.judge.pdf_reader);
        Ok(())
    }
}

fn references(rubric: &Rubric) -> impl Iterator<Item = &PathBuf> {
    rubric
        .material
        .iter()
        .filter_map(|material| match material {
            Material::Reference(path) => Some(path),
            _ => None,
        })
}

fn exploration(rubric: &Rubric, trial: &Trial<'_>) -> Option<Exploration> {
    let RubricMethod::Explore {
        max_turns,
        timeout_seconds,
    } = rubric.method
    else {
        return None;
    };
    Some(Exploration {
        folder: trial.workspace.to_owned(),
        reference: references(rubric)
            .find(|path| trial.case.workspace.reference.as_ref() == Some(path))
            .cloned(),
        max_turns,
        timeout: Duration::from_secs(timeout_seconds),
    })
}

fn question(rubric: &Rubric, dossier: &JudgeInput, trial: &Trial<'_>) -> Question {
    let scoring = include_str!("prompts/rubric_score.txt");
    let role = match rubric.method {
        RubricMethod::Score => scoring.to_owned(),
        RubricMethod::Majority(_) => include_str!("prompts/rubric_verdict.txt").to_owned(),
        RubricMethod::Explore { .. } => {
            format!("{scoring}\n{}", include_str!("prompts/explore.txt"))
        }
    };
    Question {
        system: system_prompt(&role),
        prompt: blocks::write(blocks::RUBRIC, &rubric.prompt) + &dossier.text(),
        images: dossier.images.clone(),
        schema: object_schema(json!({
            "reason": {"type": "string"},
            "score": {"type": "number"},
            "cannot_tell": {"type": "boolean"},
        })),
        model: rubric.model.clone(),
        explore: exploration(rubric, trial),
    }
}

fn read(answer: Value, is_pass_or_fail: bool, check: &Check, dossier: &JudgeInput) -> Ballot {
    let reply: Reply = serde_json::from_value(answer).map_err(malformed)?;
    if reply.cannot_tell {
        return Err(dossier.cannot_tell(&reply.reason));
    }
    // Clamping would turn "3 out of 10" into full marks.
    let score = reply.score.filter(|score| (0.0..=1.0).contains(score));
    let score = score.ok_or_else(|| unusable("the judge gave no score from 0 to 1"))?;
    if is_pass_or_fail && score.fract() != 0.0 {
        return Err(unusable("the judge's score was neither 0 nor 1"));
    }
    Ok(Vote {
        held: score >= check.pass_threshold,
        score,
        evidence: evidence(&reply.reason)?,
    })
}
