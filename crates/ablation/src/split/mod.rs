//! Splits a skill into parts, and writes it without some of them.

mod body;
mod mentions;
mod numbering;
mod outline;
mod removal;

use std::collections::BTreeMap;
use std::ops::Range;

use skilltrial_core::text::{estimated_tokens, find_word};

use crate::PartSet;
use mentions::Mention;
use outline::Outline;
use removal::{Unwanted, remove};

/// With more parts than this, the smallest neighbours are joined.
pub const MOST_PARTS: usize = 32;

pub struct SkillFile {
    /// The path within the skill.
    pub path: String,
    pub text: String,
}

pub struct SplitSkill {
    /// The skill's own file comes first.
    files: Vec<SkillFile>,
    /// Where the body starts in that file.
    body_start: usize,
    pub parts: Vec<Part>,
    /// How many parts there were before any were joined.
    pub natural_parts: usize,
}

pub struct Part {
    pub title: String,
    /// The title of the last piece that was joined to it.
    last_title: Option<String>,
    pub depth: usize,
    place: Place,
}

enum Place {
    /// Bytes of the body.
    Body(Range<usize>),
    /// Positions among the files.
    Files(Range<usize>),
}

impl SplitSkill {
    /// `others` are the skill's other text files. One that the frontmatter names is no part.
    pub fn new(own: SkillFile, body_start: usize, mut others: Vec<SkillFile>) -> Self {
        let (frontmatter, body) = own.text.split_at(body_start);
        others.retain(|file| find_word(frontmatter, file.name()).next().is_none());
        let mut parts = body::parts(body);
        for (position, file) in (1..).zip(&others) {
            parts.push(Part::new(
                file.path.clone(),
                0,
                Place::Files(position..position + 1),
            ));
        }
        let mut skill = Self {
            files: [own].into_iter().chain(others).collect(),
            body_start,
            natural_parts: parts.len(),
            parts,
        };
        skill.join_smallest();
        skill
    }

    /// The files that the part lies in, or is made of.
    pub fn files_of(&self, part: usize) -> &[SkillFile] {
        match &self.parts[part].place {
            Place::Body(_) => &self.files[..1],
            Place::Files(files) => &self.files[files.clone()],
        }
    }

    pub fn is_file(&self, part: usize) -> bool {
        matches!(self.parts[part].place, Place::Files(_))
    }

    /// Its first and last line in its first file, from 1.
    pub fn lines_of(&self, part: usize) -> (usize, usize) {
        let (before, text) = match &self.parts[part].place {
            Place::Body(range) => (
                &self.files[0].text[..self.body_start + range.start],
                &self.body()[range.clone()],
            ),
            Place::Files(files) => ("", self.files[files.start].text.as_str()),
        };
        let first = 1 + before.matches('\n').count();
        (first, first + text.trim_end().matches('\n').count())
    }

    pub fn text_of(&self, part: usize) -> String {
        self.texts_of(&self.parts[part]).concat()
    }

    pub fn tokens_of(&self, part: usize) -> u64 {
        estimated_tokens(self.size_of(&self.parts[part]))
    }

    /// The sentences of the body that name the part's files.
    pub fn mentions_of(&self, part: usize) -> Vec<&str> {
        let names = self.names_of(PartSet::EMPTY.with(part));
        let mentions = Mention::of_names(self.body(), &Outline::of(self.body()), &names);
        mentions
            .into_iter()
            .map(|it| &self.body()[it.passage])
            .collect()
    }

    pub fn original(&self, path: &str) -> Option<&str> {
        let file = self.files.iter().find(|file| file.path == path)?;
        Some(&file.text)
    }

    /// The files that change when these parts are left out, each with its new text, or with `None`
    /// if it goes. What names a file or links to a heading goes with it, so nothing shows the gap.
    pub fn without(&self, left_out: PartSet) -> BTreeMap<String, Option<String>> {
        let mut changes = BTreeMap::new();
        let mut ranges = Vec::new();
        for part in left_out.iter() {
            match &self.parts[part].place {
                Place::Body(range) => ranges.push(range.clone()),
                Place::Files(files) => {
                    let paths = self.files[files.clone()].iter().map(|it| it.path.clone());
                    changes.extend(paths.map(|path| (path, None)));
                }
            }
        }
        let names = self.names_of(left_out);
        let own = &self.files[0];
        let in_body = Unwanted {
            ranges: &ranges,
            names: &names,
            ..Unwanted::default()
        };
        let (body, anchors) = remove(self.body(), &in_body);
        if body != self.body() {
            let frontmatter = &own.text[..self.body_start];
            changes.insert(own.path.clone(), Some(format!("{frontmatter}{body}")));
        }
        let targets = Vec::from_iter(anchors.iter().map(|anchor| own.path.clone() + anchor));
        let in_others = Unwanted {
            names: &names,
            targets: &targets,
            ..Unwanted::default()
        };
        for file in &self.files[1..] {
            if file.is_markdown() && !changes.contains_key(&file.path) {
                let (text, _) = remove(&file.text, &in_others);
                if text != file.text {
                    changes.insert(file.path.clone(), Some(text));
                }
            }
        }
        changes
    }

    /// Takes out of `cut` the files that cannot go without harm to a part that stays: those that a
    /// script names, and those that a sentence names which has more to say than where to look.
    pub fn safe_to_cut(&self, cut: PartSet) -> PartSet {
        let cut = self.without_files_in_use(cut);
        let is_entwined = |part: &usize| {
            let others = cut.without(*part);
            let changes = self.without(others);
            let names = self.names_of(PartSet::EMPTY.with(*part));
            let mut texts = self.files.iter().filter_map(|file| {
                let is_own = self.files_of(*part).iter().any(|own| own.path == file.path);
                let text = changes
                    .get(&file.path)
                    .map_or(Some(&file.text), Option::as_ref);
                text.filter(|_| file.is_markdown() && !is_own)
            });
            texts.any(|text| {
                let mentions = Mention::of_names(text, &Outline::of(text), &names);
                mentions.iter().any(|mention| !mention.is_pointer)
            })
        };
        match cut
            .iter()
            .filter(|part| self.is_file(*part))
            .find(is_entwined)
        {
            Some(part) => self.safe_to_cut(cut.without(part)),
            None => cut,
        }
    }

    /// The files among the parts that the skill's own file still names when these are left out.
    pub fn named_files(&self, left_out: PartSet) -> PartSet {
        let own = &self.files[0];
        let changed = self.without(left_out).remove(&own.path).flatten();
        let text = changed.as_deref().unwrap_or(&own.text);
        let is_named = |part: &usize| {
            let names = self.names_of(PartSet::EMPTY.with(*part));
            names
                .iter()
                .any(|name| find_word(text, name).next().is_some())
        };
        (0..self.parts.len()).filter(is_named).collect()
    }

    /// Takes out of `cut` the files that a remaining script or data file names, since only
    /// Markdown can be mended.
    pub fn without_files_in_use(&self, mut cut: PartSet) -> PartSet {
        loop {
            let kept = (0..self.parts.len()).filter(|it| self.is_file(*it) && !cut.contains(*it));
            let mut users = Vec::from_iter(kept.flat_map(|part| self.files_of(part)));
            users.retain(|file| !file.is_markdown());
            let is_used = |file: &SkillFile| {
                let names_it = |user: &&SkillFile| find_word(&user.text, file.stem()).count() > 0;
                users.iter().any(names_it)
            };
            let is_in_use =
                |part: &usize| self.is_file(*part) && self.files_of(*part).iter().any(is_used);
            match cut.iter().find(is_in_use) {
                Some(part) => cut = cut.without(part),
                None => return cut,
            }
        }
    }

    fn body(&self) -> &str {
        &self.files[0].text[self.body_start..]
    }

    fn texts_of(&self, part: &Part) -> Vec<&str> {
        match &part.place {
            Place::Body(range) => vec![&self.body()[range.clone()]],
            Place::Files(files) => {
                Vec::from_iter(self.files[files.clone()].iter().map(|it| &*it.text))
            }
        }
    }

    fn size_of(&self, part: &Part) -> usize {
        self.texts_of(part).iter().map(|text| text.len()).sum()
    }

    /// What the files among these parts are called. A name that two files share needs its folder.
    fn names_of(&self, parts: PartSet) -> Vec<&str> {
        let mut names = Vec::new();
        for part in parts.iter().filter(|part| self.is_file(*part)) {
            for file in self.files_of(part) {
                let namesakes = self.files.iter().filter(|it| it.name() == file.name());
                // Without an ending, a name may be an ordinary word.
                let is_plain = namesakes.count() == 1 && file.name() != file.stem();
                names.push(if is_plain { file.name() } else { &file.path });
            }
        }
        names
    }

    fn join_smallest(&mut self) {
        let mut sizes = Vec::from_iter(self.parts.iter().map(|part| self.size_of(part)));
        while self.parts.len() > MOST_PARTS {
            let joinable =
                (1..self.parts.len()).filter(|it| self.is_file(it - 1) == self.is_file(*it));
            let Some(second) = joinable.min_by_key(|it| sizes[it - 1] + sizes[*it]) else {
                return;
            };
            sizes[second - 1] += sizes.remove(second);
            let removed = self.parts.remove(second);
            self.parts[second - 1].join(removed);
        }
    }
}

impl Part {
    fn new(title: String, depth: usize, place: Place) -> Self {
        Self {
            title,
            last_title: None,
            depth,
            place,
        }
    }

    /// Its title, which for joined parts runs from the first to the last.
    pub fn full_title(&self) -> String {
        match &self.last_title {
            Some(last) => format!("{} to {last}", self.title),
            None => self.title.clone(),
        }
    }

    fn join(&mut self, next: Self) {
        let (Place::Body(own) | Place::Files(own)) = &mut self.place;
        let (Place::Body(other) | Place::Files(other)) = next.place;
        own.end = other.end;
        self.last_title = next.last_title.or(Some(next.title));
    }
}

impl SkillFile {
    pub fn is_markdown(&self) -> bool {
        let ending = self.name().strip_prefix(self.stem()).unwrap_or_default();
        [".md", ".mdx", ".markdown"].contains(&ending.to_lowercase().as_str())
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    fn stem(&self) -> &str {
        let name = self.name();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }
}
