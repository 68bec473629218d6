//! The visible text of a page as Markdown.

use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::frames::Documents;
use crate::document::role;
use crate::geometry::Rect;
use crate::text::clean;
use url::Url;

const DEEPEST_INDENT: usize = 8;

pub(crate) fn write(
    documents: &Documents,
    analysis: &Analysis,
    roots: impl IntoIterator<Item = usize>,
) -> String {
    let mut writer = Writer::default();
    for root in roots {
        writer.subtree(documents, analysis, root);
    }
    writer.text.truncate(writer.text.trim_end().len());
    writer.text
}

/// Breaks and opening marks wait for the next word, so that empty elements leave nothing behind.
#[derive(Default)]
struct Writer {
    text: String,
    breaks: usize,
    space: bool,
    marks: String,
    last_piece: Rect,
    lists: usize,
    code_blocks: usize,
    /// How many open elements must stay on one line: cells, links and headings.
    one_line: usize,
    /// Cells so far in this row, and rows so far in this table.
    cells: usize,
    rows: usize,
}

impl Writer {
    fn subtree(&mut self, documents: &Documents, analysis: &Analysis, root: usize) {
        let dom = &analysis.dom;
        let base = Url::parse(dom.base_url()).ok();
        let wanted = |node: usize| {
            let is_blank = dom.nodes[node].tag == "br"
                || dom.nodes[node].is_text() && dom.nodes[node].text.trim().is_empty();
            analysis.visibility[node].visible || is_blank
        };
        for step in dom.walk(root, wanted) {
            match step {
                Step::Enter(node) if dom.nodes[node].is_text() => self.piece(analysis, node),
                Step::Enter(node) => {
                    self.element(analysis, node, base.as_ref(), true);
                    self.content(documents, analysis, node);
                }
                Step::Leave(node) => self.element(analysis, node, base.as_ref(), false),
            }
        }
    }

    fn element(&mut self, analysis: &Analysis, index: usize, base: Option<&Url>, entering: bool) {
        let dom = &analysis.dom;
        let node = &analysis.dom.nodes[index];
        let nest = |depth: &mut usize| *depth = if entering { *depth + 1 } else { *depth - 1 };
        let is_small = dom.descendants(index).len() < 400;
        match (node.tag, analysis.roles[index]) {
            ("pre", _) if self.one_line == 0 => {
                nest(&mut self.code_blocks);
                self.fence(entering);
            }
            (tag, _) if self.code_blocks > 0 => {
                let ends_line = tag == "br" && entering
                    || node.style.display == Display::Block && !self.text.ends_with('\n');
                if ends_line {
                    self.text.push('\n');
                }
            }
            (_, "heading") => {
                self.one_line -= usize::from(!entering);
                self.pause(2);
                self.wrap(
                    entering,
                    &format!("{} ", "#".repeat(role::heading_level(dom, index).into())),
                    "",
                );
                self.one_line += usize::from(entering);
            }
            (_, "link") => {
                let href = dom
                    .filled(index, "href")
                    .filter(|href| !href.starts_with('#'));
                let target = href.and_then(|href| Url::options().base_url(base).parse(href).ok());
                if let Some(target) =
                    target.filter(|target| !matches!(target.scheme(), "javascript" | "data"))
                {
                    self.wrap(
                        entering,
                        "[",
                        &format!("]({})", target.as_str().replace(')', "%29")),
                    );
                    nest(&mut self.one_line);
                }
                self.pause(if node.style.display == Display::Block && !entering {
                    1
                } else {
                    0
                });
            }
            ("code", _) => self.wrap(entering, "`", "`"),
            ("strong" | "b", _) => self.wrap(entering, "**", "**"),
            ("em", _) => self.wrap(entering, "*", "*"),
            ("blockquote", _) => {
                self.pause(2);
                self.wrap(entering, "> ", "");
            }
            ("ul" | "ol", _) => {
                nest(&mut self.lists);
                self.pause(if self.lists > usize::from(entering) {
                    1
                } else {
                    2
                });
            }
            ("li", _) if self.one_line == 0 => {
                let marker = dom
                    .descendants(index)
                    .next()
                    .map(|first| &dom.nodes[first])
                    .filter(|first| first.is_marker);
                let bullet = marker
                    .map(|marker| marker.text)
                    .filter(|text| text.contains(char::is_alphanumeric));
                self.pause(1);
                let indent = "  ".repeat(self.lists.clamp(1, DEEPEST_INDENT) - 1);
                self.wrap(entering, &format!("{indent}{}", bullet.unwrap_or("- ")), "");
            }
            (_, "row") if is_small && self.one_line == 0 => self.row(entering),
            (_, role) if role::is_cell(role) && dom.descendants(node.parent).len() < 400 => {
                nest(&mut self.one_line);
                if entering {
                    self.space = true;
                    self.word("|");
                    self.space = true;
                    self.cells += 1;
                }
            }
            ("table", _) => {
                self.rows = 0;
                self.pause(2);
            }
            ("p" | "hr", _) if self.lists == 0 => self.pause(2),
            ("br", _) => self.pause(1),
            _ if node.style.display == Display::InlineBlock => self.space = true,
            _ if node.style.display != Display::Inline => self.pause(1),
            _ => {}
        }
    }

    /// What an element shows without having text nodes.
    fn content(&mut self, documents: &Documents, analysis: &Analysis, node: usize) {
        let dom = &analysis.dom;
        let role = analysis.roles[node];
        let shown = match (dom.nodes[node].tag, role) {
            (_, "iframe") => {
                self.pause(2);
                if let Some(inner) = documents.inside(dom, node) {
                    self.subtree(documents, inner, 0);
                }
                return;
            }
            (_, "img") => Some(analysis.name(node, role))
                .filter(|name| !name.is_empty())
                .map(|name| format!("![{name}]")),
            ("input", "checkbox" | "radio") => {
                Some(if dom.is_checked(node) { "[x]" } else { "[ ]" }.to_owned())
            }
            ("input", "button") => Some(analysis.name(node, role)),
            ("input" | "textarea" | "select", _) => analysis.native_value(node),
            _ => None,
        };
        if let Some(shown) = shown {
            self.space = true;
            self.lines(&shown);
            self.space = true;
        }
    }

    fn piece(&mut self, analysis: &Analysis, index: usize) {
        let node = &analysis.dom.nodes[index];
        if node.is_marker || node.is_ornament() {
            self.space = true;
        } else if self.code_blocks > 0 {
            self.text.push_str(node.text);
        } else if node.style.keeps_line_breaks {
            self.lines(node.text);
        } else {
            self.space |= node.bounds.left > self.last_piece.right + 8.0;
            self.last_piece = node.bounds;
            self.words(node.text);
        }
    }

    fn lines(&mut self, text: &str) {
        for (number, line) in text.split('\n').enumerate() {
            self.pause(number.min(1));
            self.words(line);
        }
    }

    fn words(&mut self, text: &str) {
        self.space |= text.starts_with(char::is_whitespace);
        let words = clean(text);
        if !words.is_empty() {
            self.word(&if self.cells > 0 {
                words.replace('|', "\\|")
            } else {
                words
            });
            self.space = text.ends_with(char::is_whitespace);
        }
    }

    fn word(&mut self, word: &str) {
        if !self.text.is_empty() {
            self.text.push_str(if self.breaks > 0 {
                &"\n\n"[..self.breaks]
            } else if self.space {
                " "
            } else {
                ""
            });
        }
        self.text.extend([&self.marks, word]);
        self.marks.clear();
        self.breaks = 0;
        self.space = false;
    }

    /// Asks for line breaks before the next word.
    fn pause(&mut self, breaks: usize) {
        if self.one_line > 0 {
            self.space |= breaks > 0;
        } else {
            self.breaks = self.breaks.max(breaks);
        }
    }

    /// Puts marks around an element's content, unless it turns out to have none.
    fn wrap(&mut self, entering: bool, open: &str, close: &str) {
        if entering {
            self.marks.push_str(open);
        } else if self.marks.ends_with(open) {
            self.marks.truncate(self.marks.len() - open.len());
        } else {
            self.text.push_str(close);
        }
    }

    fn fence(&mut self, entering: bool) {
        if entering && self.code_blocks == 1 {
            self.pause(2);
            self.word("```\n");
        } else if !entering && self.code_blocks == 0 {
            self.text.truncate(self.text.trim_end_matches('\n').len());
            self.text.push_str("\n```");
            self.pause(2);
        }
    }

    fn row(&mut self, entering: bool) {
        if !entering && self.cells > 0 {
            self.text.push_str(" |");
            if self.rows == 0 {
                self.text.extend(["\n|", &"---|".repeat(self.cells)]);
            }
            self.rows += 1;
        }
        self.cells = 0;
        self.pause(1);
    }
}
