//! Rectangles.

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    pub(crate) const EVERYWHERE: Self = Self {
        left: f32::MIN,
        top: f32::MIN,
        right: f32::MAX,
        bottom: f32::MAX,
    };

    pub fn new(left: f32, top: f32, width: f32, height: f32) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn is_empty(self) -> bool {
        self.width() <= 0.0 || self.height() <= 0.0
    }

    /// Larger than the one-pixel boxes that keep text for screen readers, at up to double density.
    pub(crate) fn is_noticeable(self) -> bool {
        !self.is_empty() && self.width().max(self.height()) > 2.0
    }

    pub(crate) fn is_speck(self) -> bool {
        !self.is_empty() && !self.is_noticeable()
    }

    pub(crate) fn holds_centre_of(self, other: Rect) -> bool {
        (self.left..self.right).contains(&other.left.midpoint(other.right))
            && (self.top..self.bottom).contains(&other.top.midpoint(other.bottom))
    }

    pub fn intersection(self, other: Rect) -> Rect {
        Rect {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub(crate) fn union(self, other: Rect) -> Rect {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => self,
            (true, _) => other,
            _ => Rect {
                left: self.left.min(other.left),
                top: self.top.min(other.top),
                right: self.right.max(other.right),
                bottom: self.bottom.max(other.bottom),
            },
        }
    }

    /// How far this rectangle sticks out of another, on the side where that is most.
    pub(crate) fn overhang(self, around: Rect) -> f32 {
        let horizontal = (around.left - self.left).max(self.right - around.right);
        let vertical = (around.top - self.top).max(self.bottom - around.bottom);
        horizontal.max(vertical)
    }

    /// Where this rectangle lands when `from` is stretched over `to`.
    pub fn projected(self, from: Rect, to: Rect) -> Rect {
        let across = to.width() / from.width().max(1.0);
        let down = to.height() / from.height().max(1.0);
        let left = to.left + (self.left - from.left) * across;
        let top = to.top + (self.top - from.top) * down;
        Rect::new(left, top, self.width() * across, self.height() * down)
    }
}
