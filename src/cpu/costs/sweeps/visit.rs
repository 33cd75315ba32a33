//! One turn of a tile: it is swept until none of its cells waits, and then wakes the tiles around it.

use fearless_simd::prelude::*;

use super::rows::{self, Row, RowMoves};
use super::tiles::{Direction, Tile, Tiles};
use super::window::{LEVEL_STRIDE, Lanes, TILE_SIDE, Window};
use crate::Error;
use crate::cpu::costs::rounds::{Shared, Work};
use crate::cpu::costs::slab::Slab;
use crate::cpu::costs::stored::Stored;
use crate::grid::brick::set_bits;

/// A row's moves reach the next level, so the one after that is fetched meanwhile.
const LEVELS_AHEAD: isize = 2;

pub(super) struct Visit<'a, C> {
    slab: &'a mut Slab<C>,
    shared: &'a Shared<'a>,
    tile: Tile,
    window: Window,
    /// Of the tile. The last along an axis may be short.
    sides: [isize; 3],
    first_row: Row,
}

/// The `turn`th of `count` levels or rows.
#[inline(always)]
fn in_order(turn: isize, count: isize, is_reversed: bool) -> isize {
    if is_reversed { count - 1 - turn } else { turn }
}

impl<'a, C: Stored> Visit<'a, C> {
    #[inline]
    pub fn new(slab: &'a mut Slab<C>, shared: &'a Shared, tile: Tile, window: Window) -> Self {
        let padded = &slab.padded;
        let whole_sides = [TILE_SIDE, TILE_SIDE, C::LANES - 2];
        let sides =
            [0, 1, 2].map(|axis| whole_sides[axis].min(padded.sides[axis] - tile.corner[axis]) as isize);
        let first_cell = [0, 1, 2].map(|axis| padded.corner[axis] + tile.corner[axis]).into();
        let first_row = Row {
            index: padded.index(first_cell) - 1,
            place: shared.grid.shape().index_of(first_cell).wrapping_sub(1),
            slot: Window::slot(0, 0),
            own_lanes: ((1 << sides[2]) - 1) << 1,
        };
        Self { slab, shared, tile, window, sides, first_row }
    }

    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        row_moves: &RowMoves<C>,
        tiles: &mut Tiles,
    ) -> Result<Work, Error> {
        let [levels, rows, columns] = self.sides;
        if self.tile.is_new {
            // Each row lies in other cache lines, and the processor cannot guess which.
            for level in -1..levels + 1 {
                (-1..rows + 1).for_each(|row| self.prefetch(level, row));
            }
        }
        let mut direction = self.tile.direction;
        let mut rows_relaxed = 0;
        while let relaxed @ 1.. = self.sweep(simd, row_moves, direction) {
            rows_relaxed += relaxed;
            // All four directions take turns.
            direction.is_northward = !direction.is_northward;
            direction.is_upward ^= direction.is_northward == self.tile.direction.is_northward;
        }
        for level in -1..levels + 1 {
            for row in -1..rows + 1 {
                if self.window[Window::slot(level, row)] != 0 {
                    self.hand_over(simd, tiles, level, row)?;
                }
            }
        }
        let covered = if self.tile.is_new { levels * rows * columns } else { 0 };
        Ok(Work { relaxed: rows_relaxed * columns as u64, covered: covered as u64 })
    }

    /// The level and the row are counted within the tile, and may lie outside it.
    #[inline(always)]
    fn row(&self, level: isize, row: isize) -> Row {
        let [level_stride, row_stride, _] = self.slab.padded.strides;
        let [_, rows, columns] = self.shared.grid.shape().sides();
        let Row { index, place, slot, own_lanes } = self.first_row;
        Row {
            index: index.wrapping_add_signed(level * level_stride as isize + row * row_stride as isize),
            place: place.wrapping_add_signed((level * rows as isize + row) * columns as isize),
            slot: slot.wrapping_add_signed(level * LEVEL_STRIDE as isize + row),
            own_lanes,
        }
    }

    #[inline(always)]
    fn prefetch(&self, level: isize, row: isize) {
        rows::prefetch_row(&self.slab.costs, &self.shared.moves, self.row(level, row));
    }

    /// Relaxes each row that waits, and returns how many did.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, row_moves: &RowMoves<C>, direction: Direction) -> u64 {
        let [levels, rows, _] = self.sides;
        let own_lanes = self.first_row.own_lanes;
        let ahead = if direction.is_upward { -LEVELS_AHEAD } else { LEVELS_AHEAD };
        let mut relaxed = 0;
        for turn in 0..levels {
            let level = in_order(turn, levels, direction.is_upward);
            if self.window.in_level(level) & own_lanes == 0 {
                continue;
            }
            for turn in 0..rows {
                let row = in_order(turn, rows, direction.is_northward);
                if self.window[Window::slot(level, row)] & own_lanes != 0 {
                    self.prefetch(level + ahead, row);
                    let row = self.row(level, row);
                    let Slab { costs, steps, .. } = self.slab;
                    row_moves.relax(simd, &self.shared.moves, row, costs, steps, &mut self.window);
                    relaxed += 1;
                }
            }
        }
        relaxed
    }

    /// Gives a row's waiting cells, all of which lie around the tile, to the tiles or the slabs that own them.
    #[inline(always)]
    fn hand_over<S: Simd>(
        &mut self,
        simd: S,
        tiles: &mut Tiles,
        level: isize,
        row: isize,
    ) -> Result<(), Error> {
        let Row { index, slot, own_lanes, .. } = self.row(level, row);
        let padded = self.slab.padded;
        let [first_level, first_row, first_column] = self.tile.corner;
        let in_slab = [first_level.wrapping_add_signed(level), first_row.wrapping_add_signed(row)];
        let mut lanes = self.window[slot];
        if in_slab[0] < padded.sides[0] && in_slab[1] < padded.sides[1] {
            let costs = &self.slab.costs[index..index + C::LANES];
            let width = C::LANES - 2;
            let tile_column = first_column / width;
            let [west_lane, east_lane]: [Lanes; 2] = [1, 1 << (width + 1)];
            if lanes & own_lanes != 0 {
                let least = rows::least_of::<C, S>(simd, costs, lanes & own_lanes);
                tiles.wake(in_slab, tile_column, lanes & own_lanes, least.into())?;
                lanes &= !own_lanes;
            }
            if lanes & west_lane != 0 && first_column > 0 {
                tiles.wake(in_slab, tile_column - 1, west_lane << width, costs[0].into())?;
                lanes &= !west_lane;
            }
            if lanes & east_lane != 0 && first_column + width < padded.sides[2] {
                tiles.wake(in_slab, tile_column + 1, east_lane >> width, costs[width + 1].into())?;
                lanes &= !east_lane;
            }
        }
        for lane in set_bits(lanes.into()) {
            let at = [in_slab[0], in_slab[1], (first_column + lane).wrapping_sub(1)];
            let cell = [0, 1, 2].map(|axis| padded.corner[axis].wrapping_add(at[axis])).into();
            self.slab.send(cell, self.slab.costs[index + lane].into())?;
        }
        Ok(())
    }
}
