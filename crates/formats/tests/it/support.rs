//! A throwaway repository, and short ways to look at what was read from it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use skilltrial_core::{Case, Install, Suite};
use skilltrial_formats::{ReadRequest, ReadResult};
use tempfile::TempDir;

pub const TRIGGERS: &str = r#"[{"query": "Fill this form", "should_trigger": true}]"#;

pub struct Repo {
    folder: TempDir,
}

impl Repo {
    pub fn new() -> Self {
        let repo = Self {
            folder: TempDir::new().unwrap(),
        };
        repo.write(".git/HEAD", "").write("../home/.profile", "");
        repo
    }

    /// With the skill `pdf` in `skills/pdf`.
    pub fn with_skill() -> Self {
        let repo = Self::new();
        repo.skill("skills/pdf");
        repo
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder
            .path()
            .canonicalize()
            .unwrap()
            .join("repo")
            .join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn skill(&self, folder: &str) -> &Self {
        let name = folder.rsplit('/').next().unwrap();
        self.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: Does it.\n---\nBody.\n"),
        )
    }

    pub fn request(&self, paths: &[&str]) -> ReadRequest {
        ReadRequest {
            paths: paths.iter().map(|path| (*path).to_owned()).collect(),
            cwd: self.path(""),
            variables: [(
                "HOME".to_owned(),
                self.path("../home").display().to_string(),
            )]
            .into(),
            ..ReadRequest::default()
        }
    }

    pub fn read(&self, paths: &[&str]) -> ReadResult {
        skilltrial_formats::read(&self.request(paths))
    }

    /// Writes one file and reads it.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> ReadResult {
        self.write(name, content).read(&[name])
    }

    /// Reads `task.yaml`: two lines that name the task and install `pdf`, then `rest`.
    pub fn task(&self, rest: &str) -> ReadResult {
        self.file(
            "task.yaml",
            format!("task_id: t\nagent: {{plugins: [{{type: local, path: skills/pdf}}]}}\n{rest}"),
        )
    }
}

/// Each problem as `code:line`.
pub fn faults(project: &ReadResult) -> Vec<String> {
    let describe = |problem: &skilltrial_core::Problem| {
        assert!(problem.remedy.is_some(), "{problem:?}");
        format!("{}:{}", problem.code, problem.line.unwrap_or(0))
    };
    project.problems.iter().map(describe).collect()
}

/// The one suite of a project that has no error.
#[track_caller]
pub fn sound(project: ReadResult) -> Suite {
    assert!(
        !project.problems.iter().any(|problem| problem.is_error()),
        "{:#?}",
        project.problems
    );
    assert_eq!(project.suites.len(), 1);
    project.suites.into_iter().next().unwrap()
}

pub fn ids(project: &ReadResult) -> Vec<&str> {
    project
        .suites
        .iter()
        .map(|suite| suite.id.as_str())
        .collect()
}

pub fn labelled(suite: &Suite) -> Vec<(&str, Option<bool>)> {
    suite
        .cases
        .iter()
        .map(|case| (case.prompt.as_str(), case.should_trigger()))
        .collect()
}

pub fn rules(case: &Case) -> Value {
    case.checks.iter().map(|check| json!(check.rule)).collect()
}

pub fn destinations(case: &Case) -> Vec<String> {
    case.workspace
        .inputs
        .iter()
        .map(|input| input.destination().to_string())
        .collect()
}

/// `skill`, or `plugin:skill` for a skill offered inside a plugin.
pub fn offered(installs: &[Install]) -> Vec<String> {
    let names = |install: &Install| {
        let prefix = if let Install::Plugin(plugin) = install {
            format!("{}:", plugin.name)
        } else {
            String::new()
        };
        install
            .skills()
            .iter()
            .map(|skill| format!("{prefix}{}", skill.name))
            .collect::<Vec<_>>()
    };
    installs.iter().flat_map(names).collect()
}
