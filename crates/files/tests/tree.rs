//! What a tree copies, and which edits its hashes notice.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use skilltrial_files::{RunOwner, Tree, WalkPolicy, make_executable, stored_run};

const OUR_RUN: &str = r#"{"format": 1, "manifest": {"id": "a", "plan_hash": "b"}}"#;
const CODER_EVAL_RUN: &str = r#"{"run_id": "a", "tasks_run": 1}"#;

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (path, content) in files {
            folder.write(path, content);
        }
        folder
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn exact_hash(&self) -> String {
        Tree::list(&self.path("site"), WalkPolicy::Everything).exact_hash()
    }

    fn portable_hash(&self) -> String {
        Tree::list(&self.path("site"), WalkPolicy::Authored).portable_hash()
    }
}

#[test]
fn a_stored_run_is_known_by_its_keys() {
    for (content, owner) in [
        (OUR_RUN, Some(RunOwner::Skilltrial)),
        (CODER_EVAL_RUN, Some(RunOwner::CoderEval)),
        ("{}", None),
        (r#"{"run_id": 7, "status": "done"}"#, None),
        (r#"{"plan_hash": "of another tool"}"#, None),
    ] {
        let folder = Folder::with(&[("run.json", content)]);
        assert_eq!(stored_run(folder.0.path()), owner, "{content}");
    }
}

#[test]
fn every_folder_that_is_copied_is_in_the_exact_hash() {
    // The last column says whether the author wrote it, which puts it in the portable hash too.
    for (name, marker, content, is_authored) in [
        ("jobs", "run.json", "{}", true),
        ("ours", "run.json", OUR_RUN, false),
        ("theirs", "run.json", CODER_EVAL_RUN, false),
        ("cache", "CACHEDIR.TAG", "", false),
        (".git", "HEAD", "", false),
        (".skilltrial", "a", "", false),
        ("node_modules", "a", "", false),
        ("__pycache__", "a", "", false),
    ] {
        let value = format!("site/{name}/value");
        let folder = Folder::with(&[(&format!("site/{name}/{marker}"), content), (&value, "a")]);
        let (exact, portable) = (folder.exact_hash(), folder.portable_hash());
        folder.write(&value, "b");
        assert_ne!(folder.exact_hash(), exact, "{name}");
        assert_eq!(folder.portable_hash() != portable, is_authored, "{name}");

        let tree = Tree::list(&folder.path("site"), WalkPolicy::Everything);
        tree.copy_into(folder.0.path(), Path::new("copy")).unwrap();
        let copy = Tree::list(&folder.path("copy"), WalkPolicy::Everything);
        assert_eq!(copy.exact_hash(), tree.exact_hash(), "{name}");
    }
}

#[test]
fn the_exact_hash_notices_modes_links_and_empty_folders() {
    let folder = Folder::with(&[("site/a", "same"), ("site/b", "same"), ("shared/c", "old")]);
    symlink("a", folder.path("site/current")).unwrap();
    symlink(folder.path("shared"), folder.path("site/shared")).unwrap();
    symlink("/no/such/file", folder.path("site/dangling")).unwrap();
    symlink(".", folder.path("site/circle")).unwrap();
    let edits: [&dyn Fn(); 5] = [
        &|| make_executable(&folder.path("site/a")).unwrap(),
        &|| folder.write("shared/c", "newer"),
        &|| fs::create_dir(folder.path("site/empty")).unwrap(),
        &|| {
            fs::remove_dir(folder.path("site/empty")).unwrap();
            folder.write("site/empty", "");
        },
        &|| {
            fs::remove_file(folder.path("site/current")).unwrap();
            symlink("b", folder.path("site/current")).unwrap();
        },
    ];
    for (number, edit) in edits.iter().enumerate() {
        let before = folder.exact_hash();
        assert_eq!(folder.exact_hash(), before);
        edit();
        assert_ne!(folder.exact_hash(), before, "edit {number}");
    }
}

#[test]
fn a_folder_that_is_read_in_place_is_hashed_without_what_runs_write() {
    for (file, is_noticed) in [
        ("node_modules/a/index.js", true),
        (".git/HEAD", true),
        (".git/index", true),
        ("theirs/value", true),
        (".git/objects/ab/cdef", false),
        (".skilltrial/runs/a", false),
        ("__pycache__/check.pyc", false),
        ("cache/value", false),
        ("ours/value", false),
    ] {
        let file = format!("site/{file}");
        let folder = Folder::with(&[
            ("site/ours/run.json", OUR_RUN),
            ("site/theirs/run.json", CODER_EVAL_RUN),
            ("site/cache/CACHEDIR.TAG", ""),
            (&file, "old"),
        ]);
        let hash = || Tree::list(&folder.path("site"), WalkPolicy::ReadInPlace).exact_hash();
        let before = hash();
        folder.write(&file, "newer");
        assert_eq!(hash() != before, is_noticed, "{file}");
    }
}

#[test]
fn a_missing_folder_can_be_hashed_but_not_copied() {
    let folder = Folder::with(&[]);
    let missing = folder.exact_hash();
    let tree = Tree::list(&folder.path("site"), WalkPolicy::Everything);
    assert!(tree.copy_into(folder.0.path(), Path::new("copy")).is_err());
    fs::create_dir(folder.path("site")).unwrap();
    assert_ne!(folder.exact_hash(), missing);
}

#[test]
fn an_installed_skill_has_its_linked_files_and_none_of_its_tests() {
    let folder = Folder::with(&[
        ("skill/SKILL.md", "body"),
        ("skill/evals/evals.json", "[]"),
        ("skill/jobs/run.json", "{}"),
        ("skill/node_modules/a.js", ""),
        ("skill/out/run.json", OUR_RUN),
        ("skill/target/CACHEDIR.TAG", ""),
        ("shared/style.md", "plain"),
    ]);
    symlink("../shared", folder.path("skill/shared")).unwrap();
    symlink("evals", folder.path("skill/answers")).unwrap();
    symlink("nowhere", folder.path("skill/dangling")).unwrap();
    Tree::list(&folder.path("skill"), WalkPolicy::InstalledSkill)
        .copy_and_hash(folder.0.path(), Path::new("copy"))
        .unwrap();
    let copy = Tree::list(&folder.path("copy"), WalkPolicy::Everything);
    let names: Vec<_> = copy.files().map(|(name, _)| name.to_owned()).collect();
    let expected = [
        "SKILL.md",
        "jobs/run.json",
        "node_modules/a.js",
        "shared/style.md",
    ];
    assert_eq!(names, expected.map(PathBuf::from));
}
