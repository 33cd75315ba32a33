//! What the search knows of each cell, in twelve bytes, for only the bricks near those that it has settled.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};

use crate::answer::anchors::Anchors;
use crate::grid::brick::STEPS_FROM_BIT;
use crate::grid::pages::{CellNumber, Pages};
use crate::grid::step::{self, Step};
use crate::{Cell, Error, Grid, memory};

/// A cell's *mark* is minus its cost once it is settled, the key at which it waits, infinity, or this. As signed
/// integers their bits are in that order, so a mark only ever falls.
pub(super) const ROCK: f64 = f64::from_bits(i64::MAX as u64);

fn bits(mark: f64) -> i64 {
    mark.to_bits() as i64
}

/// Infinity unless the cell is settled.
fn cost_of(mark: f64) -> f64 {
    if mark.is_sign_negative() { -mark } else { f64::INFINITY }
}

/// The end of a cell's route.
#[derive(Clone, Copy)]
pub(super) struct LastLeg {
    pub cost: f64,
    pub anchor: CellNumber,
}

/// Threads share it, but never read a cell's cost or anchor in the round that writes it.
#[derive(Default)]
pub(super) struct State {
    pub pages: Pages,
    marks: Vec<AtomicI64>,
    anchors: Vec<AtomicU32>,
    /// For each page, the first numbers of the bricks around its own. They are 0 until it is surrounded.
    around: Vec<[CellNumber; 27]>,
}

impl State {
    pub fn reset(&mut self, grid: &Grid) -> Result<(), Error> {
        self.pages.reset(grid)?;
        self.marks.clear();
        self.anchors.clear();
        self.around.clear();
        self.add_page(0)
    }

    fn add_page(&mut self, open: u64) -> Result<(), Error> {
        let count = self.pages.cells_in_page();
        memory::reserve(&mut self.marks, count)?;
        memory::reserve(&mut self.anchors, count)?;
        let mark = |bit: usize| if open >> bit & 1 == 1 { f64::INFINITY } else { ROCK };
        self.marks.extend((0..count).map(|bit| AtomicI64::new(bits(mark(bit)))));
        self.anchors.resize_with(self.marks.len(), AtomicU32::default);
        memory::push(&mut self.around, [0; 27])
    }

    /// Solid rock needs no page of its own.
    fn ensure_page(&mut self, grid: &Grid, brick: usize) -> Result<(), Error> {
        match grid.bricks().get(brick) {
            Some(&open) if open != 0 && self.pages.first_of(brick) == 0 => {
                self.pages.add(grid, brick)?;
                self.add_page(open)
            }
            _ => Ok(()),
        }
    }

    /// Lets an open cell wait at no cost.
    pub fn add_start(&mut self, grid: &Grid, start: Cell) -> Result<CellNumber, Error> {
        self.ensure_page(grid, grid.layout().locate(start).0)?;
        let number = self.pages.number(grid, start);
        self.set_key(number, 0.0);
        Ok(number)
    }

    /// Gives all of the cell's open neighbours their numbers.
    #[inline(always)]
    pub fn surround(&mut self, grid: &Grid, number: CellNumber) -> Result<(), Error> {
        let (page, _) = self.pages.locate(number);
        if self.around[page][Step::STAY.number()] == 0 { self.add_pages_around(grid, number) } else { Ok(()) }
    }

    #[inline(never)]
    fn add_pages_around(&mut self, grid: &Grid, number: CellNumber) -> Result<(), Error> {
        let (brick, _) = grid.layout().locate(self.pages.cell(number));
        let (page, _) = self.pages.locate(number);
        for (step, offset) in step::offsets(grid.layout().strides).into_iter().enumerate() {
            self.ensure_page(grid, brick.wrapping_add_signed(offset))?;
            self.around[page][step] = self.pages.first_of(brick.wrapping_add_signed(offset));
        }
        Ok(())
    }

    /// Of the cells around one that has been surrounded, in the block's `levels`.
    #[inline(always)]
    pub fn gather(
        &self,
        number: CellNumber,
        levels: Range<usize>,
        numbers: &mut [CellNumber; 27],
        marks: &mut [f64; 28],
    ) {
        let (page, bit) = self.pages.locate(number);
        let (firsts, all_marks) = (&self.around[page], &self.marks[..]);
        let steps = &STEPS_FROM_BIT[bit];
        for level in (0..3).filter(|level| levels.contains(level)) {
            for step in 9 * level..9 * level + 9 {
                let [brick, bit] = steps[step];
                numbers[step] = firsts[usize::from(brick)] | CellNumber::from(bit);
                marks[step] = f64::from_bits(all_marks[numbers[step] as usize].load(Relaxed) as u64);
            }
        }
    }

    #[inline(always)]
    pub fn mark(&self, number: CellNumber) -> f64 {
        f64::from_bits(self.marks[number as usize].load(Relaxed) as u64)
    }

    #[inline(always)]
    pub fn is_settled(&self, number: CellNumber) -> bool {
        self.mark(number).is_sign_negative()
    }

    #[inline(always)]
    pub fn anchor(&self, number: CellNumber) -> CellNumber {
        self.anchors[number as usize].load(Relaxed)
    }

    #[inline(always)]
    pub fn set_key(&mut self, number: CellNumber, key: f64) {
        *self.marks[number as usize].get_mut() = bits(key);
    }

    /// Returns whether the cell's key was higher, whatever other threads do.
    #[inline(always)]
    pub fn lower_key(&self, number: CellNumber, key: f64) -> bool {
        self.marks[number as usize].fetch_min(bits(key), Relaxed) > bits(key)
    }

    #[inline(always)]
    pub fn settle(&self, number: CellNumber, leg: LastLeg) {
        self.marks[number as usize].store(bits(-leg.cost), Relaxed);
        self.anchors[number as usize].store(leg.anchor, Relaxed);
    }

    /// Infinity unless the cell is settled.
    pub fn cost(&self, grid: &Grid, cell: Cell) -> f64 {
        cost_of(self.mark(self.pages.number(grid, cell)))
    }

    /// The settled cells that cost no more than `greatest_cost`.
    pub fn into_anchors(self, grid: &Grid, greatest_cost: f64) -> Anchors {
        let cost = |mark: AtomicI64| {
            let cost = cost_of(f64::from_bits(mark.into_inner() as u64));
            if cost <= greatest_cost { cost } else { f64::INFINITY }
        };
        Anchors {
            grid: grid.clone(),
            pages: self.pages,
            costs: self.marks.into_iter().map(cost).collect(),
            anchors: self.anchors.into_iter().map(AtomicU32::into_inner).collect(),
        }
    }
}
