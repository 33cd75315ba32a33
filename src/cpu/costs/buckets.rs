//! Dijkstra's search with buckets (Dial's method), for sparse ground.
//!
//! ```text
//! while a cell waits:
//!     take all cells that wait under the least key
//!     for each move from each of them:
//!         if it lowers its target's cost, let the target wait under key(target)
//! ```
//!
//! - No move into a cell costs less than its *caliber*, as Goldberg calls it. The cell's key is its cost, rounded
//!   down to a multiple of the greatest power of two within its caliber. Once that key is the least, any other
//!   way into the cell is dearer. So each cell makes its moves once, whatever the weights.
//! - Cells of like weight share keys, at any scale of weights. A bucket is therefore a batch whose cache misses
//!   overlap, and which slabs deal with side by side.
//! - Keys wait in a radix heap, which moves an entry at most once for each bit and never passes over empty buckets.
//! - A cell's block is nine rows of three cells. They are first compared, as vectors, with the least that each
//!   move can cost, and only the few moves that pass are worked out.

use std::hint::select_unpredictable;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::moves::Moves;
use super::queue::Queue;
use super::rounds::{Frontier, Part, Round, Shared, Work};
use super::slab::Slab;
use super::stored::Stored;
use crate::Error;
use crate::cpu::prefetch::prefetch;
use crate::grid::brick::set_bits;
use crate::grid::step::{self, Block, Step};

/// How many cells ahead the rows are fetched: about as many as are dealt with during one cache miss.
const AHEAD: usize = 12;
/// Cells whose rows are compared before any is written. A row that was just written to is slow to load whole.
const CHUNK: usize = 32;
/// Fewer waiting cells than this are not worth waking the threads for.
const FEW_CELLS: usize = 512;
/// A round ends after about this many cells of one slab, so that a wide plateau can be cancelled.
const MOST_CELLS_IN_ROUND: u64 = 1 << 20;

/// The cost, rounded down to a multiple of the greatest power of two within the caliber.
#[inline(always)]
fn key(cost: f64, caliber: f64) -> f64 {
    const FRACTION_BITS: u64 = f64::MANTISSA_DIGITS as u64 - 1;
    let exponent = |value: f64| value.to_bits() >> FRACTION_BITS;
    let kept_bits = exponent(cost).saturating_sub(exponent(caliber)).min(FRACTION_BITS);
    f64::from_bits(cost.to_bits() & u64::MAX << (FRACTION_BITS - kept_bits))
}

/// A cell that is about to make its moves.
#[derive(Clone, Copy, Default)]
struct Source {
    /// In the slab.
    index: usize,
    /// In the grid's C order.
    place: usize,
    /// The moves that may lower a cost.
    promising: Block,
    /// The moves that leave the slab.
    leaving: Block,
}

pub(super) struct Buckets<C> {
    /// A cell stands here once for each key that it has had. All but the least are stale.
    queue: Queue<u32>,
    bucket: Vec<u32>,
    sources: [Source; CHUNK],
    /// The moves of one chunk that gave a cell a new key.
    requeued: [(f64, u32); 26 * CHUNK + 1],
    /// By a step's number: how far it leads in the slab.
    offsets: [isize; 27],
    /// For each row of a block: the least that its three moves cost, and an idle lane.
    least_moves: [[C; 4]; 9],
}

impl<C: Stored> Frontier<C> for Buckets<C> {
    fn new(slab: &Slab<C>, shared: &Shared) -> Result<Self, Error> {
        let moves = &shared.moves;
        let mut least_moves = [[C::UNREACHED; 4]; 9];
        for number in (0..27).filter(|&number| moves.allows(number)) {
            least_moves[number / 3][number % 3] =
                C::truncated(moves.lengths[number] * moves.least_weight + C::ROUNDING);
        }
        Ok(Self {
            queue: Queue::default(),
            bucket: Vec::new(),
            sources: [Source::default(); _],
            requeued: [(0.0, 0); _],
            offsets: step::offsets(slab.padded.strides),
            least_moves,
        })
    }

    fn least_key(&self) -> f64 {
        self.queue.least_key()
    }

    fn add(&mut self, slab: &Slab<C>, shared: &Shared, index: usize, before: C) -> Result<(), Error> {
        let caliber = shared.moves.caliber(shared.grid.shape().index_of(slab.padded.cell(index)));
        let new_key = key(slab.costs[index].into(), caliber);
        if before == C::UNREACHED || new_key != key(before.into(), caliber) {
            self.queue.push(new_key, index as u32)?;
        }
        Ok(())
    }

    fn plan(parts: &[Part<C, Self>], least_key: f64, _: Work) -> Option<Round> {
        let due = parts.iter().filter(|part| part.least_key == least_key);
        let cells = due.map(|part| part.frontier.as_ref().map_or(FEW_CELLS, |own| own.queue.nearest_count()));
        Some(Round { last_key: least_key, is_wide: cells.sum::<usize>() >= FEW_CELLS })
    }

    fn advance(&mut self, slab: &mut Slab<C>, shared: &Shared, round: Round) -> Result<Work, Error> {
        let mut bucket = std::mem::take(&mut self.bucket);
        let mut relaxed = 0;
        // Moves that cost nothing fill the same bucket again.
        while self.queue.least_key() <= round.last_key && relaxed < MOST_CELLS_IN_ROUND {
            let bucket_key = self.queue.take_least(&mut bucket)?;
            relaxed += dispatch!(shared.level, simd => self.relax(simd, slab, shared, &bucket, bucket_key))?;
        }
        self.bucket = bucket;
        Ok(Work { relaxed, covered: relaxed })
    }
}

impl<C: Stored> Buckets<C> {
    /// Makes the moves of the bucket's cells, and returns how many of those were not stale.
    #[inline(always)]
    fn relax<S: Simd>(
        &mut self,
        simd: S,
        slab: &mut Slab<C>,
        shared: &Shared,
        bucket: &[u32],
        bucket_key: f64,
    ) -> Result<u64, Error> {
        let moves = &shared.moves;
        let padded = slab.padded;
        let first_layer = padded.corner[slab.axis];
        let last_layer = first_layer + padded.sides[slab.axis] - 1;
        let [backward, _, forward] = step::LAYERS[slab.axis];
        let mut later = bucket.iter().skip(AHEAD);
        let mut relaxed = 0;
        for chunk in bucket.chunks(CHUNK) {
            let costs = &slab.costs[..];
            let mut count = 0;
            for &index in chunk {
                if let Some(&later) = later.next() {
                    self.prefetch_block(slab, shared, later as usize);
                }
                let index = index as usize;
                let cell = padded.cell(index);
                let place = shared.grid.shape().index_of(cell);
                let layer = cell.coordinates()[slab.axis];
                let leaving = (Block::from(layer == first_layer) * backward)
                    | (Block::from(layer == last_layer) * forward);
                let promising = self.promising(simd, costs, moves, index, place);
                self.sources[count] = Source { index, place, promising, leaving };
                count += usize::from(key(costs[index].into(), moves.caliber(place)) >= bucket_key);
            }
            self.make_moves(slab, moves, count)?;
            relaxed += count as u64;
        }
        Ok(relaxed)
    }

    /// Asks the cache for the costs around a cell, and for what its moves cost.
    #[inline(always)]
    fn prefetch_block(&self, slab: &Slab<C>, shared: &Shared, index: usize) {
        let centre = slab.costs.as_ptr().wrapping_add(index);
        (0..9).for_each(|row| prefetch(centre.wrapping_offset(self.offsets[3 * row + 1])));
        let moves = &shared.moves;
        for values in [moves.weights, moves.image].into_iter().flatten() {
            let centre = values.as_ptr().wrapping_add(shared.grid.shape().index_of(slab.padded.cell(index)));
            (0..9).for_each(|row| prefetch(centre.wrapping_offset(moves.offsets[3 * row + 1])));
        }
    }

    /// The moves from a cell that would lower a cost if they led onto the cheapest ground.
    #[inline(always)]
    fn promising<S: Simd>(&self, simd: S, costs: &[C], moves: &Moves, index: usize, place: usize) -> Block {
        let mut cost = costs[index];
        if moves.weights.is_some() {
            cost = cost + C::truncated(moves.shortest * (moves.weight(place) - moves.least_weight) / 2.0);
        }
        let cost = C::FourCosts::splat(simd, if cost < C::UNREACHED { cost } else { C::UNREACHED });
        let mut promising = 0;
        let mut open = 0;
        for row in 0..9 {
            let first = index.wrapping_add_signed(self.offsets[3 * row]);
            let targets = C::FourCosts::from_slice(simd, &costs[first..first + 4]);
            let least_totals = cost + C::FourCosts::from_slice(simd, &self.least_moves[row]);
            promising |= (least_totals.simd_lt(targets).to_bitmask() as Block) << (3 * row);
            if !moves.cuts_corners {
                let rock = targets.simd_eq(C::FourCosts::splat(simd, C::zeroed()));
                open |= (!rock.to_bitmask() as Block & 0b111) << (3 * row);
            }
        }
        if moves.cuts_corners { promising } else { promising & step::without_cut_corners(open) }
    }

    /// Works out the promising moves of the first `count` sources.
    #[inline(always)]
    fn make_moves(&mut self, slab: &mut Slab<C>, moves: &Moves, count: usize) -> Result<(), Error> {
        let mut requeued = 0;
        for &Source { index, place, promising, leaving } in &self.sources[..count] {
            let costs = &mut slab.costs[..];
            let steps = &mut slab.steps[..];
            let cost = costs[index];
            let mut to_send: Block = 0;
            for number in set_bits(promising.into()) {
                let target = index.wrapping_add_signed(self.offsets[number]);
                let total = cost + C::truncated(moves.cost(place, number) + C::ROUNDING);
                let before = costs[target];
                // No branch on any of this could be predicted.
                let is_better = total < before;
                costs[target] = select_unpredictable(is_better, total, before);
                if let Some(step) = steps.get_mut(target) {
                    *step = select_unpredictable(is_better, number as u8, *step);
                }
                let caliber = moves.caliber(moves.after(place, number));
                let new_key = key(total.into(), caliber);
                let has_new_key = (before == C::UNREACHED) | (new_key != key(before.into(), caliber));
                self.requeued[requeued] = (new_key, target as u32);
                requeued += usize::from(is_better & has_new_key & (leaving >> number & 1 == 0));
                to_send |= Block::from(is_better) << number;
            }
            for number in set_bits((to_send & leaving).into()) {
                let target = Step::numbered(number).from(slab.padded.cell(index));
                let new_key = key(slab.cost(target).into(), moves.caliber(moves.after(place, number)));
                slab.send(target, new_key)?;
            }
        }
        self.requeued[..requeued].iter().try_for_each(|&(key, index)| self.queue.push(key, index))
    }
}
