//! The rows of a table, a grid or a list of cards, and how to find the same ones on the next page.

mod cards;
mod field;
mod model;
mod tables;

pub use model::{Column, Dataset, Field, Row, Source};

use crate::document::controls::Analysis;
use crate::document::frames::Documents;
use crate::page::lines::{Kind, Line};
use model::{Candidate, Pattern};
use std::ops::Range;

const MOST_PANES: usize = 6;

/// Which dataset to read.
#[derive(Clone)]
pub enum Wanted {
    Largest,
    /// The one in, around or under the element of a line.
    At(Box<Line>),
    Again(Source),
}

/// A document's candidates, and what it takes to rank them.
struct Survey<'s, 'a> {
    analysis: &'s Analysis<'a>,
    /// The elements that each hold one value, in order.
    fields: Vec<usize>,
    candidates: Vec<Candidate>,
}

pub(crate) fn read(documents: &Documents, wanted: &Wanted) -> Option<Dataset> {
    let analyses = &documents.analyses;
    match wanted {
        Wanted::Largest => largest(analyses.iter()),
        Wanted::At(line) => {
            let analysis = analyses
                .iter()
                .find(|analysis| analysis.dom.facts.document == line.node.document)?;
            let nodes = &analysis.dom.nodes;
            let node = nodes.iter().position(|node| node.id == line.node.node)?;
            if let Some(inner) = documents.inside(&analysis.dom, node) {
                return largest([inner].into_iter());
            }
            let survey = Survey::new(analysis);
            Some(survey.read(&survey.at(node, matches!(line.kind, Kind::Heading(_)))?))
        }
        Wanted::Again(Source(pattern)) => analyses.iter().find_map(|analysis| match pattern {
            Pattern::Table(pattern) => pattern.read(analysis),
            Pattern::Cards(pattern) => pattern.read(analysis, &field::all_in(analysis)),
        }),
    }
}

fn largest<'s, 'a: 's>(analyses: impl Iterator<Item = &'s Analysis<'a>>) -> Option<Dataset> {
    let best = analyses.map(Survey::new).filter_map(|survey| {
        let best = survey.best(survey.within(0..usize::MAX))?;
        Some((survey.score(&best), survey, best))
    });
    let (_, survey, best) = best.max_by(|one, other| one.0.total_cmp(&other.0))?;
    Some(survey.read(&best))
}

impl<'s, 'a> Survey<'s, 'a> {
    fn new(analysis: &'s Analysis<'a>) -> Self {
        let fields = field::all_in(analysis);
        let mut candidates = tables::candidates(analysis);
        candidates.extend(cards::candidates(analysis, &fields));
        Self {
            analysis,
            fields,
            candidates,
        }
    }

    fn read(&self, candidate: &Candidate) -> Dataset {
        match candidate.table {
            Some(table) => tables::read(self.analysis, table),
            None => cards::read(self.analysis, &self.fields, &candidate.members),
        }
    }

    fn at(&self, node: usize, is_heading: bool) -> Option<Candidate> {
        let Analysis { dom, roles, .. } = self.analysis;
        let mut inside = dom.descendants(node);
        if is_heading {
            let mut later = inside.end..dom.nodes.len();
            let next = later.find(|&next| roles[next] == "heading");
            inside = inside.end..next.unwrap_or(dom.nodes.len());
        }
        let holds = |outer: usize| (outer..dom.nodes[outer].end).contains(&node);
        let around = || {
            let tables = self.candidates.iter().filter_map(|other| other.table);
            let table = tables.filter(|&table| holds(table)).max();
            let fitting = self.candidates.iter().filter(|other| match table {
                Some(_) => other.table == table,
                None => other.members.iter().any(|&member| holds(member)),
            });
            self.best(fitting.map(|other| Candidate {
                table: other.table,
                members: other.members.clone(),
            }))
        };
        // A plain list inside may only be the tags of the card that is meant.
        let has_columns = |other: &Candidate| other.table.is_some() || self.width(other) > 1;
        let is_row = roles[node] == "row";
        self.best(self.within(inside.clone()).filter(has_columns))
            .filter(|_| !is_row)
            .or_else(around)
            .or_else(|| self.best(self.within(inside)))
    }

    /// The candidates, with only their members in a range of nodes.
    fn within(&self, range: Range<usize>) -> impl Iterator<Item = Candidate> {
        self.candidates.iter().filter_map(move |candidate| {
            let mut members = candidate.members.clone();
            members.retain(|member| range.contains(member));
            let fewest = if candidate.table.is_some() { 1 } else { 2 };
            (members.len() >= fewest).then_some(Candidate {
                table: candidate.table,
                members,
            })
        })
    }

    /// Of equals, the first, which is the outermost.
    fn best(&self, candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
        let scored = candidates.map(|candidate| (self.score(&candidate), candidate));
        let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
        best.map(|(_, candidate)| candidate)
    }

    /// How many values a typical member has. The parts of a page's layout differ too much in size
    /// to have many.
    fn width(&self, candidate: &Candidate) -> usize {
        let count = |&member: &usize| field::under(self.analysis, &self.fields, member).len();
        let mut counts: Vec<_> = candidate.members.iter().map(count).collect();
        counts.sort_unstable();
        counts[(counts.len() - 1) / 2]
    }

    /// Whether only one of the members has a table in it, as the main pane of a page does.
    fn is_layout(&self, candidate: &Candidate) -> bool {
        if candidate.members.len() > MOST_PANES {
            return false;
        }
        let tables = self.candidates.iter().filter_map(|other| other.table);
        let holder = |table: usize| {
            let before = candidate.members.partition_point(|&member| member <= table);
            let member = candidate.members[..before].last()?;
            (table < self.analysis.dom.nodes[*member].end).then_some(member)
        };
        let mut holders = tables.filter_map(holder);
        let first = holders.next();
        first.is_some() && holders.all(|other| Some(other) == first)
    }

    /// Where cards stand in rows, both hold the same values, and the cards win by their number.
    fn score(&self, candidate: &Candidate) -> f32 {
        let dom = &self.analysis.dom;
        let is_margin = |node: usize| {
            matches!(dom.nodes[node].tag, "nav" | "header" | "footer" | "aside")
                || matches!(
                    dom.attribute(node, "role"),
                    Some("navigation" | "menu" | "menubar" | "tablist" | "banner" | "contentinfo")
                )
        };
        let width = self.width(candidate).max(1);
        let weight = match candidate.table {
            _ if dom.ancestors(candidate.members[0]).any(is_margin) => 0.02,
            Some(_) => 3.0,
            None if self.is_layout(candidate) => 0.02,
            None if width == 1 => 0.25,
            None => 1.0,
        };
        let count = candidate.members.len() as f32;
        weight * width as f32 * count * count.ln_1p()
    }
}
