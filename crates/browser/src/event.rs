//! What the browser tells the engine unasked.

use crate::downloads::outcome::Download;
use crate::network::held::HeldRequest;
use crate::network::traffic::Traffic;
use crate::page::types::Copied;
use crate::prompts::challenge::HeldChallenge;
use crate::prompts::dialog::Dialog;
use crate::prompts::news::Prompt;
use crate::tab::document::Document;
use crate::tab::id::TabId;

/// Something that happened without being asked for.
pub enum Event {
    Opened {
        tab: TabId,
        opener: Option<TabId>,
    },
    Closed {
        tab: TabId,
        opener: Option<TabId>,
    },
    /// The browser discarded a tab, and this empty one stands in its place. `Closed` follows.
    Replaced {
        tab: TabId,
        by: TabId,
    },
    /// An extension's page has been found, or has gone to another address.
    ExtensionPage(TabId),
    Crashed(TabId),
    Dialog(TabId, Dialog),
    /// `address` is that of the document that it comes from.
    Prompt {
        tab: TabId,
        address: String,
        prompt: Prompt,
    },
    Downloaded(Download),
    /// The content of a password field after a keystroke.
    PasswordTyped {
        content: String,
        by_agent: bool,
    },
    /// A document got a key or a press while no agent was acting.
    UsedByPerson {
        tab: TabId,
        origin: String,
    },
    /// One site has given another something that may be a sign-in. Each is an address or an origin.
    Passed {
        from: String,
        to: String,
    },
    /// A frame of the tab has a new document.
    Navigated(TabId),
    /// A page or a worker has sent a write. Both are addresses.
    Wrote {
        from: String,
        to: String,
    },
    /// A document of a watched site has begun, with these items in its storage. A served one came
    /// from its server.
    Arrived {
        document: Document,
        is_served: bool,
        items: Vec<String>,
    },
    /// A watched site has storage that cannot be compared.
    StorageChanged {
        origin: String,
    },
    Copied {
        tab: TabId,
        content: Copied,
        /// No action was under way.
        is_late: bool,
    },
    /// A message showed between two calls in the page at this address, and has gone. It is not
    /// scrubbed.
    Showed {
        tab: TabId,
        address: String,
        text: String,
    },
    Traffic(TabId, Traffic),
    RequestHeld(HeldRequest),
    /// A proxy wants a password. It comes once for each request.
    ProxyChallenge(Option<TabId>, HeldChallenge),
    Exited,
}
