//! Runs a page's drawing instructions, and keeps the letters that a person would see.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{BezPath, Point, Rect, Shape, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, SoftMask, TransformExt, interpret_page,
};

/// The size of a glyph in its own units.
const EM: f64 = 1000.0;

/// In the coordinates of the page as it is shown, from its top left corner.
pub(crate) struct Letter {
    pub text: String,
    /// Where it begins and ends on its baseline.
    pub start: Point,
    pub end: Point,
    /// The way in which its line runs, as a vector of length 1.
    pub along: Vec2,
    pub size: f64,
    /// It is white or not painted, as the recognised text over a scan is.
    pub is_blank: bool,
}

pub(crate) fn drawn_on<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Vec<Letter> {
    let (width, height) = page.render_dimensions();
    let paper = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings::default();
    let mut context = Context::new(transform, paper, cache, page.xref(), settings);
    let mut sheet = Sheet::default();
    interpret_page(page, &mut context, &mut sheet);
    let Sheet {
        mut letters,
        painted,
        ..
    } = sheet;
    letters.retain(|letter| {
        let middle = letter.start.midpoint(letter.end);
        paper.inflate(letter.size, letter.size).contains(middle)
            && (!letter.is_blank || painted.iter().any(|area| area.contains(middle)))
    });
    letters
}

#[derive(Default)]
struct Sheet {
    letters: Vec<Letter>,
    /// The boxes of pictures, and of shapes that are not white.
    painted: Vec<Rect>,
    /// For each open span that states its text, that text and the first of its letters.
    spans: Vec<Option<(String, usize)>>,
}

impl Device<'_> for Sheet {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, mode: &DrawMode) {
        let is_blank = match mode {
            DrawMode::Invisible => true,
            DrawMode::Fill(_) => is_like_paper(&props),
            _ => false,
        };
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let start = transform * Point::ZERO;
            let offset = |across: f64, up: f64| transform * Point::new(across, up) - start;
            let (way, advance) = match run.writing_mode() {
                WritingMode::Vertical => (offset(0.0, -EM), 1.0),
                _ => (
                    offset(EM, 0.0),
                    width.map_or(0.5, |width| f64::from(width) / EM),
                ),
            };
            let letter = Letter {
                text: match glyph.as_unicode() {
                    Some(BfString::Char(letter)) => letter.into(),
                    Some(BfString::String(letters)) => letters,
                    None => char::REPLACEMENT_CHARACTER.into(),
                },
                start,
                end: start + way * advance,
                along: way.normalize(),
                size: offset(0.0, EM).length(),
                is_blank,
            };
            if letter.along.is_finite() {
                self.letters.push(letter);
            }
        }
        self.drop_repeat(run.glyphs().len());
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'_>, _: &DrawMode) {
        if !is_like_paper(&props) {
            self.painted
                .push(props.transform.transform_rect_bbox(path.bounding_box()));
        }
    }

    fn draw_image(&mut self, image: Image<'_, '_>, props: ImageDrawProps<'_>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.painted
            .push(props.transform.transform_rect_bbox(pixels));
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let stated = properties.and_then(|all| all.get::<object::String>(b"ActualText".as_slice()));
        let text = stated.and_then(|stated| decode(stated.as_bytes()));
        self.spans.push(text.map(|text| (text, self.letters.len())));
    }

    /// Ligatures and joined scripts state the text that their glyphs stand for.
    fn end_marked_content(&mut self) {
        if let Some((text, first)) = self.spans.pop().flatten()
            && first < self.letters.len()
        {
            let rest = self.letters.split_off(first + 1);
            let letter = &mut self.letters[first];
            letter.text = text;
            for other in rest {
                if (other.end - letter.end).dot(letter.along) > 0.0 {
                    letter.end = other.end;
                }
            }
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}

impl Sheet {
    /// A run is drawn twice to outline it or to make it bold, and is read once.
    fn drop_repeat(&mut self, length: usize) {
        let Some(from) = self.letters.len().checked_sub(2 * length) else {
            return;
        };
        let (first, second) = self.letters[from..].split_at_mut(length);
        let is_same = |(one, other): (&Letter, &Letter)| {
            one.text == other.text && one.start.distance(other.start) < one.size / 20.0
        };
        if first.iter().zip(&*second).all(is_same) {
            for (one, other) in first.iter_mut().zip(second) {
                one.is_blank &= other.is_blank;
            }
            self.letters.truncate(from + length);
        }
    }
}

fn is_like_paper(props: &DrawProps<'_>) -> bool {
    let Paint::Color(color) = &props.paint else {
        return false;
    };
    let [red, green, blue, alpha] = color.to_rgba().to_rgba8();
    alpha == 0 || red.min(green).min(blue) >= 250
}

/// A PDF's own strings are UTF-16 or UTF-8 behind a mark, or else in an encoding that extends
/// ASCII.
fn decode(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xfe, 0xff, rest @ ..] => {
            let units = rest
                .chunks_exact(2)
                .map(|pair| u16::from_be_bytes([pair[0], pair[1]]));
            String::from_utf16(&units.collect::<Vec<_>>()).ok()
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8(rest.to_vec()).ok(),
        _ => bytes
            .is_ascii()
            .then(|| String::from_utf8_lossy(bytes).into_owned()),
    }
}
