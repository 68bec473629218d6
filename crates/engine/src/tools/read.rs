//! Reading a page.

use super::prelude::*;
use marlin_snapshot::text::{block, clean, count, counted, cut, length, page_lines};

/// Return the page's controls and text. With a ref, only that part.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Snapshot {
    r#ref: Option<Ref>,
    /// Default 8000
    max_chars: Option<usize>,
}

impl Tool for Snapshot {
    const NAME: &str = "snapshot";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Look;

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let Some(reference) = self.r#ref else { return Ok(Show::Page) };
        let (tab, (page, index), call) = (grant.tab(), grant.located(reference), &mut *grant.call);
        call.collect_events().await;
        call.say(call.header(tab, &page.title));
        let printed = call.with_refs(tab, |refs| page.print(page.part(index), call.room(), refs));
        call.text.push_str(&printed.text);
        Ok(Show::Nothing)
    }
}

/// Search the whole page. Returns matching controls and plain text, all with refs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Find {
    text: Text,
}

impl Tool for Find {
    const NAME: &str = "find";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Look;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        searchable("text", &self.text.0).map(|()| Intent::Read)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, call) = (grant.tab(), &mut *grant.call);
        let page = call.look(tab).await?;
        call.collect_events().await;
        let (matches, printed) =
            call.with_refs(tab, |refs| page.find(&self.text.0, call.room().saturating_sub(40), refs));
        match matches {
            0 if page.lines.iter().any(|line| line.meaning.role == "scrollable") => {
                call.say(format!("{}: no match; a pane may draw more as it is scrolled", tab.id));
            }
            0 => call.say(format!("{}: no match", tab.id)),
            _ => call.say(format!("{}: found in {}", tab.id, counted(matches, "line"))),
        }
        call.text.push_str(&printed.text);
        Ok(Show::Nothing)
    }
}

pub(super) fn searchable(argument: &str, text: &str) -> Result<()> {
    let is_usable = text.len() <= 4000 && !clean(text).is_empty();
    is_usable
        .then_some(())
        .ok_or_else(|| Failure::argument(format!("{argument} must be some text, of at most 4,000 bytes")))
}

/// Return the page's text, or a ref's, as Markdown with links.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ReadText {
    r#ref: Option<Ref>,
    max_chars: Option<usize>,
    #[serde(default)]
    offset: usize,
}

impl Tool for ReadText {
    const NAME: &str = "read_text";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Look;

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let root = self.r#ref.map(|reference| grant.line(reference));
        let (tab, call) = (grant.tab(), &mut *grant.call);
        let scene = call.capture(tab).await?;
        let markdown = match (scene.markdown(root.as_ref()), self.r#ref) {
            (None, Some(reference)) => return Err(Failure::Gone { reference, was: None }),
            (markdown, _) => markdown.unwrap_or_default(),
        };
        let markdown = block(&marlin_vault::tokens::hide_in_links(&call.scrubber().scrub(&markdown)));
        let (whole, rest) = (length(&markdown), &markdown[cut(&markdown, self.offset).len()..]);
        if rest.is_empty() && self.offset > 0 {
            return Err(Failure::argument(format!(
                "offset is past the end of the text, which has {}",
                counted(whole, "character")
            )));
        }
        call.collect_events().await;
        call.say(call.header(tab, scene.title()));
        let (marked, taken) = page_lines(rest, call.room().saturating_sub(100).max(100));
        call.say(if whole == 0 { "... there is no text" } else { marked.trim_end() });
        let left = length(&rest[taken..]);
        if left > 0 {
            call.say(format!("... {} more characters: read_text with offset {}", count(left), whole - left));
        }
        Ok(Show::Nothing)
    }
}
