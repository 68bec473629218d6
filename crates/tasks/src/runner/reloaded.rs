//! A site may ignore a form, as for a duplicate or an empty text, and lead back to the same page
//! without a word.

use super::probe::Sample;
use crate::evidence::difference::{Difference, Drift};
use crate::format::{Check, Subject};
use marlin_snapshot::Page;

/// The page before and after, if its address has been loaded again.
fn loaded_again<'s>(before: &'s Sample, after: &'s Sample) -> Option<(&'s Page, &'s Page)> {
    let (old, page) = (before.page.as_deref()?, after.page.as_deref()?);
    let is_same_address = before.url.split('#').next() == after.url.split('#').next();
    (is_same_address && old.document != page.document).then_some((old, page))
}

/// Whether texts are checked for, and none stands on the new page more often than on the old.
fn gained_no_text(checks: &[Check], old: &Page, page: &Page) -> bool {
    let mut texts = (checks.iter().filter(|check| !check.rests_on_absence()))
        .filter_map(|check| match &check.subject {
            Subject::Text(text) => Some(text.to_lowercase()),
            _ => None,
        })
        .peekable();
    let count = |page: &Page, text: &str| {
        let names = (page.lines.iter()).map(|line| line.meaning.name.to_lowercase());
        names.filter(|name| name.contains(text)).count()
    };
    texts.peek().is_some()
        && texts.all(|text| (1..=count(old, &text)).contains(&count(page, &text)))
}

pub(super) fn has_no_more_texts(checks: &[Check], before: &Sample, after: &Sample) -> bool {
    loaded_again(before, after).is_some_and(|(old, page)| gained_no_text(checks, old, page))
}

/// Whether the page has come again as it was opened. Earlier steps may have hidden a part of it,
/// whose return is no result.
pub(super) fn is_as_at_first(checks: &[Check], before: &Sample, after: &Sample) -> bool {
    let Some((first, (_, page))) = before.first_page.as_ref().zip(loaded_again(before, after))
    else {
        return false;
    };
    let may_show_a_result = |check: &Check| match check.subject {
        Subject::Text(_) => check.rests_on_absence(),
        Subject::Url | Subject::Request(_) | Subject::Error => false,
        _ => true,
    };
    !Difference::between(first, page, &[]).exceeds(&Drift::default())
        || !checks.iter().any(may_show_a_result) && gained_no_text(checks, first, page)
}
