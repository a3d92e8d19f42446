//! What a judge is shown, with an account of what it is not.

use skilltrial_core::quote::line_of;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Cause, Unmeasured};
use skilltrial_models::Image;

use super::blocks;
use super::reply::unusable;

const MAX_IMAGES: usize = 10;
/// Providers take 5 MB after Base64.
const MAX_IMAGE_BYTES: usize = 3_700_000;
/// A text of this size or more is referred to by its title when it occurs again.
const MIN_REFERENCED_BYTES: usize = 400;

#[derive(Default)]
pub struct JudgeInput {
    /// The start of every title, which tells two outputs apart.
    label: String,
    blocks: String,
    /// Each block's title and text, in which the judge's quotes are looked for.
    quotable: String,
    /// The title and text of each long block that is shown whole.
    whole: Vec<(String, String)>,
    /// A line for each thing that was cut or left out.
    gaps: Vec<String>,
    pub images: Vec<Image>,
    /// It holds something that can tell the arm: the steps, or a text that spoke of the skill.
    pub may_tell_the_arm: bool,
    /// How many images come before this input's in the request.
    earlier_images: usize,
}

impl JudgeInput {
    pub fn labelled(label: &str, earlier_images: usize) -> Self {
        Self {
            label: format!("{label}: "),
            earlier_images,
            ..Self::default()
        }
    }

    pub fn add(&mut self, title: &str, text: &str, max_bytes: usize) {
        if text.len() > max_bytes {
            self.note_gap(format!("{title}: the middle was cut"));
        } else if text.len() >= MIN_REFERENCED_BYTES {
            self.whole.push((title.to_owned(), text.to_owned()));
        }
        let text = cut_middle(text, max_bytes);
        self.blocks += &blocks::write(&format!("{}{title}", self.label), &text);
        self.quotable += &format!("{title}\n{text}\n");
    }

    /// Adds titled texts within one limit. Short ones are shown whole, and long ones share the rest.
    pub fn add_sharing(&mut self, texts: &[(String, String)], total_bytes: usize) {
        let limit = fair_share(texts.iter().map(|(_, text)| text.len()), total_bytes);
        for (title, text) in texts {
            self.add(title, text, limit);
        }
    }

    pub fn add_image(&mut self, title: &str, image: Image) {
        if image.bytes.len() > MAX_IMAGE_BYTES {
            self.note_gap(format!("{title}: too large to show"));
        } else if self.images.len() == MAX_IMAGES {
            self.note_gap(format!("{title}: only {MAX_IMAGES} images are shown"));
        } else {
            self.images.push(image);
            self.add(
                title,
                &format!(
                    "Attached as image {}.",
                    self.earlier_images + self.images.len()
                ),
                usize::MAX,
            );
        }
    }

    /// The title of the block that already shows exactly this text.
    pub fn title_of(&self, text: &str) -> Option<&str> {
        self.whole
            .iter()
            .find(|(_, shown)| shown == text)
            .map(|(title, _)| title.as_str())
    }

    pub fn note_gap(&mut self, gap: String) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn text(&self) -> String {
        if self.is_complete() {
            return self.blocks.clone();
        }
        self.blocks.clone()
            + &blocks::write(
                &format!("{}{}", self.label, blocks::GAPS),
                &self.gaps.join("\n"),
            )
    }

    pub fn contains(&self, quote: &str) -> bool {
        let mut texts = self.gaps.iter().chain([&self.quotable]);
        texts.any(|text| line_of(quote, text).is_some())
    }

    /// The outcome when the judge says that it cannot tell. If nothing was left out, that reply is
    /// unusable, since it would only turn a failure into a missing result.
    pub fn cannot_tell(&self, reason: &str) -> Unmeasured {
        if self.is_complete() {
            return unusable(
                "the judge said that it cannot tell, but none of the agent's work was left out",
            );
        }
        Unmeasured::new(
            Cause::CheckBroken,
            format!("the judge cannot tell: {}", shorten(&one_line(reason), 400)),
        )
    }
}

/// The greatest limit on each size under which all of them fit the total.
pub fn fair_share(sizes: impl Iterator<Item = usize>, mut total: usize) -> usize {
    let mut sizes: Vec<usize> = sizes.collect();
    sizes.sort_unstable();
    for (size, left) in sizes.iter().zip((1..=sizes.len()).rev()) {
        if *size > total / left {
            return total / left;
        }
        total -= size;
    }
    usize::MAX
}
