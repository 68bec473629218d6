//! States that a page gives only as a class, such as `is-active`. They are the author's word for a
//! look, so they stand apart from the states that the markup declares.

use crate::document::controls::Analysis;
use crate::document::marks::Marks;
use crate::document::role::{self, Role};

/// The first that an element has is the one that is given.
const STATES: [&str; 6] = ["disabled", "checked", "active", "selected", "current", "on"];
const DECLARED: [&str; 4] = [
    "aria-checked",
    "aria-selected",
    "aria-pressed",
    "aria-current",
];

impl Analysis<'_> {
    pub fn looks(&self, node: usize, role: Role) -> &'static str {
        let dom = &self.dom;
        if role::holds_a_value(role) || dom.nodes[node].tag == "input" {
            return "";
        }
        // An item of a menu often has the class for the one link in it.
        let parent = dom.nodes[node].parent;
        let is_only_child = || {
            dom.descendants(parent)
                .all(|other| other == node || self.controls[other].is_none())
        };
        let item = Some(parent).filter(|&item| {
            dom.nodes[item].tag == "li"
                && self.controls[item].is_none()
                && dom.size(item) < 12
                && is_only_child()
        });
        let classes = [node]
            .into_iter()
            .chain(item)
            .filter_map(|node| dom.attribute(node, "class"))
            .flat_map(str::split_ascii_whitespace);
        let found = classes.filter_map(state_of).min();
        match found.map(|index| STATES[index]) {
            _ if self.is_disabled(node) => "",
            _ if dom.has(node, "disabled") => "disabled",
            Some("disabled") => "disabled",
            Some(state)
                if DECLARED.iter().all(|name| !dom.has(node, name))
                    && !dom.has(node, "aria-expanded") =>
            {
                state
            }
            _ if !(self.marks[node] & Marks::DIM).is_empty() => "dim",
            _ => "",
        }
    }
}

fn state_of(class: &str) -> Option<usize> {
    let (start, last) = class.rsplit_once(['-', '_']).unwrap_or(("", class));
    let index = STATES
        .iter()
        .position(|state| state.eq_ignore_ascii_case(last))?;
    let before = start.rsplit(['-', '_']).next().unwrap_or_default();
    let is_other_word = STATES[index] == "on" && !matches!(before, "" | "is")
        || STATES[index] == "current"
            && matches!(before, "text" | "fill" | "stroke" | "bg" | "border");
    (!is_other_word && !class.contains(':') && !matches!(before, "not" | "no" | "non" | "un"))
        .then_some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_class_that_ends_in_a_state_names_one() {
        for (class, state) in [
            ("active", Some("active")),
            ("Mui-selected", Some("selected")),
            ("tab--Disabled", Some("disabled")),
            ("is-on", Some("on")),
            ("add-on", None),
            ("inactive", None),
            ("not-selected", None),
            ("selected-items", None),
            ("text-current", None),
            ("hover:tab-active", None),
        ] {
            assert_eq!(state_of(class).map(|index| STATES[index]), state, "{class}");
        }
    }
}
