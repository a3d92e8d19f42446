//! `claude plugin eval` cases: a folder with `case.yaml`, `prompt.md` or both. Each has its own settings,
//! so each is a suite.

mod graders;

use std::path::{Path, PathBuf};

use skilltrial_core::{
    AgentSettings, Case, Code, Format, Gate, Install, Limits, Metric, Problem, Scope, Script,
    Severity, Source, Suite, SuiteDefaults, Workspace,
};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::frontmatter::{Frontmatter, Placement};
use crate::mcp::Mocks;
use crate::problems::quote;
use crate::reader::Reader;
use crate::skills::{self, has_manifest};
use crate::test_file::{self, TestFile, TestFormat};
use crate::{encoding, limits, paths, user};

pub const FORMAT: TestFormat = TestFormat {
    recognises,
    resembles,
    read,
};

const DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: None,
    compares_with_baseline: true,
    baseline_installs_nothing: true,
    min_pass_rate_replaces_gates: true,
    uses_own_folder: true,
    pools_requests: false,
};

pub const PROMPT_FILE: &str = "prompt.md";
const CASE_FILE: &str = "case.yaml";
const SCAFFOLD_SECONDS: u64 = 300;
/// Only the person who runs the suite can grant these.
const UNGRANTABLE: [&str; 5] = ["Bash", "PowerShell", "WebFetch", "WebSearch", "mcp__"];

/// The file by which a case is read, so that one with both files is read once.
pub fn leading_file(file: &Path) -> PathBuf {
    let case_file = (paths::name(file) == PROMPT_FILE).then(|| file.with_file_name(CASE_FILE));
    case_file
        .filter(|case_file| case_file.is_file())
        .unwrap_or_else(|| file.to_owned())
}

fn recognises(file: &TestFile) -> bool {
    let has = |key| file.root.get(key).is_some();
    let has_graders = || file.path.with_file_name("graders").is_dir();
    let is_under_evals = || {
        file.path
            .ancestors()
            .skip(2)
            .take(2)
            .any(|folder| paths::name(folder) == "evals")
    };
    match paths::name(file.path) {
        PROMPT_FILE => {
            file.named || has_graders() || (is_under_evals() && has_case_keys(file.path))
        }
        CASE_FILE => file.named || has("graders") || has("execution") || has_graders(),
        _ => has("graders") && has("execution") && has("schema_version"),
    }
}

fn has_case_keys(prompt_file: &Path) -> bool {
    let text = encoding::read_text(prompt_file, limits::FILE_BYTES, &Default::default())
        .unwrap_or_default();
    let frontmatter = Frontmatter::parse(&text);
    ["max_turns", "timeout_seconds", "allowed_tools", "runs"]
        .iter()
        .any(|key| frontmatter.key(key).is_some())
}

fn resembles(text: &str) -> bool {
    text.contains("schema_version")
        && ["graders", "execution", "scaffold_script"]
            .iter()
            .any(|key| text.contains(key))
}

/// A Markdown file's frontmatter, and its trimmed body if it has one.
pub struct Page {
    pub keys: Node,
    pub body: Option<Node>,
}

pub fn read_page(path: &Path, reader: &Reader) -> Option<Page> {
    let text = encoding::read_text(path, limits::FILE_BYTES, &reader.problems)?;
    let file = Source::file(path);
    let (frontmatter, keys) = Frontmatter::with_tree(&text, &file);
    let fault = match (&frontmatter.fault, frontmatter.placement) {
        (Some(fault), _) if keys.is_blank() => Some((fault.line, fault.message.as_str())),
        (_, Placement::Unclosed) => Some((1, "the closing `---` is missing")),
        _ => None,
    };
    if let Some((line, cause)) = fault {
        let problem = Problem::error(
            Code::BadSyntax,
            format!("the frontmatter is not valid YAML: {cause}"),
        );
        return reader.problems.ok(Err(problem
            .at(&file.at_line(line))
            .remedy("Put patterns and text in single quotes.")));
    }
    let blank_lines = frontmatter
        .body
        .lines()
        .take_while(|line| line.trim().is_empty())
        .count();
    let body = Node::text(
        frontmatter.body.trim(),
        file.at_line(frontmatter.body_line + blank_lines as u32),
    );
    Some(Page {
        keys,
        body: Some(body).filter(|body| !body.is_blank()),
    })
}

/// The places where a setting may stand. `prompt.md` wins.
struct Settings<'a> {
    page: Option<Fields<'a>>,
    top: Fields<'a>,
    execution: Option<Fields<'a>>,
}

impl<'a> Settings<'a> {
    fn general(&self, key: &'static str) -> Option<Field<'a>> {
        self.page
            .as_ref()
            .and_then(|page| page.get(key))
            .or(self.top.get(key))
    }

    fn execution(&self, key: &'static str) -> Option<Field<'a>> {
        let stated = self
            .execution
            .as_ref()
            .and_then(|execution| execution.get(key));
        self.page.as_ref().and_then(|page| page.get(key)).or(stated)
    }
}

fn read(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let prompt_file = file.path.with_file_name(PROMPT_FILE);
    let has_page =
        matches!(paths::name(file.path), PROMPT_FILE | CASE_FILE) && prompt_file.is_file();
    let page = has_page.then(|| read_page(&prompt_file, reader)).flatten();
    let Some(top) = reader
        .field("case", &file.root)
        .fields()
        .filter(|_| page.is_some() == has_page)
    else {
        return Vec::new();
    };
    let settings = Settings {
        page: page
            .as_ref()
            .and_then(|page| reader.field(PROMPT_FILE, &page.keys).fields()),
        execution: top.read("execution", Field::fields),
        top,
    };
    let body = page.as_ref().and_then(|page| page.body.as_ref());
    let mut suite = suite(&settings, body, file.path);
    suite.answer_key.extend(
        [prompt_file, file.path.with_file_name("graders")]
            .into_iter()
            .filter(|p| p.exists()),
    );
    suite
        .answer_key
        .extend(crate::task::named_files(&suite.cases));
    suite.answer_key.dedup();
    settings
        .page
        .iter()
        .for_each(|page| page.report_unknown(Severity::Error));
    settings
        .execution
        .iter()
        .chain([&settings.top])
        .for_each(|fields| fields.report_unknown(Severity::Warning));
    vec![suite]
}

fn suite(settings: &Settings, body: Option<&Node>, file: &Path) -> Suite {
    let (top, folder) = (&settings.top, paths::parent(file));
    let reader = top.field.reader;
    top.allow(&["$schema"]);
    settings.general("description");
    if let Some(version) = settings
        .general("schema_version")
        .filter(|v| v.str().is_some_and(|v| v.split('.').next() != Some("1")))
    {
        version.expected::<()>(r#""1.1"; only versions 1.x are known"#);
    }
    let name = settings
        .general("name")
        .and_then(Field::nonblank)
        .unwrap_or(paths::name(folder));
    let stated = settings
        .execution
        .as_ref()
        .and_then(|execution| execution.get("prompt"));
    let prompt = body
        .map(|body| reader.field("prompt", body))
        .or(stated)
        .or_else(|| {
            top.field.reject(
                Code::MissingKey,
                "the case has no prompt",
                "Write it in prompt.md, or under `execution.prompt`.",
            )
        });
    let mut agent = agent(settings);
    let workspace = top.read("context", |block| {
        block.strictly(|context| Some(workspace(context, &mut agent)))
    });
    let installs = installs(settings, file).unwrap_or_default();
    let mocks = Mocks::read(&mock_folders(folder), &installs, reader);
    let mut checks = graders::read(top, folder, &mocks);
    checks.extend(mocks.refusals);
    agent.mocks = mocks.servers;
    let case = Case {
        id: name.to_owned(),
        prompt: prompt
            .and_then(Field::nonblank)
            .unwrap_or_default()
            .to_owned(),
        expected_output: settings.general("expected_outcome").and_then(Field::text),
        workspace: workspace.unwrap_or_default().into(),
        checks,
        user: settings
            .page
            .iter()
            .chain([top])
            .map(|keys| user::of_case(keys, None))
            .fold(None, Option::or),
        stratum: String::new(),
        source: prompt.map_or(top.field.source(), Field::source).clone(),
    };
    let owner = match &installs[..] {
        [Install::Plugin(plugin), ..] => &plugin.name,
        [Install::Skill(skill), ..] => &skill.name,
        [] => "evals",
    };
    let id = format!("{owner}/{name}");
    Suite {
        skill: skills::only_skill(&installs)
            .or_else(|| graders::skill_looked_for(&case.checks, &installs)),
        installs,
        gates: vec![Gate {
            scope: Scope::EveryCase,
            metric: Metric::Score,
            floor: 1.0,
        }],
        agent,
        limits: Limits {
            max_turns: settings
                .execution("max_turns")
                .and_then(|turns| turns.whole(1))
                .or(Some(10)),
            timeout_seconds: settings
                .execution("timeout_seconds")
                .and_then(Field::seconds)
                .or(Some(300)),
            ..Limits::default()
        },
        repeats: settings.general("runs").and_then(Field::repeats),
        tags: settings
            .general("tags")
            .map(Field::names)
            .unwrap_or_default(),
        ..test_file::suite(id, Format::PluginEval, DEFAULTS, file, vec![case])
    }
}

fn agent(settings: &Settings) -> AgentSettings {
    for setting in ["artifact_publish", "growthbook_overrides"]
        .into_iter()
        .filter_map(|key| settings.execution(key))
    {
        setting.not_applied("Remove it.");
    }
    let tools = |key| {
        settings
            .execution(key)
            .map(Field::names)
            .unwrap_or_default()
    };
    let mut allowed_tools = tools("allowed_tools");
    allowed_tools.retain(|tool| !UNGRANTABLE.iter().any(|name| tool.starts_with(name)));
    let variable = |entry: Field| match entry.name.strip_prefix("EVAL_") {
        Some(rest)
            if rest
                .bytes()
                .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_') =>
        {
            Some((entry.name.to_owned(), entry.text()?))
        }
        _ => entry.reject(
            Code::BadValue,
            format!("a case cannot set {}", quote(entry.name)),
            "Name it like `EVAL_MODE`.",
        ),
    };
    AgentSettings {
        model: settings.execution("model").and_then(Field::text),
        system_prompt: settings
            .execution("append_system_prompt")
            .and_then(Field::text),
        allowed_tools,
        disallowed_tools: tools("disallowed_tools"),
        env: settings
            .execution("env")
            .into_iter()
            .flat_map(Field::entries)
            .filter_map(variable)
            .collect(),
        ..AgentSettings::default()
    }
}

fn workspace(context: &Fields, agent: &mut AgentSettings) -> Workspace {
    agent.history = context.read("history_file", path_in_case);
    agent.readable_dirs = context.each("add_dirs", path_in_case);
    let folder = context.field.folder();
    let script = context
        .read("scaffold_script", path_in_case)
        .and_then(|script| {
            let relative = script
                .strip_prefix(folder)
                .ok()?
                .to_string_lossy()
                .replace('\'', r"'\''");
            let command = format!(r#"bash "$TASK_DIR"/'{relative}'"#);
            Some(Script {
                command,
                timeout_seconds: SCAFFOLD_SECONDS,
                required: true,
            })
        });
    Workspace {
        task_dir: Some(folder.to_owned()),
        setup: script.into_iter().collect(),
        ..Workspace::default()
    }
}

fn path_in_case(field: Field) -> Option<PathBuf> {
    let path = field.existing_path()?;
    if path.starts_with(field.folder()) {
        return Some(path);
    }
    field.reject(
        Code::PathEscapes,
        format!("`{}` leads out of the case's folder", field.name),
        "Move it into the case.",
    )
}

/// The plugins that the case lists, else `--skill`, else the plugin or skill that it lies in.
fn installs(settings: &Settings, file: &Path) -> Option<Vec<Install>> {
    let reader = settings.top.field.reader;
    let catalog = &reader.catalog;
    if let Some(plugins) = settings
        .general("plugins")
        .filter(|plugins| !plugins.node.is_blank())
    {
        let install = |entry: Field| {
            reader.problems.ok(catalog
                .installs(&entry.existing_path()?)
                .map_err(|problem| problem.at(entry.source())))
        };
        return Some(plugins.items().filter_map(install).flatten().collect());
    }
    let mut rings = reader.around.rings(paths::parent(file)).into_iter();
    let owner = rings
        .find(|ring| has_manifest(ring) || skills::is_skill(ring) || ring.join("skills").is_dir());
    match owner {
        _ if reader.request.skill.is_some() => Some(reader.given.clone()),
        Some(skill) if !has_manifest(skill) && skills::is_skill(skill) => {
            Some(catalog.installs_for(&[catalog.skill(skill)?]))
        }
        Some(root) => reader.problems.ok(catalog.installs(root)),
        None => {
            let remedy = "List the plugin under `plugins`, or pass `--skill DIR`.";
            settings
                .top
                .field
                .reject(Code::NoSkill, "the case lies in no plugin or skill", remedy)
        }
    }
}

/// The case's own, then those of each folder up to the suite's.
fn mock_folders(case: &Path) -> Vec<PathBuf> {
    let depth = case
        .ancestors()
        .position(|folder| paths::name(folder) == "evals")
        .unwrap_or(1);
    case.ancestors()
        .take(depth + 1)
        .map(|folder| folder.join("mocks"))
        .collect()
}
