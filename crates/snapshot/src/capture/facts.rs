//! What the browser is asked about a frame, besides its capture.

use crate::capture::listeners::Listeners;
use crate::node::{DocumentId, NodeKey};
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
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
    /// Text whose colour does not show on what is behind it.
    pub faint: HashSet<i32>,
    /// How far down grids can scroll. The tracks of their undrawn rows have no box.
    pub scroll_ranges: HashMap<i32, f32>,
    pub origin: ScrollOrigin,
    pub listeners: Arc<HashMap<i32, Listeners>>,
    pub declared: HashMap<i32, Declared>,
}

/// The corner at which a document starts, and how its lines run. From the right or the bottom it
/// scrolls into negative coordinates.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScrollOrigin {
    pub is_right: bool,
    pub is_bottom: bool,
    pub is_vertical: bool,
}

/// What Chromium's accessibility tree says of a custom element.
pub struct Declared {
    pub role: String,
    pub name: String,
    /// ARIA states under their attribute names.
    pub states: HashMap<String, String>,
}
