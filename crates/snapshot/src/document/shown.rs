//! The text in a control or a heading as it is drawn, where its name would lose some of the
//! meaning.

use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::marks::Marks;
use crate::phrase::Phrase;

impl Analysis<'_> {
    /// The text of an element or its label, if a part of it is struck out, inserted, raised or
    /// lowered, or is a number that its name lacks.
    pub fn marked_text(&self, control: usize) -> Option<Phrase> {
        let dom = &self.dom;
        let root = self
            .labels
            .get(&control)
            .and_then(|labels| labels.first())
            .map_or(control, |&label| label);
        // A link to a footnote is raised as a whole, which changes nothing in it.
        let telling = Marks::ESSENTIAL - (self.marks[root] - Marks::EDITS);
        let marks = |inner: usize| self.marks[inner] & telling;
        let is_marked = |inner: usize| {
            let node = &dom.nodes[inner];
            // A name leaves out what is hidden from screen readers, such as a chapter's number.
            let is_unnamed = || {
                root == control
                    && node.text.contains(char::is_numeric)
                    && dom.is_true(node.parent, "aria-hidden")
                    && !node.is_generated
            };
            node.is_text()
                && self.visibility[inner].visible
                && (!marks(inner).is_empty() || is_unnamed())
        };
        if !dom.descendants(root).any(is_marked) {
            return None;
        }
        let mut phrase = Phrase::default();
        let is_shown = |inner: usize| self.visibility[inner].visible || dom.nodes[inner].is_blank();
        for step in dom.walk(root, is_shown) {
            let (Step::Enter(index) | Step::Leave(index)) = step;
            let inner = &dom.nodes[index];
            if inner.style.display != Display::Inline || inner.tag == "br" {
                phrase.push_plain(" ");
            }
            if matches!(step, Step::Enter(_)) && inner.is_text() {
                phrase.push(inner.text, marks(index), false);
            }
        }
        Some(phrase)
    }

    /// What an editor holds, with its line breaks and indents. `None` if it has more than `most`
    /// characters.
    pub fn edited_text(&self, editor: usize, most: usize) -> Option<String> {
        let dom = &self.dom;
        let is_placeholder = |inner: usize| {
            dom.attribute(inner, "contenteditable") == Some("false")
                && dom
                    .attribute(inner, "class")
                    .is_some_and(|class| class.contains("placeholder"))
        };
        let is_content = |inner: usize| {
            let node = &dom.nodes[inner];
            inner == editor
                || !node.is_generated
                    && (self.visibility[inner].rendered || node.is_blank())
                    && !dom.is_true(inner, "aria-hidden")
                    && !is_placeholder(inner)
        };
        let mut lines = Vec::new();
        let mut line = Phrase::default();
        let mut is_begun = false;
        let mut letters = 0;
        for step in dom.walk(editor, is_content) {
            let (Step::Enter(index) | Step::Leave(index)) = step;
            let node = &dom.nodes[index];
            let is_entering = matches!(step, Step::Enter(_));
            let is_block = matches!(node.style.display, Display::Block | Display::Cell);
            if is_entering && node.tag == "br" || is_block && is_begun {
                lines.push(std::mem::take(&mut line).written());
                is_begun = false;
            } else if is_entering && node.tag == "img" {
                line.push_plain(dom.attribute(index, "alt").unwrap_or_default());
                is_begun = true;
            } else if is_entering && node.is_text() {
                letters += node.text.trim().chars().count();
                if letters > most {
                    return None;
                }
                for (number, part) in node.lines().enumerate() {
                    if number > 0 {
                        lines.push(std::mem::take(&mut line).written());
                        is_begun = false;
                    }
                    line.push(part, Marks::NONE, node.keeps_spaces(!is_begun));
                    is_begun |= !part.trim().is_empty();
                }
            }
        }
        if is_begun {
            lines.push(line.written());
        }
        let mut text = lines.join("\n");
        // Empty paragraphs around prose are the editor's own, but an empty line of code is text.
        if dom
            .descendants(editor)
            .any(|inner| dom.nodes[inner].tag == "p")
            || text.trim().is_empty()
        {
            text = text.trim_matches('\n').to_owned();
        }
        (text.chars().count() <= most).then_some(text)
    }

    /// Whether all that it shows is text whose colour cannot be seen.
    pub fn is_faint(&self, node: usize) -> bool {
        let dom = &self.dom;
        let is_drawn = |inner: usize| {
            let node = &dom.nodes[inner];
            self.visibility[inner].visible && dom.descendants(inner).is_empty() && !node.is_blank()
        };
        !dom.facts.faint.is_empty()
            && dom.descendants(node).any(|inner| dom.is_faint(inner))
            && !dom.descendants(node).any(is_drawn)
    }
}
