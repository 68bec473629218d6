//! Walks the documents in reading order and writes their lines.

use crate::capture::style::Display;
use crate::document::context::{Contexts, shortened};
use crate::document::controls::{Analysis, Control};
use crate::document::dom::Step;
use crate::document::frames::Documents;
use crate::document::marks::Marks;
use crate::document::{purpose, role};
use crate::geometry::Rect;

use crate::page::lines::{Cell, Kind, Line, Meaning, Page, Place};
use crate::page::rows::keep_whole_rows;
use crate::parallel;
use crate::phrase::{Part, Phrase};
use crate::text::{clean, cut, quote, quote_up_to};
use foldhash::HashMap;
use std::ops::Range;

const LONGEST_NAME: usize = 300;
const LONGEST_HINT: usize = 40;
/// Longer text is split, so that budgets, changes and searches can take a part of it.
const LONGEST_LINE: usize = 600;
/// A table cell with more nodes than this lays out a page, and keeps its line breaks.
const LARGEST_DATA_CELL: usize = 40;
/// Of those in a row in preformatted text.
const MOST_EMPTY_LINES: usize = 2;

pub(crate) fn build<'a>(documents: &Documents<'a>, top: &Analysis<'a>) -> Page {
    let viewport = top.dom.viewport();
    let mut page = Page {
        title: clean(top.dom.title()),
        document: top.dom.facts.document,
        viewport,
        ..Page::default()
    };
    let placement = Placement {
        frame: viewport,
        screen: viewport,
        in_overlay: false,
    };
    write_document(documents, top, &mut page.lines, &mut page.cells, placement);
    mark_duplicates(&mut page.lines);
    keep_whole_rows(&mut page.lines);
    page
}

fn write_document<'a>(
    documents: &Documents<'a>,
    analysis: &Analysis<'a>,
    lines: &mut Vec<Line>,
    cells: &mut Vec<Cell>,
    placement: Placement,
) {
    let contexts = Contexts::new(analysis);
    let writer = Writer::new(documents, analysis, &contexts, lines, cells, placement);
    let (waiting, mut found) = parallel::both(
        analysis.dom.nodes.len(),
        || writer.write(),
        || contexts.of_all_controls(),
    );
    for (line, node) in waiting {
        let (context, in_row) = found.remove(&node).unwrap_or_else(|| contexts.around(node));
        let meaning = &mut lines[line].meaning;
        meaning.context = context;
        meaning.needs_context |= in_row;
    }
}

/// Controls with the same role and name need their context to be told apart.
fn mark_duplicates(lines: &mut [Line]) {
    let mut counts = HashMap::<_, usize>::default();
    let controls = || {
        lines
            .iter()
            .filter(|line| line.is_control())
            .map(|line| (line.meaning.role, &line.meaning.name))
    };
    for label in controls() {
        *counts.entry(label).or_default() += 1;
    }
    let repeated: Vec<_> = controls().map(|label| counts[&label] > 1).collect();
    for (line, repeated) in lines
        .iter_mut()
        .filter(|line| line.is_control())
        .zip(repeated)
    {
        line.meaning.needs_context |= repeated;
    }
}

/// Where a document sits in the top one.
#[derive(Clone, Copy)]
struct Placement {
    /// The box of its frame.
    frame: Rect,
    /// The part of that box that is on screen.
    screen: Rect,
    in_overlay: bool,
}

/// An element that is being walked, and whose text may already have been printed as a name.
struct Open {
    node: usize,
    /// Its line, if it is a control.
    line: Option<usize>,
    /// The name and value that were printed for it. Text inside it that repeats these is left out.
    printed: String,
}

struct Writer<'w, 'a> {
    documents: &'w Documents<'a>,
    analysis: &'w Analysis<'a>,
    contexts: &'w Contexts<'w, 'a>,
    /// The line and the node of each control that has yet to get its context.
    waiting: Vec<(usize, usize)>,
    placement: Placement,
    lines: &'w mut Vec<Line>,
    cells: &'w mut Vec<Cell>,
    open: Vec<Open>,
    /// The text line being gathered, and the box of its last piece.
    pending: Option<(Line, Rect)>,
    /// Its text, or the indent before it.
    phrase: Phrase,
    /// Nothing has been written since the page's own line began.
    at_line_start: bool,
    /// How many preformatted line breaks have come since the last text.
    breaks: usize,
    /// The nodes before this one lie in an overlay.
    overlay_until: usize,
    /// The same for a tooltip.
    tooltip_until: usize,
    /// And for navigation.
    navigation_until: usize,
    /// The nodes of the last table cell that is written on its row's line.
    data_cell: Range<usize>,
    /// How many lines there were when that cell began, and how long the phrase was.
    cell_start: (usize, usize),
    /// That cell's place, until its row ends.
    place: Option<Place>,
    /// How many empty cells this row has begun with.
    leading_cells: usize,
}

impl<'w, 'a> Writer<'w, 'a> {
    fn new(
        documents: &'w Documents<'a>,
        analysis: &'w Analysis<'a>,
        contexts: &'w Contexts<'w, 'a>,
        lines: &'w mut Vec<Line>,
        cells: &'w mut Vec<Cell>,
        placement: Placement,
    ) -> Self {
        Self {
            documents,
            analysis,
            contexts,
            waiting: Vec::new(),
            placement,
            lines,
            cells,
            open: Vec::new(),
            pending: None,
            phrase: Phrase::default(),
            at_line_start: true,
            breaks: 0,
            overlay_until: 0,
            tooltip_until: 0,
            navigation_until: 0,
            data_cell: 0..0,
            cell_start: (0, 0),
            place: None,
            leading_cells: 0,
        }
    }

    /// Gives the controls that wait for their context.
    fn write(mut self) -> Vec<(usize, usize)> {
        let analysis = self.analysis;
        let dom = &analysis.dom;
        for step in analysis.read(0) {
            match step {
                Step::Enter(node) if dom.nodes[node].is_text() => self.text(node),
                Step::Enter(node) => {
                    self.boundary(node, true);
                    self.enter(node);
                }
                Step::Leave(node) => self.leave(node),
            }
        }
        self.end_line();
        self.waiting
    }

    fn in_overlay(&self, node: usize) -> bool {
        self.placement.in_overlay || node < self.overlay_until
    }

    fn enter(&mut self, node: usize) {
        let analysis = self.analysis;
        if analysis.dom.attribute(node, "role") == Some("tooltip") {
            self.tooltip_until = self.tooltip_until.max(analysis.dom.nodes[node].end);
        }
        if node >= self.navigation_until && role::is_navigation(&analysis.dom, node) {
            self.navigation_until = analysis.dom.nodes[node].end;
        }
        if let Some(control) = analysis.controls[node] {
            if analysis.roles[node] == "heading" {
                self.heading_line(node);
            }
            self.control(node, control);
        } else if analysis.roles[node] == "heading" && !self.in_named_control() {
            let printed = self.heading_line(node);
            self.open.push(Open {
                node,
                line: None,
                printed,
            });
        } else if analysis.roles[node] == "img" {
            self.image(node);
        } else if node > 0 && self.is_inline_picture(node) {
            self.piece(node, " img ");
        } else if let Some((&field, Some(control))) = analysis
            .labelled
            .get(&node)
            .map(|field| (field, analysis.controls[*field]))
        {
            self.open.push(Open {
                node,
                line: None,
                printed: cut(&analysis.name(field, control.role), LONGEST_NAME).to_owned(),
            });
        }
    }

    fn leave(&mut self, node: usize) {
        self.boundary(node, false);
        if let Some(line) = self
            .open
            .pop_if(|open| open.node == node)
            .and_then(|open| open.line)
        {
            self.end_line();
            self.lines[line].holds = self.lines.len() - line - 1;
        }
    }

    /// Blocks end a line, but the cells of a row share one.
    fn boundary(&mut self, index: usize, entering: bool) {
        let node = &self.analysis.dom.nodes[index];
        let is_cell =
            node.style.display == Display::Cell || role::is_cell(self.analysis.roles[index]);
        let in_cell = self.data_cell.contains(&index);
        if entering && is_cell && !in_cell && self.analysis.dom.size(index) <= LARGEST_DATA_CELL {
            self.data_cell = index..node.end;
            let (row, first) = self.place.map_or((node.id, 0), |before| {
                (before.row, before.last.saturating_add(1))
            });
            self.place = Some(Place {
                row,
                first,
                last: first,
                bars: 0,
            });
            self.append(" | ");
            self.cell_start = (self.lines.len(), self.phrase.len());
            return;
        }
        if !entering && in_cell && index == self.data_cell.start {
            self.end_cell(index);
            if let Some(place) = &mut self.place {
                let span = self
                    .analysis
                    .dom
                    .attribute(index, "colspan")
                    .and_then(|span| span.parse::<u8>().ok());
                place.last = place
                    .last
                    .saturating_add(span.unwrap_or(1).saturating_sub(1).into());
            }
        }
        match node.style.display {
            Display::Inline if node.tag != "br" => {}
            Display::InlineBlock => self.append(" "),
            _ if in_cell => self.append(" "),
            _ => {
                self.break_line(0);
                self.place = None;
            }
        }
    }

    fn end_cell(&mut self, index: usize) {
        let Analysis {
            dom, visibility, ..
        } = self.analysis;
        let is_empty = !dom
            .descendants(index)
            .any(|inner| visibility[inner].visible);
        if is_empty && self.pending.is_none() && self.at_line_start {
            self.leading_cells += 1;
        }
        // A cell with a control in it has that control's ref.
        let (line, length) = self.cell_start;
        if line != self.lines.len() {
            return;
        }
        let row = dom.nodes[index].parent;
        let mut near = dom.ancestors(row).take(2);
        let table = near
            .find(|&above| dom.nodes[above].tag == "table")
            .unwrap_or(dom.nodes[row].parent);
        self.cells.push(Cell {
            node: dom.key(index),
            text: self
                .phrase
                .plain_from(length)
                .trim_start_matches(['|', ' '])
                .to_owned(),
            bounds: visibility[index]
                .area
                .projected(dom.viewport(), self.placement.frame),
            line,
            row: dom.nodes[row].id,
            table: dom.nodes[table].id,
        });
    }

    /// Ends a line where the page does.
    fn break_line(&mut self, breaks: usize) {
        self.end_line();
        self.at_line_start = true;
        self.leading_cells = 0;
        self.breaks = breaks;
    }

    fn in_named_control(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.line.is_some() && !open.printed.is_empty())
    }

    fn was_printed(&self, text: &str) -> bool {
        let mut names = self
            .open
            .iter()
            .rev()
            .take(4)
            .filter(|open| !open.printed.is_empty())
            .peekable();
        if names.peek().is_none() {
            return false;
        }
        let text = clean(text);
        names.any(|open| open.printed.contains(&text))
            || self.in_named_control() && !text.contains(char::is_alphanumeric)
    }

    /// An icon font draws a word such as `arrow_left` as a picture.
    fn is_icon_name(&self, text: usize) -> bool {
        let dom = &self.analysis.dom;
        let node = &dom.nodes[text];
        let is_one_glyph = node.bounds.width() < 1.5 * node.bounds.height()
            && node.text.len() > 3
            && node
                .text
                .trim()
                .starts_with(|first: char| first.is_ascii_lowercase())
            && !node.text.trim().contains(' ');
        is_one_glyph && self.in_named_control() && dom.is_true(node.parent, "aria-hidden")
    }

    /// A box that is only a background, between the words of a sentence.
    fn is_inline_picture(&self, index: usize) -> bool {
        let nodes = &self.analysis.dom.nodes;
        let node = &nodes[index];
        let is_words = |other: usize| {
            nodes.get(other).is_some_and(|other| {
                other.parent == node.parent && other.is_text() && !other.is_blank()
            })
        };
        let is_painted = node.style.has_picture || !node.style.background.is_clear();
        is_painted
            && node.end == index + 1
            && is_words(index - 1)
            && is_words(index + 1)
            && !self.in_named_control()
    }

    fn text(&mut self, index: usize) {
        let node = &self.analysis.dom.nodes[index];
        if node.is_ornament() || self.was_printed(node.text) || self.is_icon_name(index) {
            return self.append(" ");
        }
        for (number, part) in node.lines().enumerate() {
            if number > 0 {
                self.break_line(if self.pending.is_some() {
                    1
                } else {
                    self.breaks + 1
                });
            }
            self.piece(index, part);
        }
    }

    /// Adds a piece of text to the pending line.
    fn piece(&mut self, index: usize, text: &str) {
        let dom = &self.analysis.dom;
        let node = &dom.nodes[index];
        let keeps_spaces = node.is_text() && node.keeps_spaces(self.at_line_start);
        // The rest of a line that a control has split has no indent.
        let is_rest = self.pending.is_none() && !self.at_line_start;
        let text = if is_rest { text.trim_start() } else { text };
        if text.trim().is_empty() {
            return self
                .phrase
                .push(text, Marks::NONE, keeps_spaces && !text.is_empty());
        }
        let mut piece = self.line_at(index, Kind::Text, "text", String::new());
        if let Some(place) = &mut piece.place {
            place.bars = self.leading_cells as u16;
        }
        let Line {
            bounds: area,
            on_screen,
            ..
        } = piece;
        let bounds = node.bounds;
        self.phrase
            .push_plain(&"| ".repeat(std::mem::take(&mut self.leading_cells)));
        let (line, last) = self.pending.get_or_insert((piece, bounds));
        // Margins can part two pieces that have no space between them. The box of a preformatted
        // piece may be that of several lines, and says nothing of this one.
        let is_below = bounds.top >= last.bottom && !dom.facts.origin.is_vertical;
        let is_whole = text.len() == node.text.len() || !keeps_spaces;
        if is_whole && (is_below || dom.are_apart(*last, bounds, 2.0)) {
            self.phrase.push_plain(" ");
        }
        self.phrase.push(
            text,
            self.analysis.marks[index] & Marks::ESSENTIAL,
            keeps_spaces,
        );
        line.bounds = line.bounds.union(area);
        line.on_screen |= on_screen;
        if let Some((place, now)) = line.place.as_mut().zip(self.place) {
            place.last = now.last;
        }
        *last = bounds;
        self.at_line_start = false;
        if !keeps_spaces {
            self.breaks = 0;
        }
    }

    fn append(&mut self, separator: &str) {
        if self.pending.is_some() {
            self.phrase.push_plain(separator);
        }
    }

    /// Writes the pending text, as several lines if it is long.
    fn end_line(&mut self) {
        let Some((line, _)) = self.pending.take() else {
            return self.phrase.clear();
        };
        let mut parts = self.phrase.parts(LONGEST_LINE);
        self.phrase.clear();
        let empty_lines = std::mem::take(&mut self.breaks)
            .saturating_sub(1)
            .min(MOST_EMPTY_LINES);
        if let Some(Part { plain, written }) = parts.first_mut().filter(|_| empty_lines > 0) {
            *written = "\n".repeat(empty_lines) + if written.is_empty() { plain } else { written };
        }
        let whole: usize = parts.iter().map(|part| part.plain.len()).sum();
        let area = line.bounds;
        let height_at = |done: usize| area.top + area.height() * done as f32 / whole as f32;
        let mut done = 0;
        for Part { plain, written } in parts {
            let top = height_at(done);
            done += plain.len();
            let bounds = Rect {
                top,
                bottom: height_at(done),
                ..area
            };
            let on_screen =
                line.on_screen && !bounds.intersection(self.placement.screen).is_empty();
            self.lines.push(Line {
                meaning: Meaning {
                    name: plain,
                    ..line.meaning.clone()
                },
                written,
                bounds,
                on_screen,
                ..line.clone()
            });
        }
    }

    fn line_at(&self, node: usize, kind: Kind, role: &'static str, name: String) -> Line {
        let dom = &self.analysis.dom;
        let visibility = &self.analysis.visibility[node];
        let bounds = visibility
            .area
            .projected(dom.viewport(), self.placement.frame);
        Line {
            node: dom.key(node),
            kind,
            meaning: Meaning {
                role,
                name,
                ..Meaning::default()
            },
            bounds,
            on_screen: visibility.on_screen
                && !bounds.intersection(self.placement.screen).is_empty(),
            place: self.place,
            in_overlay: self.in_overlay(node),
            in_tooltip: node < self.tooltip_until,
            in_navigation: node < self.navigation_until,
            in_shadow: dom.in_shadow(node),
            ..Line::default()
        }
    }

    fn heading_line(&mut self, node: usize) -> String {
        let name = cut(&self.analysis.name(node, "heading"), LONGEST_NAME).to_owned();
        if !name.is_empty() {
            self.end_line();
            let kind = Kind::Heading(role::heading_level(&self.analysis.dom, node));
            let marked = self
                .analysis
                .marked_text(node)
                .filter(|marked| marked.plain() == name);
            self.lines.push(Line {
                written: marked.map(|marked| marked.written()).unwrap_or_default(),
                ..self.line_at(node, kind, "heading", name.clone())
            });
        }
        name
    }

    fn image(&mut self, node: usize) {
        let dom = &self.analysis.dom;
        let name = self.analysis.name(node, "img");
        let is_decoration = [node]
            .into_iter()
            .chain(dom.ancestors(node).take(2))
            .any(|near| dom.is_true(near, "aria-hidden"));
        if name.contains(|letter: char| !letter.is_ascii_punctuation())
            && !self.was_printed(&name)
            && !is_decoration
        {
            self.piece(node, &format!(" img {} ", quote_up_to(&name, LONGEST_NAME)));
        }
    }

    /// Adds what tells a control from others of its name: the text around it, and a label or a hint
    /// if it has no name.
    fn add_context(&mut self, node: usize, line: &mut Line) {
        let analysis = self.analysis;
        let role = line.meaning.role;
        let is_nameless = line.meaning.name.is_empty();
        let is_gauge = role::is_gauge(role);
        let has_only_placeholder = || {
            line.takes_text
                && analysis
                    .dom
                    .attribute(node, "placeholder")
                    .map(clean)
                    .as_ref()
                    == Some(&line.meaning.name)
        };
        if line.label.is_empty() && !is_gauge && (is_nameless || has_only_placeholder()) {
            line.label = self.contexts.label_of(node, role);
        }
        if line.label == line.meaning.name {
            line.label.clear();
        }
        if !is_nameless && !is_gauge {
            return self.waiting.push((self.lines.len(), node));
        }
        let (context, in_row) = self.contexts.around(node);
        let keeps_context = in_row || line.label.is_empty();
        line.meaning.context = if keeps_context {
            context
        } else {
            line.label.clone()
        };
        line.meaning.needs_context = in_row || is_nameless;
        // The text just before a field or a gauge serves as its label.
        let before = self
            .lines
            .last()
            .filter(|last| !last.is_control())
            .map(|last| &last.meaning.name);
        if is_gauge && let Some(before) = before {
            line.meaning.context = shortened(before);
        }
        let takes_label = is_gauge || line.takes_text || role == "combobox";
        let is_labelled =
            takes_label && (before == Some(&line.meaning.context) || !line.label.is_empty());
        let needs_hint = is_nameless && !is_labelled && !matches!(role, "listbox" | "canvas");
        if needs_hint && let Some(hint) = analysis.hint(node) {
            line.details
                .insert_str(0, &format!(" hint={}", quote(cut(&hint, LONGEST_HINT))));
        }
    }

    fn control(&mut self, node: usize, Control { role, is_container }: Control) {
        let analysis = self.analysis;
        let dom = &self.analysis.dom;
        self.end_line();
        self.breaks = 0;
        if role::is_layer(role) || role == "iframe" && analysis.covers_the_page(node) {
            self.overlay_until = self.overlay_until.max(dom.nodes[node].end);
        }
        let name = cut(
            &analysis.name(node, if is_container { "" } else { role }),
            LONGEST_NAME,
        )
        .to_owned();
        let mut line = self.line_at(node, Kind::Control, role, name);
        if let Some(&label) = analysis.stand_ins.get(&node) {
            line.label = self.contexts.inside(label);
            if line.meaning.name.is_empty() {
                line.meaning.name = std::mem::take(&mut line.label);
            }
        }
        let value = analysis.value(node, role);
        let lists_its_text = is_container || value.is_none();
        // An empty cell that takes clicks still holds its column.
        let is_empty_cell = node == self.data_cell.start && dom.descendants(node).is_empty();
        if !is_empty_cell {
            self.at_line_start = lists_its_text;
            self.leading_cells = 0;
        }
        line.value = value.unwrap_or_default();
        line.options = analysis.option_labels(node);
        line.details = analysis.details(node, role, &line.meaning.name, &line.value);
        line.looks = analysis.looks(node, role);
        if !is_container {
            line.shows = analysis
                .shown_text(node, role, &line.value)
                .unwrap_or_default();
        }
        line.purpose = purpose::purpose_of(dom, node, &line.meaning.name);
        if role != "link" {
            line.form = purpose::form_of(dom, node);
        }
        line.is_modal = role::is_dialog(role) && dom.is_true(node, "aria-modal");
        line.is_password = dom.is_password(node);
        line.takes_text =
            matches!(dom.nodes[node].tag, "input" | "textarea") && !dom.has(node, "readonly");
        if !is_container {
            self.add_context(node, &mut line);
        } else if matches!(role, "clickable" | "draggable" | "row" | "gridcell") {
            line.meaning.context = self.contexts.inside(node);
            line.meaning.needs_context = true;
        }
        let printed = if lists_its_text {
            String::new()
        } else {
            clean(&format!(
                "{} {} {}",
                line.meaning.name,
                line.shows,
                cut(&line.value, LONGEST_LINE)
            ))
        };
        let placement = Placement {
            frame: line.bounds,
            screen: line.bounds.intersection(self.placement.screen),
            in_overlay: line.in_overlay,
        };
        let inner = (role == "iframe").then(|| self.documents.inside(dom, node));
        if matches!(inner, Some(None)) {
            line.details.push_str(" unreadable");
        }
        self.open.push(Open {
            node,
            line: Some(self.lines.len()),
            printed,
        });
        self.lines.push(line);
        if let Some(inner) = inner.flatten() {
            write_document(self.documents, inner, self.lines, self.cells, placement);
        }
    }
}
