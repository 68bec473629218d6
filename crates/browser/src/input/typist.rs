//! Sends a text to the focus as keys and insertions.

use crate::error::Result;
use crate::input::dispatch::await_answers;
use crate::input::keyboard::Keyboard;
use crate::input::keys::Chord;
use crate::input::strokes::Stroke;
use crate::page::api::{AwaitBriefTimers, FieldIsSlow};
use crate::page::world::World;
use crate::tab::frames::Frames;
use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};
use marlin_cdp::Command;
use marlin_cdp::commands::{InsertText, KeyEvent};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct Typist<'t> {
    pub frames: &'t Frames,
    /// The document that has the focus.
    pub world: &'t Arc<World>,
}

impl Typist<'_> {
    /// Presses a key, and lets the page react.
    pub async fn press(self, name: &str) -> Result<()> {
        Keyboard::new(self.frames).press_named(name).await?;
        self.world.call(AwaitBriefTimers {}).await.map(drop)
    }

    /// Keys go one at a time for as long as the field needs time for them, and then all at once.
    pub async fn send_paced(self, strokes: &[Stroke<'_>], is_always_slow: bool) -> Result<()> {
        let mut rest = strokes;
        while let [stroke, after @ ..] = rest {
            await_answers(self.frames, self.send_stroke(stroke)).await?;
            rest = after;
            let is_slow = rest.is_empty() || self.world.call(FieldIsSlow {}).await?;
            if !is_slow && !is_always_slow {
                break;
            }
        }
        self.send_all(rest).await
    }

    pub async fn send_all(self, strokes: &[Stroke<'_>]) -> Result<()> {
        let answers = strokes.iter().flat_map(|stroke| self.send_stroke(stroke));
        await_answers(self.frames, answers).await
    }

    fn send_stroke(self, stroke: &Stroke) -> Vec<BoxFuture<'static, Result<()>>> {
        match *stroke {
            Stroke::Key(character) => Chord::typing(character)
                .events()
                .into_iter()
                .map(|event| self.send(event))
                .collect(),
            // With no key-down event, a chat box does not take the break for "send".
            Stroke::Break => vec![self.send(KeyEvent {
                r#type: "char",
                key: "Enter".into(),
                text: "\r".into(),
                windows_virtual_key_code: 13,
                ..KeyEvent::default()
            })],
            Stroke::Text(text) => vec![self.send(InsertText {
                text: text.to_owned(),
            })],
        }
    }

    fn send(self, event: impl Command + 'static) -> BoxFuture<'static, Result<()>> {
        self.frames
            .session()
            .send(event)
            .map_ok(drop)
            .err_into()
            .boxed()
    }
}
