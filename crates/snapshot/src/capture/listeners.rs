//! What nodes listen for.

use crate::capture::rows::{Capture, Row};
use foldhash::HashMap;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Listeners {
    pub(crate) count: usize,
    pub press: bool,
    /// One of the events for which a capture marks a node as clickable.
    click: bool,
    pub(crate) hover: bool,
    pub(crate) drop: bool,
}

impl Listeners {
    pub fn add(&mut self, event: &str) {
        self.count += 1;
        self.press |= matches!(
            event,
            "click"
                | "mousedown"
                | "mouseup"
                | "pointerdown"
                | "pointerup"
                | "dblclick"
                | "contextmenu"
        );
        self.click |= matches!(event, "click" | "mousedown" | "mouseup" | "DOMActivate");
        self.hover |= matches!(event, "mouseenter" | "mouseover" | "pointerenter");
        self.drop |= event == "drop";
    }
}

impl Capture {
    /// Takes the clickable mark off the nodes that owe it to one of these listeners. Listeners are
    /// asked for anew with each patch, and the mark would outlast one that has been removed.
    pub fn forget_listeners(&mut self, frame_id: &str, listeners: &HashMap<i32, Listeners>) {
        let Some(document) = self
            .documents
            .iter_mut()
            .find(|document| self.strings.get(document.frame_id) == frame_id)
        else {
            return;
        };
        for row in &mut document.rows {
            if row.is_clickable && listeners.get(&row.id).is_some_and(|found| found.click) {
                row.is_clickable = false;
            }
        }
    }

    /// Whether the clickable marks in a frame's shadow roots are those that these listeners would
    /// give. The outline knows of listeners in shadow roots by those marks alone, so a patch is
    /// only right while the two agree.
    pub fn agrees_with_shadow_listeners(
        &self,
        frame_id: &str,
        listeners: &HashMap<i32, Listeners>,
    ) -> bool {
        let Some(document) = self.document(frame_id) else {
            return false;
        };
        document.walk(|row| row.holds_special).all(|(index, row)| {
            let listens = listeners.get(&row.id).is_some_and(|found| found.click);
            let subtree = &document.rows[index..index + row.size as usize];
            !row.in_shadow || row.is_clickable == listens || self.is_native_control(subtree)
        })
    }

    /// Whether the root of a subtree takes clicks with or without a listener.
    fn is_native_control(&self, subtree: &[Row]) -> bool {
        let is_field = |row: &Row| {
            matches!(
                self.string(row.name),
                "button" | "input" | "select" | "textarea"
            )
        };
        let root = &subtree[0];
        match self.string(root.name) {
            "a" => self.attribute(root, "href").is_some(),
            "label" => self.attribute(root, "for").is_some() || subtree.iter().any(is_field),
            "summary" | "option" => true,
            _ => is_field(root),
        }
    }
}
