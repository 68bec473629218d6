//! What a page says against a step whose checks hold.

use super::probe::Sample;
use crate::evidence::traffic::is_write;
use crate::format::{Check, Subject};
use marlin_browser::Exchange;
use marlin_snapshot::Line;
use marlin_snapshot::text::quote_up_to;

/// A link to `#` goes nowhere.
pub(super) fn is_same_place(before: &Sample, after: &Sample) -> bool {
    before.tab == after.tab && before.url.trim_end_matches('#') == after.url.trim_end_matches('#')
}

/// A form that is turned down often comes back under another query.
pub(super) fn is_same_page(before: &Sample, after: &Sample) -> bool {
    let [old, new] = [before, after].map(|sample| sample.url.split('?').next());
    is_same_place(before, after) || before.tab == after.tab && old == new
}

pub(super) fn new_error<'a>(
    before: &Sample,
    after: &'a Sample,
    typed: &[String],
) -> Option<&'a Line> {
    let old = before.page.as_ref()?;
    let mut errors = after.page.as_ref()?.errors_beside(typed);
    errors.find(|error| !old.has_message(&error.meaning.name))
}

/// Whether the checks ask for this error, and not for a word that it happens to repeat.
fn is_expected(error: &Line, checks: &[Check]) -> bool {
    let message = error.meaning.name.to_lowercase();
    let mut wanted = checks.iter().filter(|check| !check.rests_on_absence());
    wanted.any(|check| match &check.subject {
        Subject::Text(text) => {
            message.contains(&text.to_lowercase()) && text.len() * 2 >= message.len()
        }
        subject => matches!(subject, Subject::Error),
    })
}

/// An error or a warning that came with a write, and that no check asks for.
pub(super) fn complaint<'a>(
    checks: &[Check],
    (before, after): (&Sample, &'a Sample),
    sent: &[Exchange],
    typed: &[String],
) -> Option<&'a Line> {
    let (old, page) = before.page.as_ref().zip(after.page.as_ref())?;
    sent.iter().find(|request| is_write(request))?;
    // A form that is turned down twice says the same twice.
    let is_forms_answer = ends_in_forms_answer(sent);
    let is_new = |line: &&Line| !old.has_message(&line.meaning.name);
    let errors = page
        .errors_beside(typed)
        .filter(|error| is_new(error) || is_forms_answer && is_same_page(before, after));
    let found: Vec<_> = errors.chain(page.warnings().filter(is_new)).collect();
    let is_awaited = found.iter().any(|line| is_expected(line, checks));
    found.first().copied().filter(|_| !is_awaited)
}

/// Whether the last write was a form's, and its server answered with a page and no redirect.
pub(super) fn ends_in_forms_answer(sent: &[Exchange]) -> bool {
    let last_write = sent.iter().rfind(|request| is_write(request));
    last_write.is_some_and(|write| write.kind == "Document" && write.status == Some(200))
}

/// Whether each write whose body says that it failed was followed by a good one to its address.
pub(super) fn was_tried_again(disowned: &[Exchange], sent: &[Exchange]) -> bool {
    let is_good = |write: &&Exchange| {
        is_write(write)
            && write.status.is_some_and(|status| status < 400)
            && disowned.iter().all(|failed| failed.number != write.number)
    };
    disowned.iter().all(|failed| {
        let mut good = sent.iter().filter(is_good);
        good.any(|write| write.number > failed.number && write.url == failed.url)
    })
}

/// Whether a password is now asked for on another page, as when a session has run out.
pub(super) fn has_led_to_sign_in(before: &Sample, after: &Sample) -> bool {
    let asks = |sample: &Sample| {
        let mut lines = sample.page.iter().flat_map(|page| &page.lines);
        lines.any(|line| line.is_password)
    };
    !is_same_page(before, after) && asks(after) && !asks(before)
}

pub(super) fn expects_error(checks: &[Check], after: &Sample) -> bool {
    let mut errors = after.page.iter().flat_map(|page| page.errors());
    errors.any(|error| is_expected(error, checks))
}

/// Whether a check asks for something on the page, and not only for an address or an absence.
pub(super) fn looks_for_words(checks: &[Check]) -> bool {
    checks.iter().any(|check| {
        !check.only_excludes() && !matches!(check.subject, Subject::Url | Subject::Request(_))
    })
}

pub(super) fn said(line: &Line) -> String {
    format!("the page now says {}", quote_up_to(&line.meaning.name, 200))
}
