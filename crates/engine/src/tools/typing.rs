//! The keyboard.

use super::choose::choose;
use super::markdown::RichText;
use super::prelude::*;
use super::typed::{enter, has_dropped};
use crate::agents::Clipboard;
use crate::wallets::Reach;
use marlin_browser::{Aimed, Chord, Entry, Place, Typed};

const MOST_FIELDS: usize = 200;

/// Replace the text in a field, editor or cell. Also sets dates (2027-01-31) and sliders. No ref types at the focus.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Type {
    r#ref: Option<Ref>,
    text: Text,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    /// false appends
    clear: Option<bool>,
    format: Option<Format>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Markdown,
}

impl Tool for Type {
    const NAME: &str = "type";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(if self.submit || self.r#ref.is_none() {
            Intent::Input
        } else {
            Intent::Type
        })
    }

    fn reach(&self) -> Reach {
        Reach {
            aimed: self.r#ref.is_none().then_some(Aimed::Focus),
            is_press: false,
        }
    }
}

impl InputTool for Type {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let rich = self
            .format
            .map(|Format::Markdown| RichText::of(&self.text.0));
        let entry = Entry {
            text: &self.text.0,
            rich: rich.as_ref().map(|rich| (&*rich.html, &*rich.words)),
            place: match (self.r#ref, self.clear) {
                (_, Some(true)) | (Some(_), None) => Place::Whole,
                (Some(_), Some(false)) => Place::End,
                (None, _) => Place::Caret,
            },
            keeps_focus: false,
        };
        let (entered, show) = enter(cx, self.r#ref, entry, self.submit).await?;
        if self.submit && !entered.is_submitted && entered.typed != Typed::FieldGone {
            cx.tab.keyboard().press_named("Enter").await?;
        }
        Ok(show)
    }

    fn has_edited(&self, tab: &marlin_browser::Tab) -> bool {
        tab.frames().has_unsaved_input()
    }
}

/// Set several text fields, dropdowns and checkboxes ("true" or "false") in order.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct FillForm {
    fields: Vec<Field>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Field {
    r#ref: Ref,
    value: Text,
}

impl Tool for FillForm {
    const NAME: &str = "fill_form";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.fields.iter().map(|field| field.r#ref).collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        let is_usable = (1..=MOST_FIELDS).contains(&self.fields.len());
        is_usable.then_some(Intent::Input).ok_or_else(|| {
            Failure::argument(format!("fields must have 1 to {MOST_FIELDS} entries"))
        })
    }
}

impl InputTool for FillForm {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        // Checked first, so that a wrong value does not leave the form half filled.
        let switches = self
            .fields
            .iter()
            .map(|field| field.as_switch(cx))
            .collect::<Result<Vec<_>>>()?;
        for (done, (field, switch)) in self.fields.iter().zip(switches).enumerate() {
            // The line stays if a failure or a dialog ends the call here.
            cx.reply.set_progress(Some(format!(
                "Stopped at {}, after {done} of {} fields",
                field.r#ref,
                self.fields.len()
            )));
            field.fill(cx, switch).await?;
        }
        cx.reply.set_progress(None);
        if let [earlier @ .., _] = &self.fields[..]
            && !earlier.is_empty()
        {
            let page = cx.observer.look(cx.tab).await?;
            let is_lost = |field: &&Field| {
                let line = cx.targets.line(field.r#ref);
                has_dropped(&field.value.0, &line, cx.targets.page(), &page)
            };
            if let Some(field) = earlier.iter().find(is_lost) {
                return Err(Failure::NotAsTyped(format!(
                    "{} took its text, but is empty again now that the later fields are filled",
                    field.r#ref
                )));
            }
        }
        Ok(Show::Changes)
    }

    fn has_edited(&self, _: &marlin_browser::Tab) -> bool {
        true
    }
}

impl Field {
    /// The wanted state, if the control is one that is on or off.
    fn as_switch(&self, cx: &InputContext<'_>) -> Result<Option<bool>> {
        if !cx.targets.line(self.r#ref).is_switch() {
            return Ok(None);
        }
        let state = marlin_snapshot::text::switch_state(&self.value.0);
        state.map(Some).ok_or_else(|| {
            Failure::argument(format!(
                "{} is on or off, so its value is \"true\" or \"false\"",
                self.r#ref
            ))
        })
    }

    async fn fill(&self, cx: &mut InputContext<'_>, switch: Option<bool>) -> Result<()> {
        let tab = cx.tab;
        let reference = self.r#ref;
        let line = cx.targets.line(reference);
        if let Some(wanted) = switch {
            // Twice, because a half-checked box takes two clicks to clear.
            for clicks in 0.. {
                let page = cx.observer.look(tab).await?;
                match page.lines_of(line.node).next() {
                    Some((_, now)) if now.is("checked") == wanted && !now.is("mixed") => break,
                    None if clicks > 0 => break,
                    _ if clicks == 1 + usize::from(line.is("mixed")) => {
                        return Err(Failure::NotAccepted {
                            reference,
                            state: format!("is {}", if wanted { "off" } else { "on" }),
                        });
                    }
                    _ => tab.mouse().click(line.node, &Default::default()).await?,
                }
                cx.action.settle_step().await?;
            }
            return Ok(());
        }
        if matches!(line.meaning.role, "combobox" | "listbox") {
            match choose(cx, reference, std::slice::from_ref(&self.value)).await {
                // A field with suggestions also takes text of one's own.
                Err(Failure::NoOption { .. }) if line.takes_text => {}
                chosen => return chosen,
            }
        }
        let entry = Entry {
            text: &self.value.0,
            rich: None,
            place: Place::Whole,
            keeps_focus: false,
        };
        enter(cx, Some(reference), entry, false).await.map(drop)
    }
}

/// Press a key in the focused element, such as Enter, Escape or Control+a.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Press {
    key: Text,
}

impl Tool for Press {
    const NAME: &str = "press";
    const EFFECT: Effect = Effect::Acts;
    type Uses = Arc<Clipboard>;

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(if self.key.0.parse::<Chord>()?.only_moves() {
            Intent::Browse
        } else {
            Intent::Input
        })
    }

    fn reach(&self) -> Reach {
        Reach {
            aimed: Some(Aimed::Focus),
            is_press: self
                .key
                .0
                .parse::<Chord>()
                .is_ok_and(|chord| chord.activates()),
        }
    }
}

impl InputTool for Press {
    async fn run(&mut self, cx: &mut InputContext<'_>, clipboard: Self::Uses) -> Result<Show> {
        let tab = cx.tab;
        let before = tab.keyboard().focus().await;
        let chord: Chord = self.key.0.parse()?;

        if chord.pastes() {
            let copied = clipboard.content(cx.principal.agent());
            match copied {
                Some(copied) => tab.keyboard().paste(&chord, &copied).await?,
                None => cx
                    .reply
                    .say("You have copied nothing, so nothing was pasted; the owner's clipboard is closed to tools"),
            }
        } else {
            tab.keyboard().press(&chord).await?;
        }
        if let Some(node) = tab
            .keyboard()
            .focus()
            .await
            .filter(|&node| Some(node) != before)
        {
            let page = cx.observer.look(tab).await?;
            if let Some((_, line)) = page.lines_of(node).next() {
                let number = cx.observer.with_refs(tab, |refs| refs(line));
                cx.reply
                    .say(format!("The focus is on [e{number}] {}", line.meaning));
            }
        }
        Ok(Show::Changes)
    }
}
