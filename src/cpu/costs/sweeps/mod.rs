//! Sweeps over tiles, for dense ground: Bellman-Ford within a tile, as in raster-scan distance transforms, and
//! Dijkstra's order among the tiles.
//!
//! ```text
//! while a tile waits:
//!     take the tile with the least waiting cost                    (tiles.rs)
//!     until none of its cells waits, in turning directions:        (visit.rs)
//!         for each of its rows in which a cell waits:
//!             make all moves from the row, as vectors              (rows.rs)
//!     let the cells around the tile wait whose costs fell
//! ```
//!
//! - A tile's row is one vector, less a lane at each end for the cells beside it.
//! - The order is only roughly right, so a row makes its moves two or three times. That is still far cheaper
//!   than finding each cell's turn, and it does not depend on the scale of the weights.
//! - For the same reason, a round takes a share of the waiting tiles and not a range of costs.
//! - Weights can be built to make the sweeps correct themselves again and again. They then give up.

mod rows;
mod tiles;
mod visit;
mod window;

use fearless_simd::dispatch;
use rows::RowMoves;
use tiles::Tiles;
use visit::Visit;

use super::rounds::{Frontier, Part, Round, Shared, Work};
use super::slab::Slab;
use super::stored::Stored;
use crate::Error;

/// The sweeps give up once the cells of their tiles have moved this often on average. The buckets would have
/// taken about as long.
pub(super) const MOST_REPEATS: u64 = 16;
/// Work that is never held against the sweeps, since the first few tiles say little about the rest.
const FREE_WORK: u64 = 1 << 16;
/// A round takes the nearest of every so many waiting tiles. More would run further ahead of the right order,
/// and fewer would make the threads wait for each other more often.
const TILES_PER_DUE_TILE: usize = 4;
/// Fewer tiles than this are swept before another thread has woken.
const FEW_TILES: usize = 4;
/// Beside as many tiles as wait in it, a slab may visit these in one round. That lets it follow a valley for a
/// while, but neither leave the others far behind nor put off a cancellation.
const SPARE_VISITS: usize = 64;

pub(super) struct Sweeps<C: Stored> {
    tiles: Tiles,
    row_moves: RowMoves<C>,
}

impl<C: Stored> Frontier<C> for Sweeps<C> {
    fn new(slab: &Slab<C>, shared: &Shared) -> Result<Self, Error> {
        let tiles = Tiles::new(slab.padded.sides, C::LANES)?;
        Ok(Self { tiles, row_moves: RowMoves::new(&shared.moves, slab.padded.strides) })
    }

    fn least_key(&self) -> f64 {
        self.tiles.least_key()
    }

    fn add(&mut self, slab: &Slab<C>, _: &Shared, index: usize, _: C) -> Result<(), Error> {
        let cell = slab.padded.cell(index).coordinates();
        let [level, row, column] = [0, 1, 2].map(|axis| cell[axis] - slab.padded.corner[axis]);
        let width = C::LANES - 2;
        let lane = 1 + column % width;
        self.tiles.wake([level, row], column / width, 1 << lane, slab.costs[index].into())
    }

    fn plan(parts: &[Part<C, Self>], least_key: f64, work: Work) -> Option<Round> {
        if work.relaxed > MOST_REPEATS * work.covered + FREE_WORK {
            return None;
        }
        let frontiers = parts.iter().filter_map(|part| part.frontier.as_ref());
        let mut keys: Vec<f64> = frontiers.flat_map(|frontier| frontier.tiles.keys()).collect();
        keys.extend(parts.iter().map(|part| part.inbox.least_key).filter(|key| key.is_finite()));
        let due = keys.len() / TILES_PER_DUE_TILE;
        let (_, &mut last_key, _) = keys.select_nth_unstable_by(due, f64::total_cmp);
        debug_assert!(last_key >= least_key);
        // The first round fills in the slabs.
        Some(Round { last_key, is_wide: due >= FEW_TILES || work.covered == 0 })
    }

    fn advance(&mut self, slab: &mut Slab<C>, shared: &Shared, round: Round) -> Result<Work, Error> {
        let mut work = Work::default();
        self.tiles.queue_woken()?;
        for _ in 0..self.tiles.waiting_count() + SPARE_VISITS {
            let Some((tile, window)) = self.tiles.take(round.last_key) else { break };
            let mut visit = Visit::new(slab, shared, tile, window);
            work = work + dispatch!(shared.level, simd => visit.run(simd, &self.row_moves, &mut self.tiles))?;
            self.tiles.queue_woken()?;
        }
        Ok(work)
    }
}
