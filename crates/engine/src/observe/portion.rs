//! Gives a long text in portions that fit a reply.

use crate::reply::{Failure, Result};
use marlin_snapshot::text::{count, counted, cut, length, page_lines};

/// The lines of a scrubbed block from `offset` on, marked as the page's, and word of what is left.
pub(crate) fn portion(block: &str, offset: usize, room: usize) -> Result<String> {
    let whole = length(block);
    let rest = &block[cut(block, offset).len()..];
    if rest.is_empty() && offset > 0 {
        return Err(Failure::argument(format!(
            "offset is past the end of the text, which has {}",
            counted(whole, "character")
        )));
    }
    if whole == 0 {
        return Ok("... there is no text".into());
    }
    let (marked, taken) = page_lines(rest, room.saturating_sub(100).max(100));
    let marked = marked.trim_end();
    Ok(match length(&rest[taken..]) {
        0 => marked.to_owned(),
        left => format!(
            "{marked}\n... {} more characters: read_text with offset {}",
            count(left),
            whole - left
        ),
    })
}
