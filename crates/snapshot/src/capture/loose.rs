//! Finds the nodes that every patch must read again.
//!
//! A patch measures only the outermost box of a subtree that is off screen, and moves the subtree
//! with that box. A node is loose if its content can move or change while its own box stays as it
//! is.

use crate::capture::rows::{Capture, Document, Layout};
use crate::capture::style::{Display, Overflow, Position};
use crate::geometry::Rect;

/// Margins and tall letters stick out of their box by less than this.
const OVERHANG: f32 = 32.0;
/// Content that sticks out of a pane by more than this can be scrolled.
const PANE_OVERHANG: f32 = 1.0;
/// An empty box that is lower than this is taken for a rule or a spacer.
const SHORTEST_PLACEHOLDER: f32 = 20.0;

/// An element with a box, among the ancestors of the row at hand.
#[derive(Clone, Copy)]
struct Ancestor {
    row: usize,
    end: usize,
    layout: Layout,
    /// The box of the nearest scrolling pane, unless an element between the two already sticks out
    /// of it.
    pane: Option<Rect>,
}

impl Capture {
    /// The loose nodes of a frame, by their places in the flat tree without generated content.
    pub fn loose_nodes(&self, frame_id: &str) -> Vec<usize> {
        let Some(document) = self.document(frame_id) else {
            return Vec::new();
        };
        let mut ancestors = Vec::<Ancestor>::new();
        let mut loose = Vec::new();
        for (index, row) in document.rows.iter().enumerate() {
            let Some(layout) = row.layout else { continue };
            if !self.strings.is_node(row) {
                continue;
            }
            while ancestors.pop_if(|ancestor| ancestor.end <= index).is_some() {}
            let tag = self.string(row.name);
            let mut pane = ancestors.last().and_then(|parent| parent.pane);
            let leaves_pane = pane
                .take_if(|pane| layout.bounds.overhang(*pane) > PANE_OVERHANG)
                .is_some();
            if let Some(parent) = ancestors.last()
                && (leaves_pane || moves_apart(tag, layout, parent.layout))
            {
                loose.push(parent.row);
            }
            if tag == "tr" && has_sticky_cells(document, index)
                || row.size == 1 && is_placeholder(tag, layout)
            {
                loose.push(index);
            }
            if layout.style.overflow_x == Overflow::Scroll
                || layout.style.overflow_y == Overflow::Scroll
            {
                pane = Some(layout.bounds);
            }
            ancestors.push(Ancestor {
                row: index,
                end: index + row.size as usize,
                layout,
                pane,
            });
        }
        loose.dedup();
        loose
            .into_iter()
            .map(|row| {
                document
                    .starts
                    .partition_point(|&start| (start as usize) < row)
            })
            .collect()
    }
}

/// Whether a node can be elsewhere than its parent's box suggests.
fn moves_apart(tag: &str, Layout { bounds, style, .. }: Layout, parent: Layout) -> bool {
    let sticks_out = bounds.overhang(parent.bounds) > OVERHANG;
    let is_noticeable = bounds.is_noticeable();
    match style.position {
        Position::Fixed => true,
        Position::Sticky if tag == "tr" => true,
        // A static parent is not the box that it is placed in.
        Position::Absolute if is_noticeable && parent.style.position == Position::Static => true,
        Position::Absolute => sticks_out && (is_noticeable || bounds.left >= 0.0),
        _ => sticks_out && is_noticeable,
    }
}

/// Cells stick within their table, so they leave their row. A few that stick in each row only do so
/// sideways.
fn has_sticky_cells(document: &Document, row: usize) -> bool {
    let end = row + document.rows[row].size as usize;
    let next = |&child: &usize| Some(child + document.rows.get(child)?.size as usize);
    let children = std::iter::successors(Some(row + 1), next).take_while(|&child| child < end);
    let styles = children.filter_map(|child| Some(document.rows[child].layout?.style));
    let cells = styles.filter(|style| style.display == Display::Cell);
    cells
        .map(|cell| {
            if cell.position == Position::Sticky {
                1
            } else {
                -1
            }
        })
        .sum::<i32>()
        > 0
}

/// Whether an empty element is where a widget would attach a closed shadow root, which script
/// cannot notice.
fn is_placeholder(tag: &str, layout: Layout) -> bool {
    layout.bounds.height() >= SHORTEST_PLACEHOLDER
        && (tag.contains('-') || matches!(tag, "div" | "span" | "section" | "aside"))
}
