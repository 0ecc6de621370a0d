//! Pictures in memory, and as PNG files.

use anyhow::{Context, ensure};
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};
use std::io::Cursor;

/// The most pixels across or down a picture that a map uses.
const MAX_SIDE: u32 = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and opacity, row by row. The colours are not multiplied by the opacity.
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    pub fn from_png(file: &[u8]) -> anyhow::Result<Self> {
        ensure!(vivarium_sync::is_picture(file), "it is not a PNG file, and no other kind of picture is supported");
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info().context("it is a damaged PNG file")?;
        let (width, height) = reader.info().size();
        ensure!(width.max(height) <= MAX_SIDE, "it is {width} by {height} pixels, and the limit is {MAX_SIDE} a side");
        let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
        let frame = reader.next_frame(&mut bytes).context("it is a damaged PNG file")?;
        let pixels: Vec<_> = match frame.color_type {
            ColorType::GrayscaleAlpha => bytes.as_chunks().0.iter().map(|&[grey, a]| [grey, grey, grey, a]).collect(),
            _ => bytes.as_chunks().0.to_vec(),
        };
        ensure!(pixels.len() == width as usize * height as usize, "it is a damaged PNG file");
        Ok(Self { width, height, pixels })
    }

    pub fn to_png(&self) -> anyhow::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(BitDepth::Eight);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }

    /// Makes each pixel of this colour clear.
    pub(crate) fn clear_colour(&mut self, colour: [u8; 4]) {
        for pixel in self.pixels.iter_mut().filter(|pixel| **pixel == colour) {
            *pixel = [0; 4];
        }
    }

    /// Multiplies each pixel by a colour. As in Tiled, a pixel that is partly clear is first laid on white.
    pub(crate) fn tint(&mut self, tint: [u8; 4]) {
        for pixel in &mut self.pixels {
            let opacity = pixel[3];
            for channel in 0..3 {
                pixel[channel] = times(times(pixel[channel], opacity) + (255 - opacity), tint[channel]);
            }
            pixel[3] = times(opacity, tint[3]);
        }
    }
}

/// The product of two fractions of 255.
pub(crate) fn times(one: u8, other: u8) -> u8 {
    let product = u32::from(one) * u32::from(other);
    ((product + (product >> 8) + 128) >> 8) as u8
}
