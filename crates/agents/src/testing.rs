//! What this crate's tests need in order to make a request without a sandbox.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use skilltrial_core::{AgentSettings, Cancel, Form, Skill, Source, Transcript, Unmeasured};

use crate::{AgentRequest, Grants, Inquiry, Installed, Respondent};

pub const SKILL: &str = "invoice-chaser";

/// Owns what a request borrows, with one installed skill.
pub struct Fixture {
    skills: [Installed; 1],
    settings: AgentSettings,
    grants: Grants,
    cancel: Cancel,
}

impl Fixture {
    pub fn new(skill_text: &str) -> Self {
        let dir = Path::new("/sandbox/shared/skills").join(SKILL);
        let skill = Skill {
            name: SKILL.into(),
            description: String::new(),
            form: Form::Skill,
            dir: dir.clone(),
            text: skill_text.into(),
            model_invocable: true,
            path_gated: false,
            allowed_tools: Vec::new(),
            disallowed_tools: Vec::new(),
            has_hooks: false,
            source: Source::file(dir.join("SKILL.md")),
        };
        Self {
            skills: [Installed {
                skill: Arc::new(skill),
                folder: SKILL.into(),
                plugin: None,
                dir,
                has_hooks: false,
            }],
            settings: AgentSettings::default(),
            grants: Grants::only(&[]),
            cancel: Cancel::default(),
        }
    }

    pub fn request(&self) -> AgentRequest<'_> {
        AgentRequest {
            prompt: "",
            images: &[],
            model: None,
            settings: &self.settings,
            grants: &self.grants,
            skills: &self.skills,
            max_turns: None,
            timeout: Duration::from_secs(600),
            cost_limit: None,
            prices: const { &skilltrial_core::Prices::NONE },
            on_first_reply: None,
            stop_after: None,
            answer_schema: None,
            user: None,
            cancel: &self.cancel,
        }
    }
}

/// Sends these messages in order, and answers no question.
pub struct ScriptedUser(RefCell<VecDeque<String>>);

impl ScriptedUser {
    pub fn new(replies: Vec<String>) -> Self {
        Self(RefCell::new(replies.into()))
    }
}

impl Respondent for ScriptedUser {
    fn reply(&self, _: &Transcript) -> Result<Option<String>, Unmeasured> {
        Ok(self.0.borrow_mut().pop_front())
    }

    fn answer(&self, _: &Transcript, _: &Inquiry) -> Result<Option<String>, Unmeasured> {
        Ok(None)
    }
}
