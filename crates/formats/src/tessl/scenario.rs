//! The files and set-up scripts that `scenario.json` lists, or that lie in their usual places.

use std::path::{Path, PathBuf};

use skilltrial_core::{Input, Script, Source, Workspace, WorkspacePath};

use crate::document::{self, Node};
use crate::fields::{Field, Fields};
use crate::reader::Reader;
use crate::{paths, project_files};

const USUAL_FOLDERS: [&str; 2] = ["inputs", "resources"];
const USUAL_SCRIPT: &str = "setup.sh";
const SETUP_SECONDS: u64 = 300;

/// `file` need not exist. The `answers` are kept out of any folder that is copied.
pub fn workspace(file: &Path, answers: &[PathBuf], reader: &Reader) -> Workspace {
    let mut root = Node::map(Vec::new(), Source::file(file).at_line(1));
    if file.is_file() {
        root = document::load(file, &reader.problems).unwrap_or(root);
    }
    let root = with_usual(&root, "include", &USUAL_FOLDERS);
    let root = with_usual(&root, "setup", &[USUAL_SCRIPT]);
    let read = |fields: &Fields| Some(read(fields, answers));
    reader
        .field("scenario", &root)
        .strictly(read)
        .unwrap_or_default()
}

/// Fills in a key that is absent with those of the names that the scenario's folder has.
fn with_usual(root: &Node, key: &str, names: &[&str]) -> Node {
    if root.as_map().is_none() || root.find(key).is_some() {
        return root.clone();
    }
    let folder = paths::parent(&root.source.file);
    let present = names.iter().filter(|name| folder.join(name).exists());
    let nodes = present.map(|name| Node::text(name, root.source.clone()));
    root.with(key, Some(Node::list(nodes.collect(), root.source.clone())))
}

fn read(scenario: &Fields, answers: &[PathBuf]) -> Workspace {
    scenario.allow(&["$schema", "name", "description", "type"]);
    let folder = scenario.field.folder();
    let fixtures = scenario
        .get("fixture")
        .into_iter()
        .chain(scenario.entries("fixtures"));
    let read_fixture = |entry: Field| entry.strictly(|it| fixture(it, answers));
    let mut inputs = Vec::from_iter(fixtures.filter_map(read_fixture));
    inputs.extend(scenario.each("include", |entry| {
        let from = project_files::find(entry, &[folder])?;
        // What lies outside the scenario has no path in it, so it keeps only its name.
        let to =
            WorkspacePath::new(entry.str()?).or_else(|| WorkspacePath::new(paths::name(&from)))?;
        Some(project_files::copy(from, to, answers))
    }));
    let setup = scenario.each("setup", |entry| {
        let script = project_files::find(entry, &[folder])?;
        Some(Script {
            command: format!("bash {}", project_files::task_dir_word(&script, folder)),
            timeout_seconds: SETUP_SECONDS,
            required: true,
        })
    });
    Workspace {
        inputs,
        task_dir: (!setup.is_empty()).then(|| folder.to_owned()),
        setup,
        ..Workspace::default()
    }
}

fn fixture(fields: &Fields, answers: &[PathBuf]) -> Option<Input> {
    fields.refuse(
        &["exclude"],
        "Remove it, and delete those files in `setup.sh`.",
    );
    let to = fields
        .read("installPath", Field::workspace_path)
        .unwrap_or_default();
    if fields.need("type", |kind| kind.one_of(&["directory", "commit"]))? == "directory" {
        let from = fields.need("path", |path| project_files::find(path, &[path.folder()]))?;
        return Some(project_files::copy(from, to, answers));
    }
    let commit = fields.read("ref", Field::text);
    let url = fields.need("repoUrl", Field::text)?;
    Some(Input::Repo { to, url, commit })
}
