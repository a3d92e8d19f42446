//! An agent program that rehearses well, and then crashes, hangs or floods.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::agent::Kind;
use super::rigging::{CLAUDE_RIGS, FOR_EVER, Scene, scene};
use crate::support::{Project, Rig};

/// Puts a `claude` on `PATH` that runs `script` whenever it is pointed at the paid provider. `$real` is the
/// real one.
pub fn sabotage(project: &mut Project, script: &str) {
    let path = project.env["PATH"].clone();
    let real = path
        .split(':')
        .map(|dir| Path::new(dir).join("claude"))
        .find(|it| it.is_file())
        .unwrap();
    let (real, url) = (real.display(), project.provider.url());
    let is_paid = format!("[ \"$ANTHROPIC_BASE_URL\" = '{url}' ] && [ \"$1\" != --version ]");
    fake_claude(
        project,
        &format!("real='{real}'\n{is_paid} || exec \"$real\" \"$@\"\n{script}"),
    );
}

/// Puts a `claude` on `PATH` that is this shell script.
pub fn fake_claude(project: &mut Project, script: &str) {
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
    rig: Rig,
    kind: Kind,
) -> Scene {
    scene(format!("`{script}`, {kind:?}, {rig:?}"), move || {
        let mut project = kind.passing_project(rig);
        sabotage(&mut project, &script);
        let ran = project.json(&format!("run {flags}"), 3);
        assert_eq!((ran.counts(), ran.causes()), ([0, 1, 0], vec![cause]));
        ran.assert_no_rate();
        assert_eq!(ran.json["spend"]["cost"]["is"], "unknown");
        project.assert_nothing_left();
    })
}

fn stays_after_its_result(rig: Rig) -> Scene {
    scene(format!("no exit after the result, {rig:?}"), move || {
        let mut project = Kind::Task.passing_project(rig);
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

pub fn scenes() -> Vec<Scene> {
    let faults = [
        ("echo 'out of memory' >&2; exit 1".to_owned(), "", "crashed"),
        ("exit 0".to_owned(), "", "crashed"),
        // The work is done, but the stream ends before its result. With a user, it would wait for their reply.
        (
            r#""$real" "$@" | grep -v '"type":"result"'; kill -SEGV $$"#.to_owned(),
            "--user none",
            "crashed",
        ),
        ("yes".to_owned(), "", "crashed"),
        (
            format!("trap '' TERM; setsid {FOR_EVER} & {FOR_EVER}"),
            "--timeout 3",
            "stalled",
        ),
        ("yes >&2".to_owned(), "--timeout 1", "stalled"),
    ];
    let turns = CLAUDE_RIGS
        .into_iter()
        .cycle()
        .zip(Kind::ALL.into_iter().cycle());
    let scenes = faults
        .into_iter()
        .zip(turns)
        .map(|((script, flags, cause), (rig, kind))| {
            is_unmeasured(script, flags, cause, rig, kind)
        });
    let deaf = is_unmeasured(
        format!("trap '' TERM; setsid {FOR_EVER} & {FOR_EVER}"),
        "--timeout 3",
        "stalled",
        Rig::Unconfined,
        Kind::Task,
    );
    scenes
        .chain([deaf, stays_after_its_result(Rig::Bubblewrap)])
        .collect()
}
