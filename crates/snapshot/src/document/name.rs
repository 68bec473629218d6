//! Accessible names, after the W3C's name computation and Chromium's reading of it.

use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::role::{self, Role};
use crate::text::clean;
use std::cell::Cell;

/// Gathering stops here, since names are cut much shorter.
const ENOUGH_BYTES: usize = 4000;

#[derive(Clone, Copy)]
struct Traversal {
    /// The element being named. It is left out of its own label.
    subject: usize,
    /// This node was reached through a label or `aria-labelledby`. Such references are followed one
    /// step only.
    by_reference: bool,
}

impl Analysis<'_> {
    pub fn name(&self, node: usize, role: Role) -> String {
        let dom = &self.dom;
        let traversal = Traversal {
            subject: node,
            by_reference: false,
        };
        let attribute = |name| dom.filled(node, name).map(clean);
        let content = || {
            let is_named_by_content =
                role::is_named_by_content(role) && dom.nodes[node].tag != "input";
            if is_named_by_content {
                non_empty(self.content(node, traversal))
            } else {
                None
            }
        };
        // A disabled button gets no pointer events, so pages put its tooltip on a wrapper.
        let wrapper = || {
            let parent = dom.nodes[node].parent;
            let is_wrapper = role == "button"
                && dom.nodes[parent].tag == "span"
                && !dom.has(parent, "role")
                && dom.size(parent) == dom.size(node) + 1;
            let label = dom
                .filled(parent, "aria-label")
                .or(dom.filled(parent, "title"));
            label.filter(|_| is_wrapper).map(clean)
        };
        (dom.facts
            .declared
            .get(&dom.nodes[node].id)
            .map(|declared| clean(&declared.name))
            .and_then(non_empty))
        .or_else(|| self.stated_name(node, traversal))
        .or_else(content)
        .or_else(|| attribute("title"))
        .or_else(|| attribute("placeholder"))
        .or_else(|| attribute("aria-placeholder"))
        .or_else(wrapper)
        .unwrap_or_default()
    }

    /// The text inside an element.
    pub fn text_inside(&self, node: usize) -> String {
        self.content(
            node,
            Traversal {
                subject: node,
                by_reference: false,
            },
        )
    }

    /// The same for a label, whose text counts although it is not seen.
    pub fn text_of_label(&self, label: usize) -> String {
        let traversal = Traversal {
            subject: label,
            by_reference: true,
        };
        self.content(label, traversal)
    }

    /// A name that the markup gives, as opposed to one taken from content.
    fn stated_name(&self, node: usize, traversal: Traversal) -> Option<String> {
        let dom = &self.dom;
        // A tooltip comes and goes with the pointer, and must not rename what has a name without
        // it.
        let is_passing = |source: usize| {
            dom.attribute(source, "role") == Some("tooltip")
                && dom.filled(node, "aria-label").is_some()
        };
        let referenced = || {
            if traversal.by_reference {
                return None;
            }
            let ids = dom.attribute(node, "aria-labelledby")?;
            let sources = ids
                .split_whitespace()
                .take(32)
                .filter_map(|id| dom.by_id(id, node))
                .filter(|&source| !is_passing(source));
            non_empty(self.join(
                sources,
                Traversal {
                    by_reference: true,
                    ..traversal
                },
            ))
        };
        let labels = || {
            if traversal.by_reference || node != traversal.subject {
                return None;
            }
            let labels = self.labels.get(&node)?;
            non_empty(self.join(
                labels.iter().copied(),
                Traversal {
                    by_reference: true,
                    ..traversal
                },
            ))
        };
        referenced()
            .or_else(|| dom.filled(node, "aria-label").map(clean))
            .or_else(labels)
            .or_else(|| self.native_name(node).map(clean).and_then(non_empty))
    }

    fn native_name(&self, node: usize) -> Option<&str> {
        let dom = &self.dom;
        match (dom.nodes[node].tag, dom.input_type(node).as_deref()) {
            (_, Some("submit")) => dom.attribute(node, "value").or(Some("Submit")),
            (_, Some("reset")) => dom.attribute(node, "value").or(Some("Reset")),
            (_, Some("button")) => dom.attribute(node, "value"),
            (_, Some("file")) => Some("Choose File"),
            (_, Some("image")) => ["alt", "value", "title"]
                .iter()
                .find_map(|name| dom.filled(node, name))
                .or(Some("Submit")),
            ("img" | "area", _) => dom.attribute(node, "alt").or(dom.attribute(node, "title")),
            ("svg", _) => {
                let title = dom
                    .descendants(node)
                    .find(|&child| dom.nodes[child].tag == "title")?;
                dom.descendants(title)
                    .next()
                    .map(|text| dom.nodes[text].text)
            }
            _ => None,
        }
    }

    fn join(&self, sources: impl Iterator<Item = usize>, traversal: Traversal) -> String {
        let part = |source| {
            self.substitute(source, traversal)
                .unwrap_or_else(|| self.content(source, traversal))
        };
        let mut parts: Vec<_> = sources.map(part).collect();
        // A field may be labelled by itself and by its group, in the same words.
        parts.dedup();
        clean(&parts.join(" "))
    }

    /// What an element contributes to another's name in place of its content.
    fn substitute(&self, node: usize, traversal: Traversal) -> Option<String> {
        let is_field = role::holds_a_value(self.roles[node]) && node != traversal.subject;
        let value = is_field
            .then(|| self.native_value(node))
            .flatten()
            .and_then(non_empty);
        value.or_else(|| self.stated_name(node, traversal))
    }

    fn content(&self, root: usize, traversal: Traversal) -> String {
        let dom = &self.dom;
        // A hidden element can be named as a label, and then its hidden content counts.
        let take_hidden = traversal.by_reference && !self.visibility[root].rendered;
        // Text for screen readers belongs in a real control's name, but not in what stands in for
        // one.
        let is_plain = !traversal.by_reference && self.roles[root].is_empty();
        let is_field = self.roles[root] == "textbox";
        let is_heading = self.roles[root] == "heading";
        let replaced_until = Cell::new(0);
        let has_sublist = Cell::new(false);
        let counts = |index: usize| {
            let node = &dom.nodes[index];
            let is_space = node.is_text() && node.text.trim().is_empty();
            let is_sublist = || {
                let is_one = matches!(
                    dom.attribute(index, "role"),
                    Some("group" | "menu" | "tree" | "listbox")
                );
                has_sublist.set(has_sublist.get() || is_one && dom.size(index) > 1);
                is_one
            };
            index == root
                || index >= replaced_until.get()
                    && index != traversal.subject
                    && !node.is_marker
                    && (!is_plain || !node.is_text() || is_space || self.visibility[index].visible)
                    && !(is_heading && dom.is_faint(index))
                    && !(is_field && node.is_generated)
                    && !matches!(node.tag, "script" | "style" | "option")
                    && (take_hidden
                        || (self.visibility[index].rendered || is_space)
                            && !dom.is_true(index, "aria-hidden"))
                    && !is_sublist()
        };
        let mut text = String::new();
        for step in dom.walk(root, counts) {
            let (Step::Enter(index) | Step::Leave(index)) = step;
            let node = &dom.nodes[index];
            if node.style.display != Display::Inline || node.tag == "br" {
                text.push(' ');
            }
            match step {
                _ if text.len() > ENOUGH_BYTES => break,
                Step::Enter(_) if node.is_text() => {
                    // A tree's branch has its items between brackets, and would read as empty.
                    if has_sublist.get() && text.trim_end().ends_with(['[', '{']) {
                        text.push('…');
                    }
                    text.push_str(node.text);
                }
                Step::Enter(_) if index != root => {
                    let tooltip = || {
                        if dom.descendants(index).is_empty() {
                            dom.filled(index, "title").map(clean)
                        } else {
                            None
                        }
                    };
                    if let Some(substitute) = self.substitute(index, traversal).or_else(tooltip) {
                        text.extend([" ", &substitute, " "]);
                        replaced_until.set(node.end);
                    }
                }
                _ => {}
            }
        }
        clean(&text)
    }
}

fn non_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}
