//! An agent program that rehearses well, and then crashes, hangs or floods.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::agent::{CaseKind, claude_combinations};
use super::injection::FOR_EVER;
use super::subtests::{Subtest, subtest};
use crate::support::{AgentSetup, TestProject};

/// Puts a `claude` on `PATH` that runs `script` whenever it is pointed at the paid provider.
/// `$real` is the real one.
pub fn sabotage(project: &mut TestProject, script: &str) {
    let path = project.env["PATH"].clone();
    let real = path
        .split(':')
        .map(|dir| Path::new(dir).join("claude"))
        .find(|file| file.is_file())
        .unwrap();
    let real = real.display();
    let url = project.provider.url();
    let is_paid = format!("[ \"$ANTHROPIC_BASE_URL\" = '{url}' ] && [ \"$1\" != --version ]");
    fake_claude(
        project,
        &format!("real='{real}'\n{is_paid} || exec \"$real\" \"$@\"\n{script}"),
    );
}

/// Puts a `claude` on `PATH` that is this shell script.
pub fn fake_claude(project: &mut TestProject, script: &str) {
    let path = project.env["PATH"].clone();
    project.write("../fake/claude", format!("#!/bin/sh\n{script}\n"));
    let folder = project.path("../fake").canonicalize().unwrap();
    fs::set_permissions(folder.join("claude"), Permissions::from_mode(0o755)).unwrap();
    project
        .env
        .insert("PATH".into(), format!("{}:{path}", folder.display()));
}

fn is_unmeasured(
    script: String,
    flags: &'static str,
    cause: &'static str,
    setup: AgentSetup,
    kind: CaseKind,
) -> Subtest {
    subtest(format!("`{script}`, {kind:?}, {setup:?}"), move || {
        let mut project = kind.passing_project(setup);
        sabotage(&mut project, &script);
        let run = project.json(&format!("run {flags}"), 3);
        assert_eq!(run.counts(), [0, 1, 0]);
        assert_eq!(run.causes(), vec![cause]);
        run.assert_no_rate();
        assert_eq!(run.json["spend"]["cost"]["is"], "unknown");
        project.assert_nothing_left();
    })
}

fn stays_after_its_result(setup: AgentSetup) -> Subtest {
    subtest(format!("no exit after the result, {setup:?}"), move || {
        let mut project = CaseKind::Task.passing_project(setup);
        sabotage(&mut project, &format!("\"$real\" \"$@\"; {FOR_EVER}"));
        assert_eq!(project.json("run --timeout 150", 0).counts(), [1, 0, 0]);
        assert!(
            project.trials()[0]["result"]["duration_ms"]
                .as_u64()
                .unwrap()
                < 150_000
        );
        project.assert_nothing_left();
    })
}

pub fn subtests() -> Vec<Subtest> {
    let ignores_sigterm = format!("trap '' TERM; setsid {FOR_EVER} & {FOR_EVER}");
    let faults = [
        ("echo 'out of memory' >&2; exit 1".to_owned(), "", "crashed"),
        ("exit 0".to_owned(), "", "crashed"),
        // The work is done, but the stream ends before its result. `head` ends the program's input,
        // without which it would wait for another message.
        (
            r#"head -n 1 | "$real" "$@" | grep -v '"type":"result"'; kill -SEGV $$"#.to_owned(),
            "--user none",
            "crashed",
        ),
        ("yes".to_owned(), "", "crashed"),
        (ignores_sigterm.clone(), "--timeout 3", "stalled"),
        ("yes >&2".to_owned(), "--timeout 1", "stalled"),
    ];
    let mut subtests = Vec::new();
    for ((script, flags, cause), (setup, kind)) in faults.into_iter().zip(claude_combinations()) {
        subtests.push(is_unmeasured(script, flags, cause, setup, kind));
    }
    subtests.push(is_unmeasured(
        ignores_sigterm,
        "--timeout 3",
        "stalled",
        AgentSetup::Unconfined,
        CaseKind::Task,
    ));
    subtests.push(stays_after_its_result(AgentSetup::Bubblewrap));
    subtests
}
