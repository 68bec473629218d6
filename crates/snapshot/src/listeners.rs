//! What nodes listen for, and where to ask the browser about that after a patch.

use crate::Capture;
use crate::capture::Row;
use std::collections::HashMap;

/// One question to the browser takes as long as its answer for this many nodes.
const QUESTION: usize = 1000;

#[derive(Clone, Copy, Default)]
pub struct Listeners {
    pub(crate) count: usize,
    pub press: bool,
    pub(crate) hover: bool,
    pub(crate) drop: bool,
}

impl Listeners {
    pub fn add(&mut self, event: &str) {
        self.count += 1;
        self.press |= matches!(
            event,
            "click" | "mousedown" | "mouseup" | "pointerdown" | "pointerup" | "dblclick" | "contextmenu"
        );
        self.hover |= matches!(event, "mouseenter" | "mouseover" | "pointerenter");
        self.drop |= event == "drop";
    }
}

/// A node to ask about, alone or with all that is under it.
pub struct Subtree {
    pub root: i32,
    pub is_deep: bool,
    /// The nodes that the answer is for.
    pub nodes: Vec<i32>,
}

impl Capture {
    /// The cheapest set of subtrees that holds every element of a frame that the last patch has read.
    pub fn cover_of_patch(&self, frame_id: &str) -> Vec<Subtree> {
        let Some(document) = self.document(frame_id) else { return Vec::new() };
        let (rows, is_element) = (&document.rows, |row: &Row| !self.string(row.name).starts_with(['#', ':']));
        let is_read = |&(index, row): &(usize, &Row)| index == 0 || document.is_fresh(row) && is_element(row);
        let read: Vec<_> = document.front().filter(is_read).collect();
        let deep = |index: usize| QUESTION + rows[index].size as usize;
        // What each costs when it is asked about alone, with the cheapest cover of each child.
        let mut apart: HashMap<_, _> = read.iter().map(|&(index, _)| (index, QUESTION)).collect();
        for &(index, row) in read.iter().skip(1).rev() {
            // A whole look does not hear listeners in shadow roots, so neither must this one.
            let cost = if row.in_shadow { deep(row.parent as usize) } else { apart[&index].min(deep(index)) };
            *apart.entry(row.parent as usize).or_default() += cost;
        }
        let (mut cover, mut covered) = (Vec::new(), 0);
        for (index, row) in read {
            if index >= covered {
                let is_deep = deep(index) <= apart[&index];
                covered = index + if is_deep { row.size as usize } else { 1 };
                cover.push(Subtree {
                    root: row.id,
                    is_deep,
                    nodes: rows[index..covered].iter().map(|row| row.id).collect(),
                });
            }
        }
        cover
    }
}
