//! Decides which elements get a line and a ref of their own.

use crate::capture::style::{Cursor, Display, Position};
use crate::document::dom::{Dom, Node};
use crate::document::marks::{self, Marks};
use crate::document::role::{self, Role};
use crate::document::visibility::{self, Visibility};
use crate::geometry::Rect;
use crate::parallel;
use foldhash::HashMap;
use std::sync::OnceLock;

/// The most text that can serve as the name of an element that is not a real control.
const LONGEST_LABEL: usize = 200;
/// An element with this many listeners serves a whole application.
const DELEGATING: usize = 16;
/// A widget comes within so many nodes of the field that it stands in for.
const NEAREST_STAND_IN: usize = 300;

/// What can be seen inside an element.
#[derive(Clone, Copy, Default)]
struct Counts {
    controls: usize,
    dialogs: usize,
    characters: usize,
    /// The characters that are outside any control.
    free_characters: usize,
    text_nodes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Control {
    pub role: Role,
    /// It is a region with lines of its own, so its text is not its name.
    pub is_container: bool,
}

/// A document and what has been worked out about each of its nodes.
pub(crate) struct Analysis<'a> {
    pub dom: Dom<'a>,
    pub visibility: Vec<Visibility>,
    pub roles: Vec<Role>,
    pub marks: Vec<Marks>,
    pub controls: Vec<Option<Control>>,
    /// The labels of each field.
    pub labels: HashMap<usize, Vec<usize>>,
    /// The field of each label.
    pub labelled: HashMap<usize, usize>,
    /// The label of each widget that the page shows in place of a field that it hides.
    pub stand_ins: HashMap<usize, usize>,
    /// How many elements have each class.
    pub class_counts: OnceLock<HashMap<&'a str, usize>>,
    /// Some element may disable the controls in it. On most pages none does, and no ancestors need
    /// be searched.
    pub has_disabled_groups: bool,
}

impl<'a> Analysis<'a> {
    pub fn new(dom: Dom<'a>) -> Self {
        let nodes = 0..dom.nodes.len();
        let labelled = labels_and_fields(&dom);
        let mut labels = HashMap::<_, Vec<_>>::default();
        for &(label, field) in &labelled {
            labels.entry(field).or_default().push(label);
        }
        let roles_and_marks = || {
            let roles: Vec<_> = nodes
                .clone()
                .map(|node| role::role_of(&dom, node))
                .collect();
            let marks = marks::compute(&dom, &roles);
            (roles, marks)
        };
        let (visibility, (roles, marks)) =
            parallel::both(nodes.len(), || visibility::compute(&dom), roles_and_marks);
        let mut analysis = Self {
            visibility,
            marks,
            roles,
            controls: vec![None; nodes.len()],
            labelled: labelled.into_iter().collect(),
            labels,
            stand_ins: HashMap::default(),
            class_counts: OnceLock::new(),
            has_disabled_groups: nodes.clone().any(|node| {
                dom.nodes[node].tag == "fieldset"
                    || dom.attribute(node, "aria-disabled") == Some("true")
            }),
            dom,
        };
        analysis.reveal_styled_fields();
        analysis.reveal_unpainted_controls();
        analysis.choose_controls();
        analysis.find_stand_ins();
        analysis
    }

    /// A thin line takes the pointer through a wide, transparent twin. And a page that is only a
    /// canvas may keep a button for screen readers, which brings up its controls.
    fn reveal_unpainted_controls(&mut self) {
        let nodes = &self.dom.nodes;
        let shows = |test: fn(&Node) -> bool| {
            (0..nodes.len()).any(|node| self.visibility[node].visible && test(&nodes[node]))
        };
        let is_only_canvas =
            !shows(|node| node.is_text() && !node.is_blank()) && shows(|node| node.tag == "canvas");
        for (node, own) in nodes.iter().enumerate() {
            let visibility = self.visibility[node];
            let is_twin = visibility.is_only_transparent
                && matches!(own.tag, "path" | "line" | "polyline")
                && self.listens(node);
            let is_for_readers = is_only_canvas
                && self.roles[node] == "button"
                && visibility.rendered
                && own.bounds.is_speck();
            if is_twin || is_for_readers {
                for shown in [node].into_iter().chain(self.dom.ancestors(node)) {
                    self.visibility[shown].visible = true;
                }
            }
        }
    }

    fn find_stand_ins(&mut self) {
        let dom = &self.dom;
        for label in (0..dom.nodes.len()).filter(|&node| dom.nodes[node].tag == "label") {
            let Some(field) = dom
                .attribute(label, "for")
                .and_then(|id| dom.by_id(id, label))
            else {
                continue;
            };
            if !self.visibility[label].visible || self.controls[field].is_some() {
                continue;
            }
            let stand_in = (field + 1..dom.nodes[dom.nodes[field].parent].end)
                .take(NEAREST_STAND_IN)
                // A label may name a whole group, whose fields have labels of their own.
                .take_while(|&node| {
                    dom.nodes[node].tag != "label"
                        || !self.visibility[node].visible
                        || node == label
                })
                .find(|&node| {
                    self.controls[node].is_some_and(|control| {
                        role::holds_a_value(control.role) || control.role == "iframe"
                    })
                });
            if let Some(stand_in) = stand_in.filter(|node| !self.labels.contains_key(node)) {
                self.stand_ins.entry(stand_in).or_insert(label);
            }
        }
    }

    /// Whether a node is seen, or parts words that are. A wrapped space has no box, nor has an
    /// element that holds only that.
    pub fn is_read(&self, node: usize) -> bool {
        let dom = &self.dom;
        let separates = |node: usize| {
            dom.nodes[node].tag == "br" && self.visibility[node].rendered
                || dom.nodes[node].is_blank()
        };
        let own = &dom.nodes[node];
        let only_separates = || {
            own.laid_out
                && own.style.display == Display::Inline
                && own.end == node + 2
                && separates(node + 1)
        };
        self.visibility[node].visible || separates(node) || only_separates()
    }

    /// Native fields are often hidden under a drawing of themselves, or behind their label.
    fn reveal_styled_fields(&mut self) {
        for node in 0..self.dom.nodes.len() {
            let is_field = matches!(self.dom.nodes[node].tag, "input" | "select" | "textarea")
                || self.roles[node] == "slider";
            if !is_field || self.visibility[node].visible || self.dom.is_true(node, "aria-hidden") {
                continue;
            }
            let works_by_label = matches!(
                self.dom.input_type(node).as_deref(),
                Some("checkbox" | "radio" | "file")
            );
            let label = self
                .labels
                .get(&node)
                .into_iter()
                .flatten()
                .find(|&&label| self.visibility[label].visible);
            // A dropdown's box may be the label of a field that only takes its keys.
            let is_dropdown = |label: usize| {
                self.roles[node] == "combobox"
                    && self.visibility[node].rendered
                    && self.dom.has(node, "readonly")
                    && self.dom.descendants(label).contains(&node)
            };
            if let Some(&label) = label.filter(|&&label| works_by_label || is_dropdown(label)) {
                self.visibility[node] = self.visibility[label];
            } else if self.dom.has(node, "hidden")
                || !works_by_label && self.dom.attribute(node, "tabindex") == Some("-1")
            {
                continue;
            } else if self.visibility[node].is_only_transparent {
                self.visibility[node].visible = true;
            } else if let Some(drawing) =
                self.editor_around(node).or_else(|| self.thumb_around(node))
            {
                self.visibility[node] = Visibility {
                    content: Rect::default(),
                    ..self.visibility[drawing]
                };
            } else {
                continue;
            }
            for ancestor in self.dom.ancestors(node) {
                self.visibility[ancestor].visible = true;
            }
        }
    }

    /// Code editors draw their text themselves, and take keys through a text area that cannot be
    /// seen.
    fn editor_around(&self, node: usize) -> Option<usize> {
        let field = &self.dom.nodes[node];
        let holds_it = |&editor: &usize| {
            self.visibility[editor].visible && self.dom.nodes[editor].bounds.height() > 20.0
        };
        let editor = self
            .dom
            .ancestors(node)
            .take(3)
            .find(holds_it)
            .filter(|&editor| self.dom.nodes[editor].tag == "div")?;
        let area = self.dom.nodes[editor].bounds;
        (field.tag == "textarea"
            && self.visibility[node].rendered
            && (area.left..area.right).contains(&field.bounds.left))
        .then_some(editor)
    }

    /// A slider that the page draws itself keeps the real one in its thumb, clipped away or a pixel
    /// in size.
    fn thumb_around(&self, node: usize) -> Option<usize> {
        if self.roles[node] != "slider" || !self.visibility[node].rendered {
            return None;
        }
        let mut near = self.dom.ancestors(node).take(3);
        let thumb = near.find(|&thumb| self.visibility[thumb].visible)?;
        let area = self.dom.nodes[thumb].bounds;
        // A panel that is folded away holds its sliders in the same way, but is not that small.
        let is_shrunk = |inner: usize| {
            let bounds = self.dom.nodes[inner].bounds;
            let is_hidden = bounds.width().max(bounds.height()) <= 2.0
                || self.dom.nodes[inner].style.is_clipped_away;
            is_hidden && bounds.overhang(area) <= 4.0
        };
        let mut hiding = [node]
            .into_iter()
            .chain(self.dom.ancestors(node))
            .take_while(|&inner| inner != thumb);
        hiding.any(is_shrunk).then_some(thumb)
    }

    fn choose_controls(&mut self) {
        let mut in_widget = vec![false; self.dom.nodes.len()];
        for (index, node) in self.dom.nodes.iter().enumerate().skip(1) {
            let role = self.roles[node.parent];
            let encloses =
                role::is_widget(role) && !matches!(role, "listbox" | "treeitem" | "combobox");
            in_widget[index] =
                in_widget[node.parent] || encloses || self.labelled.contains_key(&node.parent);
        }
        let mut counts = vec![Counts::default(); self.dom.nodes.len()];
        // Backwards, so that each element comes after all that is in it.
        for index in (1..self.dom.nodes.len())
            .rev()
            .filter(|&index| self.visibility[index].visible)
        {
            let node = &self.dom.nodes[index];
            let mut own = counts[index];
            if node.is_text() && !node.is_marker {
                let characters = node.text.trim().chars().count();
                own = Counts {
                    characters,
                    free_characters: characters,
                    text_nodes: characters.min(1),
                    ..own
                };
            } else if !node.is_text() {
                self.controls[index] = self.control_of(index, own, in_widget[index]);
            }
            if let Some(control) = self.controls[index] {
                own.controls += 1;
                own.dialogs += usize::from(role::is_layer(control.role));
            }
            if self.controls[index].is_some() || self.labelled.contains_key(&index) {
                own.free_characters = 0;
            }
            let sum = &mut counts[node.parent];
            sum.controls += own.controls;
            sum.dialogs += own.dialogs;
            sum.characters += own.characters;
            sum.free_characters += own.free_characters;
            sum.text_nodes += own.text_nodes;
        }
    }

    /// The control that an element is, if any. `inside` counts its content.
    fn control_of(&self, node: usize, inside: Counts, in_widget: bool) -> Option<Control> {
        // The page has put a widget of its own in this one's place, or draws a suggestion in it.
        let dom = &self.dom;
        let tag = dom.nodes[node].tag;
        if (tag == "select" || tag == "input" && dom.has(node, "readonly"))
            && dom.is_true(node, "aria-hidden")
            && dom.attribute(node, "tabindex") == Some("-1")
        {
            return None;
        }
        let control = if !in_widget {
            self.control_by_role(node)
                .or_else(|| self.inferred_control(node, inside))
        } else if matches!(
            self.dom.attribute(node, "role"),
            Some("presentation" | "none")
        ) {
            // Such as a link that only lends its text to the tab or menu item around it.
            None
        } else {
            self.control_by_role(node)
                .or_else(|| self.icon_in_tab(node, inside))
        };
        control.or_else(|| self.region(node, inside))
    }

    /// Such as the cross that closes it.
    fn icon_in_tab(&self, node: usize, inside: Counts) -> Option<Control> {
        let is_icon = inside.controls == 0 && inside.characters <= 1 && self.listens(node);
        (is_icon
            && self
                .dom
                .ancestors(node)
                .take(3)
                .any(|above| self.roles[above] == "tab"))
        .then_some(Control {
            role: "clickable",
            is_container: false,
        })
    }

    /// Whether it handles clicks for itself, unlike the root to which a framework delegates all
    /// events.
    fn listens(&self, node: usize) -> bool {
        self.dom.responds_to_clicks(node) && self.dom.listeners(node).count < DELEGATING
    }

    fn control_by_role(&self, node: usize) -> Option<Control> {
        let role = self.roles[node];
        let is_container = role::is_dialog(role) || role == "iframe" || self.dom.has_fallback(node);
        let listed = role::is_widget(role)
            || role::is_gauge(role)
            || matches!(role, "canvas" | "video" | "audio");
        (is_container || listed).then_some(Control { role, is_container })
    }

    /// An element that has no role, but a listener or a cursor that invites input.
    fn inferred_control(&self, index: usize, inside: Counts) -> Option<Control> {
        let dom = &self.dom;
        let node = &self.dom.nodes[index];
        let listeners = dom.listeners(index);
        if matches!(
            node.tag,
            "html" | "body" | "ul" | "ol" | "tbody" | "table" | "form"
        ) || self.labelled.contains_key(&index)
            || node.style.cursor == Cursor::Resize && inside.characters == 0
            || node.tag == "label" && dom.has(index, "for")
            || dom.is_in_drawing(index)
                && ["fill", "stroke"]
                    .iter()
                    .all(|paint| dom.attribute(index, paint) == Some("none"))
                && !dom.has(index, "pointer-events")
        {
            return None;
        }
        let inherited = dom
            .ancestors(index)
            .find(|&ancestor| dom.nodes[ancestor].laid_out);
        let sets_cursor =
            inherited.is_none_or(|from| dom.nodes[from].style.cursor != node.style.cursor);
        // A row that takes the click may show its cursor on its cells, and only under the pointer.
        let is_for_row = self.roles[index] == "cell" && self.listens(node.parent);
        let cursor = if sets_cursor && !is_for_row {
            node.style.cursor
        } else {
            Cursor::Other
        };
        let is_small = inside.controls == 0 && inside.characters <= LONGEST_LABEL;
        let is_item = matches!(node.tag, "li" | "tr") || dom.has(index, "data-value");
        let in_listening_list = is_item && self.listens(node.parent);
        // In a list that arrow keys move through, all items but one are out of the tab order.
        let is_roving = node.tag == "span"
            && dom
                .ancestors(index)
                .take(2)
                .any(|above| self.roles[above] == "listitem")
            && inside.characters > 0
            && dom.attribute(index, "tabindex") == Some("-1");
        let role = if dom.attribute(index, "draggable") == Some("true") || cursor == Cursor::Grab {
            "draggable"
        } else if listeners.drop && listeners.count < DELEGATING {
            "dropzone"
        } else if cursor == Cursor::Pointer
            || is_small && inside.characters > 0 && self.is_row_of_menu(index)
            || self.listens(index)
                && (inside.controls == 0 || self.roles[index] == "row" || dom.has(index, "onclick"))
            || is_small
                && (in_listening_list
                    || dom.attribute(index, "tabindex") == Some("0") && node.tag != "pre"
                    || is_roving)
            || is_small && listeners.hover && listeners.count < DELEGATING
        {
            if matches!(self.roles[index], "gridcell" | "columnheader" | "row") {
                self.roles[index]
            } else {
                "clickable"
            }
        } else {
            return None;
        };
        let only_wraps_controls = inside.controls > 0 && inside.free_characters == 0;
        if only_wraps_controls && !matches!(role, "draggable" | "dropzone")
            || visibility::scroll_state(dom, index, &self.visibility[index]).is_some()
        {
            return None;
        }
        let is_one_thing = !matches!(node.style.cursor, Cursor::Other | Cursor::Text)
            || inside.text_nodes <= 3
            || role != "clickable";
        Some(Control {
            role,
            is_container: !is_small || !is_one_thing || role == "dropzone",
        })
    }

    /// A box that floats over the page, and takes the clicks for the like rows that it holds.
    fn is_row_of_menu(&self, row: usize) -> bool {
        let nodes = &self.dom.nodes;
        let (own, menu) = (&nodes[row], nodes[row].parent);
        let floats = matches!(
            nodes[menu].style.position,
            Position::Absolute | Position::Fixed
        );
        if !floats || own.style.cursor != Cursor::Pointer {
            return false;
        }
        let next = |&child: &usize| Some(nodes.get(child)?.end);
        let children = std::iter::successors(Some(menu + 1), next);
        let mut others = children
            .take_while(|&child| child < nodes[menu].end)
            .filter(|&child| {
                child != row && self.visibility[child].visible && !nodes[child].is_blank()
            })
            .take(3)
            .peekable();
        let is_like = |other: usize| {
            let other = &nodes[other];
            other.tag == own.tag
                && other.bounds.left == own.bounds.left
                && (other.bounds.height() - own.bounds.height()).abs() < 1.0
        };
        others.peek().is_some() && others.all(is_like)
    }

    /// A layer over the page, or a pane that scrolls by itself.
    fn region(&self, index: usize, inside: Counts) -> Option<Control> {
        // A canvas or a video by itself is the page's background.
        let takes_input = |node: usize| {
            self.controls[node].is_some_and(|control| !matches!(control.role, "canvas" | "video"))
        };
        let role = if inside.controls > 0
            && inside.dialogs == 0
            && self.covers_the_page(index)
            && self.dom.descendants(index).any(takes_input)
        {
            "overlay"
        } else if inside.characters + inside.controls > 0
            && visibility::scroll_state(&self.dom, index, &self.visibility[index]).is_some()
        {
            "scrollable"
        } else {
            return None;
        };
        Some(Control {
            role,
            is_container: true,
        })
    }

    /// Whether it is fixed over the middle of the screen, with other content under it.
    pub fn covers_the_page(&self, index: usize) -> bool {
        let nodes = &self.dom.nodes;
        let area = self.visibility[index].area;
        let lies_under = |other: usize| {
            let is_content = nodes[other].is_text() && !nodes[other].text.trim().is_empty()
                || role::is_widget(self.roles[other]);
            is_content
                && self.visibility[other].visible
                && area.holds_centre_of(nodes[other].bounds)
        };
        nodes[index].style.position == Position::Fixed
            && area.holds_centre_of(self.dom.viewport())
            && (0..index)
                .chain(nodes[index].end..nodes.len())
                .any(lies_under)
    }
}

/// Where fields share an id, the browser gives the first all labels, but a person gives each its own.
fn labels_and_fields(dom: &Dom) -> Vec<(usize, usize)> {
    let mut pairs: Vec<_> = (0..dom.nodes.len())
        .filter_map(|label| Some((label, field_of(dom, label)?)))
        .collect();
    let mut by_id = HashMap::<_, Vec<_>>::default();
    for (place, &(label, _)) in pairs.iter().enumerate() {
        if let Some(id) = dom
            .attribute(label, "for")
            .filter(|_| !dom.in_shadow(label))
        {
            by_id.entry(id).or_default().push(place);
        }
    }
    for (id, places) in by_id {
        let fields = dom.all_by_id(id);
        let is_alike = |&field: &usize| dom.nodes[field].tag == dom.nodes[fields[0]].tag;
        if fields.len() == places.len() && fields.iter().all(is_alike) {
            for (place, &field) in places.into_iter().zip(fields) {
                pairs[place].1 = field;
            }
        }
    }
    pairs
}

fn field_of(dom: &Dom, label: usize) -> Option<usize> {
    let is_field = |&node: &usize| {
        matches!(
            dom.nodes[node].tag,
            "input" | "select" | "textarea" | "button" | "meter" | "progress"
        ) && dom.input_type(node).as_deref() != Some("hidden")
    };
    if dom.nodes[label].tag != "label" {
        return None;
    }
    match dom.attribute(label, "for") {
        Some(id) => dom.by_id(id, label).filter(is_field),
        None => dom.descendants(label).find(is_field),
    }
}
