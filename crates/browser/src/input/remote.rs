//! A person's input from a distance, passed on event by event.

use crate::input::drag::HeldButton;
use crate::input::keys::editing_commands;
use crate::input::mouse_events::{Button, moved, pressed, released, wheel};
use crate::page::api::{ChooseInOpenedList, TakeOpenedList};
use crate::page::types::{Choice, Point};
use crate::page::world::World;
use crate::tab::Tab;
use futures_util::future::{BoxFuture, FutureExt};
use marlin_cdp::commands::{Compose, InsertText, InterceptFileChooser, KeyEvent, MouseEvent};
use parking_lot::Mutex;
use serde::Deserialize;
use std::sync::Arc;

/// Points are in CSS pixels, and modifiers are the protocol's mask.
#[derive(Debug, Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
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
    held: Option<HeldButton>,
    /// The document of the native list that was last opened.
    list_owner: Arc<Mutex<Option<Arc<World>>>>,
}

impl Remote {
    pub fn new(tab: Arc<Tab>) -> Self {
        Self {
            tab,
            held: None,
            list_owner: Arc::default(),
        }
    }

    /// Sends the input at once. A native list opens outside the page, where the video does not show
    /// it, so the future gives the options of one that the input opened.
    pub fn send(&mut self, input: RemoteInput) -> BoxFuture<'static, Option<Vec<Choice>>> {
        if !matches!(input, RemoteInput::Move { .. }) {
            self.tab.activity().note_remote_input();
        }
        let session = self.tab.frames().session();
        match input {
            RemoteInput::Move { at, modifiers } => match &mut self.held {
                Some(held) => drop(held.drag_to(at, modifiers)),
                None => session.send_no_reply(MouseEvent {
                    modifiers,
                    ..moved(at)
                }),
            },
            RemoteInput::Press {
                at,
                button,
                clicks,
                modifiers,
            } => {
                // A file dialog on a desktop that nobody sees could never be closed.
                for session in self.tab.frames().sessions() {
                    session.send_no_reply(InterceptFileChooser { enabled: true });
                }
                // A button that is still down must be let go before the next drag begins.
                self.held = None;
                if button == Button::Left {
                    self.held = Some(HeldButton::begin(self.tab.drags(), at));
                }
                session.send_no_reply(MouseEvent {
                    click_count: clicks,
                    modifiers,
                    ..pressed(at, button)
                });
            }
            RemoteInput::Release {
                at,
                button,
                clicks,
                modifiers,
            } => {
                let release = MouseEvent {
                    click_count: clicks,
                    modifiers,
                    ..released(at, button)
                };
                if button == Button::Left
                    && let Some(held) = self.held.take()
                {
                    return self.list_opened_by(held.let_go(release));
                }
                session.send_no_reply(release);
            }
            RemoteInput::Wheel { at, by, modifiers } => session.send_no_reply(MouseEvent {
                modifiers,
                ..wheel(at, by)
            }),
            RemoteInput::Key {
                down,
                key,
                code,
                key_code,
                text,
                modifiers,
            } => {
                let r#type = match down {
                    true if text.is_empty() => "rawKeyDown",
                    true => "keyDown",
                    false => "keyUp",
                };
                let may_open_list =
                    down && matches!(key.as_str(), " " | "Enter" | "ArrowDown" | "ArrowUp" | "F4");
                let commands = if down {
                    editing_commands(&key, modifiers)
                } else {
                    Vec::new()
                };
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
                session.send_no_reply(Compose {
                    text,
                    selection_start: end,
                    selection_end: end,
                });
            }
            RemoteInput::Choose { index } => {
                if let Some(world) = self.list_owner.lock().take() {
                    world.call_no_reply(ChooseInOpenedList { index });
                }
            }
        }
        std::future::ready(None).boxed()
    }

    fn list_opened_by(
        &self,
        input: BoxFuture<'static, ()>,
    ) -> BoxFuture<'static, Option<Vec<Choice>>> {
        let tab = self.tab.clone();
        let list_owner = self.list_owner.clone();
        Box::pin(async move {
            input.await;
            for (world, answer) in tab.frames().ask_all(|_| TakeOpenedList {}).await {
                if let Some(choices) = answer.flatten() {
                    *list_owner.lock() = Some(world);
                    return Some(choices.options);
                }
            }
            None
        })
    }
}
