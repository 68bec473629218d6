//! The value of a cell, or of one part of a card.

use super::model::Field;
use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::marks::Marks;
use crate::geometry::Rect;
use crate::phrase::Phrase;
use url::Url;

/// The outermost elements that show text or a value of their own, in order.
pub(super) fn all_in(analysis: &Analysis) -> Vec<usize> {
    let dom = &analysis.dom;
    let mut is_field = vec![false; dom.nodes.len()];
    for (index, node) in dom.nodes.iter().enumerate() {
        if !analysis.visibility[index].visible {
            continue;
        }
        if node.is_text() {
            is_field[index] = !node.is_blank() && !node.is_ornament() && !node.is_marker;
        } else {
            is_field[index] = matches!(node.tag, "input" | "select" | "textarea")
                || node.tag == "img" && dom.filled(index, "alt").is_some();
        }
    }
    // Words beside blocks are a value of their own, and do not swallow those blocks.
    let mut has_blocks = vec![false; dom.nodes.len()];
    let mut has_words = vec![false; dom.nodes.len()];
    for (index, node) in dom.nodes.iter().enumerate().skip(1).rev() {
        let is_block = matches!(node.style.display, Display::Block | Display::Cell);
        has_blocks[node.parent] |=
            has_blocks[index] || is_block && !node.is_text() && analysis.visibility[index].visible;
        has_words[node.parent] |= node.is_text() && is_field[index];
    }
    let mut fields = Vec::new();
    let mut next = 1;
    while next < dom.nodes.len() {
        if is_field[next] || has_words[next] && !has_blocks[next] {
            fields.push(next);
            next = dom.nodes[next].end;
        } else {
            next += 1;
        }
    }
    fields
}

/// Those of `fields` that are at or under a node.
pub(super) fn under<'f>(analysis: &Analysis, fields: &'f [usize], node: usize) -> &'f [usize] {
    let place = |node: usize| fields.partition_point(|&field| field < node);
    &fields[place(node)..place(analysis.dom.nodes[node].end)]
}

pub(super) fn read(analysis: &Analysis, root: usize) -> Field {
    Field {
        text: text(analysis, root, true),
        link: link(analysis, root).unwrap_or_default(),
    }
}

/// What is typed in a column's filter is no part of its name.
pub(super) fn read_header(analysis: &Analysis, root: usize) -> Field {
    Field {
        text: text(analysis, root, false),
        ..Field::default()
    }
}

/// The names of pictures count only where there are no words.
fn text(analysis: &Analysis, root: usize, with_values: bool) -> String {
    let dom = &analysis.dom;
    let mut lines = Vec::new();
    let mut line = Phrase::default();
    let mut pictures = Vec::new();
    let mut last = Rect::default();
    for step in dom.walk(root, |node| analysis.is_read(node)) {
        let (Step::Enter(index) | Step::Leave(index)) = step;
        let node = &dom.nodes[index];
        if node.style.display != Display::Inline || node.is_marker || node.is_ornament() {
            line.push_plain(" ");
        }
        if matches!(step, Step::Leave(_)) || node.is_marker || node.is_ornament() {
            continue;
        }
        match (node.tag, analysis.roles[index]) {
            ("#text", _) if dom.is_icon_name(index) => {
                pictures.push(format!("[icon {}]", node.text.trim()))
            }
            ("#text", _) => {
                if !last.is_empty() && dom.are_apart(last, node.bounds, 2.0) {
                    line.push_plain(" ");
                }
                last = node.bounds;
                for (number, part) in node.lines().enumerate() {
                    if number > 0 {
                        lines.push(std::mem::take(&mut line).written());
                    }
                    let marks = analysis.marks[index] & Marks::ESSENTIAL;
                    line.push(part, marks, node.style.keeps_spaces);
                }
            }
            ("br", _) => lines.push(std::mem::take(&mut line).written()),
            (_, "img") => pictures.push(analysis.name(index, "img")),
            (tag, "checkbox" | "radio" | "switch") => {
                let is_on =
                    tag == "input" && dom.is_checked(index) || dom.is_true(index, "aria-checked");
                line.push_plain(if is_on { " [x] " } else { " [ ] " });
            }
            ("input" | "textarea" | "select", _) if with_values => {
                let value = analysis.native_value(index).unwrap_or_default();
                line.push(&format!(" {value} "), Marks::NONE, false);
            }
            _ => {}
        }
    }
    lines.push(line.written());
    pictures.retain(|name| !name.is_empty());
    match lines.join("\n").trim() {
        "" => analysis
            .icon_of_cell(root)
            .filter(|_| pictures.len() < 2)
            .map_or(pictures.join(", "), |(_, words)| words),
        text => text.to_owned(),
    }
}

/// The first link in an element, or else the one around it.
fn link(analysis: &Analysis, root: usize) -> Option<String> {
    let dom = &analysis.dom;
    let href = (root..dom.nodes[root].end)
        .chain(dom.ancestors(root))
        .filter(|&node| analysis.roles[node] == "link" && analysis.visibility[node].visible)
        .find_map(|node| dom.filled(node, "href").filter(|&href| href != "#"))?;
    let base = Url::parse(dom.base_url()).ok();
    let address = Url::options().base_url(base.as_ref()).parse(href).ok()?;
    (!matches!(address.scheme(), "javascript" | "data")).then(|| address.into())
}
