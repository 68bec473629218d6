//! The value and states that follow a control's name on its line.

use crate::document::controls::Analysis;
use crate::document::role::{self, Role};
use crate::document::visibility;
use crate::text::{clean, quote, quote_up_to};

pub(crate) const LONGEST_VALUE: usize = 300;
const OPTIONS_LISTED: usize = 12;

impl Analysis<'_> {
    /// The value of a native field or an ARIA range.
    pub fn native_value(&self, node: usize) -> Option<String> {
        let dom = &self.dom;
        let stated = || {
            dom.aria(node, "aria-valuetext")
                .or(dom.aria(node, "aria-valuenow"))
        };
        match (dom.nodes[node].tag, dom.input_type(node).as_deref()) {
            (_, Some("button" | "submit" | "reset" | "image" | "checkbox" | "radio")) => None,
            (_, Some("file")) => dom.value(node).rsplit('\\').next().map(str::to_owned),
            // An editor's unseen field holds only the line at the caret.
            ("textarea", _) if self.is_relay(node) => Some(String::new()),
            ("input" | "textarea", _) => Some(dom.value(node).to_owned()),
            ("select", _) => {
                let chosen = self.options(node).filter(|&option| dom.is_checked(option));
                Some(
                    chosen
                        .map(|option| self.option_label(option))
                        .collect::<Vec<_>>()
                        .join(", "),
                )
            }
            ("progress" | "meter", _) => dom.attribute(node, "value").map(str::to_owned),
            _ => stated().map(str::to_owned),
        }
    }

    fn is_relay(&self, area: usize) -> bool {
        let node = &self.dom.nodes[area];
        node.laid_out && node.bounds.width().min(node.bounds.height()) <= 2.0
    }

    /// `None` for a long document in an editor, which is listed line by line instead.
    pub fn value(&self, node: usize, role: Role) -> Option<String> {
        self.native_value(node).or_else(|| match role {
            "textbox" | "searchbox" => self.edited_text(node, LONGEST_VALUE),
            "combobox" => {
                Some(self.text_inside(node)).filter(|text| text.chars().count() <= LONGEST_VALUE)
            }
            _ => Some(String::new()),
        })
    }

    /// The labels of all options of a `select`, one on each line.
    pub fn option_labels(&self, node: usize) -> String {
        let mut labels = String::new();
        if self.dom.nodes[node].tag == "select" {
            for option in self.options(node) {
                labels.extend([&self.option_label(option), "\n"]);
            }
        }
        labels
    }

    /// Its text as it is drawn, where its name or its value does not tell that.
    pub fn shown_text(&self, node: usize, role: Role, value: &str) -> Option<String> {
        match role {
            "slider" => self
                .dom
                .aria(node, "aria-valuetext")
                .map(clean)
                .filter(|text| text != value),
            _ if role::holds_a_value(role) => None,
            _ => self.marked_text(node).map(|shown| shown.written()),
        }
    }

    pub fn details(&self, node: usize, role: Role, name: &str, value: &str) -> String {
        let dom = &self.dom;
        let mut details = String::new();
        let mut add = |key: &str, value: &str| details.extend([" ", key, "=", value]);
        let input_type = dom.input_type(node).unwrap_or_default();
        if matches!(
            &*input_type,
            "date" | "time" | "datetime-local" | "month" | "week" | "color" | "file"
        ) {
            add("type", &input_type);
        }
        if !value.is_empty() {
            add("value", &quote_up_to(value, LONGEST_VALUE));
        } else if let Some(hint) = dom
            .filled(node, "placeholder")
            .map(clean)
            .filter(|hint| hint != name && !dom.has_value(node))
        {
            add("placeholder", &quote_up_to(&hint, LONGEST_VALUE));
        }
        if matches!(role, "slider" | "spinbutton") || role::is_gauge(role) {
            for (native, aria, usual) in [
                ("min", "aria-valuemin", 0.0),
                ("max", "aria-valuemax", 100.0),
            ] {
                if let Some(limit) = dom
                    .attribute(node, native)
                    .or(dom.aria(node, aria))
                    .and_then(|limit| limit.parse::<f64>().ok())
                    .or((role == "slider").then_some(usual))
                    && (role != "progressbar" || limit != usual)
                {
                    add(native, &limit.to_string());
                }
            }
        }
        if dom.nodes[node].tag == "select" {
            let mut options = self.options(node);
            let mut listed: Vec<_> = options
                .by_ref()
                .take(OPTIONS_LISTED)
                .map(|option| quote(&self.option_label(option)))
                .collect();
            let more = options.count();
            if more > 0 {
                listed.push(format!("{more} more"));
            }
            add("options", &format!("[{}]", listed.join(",")));
        }
        if role == "treeitem"
            && let level @ 2.. = self.tree_level(node)
        {
            add("level", &level.to_string());
        }
        for state in self.states(node, role) {
            details.extend([" ", state]);
        }
        if dom.has_fallback(node)
            && let Some(rows) = dom
                .values_under(node, "aria-rowcount")
                .find_map(|rows| rows.parse::<usize>().ok())
        {
            let listed = dom
                .descendants(node)
                .filter(|&row| self.roles[row] == "row")
                .count();
            if listed < rows {
                details.push_str(&format!(" rows={listed}/{rows}"));
            }
        }
        if dom.nodes[node].tag != "select" {
            details.extend(visibility::scroll_state(dom, node, &self.visibility[node]));
        }
        details
    }

    /// A tree is either a flat list of items that state their level, or nested groups.
    fn tree_level(&self, item: usize) -> usize {
        let stated = self.dom.aria(item, "aria-level");
        stated
            .and_then(|level| level.parse().ok())
            .unwrap_or_else(|| {
                let roles = (self.dom.ancestors(item))
                    .filter_map(|above| self.dom.attribute(above, "role"));
                let within_tree = roles.take_while(|&role| role != "tree");
                1 + within_tree.filter(|&role| role == "group").count()
            })
    }

    fn states(&self, node: usize, role: Role) -> impl Iterator<Item = &'static str> {
        let dom = &self.dom;
        let element = &self.dom.nodes[node];
        let is_field = matches!(element.tag, "input" | "select" | "textarea");
        let is =
            |native: &str, aria: &str| is_field && dom.has(node, native) || dom.is_true(node, aria);
        let is_set = |aria: &str| dom.aria(node, aria).is_some_and(|value| value != "false");
        let mixed = dom.facts.mixed.contains(&element.id)
            || dom.aria(node, "aria-checked") == Some("mixed");
        let checked = if element.tag == "input" {
            dom.is_checked(node)
        } else {
            dom.is_true(node, "aria-checked")
        };
        let expanded = match element.tag {
            "summary" => Some(dom.has(element.parent, "open")),
            _ => dom.aria(node, "aria-expanded").map(|value| value == "true"),
        };
        [
            (
                "multiline",
                element.tag == "textarea" || role::is_editor(dom, node),
            ),
            ("password", dom.is_password(node)),
            ("filled", dom.is_password(node) && dom.has_value(node)),
            ("checked", checked && !mixed),
            ("mixed", mixed),
            ("pressed", dom.is_true(node, "aria-pressed")),
            ("selected", dom.is_true(node, "aria-selected")),
            ("current", is_set("aria-current")),
            ("expanded", expanded == Some(true)),
            ("collapsed", expanded == Some(false)),
            (
                "submenu",
                role == "menuitem" && expanded.is_none() && is_set("aria-haspopup"),
            ),
            (
                "multiple",
                role::is_widget(role) && is("multiple", "aria-multiselectable"),
            ),
            ("required", is("required", "aria-required")),
            // The attribute does nothing on a checkbox or a radio button.
            (
                "readonly",
                is("readonly", "aria-readonly")
                    && !(role::is_switch(role) && dom.has(node, "readonly")),
            ),
            ("invisible", role == "link" && self.is_faint(node)),
            ("fallback", dom.has_fallback(node)),
            ("invalid", is_set("aria-invalid")),
            ("disabled", role::is_widget(role) && self.is_disabled(node)),
        ]
        .into_iter()
        .filter_map(|(state, holds)| holds.then_some(state))
    }

    pub(super) fn is_disabled(&self, node: usize) -> bool {
        let dom = &self.dom;
        let is_native = matches!(
            dom.nodes[node].tag,
            "button" | "input" | "select" | "textarea"
        );
        if is_native && dom.has(node, "disabled") || dom.is_true(node, "aria-disabled") {
            return true;
        }
        if !self.has_disabled_groups {
            return false;
        }
        // A fieldset does not disable what is in its legend.
        let mut in_legend = false;
        for ancestor in dom.ancestors(node) {
            let tag = dom.nodes[ancestor].tag;
            let by_fieldset =
                is_native && tag == "fieldset" && !in_legend && dom.has(ancestor, "disabled");
            if by_fieldset || dom.attribute(ancestor, "aria-disabled") == Some("true") {
                return true;
            }
            in_legend = tag == "legend" || in_legend && tag != "fieldset";
        }
        false
    }

    fn options(&self, select: usize) -> impl Iterator<Item = usize> {
        let dom = &self.dom;
        dom.descendants(select).filter(|&node| {
            dom.nodes[node].tag == "option" && (dom.is_checked(node) || !dom.has(node, "hidden"))
        })
    }

    fn option_label(&self, option: usize) -> String {
        let dom = &self.dom;
        let text = || {
            dom.descendants(option)
                .map(|node| &dom.nodes[node])
                .filter(|node| node.is_text())
                .map(|node| node.text)
                .collect()
        };
        clean(&dom.filled(option, "label").map_or_else(text, str::to_owned))
    }
}
