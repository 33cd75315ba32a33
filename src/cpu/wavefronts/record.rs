//! What a search keeps of each cell's minute. Each cell is written by one thread; the atomics only let them share.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

use super::tiling::{LANES, Location, SLOTS, Tiling, WordPatch};
use crate::answer::route::trail_mark;
use crate::answer::stamps::Stamps;
use crate::cpu::prefetch::prefetch;
use crate::grid::brick::set_bits;
use crate::memory::{self, ZeroedVec};
use crate::{Cell, Error};

pub(super) enum Record<'a> {
    Nothing,
    Trail(Trail<'a>),
    Stamps(Box<Stamper<'a>>),
}

impl Record<'_> {
    /// Notes that the patch was reached at `minute`, which [`Self::ensure_holds`] has allowed.
    #[inline(always)]
    pub fn note<S: Simd>(&self, simd: S, patch: WordPatch, minute: u64) {
        let lanes = set_bits(!u64x4::simd_from(simd, patch.cells).simd_eq(0).to_bitmask() % (1 << LANES));
        match self {
            Self::Nothing => {}
            Self::Trail(trail) => trail.note(&patch, trail_mark(minute)),
            Self::Stamps(stamper) => {
                lanes.for_each(|lane| stamper.note(&patch, lane % LANES, minute as u32 + 1))
            }
        }
    }

    pub fn ensure_holds(&self, minute: u64) -> Result<(), Error> {
        if matches!(self, Self::Stamps(_)) { Stamps::stamp(minute).map(drop) } else { Ok(()) }
    }
}

/// For each colour of a tile, the low and the high bit of each reached cell's [`trail_mark`]. Other cells' bits mean
/// nothing.
pub(super) type TileTrail<T> = [[[T; LANES]; 2]; 2];

#[derive(Clone, Copy)]
pub(super) struct Trail<'a>(&'a [TileTrail<AtomicU64>]);

impl<'a> Trail<'a> {
    pub fn new(tiling: &Tiling, scratch: &'a mut ZeroedVec<TileTrail<u64>>) -> Result<Self, Error> {
        if scratch.len() < tiling.tile_count() {
            *scratch = ZeroedVec::zeroed(tiling.tile_count())?;
        }
        Ok(Self(memory::as_atomics::<_, TileTrail<AtomicU64>>(scratch)))
    }

    #[inline(always)]
    fn note(self, patch: &WordPatch, mark: u64) {
        for (lanes, is_set) in self.0[patch.tile][patch.colour % 2].iter().zip([mark & 1, mark >> 1]) {
            for (bits, cells) in lanes.iter().zip(patch.cells) {
                bits.store(bits.load(Relaxed) & !cells | cells & is_set.wrapping_neg(), Relaxed);
            }
        }
    }

    #[inline]
    pub fn mark(self, cell: Location) -> u64 {
        let [low, high] = &self.0[cell.tile][cell.colour];
        let bit = |lanes: &[AtomicU64; LANES]| lanes[cell.lane].load(Relaxed) >> cell.bit & 1;
        2 * bit(high) + bit(low)
    }
}

/// Writes a field. The index of a cell's stamp is the sum of a part for its block, its slot and its bit.
pub(super) struct Stamper<'a> {
    stamps: &'a [AtomicU32],
    of_block: Vec<usize>,
    of_slot: [usize; SLOTS],
    /// By colour and lane.
    of_bit: [[[usize; 64]; LANES]; 2],
}

impl<'a> Stamper<'a> {
    pub fn new(tiling: &Tiling, field: &'a mut Stamps<ZeroedVec<u32>>) -> Result<Box<Self>, Error> {
        use std::array::from_fn;
        let index = |at: [usize; 3]| field.index(Cell::from(at));
        let mut of_block = Vec::new();
        memory::reserve(&mut of_block, tiling.block_count)?;
        of_block.extend((0..tiling.block_count).map(|block| index(tiling.block_corner(block))));
        let of_slot = from_fn(|slot| index(tiling.slot_corner(slot)));
        let of_bit =
            from_fn(|colour| from_fn(|lane| from_fn(|bit| index(tiling.within_tile(colour, lane, bit)))));
        let stamps = memory::as_atomics::<_, AtomicU32>(&mut field.values);
        Ok(Box::new(Self { stamps, of_block, of_slot, of_bit }))
    }

    #[inline(always)]
    fn note(&self, patch: &WordPatch, lane: usize, stamp: u32) {
        let first = self.of_block[patch.tile / SLOTS] + self.of_slot[patch.tile % SLOTS];
        let of_bit = &self.of_bit[patch.colour % 2][lane];
        for stored in set_bits(patch.cells[lane]).map(|bit| &self.stamps[first + of_bit[bit % 64]]) {
            // A store asks for its line only when all before it are done, and a prefetch at once.
            prefetch(stored);
            stored.store(stamp, Relaxed);
        }
    }
}
