//! The GPU engine. No other module names wgpu.
//!
//! ```text
//! search       upload → search → certify → fetch
//! scheduler    the loop that drives both searches
//! wavefronts   the breadth-first search, for minutes
//! costs        delta-stepping, for costs
//! runtime      the device, its queue and its buffers
//! ```

mod backtrace;
mod certificate;
mod control;
mod costs;
mod layout;
mod runtime;
mod scheduler;
mod search;
mod self_test;
#[cfg(test)]
mod tests;
mod wavefronts;

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Instant;

use costs::Buckets;
pub use runtime::adapter::{Adapter, AdapterKind};
use runtime::device::Device;
use runtime::pipeline_cache::Kernel;
pub use runtime::profiler::Profile;
use runtime::tuning::Tuning;
use search::{Resident, Run};
pub use self_test::{TestFault, TestReport};
use wavefronts::Wavefronts;

use crate::answer::search_result::SearchResult;
use crate::pool::Pool;
use crate::query::QueryKind;
use crate::{Answer, Context, Engine, EngineKind, Error, GpuError, Progress, Query};

/// The GPU engine. A grid is uploaded once, and each search runs on the device until it reaches an exit or has no cell
/// left. A certificate then proves its answer there. The queries of a batch advance together, in the same dispatches.
/// It never answers on the CPU: for that, see [`Fallback`](crate::Fallback).
///
/// The environment variables `WGPU_BACKEND`, `WGPU_ADAPTER_NAME` and `WGPU_POWER_PREF` steer the
/// choice of adapter.
pub struct Gpu {
    device: Device,
    resident: Resident,
    /// The cells of the largest batch that is tried. It falls when the device runs out of memory.
    max_batch_cells: u64,
}

impl Gpu {
    /// Opens the best adapter. Hardware is preferred to software.
    ///
    /// # Errors
    /// [`Error::Gpu`] if there is none, or it cannot be opened.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::open()?)
    }

    /// As [`Gpu::new`], and times the kernels with timestamp queries if the adapter has them, which slows them down.
    /// See [`Stats::on_device`](crate::Stats::on_device).
    ///
    /// # Errors
    /// As [`Gpu::new`].
    pub fn with_timestamps() -> Result<Self, Error> {
        let mut gpu = Self::open()?;
        gpu.set_timestamps(true)?;
        Ok(gpu)
    }

    pub(crate) fn open() -> Result<Self, GpuError> {
        let start = Instant::now();
        let mut gpu = Self::from_device(Device::open(&runtime::adapter::select_adapter()?)?);
        gpu.device.stats.starting += start.elapsed();
        Ok(gpu)
    }

    fn from_device(device: Device) -> Self {
        Self { device, resident: Resident::default(), max_batch_cells: u64::MAX }
    }

    /// The adapter in use.
    pub fn adapter(&self) -> &Adapter {
        &self.device.adapter
    }

    /// Bounds the host threads that compile kernels and copy data. By default there is one for each core.
    pub fn set_threads(&mut self, max_threads: NonZeroUsize) {
        if self.device.threads.get_max_threads() != max_threads {
            self.device.threads = Pool::of_at_most(max_threads.get()).into();
        }
    }

    /// Turns timestamp queries on or off.
    #[doc(hidden)]
    pub fn set_timestamps(&mut self, is_enabled: bool) -> Result<(), Error> {
        self.device.set_timestamps(is_enabled)
    }

    /// Fails with the known names, unless `name` is one.
    #[doc(hidden)]
    pub fn validate_tuning_name(name: &str) -> Result<(), Error> {
        { Tuning::HARDWARE }.find_field(name).map(drop)
    }

    /// Replaces the tuning by the adapter's default with these values changed.
    ///
    /// # Errors
    /// [`Error::Invalid`] for an unknown name, or a value outside its range.
    #[doc(hidden)]
    pub fn set_tuning(&mut self, values: &[(String, u32)]) -> Result<(), Error> {
        let mut tuning = Tuning::for_adapter(self.device.adapter.kind);
        for (name, value) in values {
            tuning.set_value(name, *value, self.device.get_max_workgroup_size())?;
        }
        self.device.tuning = tuning;
        Ok(())
    }

    /// Returns the profile since the last call.
    #[doc(hidden)]
    pub fn take_profile(&mut self) -> Profile {
        std::mem::take(&mut self.device.profiler.profile)
    }

    /// Answers the first query, and as many of the next as fit its run. A batch that is too large is halved.
    fn solve_first_batch<'a, R: Run<'a>>(
        &mut self,
        queries: &'a [Query],
        progress: &Progress,
    ) -> Result<Vec<SearchResult>, Error> {
        let tuning = self.device.tuning;
        let mut cell_count = 0;
        let fits = |query: &&Query| {
            cell_count += query.grid().shape().cell_count();
            cell_count <= self.max_batch_cells
        };
        let count = queries.iter().take(tuning.batch_searches as usize).take_while(fits).count().max(1);
        let mut count =
            R::count_batch(&self.device, &queries[..count], (tuning.batch_mib as usize) << 20).max(1);
        loop {
            let had_memory = self.device.buffers.has_scratch();
            let error = match search::solve_batch::<R>(
                &mut self.device,
                &mut self.resident,
                &queries[..count],
                progress,
            ) {
                Ok(results) => return Ok(results),
                Err(error) => self.device.abort_run(error),
            };
            // A failed submission may have taken an upload with it, and the memory is better free.
            self.resident = Resident { source_depth: self.resident.source_depth, ..Resident::default() };
            match error {
                Error::Gpu(GpuError::OutOfMemory(_)) if had_memory => {}
                Error::Gpu(GpuError::OutOfMemory(_)) | Error::OutOfMemory { .. } if count > 1 => {
                    count /= 2;
                    self.max_batch_cells =
                        queries[..count].iter().map(|query| query.grid().shape().cell_count()).sum();
                }
                Error::Gpu(GpuError::Limit(_)) | Error::Limit(_) if count > 1 => count /= 2,
                _ => return Err(error),
            }
        }
    }

    fn solve_first_queries(
        &mut self,
        queries: &[Query],
        fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        let Some(first) = queries.first() else { return Ok(Vec::new()) };
        let progress = &context.progress;
        let results = match first.kind()? {
            QueryKind::AnyAngle(_) => Err(GpuError::NoAnyAngle.into()),
            QueryKind::Costs(_) => self.solve_first_batch::<Buckets>(queries, progress),
            QueryKind::Pair(_) | QueryKind::Sets => self.solve_first_batch::<Wavefronts>(queries, progress),
        }?;
        self.device.resolve_timestamps(1)?;
        let start = Instant::now();
        // Every search resets and proves the whole grid.
        context.work_counts = vec![first.grid().open_count() / 2; results.len()];
        let threads = &self.device.threads;
        let finish =
            |(result, query): (SearchResult, _)| match result.into_answer(EngineKind::Gpu, query, threads) {
                // Directions that lead to no source are the device's fault, and the CPU can still answer.
                Err(Error::Disagreement(message)) => Err(runtime::create_fault(message)),
                other => other,
            };
        let mut answers = results.into_iter().zip(queries).map(finish).collect::<Result<Vec<_>, _>>()?;
        let targets = fields.chunks_mut(first.grid().shape().cell_count() as usize);
        threads.try_for_each(answers.iter_mut().zip(targets), |(answer, target)| {
            answer.move_field_to(target, threads)
        })?;
        self.device.stats.searching += start.elapsed();
        Ok(answers)
    }

    /// See [`Fallback::prepare`](crate::Fallback::prepare).
    pub(crate) fn prepare(&mut self, like: &Query) -> Result<bool, Error> {
        let mut kernels = list_usual_kernels(&self.device.tuning, like);
        kernels.retain(|&kernel| !self.device.pipelines.is_compiled(kernel));
        kernels.truncate(self.device.threads.count());
        self.device.compile_kernels(&kernels)?;
        Ok(!kernels.is_empty())
    }
}

/// Returns the kernels that a query with the rules of `like` usually needs.
fn list_usual_kernels(tuning: &Tuning, like: &Query) -> Vec<Kernel> {
    match like.costs.as_ref().filter(|_| like.has_uneven_costs()) {
        Some(_) if like.is_at_any_angle() => Vec::new(),
        Some(costs) => {
            costs::kernels::Kernels::new(tuning, costs::kernels::Variant::from_rules(&costs.rules))
                .list_usual()
        }
        None => wavefronts::kernels::Kernels::list_usual(tuning),
    }
}

/// Returns every kernel variant that a run can select.
fn list_all_kernels(tuning: &Tuning) -> Vec<Kernel> {
    let mut seen = std::collections::HashSet::new();
    let all = wavefronts::kernels::Kernels::list_all(tuning).chain(costs::kernels::Kernels::list_all(tuning));
    all.filter(|&kernel| seen.insert(kernel)).collect()
}

impl Engine for Gpu {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        self.search_into(queries, &mut [], context)
    }

    fn search_into(
        &mut self,
        queries: &[Query],
        fields: &mut [f32],
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        let answers = self.solve_first_queries(queries, fields, context);
        context.stats += std::mem::take(&mut self.device.stats);
        answers
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("adapter", self.adapter()).finish_non_exhaustive()
    }
}
