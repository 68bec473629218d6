//! Everything that was captured of one tab at one moment.

use crate::capture::Document;
use crate::controls::Reading;
use crate::dom::Dom;
use crate::style::Display;
use crate::{
    Capture, DocumentId, DrawnSecret, Kind, Line, Listeners, NodeKey, Page, Redaction, markdown, outline, role,
};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// What a capture does not tell about a frame. Nodes are named by their backend ids.
#[derive(Default)]
pub struct FrameFacts {
    pub frame_id: String,
    pub document: DocumentId,
    /// The element that holds this frame, where that is in another process.
    pub owner: Option<NodeKey>,
    /// Fields that are, or ever were, password fields.
    pub passwords: HashSet<i32>,
    /// Checkboxes that are neither on nor off.
    pub mixed: HashSet<i32>,
    /// Closed `details` elements whose content a style sheet shows all the same.
    pub unfolded: HashSet<i32>,
    pub listeners: Arc<HashMap<i32, Listeners>>,
    pub declared: HashMap<i32, Declared>,
}

/// What Chromium's accessibility tree says of a custom element.
pub struct Declared {
    pub role: String,
    pub name: String,
    /// ARIA states under their attribute names.
    pub states: HashMap<String, String>,
}

#[derive(Default)]
pub struct Scene {
    /// Nearly all of the page has been taken out.
    pub is_veiled: bool,
    pub captures: Vec<Arc<Capture>>,
    /// The top frame comes first.
    pub frames: Vec<FrameFacts>,
    /// What [`Scene::redact`] has found.
    pub drawn_secrets: Vec<DrawnSecret>,
}

/// The documents of a scene, ready to be walked.
pub(crate) struct Documents<'a> {
    readings: Vec<Reading<'a>>,
}

impl Scene {
    /// Rewrites every captured string, before any is cut to size.
    pub fn redact(&mut self, redaction: &Redaction) {
        for capture in &mut self.captures {
            if capture.redact(redaction) {
                let drawn = self.frames.iter().flat_map(|frame| capture.drawn_secrets(frame, redaction.mask));
                self.drawn_secrets.extend(drawn);
            }
        }
        for declared in self.frames.iter_mut().flat_map(|facts| facts.declared.values_mut()) {
            declared.name = redaction.apply(&declared.name).unwrap_or(std::mem::take(&mut declared.name));
        }
    }

    /// What the password fields hold, unless the page shows that as text anyway. It is for scrubbing, and nothing else.
    pub fn passwords(&self) -> Vec<String> {
        let held = self.frames.iter().flat_map(|facts| {
            self.captures.iter().flat_map(|capture| capture.values_of(&facts.frame_id, &facts.passwords))
        });
        let texts = || {
            self.captures.iter().flat_map(|capture| {
                capture.documents.iter().flat_map(Document::drawn_texts).map(|text| capture.string(text))
            })
        };
        let is_public = |value: &str| {
            texts().chain(["password"]).any(|text| text.len() >= value.len() && text.to_lowercase().contains(value))
        };
        held.take(20).filter(|value| !is_public(&value.to_lowercase())).map(str::to_owned).collect()
    }

    pub fn outline(&self) -> Page {
        let documents = self.documents();
        let page = documents.readings.first().map(|top| outline::build(&documents, top)).unwrap_or_default();
        Page { is_veiled: self.is_veiled, drawn_secrets: self.drawn_secrets.clone(), ..page }
    }

    pub fn title(&self) -> &str {
        let title = |facts: &FrameFacts| {
            self.captures.iter().find_map(|capture| Some(capture.string(capture.document(&facts.frame_id)?.title)))
        };
        self.frames.first().and_then(title).unwrap_or_default()
    }

    /// The visible text of the page, or of the element or section of one line. `None` when that is not in the scene.
    pub fn markdown(&self, root: Option<&Line>) -> Option<String> {
        let documents = self.documents();
        let Some(line) = root else { return Some(markdown::write(&documents, documents.readings.first()?, [0])) };
        let reading = documents.readings.iter().find(|reading| reading.dom.facts.document == line.node.document)?;
        let nodes = &reading.dom.nodes;
        let node = nodes.iter().position(|node| node.id == line.node.node)?;
        let is_block = |&node: &usize| nodes[node].style.display != Display::Inline;
        Some(match line.kind {
            Kind::Control => markdown::write(&documents, reading, [node]),
            Kind::Text => markdown::write(&documents, reading, reading.dom.ancestors(node).find(is_block)),
            Kind::Heading(level) => {
                let ends = |&next: &usize| {
                    reading.roles[next] == "heading" && role::heading_level(&reading.dom, next) <= level
                };
                let end = (nodes[node].end..nodes.len()).find(ends).unwrap_or(nodes.len());
                // The largest subtrees that lie between this heading and the next.
                let whole = |from: usize| (from..end).find(|&next| nodes[next].end <= end);
                markdown::write(&documents, reading, std::iter::successors(Some(node), |&last| whole(nodes[last].end)))
            }
        })
    }

    /// Every node that is attached, shown or not.
    pub fn attached_nodes(&self) -> impl Iterator<Item = NodeKey> {
        self.frames.iter().flat_map(move |facts| {
            let rows = self.captures.iter().flat_map(|capture| capture.rows(&facts.frame_id));
            rows.map(|row| NodeKey { document: facts.document, node: row.id })
        })
    }

    fn documents(&self) -> Documents<'_> {
        let mut frames = self
            .frames
            .iter()
            .map(|facts| self.captures.iter().find_map(|capture| Dom::new(capture, facts)).map(Reading::new));
        let top = frames.next().flatten();
        Documents { readings: top.map(|top| [top].into_iter().chain(frames.flatten()).collect()).unwrap_or_default() }
    }
}

impl<'a> Documents<'a> {
    /// The document inside a frame element.
    pub fn inside(&self, dom: &Dom, owner: usize) -> Option<&Reading<'a>> {
        let (frame_id, key) = (dom.content_frame_id(owner), dom.key(owner));
        self.readings.iter().find(|reading| {
            let facts = reading.dom.facts;
            Some(facts.frame_id.as_str()) == frame_id || facts.owner == Some(key)
        })
    }
}
