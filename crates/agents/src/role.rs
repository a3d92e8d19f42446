//! Lets any agent serve a model role, such as the judge, so that a subscription needs no API key.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use skilltrial_core::{AgentSettings, Cancel, Cause, Ending, Isolation, Unmeasured};
use skilltrial_models::{Answer, Exploration, Model, Question};

use crate::{Agent, AgentOutput, AgentRequest, Area, Flow, Grants, Host, Policy, Sandbox, files};

const TIMEOUT: Duration = Duration::from_secs(300);
/// Room for an answer that misses the schema to be put right.
const TURNS: u32 = 4;

pub struct AgentModel<'a> {
    pub agent: Arc<dyn Agent>,
    pub host: &'a Host,
    pub policy: Policy,
    pub model: Option<String>,
    pub cancel: Cancel,
}

impl Model for AgentModel<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let model = question.model.as_deref().or(self.model.as_deref());
        let ran = self.run(question, model).unwrap_or_else(|error| {
            AgentOutput::failed(Unmeasured::new(Cause::SetupFailed, error.to_string()))
        });
        let value = match (ran.answer, ran.transcript.ending) {
            (Some(answer), _) => Ok(answer),
            (None, Ending::Fault(fault)) => Err(fault),
            (None, Ending::TimedOut) => {
                Err(Unmeasured::new(Cause::Stalled, "the model ran out of time"))
            }
            (None, _) => Err(Unmeasured::new(
                Cause::JudgeUnusable,
                "the model gave no structured answer",
            )),
        };
        let model = ran
            .transcript
            .model
            .or(model.map(String::from))
            .unwrap_or_else(|| "unknown".to_owned());
        Answer {
            value,
            model,
            spend: ran.transcript.spend,
            retry_after: ran.retry_after,
        }
    }
}

impl AgentModel<'_> {
    fn run(&self, question: &Question, model: Option<&str>) -> io::Result<AgentOutput> {
        let sandbox = Sandbox::new(self.host, self.policy.clone())?;
        let explore = question.explore.as_ref();
        let grants = match explore {
            None => Grants::only(&[]),
            Some(_) if self.policy.isolation == Isolation::TemporaryFolder => {
                Grants::only(&["Read", "Glob", "Grep"])
            }
            Some(_) => Grants::only(&["Read", "Glob", "Grep", "Bash"]),
        };
        if let Some(explore) = explore {
            copy_for_exploring(explore, &sandbox.outside(Area::Workspace))?;
        }
        let settings = AgentSettings {
            system_prompt: Some(question.system.clone()),
            replace_system_prompt: true,
            ..AgentSettings::default()
        };
        let brief = AgentRequest {
            prompt: &question.prompt,
            images: &question.images,
            model,
            settings: &settings,
            grants: &grants,
            skills: &[],
            max_turns: Some(explore.map_or(TURNS, |explore| explore.max_turns)),
            timeout: explore.map_or(TIMEOUT, |explore| explore.timeout),
            budget: None,
            stop_after: None,
            answer_schema: Some(&question.schema),
            user: None,
            cancel: &self.cancel,
        };
        Ok(self.agent.run(&brief, &sandbox, &mut |_| Flow::Continue))
    }
}

fn copy_for_exploring(explore: &Exploration, workspace: &Path) -> io::Result<()> {
    // These would configure the judge, or pose as the author's reference.
    let steers_the_judge = |path: &Path| {
        path == Path::new("_reference")
            || [".claude", ".gemini", ".mcp.json"]
                .iter()
                .any(|name| path.ends_with(name))
    };
    files::copy_into(workspace, Path::new(""), &explore.folder, |path| {
        !steers_the_judge(path)
    })?;
    let Some(reference) = &explore.reference else {
        return Ok(());
    };
    let name = reference
        .file_name()
        .filter(|_| reference.is_file())
        .unwrap_or_default();
    files::copy_into(
        workspace,
        &Path::new("_reference").join(name),
        reference,
        |_| true,
    )
}
