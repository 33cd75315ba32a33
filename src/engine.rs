//! The one interface of all engines.

use std::ops::AddAssign;
use std::time::Duration;

use crate::{Answer, Error, Progress, Query};

/// Searches, exactly. Make an engine once and ask it many queries: it keeps its threads, pipelines and buffers, and
/// the last grid stays on the GPU. For batches, checks and counts, put it into a [`Solver`](crate::Solver).
pub trait Engine {
    /// Answers the first of the queries, and as many of the next as suit being solved with it. Each answer is the true
    /// one to its query.
    ///
    /// # Errors
    /// For the first query: [`Error::NoStart`], [`Error::OutOfMemory`], [`Error::Limit`], [`Error::Cancelled`] or
    /// [`Error::Gpu`].
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error>;

    /// As [`Engine::search`]. `fields` is empty, or has a value for each cell of each query. The engine may move the
    /// answers' fields there.
    #[doc(hidden)]
    fn search_into(
        &mut self,
        queries: &[Query],
        _fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        self.search(queries, context)
    }

    /// Answers one query.
    ///
    /// # Errors
    /// As [`Engine::search`].
    fn solve(&mut self, query: &Query) -> Result<Answer, Error> {
        Ok(self.search(std::slice::from_ref(query), &mut Context::default())?.remove(0))
    }
}

impl<E: Engine + ?Sized> Engine for &mut E {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        E::search(self, queries, context)
    }

    fn search_into(
        &mut self,
        queries: &[Query],
        fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        E::search_into(self, queries, fields, context)
    }
}

/// What an engine reports to. One that wraps another only passes it on.
#[derive(Debug, Default)]
pub struct Context {
    pub(crate) progress: Progress,
    pub(crate) stats: Stats,
    /// Whether the caller has declared the queries to be a batch on one grid.
    pub(crate) is_batch: bool,
    /// The work for each answer of the last search, in cells of a field. It decides only which queries share a search.
    pub(crate) work_counts: Vec<u64>,
}

/// About the most that the answers which are handed over together hold.
pub(crate) const PART_BYTES: usize = 4 << 20;

/// The work that an engine has done for a [`Solver`](crate::Solver).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Time spent opening the GPU and compiling its kernels.
    pub starting: Duration,
    /// Time spent allocating GPU buffers and sending grids to them.
    pub uploading: Duration,
    /// Time spent searching, with finding routes and fetching fields.
    pub searching: Duration,
    /// The part of `searching` that the GPU spent proving its answers.
    pub certifying: Duration,
    /// The part of `searching` that was spent fetching fields from the GPU.
    pub downloading: Duration,
    /// The time that kernels ran for, by the GPU's own clock. Only an engine
    /// [with timestamps](crate::Gpu::with_timestamps) has it, and only while that clock makes sense.
    pub on_device: Option<Duration>,
    /// Frontiers expanded. When a search heads for the exit, each of its waves counts as one.
    pub wavefronts: u64,
    /// Cells that searches reached, each as often as it was. It compares engines whatever they run on.
    pub cells_touched: u64,
    /// GPU kernel launches.
    pub dispatches: u64,
    /// Batches of commands sent to the GPU.
    pub submissions: u64,
    /// Grids sent to the GPU.
    pub uploads: u64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.starting += other.starting;
        self.uploading += other.uploading;
        self.searching += other.searching;
        self.certifying += other.certifying;
        self.downloading += other.downloading;
        self.on_device = self.on_device.into_iter().chain(other.on_device).reduce(Duration::saturating_add);
        self.wavefronts += other.wavefronts;
        self.cells_touched += other.cells_touched;
        self.dispatches += other.dispatches;
        self.submissions += other.submissions;
        self.uploads += other.uploads;
    }
}
