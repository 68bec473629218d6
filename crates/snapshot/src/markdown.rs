//! The visible text of a page as Markdown.

mod table;

use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::frames::Documents;
use crate::document::marks::Marks;
use crate::document::role;
use crate::geometry::Rect;
use crate::node::NodeKey;
use crate::text::{clean, visible};
use table::Table;
use url::Url;

const DEEPEST_INDENT: usize = 8;
/// A cell with more nodes than this lays out a page.
const LARGEST_CELL: usize = 400;
const FENCE: &str = "```";

pub(crate) fn write(
    documents: &Documents,
    analysis: &Analysis,
    roots: impl IntoIterator<Item = usize>,
) -> String {
    let mut writer = Writer::default();
    for root in roots {
        writer.subtree(documents, analysis, root);
    }
    writer.close_marks();
    writer.text.truncate(writer.text.trim_end().len());
    writer.text
}

/// Breaks and opening marks wait for the next word, so that empty elements leave nothing behind.
#[derive(Default)]
struct Writer {
    text: String,
    breaks: usize,
    space: bool,
    /// Spaces that the page keeps, such as an indent.
    kept_spaces: String,
    openings: String,
    /// The marks that the last word is in.
    marks: Marks,
    last_piece: Rect,
    lists: usize,
    code_blocks: usize,
    /// How many open elements must stay on one line: cells, links and headings.
    one_line: usize,
    table: Table,
    /// The elements of the table's row and cell that are being written.
    row: Option<NodeKey>,
    cell: Option<NodeKey>,
    fence: Fence,
}

/// The last block of code.
#[derive(Default)]
struct Fence {
    /// Where its opening backticks start in the text.
    start: usize,
    /// Where the code ends that has been closed once.
    end: usize,
    length: usize,
    bounds: Rect,
}

fn link_target(href: &str, base: Option<&Url>) -> Option<String> {
    let target = Url::options().base_url(base).parse(href).ok()?;
    (!matches!(target.scheme(), "javascript" | "data")).then(|| target.as_str().replace(')', "%29"))
}

impl Writer {
    fn subtree(&mut self, documents: &Documents, analysis: &Analysis, root: usize) {
        let dom = &analysis.dom;
        let base = Url::parse(dom.base_url()).ok();
        for step in analysis.read(root) {
            match step {
                Step::Enter(node) if dom.nodes[node].is_text() => self.piece(analysis, node),
                Step::Enter(node) => {
                    self.element(analysis, node, base.as_ref(), true);
                    self.content(documents, analysis, node, base.as_ref());
                }
                // Generated text has its element's key, and must not close that.
                Step::Leave(node) if dom.nodes[node].is_generated => {
                    self.part(dom.nodes[node].style.display)
                }
                Step::Leave(node) => self.element(analysis, node, base.as_ref(), false),
            }
        }
    }

    fn element(&mut self, analysis: &Analysis, index: usize, base: Option<&Url>, entering: bool) {
        let dom = &analysis.dom;
        let node = &analysis.dom.nodes[index];
        let nest = |depth: &mut usize| *depth = if entering { *depth + 1 } else { *depth - 1 };
        let key = Some(dom.key(index));
        match (node.tag, analysis.roles[index]) {
            ("pre", _) if self.one_line == 0 => {
                nest(&mut self.code_blocks);
                self.fence(entering, node.bounds);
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
                if let Some(target) = href.and_then(|href| link_target(href, base)) {
                    self.wrap(entering, "[", &format!("]({target})"));
                    nest(&mut self.one_line);
                }
                self.pause(if node.style.display == Display::Block && !entering {
                    1
                } else {
                    0
                });
            }
            ("code", _) if !entering && node.style.display == Display::Inline => self.close_marks(),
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
            (_, "row")
                if entering
                    && self.one_line == 0
                    && self.row.is_none()
                    && is_data_row(analysis, index) =>
            {
                self.close_marks();
                self.row = key;
                self.breaks = if self.table.begin_row(&self.text) {
                    2
                } else {
                    1
                };
            }
            _ if self.row == key => {
                self.close_marks();
                self.row = None;
                self.table.end_row(&mut self.text);
                self.pause(if self.table.goes_on(&self.text) { 2 } else { 1 });
            }
            (_, role) if role::is_cell(role) && self.row.is_some() && self.cell.is_none() => {
                let span = |name| {
                    dom.attribute(index, name)
                        .and_then(|span| span.parse().ok())
                        .unwrap_or(1)
                };
                self.cell = key;
                self.one_line += 1;
                let bars = self.table.begin_cell(span("colspan"), span("rowspan"));
                self.space = true;
                self.word(&bars, Marks::NONE);
                self.space = true;
            }
            _ if self.cell == key => {
                self.cell = None;
                self.kept_spaces.clear();
                self.one_line -= 1;
            }
            ("table", _) => {
                if self.row.is_none() {
                    self.table = Table::default();
                }
                self.pause(2);
            }
            ("p" | "hr", _) if self.lists == 0 => self.pause(2),
            ("br", _) if entering => self.break_line(),
            _ => self.part(node.style.display),
        }
    }

    /// Parts a box from the text around it.
    fn part(&mut self, display: Display) {
        match display {
            Display::Inline => {}
            Display::InlineBlock => self.space = true,
            _ => self.pause(1),
        }
    }

    /// What an element shows without having text nodes.
    fn content(
        &mut self,
        documents: &Documents,
        analysis: &Analysis,
        node: usize,
        base: Option<&Url>,
    ) {
        let dom = &analysis.dom;
        let role = analysis.roles[node];
        let shown = match (dom.nodes[node].tag, role) {
            (_, "iframe") => {
                self.pause(2);
                match (documents.pdf_in(dom, node), documents.inside(dom, node)) {
                    (Some(address), _) => Some(format!(
                        "[embedded PDF, not read here]({})",
                        link_target(address, base).unwrap_or_default()
                    )),
                    (None, Some(inner)) => return self.subtree(documents, inner, 0),
                    (None, None) => Some("![frame that could not be read]".to_owned()),
                }
            }
            (_, "canvas") if dom.has_fallback(node) => {
                Some("![canvas, whose fallback content follows]".to_owned())
            }
            (_, "img") if self.code_blocks > 0 => None,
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
            self.lines(
                shown.split('\n'),
                Marks::NONE,
                dom.nodes[node].tag == "textarea",
            );
            self.space = true;
        }
    }

    fn piece(&mut self, analysis: &Analysis, index: usize) {
        let node = &analysis.dom.nodes[index];
        let marks = analysis.marks[index];
        if node.is_marker || node.is_ornament() {
            self.space = true;
        } else if self.code_blocks > 0 {
            let edits = if node.is_blank() {
                Marks::NONE
            } else {
                marks & Marks::EDITS
            };
            edits.open(&mut self.text);
            self.text.push_str(node.text);
            edits.close(&mut self.text);
        } else {
            if !node.style.keeps_line_breaks {
                self.space |= analysis.dom.are_apart(self.last_piece, node.bounds, 8.0);
                self.last_piece = node.bounds;
            }
            let starts_line = self.breaks > 0 || self.text.is_empty();
            self.lines(node.lines(), marks, node.keeps_spaces(starts_line));
        }
    }

    fn lines<'t>(
        &mut self,
        lines: impl Iterator<Item = &'t str>,
        marks: Marks,
        keeps_spaces: bool,
    ) {
        for (number, line) in lines.enumerate() {
            if number > 0 {
                self.break_line();
            }
            if keeps_spaces && self.one_line == 0 {
                self.spaced_words(line, marks);
            } else if keeps_spaces && self.one_line == 1 && self.cell.is_some() {
                self.spaced_words(&line.replace('|', "\\|"), marks);
            } else {
                self.words(line, marks);
            }
        }
    }

    fn words(&mut self, text: &str, marks: Marks) {
        self.space |= text.starts_with(char::is_whitespace);
        let mut words = clean(text);
        if self.cell.is_some() {
            words = words.replace('|', "\\|");
        }
        if !words.is_empty() {
            self.word(&words, marks);
            self.space = text.ends_with(char::is_whitespace);
        }
    }

    fn spaced_words(&mut self, text: &str, marks: Marks) {
        let as_drawn = |letter: char| {
            if letter.is_whitespace() && letter != '\t' {
                ' '
            } else {
                letter
            }
        };
        let text: String = visible(text).map(as_drawn).collect();
        let (indent, rest) = text.split_at(text.len() - text.trim_start().len());
        let (words, after) = rest.split_at(rest.trim_end().len());
        self.kept_spaces.push_str(indent);
        if !words.is_empty() {
            self.word(words, marks);
            self.kept_spaces.push_str(after);
        }
    }

    fn word(&mut self, word: &str, marks: Marks) {
        // Marks end with their line, and nest within links.
        let goes_on = self.breaks == 0 && self.openings.is_empty();
        let shared = if goes_on {
            self.marks.shared_with(marks)
        } else {
            Marks::NONE
        };
        (self.marks - shared).close(&mut self.text);
        self.text.push_str(match self.breaks {
            _ if self.text.is_empty() => "",
            0 if self.space && (self.kept_spaces.is_empty() || self.text.ends_with('|')) => " ",
            breaks => &"\n\n"[..breaks],
        });
        self.text
            .extend(self.kept_spaces.drain(..).chain(self.openings.drain(..)));
        (marks - shared).open(&mut self.text);
        self.text.push_str(word);
        self.marks = marks;
        self.breaks = 0;
        self.space = false;
    }

    fn close_marks(&mut self) {
        std::mem::take(&mut self.marks).close(&mut self.text);
    }

    /// A second break in a row leaves an empty line.
    fn break_line(&mut self) {
        self.pause((self.breaks + 1).min(2));
    }

    /// Asks for line breaks before the next word.
    fn pause(&mut self, breaks: usize) {
        if breaks > 0 {
            self.kept_spaces.clear();
        }
        if self.one_line > 0 {
            self.space |= breaks > 0;
        } else {
            self.breaks = self.breaks.max(breaks);
        }
    }

    /// Puts marks around an element's content, unless it turns out to have none.
    fn wrap(&mut self, entering: bool, open: &str, close: &str) {
        if entering {
            self.openings.push_str(open);
        } else if self.openings.ends_with(open) {
            self.openings.truncate(self.openings.len() - open.len());
        } else {
            self.close_marks();
            self.text.push_str(close);
        }
    }

    fn fence(&mut self, entering: bool, bounds: Rect) {
        if entering && self.code_blocks == 1 {
            self.open_fence(bounds);
        } else if !entering && self.code_blocks == 0 {
            self.close_fence();
        }
    }

    /// Some editors make a `pre` of each line. Those that touch share a fence.
    fn open_fence(&mut self, bounds: Rect) {
        let last = std::mem::replace(&mut self.fence.bounds, bounds);
        let Fence { end, length, .. } = self.fence;
        let touches = (bounds.top - last.bottom).abs() < 1.0 && bounds.left == last.left;
        if touches && length > 0 && end + length == self.text.len() && self.openings.is_empty() {
            self.text.truncate(end);
            return;
        }
        self.pause(2);
        self.word(FENCE, Marks::NONE);
        self.fence.start = self.text.len() - FENCE.len();
        self.fence.length = FENCE.len();
        self.text.push('\n');
        self.fence.end = self.text.len();
    }

    /// A fence must be longer than any in its code.
    fn close_fence(&mut self) {
        self.close_marks();
        let Fence {
            start, end, length, ..
        } = self.fence;
        let code = self.text[end..].trim_end_matches('\n');
        let longest = code.split(|letter| letter != '`').map(str::len).max();
        self.text.truncate(end + code.len());
        self.text.push('\n');
        let needed = length.max(longest.unwrap_or_default() + 1);
        self.text.insert_str(start, &"`".repeat(needed - length));
        self.fence.end = self.text.len();
        self.fence.length = needed;
        self.text.push_str(&"`".repeat(needed));
        self.pause(2);
    }
}

/// A row of Markdown is one line, so it has no room for lines of code or for a page's layout.
fn is_data_row(analysis: &Analysis, row: usize) -> bool {
    let dom = &analysis.dom;
    let is_listing = |node: usize| {
        let text = || {
            dom.descendants(node)
                .map(|inner| dom.nodes[inner].text)
                .collect::<String>()
        };
        dom.nodes[node].tag == "pre" && text().trim().contains('\n')
    };
    let cells = dom
        .descendants(row)
        .filter(|&cell| dom.nodes[cell].parent == row);
    cells
        .map(|cell| dom.size(cell))
        .all(|size| size <= LARGEST_CELL)
        && !dom.descendants(row).any(is_listing)
}
