//! What checks read from a page.

use marlin_snapshot::{Line, Page};
use serde_json::{Number, Value, json};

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

/// A number field shows 12.5 for 12.50, so a check compares it as a number.
pub(crate) fn compared_value_of(line: &Line) -> Value {
    let is_number_field = matches!(line.meaning.role, "spinbutton" | "slider");
    let number = line.value.parse::<Number>().ok();
    number
        .filter(|number| is_number_field && number.to_string() == line.value)
        .map_or_else(|| value_of(line), Value::Number)
}
