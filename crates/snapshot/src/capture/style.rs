//! The few computed styles that decide what is seen. Each one adds to the cost of every capture.

use crate::capture::color::Color;

/// What to ask `DOMSnapshot.captureSnapshot` for.
pub const STYLES: [&str; 19] = [
    "display",
    "visibility",
    "opacity",
    "cursor",
    "position",
    "overflow",
    "white-space-collapse",
    "content-visibility",
    "text-decoration-line",
    "font-weight",
    "font-style",
    "-webkit-text-fill-color",
    "background-color",
    "background-image",
    "clip",
    "clip-path",
    "filter",
    "contain",
    "transform",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Display {
    #[default]
    Inline,
    InlineBlock,
    Block,
    Cell,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Cursor {
    #[default]
    Other,
    Pointer,
    Grab,
    Resize,
    /// Set by a style, as editors do. Plain text has `auto`.
    Text,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Position {
    #[default]
    Static,
    Relative,
    Sticky,
    Absolute,
    Fixed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Overflow {
    #[default]
    Visible,
    Hidden,
    /// Not even script can scroll it.
    Clip,
    Scroll,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub display: Display,
    pub is_list_item: bool,
    pub invisible: bool,
    pub transparent: bool,
    /// So nearly transparent that its text cannot be read. Its controls still take input.
    pub is_faded: bool,
    /// It can just be seen, as an icon for something that is missing.
    pub is_dim: bool,
    pub cursor: Cursor,
    pub position: Position,
    /// `clip` or `clip-path` leaves nothing of it.
    pub is_clipped_away: bool,
    /// Even fixed boxes in it move and are clipped with it.
    pub holds_fixed: bool,
    pub overflow_x: Overflow,
    pub overflow_y: Overflow,
    pub keeps_line_breaks: bool,
    pub keeps_spaces: bool,
    /// Chromium lays the content out only when it comes near the screen.
    pub lazy: bool,
    pub hides_content: bool,
    pub is_struck: bool,
    pub is_bold: bool,
    pub is_italic: bool,
    /// The colour of its text.
    pub ink: Color,
    pub background: Color,
    /// Its background has an image or a gradient.
    pub has_picture: bool,
}

impl Style {
    /// The part that applies to the text in an element, or to what a style sheet generates there.
    pub fn inherited(self) -> Self {
        Self {
            display: match self.display {
                Display::Inline => Display::Inline,
                _ => Display::InlineBlock,
            },
            invisible: self.invisible,
            transparent: self.transparent,
            cursor: self.cursor,
            keeps_line_breaks: self.keeps_line_breaks,
            keeps_spaces: self.keeps_spaces,
            is_struck: self.is_struck,
            is_bold: self.is_bold,
            is_italic: self.is_italic,
            ..Self::default()
        }
    }

    pub fn parse(
        [
            display,
            visibility,
            opacity,
            cursor,
            position,
            overflow,
            white_space,
            content,
            decoration,
            weight,
            slant,
            ink,
            background,
            picture,
            clip,
            clip_path,
            filter,
            contain,
            transform,
        ]: [&str; STYLES.len()],
    ) -> Self {
        let contains_paint = ["paint", "content", "strict"]
            .iter()
            .any(|kind| contain.contains(kind));
        let ink = Color::parse(ink);
        // With no ink either, it only mirrors what a canvas draws.
        let is_filtered_out = filter.contains("opacity(0)") && !ink.is_clear();
        let (overflow_x, overflow_y) = overflow.split_once(' ').unwrap_or((overflow, overflow));
        let [overflow_x, overflow_y] = [overflow_x, overflow_y].map(|overflow| match overflow {
            _ if display == "inline" => Overflow::Visible,
            "hidden" => Overflow::Hidden,
            "auto" | "scroll" => Overflow::Scroll,
            _ if overflow == "clip" || contains_paint => Overflow::Clip,
            _ => Overflow::Visible,
        });
        Self {
            display: match display {
                "inline" | "contents" | "ruby" | "ruby-text" | "math" | "" => Display::Inline,
                "table-cell" => Display::Cell,
                other if other.contains("inline") => Display::InlineBlock,
                _ => Display::Block,
            },
            is_list_item: display.ends_with("list-item"),
            invisible: matches!(visibility, "hidden" | "collapse"),
            transparent: opacity == "0" || is_filtered_out,
            is_faded: opacity.parse().is_ok_and(|opacity: f32| opacity <= 0.02),
            is_dim: (opacity.parse()).is_ok_and(|opacity: f32| opacity > 0.02 && opacity <= 0.25),
            cursor: match cursor {
                "pointer" => Cursor::Pointer,
                "text" => Cursor::Text,
                "grab" | "move" => Cursor::Grab,
                "n-resize" | "s-resize" | "e-resize" | "w-resize" | "ne-resize" | "nw-resize"
                | "sw-resize" => Cursor::Resize,
                _ => Cursor::Other,
            },
            position: match position {
                "relative" => Position::Relative,
                "sticky" => Position::Sticky,
                "absolute" => Position::Absolute,
                "fixed" => Position::Fixed,
                _ => Position::Static,
            },
            is_clipped_away: matches!(position, "absolute" | "fixed") && clips_all(clip)
                || clips_all(clip_path),
            holds_fixed: display != "inline"
                && (contains_paint
                    || contain.contains("layout")
                    || [transform, filter]
                        .iter()
                        .any(|effect| !matches!(*effect, "none" | ""))),
            overflow_x,
            overflow_y,
            keeps_line_breaks: matches!(
                white_space,
                "preserve" | "preserve-breaks" | "break-spaces"
            ),
            keeps_spaces: matches!(white_space, "preserve" | "break-spaces"),
            is_struck: decoration.contains("line-through"),
            is_bold: weight.parse().is_ok_and(|weight: f32| weight >= 600.0),
            is_italic: !matches!(slant, "normal" | ""),
            ink,
            background: Color::parse(background),
            has_picture: !matches!(picture, "none" | ""),
            lazy: content == "auto",
            hides_content: content == "hidden" && display != "inline",
        }
    }
}

/// Whether a computed `clip` or `clip-path` has no area, whatever the size of its box.
fn clips_all(shape: &str) -> bool {
    let Some((kind, values)) = shape.trim_end_matches(')').split_once('(') else {
        return false;
    };
    let in_unit = |value: &str, unit| value.strip_suffix(unit)?.parse::<f32>().ok();
    let values: Vec<_> = values
        .split([' ', ','])
        .filter(|value| !value.is_empty())
        .collect();
    match (kind, &values[..]) {
        ("rect", [top, right, bottom, left]) => {
            [(top, bottom), (left, right)].iter().any(|(start, end)| {
                in_unit(end, "px")
                    .is_some_and(|end| end - in_unit(start, "px").unwrap_or_default() <= 1.0)
            })
        }
        ("inset", _) => {
            let insets: Vec<_> = values
                .iter()
                .take_while(|value| **value != "round")
                .map(|value| in_unit(value, "%").unwrap_or_default())
                .collect();
            let side = |index: usize| {
                insets
                    .get(index)
                    .or(insets.get(index % 2))
                    .or(insets.first())
                    .copied()
                    .unwrap_or_default()
            };
            side(0) + side(2) >= 100.0 || side(1) + side(3) >= 100.0
        }
        ("circle" | "ellipse", [radius, ..]) => matches!(*radius, "0px" | "0%"),
        ("polygon", _) => values.chunks(2).all(|point| point == &values[..2]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::clips_all;

    #[test]
    fn a_clip_hides_all_only_if_it_has_no_area() {
        for shape in [
            "rect(0px, 0px, 0px, 0px)",
            "rect(1px, 1px, 1px, 1px)",
            "inset(50%)",
            "inset(0px 100% 0px 0px)",
            "circle(0px at 50% 50%)",
            "polygon(0px 0px, 0px 0px, 0px 0px)",
        ] {
            assert!(clips_all(shape), "{shape}");
        }
        for shape in [
            "auto",
            "none",
            "rect(auto, auto, auto, auto)",
            "rect(0px, 40px, 9px, 0px)",
            "inset(0px round 50%)",
            "inset(60% 0px 0px)",
            "circle(50%)",
            "polygon(0px 0px, 9px 0px, 0px 9px)",
            "url(\"#a\")",
        ] {
            assert!(!clips_all(shape), "{shape}");
        }
    }
}
