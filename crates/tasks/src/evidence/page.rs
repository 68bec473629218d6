//! What checks read from a page.

use marlin_snapshot::{Line, Page};
use serde_json::{Value, json};

pub(crate) fn has_unreadable_frame(page: &Page) -> bool {
    page.lines
        .iter()
        .any(|line| line.on_screen && line.meaning.role == "iframe" && line.is("unreadable"))
}

pub(crate) fn value_of(line: &Line) -> Value {
    match line {
        _ if line.is_switch() => json!(line.is("checked")),
        Line {
            is_password: true, ..
        } if line.is("filled") => json!(marlin_vault::MASK),
        _ => json!(line.value),
    }
}
