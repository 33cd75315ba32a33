//! The frame of the full searches for costs: a label-correcting search on slabs, in rounds.
//!
//! ```text
//! send each start to its slab
//! while a cell waits, and the exits or the limit are not yet reached:
//!     choose the key at which the round ends
//!     for each slab, side by side:
//!         take in its arrivals
//!         make the moves of the cells that wait under keys up to that end
//!     hand the moves that left a slab to their owners
//! ```
//!
//! A cell waits from when its cost falls until it has made its moves, under a key that is no more than its
//! cost. So every cost up to the least key is final. A step is kept only with a cost that is strictly lower,
//! so steps never circle. A [`Frontier`] says how cells wait and in which order they move.

use std::cmp::Reverse;
use std::hint::select_unpredictable;

use rayon::prelude::*;

use super::FullSearch;
use super::exits::ExitWatch;
use super::moves::Moves;
use super::slab::{Arrival, Mailbox, Slab};
use super::stored::Stored;
use crate::answer::search_result::SlabResults;
use crate::grid::slabs::{Cut, Slabs};
use crate::memory::ZeroedVec;
use crate::{Cell, Error, Flood, Grid, Query, Stats, Step};

/// A thinner slab is mostly border.
const THINNEST: usize = 24;
/// Slabs are cut between tiles, and so between bricks.
const GRAIN: usize = 8;
/// A slab's cells are numbered in 32 bits, borders included.
const MOST_SLAB_CELLS: u64 = 1 << 28;

/// How the work on one grid is shared out.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct SlabSplit {
    /// The most slabs, unless the grid's size needs more.
    pub slabs: usize,
    pub is_parallel: bool,
    pub thinnest: usize,
    /// The vector instructions to use.
    pub level: fearless_simd::Level,
}

impl SlabSplit {
    pub fn new(slabs: usize, is_parallel: bool) -> Self {
        Self { slabs, is_parallel, thinnest: THINNEST, level: fearless_simd::Level::new() }
    }

    /// The cut goes through the starts, so that their fronts lie in many slabs. Rows stay whole if they can.
    pub(super) fn cut(self, query: &Query) -> Result<Cut, Error> {
        let shape = query.grid().shape();
        let sides = shape.sides();
        let [low, high] = query.start_set()?.bounds(*query.grid().layout()).unwrap_or_default();
        let slabs_across = |axis: usize| (sides[axis] / self.thinnest).min(self.slabs);
        let fitness = |&axis: &usize| {
            (slabs_across(axis), axis < 2, (high[axis] - low[axis]) / self.thinnest, Reverse(axis))
        };
        let fits = |axis: &usize| {
            shape.cell_count() / sides[*axis] as u64 * GRAIN.min(sides[*axis]) as u64 <= 2 * MOST_SLAB_CELLS
        };
        let axis = (0..3).filter(fits).max_by_key(fitness);
        let axis = axis.ok_or_else(|| {
            Error::Limit("costs need a grid with a cross-section of at most 2^26 cells".into())
        })?;
        let slabs = slabs_across(axis).max(shape.cell_count().div_ceil(MOST_SLAB_CELLS / 2) as usize);
        Ok(Cut { shape, axis, thickness: sides[axis].div_ceil(slabs).next_multiple_of(GRAIN) })
    }
}

/// What one attempt at a search is made with.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub cut: Cut,
    /// What a cost of 1 is stored as.
    pub scale: f64,
}

pub(super) enum RoundsEnding {
    Finished(Box<SlabResults>),
    /// The costs outgrow their type.
    Overflowed,
    GivenUp,
}

/// What all slabs of a search share.
pub(super) struct Shared<'a> {
    pub grid: &'a Grid,
    pub moves: Moves<'a>,
    pub level: fearless_simd::Level,
    keeps_steps: bool,
}

/// Counts of cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    /// Those that have made their moves, as often as they did.
    pub relaxed: u64,
    /// Those that were come to for the first time.
    pub covered: u64,
}

impl std::ops::Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { relaxed: self.relaxed + other.relaxed, covered: self.covered + other.covered }
    }
}

/// A round as it is planned.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// Cells that wait under keys up to this one make their moves.
    pub last_key: f64,
    /// Whether there is enough work to wake the threads for.
    pub is_wide: bool,
}

/// The waiting cells of one slab.
pub(super) trait Frontier<C: Stored>: Send + Sized {
    fn new(slab: &Slab<C>, shared: &Shared) -> Result<Self, Error>;
    /// Infinity if no cell waits.
    fn least_key(&self) -> f64;
    /// Lets a cell wait whose cost has fallen from `before`.
    fn add(&mut self, slab: &Slab<C>, shared: &Shared, index: usize, before: C) -> Result<(), Error>;
    /// The next round, or `None` to give up after this much work.
    fn plan(parts: &[Part<C, Self>], least_key: f64, work: Work) -> Option<Round>;
    /// Makes the moves of at least the cells that wait under the least key, if that is within the round.
    fn advance(&mut self, slab: &mut Slab<C>, shared: &Shared, round: Round) -> Result<Work, Error>;
}

/// All that one thread owns during a round.
pub(super) struct Part<C, F> {
    slab: Slab<C>,
    pub inbox: Mailbox<C>,
    /// `None` until the search comes here.
    pub frontier: Option<Box<F>>,
    /// Of the inbox and the frontier.
    pub least_key: f64,
}

impl<C: Stored, F: Frontier<C>> Part<C, F> {
    fn advance(&mut self, shared: &Shared, round: Round) -> Result<Work, Error> {
        let frontier = match &mut self.frontier {
            Some(frontier) => frontier,
            None => {
                self.slab.fill_in(shared.grid, shared.keeps_steps)?;
                self.frontier.insert(Box::new(F::new(&self.slab, shared)?))
            }
        };
        for arrival in self.inbox.arrivals.drain(..) {
            if let Some(before) = self.slab.accept(arrival) {
                frontier.add(&self.slab, shared, arrival.index as usize, before)?;
            }
        }
        self.inbox.least_key = f64::INFINITY;
        let work = frontier.advance(&mut self.slab, shared, round)?;
        self.least_key = frontier.least_key();
        Ok(work)
    }
}

struct Rounds<'a, C, F> {
    job: &'a FullSearch<'a>,
    shared: Shared<'a>,
    setting: Setting,
    parts: Vec<Part<C, F>>,
    /// The parts that work in this round.
    due: Vec<usize>,
    /// Stored costs from here on count as not reached.
    cutoff: f64,
    /// No move from below this stored cost is lost to an overflow.
    safe_end: f64,
}

pub(super) fn search<C: Stored, F: Frontier<C>>(
    job: &FullSearch,
    setting: Setting,
    stats: &mut Stats,
) -> Result<RoundsEnding, Error> {
    let mut search = Rounds::<C, F>::new(job, setting)?;
    let mut watch = ExitWatch::of(job.query);
    let mut work = Work::default();
    let unit = 1.0 / setting.scale;
    loop {
        let least_key = search.least_key();
        if least_key >= search.cutoff {
            return search.finish();
        } else if least_key >= search.safe_end {
            return Ok(RoundsEnding::Overflowed);
        } else if let Some(cost) = watch.last_cost(least_key, work.relaxed, |exit| search.cost(exit)) {
            search.cutoff = cost.next_up();
            return search.finish();
        }
        job.progress.set_cost(least_key * unit, work.covered)?;
        let Some(round) = F::plan(&search.parts, least_key, work) else { return Ok(RoundsEnding::GivenUp) };
        let done = search.run_round(Round { last_key: round.last_key.min(search.cutoff), ..round })?;
        work = work + done;
        stats.wavefronts += 1;
        stats.cells_touched += done.relaxed;
    }
}

impl<'a, C: Stored, F: Frontier<C>> Rounds<'a, C, F> {
    fn new(job: &'a FullSearch, setting: Setting) -> Result<Self, Error> {
        let FullSearch { query, rules, split, .. } = *job;
        let Setting { cut, scale } = setting;
        let part = |number: usize| {
            let neighbours = [number.saturating_sub(1), (number + 1).min(cut.count() - 1)];
            let slab = Slab::new(cut.slab(number), cut.axis, neighbours.map(|number| cut.slab(number)));
            Part { slab, inbox: Mailbox::default(), frontier: None, least_key: f64::INFINITY }
        };
        let mut parts: Vec<Part<C, F>> = (0..cut.count()).map(part).collect();
        for start in query.starts() {
            let part = &mut parts[cut.slab_of(start)];
            let index = part.slab.padded.index(start) as u32;
            part.least_key = C::START.into();
            part.inbox
                .add(Arrival { index, cost: C::START, step: Step::STAY.number() as u8 }, part.least_key)?;
        }
        let moves = Moves::new(rules, cut.shape, scale);
        let dearest_move =
            rules.length_range(cut.shape)[1] * moves.greatest_weight + rules.greatest_image_cost();
        Ok(Self {
            job,
            shared: Shared {
                grid: query.grid(),
                moves,
                level: split.level,
                keeps_steps: query.needs_steps(),
            },
            setting,
            parts,
            due: Vec::new(),
            cutoff: (query.greatest_cost() * scale + C::START.into()).next_up().min(C::UNREACHED.into()),
            // The margin covers the rounding of moves and of the field.
            safe_end: 0.999 * C::UNREACHED.into() - dearest_move * scale,
        })
    }

    fn least_key(&self) -> f64 {
        // The bits of floats from 0 up are in their order, and integers are compared faster.
        self.parts.iter().map(|part| part.least_key.to_bits()).min().map_or(f64::INFINITY, f64::from_bits)
    }

    /// As it is stored.
    fn cost(&self, cell: Cell) -> f64 {
        self.parts[self.setting.cut.slab_of(cell)].slab.cost(cell).into()
    }

    fn run_round(&mut self, round: Round) -> Result<Work, Error> {
        let shared = &self.shared;
        let is_due = |part: &Part<C, F>| part.least_key <= round.last_key;
        self.due.clear();
        self.due.extend((0..self.parts.len()).filter(|&number| is_due(&self.parts[number])));
        let work = if self.job.split.is_parallel && round.is_wide && self.due.len() > 1 {
            let due: Vec<&mut Part<C, F>> = self.parts.iter_mut().filter(|part| is_due(part)).collect();
            let works = due.into_par_iter().with_max_len(1).map(|part| part.advance(shared, round));
            works.try_reduce(Work::default, |sum, work| Ok(sum + work))?
        } else {
            let mut works = self.due.iter().map(|&number| self.parts[number].advance(shared, round));
            works.try_fold(Work::default(), |sum, work| work.map(|work| sum + work))?
        };
        for &sender in &self.due {
            for (side, receiver) in [sender.wrapping_sub(1), sender + 1].into_iter().enumerate() {
                if !self.parts[sender].slab.outboxes[side].arrivals.is_empty()
                    && let Ok([sender, receiver]) = self.parts.get_disjoint_mut([sender, receiver])
                {
                    receiver.inbox.take_from(&mut sender.slab.outboxes[side])?;
                    receiver.least_key = receiver.least_key.min(receiver.inbox.least_key);
                }
            }
        }
        Ok(work)
    }

    /// Each slab's memory is freed or used again as its results are made, so the two are never held whole together.
    fn finish(self) -> Result<RoundsEnding, Error> {
        let query = self.job.query;
        let Self { cutoff, safe_end, setting: Setting { cut, scale }, .. } = self;
        let unit = 1.0 / scale;
        let unscaled = move |stored: f64| (stored - C::START.into()) * unit;
        let exits = || query.exits().map(|exit| (exit, self.cost(exit))).filter(|&(_, cost)| cost < cutoff);
        let reached_exits = || exits().map(|(exit, cost)| (exit, unscaled(cost)));
        let escape = reached_exits().min_by(|a, b| a.1.total_cmp(&b.1));
        let exit_distances = reached_exits().take_while(|_| query.wants.exit_distances).collect();
        // Only the farthest cost shows whether a search that ran out of cells has lost any to an overflow.
        let may_have_overflowed = cutoff > safe_end && escape.is_none_or(|_| query.wants.flood);
        let makes_field = query.wants.flood && !query.wants.exit_distances || may_have_overflowed;
        let in_field = move |cost: C| {
            let cost: f64 = cost.into();
            select_unpredictable((cost > 0.0) & (cost < cutoff), unscaled(cost) as f32, f32::INFINITY)
        };
        let finish = |part: Part<C, F>| {
            let Slab { costs, steps, padded, .. } = part.slab;
            drop(part.frontier);
            let has_field = makes_field && !costs.is_empty();
            let field = has_field.then(|| C::into_field(costs, &padded, in_field)).transpose()?;
            let steps = (!steps.is_empty()).then(|| padded.unpadded(&steps, |step| step)).transpose()?;
            let flood = field.as_deref().map(Flood::of).unwrap_or_default();
            Ok::<(Option<ZeroedVec<f32>>, _, _), Error>((field, steps, flood))
        };
        let finished: Result<Vec<_>, Error> = match self.job.split.is_parallel {
            true => self.parts.into_par_iter().with_max_len(1).map(finish).collect(),
            false => self.parts.into_iter().map(finish).collect(),
        };
        let (fields, steps, floods): (Vec<_>, Vec<_>, Vec<_>) = finished?.into_iter().collect();
        let flood = floods.into_iter().fold(Flood::default(), Flood::join);
        if may_have_overflowed && flood.farthest * scale >= safe_end {
            return Ok(RoundsEnding::Overflowed);
        }
        Ok(RoundsEnding::Finished(Box::new(SlabResults {
            escape,
            exit_distances,
            costs: query.wants.flood.then_some((Slabs { cut, slabs: fields, blank: f32::INFINITY }, flood)),
            steps: Some(Slabs { cut, slabs: steps, blank: 0 }),
        })))
    }
}
