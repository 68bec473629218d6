//! Keeps the cells of a Markdown table in their columns. Markdown has no spans, and drops the cells
//! that its first row has no column for.

/// A span counts for at most this many columns.
const WIDEST_SPAN: usize = 50;

/// It knows places in the text, which may only grow at its end between calls.
#[derive(Default)]
pub(super) struct Table {
    /// How many columns the first row has, and where that row ends.
    columns: usize,
    header_end: usize,
    /// Where the last row ends.
    end: usize,
    /// How many cells this row has written, and the column after the last one's span.
    written: usize,
    next: usize,
    /// For each column, how many more rows a cell from above takes, with this one.
    taken: Vec<usize>,
}

impl Table {
    /// Whether nothing has come after its last row.
    pub fn goes_on(&self, text: &str) -> bool {
        self.columns > 0 && self.end == text.len()
    }

    /// Tells whether the row begins a new table.
    pub fn begin_row(&mut self, text: &str) -> bool {
        if !self.goes_on(text) {
            *self = Self::default();
        }
        self.columns == 0
    }

    /// The bars that go before a cell: its own, and one for each column that a span has taken.
    pub fn begin_cell(&mut self, columns: usize, rows: usize) -> String {
        while self.taken.get(self.next).is_some_and(|&rows| rows > 0) {
            self.next += 1;
        }
        let bars = "| ".repeat(self.next - self.written) + "|";
        let span = self.next..self.next + columns.clamp(1, WIDEST_SPAN);
        self.written = self.next + 1;
        self.next = span.end;
        self.taken.resize(self.taken.len().max(span.end), 0);
        self.taken[span].fill(rows);
        bars
    }

    pub fn end_row(&mut self, text: &mut String) {
        for rows in &mut self.taken {
            *rows = rows.saturating_sub(1);
        }
        let cells = std::mem::take(&mut self.written);
        self.next = 0;
        if cells == 0 {
            return;
        }
        text.push_str(" |");
        if self.columns == 0 {
            self.header_end = text.len();
            text.extend(["\n|", &"---|".repeat(cells)]);
        } else if cells > self.columns {
            let more = cells - self.columns;
            text.insert_str(self.header_end + "\n|".len(), &"---|".repeat(more));
            text.insert_str(self.header_end, &" |".repeat(more));
            self.header_end += " |".len() * more;
        }
        self.columns = self.columns.max(cells);
        self.end = text.len();
    }
}
