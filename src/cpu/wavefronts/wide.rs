//! One minute of a wide front, on words of 256 cells. A move always changes the colour, so a word takes its new cells
//! from seven words of the other colour, which nobody writes meanwhile. Threads therefore need no locks.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u64x4};

use super::record::Record;
use super::tiles::{Source, Word};
use super::tiling::{Axis, DIRECTIONS, LANES, SAME_TILE, SLOTS, Tiling, WordPatch};
use super::word::{WordMoves, any, leading_slots};
use crate::cpu::prefetch::prefetch;
use crate::grid::brick::set_bits;

/// The words for a tile are asked for this many tiles ahead.
const PREFETCHED: usize = 8;

/// The tiles of one block in which one colour may have cells beside the front.
#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub block: usize,
    pub slots: u64,
    /// Whether the block has yet to be made.
    pub is_new: bool,
}

/// What all threads share while they move one colour on.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub source: Source<'a>,
    pub record: &'a Record<'a>,
    pub other_colour: &'a [Word],
    pub colour: usize,
    pub end: usize,
    pub minute: u64,
    /// Whether the other colour has yet to move in this minute, and must not see these claims.
    pub holds_claims: bool,
}

/// What a pass has made of some blocks.
#[derive(Default)]
pub(super) struct Gains {
    pub cells: u64,
    /// Cells that the other end had reached.
    pub met: Option<WordPatch>,
    /// The blocks and slots of the other colour that are due next. A block may be listed several times, or lie
    /// outside the grid.
    pub due_next: Vec<(usize, u64)>,
    /// Claims that were held.
    pub held: Vec<WordPatch>,
}

impl Pass<'_> {
    /// Claims what the front reaches in the due tiles. `words` begin with the first due block.
    pub fn run(&self, due: &[Due], words: &mut [Word]) -> Gains {
        dispatch!(self.source.level, simd => match self.end {
            0 => self.run_for::<_, 0>(simd, due, words),
            _ => self.run_for::<_, 1>(simd, due, words),
        })
    }

    #[inline(always)]
    fn run_for<S: Simd, const END: usize>(self, simd: S, due: &[Due], words: &mut [Word]) -> Gains {
        let Self { source, colour, .. } = self;
        let moves = WordMoves::new(simd, source.tiling).into_colour(colour);
        let zero = u64x4::splat(simd, 0);
        let claimed_now = if self.holds_claims { zero } else { !zero };
        let first_block = due[0].block;
        let own_colour = words.as_ptr().wrapping_sub(first_block * SLOTS);
        let blocks = words.as_chunks_mut::<SLOTS>().0;
        let tiles = tiles_of(due);
        let mut tiles_left = &tiles[..];
        let mut outcome = Gains { due_next: Vec::with_capacity(4 * due.len()), ..Gains::default() };
        let mut gains = [[0; LANES]; SLOTS];
        for &Due { block, slots, is_new } in due {
            let words = &mut blocks[block - first_block];
            if is_new {
                source.make(colour, block, words);
            }
            let count = slots.count_ones() as usize;
            let mut leads = [zero; DIRECTIONS + 1];
            let mut counts = zero;
            let mut met = zero;
            // This loop makes no call, which would push its vectors out of the registers.
            for (&tile, &ahead) in tiles_left[..count].iter().zip(&tiles_left[PREFETCHED..]) {
                prefetch(own_colour.wrapping_add(ahead));
                by_direction!(|direction| {
                    prefetch(
                        self.other_colour.as_ptr().wrapping_add(source.tiling.neighbour(ahead, direction)),
                    )
                });
                let slot = tile % SLOTS;
                let closed = &mut words[slot].closed;
                let around = source.tiling.around(tile, self.other_colour);
                let own = u64x4::simd_from(simd, closed[END]);
                let cells = moves.beside_reached(around, END) & !own;
                moves.add_leads(&mut leads, slot, cells, around, END);
                counts += cells.count_ones();
                met |= cells & u64x4::simd_from(simd, closed[1 - END]);
                closed[END] = (own | cells & claimed_now).into();
                gains[slot] = cells.into();
            }
            tiles_left = &tiles_left[count..];
            outcome.cells += counts.reduce_sum();
            list_due(source.tiling, block, leading_slots(leads), &mut outcome.due_next);

            let gained = || {
                set_bits(slots).map(|slot| WordPatch {
                    tile: block * SLOTS + slot,
                    colour,
                    cells: gains[slot % SLOTS],
                })
            };
            if any(met) {
                for patch in gained() {
                    outcome.met = words[patch.tile % SLOTS].take_from(1 - END, patch).or(outcome.met);
                }
            }
            if self.holds_claims {
                outcome.held.extend(gained());
            }
            if !matches!(self.record, Record::Nothing) {
                for patch in gained() {
                    self.record.note(simd, patch, self.minute);
                }
            }
        }
        outcome
    }
}

/// The due tiles, and [`PREFETCHED`] numbers more.
#[inline(always)]
fn tiles_of(due: &[Due]) -> Vec<usize> {
    const AT_ONCE: usize = 8;
    let count: usize = due.iter().map(|due| due.slots.count_ones() as usize).sum();
    let mut tiles = vec![0; count + PREFETCHED.max(AT_ONCE)];
    let mut listed = 0;
    for &Due { block, mut slots, .. } in due {
        // Writing too many, which the next block overwrites, is cheaper than a branch for each.
        while slots != 0 {
            let count = AT_ONCE.min(slots.count_ones() as usize);
            for tile in &mut tiles[listed..][..AT_ONCE] {
                *tile = block * SLOTS + slots.trailing_zeros() as usize;
                slots &= slots.wrapping_sub(1);
            }
            listed += count;
        }
    }
    tiles
}

/// Lists the tiles that lie in each direction from the slots that `leads` has for it.
#[inline(always)]
pub(super) fn list_due(
    tiling: &Tiling,
    block: usize,
    leads: [u64; DIRECTIONS + 1],
    due: &mut Vec<(usize, u64)>,
) {
    let mut listed = [(0, 0); DIRECTIONS + 1];
    let mut count = 0;
    let mut inside = leads[SAME_TILE];
    for (direction, &slots) in leads[..DIRECTIONS].iter().enumerate() {
        let axis: Axis = tiling.slot_axes[direction / 2];
        let stride = tiling.block_strides[direction / 2];
        let ascending = direction % 2 == 1;
        inside |= axis.step_inside(slots, ascending);
        let across = axis.step_across(slots, ascending);
        listed[count] = (if ascending { block + stride } else { block.wrapping_sub(stride) }, across);
        count += usize::from(across != 0);
    }
    listed[count] = (block, inside);
    count += usize::from(inside != 0);
    // A copy of fixed length needs no loop.
    due.extend_from_slice(&listed);
    due.truncate(due.len() - listed.len() + count);
}
