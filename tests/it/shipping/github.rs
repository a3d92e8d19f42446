//! As much of GitHub as the action needs: a runner for the steps of `action.yml`, and a server.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{program, search_path, shipped, yaml_documents};
use crate::support::TestProject;

pub const TOKEN: &str = "ghs_of-this-job";

/// Keeps the comments of pull request 7, and serves the files in the project's `../site`.
pub struct GitHub {
    url: String,
    pub comments: Arc<Mutex<Vec<Value>>>,
}

/// What one use of the action did.
#[derive(Default)]
pub struct ActionRun {
    pub exit_code: i32,
    pub log: String,
    pub summary: String,
    pub path: Vec<String>,
    /// The inputs of the steps that use other actions, by action.
    pub used: BTreeMap<String, BTreeMap<String, String>>,
    context: BTreeMap<String, String>,
}

impl GitHub {
    pub fn start(project: &TestProject) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let github = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            comments: Arc::default(),
        };
        let comments = Arc::clone(&github.comments);
        let site = project.path("../site");
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(stream, &comments, &site);
            }
        });
        github
    }

    /// Carries out the action for a pull request. Unless `with` says otherwise, it uses the
    /// binary under test.
    pub fn job(&self, project: &TestProject, with: Value) -> ActionRun {
        let action = yaml_documents("action.yml").remove(0);
        let mut job = ActionRun::default();
        job.context.insert("github.token".into(), TOKEN.into());
        job.context
            .insert("github.action_repository".into(), "tools/skilltrial".into());
        for (name, input) in action["inputs"].as_object().unwrap() {
            let default = if name == "version" {
                "installed".into()
            } else {
                job.expand(&input["default"])
            };
            job.context.insert(format!("inputs.{name}"), default);
        }
        for (name, value) in with.as_object().unwrap() {
            let value = value
                .as_str()
                .map_or_else(|| value.to_string(), String::from);
            assert!(
                job.context
                    .insert(format!("inputs.{name}"), value)
                    .is_some(),
                "there is no input {name}"
            );
        }
        project.write("../runner/event", json!({"pull_request": {"number": 7}}));
        project.write("../runner/summary", "");
        project.write("../runner/path", "");
        for step in action["runs"]["steps"].as_array().unwrap() {
            if !job.holds(step["if"].as_str().unwrap_or_default()) {
                continue;
            }
            match step["uses"].as_str() {
                Some(other) => {
                    let inputs = job.expand_all(&step["with"]);
                    job.used.insert(other.to_owned(), inputs);
                }
                None => self.run_step(project, step, &mut job),
            }
        }
        for (name, output) in action["outputs"].as_object().unwrap() {
            job.context
                .insert(format!("outputs.{name}"), job.expand(&output["value"]));
        }
        ActionRun {
            summary: project.read("../runner/summary"),
            ..job
        }
    }

    fn run_step(&self, project: &TestProject, step: &Value, job: &mut ActionRun) {
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "an expression would be run as code: {script}"
        );
        project.write("../runner/output", "");
        let mut shell = program(project, "bash");
        shell
            .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .envs(job.expand_all(&step["env"]));
        let files = [
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("GITHUB_EVENT_PATH", "event"),
        ];
        shell.envs(files.map(|(name, file)| (name, project.path(&format!("../runner/{file}")))));
        shell.envs([
            ("GITHUB_WORKSPACE", project.path("")),
            ("RUNNER_TEMP", project.path("../runner")),
            ("GITHUB_ACTION_PATH", shipped("")),
        ]);
        shell.envs([
            ("CI", "true"),
            ("GITHUB_REPOSITORY", "acme/skills"),
            ("GITHUB_WORKFLOW", "Skills"),
            ("GITHUB_JOB", "gate"),
        ]);
        shell.envs([
            ("GITHUB_API_URL", self.url.as_str()),
            ("GITHUB_SERVER_URL", &self.url),
            ("GITHUB_RUN_ID", "1"),
        ]);
        if !job.path.is_empty() {
            shell.env(
                "PATH",
                format!("{}:{}", job.path.join(":"), search_path(project)),
            );
        }
        let output = shell.output().unwrap();
        job.log += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        job.exit_code = job.exit_code.max(output.status.code().unwrap());
        job.path = project
            .read("../runner/path")
            .lines()
            .rev()
            .map(String::from)
            .collect();
        for entry in Vec::from_iter(project.read("../runner/output").lines()).chunks(3) {
            let name = entry[0].split_once("<<").unwrap().0;
            job.context.insert(
                format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()),
                entry[1].into(),
            );
        }
    }
}

/// Answers one HTTP request, to the API or for a file of the site.
fn answer(mut stream: TcpStream, comments: &Mutex<Vec<Value>>, site: &Path) {
    let mut reader = BufReader::new(&stream);
    let lines = (&mut reader).lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let length = header("Content-Length: ").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body).unwrap();
    let [method, path, _] = head[0].split(' ').collect::<Vec<_>>()[..] else {
        panic!("no request line: {head:?}")
    };
    let content = match path.strip_prefix("/repos/acme/skills/issues/") {
        Some(_) if header("Authorization: Bearer ") != Some(TOKEN) => None,
        Some(path) => {
            let reply = api(&mut comments.lock().unwrap(), method, path, &body);
            Some(reply.to_string().into_bytes())
        }
        None => std::fs::read(site.join(&path[1..])).ok(),
    };
    let status = if content.is_some() { 200 } else { 404 };
    let content = content.unwrap_or_default();
    let length = content.len();
    _ = write!(
        stream,
        "HTTP/1.1 {status} \r\nContent-Length: {length}\r\n\r\n"
    );
    _ = stream.write_all(&content);
}

fn api(comments: &mut Vec<Value>, method: &str, path: &str, body: &[u8]) -> Value {
    let text = || serde_json::from_slice::<Value>(body).unwrap()["body"].clone();
    match (method, path.split_once('/').unwrap()) {
        ("GET", ("7", _)) => return json!(comments),
        ("POST", ("7", "comments")) => comments
            .push(json!({"id": comments.len() + 1, "user": {"type": "Bot"}, "body": text()})),
        ("PATCH", ("comments", id)) => comments[id.parse::<usize>().unwrap() - 1]["body"] = text(),
        _ => panic!("{method} {path}"),
    }
    json!({})
}

impl ActionRun {
    #[track_caller]
    pub fn exits(self, exit_code: i32) -> Self {
        assert_eq!(self.exit_code, exit_code, "{}", self.log);
        self
    }

    pub fn output(&self, name: &str) -> &str {
        self.value(&format!("outputs.{name}"))
    }

    /// The workflow commands of this name that the runner would obey, without the name.
    pub fn commands(&self, name: &str) -> Vec<&str> {
        let mut obeyed = Vec::new();
        let mut lines = self.log.lines();
        while let Some(line) = lines.next() {
            if let Some(token) = line.strip_prefix("::stop-commands::") {
                // The runner skips everything up to the token.
                lines.find(|line| *line == format!("::{token}::"));
            } else if let Some(command) = line.trim_start().strip_prefix(&format!("::{name}")) {
                obeyed.push(command.trim_start());
            }
        }
        obeyed
    }

    fn value(&self, name: &str) -> &str {
        self.context.get(name.trim()).map_or("", String::as_str)
    }

    /// Fills in the `${{ … }}` expressions.
    fn expand(&self, text: &Value) -> String {
        let mut expanded = String::new();
        for piece in text.as_str().unwrap().split("${{") {
            match piece.split_once("}}") {
                Some((name, rest)) => expanded += &format!("{}{rest}", self.value(name)),
                None => expanded += piece,
            }
        }
        expanded
    }

    fn expand_all(&self, map: &Value) -> BTreeMap<String, String> {
        let texts = map
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| value.is_string());
        texts
            .map(|(name, value)| (name.clone(), self.expand(value)))
            .collect()
    }

    /// Evaluates a step's `if`. It knows `!cancelled()`, comparisons with a literal, and `&&`.
    fn holds(&self, condition: &str) -> bool {
        let terms = condition
            .trim_start_matches("${{")
            .trim_end_matches("}}")
            .split("&&");
        let compared = terms
            .map(|term| Vec::from_iter(term.split_whitespace()))
            .all(|term| match term[..] {
                [] | ["!cancelled()"] => true,
                [name, operator @ ("==" | "!="), literal] => {
                    (self.value(name) == literal.trim_matches('\'')) == (operator == "==")
                }
                _ => panic!("cannot evaluate {condition}"),
            });
        compared && (self.exit_code == 0 || condition.contains("!cancelled()"))
    }
}
