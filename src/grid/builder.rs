//! Packs cells into bricks as they arrive.

use fearless_simd::{Level, dispatch};

use super::brick::{EDGE, Layout};
use crate::memory::{self, ZeroedVec};
use crate::{Cell, Error, Grid, Shape};

/// Spare bricks after the last, so that a packer may write whole vectors.
pub(crate) const SLACK: usize = 8;
/// Storage grows by this factor, so a header's claim alone reserves next to nothing.
const GROWTH: usize = 16;
/// Grids of up to this many bricks (512 KiB) get their storage at once.
const FIRST_BRICKS: usize = 1 << 16;

/// A grid that is being filled in C order. Cells are rock until they are opened.
pub(crate) struct GridBuilder {
    pub shape: Shape,
    pub layout: Layout,
    pub bricks: ZeroedVec<u64>,
    /// The cell that arrives next.
    pub next: Cell,
}

impl GridBuilder {
    #[inline]
    pub fn new(shape: Shape) -> Self {
        Self { shape, layout: Layout::of(shape), bricks: ZeroedVec::default(), next: Cell::new(0, 0, 0) }
    }

    pub fn is_full(&self) -> bool {
        self.next.level == self.shape.sides()[0]
    }

    /// Makes storage for the bricks before `end`, and [`SLACK`] more.
    #[inline]
    pub fn reserve(&mut self, end: usize) -> Result<(), Error> {
        if end + SLACK <= self.bricks.len() { Ok(()) } else { self.grow(end) }
    }

    fn grow(&mut self, end: usize) -> Result<(), Error> {
        let whole = self.layout.brick_count();
        let mut count = whole;
        while count > FIRST_BRICKS && count / GROWTH >= end {
            count /= GROWTH;
        }
        let mut bricks = ZeroedVec::zeroed(count + SLACK).map_err(|_| memory::out_of_memory::<u64>(whole))?;
        bricks[..self.bricks.len()].copy_from_slice(&self.bricks);
        self.bricks = bricks;
        Ok(())
    }

    /// Moves on by `count` cells, which must not pass the end of the row.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        let [_, rows, columns] = self.shape.sides();
        self.next.column += count;
        if self.next.column == columns {
            self.next = match self.next.row + 1 {
                row if row < rows => Cell::new(self.next.level, row, 0),
                _ => Cell::new(self.next.level + 1, 0, 0),
            };
        }
    }

    #[inline(always)]
    pub fn push(&mut self, open: bool) -> Result<(), Error> {
        let (brick, bit) = self.layout.locate(self.next);
        self.reserve(brick + 1)?;
        self.bricks[brick] |= u64::from(open) << bit;
        self.advance(1);
        Ok(())
    }

    /// Appends cells, across the ends of rows and levels. There must be room for them.
    pub fn extend(&mut self, open: &[bool]) -> Result<(), Error> {
        // SSE2, the default on x86-64, cannot multiply four 32-bit numbers at once.
        dispatch!(Level::new(), _simd => self.extend_in_lanes(open))
    }

    #[inline(always)]
    fn extend_in_lanes(&mut self, mut open: &[bool]) -> Result<(), Error> {
        while let [first, rest @ ..] = open {
            let in_row = open.len().min(self.shape.sides()[2] - self.next.column);
            let (groups, _) = open[..in_row].as_chunks::<EDGE>();
            if groups.is_empty() || !self.next.column.is_multiple_of(EDGE) {
                self.push(*first)?;
                open = rest;
                continue;
            }
            let (brick, bit) = self.layout.locate(self.next);
            self.reserve(brick + groups.len())?;
            for (cells, group) in self.bricks[brick..].iter_mut().zip(groups) {
                // The product gathers the low bits of four bytes in the top four bits.
                let nibble = u32::from_le_bytes(group.map(u8::from)).wrapping_mul(0x1020_4080) >> 28;
                *cells |= u64::from(nibble) << bit;
            }
            self.advance(groups.len() * EDGE);
            open = &open[groups.len() * EDGE..];
        }
        Ok(())
    }

    #[inline]
    pub fn finish(mut self) -> Result<Grid, Error> {
        self.reserve(self.layout.brick_count())?;
        Ok(Grid::from_bricks(self.shape, self.bricks))
    }
}
