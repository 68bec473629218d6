//! What a control's line says beside its role, name and value.

use crate::document::context::{Around, Contexts, shortened};
use crate::document::{purpose, role};
use crate::page::lines::Line;
use crate::text::{clean, cut, quote};
use foldhash::HashMap;

const LONGEST_HINT: usize = 40;
const LONGEST_TITLE: usize = 100;

/// Most controls get the text around them later, from another thread.
#[derive(PartialEq)]
pub(super) enum Context {
    Given,
    Later,
}

/// `before` is the line above it.
pub(super) fn describe(
    line: &mut Line,
    node: usize,
    is_container: bool,
    contexts: &Contexts,
    before: Option<&Line>,
) -> Context {
    let analysis = contexts.analysis;
    let dom = &analysis.dom;
    let role = line.meaning.role;
    line.placeholder = dom
        .attribute(node, "placeholder")
        .map(clean)
        .unwrap_or_default();
    line.options = analysis.option_labels(node);
    line.card = contexts.card_of(node);
    if role::is_field(role) || role::is_switch(role) {
        line.legend = contexts.legend_of(node).unwrap_or_default();
    }
    line.details = analysis.details(node, role, &line.meaning.name, &line.value);
    line.looks = analysis.looks(node, role);
    if !is_container {
        line.shows = analysis
            .shown_text(node, role, &line.value)
            .unwrap_or_default();
    }
    line.purpose = purpose::purpose_of(dom, node, &line.meaning.name);
    if role != "link" {
        line.form = purpose::form_of(dom, node);
    }
    line.is_modal = role::is_dialog(role) && dom.is_true(node, "aria-modal");
    line.is_password = dom.is_password(node);
    line.takes_text =
        matches!(dom.nodes[node].tag, "input" | "textarea") && !dom.has(node, "readonly");
    if !is_container {
        return add_context(line, node, contexts, before);
    }
    if matches!(role, "clickable" | "draggable" | "row" | "gridcell") {
        line.meaning.context = contexts.inside(node);
        line.meaning.needs_context = true;
    }
    Context::Given
}

/// Adds what tells a control from others of its name: the text around it, and a label or a hint
/// if it has no name.
fn add_context(
    line: &mut Line,
    node: usize,
    contexts: &Contexts,
    before: Option<&Line>,
) -> Context {
    let analysis = contexts.analysis;
    let role = line.meaning.role;
    let is_nameless = line.meaning.name.is_empty();
    let is_gauge = role::is_gauge(role);
    // The browser names every file field alike.
    let is_bare_file_field = line.meaning.name == "Choose File";
    let has_only_placeholder = || {
        line.takes_text
            && analysis
                .dom
                .attribute(node, "placeholder")
                .map(clean)
                .as_ref()
                == Some(&line.meaning.name)
    };
    if line.label.is_empty()
        && !is_gauge
        && (is_nameless || has_only_placeholder() || is_bare_file_field)
    {
        line.label = contexts.label_of(node, if is_bare_file_field { "textbox" } else { role });
    }
    if line.label.is_empty() && !is_nameless {
        line.label = contexts
            .overridden_label(node, &line.meaning.name)
            .unwrap_or_default();
    }
    // A symbol such as ↻ says little without its tooltip.
    if line.label.is_empty()
        && !line.meaning.name.contains(char::is_alphanumeric)
        && let Some(title) = analysis.dom.filled(node, "title")
    {
        line.label = cut(&clean(title), LONGEST_TITLE).to_owned();
    }
    if role::is_cell(analysis.roles[node]) {
        line.column = contexts.column_header(node).unwrap_or_default();
    }
    if line.label == line.meaning.name {
        line.label.clear();
    }
    if !is_nameless && !is_gauge {
        return Context::Later;
    }
    let Around {
        context,
        texts,
        is_row: in_row,
        ..
    } = contexts.around(node);
    let keeps_context = in_row || line.label.is_empty();
    line.meaning.context = if keeps_context {
        line.row = texts;
        context
    } else {
        line.label.clone()
    };
    line.meaning.needs_context = in_row || is_nameless;
    // The text just before a field or a gauge serves as its label.
    let before = before
        .filter(|last| !last.is_control())
        .map(|last| &last.meaning.name);
    if is_gauge && let Some(before) = before {
        line.meaning.context = shortened(before);
    }
    let takes_label = is_gauge || line.takes_text || role == "combobox";
    let is_labelled =
        takes_label && (before == Some(&line.meaning.context) || !line.label.is_empty());
    let needs_hint = is_nameless && !is_labelled && !matches!(role, "listbox" | "canvas");
    if needs_hint && let Some(hint) = analysis.hint(node) {
        line.hint = cut(&hint, LONGEST_HINT).to_owned();
        line.details
            .insert_str(0, &format!(" hint={}", quote(&line.hint)));
    }
    Context::Given
}

/// Controls with the same role and name need their context to be told apart.
pub(super) fn mark_duplicates(lines: &mut [Line]) {
    let mut counts = HashMap::<_, usize>::default();
    let controls = || {
        lines
            .iter()
            .filter(|line| line.is_control())
            .map(|line| (line.meaning.role, &line.meaning.name))
    };
    for label in controls() {
        *counts.entry(label).or_default() += 1;
    }
    let repeated: Vec<_> = controls().map(|label| counts[&label] > 1).collect();
    for (line, repeated) in lines
        .iter_mut()
        .filter(|line| line.is_control())
        .zip(repeated)
    {
        line.meaning.needs_context |= repeated;
    }
}
