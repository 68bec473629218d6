//! One captured document as a tree. Nodes lie in document order, so a subtree is a range and no
//! walk recurses.

use crate::capture::facts::FrameFacts;
use crate::capture::listeners::Listeners;
use crate::capture::rows::{Capture, Document, Row};
use crate::capture::style::{Display, Position, Style};
use crate::document::order::reading_order;
use crate::geometry::Rect;
use crate::node::NodeKey;
use foldhash::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Default)]
pub(crate) struct Node<'a> {
    /// The document is its own parent.
    pub parent: usize,
    /// One past the last descendant.
    pub end: usize,
    pub id: i32,
    /// In lower case. Generated content counts as `#text`.
    pub tag: &'a str,
    pub text: &'a str,
    pub bounds: Rect,
    pub style: Style,
    pub laid_out: bool,
    /// Made by a style sheet.
    pub is_generated: bool,
    /// A list item's bullet or number.
    pub is_marker: bool,
    /// The place among the capture's rows.
    row: usize,
}

impl Node<'_> {
    pub fn is_text(&self) -> bool {
        self.tag == "#text"
    }

    /// Text that is nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.is_text() && self.text.trim().is_empty()
    }

    /// Its text, split where the style keeps a line break.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let most = if self.style.keeps_line_breaks {
            usize::MAX
        } else {
            1
        };
        self.text.splitn(most, '\n')
    }

    /// Whether its spaces are drawn as they are. Where the style collapses them, editors indent
    /// with spaces that do not break.
    pub fn keeps_spaces(&self, starts_line: bool) -> bool {
        self.style.keeps_spaces
            || starts_line && self.text.starts_with("\u{a0}\u{a0}") && !self.text.contains('\n')
    }

    /// A bullet, an arrow or the like, which says nothing when read.
    pub fn is_ornament(&self) -> bool {
        self.is_generated && !self.text.contains(char::is_alphanumeric)
    }
}

pub(crate) struct Dom<'a> {
    pub nodes: Vec<Node<'a>>,
    pub facts: &'a FrameFacts,
    pub document: &'a Document,
    capture: &'a Capture,
    ids: OnceLock<HashMap<&'a str, Vec<usize>>>,
}

pub(crate) enum Step {
    Enter(usize),
    Leave(usize),
}

impl<'a> Dom<'a> {
    pub fn new(capture: &'a Capture, facts: &'a FrameFacts) -> Option<Self> {
        let document = capture.document(&facts.frame_id)?;
        let nodes = arrange(capture, document);
        let mut dom = Self {
            nodes,
            facts,
            document,
            capture,
            ids: OnceLock::new(),
        };

        dom.estimate_lazy_layout();
        dom.place_fallback_content();
        dom.drop_folded_layout();
        dom.join_split_words();
        (!dom.nodes.is_empty()).then_some(dom)
    }

    pub fn key(&self, node: usize) -> NodeKey {
        NodeKey {
            document: self.facts.document,
            node: self.nodes[node].id,
        }
    }

    pub fn title(&self) -> &'a str {
        self.capture.string(self.document.title)
    }

    pub fn base_url(&self) -> &'a str {
        self.capture.string(self.document.base_url)
    }

    pub fn viewport(&self) -> Rect {
        self.document.viewport()
    }

    pub fn row(&self, node: usize) -> &'a Row {
        &self.document.rows[self.nodes[node].row]
    }

    /// How many nodes a subtree has, with its root.
    pub fn size(&self, node: usize) -> usize {
        self.row(node).size as usize
    }

    /// The values of an attribute at and under a node.
    pub fn values_under(&self, node: usize, name: &str) -> impl Iterator<Item = &'a str> {
        let rows = self.document.rows[self.nodes[node].row..]
            .iter()
            .take(self.size(node));
        rows.filter_map(move |row| self.capture.attribute(row, name))
    }

    pub fn attribute(&self, node: usize, name: &str) -> Option<&'a str> {
        // A label that stands for drawn text has the row of its element.
        if self.nodes[node].is_generated {
            return None;
        }
        self.capture.attribute(self.row(node), name)
    }

    /// Whether it is a shape or a group in an SVG.
    pub fn is_in_drawing(&self, node: usize) -> bool {
        matches!(
            self.nodes[node].tag,
            "g" | "path" | "line" | "polyline" | "polygon" | "rect" | "circle" | "ellipse"
        )
    }

    pub fn has(&self, node: usize, attribute: &str) -> bool {
        self.attribute(node, attribute).is_some()
    }

    /// An attribute, unless it is blank.
    pub fn filled(&self, node: usize, name: &str) -> Option<&'a str> {
        self.attribute(node, name)
            .filter(|value| !value.trim().is_empty())
    }

    /// An ARIA state, from the markup or from a custom element's internals.
    pub fn aria(&self, node: usize, name: &str) -> Option<&'a str> {
        let declared = || {
            self.facts
                .declared
                .get(&self.nodes[node].id)?
                .states
                .get(name)
                .map(String::as_str)
        };
        self.filled(node, name).or_else(declared)
    }

    pub fn is_true(&self, node: usize, name: &str) -> bool {
        self.aria(node, name)
            .is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The type of an `input`, in lower case.
    pub fn input_type(&self, node: usize) -> Option<String> {
        (self.nodes[node].tag == "input").then(|| {
            self.attribute(node, "type")
                .unwrap_or("text")
                .to_ascii_lowercase()
        })
    }

    pub fn is_password(&self, node: usize) -> bool {
        self.facts.passwords.contains(&self.nodes[node].id)
    }

    /// The only way to a field's value, and it never gives a password.
    pub fn value(&self, node: usize) -> &'a str {
        if self.is_password(node) {
            ""
        } else {
            self.raw_value(node)
        }
    }

    pub fn has_value(&self, node: usize) -> bool {
        !self.raw_value(node).is_empty()
    }

    fn raw_value(&self, node: usize) -> &'a str {
        self.row(node)
            .field
            .map_or("", |value| self.capture.string(value))
    }

    pub fn is_checked(&self, node: usize) -> bool {
        self.row(node).is_checked
    }

    pub fn responds_to_clicks(&self, node: usize) -> bool {
        self.row(node).is_clickable || self.listeners(node).press
    }

    pub fn listeners(&self, node: usize) -> Listeners {
        self.facts
            .listeners
            .get(&self.nodes[node].id)
            .copied()
            .unwrap_or_default()
    }

    pub fn is_faint(&self, node: usize) -> bool {
        self.facts.faint.contains(&self.row(node).id)
    }

    /// Whether there is room between two pieces of text, so that they are not one word.
    pub fn are_apart(&self, last: Rect, next: Rect, gap: f32) -> bool {
        if self.facts.origin.is_vertical && next.left < last.right && last.left < next.right {
            return next.top > last.bottom + gap;
        }
        let is_on_same_line = next.top < last.bottom && last.top < next.bottom;
        next.left > last.right + gap
            || is_on_same_line
                && next.right < last.left - gap
                && next.height() * 1.5 > last.height()
    }

    pub fn in_shadow(&self, node: usize) -> bool {
        self.row(node).in_shadow
    }

    /// The frame inside an element, where it shares this process.
    pub fn content_frame_id(&self, node: usize) -> Option<&'a str> {
        Some(self.capture.string(self.row(node).inner_frame?))
    }

    pub fn descendants(&self, node: usize) -> Range<usize> {
        node + 1..self.nodes[node].end
    }

    /// From the parent up to the document.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| {
            (node != 0).then(|| self.nodes[node].parent)
        })
        .skip(1)
    }

    /// The flat tree has lost the borders of shadow roots, so of several elements with one id the
    /// nearest is taken.
    pub fn by_id(&self, id: &str, from: usize) -> Option<usize> {
        let candidates = self.all_by_id(id);
        if candidates.len() <= 1 || !self.in_shadow(from) {
            return candidates
                .iter()
                .find(|&&node| !self.in_shadow(node))
                .or(candidates.first())
                .copied();
        }
        self.ancestors(from).find_map(|ancestor| {
            let first = candidates.get(candidates.partition_point(|&node| node < ancestor))?;
            (*first < self.nodes[ancestor].end).then_some(*first)
        })
    }

    pub fn all_by_id(&self, id: &str) -> &[usize] {
        let ids = self.ids.get_or_init(|| self.nodes_by_id());
        ids.get(id).map_or(&[], Vec::as_slice)
    }

    fn nodes_by_id(&self) -> HashMap<&'a str, Vec<usize>> {
        let mut ids = HashMap::<_, Vec<_>>::default();
        for node in 0..self.nodes.len() {
            if let Some(id) = self.attribute(node, "id") {
                ids.entry(id).or_default().push(node);
            }
        }
        ids
    }

    /// Enters and leaves each node of a subtree, passing over the subtrees that `wanted` turns
    /// down.
    pub fn walk(&self, root: usize, wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = Step> {
        let mut next = root;
        let mut open = Vec::<usize>::new();
        std::iter::from_fn(move || {
            loop {
                if let Some(done) = open.pop_if(|node| self.nodes[*node].end <= next) {
                    return Some(Step::Leave(done));
                } else if next >= self.nodes[root].end {
                    return None;
                } else if wanted(next) {
                    open.push(next);
                    next += 1;
                    return Some(Step::Enter(next - 1));
                }
                next = self.nodes[next].end;
            }
        })
    }

    /// A flex box makes blocks of its spans, though they are drawn as one word where they touch. An
    /// editor gives each wide letter a box.
    fn join_split_words(&mut self) {
        for index in 0..self.nodes.len() {
            let node = &mut self.nodes[index];
            let is_in_code = node.style.keeps_spaces && node.style.display == Display::InlineBlock;
            if is_in_code && node.tag == "span" && node.end == index + 2 {
                node.style.display = Display::Inline;
                let Rect { left, right, .. } = node.bounds;
                let text = &mut self.nodes[index + 1];
                if text.is_text() && text.text.chars().count() <= 2 {
                    text.bounds = Rect {
                        left,
                        right,
                        ..text.bounds
                    };
                }
            }
        }
        for second in 3..self.nodes.len().saturating_sub(1) {
            let first = second - 2;
            let [one, text, other, next] = &self.nodes[first..second + 2] else {
                continue;
            };
            let is_piece = |span: &Node, end| span.tag == "span" && span.end == end;
            let touches = matches!(other.style.display, Display::Block | Display::InlineBlock)
                && other.style.position == Position::Static
                && is_piece(one, second)
                && is_piece(other, second + 2)
                && one.parent == other.parent
                && text.text.ends_with(|last: char| !last.is_whitespace())
                && next.text.starts_with(|first: char| !first.is_whitespace())
                && !next.bounds.is_empty()
                && (text.bounds.top - next.bounds.top).abs() < 0.5
                && (text.bounds.right.min(one.bounds.right) - next.bounds.left).abs() < 0.5
                // The cells of a grid have a role, and may touch only because one is full.
                && !self.has(second, "role");
            if touches {
                self.nodes[first].style.display = Display::Inline;
                self.nodes[second].style.display = Display::Inline;
            }
        }
    }

    /// Content that was shown and is now folded away keeps the layout that it had.
    fn drop_folded_layout(&mut self) {
        for container in 0..self.nodes.len() {
            let Node {
                tag,
                id,
                style,
                laid_out,
                ..
            } = self.nodes[container];
            let is_closed = tag == "details"
                && !self.has(container, "open")
                && !self.facts.unfolded.contains(&id);
            if !laid_out || !is_closed && !style.hides_content {
                continue;
            }
            let is_summary = |&node: &usize| {
                self.nodes[node].parent == container && self.nodes[node].tag == "summary"
            };
            let shown = match self.descendants(container).find(is_summary) {
                Some(summary) if !style.hides_content => summary..self.nodes[summary].end,
                _ => 0..0,
            };
            for node in self
                .descendants(container)
                .filter(|node| !shown.contains(node))
            {
                let node = &mut self.nodes[node];
                node.laid_out = false;
                node.bounds = Rect::default();
                node.style = Style::default();
            }
        }
    }

    /// Content under `content-visibility: auto` has no layout while it is far off screen. It is
    /// taken to be where its container is, and hidden only if its markup says so.
    fn estimate_lazy_layout(&mut self) {
        for container in 0..self.nodes.len() {
            if !self.nodes[container].style.lazy
                || self
                    .descendants(container)
                    .any(|node| self.nodes[node].laid_out)
            {
                continue;
            }
            let near = self.nodes[container].bounds;
            let bounds = Rect::new(
                near.left,
                near.top,
                near.width().max(9.0),
                near.height().max(9.0),
            );
            if !bounds.intersection(self.viewport()).is_empty() {
                continue;
            }
            self.assume_layout(container, bounds);
        }
    }

    /// What a canvas draws cannot be read, but its content may say the same in markup.
    fn place_fallback_content(&mut self) {
        for canvas in 0..self.nodes.len() {
            let Node {
                tag, bounds, style, ..
            } = self.nodes[canvas];
            if tag == "canvas" && !style.invisible && self.has_fallback(canvas) {
                self.assume_layout(canvas, bounds);
            }
        }
    }

    /// Bare text in a canvas is only a notice for browsers that have none.
    pub fn has_fallback(&self, node: usize) -> bool {
        let inside = || self.descendants(node).map(|inner| &self.nodes[inner]);
        self.nodes[node].tag == "canvas"
            && self.nodes[node].laid_out
            && inside().any(|inner| !inner.tag.starts_with('#'))
    }

    /// Puts all of a container's content at `bounds`, but for what its markup hides.
    fn assume_layout(&mut self, container: usize, bounds: Rect) {
        let shown = |node: usize| {
            !matches!(
                self.nodes[node].tag,
                "script" | "style" | "template" | "noscript" | "option" | "dialog" | "#comment"
            ) && !self.has(node, "hidden")
                && !self
                    .attribute(node, "style")
                    .is_some_and(|style| style.replace(' ', "").contains("display:none"))
        };
        for step in self.walk(container, shown).skip(1).collect::<Vec<_>>() {
            let Step::Enter(node) = step else { continue };
            let parent = &self.nodes[self.nodes[node].parent];
            let is_preformatted = parent.tag == "pre" || parent.style.keeps_spaces;
            let node = &mut self.nodes[node];
            node.style.display = match node.tag {
                "#text" | "a" | "span" | "b" | "i" | "em" | "strong" | "code" | "s" | "del"
                | "ins" | "sup" | "sub" => Display::Inline,
                _ => Display::Block,
            };
            node.style.keeps_line_breaks = is_preformatted;
            node.style.keeps_spaces = is_preformatted;
            node.laid_out = true;
            node.bounds = bounds;
        }
    }
}

fn read_node<'a>(capture: &'a Capture, row: usize, from: &Row) -> Node<'a> {
    let text = from
        .layout
        .map(|layout| layout.text)
        .filter(|&text| text >= 0)
        .unwrap_or(from.value);
    let (bounds, style) = from
        .layout
        .map(|layout| (layout.bounds, layout.style))
        .unwrap_or_default();
    let tag = capture.string(from.name);
    let text = capture.string(text);
    let laid_out = from.layout.is_some();
    Node {
        row,
        id: from.id,
        tag,
        text,
        bounds,
        style,
        laid_out,
        ..Node::default()
    }
}

/// A page that draws on a canvas lays elements with no ink over it, and their labels are its text.
fn drawn_label<'a>(
    capture: &'a Capture,
    from: &Row,
    element: &Node,
    index: usize,
) -> Option<Node<'a>> {
    if !element.laid_out || !element.style.ink.is_clear() || element.is_text() {
        return None;
    }
    let text = capture.attribute(from, "aria-label")?;
    let is_plain = match capture.attribute(from, "role") {
        Some(role) => matches!(role, "group" | "tabpanel" | "listitem" | "region"),
        None => element.tag == "div" || element.tag.contains('-'),
    };
    is_plain.then(|| Node {
        parent: index,
        end: index + 2,
        id: element.id,
        tag: "#text",
        text,
        bounds: element.bounds,
        style: Style {
            display: Display::Block,
            ..element.style.inherited()
        },
        laid_out: true,
        is_generated: true,
        is_marker: false,
        row: element.row,
    })
}

/// Links the nodes, and turns generated content into text at the place where it is drawn.
fn arrange<'a>(capture: &'a Capture, document: &Document) -> Vec<Node<'a>> {
    let mut nodes: Vec<Node> = Vec::with_capacity(document.rows.len());
    // Each element that is not closed yet, with its `::after`, which a capture lists before the
    // children.
    let mut open: Vec<(usize, Option<Node>)> = Vec::new();
    let close = |nodes: &mut Vec<Node<'a>>, (element, after): (usize, Option<Node<'a>>)| {
        nodes.extend(after.map(|after| Node {
            end: nodes.len() + 1,
            ..after
        }));
        nodes[element].end = nodes.len();
    };
    let mut next = 0;
    let order = reading_order(document, capture);
    while let Some(&row) = order.get(next) {
        let from = &document.rows[row];
        let mut node = read_node(capture, row, from);
        let parent_row = from.parent as usize;
        next += if node.tag.starts_with("::") {
            from.size as usize
        } else {
            1
        };
        while let Some(done) = open.pop_if(|(element, _)| nodes[*element].row != parent_row) {
            close(&mut nodes, done);
        }
        node.parent = open.last().map_or(0, |(element, _)| *element);
        let tag = node.tag;
        if tag.starts_with("::") || tag == "#text" {
            // Text reports the style of its element.
            node.style = node.style.inherited();
            if tag == "#text" {
                node.style.display = Display::Inline;
            }
        }
        if tag.starts_with("::") {
            node.is_generated = true;
            node.tag = "#text";
            node.id = nodes[node.parent].id;
            node.is_marker = tag == "::marker";
            if let ("::after", Some((_, after))) = (tag, open.last_mut()) {
                *after = Some(node);
                continue;
            }
        }
        let label = drawn_label(capture, from, &node, nodes.len());
        open.push((nodes.len(), None));
        nodes.push(node);
        nodes.extend(label);
    }
    while let Some(done) = open.pop() {
        close(&mut nodes, done);
    }
    nodes
}
