//! Takes all but a few elements off a page, so that nothing else of it can be read in any way.

use crate::capture::rows::{Document, Layout};
use crate::node::NodeKey;
use crate::scene::Scene;
use std::sync::Arc;

impl Scene {
    /// Each document's visible texts in order, and then what its fields hold.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.captures.iter().flat_map(|capture| {
            let texts = capture.documents.iter().flat_map(|document| {
                document
                    .drawn_texts()
                    .chain(document.rows.iter().filter_map(|row| row.field))
            });
            texts.map(|text| capture.string(text))
        })
    }

    /// Blanks everything but the `kept` elements of the top document.
    pub fn veil(&mut self, kept: &[NodeKey]) {
        self.is_veiled = true;
        self.frames.truncate(1);
        for document in self
            .captures
            .iter_mut()
            .flat_map(|capture| &mut Arc::make_mut(capture).documents)
        {
            document.veil(|id| kept.iter().any(|kept| kept.node == id));
        }
    }
}

impl Document {
    fn veil(&mut self, is_kept: impl Fn(i32) -> bool) {
        let parent = |row: usize| usize::try_from(self.rows[row].parent).ok();
        let mut is_inside = vec![false; self.rows.len()];
        for row in 0..is_inside.len() {
            is_inside[row] =
                is_kept(self.rows[row].id) || parent(row).is_some_and(|parent| is_inside[parent]);
        }
        let mut stays = is_inside.clone();
        for row in (1..stays.len()).rev() {
            stays[parent(row).unwrap_or_default()] |= stays[row];
        }
        self.title = -1;
        for (index, row) in self.rows.iter_mut().enumerate() {
            row.field = None;
            if !is_inside[index] {
                row.value = -1;
                row.attributes = Box::default();
                // The ancestors of what is kept stay, as boxes without text.
                if index == 0 || stays[index] {
                    row.layout = row.layout.map(|layout| Layout { text: -1, ..layout });
                } else {
                    row.layout = None;
                }
            }
        }
    }
}
