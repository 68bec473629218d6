//! Puts a text into a field or an editor, and reads the result back. Editors close brackets and
//! indent as keys come, but take a paste as it is.

use crate::error::Result;
use crate::input::entry::{Entry, Place, Typed, has_grown, judge, squeeze};
use crate::input::strokes::{insertions, strokes};
use crate::input::typist::Typist;
use crate::page::api::{CommitField, OfferAsPaste, ReadBack, ReadSelection, WrongFormats};
use crate::page::types::{Copied, Field, FieldKind};

/// One entry into the field that has the focus.
pub(super) struct Writing<'w> {
    pub typist: Typist<'w>,
    /// As it was before the entry.
    pub field: Field,
    pub entry: Entry<'w>,
}

impl Writing<'_> {
    pub async fn run(mut self) -> Result<Typed> {
        let Entry { text, place, .. } = self.entry;
        let kind = self.field.kind;
        self.place_caret().await?;
        if let Some((html, words)) = self.entry.rich
            && kind == FieldKind::Editor
            && !self.field.is_code
        {
            return self.write_rich(html, words).await;
        }
        // Only a whole text can be entered again, so keys get no chance to spoil a part.
        let is_at_risk = place != Place::Whole && text.contains(['(', '[', '{', '"', '`', '\n']);
        let is_verbatim = self.field.is_code
            || kind == FieldKind::Editor && text.contains('\n')
            || kind != FieldKind::Line && is_at_risk;
        if !is_verbatim {
            let is_code_box = (0..text.chars().count() as i64).contains(&self.field.room);
            self.typist
                .send_paced(&strokes(text, kind), is_code_box)
                .await?;
            if self.field.commits_on_leaving && self.entry.commits(&self.field) {
                self.typist
                    .world
                    .call(CommitField { with_tab: false })
                    .await?;
            }
            match self.verdict().await? {
                Typed::Wrong(_) if place == Place::Whole => self.clear().await?,
                // A date picker may rewrite its field at each key.
                Typed::Differs(Some(held)) if place == Place::Whole && has_grown(text, &held) => {
                    self.clear().await?
                }
                typed => return Ok(typed),
            }
        }
        self.insert_verbatim().await?;
        self.verdict().await
    }

    async fn place_caret(&mut self) -> Result<()> {
        let is_empty = self.field.kind != FieldKind::Relay && self.field.content.is_empty();
        match self.entry.place {
            _ if is_empty => {}
            Place::Caret => {}
            Place::Whole => self.clear().await?,
            Place::End if self.field.is_code => match self.copy_all().await? {
                Some(content) => self.field.content = content,
                None if self.field.kind == FieldKind::Relay => self.field.content.clear(),
                None => {}
            },
            Place::End => self.typist.press("Mod+End").await?,
        }
        Ok(())
    }

    async fn clear(&self) -> Result<()> {
        self.typist.press("Mod+a").await?;
        self.typist.press("Delete").await?;
        // A field may put its default back as soon as it is empty.
        if self.field.kind == FieldKind::Line {
            let held = self.typist.world.call(ReadBack {}).await?;
            if held.is_some_and(|held| held.contains(char::is_alphanumeric)) {
                self.typist.press("Mod+a").await?;
            }
        }
        Ok(())
    }

    /// The editor's own word on all that it holds. The caret is left at the end.
    async fn copy_all(&self) -> Result<Option<String>> {
        self.typist.press("Mod+a").await?;
        let copied = self.typist.world.call(ReadSelection {}).await?;
        self.typist.press("ArrowRight").await?;
        Ok(copied)
    }

    async fn paste(&self, text: &str, html: &str) -> Result<bool> {
        let content = Copied {
            text: text.to_owned(),
            html: html.to_owned(),
        };
        let is_taken = self.typist.world.call(OfferAsPaste { content }).await?;
        // A paste that script makes brings no trusted event that would tell of the edit.
        if is_taken {
            self.typist.world.set_edited(true);
        }
        Ok(is_taken)
    }

    async fn insert_verbatim(&self) -> Result<()> {
        let (text, kind) = (self.entry.text, self.field.kind);
        if text.is_empty() || kind != FieldKind::Lines && self.paste(text, "").await? {
            return Ok(());
        }
        self.typist.send_paced(&insertions(text, kind), true).await
    }

    async fn verdict(&self) -> Result<Typed> {
        let Entry { text, place, .. } = self.entry;
        let Some(shown) = self.typist.world.call(ReadBack {}).await? else {
            return Ok(Typed::FieldGone);
        };
        let typed = match self.field.kind {
            FieldKind::Relay => Typed::Unreadable,
            _ => judge(&self.field, text, place, shown),
        };
        // Asking the editor would move its caret.
        if typed == Typed::AsGiven || !self.field.is_code || place == Place::Caret {
            // Lines that a code editor does not draw are missing from what was compared.
            let is_unsure = self.field.is_code && typed != Typed::AsGiven;
            return Ok(if is_unsure { Typed::Unreadable } else { typed });
        }
        Ok(match self.copy_all().await? {
            Some(held) => judge(&self.field, text, place, held),
            None => typed,
        })
    }

    async fn write_rich(&self, html: &str, words: &str) -> Result<Typed> {
        let world = self.typist.world;
        let is_whole = self.entry.place == Place::Whole;
        let wrong_formats = |html: &str| {
            world.call(WrongFormats {
                html: html.to_owned(),
                is_whole,
            })
        };
        // An emptied heading or list is still one, and this is how a person ends it.
        if is_whole && !wrong_formats("").await?.is_empty() {
            self.typist.press("Backspace").await?;
        }
        self.paste(words, html).await?;
        let Some(held) = world.call(ReadBack {}).await? else {
            return Ok(Typed::FieldGone);
        };
        let is_there = match self.entry.place {
            Place::Whole => squeeze(&held) == squeeze(words),
            _ => held != self.field.content && squeeze(&held).contains(&squeeze(words)),
        };
        if !is_there {
            return Ok(judge(&self.field, words, self.entry.place, held));
        }
        let wrong = wrong_formats(html).await?;
        Ok(match wrong.is_empty() {
            true => Typed::AsGiven,
            false => Typed::Unformatted(wrong),
        })
    }
}
