//! The commands that run around a task. They start in the suite's folder, not in the workspace.

use skilltrial_core::{Script, Workspace};

use crate::fields::{Field, Fields};
use crate::project_files;

const HOOK_SECONDS: u64 = 300;

pub fn read(field: Field) -> Option<Workspace> {
    field.strictly(|hooks| {
        hooks.refuse(
            &["before_run"],
            "Run it before skilltrial, or move it to `before_task`.",
        );
        if let Some(after) = hooks.get("after_run").filter(|it| !it.node.is_blank()) {
            after.not_applied("Run it after skilltrial.");
        }
        let setup = hooks.each("before_task", |hook| hook.strictly(script));
        let teardown = hooks.each("after_task", |hook| hook.strictly(script));
        let has_hooks = !setup.is_empty() || !teardown.is_empty();
        Some(Workspace {
            setup,
            teardown,
            task_dir: has_hooks.then(|| field.folder().to_owned()),
            ..Workspace::default()
        })
    })
}

fn script(hook: &Fields) -> Option<Script> {
    let folder = hook.field.folder();
    let start = hook.read("working_directory", |it| project_files::find(it, &[folder]));
    let start = project_files::task_dir_word(start.as_deref().unwrap_or(folder), folder);
    let codes = hook.each("exit_codes", |code| Some(code.whole(0_u8)?.to_string()));
    let required = hook.flag("error_on_fail", false);
    let mut command = format!(
        "cd {start} && {}",
        hook.need("command", Field::nonblank)?.trim()
    );
    if !codes.is_empty() {
        command += &format!("\ncase $? in {}) ;; *) exit 1 ;; esac", codes.join("|"));
    }
    Some(Script {
        command,
        timeout_seconds: HOOK_SECONDS,
        required,
    })
}
