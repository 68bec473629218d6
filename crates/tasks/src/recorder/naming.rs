//! The words by which a recorded step finds its element again.

use super::texts::{is_counter, is_dated};
use crate::format::Target;
use marlin_engine::Text;
use marlin_snapshot::{Line, Page};
use serde_json::{Map, Value, json};

/// The fewest words that single an element out. Input must not go to a row that only looks like the
/// one recorded.
pub(super) fn name_of(element: &Line, page: &Page, is_for_input: bool) -> Map<String, Value> {
    let meaning = &element.meaning;
    if is_dated(&meaning.context)
        && let Some(target) = undated_target(element, page, is_for_input)
    {
        return target.members();
    }
    // The parts of a drawing have no names, and come and go with the pointer.
    let hint = page
        .lines_of(element.node)
        .map(|(_, line)| &line.hint)
        .find(|hint| !hint.is_empty());
    let name = hint
        .filter(|_| meaning.role == "clickable")
        .unwrap_or(&meaning.name);
    let mut target = Target {
        role: Some(meaning.role.into()),
        name: Some(Text(name.clone())),
        ..Target::default()
    };
    let mut members = Map::from_iter([
        ("role".into(), json!(meaning.role)),
        ("name".into(), json!(name)),
    ]);
    // An editor's neighbours are its line numbers and its own text, which typing changes.
    let is_editor = meaning.role == "textbox"
        && element.place.is_none()
        && meaning.context.starts_with("1 ")
        && meaning.context.contains(" 2 ");
    // The other rows may come later, so a namesake's row is named even while it is alone.
    if !meaning.context.is_empty()
        && !is_editor
        && !is_beside_pager(element, page)
        && (meaning.needs_context || target.fitting(page, true).len() > 1)
    {
        target.within = Some(Text(meaning.context.clone()));
        members.insert("in".into(), json!(meaning.context));
        if is_for_input {
            target.exact = true;
            members.insert("exact".into(), json!(true));
        }
    }
    if let Some(hint) = hint.filter(|_| name.is_empty() && target.fitting(page, true).len() > 1) {
        let by_hint = Target {
            name: Some(Text(hint.clone())),
            ..target.clone()
        };
        if (by_hint.fitting(page, true).iter()).any(|line| line.node == element.node) {
            members.insert("name".into(), json!(hint));
            target = by_hint;
        }
    }
    let fitting = target.fitting(page, true);
    if fitting.len() > 1
        && let Some(at) = fitting.iter().position(|line| line.node == element.node)
    {
        members.insert("nth".into(), json!(at + 1));
    }
    members
}

/// Rows may be numbered in the same way, but then there are several.
fn is_beside_pager(element: &Line, page: &Page) -> bool {
    let own = &element.meaning.context;
    let mut contexts = page.lines.iter().map(|line| &line.meaning.context);
    element.place.is_none()
        && is_counter(own)
        && contexts.all(|other| other == own || !is_counter(other))
}

/// A grid's cell is named by its text, which typing replaces. The rest of its row tells it as well.
pub(super) fn place_in_row(cell: &Line, page: &Page) -> Option<Map<String, Value>> {
    let target = Target {
        role: Some(cell.meaning.role.into()),
        within: Some(Text(cell.meaning.context.clone())),
        exact: true,
        ..Target::default()
    };
    let is_told = cell.meaning.role == "gridcell"
        && matches!(target.fitting(page, true)[..], [only] if only.node == cell.node);
    is_told.then(|| target.members())
}

/// For an element whose row has a time in it: its card's heading, or its hint.
fn undated_target(element: &Line, page: &Page, is_for_input: bool) -> Option<Target> {
    let (_, line) = page.lines_of(element.node).next()?;
    let role = Some(line.meaning.role.to_owned());
    let by_card = line
        .card
        .as_deref()
        .filter(|card| !is_dated(card))
        .map(|card| Target {
            role: role.clone(),
            name: Some(Text(line.meaning.name.clone())),
            within: Some(Text(card.into())),
            exact: is_for_input,
            ..Target::default()
        });
    let by_hint = (!line.hint.is_empty()).then(|| Target {
        role,
        name: Some(Text(line.hint.clone())),
        ..Target::default()
    });
    by_card.into_iter().chain(by_hint).find(
        |target| matches!(target.fitting(page, true)[..], [only] if only.node == element.node),
    )
}
