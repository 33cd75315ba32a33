//! The searches for costs. A* heads for the exits on one thread. The two full searches, buckets and sweeps,
//! run on all threads in the frame of `rounds.rs`, which is the file to read first.

mod buckets;
mod enclosure;
pub(super) mod estimate;
pub(super) mod exits;
pub(super) mod guided;
mod moves;
pub(super) mod queue;
mod rounds;
mod slab;
mod stored;
mod sweeps;
#[cfg(test)]
mod tests;
mod visited;

pub(super) use rounds::SlabSplit;
use rounds::{RoundsEnding, Setting};

use crate::answer::search_result::{SearchResult, SlabResults};
use crate::rules::Rules;
use crate::{Algorithm, Error, Progress, Query, Stats};

/// A search for costs that does not head for the exits.
pub(super) struct FullSearch<'a> {
    pub query: &'a Query,
    pub rules: &'a Rules,
    pub split: SlabSplit,
    pub progress: &'a Progress,
}

/// One attempt at a search, in one type of number.
type Attempt = fn(&FullSearch, Setting, &mut Stats) -> Result<RoundsEnding, Error>;

impl FullSearch<'_> {
    pub fn by_buckets(&self, stats: &mut Stats) -> Result<SearchResult, Error> {
        let in_whole_numbers = rounds::search::<u32, buckets::Buckets<u32>>;
        let in_floats = rounds::search::<f64, buckets::Buckets<f64>>;
        let results = self.in_narrowest_type(in_whole_numbers, in_floats, stats)?;
        let results = results.ok_or_else(|| Error::Limit("a total overflows".into()))?;
        SearchResult::from_slabs(self.query, results)
    }

    /// Where the sweeps correct themselves too often, the buckets take over.
    pub fn by_sweeps(&self, stats: &mut Stats) -> Result<SearchResult, Error> {
        let in_whole_numbers = rounds::search::<u32, sweeps::Sweeps<u32>>;
        let in_floats = rounds::search::<f64, sweeps::Sweeps<f64>>;
        let Some(results) = self.in_narrowest_type(in_whole_numbers, in_floats, stats)? else {
            return self.by_buckets(stats);
        };
        Ok(SearchResult::from_slabs(self.query, results)?.with_algorithm(Algorithm::Sweeps))
    }

    /// `None` if the search gives up.
    fn in_narrowest_type(
        &self,
        in_whole_numbers: Attempt,
        in_floats: Attempt,
        stats: &mut Stats,
    ) -> Result<Option<SlabResults>, Error> {
        let cut = self.split.cut(self.query)?;
        let mut ending = RoundsEnding::Overflowed;
        if let Some(scale) = stored::whole_scale(self.query, self.rules) {
            ending = in_whole_numbers(self, Setting { cut, scale }, stats)?;
        }
        if let RoundsEnding::Overflowed = ending {
            ending = in_floats(self, Setting { cut, scale: 1.0 }, stats)?;
        }
        Ok(match ending {
            RoundsEnding::Finished(results) => Some(*results),
            RoundsEnding::Overflowed | RoundsEnding::GivenUp => None,
        })
    }
}
