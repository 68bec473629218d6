//! Which nodes a person could see, now or after scrolling.

use crate::capture::style::{Overflow, Position};
use crate::document::dom::Dom;
use crate::document::role;
use crate::geometry::Rect;

/// A box that hides its overflow and is at least this tall is taken for a pane that script scrolls.
const SHORTEST_SCRIPTED_PANE: f32 = 120.0;
/// The viewport's size includes its scrollbars, which are at most this thick.
const SCROLLBAR: f32 = 32.0;
/// What is placed this far above a pane's content is meant not to be seen.
const FAR: f32 = 900.0;
const FAR_ASIDE: f32 = 8000.0;
/// A box that clips to this many pixels is closed. A transform rounds its bounds outwards.
const SLIVER: f32 = 2.0;
/// A layer of this height is a plane that script moves, and not content.
const ENDLESS: f32 = 999_000.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Visibility {
    /// Drawn, though perhaps clipped away or transparent. Such text still counts in names.
    pub rendered: bool,
    /// The node or something in it can be seen.
    pub visible: bool,
    /// It would be seen, were it not transparent itself. Native fields hide like this under custom
    /// drawings.
    pub is_only_transparent: bool,
    pub on_screen: bool,
    /// The node's box, or that of its content when it has none.
    pub area: Rect,
    /// The box around everything inside the node.
    pub content: Rect,
}

impl Visibility {
    fn extent(&self) -> Rect {
        self.area.union(self.content)
    }
}

#[derive(Clone, Copy, Default)]
struct Clip {
    /// What scrolling can bring into view.
    reachable: Rect,
    screen: Rect,
}

/// What a node passes on to its children.
#[derive(Clone, Copy)]
struct Inherited {
    in_flow: Clip,
    absolute: Clip,
    fixed: Clip,
    transparent: bool,
    is_faded: bool,
}

/// Clips pass down the tree, and then what can be seen passes up.
pub(crate) fn compute(dom: &Dom) -> Vec<Visibility> {
    let viewport = dom.viewport();

    let root = Clip {
        reachable: scrollable_area(dom).union(viewport),
        screen: viewport,
    };
    let mut inherited = vec![
        Inherited {
            in_flow: root,
            absolute: root,
            fixed: Clip {
                reachable: viewport,
                screen: viewport
            },
            transparent: false,
            is_faded: false,
        };
        dom.nodes.len()
    ];
    let mut visibility = vec![Visibility::default(); dom.nodes.len()];
    for (index, node) in dom.nodes.iter().enumerate().skip(1) {
        let from = inherited[node.parent];
        let is_away = node.style.is_clipped_away || is_put_aside(dom, index);
        let clip = match node.style.position {
            _ if is_away => Clip::default(),
            Position::Fixed => from.fixed,
            Position::Absolute => from.absolute,
            _ => from.in_flow,
        };
        let rendered = node.laid_out && !node.style.invisible;
        let in_reach = rendered
            && !from.transparent
            && node.bounds.intersection(clip.reachable).is_noticeable();
        let is_faint = node.is_text() && (from.is_faded || dom.is_faint(index));
        visibility[index] = Visibility {
            rendered,
            visible: in_reach && !node.style.transparent && !is_faint,
            is_only_transparent: in_reach && node.style.transparent,
            on_screen: !node.bounds.intersection(clip.screen).is_empty(),
            area: node.bounds,
            content: Rect::default(),
        };
        let inner = if scrolls_the_viewport(dom, index) {
            clip
        } else {
            clip_inside(dom, index, clip)
        };
        let holds_all = is_away || node.style.holds_fixed;
        inherited[index] = Inherited {
            in_flow: inner,
            absolute: if node.style.position == Position::Static && !holds_all {
                from.absolute
            } else {
                inner
            },
            fixed: if holds_all { inner } else { from.fixed },
            transparent: from.transparent || node.style.transparent,
            is_faded: from.is_faded || node.style.is_faded,
        };
    }
    for (index, node) in dom.nodes.iter().enumerate().skip(1).rev() {
        if visibility[index].area.is_empty() {
            visibility[index].area = visibility[index].content;
        }
        let child = visibility[index];
        let parent = &mut visibility[node.parent];
        parent.rendered |= child.rendered;
        parent.visible |= child.visible || child.is_only_transparent;
        parent.on_screen |= child.on_screen && child.visible;
        let is_put_away = node.style.position == Position::Absolute
            && !child.visible
            && (child.area.bottom < inherited[node.parent].absolute.reachable.top
                || is_put_aside(dom, index));
        // A line that a style draws may be far longer than the box that cuts it off.
        let is_decoration = node.is_ornament() && node.bounds.height() > viewport.height();
        if node.style.position != Position::Fixed && !is_put_away && !is_decoration {
            let spills = node.style.overflow_y == Overflow::Visible
                && node.style.overflow_x == Overflow::Visible;
            parent.content = parent
                .content
                .union(if spills { child.extent() } else { child.area });
        }
    }
    visibility
}

/// No pane scrolls before its start, and no layout puts a box this far beside its parent.
fn is_put_aside(dom: &Dom, index: usize) -> bool {
    let node = &dom.nodes[index];
    let (own, around) = (node.bounds, dom.nodes[node.parent].bounds);
    let distance = if dom.facts.origin.is_right {
        own.left - around.right
    } else {
        around.left - own.right
    };
    node.style.position == Position::Absolute && distance > FAR_ASIDE
}

fn scrollable_area(dom: &Dom) -> Rect {
    let viewport = dom.viewport();
    let [width, height] = dom.document.content_size;
    let start = |is_reversed: bool, shown: f32, whole: f32| {
        if is_reversed && whole > shown {
            shown - whole - SCROLLBAR
        } else {
            0.0
        }
    };
    let origin = dom.facts.origin;
    Rect {
        left: start(origin.is_right, viewport.width(), width),
        top: start(origin.is_bottom, viewport.height(), height),
        right: if origin.is_right {
            viewport.width()
        } else {
            width
        },
        bottom: if origin.is_bottom {
            viewport.height()
        } else {
            height
        },
    }
}

/// The root's overflow belongs to the viewport, and so does the body's unless the root has its own.
fn scrolls_the_viewport(dom: &Dom, index: usize) -> bool {
    let node = &dom.nodes[index];
    node.parent == 0
        || node.tag == "body" && dom.nodes[node.parent].style.overflow_y == Overflow::Visible
}

fn scrolls_down(dom: &Dom, index: usize) -> bool {
    let node = &dom.nodes[index];
    node.style.overflow_y == Overflow::Scroll
        || node.style.overflow_y == Overflow::Hidden
            && node.bounds.height() >= SHORTEST_SCRIPTED_PANE
}

/// A table's header that stays in view is moved sideways by script, with the pane of its rows.
fn follows_next_pane(dom: &Dom, index: usize) -> bool {
    let nodes = &dom.nodes;
    let header = &nodes[index];
    let pane = || {
        nodes[header.end..]
            .iter()
            .take(2)
            .find(|next| !next.is_blank())
    };
    header.style.overflow_x == Overflow::Hidden
        && pane().is_some_and(|pane| {
            pane.parent == header.parent && pane.style.overflow_x == Overflow::Scroll
        })
        && dom
            .descendants(index)
            .take(4)
            .any(|inner| role::is_table(dom, inner))
}

fn clip_inside(dom: &Dom, index: usize, outer: Clip) -> Clip {
    let style = dom.nodes[index].style;
    let bounds = dom.nodes[index].bounds;
    let mut frame = Rect::EVERYWHERE;
    if style.overflow_x != Overflow::Visible {
        frame.left = bounds.left;
        frame.right = bounds.right;
    }
    if style.overflow_y != Overflow::Visible {
        frame.top = bounds.top;
        frame.bottom = bounds.bottom;
    }
    if frame.width().min(frame.height()) <= SLIVER {
        return Clip::default();
    }
    let shown = outer.reachable.intersection(frame);
    let mut reachable = shown;
    let scrolls_across = style.overflow_x == Overflow::Scroll || follows_next_pane(dom, index);
    if shown.is_noticeable() && (scrolls_across || scrolls_down(dom, index)) {
        // Where something cuts off an end of the pane, as much of its content never shows.
        let content = if bounds.overhang(shown) > SLIVER {
            dom.descendants(index)
                .fold(bounds, |all, inner| all.union(dom.nodes[inner].bounds))
        } else {
            Rect::EVERYWHERE
        };
        if scrolls_across {
            reachable.left = content.left + (shown.left - bounds.left);
            reachable.right = content.right - (bounds.right - shown.right);
        }
        if scrolls_down(dom, index) {
            let top = content_top(dom, index).map_or(f32::MIN, |top| top - FAR);
            reachable.top = top.max(content.top + (shown.top - bounds.top));
            reachable.bottom = content.bottom - (bounds.bottom - shown.bottom);
        }
    }
    Clip {
        reachable,
        screen: outer.screen.intersection(frame),
    }
}

/// A capture does not say how far a pane is scrolled, but the children in its flow start at its
/// top.
fn content_top(dom: &Dom, pane: usize) -> Option<f32> {
    let nodes = &dom.nodes;
    let children = std::iter::successors(Some(pane + 1), |&child| Some(nodes.get(child)?.end));
    let boxes = children
        .take_while(|&child| child < nodes[pane].end)
        .map(|child| &nodes[child])
        .filter(|child| !child.is_blank() && child.laid_out);
    let own_top = nodes[pane].bounds.top;
    // No pane scrolls past all of its content.
    if boxes.clone().all(|child| {
        child.style.position == Position::Absolute && child.bounds.bottom < own_top - FAR
    }) {
        return Some(own_top);
    }
    let in_flow =
        boxes.filter(|child| matches!(child.style.position, Position::Static | Position::Relative));
    let top = in_flow.map(|child| child.bounds.top).reduce(f32::min)?;
    Some(top.min(own_top))
}

const WIDEST_GUTTER: f32 = 24.0;

/// How far a pane is scrolled and can be, as `at/most`. `None` if it does not scroll.
pub(crate) fn scroll_state(dom: &Dom, index: usize, visibility: &Visibility) -> Option<String> {
    let node = &dom.nodes[index];
    if visibility.content.is_empty() || scrolls_the_viewport(dom, index) {
        return None;
    }
    let frame = node.bounds;
    let content = visibility.content;
    // Decorations stick out of boxes that hide their overflow, so those need more to count.
    let slack = if node.style.overflow_y == Overflow::Scroll {
        8.0
    } else {
        frame.height() / 2.0
    };
    let describe = |name: &str, before: f32, after: f32, slack: f32| {
        let before = before.max(0.0);
        let after = after.max(0.0);
        // A grid's rows stick out before their box by their gutter, and no scrolling reaches that.
        let behind = if before > WIDEST_GUTTER { before } else { 0.0 };
        (behind + after > slack).then(|| format!(" {name}={before:.0}/{:.0}", before + after))
    };
    let above = frame.top - content.top;
    let range = dom.facts.scroll_ranges.get(&node.id);
    let below = range.map_or(content.bottom - frame.bottom, |range| {
        range - above.max(0.0)
    });
    let down = describe("scrolled", above, below, slack);
    let across = describe(
        "across",
        frame.left - content.left,
        content.right - frame.right,
        8.0,
    );
    let scrolls_across = node.style.overflow_x == Overflow::Scroll && !node.style.keeps_line_breaks;
    let mut state = String::new();
    let is_endless = node.style.overflow_y == Overflow::Hidden && content.height() > ENDLESS;
    if scrolls_down(dom, index) && !is_endless {
        state.extend(down);
    }
    if scrolls_across {
        state.extend(across);
    }
    (!state.is_empty()).then_some(state)
}
