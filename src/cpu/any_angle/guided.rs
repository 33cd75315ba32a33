//! The search toward the exits, on one thread: in the order of a cell's cost plus an estimate of the rest.

use fearless_simd::{Level, Simd, dispatch};

use super::settle::{Moves, Neighbours};
use super::state::State;
use crate::answer::search_result::SearchResult;
use crate::cpu::costs::estimate::Estimate;
use crate::cpu::costs::queue::Queue;
use crate::grid::brick::count_cells;
use crate::grid::pages::CellNumber;
use crate::grid::sight::{OpenSpace, Sight};
use crate::grid::step::Step;
use crate::rules::Rules;
use crate::{Cell, Error, Progress, Query, Route, Stats};

/// The estimate lies this far from the straight line toward the way of the 26 moves. Up to 1, no cost exceeds theirs.
/// On a game's map, this much saves half of the time, and pulling taut makes up for the longer chains.
const SHARE_OF_MOVES: f64 = 0.3;
/// Searches of up to this many cells take about a millisecond, and are never interrupted.
const FREE_CELLS: u64 = 1 << 12;
/// A search that spreads toward a whole box gives up at one in so many of the grid's cells.
const SHARE_OF_CELLS: u64 = 64;
/// Settling a cell takes as long as a flood in minutes does for so many.
const FLOODED_PER_SETTLED: u64 = 512;
/// Settling a cell takes as long as the open space of so many bricks.
const BRICKS_PER_SETTLED: u64 = 16;

/// In a corridor, this search would walk the whole way back from each cell. A leg that is broken off for this bound is
/// joined again when the chain is pulled taut.
const LONGEST_WALK: u64 = 512;

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(in crate::cpu) struct Scratch {
    state: State,
    queue: Queue<CellNumber>,
    open_space: OpenSpace,
    /// Since the open space was last worked out.
    settled: u64,
}

struct ThetaStar<'a> {
    query: &'a Query,
    moves: Moves,
    estimate: Estimate,
    scratch: &'a mut Scratch,
    /// No cell whose cost and straight line add up to more can lead to a cheaper exit.
    bound: f64,
    /// The search ends at a greater key. The limit has no other say, so that it cannot change which chain is found.
    last_key: f64,
    /// The cheapest exit so far.
    escape: Option<(Cell, f64)>,
    settled: u64,
}

/// The answer to a query [for a chain](Query::for_chain), or `None` where heading for the exits does not pay. That
/// depends on nothing but the query. `is_trapped` is asked once the search has taken as long as that may, so that an
/// exit which is walled in does not cost all the rest of the grid.
pub(super) fn search(
    query: &Query,
    rules: &Rules,
    is_trapped: impl FnOnce() -> Result<bool, Error>,
    progress: &Progress,
    scratch: &mut Scratch,
    stats: &mut Stats,
) -> Result<Option<SearchResult>, Error> {
    let grid = query.grid();
    let lengths = std::array::from_fn(|axes| rules.length(axes));
    let Some(estimate) = Estimate::new(query.exit_set(), *grid.layout(), lengths) else {
        return Ok(Some(SearchResult::from_chain(None)));
    };
    let starts = query.start_set()?;
    if let [Some(start), Some(exit)] = [starts, query.exit_set()].map(|set| set.only_cell(grid.layout()))
        && Sight::new(grid, &OpenSpace::default()).with_radius(rules.has_radius).is_clear(start, exit)
    {
        let line = Route::of_legs(start, (exit != start).then_some(exit))?;
        return Ok(Some(SearchResult::from_chain(Some(line))));
    }
    let cells = grid.shape().cell_count();
    let most_settled =
        if estimate.heads_for_cells() { u64::MAX } else { FREE_CELLS.max(cells / SHARE_OF_CELLS) };
    let moves = Moves::new(grid.shape(), rules, LONGEST_WALK);
    // From a whole face, the way from each start may have to be followed.
    let least_cost = query.starts().map(|start| estimate.straight_from(start)).fold(f64::INFINITY, f64::min);
    if count_cells(starts.patches()) as f64 * least_cost / moves.shortest > most_settled as f64 {
        return Ok(None);
    }
    let last_key = query.greatest_cost() + moves.most_saved;
    let mut search = ThetaStar {
        query,
        moves,
        estimate,
        scratch,
        bound: f64::INFINITY,
        last_key,
        escape: None,
        settled: 0,
    };
    search.begin()?;
    let mut is_trapped = Some(is_trapped);
    let level = Level::new();
    let has_answer = loop {
        search.prepare_clearance()?;
        let Some(key) = dispatch!(level, simd => search.advance(simd))? else { break true };
        progress.set_cost(key, search.settled)?;
        let due = is_trapped.take_if(|_| search.settled * FLOODED_PER_SETTLED > cells);
        if due.map_or(Ok(false), |is_trapped| is_trapped())? {
            break true;
        } else if search.settled > most_settled {
            break false;
        }
    };
    stats.cells_touched += search.settled;
    search.scratch.settled += search.settled % FREE_CELLS;
    has_answer.then(|| search.answer()).transpose()
}

impl ThetaStar<'_> {
    fn begin(&mut self) -> Result<(), Error> {
        let Scratch { state, queue, .. } = self.scratch;
        let grid = self.query.grid();
        state.reset(grid)?;
        queue.clear();
        self.query.starts().try_for_each(|start| {
            queue.push(self.estimate.straight_from(start), state.add_start(grid, start)?)
        })
    }

    /// A short search on a big grid does without.
    fn prepare_clearance(&mut self) -> Result<(), Error> {
        let grid = self.query.grid();
        if !self.scratch.open_space.is_of(grid) {
            let pays = self.scratch.settled * BRICKS_PER_SETTLED > grid.bricks().len() as u64;
            self.scratch.open_space = if pays { OpenSpace::of(grid)? } else { OpenSpace::default() };
        }
        if self.scratch.open_space.is_of(grid) {
            self.scratch.settled = 0;
        }
        Ok(())
    }

    /// Settles some more cells, and returns the next key unless the search is over.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S) -> Result<Option<f64>, Error> {
        let Scratch { state, queue, open_space, .. } = self.scratch;
        let Self { query, moves, estimate, .. } = self;
        let grid = query.grid();
        let sight = Sight::new(grid, open_space).with_radius(moves.has_radius);
        let mut around = Neighbours::NONE;
        let until = self.settled + FREE_CELLS;
        while self.settled < until {
            if self.escape.is_none() && queue.least_key() > self.last_key {
                return Ok(None);
            }
            let Some(number) = queue.pop()? else { return Ok(None) };
            if state.is_settled(number) {
                continue;
            }
            state.surround(grid, number)?;
            moves.look_around(simd, state, number, &mut around);
            let leg = moves.last_leg(simd, state, &sight, &around);
            state.settle(number, leg);
            self.settled += 1;
            let cell = around.cell;
            let is_exit =
                estimate.is_near_an_exit(cell) && query.exit_set().contains(grid.layout().patch(cell));
            if is_exit && self.escape.is_none_or(|(_, cost)| leg.cost < cost) {
                self.escape = Some((cell, leg.cost));
                if query.exit_set().only_cell(grid.layout()).is_some() {
                    return Ok(None);
                }
                // Another exit may wait at a greater key and still turn out cheaper.
                self.bound = self.bound.min(leg.cost + moves.shortest);
            }
            for step in moves.steps_that_lower(simd, &mut around, leg.cost, |costs| costs) {
                let (neighbour, cost) = (around.numbers[step], around.keys[step]);
                let target = Step::numbered(step).from(cell);
                let straight = estimate.straight_from(target);
                if cost + straight <= self.bound {
                    state.set_key(neighbour, cost);
                    queue.push(
                        cost + straight + SHARE_OF_MOVES * (estimate.from(target) - straight),
                        neighbour,
                    )?;
                }
            }
        }
        self.scratch.settled += FREE_CELLS;
        Ok(Some(self.scratch.queue.least_key()).filter(|key| key.is_finite()))
    }

    fn answer(&self) -> Result<SearchResult, Error> {
        let state = &self.scratch.state;
        let anchor = |cell: Cell| state.pages.cell(state.anchor(state.pages.number(self.query.grid(), cell)));
        let chain = self.escape.map(|(exit, _)| Route::follow_anchors(exit, anchor)).transpose()?;
        Ok(SearchResult::from_chain(chain))
    }
}
