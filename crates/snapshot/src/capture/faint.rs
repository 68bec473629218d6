//! Finds text whose colour does not show on what is behind it.
//!
//! To hide text that can be read is worse than to list text that cannot, so any doubt counts for
//! the text. Shadows, outlines and blending are too rare to be captured for every node. The page is
//! asked about them, and only for what is found here.

use crate::capture::color::Color;
use crate::capture::rows::{Capture, Document, Layout, Row};
use crate::capture::style::{Overflow, Position};
use crate::geometry::Rect;

/// Each is compared with every painted box, so the search is bounded.
const MOST_COMPARED: usize = 1000;
/// Letters may stick out of their box by this much.
const OVERHANG: f32 = 4.0;

/// A piece of text that cannot be seen, unless an effect brings it out. Both are backend node ids.
pub struct FaintText {
    pub text: i32,
    pub element: i32,
}

/// What an element and its ancestors paint behind its content.
#[derive(Clone, Copy)]
struct Backdrop {
    /// `None` if it is a blend of several.
    color: Option<Color>,
    has_picture: bool,
    /// Where it ends. `None` if no content can get past that.
    edge: Option<Rect>,
    /// The box that painted it, unless that is the whole page.
    painted: Option<Rect>,
}

impl Backdrop {
    /// The browser's own. The page is asked whether that is white.
    const CANVAS: Self = Self {
        color: Some(Color::WHITE),
        has_picture: false,
        edge: None,
        painted: None,
    };

    fn inside(mut self, tag: &str, Layout { bounds, style, .. }: Layout) -> Self {
        if matches!(style.position, Position::Absolute | Position::Fixed) {
            self.edge = self.painted;
        }
        if style.background.is_opaque() {
            let painted = (!matches!(tag, "html" | "body")).then_some(bounds);
            self = Self {
                color: Some(style.background),
                has_picture: false,
                edge: painted,
                painted,
            };
        } else if !style.background.is_clear() {
            self.color
                .take_if(|under| !style.background.vanishes_on(*under));
        }
        // Text in SVG has a colour of another property.
        self.has_picture |= style.has_picture || tag == "svg";
        if style.overflow_y != Overflow::Visible {
            self.edge.take_if(|edge| bounds.overhang(*edge) <= OVERHANG);
        }
        self
    }

    fn swallows(self, Layout { bounds, style, .. }: Layout) -> bool {
        let is_alike = || {
            self.color.is_some_and(|color| style.ink.vanishes_on(color))
                && self
                    .edge
                    .is_none_or(|edge| bounds.overhang(edge) <= OVERHANG)
        };
        !self.has_picture && (style.ink.is_clear() || is_alike())
    }
}

/// A box that may lie behind text which is not in it.
struct Paint {
    rows: std::ops::Range<usize>,
    /// `None` if all text can be scrolled over it.
    bounds: Option<Rect>,
    /// `None` for a picture.
    color: Option<Color>,
    /// It is a plain box that keeps its place on the screen, as a sticky footer does.
    is_bar: bool,
}

impl Capture {
    pub fn faint_texts(&self, frame_id: &str) -> Vec<FaintText> {
        let Some(document) = self.document(frame_id) else {
            return Vec::new();
        };
        let alike = self.like_their_backdrop(document);
        if alike.is_empty() {
            return Vec::new();
        }
        let paints: Vec<_> = (0..document.rows.len())
            .filter_map(|index| self.paint_of(document, index))
            .collect();
        let faint = alike.into_iter().filter(|&(index, text)| {
            let scrolls = !stays(document, &document.rows[index]);
            !paints.iter().any(|paint| {
                let is_in_front = paint.is_bar && scrolls && paint.rows.start > index;
                !is_in_front
                    && paint
                        .bounds
                        .is_none_or(|bounds| !bounds.intersection(text.bounds).is_empty())
                    && !paint.rows.contains(&index)
                    && paint
                        .color
                        .is_none_or(|color| !text.style.ink.vanishes_on(color))
            })
        });
        faint
            .map(|(index, _)| &document.rows[index])
            .map(|row| FaintText {
                text: row.id,
                element: document.rows[row.parent as usize].id,
            })
            .collect()
    }

    /// The rows of text that have the colour which their ancestors paint, or none at all.
    fn like_their_backdrop(&self, document: &Document) -> Vec<(usize, Layout)> {
        let mut backdrops = vec![Backdrop::CANVAS; document.rows.len()];
        let mut alike = Vec::new();
        for (index, row) in document.rows.iter().enumerate().skip(1) {
            backdrops[index] = *backdrops
                .get(row.parent as usize)
                .unwrap_or(&Backdrop::CANVAS);
            let Some(layout) = row.layout else { continue };
            let tag = self.string(row.name);
            if tag != "#text" {
                backdrops[index] = backdrops[index].inside(tag, layout);
            }
            if layout.text >= 0
                && backdrops[index].swallows(layout)
                && !layout.style.invisible
                && layout.bounds.is_noticeable()
                && takes_its_colour(self.string(layout.text))
                && alike.len() < MOST_COMPARED
            {
                alike.push((index, layout));
            }
        }
        alike
    }

    fn paint_of(&self, document: &Document, index: usize) -> Option<Paint> {
        let row = &document.rows[index];
        let Layout {
            mut bounds, style, ..
        } = row.layout?;
        let tag = self.string(row.name);
        let is_picture = style.has_picture
            || self.is_shape(row)
            || matches!(
                tag,
                "img" | "svg" | "canvas" | "video" | "iframe" | "object" | "embed"
            );
        if tag == "#text" || style.invisible || !is_picture && style.background.is_clear() {
            return None;
        }
        let parent = |row: &Row| document.rows.get(row.parent as usize);
        // A patch can only guess the box of generated content.
        if !self.strings.is_node(row) {
            bounds = bounds.union(parent(row)?.layout.map_or(bounds, |host| host.bounds));
        }
        let stays = stays(document, row);
        let screen = document.viewport();
        let is_wallpaper = bounds.width() > screen.width() / 2.0
            && bounds.height() > screen.height() / 2.0
            && stays;
        Some(Paint {
            rows: index..index + row.size as usize,
            bounds: (!is_wallpaper).then_some(bounds),
            color: (!is_picture).then_some(style.background),
            is_bar: stays && !is_wallpaper && !is_picture,
        })
    }

    /// An empty box that is placed over others is there to draw something, as with its borders.
    fn is_shape(&self, row: &Row) -> bool {
        row.size == 1
            && row.layout.is_some_and(|layout| {
                layout.style.position == Position::Absolute && self.string(layout.text).is_empty()
            })
    }
}

/// Whether it keeps its place on the screen while the page scrolls.
fn stays(document: &Document, row: &Row) -> bool {
    std::iter::successors(Some(row), |row| document.rows.get(row.parent as usize))
        .filter_map(|row| row.layout)
        .any(|layout| matches!(layout.style.position, Position::Fixed | Position::Sticky))
}

/// Emoji have colours of their own.
fn takes_its_colour(text: &str) -> bool {
    let is_emoji = |letter| matches!(letter, '\u{2300}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    text.contains(char::is_alphanumeric) && !text.contains(is_emoji)
}
