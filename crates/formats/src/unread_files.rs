//! Names the files that look like tests and were not read, so that none is passed over in silence.

use std::collections::BTreeMap;
use std::path::Path;

use skilltrial_core::text::count;
use skilltrial_core::{Code, Format, Problem, Source, Suite};

use crate::document::Node;
use crate::found_files::{FileSuites, TestFiles};
use crate::problems::Problems;
use crate::reader::Reader;
use crate::{dataset, document, encoding, limits, paths, prompts, walk};

const MOST_NAMES: usize = 12;
const PROSE_TYPES: [&str; 5] = ["md", "mdx", "markdown", "txt", "rst"];
const CODE_TYPES: [&str; 10] = [
    "toml", "py", "js", "mjs", "cjs", "ts", "mts", "sh", "rb", "go",
];

/// What a runner has written repeats the prompts that it ran. These words in a path mark it.
const OUTPUT_WORDS: [&str; 6] = [
    "results",
    "grading",
    "transcript",
    "transcripts",
    "baselines",
    "snapshots",
];
/// These mark it only as a whole name, since a test may well be about a report.
const OUTPUT_NAMES: [&str; 9] = [
    "result",
    "report",
    "reports",
    "baseline",
    "benchmark",
    "logs",
    "workspace",
    "eval_metadata",
    "schema",
];
const OUTPUT_KEYS: [&str; 5] = [
    "trigger_rate",
    "triggered",
    "actual_output",
    "passed",
    "duration_ms",
];
/// Words in a path which say that its tests are about an agent, and not about a program.
const AGENT_WORDS: [&str; 13] = [
    "claude",
    "codex",
    "eval",
    "evals",
    "evaluation",
    "evaluations",
    "trigger",
    "triggers",
    "triggering",
    "skill",
    "skills",
    "scenarios",
    "prompts",
];

/// Why a file with prompts gave no tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    FileType,
    Fixture,
    Shape,
    Syntax,
}

/// Warns of the files in folders of tests that hold prompts, once for each folder and reason.
pub fn report_passed_over(files: &TestFiles, reader: &Reader) {
    let mut by_folder: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for path in &files.passed_over {
        if let Some(folder) = reader.neighbourhood.test_folder(path) {
            by_folder.entry(folder).or_default().push(path);
        }
    }
    let mut groups: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
    for (folder, paths) in by_folder {
        let beside = files
            .suites()
            .filter(|it| it.source.file.starts_with(folder));
        let read_prompts = Vec::from_iter(
            beside
                .flat_map(|it| &it.cases)
                .map(|case| case.prompt.trim()),
        );
        for path in paths {
            let candidate = Candidate {
                path,
                short_path: path.strip_prefix(paths::parent(folder)).unwrap_or(path),
                read_prompts: &read_prompts,
                reader,
            };
            if let Some(reason) = candidate.why_unread() {
                groups.entry((folder, reason)).or_default().push(path);
            }
        }
    }
    for ((folder, reason), paths) in groups {
        let why = match reason {
            Reason::FileType => "tests are not read from this type of file",
            Reason::Shape => {
                "the prompts are not in a list of cases with labels or checks that skilltrial knows"
            }
            Reason::Fixture => "a folder of fixtures is not searched for tests",
            Reason::Syntax => "the text cannot be parsed",
        };
        let remedy = match reason {
            Reason::Fixture => "To run such a file, name it or move it out of there.",
            Reason::Syntax => "Name the file to see its fault.",
            _ => {
                "Put them in a JSON or YAML list, each with `query` and `should_trigger`, or `prompt` and `expectations`."
            }
        };
        let message = format!(
            "the prompts in {} are not run: {why}",
            names(&paths, folder)
        );
        reader.problems.add(warning(message, &paths).remedy(remedy));
    }
}

/// A file that no format recognised, in a folder of tests.
struct Candidate<'a> {
    path: &'a Path,
    /// The path from that folder on.
    short_path: &'a Path,
    /// The prompts that were read from other files of the folder.
    read_prompts: &'a [&'a str],
    reader: &'a Reader<'a>,
}

impl Candidate<'_> {
    /// It is `None` for a file that holds no prompts, or only repeats those that were read.
    fn why_unread(&self) -> Option<Reason> {
        let extension = paths::extension(self.path);
        if self.has_name_of_output() {
            return None;
        }
        if matches!(extension.as_str(), "json" | "yaml" | "yml") || dataset::is_table(self.path) {
            return self.why_data_is_unread();
        }
        let holds_prompts = if PROSE_TYPES.contains(&extension.as_str()) {
            self.is_prose_with_prompts(&self.text()?)
        } else {
            CODE_TYPES.contains(&extension.as_str()) && prompts::are_in_code(&self.text()?)
        };
        (holds_prompts && self.is_about_agent()).then_some(Reason::FileType)
    }

    fn why_data_is_unread(&self) -> Option<Reason> {
        let Some(root) = load(self.path, &Problems::default()) else {
            return prompts::are_in_code(&self.text()?).then_some(Reason::Syntax);
        };
        let found = prompts::under(paths::stem(self.path), &root);
        let has_new = found
            .iter()
            .any(|it| !self.read_prompts.contains(&it.trim()));
        let has_tests = has_new || (found.is_empty() && prompts::has_assertions(&root));
        if !has_tests || is_output(&root) || !(self.is_about_agent() || has_key(&root, &["prompt"]))
        {
            return None;
        }
        if walk::holds_fixtures(paths::parent(self.path)) {
            return Some(Reason::Fixture);
        }
        Some(Reason::Shape)
    }

    fn is_prose_with_prompts(&self, text: &str) -> bool {
        let stem = paths::stem(self.path);
        let is_readme = stem.eq_ignore_ascii_case("readme");
        let is_quoted = |prompt: &&str| prompt.len() > 20 && text.contains(prompt);
        let describes_others = self
            .read_prompts
            .iter()
            .any(|it| is_readme || is_quoted(it));
        let mut folders = self.short_path.iter();
        let is_named_so = !is_readme
            && (prompts::are_named_by(stem)
                || folders.any(|it| it == "prompts" || it == "scenarios"));
        !describes_others && !text.trim().is_empty() && (is_named_so || prompts::are_in_prose(text))
    }

    fn has_name_of_output(&self) -> bool {
        let is_output =
            |part: &Path| OUTPUT_NAMES.contains(&paths::stem(part).to_lowercase().as_str());
        paths::has_word(&self.short_path.to_string_lossy(), &OUTPUT_WORDS)
            || self.short_path.ancestors().any(is_output)
    }

    fn is_about_agent(&self) -> bool {
        let near = &self.reader.neighbourhood;
        paths::has_word(&self.short_path.to_string_lossy(), &AGENT_WORDS)
            || near.enclosing(self.path).is_some()
            || near.namesake(self.path).is_some()
    }

    fn text(&self) -> Option<String> {
        encoding::read_text(self.path, limits::FILE_BYTES, &Problems::default())
    }
}

fn load(path: &Path, problems: &Problems) -> Option<Node> {
    if !dataset::is_table(path) {
        return document::load(path, problems);
    }
    let rows = dataset::read_rows(path, &[], problems)?;
    Some(Node::list(rows, Source::file(path)))
}

fn is_output(root: &Node) -> bool {
    root.get("eval_id").is_some() || has_key(root, &OUTPUT_KEYS)
}

/// Whether a map at any depth has one of the keys.
fn has_key(node: &Node, keys: &[&str]) -> bool {
    let values = node.entries().iter().map(|(_, value)| value);
    node.has_any(keys) || values.chain(node.items()).any(|inner| has_key(inner, keys))
}

/// Replaces the errors of the files that another runner reads with one warning.
pub fn set_aside_foreign(files: &mut TestFiles, reader: &Reader) {
    let foreign = Vec::from_iter(files.read.extract_if(.., |file| is_foreign(file, reader)));
    let paths = Vec::from_iter(foreign.iter().map(|it| it.file.path.as_path()));
    if paths.is_empty() {
        return;
    }
    let message = format!(
        "the tests in {} are not run: they seem to be another runner's, and belong to no skill",
        names(&paths, &reader.cwd)
    );
    let remedy = "To run such a file, or to see why it cannot run, name it and give its skill with `--skill DIR`.";
    reader.problems.add(warning(message, &paths).remedy(remedy));
}

/// Whether the file was only come across, cannot run, and has nothing that ties it to a skill.
fn is_foreign(read: &FileSuites, reader: &Reader) -> bool {
    let path = &read.file.path;
    let mut errors = read.problems.iter().filter(|it| it.is_error()).peekable();
    if read.file.named || errors.peek().is_none() {
        return false;
    }
    let near = &reader.neighbourhood;
    // A skill that was only guessed counts if its folder of tests lies beside it, or further up.
    let lies_above = |skill: &Path| {
        let folder = near.test_folder(path).unwrap_or(path);
        skill.starts_with(paths::parent(folder))
    };
    if read.suites.is_empty() {
        return errors.all(|error| error.code == Code::NotATestFile)
            && near
                .enclosing(path)
                .or_else(|| near.namesake(path))
                .is_none()
            && !near
                .only_one_near(path)
                .is_some_and(|skill| lies_above(&skill));
    }
    let is_guessed = read.problems.iter().any(|it| it.code == Code::GuessedSkill);
    let is_loose = |suite: &Suite| match &suite.skill {
        Some(skill) => is_guessed && !lies_above(&skill.dir),
        None => suite.installs.is_empty(),
    };
    let is_case_list = |suite: &Suite| matches!(suite.format, Format::Evals | Format::Triggers);
    read.suites
        .iter()
        .all(|it| is_case_list(it) && is_loose(it))
}

/// The warning stands at the first of the files.
fn warning(message: String, files: &[&Path]) -> Problem {
    Problem {
        file: files.first().map(|file| file.to_path_buf()),
        ..Problem::warning(Code::UnreadTests, message)
    }
}

fn names(files: &[&Path], base: &Path) -> String {
    let name = |file: &&Path| {
        file.strip_prefix(base)
            .unwrap_or(file)
            .display()
            .to_string()
    };
    let mut names = Vec::from_iter(files.iter().take(MOST_NAMES).map(name)).join(", ");
    if files.len() > MOST_NAMES {
        names += &format!(" and {}", count(files.len() - MOST_NAMES, "more file"));
    }
    names
}
