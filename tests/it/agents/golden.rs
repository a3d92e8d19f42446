//! Records what each agent program prints and writes as the golden files in
//! `crates/agents/tests/golden`, which that crate's own tests replay without the programs.
//!
//! To record them again, as after a change of a tested version, name one agent or `all`:
//!
//! ```sh
//! UPDATE_GOLDEN=all cargo test --test it golden -- --ignored
//! ```
//!
//! The transcript in each `scene.json` is what this build made of the output, so read its diff.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_agents::{AgentSpec, ProgramSpec};
use skilltrial_core::AgentKind;

use super::{ERRAND, delegation, errand_marker, file_holds, project_on};
use crate::support::*;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/agents/tests/golden");
/// Longer strings are the agents' own prompts, which no decoder reads.
const LONGEST_STRING: usize = 1000;

/// One scripted trial.
#[derive(Default)]
struct Scene {
    name: &'static str,
    steps: Vec<ScriptStep>,
    is_trigger: bool,
    max_turns: Option<u32>,
    /// The user's messages after the prompt.
    replies: Vec<&'static str>,
}

fn scenes(agent: &str) -> Vec<Scene> {
    let task = |name, steps| Scene {
        name,
        steps,
        ..Scene::default()
    };
    let work = vec![
        load(),
        bash("echo paid"),
        bash("exit 3"),
        say("It is sent."),
    ];
    vec![
        task("answer", vec![say("Nothing is overdue.")]),
        task("tools", work),
        task("rejected", vec![bash("echo paid"), fail(400)]),
        task("login-refused", vec![fail(401)]),
        task("subagent", delegation(agent)),
        Scene {
            max_turns: Some(2),
            ..task("turn-limit", vec![bash("echo paid"); 5])
        },
        Scene {
            is_trigger: true,
            ..task("trigger", vec![bash("echo paid"), load()])
        },
        Scene {
            replies: vec!["Invoice 17."],
            ..task("conversation", vec![say("Which invoice?"), load()])
        },
    ]
}

#[test]
#[ignore = "needs the agent programs, ripgrep and GNU coreutils"]
fn the_programs_still_act_as_they_were_recorded() {
    let to_update = std::env::var("UPDATE_GOLDEN").unwrap_or_default();
    for spec in AgentSpec::all() {
        let Some(program) = spec.program else {
            continue;
        };
        let agent = spec.kind.to_string();
        for scene in scenes(&agent) {
            let golden = Path::new(GOLDEN).join(&agent).join(scene.name);
            if to_update == "all" || to_update == agent {
                record(spec.kind, program, &scene, &golden);
            }
            // This one scene has most kinds of event, and each takes seconds to play.
            if scene.name == "tools" {
                let today = tempfile::tempdir().unwrap();
                record(spec.kind, program, &scene, today.path());
                assert_eq!(outline(today.path()), outline(&golden), "{agent}");
            }
        }
    }
}

/// The parts of a scene's transcript that are the same whenever it is played.
fn outline(folder: &Path) -> Value {
    let scene: Value =
        serde_json::from_slice(&fs::read(folder.join("scene.json")).unwrap()).unwrap();
    let transcript = &scene["transcript"];
    let steps = transcript["steps"].as_array().unwrap().iter();
    let steps = Value::from_iter(steps.map(|step| json!([step["name"], step["status"]])));
    json!([
        transcript["ending"],
        transcript["turns"],
        transcript["activations"],
        steps
    ])
}

fn record(kind: AgentKind, program: ProgramSpec, scene: &Scene, folder: &Path) {
    let agent = kind.to_string();
    let mut project = project_on(&agent);
    // A simulated user would be played by the same program, whose last start is what gets recorded.
    project.configure(
        json!({"agent": agent, "isolation": "none", "allow_tools": ["Bash"], "user": "none"}),
    );
    let tap = Tap::install(&mut project, program.name);
    project.provider.script(errand_marker(&agent), vec![load()]);
    play(&project, scene);

    let folder = GoldenFolder {
        path: folder.to_owned(),
        replacements: tap.machine_paths(&project),
    };
    _ = fs::remove_dir_all(&folder.path);
    for start in (1..).map(|number| format!("start-{number}")) {
        if !tap.copies.join(&start).exists() {
            break;
        }
        folder.save_start(kind, &tap.copies.join(&start), &start);
    }
    let mut trial = project.trials().remove(0);
    trim(&mut trial);
    // A replay knows no prices.
    let spend = trial["transcript"]["spend"].as_object_mut().unwrap();
    spend.remove("estimated_usd");
    let expected = json!({
        "version": program.tested_version,
        "skill_text": project.read(&format!("{SKILL}/SKILL.md")),
        "prompt": trial["prompt"],
        "replies": scene.replies,
        "max_turns": scene.max_turns,
        "is_trigger": scene.is_trigger,
        "transcript": trial["transcript"],
    });
    folder.save("scene.json", format!("{expected:#}\n"));
}

fn play(project: &TestProject, scene: &Scene) {
    let scripts = vec![scene.steps.clone()];
    let arguments = if scene.is_trigger {
        project.triggers(scripts, vec![]);
        "run"
    } else {
        let mut more = json!({});
        if let Some(turns) = scene.max_turns {
            more["run_limits"] = json!({ "max_turns": turns });
        }
        if !scene.replies.is_empty() {
            more["simulation"] = json!({"enabled": true, "replies": scene.replies});
        }
        project.task(scripts, file_holds("note.txt", "paid"), more);
        "run task.yaml"
    };
    let output = project.command(arguments).output().unwrap();
    assert_ne!(output.status.code(), Some(2), "{output:?}");
}

/// A script in an agent program's place, which keeps what the program printed and wrote each time
/// that it was started in the latest sandbox.
struct Tap {
    real_program: PathBuf,
    copies: PathBuf,
}

impl Tap {
    fn install(project: &mut TestProject, program: &str) -> Self {
        let search_path = project.env["PATH"].clone();
        let real_program = std::env::split_paths(&search_path)
            .map(|folder| folder.join(program))
            .find(|file| file.is_file())
            .unwrap();
        let copies = project.path("../copies");
        let script = format!(
            r#"#!/bin/sh
real='{}' copies='{}'
count() {{ ls "$copies" | grep -c start-; }}
case "$1" in
--version) exec "$real" "$@" ;;
export) file="$copies/start-$(count)/export"; "$real" "$@" >"$file"; exec cat "$file" ;;
esac
[ "$(cat "$copies/sandbox" 2>/dev/null)" = "$(dirname "$PWD")" ] || rm -rf "$copies"
mkdir -p "$copies"; dirname "$PWD" >"$copies/sandbox"
start="$copies/start-$(($(count) + 1))"; mkdir -p "$start/sessions"
trap '' TERM
{{ {{
  env --default-signal=TERM "$real" "$@"; echo $? >"$start/exit-code"
  (cd ../config && find . -name '*.jsonl' -exec cp --parents -t "$start/sessions" {{}} +)
}} 2>&1 >&3 | tee "$start/stderr" >&2; }} 3>&1 | tee "$start/stdout"
exit "$(cat "$start/exit-code")"
"#,
            real_program.display(),
            copies.display(),
        );
        let file = format!("../tap/{program}");
        project.write(&file, script);
        fs::set_permissions(project.path(&file), PermissionsExt::from_mode(0o755)).unwrap();
        let folder = project.path("../tap").canonicalize().unwrap();
        let search_path = format!("{}:{search_path}", folder.display());
        project.env.insert("PATH".into(), search_path);
        Self {
            real_program,
            copies,
        }
    }

    /// Each text that belongs to this machine or this run, and what to write in its place.
    fn machine_paths(&self, project: &TestProject) -> Vec<(String, &'static str)> {
        let sandbox = fs::read_to_string(self.copies.join("sandbox")).unwrap();
        let sandbox = sandbox.trim();
        let user = project.path("..").canonicalize().unwrap();
        let installation = self.real_program.ancestors().nth(2).unwrap();
        vec![
            (sandbox.to_owned(), "/sandbox"),
            // Claude Code names a folder after the workspace's path.
            (sandbox.replace(['/', '.'], "-"), "-sandbox"),
            (user.display().to_string(), "/user"),
            (format!("{}/", installation.display()), "/agents/"),
            (project.provider.url(), "http://127.0.0.1:1"),
        ]
    }
}

/// Where one scene's files go.
struct GoldenFolder {
    path: PathBuf,
    replacements: Vec<(String, &'static str)>,
}

impl GoldenFolder {
    fn save_start(&self, kind: AgentKind, copies: &Path, start: &str) {
        let read = |name: &str| fs::read_to_string(copies.join(name)).unwrap_or_default();
        let save = |name: &str, text: String| self.save(&format!("{start}/{name}"), text);
        save("exit-code", read("exit-code"));
        // Copilot CLI prints dozens of these for each command, and they hold nothing.
        let is_news = |line: &str| !line.contains("session.background_tasks_changed");
        save(
            "stdout.jsonl",
            trim_lines(&keep_lines(&read("stdout"), is_news)),
        );
        let is_not_a_stack_frame = |line: &str| !line.trim_start().starts_with("at ");
        save(
            "stderr.txt",
            keep_lines(&read("stderr"), is_not_a_stack_frame),
        );
        if let Ok(mut export) = serde_json::from_str(&read("export")) {
            trim(&mut export);
            save("export.json", format!("{export}\n"));
        }
        for (number, file) in files_under(&copies.join("sessions")).iter().enumerate() {
            let mut text = fs::read_to_string(file).unwrap();
            if kind == AgentKind::ClaudeCode {
                // Only the listing is read from its session file.
                text = keep_lines(&text, |line| line.contains("_listing"));
            } else if kind == AgentKind::Codex {
                // No decoder reads the long descriptions of its tools.
                text = keep_lines(&text, |line| !line.contains(r#""type":"additional_tools""#));
            } else if kind == AgentKind::Copilot {
                // Nor does any read its long account of a finished session.
                text = keep_lines(&text, |line| !line.contains(r#""type":"session.shutdown""#));
            }
            save(&format!("sessions/{number}.jsonl"), trim_lines(&text));
        }
    }

    fn save(&self, name: &str, mut text: String) {
        for (ours, neutral) in &self.replacements {
            text = text.replace(ours, neutral);
        }
        if !text.is_empty() {
            let file = self.path.join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
    }
}

fn keep_lines(text: &str, is_kept: impl Fn(&str) -> bool) -> String {
    let lines = text.split_inclusive('\n');
    lines.filter(|line| is_kept(line)).collect()
}

fn trim_lines(text: &str) -> String {
    let mut trimmed = String::new();
    for line in text.lines() {
        let mut event = serde_json::from_str(line).unwrap();
        trim(&mut event);
        trimmed += &format!("{event}\n");
    }
    trimmed
}

/// Cuts long strings down to their headings, their tags and the lines that are about our scene.
fn trim(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST_STRING => {
            *text = keep_lines(text, |line| {
                let is_markup = line.starts_with(['<', '#']) && line.len() < 40;
                is_markup || [SKILL, BODY, ERRAND].iter().any(|it| line.contains(it))
            });
        }
        Value::Array(items) => items.iter_mut().for_each(trim),
        Value::Object(entries) => entries.values_mut().for_each(trim),
        _ => {}
    }
}
