//! What a task's workspace holds: its `sandbox` block, `pre_run` and `post_run`.

use skilltrial_core::rule::ArgvMatch;
use skilltrial_core::{
    AgentSettings, Code, FakeCli, FakeResponse, Input, Workspace, WorkspacePath,
};

use super::values::path_with_variables;
use super::{argv, container};
use crate::config::script;
use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;

const SCRIPT_SECONDS: u64 = 30;
/// Names that Coder Eval leaves out of a template folder, and our own store.
const IGNORED: &str = ".venv venv ENV env virtualenv .git .svn .hg __pycache__ *.pyc *.pyo *.pyd .pytest_cache \
    .ruff_cache *.egg-info .eggs dist build .vscode .idea *.swp *.swo *~ .DS_Store Thumbs.db node_modules .npm \
    bower_components .coverage htmlcov .tox .nox *.so *.dylib *.dll cli_mocks .skilltrial";
/// Faking these would break the fakes themselves, or the set-up.
const RESERVED_TOOLS: [&str; 11] = [
    "python", "python3", "py", "env", "sh", "bash", "zsh", "cmd", "node", "uv", "git",
];

pub fn workspace(task: &Fields, agent: &mut AgentSettings) -> Workspace {
    let sandbox = task.read("sandbox", |block| {
        block.strictly(|fields| Some(sandbox(fields, agent)))
    });
    Workspace {
        setup: task.each("pre_run", |step| script(step, SCRIPT_SECONDS, true)),
        teardown: task.each("post_run", |step| script(step, SCRIPT_SECONDS, false)),
        task_dir: Some(task.field.folder().to_owned()),
        ..sandbox.unwrap_or_default()
    }
}

fn sandbox(fields: &Fields, agent: &mut AgentSettings) -> Workspace {
    container::read(fields, agent);
    let packages = |key| {
        fields.read(key, |block| {
            block.strictly(|fields| Some(fields.texts("env_packages")))
        })
    };
    let ignore = ignored_names(fields);
    Workspace {
        inputs: fields
            .each("template_sources", |source| {
                source.strictly(|fields| inputs(fields, &ignore))
            })
            .concat(),
        python_packages: packages("python").unwrap_or_default(),
        node_packages: packages("node").unwrap_or_default(),
        path_dirs: fields.each("mock_path_dirs", Field::workspace_path),
        fake_clis: fields.each("record_cli", |entry| entry.strictly(fake_cli)),
        ..Workspace::default()
    }
}

fn ignored_names(sandbox: &Fields) -> Vec<String> {
    let mut names: Vec<String> = IGNORED.split_whitespace().map(str::to_owned).collect();
    for pattern in ["ignore_patterns", "additional_ignore_patterns"]
        .into_iter()
        .flat_map(|key| sandbox.each(key, glob))
    {
        match pattern.strip_prefix('!') {
            Some(kept) => names.retain(|name| name != kept),
            None => names.push(pattern),
        }
    }
    names
}

fn glob(field: Field) -> Option<String> {
    field.workspace_path()?;
    let text = field.text()?;
    match globset::Glob::new(&text) {
        Ok(_) => Some(text),
        Err(error) => field.reject(
            Code::BadPattern,
            error.to_string(),
            "Close each `[` and `{`.",
        ),
    }
}

fn inputs(source: &Fields, ignore: &[String]) -> Option<Vec<Input>> {
    let kind = source.need("type", |kind| {
        kind.one_of(&["starter_files", "template_dir", "repo"])
    });
    match kind {
        Some("starter_files") => {
            source.require("files")?;
            Some(source.each("files", |file| file.strictly(starter_file)))
        }
        Some("template_dir") => Some(vec![template_dir(source, ignore)?]),
        Some(_) => {
            let commit = source.read("commit", git_argument);
            let url = source.need("url", git_argument)?;
            let local = paths::existing(source.field.folder(), &url)
                .map(|path| path.to_string_lossy().into_owned());
            Some(vec![Input::Repo {
                to: WorkspacePath::new("repo")?,
                url: local.unwrap_or(url),
                commit,
            }])
        }
        None => {
            source.allow(&[
                "files",
                "path",
                "mount_point",
                "include_patterns",
                "url",
                "commit",
            ]);
            None
        }
    }
}

/// Git would take a leading dash for an option, and `ext::` for a command to run.
fn git_argument(field: Field) -> Option<String> {
    let text = field.nonblank()?.trim();
    if text.starts_with('-') || text.starts_with("ext::") {
        return field.expected("an address or a revision that git knows");
    }
    Some(text.to_owned())
}

fn starter_file(file: &Fields) -> Option<Input> {
    let protected = file.flag("protected", false);
    let content = match file.written("content") {
        Some(content) if content.node.is_null() => Some(String::new()),
        _ => file.need("content", Field::text),
    };
    let to = file.need("path", |path| {
        let to = path.workspace_path()?;
        if to.as_str().is_empty() {
            path.expected("the path of a file")
        } else {
            Some(to)
        }
    });
    Some(Input::Inline {
        to: to?,
        content: content?,
        protected,
    })
}

fn template_dir(source: &Fields, ignore: &[String]) -> Option<Input> {
    let to = source
        .read("mount_point", Field::workspace_path)
        .unwrap_or_default();
    let include = source.each("include_patterns", glob);
    let path = source.require("path")?;
    let from = path_with_variables(path, &[path.folder()])?;
    if !from.is_dir() {
        return path.expected("a folder");
    }
    // The task file holds the answers.
    let task_file = &path.source().file;
    let mut ignore = ignore.to_vec();
    if task_file.starts_with(&from) {
        ignore.push(globset::escape(paths::name(task_file)));
    }
    Some(Input::Copy {
        to,
        from,
        ignore,
        include,
    })
}

fn fake_cli(fields: &Fields) -> Option<FakeCli> {
    let responses = fields.each("responses", |entry| entry.strictly(conditional_response));
    let otherwise = response(fields, 1);
    let field = fields.require("tool")?;
    let tool = field.nonblank()?;
    let is_plain = tool
        .chars()
        .all(|c| c.is_alphanumeric() || "._-+".contains(c))
        && !tool.starts_with('.');
    if RESERVED_TOOLS.contains(&tool) || !is_plain {
        let remedy = format!(
            "Give a plain program name other than {}.",
            RESERVED_TOOLS.join(", ")
        );
        return field.reject(
            Code::BadValue,
            format!("{} cannot be faked", quote(tool)),
            remedy,
        );
    }
    Some(FakeCli {
        tool: tool.to_owned(),
        responses,
        otherwise,
    })
}

fn conditional_response(entry: &Fields) -> Option<(ArgvMatch, FakeResponse)> {
    let response = response(entry, 0);
    let when = entry.require("when")?;
    let arguments = when.strictly(|when| Some(argv::read(when, &[])))?;
    Some((arguments, response))
}

fn response(fields: &Fields, default_exit_code: i32) -> FakeResponse {
    FakeResponse {
        exit_code: fields
            .read("exit_code", |code| code.whole(0))
            .unwrap_or(default_exit_code),
        stdout: fields.read("stdout", Field::text).unwrap_or_default(),
        stderr: fields.read("stderr", Field::text).unwrap_or_default(),
    }
}
