//! The tuned CPU engine: chooses a search for each query and shares the work among threads.

mod any_angle;
mod attempt;
mod batch;
mod choice;
mod costs;
mod detours;
mod nearby;
mod pairs;
mod prefetch;
mod sparse;
mod wavefronts;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::pool::Pool;
use crate::{Answer, Context, Engine, Error, Progress, Query};

/// Costs are worked out cell by cell, which is about this much more work for each brick than minutes are.
const WORK_OF_COSTS: usize = 8;

/// The sizes from which threads pay. Tests lower them to reach every path on small grids.
#[derive(Clone, Copy)]
struct Thresholds {
    /// A lone search on a grid of this many bricks gets all threads.
    big_grid: usize,
    /// Searches on grids of this many take too much memory to run side by side.
    huge_grid: usize,
    /// Likewise for searches that keep a value for each cell.
    huge_field: usize,
    /// Small grids are solved side by side if they have this many bricks together.
    big_batch: usize,
    /// See [`wavefronts::BlockSplit::fewest_blocks`].
    blocks_in_run: usize,
    /// The fewest cells of a bucket at any angle that a thread is given.
    cells_in_part: usize,
}

impl Thresholds {
    const DEFAULT: Self = Self {
        // 128³ cells. A smaller grid is flooded in a few milliseconds, with fronts too narrow to share.
        big_grid: 1 << 15,
        // About 400³ cells, where one search holds tens of megabytes.
        huge_grid: 1 << 20,
        // About 170³ cells.
        huge_field: 80_000,
        // About a millisecond of searching, which repays starting the threads.
        big_batch: 1 << 12,
        // A minute of so many takes a few microseconds, which is longer than handing them to a thread.
        blocks_in_run: 16,
        cells_in_part: 64,
    };
}

/// The fast CPU engine. It heads for the exit where that pays, and otherwise sends wavefronts of
/// 256-cell words from both ends. Its threads start when a query first needs them.
pub struct Cpu {
    pool: Pool,
    thresholds: Thresholds,
    /// What earlier searches have left for the next, on any thread.
    scratches: Mutex<Vec<Scratch>>,
    /// Of the search under way.
    progress: Progress,
}

#[derive(Default)]
struct Scratch {
    detours: detours::Scratch,
    wavefronts: wavefronts::Scratch,
    guided: costs::guided::Scratch,
    any_angle: any_angle::Scratch,
}

impl Cpu {
    /// An engine that uses every core.
    pub fn new() -> Self {
        Self::with_threads(NonZeroUsize::MAX)
    }

    /// An engine that searches on at most this many threads, and on no more than there are cores.
    pub fn with_threads(threads: NonZeroUsize) -> Self {
        Self {
            pool: Pool::of_at_most(threads.get()),
            thresholds: Thresholds::DEFAULT,
            scratches: Mutex::default(),
            progress: Progress::default(),
        }
    }

    pub(crate) fn get_max_threads(&self) -> NonZeroUsize {
        self.pool.get_max_threads()
    }

    fn is_big(&self, query: &Query) -> bool {
        let work = query.grid().bricks().len() * if query.has_uneven_costs() { WORK_OF_COSTS } else { 1 };
        work >= self.thresholds.big_grid
    }

    fn is_huge_field(&self, query: &Query) -> bool {
        query.grid().bricks().len() >= self.thresholds.huge_field
    }

    fn take_scratch(&self) -> Scratch {
        self.scratches.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    fn give_back(&self, scratch: Scratch) {
        self.scratches.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
    }
}

impl Engine for Cpu {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        self.search_into(queries, &mut [], context)
    }

    fn search_into(
        &mut self,
        queries: &[Query],
        fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        let began = Instant::now();
        self.progress = context.progress.clone();
        let answers = batch::search(self, queries, fields, context);
        context.stats.searching += began.elapsed();
        answers
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpu").field("threads", &self.pool.count()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    #[test]
    fn shares_of_any_size_agree_with_the_reference() {
        for (threads, blocks_in_run) in [(2, 1), (3, 2), (7, 1)] {
            let thresholds = Thresholds {
                big_grid: 0,
                huge_grid: 100,
                huge_field: 50,
                big_batch: 0,
                blocks_in_run,
                cells_in_part: 1,
            };
            let mut cpu = Cpu { thresholds, pool: Pool::of_exactly(threads), ..Cpu::new() };
            samples::assert_exact(&mut cpu, &samples::queries(threads as u64, 150, 48));
            samples::assert_exact(&mut cpu, &samples::cost_queries(threads as u64, 200, 20));
            samples::assert_exact(&mut cpu, &samples::image_queries(threads as u64, 100, 20));
        }
    }
}
