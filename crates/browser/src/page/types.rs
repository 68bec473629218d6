//! The data that passes between Rust and the page's scripts. `page/api.d.ts` has the same types.

use crate::prompts::kind::RequestKind;
use crate::prompts::news::InvalidField;
use marlin_cdp::types::BackendNodeId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a document tells the daemon unasked.
#[derive(Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Report {
    /// The content of a password field after a keystroke. A public one is a word that the page
    /// showed anyway.
    Password {
        value: String,
        is_public: bool,
    },
    /// A key or a press, outside any action that the document knows of.
    Input,
    Edited,
    Submitted,
    /// A call that would show a prompt waits for its answer.
    Prompt {
        id: i64,
        prompt: RequestKind,
        detail: String,
    },
    PromptEnded {
        id: i64,
    },
    Invalid {
        fields: Vec<InvalidField>,
    },
    GetForm {
        action: String,
    },
    Message {
        origin: String,
    },
    Arrived {
        items: Vec<String>,
    },
    /// The messages that an action has brought up in a document which is about to leave.
    Parting {
        texts: Vec<String>,
    },
    StorageChanged,
    /// A message that showed between two calls, and has gone.
    Showed {
        text: String,
    },
    /// The window had a name as this document arrived.
    Named,
    Copied(Copied),
}

/// A DOM node in a result, as the browser describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PageNode {
    pub backend_node_id: BackendNodeId,
    #[serde(default)]
    shadow_root: Value,
}

impl PageNode {
    pub fn has_closed_root(&self) -> bool {
        self.shadow_root["value"]["mode"] == "closed"
    }
}

/// What script knows of a document, and a capture of it does not show. A node that is in two of the
/// lists is `None` in the second.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CaptureHints {
    /// Half-checked boxes.
    pub mixed: Vec<Option<PageNode>>,
    /// Closed `details` that show their content anyway.
    pub unfolded: Vec<Option<PageNode>>,
    /// Fields that are password fields, or once were.
    pub passwords: Vec<Option<PageNode>>,
    /// Elements that declare a number of rows, and how far down each can scroll.
    pub grids: Vec<Option<PageNode>>,
    pub grid_ranges: Vec<f32>,
    pub origin: marlin_snapshot::ScrollOrigin,
}

/// The nodes of the last patch of which only the browser can tell more.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PatchNodes {
    pub revealed: Vec<PageNode>,
    pub shadow_roots: Vec<PageNode>,
}

/// The matches of a selector in one frame.
#[derive(Deserialize)]
pub struct Counted {
    pub matches: usize,
    /// The value of every attribute, if asked for. It is not scrubbed.
    pub attributes: String,
}

/// What an action has left to run in one document. Times are in milliseconds.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PendingWork {
    /// Since the action began, or the document did.
    pub age: f64,
    pub timers: Vec<Timer>,
    /// The time that each animation still needs.
    pub animations: Vec<f64>,
    pub change_count: u64,
    pub download_asked: bool,
    pub print_asked: bool,
    /// Since the action last posted to a worker that has not answered.
    pub worker_age: Option<f64>,
    /// The document was loaded during the action.
    pub is_new: bool,
}

#[derive(Deserialize)]
pub(crate) struct Timer {
    /// Negative if it is overdue.
    pub left: f64,
    pub delay: f64,
    /// It is an interval, or its callback has set it again.
    pub repeats: bool,
    /// The page runs it regardless of the action.
    pub standing: bool,
    /// It is a request for an animation frame.
    pub frame: bool,
}

/// The browser's own record of real clicks and keys, the owner's included.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UserActivation {
    pub has_been_active: bool,
    pub is_active: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Viewport {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scroll_width: f64,
    pub scroll_height: f64,
    pub density: f64,
}

/// How a page fits its viewport. All lengths are in CSS pixels.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageWidth {
    /// What the page is laid out for.
    pub layout: u32,
    /// How far it scrolls sideways.
    pub overflow: u32,
    /// A selector for the element that sticks out furthest. It is the page's text.
    pub widest: Option<String>,
    pub widest_width: u32,
}

/// Where in the viewport to put an element.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ScrollPosition {
    Start,
    Center,
    End,
}

/// A point in a document's viewport at which the pointer reaches an element.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spot {
    pub point: Point,
    /// The element is in a menu that opened under the resting pointer.
    pub opened_under_pointer: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Motion {
    pub across: bool,
    /// 1 for down or right, -1 for up or left.
    pub sign: f64,
    /// In pixels. Without it, most of a screen.
    pub amount: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Scrolled {
    pub from: i64,
    pub at: i64,
    pub most: i64,
}

/// What an action did to a document that no snapshot shows. Its text is not scrubbed.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Redraw {
    /// A visible element has come, or has another class or style.
    pub is_restyled: bool,
    pub is_on_canvas: bool,
    /// Empty unless the action has changed the selection.
    pub selected: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct FoundWords {
    pub count: usize,
    /// Where to press and to let go, if one match is meant.
    pub ends: Option<[Point; 2]>,
}

/// What a drag did that no snapshot shows. Lengths are in pixels, across and down.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dragged {
    pub moved: [i64; 2],
    pub grew: [i64; 2],
    /// In the document's SVG drawings. It is negative if shapes went.
    pub new_shapes: i64,
    /// "canvas" or "frame", if the drag began on one. What happens inside those is not seen.
    pub unseen: Option<String>,
}

#[derive(Default, Deserialize, PartialEq, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FieldKind {
    #[default]
    Line,
    Lines,
    Editor,
    /// An editor's unseen field. Its content is not the editor's.
    Relay,
    /// A relay with no document behind it, to which every key means something.
    Terminal,
    /// A date, time or colour. Keys in those depend on the locale.
    Picked,
    /// The browser's own slider.
    Range,
    Slider,
    /// A number that only arrow keys are sure to change.
    Stepper,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Field {
    pub kind: FieldKind,
    pub is_password: bool,
    /// It is an editor in which blank lines count, and which may draw only a part of its text.
    pub is_code: bool,
    /// It is made for a number or a date.
    pub commits_on_leaving: bool,
    /// It can lose the focus and stay, unlike an editor that has opened in place.
    pub outlasts_focus: bool,
    pub has_focus: bool,
    /// It is a text field that arrow keys step through numbers.
    pub steps: bool,
    /// It only catches keys, and the page shows the text elsewhere.
    pub is_unseen: bool,
    /// The `maxlength`, or -1.
    pub room: i64,
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub content: String,
    pub selected: String,
}

#[derive(Deserialize, PartialEq, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SurfaceKind {
    Cell,
    /// A canvas, or a widget that handles all keys itself.
    Drawn,
    /// Nothing says that it takes text.
    Other,
}

/// Something that takes keys, and is no field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Surface {
    pub kind: SurfaceKind,
    /// Keys go to it without a click.
    pub has_keys: bool,
    /// The grid has put the focus on another cell.
    pub is_astray: bool,
    /// The pointer can reach it, which is not so for a cell that a canvas draws.
    pub has_box: bool,
}

#[derive(Deserialize)]
pub(crate) struct FileField {
    pub multiple: bool,
}

#[derive(Debug, Deserialize)]
pub struct Choices {
    pub multiple: bool,
    pub options: Vec<Choice>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Choice {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Copied {
    pub text: String,
    pub html: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Filled {
    Filled,
    WrongField,
    /// The field did not hold it afterwards, and has been cleared.
    Differs,
}

/// What one document held as it was printed. It is not scrubbed.
#[derive(Deserialize)]
pub struct Printout {
    /// With hidden text, and the targets of links.
    pub text: String,
    /// What style sheets added, such as a link's address after the link.
    pub generated: String,
}

#[derive(Deserialize)]
pub struct Survey {
    pub address: String,
    /// Tells the input's element from all others of its document.
    pub element: u64,
    pub label: String,
    /// For each selector, whether the input's element is within a match, and whether any match
    /// shows.
    pub within: Vec<bool>,
    pub shown: Vec<bool>,
}

/// Input counts only at this address, within `only` if that is given, and never within `never`.
#[derive(Clone, Serialize)]
pub struct Gate {
    pub address: String,
    pub only: String,
    pub never: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Pressed {
    Differs,
    None,
    Step,
    Last,
}
