//! A person's input from a distance, passed on event by event.

use crate::input::drag::HeldButton;
use crate::input::keys::editing_commands;
use crate::page::world::{World, value};
use crate::{Button, Choice, Choices, Point, Tab};
use futures_util::future::{BoxFuture, FutureExt};
use marlin_cdp::commands::{Compose, InsertText, InterceptFileChooser, KeyEvent, MouseEvent};
use parking_lot::Mutex;
use serde::Deserialize;
use std::sync::Arc;

/// Points are in CSS pixels, and modifiers are the protocol's mask.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum RemoteInput {
    Move {
        at: Point,
        modifiers: u8,
    },
    Press {
        at: Point,
        button: Button,
        clicks: u8,
        modifiers: u8,
    },
    Release {
        at: Point,
        button: Button,
        clicks: u8,
        modifiers: u8,
    },
    Wheel {
        at: Point,
        by: Point,
        modifiers: u8,
    },
    Key {
        down: bool,
        key: String,
        code: String,
        key_code: u8,
        text: String,
        modifiers: u8,
    },
    /// Pasted text, or the result of a composition.
    Text {
        text: String,
    },
    Compose {
        text: String,
    },
    /// An option of the native list that was last opened.
    Choose {
        index: usize,
    },
}

/// One person's hands on one tab. Dropping it lets a held button go.
pub struct Remote {
    pub tab: Arc<Tab>,
    hold: Option<HeldButton>,
    list_owner: Arc<Mutex<Option<Arc<World>>>>,
}

impl Remote {
    pub fn new(tab: Arc<Tab>) -> Self {
        Self { tab, hold: None, list_owner: Arc::default() }
    }

    /// Sends the input at once. A native list opens outside the page, where the video does not show it, so the future
    /// gives the options of one that the input opened.
    pub fn send(&mut self, input: RemoteInput) -> BoxFuture<'static, Option<Vec<Choice>>> {
        if !matches!(input, RemoteInput::Move { .. }) {
            self.tab.state.send_modify(|state| state.remote_input = Some(tokio::time::Instant::now()));
        }
        let session = &self.tab.session;
        let mouse = |event: MouseEvent, click_count, modifiers| MouseEvent { click_count, modifiers, ..event };
        match input {
            RemoteInput::Move { at, modifiers } => match &mut self.hold {
                Some(hold) => drop(hold.drag_to(at, modifiers)),
                None => session.send_no_reply(mouse(at.moved(), 0, modifiers)),
            },
            RemoteInput::Press { at, button, clicks, modifiers } => {
                // A file dialog on a desktop that nobody sees could never be closed.
                self.tab
                    .sessions()
                    .iter()
                    .for_each(|session| session.send_no_reply(InterceptFileChooser { enabled: true }));
                self.hold = None;
                self.hold = (button == Button::Left).then(|| HeldButton::begin(&self.tab, at));
                session.send_no_reply(mouse(at.pressed(button), clicks, modifiers));
            }
            RemoteInput::Release { at, button, clicks, modifiers } => {
                let release = mouse(at.released(button), clicks, modifiers);
                match self.hold.take_if(|_| button == Button::Left) {
                    Some(hold) => return self.list_opened_by(hold.let_go(release)),
                    None => session.send_no_reply(release),
                }
            }
            RemoteInput::Wheel { at, by, modifiers } => {
                session.send_no_reply(MouseEvent {
                    r#type: "mouseWheel",
                    delta_x: Some(by.x),
                    delta_y: Some(by.y),
                    modifiers,
                    ..at.moved()
                });
            }
            RemoteInput::Key { down, key, code, key_code, text, modifiers } => {
                let r#type = if !down {
                    "keyUp"
                } else if text.is_empty() {
                    "rawKeyDown"
                } else {
                    "keyDown"
                };
                let may_open_list = down && matches!(key.as_str(), " " | "Enter" | "ArrowDown" | "ArrowUp" | "F4");
                let commands = if down { editing_commands(&key, modifiers) } else { Vec::new() };
                let sent = session.send(KeyEvent {
                    r#type,
                    key,
                    code,
                    text,
                    windows_virtual_key_code: key_code,
                    modifiers,
                    location: 0,
                    commands,
                });
                if may_open_list {
                    return self.list_opened_by(sent.map(drop).boxed());
                }
            }
            RemoteInput::Text { text } => session.send_no_reply(InsertText { text }),
            RemoteInput::Compose { text } => {
                let end = text.encode_utf16().count();
                session.send_no_reply(Compose { text, selection_start: end, selection_end: end });
            }
            RemoteInput::Choose { index } => {
                self.list_owner
                    .lock()
                    .take()
                    .into_iter()
                    .for_each(|world| drop(world.call::<()>("chooseInOpenedList", vec![value(index)])));
            }
        }
        std::future::ready(None).boxed()
    }

    fn list_opened_by(&self, input: BoxFuture<'static, ()>) -> BoxFuture<'static, Option<Vec<Choice>>> {
        let (tab, owner) = (self.tab.clone(), self.list_owner.clone());
        Box::pin(async move {
            input.await;
            let answers = tab.ask_all(|world| world.call::<Option<Choices>>("takeOpenedList", Vec::new())).await;
            let (world, choices) = answers.into_iter().find_map(|(world, choices)| Some((world, choices??)))?;
            *owner.lock() = Some(world);
            Some(choices.options)
        })
    }
}
