//! A* (Hart, Nilsson and Raphael) toward the exits, on one thread.
//!
//! ```text
//! while a cell waits:
//!     take the one with the least cost + estimate; if it is an exit, that is the answer
//!     for each move from it:
//!         if it lowers its target's cost, let the target wait
//! ```
//!
//! - It keeps state only where it has been (`visited.rs`), so a short query on a big grid is short.
//! - Where moves cost the same everywhere, it follows only one of their many equal orders (`rules/pruning.rs`).
//! - A flood from the exits finds out if they are walled in (`enclosure.rs`).
//! - It gives up once a full search would be cheaper. That bounds its work, whatever the weights.

use super::enclosure::Enclosure;
use super::estimate::Estimate;
use super::moves::Moves;
use super::queue::Queue;
use super::visited::{self, Visited};
use crate::answer::search_result::SearchResult;
use crate::grid::brick::set_bits;
use crate::grid::pages::{CellNumber, Pages};
use crate::grid::step::Step;
use crate::rules::Rules;
use crate::rules::costs::FittedCosts;
use crate::rules::pruning::Pruning;
use crate::{Cell, Error, Progress, Query, Route, Stats};

/// Searches of up to this many cells take about a millisecond, and are never given up.
const FREE_CELLS: u64 = 1 << 12;
/// A full search first fills in the grid, but then costs less for each cell and uses every thread. So A* gives up
/// at one in so many of the grid's cells: where it prunes its moves on the way to a few cells,
const PRUNED_SHARE: u64 = 4;
/// and where it has to try them all, or spreads toward a whole box.
const UNPRUNED_SHARE: u64 = 128;
/// A search that needs a brick of state for fewer cells than this is too thin to be worth its memory.
const LEAST_CELLS_PER_BRICK: u64 = 8;
/// The flood from the exits gets a cell for so many of this search, and so adds only a few percent to its time.
const CELLS_PER_FLOODED: u64 = 128;

/// With weights, a cost that only rounding makes lower is not worth a second expansion.
const ROUNDING: f64 = 1e-14;

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(in crate::cpu) struct Scratch {
    visited: Visited,
    queue: Queue<CellNumber>,
}

enum AStarEnding {
    Escaped(Cell, f64),
    Exhausted,
    GivenUp,
}

struct AStar<'a> {
    query: &'a Query,
    rules: &'a Rules,
    moves: Moves<'a>,
    /// Only where a move's cost depends on nothing but its direction.
    pruning: Option<&'a Pruning>,
    estimate: Estimate,
    greatest_cost: f64,
    /// A new cost counts if it is below this share of the cell's own.
    improvement: f64,
    scratch: &'a mut Scratch,
    expanded: u64,
}

/// The answer, or `None` where heading for the exits does not pay.
pub(in crate::cpu) fn search(
    query: &Query,
    costs: &FittedCosts,
    progress: &Progress,
    scratch: &mut Scratch,
    stats: &mut Stats,
) -> Result<Option<SearchResult>, Error> {
    let grid = query.grid();
    let rules = &costs.rules;
    let pruning = rules.is_uniform().then(|| costs.pruning());
    let lengths =
        pruning.map_or_else(|| std::array::from_fn(|axes| rules.length(axes)), |pruning| pruning.lengths);
    let mut moves = Moves::new(rules, grid.shape(), 1.0);
    moves.lengths = std::array::from_fn(|number| lengths[Step::numbered(number).axes()]);
    let least_costs = lengths.map(|length| length * moves.least_weight);
    let Some(estimate) = Estimate::new(query.exit_set(), *grid.layout(), least_costs) else {
        return Ok(Some(SearchResult::from_cost(None)));
    };
    scratch.visited.reset(grid)?;
    scratch.queue.clear();
    let mut search = AStar {
        query,
        rules,
        moves,
        pruning,
        estimate,
        greatest_cost: query.greatest_cost(),
        improvement: if pruning.is_some() { 1.0 } else { 1.0 - ROUNDING },
        scratch,
        expanded: 0,
    };
    let ending = search.run(progress)?;
    stats.cells_touched += search.expanded;

    let (exit, cost) = match ending {
        AStarEnding::GivenUp => return Ok(None),
        AStarEnding::Exhausted => return Ok(Some(SearchResult::from_cost(None))),
        AStarEnding::Escaped(exit, cost) => (exit, cost),
    };
    let mut result = SearchResult::from_cost(Some(cost));
    let step_into = |cell: Cell| scratch.visited.steps[scratch.visited.pages.number(grid, cell) as usize];
    result.route =
        query.wants.route.then(|| Route::follow_back(grid.shape(), exit, step_into)).transpose()?;
    Ok(Some(result))
}

impl AStar<'_> {
    fn run(&mut self, progress: &Progress) -> Result<AStarEnding, Error> {
        let query = self.query;
        let grid = query.grid();
        let is_aimed = self.pruning.is_some() && self.estimate.heads_for_cells();
        let share = if is_aimed { PRUNED_SHARE } else { UNPRUNED_SHARE };
        let most_cells = FREE_CELLS.max(grid.shape().cell_count() / share);
        // Between two looks at this bound, the search and the flood each add at most eight bricks.
        let most_bricks =
            ((most_cells / LEAST_CELLS_PER_BRICK).max(FREE_CELLS) as usize).min(Pages::MOST - 16);
        if query.start_set()?.patches().len() > most_bricks {
            return Ok(AStarEnding::GivenUp);
        }
        for start in query.starts() {
            self.relax(start, 0.0, Step::STAY)?;
        }
        let mut enclosure = Enclosure::new(grid, self.rules, self.moves.allowed, query.exits());

        while let Some(number) = self.scratch.queue.pop()? {
            let visited = &mut self.scratch.visited;
            let (page, bit) = visited.pages.locate(number);
            if visited.bricks[page].expanded >> bit & 1 == 1 {
                continue;
            }
            visited.bricks[page].expanded |= 1 << bit;
            self.expanded += 1;
            let cost = visited.costs[number as usize];
            let cell = visited.pages.cell(number);
            if self.pruning.is_some_and(|pruning| cost >= pruning.exact_below) {
                return Ok(AStarEnding::GivenUp);
            } else if self.estimate.is_near_an_exit(cell)
                && query.exit_set().contains(grid.layout().patch(cell))
            {
                return Ok(AStarEnding::Escaped(cell, cost));
            } else if self.expanded > most_cells || visited.bricks.len() > most_bricks {
                return Ok(AStarEnding::GivenUp);
            } else if self.expanded.is_multiple_of(FREE_CELLS) {
                progress.set_cost(cost, self.expanded)?;
            }

            let open = visited.block(grid, number);
            let mut steps = self.moves.allowed & visited::passable(open, self.moves.cuts_corners);
            if let Some(pruning) = self.pruning {
                steps &= pruning.steps_after(visited.steps[number as usize], open);
            }
            let place = grid.shape().index_of(cell);
            for number in set_bits(steps.into()) {
                let step = Step::numbered(number);
                self.relax(step.from(cell), cost + self.moves.cost(place, number), step)?;
            }
            if self.expanded.is_multiple_of(CELLS_PER_FLOODED)
                && enclosure.advance(&mut self.scratch.visited)?
            {
                break;
            }
        }
        Ok(AStarEnding::Exhausted)
    }

    /// Lets the cell wait at this cost, if that is lower than its own and may lead to an exit within the limit.
    #[inline(always)]
    fn relax(&mut self, cell: Cell, cost: f64, step: Step) -> Result<(), Error> {
        let Scratch { visited, queue } = self.scratch;
        let number = visited.number(self.query.grid(), cell)?;
        if cost >= visited.costs[number as usize] * self.improvement {
            return Ok(());
        }
        let key = cost + self.estimate.from(cell);
        if key <= self.greatest_cost {
            let (page, bit) = visited.pages.locate(number);
            visited.costs[number as usize] = cost;
            visited.steps[number as usize] = step;
            visited.bricks[page].expanded &= !(1 << bit);
            queue.push(key, number)?;
        }
        Ok(())
    }
}
