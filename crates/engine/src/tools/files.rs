//! Tools that write or read the machine's files.

use super::prelude::*;
use crate::call::Call;
use crate::clipboard::has_secret_address;
use marlin_browser::{Mark, Region, Tab, unused_path};
use marlin_policy::Refusal;
use marlin_snapshot::text::counted;
use marlin_snapshot::{Line, Page};
use marlin_vault::Scrubber;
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
            tab.bring_into_view(line.node).await?;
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
        let mut marks: Vec<_> =
            page.lines.iter().filter(|line| shows_secret(line)).map(|line| Mark::Mask(line.bounds)).collect();
        call.with_refs(tab, |refs| marks.extend(labelled.iter().map(|line| Mark::Label(line.bounds, refs(line)))));

        let shot = tab.screenshot(region, &marks, page.viewport).await?;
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
        if page.lines.iter().any(shows_secret) {
            return Err(Failure::PasswordInPdf);
        }
        let known = grant.call.scrubber();
        for document in tab.documents().into_iter().filter(|_| known.is_active()) {
            if !known.find(&tab.printable_text(document.id).await?).is_empty() {
                return Err(Failure::PasswordInPdf);
            }
        }
        let mut pdf = tab.pdf().await?;
        blank_secret_entries(&mut pdf, &known);
        let path = save(grant, "page", "pdf", &pdf, &page).await?;
        grant.call.say(path.display().to_string());
        grant.call.data = Some(json!({ "path": path }));
        Ok(Show::Nothing)
    }
}

/// A PDF also holds its title, which may be the address, and each link's target. They are overwritten in place, since the
/// file's index counts bytes.
fn blank_secret_entries(pdf: &mut [u8], known: &Scrubber) {
    for line in pdf.split_mut(|&byte| byte == b'\n') {
        let start_after = |key: &[u8]| Some(line.windows(key.len()).take(3).position(|part| part == key)? + key.len());
        if let Some(start) = start_after(b"/URI (").or_else(|| start_after(b"/Title (")) {
            let end = line.iter().rposition(|&byte| byte == b')').unwrap_or(start).max(start);
            let text = String::from_utf8_lossy(&line[start..end])
                .replace("\\(", "(")
                .replace("\\)", ")")
                .replace("\\\\", "\\");
            if has_secret_address(known, &text) {
                line[start..end].fill(b' ');
            }
        } else if let Some(start) = start_after(b"/Title <FEFF") {
            // Text that is not ASCII is UTF-16 in hexadecimal.
            let end = start + line[start..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            let unit = |digits| u16::from_str_radix(&String::from_utf8_lossy(digits), 16).unwrap_or_default();
            let units: Vec<_> = line[start..end].chunks(4).map(unit).collect();
            if has_secret_address(known, &String::from_utf16_lossy(&units)) {
                line[start..end].fill(b' ');
            }
        }
    }
}

/// A patched capture may have an element that is off screen in its old place, and a mask would then miss it.
async fn look_exactly(call: &Call<'_>, tab: &Tab) -> Result<Arc<Page>> {
    tab.drop_mirrors();
    call.look(tab).await
}

/// A mask is painted where a secret stood before the picture was taken, and knows nothing of the page around a frame.
async fn check_masks(call: &Call<'_>, tab: &Tab, before: &Page) -> Result<()> {
    let mut readable = Vec::new();
    for line in before.lines.iter().filter(|line| shows_secret(line)) {
        let is_in_text = [&line.meaning.name, &line.value].iter().any(|text| text.contains(marlin_vault::MASK));
        let is_readable = if line.is_password { tab.reveals_password(line.node.document).await? } else { is_in_text };
        if is_readable {
            readable.push(line);
        }
    }
    if readable.is_empty() {
        return Ok(());
    }
    if readable.iter().any(|line| line.node.document != before.document) {
        return Err(Failure::SecretInPicture("in a frame, which the page around it can turn"));
    }
    // Any extension may zoom any tab, and back again before the next look.
    if call.engine.extensions().iter().any(|extension| extension.enabled && !extension.is_wallet()) {
        return Err(Failure::SecretInPicture("while an extension could zoom the page"));
    }
    let after = look_exactly(call, tab).await?;
    let has_stayed = |line: &&Line| after.lines_of(line.node).any(|(_, now)| now.bounds == line.bounds);
    if readable.iter().all(has_stayed) { Ok(()) } else { Err(Failure::SecretInPicture("in something that moves")) }
}

/// Without a capture, which is slow on a large page.
async fn may_show_secret(call: &Call<'_>, tab: &Tab) -> bool {
    call.scrubber().is_active() || call.engine.wallet_in(tab).is_some() || tab.holds_password().await
}

fn shows_secret(line: &Line) -> bool {
    line.is_password && line.is("filled")
        || [&line.meaning.name, &line.value, &line.details].iter().any(|text| text.contains(marlin_vault::MASK))
}

/// A picture shows every frame, so each must be one that tools may read.
async fn save(grant: &Grant<'_, '_>, kind: &str, extension: &str, content: &[u8], before: &Page) -> Result<PathBuf> {
    let (tab, engine) = (grant.tab(), grant.call.engine);
    for url in tab.frame_urls() {
        engine.check_address(&url)?;
        if engine.is_closed_frame(tab, &url) {
            return Err(Refusal::WalletFrame.into());
        }
    }
    // A wallet's keys may have come on screen, or left it, while the picture was taken.
    if engine.wallet_in(tab).is_some() {
        let after = grant.call.look(tab).await?;
        let hidden = |page: &Page| page.lines.iter().filter(|line| shows_secret(line)).count();
        if before.is_veiled || after.is_veiled || hidden(&after) > hidden(before) {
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
        tab.upload(node, &files, grant.action()).await?;
        grant.call.say(format!("Gave the page {}", counted(files.len(), "file")));
        Ok(Show::Changes)
    }
}
