//! Maps a frame's coordinates to those around it, under any flat transform.

use crate::page::types::Point;

#[derive(Clone, Copy)]
pub(super) struct Projection {
    origin: Point,
    /// Where one pixel to the right, and one down, lead.
    across: Point,
    down: Point,
}

impl Projection {
    pub const IDENTITY: Self = Self {
        origin: Point { x: 0.0, y: 0.0 },
        across: Point { x: 1.0, y: 0.0 },
        down: Point { x: 0.0, y: 1.0 },
    };

    /// For a frame of this size whose top left, top right and bottom left corners lie here.
    pub fn of_frame([origin, right, below]: [Point; 3], width: f64, height: f64) -> Self {
        let step = |to: Point, length: f64| Point {
            x: (to.x - origin.x) / length.max(1.0),
            y: (to.y - origin.y) / length.max(1.0),
        };
        Self {
            origin,
            across: step(right, width),
            down: step(below, height),
        }
    }

    pub fn apply(self, Point { x, y }: Point) -> Point {
        let Self {
            origin,
            across,
            down,
        } = self;
        Point {
            x: origin.x + x * across.x + y * down.x,
            y: origin.y + x * across.y + y * down.y,
        }
    }

    pub fn undo(self, point: Point) -> Point {
        let Self {
            origin,
            across,
            down,
        } = self;
        let x = point.x - origin.x;
        let y = point.y - origin.y;
        let determinant = across.x * down.y - across.y * down.x;
        Point {
            x: (x * down.y - y * down.x) / determinant,
            y: (y * across.x - x * across.y) / determinant,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_goes_out_of_a_turned_and_scaled_frame_and_back() {
        let corners = [
            Point { x: 300.0, y: 0.0 },
            Point { x: 300.0, y: 200.0 },
            Point { x: 200.0, y: 0.0 },
        ];
        let projection = Projection::of_frame(corners, 100.0, 50.0);
        let inside = Point { x: 10.0, y: 20.0 };
        let outside = Point { x: 260.0, y: 20.0 };
        assert_eq!(projection.apply(inside), outside);
        assert_eq!(projection.undo(outside), inside);
    }
}
