//! What the look of a text adds to its meaning, and how that is written.

use crate::capture::style::{Display, Position};
use crate::document::dom::{Dom, Node};
use crate::document::role::Role;
use std::ops::{BitAnd, BitOr, Sub};

/// A set of marks.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Marks(u8);

/// A larger element is dimmed while it loads or lies behind a dialog, which says nothing of its text.
const LARGEST_DIMMED: usize = 4;

/// For each bit, from the outermost mark to the innermost.
const SIGNS: [(&str, &str); 8] = [
    ("~~", "~~"),
    ("<ins>", "</ins>"),
    ("<dim>", "</dim>"),
    ("**", "**"),
    ("*", "*"),
    ("<sup>", "</sup>"),
    ("<sub>", "</sub>"),
    ("`", "`"),
];

impl Marks {
    pub const NONE: Self = Self(0);
    pub const STRUCK: Self = Self(1);
    pub const INSERTED: Self = Self(1 << 1);
    pub const DIM: Self = Self(1 << 2);
    pub const BOLD: Self = Self(1 << 3);
    pub const ITALIC: Self = Self(1 << 4);
    pub const RAISED: Self = Self(1 << 5);
    pub const LOWERED: Self = Self(1 << 6);
    pub const CODE: Self = Self(1 << 7);
    pub const EDITS: Self = Self(Self::STRUCK.0 | Self::INSERTED.0);
    /// Those without which a text says something else.
    pub const ESSENTIAL: Self =
        Self(Self::EDITS.0 | Self::DIM.0 | Self::RAISED.0 | Self::LOWERED.0);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    /// The marks that can stay open from this text to the next: those outside the first that
    /// differs.
    pub fn shared_with(self, next: Self) -> Self {
        let first_difference = (self.0 ^ next.0).trailing_zeros();
        Self(self.0 & !u8::MAX.unbounded_shl(first_difference))
    }

    fn signs(self) -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
        let bits = (0..SIGNS.len()).filter(move |bit| self.0 >> bit & 1 == 1);
        bits.map(|bit| SIGNS[bit])
    }

    pub fn open(self, text: &mut String) {
        text.extend(self.signs().map(|(opening, _)| opening));
    }

    pub fn close(self, text: &mut String) {
        text.extend(self.signs().rev().map(|(_, closing)| closing));
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Marks {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The marks of each node.
pub(crate) fn compute(dom: &Dom, roles: &[Role]) -> Vec<Marks> {
    let mut marks = vec![Marks::NONE; dom.nodes.len()];
    // Headings and buttons have a type of their own, which stresses nothing.
    let mut unstressed_until = 0;
    let mut last_text = &dom.nodes[0];
    // Two boxes that are each placed by themselves share no line.
    let is_placed = |text: &Node| dom.nodes[text.parent].style.position == Position::Absolute;
    for (index, node) in dom.nodes.iter().enumerate().skip(1) {
        let style = node.style;
        let mut own = marks[node.parent] | Marks::STRUCK.when(style.is_struck);
        if node.is_text() {
            let stress = Marks::BOLD.when(style.is_bold) | Marks::ITALIC.when(style.is_italic);
            // The halves of a fraction are small and shifted too.
            let in_fraction = dom.nodes[dom.nodes[node.parent].parent].tag == "mfrac";
            own = own
                | stress.when(index >= unstressed_until)
                | shift(last_text, node)
                    .when(!(in_fraction || is_placed(last_text) && is_placed(node)));
            if node.laid_out && !style.transparent {
                last_text = node;
            }
        } else {
            // A line through an element does not reach the boxes that are set apart in it.
            let is_apart = style.display == Display::InlineBlock
                || matches!(style.position, Position::Absolute | Position::Fixed);
            own = (own - Marks::STRUCK.when(is_apart && !style.is_struck))
                | of_tag(node.tag)
                | Marks::DIM.when(style.is_dim && dom.size(index) <= LARGEST_DIMMED);
            if matches!(
                roles[index],
                "heading" | "columnheader" | "rowheader" | "button"
            ) {
                unstressed_until = unstressed_until.max(node.end);
            }
        }
        marks[index] = own;
    }
    marks
}

fn of_tag(tag: &str) -> Marks {
    match tag {
        "del" | "s" | "strike" => Marks::STRUCK,
        "ins" => Marks::INSERTED,
        "sup" => Marks::RAISED,
        "sub" => Marks::LOWERED,
        "code" => Marks::CODE,
        _ => Marks::NONE,
    }
}

/// Style sheets have many ways to raise the cents of a price or lower an index, so this goes by
/// where a small number is drawn.
fn shift(last: &Node, node: &Node) -> Marks {
    let (base, own) = (last.bounds, node.bounds);
    let is_attached = own.height() < 0.9 * base.height()
        && node.text.starts_with(|first: char| first.is_ascii_digit())
        && node.text.trim_end().len() <= 4
        && last.text.ends_with(char::is_alphanumeric)
        && (own.left - base.right).abs() < own.height() / 2.0
        && own.top < base.bottom
        && base.top < own.bottom;
    if !is_attached {
        return Marks::NONE;
    }
    let slack = base.height() / 10.0;
    Marks::RAISED.when(own.top.midpoint(own.bottom) < base.top.midpoint(base.bottom) - slack)
        | Marks::LOWERED.when(own.bottom > base.bottom + slack)
}
