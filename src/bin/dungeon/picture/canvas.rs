//! Pixels, and the few shapes that pictures are made of.

use std::io::{self, BufWriter, Write};

use dungeon_bfs::Error;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

pub type Colour = [u8; 3];
/// `[x, y]`, from the top left corner.
pub type Point = [f32; 2];

#[derive(Clone, Copy)]
pub struct Font(FontWeight, RasterHeight);

impl Font {
    pub const PLAIN: Self = Self(FontWeight::Regular, RasterHeight::Size16);
    pub const BOLD: Self = Self(FontWeight::Bold, RasterHeight::Size16);
    pub const TITLE: Self = Self(FontWeight::Bold, RasterHeight::Size20);

    pub fn width(self, text: &str) -> usize {
        text.chars()
            .filter_map(|character| get_raster(character, self.0, self.1))
            .map(|glyph| glyph.width())
            .sum()
    }
}

pub fn mix(under: Colour, over: Colour, cover: f32) -> Colour {
    let mix = |under: u8, over: u8| f32::from(under) + (f32::from(over) - f32::from(under)) * cover.min(1.0);
    [0, 1, 2].map(|channel| mix(under[channel], over[channel]).round() as u8)
}

pub struct Canvas {
    width: usize,
    /// Row by row.
    pub pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new([width, height]: [usize; 2], background: Colour) -> Result<Self, Error> {
        Ok(Self { width, pixels: dungeon_bfs::memory::filled(width * height, background)? })
    }

    pub fn set(&mut self, [x, y]: [usize; 2], colour: Colour) {
        self.pixels[y * self.width + x] = colour;
    }

    fn blend(&mut self, [x, y]: [usize; 2], colour: Colour, cover: f32) {
        if let Some(pixel) = self.pixels.get_mut(y * self.width + x).filter(|_| x < self.width && cover > 0.0)
        {
            *pixel = mix(*pixel, colour, cover);
        }
    }

    /// Fills a rectangle. `colour` is given each pixel's place within it.
    pub fn fill(
        &mut self,
        [left, top]: [usize; 2],
        [width, height]: [usize; 2],
        colour: impl Fn([usize; 2]) -> Colour,
    ) {
        for (y, row) in self.pixels.chunks_mut(self.width).skip(top).take(height).enumerate() {
            row.iter_mut().skip(left).take(width).enumerate().for_each(|(x, pixel)| *pixel = colour([x, y]));
        }
    }

    /// Paints within `reach` of the two points' box. `depth` tells how far inside the shape a point is.
    fn shape(&mut self, [a, b]: [Point; 2], reach: f32, colour: Colour, depth: impl Fn(Point) -> f32) {
        let [columns, rows] = [0, 1].map(|axis| {
            (a[axis].min(b[axis]) - reach - 1.0) as usize..=(a[axis].max(b[axis]) + reach) as usize
        });
        for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
            self.blend([x, y], colour, depth([x as f32 + 0.5, y as f32 + 0.5]) + 0.5);
        }
    }

    /// A line with round ends.
    pub fn stroke(&mut self, from: Point, to: Point, radius: f32, colour: Colour) {
        // A long line is painted in short pieces, as the box around it is mostly empty.
        if (to[0] - from[0]).abs().min((to[1] - from[1]).abs()) > 32.0 {
            let middle = [from[0].midpoint(to[0]), from[1].midpoint(to[1])];
            self.stroke(from, middle, radius, colour);
            return self.stroke(middle, to, radius, colour);
        }
        let along = [to[0] - from[0], to[1] - from[1]];
        let length_squared = (along[0].powi(2) + along[1].powi(2)).max(f32::EPSILON);
        self.shape([from, to], radius, colour, |[x, y]| {
            let [x, y] = [x - from[0], y - from[1]];
            let share = ((x * along[0] + y * along[1]) / length_squared).clamp(0.0, 1.0);
            radius - ((x - share * along[0]).powi(2) + (y - share * along[1]).powi(2)).sqrt()
        });
    }

    /// An equilateral triangle whose sides lie `radius` from its centre.
    pub fn triangle(&mut self, centre: Point, radius: f32, points_up: bool, colour: Colour) {
        self.shape([centre; 2], 2.0 * radius, colour, |[x, y]| {
            let aside = (x - centre[0]).abs();
            let toward_base = (y - centre[1]) * if points_up { 1.0 } else { -1.0 };
            radius - toward_base.max((3.0_f32.sqrt() * aside - toward_base) / 2.0)
        });
    }

    pub fn text(&mut self, [mut left, top]: [usize; 2], text: &str, font: Font, colour: Colour) {
        for glyph in text.chars().filter_map(|character| get_raster(character, font.0, font.1)) {
            for (index, &ink) in glyph.pixels().iter().enumerate() {
                self.blend(
                    [left + index % glyph.width(), top + index / glyph.width()],
                    colour,
                    f32::from(ink) / 220.0,
                );
            }
            left += glyph.width();
        }
    }

    pub fn write_png(&self, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        let mut encoder =
            png::Encoder::new(&mut output, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer()?;
        stream.write_all(self.pixels.as_flattened())?;
        stream.finish()?;
        writer.finish()?;
        output.flush()
    }
}
