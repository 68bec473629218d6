//! The cells of tables. A row is one line, so a cell gets a line only when something asks for it.

use crate::document::context::shortened;
use crate::node::NodeKey;
use crate::page::lines::{Cell, Line, Meaning, Page};
use crate::page::row_texts::RowTexts;
use foldhash::HashMap;

impl Cell {
    pub fn node(&self) -> NodeKey {
        self.node
    }

    fn is_beside(&self, other: &Cell) -> bool {
        self.row == other.row && self.node.document == other.node.document
    }
}

impl Page {
    /// The cells whose texts make up a line.
    pub fn cells_of(&self, line: usize) -> impl Iterator<Item = &Cell> {
        let first = self.cells.partition_point(|cell| cell.line < line);
        let own = self.cells[first..]
            .iter()
            .take_while(move |cell| cell.line == line);
        own.filter(|cell| !cell.text.is_empty())
    }

    /// The texts of all cells that hold no control.
    pub fn cell_texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str())
    }

    /// A line for each cell that is wanted. Its context is its row, and its label the first cell of
    /// its column.
    pub fn cell_lines(&self, is_wanted: impl Fn(&Cell) -> bool) -> Vec<Line> {
        let mut headers = HashMap::default();
        let mut lines = Vec::new();
        for row in self.cells.chunk_by(Cell::is_beside) {
            let header = *headers
                .entry((row[0].node.document, row[0].table))
                .or_insert(row);
            for cell in row.iter().filter(|cell| is_wanted(cell)) {
                let texts: Vec<_> = row.iter().map(|cell| cell.text.as_str()).collect();
                let middle = cell.bounds.left.midpoint(cell.bounds.right);
                let above = header.iter().find(|above| {
                    !above.is_beside(cell)
                        && (above.bounds.left..above.bounds.right).contains(&middle)
                });
                lines.push(Line {
                    node: cell.node,
                    meaning: Meaning {
                        role: "cell",
                        name: cell.text.clone(),
                        context: shortened(&texts.join(" ")),
                        needs_context: true,
                    },
                    label: above.map(|above| above.text.clone()).unwrap_or_default(),
                    row: RowTexts::of(&texts),
                    bounds: cell.bounds,
                    ..Line::default()
                });
            }
        }
        lines
    }

    /// The same page, with the lines of these cells after all others.
    pub fn with_cells(&self, is_wanted: impl Fn(&Cell) -> bool) -> Self {
        let mut page = self.clone();
        page.lines.extend(self.cell_lines(is_wanted));
        page
    }
}
