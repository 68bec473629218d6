//! The few computed styles that decide what is seen. Each one adds to the cost of every capture.

use crate::capture::color::Color;

/// What to ask `DOMSnapshot.captureSnapshot` for.
pub const STYLES: [&str; 14] = [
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
    pub cursor: Cursor,
    pub position: Position,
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
        ]: [&str; STYLES.len()],
    ) -> Self {
        let (overflow_x, overflow_y) = overflow.split_once(' ').unwrap_or((overflow, overflow));
        let [overflow_x, overflow_y] = [overflow_x, overflow_y].map(|overflow| match overflow {
            "hidden" | "clip" if display != "inline" => Overflow::Hidden,
            "auto" | "scroll" if display != "inline" => Overflow::Scroll,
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
            transparent: opacity == "0",
            is_faded: opacity.parse().is_ok_and(|opacity: f32| opacity <= 0.02),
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
            ink: Color::parse(ink),
            background: Color::parse(background),
            has_picture: !matches!(picture, "none" | ""),
            lazy: content == "auto",
            hides_content: content == "hidden" && display != "inline",
        }
    }
}
