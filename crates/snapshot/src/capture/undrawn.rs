//! Finds a list that scrolls with the window and draws only the rows near the screen. A list in a
//! pane needs no such search, since the pane's line says that it scrolls.

use crate::capture::rows::{Capture, Document, Row};
use crate::capture::style::{Overflow, Position};
use crate::geometry::Rect;
use foldhash::HashMap;

const FEWEST_ROWS: usize = 3;

/// The children of one element that are placed by position.
struct Stack {
    count: usize,
    heights: f32,
    extent: Rect,
}

impl Capture {
    pub(crate) fn has_undrawn_rows(&self, frame_id: &str) -> bool {
        let Some(document) = self.document(frame_id) else {
            return false;
        };
        stacks(document).into_iter().any(|(holder, stack)| {
            let Some(room) = document.rows.get(holder).and_then(|row| row.layout) else {
                return false;
            };
            let drawn = stack.extent.height();
            let row_height = stack.heights / stack.count as f32;
            let are_rows = stack.count >= FEWEST_ROWS
                && (stack.heights - drawn).abs() < row_height
                && stack.extent.width() > room.bounds.width() / 2.0;
            are_rows
                && drawn > document.viewport().height() / 2.0
                && room.bounds.height() > drawn + 2.0 * row_height
                && !self.is_in_pane(document, &document.rows[holder])
        })
    }

    fn is_in_pane(&self, document: &Document, row: &Row) -> bool {
        std::iter::successors(Some(row), |row| document.rows.get(row.parent as usize))
            .take_while(|row| self.string(row.name) != "body")
            .filter_map(|row| row.layout)
            .any(|layout| {
                layout.style.overflow_y != Overflow::Visible
                    && layout.bounds.height() <= document.viewport().height()
            })
    }
}

fn stacks(document: &Document) -> HashMap<usize, Stack> {
    let mut stacks = HashMap::<_, Stack>::default();
    for row in &document.rows {
        let is_placed = row.layout.filter(|layout| {
            layout.style.position == Position::Absolute && layout.text < 0 && row.size > 1
        });
        let Some(layout) = is_placed else { continue };
        let stack = stacks.entry(row.parent as usize).or_insert(Stack {
            count: 0,
            heights: 0.0,
            extent: layout.bounds,
        });
        stack.count += 1;
        stack.heights += layout.bounds.height();
        stack.extent = stack.extent.union(layout.bounds);
    }
    stacks
}
