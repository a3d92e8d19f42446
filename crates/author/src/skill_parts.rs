//! Reads a skill's files, to split it into parts.

use std::path::Path;

use skilltrial_ablation::{SkillFile, SplitSkill};
use skilltrial_core::text::{find_word, one_line, shorten};
use skilltrial_core::{Install, Plugin};
use skilltrial_files::{real_path, skip};
use skilltrial_formats::Frontmatter;
use walkdir::WalkDir;

use crate::session::AuthorSession;

/// No test can say whether these may go.
const LEGAL_FILES: [&str; 4] = ["LICENSE", "LICENCE", "NOTICE", "COPYING"];
const MOST_FILES_SEARCHED: usize = 5000;
const LARGEST_FILE_SEARCHED: u64 = 1 << 20;

/// Its parts are the body's sections, and the text files that it refers to and that nothing else
/// in its plugin or beside it uses.
pub fn split(session: &AuthorSession<'_>) -> SplitSkill {
    let skill = &session.skill;
    let mut files = session.contents.files.iter();
    let own = SkillFile {
        path: files.next().map(|it| it.path.clone()).unwrap_or_default(),
        text: skill.text.clone(),
    };
    let folder = real_path(&skill.dir);
    let mut files = Vec::from_iter(files);
    for text in texts_around(session) {
        let from_outside = |path: &str| format!("{}/{path}", skill.folder_name());
        files.retain(|file| find_word(&text, &from_outside(&file.path)).next().is_none());
    }
    if let Ok(hooks) = fs_err::read_to_string(folder.join(Plugin::HOOKS_FILE)) {
        files.retain(|file| find_word(&hooks, &file.path).next().is_none());
    }
    let others = files.into_iter().filter_map(|file| {
        let name = file.path.rsplit('/').next()?.to_uppercase();
        let place = folder.join(&file.path);
        // Other skills may use a file that is linked.
        if LEGAL_FILES.iter().any(|legal| name.starts_with(legal)) || real_path(&place) != place {
            return None;
        }
        Some(SkillFile {
            path: file.path.clone(),
            text: fs_err::read_to_string(place).ok()?,
        })
    });
    let body_start = skill.text.len() - Frontmatter::parse(&skill.text).body.len();
    SplitSkill::new(own, body_start, others.collect())
}

/// The texts of the other files in the skill's plugin, or else in its parent folder.
fn texts_around(session: &AuthorSession<'_>) -> impl Iterator<Item = String> {
    let own = &session.skill.dir;
    let installs = session.all_suites().flat_map(|suite| &suite.installs);
    let mut plugins = installs.filter_map(Install::plugin);
    let plugin = plugins.find(|plugin| own.starts_with(&plugin.root));
    let project = real_path(&session.request.cwd);
    let parent = own.parent().filter(|parent| parent.starts_with(&project));
    let root = plugin.map(|plugin| plugin.root.as_path()).or(parent);
    let is_searched = move |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        let lists = [skip::NOT_SEARCHED_FOR_TESTS, skip::NOT_PACKAGED];
        path != own && !lists.iter().any(|list| skip::contains(list, name))
    };
    let walk = move |root| {
        WalkDir::new(root)
            .into_iter()
            .filter_entry(move |it| is_searched(it.path()))
    };
    let entries = root
        .into_iter()
        .flat_map(walk)
        .flatten()
        .take(MOST_FILES_SEARCHED);
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter(|entry| {
            entry
                .metadata()
                .is_ok_and(|it| it.len() <= LARGEST_FILE_SEARCHED)
        })
        .filter_map(|entry| fs_err::read_to_string(entry.path()).ok())
}

/// A line by which a model can find the part in the skill's files. Parts are numbered from 1.
pub fn describe(skill: &SplitSkill, part: usize) -> String {
    let number = part + 1;
    let files =
        Vec::from_iter(skill.files_of(part).iter().map(|file| file.path.as_str())).join(", ");
    if skill.is_file(part) {
        return format!("{number}. All of {files}");
    }
    let text = one_line(&skill.text_of(part));
    let last_words = &text[text.floor_char_boundary(text.len().saturating_sub(50))..];
    format!(
        "{number}. In {files}, from \"{}\" to \"…{last_words}\"",
        shorten(&text, 70)
    )
}
