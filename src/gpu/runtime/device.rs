//! An open device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use wgpu::{BindGroup, Buffer};

use super::Result;
use super::adapter::{Adapter, AdapterKind};
use super::buffer_pool::BufferPool;
use super::commands::{Command, Dispatch};
use super::handle::DeviceHandle;
use super::pipeline_cache::{Kernel, PipelineCache};
use super::profiler::{MAX_TIMED_PASSES, Profiler, Ticks};
use super::submission_queue::{Readback, Submission, SubmissionQueue};
use super::tuning::Tuning;
use super::work_budget::WorkBudget;
use crate::pool::Pool;
use crate::{Error, GpuError, Stats};

/// Lavapipe before Mesa 25 silently ends every loop once a thread has made this many iterations in total.
const SOFTWARE_LOOP_LIMIT: u32 = 65_535;

pub(crate) struct Device {
    pub adapter: Adapter,
    handle: DeviceHandle,
    /// The loop iterations that one thread may make in a dispatch.
    pub max_loop_iterations: u32,
    pub tuning: Tuning,
    pub pipelines: PipelineCache,
    pub buffers: BufferPool,
    pub queue: SubmissionQueue,
    pub profiler: Profiler,
    /// For the items of each kernel's passes, and under `None` for clears.
    pub(super) pass_budgets: HashMap<Option<Kernel>, WorkBudget>,
    /// For compiling, and for the host's copies.
    pub threads: Arc<Pool>,
    /// The work since they were last taken.
    pub stats: Stats,
    #[cfg(test)]
    pub observations: crate::gpu::tests::Observations,
}

impl Device {
    pub fn open((adapter, raw_adapter): &(Adapter, wgpu::Adapter)) -> Result<Self, GpuError> {
        let handle = DeviceHandle::open(adapter, raw_adapter)?;
        Ok(Self {
            adapter: adapter.clone(),
            max_loop_iterations: if adapter.kind == AdapterKind::Software {
                SOFTWARE_LOOP_LIMIT
            } else {
                u32::MAX
            },
            tuning: Tuning::for_adapter(adapter.kind),
            pipelines: PipelineCache::new(handle.clone()),
            buffers: BufferPool::new(handle.clone()),
            queue: SubmissionQueue::new(handle.clone()),
            profiler: Profiler::default(),
            pass_budgets: HashMap::new(),
            threads: Pool::of_at_most(usize::MAX).into(),
            stats: Stats::default(),
            #[cfg(test)]
            observations: Default::default(),
            handle,
        })
    }

    pub fn get_max_workgroup_size(&self) -> u32 {
        let limits = self.handle.raw.limits();
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
    }

    /// Returns the workgroups for each of `job_count` jobs that likely have `expected_items` and at most `max_items`.
    /// A thread makes up to `iterations_per_item` loop iterations for each item.
    pub fn count_workgroups(
        &self,
        kernel: Kernel,
        job_count: u32,
        [expected_items, max_items]: [u32; 2],
        iterations_per_item: u32,
    ) -> [u32; 2] {
        let max_workgroup_items =
            kernel.workgroup_size.saturating_mul(self.max_loop_iterations / iterations_per_item);
        let useful = expected_items.min(max_items).div_ceil(kernel.workgroup_size);
        let count = useful.clamp(1, self.tuning.max_workgroups.div_ceil(job_count));
        [count.max(max_items.div_ceil(max_workgroup_items)), job_count]
    }

    /// Compiles those of `kernels` that are missing, in parallel.
    pub fn compile_kernels(&mut self, kernels: &[Kernel]) -> Result<()> {
        if kernels.iter().all(|&kernel| self.pipelines.is_compiled(kernel)) {
            return Ok(());
        }
        let start = Instant::now();
        self.pipelines.compile_kernels(kernels, &self.threads)?;
        self.stats.starting += start.elapsed();
        Ok(())
    }

    /// `buffers` are in the order of the kernel's binding numbers.
    pub fn create_bind_group(&mut self, kernel: Kernel, buffers: &[&Buffer]) -> Result<BindGroup> {
        self.compile_kernels(&[kernel])?;
        Ok(self.pipelines.create_bind_group(kernel, buffers))
    }

    pub fn record_dispatch(
        &mut self,
        kernel: Kernel,
        bind_group: &BindGroup,
        params: impl Pod,
        workgroup_counts: [u32; 2],
    ) -> Result<()> {
        self.compile_kernels(&[kernel])?;
        if self.profiler.has_timestamps() && self.queue.get_command_count() >= MAX_TIMED_PASSES {
            self.flush_commands()?;
        }
        let pipeline = self.pipelines.get_pipeline(kernel);
        pipeline.is_dispatched = true;
        self.queue.record_command(Command::Dispatch(Dispatch {
            label: kernel.shader.label,
            pipeline: pipeline.raw.clone(),
            bind_group: bind_group.clone(),
            params: bytemuck::bytes_of(&params).into(),
            workgroup_counts,
        }));
        self.profiler.profile.kernels.entry(kernel.shader.label).or_default().0 += 1;
        self.stats.dispatches += 1;
        Ok(())
    }

    pub(super) fn record_clear(&mut self, target: &Buffer, bytes: Range<usize>) {
        self.queue.record_command(Command::Clear { target: target.clone(), bytes });
    }

    /// Submits the recorded commands, followed by copies of `readbacks` to the host.
    pub fn submit_commands(&mut self, readbacks: &[Readback]) -> Result<Submission> {
        let submission = self.queue.submit(readbacks, &mut self.profiler)?;
        self.stats.submissions += 1;
        self.resolve_timestamps(MAX_TIMED_PASSES)?;
        Ok(submission)
    }

    /// Submits the recorded commands, and does not wait for them.
    pub(super) fn flush_commands(&mut self) -> Result<()> {
        let submission = self.submit_commands(&[])?;
        self.detach_submission(submission)
    }

    /// Gives up a submission's readbacks. A later wait still verifies that it ran.
    pub fn detach_submission(&mut self, submission: Submission) -> Result<()> {
        self.queue.detach(submission, &mut self.profiler)
    }

    /// Passes the concatenated readbacks to `read`. Also returns the time from the submission to its end.
    pub fn wait_for_submission<T>(
        &mut self,
        submission: Submission,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<(T, Duration)> {
        self.queue.wait(submission, &mut self.profiler, read)
    }

    /// Ends a run that has failed with `error`, and returns the real cause: only a wait reveals a lost device.
    pub fn abort_run(&mut self, error: Error) -> Error {
        let is_lost = matches!(error, Error::Gpu(GpuError::Lost(_)));
        let waited = if is_lost { Ok(()) } else { self.queue.wait_for_index(None, &mut self.profiler) };
        self.queue.discard_run();
        self.buffers.free_scratch();
        waited.err().unwrap_or(error)
    }

    pub fn set_timestamps(&mut self, is_enabled: bool) -> Result<()> {
        self.profiler.set_timestamps(&self.handle, is_enabled)
    }

    /// Adds the timed passes to the statistics if there are at least `min_passes`. That takes a submission of its own,
    /// since Metal's timestamps are mostly invalid in the one that writes them (wgpu's issue 9414).
    pub fn resolve_timestamps(&mut self, min_passes: usize) -> Result<()> {
        let Some((query_set, target, pass_count)) = self.profiler.get_unresolved(min_passes) else {
            return Ok(());
        };
        self.queue.wait_for_index(None, &mut self.profiler)?;
        let count = 2 * pass_count as u32;
        self.queue.record_command(Command::ResolveTimestamps { query_set, count, target: target.clone() });
        let submission =
            self.queue.submit(&[(&target, 0..pass_count * size_of::<Ticks>())], &mut self.profiler)?;
        let (ticks, _) =
            self.wait_for_submission(submission, |bytes| Ok(bytemuck::pod_collect_to_vec(bytes)))?;
        self.stats.on_device =
            self.profiler.add_ticks(&ticks).map(|time| time + self.stats.on_device.unwrap_or_default());
        Ok(())
    }
}
