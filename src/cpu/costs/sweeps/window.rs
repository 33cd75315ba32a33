//! Which cells wait in and around the tile that is being swept.

use std::ops::{Index, IndexMut};

/// A bit for each lane of a row. The first lane is the cell before the tile.
pub(super) type Lanes = u16;

/// The most levels of a tile, and the most rows. Its costs and weights then fill half of a first-level cache.
pub(super) const TILE_SIDE: usize = 8;
/// From a row's slot to that of the same row in the next level.
pub(super) const LEVEL_STRIDE: usize = TILE_SIDE + 2;
/// As a power of two, it spares every test of an index.
const SLOTS: usize = (LEVEL_STRIDE * LEVEL_STRIDE).next_power_of_two();

/// The waiting lanes of each row of a tile's level.
pub(super) type Level = [Lanes; TILE_SIDE];

/// The waiting lanes of each row, with one more row and level on every side of the tile.
pub(super) struct Window([Lanes; SLOTS]);

impl Window {
    /// Moves a tile's waiting lanes into a new window.
    #[inline]
    pub fn take(levels: &mut [Level]) -> Self {
        let mut window = Self([0; _]);
        for (level, rows) in levels.iter_mut().enumerate() {
            window.0[Self::slot(level as isize, 0)..][..TILE_SIDE].copy_from_slice(&std::mem::take(rows));
        }
        window
    }

    /// The level and the row are counted within the tile, from -1.
    #[inline(always)]
    pub fn slot(level: isize, row: isize) -> usize {
        (level + 1) as usize * LEVEL_STRIDE + (row + 1) as usize
    }

    /// The lanes that wait in any row of one of the tile's levels.
    #[inline(always)]
    pub fn in_level(&self, level: isize) -> Lanes {
        self.0[Self::slot(level, 0)..][..TILE_SIDE].iter().fold(0, |all, row| all | row)
    }
}

impl Index<usize> for Window {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, slot: usize) -> &Lanes {
        &self.0[slot % SLOTS]
    }
}

impl IndexMut<usize> for Window {
    #[inline(always)]
    fn index_mut(&mut self, slot: usize) -> &mut Lanes {
        &mut self.0[slot % SLOTS]
    }
}
