//! The parts of an Office file, and the links between them.

use skilltrial_core::text::shorten;

use crate::documents::archive::Archive;
use crate::documents::xml::Element;

/// Many links can lead to one large part, so the reading is bounded apart from the file's size.
const MAX_BYTES_READ: usize = 128 << 20;
/// Linked parts are held all at once, and a tree takes many times the room of its XML.
const MAX_LINKED_BYTES: usize = 8 << 20;
/// A target is repeated wherever it is referred to.
const MAX_TARGET_CHARACTERS: usize = 200;

pub(super) struct Package<'a> {
    archive: Archive<'a>,
    bytes_read: usize,
}

pub(super) struct Link {
    pub id: String,
    /// The last word of its type, such as `chart`.
    pub kind: String,
    /// The name of a part, or an address outside the file.
    pub target: String,
}

impl<'a> Package<'a> {
    pub fn new(archive: Archive<'a>) -> Self {
        Self {
            archive,
            bytes_read: 0,
        }
    }

    pub fn part(&mut self, name: &str) -> Result<Element, String> {
        if self.bytes_read > MAX_BYTES_READ {
            return Err("it is too large".to_owned());
        }
        let xml = self.archive.text(name)?;
        self.bytes_read += xml.len();
        Element::parse(&xml).map_err(|reason| format!("{name}: {reason}"))
    }

    /// A part that a file need not have is empty if it is absent.
    pub fn optional_part(&mut self, name: &str) -> Result<Element, String> {
        if self.archive.has(name) {
            self.part(name)
        } else {
            Ok(Element::default())
        }
    }

    /// The links are sorted by id, for [`target_of`].
    pub fn links_of(&mut self, part: &str) -> Result<Vec<Link>, String> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let relationships = self.optional_part(&format!("{folder}/_rels/{file}.rels"))?;
        let link = |entry: &Element| {
            let written = shorten(entry.attribute("Target")?, MAX_TARGET_CHARACTERS);
            Some(Link {
                id: entry.attribute("Id")?.to_owned(),
                kind: entry.attribute("Type")?.rsplit('/').next()?.to_owned(),
                target: match entry.attribute("TargetMode") {
                    Some("External") => written,
                    _ => part_name(folder, &written),
                },
            })
        };
        let mut links = Vec::from_iter(relationships.children.iter().filter_map(link));
        links.sort_by(|one, other| id_order(&one.id).cmp(&id_order(&other.id)));
        Ok(links)
    }

    /// The parts that links of one kind lead to.
    pub fn linked(&mut self, links: &[Link], kind: &str) -> Result<Vec<Element>, String> {
        let read_before = self.bytes_read;
        let mut parts = Vec::new();
        for link in links.iter().filter(|link| link.kind == kind) {
            if self.bytes_read - read_before > MAX_LINKED_BYTES {
                return Err("it is too large".to_owned());
            }
            parts.push(self.part(&link.target)?);
        }
        Ok(parts)
    }
}

/// Where the link leads that this element refers to.
pub(super) fn target_of<'l>(element: &Element, links: &'l [Link]) -> Option<&'l str> {
    let id = element.attribute("r:id")?;
    let position = links.binary_search_by_key(&id_order(id), |link| id_order(&link.id));
    Some(&links.get(position.ok()?)?.target)
}

/// It puts `rId2` before `rId10`.
fn id_order(id: &str) -> (usize, &str) {
    (id.len(), id)
}

fn part_name(folder: &str, target: &str) -> String {
    if let Some(from_root) = target.strip_prefix('/') {
        return from_root.to_owned();
    }
    let mut names = Vec::from_iter(folder.split('/'));
    for name in target.split('/') {
        match name {
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names.join("/")
}
