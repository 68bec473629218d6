//! The keyboard.

use super::choose::choose;
use super::prelude::*;
use crate::wallets::Reach;
use marlin_browser::{Aimed, Chord, Typed};

const MOST_FIELDS: usize = 200;

/// Replace the text in a field or editor. Also sets dates (2027-01-31) and sliders.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Type {
    r#ref: Ref,
    text: Text,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    /// false appends
    clear: Option<bool>,
}

impl Tool for Type {
    const NAME: &str = "type";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Act;

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(if self.submit { Intent::Input } else { Intent::Type })
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let typed = type_into(grant, self.r#ref, &self.text.0, self.clear.unwrap_or(true)).await?;
        match typed {
            Typed::Ignored | Typed::Differs(None) if self.submit => {
                return Err(Failure::NotAccepted { reference: self.r#ref, state: "nothing was submitted".into() });
            }
            Typed::FieldGone => {}
            _ if self.submit => grant.tab().keyboard().press_named("Enter").await?,
            _ => {}
        }
        Ok(Show::Changes)
    }
}

/// Types, and says so if the field then holds something else.
async fn type_into(grant: &mut Grant<'_, '_>, reference: Ref, text: &str, replace: bool) -> Result<Typed> {
    let typed = grant.tab().fields().type_text(grant.node(reference), text, replace).await?;
    let remark = match &typed {
        Typed::AsGiven => return Ok(typed),
        Typed::Differs(Some(content)) => {
            format!("holds {}, which differs from what was typed", grant.call.quote(content, 200))
        }
        Typed::Differs(None) => "holds something that differs from what was typed".into(),
        Typed::Ignored => "does not hold what was typed: its content is as before".into(),
        Typed::Unreadable => "passes its keys to an editor, so check the text on the page".into(),
        Typed::FieldGone => "went away during the typing, so it was not read back or submitted".into(),
    };
    grant.call.say(format!("Field {reference} {remark}"));
    Ok(typed)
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
    const SCOPE: Scope = Scope::Act;

    fn refs(&self) -> Vec<Ref> {
        self.fields.iter().map(|field| field.r#ref).collect()
    }

    fn intent(&self, _: &Caller) -> Result<Intent> {
        let is_usable = (1..=MOST_FIELDS).contains(&self.fields.len());
        is_usable
            .then_some(Intent::Input)
            .ok_or_else(|| Failure::argument(format!("fields must have 1 to {MOST_FIELDS} entries")))
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        // Checked first, so that a wrong value does not leave the form half filled.
        let switches = self.fields.iter().map(|field| field.as_switch(grant)).collect::<Result<Vec<_>>>()?;
        for (done, (field, switch)) in self.fields.iter().zip(switches).enumerate() {
            // The line stays if a failure or a dialog ends the call here.
            let progress = format!("Stopped at {}, after {done} of {} fields\n", field.r#ref, self.fields.len());
            grant.call.text.insert_str(0, &progress);
            field.fill(grant, switch).await?;
            grant.call.text.drain(..progress.len());
        }
        Ok(Show::Changes)
    }
}

impl Field {
    /// The wanted state, if the control is one that is on or off.
    fn as_switch(&self, grant: &Grant) -> Result<Option<bool>> {
        if !grant.line(self.r#ref).is_switch() {
            return Ok(None);
        }
        match self.value.0.trim().to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "checked" | "1" => Ok(Some(true)),
            "false" | "off" | "no" | "unchecked" | "0" => Ok(Some(false)),
            _ => Err(Failure::argument(format!("{} is on or off, so its value is \"true\" or \"false\"", self.r#ref))),
        }
    }

    async fn fill(&self, grant: &mut Grant<'_, '_>, switch: Option<bool>) -> Result<()> {
        let (tab, line, reference) = (grant.tab(), grant.line(self.r#ref), self.r#ref);
        if let Some(wanted) = switch {
            // Twice, because a half-checked box takes two clicks to clear.
            for clicks in 0.. {
                let page = grant.call.look(tab).await?;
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
                grant.action().settle_step().await?;
            }
            return Ok(());
        }
        if matches!(line.meaning.role, "combobox" | "listbox") {
            match choose(grant, reference, std::slice::from_ref(&self.value)).await {
                // A field with suggestions also takes text of one's own.
                Err(Failure::NoOption { .. }) if line.takes_text => {}
                chosen => return chosen,
            }
        }
        type_into(grant, reference, &self.value.0, true).await.map(drop)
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
    const SCOPE: Scope = Scope::Act;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(if self.key.0.parse::<Chord>()?.only_moves() { Intent::Browse } else { Intent::Input })
    }

    fn reach(&self) -> Reach {
        Reach { aimed: Some(Aimed::Focus), is_press: self.key.0.parse::<Chord>().is_ok_and(|chord| chord.activates()) }
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.tab();
        let before = tab.keyboard().focus().await;
        let chord: Chord = self.key.0.parse()?;
        if !chord.only_moves() && grant.call.focus_holds_secret(tab).await {
            return Err(marlin_policy::Refusal::PartOfSecret.into());
        }
        if chord.pastes() {
            let copied = grant.call.agents().agent(grant.call.agent()).clipboard.clone();
            match copied {
                Some(copied) => tab.keyboard().paste(&chord, &copied).await?,
                None => grant
                    .call
                    .say("You have copied nothing, so nothing was pasted; the owner's clipboard is closed to tools"),
            }
        } else {
            tab.keyboard().press(&chord).await?;
        }
        if let Some(node) = tab.keyboard().focus().await.filter(|&node| Some(node) != before) {
            let page = grant.call.look(tab).await?;
            if let Some((_, line)) = page.lines_of(node).next() {
                let number = grant.call.with_refs(tab, |refs| refs(line));
                grant.call.say(format!("The focus is on [e{number}] {}", line.meaning));
            }
        }
        Ok(Show::Changes)
    }
}
