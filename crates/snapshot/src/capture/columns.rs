//! Reads the result of `DOMSnapshot.captureSnapshot`, which comes as columns over a table of
//! strings.

use crate::capture::rows::{Capture, Document, Layout, Row, StringIndex, Strings};
use crate::capture::style::Style;
use crate::geometry::Rect;
use foldhash::HashMap;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
struct Received {
    documents: Vec<Columns>,
    strings: Vec<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Columns {
    frame_id: StringIndex,
    title: StringIndex,
    #[serde(rename = "baseURL")]
    base_url: StringIndex,
    nodes: NodeColumns,
    layout: LayoutColumns,
    scroll_offset_x: f32,
    scroll_offset_y: f32,
    content_width: f32,
    content_height: f32,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct NodeColumns {
    parent_index: Vec<i32>,
    node_name: Vec<StringIndex>,
    node_value: Vec<StringIndex>,
    backend_node_id: Vec<i32>,
    attributes: Vec<Box<[StringIndex]>>,
    shadow_root_type: Sparse,
    text_value: Sparse,
    input_value: Sparse,
    input_checked: Sparse,
    option_selected: Sparse,
    content_document_index: Sparse,
    is_clickable: Sparse,
}

/// A column that only some nodes have. Flags have no values.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<i32>,
}

impl Sparse {
    fn entries(self) -> impl Iterator<Item = (usize, i32)> {
        self.index.into_iter().zip(self.value)
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct LayoutColumns {
    node_index: Vec<usize>,
    styles: Vec<Vec<StringIndex>>,
    bounds: Vec<[f32; 4]>,
    text: Vec<StringIndex>,
}

impl<'de> Deserialize<'de> for Capture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Received { documents, strings } = Received::deserialize(deserializer)?;
        let mut strings = Strings(strings);
        let frame_ids: Vec<_> = documents.iter().map(|document| document.frame_id).collect();
        let documents = documents.into_iter().map(|columns| {
            let mut rows = read_nodes(columns.nodes, &frame_ids, &mut strings);
            read_layout(columns.layout, &mut rows, &mut strings);
            for row in &mut rows {
                row.is_special = strings.is_special(row);
            }
            let mut document = Document {
                starts: (0..)
                    .zip(&rows)
                    .filter(|(_, row)| strings.is_node(row))
                    .map(|(index, _)| index)
                    .collect(),
                frame_id: columns.frame_id,
                title: columns.title,
                base_url: columns.base_url,
                rows,
                scrolled: [columns.scroll_offset_x, columns.scroll_offset_y],
                content_size: [columns.content_width, columns.content_height],
            };
            document.sum_up();
            document
        });
        Ok(Self {
            documents: documents.collect(),
            strings,
        })
    }
}

fn read_nodes(nodes: NodeColumns, frame_ids: &[StringIndex], strings: &mut Strings) -> Vec<Row> {
    // Names point at lower-case copies. The originals stay, because text may share them.
    let mut lowered = HashMap::default();
    let row = |(row, attributes)| Row {
        parent: nodes.parent_index[row],
        id: nodes.backend_node_id[row],
        name: *lowered
            .entry(nodes.node_name[row])
            .or_insert_with_key(|&name| strings.add(strings.get(name).to_ascii_lowercase())),
        value: nodes.node_value[row],
        attributes,
        ..Row::default()
    };
    let mut rows: Vec<Row> = (0usize..).zip(nodes.attributes).map(row).collect();
    for (row, kind) in nodes.shadow_root_type.entries() {
        rows[row].in_shadow = true;
        rows[row].in_closed_root = strings.get(kind) == "closed";
    }
    for (row, content) in nodes
        .input_value
        .entries()
        .chain(nodes.text_value.entries())
    {
        rows[row].field = Some(content);
    }
    for (row, document) in nodes.content_document_index.entries() {
        rows[row].inner_frame = frame_ids.get(document as usize).copied();
    }
    for row in nodes
        .input_checked
        .index
        .into_iter()
        .chain(nodes.option_selected.index)
    {
        rows[row].is_checked = true;
    }
    for row in nodes.is_clickable.index {
        rows[row].is_clickable = true;
    }
    rows
}

/// Generated content comes as a box, and then one more for each piece of its text.
fn read_layout(layout: LayoutColumns, rows: &mut [Row], strings: &mut Strings) {
    // A page has few styles and many nodes.
    let mut parsed = HashMap::default();
    for (index, &row) in layout.node_index.iter().enumerate() {
        let [left, top, width, height] = layout.bounds[index];
        let text = layout.text[index];
        match &mut rows[row].layout {
            Some(first) if first.text < 0 => first.text = text,
            Some(first) => {
                first.text = strings.add([strings.get(first.text), strings.get(text)].concat())
            }
            none => {
                let value = |style: usize| {
                    layout.styles[index]
                        .get(style)
                        .map_or("", |&value| strings.get(value))
                };
                let style = *parsed
                    .entry(&layout.styles[index])
                    .or_insert_with(|| Style::parse(std::array::from_fn(value)));
                *none = Some(Layout {
                    bounds: Rect::new(left, top, width, height),
                    style,
                    text,
                });
            }
        }
    }
}
