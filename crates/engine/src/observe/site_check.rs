//! What somebody who tries a page at another width wants to know: whether it fits, and its errors.

use super::observer::Observer;
use crate::agents::Checked;
use marlin_browser::{ConsoleMessage, PageWidth, Tab};
use marlin_snapshot::text::{counted, quote_up_to};

const MOST_ERRORS: usize = 5;

/// The next reply tells all again.
pub(crate) fn start_over(observer: &Observer, tab: &Tab) {
    observer.swap_checked(tab, Checked::default());
}

/// Gives only what is new since the last reply, unless the whole page is shown. A tab with no
/// emulated width has none.
pub(super) async fn findings(
    observer: &Observer,
    tab: &Tab,
    is_whole: bool,
) -> Option<Vec<String>> {
    let emulation = tab.emulator().emulation();
    let screen = emulation.screen_width()?;
    // An extension's log is closed to tools.
    if tab.extension().is_some() || tab.is_blank() {
        return None;
    }
    let width = tab.emulator().measure_width().await;
    let mut messages = tab.console().messages();
    let checked = Checked {
        width: width.clone(),
        last_message: messages.last().map_or(0, |message| message.number),
    };
    let mut told = observer.swap_checked(tab, checked);
    if is_whole {
        told = Checked::default();
    }

    let is_measured = width.is_some();
    let mut notes = Vec::new();
    if let Some(width) = width.filter(|width| Some(width) != told.width.as_ref()) {
        if emulation.device.is_some() && width.layout > screen + 1 {
            notes.push(format!(
                "the page is laid out {} px wide and shrunk to fit, as it has no viewport meta tag with width=device-width",
                width.layout
            ));
        }
        if width.overflow > 0 {
            notes.push(describe_overflow(observer, tab, &width));
        } else if told.width.is_some_and(|before| before.overflow > 0) {
            notes.push("the page no longer overflows sideways".into());
        }
    }
    messages.retain(|message| message.number > told.last_message && is_pages_error(message));
    if !messages.is_empty() {
        let scrubber = observer.strict_scrubber(tab).await;
        for message in messages.iter().take(MOST_ERRORS) {
            let text = scrubber.scrub(message.text.trim_end());
            // The message, and the top of its stack.
            let start: Vec<_> = text.lines().take(2).map(str::trim).collect();
            notes.push(format!("error {}", quote_up_to(&start.join(" "), 300)));
        }
    }
    if let Some(more @ 1..) = messages.len().checked_sub(MOST_ERRORS) {
        notes.push(format!(
            "{}: console lists them",
            counted(more, "more error")
        ));
    }
    if is_whole && is_measured && notes.is_empty() {
        notes.push("no sideways overflow, and no errors so far".into());
    }
    Some(notes)
}

fn describe_overflow(observer: &Observer, tab: &Tab, width: &PageWidth) -> String {
    let cause = width.widest.as_ref().map(|selector| {
        format!(
            "; {} sticks out furthest, and is {} px wide",
            observer.quote(tab, selector, 100),
            width.widest_width
        )
    });
    format!(
        "the page overflows sideways by {} px{}",
        width.overflow,
        cause.unwrap_or_default()
    )
}

/// The browser asks every site for an icon, whether or not the page names one.
fn is_pages_error(message: &ConsoleMessage) -> bool {
    matches!(message.level.as_str(), "error" | "assert")
        && !message.is_earlier
        && !message.text.ends_with("/favicon.ico")
}
