//! Routes of straight legs at any angle, by Lazy Theta* (Nash, Koenig and Tovey, 2010).
//!
//! ```text
//! while a cell waits:
//!     take the cheapest; its cost so far is that of the best move into it, and its anchor is where that move began
//!     if it sees the anchor of a settled neighbour, and the leg from there is cheaper, take the cheapest such anchor
//!     settle it, and let each neighbour wait at its cost plus the move's
//! ```
//!
//! A move is any step to one of the 26 neighbours that is a clear leg. Every cost is the length of a chain of clear
//! legs, so it is never below the truth, and the moves are always among the choices, so it is never above theirs.
//!
//! - `settle.rs` is the step above, on the cells of `state.rs`. `grid/sight.rs` tells whether a leg is clear.
//! - `flood.rs` takes a bucket of cells at a time, on all threads.
//! - `guided.rs` takes one at a time, in the order of A*.
//! - `answer/taut.rs` then shortens the chain to the exit.
//!
//! The two orders find different chains. So that a question has one answer, its chain comes from the same search
//! whatever else is asked for: the guided one, unless that gives up or the method rules it out.

mod flood;
mod guided;
mod settle;
mod state;
#[cfg(test)]
mod tests;

pub(super) use flood::Partition;

use super::wavefronts;
use crate::answer::search_result::SearchResult;
use crate::rules::Rules;
use crate::{Error, Method, Progress, Query, Stats};

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(super) struct Scratch {
    guided: guided::Scratch,
    wavefronts: wavefronts::Scratch,
}

/// One query at any angle.
pub(super) struct Legs<'a> {
    pub query: &'a Query,
    pub rules: &'a Rules,
    pub progress: &'a Progress,
}

impl Legs<'_> {
    /// `None` where heading for the exits does not pay.
    pub fn head_for_exit(
        &self,
        scratch: &mut Scratch,
        stats: &mut Stats,
    ) -> Result<Option<SearchResult>, Error> {
        // Legs connect just the cells that six moves do.
        let is_trapped = || {
            let in_minutes = self.query.ends_only();
            let split =
                wavefronts::BlockSplit { most_runs: 1, fewest_blocks: 1, level: fearless_simd::Level::new() };
            let result = wavefronts::search(
                &in_minutes,
                split,
                self.progress,
                &mut scratch.wavefronts,
                &mut Stats::default(),
            )?;
            Ok(result.distance.is_none())
        };
        guided::search(
            &self.query.for_chain(),
            self.rules,
            is_trapped,
            self.progress,
            &mut scratch.guided,
            stats,
        )
    }

    /// For a field, and for a chain that the guided search has not given.
    pub fn flood(&self, partition: Partition, stats: &mut Stats) -> Result<SearchResult, Error> {
        let query = self.query;
        let flood = |query: &Query, stats: &mut Stats| {
            flood::search(query, self.rules, partition, self.progress, stats)
        };
        if !query.wants.flood {
            return flood(&query.for_chain(), stats);
        } else if query.exits().next().is_none() {
            return flood(query, stats);
        }
        let may_be_guided = query.method != Method::Wavefronts;
        let mut own =
            may_be_guided.then(|| self.head_for_exit(&mut Scratch::default(), stats)).transpose()?.flatten();
        // Otherwise the field has the very chain that this search would find.
        if own.is_none() && (query.has_limit() || query.is_searched_backward()) {
            own = Some(flood(&query.for_chain(), stats)?);
        }
        let mut result = flood(query, stats)?;
        result.route = own.map_or(result.route.take(), |own| own.route);
        Ok(result)
    }
}
