//! Lets any agent serve a model role, such as the judge, so that a subscription needs no API key.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{AgentSettings, Cancel, Cause, Ending, Isolation, Prices, Unmeasured};
use skilltrial_files as files;
use skilltrial_models::{Answer, Exploration, Model, Question, last_object};

use crate::{
    Agent, AgentOutput, AgentRequest, Area, Capability, Flow, Grants, Host, Policy, Sandbox, wire,
};

const TIMEOUT: Duration = Duration::from_secs(300);
/// This leaves room for an answer that misses the schema to be put right.
pub(crate) const ANSWER_TURNS: u32 = 4;
/// Where an exploring judge finds the author's reference, in its workspace.
const REFERENCE: &str = "_reference";

pub struct AgentModel<'a> {
    pub agent: Arc<dyn Agent>,
    pub host: &'a Host,
    pub policy: Policy,
    pub model: Option<String>,
    pub prices: Arc<Prices>,
    pub cancel: Cancel,
}

impl Model for AgentModel<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let model = question.model.as_deref().or(self.model.as_deref());
        let output = self.run(question, model).unwrap_or_else(|error| {
            AgentOutput::failed(Unmeasured::new(Cause::SetupFailed, error.to_string()))
        });
        let transcript = output.transcript;
        let model = transcript.model.as_deref().or(model).unwrap_or("unknown");
        Answer {
            value: output
                .answer
                .ok_or_else(|| why_no_answer(transcript.ending)),
            model: model.to_owned(),
            spend: transcript.spend,
            retry_after: output.retry_after,
        }
    }
}

impl AgentModel<'_> {
    fn run(&self, question: &Question, model: Option<&str>) -> io::Result<AgentOutput> {
        // Such an agent skips an image in silence, so the asker has to be told.
        let spec = self.agent.spec();
        if !question.images.is_empty() && !spec.supports(Capability::Images) {
            let detail = format!("{} takes no images", spec.kind);
            let fault = Unmeasured::new(Cause::RequestRejected, detail);
            return Ok(AgentOutput::failed(fault));
        }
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
        let request = AgentRequest {
            prompt: &question.prompt,
            images: &question.images,
            model,
            settings: &settings,
            grants: &grants,
            skills: &[],
            max_turns: Some(explore.map_or(ANSWER_TURNS, |explore| explore.max_turns)),
            timeout: explore.map_or(TIMEOUT, |explore| explore.timeout),
            cost_limit: None,
            prices: &self.prices,
            on_first_reply: None,
            stop_after: None,
            answer_schema: Some(&question.schema),
            user: None,
            cancel: &self.cancel,
        };
        Ok(self.agent.run(&request, &sandbox, &mut |_| Flow::Continue))
    }
}

/// The answer that a model wrote as text, if there is a whole one.
pub(crate) fn answer_in(reply: &str, schema: &Value) -> Option<Value> {
    let required: Vec<String> = wire::read(&schema["required"]);
    let keys: Vec<&str> = required.iter().map(String::as_str).collect();
    last_object(reply, &keys)
}

fn why_no_answer(ending: Ending) -> Unmeasured {
    match ending {
        Ending::Fault(fault) => fault,
        Ending::TimedOut => Unmeasured::new(Cause::Stalled, "the model ran out of time"),
        _ => Unmeasured::new(Cause::JudgeUnusable, "the model gave no structured answer"),
    }
}

fn copy_for_exploring(explore: &Exploration, workspace: &Path) -> io::Result<()> {
    let is_copied = |path: &Path| !steers_the_judge(path);
    files::copy_into(workspace, Path::new(""), &explore.folder, is_copied)?;
    let Some(reference) = &explore.reference else {
        return Ok(());
    };
    let mut place = PathBuf::from(REFERENCE);
    if reference.is_file() {
        place.extend(reference.file_name());
    }
    files::copy_into(workspace, &place, reference, |_| true)
}

/// Whether a file of the work would configure the judge, or pose as the author's reference.
fn steers_the_judge(path: &Path) -> bool {
    let configuration = [
        ".agents",
        ".claude",
        ".codex",
        ".gemini",
        ".mcp.json",
        ".opencode",
        "opencode.json",
    ];
    path == Path::new(REFERENCE) || configuration.iter().any(|name| path.ends_with(name))
}
