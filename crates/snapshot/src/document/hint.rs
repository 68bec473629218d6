//! Hints, which stand in for the name of a control that has none.

use crate::document::controls::Analysis;
use crate::document::role;
use crate::text::clean;
use foldhash::HashMap;
use std::cmp::Reverse;

/// Style libraries start the classes that they number with this letter, which no author types.
const GENERATED: char = '\u{37c}';

const LARGEST_ICON_CELL: usize = 12;

impl Analysis<'_> {
    /// Something to tell a nameless control by: its address, or the words that its author chose for
    /// it.
    pub fn hint(&self, node: usize) -> Option<String> {
        let dom = &self.dom;
        if matches!(dom.nodes[node].tag, "input" | "select" | "textarea") {
            let is_switch = matches!(self.roles[node], "checkbox" | "radio");
            let id = if is_switch {
                None
            } else {
                dom.filled(node, "id")
            };
            return dom
                .filled(node, "name")
                .into_iter()
                .chain(id)
                .find_map(telling);
        }
        // What an editor holds is no name for it.
        let content = if self.roles[node] == "textbox" { 0 } else { 8 };
        let inner = |name| {
            dom.descendants(node)
                .take(content)
                .find_map(|child| dom.filled(child, name))
        };
        let own = |name| {
            dom.filled(node, name)
                .filter(|value| *value != "#" && !value.starts_with("javascript:"))
        };
        // A parameter long enough to be a token says nothing of the control.
        let without_token = |address: &str| match address.split_once('?') {
            Some((path, query)) if query.split(['&', '=']).any(|part| part.len() > 15) => {
                clean(path)
            }
            _ => clean(address),
        };
        let file = || {
            let source = own("src")
                .or(inner("src"))
                .filter(|source| !source.starts_with("data:"))?;
            telling(source.split(['?', '#']).next()?.rsplit('/').next()?)
        };
        let given = |name| telling(own(name)?);
        (own("href")
            .or_else(|| inner("data-icon").or(inner("icon")))
            .or_else(|| inner("href"))
            .map(without_token))
        .or_else(file)
        .or_else(|| given("data-testid"))
        .or_else(|| own("data-value").map(without_token))
        .or_else(|| given("name"))
        .or_else(|| given("id"))
        .or_else(|| telling(self.rarest_class(node)?))
    }

    /// A cell may say yes or no by an icon alone, which only its title or its classes describe. Gives the icon too.
    pub fn icon_of_cell(&self, cell: usize) -> Option<(usize, String)> {
        let dom = &self.dom;
        let is_mute = |node: usize| {
            let own = &dom.nodes[node];
            self.controls[node].is_none()
                && (!own.is_text() || own.is_blank() || own.is_ornament() || !own.laid_out)
                && (self.roles[node] != "img" || self.name(node, "img").is_empty())
        };
        if role::is_cell(self.roles[cell])
            && dom.size(cell) <= LARGEST_ICON_CELL
            && let Some(state) = dom.aria(cell, "aria-checked")
            && dom.descendants(cell).all(is_mute)
        {
            return Some((cell, if state == "true" { "[x]" } else { "[ ]" }.into()));
        }
        if !matches!(self.roles[cell], "cell" | "gridcell")
            || dom.size(cell) > LARGEST_ICON_CELL
            || !(cell..dom.nodes[cell].end).all(is_mute)
        {
            return None;
        }
        let is_drawn =
            |&node: &usize| self.visibility[node].visible && !dom.nodes[node].bounds.is_empty();
        let named = dom.descendants(cell).filter(is_drawn).find_map(|node| {
            let name = ["title", "icon", "data-icon"]
                .iter()
                .find_map(|name| dom.filled(node, name))?;
            Some((node, format!("[icon {}]", clean(name))))
        });
        let by_class = || {
            dom.descendants(cell)
                .rev()
                .filter(is_drawn)
                .find_map(|node| {
                    let is_icon = matches!(dom.nodes[node].tag, "i" | "span" | "svg");
                    let classes = dom.filled(node, "class").filter(|_| is_icon)?;
                    let words: Vec<_> = classes
                        .split_whitespace()
                        .filter_map(telling)
                        .take(4)
                        .collect();
                    (!words.is_empty()).then(|| (node, format!("[icon {}]", words.join(" "))))
                })
        };
        named.or_else(by_class)
    }

    /// Of the classes on a control and its icon, the rarest says most. Generated ones, with their
    /// digits, come last.
    fn rarest_class(&self, control: usize) -> Option<&str> {
        let dom = &self.dom;
        let classes = |node| {
            dom.attribute(node, "class")
                .unwrap_or_default()
                .split_whitespace()
        };
        let counts = self.class_counts.get_or_init(|| {
            let mut counts = HashMap::default();
            for class in dom.values_under(0, "class").flat_map(str::split_whitespace) {
                *counts.entry(class).or_default() += 1;
            }
            counts
        });
        // A group in a drawing says what its one shape is for.
        let parent = dom.nodes[control].parent;
        let group =
            Some(parent).filter(|&group| dom.nodes[group].tag == "g" && dom.size(group) <= 3);
        let candidates = (control..dom.nodes[control].end)
            .take(8)
            .filter(|&node| node == control || dom.nodes[node].laid_out)
            .chain(group)
            .flat_map(classes)
            .filter(|class| {
                !class.starts_with(GENERATED)
                    && !class.starts_with("css-")
                    && !names_a_state(class)
                    && telling(class).is_some()
            });
        candidates.min_by_key(|class| {
            (
                class.matches(char::is_numeric).count() > 1,
                counts[class],
                Reverse(class.len()),
            )
        })
    }
}

fn names_a_state(class: &str) -> bool {
    [
        "focus",
        "hover",
        "active",
        "highlight",
        "selected",
        "state",
        "blank",
        "visible",
        "checked",
        "disabled",
    ]
    .iter()
    .any(|word| class.contains(word))
}

/// An author's name for something, without the parts that a program made up. `None` if that is all.
fn telling(name: &str) -> Option<String> {
    let words = || name.split(|letter: char| !letter.is_alphanumeric());
    // React's ids, also behind a library's prefix.
    if name.contains("_r_") && name.ends_with('_') || name.contains(":r") && name.ends_with(':') {
        return None;
    }
    // Such as `«r1»`.
    let is_counter = !name.starts_with(char::is_alphanumeric) && words().all(|word| word.len() < 4);
    if !words().any(is_hash) {
        return (!is_counter || !name.contains(char::is_numeric)).then(|| clean(name));
    }
    let kept: Vec<_> = words()
        .filter(|word| word.contains(char::is_alphabetic) && !is_hash(word))
        .collect();
    // What remains of `css-1x2y3z` or `c840836b.png` says nothing either.
    kept.iter()
        .any(|word| word.len() > 4)
        .then(|| clean(&kept.join("-")))
}

/// Letters and digits that take turns as in no word.
fn is_hash(word: &str) -> bool {
    let bytes = word.as_bytes();
    let turns = bytes
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        .count();
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit);
    word.is_ascii()
        && (word.len() >= 5 && turns >= 3
            || word.len() >= 12 && is_hex
            || word.len() >= 6 && turns >= 1 && (is_hex || bytes[0].is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_program_made_up_is_left_out() {
        for name in [
            "trash",
            "icon24px",
            "arrow-left.svg",
            "step2",
            "row_12",
            "+",
            "删除",
        ] {
            assert_eq!(telling(name).as_deref(), Some(name));
        }
        for name in [
            "c840836b",
            "c840836b.webp",
            "css-1x2y3z",
            "css-1qxtzab",
            "id-17989061152755628408",
            ":r1:",
            "_r_1f_",
            "3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b",
        ] {
            assert_eq!(telling(name), None, "{name}");
        }
        assert_eq!(
            telling("Dialog_close__a1B2c").as_deref(),
            Some("Dialog-close")
        );
    }
}
