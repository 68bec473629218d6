//! Pictures that the markup does not call so.

use crate::document::dom::Dom;

impl Dom<'_> {
    /// An icon font draws a word such as `arrow_left` as a picture.
    pub fn is_icon_name(&self, text: usize) -> bool {
        let node = &self.nodes[text];
        let is_one_glyph = node.bounds.width() < 1.5 * node.bounds.height()
            && node.text.len() > 3
            && node
                .text
                .trim()
                .starts_with(|first: char| first.is_ascii_lowercase())
            && !node.text.trim().contains(' ');
        is_one_glyph
            && self.ancestors(text).take(2).any(|above| {
                let class = self.attribute(above, "class").unwrap_or_default();
                self.is_true(above, "aria-hidden")
                    || class.contains("icon")
                    || class.contains("symbols")
            })
    }

    /// A box that is only a background, between the words of a sentence.
    pub fn is_inline_picture(&self, index: usize) -> bool {
        let nodes = &self.nodes;
        let node = &nodes[index];
        let is_words = |other: usize| {
            nodes.get(other).is_some_and(|other| {
                other.parent == node.parent && other.is_text() && !other.is_blank()
            })
        };
        let is_painted = node.style.has_picture || !node.style.background.is_clear();
        is_painted && node.end == index + 1 && is_words(index - 1) && is_words(index + 1)
    }
}
