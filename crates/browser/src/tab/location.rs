//! Where a tab is: its address and title. The address changes only when the top frame has
//! navigated.

use crate::tab::frames::Frames;
use crate::tab::state_lock::{Observed, StateLock};
use marlin_cdp::events::Event;
use marlin_cdp::types::TargetInfo;
use std::sync::Arc;

pub const EXTENSION_SCHEME: &str = "chrome-extension://";

/// The extension that an address belongs to.
pub fn extension_id(address: &str) -> Option<&str> {
    address.strip_prefix(EXTENSION_SCHEME)?.split('/').next()
}

#[derive(Default)]
struct State {
    url: String,
    previous_url: String,
    unreachable_url: Option<String>,
    title: String,
}

pub(crate) struct Location {
    frames: Arc<Frames>,
    state: Observed<State>,
}

impl Location {
    pub fn new(lock: &StateLock, frames: Arc<Frames>, info: &TargetInfo) -> Self {
        let state = State {
            url: info.url.clone(),
            title: info.title.clone(),
            ..State::default()
        };
        Self {
            frames,
            state: Observed::new(lock, state),
        }
    }

    pub fn handle_event(&self, event: &Event) {
        match event {
            Event::Navigated(navigated) if navigated.frame.parent_id.is_none() => {
                self.state.update(|state| {
                    let frame = &navigated.frame;
                    state.previous_url = std::mem::take(&mut state.url);
                    state.url = format!("{}{}", frame.url, frame.url_fragment);
                    state.unreachable_url.clone_from(&frame.unreachable_url);
                })
            }
            Event::NavigatedWithinDocument(moved) if moved.frame_id == self.frames.top_id() => {
                self.state.update(|state| state.url.clone_from(&moved.url));
            }
            _ => {}
        }
    }

    /// What an address bar would show.
    pub fn url(&self) -> String {
        let url = self
            .state
            .read(|state| state.unreachable_url.as_ref().unwrap_or(&state.url).clone());
        if url.is_empty() {
            "about:blank".into()
        } else {
            url
        }
    }

    pub fn is_blank(&self) -> bool {
        self.url() == "about:blank"
    }

    /// That of the document before this one.
    pub fn previous_url(&self) -> String {
        self.state.read(|state| state.previous_url.clone())
    }

    /// The address that failed, while the browser's error page shows.
    pub fn unreachable_url(&self) -> Option<String> {
        self.state.read(|state| state.unreachable_url.clone())
    }

    pub fn title(&self) -> String {
        self.state.read(|state| state.title.clone())
    }

    pub fn set_title(&self, title: &str) {
        self.state
            .update(|state| title.clone_into(&mut state.title));
    }

    /// The extension whose page this is. A blank page that an extension opened is that extension's.
    pub fn extension(&self) -> Option<String> {
        self.state.read(|state| {
            if let Some(id) = extension_id(&state.url) {
                return Some(id.to_owned());
            }
            if state.url.starts_with("http") {
                return None;
            }
            self.frames
                .read(|tree| extension_id(&tree.top().origin).map(str::to_owned))
        })
    }
}
