//! Gives the field that has been entered its text, in the way that its kind needs.

use crate::error::{Error, Result};
use crate::input::editors::Writing;
use crate::input::entry::{Entry, Place, Typed, judge};
use crate::input::mouse::Mouse;
use crate::input::sliders::Slide;
use crate::input::strokes::strokes;
use crate::input::typist::Typist;
use crate::page::api::{CommitField, ReadBack, SetPicked};
use crate::page::types::{Field, FieldKind};

pub(super) async fn write_field(
    typist: Typist<'_>,
    mouse: Mouse<'_>,
    field: Field,
    entry: Entry<'_>,
) -> Result<Typed> {
    match field.kind {
        FieldKind::Range | FieldKind::Slider | FieldKind::Stepper => {
            Slide::run(typist, mouse, &field, entry.text).await
        }
        FieldKind::Picked => pick(typist, &field, entry).await,
        FieldKind::Terminal => {
            typist.send_all(&strokes(entry.text, field.kind)).await?;
            Ok(Typed::Unreadable)
        }
        FieldKind::Line => write_line(typist, mouse, field, entry).await,
        FieldKind::Lines | FieldKind::Editor | FieldKind::Relay => {
            Writing {
                typist,
                field,
                entry,
            }
            .run()
            .await
        }
    }
}

async fn write_line(
    typist: Typist<'_>,
    mouse: Mouse<'_>,
    field: Field,
    entry: Entry<'_>,
) -> Result<Typed> {
    // A line break would submit the field's form.
    let text = &entry.text.trim_end_matches('\n').replace('\n', " ");
    let writing = Writing {
        typist,
        field: field.clone(),
        entry: Entry { text, ..entry },
    };
    match writing.run().await? {
        Typed::Differs(Some(held))
            if field.steps && held == field.content && text.trim().parse::<f64>().is_ok() =>
        {
            let stepper = Field {
                kind: FieldKind::Stepper,
                ..field
            };
            Slide::run(typist, mouse, &stepper, text).await
        }
        Typed::Differs(_) | Typed::Ignored if field.is_unseen && !field.is_password => {
            Ok(Typed::Unreadable)
        }
        Typed::AsGiven if !field.commits_on_leaving && entry.commits(&field) => {
            typist.world.call(CommitField { with_tab: true }).await?;
            Ok(match typist.world.call(ReadBack {}).await? {
                Some(held) if held != *text => Typed::Differs(Some(held)),
                _ => Typed::AsGiven,
            })
        }
        typed => Ok(typed),
    }
}

/// The browser's picker is outside the page, and changes the field with these same events.
async fn pick(typist: Typist<'_>, field: &Field, entry: Entry<'_>) -> Result<Typed> {
    let world = typist.world;
    let text = entry.text.trim().to_owned();
    if let Some(field_type) = world.call(SetPicked { text }).await? {
        return Err(Error::Format(field_type));
    }
    // Some forms look at a field only when a key comes up.
    typist.press("Shift").await?;
    if entry.commits(field) {
        world.call(CommitField { with_tab: false }).await?;
    }
    Ok(match world.call(ReadBack {}).await? {
        Some(held) => judge(field, entry.text, Place::Whole, held),
        None => Typed::FieldGone,
    })
}
