//! Reads a page row by row. Strips stream, however big they are; tiles are held a row of them at a time.

use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::ops::Range;

use super::codec::Compression;
use super::damaged;
use super::directory::TiffFile;
use super::page::{Chunk, Page};
use crate::formats::read::volume::{self, Sink};
use crate::{Error, memory};

/// Stored bytes that are read at once: enough that the system call hardly counts.
const MOST_BUFFERED: u64 = 1 << 16;

fn explain(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof => {
            damaged(format_args!("a strip or tile cannot be unpacked ({error})"))
        }
        _ => error.into(),
    }
}

fn too_short() -> Error {
    damaged("a strip or tile is shorter than its rows")
}

/// A chunk's decoded bytes.
struct Decoded<'a> {
    bytes: Box<dyn Read + 'a>,
    has_checksum: bool,
}

impl<'a> Decoded<'a> {
    fn open(file: &'a TiffFile, page: &Page, chunk: Chunk, rows: usize) -> Result<Self, Error> {
        if chunk == Chunk::LEFT_OUT {
            return Ok(Self { bytes: Box::new(io::repeat(0)), has_checksum: false });
        }
        // Some writers give the last plain strip the length of a full one.
        let needed = if page.compression == Compression::None {
            (rows * page.chunk_row_bytes()) as u64
        } else {
            u64::MAX
        };
        let bytes = chunk.bytes.min(needed);
        let section = file.section(chunk.offset, bytes, page.is_reversed)?;
        let stored = BufReader::with_capacity(bytes.min(MOST_BUFFERED) as usize, section);
        let bytes = page.compression.decoder(stored, page.chunk_columns).map_err(explain)?;
        Ok(Self {
            bytes,
            has_checksum: matches!(page.compression, Compression::Deflate | Compression::Zstandard),
        })
    }

    /// Memory follows the bytes that really come.
    fn read_into(&mut self, target: &mut Vec<u8>, count: usize) -> Result<(), Error> {
        target.clear();
        let found = self.bytes.by_ref().take(count as u64).read_to_end(target).map_err(explain)?;
        if found == count { Ok(()) } else { Err(too_short()) }
    }

    fn finish(self) -> Result<(), Error> {
        if self.has_checksum {
            crate::formats::read::stream::drain(self.bytes).map_err(explain)
        } else {
            Ok(())
        }
    }

    /// Decodes the rows at once, so that only one decoder is open at a time.
    fn into_memory(mut self, count: usize) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes, count)?;
        self.finish()?;
        Ok(Self { bytes: Box::new(Cursor::new(bytes)), has_checksum: false })
    }
}

/// `rows` begin and end with a strip or a row of tiles.
pub(super) fn hand_on(
    file: &TiffFile,
    page: &Page,
    rows: Range<usize>,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    let across = page.chunks_across();
    let chunks_per_plane = page.chunks.len() / page.planes;
    for top in rows.step_by(page.chunk_rows) {
        let band = top / page.chunk_rows;
        let rows = page.chunk_rows.min(page.rows - top);
        // Column by column, and within each the planes.
        let mut chunks = Vec::new();
        for (column, plane) in
            (0..across).flat_map(|column| (0..page.planes).map(move |plane| (column, plane)))
        {
            let chunk = Decoded::open(
                file,
                page,
                page.chunks[plane * chunks_per_plane + band * across + column],
                rows,
            )?;
            chunks.push(if across > 1 { chunk.into_memory(rows * page.chunk_row_bytes())? } else { chunk });
        }
        let result = hand_on_band(page, &mut chunks, rows, sink);
        // A checksum that fails is the true cause of whatever else went wrong.
        chunks.into_iter().try_for_each(Decoded::finish)?;
        result?;
    }
    Ok(())
}

fn hand_on_band(page: &Page, chunks: &mut [Decoded], rows: usize, sink: &mut dyn Sink) -> Result<(), Error> {
    let pixels = page.pixels;
    let is_plain = page.compression == Compression::None && page.chunk_columns == page.columns;
    if is_plain && pixels.channels == 1 && pixels.has_whole_bytes() {
        let bytes = volume::copy_values(
            &mut chunks[0].bytes,
            pixels.value_type(),
            (rows * page.columns) as u64,
            sink,
        )?;
        return if bytes == (rows * page.chunk_row_bytes()) as u64 { Ok(()) } else { Err(too_short()) };
    }
    let mut planes = vec![Vec::new(); page.planes];
    for _ in 0..rows {
        for (chunks, left) in
            chunks.chunks_mut(page.planes).zip((0..page.columns).step_by(page.chunk_columns))
        {
            for (chunk, row) in chunks.iter_mut().zip(&mut planes) {
                chunk.read_into(row, page.chunk_row_bytes())?;
                page.predictor.undo(row, pixels, pixels.channels / page.planes)?;
            }
            let columns = page.chunk_columns.min(page.columns - left);
            match &planes[..] {
                [row] => pixels.hand_on(row, columns, sink)?,
                _ => pixels.hand_on(&interleaved(&planes, pixels.bits / 8)?, columns, sink)?,
            }
        }
    }
    Ok(())
}

fn interleaved(planes: &[Vec<u8>], sample_bytes: usize) -> Result<Vec<u8>, Error> {
    let mut row = Vec::new();
    memory::reserve(&mut row, planes.len() * planes[0].len())?;
    for at in (0..planes[0].len()).step_by(sample_bytes) {
        planes.iter().for_each(|plane| row.extend_from_slice(&plane[at..at + sample_bytes]));
    }
    Ok(row)
}
