//! The top-level modules of a crate depend on each other one way only.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

/// The folders under `crates/` that are checked.
const CRATES: &[&str] = &["author", "engine", "formats"];

/// For each top-level module, the others that it uses.
type Dependencies = BTreeMap<String, BTreeSet<String>>;

#[test]
fn top_level_modules_form_no_cycle() {
    for name in CRATES {
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates");
        let dependencies = read_dependencies(&crates.join(name).join("src"));
        assert!(!dependencies.is_empty(), "`{name}` has no modules");
        if let Some(cycle) = find_cycle(&dependencies) {
            panic!("modules of `{name}` form a cycle: {}", cycle.join(" -> "));
        }
    }
}

#[test]
fn a_cycle_is_found_however_its_paths_are_written() {
    let cycle_with = |code: &str| {
        let src = tempfile::tempdir().unwrap();
        fs::create_dir(src.path().join("b")).unwrap();
        for (file, text) in [
            ("lib.rs", "mod a; mod b; pub use a::{Old as New, Thing};"),
            ("a.rs", "use super::b::inner;"),
            ("b/mod.rs", "mod inner;"),
            ("b/inner.rs", code),
        ] {
            fs::write(src.path().join(file), text).unwrap();
        }
        find_cycle(&read_dependencies(src.path()))
    };
    for code in [
        "use crate::a::Thing;",
        "use crate::{b::{x, y}, a};",
        "use super::super::a;",
        "use crate::New;",
        "fn f() { crate::a::g() }",
    ] {
        assert_eq!(cycle_with(code).unwrap(), ["a", "b", "a"], "{code}");
    }
    for code in [
        "use super::a;",
        "use crate::b::a;",
        "mod inline { use super::super::a; }",
        "/// See [`crate::a`].\npub(crate) fn a() {}",
    ] {
        assert_eq!(cycle_with(code), None, "{code}");
    }
}

fn read_dependencies(src: &Path) -> Dependencies {
    let exports = read_exports(&src.join("lib.rs"));
    let mut dependencies = Dependencies::new();
    for entry in WalkDir::new(src) {
        let file = entry.unwrap().into_path();
        if file.extension() != Some("rs".as_ref()) || file == src.join("lib.rs") {
            continue;
        }
        let relative = file.strip_prefix(src).unwrap().with_extension("");
        let mut module: Vec<&str> = relative.iter().map(|it| it.to_str().unwrap()).collect();
        module.retain(|part| *part != "mod");

        let used = dependencies.entry(module[0].to_owned()).or_default();
        for name in names_from_root(&read_tokens(&file), module.len()) {
            let owner = exports.get(&name).unwrap_or(&name);
            if owner != module[0] {
                used.insert(owner.clone());
            }
        }
    }
    dependencies
}

/// The module behind each name that `lib.rs` imports or exports.
fn read_exports(lib: &Path) -> BTreeMap<String, String> {
    let mut exports = BTreeMap::new();
    for item in read_tokens(lib).split(|token| token.to_string() == ";") {
        let Some(start) = item.iter().position(|token| token.to_string() == "use") else {
            continue;
        };
        let tree = TokenStream::from_iter(item[start + 1..].iter().cloned()).to_string();
        let mut words = tree
            .split(|sign: char| !sign.is_alphanumeric() && sign != '_')
            .filter(|word| !["", "crate", "self", "as"].contains(word));
        let module = words.next().unwrap();
        for name in words {
            let is_module = lib.with_file_name(name).is_dir()
                || lib.with_file_name(format!("{name}.rs")).is_file();
            if !is_module {
                exports.insert(name.to_owned(), module.to_owned());
            }
        }
    }
    exports
}

fn read_tokens(file: &Path) -> Vec<TokenTree> {
    let stream: TokenStream = fs::read_to_string(file).unwrap().parse().unwrap();
    stream.into_iter().collect()
}

/// The first name of each path that leads through the crate's root, in code that lies `depth`
/// modules below the root.
fn names_from_root(tokens: &[TokenTree], depth: usize) -> Vec<String> {
    let is = |at: usize, text: &str| match tokens.get(at) {
        None | Some(TokenTree::Group(_)) => false,
        Some(token) => token.to_string() == text,
    };
    let is_segment = |at: usize, name: &str| is(at, name) && is(at + 1, ":") && is(at + 2, ":");

    let mut names = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is(at - 2, "mod");
            let inner: Vec<_> = group.stream().into_iter().collect();
            names.extend(names_from_root(&inner, depth + usize::from(is_module)));
        } else if is_segment(at, "crate") {
            names.extend(first_names(&tokens[at + 3]));
        } else if (0..depth).all(|step| is_segment(at + 3 * step, "super")) {
            names.extend(first_names(&tokens[at + 3 * depth]));
        }
    }
    names
}

/// A name, or the first name of each path in a `{…}` list.
fn first_names(token: &TokenTree) -> Vec<String> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            let list: Vec<_> = group.stream().into_iter().collect();
            let paths = list.split(|token| token.to_string() == ",");
            paths.flat_map(<[_]>::first).flat_map(first_names).collect()
        }
        name => vec![name.to_string()],
    }
}

/// A shortest cycle through the first module that lies on any.
fn find_cycle(dependencies: &Dependencies) -> Option<Vec<String>> {
    for start in dependencies.keys() {
        let mut paths = VecDeque::from([vec![start.clone()]]);
        let mut reached = BTreeSet::new();
        while let Some(path) = paths.pop_front() {
            for next in dependencies.get(path.last().unwrap()).into_iter().flatten() {
                let longer = [&path[..], std::slice::from_ref(next)].concat();
                if next == start {
                    return Some(longer);
                }
                if reached.insert(next) {
                    paths.push_back(longer);
                }
            }
        }
    }
    None
}
