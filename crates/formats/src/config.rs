//! `skilltrial.yaml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use skilltrial_core::{
    Code, Config, ConfigSection, Gate, OptionKind, Options, Price, Problem, Purpose, Scope, Script,
    SetupNeeds, Severity, Skill, Source,
};

use crate::document;
use crate::fields::{Field, Fields};
use crate::gates::{self, Labels, YES_AND_NO};
use crate::problems::{nearest, quote};
use crate::reader::Reader;

const NAMES: [&str; 2] = ["skilltrial.yaml", "skilltrial.yml"];
const SETUP_SECONDS: u64 = 300;
const PURPOSES: [(&str, Purpose); 2] = [
    ("capability-uplift", Purpose::CapabilityUplift),
    ("encoded-preference", Purpose::EncodedPreference),
];

/// Reads the file nearest to the paths, else to the working directory.
pub fn read(roots: &[PathBuf], skills: &[Arc<Skill>], reader: &Reader) -> Config {
    let mut folders: Vec<&Path> = roots
        .iter()
        .map(|root| {
            if root.is_dir() {
                root
            } else {
                crate::paths::parent(root)
            }
        })
        .collect();
    folders.dedup();
    let mut files = folders.into_iter().filter_map(nearest_file);
    let Some(file) = files.next().or_else(|| nearest_file(&reader.cwd)) else {
        return Config::default();
    };
    for other in files.filter(|other| *other != file) {
        let problem = Problem::warning(
            Code::NotApplied,
            format!("this file is not read, since {} is", file.display()),
        );
        reader.problems.add(
            problem
                .at(&Source::file(other))
                .remedy("Run the two projects one after the other."),
        );
    }
    let root = document::load(&file, &reader.problems).filter(|root| !root.is_null());
    let config = root.as_ref().and_then(|root| {
        reader.field(NAMES[0], root).strictly(|fields| {
            fields.allow(&["$schema"]);
            let project = settings(fields, &ConfigSection::default());
            let entries = fields.get("skills").into_iter().flat_map(Field::entries);
            let entries = entries
                .filter(|entry| !entry.node.is_null())
                .filter_map(|entry| {
                    Some((
                        skill_name(entry, skills),
                        entry.strictly(|fields| Some(settings(fields, &project)))?,
                    ))
                });
            Some(Config {
                skills: entries.collect(),
                prices: fields.get("prices").map(prices).unwrap_or_default(),
                project,
            })
        })
    });
    config.unwrap_or_default()
}

/// The `skilltrial.yaml` that holds for a folder: its own, or else the nearest above it.
pub fn nearest_file(folder: &Path) -> Option<PathBuf> {
    folder
        .ancestors()
        .flat_map(|folder| NAMES.map(|name| folder.join(name)))
        .find(|file| file.is_file())
}

/// A name that matches nothing may be a skill outside this run, so only a near miss is reported.
fn skill_name(entry: Field, skills: &[Arc<Skill>]) -> String {
    if let Some(skill) = skills.iter().find(|skill| skill.answers_to(entry.name)) {
        return skill.name.clone();
    }
    let is_elsewhere = || {
        !entry
            .reader
            .neighbourhood
            .named_under(entry.folder(), entry.name)
            .is_empty()
    };
    let names = skills.iter().map(|skill| skill.name.as_str());
    if let Some(name) = nearest(entry.name, names)
        && !is_elsewhere()
    {
        let message = format!("no skill is called {}", quote(entry.name));
        entry.report(
            Severity::Warning,
            Code::UnknownSkill,
            message,
            format!("Did you mean `{name}`?"),
        );
    }
    entry.name.to_owned()
}

/// One level's settings, laid over `base`.
fn settings(fields: &Fields, base: &ConfigSection) -> ConfigSection {
    let mut settings = base.clone();
    for &(name, kind) in Options::FIELDS {
        let Some(field) = fields.get(name) else {
            continue;
        };
        if kind == OptionKind::Variables {
            read_env(field, &mut settings);
        } else if let Some(chosen) = option(field, kind) {
            settings.options = chosen.or(&settings.options);
        }
    }
    if let Some(gates) = fields.get("gates") {
        read_gates(gates, &mut settings);
    }
    read_needs(fields, &mut settings.needs);
    settings.mcp_servers.extend(
        fields
            .read("mcp_servers", crate::mcp::servers)
            .unwrap_or_default(),
    );
    settings.mocks = fields
        .read("mocks", crate::mcp::named_mocks)
        .unwrap_or(settings.mocks);
    settings.purpose = fields
        .read("purpose", |field| field.choice(&PURPOSES))
        .or(base.purpose);
    if let Some(silence) = fields.get("silence") {
        settings.silence.extend(silenced_codes(silence));
    }
    settings
}

/// Cached tokens cost as much as other input, unless the file says otherwise.
fn prices(field: Field) -> BTreeMap<String, Price> {
    let dollars = |field: Field| field.number(0.0..=1e6);
    let price = |fields: &Fields| {
        let (input, output) = (
            fields.need("input", dollars),
            fields.need("output", dollars),
        );
        let cache_read = fields.read("cache_read", dollars);
        let cache_write = fields.read("cache_write", dollars);
        Some(Price {
            input: input?,
            output: output?,
            cache_read: cache_read.or(input)?,
            cache_write: cache_write.or(input)?,
        })
    };
    let entries = field.entries();
    entries
        .filter_map(|entry| Some((entry.name.to_owned(), entry.strictly(price)?)))
        .collect()
}

/// What to tell a user who asked to silence `name`, which is no code.
pub fn unknown_code_remedy(name: &str) -> String {
    match nearest(name, Code::ALL.iter().map(|code| code.name())) {
        Some(code) => format!("Did you mean `{code}`?"),
        None => "The codes are listed in docs/problems.md.".to_owned(),
    }
}

fn silenced_codes(field: Field) -> Vec<Code> {
    let mut codes = Vec::new();
    for name in field.names() {
        match name.parse() {
            Ok(code) => codes.push(code),
            Err(message) => field.warn(Code::UnknownCode, message, unknown_code_remedy(&name)),
        }
    }
    codes
}

/// Reads one option through serde, so that each fault gets its own line and a new option needs
/// no code here.
fn option(field: Field, kind: OptionKind) -> Option<Options> {
    let path = |text: &str| json!(field.folder().join(field.reader.expand_home(text)));
    let value = match kind {
        OptionKind::Switch => json!(field.flag()?),
        OptionKind::Whole => json!(field.whole(0_u64)?),
        OptionKind::Count => json!(field.whole(1_u32)?),
        OptionKind::Repeats => json!(field.repeats()?),
        OptionKind::Share => json!(field.share()?),
        OptionKind::Dollars => json!(field.number(0.0..=1e9)?),
        OptionKind::Text => json!(field.nonblank()?),
        OptionKind::Choice => field.node.to_json(),
        OptionKind::List | OptionKind::Variables => json!(field.names()),
        OptionKind::Path => path(field.nonblank()?),
        OptionKind::Baseline => {
            let text = field.nonblank()?;
            let is_folder = text.starts_with(['.', '~']) || field.folder().join(text).is_dir();
            if is_folder { path(text) } else { json!(text) }
        }
        OptionKind::Libraries => {
            let place = |text: &String| {
                if text == crate::skills::INSTALLED {
                    json!(text)
                } else {
                    path(text)
                }
            };
            field.texts().iter().map(place).collect()
        }
    };
    let chosen = serde_json::from_value(Value::Object(
        [(field.name.to_owned(), value)].into_iter().collect(),
    ));
    let report = |error: serde_json::Error| {
        let message = format!(
            "`{}`: {}",
            field.name,
            error.to_string().replace("variant", "value")
        );
        field.error(
            Code::BadValue,
            message,
            format!("Give what `--{}` takes.", field.name.replace('_', "-")),
        );
    };
    chosen.map_err(report).ok()
}

fn read_env(env: Field, settings: &mut ConfigSection) {
    let mut add = |field: Field, name: &str, value: Option<&str>| {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            let message = format!("{} is not the name of a variable", quote(name));
            return field.error(
                Code::BadValue,
                message,
                "List names, or write a map of `NAME: value`.",
            );
        }
        match value {
            Some(value) => {
                _ = settings
                    .env_values
                    .insert(name.to_owned(), value.to_owned())
            }
            None => settings
                .options
                .env
                .get_or_insert_default()
                .push(name.to_owned()),
        }
    };
    for item in env.items() {
        if item.node.as_map().is_none() {
            for name in item.names() {
                add(item, &name, None);
            }
            continue;
        }
        for entry in item.entries() {
            add(
                entry,
                entry.name,
                if entry.node.is_null() {
                    None
                } else {
                    entry.str()
                },
            );
        }
    }
}

fn read_gates(field: Field, settings: &mut ConfigSection) {
    let (mut triggers, mut tasks) = (Vec::new(), Vec::new());
    for entry in field.entries() {
        match entry.name {
            "triggers" => triggers.extend(
                entry
                    .entries()
                    .flat_map(|entry| gates_of(entry, YES_AND_NO)),
            ),
            "tasks" => tasks.extend(
                entry
                    .entries()
                    .flat_map(|entry| gates_of(entry, Labels::Any)),
            ),
            _ => {
                let gates = gates_of(entry, YES_AND_NO).into_iter();
                let (by_label, by_score): (Vec<_>, Vec<_>) =
                    gates.partition(|gate| gate.metric.is_classification());
                triggers.extend(by_label);
                tasks.extend(by_score);
            }
        }
    }
    for (stated, gates) in [
        (triggers, &mut settings.trigger_gates),
        (tasks, &mut settings.task_gates),
    ] {
        if !stated.is_empty() {
            *gates = stated;
        }
    }
}

fn gates_of(entry: Field, labels: Labels) -> Vec<Gate> {
    let gate = |entry, scope| {
        gates::floor(entry, labels).map(|(metric, floor)| Gate {
            scope,
            metric,
            floor,
        })
    };
    if document::same_key(entry.name, "per_case") {
        entry
            .entries()
            .filter_map(|entry| gate(entry, Scope::EveryCase))
            .collect()
    } else {
        gate(entry, Scope::Suite).into_iter().collect()
    }
}

fn read_needs(fields: &Fields, needs: &mut SetupNeeds) {
    match fields.get("packages") {
        Some(packages) if packages.node.as_map().is_some() => {
            packages.strictly(|packages| {
                needs.python_packages.extend(packages.texts("python"));
                needs.node_packages.extend(packages.texts("node"));
                Some(())
            });
        }
        _ => needs.python_packages.extend(fields.texts("packages")),
    }
    needs
        .setup
        .extend(fields.each("setup", |step| script(step, SETUP_SECONDS, true)));
    needs.network = fields.read("network", Field::flag).or(needs.network);
    needs.readable.extend(fields.each("readable", |entry| {
        let path = entry.reader.expand_home(entry.nonblank()?);
        Some(skilltrial_files::paths::absolute(entry.folder(), path))
    }));
}

/// A command, bare or as `{command, timeout, fail_on_error}`.
pub fn script(field: Field, default_seconds: u64, required: bool) -> Option<Script> {
    if field.node.as_map().is_none() {
        return Some(Script {
            command: field.nonblank()?.to_owned(),
            timeout_seconds: default_seconds,
            required,
        });
    }
    field.strictly(|fields| {
        let timeout_seconds = fields
            .read("timeout", Field::seconds)
            .unwrap_or(default_seconds);
        let required = required && fields.flag("fail_on_error", true);
        Some(Script {
            command: fields.need("command", Field::nonblank)?.to_owned(),
            timeout_seconds,
            required,
        })
    })
}
