//! Many minutes of a narrow front in one loop. In a maze, listing the due tiles would cost more than the few moves.

use std::mem;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u64x4};

use super::record::Record;
use super::tiles::Tiles;
use super::tiling::{DIRECTIONS, SAME_TILE, WordPatch};
use super::word::{WordMoves, any};

/// So many patches stay in the first-level cache until they are recorded.
const RECORDED_AT_ONCE: usize = 64;

/// A narrow front on its way.
pub(super) struct Narrow<'a, 'b> {
    pub tiles: &'a mut Tiles<'b>,
    pub record: &'a Record<'a>,
    /// Patches and their minutes. They are recorded many at once, so that the cache misses of a field overlap.
    pub unrecorded: Vec<(WordPatch, u64)>,
    pub end: usize,
    /// It stops after this minute, or after one with more than `widest` cells.
    pub last_minute: u64,
    pub widest: u64,
    pub minute: u64,
    /// The cells that the last minute reached, and that all did.
    pub width: u64,
    pub cells: u64,
}

impl Narrow<'_, '_> {
    /// Moves the front on by at least a minute. `arrivals` are cells beside it, among which are all unreached ones.
    /// It stops at cells that the other end had reached, and returns them.
    pub fn run(&mut self, arrivals: &mut Vec<WordPatch>, spare: &mut Vec<WordPatch>) -> Option<WordPatch> {
        dispatch!(self.tiles.source.level, simd => match self.record {
            Record::Nothing => self.run_with(simd, arrivals, spare, false),
            _ => self.run_with(simd, arrivals, spare, true),
        })
    }

    #[inline(always)]
    fn run_with<S: Simd>(
        &mut self,
        simd: S,
        arrivals: &mut Vec<WordPatch>,
        spare: &mut Vec<WordPatch>,
        records: bool,
    ) -> Option<WordPatch> {
        let tiling = self.tiles.source.tiling;
        let end = self.end % 2;
        let even_moves = WordMoves::new(simd, tiling);
        let mut met = None;
        let mut count = arrivals.len();
        let mut is_swapped = false;
        let (mut now, mut next) = (&mut *arrivals, &mut *spare);
        loop {
            if count == 1 {
                now[0] = self.cross_tile(simd, &even_moves, now[0], records);
            }
            if next.len() < count * (DIRECTIONS + 1) {
                next.resize(2 * count * (DIRECTIONS + 1), WordPatch::default());
            }
            self.minute += 1;
            let mut widths = u64x4::splat(simd, 0);
            let mut next_count = 0;
            for &WordPatch { tile, colour, cells } in &now[..count] {
                let word = self.tiles.word_mut(colour, tile);
                let cells = u64x4::simd_from(simd, cells) & !u64x4::simd_from(simd, word.closed[end]);
                let patch = WordPatch { tile, colour, cells: cells.into() };
                if word.claim(simd, end, cells) {
                    met = word.take_from(1 - end, patch);
                }
                widths += cells.count_ones();
                self.unrecorded.extend(records.then_some((patch, self.minute)));

                let colour = (colour + 1) % 2;
                let moves = even_moves.into_colour(colour);
                let around = tiling.around(tile, self.tiles.words[colour]);
                let targets = &mut next[next_count..][..DIRECTIONS + 1];
                let mut listed = 0;
                by_direction!(|direction| {
                    let closed = u64x4::simd_from(simd, around[direction].closed[end]);
                    let cells = moves.reach(cells, direction) & !closed;
                    let tile = tiling.neighbour(tile, direction);
                    targets[listed] = WordPatch { tile, colour, cells: cells.into() };
                    listed += usize::from(any(cells));
                });
                next_count += listed;
            }
            self.width = widths.reduce_sum();
            self.cells += self.width;
            count = next_count;
            mem::swap(&mut now, &mut next);
            is_swapped = !is_swapped;
            let is_over =
                count == 0 || self.width > self.widest || self.minute == self.last_minute || met.is_some();
            if records && (is_over || self.unrecorded.len() >= RECORDED_AT_ONCE) {
                for (patch, minute) in self.unrecorded.drain(..) {
                    self.record.note(simd, patch, minute);
                }
            }
            if is_over {
                break;
            }
        }
        if is_swapped {
            mem::swap(arrivals, spare);
        }
        arrivals.truncate(count);
        met
    }

    /// Goes on for as long as the whole front stays in one tile, which is in registers meanwhile. Returns the last
    /// arrivals, which are yet to be claimed.
    #[inline(always)]
    fn cross_tile<S: Simd>(
        &mut self,
        simd: S,
        even_moves: &WordMoves<S>,
        first: WordPatch,
        records: bool,
    ) -> WordPatch {
        let WordPatch { tile, mut colour, .. } = first;
        let end = self.end % 2;
        let mut own = ColourOfTile::load(simd, self.tiles, even_moves, tile, colour % 2, end);
        let mut other = ColourOfTile::load(simd, self.tiles, even_moves, tile, (colour + 1) % 2, end);
        let mut cells = u64x4::simd_from(simd, first.cells) & !own.closed;
        self.tiles.prefetch_two_steps_from(tile);
        let mut counts = u64x4::splat(simd, 0);
        let mut minute = self.minute;
        loop {
            let next = other.moves.reach(cells, SAME_TILE) & !other.closed;
            if any(cells & own.stops) || !any(next) || minute + 1 == self.last_minute {
                break;
            }
            own.closed |= cells;
            counts += cells.count_ones();
            minute += 1;
            self.unrecorded
                .extend(records.then_some((WordPatch { tile, colour, cells: cells.into() }, minute)));
            cells = next;
            colour ^= 1;
            mem::swap(&mut own, &mut other);
        }
        self.tiles.words[colour % 2][tile].closed[end] = own.closed.into();
        self.tiles.words[(colour + 1) % 2][tile].closed[end] = other.closed.into();
        self.minute = minute;
        self.cells += counts.reduce_sum();
        WordPatch { tile, colour, cells: cells.into() }
    }
}

struct ColourOfTile<S: Simd> {
    moves: WordMoves<S>,
    closed: u64x4<S>,
    /// The other end's cells, and those that have an unreached neighbour in another tile.
    stops: u64x4<S>,
}

impl<S: Simd> ColourOfTile<S> {
    #[inline(always)]
    fn load(
        simd: S,
        tiles: &mut Tiles,
        even_moves: &WordMoves<S>,
        tile: usize,
        colour: usize,
        end: usize,
    ) -> Self {
        let closed = tiles.word_mut(colour, tile).closed;
        let moves = even_moves.into_colour(colour);
        let around = tiles.source.tiling.around(tile, tiles.words[1 - colour]);
        let ways_out = moves.beside(by_direction!(|direction| match direction {
            SAME_TILE => u64x4::splat(simd, 0),
            _ => !u64x4::simd_from(simd, around[direction].closed[end]),
        }));
        Self {
            moves,
            closed: u64x4::simd_from(simd, closed[end]),
            stops: ways_out | u64x4::simd_from(simd, closed[1 - end]),
        }
    }
}
