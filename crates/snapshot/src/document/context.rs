//! The text around a control. It tells one "Delete" button from the next, and shows when a row has
//! been reused.

use crate::capture::style::Display;
use crate::document::controls::Analysis;
use crate::document::role;
use crate::page::row_texts::RowTexts;
use crate::text::{clean, cut};
use crate::words::first_words;
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

const LONGEST_CONTEXT: usize = 60;
/// How much of a row a name may refer to.
const LONGEST_ROW: usize = 300;
/// An ancestor with more nodes than this is a part of the page, not a row.
const LARGEST_ROW: usize = 400;
/// The same goes for more texts than this, outside a table or list.
const MOST_NEIGHBOURS: usize = 12;

pub(crate) struct Around {
    /// The start of the texts.
    pub context: String,
    pub texts: RowTexts,
    /// They are those of a row of a table or list.
    pub is_row: bool,
    /// What holds them, if they are all links.
    bar: Option<usize>,
}

pub(crate) struct Contexts<'r, 'a> {
    pub analysis: &'r Analysis<'a>,
    /// The visible text nodes in order, except those in buttons and fields.
    texts: Vec<usize>,
    /// In order, the largest box around each heading that has no other heading.
    cards: Vec<(usize, Arc<str>)>,
}

impl<'r, 'a> Contexts<'r, 'a> {
    pub fn new(analysis: &'r Analysis<'a>) -> Self {
        let mut texts = Vec::new();
        let mut headings = Vec::new();
        let mut muted_until = 0;
        for (index, node) in analysis.dom.nodes.iter().enumerate() {
            if matches!(
                analysis.roles[index],
                "button" | "combobox" | "textbox" | "listbox"
            ) {
                muted_until = muted_until.max(node.end);
            }
            if analysis.roles[index] == "heading" && analysis.visibility[index].visible {
                headings.push(index);
            }
            let is_text =
                node.is_text() && !node.is_marker && node.text.contains(char::is_alphanumeric);
            if is_text && index >= muted_until && analysis.visibility[index].visible {
                texts.push(index);
            }
        }
        let mut contexts = Self {
            analysis,
            texts,
            cards: Vec::new(),
        };
        contexts.cards = contexts.cards_around(&headings);
        contexts
    }

    fn cards_around(&self, headings: &[usize]) -> Vec<(usize, Arc<str>)> {
        let dom = &self.analysis.dom;
        let card = |(place, &heading): (usize, &usize)| {
            let is_its_own = |&holder: &usize| {
                headings[..place]
                    .last()
                    .is_none_or(|&before| before < holder)
                    && headings
                        .get(place + 1)
                        .is_none_or(|&next| next >= dom.nodes[holder].end)
                    && dom.size(holder) <= LARGEST_ROW
                    && dom.nodes[holder].tag != "body"
            };
            let holder = dom.ancestors(heading).take_while(is_its_own).last()?;
            Some((holder, self.inside(heading).into()))
        };
        headings.iter().enumerate().filter_map(card).collect()
    }

    /// The heading of the card that a node lies in.
    pub fn card_of(&self, node: usize) -> Option<Arc<str>> {
        let begun = self.cards.partition_point(|(holder, _)| *holder <= node);
        let (holder, heading) = self.cards[..begun].last()?;
        (node < self.analysis.dom.nodes[*holder].end).then(|| heading.clone())
    }

    /// The name of the nearest group around a field. It is often there for screen readers alone.
    pub fn legend_of(&self, field: usize) -> Option<String> {
        let dom = &self.analysis.dom;
        let group = dom.ancestors(field).find(|&above| {
            dom.nodes[above].tag == "fieldset" || dom.attribute(above, "role") == Some("radiogroup")
        })?;
        let legend = dom
            .descendants(group)
            .take(3)
            .find(|&node| dom.nodes[node].tag == "legend");
        let shown = legend.map(|legend| self.inside(legend));
        let unseen = || match legend {
            Some(legend) => self.analysis.text_of_label(legend),
            None => self.analysis.name(group, ""),
        };
        shown
            .filter(|shown| !shown.is_empty())
            .or_else(|| Some(shortened(&unseen())))
    }

    /// The text of the nearest ancestor that has any.
    pub fn around(&self, control: usize) -> Around {
        self.around_past(control, control)
    }

    /// Words within `passed`, which holds the control, do not end the search.
    fn around_past(&self, control: usize, passed: usize) -> Around {
        let dom = &self.analysis.dom;
        let roles = &self.analysis.roles;
        let near = || {
            // What is outside a site's header or menu says nothing of a control in it.
            let mut is_outside = false;
            dom.ancestors(control).take_while(move |&node| {
                let is_near = !is_outside && dom.size(node) <= LARGEST_ROW;
                is_outside = is_near && role::is_navigation(dom, node);
                is_near && dom.nodes[node].tag != "body"
            })
        };
        let beside = |ancestor: usize| {
            self.between(ancestor, control)
                .iter()
                .chain(self.between(dom.nodes[control].end, dom.nodes[ancestor].end))
        };
        let is_row = |node: usize| matches!(roles[node], "row" | "listitem");
        let screen = dom.viewport();
        // A table may lay out the whole page in one row.
        let is_layout = |node: usize| {
            roles[node] == "row"
                && dom.nodes[node].bounds.height() > 0.5 * screen.height()
                && beside(node).nth(MOST_NEIGHBOURS).is_some()
        };
        // A table's row may keep its actions in a list.
        let widened = |row: usize| {
            if roles[row] != "listitem" || beside(row).next().is_some() {
                return row;
            }
            let outer = near().find(|&node| roles[node] == "row");
            outer.filter(|&outer| !is_layout(outer)).unwrap_or(row)
        };
        // A list of nothing but buttons is the toolbar of what it stands in.
        let is_in_toolbar = |row: usize| {
            let list = dom.nodes[row].parent;
            roles[row] == "listitem"
                && roles[control] == "button"
                && self.between(list, dom.nodes[list].end).is_empty()
        };
        let row = near()
            .find(|&node| is_row(node))
            .filter(|&row| !is_layout(row))
            .map(widened)
            .filter(|&row| !is_in_toolbar(row));
        let is_the_page = |holder: usize| {
            let bounds = dom.nodes[holder].bounds;
            bounds.width() > 0.8 * screen.width() && bounds.height() > 0.8 * screen.height()
        };
        let is_small = |&holder: &usize| {
            beside(holder).nth(MOST_NEIGHBOURS).is_none()
                && !(roles[control] == "link" && is_the_page(holder))
        };
        let has_words = |&text: &usize| dom.nodes[text].text.contains(char::is_alphabetic);
        // A bare number, such as a quantity or a line's, seldom says which row this is.
        let with_words = || {
            let is_past = |text: &&usize| !dom.descendants(passed).contains(text);
            near()
                .find(|&node| beside(node).filter(is_past).any(has_words))
                .filter(is_small)
        };
        let with_text = || {
            near()
                .find(|&node| beside(node).next().is_some())
                .filter(is_small)
        };
        let holder = row
            .or_else(with_words)
            .or_else(|| with_text().filter(|_| roles[control] != "textbox"));
        // A control beside a list is not defined by what the list holds at the moment.
        let is_listed = |text: usize| {
            dom.ancestors(text)
                .take_while(|&node| Some(node) != holder)
                .any(is_row)
        };
        let texts = holder
            .into_iter()
            .flat_map(beside)
            .filter(|&&text| !is_listed(text));
        let texts = self.row_texts(texts, LONGEST_ROW);
        let context = shortened(&texts.joined());
        let is_link = |text: &usize| {
            dom.ancestors(*text)
                .take(2)
                .any(|node| roles[node] == "link")
        };
        let bar = holder.filter(|&holder| row.is_none() && beside(holder).all(is_link));
        // The far end of a form says nothing of a control in it.
        let is_form = || {
            let mut inside = holder
                .into_iter()
                .flat_map(|holder| dom.descendants(holder));
            inside.any(|node| role::is_field(roles[node]) && !role::is_switch(roles[node]))
        };
        let is_near = row.is_some()
            || passed != control
            || !context.ends_with('…')
            || roles[control] != "link" && !is_form();
        Around {
            context,
            texts: if is_near { texts } else { RowTexts::default() },
            is_row: row.is_some(),
            bar,
        }
    }

    pub fn of_all_controls(&self) -> HashMap<usize, Around> {
        let controls = self.analysis.controls.iter().enumerate();
        let mut all: HashMap<_, _> = controls
            .filter(|(_, control)| control.is_some_and(|control| !control.is_container))
            .map(|(node, _)| (node, self.around(node)))
            .collect();
        let mut bars = HashMap::<_, HashSet<_>>::default();
        for around in all.values() {
            if let Some(bar) = around.bar {
                bars.entry(around.context.clone()).or_default().insert(bar);
            }
        }
        // "Edit" and "Delete" under each comment say nothing of which comment it is.
        for (&node, around) in &mut all {
            if let Some(bar) = around.bar.filter(|_| bars[&around.context].len() > 1) {
                *around = self.around_past(node, bar);
            }
        }
        all
    }

    /// The first words in a container.
    pub fn inside(&self, container: usize) -> String {
        self.excerpt(
            self.between(container, self.analysis.dom.nodes[container].end)
                .iter(),
        )
    }

    pub(super) fn between(&self, start: usize, end: usize) -> &[usize] {
        &self.texts[self.texts.partition_point(|&text| text < start)
            ..self.texts.partition_point(|&text| text < end)]
    }

    pub(super) fn excerpt<'t>(&self, texts: impl Iterator<Item = &'t usize>) -> String {
        shortened(&self.row_texts(texts, 3 * LONGEST_CONTEXT).joined())
    }

    fn row_texts<'t>(&self, texts: impl Iterator<Item = &'t usize>, most: usize) -> RowTexts {
        let mut row = RowTexts::default();
        let mut last = None;
        for &index in texts {
            if last.is_some_and(|last| !self.touch(last, index)) {
                row.begin_text();
            }
            if row.push(cut(self.analysis.dom.nodes[index].text.trim(), most)) > most {
                break;
            }
            last = Some(index);
        }
        row
    }

    /// Whether two texts are drawn as one word, as when a part of it is bold.
    fn touch(&self, one: usize, next: usize) -> bool {
        let nodes = &self.analysis.dom.nodes;
        let [before, after] = [one, next].map(|text| nodes[text].bounds);
        (after.left - before.right).abs() < 0.5
            && after.top < before.bottom
            && !nodes[one].text.ends_with(char::is_whitespace)
            && !nodes[next].text.starts_with(char::is_whitespace)
            && (one..next).all(|between| nodes[between].style.display == Display::Inline)
    }
}

/// Cuts between words, and marks the cut.
pub(crate) fn shortened(text: &str) -> String {
    let mut text = clean(text);
    let start = cut(&text, LONGEST_CONTEXT).len();
    if start < text.len() {
        let words = first_words(&text, LONGEST_CONTEXT).len();
        text.truncate(if words > 0 { words } else { start });
        text.push('…');
    }
    text
}
