//! The moves of all 256 cells of a word at once.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

use super::tiling::{Around, DIRECTIONS, SAME_TILE, Tiling};

/// For each direction and lane, the slots whose new cells have unreached neighbours that way.
pub(super) type Leads<S> = [u64x4<S>; DIRECTIONS + 1];

/// The moves into the cells of one colour.
#[derive(Clone, Copy)]
pub(super) struct WordMoves<S: Simd> {
    simd: S,
    /// As in [`Axis`](super::tiling::Axis). What a move along the levels must drop is shifted out of the lane anyway.
    level_stride: u64x4<S>,
    level_span: u64x4<S>,
    column_span: u64x4<S>,
    first_column: u64x4<S>,
    last_column: u64x4<S>,
    second_rows: u64x4<S>,
}

impl<S: Simd> WordMoves<S> {
    /// Into the even colour.
    #[inline(always)]
    pub fn new(simd: S, tiling: &Tiling) -> Self {
        let [levels, columns] = tiling.lane_axes;
        Self {
            simd,
            level_stride: u64x4::splat(simd, levels.stride.into()),
            level_span: u64x4::splat(simd, levels.span.into()),
            column_span: u64x4::splat(simd, columns.span.into()),
            first_column: u64x4::splat(simd, columns.faces[0]),
            last_column: u64x4::splat(simd, columns.faces[1]),
            second_rows: u64x4::splat(simd, tiling.odd_squares),
        }
    }

    /// `self` leads into the even colour.
    #[inline(always)]
    pub fn into_colour(self, colour: usize) -> Self {
        Self { second_rows: self.second_rows ^ (colour as u64).wrapping_neg(), ..self }
    }

    /// The cells that have a neighbour which the end has reached, whether or not they are open.
    #[inline(always)]
    pub fn beside_reached(&self, around: Around, end: usize) -> u64x4<S> {
        self.beside(by_direction!(|direction| {
            let closed = &around[direction].closed;
            u64x4::simd_from(self.simd, closed[end]) & !u64x4::simd_from(self.simd, closed[1 - end])
        }))
    }

    /// What cells of the other colour reach in the next tile in `direction`.
    #[inline(always)]
    pub fn reach(&self, cells: u64x4<S>, direction: usize) -> u64x4<S> {
        let mut around = [u64x4::splat(self.simd, 0); DIRECTIONS + 1];
        around[if direction == SAME_TILE { SAME_TILE } else { direction ^ 1 }] = cells;
        self.beside(around)
    }

    /// The cells beside those of the other colour that are given for the tile in each direction.
    #[inline(always)]
    pub fn beside(&self, around: [u64x4<S>; DIRECTIONS + 1]) -> u64x4<S> {
        let [above, below, north, south, west, east, same] = around;
        let levels = above >> self.level_span | below << self.level_span;
        let rows = north.slide::<3>(same) & !self.second_rows | same.slide::<1>(south) & self.second_rows;
        let columns =
            west >> self.column_span & self.first_column | east << self.column_span & self.last_column;
        levels | rows | columns | self.beside_in_lane(same)
    }

    /// The other row of a lane has the same bit.
    #[inline(always)]
    fn beside_in_lane(&self, cells: u64x4<S>) -> u64x4<S> {
        let levels = cells >> self.level_stride | cells << self.level_stride;
        cells | levels | (cells & !self.first_column) >> 1 | (cells & !self.last_column) << 1
    }

    /// Adds a slot whose word has gained `cells` to the leads.
    #[inline(always)]
    pub fn add_leads(&self, leads: &mut Leads<S>, slot: usize, cells: u64x4<S>, around: Around, end: usize) {
        let [above, below, north, south, west, east, same] =
            by_direction!(|direction| u64x4::simd_from(self.simd, around[direction].closed[end]));
        let unreached_beside = [
            cells << self.level_span & !above,
            cells >> self.level_span & !below,
            cells & !self.second_rows & !north.slide::<3>(same),
            cells & self.second_rows & !same.slide::<1>(south),
            (cells & self.first_column) << self.column_span & !west,
            (cells & self.last_column) >> self.column_span & !east,
            self.beside_in_lane(cells) & !same,
        ];
        let slot = u64x4::splat(self.simd, 1 << slot);
        *leads = by_direction!(|direction| {
            unreached_beside[direction].simd_eq(0).select(leads[direction], leads[direction] | slot)
        });
    }
}

/// The slots for each direction. Only the first lane leads into the tile to the north, and the last to the south.
#[inline(always)]
pub(super) fn leading_slots<S: Simd>(leads: Leads<S>) -> [u64; DIRECTIONS + 1] {
    let any = |lanes: &[u64]| lanes.iter().fold(0, |slots, lane| slots | lane);
    by_direction!(|direction| match direction {
        2 => leads[2][0],
        3 => leads[3][3],
        SAME_TILE =>
            any(leads[SAME_TILE].as_slice()) | any(&leads[2].as_slice()[1..]) | any(&leads[3].as_slice()[..3]),
        _ => any(leads[direction].as_slice()),
    })
}

#[inline(always)]
pub(super) fn any<S: Simd>(cells: u64x4<S>) -> bool {
    cells.simd_eq(0).any_false()
}
