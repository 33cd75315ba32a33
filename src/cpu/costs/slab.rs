//! The costs of one slab of a full search, which one thread owns at a time.
//!
//! The slab's border holds, for each cell of the two slabs beside it, the least cost that this one has found.
//! A move that lowers it is sent to the cell's owner as an arrival.

use super::stored::{MOST_LANES, Stored};
use crate::grid::brick::EDGE;
use crate::grid::slabs::Padded;
use crate::grid::step::Step;
use crate::memory::{self, ZeroedVec};
use crate::{Cell, Error, Grid};

/// A start, or a move from another slab.
#[derive(Clone, Copy)]
pub(super) struct Arrival<C> {
    /// The cell's number in the slab that owns it.
    pub index: u32,
    pub cost: C,
    pub step: u8,
}

/// Arrivals on their way to one slab.
pub(super) struct Mailbox<C> {
    pub arrivals: Vec<Arrival<C>>,
    /// The least key under which any of them will wait.
    pub least_key: f64,
}

impl<C> Default for Mailbox<C> {
    fn default() -> Self {
        Self { arrivals: Vec::new(), least_key: f64::INFINITY }
    }
}

impl<C> Mailbox<C> {
    #[inline]
    pub fn add(&mut self, arrival: Arrival<C>, key: f64) -> Result<(), Error> {
        self.least_key = self.least_key.min(key);
        memory::push(&mut self.arrivals, arrival)
    }

    /// Leaves the other empty.
    pub fn take_from(&mut self, other: &mut Self) -> Result<(), Error> {
        memory::reserve(&mut self.arrivals, other.arrivals.len())?;
        self.arrivals.append(&mut other.arrivals);
        self.least_key = self.least_key.min(other.least_key);
        other.least_key = f64::INFINITY;
        Ok(())
    }
}

pub(super) struct Slab<C> {
    pub padded: Padded,
    /// Across which the grid is cut.
    pub axis: usize,
    /// The slab before and the slab after. Where there is none, nothing is sent.
    neighbours: [Padded; 2],
    /// Empty until the search comes here.
    pub costs: ZeroedVec<C>,
    /// The number of the step into each cell, if they are kept.
    pub steps: ZeroedVec<u8>,
    /// For the slab before and the slab after.
    pub outboxes: [Mailbox<C>; 2],
}

impl<C: Stored> Slab<C> {
    pub fn new(padded: Padded, axis: usize, neighbours: [Padded; 2]) -> Self {
        let (costs, steps, outboxes) = Default::default();
        Self { padded, axis, neighbours, costs, steps, outboxes }
    }

    /// The cell is open, and the slab's own.
    pub fn cost(&self, cell: Cell) -> C {
        self.costs.get(self.padded.index(cell)).copied().unwrap_or(C::UNREACHED)
    }

    /// Makes every open cell unreached, in the border too.
    pub fn fill_in(&mut self, grid: &Grid, keeps_steps: bool) -> Result<(), Error> {
        let padded = self.padded;
        // A vector may begin at the last cell.
        let len = padded.len + MOST_LANES;
        self.costs = ZeroedVec::zeroed(len)?;
        self.steps = ZeroedVec::zeroed(if keeps_steps { len } else { 0 })?;
        let fours: [[C; EDGE]; 16] = std::array::from_fn(|open| {
            std::array::from_fn(|bit| if open >> bit & 1 == 1 { C::UNREACHED } else { C::zeroed() })
        });
        let [levels, rows, columns] = padded.with_border(grid.shape());
        let costs = &mut self.costs[..];
        for (level, row) in levels.flat_map(|level| rows.clone().map(move |row| (level, row))) {
            // A slab begins with a whole brick.
            let first = Cell::new(level, row, padded.corner[2]);
            let line = &mut costs[padded.index(first)..][..padded.sides[2]];
            let (whole, rest) = line.as_chunks_mut();
            let mut open = grid.row_from(first);
            whole.iter_mut().zip(&mut open).for_each(|(four, open)| *four = fours[open]);
            rest.copy_from_slice(&fours[open.next().unwrap_or(0)][..rest.len()]);
            for cell in [columns.start, columns.end - 1].map(|column| Cell::new(level, row, column)) {
                if grid.is_open(cell) {
                    costs[padded.index(cell)] = C::UNREACHED;
                }
            }
        }
        Ok(())
    }

    /// Keeps the arrival if it is better than what the cell has, and then returns the cost that it replaces.
    #[inline]
    pub fn accept(&mut self, arrival: Arrival<C>) -> Option<C> {
        let index = arrival.index as usize;
        let cost = &mut self.costs[index];
        if arrival.cost >= *cost {
            return None;
        }
        if let Some(step) = self.steps.get_mut(index) {
            *step = arrival.step;
        }
        Some(std::mem::replace(cost, arrival.cost))
    }

    /// Tells the owner of a cell in the border what it costs now.
    #[inline]
    pub fn send(&mut self, cell: Cell, key: f64) -> Result<(), Error> {
        let side = usize::from(cell.coordinates()[self.axis] > self.padded.corner[self.axis]);
        let index = self.padded.index(cell);
        let arrival = Arrival {
            index: self.neighbours[side].index(cell) as u32,
            cost: self.costs[index],
            step: self.steps.get(index).copied().unwrap_or(Step::STAY.number() as u8),
        };
        self.outboxes[side].add(arrival, key)
    }
}
