//! Hadlock's minimum-detour search between one start and one exit, on bricks. `meeting.rs` has the proof.
//!
//! ```text
//! seeds of wave 0 = the start
//! for each wave, until the exit is reached:
//!     claim the wave's seeds, and all that moves toward the exit reach from them, in any order
//!     keep what any other move reaches as seeds of a later wave
//! ```
//!
//! - A wave holds the cells whose routes are longer than the straight way by the same amount. It is filled depth
//!   first, with a stack, so easy ground is crossed in about the length of the route.
//! - It runs from both ends, so a walled-in exit ends it at once.
//! - A visit spreads through a whole brick with a few shifts, and only visited bricks have state (`../sparse.rs`).
//! - It gives up when it foresees more work than the wavefronts would be.

mod meeting;

use meeting::Meeting;

use super::sparse::SparseBricks;
use crate::answer::search_result::SearchResult;
use crate::grid::brick::{self, EDGE, Layout, Patch};
use crate::{Cell, Error, Progress, Query, Route, Stats, memory};

/// Visits that each end makes before it is asked again whether the search pays.
const TURN: usize = 16;
/// How many seeds ahead of their claims their bricks are fetched.
const PREFETCH_DISTANCE: usize = 8;
/// Searches of up to this many visits are never given up.
const FREE_VISITS: usize = 2048;
/// A visit for every so many bricks of the grid costs a few percent of wavefronts through all of it.
const BRICKS_PER_CHEAP_VISIT: usize = 256;
/// With a seed for every so many bricks, the seeds take a quarter of the grid's own memory.
const BRICKS_PER_SEED: usize = 16;
/// With state for one in so many bricks, that state takes as much memory as both ends of the wavefronts.
const BRICKS_PER_STATE: usize = 2;
/// A visit costs about what the wavefronts spend on this many bricks for each of their threads.
const BRICKS_PER_VISIT: usize = 2;
/// Ends that come no nearer, in a visit for every so many bricks of a thread's share, are most likely walled apart.
const BRICKS_PER_IDLE_VISIT: usize = 64;

/// Brick coordinates.
type At = [usize; 3];

/// Cells that a later wave starts from.
#[derive(Clone, Copy)]
struct Seed {
    at: At,
    cells: u64,
}

/// How the moves along one axis count, within one brick.
#[derive(Clone, Copy)]
struct AxisMoves {
    axis: usize,
    /// The direction that heads for the other end.
    ascends: bool,
    /// The cells whose move to the next higher cell lies in the box.
    in_box: u64,
}

impl AxisMoves {
    /// The cells one move on, along the given pairs of neighbours; a pair goes by its lower cell.
    #[inline(always)]
    fn along(self, cells: u64, pairs: u64, ascending: bool) -> u64 {
        match ascending {
            true => brick::step_inside(cells & pairs, self.axis, true),
            false => brick::step_inside(cells, self.axis, false) & pairs,
        }
    }
}

#[inline(always)]
fn on_each_axis(axes: &[AxisMoves; 3], step: impl Fn(AxisMoves) -> u64) -> u64 {
    step(axes[0]) | step(axes[1]) | step(axes[2])
}

/// The three axes, from the one with the least to go to the one with the most.
#[inline(always)]
fn by_rising_distance(to_go: [usize; 3]) -> [usize; 3] {
    // Each rank carries its axis in its last two bits, so that a few minima and maxima sort both without a branch.
    let [a, b, c] = [to_go[0] << 2, to_go[1] << 2 | 1, to_go[2] << 2 | 2];
    let least = a.min(b).min(c);
    let most = a.max(b).max(c);
    let middle = a + b + c - least - most;
    [least & 3, middle & 3, most & 3]
}

/// The search from the start, or the one from the exit.
#[derive(Default)]
struct End {
    wave: u64,
    /// Bricks with cells that this wave has claimed and not yet spread from.
    stack: Vec<At>,
    /// For the next wave and the one after.
    seeds: [Vec<Seed>; 2],
    /// The fewest bricks yet left between a visited brick and the other end.
    closest: usize,
}

/// How the search ended.
#[derive(Clone, Copy)]
enum DetoursEnding {
    /// The given end claimed cells that the other holds.
    Met(usize, Patch),
    /// One end has no cell left within the limit.
    Exhausted,
}

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(super) struct Scratch {
    pub bricks: SparseBricks,
    ends: [End; 2],
}

struct Detours<'a> {
    grid: &'a [u64],
    layout: Layout,
    origins: [At; 2],
    /// The box's lowest and highest cell coordinate on each axis.
    extent: [(usize, usize); 3],
    scratch: &'a mut Scratch,
    visits: usize,
    cells_reached: u64,
    threads: usize,
    /// The sum of the ends' `closest`, and the visits that had been made when it last fell.
    bricks_left: usize,
    visits_at_last_gain: usize,
    /// The first that came about.
    ending: Option<DetoursEnding>,
}

/// The answer, or `None` where heading for the exit does not pay.
/// Plain wavefronts would have `threads`.
pub(super) fn search(
    query: &Query,
    [start, exit]: [Cell; 2],
    threads: usize,
    progress: &Progress,
    scratch: &mut Scratch,
    stats: &mut Stats,
) -> Result<Option<SearchResult>, Error> {
    let grid = query.grid();
    let wants_route = query.wants.route;
    let origins = [start.coordinates(), exit.coordinates()];
    let extent = [0, 1, 2].map(|axis| {
        let from = origins[0][axis];
        let to = origins[1][axis];
        (from.min(to), from.max(to))
    });
    scratch.bricks.reset(grid.bricks().len(), wants_route)?;
    let mut search = Detours {
        grid: grid.bricks(),
        layout: *grid.layout(),
        origins,
        extent,
        scratch,
        visits: 0,
        cells_reached: 0,
        threads,
        bricks_left: usize::MAX,
        visits_at_last_gain: 0,
        ending: None,
    };
    search.run(meeting::most_waves(query, [start, exit]), progress)?;
    let waves = search.scratch.ends.each_ref().map(|end| end.wave);
    stats.wavefronts += waves[0] + waves[1] + 1;
    stats.cells_touched += search.cells_reached;
    let meeting = match search.ending {
        None => return Ok(None),
        Some(DetoursEnding::Exhausted) => return Ok(Some(SearchResult::from_minutes(None))),
        Some(DetoursEnding::Met(last_end, patch)) => {
            Meeting { ends: [start, exit], waves, last_end, cell: search.layout.first_cell(patch) }
        }
    };
    let mut result = SearchResult::from_minutes(Some(meeting.minutes()));
    if wants_route {
        let [there, back] = [0, 1].map(|end| {
            let reached_at = |cell: Cell, minute: u64| search.reached_at(end, cell, minute);
            Route::walk_back(grid.shape(), meeting.cell, meeting.halves()[end], reached_at)
        });
        result.route = Some(there?.joined(&back?)?);
    }
    Ok(Some(result))
}

impl Detours<'_> {
    /// Leaves no ending if it gives up.
    fn run(&mut self, most_waves: Option<u64>, progress: &Progress) -> Result<(), Error> {
        let span = self.bricks_to_go(0, self.origins[0].map(|it| it / EDGE)).iter().sum();
        for end in &mut self.scratch.ends {
            end.wave = 0;
            end.closest = span;
            end.stack.clear();
            end.seeds.iter_mut().for_each(Vec::clear);
        }
        for (end, origin) in self.origins.into_iter().enumerate() {
            self.claim(end, origin.map(|it| it / EDGE), self.layout.patch(origin.into()).cells)?;
        }
        while self.visits < FREE_VISITS || self.is_paying(span) {
            progress.ensure_wanted()?;
            if Some(self.scratch.ends[0].wave + self.scratch.ends[1].wave) > most_waves {
                self.ending.get_or_insert(DetoursEnding::Exhausted);
            }
            for _ in 0..TURN {
                for end in 0..2 {
                    if self.ending.is_some() {
                        return Ok(());
                    }
                    match self.scratch.ends[end].stack.pop() {
                        Some(at) => self.visit(end, at)?,
                        None => self.begin_wave(end)?,
                    }
                    // A short search stays in the cache anyway.
                    if self.visits >= FREE_VISITS {
                        self.prefetch_next(end);
                    }
                }
            }
            self.visits += 2 * TURN;
            let bricks_left = self.scratch.ends[0].closest + self.scratch.ends[1].closest;
            if bricks_left < self.bricks_left {
                self.bricks_left = bricks_left;
                self.visits_at_last_gain = self.visits;
            }
        }
        Ok(())
    }

    /// The bricks that this end's next visit reads arrive while the other end makes its own.
    #[inline(always)]
    fn prefetch_next(&self, end: usize) {
        let Some(&at) = self.scratch.ends[end].stack.last() else { return };
        let brick = self.layout.brick_at(at);
        for stride in self.layout.strides {
            self.scratch.bricks.prefetch(brick.wrapping_sub(stride), self.grid);
            self.scratch.bricks.prefetch(brick + stride, self.grid);
        }
    }

    /// Plain wavefronts are cheaper for each cell and use every thread, but cross all that lies near either end.
    fn is_paying(&self, span: usize) -> bool {
        let bricks = self.grid.len();
        let [from_start, from_exit] = &self.scratch.ends;
        let seeds: usize = from_start.seeds.iter().chain(&from_exit.seeds).map(Vec::len).sum();
        let is_small =
            seeds < bricks / BRICKS_PER_SEED && self.scratch.bricks.len() < bricks / BRICKS_PER_STATE;
        // The wavefronts' work would grow with the cube of the share of the way that the two ends have covered.
        let covered = (2 * span - self.bricks_left) as f64 / (span + 1) as f64;
        let is_on_course = ((self.visits * self.threads * BRICKS_PER_VISIT) as f64)
            < bricks as f64 * covered.min(1.0).powi(3);
        let is_direct = from_start.wave + from_exit.wave < (span * EDGE) as u64;
        let has_stalled =
            (self.visits - self.visits_at_last_gain) * self.threads * BRICKS_PER_IDLE_VISIT >= bricks;
        is_small
            && (self.visits < bricks / BRICKS_PER_CHEAP_VISIT || is_on_course && is_direct && !has_stalled)
    }

    fn begin_wave(&mut self, end: usize) -> Result<(), Error> {
        let own = &mut self.scratch.ends[end];
        if own.seeds.iter().all(Vec::is_empty) {
            self.ending = Some(DetoursEnding::Exhausted);
            return Ok(());
        }
        own.wave += 1;
        own.seeds.swap(0, 1);
        let mut seeds = std::mem::take(&mut own.seeds[1]);
        for (index, &Seed { at, cells }) in seeds.iter().enumerate() {
            if let Some(later) = seeds.get(index + PREFETCH_DISTANCE) {
                self.scratch.bricks.prefetch(self.layout.brick_at(later.at), self.grid);
            }
            self.claim(end, at, cells)?;
        }
        seeds.clear();
        self.scratch.ends[end].seeds[1] = seeds;
        Ok(())
    }

    /// Takes those of `cells` that are open and new into the current wave, to be spread from later.
    #[inline(always)]
    fn claim(&mut self, end: usize, at: At, cells: u64) -> Result<(), Error> {
        let brick = self.layout.brick_at(at);
        let slot = self.scratch.bricks.slot(brick, self.grid)?;
        let cells = cells & self.scratch.bricks[slot].unreached[end];
        if cells != 0 {
            self.mark(end, slot, Patch { brick, cells });
            let fresh = &mut self.scratch.bricks[slot].fresh[end];
            if *fresh == 0 {
                let stack = &mut self.scratch.ends[end].stack;
                memory::reserve(stack, 1)?;
                stack.push(at);
            }
            *fresh |= cells;
        }
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self, end: usize, slot: usize, patch: Patch) {
        self.cells_reached += u64::from(patch.cells.count_ones());
        self.scratch.bricks.mark(end, slot, patch.cells, self.scratch.ends[end].wave);
        let cells = patch.cells & !self.scratch.bricks[slot].unreached[1 - end];
        if cells != 0 {
            self.ending.get_or_insert(DetoursEnding::Met(end, Patch { cells, ..patch }));
        }
    }

    /// Keeps `cells` for the wave that is `cost` later.
    #[inline(always)]
    fn postpone(&mut self, end: usize, cost: usize, at: At, cells: u64) -> Result<(), Error> {
        if cells != 0 {
            memory::push(&mut self.scratch.ends[end].seeds[cost - 1], Seed { at, cells })?;
        }
        Ok(())
    }

    fn visit(&mut self, end: usize, at: At) -> Result<(), Error> {
        let brick = self.layout.brick_at(at);
        let slot = self.scratch.bricks.slot(brick, self.grid)?;
        let state = &mut self.scratch.bricks[slot];
        let fresh = std::mem::take(&mut state.fresh[end]);
        let unreached = state.unreached[end];

        let axes = [self.axis_moves(end, at, 0), self.axis_moves(end, at, 1), self.axis_moves(end, at, 2)];
        let mut cells = fresh;
        loop {
            let more = on_each_axis(&axes, |moves| moves.along(cells, moves.in_box, moves.ascends))
                & unreached
                & !cells;
            if more == 0 {
                break;
            }
            cells |= more;
        }
        self.mark(end, slot, Patch { brick, cells: cells & unreached });
        let left = unreached & !cells;
        let aside = on_each_axis(&axes, |moves| {
            moves.along(cells, !moves.in_box, true) | moves.along(cells, !moves.in_box, false)
        });
        self.postpone(end, 1, at, left & aside)?;
        self.postpone(
            end,
            2,
            at,
            left & on_each_axis(&axes, |moves| moves.along(cells, moves.in_box, !moves.ascends)),
        )?;

        // The axis with the farthest to go is stacked last and so tried first. That keeps to the
        // middle of the box, where most free moves are left.
        let to_go = self.bricks_to_go(end, at);
        let closest = &mut self.scratch.ends[end].closest;
        *closest = (*closest).min(to_go.iter().sum());
        let free = [
            self.leave(end, Seed { at, cells }, axes[0])?,
            self.leave(end, Seed { at, cells }, axes[1])?,
            self.leave(end, Seed { at, cells }, axes[2])?,
        ];
        for axis in by_rising_distance(to_go) {
            if free[axis].cells != 0 {
                self.claim(end, free[axis].at, free[axis].cells)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn axis_moves(&self, end: usize, at: At, axis: usize) -> AxisMoves {
        let below = |bound: usize| brick::layers_below(axis, bound.saturating_sub(at[axis] * EDGE));
        let ascends = self.origins[end][axis] < self.origins[1 - end][axis];
        AxisMoves { axis, ascends, in_box: below(self.extent[axis].1) & !below(self.extent[axis].0) }
    }

    /// Postpones the moves out of the brick along one axis that cost something, and returns the free one.
    #[inline(always)]
    fn leave(
        &mut self,
        end: usize,
        from: Seed,
        AxisMoves { axis, ascends, .. }: AxisMoves,
    ) -> Result<Seed, Error> {
        let mut free = Seed { cells: 0, ..from };
        for up in [false, true] {
            let mut at = from.at;
            at[axis] = if up { at[axis] + 1 } else { at[axis].wrapping_sub(1) };
            if at[axis] >= self.layout.counts[axis] {
                continue;
            }
            let unreached = self.scratch.bricks.unreached(end, self.layout.brick_at(at), self.grid);
            let cells = unreached & brick::step_across(from.cells, axis, up);
            let lower_cell = at[axis].max(from.at[axis]) * EDGE - 1;
            if !(self.extent[axis].0..self.extent[axis].1).contains(&lower_cell) {
                self.postpone(end, 1, at, cells)?;
            } else if up == ascends {
                free = Seed { at, cells };
            } else {
                self.postpone(end, 2, at, cells)?;
            }
        }
        Ok(free)
    }

    #[inline(always)]
    fn bricks_to_go(&self, end: usize, at: At) -> [usize; 3] {
        let along = |axis: usize| at[axis].abs_diff(self.origins[1 - end][axis] / EDGE);
        [along(0), along(1), along(2)]
    }

    /// A neighbour of a cell reached at `minute + 1` was reached at `minute` or two later,
    /// so the second bit of its wave tells.
    fn reached_at(&self, end: usize, cell: Cell, minute: u64) -> bool {
        let wave =
            minute.checked_sub(meeting::gain(self.origins[end].into(), self.origins[1 - end].into(), cell));
        let recorded = self.scratch.bricks.wave_bit(end, self.layout.patch(cell), self.grid);
        wave.is_some_and(|wave| recorded == Some(wave & 2 != 0))
    }
}
