//! Finds what takes a text, at an element or at the focus, and has it typed there.

use crate::error::{Error, Obstacle, Result};
use crate::input::entry::{Entered, Entry, Place, Typed, is_date};
use crate::input::keyboard::Keyboard;
use crate::input::mouse::{Click, Mouse};
use crate::input::pointer::OBSTACLE_LIMIT;
use crate::input::surfaces::Keying;
use crate::input::typist::Typist;
use crate::input::writing::write_field;
use crate::page::api::{ClearField, EnterField, EnterSurface, MayOpenField, NextFrames};
use crate::page::types::{Field, Surface};
use crate::page::world::{Handle, World};
use crate::settle::activity::Activity;
use crate::tab::frames::Frames;
use marlin_snapshot::NodeKey;
use std::sync::Arc;
use tokio::time::Instant;

enum Taker {
    Field(Field),
    Surface(Surface),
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
        let entry = Entry {
            text,
            rich: None,
            place: if replace { Place::Whole } else { Place::End },
            keeps_focus: true,
        };
        Ok(self.type_at(node, entry).await?.typed)
    }

    pub async fn type_at(self, node: NodeKey, entry: Entry<'_>) -> Result<Entered> {
        let target = self.frames.resolve(node).await?;
        // A calendar that opens under the pointer may write the day there into its field.
        if is_date(entry.text) {
            self.mouse.rest_on(&target).await?;
        }
        let taker = match self.enter(&target).await {
            Ok(field) => Taker::Field(field),
            Err(error @ Error::Obstructed(_, Obstacle::NotField)) => {
                let node = Some(target.node());
                let surface = target.call(EnterSurface { node }).await?.ok_or(error)?;
                if surface.is_astray {
                    return Err(target.obstructed(Obstacle::Unfocusable));
                }
                Taker::Surface(surface)
            }
            Err(error) => return Err(error),
        };
        self.give(&target.world, Some(&target), taker, entry).await
    }

    pub async fn type_at_focus(self, entry: Entry<'_>) -> Result<Entered> {
        let Some(node) = self.keyboard.focus().await else {
            let world = self.frames.top_world().await;
            let surface = world.call(EnterSurface { node: None }).await?;
            let taker = Taker::Surface(surface.ok_or(Error::DocumentReplaced)?);
            return self.give(&world, None, taker, entry).await;
        };
        let focus = self.frames.resolve(node).await?;
        let taker = match focus.call(EnterField { node: None }).await? {
            Ok(field) => Taker::Field(field),
            Err(Obstacle::NotField) => {
                let surface = focus.call(EnterSurface { node: None }).await?;
                Taker::Surface(surface.ok_or_else(|| focus.obstructed(Obstacle::NotField))?)
            }
            Err(obstacle) => return Err(focus.obstructed(obstacle)),
        };
        self.give(&focus.world, None, taker, entry).await
    }

    async fn give(
        self,
        world: &Arc<World>,
        target: Option<&Handle>,
        taker: Taker,
        entry: Entry<'_>,
    ) -> Result<Entered> {
        let Self { frames, mouse, .. } = self;
        let typist = Typist { frames, world };
        let text = &entry.text.replace("\r\n", "\n").replace('\r', "\n");
        let entry = Entry { text, ..entry };
        let typing = async {
            match taker {
                Taker::Field(field) => Ok(write_field(typist, mouse, field, entry).await?.into()),
                Taker::Surface(surface) => {
                    Keying {
                        typist,
                        mouse,
                        target,
                        surface,
                        entry,
                    }
                    .run()
                    .await
                }
            }
        };
        match frames.unless_leaving(typing).await {
            None | Some(Err(Error::DocumentReplaced)) => Ok(Typed::FieldGone.into()),
            Some(entered) => entered,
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
}
