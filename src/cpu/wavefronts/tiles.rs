//! What the two ends of a search have reached. Each cell has two bits, which say whether it is *closed* to each end:
//!
//! ```text
//! closed[0]  closed[1]
//!     0          0       open, and reached by neither end
//!     1          0       reached from the starts
//!     0          1       reached from the exits
//!     1          1       rock
//! ```
//!
//! So an end finds the cells that it may enter by reading one bit. The search is over as soon as one end enters a cell
//! of the other, so no open cell keeps both bits.
//!
//! A block of tiles is made from the grid's bricks when a front first comes to it. A short search therefore pays only
//! for what it touches.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x4};

use super::tiling::{LANES, Lanes, Location, SAME_TILE, SLOTS, Tiling, WordPatch};
use super::word::any;
use crate::cpu::prefetch::prefetch;
use crate::grid::brick::{EDGE, SHIFT};
use crate::memory::{self, ZeroedVec};
use crate::{Error, Grid};

/// The cells of a brick whose coordinates add up to an even number.
const EVEN_CELLS: u64 = 0x5A5A_A5A5_5A5A_A5A5;

/// One colour of one tile, in one cache line. In a block that is not yet made, all cells seem open and unreached.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Word {
    /// For the starts' end and the exits' end: the cells that it has reached, and rock.
    pub closed: [Lanes; 2],
}

impl Word {
    const ROCK: Self = Self { closed: [[u64::MAX; LANES]; 2] };

    /// Closes open cells to the end, and tells whether the other end had reached any.
    #[inline(always)]
    pub fn claim<S: Simd>(&mut self, simd: S, end: usize, cells: u64x4<S>) -> bool {
        self.closed[end] = (u64x4::simd_from(simd, self.closed[end]) | cells).into();
        any(u64x4::simd_from(simd, self.closed[1 - end]) & cells)
    }

    /// Takes claimed cells from the end that had them before, since a cell that is closed to both would pass for
    /// rock. Returns those that it had.
    #[cold]
    pub fn take_from(&mut self, end: usize, patch: WordPatch) -> Option<WordPatch> {
        let cells = from_fn(|lane| self.closed[end][lane] & patch.cells[lane]);
        self.closed[end] = from_fn(|lane| self.closed[end][lane] ^ cells[lane]);
        (cells != [0; LANES]).then_some(WordPatch { cells, ..patch })
    }
}

/// The words of one colour.
#[derive(Default)]
struct Colour {
    words: ZeroedVec<Word>,
    is_made: Vec<bool>,
    made: Vec<usize>,
}

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(super) struct Scratch([Colour; 2]);

/// Makes blocks.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub grid: &'a Grid,
    pub tiling: &'a Tiling,
    pub level: Level,
}

pub(super) struct Tiles<'a> {
    pub source: Source<'a>,
    /// For each colour, those of the tiles and then one of rock, which stands for all that lies outside the grid.
    pub words: [&'a mut [Word]; 2],
    is_made: [&'a mut [bool]; 2],
    made: [&'a mut Vec<usize>; 2],
}

impl<'a> Tiles<'a> {
    pub fn new(source: Source<'a>, scratch: &'a mut Scratch) -> Result<Self, Error> {
        let beyond = source.tiling.tile_count();
        let block_count = source.tiling.block_count + 1;
        for colour in &mut scratch.0 {
            if colour.is_made.len() < block_count {
                *colour = Colour::default();
                colour.words = ZeroedVec::zeroed(block_count * SLOTS)?;
                colour.is_made = memory::filled(block_count, false)?;
                memory::reserve(&mut colour.made, block_count)?;
            }
            for block in colour.made.drain(..) {
                colour.is_made[block] = false;
                colour.words[block * SLOTS..][..SLOTS].fill(Word::zeroed());
            }
            colour.words[beyond] = Word::ROCK;
            colour.made.push(beyond / SLOTS);
        }
        let [even, odd] = &mut scratch.0;
        Ok(Self {
            source,
            words: [&mut even.words[..=beyond], &mut odd.words[..=beyond]],
            is_made: [&mut even.is_made, &mut odd.is_made],
            made: [&mut even.made, &mut odd.made],
        })
    }

    /// Whether the block is yet to be made. If so, the caller has to.
    #[inline(always)]
    pub fn is_first_use(&mut self, colour: usize, block: usize) -> bool {
        let is_first = !self.is_made[colour][block];
        if is_first {
            self.is_made[colour][block] = true;
            self.made[colour].push(block);
        }
        is_first
    }

    /// Makes its block if need be.
    #[inline(always)]
    pub fn word_mut(&mut self, colour: usize, tile: usize) -> &mut Word {
        let colour = colour % 2;
        let block = tile / SLOTS;
        if self.is_first_use(colour, block) {
            self.source.make(colour, block, &mut self.words[colour][block * SLOTS..]);
        }
        &mut self.words[colour][tile]
    }

    /// Asks the cache for the 18 tiles that are two steps from this one. A narrow front that enters a neighbouring tile
    /// needs the words around that tile at once, and which neighbour it will enter is not known yet.
    #[inline(always)]
    pub fn prefetch_two_steps_from(&self, tile: usize) {
        let tiling = self.source.tiling;
        // Two steps lead to the same tile in either order, and opposite ones lead back.
        let is_needed =
            |first: usize, second: usize| first <= second && second < SAME_TILE && second != first ^ 1;
        by_direction!(|first| by_direction!(|second| if is_needed(first, second) {
            let beyond = tiling.neighbour(tiling.neighbour(tile, first), second);
            self.words.iter().for_each(|words| prefetch(words.as_ptr().wrapping_add(beyond)));
        }));
    }

    #[inline]
    pub fn has_reached(&self, end: usize, cell: Location) -> bool {
        let closed = &self.words[cell.colour][cell.tile].closed;
        (closed[end][cell.lane] & !closed[1 - end][cell.lane]) >> cell.bit & 1 == 1
    }
}

impl Source<'_> {
    /// Writes the block's rock to the first of `words`.
    #[inline(never)]
    pub fn make(&self, colour: usize, block: usize, words: &mut [Word]) {
        // Constant heights unroll the loops.
        dispatch!(self.level, simd => match self.tiling.tile_sides[0] {
            1 => self.make_of_height(simd, 1, colour, block, words),
            2 => self.make_of_height(simd, 2, colour, block, words),
            4 => self.make_of_height(simd, 4, colour, block, words),
            _ => self.make_of_height(simd, 8, colour, block, words),
        });
    }

    #[inline(always)]
    fn make_of_height<S: Simd>(
        &self,
        simd: S,
        height: usize,
        colour: usize,
        block: usize,
        words: &mut [Word],
    ) {
        let layout = self.grid.layout();
        let bricks = self.grid.bricks();
        let words = &mut words[..self.tiling.slots_used()];
        let corner = self.tiling.block_corner(block);
        let first_brick = |slot: usize| {
            let within = self.tiling.slot_corner(slot);
            [0, 1, 2].map(|axis| (corner[axis] + within[axis]) / EDGE)
        };
        for slot in (0..words.len()).step_by(2) {
            let first = bricks.as_ptr().wrapping_add(layout.brick_at(first_brick(slot)));
            let [down, south, _] = layout.strides;
            [0, south, down, down + south]
                .into_iter()
                .for_each(|offset| prefetch(first.wrapping_add(offset)));
        }
        for (slot, word) in words.iter_mut().enumerate() {
            let [level, row, column] = first_brick(slot);
            let mut open = u64x4::splat(simd, 0);
            for down in 0..height.div_ceil(EDGE) {
                for east in 0..64 / height / EDGE {
                    let brick = |row: usize| match row < layout.counts[1] && column + east < layout.counts[2]
                    {
                        true => bricks
                            .get(layout.brick_at([level + down, row, column + east]))
                            .copied()
                            .unwrap_or(0),
                        false => 0,
                    };
                    open |= lanes_of(
                        simd,
                        height,
                        [brick(row), brick(row + 1)],
                        colour,
                        [down * EDGE, east * EDGE],
                    );
                }
            }
            word.closed = [(!open).into(); 2];
        }
    }
}

/// One colour of two bricks, one south of the other, that begin at this level and column of a tile of this height.
#[inline(always)]
pub(super) fn lanes_of<S: Simd>(
    simd: S,
    height: usize,
    pair: [u64; 2],
    colour: usize,
    at: [usize; 2],
) -> u64x4<S> {
    let two_rows = 2 * SHIFT[1] as u64;
    let coloured = u64x4::simd_from(simd, [pair[0], pair[0], pair[1], pair[1]])
        & if colour == 0 { EVEN_CELLS } else { !EVEN_CELLS };
    let rows = (coloured | coloured >> SHIFT[1] as u32) >> u64x4::simd_from(simd, [0, two_rows, 0, two_rows]);
    let mut cells = u64x4::splat(simd, 0);
    for level in 0..height.min(EDGE) {
        cells |=
            (rows >> (level * SHIFT[0]) as u32 & 0xF) << ((at[0] + level) * (64 / height) + at[1]) as u32;
    }
    cells
}
