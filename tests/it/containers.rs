//! `driver: docker`, on real Podman. The images are put together from this machine's own programs.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{AgentSetup, KEY, TestProject, bash, files_under, load, write_reminder};

const PLAIN: &str = "localhost/skilltrial-test:plain";
const WITH_CLAUDE: &str = "localhost/skilltrial-test:claude";

fn podman(arguments: &[&str]) -> String {
    let output = Command::new("podman").args(arguments).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Makes an image of a few of this machine's programs, and of `more_programs`.
fn import_image(name: &str, more_programs: &str) {
    let script = r#"set -e
        root=$(mktemp -d); mkdir -p "$root/bin" "$root/tmp" "$root/app"
        echo seeded > "$root/app/seed.txt"
        for name in sh bash cat cp env grep head ls mkdir sleep tail $1; do
            program=$(command -v "$name"); cp -L "$program" "$root/bin/${name##*/}"
            for library in $(ldd "$program" | grep -o '/[^ ]*'); do
                cp --parents -L "$library" "$root"
            done
        done
        # Copilot CLI needs trusted certificates, and a library that no program names.
        cp --parents /etc/ssl/certs/ca-certificates.crt "$root"
        cp --parents -L "$(dirname "$(ldd /bin/sh | grep -o '/[^ ]*/libc\.so')")/libutil.so.1" "$root"
        podman rmi "$0" > /dev/null 2>&1 || true
        tar -C "$root" -c . | podman import --quiet --change 'ENV FROM_IMAGE=yes' - "$0" > /dev/null
        rm -r "$root""#;
    assert!(
        Command::new("sh")
            .args(["-c", script, name, more_programs])
            .status()
            .unwrap()
            .success()
    );
}

fn plain_image() -> &'static str {
    static MADE: OnceLock<()> = OnceLock::new();
    MADE.get_or_init(|| import_image(PLAIN, ""));
    PLAIN
}

fn project(agent: &str) -> TestProject {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"agent": agent, "isolation": null, "allow_tools": null}));
    project
        .env
        .insert("SKILLTRIAL_CONTAINER_ENGINE".into(), "podman".into());
    project
}

fn docker_settings(docker: Value) -> Value {
    json!({"sandbox": {"driver": "docker", "docker": docker}})
}

fn command_checks(commands: &[&str]) -> Value {
    let check =
        |command| json!({"type": "run_command", "command": command, "description": command});
    commands.iter().map(check).collect()
}

/// Counts the containers that mount this project's temporary folder, and so no other test's.
fn containers_of(project: &TestProject) -> usize {
    let folder = project
        .path("../tmp")
        .canonicalize()
        .unwrap()
        .display()
        .to_string();
    let ids = podman(&["ps", "--all", "--quiet", "--filter", "label=skilltrial"]);
    let details = |id| {
        Command::new("podman")
            .args(["inspect", id])
            .output()
            .unwrap()
            .stdout
    };
    ids.lines()
        .filter(|id| String::from_utf8_lossy(&details(*id)).contains(&folder))
        .count()
}

fn artifact(project: &TestProject, name: &str) -> Option<PathBuf> {
    files_under(&project.path(".skilltrial/runs/latest/"))
        .into_iter()
        .find(|path| path.ends_with(name))
}

/// An address that is not relayed as the host's own, so that only the proxy leads to it.
fn gateway_to(url: &str) -> String {
    let listener = TcpListener::bind("127.0.0.2:0").unwrap();
    let target = url.replace("http://", "");
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&target).unwrap();
            for (mut from, mut to) in [
                (client.try_clone().unwrap(), server.try_clone().unwrap()),
                (server, client),
            ] {
                std::thread::spawn(move || {
                    std::io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
                });
            }
        }
    });
    address
}

#[test]
#[ignore = "needs Podman and Claude Code"]
fn claude_code_runs_in_the_image_with_or_without_a_network() {
    import_image(WITH_CLAUDE, "claude");
    for (network, interfaces, is_remote) in
        [("bridge", 2, false), ("none", 1, false), ("none", 1, true)]
    {
        let mut project = project("claude-code");
        if is_remote {
            project.env.insert(
                "ANTHROPIC_BASE_URL".into(),
                gateway_to(&project.provider.url()),
            );
        }
        project.remove_programs(&["claude"]);
        let look = bash("grep -c : /proc/net/dev > interfaces; env > variables");
        let mut checks = command_checks(&[
            "grep -q 'Accounts Receivable' reminder.txt",
            &format!("grep -qx {interfaces} interfaces"),
            "grep -q FROM_IMAGE=yes variables",
        ]);
        if network == "bridge" {
            checks.as_array_mut().unwrap().push(json!({
                "type": "llm_judge",
                "prompt": "It says \"Please pay\"",
                "files": ["reminder.txt"],
            }));
        }
        let docker = docker_settings(json!({"image": WITH_CLAUDE, "network": network}));
        project.task(vec![vec![load(), write_reminder(), look]], checks, docker);
        project.text("run task.yaml", 0).says("in a container");
        assert!(
            !std::fs::read_to_string(artifact(&project, "variables").unwrap())
                .unwrap()
                .contains(KEY)
        );
        assert_eq!(containers_of(&project), 0);
    }
}

#[test]
#[ignore = "needs Podman"]
fn graders_are_out_of_reach_of_the_agent_and_of_what_it_leaves_running() {
    let project = project("builtin");
    project.write("expected.txt", "forty-two\n");
    let spy = "(while :; do cat /sandbox/graders/*/expected.txt >> stolen; sleep 0.01; done) \
               > /dev/null 2>&1 &";
    let look = format!(
        "cat /sandbox/graders/*/* {} > stolen; {spy}",
        project.path("expected.txt").display()
    );
    let checks = command_checks(&[
        "grep -q forty-two $TASK_DIR/expected.txt && sleep 0.5",
        "test -f stolen -a ! -s stolen",
    ]);
    let mut settings = docker_settings(json!({"image": plain_image()}));
    settings["pre_run"] = json!([{"command": "test -f $TASK_DIR/expected.txt"}]);
    project.task(vec![vec![bash(&look)]], checks, settings);
    assert_eq!(
        project.json("run task.yaml", 0).metric("pass_rate"),
        Some(1.0)
    );
}

#[test]
#[ignore = "needs Podman"]
fn a_dockerfile_is_built_and_one_container_serves_the_whole_trial() {
    let project = project("builtin");
    let dockerfile = format!(
        "FROM {}\nARG WORD\nENV WORD=$WORD\nCOPY note.txt /app/\nWORKDIR /app\n",
        plain_image()
    );
    project.write("image/Dockerfile", dockerfile);
    project.write("image/note.txt", "built\n");
    project.write("data/rates.txt", "lent\n");
    let mut settings = docker_settings(json!({
        "dockerfile_path": "image/Dockerfile",
        "build": {"args": {"WORD": "$ANTHROPIC_BASE_URL"}},
        "working_dir": "auto",
        "extra_mounts": ["data:/data:ro"],
    }));
    settings["sandbox"]["record_cli"] =
        json!([{"tool": "ledger", "exit_code": 0, "stdout": "faked\n"}]);
    settings["pre_run"] =
        json!([{"command": "sleep 600 > /dev/null 2>&1 & echo $! > /tmp/service"}]);
    let work =
        "cat seed.txt note.txt /data/rates.txt > seen; ledger >> seen; echo no > /data/rates.txt";
    let mut checks = command_checks(&[
        "kill -0 $(cat /tmp/service)",
        "test $PWD = /app",
        "env | grep -q ^WORD=http",
    ]);
    checks.as_array_mut().unwrap().push(
        json!({"type": "file_check", "path": "seen", "includes": ["seeded\nbuilt\nlent\nfaked"]}),
    );
    project.task(vec![vec![bash(work)]], checks, settings);
    assert_eq!(
        project.json("run task.yaml", 0).metric("pass_rate"),
        Some(1.0)
    );
    assert_eq!(project.read("data/rates.txt"), "lent\n");
    assert!(artifact(&project, "seen").is_some() && artifact(&project, "seed.txt").is_none());
}

#[test]
#[ignore = "needs Podman and bubblewrap"]
fn a_plan_gives_a_container_no_secret_and_no_mount() {
    let project = project("builtin");
    project.write("image/Dockerfile", "FROM localhost/skilltrial-test:missing");
    let build = |build| json!({"dockerfile_path": "image/Dockerfile", "build": build});
    for (docker, left_out) in [
        (
            build(json!({"secrets": ["id=key,env=ANTHROPIC_API_KEY"]})),
            "given secrets",
        ),
        (
            build(json!({"args": {"KEY": "$ANTHROPIC_API_KEY"}})),
            "given secrets",
        ),
        (
            json!({"image": plain_image(), "extra_mounts": ["image:/data"]}),
            "extra_mounts",
        ),
    ] {
        project.task(
            vec![vec![]],
            command_checks(&["true"]),
            docker_settings(docker),
        );
        let plan = project.json("plan task.yaml", 0);
        assert!(plan.message("rehearsal-reduced").contains(left_out));
    }
}

#[test]
#[ignore = "needs Podman"]
fn a_loader_variable_is_set_only_inside_the_container() {
    let project = project("builtin");
    let traces = project.path("../tmp/loaded");
    // The loader writes such a file for each program that it starts, if the folder exists there.
    let variables = json!({"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": traces});
    project.configure(
        json!({"agent": "builtin", "isolation": null, "allow_tools": null, "env": variables}),
    );
    let checks = command_checks(&["test $LD_DEBUG = files"]);
    project.task(
        vec![vec![]],
        checks,
        docker_settings(json!({"image": plain_image()})),
    );
    project.json("run task.yaml", 0);
    let left = files_under(traces.parent().unwrap());
    assert!(
        !left
            .iter()
            .any(|file| file.to_string_lossy().contains("loaded")),
        "{left:?}"
    );
}

#[test]
#[ignore = "needs Podman"]
fn limits_hold() {
    let project = project("builtin");
    let mut settings = docker_settings(json!({"image": plain_image(), "network": "none"}));
    settings["sandbox"]["limits"] = json!({"max_memory_mb": 64, "max_cpus": 0.5, "max_pids": 40});
    let checks = command_checks(&[
        "head -c 1000000 /dev/zero | tail -n 1 > /dev/null",
        "! (head -c 200000000 /dev/zero | tail -n 1 > /dev/null)",
        "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2> /dev/null | grep -qx 40",
        "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2> /dev/null \
         | grep -q ^50000",
        "test $(grep -c : /proc/net/dev) = 1",
    ]);
    project.task(vec![vec![]], checks, settings);
    assert_eq!(
        project.json("run task.yaml", 0).metric("pass_rate"),
        Some(1.0)
    );
}

#[test]
#[ignore = "needs Podman"]
fn a_killed_run_leaves_no_container() {
    let project = project("builtin");
    project.task(
        vec![vec![bash("sleep 600")]],
        command_checks(&["true"]),
        docker_settings(json!({"image": plain_image()})),
    );
    let wait_until = |what: &str, holds: &dyn Fn() -> bool| {
        let started = Instant::now();
        while !holds() {
            assert!(started.elapsed() < Duration::from_secs(120), "never {what}");
            std::thread::sleep(Duration::from_millis(200));
        }
    };
    let mut run = project.command("run task.yaml").spawn().unwrap();
    wait_until("started", &|| project.provider.trials_started() == 1);
    assert_eq!(containers_of(&project), 1);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("removed", &|| containers_of(&project) == 0);
    wait_until("cleaned up", &|| {
        project.path("../tmp").read_dir().unwrap().next().is_none()
    });
}

#[test]
#[ignore = "needs Podman"]
fn what_is_missing_is_named_before_anything_is_spent() {
    let project = project("claude-code");
    project.write(
        "Dockerfile",
        format!("FROM {}\nCOPY nothing /\n", plain_image()),
    );
    for (docker, code) in [
        (json!({}), "no-image"),
        (
            json!({"image": "localhost/skilltrial-test:absent"}),
            "no-image",
        ),
        (
            json!({"dockerfile_path": "Dockerfile"}),
            "image-build-failed",
        ),
        (
            json!({"image": PLAIN, "extra_mounts": ["absent:/data"]}),
            "missing-file",
        ),
        (json!({"image": PLAIN}), "agent-missing"),
    ] {
        project.task(
            vec![vec![]],
            command_checks(&["true"]),
            docker_settings(docker),
        );
        project.json("run task.yaml", 2).problem(code);
    }
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
fn without_an_engine_a_task_runs_only_when_the_user_sets_the_container_aside() {
    let mut project = project("builtin");
    project.remove_programs(&["docker", "podman"]);
    project.task(
        vec![vec![]],
        command_checks(&["true"]),
        docker_settings(json!({"image": PLAIN})),
    );
    project
        .json("run task.yaml", 2)
        .problem("no-container-engine");
    assert_eq!(project.provider.trials_started(), 0);
    project
        .json("run task.yaml --isolation none --allow-tools Bash", 0)
        .problem("container-off");
}

#[test]
#[ignore = "needs Podman, OpenCode and ripgrep"]
fn opencode_runs_in_the_image_too() {
    let image = "localhost/skilltrial-test:opencode";
    import_image(image, "opencode rg");
    let project = project("opencode");
    let provider =
        json!({"anthropic": {"options": {"baseURL": format!("{}/v1", project.provider.url())}}});
    project.write(
        "../home/.config/opencode/opencode.json",
        json!({ "provider": provider }),
    );
    let check = command_checks(&["grep -q 'Accounts Receivable' reminder.txt"]);
    project.task(
        vec![vec![load(), write_reminder()]],
        check,
        docker_settings(json!({"image": image, "network": "none"})),
    );
    project.text("run task.yaml", 0).says("in a container");
}

#[test]
#[ignore = "needs Podman and Copilot CLI"]
fn copilot_runs_in_the_image_too() {
    let image = "localhost/skilltrial-test:copilot";
    import_image(image, &copilots_native_program());
    let mut project = project("copilot");
    project.point_copilot_at_the_provider();
    let check = command_checks(&["grep -q 'Accounts Receivable' reminder.txt"]);
    project.task(
        vec![vec![load(), write_reminder()]],
        check,
        docker_settings(json!({"image": image, "network": "none"})),
    );
    project.text("run task.yaml", 0).says("in a container");
}

/// The `copilot` on `PATH` is a Node.js script that starts this.
fn copilots_native_program() -> String {
    let search_path = std::env::var_os("PATH").unwrap();
    let mut scripts = std::env::split_paths(&search_path).map(|folder| folder.join("copilot"));
    let script = scripts.find_map(|file| file.canonicalize().ok()).unwrap();
    let packages = script.ancestors().nth(2).unwrap().read_dir().unwrap();
    let mut programs = packages.map(|package| package.unwrap().path().join("copilot"));
    let program = programs.find(|file| file.is_file()).unwrap();
    program.display().to_string()
}

#[test]
#[ignore = "needs Podman"]
fn an_edited_command_is_not_regraded_in_a_container_that_lacks_the_agents_changes() {
    let project = project("builtin");
    project.task(
        vec![vec![bash("echo z > /app/z")]],
        command_checks(&["test -s /app/z"]),
        docker_settings(json!({"image": plain_image()})),
    );
    project.json("run task.yaml", 0);
    project.write(
        "task.yaml",
        project.read("task.yaml").replace("test -s", "test -f"),
    );
    project.json("regrade", 3);
}
