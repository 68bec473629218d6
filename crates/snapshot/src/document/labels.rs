//! Finds what a person takes for a control's label, where the markup ties none to it.

use crate::document::context::Contexts;
use crate::document::controls::Analysis;
use crate::document::role;

/// In pixels, between a checkbox and its words.
const WIDEST_GAP: f32 = 24.0;
/// A box with more nodes than this is not that of one field.
const LARGEST_BOX: usize = 80;
/// How many texts after a shape may be the one that is drawn over it.
const NEAR_TEXTS: usize = 6;

impl Contexts<'_, '_> {
    /// For a control that has no name, or only a placeholder.
    pub fn label_of(&self, control: usize, role: role::Role) -> String {
        let found = if role::is_switch(role) {
            self.words_beside(control)
                .or_else(|| self.loose_label(control))
        } else if role::is_field(role) {
            self.loose_label(control)
                .or_else(|| self.words_before(control))
                .or_else(|| self.column_header(self.cell_of(control)?))
                .or_else(|| self.header_before(control))
        } else {
            self.words_over(control)
                .or_else(|| self.rest_of_header(control))
        };
        found.unwrap_or_default()
    }

    /// The words of a control's own `label`, where ARIA has given it a name that lacks them.
    pub fn overridden_label(&self, control: usize, name: &str) -> Option<String> {
        let Analysis { dom, labels, .. } = self.analysis;
        let label = *labels.get(&control)?.first()?;
        let is_overridden = dom.has(control, "aria-label") || dom.has(control, "aria-labelledby");
        if !is_overridden || dom.descendants(label).contains(&control) {
            return None;
        }
        let is_in_name = |words: &str| {
            let words = words.trim_matches(|sign: char| !sign.is_alphanumeric());
            name.to_lowercase().contains(&words.to_lowercase())
        };
        self.text_in(label).filter(|words| !is_in_name(words))
    }

    fn text_in(&self, node: usize) -> Option<String> {
        Some(self.inside(node)).filter(|text| !text.is_empty())
    }

    fn cell_of(&self, node: usize) -> Option<usize> {
        let mut near = self.analysis.dom.ancestors(node).take(8);
        near.find(|&above| role::is_cell(self.analysis.roles[above]))
    }

    fn words_beside(&self, control: usize) -> Option<String> {
        let nodes = &self.analysis.dom.nodes;
        let text = self.between(nodes[control].end, nodes.len()).first()?;
        let own = self.analysis.visibility[control].area;
        let other = nodes[*text].bounds;
        let gap = (other.left - own.right).max(own.left - other.right);
        let is_beside = gap < WIDEST_GAP && other.top < own.bottom && own.top < other.bottom;
        let is_next = || {
            self.analysis.controls[control + 1..*text]
                .iter()
                .all(Option::is_none)
        };
        (is_beside && is_next() && self.cell_of(control) == self.cell_of(*text))
            .then(|| self.excerpt([text].into_iter()))
    }

    /// Just before a field: a `label` that names no field, or "Name:" on the same line.
    fn words_before(&self, control: usize) -> Option<String> {
        let nodes = &self.analysis.dom.nodes;
        let text = self.between(0, control).last()?;
        let own = self.analysis.visibility[control].area;
        let other = nodes[*text].bounds;
        let leads_in = nodes[*text].text.trim_end().ends_with([':', '：'])
            && other.top < own.bottom
            && own.top < other.bottom;
        let is_label = (leads_in || self.is_loose_label(nodes[*text].parent))
            && self.analysis.controls[*text..control]
                .iter()
                .all(Option::is_none);
        is_label.then(|| self.excerpt([text].into_iter()))
    }

    fn is_loose_label(&self, node: usize) -> bool {
        let analysis = self.analysis;
        // A form that was copied may still point at the fields of one that is not drawn.
        let is_drawn = |&field: &usize| {
            let nodes = &analysis.dom.nodes;
            nodes[field].laid_out || nodes[nodes[field].parent].laid_out
        };
        analysis.dom.nodes[node].tag == "label"
            && !analysis.labelled.get(&node).is_some_and(is_drawn)
    }

    /// A `label` that names no field, in a box whose only field this is.
    fn loose_label(&self, control: usize) -> Option<String> {
        let analysis = self.analysis;
        let dom = &analysis.dom;
        let is_other_field = |node: usize| {
            let is_apart = node > control || dom.nodes[node].end <= control;
            is_apart
                && node != control
                && analysis.controls[node].is_some_and(|other| role::is_field(other.role))
        };
        let is_loose = |&node: &usize| self.is_loose_label(node);
        dom.ancestors(control)
            .take_while(|&holder| {
                dom.size(holder) <= LARGEST_BOX && !dom.descendants(holder).any(is_other_field)
            })
            .find_map(|holder| self.text_in((holder..control).rfind(is_loose)?))
    }

    pub fn column_header(&self, cell: usize) -> Option<String> {
        let analysis = self.analysis;
        let dom = &analysis.dom;
        let table = dom
            .ancestors(cell)
            .find(|&node| role::is_table(dom, node))?;
        let first_row = dom
            .descendants(table)
            .find(|&node| analysis.roles[node] == "row")?;
        let own = dom.nodes[cell].bounds;
        let row = dom.nodes[cell].parent;
        let controls_in = |row: usize| {
            dom.descendants(row)
                .filter_map(|node| analysis.controls[node])
        };
        let cells_in = |row: usize| {
            dom.descendants(row)
                .filter(|&node| role::is_cell(analysis.roles[node]))
                .count()
        };
        // Plain cells head the columns too, if they are all words over a row of fields.
        let is_plain_header = || {
            controls_in(first_row).next().is_none()
                && controls_in(row)
                    .filter(|field| role::is_field(field.role))
                    .count()
                    > 1
                && cells_in(first_row) == cells_in(row)
        };
        let is_above = |&header: &usize| {
            let bounds = dom.nodes[header].bounds;
            let role = analysis.roles[header];
            (role == "columnheader" || role == "cell" && is_plain_header())
                && bounds.bottom <= own.top + 1.0
                && (bounds.left..bounds.right).contains(&own.left.midpoint(own.right))
        };
        self.text_in(dom.descendants(first_row).find(is_above)?)
    }

    /// In a form that a table lays out, the `th` just before the field's cell.
    fn header_before(&self, control: usize) -> Option<String> {
        let nodes = &self.analysis.dom.nodes;
        let cell = self.cell_of(control)?;
        let row = nodes[cell].parent;
        let before =
            (row..cell).rfind(|&node| nodes[node].parent == row && !nodes[node].is_text())?;
        self.text_in(before).filter(|_| nodes[before].tag == "th")
    }

    /// In a drawing, a shape and its words are neighbours.
    fn words_over(&self, control: usize) -> Option<String> {
        let dom = &self.analysis.dom;
        if !dom.is_in_drawing(control) {
            return None;
        }
        let area = self.analysis.visibility[control].area;
        let next = self.between(dom.nodes[control].end, dom.nodes.len());
        let mut over = next
            .iter()
            .take(NEAR_TEXTS)
            .take_while(|&&text| area.holds_centre_of(dom.nodes[text].bounds))
            .peekable();
        over.peek()?;
        Some(self.excerpt(over))
    }

    fn rest_of_header(&self, control: usize) -> Option<String> {
        self.text_in(
            self.cell_of(control)
                .filter(|&cell| self.analysis.roles[cell] == "columnheader")?,
        )
    }
}
