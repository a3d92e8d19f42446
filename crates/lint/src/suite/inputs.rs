//! Prompts about files that the agent will not find.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skilltrial_core::{Case, Code, Input, Suite};

use crate::findings::Findings;
use crate::paths::{MAX_ENTRIES, entries_under, is_placeholder};

const EXTENSIONS: &str = "c cpp cs css csv docx go html ipynb java jpeg jpg js json jsonl jsx kt log md mp3 \
    mp4 pdf php png pptx py rb rs sh sql svg swift tf toml ts tsv tsx txt wav xlsx xml yaml yml zip";
/// Words which, shortly before a path, say that it exists already.
const READING: &str = "read open review analyze analyse summarize summarise inspect audit fix debug \
    refactor edit update parse load convert clean check translate attached uploaded existing extract";
/// Words which, earlier in the sentence, say that the agent is to make the file, or that it is only
/// talked about.
const NOT_READING: &str = "create write save generate make produce output export add build new called named \
    not no never don't without if how should e.g example such suppose imagine";
const NEARBY_WORDS: usize = 5;
const SENTENCE_WORDS: usize = 50;

pub fn lint(suite: &Suite, findings: &mut Findings) {
    if suite.agent.history.is_some() || !suite.agent.readable_dirs.is_empty() {
        return;
    }
    let mut folders = FolderContents::default();
    // A script may make any file, and a code block may be the file itself.
    for case in suite
        .cases
        .iter()
        .filter(|case| case.workspace.setup.is_empty() && !case.prompt.contains("```"))
    {
        let is_absent = |path: &&str| {
            let in_skill = suite
                .skill
                .as_ref()
                .is_some_and(|skill| skill.dir.join(path).exists());
            !in_skill && !folders.may_provide(case, path)
        };
        if let Some(path) = paths_to_read(&case.prompt).into_iter().find(is_absent) {
            findings.add(
                Code::AbsentInput,
                &case.source,
                format!("the prompt refers to {path}, which is not among the case's files"),
                "Add it to the case's files, or put what it holds in the prompt.",
            );
        }
    }
}

/// The paths whose first mention takes them to exist.
fn paths_to_read(prompt: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut mentioned = HashSet::new();
    let mut sentence = Vec::new();
    for written in prompt.split_whitespace() {
        let word = written.trim_start_matches(['`', '"', '\'', '(', '@']);
        let word = word.trim_end_matches(['`', '"', '\'', ')', ',', ';', ':', '.', '?', '!']);
        if is_path(word) && mentioned.insert(word) && is_said_to_exist(word, &sentence) {
            paths.push(word);
        }
        sentence.push(word);
        if written.ends_with(['.', '?', '!']) && word != "e.g" {
            sentence.clear();
        }
    }
    paths
}

fn is_path(word: &str) -> bool {
    // Names such as Node.js are not files.
    let is_product =
        word.ends_with(".js") && !word.contains('/') && word.starts_with(char::is_uppercase);
    (has_file_extension(word) || word.starts_with("./"))
        && !is_product
        && !word.contains(':')
        && !is_placeholder(word)
}

fn has_file_extension(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(stem, end)| !stem.is_empty() && is_among(EXTENSIONS, end))
}

/// Whether the words that come before a path in its sentence take it to exist.
fn is_said_to_exist(path: &str, words_before: &[&str]) -> bool {
    let backwards = || words_before.iter().rev();
    let mut nearby = backwards()
        .take(NEARBY_WORDS)
        .take_while(|word| !is_among("to into as", word));
    let is_read = nearby.any(|word| is_among(READING, word));
    let is_a_place = !has_file_extension(path)
        && words_before
            .last()
            .is_some_and(|word| is_among("in at", word));
    let mut sentence = backwards().take(SENTENCE_WORDS);
    (is_read || is_a_place) && !sentence.any(|word| is_among(NOT_READING, word))
}

fn is_among(words: &str, word: &str) -> bool {
    words
        .split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// What each copied folder holds, read once.
#[derive(Default)]
struct FolderContents<'a>(HashMap<&'a Path, Vec<PathBuf>>);

impl<'a> FolderContents<'a> {
    /// Whether the case's files may include this one. A file of that name anywhere in the workspace
    /// will do, since an agent looks around.
    fn may_provide(&mut self, case: &'a Case, path: &str) -> bool {
        let Some(name) = Path::new(path).file_name() else {
            return true;
        };
        case.workspace.inputs.iter().any(|input| {
            Path::new(input.destination().as_str())
                .iter()
                .any(|part| part == name)
                || match input {
                    Input::Inline { .. } => false,
                    Input::Repo { .. } => true,
                    Input::Copy { from, .. } => {
                        let entries = self.0.entry(from).or_insert_with(|| entries_under(from));
                        entries.len() == MAX_ENTRIES
                            || entries.iter().any(|entry| entry.ends_with(name))
                    }
                }
        })
    }
}
