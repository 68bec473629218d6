//! Giving local files to a page.

use super::prelude::*;
use crate::guards::{Uploads, locate_file};
use marlin_snapshot::text::counted;
use std::path::PathBuf;

const MOST_FILES: usize = 100;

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
    type Uses = Arc<Uploads>;

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, principal: &Principal) -> Result<Intent> {
        if !(1..=MOST_FILES).contains(&self.paths.len()) {
            return Err(Failure::argument(format!(
                "paths must have 1 to {MOST_FILES} entries"
            )));
        }
        let files = self.paths.iter().map(|path| locate_file(principal, path));
        let files = files.collect::<Result<_>>()?;
        Ok(Intent::Upload { files })
    }
}

impl InputTool for Upload {
    async fn run(&mut self, cx: &mut InputContext<'_>, uploads: Self::Uses) -> Result<Show> {
        let Intent::Upload { files } = cx.intent else {
            unreachable!("the intent is this tool's own")
        };
        // Only now, so that a refusal does not tell which files exist. A folder would give the page
        // all that is in it.
        if let Some(path) = files
            .iter()
            .find(|path| !path.symlink_metadata().is_ok_and(|found| found.is_file()))
        {
            return Err(Failure::argument(format!("paths: {path:?} is not a file")));
        }
        let files = if cx.permit.digests.is_empty() {
            uploads.check_downloads(cx.browser, files).await?;
            files.clone()
        } else {
            uploads.copy(cx.tab.id, files, &cx.permit.digests).await?
        };
        cx.tab
            .uploads()
            .upload(cx.targets.node(self.r#ref), &files, cx.action)
            .await?;
        cx.reply
            .say(format!("Gave the page {}", counted(files.len(), "file")));
        Ok(Show::Changes)
    }
}
