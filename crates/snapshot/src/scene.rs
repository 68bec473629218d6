//! Everything that was captured of one tab at one moment.

use crate::capture::facts::FrameFacts;
use crate::capture::redact::{DrawnSecret, Redaction};
use crate::capture::rows::{Capture, Document};
use crate::capture::style::Display;
use crate::dataset::{self, Dataset, Wanted};
use crate::document::controls::Analysis;
use crate::document::dom::Dom;
use crate::document::frames::Documents;
use crate::document::role;
use crate::node::NodeKey;
use crate::page::lines::{Kind, Line, Page};
use crate::{markdown, outline};
use std::sync::Arc;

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

impl Scene {
    /// Rewrites every captured string, before any is cut to size.
    pub fn redact(&mut self, redaction: &Redaction) {
        for capture in &mut self.captures {
            if capture.redact(redaction) {
                let drawn = self
                    .frames
                    .iter()
                    .flat_map(|frame| capture.drawn_secrets(frame, redaction.mask));
                self.drawn_secrets.extend(drawn);
            }
        }
        for declared in self
            .frames
            .iter_mut()
            .flat_map(|facts| facts.declared.values_mut())
        {
            declared.name = redaction
                .apply(&declared.name)
                .unwrap_or(std::mem::take(&mut declared.name));
        }
    }

    /// What the password fields hold, unless the page shows that as text anyway. It is for
    /// scrubbing, and nothing else.
    pub fn passwords(&self) -> Vec<String> {
        let held = self.frames.iter().flat_map(|facts| {
            self.captures
                .iter()
                .flat_map(|capture| capture.values_of(&facts.frame_id, &facts.passwords))
        });
        let texts = || {
            self.captures.iter().flat_map(|capture| {
                capture
                    .documents
                    .iter()
                    .flat_map(Document::drawn_texts)
                    .map(|text| capture.string(text))
            })
        };
        let is_public = |value: &str| {
            texts()
                .chain(["password"])
                .any(|text| text.len() >= value.len() && text.to_lowercase().contains(value))
        };
        held.take(20)
            .filter(|value| !is_public(&value.to_lowercase()))
            .map(str::to_owned)
            .collect()
    }

    pub fn outline(&self) -> Page {
        let documents = self.documents();
        let page = documents
            .analyses
            .first()
            .map(|top| outline::build(&documents, top))
            .unwrap_or_default();
        Page {
            is_veiled: self.is_veiled,
            has_undrawn_rows: self.has_undrawn_rows(),
            drawn_secrets: self.drawn_secrets.clone(),
            ..page
        }
    }

    /// Whether the top document keeps room for rows that it draws only when it is scrolled.
    pub fn has_undrawn_rows(&self) -> bool {
        let top = self.frames.first();
        top.is_some_and(|top| {
            self.captures
                .iter()
                .any(|capture| capture.has_undrawn_rows(&top.frame_id))
        })
    }

    pub fn title(&self) -> &str {
        let title = |facts: &FrameFacts| {
            self.captures
                .iter()
                .find_map(|capture| Some(capture.string(capture.document(&facts.frame_id)?.title)))
        };
        self.frames.first().and_then(title).unwrap_or_default()
    }

    /// The visible text of the page, or of the element or section of one line. `None` when that is
    /// not in the scene.
    pub fn markdown(&self, root: Option<&Line>) -> Option<String> {
        let documents = self.documents();
        let Some(line) = root else {
            return Some(markdown::write(
                &documents,
                documents.analyses.first()?,
                [0],
            ));
        };
        let analysis = documents
            .analyses
            .iter()
            .find(|analysis| analysis.dom.facts.document == line.node.document)?;
        let nodes = &analysis.dom.nodes;
        let node = nodes.iter().position(|node| node.id == line.node.node)?;
        let is_block = |&node: &usize| nodes[node].style.display != Display::Inline;
        Some(match line.kind {
            Kind::Control => markdown::write(&documents, analysis, [node]),
            Kind::Text => markdown::write(
                &documents,
                analysis,
                analysis.dom.ancestors(node).find(is_block),
            ),
            Kind::Heading(level) => {
                let ends = |&next: &usize| {
                    analysis.roles[next] == "heading"
                        && role::heading_level(&analysis.dom, next) <= level
                };
                let end = (nodes[node].end..nodes.len())
                    .find(ends)
                    .unwrap_or(nodes.len());
                // The largest subtrees that lie between this heading and the next.
                let whole = |from: usize| (from..end).find(|&next| nodes[next].end <= end);
                markdown::write(
                    &documents,
                    analysis,
                    std::iter::successors(Some(node), |&last| whole(nodes[last].end)),
                )
            }
        })
    }

    /// The rows of a table, a grid or a list of cards.
    pub fn dataset(&self, wanted: &Wanted) -> Option<Dataset> {
        dataset::read(&self.documents(), wanted)
    }

    /// Every node that is attached, shown or not.
    pub fn attached_nodes(&self) -> impl Iterator<Item = NodeKey> {
        self.frames.iter().flat_map(move |facts| {
            let rows = self
                .captures
                .iter()
                .flat_map(|capture| capture.rows(&facts.frame_id));
            rows.map(|row| NodeKey {
                document: facts.document,
                node: row.id,
            })
        })
    }

    fn documents(&self) -> Documents<'_> {
        let mut frames = self.frames.iter().map(|facts| {
            self.captures
                .iter()
                .find_map(|capture| Dom::new(capture, facts))
                .map(Analysis::new)
        });
        let top = frames.next().flatten();
        Documents {
            analyses: top
                .map(|top| [top].into_iter().chain(frames.flatten()).collect())
                .unwrap_or_default(),
        }
    }
}
