//! The rows of a table, a grid or a list of cards, and how to find the same ones on the next page.

mod cards;
mod field;
mod tables;

use crate::capture::style::Position;
use crate::document::controls::Analysis;
use crate::document::frames::Documents;
use crate::document::visibility::scroll_state;
use crate::node::NodeKey;
use crate::page::lines::{Kind, Line};
use std::ops::Range;

/// As much of a table or a list as the page holds at one moment.
pub struct Dataset {
    pub source: Source,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The texts of a table's footer, which is no row of data.
    pub footer: Vec<String>,
    /// How many rows of data a grid says that it has, drawn or not.
    pub declared_rows: Option<usize>,
    /// How many of the columns that it says it has are not drawn.
    pub undrawn_columns: usize,
    /// It stays where it is when the page scrolls, as in a dialog, and has no pane of its own.
    pub is_fixed: bool,
}

#[derive(Clone)]
pub struct Column {
    /// The same for this column on every page.
    pub key: String,
    /// Empty if it has no header.
    pub name: String,
}

#[derive(Clone, Default)]
pub struct Row {
    pub node: NodeKey,
    /// Its place in the whole, where the page states that.
    pub number: Option<usize>,
    /// From the top of its document's viewport.
    pub top: f32,
    pub height: f32,
    pub on_screen: bool,
    /// In the order of the columns. Empty ones at the end may be missing.
    pub fields: Vec<Field>,
}

impl Row {
    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(|field| field.text.is_empty())
    }
}

#[derive(Clone, Default, Hash)]
pub struct Field {
    pub text: String,
    /// The address of its first link, tokens included.
    pub link: String,
}

/// Finds a dataset again after the page has changed or been replaced.
#[derive(Clone)]
pub struct Source(Pattern);

#[derive(Clone)]
enum Pattern {
    Table(tables::Pattern),
    Cards(cards::Pattern),
}

/// Which dataset to read.
#[derive(Clone)]
pub enum Wanted {
    Largest,
    /// The one in, around or under the element of a line.
    At(Box<Line>),
    Again(Source),
}

/// Elements that may be the rows of a dataset.
struct Candidate {
    /// The element of a table or a grid. Cards have none.
    table: Option<usize>,
    members: Vec<usize>,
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
            None if width == 1 => 0.25,
            None => 1.0,
        };
        let count = candidate.members.len() as f32;
        weight * width as f32 * count * count.ln_1p()
    }
}

/// A row with no fields yet. `numbered_by` is the attribute that may give its number.
fn row_at(analysis: &Analysis, node: usize, numbered_by: &str) -> Row {
    let visibility = &analysis.visibility[node];
    Row {
        node: analysis.dom.key(node),
        number: number_in(analysis, node, numbered_by),
        top: visibility.area.top - analysis.dom.viewport().top,
        height: visibility.area.height(),
        on_screen: visibility.on_screen,
        fields: Vec::new(),
    }
}

fn is_fixed(analysis: &Analysis, row: usize) -> bool {
    let dom = &analysis.dom;
    let scrolls = |node: usize| {
        let state = scroll_state(dom, node, &analysis.visibility[node]);
        dom.nodes[node].tag == "canvas" || state.is_some_and(|state| state.contains("scrolled"))
    };
    dom.ancestors(row)
        .take_while(|&above| !scrolls(above))
        .any(|above| dom.nodes[above].style.position == Position::Fixed)
}

fn number_in(analysis: &Analysis, node: usize, attribute: &str) -> Option<usize> {
    analysis.dom.aria(node, attribute)?.trim().parse().ok()
}

/// The tags from an element up to the document.
fn lineage(analysis: &Analysis, node: usize) -> String {
    let dom = &analysis.dom;
    let path = [node].into_iter().chain(dom.ancestors(node));
    path.flat_map(|step| [dom.nodes[step].tag, " "]).collect()
}
