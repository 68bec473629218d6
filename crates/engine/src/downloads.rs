//! What an agent is told of a download.

use crate::call::Call;
use marlin_browser::Download;

impl Call<'_> {
    pub fn describe_download(&self, Download { tab, name, path }: Download) -> String {
        match path {
            Some(path) => format!("{tab} downloaded to {}", path.display()),
            None => format!("{tab}: the download of {} failed", self.quote(&self.scrub_from(tab, &name), 100)),
        }
    }
}
