//! `init`: starter tests for the skills that have none, settings, and CI files. It overwrites nothing.

mod ci;
mod starter;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{
    AgentKind, Code, Form, Problem, Rule, Severity, Skill, Source, Suite, SuiteKind,
};
use skilltrial_formats::Project;
use skilltrial_report::{Style, neutralise};

use super::{Outcome, Refusal, lint};
use crate::cli::Target;
use crate::output::{self, Exit, SCHEMA};
use crate::session::Session;

const SETTINGS: [&str; 2] = ["skilltrial.yaml", "skilltrial.yml"];
const AGENTS: [AgentKind; 4] = [
    AgentKind::ClaudeCode,
    AgentKind::Codex,
    AgentKind::Gemini,
    AgentKind::Opencode,
];

#[derive(clap::Args)]
pub struct Args {
    /// A skill, a plugin or a folder of either [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Also write the files for this CI service
    #[arg(long, value_enum, value_name = "SERVICE", value_delimiter = ',')]
    ci: Vec<ci::Service>,
    /// Where the workflows find skilltrial's GitHub Action [default: a placeholder]
    #[arg(long, value_name = "OWNER/REPO@REF", value_parser = ci::action, requires = "ci")]
    action: Option<String>,
}

#[derive(Default, Serialize)]
struct Document {
    schema: u32,
    skills: Vec<String>,
    agents: Vec<AgentKind>,
    written: Vec<PathBuf>,
    /// What was there already.
    kept: Vec<PathBuf>,
    next: Vec<String>,
    problems: Vec<Problem>,
}

pub(super) fn init(args: Args, session: &Session) -> Outcome {
    let project = lint::read(
        Target {
            paths: args.paths.clone(),
            ..Target::default()
        },
        session,
    );
    let skills: Vec<&Skill> = project
        .skills
        .iter()
        .filter(|it| it.form == Form::Skill)
        .map(|it| &**it)
        .collect();
    if skills.is_empty()
        || project
            .problems
            .iter()
            .any(|problem| problem.code == Code::NoSuchPath)
    {
        let none = Problem::error(Code::NoSkill, "no skill was found")
            .remedy("name a folder that holds a SKILL.md; `skilltrial demo` writes an example");
        let problems = project
            .problems
            .iter()
            .any(Problem::is_error)
            .then(|| project.problems.clone());
        return Err(Refusal(problems.unwrap_or(vec![none])));
    }
    let is_installed =
        |kind: &AgentKind| skilltrial_agents::find(*kind, None, &session.host).is_ok();
    let mut document = Document {
        schema: SCHEMA,
        skills: skills.iter().map(|skill| skill.name.clone()).collect(),
        agents: AGENTS.into_iter().filter(is_installed).collect(),
        ..Document::default()
    };
    // Faults in files that are already there are for `lint` to fail on.
    let faults = project
        .problems
        .iter()
        .filter(|problem| problem.is_error())
        .cloned();
    document.problems.extend(faults.map(|problem| Problem {
        severity: Severity::Warning,
        ..problem
    }));

    skills
        .iter()
        .for_each(|skill| document.add_tests(skill, &skills, &project));
    if !document.written.is_empty() {
        document.next.push(
            "The starter tests echo each description, so they are too easy. Replace them with requests that users \
             really make, or draft some with `skilltrial design`."
                .to_owned(),
        );
    }
    document.add_settings(&session.cwd);
    let configured = project.config.project.options.agent.iter().flatten();
    let agent = configured
        .chain(&document.agents)
        .next()
        .copied()
        .unwrap_or(AgentKind::ClaudeCode);
    document.add_ci(&args, agent, &session.cwd);
    document.next.push(match document.agents.is_empty() {
        true => "No agent is installed. `skilltrial run --agent builtin --model offline` gives a keyword estimate.",
        false => "`skilltrial plan` rehearses for free, and `skilltrial run` measures.",
    }.to_owned());

    for path in document.written.iter_mut().chain(&mut document.kept) {
        *path = path.strip_prefix(&session.cwd).unwrap_or(path).to_owned();
    }
    document.problems = session.tidy(document.problems);
    session
        .output
        .show(&document, |style| document.describe(style));
    Ok(if document.problems.iter().any(Problem::is_error) {
        Exit::INVALID
    } else {
        Exit::OK
    })
}

fn is_about(suite: &Suite, skill: &Skill) -> bool {
    let mut checks = suite.cases.iter().flat_map(|case| &case.checks);
    suite.skill.as_ref().is_some_and(|tested| tested.dir == skill.dir)
        || checks.any(
            |check| matches!(&check.rule, Rule::SkillTriggered { skill: name, .. } if skill.answers_to(name)),
        )
}

impl Document {
    fn add_tests(&mut self, skill: &Skill, all: &[&Skill], project: &Project) {
        if skill.description.trim().is_empty() {
            let problem = Problem::warning(
                Code::NoDescription,
                format!("{} gets no starter tests", skill.name),
            );
            return self.problems.push(
                problem
                    .at(&skill.source)
                    .remedy("give it a description first"),
            );
        }
        let is_other =
            |other: &&Skill| other.name != skill.name && !other.description.trim().is_empty();
        let others: Vec<_> = all.iter().copied().filter(is_other).collect();
        // A skill that the model is not told of cannot fire by itself.
        let can_fire = skill.model_invocable && !skill.path_gated;
        let starters = [
            (
                SuiteKind::Trigger,
                "triggers.json",
                can_fire.then(|| starter::triggers(skill, &others)),
            ),
            (SuiteKind::Task, "evals.json", Some(starter::evals(skill))),
        ];
        for (kind, name, tests) in starters {
            match (
                project
                    .suites
                    .iter()
                    .find(|suite| suite.kind == kind && is_about(suite, skill)),
                tests,
            ) {
                (Some(suite), _) => self.keep(&suite.source.file),
                (None, Some(tests)) => {
                    self.create(&skill.dir.join("evals").join(name), &output::json(&tests))
                }
                (None, None) => {}
            }
        }
    }

    fn add_settings(&mut self, cwd: &Path) {
        // A new file would hide the one in a folder above.
        let mut places = cwd
            .ancestors()
            .flat_map(|folder| SETTINGS.map(|name| folder.join(name)));
        if let Some(existing) = places.find(|file| file.is_file()) {
            return self.keep(&existing);
        }
        let agent = match self.agents.as_slice() {
            [] => "# agent: claude-code".to_owned(),
            [only] => format!("agent: {only}"),
            [first, ..] => format!(
                "agent: {first}  # or several, as a matrix: [{}]",
                self.agent_names()
            ),
        };
        self.create(
            &cwd.join("skilltrial.yaml"),
            &include_str!("settings.txt").replace("{agent}", &agent),
        );
    }

    fn add_ci(&mut self, args: &Args, agent: AgentKind, cwd: &Path) {
        let root = cwd
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(cwd);
        let before = self.written.len();
        for (path, text) in args
            .ci
            .iter()
            .flat_map(|service| service.files(agent, args.action.as_deref()))
        {
            self.create(&root.join(path), &text);
        }
        if self.written.len() == before {
            return;
        }
        self.next
            .push(format!("Give CI the secret {}.", ci::needs(agent).1));
        if args.ci.contains(&ci::Service::Github) && args.action.is_none() {
            self.next.push(format!(
                "In the workflows, replace {} with the action's repository.",
                ci::PLACEHOLDER
            ));
        }
        if args.ci.contains(&ci::Service::Gitlab) {
            self.next
                .push("Follow the first lines of skills.gitlab-ci.yml.".to_owned());
        }
        if let Some(inner) = cwd
            .strip_prefix(root)
            .ok()
            .filter(|inner| !inner.as_os_str().is_empty())
        {
            self.next.push(format!(
                "CI starts in the repository's root: make it work in {}.",
                inner.display()
            ));
        }
    }

    fn keep(&mut self, file: &Path) {
        if !self
            .kept
            .iter()
            .chain(&self.written)
            .any(|known| known == file)
        {
            self.kept.push(file.to_owned());
        }
    }

    fn create(&mut self, file: &Path, text: &str) {
        let folder = file
            .parent()
            .into_iter()
            .try_for_each(fs_err::create_dir_all);
        let written =
            folder.and_then(|()| fs_err::File::create_new(file)?.write_all(text.as_bytes()));
        match written {
            Ok(()) => self.written.push(file.to_owned()),
            Err(error)
                if error.kind() == io::ErrorKind::AlreadyExists
                    && file.symlink_metadata().is_ok() =>
            {
                self.keep(file)
            }
            Err(error) => self.problems.push(
                Problem::error(Code::OutputUnwritable, error.to_string())
                    .at(&Source::file(file))
                    .remedy("check the folder's permissions, and run `skilltrial init` again"),
            ),
        }
    }

    fn agent_names(&self) -> String {
        Vec::from_iter(self.agents.iter().map(AgentKind::to_string)).join(", ")
    }

    fn describe(&self, style: &Style) -> String {
        let agents = if self.agents.is_empty() {
            "no agent".to_owned()
        } else {
            self.agent_names()
        };
        let mut text = format!("Found {} and {agents}\n", count(self.skills.len(), "skill"));
        for (verb, files) in [("wrote", &self.written), ("kept ", &self.kept)] {
            text.extend(
                files
                    .iter()
                    .map(|file| format!("  {verb}  {}\n", neutralise(&file.to_string_lossy()))),
            );
        }
        text += &format!("\n{}", skilltrial_report::problems(&self.problems, style));
        text.extend(
            self.next
                .iter()
                .map(|step| format!("{}\n", neutralise(step))),
        );
        text
    }
}
