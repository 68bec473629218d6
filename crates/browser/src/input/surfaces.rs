//! Types on what is no field: a canvas, the cell of a grid, or the page itself. Many of those open
//! a field when they are asked in the right way.

use crate::error::Result;
use crate::input::entry::{Entered, Entry, Mismatch, Place, Strictness, Typed, squeeze};
use crate::input::mouse::{Click, Mouse};
use crate::input::strokes::keys;
use crate::input::typist::Typist;
use crate::input::writing::write_field;
use crate::page::api::{CellText, EnterField, FieldOpens, NextFrames};
use crate::page::types::{Field, FieldKind, Surface, SurfaceKind};
use crate::page::world::Handle;

/// How many frames a field gets to open after a click or a key, and after the last way of asking a
/// cell for one. A grid may have to load its editor first.
const OPENING_FRAMES: u8 = 2;
const LOADING_FRAMES: u8 = 40;

pub(super) struct Keying<'k> {
    pub typist: Typist<'k>,
    pub mouse: Mouse<'k>,
    /// `None` for the focus.
    pub target: Option<&'k Handle>,
    pub surface: Surface,
    pub entry: Entry<'k>,
}

impl Keying<'_> {
    pub async fn run(mut self) -> Result<Entered> {
        let is_cell = self.surface.kind == SurfaceKind::Cell;
        // A cell has no caret, and what a person types on one replaces its text.
        if is_cell && self.entry.place == Place::Caret {
            self.entry.place = Place::Whole;
        }
        let before = self.typist.world.call(CellText {}).await?;
        if let Some(field) = self.open().await? {
            return self.write(field, self.entry, before).await;
        }
        let text = self.entry.text;
        let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
        self.typist.send_all(&keys(first)).await?;
        let frames = if is_cell {
            LOADING_FRAMES
        } else {
            OPENING_FRAMES
        };
        if let Some(field) = self.opened_field(frames).await? {
            let is_fresh = field.content.is_empty() || field.content == first;
            let entry = match self.entry.place {
                Place::Whole if is_cell => self.entry,
                _ if is_fresh => Entry {
                    place: Place::Whole,
                    ..self.entry
                },
                // The key has gone into a text that was there before.
                _ => Entry {
                    text: rest,
                    rich: None,
                    place: Place::Caret,
                    ..self.entry
                },
            };
            return self.write(field, entry, before).await;
        }
        if !is_cell {
            self.typist.send_all(&keys(rest)).await?;
            return Ok(match self.surface.kind {
                SurfaceKind::Drawn => Typed::Unreadable.into(),
                _ => Typed::Unclaimed.into(),
            });
        }
        // A cell that let one key pass is not for text, and more keys could be the page's
        // shortcuts.
        let now = self.typist.world.call(CellText {}).await?;
        if now != before || now.as_deref().map(str::trim) == Some(first) {
            self.typist.send_all(&keys(rest)).await?;
        }
        Ok(self.judge_cell(before).await?.into())
    }

    /// Brings the keys to the surface, and asks a cell for its editor in the ways that grids know.
    async fn open(&self) -> Result<Option<Field>> {
        let reachable = self.target.filter(|_| self.surface.has_box);
        if let Some(target) = reachable
            && !self.surface.has_keys
        {
            self.mouse.click_handle(target, &Click::default()).await?;
        }
        let opened = self.opened_field(OPENING_FRAMES).await?;
        if opened.is_some() || self.surface.kind != SurfaceKind::Cell {
            return Ok(opened);
        }
        self.typist.press("F2").await?;
        let opened = self.opened_field(OPENING_FRAMES).await?;
        let Some(target) = reachable.filter(|_| opened.is_none()) else {
            return Ok(opened);
        };
        let twice = Click {
            double: true,
            ..Click::default()
        };
        self.mouse.click_handle(target, &twice).await?;
        self.opened_field(OPENING_FRAMES).await
    }

    async fn opened_field(&self, frames: u8) -> Result<Option<Field>> {
        let world = self.typist.world;
        if !world.call(FieldOpens { frames }).await? {
            return Ok(None);
        }
        Ok(world.call(EnterField { node: None }).await?.ok())
    }

    /// A cell has its text only once its editor is closed.
    async fn write(
        &self,
        field: Field,
        entry: Entry<'_>,
        before: Option<String>,
    ) -> Result<Entered> {
        let is_line = field.kind == FieldKind::Line;
        let typed = write_field(self.typist, self.mouse, field, entry).await?;
        let is_taken = typed == Typed::AsGiven || is_line && matches!(typed, Typed::Differs(_));
        if self.surface.kind != SurfaceKind::Cell && typed == Typed::AsGiven {
            return Ok(Typed::InOpenedField.into());
        }
        if self.surface.kind != SurfaceKind::Cell || !is_taken {
            return Ok(typed.into());
        }
        self.typist.press("Enter").await?;
        Ok(Entered {
            typed: self.judge_cell(before).await?,
            is_submitted: true,
        })
    }

    async fn judge_cell(&self, before: Option<String>) -> Result<Typed> {
        let world = self.typist.world;
        let wanted = match (&before, self.entry.place) {
            (Some(before), Place::End) => format!("{before}{}", self.entry.text),
            _ => self.entry.text.to_owned(),
        };
        let is_right = |held: &str| squeeze(held) == squeeze(&wanted);
        let mut held = world.call(CellText {}).await?;
        for _ in 0..LOADING_FRAMES {
            if held
                .as_deref()
                .is_some_and(|text| is_right(text) || held != before)
            {
                break;
            }
            world.call(NextFrames { count: 1 }).await?;
            held = world.call(CellText {}).await?;
        }
        Ok(match held {
            None => Typed::Unreadable,
            Some(held) if is_right(&held) => Typed::InCell,
            Some(held) if Some(&held) == before.as_ref() => {
                Typed::Wrong(Mismatch::new(held, wanted, Strictness::Prose))
            }
            held => Typed::Differs(held),
        })
    }
}
