//! What one page holds, and where.

use super::codec::{Compression, Predictor};
use super::directory::Directory;
use super::{damaged, refusal};
use crate::formats::read::pixels::{Pixels, SAVE_ONE_BAND};
use crate::formats::read::value_type::NumberKind;
use crate::formats::tiff_tag as tag;
use crate::{Error, Shape};

/// Red, green, blue and alpha.
const MOST_CHANNELS: u64 = 4;
/// A tile's row is held whole, even that of a tile that is left out of the file.
const MOST_TILE_COLUMNS: u64 = 1 << 20;

/// A strip or a tile. One that was left out of a sparse file has neither offset nor bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chunk {
    pub offset: u64,
    pub bytes: u64,
}

impl Chunk {
    pub const LEFT_OUT: Self = Self { offset: 0, bytes: 0 };
}

#[derive(Clone)]
pub(super) struct Page {
    pub rows: usize,
    pub columns: usize,
    pub pixels: Pixels,
    /// 1, or the channels if each has chunks of its own.
    pub planes: usize,
    pub chunk_rows: usize,
    pub chunk_columns: usize,
    /// In C order of plane, row and column.
    pub chunks: Vec<Chunk>,
    pub compression: Compression,
    pub predictor: Predictor,
    /// Whether each stored byte has its lowest bit first.
    pub is_reversed: bool,
    pub mask: Option<Box<Page>>,
}

/// Whether the directory is a thumbnail or a transparency mask, and so no level.
pub(super) fn is_auxiliary(directory: &Directory) -> Result<bool, Error> {
    Ok(directory.number(tag::NEW_SUBFILE_TYPE, 0)? & 0b101 != 0
        || directory.number(tag::SUBFILE_TYPE, 1)? == 2
        || directory.number(tag::PHOTOMETRIC, 1)? == 4)
}

/// Whether it is the transparency mask of the page before it, and not a thumbnail's.
pub(super) fn is_mask(directory: &Directory) -> Result<bool, Error> {
    Ok(directory.number(tag::NEW_SUBFILE_TYPE, 0)? & 0b101 == 0b100)
}

fn unsupported(what: &str) -> Error {
    refusal(format_args!("has {what}, which is not supported; save it as a plain greyscale stack"))
}

fn pixels(directory: &Directory, is_big_endian: bool) -> Result<Pixels, Error> {
    let channels = directory.number(tag::SAMPLES_PER_PIXEL, 1)?;
    // White or black as zero, RGB, and a palette: the stored values are what counts.
    let photometric = if channels > 1 { directory.number(tag::PHOTOMETRIC, 1)? } else { 1 };
    let is_colour = photometric > 1;
    if !(1..=MOST_CHANNELS).contains(&channels) || photometric > 3 {
        return Err(match is_colour {
            true => refusal(format_args!("is in colour, with {channels} channels; save it as greyscale")),
            false => refusal(format_args!("has {channels} bands; {SAVE_ONE_BAND}")),
        });
    }
    let depths = directory.numbers(tag::BITS_PER_SAMPLE)?;
    if depths.iter().take(channels as usize).any(|&depth| depth != depths[0]) {
        return Err(unsupported("channels of different depths"));
    }
    let bits = directory.number(tag::BITS_PER_SAMPLE, 1)?;
    // Format 4 is "undefined", which readers take as unsigned.
    let kind = match (directory.number(tag::SAMPLE_FORMAT, 1)?, bits) {
        (1 | 4, 1) => NumberKind::Bool,
        (1 | 4, 2..=32 | 64) => NumberKind::Unsigned,
        (2, 2..=32 | 64) => NumberKind::Signed,
        (3, 16 | 32 | 64) => NumberKind::Float,
        (format, _) => return Err(unsupported(&format!("{bits}-bit values of sample format {format}"))),
    };
    let has_alpha = channels > 1 && matches!(directory.numbers(tag::EXTRA_SAMPLES)?[..], [1 | 2]);
    Ok(Pixels { kind, bits: bits as usize, channels: channels as usize, has_alpha, is_colour, is_big_endian })
}

impl Page {
    pub fn survey(directory: &Directory, is_big_endian: bool) -> Result<Self, Error> {
        let pixels = pixels(directory, is_big_endian)?;
        let rows = directory.number(tag::IMAGE_LENGTH, 0)? as usize;
        let columns = directory.number(tag::IMAGE_WIDTH, 0)? as usize;
        if rows == 0 || columns == 0 {
            return Err(damaged("a page has no size"));
        }
        Shape::new(1, rows, columns)?;
        let (chunk_rows, chunk_columns) = match directory.number(tag::TILE_WIDTH, 0)? {
            0 => (directory.number(tag::ROWS_PER_STRIP, u64::MAX)? as usize, columns),
            width @ ..=MOST_TILE_COLUMNS => (directory.number(tag::TILE_LENGTH, 0)? as usize, width as usize),
            _ => return Err(unsupported("tiles of more than 2^20 columns")),
        };
        if chunk_rows == 0 {
            return Err(damaged("a strip or tile has no rows"));
        }
        let is_planar = directory.number(tag::PLANAR_CONFIGURATION, 1)? == 2;
        let mut page = Self {
            rows,
            columns,
            pixels,
            planes: if is_planar { pixels.channels } else { 1 },
            chunk_rows: chunk_rows.min(rows),
            chunk_columns,
            chunks: Vec::new(),
            compression: Compression::of(directory.number(tag::COMPRESSION, 1)?)?,
            predictor: Predictor::of(directory.number(tag::PREDICTOR, 1)?)?,
            is_reversed: directory.number(tag::FILL_ORDER, 1)? == 2,
            mask: None,
        };
        let is_fax = page.compression == Compression::Group4;
        for (is_so, what) in [
            (directory.number(tag::IMAGE_DEPTH, 1)? != 1, "several levels in one page"),
            (
                page.predictor != Predictor::None && !pixels.has_whole_bytes(),
                "a predictor on values that are not whole bytes",
            ),
            (
                page.predictor != Predictor::None && page.compression == Compression::None,
                "a predictor without compression",
            ),
            (page.planes > 1 && !pixels.has_whole_bytes(), "planes of values that are not whole bytes"),
            (is_fax && pixels.bits * pixels.channels > 1, "fax compression on more than one bit"),
            (is_fax && chunk_columns > u16::MAX.into(), "fax compression on more than 65,535 columns"),
        ] {
            if is_so {
                return Err(unsupported(what));
            }
        }
        page.chunks = page.find_chunks(directory)?;
        page.join_plain_strips();
        Ok(page)
    }

    /// The bytes of one row of one chunk, decoded.
    pub fn chunk_row_bytes(&self) -> usize {
        Pixels { channels: self.pixels.channels / self.planes, ..self.pixels }.row_bytes(self.chunk_columns)
    }

    pub fn chunks_across(&self) -> usize {
        self.columns.div_ceil(self.chunk_columns)
    }

    fn find_chunks(&self, directory: &Directory) -> Result<Vec<Chunk>, Error> {
        // Some writers list tiles in the tags for strips.
        let either =
            |tags: [u16; 2]| directory.numbers(if directory.count(tags[0]) > 0 { tags[0] } else { tags[1] });
        let offsets = either([tag::TILE_OFFSETS, tag::STRIP_OFFSETS])?;
        let mut counts = either([tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS])?;
        let down = self.rows.div_ceil(self.chunk_rows);
        let wanted = self.planes * down * self.chunks_across();
        if counts.is_empty() && self.compression == Compression::None {
            let rows = |index: usize| {
                self.chunk_rows.min(self.rows - index / self.chunks_across() % down * self.chunk_rows)
            };
            counts = (0..offsets.len()).map(|index| (rows(index) * self.chunk_row_bytes()) as u64).collect();
        }
        if offsets.len() < wanted || counts.len() < wanted {
            return Err(damaged(format_args!(
                "a page lists {} of its {wanted} strips or tiles",
                offsets.len().min(counts.len())
            )));
        }
        let chunks: Vec<Chunk> = offsets
            .into_iter()
            .zip(counts)
            .take(wanted)
            .map(|(offset, bytes)| Chunk { offset, bytes })
            .collect();
        if chunks.iter().any(|chunk| (chunk.offset == 0) != (chunk.bytes == 0)) {
            return Err(damaged("a strip or tile has no place or no length"));
        }
        if chunks.contains(&Chunk::LEFT_OUT)
            && directory.texts(tag::GDAL_NODATA)?.iter().any(|text| text.parse() != Ok(0.0))
        {
            return Err(unsupported("left-out tiles that stand for another value than 0"));
        }
        Ok(chunks)
    }

    /// Makes one strip of many that follow each other, since small ones are slow to read.
    fn join_plain_strips(&mut self) {
        let strip_bytes = (self.chunk_rows * self.chunk_row_bytes()) as u64;
        let follow = |pair: &[Chunk]| {
            pair[0].bytes == strip_bytes && pair[0].offset.checked_add(strip_bytes) == Some(pair[1].offset)
        };
        let is_plain = self.compression == Compression::None && self.planes * self.chunks_across() == 1;
        if let (true, [first, .., last]) = (is_plain && self.chunks.windows(2).all(follow), &self.chunks[..])
        {
            self.chunks = vec![Chunk {
                offset: first.offset,
                bytes: (last.offset - first.offset).saturating_add(last.bytes),
            }];
            self.chunk_rows = self.rows;
        }
    }

    /// A page for each of its planes.
    pub fn split_planes(&self) -> Vec<Self> {
        let pixels = Pixels { channels: 1, has_alpha: false, is_colour: false, ..self.pixels };
        let page = |chunks: &[Chunk]| Self { pixels, planes: 1, chunks: chunks.into(), ..self.clone() };
        self.chunks.chunks(self.chunks.len() / self.planes).map(page).collect()
    }

    /// The page with those that follow it without a directory, if its values lie in one plain run.
    pub fn repeated(&self, levels: usize) -> Option<Self> {
        let [Chunk { offset: offset @ 1.., .. }] = self.chunks[..] else { return None };
        let rows = self.rows * levels;
        let chunks = vec![Chunk { offset, bytes: (rows * self.chunk_row_bytes()) as u64 }];
        let is_plain = self.compression == Compression::None && self.chunk_columns == self.columns;
        is_plain.then(|| Self { rows, chunk_rows: rows, chunks, ..self.clone() })
    }
}
