//! Selecting words with the pointer.

use super::prelude::*;
use crate::reply::Code;
use marlin_browser::{Selected, Words};
use marlin_snapshot::text::{clean, counted};
use marlin_snapshot::{Line, Page};

pub(super) async fn select_words(
    cx: &mut InputContext<'_>,
    page: &Page,
    text: &str,
    within: Option<Ref>,
    occurrence: Option<usize>,
) -> Result<Show> {
    let quoted = cx.quote(text, 100);
    let failure = |code, message| Err(Failure::Other { code, message });
    let text = clean(text);
    let has_words =
        |line: &&Line| line.meaning.name.contains(&text) || clean(&line.value).contains(&text);
    // The page is searched only for what the agent can read, or it could guess at hidden text.
    let Some(line) = page.lines.iter().find(has_words) else {
        return failure(Code::NoMatch, format!("no line of the page has {quoted}"));
    };
    let words = Words {
        text: &text,
        node: within.map_or(line.node, |within| cx.targets.node(within)),
        is_within: within.is_some(),
        occurrence,
    };
    match cx.tab.drags().select(words).await? {
        Selected::Words => {
            cx.reply.say(format!("Selected {quoted}"));
            cx.reply.effects.changed_layout = true;
            Ok(Show::ChangesIfAny)
        }
        Selected::Nothing => failure(
            Code::NotAccepted,
            format!("the pointer went across {quoted}, but the page did not let it be selected"),
        ),
        Selected::Unclear(0) => failure(
            Code::NoMatch,
            format!(
                "{quoted} is not drawn there, or only on a control; in a plain field, select with press"
            ),
        ),
        Selected::Unclear(count) => failure(
            if occurrence.is_some() {
                Code::NoMatch
            } else {
                Code::Ambiguous
            },
            format!(
                "{quoted} stands in {}; give from, or an occurrence up to that",
                counted(count, "place")
            ),
        ),
    }
}
