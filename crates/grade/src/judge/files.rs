//! Adds files to a judge's input: their text, their formatting and their pages, with an exact
//! account of what is missing.

use std::ffi::OsString;

use skilltrial_core::text::{count, cut_middle};
use skilltrial_core::{DocumentKind, Rendering};
use skilltrial_models::Image;

use super::input::JudgeInput;
use super::mask::Mask;
use crate::documents::{self, Content};
use crate::folder::Folder;
use crate::trial::Renderer;

const MAX_FILES: usize = 60;
/// Rendering takes seconds, and a judge is shown few pictures anyway.
const MAX_RENDERED: usize = 4;
/// The limit on the text of all the files that are added at once.
const FILES_BYTES: usize = 160_000;

/// Some files of one folder.
pub struct FileSet<'a> {
    pub folder: &'a Folder,
    pub paths: &'a [String],
    /// What their titles call them.
    pub noun: &'a str,
    pub max_chars: usize,
    /// It is `None` for files that are not the agent's work.
    pub renderer: Option<&'a dyn Renderer>,
}

/// One file that can be rendered.
struct Document<'a> {
    title: &'a str,
    bytes: &'a [u8],
    kind: DocumentKind,
    rendering: Rendering,
}

impl JudgeInput {
    pub fn add_files(&mut self, files: &FileSet<'_>, mask: &Mask, pdf_reader: &[OsString]) {
        let mut texts = Vec::new();
        let mut documents_so_far = 0;
        for path in files.paths.iter().take(MAX_FILES) {
            let name = format!("{} {path:?}", files.noun);
            let bytes = match files.folder.read(path) {
                Ok(bytes) => bytes,
                Err(error) => {
                    self.note_gap(format!("{name}: {}", error.into_reason()));
                    continue;
                }
            };
            let kind = documents::kind_of(path, &bytes);
            let file = documents::read(bytes.clone(), pdf_reader);
            let title = format!("{name} ({})", file.kind);
            match file.content {
                Content::Text(text) => texts.push((title.clone(), text)),
                Content::Image(image) => self.add_image(&title, image),
                Content::Unreadable(reason) => self.note_gap(format!("{title}: {reason}")),
            }
            if let Some(kind) = kind {
                documents_so_far += 1;
                let rendering = match files.renderer {
                    Some(renderer) if documents_so_far <= MAX_RENDERED => {
                        renderer.render(path, kind)
                    }
                    Some(_) => Rendering::failed(format!("only {MAX_RENDERED} files are rendered")),
                    None => Rendering::failed("such a file is not rendered"),
                };
                self.add_document(
                    Document {
                        title: &title,
                        bytes: &bytes,
                        kind,
                        rendering,
                    },
                    &mut texts,
                );
            } else if let Some(omitted) = file.omitted {
                self.note_gap(format!("{title}: {omitted}"));
            }
        }
        for (title, text) in &mut texts {
            *text = self.cut_and_mask(title, text, files.max_chars, mask);
        }
        self.add_sharing(&texts, FILES_BYTES);
        if files.paths.len() > MAX_FILES {
            let more = files.paths.len() - MAX_FILES;
            self.note_gap(format!("the contents of {more} more files are not shown"));
        }
    }

    fn cut_and_mask(&mut self, title: &str, text: &str, max_chars: usize, mask: &Mask) -> String {
        let fitting = text
            .char_indices()
            .nth(max_chars)
            .map_or(text.len(), |(end, _)| end);
        let limit = fitting.min(FILES_BYTES);
        if text.len() > limit {
            self.note_gap(format!("{title}: the middle was cut"));
        }
        let text = cut_middle(text, limit);
        let masked = mask.data(&text);
        self.may_tell_the_arm |= masked != text;
        masked
    }

    /// Adds the document's pictures, and gives `texts` what else is known of it.
    fn add_document(&mut self, document: Document<'_>, texts: &mut Vec<(String, String)>) {
        let Document {
            title,
            bytes,
            kind,
            rendering,
        } = document;
        if kind == (DocumentKind::Workbook { has_formulas: true }) {
            let results = rendering
                .recalculated
                .as_deref()
                .map(documents::formula_results);
            if let Some(Ok(results)) = results {
                texts.push((
                    format!("results of the formulas in {title}, as recalculated"),
                    results,
                ));
            } else {
                self.note_gap(format!(
                    "{title}: its formulas were not recalculated. One that is shown without a value has no stored result, which is usual for a file that a script wrote"
                ));
            }
        }
        match documents::formatting(bytes, kind) {
            Some(Ok(formatting)) => {
                texts.push((format!("structure and formatting of {title}"), formatting))
            }
            Some(Err(reason)) => self.note_gap(format!(
                "{title}: its formatting could not be read: {reason}"
            )),
            None => {}
        }
        if let Some(reason) = &rendering.failure {
            self.note_gap(format!(
                "{title}: how it looks is not shown, nor any picture in it, since {reason}"
            ));
        } else if kind == DocumentKind::Html {
            self.note_gap(format!("{title}: its picture shows only the top of the page, without anything from the network"));
        } else if rendering.pages.len() > Rendering::MOST_PAGES {
            self.note_gap(format!(
                "{title}: only its first {} are pictured",
                count(Rendering::MOST_PAGES, "page")
            ));
        }
        for (number, bytes) in (1..=Rendering::MOST_PAGES).zip(rendering.pages) {
            let image = Image {
                media_type: "image/png".to_owned(),
                bytes,
            };
            self.add_image(&format!("page {number} of {title}"), image);
        }
    }
}
