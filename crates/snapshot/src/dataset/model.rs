//! What tables and cards are both read into.

use crate::capture::style::Position;
use crate::document::controls::Analysis;
use crate::document::visibility::scroll_state;
use crate::node::NodeKey;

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
    /// The first card was taken for a header by its looks alone.
    pub has_guessed_header: bool,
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
pub struct Source(pub(super) Pattern);

#[derive(Clone)]
pub(super) enum Pattern {
    Table(TablePattern),
    Cards(CardsPattern),
}

/// Elements that may be the rows of a dataset.
pub(super) struct Candidate {
    /// The element of a table or a grid. Cards have none.
    pub table: Option<usize>,
    pub members: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct TablePattern {
    pub node: NodeKey,
    pub lineage: String,
    pub names: Vec<String>,
    /// How many tables with that lineage come before it.
    pub place: usize,
}

#[derive(Clone)]
pub(super) struct CardsPattern {
    /// The element around all cards, and how many like it come before.
    pub list: NodeKey,
    pub list_lineage: String,
    pub list_class: String,
    pub place: usize,
    pub lineage: String,
    /// Those that every card has.
    pub classes: Vec<String>,
}

/// A row with no fields yet. `numbered_by` is the attribute that may give its number.
pub(super) fn row_at(analysis: &Analysis, node: usize, numbered_by: &str) -> Row {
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

pub(super) fn is_fixed(analysis: &Analysis, row: usize) -> bool {
    let dom = &analysis.dom;
    let scrolls = |node: usize| {
        let state = scroll_state(dom, node, &analysis.visibility[node]);
        dom.nodes[node].tag == "canvas" || state.is_some_and(|state| state.contains("scrolled"))
    };
    dom.ancestors(row)
        .take_while(|&above| !scrolls(above))
        .any(|above| dom.nodes[above].style.position == Position::Fixed)
}

pub(super) fn number_in(analysis: &Analysis, node: usize, attribute: &str) -> Option<usize> {
    analysis.dom.aria(node, attribute)?.trim().parse().ok()
}

/// The tags from an element up to the document.
pub(super) fn lineage(analysis: &Analysis, node: usize) -> String {
    let dom = &analysis.dom;
    let path = [node].into_iter().chain(dom.ancestors(node));
    path.flat_map(|step| [dom.nodes[step].tag, " "]).collect()
}
