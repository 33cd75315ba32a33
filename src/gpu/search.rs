//! The one path through the GPU: upload, search, certify, fetch.

use std::time::{Duration, Instant};

use super::costs::Volumes;
use super::runtime::Result;
use super::runtime::device::Device;
use super::runtime::grids::Grids;
use super::scheduler::{self, Steppable};
use crate::answer::search_result::SearchResult;
use crate::{GpuError, Progress, Query};

/// What stays on the device from one run to the next.
#[derive(Default)]
pub(super) struct Resident {
    pub grids: Grids,
    pub volumes: Volumes,
    /// The depth at which a BFS begins. The self-test raises it, to reach every label byte in a small grid.
    pub source_depth: u32,
}

/// One run of the BFS or of delta-stepping, for one query or for a batch.
pub(super) trait Run<'a>: Steppable + Sized {
    /// What the certificate has established about one query. No answer can be made without it.
    type Proof;

    /// Returns how many of the first queries fit one run and `max_bytes` of device memory. It may be 0.
    fn count_batch(device: &Device, queries: &[Query], max_bytes: usize) -> usize;
    /// Sets the queries up on the device, with their sources as the frontier. Each `growth` quadruples the queues.
    fn upload(
        device: &mut Device,
        resident: &mut Resident,
        queries: &'a [Query],
        growth: u32,
    ) -> Result<Self>;
    /// Whether a greater `growth` would enlarge any queue.
    fn can_grow(&self) -> bool;
    fn certify(&self, device: &mut Device) -> Result<Vec<Self::Proof>>;
    /// Returns an answer for each query, with its route and its field.
    fn fetch(self, device: &mut Device, proofs: Vec<Self::Proof>) -> Result<Vec<SearchResult>>;
}

pub(super) fn solve_batch<'a, R: Run<'a>>(
    device: &mut Device,
    resident: &mut Resident,
    queries: &'a [Query],
    progress: &Progress,
) -> Result<Vec<SearchResult>> {
    let mut growth = 0;
    let run = loop {
        device.buffers.recycle_scratch();
        let (run, time) = time_stage(device, |device| R::upload(device, resident, queries, growth));
        device.stats.uploading += time;
        let mut run = run?;
        let shape = queries[0].grid().shape();
        let (result, time) =
            time_stage(device, |device| scheduler::run_steps(&mut run, device, shape, progress));
        device.stats.searching += time;
        result?;
        if run.get_control().header.has_overflowed == 0 {
            break run;
        } else if !run.can_grow() {
            return Err(GpuError::OutOfMemory("a frontier queue exceeds the binding limit".into()).into());
        }
        growth += 1;
        #[cfg(test)]
        {
            device.observations.overflow_count += 1;
        }
    };
    let (proofs, time) = time_stage(device, |device| run.certify(device));
    device.stats.searching += time;
    device.stats.certifying += time;
    let (answers, time) = time_stage(device, |device| run.fetch(device, proofs?));
    device.stats.searching += time;
    answers
}

/// Also returns the time that `stage` took, less that of compiling its kernels.
fn time_stage<T>(device: &mut Device, stage: impl FnOnce(&mut Device) -> T) -> (T, Duration) {
    let compile_time = device.stats.starting;
    let start = Instant::now();
    let result = stage(device);
    (result, start.elapsed().saturating_sub(device.stats.starting - compile_time))
}
