//! `claude plugin eval` cases: a folder with `case.yaml`, `prompt.md` or both. Each has its own settings,
//! so each is a suite.

mod graders;
mod settings;

use std::path::{Path, PathBuf};

use skilltrial_core::{
    Case, Format, Gate, Install, Limits, Metric, Scope, Source, Suite, SuiteDefaults,
};

use crate::checks::files_shown_to_judges;
use crate::document::Node;
use crate::fields::Field;
use crate::frontmatter::Frontmatter;
use crate::mcp::Mocks;
use crate::problems::Problems;
use crate::reader::Reader;
use crate::test_file::{LoadedFile, TestFile, TestFormat};
use crate::{encoding, limits, markdown, paths, skills};
use settings::CaseSettings;

pub struct PluginEvalFormat;

impl TestFormat for PluginEvalFormat {
    fn recognises(&self, file: &TestFile) -> bool {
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

    fn resembles(&self, text: &str) -> bool {
        text.contains("schema_version")
            && ["graders", "execution", "scaffold_script"]
                .iter()
                .any(|key| text.contains(key))
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        read_case(file, reader)
    }

    /// A `prompt.md` without a `case.yaml` reads as if it had an empty one.
    fn load(&self, path: &Path, _: bool, _: &Problems) -> Option<LoadedFile> {
        (paths::name(path) == PROMPT_FILE).then(|| LoadedFile {
            root: Some(Node::map(Vec::new(), Source::file(path).at_line(1))),
            resembles_tests: false,
        })
    }

    fn main_file(&self, path: &Path) -> Option<PathBuf> {
        if paths::name(path) != PROMPT_FILE {
            return None;
        }
        let case_file = path.with_file_name(CASE_FILE);
        case_file.is_file().then_some(case_file)
    }
}

const DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: None,
    compares_with_baseline: true,
    baseline_installs_nothing: true,
    min_pass_rate_replaces_gates: true,
    uses_own_folder: true,
    pools_requests: false,
};

const DEFAULT_MAX_TURNS: u32 = 10;
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

const PROMPT_FILE: &str = "prompt.md";
const CASE_FILE: &str = "case.yaml";

fn has_case_keys(prompt_file: &Path) -> bool {
    let text = encoding::read_text(prompt_file, limits::FILE_BYTES, &Default::default())
        .unwrap_or_default();
    let frontmatter = Frontmatter::parse(&text);
    ["max_turns", "timeout_seconds", "allowed_tools", "runs"]
        .iter()
        .any(|key| frontmatter.key(key).is_some())
}

fn read_case(file: &TestFile, reader: &Reader) -> Vec<Suite> {
    let prompt_file = file.path.with_file_name(PROMPT_FILE);
    let mut page = None;
    if matches!(paths::name(file.path), PROMPT_FILE | CASE_FILE) && prompt_file.is_file() {
        page = markdown::read(&prompt_file, &reader.problems);
        if page.is_none() {
            return Vec::new();
        }
    }
    let Some(top) = reader.field("case", &file.root).fields() else {
        return Vec::new();
    };
    let settings = CaseSettings {
        page: page
            .as_ref()
            .and_then(|page| reader.field(PROMPT_FILE, &page.keys).fields()),
        execution: top.read("execution", Field::fields),
        top,
    };
    let body = page.as_ref().and_then(|page| page.body.as_ref());
    let mut suite = suite(&settings, body, file.path);
    for path in [prompt_file, file.path.with_file_name("graders")] {
        if path.exists() {
            suite.answer_key.push(path);
        }
    }
    suite.answer_key.extend(files_shown_to_judges(&suite.cases));
    suite.answer_key.dedup();
    settings.report_unknown_keys();
    vec![suite]
}

fn suite(settings: &CaseSettings, body: Option<&Node>, file: &Path) -> Suite {
    let top = &settings.top;
    let folder = paths::parent(file);
    let reader = top.field.reader;
    top.allow(&["$schema"]);
    settings.general("description");
    if let Some(version) = settings.general("schema_version")
        && let Some(written) = version.str()
        && written.split('.').next() != Some("1")
    {
        version.expected::<()>(r#""1.1"; only versions 1.x are known"#);
    }
    let name = settings
        .general("name")
        .and_then(Field::nonblank)
        .unwrap_or(paths::name(folder));
    let prompt = settings.prompt(body);
    let mut agent = settings::agent(settings);
    let workspace = top.read("context", |block| {
        block.strictly(|context| Some(settings::workspace(context, &mut agent)))
    });
    let installs = settings::installs(settings, file).unwrap_or_default();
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
        user: settings.user(),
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
        limits: read_limits(settings),
        repeats: settings.general("runs").and_then(Field::repeats),
        tags: settings
            .general("tags")
            .map(Field::names)
            .unwrap_or_default(),
        ..Suite::new(id, Format::PluginEval, DEFAULTS, file, vec![case])
    }
}

fn read_limits(settings: &CaseSettings) -> Limits {
    let max_turns = settings
        .execution("max_turns")
        .and_then(|turns| turns.whole(1));
    let timeout = settings
        .execution("timeout_seconds")
        .and_then(Field::seconds);
    Limits {
        max_turns: Some(max_turns.unwrap_or(DEFAULT_MAX_TURNS)),
        timeout_seconds: Some(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
        ..Limits::default()
    }
}

/// The `mocks` folder of the case, then that of each folder above it, up to `evals`.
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
