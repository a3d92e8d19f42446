//! Files named `SKILL.md` that no agent is meant to load as they are.

use std::path::Path;
use std::sync::Arc;

use skilltrial_core::Skill;
use skilltrial_formats::frontmatter::Placement;

use super::file::SkillFile;

const TEMPLATE_FOLDERS: [&str; 7] = [
    "template",
    "templates",
    "skill-template",
    "skill-templates",
    "template-skill",
    "skeleton",
    "boilerplate",
];

/// Whether the file is there to be copied and filled in.
pub fn is_template(file: &SkillFile<'_>) -> bool {
    let name = file.front.key("name").map_or("", |key| &key.written);
    let name = name.split(" #").next().unwrap_or_default();
    if ["{{", "${", "<"].iter().any(|mark| name.contains(mark)) {
        return true;
    }
    // A real skill about templates is named after its folder.
    let is_named_apart =
        file.skill.name != file.skill.folder_name() || name.starts_with(['[', '{']);
    is_named_apart && file.skill.dir.ancestors().take(2).any(is_template_folder)
}

fn is_template_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase().replace('_', "-");
    TEMPLATE_FOLDERS.contains(&name.trim_matches(['-', '.']))
}

/// Whether the file is a piece of another skill: a chapter inside it, or text to lay over it.
pub fn is_fragment(file: &SkillFile<'_>, skills: &[Arc<Skill>]) -> bool {
    let skill = file.skill;
    let is_among_skills = skill.dir.parent().is_some_and(|it| it.ends_with("skills"));
    if file.front.placement != Placement::Absent || is_among_skills {
        return false;
    }
    skills.iter().any(|whole| {
        !whole.description.is_empty()
            && (skill.dir.starts_with(&whole.dir) || whole.folder_name() == skill.folder_name())
    })
}
