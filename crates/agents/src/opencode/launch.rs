//! The configuration and command line of one `opencode run`.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::TOOLS;
use super::login::{Choice, Login, variables_of};
use crate::Area;
use crate::grants::ShellPattern;
use crate::headless::{Call, Launch};

const SWITCHES: [&str; 4] = [
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER",
];
/// Nothing confirms these in Claude Code either.
const HARMLESS: [&str; 5] = ["Read", "Glob", "Grep", "Agent", "TodoWrite"];

pub(super) fn prepare(login: &Login, call: &Call<'_>) -> io::Result<Launch> {
    let (mut launch, choice) = (Launch::default(), login.choose(call.brief.model));
    if !login.credentials.is_dummy {
        launch.variables = variables_of(choice.provider, call.sandbox.host);
        launch.readable.extend(
            launch
                .variables
                .values()
                .map(PathBuf::from)
                .filter(|path| path.is_absolute() && path.is_file()),
        );
    }
    for switch in SWITCHES
        .into_iter()
        .chain(call.is_role().then_some("OPENCODE_DISABLE_PROJECT_CONFIG"))
    {
        launch.set(switch, "1");
    }
    for (variable, folder) in [
        ("XDG_CONFIG_HOME", "config"),
        ("XDG_DATA_HOME", "data"),
        ("XDG_STATE_HOME", "state"),
    ] {
        launch.set(variable, call.path(Area::Config, folder));
    }
    if let Some(catalogue) = &login.catalogue {
        launch.set("OPENCODE_MODELS_PATH", catalogue.to_string_lossy());
        launch.readable.push(catalogue.clone());
    }
    // Otherwise every trial would download the package that plugins are written against.
    call.write("config/opencode/node_modules/.keep", "")?;
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    call.write("config/opencode/package-lock.json", lock.to_string())?;
    call.cut_shell_off(&mut launch)?;
    // This wins over an `opencode.json` among the case's files.
    launch.set(
        "OPENCODE_CONFIG_CONTENT",
        config(&choice, call)?.to_string(),
    );

    // Without a title it spends a request on making one up. Only its log names the model.
    launch.arguments(&[
        "run",
        "--format",
        "json",
        "--title",
        "session",
        "--print-logs",
    ]);
    launch.option(
        "--model",
        choice
            .model
            .map(|model| qualified(model, choice.provider))
            .as_deref(),
    );
    launch.option("--variant", call.brief.settings.effort.as_deref());
    launch.option("--session", call.session);
    for image in call.write_images(Area::Config)? {
        launch.option("--file", Some(&image));
    }
    let explicit = call.explicit_skill();
    launch.option(
        "--command",
        explicit.map(|(skill, _)| skill.skill.name.as_str()),
    );
    launch.explicit_skill = explicit.map(|(skill, _)| skill.skill.name.clone());
    launch.input = explicit.map_or(call.prompt, |(_, rest)| rest).to_owned();
    Ok(launch)
}

fn qualified(model: &str, provider: &str) -> String {
    if model.contains('/') {
        model.to_owned()
    } else {
        format!("{provider}/{model}")
    }
}

fn config(choice: &Choice<'_>, call: &Call<'_>) -> io::Result<Value> {
    let mut config = json!({
        "enabled_providers": [choice.provider],
        "provider": {choice.provider: choice.entry},
        "share": "disabled",
        "snapshot": false,
        "skills": {"paths": [call.gather_skills()?]},
        "permission": permissions(call),
        // A refused call would otherwise end the run as a success.
        "experimental": {"continue_loop_on_deny": true},
    });
    if let Some(prompt) = call.system_prompt() {
        let file = call.write("system-prompt.md", prompt)?;
        if call.brief.settings.replace_system_prompt {
            config["agent"] = json!({"build": {"prompt": format!("{{file:{file}}}")}});
        } else {
            config["instructions"] = json!([file]);
        }
    }
    Ok(config)
}

/// The last rule that matches decides.
fn permissions(call: &Call<'_>) -> Value {
    let grants = call.brief.grants;
    let action = |is_allowed: bool| if is_allowed { "allow" } else { "deny" };
    let mut rules = if call.is_role() {
        json!({"*": "deny"})
    } else {
        json!({})
    };
    for (ours, theirs) in TOOLS
        .into_iter()
        .filter(|(ours, _)| !["Write", "Edit"].contains(ours))
    {
        if !grants.allows(ours)
            && (call.is_role() || grants.forbids(ours) || !HARMLESS.contains(&ours))
        {
            rules[theirs] = json!("deny");
        } else if call.is_role() {
            rules[theirs] = json!("allow");
        }
    }
    rules["bash"] = json!({"*": action(grants.allows("Bash"))});
    for ShellPattern {
        glob: pattern,
        is_allowed,
    } in grants.shell_patterns()
    {
        rules["bash"][pattern] = json!(action(is_allowed));
    }
    // One permission covers every tool that changes files.
    let may_edit = grants.allows("Write") || grants.allows("Edit");
    rules["edit"] = json!({"*": action(may_edit)});
    rules["external_directory"] = json!({"*": action(call.sandbox.is_enclosed())});
    let own = [Area::Home, Area::Temp, Area::Skills, Area::Tools].map(|area| call.path(area, "*"));
    let lent = call
        .brief
        .settings
        .readable_dirs
        .iter()
        .map(|dir| format!("{}/*", dir.display()));
    for folder in own.into_iter().chain(lent.clone()) {
        rules["external_directory"][folder] = json!("allow");
    }
    for folder in lent.filter(|_| may_edit) {
        // Edits are matched by their path from the repository's root, or else from `/`.
        rules["edit"][folder.trim_start_matches('/')] = json!("deny");
        rules["edit"]["../*"] = json!("deny");
    }
    rules
}
