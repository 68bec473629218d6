//! Types into fields and editors, and reads the result back.

use crate::error::{Error, Obstacle, Result};
use crate::input::dispatch::await_answers;
use crate::input::keyboard::Keyboard;
use crate::input::keys::Chord;
use crate::input::mouse::{Click, Mouse};
use crate::input::pointer::OBSTACLE_LIMIT;
use crate::input::strokes::{Stroke, strokes};
use crate::page::api::{
    AwaitBriefTimers, ClearField, EnterField, FieldIsSlow, MayOpenField, NextFrames, OfferAsPaste,
    ReadBack, SetPicked,
};
use crate::page::types::{Field, FieldKind};
use crate::page::world::{Handle, World};
use crate::settle::activity::Activity;
use crate::tab::frames::Frames;
use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};
use marlin_cdp::Command;
use marlin_cdp::commands::{InsertText, KeyEvent};
use marlin_snapshot::NodeKey;
use tokio::time::Instant;

#[derive(Debug, PartialEq)]
pub enum Typed {
    AsGiven,
    /// The field holds something else. A password's content is not given.
    Differs(Option<String>),
    /// The field is as it was, though it should have changed.
    Ignored,
    /// The field went away, as when the last digit of a code submits it.
    FieldGone,
    /// The editor draws its text itself, and only the page shows the result.
    Unreadable,
}

#[derive(Clone, Copy)]
pub struct Fields<'t> {
    frames: &'t Frames,
    activity: &'t Activity,
    mouse: Mouse<'t>,
    keyboard: Keyboard<'t>,
}

impl<'t> Fields<'t> {
    pub(crate) fn new(frames: &'t Frames, activity: &'t Activity, mouse: Mouse<'t>) -> Self {
        Self {
            frames,
            activity,
            mouse,
            keyboard: Keyboard::new(frames),
        }
    }

    pub async fn type_text(self, node: NodeKey, text: &str, replace: bool) -> Result<Typed> {
        let target = self.frames.resolve(node).await?;
        let world = &target.world;
        let field = self.enter(&target).await?;
        let mut text = text.replace("\r\n", "\n");
        if field.kind == FieldKind::Line {
            // A line break would submit the field's form.
            text = text.trim_end_matches('\n').replace(['\n', '\r'], " ");
        }
        let typing = async {
            match field.kind {
                FieldKind::Picked => set_picked(world, &text).await?,
                FieldKind::Slider => self.slide(world, &text).await?,
                _ => self.write(world, &field, &text, replace).await?,
            }
            world.call(ReadBack {}).await
        };
        match self.frames.unless_leaving(typing).await {
            None | Some(Ok(None) | Err(Error::DocumentReplaced)) => Ok(Typed::FieldGone),
            Some(Ok(Some(content))) => Ok(compare(&field, &text, replace, content)),
            Some(Err(error)) => Err(error),
        }
    }

    pub async fn clear_field(self, node: NodeKey) -> Result<()> {
        let field = self.frames.resolve(node).await?;
        field
            .call(ClearField {
                field: field.node(),
            })
            .await
    }

    /// Gives the focus to the field in or around the target.
    pub(super) async fn enter(self, target: &Handle) -> Result<Field> {
        self.activity
            .while_aiming(self.enter_when_ready(target))
            .await
    }

    async fn enter_when_ready(self, target: &Handle) -> Result<Field> {
        let limit = Instant::now() + OBSTACLE_LIMIT;
        let mut may_click = true;
        loop {
            let mut entered = target
                .call(EnterField {
                    node: Some(target.node()),
                })
                .await?;
            // Some widgets make or unlock their field when they are clicked.
            if may_click
                && matches!(
                    entered,
                    Err(Obstacle::NotField | Obstacle::Unfocusable | Obstacle::Readonly)
                )
            {
                may_click = false;
                if let Some(opened) = self.open_by_click(target).await? {
                    entered = Ok(opened);
                }
            }
            match entered {
                Err(Obstacle::Disabled | Obstacle::Covered { lasting: false, .. })
                    if Instant::now() < limit =>
                {
                    target.world.call(NextFrames { count: 2 }).await?;
                }
                other => return other.map_err(|obstacle| target.obstructed(obstacle)),
            }
        }
    }

    async fn open_by_click(self, target: &Handle) -> Result<Option<Field>> {
        if !target
            .call(MayOpenField {
                node: target.node(),
            })
            .await?
        {
            return Ok(None);
        }
        self.mouse.click_handle(target, &Click::default()).await?;
        target.world.call(NextFrames { count: 1 }).await?;
        Ok(target.world.call(EnterField { node: None }).await?.ok())
    }

    async fn write(self, world: &World, field: &Field, text: &str, replace: bool) -> Result<()> {
        let content = if field.kind == FieldKind::Editor {
            field.content.trim()
        } else {
            &field.content
        };
        if !content.is_empty() || field.kind == FieldKind::Relay {
            let keys: &[&str] = if replace {
                &["Mod+a", "Delete"]
            } else {
                &["Mod+End"]
            };
            for key in keys {
                self.keyboard.press_named(key).await?;
                world.call(AwaitBriefTimers {}).await?;
            }
        }
        let has_breaks = field.kind == FieldKind::Editor && text.contains('\n');
        if has_breaks
            && world
                .call(OfferAsPaste {
                    text: text.to_owned(),
                })
                .await?
        {
            return Ok(());
        }
        let strokes = strokes(text, field.kind);
        let is_code_box = (0..text.chars().count() as i64).contains(&field.room);
        let mut rest = strokes.as_slice();
        // Keys go one at a time for as long as the field needs time for them, and then all at once.
        while let [stroke, after @ ..] = rest {
            await_answers(self.frames, self.send_stroke(stroke)).await?;
            rest = after;
            let is_slow = rest.is_empty() || world.call(FieldIsSlow {}).await?;
            if !is_slow && !is_code_box && !has_breaks {
                break;
            }
        }
        await_answers(
            self.frames,
            rest.iter().flat_map(|stroke| self.send_stroke(stroke)),
        )
        .await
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

    /// Moves a scripted slider with its arrow keys, to the value or as near as its steps allow.
    async fn slide(self, world: &World, text: &str) -> Result<()> {
        let wanted: f64 = text
            .trim()
            .parse()
            .map_err(|_| Error::Format("range".into()))?;
        let Some(mut now) = read_number(world).await? else {
            return Ok(());
        };
        while now != wanted {
            let forward = if wanted > now {
                "ArrowRight"
            } else {
                "ArrowLeft"
            };
            let back = if wanted > now {
                "ArrowLeft"
            } else {
                "ArrowRight"
            };
            self.keyboard.press_named(forward).await?;
            match read_number(world).await? {
                Some(next) if (next - wanted).abs() < (now - wanted).abs() => now = next,
                Some(next) if next != now => return self.keyboard.press_named(back).await,
                _ => break,
            }
        }
        Ok(())
    }
}

async fn set_picked(world: &World, text: &str) -> Result<()> {
    match world
        .call(SetPicked {
            text: text.trim().to_owned(),
        })
        .await?
    {
        Some(field_type) => Err(Error::Format(field_type)),
        None => Ok(()),
    }
}

async fn read_number(world: &World) -> Result<Option<f64>> {
    Ok(world
        .call(ReadBack {})
        .await?
        .and_then(|content| content.parse().ok()))
}

/// Judges what a field holds after a text was typed into it. `field` is from before that.
fn compare(field: &Field, text: &str, replace: bool, content: String) -> Typed {
    let is_replaced = replace || matches!(field.kind, FieldKind::Picked | FieldKind::Slider);
    let wanted = if is_replaced {
        text.to_owned()
    } else {
        format!("{}{text}", field.content)
    };
    let squeeze = |text: &str| {
        text.replace(
            |character: char| character.is_whitespace() || character == '\u{feff}',
            "",
        )
    };
    match field.kind {
        FieldKind::Relay => Typed::Unreadable,
        _ if content == wanted => Typed::AsGiven,
        // Editors and pickers have their own ways with spaces and letter case.
        FieldKind::Editor if squeeze(&content) == squeeze(&wanted) => Typed::AsGiven,
        FieldKind::Picked if content.eq_ignore_ascii_case(wanted.trim()) => Typed::AsGiven,
        _ if content == field.content && (!replace || content.is_empty()) => Typed::Ignored,
        _ if field.is_password => Typed::Differs(None),
        _ => Typed::Differs(Some(content)),
    }
}
