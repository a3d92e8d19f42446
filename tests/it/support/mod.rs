//! A user's project with one skill, a scripted provider, and a way to run the binary there.

mod provider;
mod ran;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use provider::{Provider, Step, bash, fail, load, say, step, tool, write_reminder};
pub use ran::CommandOutput;

pub const SKILL: &str = "invoice-chaser";
pub const DESCRIPTION: &str = "Drafts reminders for unpaid invoices and overdue payments.";
/// The skill's body, by which a script can tell that the model has been given it.
pub const BODY: &str = "Sign every reminder with Accounts Receivable.";
pub const KEY: &str = "sk-ant-test-0123456789abcdefghijklmnop";

/// How trials are run. Tests that hold for several take one of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rig {
    /// Needs no outside program.
    Builtin,
    Bubblewrap,
    /// Claude Code's own sandbox, as on macOS.
    OwnSandbox,
    Unconfined,
}

impl Rig {
    pub const CLAUDE: [Self; 3] = [Self::Bubblewrap, Self::OwnSandbox, Self::Unconfined];

    fn settings(self) -> Value {
        match self {
            Self::Builtin => {
                json!({"agent": "builtin", "isolation": "none", "allow_tools": ["Bash"]})
            }
            Self::Bubblewrap => json!({"agent": "claude-code", "isolation": "bubblewrap"}),
            Self::OwnSandbox => json!({"agent": "claude-code", "isolation": "agent"}),
            Self::Unconfined => {
                json!({"agent": "claude-code", "isolation": "none", "allow_tools": ["Bash"]})
            }
        }
    }
}

pub struct Project {
    pub provider: Provider,
    pub env: BTreeMap<String, String>,
    rig: Rig,
    root: TempDir,
}

impl Project {
    pub fn new(rig: Rig) -> Self {
        let (root, provider) = (TempDir::new().unwrap(), Provider::start());
        let folder = |name: &str| {
            fs::create_dir(root.path().join(name)).unwrap();
            root.path()
                .canonicalize()
                .unwrap()
                .join(name)
                .display()
                .to_string()
        };
        folder("repo");
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", folder("home")),
            ("TMPDIR", folder("tmp")),
            ("ANTHROPIC_BASE_URL", provider.url()),
            ("ANTHROPIC_API_KEY", KEY.to_owned()),
            // The stand-in forwards nothing, so no test can reach another host.
            ("HTTPS_PROXY", provider.url()),
            ("NO_PROXY", "127.0.0.1".to_owned()),
        ];
        let project = Self {
            provider,
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            rig,
            root,
        };
        project.configure(json!({}));
        project.skill(DESCRIPTION, "", BODY);
        project
    }

    /// In the project; `../home` and `../tmp` lie beside it.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root
            .path()
            .canonicalize()
            .unwrap()
            .join("repo")
            .join(relative)
    }

    pub fn write(&self, relative: &str, content: impl ToString) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Writes `skilltrial.yaml`: the rig's settings, one repeat, and `more`. A null takes a setting out.
    pub fn configure(&self, more: Value) {
        let mut settings = self.rig.settings().as_object().unwrap().clone();
        settings.insert("repeats".into(), json!(1));
        settings.extend(more.as_object().unwrap().clone());
        settings.retain(|_, value| !value.is_null());
        self.write("skilltrial.yaml", Value::Object(settings));
    }

    pub fn skill(&self, description: &str, more_frontmatter: &str, body: &str) {
        let text = format!(
            "---\nname: {SKILL}\ndescription: {description}\n{more_frontmatter}---\n{body}\n"
        );
        self.write(&format!("{SKILL}/SKILL.md"), text);
    }

    /// The skill's trigger file, from one script for each request.
    pub fn triggers(&self, positives: Vec<Vec<Step>>, negatives: Vec<Vec<Step>>) {
        let labelled = positives
            .into_iter()
            .map(|it| (it, true))
            .chain(negatives.into_iter().map(|it| (it, false)));
        let cases = labelled.map(
            |(steps, label)| json!({"query": self.provider.prompt(steps), "should_trigger": label}),
        );
        self.write(
            &format!("{SKILL}/evals/triggers.json"),
            Value::from_iter(cases),
        );
    }

    /// The skill's `evals.json`, from one script for each case. The scripted judge passes a statement if the
    /// phrase that it quotes is in the work.
    pub fn evals(&self, cases: Vec<Vec<Step>>, statements: &[&str]) {
        let case = |(id, steps)| json!({"id": id, "prompt": self.provider.prompt(steps), "expectations": statements});
        let cases = Value::from_iter((1..).zip(cases).map(case));
        self.write(
            &format!("{SKILL}/evals/evals.json"),
            json!({"skill_name": SKILL, "evals": cases}),
        );
    }

    /// `task.yaml`, with the skill installed, one dataset row for each script, and `more` keys.
    pub fn task(&self, rows: Vec<Vec<Step>>, criteria: Value, more: Value) {
        let row =
            |(id, steps)| json!({"id": format!("row-{id}"), "prompt": self.provider.prompt(steps)});
        let mut criteria = criteria;
        for criterion in criteria.as_array_mut().unwrap() {
            let kind = criterion["type"].clone();
            criterion
                .as_object_mut()
                .unwrap()
                .entry("description")
                .or_insert(kind);
        }
        let mut task = json!({
            "task_id": "chase",
            "description": "A task.",
            "initial_prompt": "${row.prompt}",
            "agent": {"plugins": [{"type": "local", "path": SKILL}]},
            "dataset": {"rows": Value::from_iter((1..).zip(rows).map(row))},
            "success_criteria": criteria,
        });
        task.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        self.write("task.yaml", serde_json::to_string_pretty(&task).unwrap());
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skilltrial"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.path(""))
            .env_clear()
            .envs(&self.env);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs a command as a person would, and checks its exit code.
    #[track_caller]
    pub fn text(&self, arguments: &str, exit_code: i32) -> CommandOutput {
        CommandOutput::checked(
            self.command(arguments).output().unwrap(),
            exit_code,
            &format!("{arguments} on {:?}", self.rig),
        )
    }

    /// Runs a command with `--json`, and checks its exit code.
    #[track_caller]
    pub fn json(&self, arguments: &str, exit_code: i32) -> CommandOutput {
        self.text(&format!("{arguments} --json"), exit_code)
    }

    /// The `task.json` of every trial of the latest run, in the order of their paths.
    pub fn trials(&self) -> Vec<Value> {
        let files = files_under(&self.path(".skilltrial/runs/latest/"))
            .into_iter()
            .filter(|it| it.ends_with("task.json"));
        files
            .map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
            .collect()
    }

    /// A folder of links to every program on `PATH` but these, which then is the only `PATH`.
    pub fn remove_programs(&mut self, names: &[&str]) {
        let bin = self.path("../bin");
        fs::create_dir(&bin).unwrap();
        for program in self.env["PATH"]
            .split(':')
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            if !names.iter().any(|name| program.file_name() == *name) {
                _ = std::os::unix::fs::symlink(program.path(), bin.join(program.file_name()));
            }
        }
        self.env.insert(
            "PATH".into(),
            bin.canonicalize().unwrap().display().to_string(),
        );
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect()
}
