//! Works out which skill or sub-agent Claude Code means by a name.

use std::collections::HashSet;
use std::path::Path;

use skilltrial_core::{Form, LoadedSkill, SlashCommand};

use super::wire::ToolUse;
use crate::{AgentRequest, Installed};

pub(super) struct SkillNames<'a> {
    request: AgentRequest<'a>,
    /// The commands and skills that the session has, by the name that calls them.
    commands: HashSet<String>,
}

impl<'a> SkillNames<'a> {
    pub fn new(request: &AgentRequest<'a>) -> Self {
        Self {
            request: *request,
            commands: HashSet::new(),
        }
    }

    pub fn add_commands(&mut self, names: Vec<String>) {
        self.commands.extend(names);
    }

    pub fn main_agent(&self) -> Option<LoadedSkill> {
        Some(loaded(MainAgent::of(&self.request)?.subagent))
    }

    /// What a call loads if it succeeds.
    pub fn loaded_by(&self, call: &ToolUse) -> Option<LoadedSkill> {
        match call.name.as_str() {
            "Skill" => Some(self.skill(call.input["skill"].as_str()?)),
            "Agent" | "Task" => self.subagent(call.input["subagent_type"].as_str()?),
            _ => None,
        }
    }

    /// The skill that the prompt calls as `/name`, from Claude Code's replay of the prompt.
    pub fn called_in(&self, replayed: &str) -> Option<LoadedSkill> {
        // Any other prompt could hold these tags as its own text.
        SlashCommand::parse(self.request.prompt)?;
        let (_, rest) = replayed.split_once("<command-name>")?;
        let (called, _) = rest.split_once("</command-name>")?;
        Some(self.skill(called))
    }

    /// The skill that the prompt calls as `/name`, if it runs in a fork with this id.
    pub fn called_in_fork(&self, fork_id: &str) -> Option<LoadedSkill> {
        Some(self.skill(fork_id.strip_prefix("forked-command-")?))
    }

    /// The name of the skill, if it is one of the installed ones.
    pub fn installed_name(&self, skill: &LoadedSkill) -> Option<String> {
        let mut skills = installed(&self.request, Form::Skill);
        let found = skills.find(|installed| *skill == installed.skill.name)?;
        Some(found.skill.name.clone())
    }

    /// Whether the text is the body of an installed skill, which starts by naming its folder.
    pub fn is_installed_body(&self, text: &str) -> bool {
        let first_line = text.lines().next().unwrap_or_default();
        let Some(folder) = first_line.strip_prefix("Base directory for this skill: ") else {
            return false;
        };
        let folder = Path::new(folder);
        installed(&self.request, Form::Skill).any(|skill| {
            // Claude Code may have resolved a link in the temporary folder's path.
            folder == skill.dir || skill.dir.canonicalize().is_ok_and(|real| real == folder)
        })
    }

    fn skill(&self, called: &str) -> LoadedSkill {
        let called = called.trim().trim_start_matches('/');
        let is_exact = |it: &&Installed| it.listed_names().iter().any(|name| name == called);
        if let Some(exact) = installed(&self.request, Form::Skill).find(is_exact) {
            return loaded(exact);
        }
        // A plugin's skill answers to its bare name only while nothing else has that name.
        let is_bare = |it: &&Installed| it.folder == called || it.skill.name == called;
        match installed(&self.request, Form::Skill).find(is_bare) {
            Some(_) if self.commands.contains(called) => LoadedSkill::BuiltIn(called.to_owned()),
            Some(bare) => loaded(bare),
            None => called.into(),
        }
    }

    /// Claude Code's own sub-agents are part of how it works, and are no activation.
    fn subagent(&self, called: &str) -> Option<LoadedSkill> {
        let is_called = |it: &&Installed| {
            let names = it.listed_names();
            names.iter().any(|name| name.eq_ignore_ascii_case(called))
        };
        let subagent = installed(&self.request, Form::Subagent).find(is_called)?;
        Some(loaded(subagent))
    }
}

/// A sub-agent that the prompt calls by `/name`, which is made the session's main agent.
pub(super) struct MainAgent<'a> {
    pub subagent: &'a Installed,
    /// The prompt after the name.
    pub prompt: &'a str,
}

impl<'a> MainAgent<'a> {
    pub fn of(request: &AgentRequest<'a>) -> Option<Self> {
        let SlashCommand { called, rest } = SlashCommand::parse(request.prompt)?;
        if rest.is_empty() {
            return None;
        }
        let is_called = |it: &&Installed| {
            it.skill.name == called || it.listed_names().iter().any(|name| name == called)
        };
        Some(Self {
            subagent: installed(request, Form::Subagent).find(is_called)?,
            prompt: rest,
        })
    }
}

fn installed<'a>(
    request: &AgentRequest<'a>,
    form: Form,
) -> impl Iterator<Item = &'a Installed> + use<'a> {
    let skills = request.skills.iter();
    skills.filter(move |it| it.skill.form == form)
}

fn loaded(installed: &Installed) -> LoadedSkill {
    installed.skill.name.as_str().into()
}
