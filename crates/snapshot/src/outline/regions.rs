//! Where a line lies: on the screen, and in which parts of the page.

use crate::document::controls::Analysis;
use crate::document::role;
use crate::geometry::Rect;
use crate::page::errors::Tone;
use crate::page::lines::Line;

/// Where a document sits in the top one.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// The box of its frame.
    pub frame: Rect,
    /// The part of that box that is on screen.
    pub screen: Rect,
    pub in_overlay: bool,
}

/// Follows a walk. Each number is one past the last node of such a part.
pub(super) struct Regions {
    pub placement: Placement,
    overlay: usize,
    tooltip: usize,
    navigation: usize,
    toned: (usize, Tone),
}

impl Regions {
    pub fn new(placement: Placement) -> Self {
        Self {
            placement,
            overlay: 0,
            tooltip: 0,
            navigation: 0,
            toned: (0, Tone::Plain),
        }
    }

    pub fn enter(&mut self, analysis: &Analysis, node: usize) {
        let dom = &analysis.dom;
        let end = dom.nodes[node].end;
        let role = analysis.controls[node].map_or("", |control| control.role);
        if role::is_layer(role) || role == "iframe" && analysis.covers_the_page(node) {
            self.overlay = self.overlay.max(end);
        }
        if dom.attribute(node, "role") == Some("tooltip") {
            self.tooltip = self.tooltip.max(end);
        }
        if node >= self.navigation && role::is_navigation(dom, node) {
            self.navigation = end;
        }
        let tone = Tone::of(dom, node);
        let around = if node < self.toned.0 {
            self.toned.1
        } else {
            Tone::Plain
        };
        match (around, tone) {
            (Tone::ErrorMessage, _) | (_, Tone::Plain) => {}
            (Tone::Alert, Tone::Error) => self.toned = (end, Tone::ErrorMessage),
            (Tone::Plain, _) | (_, Tone::Error | Tone::ErrorMessage) => self.toned = (end, tone),
            _ => {}
        }
    }

    pub fn line_at(&self, analysis: &Analysis, node: usize) -> Line {
        let dom = &analysis.dom;
        let visibility = &analysis.visibility[node];
        let bounds = visibility
            .area
            .projected(dom.viewport(), self.placement.frame);
        Line {
            node: dom.key(node),
            bounds,
            on_screen: visibility.on_screen
                && !bounds.intersection(self.placement.screen).is_empty(),
            in_overlay: self.placement.in_overlay || node < self.overlay,
            in_tooltip: node < self.tooltip,
            in_navigation: node < self.navigation,
            tone: if node < self.toned.0 {
                self.toned.1
            } else {
                Tone::Plain
            },
            in_shadow: dom.in_shadow(node),
            ..Line::default()
        }
    }
}
