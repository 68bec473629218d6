//! Roles, after WAI-ARIA and the HTML accessibility mappings.

use crate::document::dom::Dom;

pub(crate) type Role = &'static str;

/// Roles that take input.
const WIDGETS: [Role; 17] = [
    "button",
    "checkbox",
    "combobox",
    "link",
    "listbox",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "tab",
    "textbox",
    "treeitem",
];

/// Other roles that change how a node is listed. Any further role counts as none.
const STRUCTURES: [Role; 13] = [
    "alertdialog",
    "article",
    "cell",
    "columnheader",
    "dialog",
    "gridcell",
    "heading",
    "img",
    "listitem",
    "meter",
    "progressbar",
    "row",
    "rowheader",
];

pub(crate) fn is_widget(role: Role) -> bool {
    WIDGETS.contains(&role)
}

pub(crate) fn is_dialog(role: Role) -> bool {
    matches!(role, "dialog" | "alertdialog")
}

/// It lies over the page.
pub(crate) fn is_layer(role: Role) -> bool {
    is_dialog(role) || role == "overlay"
}

/// A landmark that serves the whole site, and not this page's content.
pub(crate) fn is_navigation(dom: &Dom, node: usize) -> bool {
    let is_content = |above: usize| {
        matches!(
            dom.nodes[above].tag,
            "main" | "article" | "section" | "form" | "dialog"
        )
    };
    match dom.nodes[node].tag {
        "nav" => true,
        "header" | "footer" | "aside" => !dom.ancestors(node).any(is_content),
        "div" | "ul" => matches!(
            dom.attribute(node, "role"),
            Some("navigation" | "banner" | "contentinfo" | "menubar")
        ),
        _ => false,
    }
}

/// A `table` with a role of its own may only lay out a part of a grid.
pub(crate) fn is_table(dom: &Dom, node: usize) -> bool {
    match dom.filled(node, "role") {
        Some(role) => matches!(role, "grid" | "treegrid" | "table"),
        None => dom.nodes[node].tag == "table",
    }
}

pub(crate) fn is_cell(role: Role) -> bool {
    matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader")
}

pub(crate) fn is_gauge(role: Role) -> bool {
    matches!(role, "progressbar" | "meter")
}

pub(crate) fn holds_a_value(role: Role) -> bool {
    matches!(
        role,
        "combobox" | "listbox" | "searchbox" | "slider" | "spinbutton" | "textbox"
    ) || is_gauge(role)
}

pub(crate) fn is_switch(role: Role) -> bool {
    matches!(
        role,
        "checkbox" | "switch" | "radio" | "menuitemcheckbox" | "menuitemradio"
    )
}

pub(crate) fn is_field(role: Role) -> bool {
    holds_a_value(role) || is_switch(role)
}

pub(crate) fn is_named_by_content(role: Role) -> bool {
    !holds_a_value(role)
        && (is_widget(role)
            || is_cell(role)
            || matches!(role, "heading" | "row" | "clickable" | "draggable"))
}

/// The empty role means none that matters here.
pub(crate) fn role_of(dom: &Dom, node: usize) -> Role {
    let native = native_role(dom, node);
    let declared = || {
        dom.facts
            .declared
            .get(&dom.nodes[node].id)
            .map(|declared| declared.role.as_str())
    };
    let Some(stated) = dom.filled(node, "role").or_else(declared) else {
        return native;
    };
    let known = |token: &str| {
        let token = if token == "image" { "img" } else { token };
        WIDGETS
            .iter()
            .chain(&STRUCTURES)
            .find(|role| role.eq_ignore_ascii_case(token))
            .copied()
    };
    match stated.split_whitespace().find_map(known) {
        Some(role) if native != "iframe" && (is_widget(role) || !is_widget(native)) => role,
        // What takes input keeps its ref, whatever it is said to be.
        _ if is_widget(native) || native == "iframe" => native,
        _ => "",
    }
}

fn native_role(dom: &Dom, node: usize) -> Role {
    let element = &dom.nodes[node];
    match element.tag {
        "#text" => "",
        "a" | "area"
            if dom.has(node, "href")
                || dom.has(node, "xlink:href")
                || dom.responds_to_clicks(node) =>
        {
            "link"
        }
        "button" => "button",
        "summary" if dom.nodes[element.parent].tag == "details" => "button",
        "input" => input_role(dom, node),
        "select"
            if dom.has(node, "multiple")
                || dom
                    .attribute(node, "size")
                    .is_some_and(|size| !matches!(size, "0" | "1")) =>
        {
            "listbox"
        }
        "select" => "combobox",
        "textarea" => "textbox",
        "iframe" | "frame" => "iframe",
        _ if is_editor(dom, node) => "textbox",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
        "object" | "embed" => "iframe",
        "img" => "img",
        "svg" => "img",
        "progress" => "progressbar",
        "li" => "listitem",
        "tr" => "row",
        "td" => "cell",
        "th" => "columnheader",
        "article" => "article",
        "dialog" => "dialog",
        "meter" => "meter",
        "canvas" => "canvas",
        "video" => "video",
        "audio" => "audio",
        _ => "",
    }
}

pub(crate) fn is_editor(dom: &Dom, node: usize) -> bool {
    dom.attribute(node, "contenteditable")
        .is_some_and(|value| matches!(value, "" | "true" | "plaintext-only"))
}

fn input_role(dom: &Dom, node: usize) -> Role {
    match dom.input_type(node).unwrap_or_default().as_str() {
        "hidden" => "",
        "button" | "submit" | "reset" | "image" | "file" => "button",
        "checkbox" => "checkbox",
        "radio" => "radio",
        "range" => "slider",
        _ if dom
            .attribute(node, "list")
            .is_some_and(|list| dom.by_id(list, node).is_some()) =>
        {
            "combobox"
        }
        "text" if replaces_select(dom, node) => "combobox",
        "number" => "spinbutton",
        "search" => "searchbox",
        _ => "textbox",
    }
}

/// Whether a field is the start of a widget that follows a hidden `select`, and searches its options.
fn replaces_select(dom: &Dom, field: usize) -> bool {
    const MOST_WRAPPERS: usize = 3;
    // A field of a form's own has a name.
    !dom.has(field, "name")
        && dom
            .ancestors(field)
            .take(MOST_WRAPPERS)
            .filter(|&wrapper| wrapper > 0)
            .any(|wrapper| {
                let parent = dom.nodes[wrapper].parent;
                let before = [wrapper - 1].into_iter().chain(dom.ancestors(wrapper - 1));
                let mut before = before.take_while(|&node| node > parent);
                before.any(|node| dom.nodes[node].tag == "select" && !dom.nodes[node].laid_out)
            })
}

pub(crate) fn heading_level(dom: &Dom, node: usize) -> u8 {
    let from_tag = || dom.nodes[node].tag.strip_prefix('h')?.parse().ok();
    dom.attribute(node, "aria-level")
        .and_then(|level| level.parse().ok())
        .or_else(from_tag)
        .unwrap_or(2u8)
        .clamp(1, 6)
}
