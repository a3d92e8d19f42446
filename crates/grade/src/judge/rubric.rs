//! A score by the author's own prompt, on the material that the author chose.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::rule::{Material, Rubric, RubricMethod, Target};
use skilltrial_core::{Check, Grader, Outcome};
use skilltrial_models::{Exploration, Question};

use super::blinding::Blinding;
use super::blocks;
use super::files::FileSet;
use super::input::JudgeInput;
use super::mask::Mask;
use super::reply::{evidence, is_unusable, malformed, object_schema, unusable};
use super::session::{JudgeSession, system_prompt};
use super::trial_parts::{StepFilter, TEXT_BYTES};
use super::votes::{Vote, VoteResult, majority};
use crate::check_error::CheckError;
use crate::folder::{EntryKind, Folder};
use crate::target;
use crate::trial::Trial;

#[derive(Deserialize)]
struct RubricReply {
    reason: String,
    score: Option<f64>,
    #[serde(default)]
    cannot_tell: bool,
}

impl JudgeSession<'_> {
    /// Scores a `check` whose rule is this rubric.
    pub fn grade_rubric(
        &mut self,
        rubric: &Rubric,
        check: &Check,
        trial: &Trial<'_>,
    ) -> (Grader, Outcome) {
        let input = match self.rubric_input(rubric, check, trial) {
            Ok(input) => input,
            Err(error) => return (Grader::Code, error.into()),
        };
        let question = question(rubric, &input, trial);
        let vote_count = vote_count(rubric, self.judge.votes);
        // Votes that cannot change the result are worth paying for only to measure agreement.
        let may_stop_early = self.judge.votes <= 1;
        let mut votes = Vec::new();
        for _ in 0..vote_count {
            let vote = self.ask_until(&question, |answer| read(answer, rubric, check, &input));
            let cannot_ask_again = vote.as_ref().is_err_and(|fault| !is_unusable(fault));
            votes.push(vote);
            if cannot_ask_again || (may_stop_early && majority(&votes, vote_count).is_some()) {
                break;
            }
        }
        self.tally(&votes, vote_count, !input.may_tell_the_arm)
    }

    fn rubric_input(
        &self,
        rubric: &Rubric,
        check: &Check,
        trial: &Trial<'_>,
    ) -> Result<JudgeInput, CheckError> {
        let blinding = Blinding::of(check, &rubric.prompt, trial.skills);
        let mask = blinding
            .mask(trial)
            .map_err(|fault| CheckError::Broken(fault.detail))?;
        let mut input = JudgeInput::default();
        if blinding == Blinding::Informed {
            input.add_skills(trial.skills);
        }
        let explored = exploration(rubric, trial);
        input.may_tell_the_arm = blinding == Blinding::Informed || explored.is_some();

        let explorable = explored.as_ref().and_then(|it| it.reference.as_deref());
        for path in rubric.references() {
            if explorable != Some(path) {
                self.add_reference(&mut input, path, rubric)?;
            }
        }
        let shows = |wanted: fn(&Material) -> bool| rubric.material.iter().any(wanted);
        let shows_no_work = !shows(|material| !matches!(material, Material::Reference(_)));
        let shows_dialog = shows(|material| matches!(material, Material::Dialog));
        let shows_trace = shows(|material| matches!(material, Material::Output(Target::Trace)));
        let shows_calls = shows(|material| matches!(material, Material::ToolCalls));
        let shows_reply = shows(|material| matches!(material, Material::Output(Target::Reply)));
        // A judge that is shown none of the work could only guess, so it gets the task and reply.
        let shows_default = shows_no_work && explored.is_none();

        if shows_dialog || shows_default {
            input.add(blocks::TASK, &mask.data(&trial.case.prompt), TEXT_BYTES);
        }
        match (shows_trace || shows_dialog, shows_trace || shows_calls) {
            (true, true) => input.add_steps(trial.transcript, StepFilter::All, &mask),
            (true, false) => input.add_steps(trial.transcript, StepFilter::Messages, &mask),
            (false, true) => input.add_steps(trial.transcript, StepFilter::ToolCalls, &mask),
            (false, false) => {}
        }
        if shows_reply || shows_dialog || shows_trace || shows_default {
            input.add_reply(trial.transcript, &mask);
        }
        self.add_outputs(&mut input, rubric, trial, &mask)?;
        Ok(input)
    }

    fn add_outputs(
        &self,
        input: &mut JudgeInput,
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
                    input.add(
                        "files that the agent created",
                        &target::created(trial.artifacts).join("\n"),
                        TEXT_BYTES,
                    );
                    continue;
                }
                Material::Output(Target::MockCalls(tools)) => {
                    let calls = mask.data(&target::mock_calls(trial.transcript, tools));
                    input.add("calls to mocked tools", &calls, TEXT_BYTES);
                    continue;
                }
                Material::Artifacts => {
                    let pdf_reader = self.judge.pdf_reader;
                    input.add_artifacts(
                        trial.workspace,
                        trial.artifacts,
                        trial.renderer,
                        mask,
                        pdf_reader,
                    );
                    continue;
                }
                // These are shown with the conversation, or before it.
                Material::Output(Target::Reply | Target::Trace)
                | Material::ToolCalls
                | Material::Dialog
                | Material::Reference(_) => continue,
            };
            match found {
                Ok(found) => paths.extend(found),
                // A score can give credit for the rest, but a pass cannot.
                Err(CheckError::Fails(reason))
                    if !matches!(rubric.method, RubricMethod::Majority(_)) =>
                {
                    input.add("a file that the rubric asks for", &reason, TEXT_BYTES);
                }
                Err(error) => return Err(error),
            }
        }
        let files = FileSet {
            folder: &folder,
            paths: &paths,
            noun: "file",
            renderer: Some(trial.renderer),
            max_chars: rubric.max_file_chars,
        };
        input.add_files(&files, mask, self.judge.pdf_reader);
        Ok(())
    }

    fn add_reference(
        &self,
        input: &mut JudgeInput,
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
                let paths = folder.find("**", EntryKind::Files)?;
                (folder, paths)
            }
        };
        let files = FileSet {
            folder: &folder,
            paths: &paths,
            noun: "reference",
            renderer: None,
            max_chars: rubric.max_file_chars,
        };
        input.add_files(&files, &Mask::default(), self.judge.pdf_reader);
        Ok(())
    }
}

/// How often the rubric is put to a judge that votes this often on any other check.
pub fn vote_count(rubric: &Rubric, judges_votes: u32) -> u32 {
    let own_votes = match rubric.method {
        RubricMethod::Majority(votes) => votes,
        RubricMethod::Score | RubricMethod::Explore { .. } => 1,
    };
    own_votes.max(judges_votes).max(1)
}

fn exploration(rubric: &Rubric, trial: &Trial<'_>) -> Option<Exploration> {
    let RubricMethod::Explore {
        max_turns,
        timeout_seconds,
    } = rubric.method
    else {
        return None;
    };
    let reference = trial.case.workspace.reference.clone();
    Some(Exploration {
        folder: trial.workspace.to_owned(),
        reference: reference.filter(|path| rubric.references().contains(&path.as_path())),
        max_turns,
        timeout: Duration::from_secs(timeout_seconds),
    })
}

fn question(rubric: &Rubric, input: &JudgeInput, trial: &Trial<'_>) -> Question {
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
        prompt: blocks::write(blocks::RUBRIC, &rubric.prompt) + &input.text(),
        images: input.images.clone(),
        schema: object_schema(json!({
            "reason": {"type": "string"},
            "score": {"type": "number"},
            "cannot_tell": {"type": "boolean"},
        })),
        model: rubric.model.clone(),
        explore: exploration(rubric, trial),
    }
}

fn read(answer: Value, rubric: &Rubric, check: &Check, input: &JudgeInput) -> VoteResult {
    let reply: RubricReply = serde_json::from_value(answer).map_err(malformed)?;
    if reply.cannot_tell {
        return Err(input.cannot_tell(&reply.reason));
    }
    // Clamping would turn "3 out of 10" into full marks.
    let score = reply.score.filter(|score| (0.0..=1.0).contains(score));
    let score = score.ok_or_else(|| unusable("the judge gave no score from 0 to 1"))?;
    let is_pass_or_fail = matches!(rubric.method, RubricMethod::Majority(_));
    if is_pass_or_fail && score.fract() != 0.0 {
        return Err(unusable("the judge's score was neither 0 nor 1"));
    }
    Ok(Vote {
        held: score >= check.pass_threshold,
        score,
        evidence: evidence(&reply.reason)?,
    })
}
