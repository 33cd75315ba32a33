//! The tiles of one slab: which of their cells wait, and which tile comes next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::window::{Lanes, Level, TILE_SIDE, Window};
use crate::Error;
use crate::memory::{self, ZeroedVec};

/// The bits of a cost. Those of floats from 0 up are in their order.
type Key = u64;
const NOT_WAITING: Key = f64::INFINITY.to_bits();
/// Dropping the stale entries then takes a small share of the time that adding them took.
const MOST_ENTRIES_PER_TILE: usize = 4;

/// The order in which a sweep takes a tile's levels and rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Direction {
    pub is_upward: bool,
    pub is_northward: bool,
}

#[derive(Clone, Copy)]
struct State {
    /// The least cost that waits.
    key: Key,
    /// Under which the tile stands in the queue. Its other entries there are stale.
    queued_key: Key,
    /// Away from where the least cost lies.
    direction: Direction,
    is_new: bool,
}

impl State {
    const IDLE: Self = Self {
        key: NOT_WAITING,
        queued_key: NOT_WAITING,
        direction: Direction { is_upward: false, is_northward: false },
        is_new: true,
    };
}

/// A tile whose turn has come.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// Its first cell, counted within the slab.
    pub corner: [usize; 3],
    /// Of the first sweep.
    pub direction: Direction,
    /// Whether this is its first turn.
    pub is_new: bool,
}

pub(super) struct Tiles {
    /// The cells of a tile's row.
    width: usize,
    /// Of a tile, unless it is the last.
    levels: usize,
    /// The tiles along each axis.
    counts: [usize; 3],
    states: Vec<State>,
    /// Tile by tile.
    waiting: ZeroedVec<Level>,
    queue: BinaryHeap<Reverse<(Key, u32)>>,
    /// The entries of the queue that are not stale.
    queued: usize,
    /// Tiles whose keys have fallen below those in the queue.
    woken: Vec<u32>,
}

impl Tiles {
    /// For a slab with these sides, and vectors of this many lanes.
    pub fn new(sides: [usize; 3], lanes: usize) -> Result<Self, Error> {
        let width = lanes - 2;
        let levels = sides[0].min(TILE_SIDE);
        let counts = [sides[0].div_ceil(TILE_SIDE), sides[1].div_ceil(TILE_SIDE), sides[2].div_ceil(width)];
        let count = counts.iter().product();
        let states = memory::filled(count, State::IDLE)?;
        let waiting = ZeroedVec::zeroed(count * levels)?;
        Ok(Self {
            width,
            levels,
            counts,
            states,
            waiting,
            queue: BinaryHeap::new(),
            queued: 0,
            woken: Vec::new(),
        })
    }

    /// Lets some lanes of a row wait, the least of them at `cost`. The row is counted within the slab, and its
    /// column in tiles. The tile is not queued until [`Self::queue_woken`], as most are woken many times in a row.
    #[inline(always)]
    pub fn wake(
        &mut self,
        [level, row]: [usize; 2],
        tile_column: usize,
        lanes: Lanes,
        cost: f64,
    ) -> Result<(), Error> {
        let number = (level / TILE_SIDE * self.counts[1] + row / TILE_SIDE) * self.counts[2] + tile_column;
        let [level, row] = [level % TILE_SIDE, row % TILE_SIDE];
        self.waiting[number * self.levels + level][row] |= lanes;
        let state = &mut self.states[number];
        if cost.to_bits() < state.key {
            if state.key == state.queued_key {
                memory::push(&mut self.woken, number as u32)?;
            }
            state.key = cost.to_bits();
            state.direction =
                Direction { is_upward: 2 * level >= TILE_SIDE, is_northward: 2 * row >= TILE_SIDE };
        }
        Ok(())
    }

    /// Afterwards the queue has every waiting tile, and its first entry is not stale.
    pub fn queue_woken(&mut self) -> Result<(), Error> {
        let entries = self.queue.len() + self.woken.len();
        self.queue.try_reserve(self.woken.len()).map_err(|_| memory::out_of_memory::<(Key, u32)>(entries))?;
        for number in self.woken.drain(..) {
            let state = &mut self.states[number as usize];
            self.queued += usize::from(state.queued_key == NOT_WAITING);
            state.queued_key = state.key;
            self.queue.push(Reverse((state.key, number)));
        }
        // Every round looks through the whole queue, so stale entries must not pile up behind the front.
        if self.queue.len() > MOST_ENTRIES_PER_TILE * self.queued {
            self.queue.retain(|&Reverse((key, number))| self.states[number as usize].queued_key == key);
        }
        while self.queue.peek().is_some_and(|entry| !self.is_current(entry)) {
            self.queue.pop();
        }
        Ok(())
    }

    fn is_current(&self, &Reverse((key, number)): &Reverse<(Key, u32)>) -> bool {
        self.states[number as usize].queued_key == key
    }

    pub fn waiting_count(&self) -> usize {
        self.queued
    }

    /// Of the waiting tiles, in no order.
    pub fn keys(&self) -> impl Iterator<Item = f64> {
        self.queue.iter().filter(|entry| self.is_current(entry)).map(|&Reverse((key, _))| f64::from_bits(key))
    }

    /// Infinity if no tile waits.
    pub fn least_key(&self) -> f64 {
        debug_assert!(self.woken.is_empty());
        self.queue.peek().map_or(f64::INFINITY, |&Reverse((key, _))| f64::from_bits(key))
    }

    /// The tile with the least key and its waiting cells, unless that key is above `last_key`.
    pub fn take(&mut self, last_key: f64) -> Option<(Tile, Window)> {
        if self.least_key() > last_key {
            return None;
        }
        let Reverse((_, number)) = self.queue.pop()?;
        self.queued -= 1;
        let number = number as usize;
        let State { direction, is_new, .. } = self.states[number];
        self.states[number] = State { is_new: false, ..State::IDLE };
        let [_, rows, columns] = self.counts;
        let corner = [
            number / columns / rows * TILE_SIDE,
            number / columns % rows * TILE_SIDE,
            number % columns * self.width,
        ];
        let window = Window::take(&mut self.waiting[number * self.levels..][..self.levels]);
        Some((Tile { corner, direction, is_new }, window))
    }
}
