//! Reads a skill's files, to split it into parts.

use skilltrial_ablation::{SkillFile, SplitSkill};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_files::real_path;
use skilltrial_formats::Frontmatter;

use crate::session::AuthorSession;

/// No test can say whether these may go.
const LEGAL_FILES: [&str; 4] = ["LICENSE", "LICENCE", "NOTICE", "COPYING"];

/// Its parts are the body's sections, and the text files that it refers to.
pub fn split(session: &AuthorSession<'_>) -> SplitSkill {
    let skill = &session.skill;
    let mut files = session.contents.files.iter();
    let own = SkillFile {
        path: files.next().map(|it| it.path.clone()).unwrap_or_default(),
        text: skill.text.clone(),
    };
    let folder = real_path(&skill.dir);
    let others = files.filter_map(|file| {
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
