//! Takes all but a few elements off a page, so that nothing else of it can be read in any way.

use crate::capture::{Document, Layout};
use crate::{NodeKey, Scene};

impl Scene {
    /// Each document's visible texts in order, and then what its fields hold.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.captures.iter().flat_map(|capture| {
            let columns = capture.documents.iter().flat_map(|Document { layout, nodes, .. }| {
                [&layout.text, &nodes.input_value.value, &nodes.text_value.value]
            });
            columns.flatten().map(|&text| capture.string(text))
        })
    }

    /// `kept` are in the top document.
    pub fn veil(&mut self, kept: &[NodeKey]) {
        self.is_veiled = true;
        self.frames.truncate(1);
        for document in self.captures.iter_mut().flat_map(|capture| &mut capture.documents) {
            document.veil(|id| kept.iter().any(|kept| kept.node == id));
        }
    }
}

impl Document {
    fn veil(&mut self, is_kept: impl Fn(i32) -> bool) {
        let nodes = &mut self.nodes;
        let parent = |row: usize| usize::try_from(nodes.parent_index[row]).ok();
        let mut is_inside = vec![false; nodes.parent_index.len()];
        for row in 0..is_inside.len() {
            is_inside[row] = is_kept(nodes.backend_node_id[row]) || parent(row).is_some_and(|parent| is_inside[parent]);
        }
        let mut stays = is_inside.clone();
        for row in (1..stays.len()).rev() {
            stays[parent(row).unwrap_or_default()] |= stays[row];
        }
        for row in (0..is_inside.len()).filter(|&row| !is_inside[row]) {
            (nodes.node_value[row], nodes.attributes[row]) = (-1, Vec::new());
        }
        (nodes.input_value, nodes.text_value, self.title) = (Default::default(), Default::default(), -1);
        let Layout { node_index, styles, bounds, text } = std::mem::take(&mut self.layout);
        for (((row, style), bounds), text) in node_index.into_iter().zip(styles).zip(bounds).zip(text) {
            if row == 0 || stays[row] {
                self.layout.node_index.push(row);
                self.layout.styles.push(style);
                self.layout.bounds.push(bounds);
                self.layout.text.push(if is_inside[row] { text } else { -1 });
            }
        }
    }
}
