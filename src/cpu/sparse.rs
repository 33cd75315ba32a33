//! Search state for only the bricks that a search touches, so that a query costs what it searches.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use super::prefetch::prefetch;
use crate::Error;
use crate::grid::brick::Patch;
use crate::grid::directory::Directory;
use crate::memory;

/// Bricks that get their state together.
const RUN: usize = 8;

/// One brick, as the search from each of the two ends sees it.
#[derive(Clone, Copy)]
pub(super) struct BrickState {
    /// Open cells not yet claimed.
    pub unreached: [u64; 2],
    /// Claimed cells not yet spread from.
    pub fresh: [u64; 2],
}

#[derive(Default)]
pub(super) struct SparseBricks {
    /// Of the runs that have state, in the order of `states`.
    directory: Directory,
    states: Vec<BrickState>,
    /// Beside `states`, if a route is wanted: the cells whose wave has its second bit set.
    wave_bits: Option<Vec<[u64; 2]>>,
}

impl SparseBricks {
    /// The most bricks that the directory can number.
    pub const MAX_BRICKS: usize = RUN * Directory::MOST_SLOTS;

    pub fn reset(&mut self, brick_count: usize, wants_route: bool) -> Result<(), Error> {
        self.directory.reset(brick_count.div_ceil(RUN))?;
        self.states.clear();
        self.wave_bits = wants_route.then(Vec::new);
        Ok(())
    }

    /// The bricks that have state.
    pub fn len(&self) -> usize {
        self.states.len()
    }

    #[inline(always)]
    fn find(&self, brick: usize) -> Option<usize> {
        self.directory.find(brick / RUN).map(|place| place * RUN + brick % RUN)
    }

    /// The index of the brick's state, which is made from `grid` on first use.
    #[inline(always)]
    pub fn slot(&mut self, brick: usize, grid: &[u64]) -> Result<usize, Error> {
        self.find(brick).map_or_else(|| self.add_run(brick, grid), Ok)
    }

    #[inline(never)]
    fn add_run(&mut self, brick: usize, grid: &[u64]) -> Result<usize, Error> {
        let run = brick / RUN;
        let first_slot = self.states.len();
        memory::reserve(&mut self.states, RUN)?;
        if let Some(wave_bits) = &mut self.wave_bits {
            memory::reserve(wave_bits, RUN)?;
            wave_bits.extend([[0; 2]; RUN]);
        }
        self.directory.add(run)?;
        self.states.extend((run * RUN..(run + 1) * RUN).map(|brick| BrickState {
            unreached: [grid.get(brick).copied().unwrap_or(0); 2],
            fresh: [0; 2],
        }));
        Ok(first_slot + brick % RUN)
    }

    #[inline(always)]
    pub fn unreached(&self, end: usize, brick: usize, grid: &[u64]) -> u64 {
        self.find(brick).map_or_else(|| grid[brick], |slot| self.states[slot].unreached[end])
    }

    /// Asks the cache for what [`Self::unreached`] would read. The brick may lie outside the grid.
    #[inline(always)]
    pub fn prefetch(&self, brick: usize, grid: &[u64]) {
        let run = self.directory.slot_or_max(brick / RUN);
        let state = self.states.as_ptr().wrapping_add(run.wrapping_mul(RUN) + brick % RUN);
        prefetch(select_unpredictable(run == usize::MAX, grid.as_ptr().wrapping_add(brick), state.cast()));
    }

    /// Notes that `wave` has claimed `cells`.
    #[inline(always)]
    pub fn mark(&mut self, end: usize, slot: usize, cells: u64, wave: u64) {
        self.states[slot].unreached[end] &= !cells;
        if let Some(wave_bits) = &mut self.wave_bits
            && wave & 2 != 0
        {
            wave_bits[slot][end] |= cells;
        }
    }

    /// For a search from one end, which has no fresh cells: takes those of `cells` that are new, keeps the two
    /// bits of `mark` for each in their place, and returns them.
    pub fn claim_with_trail(&mut self, slot: usize, cells: u64, mark: u64) -> u64 {
        let state = &mut self.states[slot];
        let cells = cells & state.unreached[0];
        state.unreached[0] ^= cells;
        state.fresh = [state.fresh[0] | (cells * (mark & 1)), state.fresh[1] | (cells * (mark >> 1))];
        cells
    }

    /// The mark that [`Self::claim_with_trail`] kept for a cell, or 0.
    pub fn trail(&self, cell: Patch) -> u64 {
        let [low, high] = self.find(cell.brick).map_or([0; 2], |slot| self.states[slot].fresh);
        u64::from(low & cell.cells != 0) + 2 * u64::from(high & cell.cells != 0)
    }

    /// The second bit of the wave that claimed the cell, if one did and a route is wanted.
    pub fn wave_bit(&self, end: usize, cell: Patch, grid: &[u64]) -> Option<bool> {
        let slot = self.find(cell.brick)?;
        let claimed = grid[cell.brick] & !self.states[slot].unreached[end] & cell.cells != 0;
        claimed.then_some(self.wave_bits.as_ref()?[slot][end] & cell.cells != 0)
    }
}

impl Index<usize> for SparseBricks {
    type Output = BrickState;

    #[inline(always)]
    fn index(&self, slot: usize) -> &BrickState {
        &self.states[slot]
    }
}

impl IndexMut<usize> for SparseBricks {
    #[inline(always)]
    fn index_mut(&mut self, slot: usize) -> &mut BrickState {
        &mut self.states[slot]
    }
}
