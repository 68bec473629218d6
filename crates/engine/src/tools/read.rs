//! Reading a page.

use super::prelude::*;
use super::save::SaveAs;
use crate::desk::Desk;
use crate::observe::{PdfView, Reading, UNDRAWN_ROWS, portion};
use marlin_snapshot::Line;
use marlin_snapshot::text::{block, clean, counted};

const TEXT_FILES: &[&str] = &["md", "txt"];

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
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }
}

impl ReadTool for Snapshot {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        let Some(reference) = self.r#ref else {
            return Ok(Show::Page);
        };
        let tab = cx.tab;
        let page = cx.targets.page();
        let index = cx.targets.index(reference);
        cx.observer.collect_events(cx.reply).await;
        cx.reply.say(cx.observer.header(tab, &page.title));
        let printed = cx.observer.with_refs(tab, |refs| {
            page.print(page.part(index), cx.reply.room(), refs)
        });
        cx.reply.add(PartKind::Said, printed.text);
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
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        searchable("text", &self.text.0).map(|()| Intent::Read)
    }
}

impl ReadTool for Find {
    async fn run(&mut self, cx: &mut ReadContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        if let Some(pdf) = cx.observer.pdf_in_front(tab) {
            let view = PdfView::of(&pdf, cx.observer, tab).await?;
            cx.observer.collect_events(cx.reply).await;
            cx.reply.say(view.find(&self.text.0, cx.reply.room()));
            return Ok(Show::Nothing);
        }
        let page = cx.observer.look(tab).await?;
        cx.observer.collect_events(cx.reply).await;
        let (matches, printed) = cx.observer.with_refs(tab, |refs| {
            page.find(&self.text.0, cx.reply.room().saturating_sub(40), refs)
        });
        let is_unread = |line: &Line| {
            line.meaning.role == "iframe" && (line.is("pdf") || line.is("unreadable"))
        };
        match matches {
            0 if page.lines.iter().any(is_unread) => cx.reply.say(format!(
                "{}: no match; an embedded PDF or an unreadable frame was not searched",
                tab.id
            )),
            0 if page
                .lines
                .iter()
                .any(|line| line.meaning.role == "scrollable") =>
            {
                cx.reply.say(format!(
                    "{}: no match; a pane may draw more as it is scrolled",
                    tab.id
                ));
            }
            0 if page.lines.iter().any(|line| !line.on_screen) => cx.reply.say(format!(
                "{}: no match; a page may draw more as it is scrolled",
                tab.id
            )),
            0 => cx.reply.say(format!("{}: no match", tab.id)),
            _ => cx
                .reply
                .say(format!("{}: found in {}", tab.id, counted(matches, "line"))),
        }
        cx.reply.add(PartKind::Said, printed.text);
        Ok(Show::Nothing)
    }
}

pub(super) fn searchable(argument: &str, text: &str) -> Result<()> {
    let is_usable = text.len() <= 4000 && !clean(text).is_empty();
    is_usable.then_some(()).ok_or_else(|| {
        Failure::argument(format!(
            "{argument} must be some text, of at most 4,000 bytes"
        ))
    })
}

/// Return the page's text, or a ref's, as Markdown with links.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ReadText {
    r#ref: Option<Ref>,
    max_chars: Option<usize>,
    #[serde(default)]
    offset: usize,
    save: Option<SaveAs>,
}

impl Tool for ReadText {
    const NAME: &str = "read_text";
    const EFFECT: Effect = Effect::Reads;
    type Uses = Arc<Desk>;

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }
}

impl ReadTool for ReadText {
    async fn run(&mut self, cx: &mut ReadContext<'_>, desk: Self::Uses) -> Result<Show> {
        let root = self.r#ref.map(|reference| cx.targets.line(reference));
        let tab = cx.tab;
        if let Some(pdf) = cx.observer.open_pdf(tab).filter(|_| root.is_none()) {
            let view = PdfView::of(&pdf, cx.observer, tab).await?;
            cx.observer.collect_events(cx.reply).await;
            match &self.save {
                Some(save) => {
                    cx.reply.say(view.opening().trim_end());
                    save.write_text(&desk, TEXT_FILES, view.text(), cx.reply)
                        .await?
                }
                None => cx.reply.say(view.print(self.offset, cx.reply.room())?),
            }
            return Ok(Show::Nothing);
        }
        let Reading {
            markdown,
            title,
            has_undrawn_rows,
        } = cx.observer.markdown(tab, root).await?;
        let markdown = match (markdown, self.r#ref) {
            (None, Some(reference)) => {
                return Err(Failure::Gone {
                    reference,
                    was: None,
                });
            }
            (markdown, _) => markdown.unwrap_or_default(),
        };
        let markdown = block(&marlin_vault::tokens::hide_in_links(
            &cx.observer.scrubber(cx.tab).scrub(&markdown),
        ));
        cx.observer.collect_events(cx.reply).await;
        cx.reply.say(cx.observer.header(tab, &title));
        if has_undrawn_rows {
            cx.reply.say(UNDRAWN_ROWS);
        }
        match &self.save {
            Some(save) => {
                save.write_text(&desk, TEXT_FILES, markdown, cx.reply)
                    .await?
            }
            None => cx
                .reply
                .say(portion(&markdown, self.offset, cx.reply.room())?),
        }
        Ok(Show::Nothing)
    }
}
