//! The `save` argument, which sends a tool's whole result to a file and only its start to the
//! reply.

use crate::desk::{Desk, Saved};
use crate::reply::{Draft, Result};
use marlin_snapshot::text::{block, clean, counted, cut, page_lines};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

/// In characters.
const START: usize = 400;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct SaveAs(String);

impl TryFrom<String> for SaveAs {
    type Error = &'static str;

    fn try_from(name: String) -> std::result::Result<Self, Self::Error> {
        let name = clean(&name);
        if name.contains(['/', '\\']) || !name.contains(char::is_alphanumeric) {
            return Err("expected a file's name with no folder; it goes among the desk's captures");
        }
        Ok(Self(name))
    }
}

impl SaveAs {
    pub fn has_extension(&self, extension: &str) -> bool {
        let own = self.0.rsplit_once('.');
        own.is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    /// It gets the first extension unless it has one of them, so that a page's text never becomes
    /// a file that the system would run.
    pub fn file_name(&self, extensions: &[&str]) -> String {
        match extensions
            .iter()
            .any(|extension| self.has_extension(extension))
        {
            true => self.0.clone(),
            false => format!("{}.{}", self.0, extensions[0]),
        }
    }

    /// The text must have been scrubbed.
    pub async fn write_text(
        &self,
        desk: &Desk,
        extensions: &[&str],
        text: String,
        reply: &mut Draft,
    ) -> Result<()> {
        let start = cut(&text, START + 1).to_owned();
        let write = move |file: &mut dyn std::io::Write| file.write_all(text.as_bytes());
        let saved = desk.save_capture(self.file_name(extensions), write).await?;
        say_saved(reply, &saved);
        say_start(reply, &start);
        Ok(())
    }
}

pub(super) fn say_saved(reply: &mut Draft, Saved { path, bytes }: &Saved) {
    let size = counted(*bytes as usize, "byte");
    reply.say(format!("Saved {size} to {}", path.display()));
    reply.data = Some(json!({ "path": path, "bytes": bytes }));
}

/// The text must have been scrubbed.
pub(super) fn say_start(reply: &mut Draft, text: &str) {
    let text = block(text.trim_end());
    if text.is_empty() {
        return;
    }
    let (start, taken) = page_lines(&text, START);
    reply.say(start.trim_end());
    if taken < text.len() {
        reply.say("... the file has the rest");
    }
}
