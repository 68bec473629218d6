//! Screenshots and PDFs, in which no scrubber can hide a secret afterwards.

use super::prelude::*;
use super::save::{SaveAs, say_saved};
use crate::desk::Desk;
use crate::extensions::Extensions;
use crate::secrets::sign_in::mentions;
use marlin_browser::{Mark, Region};
use marlin_policy::Refusal;
use marlin_snapshot::{DrawnSecret, Line, Page};
use marlin_vault::tokens;
use serde_json::json;

/// Take a picture of the viewport, a ref or the full page. annotate draws the refs on it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Screenshot {
    r#ref: Option<Ref>,
    #[serde(default)]
    full_page: bool,
    #[serde(default)]
    annotate: bool,
    save: Option<SaveAs>,
}

impl Tool for Screenshot {
    const NAME: &str = "screenshot";
    const EFFECT: Effect = Effect::Reads;
    type Uses = (Arc<Desk>, Arc<Extensions>);

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }
}

impl ReadTool for Screenshot {
    async fn run(
        &mut self,
        cx: &mut ReadContext<'_>,
        (desk, extensions): Self::Uses,
    ) -> Result<Show> {
        let tab = cx.tab;
        if cx.observer.pdf_in_front(tab).is_some() {
            cx.reply
                .say("... a PDF is not drawn, so this shows the page from before it");
        }
        let subject = self
            .r#ref
            .map(|reference| (reference, cx.targets.line(reference)));
        if let Some((_, line)) = subject.as_ref().filter(|(_, line)| !line.on_screen) {
            tab.scroller().bring_into_view(line.node).await?;
        }
        let is_plain = subject.is_none() && !self.annotate && !may_show_secret(cx).await;
        let page = if is_plain {
            Default::default()
        } else {
            look_exactly(cx).await?
        };
        let region = match subject {
            Some((reference, line)) => Region::Area(
                page.lines_of(line.node)
                    .next()
                    .ok_or(Failure::Gone {
                        reference,
                        was: None,
                    })?
                    .1
                    .bounds,
            ),
            None if self.full_page => Region::FullPage,
            None => Region::Viewport,
        };
        let labelled: Vec<_> = page
            .lines
            .iter()
            .filter(|line| {
                self.annotate
                    && line.is_control()
                    && !line.node.is_tool()
                    && (line.on_screen || self.full_page)
            })
            .collect();
        let mut marks: Vec<_> = secrets_on(&page)
            .iter()
            .map(|secret| Mark::Mask(secret.bounds))
            .collect();
        cx.observer.with_refs(tab, |refs| {
            marks.extend(
                labelled
                    .iter()
                    .map(|line| Mark::Label(line.bounds, refs(line))),
            )
        });

        let shot = tab
            .camera()
            .screenshot(region, &marks, page.viewport)
            .await?;
        check_masks(cx, &extensions, &page).await?;
        check_frames(cx, &extensions, &page).await?;
        let name = match &self.save {
            Some(save) => save.file_name(&["png"]),
            None => dated_name(cx, "screenshot", "png"),
        };
        let saved = desk
            .save_capture(name, move |file| file.write_all(&shot.png))
            .await?;
        match self.save {
            Some(_) => say_saved(cx.reply, &saved),
            None => cx.reply.say(saved.path.display().to_string()),
        }
        let path = saved.path;
        cx.reply.say(format!(
            "{}x{} px, scale {}",
            shot.width,
            shot.height,
            (shot.scale * 1000.0).round() / 1000.0
        ));
        cx.reply.data = Some(
            json!({ "path": path, "width": shot.width, "height": shot.height, "scale": shot.scale }),
        );
        cx.reply.picture = self.save.is_none().then_some(path);
        if self.annotate {
            let legend: Page = labelled.into_iter().cloned().collect();
            let printed = cx.observer.with_refs(tab, |refs| {
                legend.print(0..legend.lines.len(), cx.reply.room(), refs)
            });
            cx.reply.add(PartKind::Said, printed.text);
        }
        Ok(Show::Nothing)
    }
}

/// Save the page as a PDF file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Pdf {}

impl Tool for Pdf {
    const NAME: &str = "pdf";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = (Arc<Desk>, Arc<Extensions>);
}

impl ReadTool for Pdf {
    async fn run(
        &mut self,
        cx: &mut ReadContext<'_>,
        (desk, extensions): Self::Uses,
    ) -> Result<Show> {
        let tab = cx.tab;
        let page = if may_show_secret(cx).await {
            look_exactly(cx).await?
        } else {
            Default::default()
        };
        if !secrets_on(&page).is_empty() || !page.drawn_secrets.is_empty() {
            return Err(Failure::PasswordInPdf);
        }
        let mut pdf = tab.printer().pdf().await?;
        let known = cx.observer.scrubber(cx.tab);
        let has_secret = pdf.documents.iter().any(|printed| {
            !known.find(&printed.text).is_empty()
                || !known.find(&printed.generated).is_empty()
                || !tokens::find_in_addresses(&printed.generated).is_empty()
        });
        // A blanked entry keeps its length, which must not be a password's.
        let passwords = cx.observer.passwords(cx.tab);
        let blanked = pdf.blank_entries(|entry| known.finds_in_addresses(entry));
        if has_secret
            || blanked
                .iter()
                .any(|entry| !passwords.find(entry).is_empty())
        {
            return Err(Failure::PasswordInPdf);
        }
        check_frames(cx, &extensions, &page).await?;
        let name = dated_name(cx, "page", "pdf");
        let path = desk
            .save_capture(name, move |file| file.write_all(&pdf.bytes))
            .await?
            .path;
        cx.reply.say(path.display().to_string());
        cx.reply.data = Some(json!({ "path": path }));
        Ok(Show::Nothing)
    }
}

/// A patched capture may have an element that is off screen in its old place, and a mask would then miss it.
async fn look_exactly(cx: &ReadContext<'_>) -> Result<Arc<Page>> {
    cx.tab.capturer().drop_mirrors();
    cx.observer.look(cx.tab).await
}

/// A mask is painted where a secret stood before the picture was taken, and knows nothing of the page around a frame.
async fn check_masks(cx: &ReadContext<'_>, extensions: &Extensions, before: &Page) -> Result<()> {
    let tab = cx.tab;
    let scrubber = cx.observer.scrubber(tab);
    if scrubber.is_active()
        && tab
            .keyboard()
            .popup_texts()
            .await
            .iter()
            .any(|text| !scrubber.find(text).is_empty())
    {
        return Err(Failure::SecretInPicture(
            "in a native dropdown or validation message",
        ));
    }
    let speaks_of_qr = |line: &Line| {
        mentions(
            &line.meaning.name,
            &["otpauth:", "qr code", "qr-code", "qrcode", "二维码"],
        )
    };
    if secrets_on(before).iter().any(|secret| !secret.is_password)
        && before.lines.iter().any(speaks_of_qr)
    {
        return Err(Failure::SecretInPicture("beside what may be its QR code"));
    }
    let mut readable: Vec<_> = before
        .drawn_secrets
        .iter()
        .filter(|secret| !secret.is_password)
        .copied()
        .collect();
    for secret in secrets_on(before)
        .into_iter()
        .filter(|secret| secret.is_password)
    {
        if tab
            .passwords()
            .reveals_password(secret.node.document)
            .await?
        {
            readable.push(secret);
        }
    }
    if readable.is_empty() {
        return Ok(());
    }
    if readable
        .iter()
        .any(|secret| secret.node.document != before.document)
    {
        return Err(Failure::SecretInPicture(
            "in a frame that its parent page could rotate or move",
        ));
    }
    // Any extension may zoom any tab, and back again before the next look.
    if extensions
        .all()
        .iter()
        .any(|extension| extension.enabled && !extension.is_wallet())
    {
        return Err(Failure::SecretInPicture(
            "while an extension could zoom the page",
        ));
    }
    let after = secrets_on(&*look_exactly(cx).await?);
    let has_stayed = |secret| after.contains(secret);
    if readable.iter().all(has_stayed) {
        Ok(())
    } else {
        Err(Failure::SecretInPicture("in something that moves"))
    }
}

/// Without a capture, which is slow on a large page.
async fn may_show_secret(cx: &ReadContext<'_>) -> bool {
    cx.observer.scrubber(cx.tab).is_active()
        || cx.tab.emulator().emulation().is_print()
        || cx.observer.is_wallet(cx.tab)
        || cx.tab.passwords().holds_password().await
}

/// All that is to be painted over, in the coordinates of the top document.
fn secrets_on(page: &Page) -> Vec<DrawnSecret> {
    let has_secret = |line: &&Line| {
        line.is_password && line.is("filled")
            || [&line.meaning.name, &line.value, &line.details]
                .iter()
                .any(|text| text.contains(marlin_vault::MASK))
    };
    let lines = page.lines.iter().filter(has_secret);
    let lines = lines.map(|line| DrawnSecret {
        node: line.node,
        bounds: line.bounds,
        is_password: line.is_password,
    });
    lines
        .chain(
            page.drawn_secrets
                .iter()
                .filter(|secret| secret.node.document == page.document)
                .copied(),
        )
        .collect()
}

/// A picture shows every frame, so each must be one that tools may read.
async fn check_frames(cx: &ReadContext<'_>, extensions: &Extensions, before: &Page) -> Result<()> {
    for url in cx.tab.frames().frame_urls() {
        cx.observer.check_address(&url)?;
        if extensions.is_closed_frame(cx.tab, &url) {
            return Err(Refusal::WalletFrame.into());
        }
    }
    // A wallet's keys may have come on screen, or left it, while the picture was taken.
    if cx.observer.is_wallet(cx.tab) {
        let after = cx.observer.look(cx.tab).await?;
        if before.is_veiled
            || after.is_veiled
            || secrets_on(&after).len() > secrets_on(before).len()
        {
            return Err(Refusal::WalletKeys.into());
        }
    }
    Ok(())
}

/// With the time in it, by which old captures are removed.
fn dated_name(cx: &ReadContext<'_>, kind: &str, extension: &str) -> String {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
    format!("{kind}-{time}-{}.{extension}", cx.tab.id)
}
