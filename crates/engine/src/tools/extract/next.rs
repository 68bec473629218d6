//! Finds the control that turns the page.

use marlin_snapshot::text::clean;
use marlin_snapshot::{Line, Page, Row, Texts};

/// Of several with that name, such as the pagers of two tables, the nearest to the last row.
pub(super) fn find<'p>(page: &'p Page, name: &str, last_row: Option<&Row>) -> Option<&'p Line> {
    let tests: [&dyn Fn(&Line) -> bool; 3] = [
        &|line| has_name(line, name),
        &|line| is_named(&line.meaning.name, name),
        &|line| line.hint == name,
    ];
    tests
        .into_iter()
        .find_map(|fits| nearest(page, page.lines.iter().filter(|line| fits(line)), last_row))
}

/// Whether a name is one of a pager's numbers, as "2", "Page 2" and "?page=2" are, and "Show 20 more" is not.
pub(super) fn is_page_number(page: &Page, name: &str) -> bool {
    counted_on(name, 1).is_some_and(|following| {
        let is_address =
            name.contains(['=', '/']) && page.lines.iter().any(|line| line.hint == name);
        words(name).is_empty()
            || is_address
            || page.lines.iter().any(|line| has_name(line, &following))
    })
}

/// A bare number must follow the one before it, since a row's id or a page size may equal it.
pub(super) fn find_page<'p>(
    page: &'p Page,
    name: &str,
    last_row: Option<&Row>,
) -> Option<&'p Line> {
    let present = counted_on(name, -1)?;
    let is_bare = words(name).is_empty();
    let fitting = page.lines.windows(3).filter(|lines| {
        // A separator may stand between them.
        let follows = lines[..2]
            .iter()
            .any(|line| Texts::has_words(line.text(), &present));
        has_name(&lines[2], name) && (follows || !is_bare) || lines[2].hint == name
    });
    nearest(page, fitting.map(|lines| &lines[2]), last_row)
}

/// The name with `step` added to its number, if it has just one.
pub(super) fn counted_on(name: &str, step: i64) -> Option<String> {
    let is_digit = |sign: char| sign.is_ascii_digit();
    let digits = name.find(is_digit)?..name.rfind(is_digit)? + 1;
    let number = name[digits.clone()]
        .parse::<i64>()
        .ok()?
        .checked_add(step)?;
    Some(format!(
        "{}{number}{}",
        &name[..digits.start],
        &name[digits.end..]
    ))
}

fn has_name(line: &Line, name: &str) -> bool {
    line.meaning.name.to_lowercase() == clean(name).to_lowercase()
}

fn nearest<'p>(
    page: &Page,
    lines: impl Iterator<Item = &'p Line>,
    last_row: Option<&Row>,
) -> Option<&'p Line> {
    let bottom = last_row.map_or(0.0, |row| page.viewport.top + row.top + row.height);
    let distance = |line: &Line| (line.bounds.top - bottom).abs();
    lines
        .filter(|line| line.is_control())
        .min_by(|one, other| distance(one).total_cmp(&distance(other)))
}

pub(super) fn is_named(text: &str, name: &str) -> bool {
    let wanted = words(name);
    !wanted.is_empty() && words(text) == wanted
}

/// Without arrows and counts, which change from page to page: "Show 20 more ›".
fn words(name: &str) -> Vec<String> {
    let words = name.split(|sign: char| !sign.is_alphabetic());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
