//! Reads native lists and chooses in them, and opens scripted ones.

use crate::error::{Error, Obstacle, Result};
use crate::input::keyboard::Keyboard;
use crate::input::mouse::{Click, Mouse};
use crate::input::pointer::{Pointer, Purpose};
use crate::page::api::{
    BlankSpotNear, ChooseOptions, CloseList, EnterField, ListOptions, PressMissed,
};
use crate::page::types::Choices;
use crate::tab::frames::Frames;
use marlin_snapshot::NodeKey;

#[derive(Clone, Copy)]
pub struct Lists<'t> {
    frames: &'t Frames,
    pointer: &'t Pointer,
}

impl<'t> Lists<'t> {
    pub(crate) fn new(frames: &'t Frames, pointer: &'t Pointer) -> Self {
        Self { frames, pointer }
    }

    /// The options of a native list, or `None` for any other element.
    pub async fn choices(self, node: NodeKey) -> Result<Option<Choices>> {
        let list = self.frames.resolve(node).await?;
        list.call(ListOptions { node: list.node() }).await
    }

    /// A native list's menu is outside the page, so the choice is made by script, with the events
    /// that a person's makes. Returns the list as the page left it, if it is still there.
    pub async fn choose(self, node: NodeKey, indexes: &[usize]) -> Result<Option<Choices>> {
        let select = self.frames.resolve(node).await?;
        // A person must be able to press it, though no press follows.
        self.pointer.aim(&select, Purpose::Press).await?;
        select.world.call_no_reply(PressMissed {});
        let choosing = select.call(ChooseOptions {
            select: select.node(),
            indexes: indexes.to_vec(),
        });
        match self.frames.unless_leaving(choosing).await {
            None | Some(Err(Error::Obstructed(..))) => Ok(None),
            Some(held) => held,
        }
    }

    pub async fn close_native_list(self, node: NodeKey) -> Result<()> {
        let select = self.frames.resolve(node).await?;
        select
            .call(CloseList {
                select: select.node(),
            })
            .await
    }

    /// Clicks on nothing, as a person does to close a list. Tells whether there was such a place.
    pub async fn press_beside(self, node: NodeKey) -> Result<bool> {
        let list = self.frames.resolve(node).await?;
        if self.frames.parent_world(&list.world).is_some() {
            return Ok(false);
        }
        let Some(point) = list.call(BlankSpotNear { list: list.node() }).await? else {
            return Ok(false);
        };
        Mouse::new(self.frames, self.pointer)
            .click_at(point, &Click::default())
            .await?;
        Ok(true)
    }

    /// Clicks a scripted dropdown. One whose field lies under its own label is opened from the
    /// keyboard.
    pub async fn open_list(self, node: NodeKey) -> Result<()> {
        let control = self.frames.resolve(node).await?;
        let located = self.pointer.aim_once(&control, None, Purpose::Point).await;
        let is_covered = matches!(located, Err(Error::Obstructed(_, Obstacle::Covered { .. })));
        if is_covered
            && control
                .call(EnterField {
                    node: Some(control.node()),
                })
                .await?
                .is_ok()
        {
            return Keyboard::new(self.frames).press_named("ArrowDown").await;
        }
        Mouse::new(self.frames, self.pointer)
            .click_handle(&control, &Click::default())
            .await
    }
}
