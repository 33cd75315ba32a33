//! The one way down for a query: its shortcut if it has one, and otherwise the full search.

use rayon::ThreadPool;

use super::any_angle::{Legs, Partition};
use super::choice::{self, FullSearch, Shortcut};
use super::{Cpu, Scratch, costs, detours, nearby, wavefronts};
use crate::answer::search_result::SearchResult;
use crate::pool::{ONE_THREAD, Pool};
use crate::rules::costs::FittedCosts;
use crate::{Algorithm, Answer, EngineKind, Error, Query, Stats};

/// Several runs of blocks for each thread even out a front that is denser in some places.
const RUNS_PER_THREAD: usize = 4;
/// Likewise for the parts of a bucket at any angle,
const PARTS_PER_THREAD: usize = 2;
/// and for the slabs of a search for costs.
const SLABS_PER_THREAD: usize = 8;
/// Even one thread gains by slabs, since it then works on one part of the memory at a time.
const FEWEST_SLABS: usize = 32;
/// A cell that a shortcut touches takes as long as so many cells of a field. A* has a queue.
const WORK_IN_MINUTES: u64 = 2;
const WORK_IN_COSTS: u64 = 20;

/// The threads that a query has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// One, beside other queries.
    OneThread,
    /// One for its shortcut. A full search has to wait for all.
    ShortcutOnly,
    /// All, after a shortcut that took this much work in vain.
    AllThreads { work: u64 },
}

pub(super) enum Attempt {
    /// With its work, in cells of a field.
    Answered(Answer, u64),
    /// The query has to be given this turn.
    Postponed(Turn),
}

#[inline]
fn finish_search(result: SearchResult, work: u64, query: &Query, pool: &Pool) -> Result<Attempt, Error> {
    Ok(Attempt::Answered(result.into_answer(EngineKind::Cpu, query, pool)?, work))
}

impl Cpu {
    #[inline]
    pub(super) fn attempt(
        &self,
        query: &Query,
        turn: Turn,
        scratch: &mut Scratch,
        stats: &mut Stats,
    ) -> Result<Attempt, Error> {
        self.progress.ensure_wanted()?;
        if query.has_separate_pairs() {
            return self.attempt_each_pair(query, turn, scratch, stats);
        }
        let touched_before = stats.cells_touched;
        let (found, work) = match turn {
            Turn::AllThreads { work } => (None, work),
            _ => {
                let found = self.take_shortcut(query, turn, scratch, stats)?;
                let for_each = if query.has_uneven_costs() { WORK_IN_COSTS } else { WORK_IN_MINUTES };
                (found, for_each * (stats.cells_touched - touched_before + 1))
            }
        };
        let needs_all_threads =
            turn == Turn::ShortcutOnly || query.has_uneven_costs() && self.is_huge_field(query);
        let pool = match (found, turn) {
            (Some(result), _) => return finish_search(result, work, query, &ONE_THREAD),
            (None, Turn::AllThreads { .. }) => &self.pool,
            _ if needs_all_threads => return Ok(Attempt::Postponed(Turn::AllThreads { work })),
            _ => &ONE_THREAD,
        };
        if matches!(turn, Turn::AllThreads { .. }) {
            // Two searches never hold a big grid's worth of memory at the same time.
            *scratch = Scratch { wavefronts: std::mem::take(&mut scratch.wavefronts), ..Scratch::default() };
        }
        let touched_before = stats.cells_touched;
        let mut search = || self.search_in_full(query, pool.threads(), scratch, stats);
        let result = match pool.threads() {
            Some(threads) => threads.install(search),
            None => search(),
        }?;
        let mut touched = stats.cells_touched - touched_before;
        if query.has_uneven_costs() {
            // Such a search may touch a cell several times, but so would a field.
            touched = touched.min(query.grid().open_count());
        }
        let work = work + query.grid().bricks().len() as u64 + touched;
        finish_search(result, work, query, pool)
    }

    /// The search on one thread that skips most cells. It gives `None` if there is none, or it does not pay.
    fn take_shortcut(
        &self,
        query: &Query,
        turn: Turn,
        scratch: &mut Scratch,
        stats: &mut Stats,
    ) -> Result<Option<SearchResult>, Error> {
        let progress = &self.progress;
        match choice::shortcut(query)? {
            None => Ok(None),
            Some(Shortcut::Nearby) => nearby::search(query, &mut scratch.detours.bricks, stats),
            Some(Shortcut::Detours(ends)) => {
                let mut threads = 1;
                if turn == Turn::ShortcutOnly {
                    scratch.wavefronts = Default::default();
                    threads = self.pool.count();
                }
                let result = detours::search(query, ends, threads, progress, &mut scratch.detours, stats)?;
                Ok(result.map(|result| result.with_algorithm(Algorithm::Detours)))
            }
            Some(Shortcut::AStar(costs)) => {
                let result = costs::guided::search(query, costs, progress, &mut scratch.guided, stats)?;
                Ok(result.map(|result| result.with_algorithm(Algorithm::AStar)))
            }
            Some(Shortcut::ThetaStar(costs)) => {
                Legs { query, rules: &costs.rules, progress }.head_for_exit(&mut scratch.any_angle, stats)
            }
        }
    }

    /// The search that answers every query.
    fn search_in_full<'a>(
        &'a self,
        query: &'a Query,
        threads: Option<&ThreadPool>,
        scratch: &mut Scratch,
        stats: &mut Stats,
    ) -> Result<SearchResult, Error> {
        let progress = &self.progress;
        let count = threads.map_or(1, ThreadPool::current_num_threads);
        let in_all = |per_thread: usize| if count > 1 { per_thread * count } else { 1 };
        let slabs = if self.is_big(query) { FEWEST_SLABS.max(SLABS_PER_THREAD * count) } else { 1 };
        let split = costs::SlabSplit::new(slabs, count > 1);
        let for_costs =
            |costs: &'a FittedCosts| costs::FullSearch { query, rules: &costs.rules, split, progress };
        match choice::full_search(query)? {
            FullSearch::Buckets(costs) => for_costs(costs).by_buckets(stats),
            FullSearch::Sweeps(costs) => for_costs(costs).by_sweeps(stats),
            FullSearch::ThetaStar(costs) => {
                let partition = Partition {
                    most_parts: in_all(PARTS_PER_THREAD),
                    fewest_cells: self.thresholds.cells_in_part,
                };
                Legs { query, rules: &costs.rules, progress }.flood(partition, stats)
            }
            FullSearch::Wavefronts => {
                let fewest_blocks = self.thresholds.blocks_in_run;
                let split = wavefronts::BlockSplit {
                    most_runs: in_all(RUNS_PER_THREAD),
                    fewest_blocks,
                    level: fearless_simd::Level::new(),
                };
                wavefronts::search(query, split, progress, &mut scratch.wavefronts, stats)
            }
        }
    }
}
