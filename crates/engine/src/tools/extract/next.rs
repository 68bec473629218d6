//! Finds the control that turns the page.

use marlin_snapshot::text::{clean, quote};
use marlin_snapshot::{Line, Page, Row};

/// Of several with that name, such as the pagers of two tables, the nearest to the last row.
pub(super) fn find<'p>(page: &'p Page, name: &str, last_row: Option<&Row>) -> Option<&'p Line> {
    let whole = clean(name).to_lowercase();
    let hint = format!(" hint={}", quote(name));
    let tests: [&dyn Fn(&Line) -> bool; 3] = [
        &|line| line.meaning.name.to_lowercase() == whole,
        &|line| is_named(&line.meaning.name, name),
        &|line| line.meaning.name.is_empty() && line.details.starts_with(&hint),
    ];
    let distance = |line: &Line| {
        let bottom = last_row.map_or(0.0, |row| page.viewport.top + row.top + row.height);
        (line.bounds.top - bottom).abs()
    };
    tests.into_iter().find_map(|fits| {
        let controls = page
            .lines
            .iter()
            .filter(|line| line.is_control() && fits(line));
        controls.min_by(|one, other| distance(one).total_cmp(&distance(other)))
    })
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
