//! Dijkstra's search with a binary heap, in 64-bit floats.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::answer::search_result::{SearchResult, SlabResults};
use crate::grid::slabs::{Cut, Slabs};
use crate::memory::{self, ZeroedVec};
use crate::rules::Rules;
use crate::rules::move_cost::cost_of_move;
use crate::{Cell, Context, Error, Flood, Query, Shape, Step};

/// The cheapest ways from the starts, as far as the search went.
pub(super) struct Tree {
    shape: Shape,
    /// The bits of each cost, inverted, so that a cell that was never reached has 0.
    costs: ZeroedVec<u64>,
    /// The number of the step into each cell.
    steps: ZeroedVec<u8>,
    /// The nearest exit.
    pub escape: Option<(Cell, f64)>,
}

impl Tree {
    pub fn cost(&self, cell: Cell) -> f64 {
        f64::from_bits(!self.costs[self.shape.index_of(cell)]).min(f64::INFINITY)
    }

    fn set(&mut self, cell: Cell, cost: f64, step: Step) {
        self.costs[self.shape.index_of(cell)] = !cost.to_bits();
        self.steps[self.shape.index_of(cell)] = step.number() as u8;
    }
}

/// Searches up to `greatest_cost`, by the moves between cells that `may_join`.
pub(super) fn grow_tree(
    query: &Query,
    rules: &Rules,
    greatest_cost: f64,
    may_join: impl Fn(Cell, Cell) -> bool,
    context: &mut Context,
) -> Result<Tree, Error> {
    let grid = query.grid();
    let shape = grid.shape();
    let cells = shape.cell_count() as usize;
    let mut tree =
        Tree { shape, costs: ZeroedVec::zeroed(cells)?, steps: ZeroedVec::zeroed(cells)?, escape: None };
    // The bits of floats from 0 up are in their order.
    let mut heap = BinaryHeap::new();
    let enqueue = |heap: &mut BinaryHeap<_>, cost: f64, cell: Cell| {
        heap.try_reserve(1).map_err(|_| memory::out_of_memory::<(u64, usize)>(2 * heap.len()))?;
        heap.push(Reverse((cost.to_bits(), shape.index_of(cell))));
        Ok::<_, Error>(())
    };
    for start in query.starts() {
        tree.set(start, 0.0, Step::STAY);
        enqueue(&mut heap, 0.0, start)?;
    }
    let steps: Vec<Step> = rules.steps(shape).collect();
    let mut settled = 0;
    while let Some(Reverse((bits, index))) = heap.pop() {
        let cost = f64::from_bits(bits);
        let cell = shape.cell_at(index);
        if cost > tree.cost(cell) {
            continue;
        }
        settled += 1;
        context.progress.set_cost(cost, settled)?;
        if tree.escape.is_none() && query.exit_set().contains(grid.layout().patch(cell)) {
            tree.escape = Some((cell, cost));
            if !query.wants.flood {
                break;
            }
        }
        for &step in &steps {
            let next = step.from(cell);
            if grid.is_open(next)
                && tree.cost(next) > cost
                && let Some(total) = cost_of_move(grid, rules, cell, step).map(|more| cost + more)
                && total < tree.cost(next)
                && total <= greatest_cost
                && may_join(cell, next)
            {
                tree.set(next, total, step);
                enqueue(&mut heap, total, next)?;
            }
        }
    }
    context.stats.cells_touched += settled;
    Ok(tree)
}

pub(super) fn answer(query: &Query, rules: &Rules, context: &mut Context) -> Result<SearchResult, Error> {
    let tree = grow_tree(query, rules, query.greatest_cost(), |_, _| true, context)?;
    let shape = tree.shape;
    let cut = Cut { shape, axis: 0, thickness: shape.sides()[0] };
    let mut costs = None;
    if query.wants.flood {
        let mut rounded = ZeroedVec::zeroed(tree.costs.len())?;
        rounded.iter_mut().zip(shape.cells()).for_each(|(cost, cell)| *cost = tree.cost(cell) as f32);
        let flood = Flood::of(&rounded);
        costs = Some((Slabs { cut, slabs: vec![Some(rounded)], blank: f32::INFINITY }, flood));
    }
    let steps = Some(Slabs { cut, slabs: vec![Some(tree.steps)], blank: 0 });
    SearchResult::from_slabs(query, SlabResults { escape: tree.escape, exit_distances: vec![], costs, steps })
}
