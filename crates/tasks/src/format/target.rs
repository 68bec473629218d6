//! Finds an element by what it is called, as a person would.

use crate::problem::Problem;
use marlin_engine::{Failure, Result, Text};
use marlin_snapshot::text::{clean, quote_up_to};
use marlin_snapshot::{Line, Page, RowTexts, Texts};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::num::NonZero;

const MOST_LISTED: usize = 8;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Target {
    pub name: Option<Text>,
    pub role: Option<String>,
    /// Words of the row or group that the element is in.
    #[serde(rename = "in")]
    pub within: Option<Text>,
    pub nth: Option<NonZero<usize>>,
    /// `in` is all of the row's words, so that "Tea" does not stand for "Green tea".
    #[serde(default)]
    pub exact: bool,
    /// `in` is all of one of the row's texts, such as a cell.
    #[serde(default)]
    pub whole: bool,
    /// It is to take a value, so a field comes before a link or a button of the same name.
    #[serde(skip)]
    pub is_for_value: bool,
}

/// Without letter case, curls in quotes, a label's colon, star or "(optional)", or the mark of a cut.
fn loosely(text: &str) -> String {
    const LABEL_ENDS: [char; 5] = [':', '：', '*', '…', ' '];
    clean(text)
        .replace(['‘', '’'], "'")
        .replace(['“', '”'], "\"")
        .to_lowercase()
        .trim_start_matches(['*', ' '])
        .trim_end_matches(LABEL_ENDS)
        .trim_end_matches(" (optional)")
        .trim_end_matches(" (required)")
        .trim_end_matches(LABEL_ENDS)
        .to_owned()
}

/// A list that has been chosen from is often named by the choice, and keeps its label beside that.
fn names_of(line: &Line) -> impl Iterator<Item = &String> {
    let has_label = line.is_field() && !line.label.is_empty();
    std::iter::once(&line.meaning.name).chain(has_label.then_some(&line.label))
}

fn has_row_named(page: &Page, name: &str) -> bool {
    let texts = page
        .lines
        .iter()
        .filter(|line| !line.is_control() || line.meaning.needs_context);
    texts
        .map(|line| line.meaning.name.as_str())
        .chain(page.cell_texts())
        .any(|text| loosely(text) == name)
}

impl Target {
    pub const MEMBERS: [&str; 6] = ["name", "role", "in", "nth", "exact", "whole"];

    pub fn read(members: Map<String, Value>) -> Result<Self> {
        if members.get("nth").is_some_and(|nth| nth == 0) {
            return Err(Failure::argument("nth counts from 1"));
        }
        let read = serde_path_to_error::deserialize(Value::Object(members));
        read.map_err(|error| Failure::argument(error.to_string()))
            .and_then(Self::checked)
    }

    pub fn checked(self) -> Result<Self> {
        let is_named = self.role.is_some()
            || self
                .name
                .as_ref()
                .is_some_and(|name| !clean(&name.0).is_empty());
        is_named
            .then_some(self)
            .ok_or_else(|| Failure::argument("an element needs a name or a role"))
    }

    /// The lines that fit, `nth` aside. Part of a name never does: "Delete" must not stand for
    /// "Delete account".
    pub fn fitting<'p>(&self, page: &'p Page, may_be_text: bool) -> Vec<&'p Line> {
        let mut lines: Vec<_> = page.lines.iter().collect();
        match &self.role {
            Some(role) => lines.retain(|line| {
                line.meaning.role.eq_ignore_ascii_case(role.trim())
                    || self.may_be_cell() && !line.column.is_empty()
            }),
            None => lines.retain(|line| may_be_text || line.is_control()),
        }
        let name = self.name.as_ref().map(|name| &name.0);
        let within = self.within.as_ref().map(|row| loosely(&row.0));
        if let Some(name) = name.map(|name| loosely(name)) {
            let is_named = |line: &&Line| names_of(line).any(|own| loosely(own) == name);
            let is_usable =
                |line: &Line| line.is_control() && (!self.is_for_value || line.is_field());
            let has_namesake = lines.iter().any(|line| is_usable(line) && is_named(line));
            lines.retain(|line| {
                is_named(line)
                    || !has_namesake && line.captions().any(|caption| loosely(caption) == name)
                    || self.role.is_some()
                        && !line.column.is_empty()
                        && loosely(&line.column) == name
            });
        }
        if let Some(within) = &within {
            self.keep_those_in(within, &mut lines, page);
        }

        let mut prefer = |is_better: &dyn Fn(&Line) -> bool| {
            if lines.iter().any(|line| is_better(line)) {
                lines.retain(|line| is_better(line));
            }
        };
        prefer(&Line::is_control);
        prefer(&|line| self.is_for_value && line.is_field());
        prefer(&|line| names_of(line).any(|own| Some(own) == name));
        prefer(&|line| {
            let own = |words: &String| Texts::has_words(&loosely(&line.meaning.name), words);
            name.is_none()
                && self.role.as_deref() == Some("link")
                && within.as_ref().is_some_and(own)
        });
        prefer(&|line| Some(loosely(&line.label)) == within);
        let is_the_row = |line: &Line| Some(loosely(&line.meaning.context)) == within;
        prefer(&|line| is_the_row(line) && !line.row.has_several());
        // The cells "Item" and "10" are no better a match than the cell "Item 10".
        if let Some(within) = within
            .as_ref()
            .filter(|_| lines.iter().any(|line| is_the_row(line)))
        {
            lines.retain(|line| is_the_row(line) || line.row.has_whole(within, loosely));
        }
        // What lies behind a modal dialog cannot be reached. It still counts for `nth`.
        let in_front: Vec<_> = lines
            .iter()
            .copied()
            .filter(|line| line.in_overlay)
            .collect();
        if in_front.len() == 1 && self.nth.is_none() && page.lines.iter().any(|line| line.is_modal)
        {
            return in_front;
        }
        // An item of a menu may only wrap the link that has its name.
        if let [outer, inner] = lines[..]
            && outer.holds == 1
            && page
                .lines_of(outer.node)
                .any(|(index, _)| page.lines[index + 1].node == inner.node)
        {
            lines.remove(0);
        }
        lines
    }

    fn keep_those_in(&self, within: &str, lines: &mut Vec<&Line>, page: &Page) {
        let fits = |row: &str| match loosely(row) {
            row if self.exact || self.whole => row == within,
            row => RowTexts::mentions(&row, within),
        };
        let is_in_row = |line: &Line| {
            // A link may be the whole of its row.
            self.name.is_none() && fits(&line.meaning.name)
                || fits(&line.meaning.context)
                || fits(&line.row.joined())
                || self.whole && line.row.has_whole(within, loosely)
                || loosely(&line.label) == within
        };
        if !lines.iter().any(|line| is_in_row(line)) {
            // A row's texts leave out its buttons, though one may be its title.
            let titles: Vec<_> = (page.lines.iter())
                .filter(|line| line.place.is_some() && loosely(&line.meaning.name) == within)
                .collect();
            return lines.retain(|line| {
                line.card
                    .as_deref()
                    .is_some_and(|card| loosely(card) == within)
                    || loosely(&line.legend) == within
                    || titles.iter().any(|title| title.is_in_row_of(line))
            });
        }
        lines.retain(|line| is_in_row(line));
        // The row "Alice" is meant, though only the row "Alice Smith" has such a control.
        if lines.iter().all(|line| self.is_only_part_of_row(line)) && has_row_named(page, within) {
            lines.clear();
        }
    }

    /// Whether `in` gives only some words of a text in the line's row.
    pub fn is_only_part_of_row(&self, line: &Line) -> bool {
        self.within.as_ref().is_some_and(|within| {
            let within = loosely(&within.0);
            let Line {
                meaning,
                label,
                row,
                ..
            } = line;
            self.name.is_some()
                && meaning.needs_context
                && [&meaning.context, label]
                    .iter()
                    .all(|text| loosely(text) != within)
                && RowTexts::mentions(&loosely(&row.joined()), &within)
                && !row.has_whole(&within, loosely)
        })
    }

    /// `label` words each candidate for a failure.
    pub fn find<'p>(
        &self,
        page: &'p Page,
        may_be_text: bool,
        label: &dyn Fn(&Line) -> String,
    ) -> std::result::Result<&'p Line, Problem> {
        let fitting = self.fitting(page, may_be_text);
        let target = self.describe(&str::to_owned);
        let list = |lines: &[&Line]| {
            lines
                .iter()
                .take(MOST_LISTED)
                .map(|line| label(line))
                .collect()
        };
        match (self.nth, &fitting[..]) {
            (None, [line]) => Ok(line),
            (None, [_, _, ..]) => Err(Problem::Ambiguous {
                target,
                count: fitting.len(),
                candidates: list(&fitting),
            }),
            (Some(nth), lines) if nth.get() <= lines.len() => Ok(lines[nth.get() - 1]),
            (None, []) if let [text] = self.fitting(page, true)[..] => Err(Problem::OnlyText {
                target,
                role: text.meaning.role,
            }),
            _ => Err(Problem::NoMatch {
                target,
                near: list(&self.near(page)),
            }),
        }
    }

    /// The same, but for no part of a longer text, if that still finds the element.
    pub fn tightened(&self, page: &Page, element: &Line) -> Self {
        let whole = Self {
            whole: self.within.is_some() && !self.exact && self.nth.is_none(),
            ..self.clone()
        };
        let mut fitting = whole.fitting(page, true).into_iter();
        if fitting.any(|line| line.node == element.node) {
            whole
        } else {
            self.clone()
        }
    }

    /// As a step gives it.
    pub fn members(&self) -> Map<String, Value> {
        let members = [
            ("role", self.role.clone().map(Value::from)),
            ("name", self.name.clone().map(|name| name.0.into())),
            ("in", self.within.clone().map(|row| row.0.into())),
            ("exact", self.exact.then_some(true.into())),
            ("whole", self.whole.then_some(true.into())),
            ("nth", self.nth.map(|nth| nth.get().into())),
        ];
        members
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .collect()
    }

    /// Whether it may be a cell, which has no line until one is asked for.
    pub fn may_be_cell(&self) -> bool {
        self.role
            .as_ref()
            .is_some_and(|role| role.trim().eq_ignore_ascii_case("cell"))
    }

    /// What the author may have meant.
    fn near<'p>(&self, page: &'p Page) -> Vec<&'p Line> {
        let name = self
            .name
            .as_ref()
            .map(|name| loosely(&name.0))
            .filter(|name| !name.is_empty());
        let is_similar = |line: &&Line| {
            (line.is_control() || line.meaning.name.len() < 100)
                && name
                    .as_ref()
                    .is_some_and(|name| loosely(&line.meaning.name).contains(name))
        };
        let is_alike = |line: &&Line| {
            self.role
                .as_ref()
                .map_or(line.is_control(), |role| role == line.meaning.role)
        };
        let similar: Vec<_> = page.lines.iter().filter(is_similar).collect();
        if similar.is_empty() {
            page.lines.iter().filter(is_alike).collect()
        } else {
            similar
        }
    }

    pub fn describe(&self, scrub: &dyn Fn(&str) -> String) -> String {
        let quoted = |text: &Text| quote_up_to(&scrub(&text.0), 100);
        let words = [
            self.role.as_ref().map(|role| {
                role.chars()
                    .filter(char::is_ascii_alphabetic)
                    .take(30)
                    .collect()
            }),
            self.name.as_ref().map(quoted),
            self.within
                .as_ref()
                .map(|row| format!("in {}", quoted(row))),
            self.nth.map(|nth| format!("number {nth}")),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
