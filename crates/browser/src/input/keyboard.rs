//! Presses keys, wherever the focus is.

use crate::error::Result;
use crate::input::dispatch::dispatch;
use crate::input::keys::Chord;
use crate::page::api::{FocusedElement, Paste, PopupText};

use crate::page::types::Copied;
use crate::tab::frames::Frames;
use marlin_snapshot::NodeKey;

#[derive(Clone, Copy)]
pub struct Keyboard<'t> {
    frames: &'t Frames,
}

impl<'t> Keyboard<'t> {
    pub(crate) fn new(frames: &'t Frames) -> Self {
        Self { frames }
    }

    pub async fn press(self, chord: &Chord) -> Result<()> {
        dispatch(self.frames, chord.events()).await
    }

    pub async fn press_named(self, name: &str) -> Result<()> {
        self.press(&name.parse()?).await
    }

    /// Presses a paste key, which by itself pastes nothing, and gives the focused element this
    /// content. Agents never use the system's clipboard: `page/clipboard.js` diverts what they
    /// copy.
    pub async fn paste(self, key: &Chord, content: &Copied) -> Result<()> {
        self.press(key).await?;
        self.frames
            .unless_leaving(self.frames.ask_all(|_| Paste {
                content: content.clone(),
            }))
            .await;
        Ok(())
    }

    /// The element that keys go to.
    pub async fn focus(self) -> Option<NodeKey> {
        let answers = self
            .frames
            .unless_leaving(self.frames.ask_all(|_| FocusedElement {}))
            .await?;
        answers.into_iter().find_map(|(world, answer)| {
            let element = answer.flatten()?;
            Some(NodeKey {
                document: world.document,
                node: element.backend_node_id,
            })
        })
    }

    /// What the browser may be drawing for the focused field, for each frame. It is not scrubbed.
    pub async fn popup_texts(self) -> Vec<String> {
        let answers = self
            .frames
            .unless_leaving(self.frames.ask_all(|_| PopupText {}))
            .await;
        answers
            .into_iter()
            .flatten()
            .filter_map(|(_, text)| text)
            .collect()
    }
}
