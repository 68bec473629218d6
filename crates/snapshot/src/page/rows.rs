//! A table's row with controls in it has a line for each, and is printed as one.

use crate::page::lines::{Kind, Line, Place};
use crate::text::quote_up_to;

/// Leaves a place only to the lines of rows that can be printed as one: not to code, to lines that
/// the page breaks, or to regions.
pub(crate) fn keep_whole_rows(lines: &mut [Line]) {
    for row in lines.chunk_by_mut(Line::is_in_row_of) {
        let is_plain = |line: &Line| {
            line.holds == 0
                && matches!(line.kind, Kind::Text | Kind::Control)
                && !line.written.starts_with(char::is_whitespace)
        };
        let breaks = |pair: &[Line]| !pair[0].is_control() && !pair[1].is_control();
        let has_columns = row
            .last()
            .and_then(|line| line.place)
            .is_some_and(|place| place.last > 0);
        if !has_columns || row.len() == 1 || !row.iter().all(is_plain) || row.windows(2).any(breaks)
        {
            row.iter_mut().for_each(|line| line.place = None);
        }
    }
}

/// `control` gives a control's ref and body.
pub(crate) fn join(row: &[Line], mut control: impl FnMut(&Line) -> String) -> String {
    let mut text = "|".to_owned();
    let mut column = 0;
    for line in row {
        let Place {
            first, last, bars, ..
        } = line.place.unwrap_or_default();
        text.push_str(&" |".repeat(first.saturating_sub(column).into()));
        text.push(' ');
        text.push_str(&if line.is_control() {
            control(line)
        } else {
            quote_up_to(
                line.text()
                    .strip_prefix(&"| ".repeat(bars.into()))
                    .unwrap_or(line.text()),
                usize::MAX,
            )
        });
        column = last;
    }
    text
}
