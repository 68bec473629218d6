//! The result of `DOMSnapshot.captureSnapshot`: the documents of one process, as columns over a table of strings.

use serde::Deserialize;
use std::collections::{HashMap, HashSet};

/// A place in the string table, or -1.
pub(crate) type StringIndex = i32;

#[derive(Deserialize)]
#[serde(from = "Received")]
pub struct Capture {
    pub(crate) documents: Vec<Document>,
    pub(crate) strings: Vec<String>,
}

#[derive(Deserialize)]
struct Received {
    documents: Vec<Document>,
    strings: Vec<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Document {
    pub frame_id: StringIndex,
    pub title: StringIndex,
    #[serde(rename = "baseURL")]
    pub base_url: StringIndex,
    pub nodes: Nodes,
    pub layout: Layout,
    pub scroll_offset_x: f32,
    pub scroll_offset_y: f32,
    pub content_width: f32,
    pub content_height: f32,
}

/// The flat tree, in document order: shadow content and slotted nodes stand where they are drawn.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Nodes {
    pub parent_index: Vec<i32>,
    pub node_name: Vec<StringIndex>,
    pub node_value: Vec<StringIndex>,
    pub backend_node_id: Vec<i32>,
    pub attributes: Vec<Vec<StringIndex>>,
    pub shadow_root_type: Sparse,
    pub text_value: Sparse,
    pub input_value: Sparse,
    pub input_checked: Sparse,
    pub option_selected: Sparse,
    pub content_document_index: Sparse,
    pub is_clickable: Sparse,
}

/// A column that only some nodes have. Flags have no values.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(crate) struct Sparse {
    pub index: Vec<usize>,
    pub value: Vec<i32>,
}

impl Sparse {
    pub fn has(&self, node: usize) -> bool {
        self.index.binary_search(&node).is_ok()
    }

    pub fn get(&self, node: usize) -> Option<i32> {
        self.value.get(self.index.binary_search(&node).ok()?).copied()
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Layout {
    pub node_index: Vec<usize>,
    pub styles: Vec<Vec<StringIndex>>,
    pub bounds: Vec<[f32; 4]>,
    pub text: Vec<StringIndex>,
}

impl From<Received> for Capture {
    /// Points node names at lower-case copies. The originals stay, because text may share them.
    fn from(Received { mut documents, mut strings }: Received) -> Self {
        let mut lowered = HashMap::new();
        for name in documents.iter_mut().flat_map(|document| &mut document.nodes.node_name) {
            *name = *lowered.entry(*name).or_insert_with(|| {
                strings.push(strings.get(*name as usize).map(|name| name.to_ascii_lowercase()).unwrap_or_default());
                strings.len() as StringIndex - 1
            });
        }
        Self { documents, strings }
    }
}

impl Capture {
    pub(crate) fn string(&self, index: StringIndex) -> &str {
        self.strings.get(index as usize).map_or("", String::as_str)
    }

    pub(crate) fn attribute(&self, attributes: &[StringIndex], name: &str) -> Option<&str> {
        attributes.chunks_exact(2).find(|pair| self.string(pair[0]) == name).map(|pair| self.string(pair[1]))
    }

    pub(crate) fn document(&self, frame_id: &str) -> Option<&Document> {
        self.documents.iter().find(|document| self.string(document.frame_id) == frame_id)
    }

    pub fn has_shadow(&self, frame_id: &str) -> bool {
        self.document(frame_id).is_some_and(|document| !document.nodes.shadow_root_type.index.is_empty())
    }

    /// Some elements of a frame, among which is at least one of each closed shadow root.
    pub fn in_closed_roots(&self, frame_id: &str) -> Vec<i32> {
        let mut parents = HashSet::new();
        self.select(frame_id, |nodes, node| {
            nodes.shadow_root_type.get(node).is_some_and(|kind| self.string(kind) == "closed")
                && !self.string(nodes.node_name[node]).starts_with(['#', ':'])
                && parents.insert(nodes.parent_index[node])
        })
    }

    /// The fields of a frame that take a password at this moment.
    pub fn password_fields(&self, frame_id: &str) -> Vec<i32> {
        self.select(frame_id, |nodes, node| {
            let value = |name| self.attribute(&nodes.attributes[node], name).unwrap_or_default().to_ascii_lowercase();
            self.string(nodes.node_name[node]) == "input"
                && (value("type") == "password" || value("autocomplete").ends_with("-password"))
        })
    }

    /// What these fields hold, where that is anything.
    pub fn values_of(&self, frame_id: &str, fields: &HashSet<i32>) -> impl Iterator<Item = &str> {
        self.document(frame_id).into_iter().flat_map(move |Document { nodes, .. }| {
            let values = nodes.input_value.index.iter().zip(&nodes.input_value.value);
            let wanted = values.filter(move |(node, _)| fields.contains(&nodes.backend_node_id[**node]));
            wanted.map(|(_, &value)| self.string(value)).filter(|value| !value.is_empty())
        })
    }

    /// Custom elements that take input but state no role in their markup. They may have one in `ElementInternals`.
    pub fn custom_controls(&self, frame_id: &str) -> Vec<i32> {
        self.select(frame_id, |nodes, node| {
            let has = |name| self.attribute(&nodes.attributes[node], name).is_some();
            let tag = self.string(nodes.node_name[node]);
            tag.contains('-')
                && !tag.starts_with(['#', ':'])
                && !has("role")
                && (has("tabindex") || nodes.is_clickable.has(node))
        })
    }

    fn select(&self, frame_id: &str, mut wanted: impl FnMut(&Nodes, usize) -> bool) -> Vec<i32> {
        let Some(Document { nodes, .. }) = self.document(frame_id) else { return Vec::new() };
        (0..nodes.node_name.len()).filter(|&node| wanted(nodes, node)).map(|node| nodes.backend_node_id[node]).collect()
    }
}
