//! Unpacks compressed pages on all threads, a few parts ahead of the values that are being handed on.

use std::mem;
use std::ops::Range;

use super::codec::Compression;
use super::directory::TiffFile;
use super::page::Page;
use super::rows;
use crate::formats::read::volume::{BLOCK, Sink};
use crate::pool::Pool;
use crate::{Error, memory};

/// A thread unpacks about so many bytes at a time, which takes far longer than handing it the work.
const PART_BYTES: usize = 1 << 18;
/// The most unpacked bytes in a window of parts. Two windows are held at a time.
const WINDOW_BYTES: usize = 4 << 20;

/// Some strips of a page, or rows of its tiles.
struct Part<'a> {
    page: &'a Page,
    rows: Range<usize>,
    values: Vec<u8>,
    /// It is told when its turn comes, so that the first fault of a file is always the one that is named.
    fault: Option<Error>,
}

fn row_bytes(page: &Page) -> usize {
    page.columns * page.pixels.value_type().bytes
}

fn parts_of(page: &Page) -> impl Iterator<Item = Part<'_>> {
    let height = PART_BYTES.div_ceil(row_bytes(page)).next_multiple_of(page.chunk_rows);
    let rows = (0..page.rows).step_by(height).map(move |top| top..page.rows.min(top + height));
    rows.map(move |rows| Part { page, rows, values: Vec::new(), fault: None })
}

pub(super) fn hand_on(file: &TiffFile, pages: &[Page], sink: &mut dyn Sink) -> Result<(), Error> {
    let bytes: usize = pages.iter().map(|page| page.rows * row_bytes(page)).sum();
    // A huge strip streams, where a part would have to be held whole.
    let suits = |page: &Page| {
        page.compression != Compression::None && page.chunk_rows * row_bytes(page) <= WINDOW_BYTES / 2
    };
    if bytes < 2 * PART_BYTES || !pages.iter().all(suits) {
        return pages.iter().try_for_each(|page| rows::hand_on(file, page, 0..page.rows, sink));
    }
    let pool = Pool::of_at_most(usize::MAX);
    let mut parts = pages.iter().flat_map(parts_of).peekable();
    let mut unpacked: Vec<Part> = Vec::new();
    while parts.peek().is_some() || !unpacked.is_empty() {
        let mut held = 0;
        let mut fits = |part: &Part| {
            held += part.rows.len() * row_bytes(part.page);
            held <= WINDOW_BYTES
        };
        let mut window: Vec<Part> = std::iter::from_fn(|| parts.next_if(&mut fits)).collect();
        let unpack = |part: &mut Part| {
            let mut append = |_, stored: &[u8]| {
                memory::reserve(&mut part.values, stored.len())
                    .map(|()| part.values.extend_from_slice(stored))
            };
            part.fault = rows::hand_on(file, part.page, part.rows.clone(), &mut append).err();
            Ok(())
        };
        let hand_over = |part: Part| {
            part.fault.map_or(Ok(()), Err)?;
            let value_type = part.page.pixels.value_type();
            part.values.chunks(BLOCK * value_type.bytes).try_for_each(|block| sink.extend(value_type, block))
        };
        pool.meanwhile(
            || pool.try_for_each(window.iter_mut(), unpack),
            || mem::take(&mut unpacked).into_iter().try_for_each(hand_over),
        )?;
        unpacked = window;
    }
    Ok(())
}
