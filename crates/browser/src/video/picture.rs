//! The pixels of a PNG file.

use marlin_snapshot::Rect;
use png::{ColorType, Compression, Decoder, Encoder, Transformations};
use std::io::{self, Cursor};

pub(super) type Rgb = [u8; 3];

pub(super) struct Picture {
    width: u32,
    height: u32,
    /// Red, green, blue and alpha, row by row.
    pixels: Vec<u8>,
}

/// The width and the height.
pub(super) fn size_of(png: &[u8]) -> io::Result<(u32, u32)> {
    Ok(Decoder::new(Cursor::new(png)).read_header_info()?.size())
}

impl Picture {
    pub fn decode(png: &[u8]) -> io::Result<Self> {
        let mut decoder = Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let mut pixels = vec![
            0;
            reader
                .output_buffer_size()
                .ok_or(io::ErrorKind::OutOfMemory)?
        ];
        let frame = reader.next_frame(&mut pixels)?;
        Ok(Self {
            width: frame.width,
            height: frame.height,
            pixels,
        })
    }

    pub fn fill(&mut self, area: Rect, [red, green, blue]: Rgb) {
        let columns =
            area.left.floor() as usize..(area.right.ceil() as u32).min(self.width) as usize;
        for row in area.top.floor() as usize..(area.bottom.ceil() as u32).min(self.height) as usize
        {
            for column in columns.clone() {
                let start = (row * self.width as usize + column) * 4;
                self.pixels[start..start + 4].copy_from_slice(&[red, green, blue, u8::MAX]);
            }
        }
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let mut png = Vec::new();
        let mut encoder = Encoder::new(&mut png, self.width, self.height);
        encoder.set_color(ColorType::Rgba);
        encoder.set_compression(Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        Ok(png)
    }
}
