//! Tells a full search when it has come far enough for its exits, without looking at each in every round.

use crate::grid::brick::count_cells;
use crate::{Cell, Query};

/// All exits are looked through once for this much work on each, so that looking takes a small share of the time.
const WORK_PER_EXIT: u64 = 4;

pub(in crate::cpu) struct ExitWatch<'a> {
    query: &'a Query,
    work_between_looks: u64,
    next_look: u64,
}

impl<'a> ExitWatch<'a> {
    pub fn of(query: &'a Query) -> Self {
        // A flood goes on to the end.
        let next_look = if query.wants.flood && !query.wants.exit_distances { u64::MAX } else { 0 };
        Self { query, work_between_looks: WORK_PER_EXIT * count_cells(query.exit_set().patches()), next_look }
    }

    /// The cost of the nearest exit, or of the farthest if all are asked for, once that is settled.
    /// All costs up to `settled` are final.
    #[inline]
    pub fn last_cost(&mut self, settled: f64, work: u64, cost: impl Fn(Cell) -> f64) -> Option<f64> {
        if work < self.next_look {
            return None;
        }
        self.next_look = work + self.work_between_looks;
        let select = if self.query.wants.exit_distances { f64::max } else { f64::min };
        self.query.exits().map(cost).reduce(select).filter(|&last| last <= settled)
    }
}
