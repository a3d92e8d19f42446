//! What other programs make of a document that an agent wrote.

/// The kinds of file that can be turned into pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentKind {
    Workbook { has_formulas: bool },
    Word,
    Slides,
    Pdf,
    Svg,
    Html,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rendering {
    /// The first pages, as PNG files. There is one more than [`Self::MOST_PAGES`] if the document
    /// goes on.
    pub pages: Vec<Vec<u8>>,
    /// A copy of a workbook in which every formula has been calculated.
    pub recalculated: Option<Vec<u8>>,
    /// Why there are no pages.
    pub failure: Option<String>,
}

impl Rendering {
    pub const MOST_PAGES: usize = 8;

    pub fn failed(reason: impl Into<String>) -> Self {
        Self {
            failure: Some(reason.into()),
            ..Self::default()
        }
    }
}
