//! A trial to arrange, a real shell and a scripted model.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skilltrial_core::rule::{self, Stdout};
use skilltrial_core::{
    Activation, Artifact, Case, Cause, Change, Check, Ending, Outcome, Pattern, Rule, Skill,
    Source, Spend, Step, ToolCall, ToolStatus, Transcript, Unmeasured,
};
use skilltrial_grade::script::{self, ScriptedVerdict};
use skilltrial_grade::{Graded, Judge, Trial, grade};
use skilltrial_models::{Answer, Model, Question, Shell, ShellCommand, ShellOutput};
use tempfile::TempDir;

pub const SKILL_DIR: &str = "/agent/installed/pdf-forms";
pub const SKILL_TEXT: &str = "Always flatten the form last.";

pub struct Scene {
    pub case: Case,
    pub transcript: Transcript,
    pub workspace: TempDir,
    pub artifacts: Vec<Artifact>,
    pub skills: Vec<Arc<Skill>>,
    /// What the shell answers, instead of running the command.
    pub shell_result: Option<Result<ShellOutput, Unmeasured>>,
    pub votes: u32,
    pub pdf_reader: Vec<OsString>,
}

impl Scene {
    pub fn new() -> Self {
        Self {
            case: Case {
                id: "form".into(),
                prompt: "Fill in the tax form.".into(),
                expected_output: None,
                workspace: Arc::default(),
                checks: Vec::new(),
                user: None,
                stratum: String::new(),
                source: Source::file("evals.json"),
            },
            transcript: Transcript::empty(Ending::Completed),
            workspace: TempDir::new().unwrap(),
            artifacts: Vec::new(),
            skills: vec![skill("pdf-forms", "/author/pdf-forms")],
            shell_result: None,
            votes: 1,
            pdf_reader: Vec::new(),
        }
    }

    /// A file that was there before the agent.
    pub fn given(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.workspace.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn wrote(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.given(path, content).changed(path, Change::Created)
    }

    pub fn changed(mut self, path: &str, change: Change) -> Self {
        let bytes =
            fs::metadata(self.workspace.path().join(path)).map_or(0, |metadata| metadata.len());
        self.artifacts.push(Artifact {
            path: path.into(),
            change,
            bytes,
            not_kept: None,
        });
        self
    }

    pub fn prepared_by(self, script: &str) -> Self {
        assert_eq!(run_in(self.workspace.path(), script).exit_code, Some(0));
        self
    }

    /// Each call takes a turn of its own.
    pub fn called(mut self, name: &str, input: Value, status: ToolStatus) -> Self {
        self.transcript.turns += 1;
        self.transcript.steps.push(Step::Tool(ToolCall {
            turn: self.transcript.turns,
            name: name.into(),
            input,
            output: String::new(),
            status,
            duration_ms: None,
            in_subagent: false,
        }));
        self
    }

    pub fn ran(self, command: &str) -> Self {
        self.called("Bash", json!({"command": command}), ToolStatus::Ok)
    }

    pub fn loaded(self, skill: &str) -> Self {
        let mut scene = self.called("Skill", json!({"skill": skill}), ToolStatus::Ok);
        let turn = scene.transcript.turns;
        scene.transcript.activations.push(Activation {
            skill: skill.into(),
            turn,
            explicit: false,
        });
        scene
    }

    /// In the turn of the next call.
    pub fn said(mut self, text: &str) -> Self {
        self.transcript.steps.push(Step::Message {
            turn: self.transcript.turns + 1,
            text: text.into(),
        });
        self
    }

    pub fn replied(mut self, text: &str) -> Self {
        self.transcript.final_reply = text.into();
        self.said(text)
    }

    pub fn ended(mut self, ending: Ending) -> Self {
        self.transcript.ending = ending;
        self
    }

    pub fn judge<'a>(&'a self, model: &'a Scripted) -> Judge<'a> {
        Judge {
            model,
            votes: self.votes,
            pdf_reader: &self.pdf_reader,
        }
    }

    pub fn grade_all(&self, checks: Vec<Check>, model: Option<&Scripted>) -> Graded {
        grade(&Trial {
            renderer: &skilltrial_grade::NoRenderer,
            case: &Case {
                checks,
                ..self.case.clone()
            },
            transcript: &self.transcript,
            workspace: self.workspace.path(),
            artifacts: &self.artifacts,
            skills: &self.skills,
            skill_dirs: &[SKILL_DIR.to_owned()],
            shell: self,
            judge: model.map(|model| self.judge(model)),
        })
    }

    pub fn grade(&self, check: Check) -> Outcome {
        self.grade_all(vec![check], None).grades.remove(0).outcome
    }

    pub fn judged(&self, check: Check, model: &Scripted) -> Outcome {
        self.grade_all(vec![check], Some(model))
            .grades
            .remove(0)
            .outcome
    }

    /// The one request that judging this check makes.
    pub fn request_for(&self, check: Check) -> Question {
        let model = Scripted::approving();
        self.judged(check, &model);
        let [question] = model.questions().try_into().unwrap();
        question
    }

    /// The second request, to a judge that has asked for the steps.
    pub fn request_with_steps_for(&self, check: Check) -> Question {
        let model =
            Scripted::replying([needs_steps(), script::statements_reply([verdict(true, "")])]);
        self.judged(check, &model);
        let [_, question] = model.questions().try_into().unwrap();
        question
    }
}

pub fn needs_steps() -> Value {
    json!({"verdicts": [{"statement": 1, "quote": "", "reason": "It is about a step.", "verdict": "needs_steps"}]})
}

impl Shell for Scene {
    fn run(&self, command: &ShellCommand<'_>) -> Result<ShellOutput, Unmeasured> {
        self.shell_result
            .clone()
            .unwrap_or_else(|| Ok(run_in(self.workspace.path(), command.script)))
    }
}

fn run_in(folder: &Path, script: &str) -> ShellOutput {
    let output = Command::new("/bin/sh")
        .args(["-c", script])
        .env("LC_ALL", "C")
        .current_dir(folder)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    ShellOutput {
        exit_code: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

type Reply = Result<Value, Unmeasured>;
type Script = dyn Fn(usize, &Question) -> Reply + Send + Sync;

pub struct Scripted {
    script: Box<Script>,
    questions: Mutex<Vec<Question>>,
}

impl Scripted {
    /// The script gets the number of earlier requests.
    pub fn new(script: impl Fn(usize, &Question) -> Reply + Send + Sync + 'static) -> Self {
        Self {
            script: Box::new(script),
            questions: Mutex::default(),
        }
    }

    /// The last reply repeats.
    pub fn replying(replies: impl IntoIterator<Item = Value>) -> Self {
        let replies = Vec::from_iter(replies);
        Self::new(move |earlier, _| Ok(replies[earlier.min(replies.len() - 1)].clone()))
    }

    pub fn failing(cause: Cause) -> Self {
        Self::new(move |_, _| Err(Unmeasured::new(cause, "scripted fault")))
    }

    pub fn approving() -> Self {
        Self::new(|_, question| {
            Ok(match script::statements(&question.prompt) {
                Some(asked) => {
                    script::statements_reply(asked.statements.iter().map(|_| verdict(true, "")))
                }
                None => script::rubric_reply(1.0, "Fine."),
            })
        })
    }

    pub fn questions(&self) -> Vec<Question> {
        self.questions.lock().unwrap().clone()
    }
}

impl Model for Scripted {
    fn ask(&self, question: &Question) -> Answer {
        let mut questions = self.questions.lock().unwrap();
        let value = (self.script)(questions.len(), question);
        questions.push(question.clone());
        Answer {
            value,
            model: "judge-1".into(),
            spend: Spend {
                requests: 1,
                ..Spend::NOTHING
            },
            retry_after: None,
        }
    }
}

pub fn skill(name: &str, dir: impl AsRef<Path>) -> Arc<Skill> {
    Arc::new(Skill {
        name: name.into(),
        description: "Fills in forms.".into(),
        form: skilltrial_core::Form::Skill,
        dir: dir.as_ref().into(),
        text: SKILL_TEXT.into(),
        model_invocable: true,
        path_gated: false,
        allowed_tools: Vec::new(),
        disallowed_tools: Vec::new(),
        has_hooks: false,
        source: Source::file("SKILL.md"),
    })
}

pub fn check(rule: Rule) -> Check {
    Check::new("a check", rule, Source::file("evals.json"))
}

pub fn statement(text: &str) -> Check {
    check(Rule::Statement {
        text: text.into(),
        guidance: None,
    })
}

pub fn command(command: &str, exit_code: i32, stdout: Stdout) -> Check {
    check(Rule::Command(Box::new(rule::Command {
        command: command.into(),
        timeout_seconds: 30,
        exit_code,
        stdout,
    })))
}

pub fn verdict(passed: bool, quote: &str) -> ScriptedVerdict {
    ScriptedVerdict {
        passed,
        quote: quote.into(),
        reason: if passed {
            "It holds."
        } else {
            "It does not hold."
        }
        .into(),
    }
}

pub fn pattern(text: &str) -> Pattern {
    Pattern::new(text, text).unwrap()
}

/// A pattern, and a text on which it gives up.
pub fn runaway() -> (Pattern, String) {
    (pattern(r"^(a|aa|(?=a)a)*\1b"), "a".repeat(60))
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

#[track_caller]
pub fn assert_scored(outcome: Outcome, expected: f64, words: &str) {
    let fits = matches!(&outcome, Outcome::Scored { score, evidence, .. }
        if (score.get() - expected).abs() < 1e-9 && evidence.contains(words));
    assert!(fits, "expected {expected} with {words:?}, got {outcome:?}");
}

#[track_caller]
pub fn assert_unmeasured(outcome: Outcome, cause: Cause, words: &str) {
    let fits = matches!(&outcome, Outcome::Unmeasured(why) if why.cause == cause && why.detail.contains(words));
    assert!(fits, "expected {cause:?} with {words:?}, got {outcome:?}");
}

#[track_caller]
pub fn assert_shows(text: &str, shown: &[&str], hidden: &[&str]) {
    for part in shown {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in hidden {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

pub fn label(outcome: Outcome) -> Option<String> {
    match outcome {
        Outcome::Scored { observed_label, .. } => observed_label,
        _ => None,
    }
}
