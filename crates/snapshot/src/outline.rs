//! Walks the documents in reading order and writes their lines.

mod describe;
mod regions;

use crate::capture::style::Display;
use crate::document::context::Contexts;
use crate::document::controls::{Analysis, Control};
use crate::document::dom::Step;
use crate::document::frames::Documents;
use crate::document::marks::Marks;
use crate::document::role;
use crate::geometry::Rect;

use crate::page::lines::{Cell, Kind, Line, Meaning, Page, Place};
use crate::page::rows::keep_whole_rows;
use crate::parallel;
use crate::phrase::{Part, Phrase};
use crate::text::{clean, cut, quote_up_to};
use describe::{Context, describe, mark_duplicates};
use regions::{Placement, Regions};
use std::ops::Range;

const LONGEST_NAME: usize = 300;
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
        let around = found.remove(&node).unwrap_or_else(|| contexts.around(node));
        let Line {
            meaning,
            row,
            legend,
            ..
        } = &mut lines[line];
        // The words beside "Yes" are only "Yes" and "No".
        let is_answer = meaning.role == "radio"
            && !legend.is_empty()
            && (!around.is_row || around.context == meaning.name);
        meaning.context = if is_answer {
            legend.clone()
        } else {
            around.context
        };
        meaning.needs_context |= around.is_row;
        *row = around.texts;
    }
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
    regions: Regions,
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
    /// The same for an editor that has a block for each line, and a break in each empty one.
    empty_blocks: usize,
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
            regions: Regions::new(placement),
            lines,
            cells,
            open: Vec::new(),
            pending: None,
            phrase: Phrase::default(),
            at_line_start: true,
            breaks: 0,
            empty_blocks: 0,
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

    fn enter(&mut self, node: usize) {
        let analysis = self.analysis;
        self.regions.enter(analysis, node);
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
        } else if let Some((icon, words)) = analysis
            .icon_of_cell(node)
            .filter(|_| !self.in_named_control())
        {
            self.piece(icon, &words);
        } else if node > 0 && analysis.dom.is_inline_picture(node) && !self.in_named_control() {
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
                let is_alone = node.tag == "br" && self.analysis.dom.size(node.parent) == 2;
                if entering && is_alone && self.analysis.dom.nodes[node.parent].style.keeps_spaces {
                    self.empty_blocks += 1;
                }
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

        let grid = dom
            .ancestors(row)
            .take(6)
            .find(|&above| role::is_table(dom, above));
        let table = grid.unwrap_or(dom.nodes[row].parent);
        self.cells.push(Cell {
            node: dom.key(index),
            text: self
                .phrase
                .plain_from(length)
                .trim_start_matches(['|', ' '])
                .to_owned(),
            bounds: visibility[index]
                .area
                .projected(dom.viewport(), self.regions.placement.frame),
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

    fn text(&mut self, index: usize) {
        let node = &self.analysis.dom.nodes[index];
        let is_icon = self.analysis.dom.is_icon_name(index);
        if node.is_ornament() || self.was_printed(node.text) || is_icon && self.in_named_control() {
            return self.append(" ");
        }
        if is_icon {
            return self.piece(index, &format!("[icon {}]", node.text.trim()));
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
            .max(std::mem::take(&mut self.empty_blocks))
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
            let on_screen = line.on_screen
                && !bounds
                    .intersection(self.regions.placement.screen)
                    .is_empty();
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
        Line {
            kind,
            meaning: Meaning {
                role,
                name,
                ..Meaning::default()
            },
            place: self.place,
            ..self.regions.line_at(self.analysis, node)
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

    fn control(&mut self, node: usize, Control { role, is_container }: Control) {
        let analysis = self.analysis;
        let dom = &self.analysis.dom;
        self.end_line();
        self.breaks = 0;
        self.empty_blocks = 0;
        let name = cut(
            &analysis.name(node, if is_container { "" } else { role }),
            LONGEST_NAME,
        )
        .to_owned();
        let mut line = self.line_at(node, Kind::Control, role, name);
        let label = analysis
            .stand_ins
            .get(&node)
            .map(|&label| self.contexts.inside(label));
        if role != "iframe"
            && let Some(label) = label.clone()
        {
            line.take_label(label);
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
        if describe(
            &mut line,
            node,
            is_container,
            self.contexts,
            self.lines.last(),
        ) == Context::Later
        {
            self.waiting.push((self.lines.len(), node));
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
            screen: line.bounds.intersection(self.regions.placement.screen),
            in_overlay: line.in_overlay,
        };
        let inner = (role == "iframe").then(|| self.documents.inside(dom, node));
        if inner.is_some() && self.documents.pdf_in(dom, node).is_some() {
            line.details.push_str(" pdf");
        }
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
            let start = self.lines.len();
            write_document(self.documents, inner, self.lines, self.cells, placement);
            let editor = self
                .lines
                .get_mut(start)
                .filter(|line| line.meaning.role == "textbox");
            if let Some((editor, label)) = editor.zip(label) {
                editor.take_label(label);
            }
        }
    }
}
