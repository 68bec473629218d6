//! Draws on a screenshot, so that the page itself is never marked.

use crate::video::picture::{Picture, Rgb};
use marlin_snapshot::Rect;
use std::io;

const INK: Rgb = [200, 0, 90];
const PAPER: Rgb = [255, 255, 255];
const MASK: Rgb = [96, 96, 96];

/// The digits and then `e`, as five rows of three dots.
const GLYPHS: [u16; 11] = [
    0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717,
    0o02563,
];
const DOT: f32 = 2.0;

#[derive(Debug, Clone, Copy)]
pub enum Mark {
    /// Paints a field over.
    Mask(Rect),
    /// Frames a control and writes its ref.
    Label(Rect, u64),
}

pub(crate) fn paint(
    png: &[u8],
    marks: &[Mark],
    to_picture: impl Fn(Rect) -> Rect,
) -> io::Result<Vec<u8>> {
    let mut picture = Picture::decode(png)?;
    for mark in marks {
        match *mark {
            // Wider than the field, because a full-page picture has no scroll bar and shifts the
            // layout.
            Mark::Mask(field) => picture.fill(
                to_picture(Rect {
                    left: field.left - 2.0,
                    right: field.right + 16.0,
                    top: field.top - 2.0,
                    bottom: field.bottom + 2.0,
                }),
                MASK,
            ),
            Mark::Label(control, number) => label(&mut picture, to_picture(control), number),
        }
    }
    picture.encode()
}

fn label(picture: &mut Picture, frame: Rect, number: u64) {
    let Rect {
        left,
        top,
        right,
        bottom,
    } = frame;
    for edge in [
        Rect {
            bottom: top + 1.0,
            ..frame
        },
        Rect {
            top: bottom - 1.0,
            ..frame
        },
        Rect {
            right: left + 1.0,
            ..frame
        },
        Rect {
            left: right - 1.0,
            ..frame
        },
    ] {
        picture.fill(edge, INK);
    }
    let digits = number.to_string();
    let glyphs: Vec<_> = std::iter::once(GLYPHS[10])
        .chain(
            digits
                .bytes()
                .map(|digit| GLYPHS[usize::from(digit - b'0')]),
        )
        .collect();
    let left = left.max(0.0).floor();
    let top = (top - 7.0 * DOT).max(0.0).floor();
    picture.fill(
        Rect::new(left, top, (glyphs.len() * 4 + 1) as f32 * DOT, 7.0 * DOT),
        INK,
    );
    for (place, glyph) in glyphs.into_iter().enumerate() {
        for dot in (0..15).filter(|dot| glyph >> (14 - dot) & 1 == 1) {
            let column = place * 4 + 1 + dot % 3;
            let row = 1 + dot / 3;
            picture.fill(
                Rect::new(left + column as f32 * DOT, top + row as f32 * DOT, DOT, DOT),
                PAPER,
            );
        }
    }
}
