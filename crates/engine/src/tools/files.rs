//! Tools that write or read the machine's files.

use super::prelude::*;
use crate::call::Call;
use marlin_browser::{Mark, Region, Tab, unused_path};
use marlin_policy::Refusal;
use marlin_snapshot::text::counted;
use marlin_snapshot::{DrawnSecret, Line, Page};
use marlin_vault::tokens;
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;

const MOST_FILES: usize = 100;

/// Take a picture of the viewport, a ref or the full page. annotate draws the refs on it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Screenshot {
    r#ref: Option<Ref>,
    #[serde(default)]
    full_page: bool,
    #[serde(default)]
    annotate: bool,
}

impl Tool for Screenshot {
    const NAME: &str = "screenshot";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Look;

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, subject) = (grant.tab(), self.r#ref.map(|reference| (reference, grant.line(reference))));
        let call = &mut *grant.call;
        if let Some((_, line)) = subject.as_ref().filter(|(_, line)| !line.on_screen) {
            tab.scroller().bring_into_view(line.node).await?;
        }
        let is_plain = subject.is_none() && !self.annotate && !may_show_secret(call, tab).await;
        let page = if is_plain { Default::default() } else { look_exactly(call, tab).await? };
        let region = match subject {
            Some((reference, line)) => {
                Region::Area(page.lines_of(line.node).next().ok_or(Failure::Gone { reference, was: None })?.1.bounds)
            }
            None if self.full_page => Region::FullPage,
            None => Region::Viewport,
        };
        let labelled: Vec<_> = page
            .lines
            .iter()
            .filter(|line| self.annotate && line.is_control() && (line.on_screen || self.full_page))
            .collect();
        let mut marks: Vec<_> = secrets_on(&page).iter().map(|secret| Mark::Mask(secret.bounds)).collect();
        call.with_refs(tab, |refs| marks.extend(labelled.iter().map(|line| Mark::Label(line.bounds, refs(line)))));

        let shot = tab.camera().screenshot(region, &marks, page.viewport).await?;
        check_masks(call, tab, &page).await?;
        let path = save(grant, "screenshot", "png", &shot.png, &page).await?;
        let call = &mut *grant.call;
        call.say(format!(
            "{}\n{}x{} px, scale {}",
            path.display(),
            shot.width,
            shot.height,
            (shot.scale * 1000.0).round() / 1000.0
        ));
        call.data = Some(json!({ "path": path, "width": shot.width, "height": shot.height, "scale": shot.scale }));
        call.picture = Some(path);
        if self.annotate {
            let legend: Page = labelled.into_iter().cloned().collect();
            let printed = call.with_refs(tab, |refs| legend.print(0..legend.lines.len(), call.room(), refs));
            call.text.push_str(&printed.text);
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
    const SCOPE: Scope = Scope::Look;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.tab();
        let page = if may_show_secret(grant.call, tab).await {
            look_exactly(grant.call, tab).await?
        } else {
            Default::default()
        };
        if !secrets_on(&page).is_empty() || !page.drawn_secrets.is_empty() {
            return Err(Failure::PasswordInPdf);
        }
        let mut pdf = tab.printer().pdf().await?;
        let known = grant.call.scrubber();
        let has_secret = pdf.documents.iter().any(|printed| {
            !known.find(&printed.text).is_empty()
                || !known.find(&printed.generated).is_empty()
                || !tokens::find_in_addresses(&printed.generated).is_empty()
        });
        // A blanked entry keeps its length, which must not be a password's.
        let passwords = grant.call.passwords();
        let blanked = pdf.blank_entries(|entry| known.finds_in_addresses(entry));
        if has_secret || blanked.iter().any(|entry| !passwords.find(entry).is_empty()) {
            return Err(Failure::PasswordInPdf);
        }
        let path = save(grant, "page", "pdf", &pdf.bytes, &page).await?;
        grant.call.say(path.display().to_string());
        grant.call.data = Some(json!({ "path": path }));
        Ok(Show::Nothing)
    }
}

/// A patched capture may have an element that is off screen in its old place, and a mask would then miss it.
async fn look_exactly(call: &Call<'_>, tab: &Tab) -> Result<Arc<Page>> {
    tab.capturer().drop_mirrors();
    call.look(tab).await
}

/// A mask is painted where a secret stood before the picture was taken, and knows nothing of the page around a frame.
async fn check_masks(call: &Call<'_>, tab: &Tab, before: &Page) -> Result<()> {
    let mut readable: Vec<_> = before.drawn_secrets.iter().filter(|secret| !secret.is_password).copied().collect();
    for secret in secrets_on(before).into_iter().filter(|secret| secret.is_password) {
        if tab.passwords().reveals_password(secret.node.document).await? {
            readable.push(secret);
        }
    }
    if readable.is_empty() {
        return Ok(());
    }
    if readable.iter().any(|secret| secret.node.document != before.document) {
        return Err(Failure::SecretInPicture("in a frame, which the page around it can turn"));
    }
    // Any extension may zoom any tab, and back again before the next look.
    if call.engine.extensions().iter().any(|extension| extension.enabled && !extension.is_wallet()) {
        return Err(Failure::SecretInPicture("while an extension could zoom the page"));
    }
    let after = secrets_on(&*look_exactly(call, tab).await?);
    let has_stayed = |secret| after.contains(secret);
    if readable.iter().all(has_stayed) { Ok(()) } else { Err(Failure::SecretInPicture("in something that moves")) }
}

/// Without a capture, which is slow on a large page.
async fn may_show_secret(call: &Call<'_>, tab: &Tab) -> bool {
    call.scrubber().is_active()
        || tab.emulator().emulation().is_print()
        || call.engine.wallet_in(tab).is_some()
        || tab.passwords().holds_password().await
}

/// All that is to be painted over, in the coordinates of the top document.
fn secrets_on(page: &Page) -> Vec<DrawnSecret> {
    let has_secret = |line: &&Line| {
        line.is_password && line.is("filled")
            || [&line.meaning.name, &line.value, &line.details].iter().any(|text| text.contains(marlin_vault::MASK))
    };
    let lines = page.lines.iter().filter(has_secret);
    let lines = lines.map(|line| DrawnSecret { node: line.node, bounds: line.bounds, is_password: line.is_password });
    lines.chain(page.drawn_secrets.iter().filter(|secret| secret.node.document == page.document).copied()).collect()
}

/// A picture shows every frame, so each must be one that tools may read.
async fn save(grant: &Grant<'_, '_>, kind: &str, extension: &str, content: &[u8], before: &Page) -> Result<PathBuf> {
    let (tab, engine) = (grant.tab(), grant.call.engine);
    for url in tab.frames().frame_urls() {
        engine.check_address(&url)?;
        if engine.is_closed_frame(tab, &url) {
            return Err(Refusal::WalletFrame.into());
        }
    }
    // A wallet's keys may have come on screen, or left it, while the picture was taken.
    if engine.wallet_in(tab).is_some() {
        let after = grant.call.look(tab).await?;
        if before.is_veiled || after.is_veiled || secrets_on(&after).len() > secrets_on(before).len() {
            return Err(Refusal::WalletKeys.into());
        }
    }
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
    let path =
        unused_path(&grant.call.engine.desk.captures(), &format!("{kind}-{time}-{}.{extension}", grant.tab().id));
    marlin_os::write_atomically(&path, content).map_err(Failure::file(&path))?;
    Ok(path)
}

/// Give local files to a file field, its button or a drop zone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Upload {
    r#ref: Ref,
    paths: Vec<PathBuf>,
}

impl Tool for Upload {
    const NAME: &str = "upload";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Act;

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, caller: &Caller) -> Result<Intent> {
        if !(1..=MOST_FILES).contains(&self.paths.len()) {
            return Err(Failure::argument(format!("paths must have 1 to {MOST_FILES} entries")));
        }
        let working_folder = caller.working_folder.as_deref().map(marlin_os::resolve_links);
        let full = |path: &PathBuf| {
            Some(working_folder.clone().unwrap_or_default().join(path)).filter(|path| path.is_absolute())
        };
        let files = self.paths.iter().map(|path| full(path).map(|path| marlin_os::resolve_links(&path)));
        let files = files
            .collect::<Option<_>>()
            .ok_or_else(|| Failure::argument("paths must be full paths, as this caller has no working folder"))?;
        Ok(Intent::Upload { files, working_folder })
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let Intent::Upload { files, .. } = grant.intent else { unreachable!("the intent is this tool's own") };
        // Only now, so that a refusal does not tell which files exist. A folder would give the page all that is in it.
        if let Some(path) = files.iter().find(|path| !path.symlink_metadata().is_ok_and(|found| found.is_file())) {
            return Err(Failure::argument(format!("paths: {path:?} is not a file")));
        }
        let (tab, node) = (grant.tab(), grant.node(self.r#ref));
        let files = grant.call.files_as_approved(files).await?;
        tab.uploads().upload(node, &files, grant.action()).await?;
        grant.call.say(format!("Gave the page {}", counted(files.len(), "file")));
        Ok(Show::Changes)
    }
}
