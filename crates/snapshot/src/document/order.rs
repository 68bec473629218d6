//! The order in which a document's rows are read.
//!
//! That is the order of the markup, but for lines that script stacks by position. Code editors and
//! long lists reuse such elements as they scroll or are edited, and leave them in any order.

use crate::capture::rows::{Capture, Document, Strings};
use crate::capture::style::Position;
use crate::geometry::Rect;

/// Each row once. A subtree stays in one piece.
pub(crate) fn reading_order(document: &Document, capture: &Capture) -> Vec<usize> {
    let rows = &document.rows;
    let mut order = Vec::with_capacity(rows.len());
    let mut due = Vec::from_iter((!rows.is_empty()).then_some(0));
    while let Some(parent) = due.pop() {
        order.push(parent);
        let end = parent + rows[parent].size as usize;
        let first = due.len();
        let mut child = parent + 1;
        while child < end {
            due.push(child);
            child += rows[child].size as usize;
        }
        sort_stack(document, &capture.strings, &mut due[first..]);
        sort_cells(document, capture, &mut due[first..]);
        due[first..].reverse();
    }
    order
}

/// Sorts the cells that a grid places by position, if all say which column they are in.
fn sort_cells(document: &Document, capture: &Capture, siblings: &mut [usize]) {
    let column = |&sibling: &usize| {
        let row = &document.rows[sibling];
        row.layout
            .filter(|layout| layout.style.position == Position::Absolute)?;
        capture.attribute(row, "aria-colindex")?.parse::<u32>().ok()
    };
    let is_element = |&sibling: &usize| {
        !capture
            .string(document.rows[sibling].name)
            .starts_with(['#', ':'])
    };
    if siblings
        .iter()
        .all(|sibling| column(sibling).is_some() || !is_element(sibling))
    {
        siblings.sort_by_key(column);
    }
}

/// Sorts siblings from top to bottom, if all that are drawn are placed in one column without
/// overlap.
fn sort_stack(document: &Document, strings: &Strings, siblings: &mut [usize]) {
    // A patch does not keep up the layout of blank text, so that must not count.
    let drawn = |sibling: usize| {
        let row = &document.rows[sibling];
        row.layout.filter(|_| {
            strings.get(row.name) != "#text" || !strings.get(row.value).trim().is_empty()
        })
    };
    let mut stack: Vec<(usize, Rect)> = Vec::new();
    for &sibling in siblings.iter() {
        let row = &document.rows[sibling];
        match drawn(sibling) {
            Some(layout)
                if layout.style.position == Position::Absolute
                    && layout.text < 0
                    && strings.is_node(row) =>
            {
                stack.push((sibling, layout.bounds));
            }
            Some(_) => return,
            None => {}
        }
    }
    stack.sort_by(|(_, one), (_, other)| one.top.total_cmp(&other.top));
    let is_column = stack.windows(2).all(|pair| {
        let (above, below) = (pair[0].1, pair[1].1);
        (above.left - below.left).abs() < 1.0 && above.bottom <= below.top + 1.0
    });
    if is_column {
        let places = siblings
            .iter_mut()
            .filter(|sibling| drawn(**sibling).is_some());
        for (place, (sibling, _)) in places.zip(stack) {
            *place = sibling;
        }
    }
}
