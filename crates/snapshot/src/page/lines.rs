//! A page as a list of lines.

use crate::capture::redact::DrawnSecret;
use crate::document::purpose::Purpose;
use crate::document::role;
use crate::document::state::LONGEST_VALUE;
use crate::geometry::Rect;
use crate::node::{DocumentId, NodeKey};
use crate::page::errors::Tone;
use crate::page::row_texts::RowTexts;
use crate::text::{changed_line, comparable, one_line, page_line, quote, quote_up_to};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Text,
    Heading(u8),
    Control,
}

/// What an element is to someone who reads the page.
#[derive(Debug, Clone, Default)]
pub struct Meaning {
    pub role: &'static str,
    pub name: String,
    /// Nearby text, such as that of its table row.
    pub context: String,
    /// The name alone does not say which element this is.
    pub needs_context: bool,
}

impl Meaning {
    pub fn same_as(&self, other: &Meaning) -> bool {
        self.agrees(other, |one, other| comparable(one) == comparable(other))
    }

    /// Whether only digits differ, as in a countdown or a row with a live price.
    pub fn same_but_for_digits(&self, other: &Meaning) -> bool {
        let letters = |text: &str| text.replace(char::is_numeric, "");
        self.agrees(other, |one, other| letters(one) == letters(other))
    }

    fn agrees(&self, other: &Meaning, equal: impl Fn(&str, &str) -> bool) -> bool {
        self.role == other.role
            && equal(&self.name, &other.name)
            && (!self.needs_context && !other.needs_context || equal(&self.context, &other.context))
    }

    pub(crate) fn label(&self, with_context: bool) -> String {
        let mut label = self.role.to_owned();
        if !self.name.is_empty() {
            label.extend([" ", &quote(&self.name)]);
        }
        if with_context && self.needs_context && !self.context.is_empty() {
            label.extend([" in ", &quote(&self.context)]);
        }
        label
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.label(true))
    }
}

/// Where a line stands in a table's row.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    pub(crate) row: i32,
    /// Its columns, counted from 0.
    pub(crate) first: u16,
    pub(crate) last: u16,
    /// How many empty cells a text starts with, as bars.
    pub(crate) bars: u16,
}

#[derive(Debug, Clone, Default)]
pub struct Line {
    pub node: NodeKey,
    pub kind: Kind,
    /// For text and headings, the name is the text.
    pub meaning: Meaning,
    /// A text or a heading as it is printed, with its marks, its indent and any empty lines before
    /// it. It is empty where that is just the name.
    pub written: String,
    /// The labels of all options of a `select`, one on each line. `details` shows only the first.
    pub options: String,
    /// A field's whole value. `details` may show only its start.
    pub value: String,
    pub details: String,
    /// What a person takes for its label, where the markup ties none to it.
    pub label: String,
    pub placeholder: String,
    /// The header above a cell that is itself a control.
    pub column: String,
    /// All that its context is the start of.
    pub row: RowTexts,
    /// The heading of the card that it lies in.
    pub card: Option<Arc<str>>,
    /// The legend of the group that a field lies in.
    pub legend: String,
    /// The address, id or class of a control with no name.
    pub hint: String,
    /// A control's text with its marks, if it has any. Its name leaves them out.
    pub shows: String,
    /// A state that only its class gives, such as "selected".
    pub looks: &'static str,
    /// How many of the following lines lie inside this one.
    pub holds: usize,
    /// In the coordinates of [`Page::viewport`].
    pub bounds: Rect,
    pub place: Option<Place>,
    pub on_screen: bool,
    pub in_overlay: bool,
    pub in_tooltip: bool,
    /// It lies in a part that a site repeats on each page, such as its menu or its footer.
    pub in_navigation: bool,
    pub tone: Tone,
    /// A dialog that shuts off the page behind it.
    pub is_modal: bool,
    pub in_shadow: bool,
    pub is_password: bool,
    pub takes_text: bool,
    pub purpose: Purpose,
    /// The `form` element that a field or button belongs to.
    pub form: Option<i32>,
}

impl Line {
    pub fn is_control(&self) -> bool {
        self.kind == Kind::Control
    }

    pub fn is_in_row_of(&self, other: &Line) -> bool {
        let rows = self.place.zip(other.place);
        self.node.document == other.node.document
            && rows.is_some_and(|(own, other)| own.row == other.row)
    }

    /// Whether it is a control that is either on or off.
    pub fn is_switch(&self) -> bool {
        role::is_switch(self.meaning.role)
    }

    /// Whether a state such as `checked` stands on the line. States come last, after anything that
    /// the page wrote.
    pub fn is(&self, state: &str) -> bool {
        self.details
            .rsplit(['"', ']'])
            .next()
            .unwrap_or_default()
            .split(' ')
            .any(|word| word == state)
    }

    /// Its name or text as it is printed.
    pub fn text(&self) -> &str {
        if self.written.is_empty() {
            &self.meaning.name
        } else {
            self.written.trim_start_matches('\n')
        }
    }

    /// What a person would call it, besides its name. A field with no name goes by the words
    /// beside it, and a dropdown or a row also by those on it.
    pub fn captions(&self) -> impl Iterator<Item = &str> {
        let is_nameless = self.meaning.name.is_empty();
        let is_dropdown =
            self.meaning.role == "combobox" || self.meaning.role == "clickable" && self.holds > 0;
        let captions = [
            (&self.label, true),
            (&self.placeholder, true),
            (&self.hint, true),
            (&self.value, is_nameless && is_dropdown && !self.takes_text),
            (
                &self.meaning.context,
                is_nameless && (is_dropdown || self.is_field() || self.meaning.role == "row"),
            ),
        ];
        captions
            .into_iter()
            .filter(|(caption, counts)| *counts && !caption.is_empty())
            .map(|(caption, _)| caption.as_str())
    }

    /// That of a hidden field which it stands in for.
    pub(crate) fn take_label(&mut self, label: String) {
        if self.meaning.name.is_empty() {
            self.meaning.name = label;
        } else {
            self.label = label;
        }
    }

    pub fn is_field(&self) -> bool {
        role::is_field(self.meaning.role)
    }

    /// The line without its ref. A nameless control always says where it is.
    pub(crate) fn body(&self, with_context: bool) -> String {
        match self.kind {
            Kind::Text if self.written.is_empty() => page_line(&self.meaning.name),
            Kind::Text => self
                .written
                .split('\n')
                .map(page_line)
                .collect::<Vec<_>>()
                .join("\n"),
            Kind::Heading(level) => {
                format!("{} {}", "#".repeat(level.into()), one_line(self.text()))
            }
            Kind::Control => self.control_body(with_context || self.is_nameless()),
        }
    }

    fn control_body(&self, with_context: bool) -> String {
        let mut body = self.meaning.label(with_context);
        let is_label_shown =
            with_context && self.meaning.needs_context && self.label == self.meaning.context;
        if !self.label.is_empty() && !is_label_shown {
            body.extend([" label=", &quote(&self.label)]);
        }
        if !self.shows.is_empty() {
            body.extend([" shows=", &quote_up_to(&self.shows, LONGEST_VALUE)]);
        }
        body.push_str(&self.details);
        if !self.looks.is_empty() {
            body.extend([" looks=", self.looks]);
        }
        body
    }

    /// As [`body`](Self::body), to follow the mark of a change.
    pub(crate) fn changed_body(&self, with_context: bool) -> String {
        if self.kind == Kind::Text {
            changed_line(self.text())
        } else {
            self.body(with_context)
        }
    }

    fn is_nameless(&self) -> bool {
        self.is_control() && self.meaning.name.is_empty() && self.holds == 0
    }

    /// Whether this nameless control prints all of a text as its context, so that the text needs no
    /// line of its own. That is so for a label that the markup does not tie to its field.
    pub(crate) fn repeats(&self, text: &Line) -> bool {
        text.kind == Kind::Text
            && text.written.is_empty()
            && self.is_nameless()
            && self.is_field()
            && self.meaning.needs_context
            && self.meaning.context == text.meaning.name
    }
}

#[derive(Clone)]
pub struct Cell {
    pub(crate) node: NodeKey,
    pub(crate) text: String,
    pub(crate) bounds: Rect,
    /// The line that has its text, if it has any.
    pub(crate) line: usize,
    pub(crate) row: i32,
    pub(crate) table: i32,
}

#[derive(Clone, Default)]
pub struct Page {
    pub title: String,
    /// The top frame's document.
    pub document: DocumentId,
    pub viewport: Rect,
    pub lines: Vec<Line>,
    /// Those that share their row's line.
    pub cells: Vec<Cell>,
    pub is_veiled: bool,
    pub has_undrawn_rows: bool,
    pub drawn_secrets: Vec<DrawnSecret>,
}

impl FromIterator<Line> for Page {
    fn from_iter<Lines: IntoIterator<Item = Line>>(lines: Lines) -> Self {
        Self {
            lines: lines.into_iter().collect(),
            ..Self::default()
        }
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines.fmt(out)
    }
}

impl Page {
    /// Outside a password field, where a selection can take some of it.
    pub fn shows_secret_as_text(&self) -> bool {
        self.drawn_secrets.iter().any(|secret| !secret.is_password)
    }

    /// The lines that stand for a node, the last first. A long text has several, and a clickable
    /// heading two.
    pub fn lines_of(&self, node: NodeKey) -> impl Iterator<Item = (usize, &Line)> {
        self.lines
            .iter()
            .enumerate()
            .rev()
            .filter(move |(_, line)| line.node == node)
    }

    /// Puts lines before all others.
    pub fn prepend(&mut self, lines: Vec<Line>) {
        for cell in &mut self.cells {
            cell.line = cell.line.saturating_add(lines.len());
        }
        self.lines.splice(..0, lines);
    }

    /// A line with what belongs to it: a container's content, or a heading's section.
    pub fn part(&self, index: usize) -> Range<usize> {
        let Kind::Heading(level) = self.lines[index].kind else {
            return index..index + 1 + self.lines[index].holds;
        };
        let ends =
            |&next: &usize| matches!(self.lines[next].kind, Kind::Heading(other) if other <= level);
        index
            ..(index + 1..self.lines.len())
                .find(ends)
                .unwrap_or(self.lines.len())
    }
}
