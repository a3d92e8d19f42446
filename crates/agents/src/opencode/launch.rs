//! The configuration and command line of one `opencode run`.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::login::{ModelChoice, OpenCodeLogin, variables_of};
use super::tools::TOOLS;
use crate::Area;
use crate::headless::{Launch, LaunchContext};

const SWITCHES: [&str; 4] = [
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER",
];
/// Each variable that moves one of OpenCode's folders, and the folder below the trial's configuration.
const FOLDERS: [(&str, &str); 3] = [
    ("XDG_CONFIG_HOME", "config"),
    ("XDG_DATA_HOME", "data"),
    ("XDG_STATE_HOME", "state"),
];

pub(super) fn prepare(login: &OpenCodeLogin, context: &LaunchContext<'_>) -> io::Result<Launch> {
    let choice = login.choose(context.request.model);
    let mut launch = Launch::default();
    if !login.credentials.is_dummy {
        launch.variables = variables_of(choice.provider, context.sandbox.host);
        // Certificates and cloud credentials are named by path.
        for path in launch.variables.values().map(Path::new) {
            if path.is_absolute() && path.is_file() {
                launch.readable.push(path.to_owned());
            }
        }
    }
    if let Some(catalogue) = &login.catalogue {
        launch.set("OPENCODE_MODELS_PATH", catalogue.to_string_lossy());
        launch.readable.push(catalogue.clone());
    }
    set_up_environment(&mut launch, context)?;
    // This wins over an `opencode.json` among the case's files.
    let config = config(&choice, context)?;
    launch.set("OPENCODE_CONFIG_CONTENT", config.to_string());
    add_arguments(&mut launch, &choice, context)?;
    Ok(launch)
}

fn set_up_environment(launch: &mut Launch, context: &LaunchContext<'_>) -> io::Result<()> {
    for switch in SWITCHES {
        launch.set(switch, "1");
    }
    if context.is_role() {
        launch.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    }
    for (variable, folder) in FOLDERS {
        launch.set(variable, context.path(Area::Config, folder));
    }
    // Otherwise every trial would download the package that plugins are written against.
    context.write("config/opencode/node_modules/.keep", "")?;
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    context.write("config/opencode/package-lock.json", lock.to_string())?;
    context.use_offline_shell(launch)
}

fn add_arguments(
    launch: &mut Launch,
    choice: &ModelChoice<'_>,
    context: &LaunchContext<'_>,
) -> io::Result<()> {
    launch.arguments(&["run", "--format", "json"]);
    // Without a title it spends a request on making one up. Only its log names the model.
    launch.arguments(&["--title", "session", "--print-logs"]);
    let model = choice.model.map(|model| qualified(model, choice.provider));
    launch.option("--model", model.as_deref());
    launch.option("--variant", context.request.settings.effort.as_deref());
    launch.option("--session", context.session);
    for image in context.write_images(Area::Config)? {
        launch.option("--file", Some(&image));
    }
    match context.explicit_skill() {
        Some(skill) => {
            launch.option("--command", Some(skill.name));
            launch.explicit_skill = Some(skill.name.to_owned());
            launch.input = skill.rest.to_owned();
        }
        None => launch.input = context.prompt.to_owned(),
    }
    Ok(())
}

fn qualified(model: &str, provider: &str) -> String {
    if model.contains('/') {
        model.to_owned()
    } else {
        format!("{provider}/{model}")
    }
}

fn config(choice: &ModelChoice<'_>, context: &LaunchContext<'_>) -> io::Result<Value> {
    let mut config = json!({
        "enabled_providers": [choice.provider],
        "provider": {choice.provider: choice.entry},
        "share": "disabled",
        "snapshot": false,
        "skills": {"paths": [context.gather_skills()?]},
        "permission": permissions(context),
        // A refused call would otherwise end the run as a success.
        "experimental": {"continue_loop_on_deny": true},
    });
    if let Some(prompt) = context.system_prompt() {
        let file = context.write("system-prompt.md", prompt)?;
        if context.request.settings.replace_system_prompt {
            config["agent"] = json!({"build": {"prompt": format!("{{file:{file}}}")}});
        } else {
            config["instructions"] = json!([file]);
        }
    }
    Ok(config)
}

/// The last rule that matches decides.
fn permissions(context: &LaunchContext<'_>) -> Value {
    let grants = context.request.grants;
    let action = |is_allowed: bool| if is_allowed { "allow" } else { "deny" };
    let mut rules = json!({});
    if context.is_role() {
        rules["*"] = json!("deny");
    }
    for tool in &TOOLS {
        // One permission, `edit`, covers every tool that changes files.
        if ["Write", "Edit"].contains(&tool.common) {
            continue;
        }
        if !context.permits(tool) {
            rules[tool.own] = json!("deny");
        } else if context.is_role() {
            rules[tool.own] = json!("allow");
        }
    }
    rules["bash"] = json!({"*": action(grants.allows("Bash"))});
    for pattern in grants.shell_patterns() {
        rules["bash"][pattern.glob] = json!(action(pattern.is_allowed));
    }
    let may_edit = grants.allows("Write") || grants.allows("Edit");
    rules["edit"] = json!({"*": action(may_edit)});
    rules["external_directory"] = json!({"*": action(context.sandbox.is_enclosed())});
    for area in [Area::Home, Area::Temp, Area::Skills, Area::Tools] {
        rules["external_directory"][context.path(area, "*")] = json!("allow");
    }
    for folder in &context.request.settings.readable_dirs {
        let files = format!("{}/*", folder.display());
        rules["external_directory"][&files] = json!("allow");
        if may_edit {
            // Edits are matched by their path from the repository's root, or else from `/`.
            rules["edit"][files.trim_start_matches('/')] = json!("deny");
            rules["edit"]["../*"] = json!("deny");
        }
    }
    rules
}
