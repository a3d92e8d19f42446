//! A user's project with one skill, a scripted provider, and a way to run the binary there.

mod output;
mod provider;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use output::CommandOutput;
pub use provider::{
    Provider, ScriptStep, bash, fail, in_skill_folder, load, say, step, tool, write_reminder,
};

pub const SKILL: &str = "invoice-chaser";
pub const DESCRIPTION: &str = "Drafts reminders for unpaid invoices and overdue payments.";
/// The skill's body, by which a script can tell that the model has been given it.
pub const BODY: &str = "Sign every reminder with Accounts Receivable.";
pub const KEY: &str = "sk-ant-test-0123456789abcdefghijklmnop";

/// The agent and the isolation that trials get. A test that holds for several takes one of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AgentSetup {
    /// The built-in agent, which needs no outside program.
    Builtin,
    /// Claude Code in bubblewrap.
    Bubblewrap,
    /// Claude Code in its own sandbox, as on macOS.
    OwnSandbox,
    /// Claude Code with no confinement.
    Unconfined,
}

impl AgentSetup {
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

/// A temporary folder with a project, a home and a `TMPDIR`, and a scripted provider for them.
pub struct TestProject {
    pub provider: Provider,
    pub env: BTreeMap<String, String>,
    setup: AgentSetup,
    root: TempDir,
}

impl TestProject {
    pub fn new(setup: AgentSetup) -> Self {
        let root = TempDir::new().unwrap();
        let provider = Provider::start();
        let folder = |name: &str| {
            let path = root.path().canonicalize().unwrap().join(name);
            fs::create_dir(&path).unwrap();
            path.display().to_string()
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
            setup,
            root,
        };
        project.configure(json!({}));
        project.skill(DESCRIPTION, "", BODY);
        project
    }

    /// Gives the user's Copilot CLI the scripted provider as its own.
    pub fn point_copilot_at_the_provider(&mut self) {
        let url = self.provider.url();
        for (name, value) in [
            ("COPILOT_PROVIDER_BASE_URL", url.as_str()),
            ("COPILOT_PROVIDER_TYPE", "anthropic"),
            ("COPILOT_PROVIDER_API_KEY", KEY),
            ("COPILOT_MODEL", "claude-sonnet-4.6"),
            ("COPILOT_OFFLINE", "true"),
        ] {
            self.env.insert(name.into(), value.into());
        }
    }

    /// A path in the project. `../home` and `../tmp` lie beside it.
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

    /// Writes `skilltrial.yaml`: the agent's settings, one repeat, and `more`. A null takes a
    /// setting out.
    pub fn configure(&self, more: Value) {
        let usual = with_keys(self.setup.settings(), json!({"repeats": 1}));
        let mut settings = with_keys(usual, more);
        let entries = settings.as_object_mut().unwrap();
        entries.retain(|_, value| !value.is_null());
        self.write("skilltrial.yaml", settings);
    }

    pub fn skill(&self, description: &str, more_frontmatter: &str, body: &str) {
        let text = format!(
            "---\nname: {SKILL}\ndescription: {description}\n{more_frontmatter}---\n{body}\n"
        );
        self.write(&format!("{SKILL}/SKILL.md"), text);
    }

    /// Writes the skill's trigger file, from one script for each request.
    pub fn triggers(&self, positives: Vec<Vec<ScriptStep>>, negatives: Vec<Vec<ScriptStep>>) {
        let mut cases = Vec::new();
        for (scripts, should_trigger) in [(positives, true), (negatives, false)] {
            for steps in scripts {
                let query = self.provider.prompt(steps);
                cases.push(json!({"query": query, "should_trigger": should_trigger}));
            }
        }
        self.write(&format!("{SKILL}/evals/triggers.json"), Value::Array(cases));
    }

    /// Writes the skill's `evals.json`, from one script for each case. The scripted judge passes a
    /// statement if the phrase that it quotes is in the work.
    pub fn evals(&self, cases: Vec<Vec<ScriptStep>>, statements: &[&str]) {
        let mut evals = Vec::new();
        for (id, steps) in (1..).zip(cases) {
            let prompt = self.provider.prompt(steps);
            evals.push(json!({"id": id, "prompt": prompt, "expectations": statements}));
        }
        self.write(
            &format!("{SKILL}/evals/evals.json"),
            json!({"skill_name": SKILL, "evals": evals}),
        );
    }

    /// Writes `task.yaml`, with the skill installed, one dataset row for each script, and `more`
    /// keys.
    pub fn task(&self, rows: Vec<Vec<ScriptStep>>, mut criteria: Value, more: Value) {
        let row =
            |(id, steps)| json!({"id": format!("row-{id}"), "prompt": self.provider.prompt(steps)});
        for criterion in criteria.as_array_mut().unwrap() {
            let kind = criterion["type"].clone();
            criterion
                .as_object_mut()
                .unwrap()
                .entry("description")
                .or_insert(kind);
        }
        let task = json!({
            "task_id": "chase",
            "description": "A task.",
            "initial_prompt": "${row.prompt}",
            "agent": {"plugins": [{"type": "local", "path": SKILL}]},
            "dataset": {"rows": Value::from_iter((1..).zip(rows).map(row))},
            "success_criteria": criteria,
        });
        let task = with_keys(task, more);
        self.write("task.yaml", serde_json::to_string_pretty(&task).unwrap());
    }

    /// A program to start in the project, with only the project's variables.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(&self.env)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// The binary under test, ready to start. `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_skilltrial"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs a command as a person would, and checks its exit code.
    #[track_caller]
    pub fn text(&self, arguments: &str, exit_code: i32) -> CommandOutput {
        CommandOutput::checked(
            self.command(arguments).output().unwrap(),
            exit_code,
            &format!("{arguments} on {:?}", self.setup),
        )
    }

    /// Runs a command with `--json`, and checks its exit code.
    #[track_caller]
    pub fn json(&self, arguments: &str, exit_code: i32) -> CommandOutput {
        self.text(&format!("{arguments} --json"), exit_code)
    }

    /// Like [`text`](Self::text), with `input` on stdin.
    #[track_caller]
    pub fn with_input(&self, arguments: &str, input: &str, exit_code: i32) -> CommandOutput {
        self.write("../input", input);
        let mut command = self.command(arguments);
        command.stdin(fs::File::open(self.path("../input")).unwrap());
        CommandOutput::checked(command.output().unwrap(), exit_code, arguments)
    }

    /// Runs a command at a terminal where `reply` is typed, and gives what the terminal showed.
    pub fn at_a_terminal(&self, arguments: &str, reply: &str) -> String {
        let command = format!("{} {arguments}", env!("CARGO_BIN_EXE_skilltrial"));
        let mut shell = self.program("sh");
        shell.args([
            "-c",
            r#"echo "$0" | script -qec "$1" /dev/null"#,
            reply,
            &command,
        ]);
        String::from_utf8_lossy(&shell.output().unwrap().stdout).into_owned()
    }

    /// The `task.json` of every trial of the latest run, in the order of their paths.
    pub fn trials(&self) -> Vec<Value> {
        let files = files_under(&self.path(".skilltrial/runs/latest/"))
            .into_iter()
            .filter(|file| file.ends_with("task.json"));
        files
            .map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
            .collect()
    }

    /// Replaces `PATH` with one folder, of links to every program but these.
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

/// The JSON object with the keys of `more` added, or replaced.
pub fn with_keys(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        object[key] = value.clone();
    }
    object
}

/// Every file below the folder, in the order of their paths.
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
