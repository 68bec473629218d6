//! Enters a text, and words what became of it. Nothing is said of a text that is there as given.

use super::prelude::*;
use marlin_browser::{Entered, Entry, Place, Typed, has_grown, is_date};
use marlin_snapshot::text::{number_in, quote_up_to};
use marlin_snapshot::{Changes, Line, Page};

const TAG_ENDS: [char; 3] = [',', ';', ' '];

/// With no ref, the text goes to the focus. It fails if a document or a control ends up wrong.
/// `submits` is whether the caller means to press Enter.
pub(super) async fn enter(
    cx: &mut InputContext<'_>,
    reference: Option<Ref>,
    entry: Entry<'_>,
    submits: bool,
) -> Result<(Entered, Show)> {
    if let Some(reference) = reference
        && cx
            .targets
            .page()
            .cells_of(cx.targets.index(reference))
            .count()
            > 1
        && !cx.targets.line(reference).is_control()
    {
        return Err(Failure::argument(format!(
            "{reference} is a row of several cells; find one by its text, or name it with role \"cell\""
        )));
    }
    // A recording has this where a password was, and it would become the new one.
    if entry.text == marlin_vault::MASK {
        return Err(Failure::argument(format!(
            "{} stands for a password that was left out, and was not typed; use fill_secret or login, or put an input in its place",
            marlin_vault::MASK
        )));
    }
    let fields = cx.tab.fields();
    let (before, entered) = match reference {
        Some(reference) => (
            cx.targets.page().clone(),
            fields.type_at(cx.targets.node(reference), entry).await?,
        ),
        None => (
            cx.observer.look(cx.tab).await?,
            fields.type_at_focus(entry).await?,
        ),
    };
    // The verdict must tell nothing of a secret in the field.
    let rest = match &entered.typed {
        // A cell may show a formula's result.
        Typed::Differs(Some(held)) if !entered.is_submitted => {
            let held = cx.observer.scrubber(cx.tab).scrub(held).into_owned();
            Some(held).filter(|held| !is_reformatted(entry, held))
        }
        Typed::Ignored => Some(String::new()),
        _ => None,
    };
    let mut is_spoiled = rest.is_some();
    // A field for tags or commands hands its text on to the page, and keeps only the rest.
    if rest.is_some_and(|rest| rest.len() < entry.text.len()) {
        let after = cx.observer.look(cx.tab).await?;
        is_spoiled = !entry.text.contains(char::is_alphanumeric)
            || !is_echoed(&entry.text.replace(TAG_ENDS, "\n"), &before, &after);
    }
    let name = reference.map_or("the field".into(), |reference| reference.to_string());
    let fail = |problem: String| {
        let unsent = if submits && !entered.is_submitted {
            "; nothing was submitted"
        } else {
            ""
        };
        Err(Failure::NotAsTyped(format!("{problem}{unsent}")))
    };
    let remark = match &entered.typed {
        Typed::AsGiven => return Ok((entered, Show::Changes)),
        Typed::Ignored if !is_spoiled => return Ok((entered, Show::Changes)),
        Typed::InCell | Typed::InOpenedField => {
            cx.reply.say(match entered.typed {
                Typed::InCell => "The cell holds the text",
                _ => "A field opened there, and took the text",
            });
            return Ok((entered, Show::ChangesIfAny));
        }
        Typed::Differs(Some(content)) if is_spoiled => {
            return fail(format!(
                "{name} holds {}, and not what was typed",
                cx.quote(content, 200)
            ));
        }
        Typed::Differs(Some(content)) => format!(
            "holds {}, which differs from what was typed",
            cx.quote(content, 200)
        ),
        Typed::Differs(None) => {
            return fail(format!("{name} holds something else than what was typed"));
        }
        Typed::Ignored => return fail(format!("{name} did not take the text")),
        Typed::FieldGone => {
            let after = cx.observer.look(cx.tab).await?;
            let field = reference.map(|reference| cx.targets.line(reference));
            if field.is_some_and(|field| is_back_without(entry, &field, &before, &after)) {
                return fail(format!(
                    "{name} was drawn anew during the typing, and does not hold the text"
                ));
            }
            "went away during the typing, so it was not read back or submitted".into()
        }
        Typed::Wrong(mismatch) => {
            // Where two texts part would tell of a secret in one of them.
            let scrubber = cx.observer.scrubber(cx.tab);
            let [held, wanted] = mismatch.texts(|text| scrubber.scrub(text).into_owned());
            return fail(format!("{name} {}", difference(&held, &wanted)));
        }
        Typed::Unformatted(kinds) => {
            let kinds = kinds.join(", ");
            return fail(format!(
                "{name} has the words, but not the {kinds} as given"
            ));
        }
        Typed::OutOfRange { least, most } => {
            return fail(format!(
                "{name} goes from {least} to {most}, and was left as it was"
            ));
        }
        Typed::Unreadable | Typed::Unclaimed => {
            cx.action.settle_step().await?;
            let after = cx.observer.look(cx.tab).await?;
            if is_echoed(entry.text, &before, &after) {
                return Ok((entered, Show::Changes));
            }
            if entered.typed == Typed::Unclaimed && Changes::in_content(&before, &after).is_empty()
            {
                return fail(
                    "no field has the focus, and the page shows no effect of the keys; give a ref"
                        .into(),
                );
            }
            cx.reply
                .say("The text was sent, and could not be read back");
            return Ok((entered, Show::ChangesIfAny));
        }
    };
    cx.reply.say(match reference {
        Some(reference) => format!("Field {reference} {remark}"),
        None => format!("The field {remark}"),
    });
    Ok((entered, Show::Changes))
}

/// Whether the page has put a namesake in a field's place, and the text is in none of those.
fn is_back_without(entry: Entry<'_>, field: &Line, before: &Page, after: &Page) -> bool {
    let mut namesakes = (after.lines.iter())
        .filter(|line| line.takes_text && line.meaning.same_as(&field.meaning))
        .peekable();
    before.document == after.document
        && !field.is_password
        && namesakes.peek().is_some()
        && namesakes.all(|line| !is_reformatted(entry, &line.value))
}

/// Whether a field has kept all that a text says, as a mask does that adds brackets or capitals.
fn is_reformatted(entry: Entry<'_>, held: &str) -> bool {
    let essence = |text: &str| {
        text.to_lowercase()
            .replace(|sign: char| !sign.is_alphanumeric(), "")
    };
    // With a plus it is a telephone's.
    let number = |text: &str| number_in(text).filter(|_| !text.contains('+'));
    let [typed, kept] = [entry.text, held].map(essence);
    if let (Place::Whole, Some(wanted), Some(got)) = (entry.place, number(entry.text), number(held))
    {
        // A point may only group the digits.
        return wanted == got || entry.text == kept;
    }
    if is_date(entry.text) && is_date(held) {
        let numbers = |text: &str| -> Vec<u32> {
            text.split(|sign: char| !sign.is_ascii_digit())
                .flat_map(str::parse)
                .collect()
        };
        let [given, shown] = [entry.text, held].map(numbers);
        // The month may have become a word.
        let lost = given
            .iter()
            .filter(|number| !shown.contains(number))
            .count();
        let most_added = if held.contains(':') { 3 } else { 0 };
        return lost <= usize::from(shown.len() < given.len())
            && shown.len() <= given.len() + most_added;
    }
    // "1/11/2027" and "11/1/2027" run together alike.
    let mut parts = entry.text.split(|sign: char| !sign.is_alphanumeric());
    if is_date(entry.text) && held == typed && parts.any(|part| part.len() == 1) {
        return false;
    }
    if entry.place == Place::Whole && has_grown(entry.text, held) {
        return false;
    }
    let mut rest = kept.chars();
    typed
        .chars()
        .all(|letter| rest.any(|other| other == letter))
}

/// Whether the page shows each line of the text more often than it did, as a terminal does.
fn is_echoed(text: &str, before: &Page, after: &Page) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let [before, after] = [before, after].map(|page| {
        let texts = page
            .lines
            .iter()
            .flat_map(|line| [&line.meaning.name, &line.value]);
        texts.map(|text| squeeze(text)).collect::<String>()
    });
    text.lines()
        .map(squeeze)
        .filter(|line| !line.is_empty())
        .all(|line| after.matches(&line).count() > before.matches(&line).count())
}

/// Whether a field is empty again after the focus has left it, with its text nowhere on the page.
pub(super) fn has_dropped(text: &str, field: &Line, before: &Page, after: &Page) -> bool {
    let is_empty = |(_, now): (usize, &Line)| now.value.is_empty() && now.holds == 0;
    field.takes_text
        && matches!(field.meaning.role, "textbox" | "combobox")
        && !field.is_password
        && !field.is("multiline")
        && text.contains(char::is_alphanumeric)
        && after.lines_of(field.node).next().is_some_and(is_empty)
        && !after.prose().has_part(text)
        && !is_echoed(&text.replace(TAG_ENDS, "\n"), before, after)
}

/// The first line in which two texts differ.
fn difference(held: &str, wanted: &str) -> String {
    let [held, wanted] = [held, wanted].map(|text| text.split('\n').collect::<Vec<_>>());
    let at = held
        .iter()
        .zip(&wanted)
        .take_while(|(one, other)| one == other)
        .count();
    let place = match held.len().max(wanted.len()) {
        1 => String::new(),
        _ if held.len() == wanted.len() => format!(" in line {}", at + 1),
        _ => format!(
            " in line {} of {}, where {} were due",
            at + 1,
            held.len(),
            wanted.len()
        ),
    };
    // A long line is shown from just before the difference.
    let same = held.get(at).zip(wanted.get(at)).map_or(0, |(one, other)| {
        one.chars()
            .zip(other.chars())
            .take_while(|(one, other)| one == other)
            .count()
    });
    let skipped = if same > 80 { same - 30 } else { 0 };
    let show = |line: Option<&&str>| match line {
        Some(line) if skipped == 0 => quote_up_to(line, 120),
        Some(line) => format!(
            "...{}",
            quote_up_to(&line.chars().skip(skipped).collect::<String>(), 120)
        ),
        None => "nothing".into(),
    };
    match (held.get(at), wanted.get(at)) {
        (None, None) => "holds something that differs from what was typed".into(),
        (held, None) => format!("holds an extra {}{place}", show(held)),
        (held, wanted) => format!("holds {} and not {}{place}", show(held), show(wanted)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_may_add_to_a_text_but_not_take_from_it_or_change_a_number() {
        let keeps = |text, held| {
            is_reformatted(
                Entry {
                    text,
                    rich: None,
                    place: Place::Whole,
                    keeps_focus: false,
                },
                held,
            )
        };
        for (text, held) in [
            ("ab1", "AB-1"),
            ("5551234", "+15551234"),
            ("1234", "1,234.00"),
            ("5.50", "5.5"),
            ("1234", "1.234"),
            ("2021-03-04", "March 4, 2021"),
        ] {
            assert!(keeps(text, held), "{text} {held}");
        }
        for (text, held) in [
            ("abcdef", "abc"),
            ("70", "50"),
            ("11", "111"),
            ("-5", "5"),
            ("5.5", "55"),
            ("2021-03-04", "January 1, 2021"),
            ("2021-03-04", ""),
            ("3/9/2027", "392027"),
            ("Küste", "Kste"),
        ] {
            assert!(!keeps(text, held), "{text} {held}");
        }
    }

    #[test]
    fn the_first_line_that_differs_is_shown_with_its_spaces() {
        assert_eq!(difference("5", "7"), r#"holds "5" and not "7""#);
        assert_eq!(
            difference("a\n    b", "a\n  b"),
            r#"holds "    b" and not "  b" in line 2"#
        );
        assert_eq!(
            difference("{\n}\n}", "{\n}"),
            r#"holds an extra "}" in line 3 of 3, where 2 were due"#
        );
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        let start = "é".repeat(500);
        let shown = difference(&format!("{start}x"), &format!("{start}y"));
        assert!(shown.contains("éx\"") && shown.ends_with("éy\""), "{shown}");
    }
}
