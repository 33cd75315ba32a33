//! The loop that drives both searches: it selects the kernel, and the number of steps in each submission.
//!
//! A search's state lives on the device, and either kernel can resume it. So the next submission is recorded from a
//! readback that is one submission old, and queued while the previous one runs. Steps after the end do nothing.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::Pod;
use wgpu::BindGroup;

use super::control::{Control, PartitionRecord};
use super::runtime::device::Device;
use super::runtime::pipeline_cache::Kernel;
use super::runtime::submission_queue::{MAX_IN_FLIGHT, Submission};
use super::runtime::work_budget::WorkBudget;
use super::runtime::{Result, WORD_BYTES, create_fault, create_limit_error, shared_struct};
use crate::{Error, Progress, Shape};

/// The most loop iterations that a search's thread makes for one frontier item.
const ITERATIONS_PER_ITEM: u32 = 70;
/// The most passes of a single workgroup over one frontier, which it cannot interrupt.
const MAX_FRONTIER_PASSES: u32 = 256;
/// The most dispatches of a single-workgroup kernel in one submission, and the most passes in all of them.
const MAX_SINGLE_WORKGROUP_STEPS: u32 = 64;
const MAX_SUBMISSION_PASSES: u32 = 1 << 18;
/// The device counts depths and rounds in 32 bits, and two submissions add less than this leaves.
const MAX_DEPTH: u32 = u32::MAX - (1 << 20);
/// A grid with a diameter up to this gets that many steps at once, so that one submission usually finishes it.
const SMALL_DIAMETER: usize = 128;
/// Stale readbacks can cause a few submissions in a row without progress, but not this many.
const MAX_IDLE_SUBMISSIONS: u32 = 4 * MAX_IN_FLIGHT as u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum KernelMode {
    /// A step is one depth or round, on the whole device.
    MultiWorkgroup,
    /// A step is many depths or rounds, with one workgroup per search.
    SingleWorkgroup,
}

shared_struct! { Step { index, first_partition, max_passes, max_frontier_size } }

/// The kernels of a run's steps, and when each suits it.
pub(super) struct StepKernels {
    /// Dispatched in this order.
    pub multi_workgroup: Vec<Kernel>,
    pub max_steps: u32,
    pub single_workgroup: Kernel,
    /// It is used up to this frontier size, and from this depth on.
    pub max_single_frontier: u32,
    pub min_single_depth: u32,
    pub receive: Kernel,
}

/// A run as the scheduler sees it.
pub(super) trait Steppable {
    type Partition: PartitionRecord;

    fn get_control(&mut self) -> &mut Control<Self::Partition>;
    fn get_step_kernels(&self, device: &Device) -> StepKernels;
    /// Returns the bindings and the parameters of a dispatch, and the capacity of the largest queue in `buffer_set`.
    fn bind_step(&self, buffer_set: usize, step: Step) -> (&BindGroup, impl Pod, u32);
    /// Returns how many partitions away a frontier can get in `step_count` steps.
    fn compute_reach(&self, step_count: u32) -> usize;
    /// Is called before each submission, with a depth that the steps so far may reach.
    fn reserve_depth(&mut self, _device: &mut Device, _depth: u32) -> Result<()> {
        Ok(())
    }
    /// Is called after each readback, with the partitions before it. Returns whether a search has advanced.
    fn track_progress(
        &mut self,
        device: &mut Device,
        old: &[Self::Partition],
        progress: &Progress,
    ) -> Result<bool>;
}

pub(super) fn create_stall_error() -> Error {
    create_fault("the search makes no progress")
}

/// The steps of one submission.
#[derive(Clone, Copy)]
struct Schedule {
    mode: KernelMode,
    step_count: u32,
    step: Step,
}

struct Scheduler<'a, R> {
    run: &'a mut R,
    device: &'a mut Device,
    kernels: StepKernels,
    diameter: usize,
    is_partitioned: bool,
    /// As of the last readback: see [`Control::list_frontier_sizes`], and the greatest depth of a running search.
    frontier_sizes: Vec<Option<u32>>,
    depth: u32,
    in_flight: VecDeque<(Submission, Schedule)>,
    last_schedule: Option<Schedule>,
    /// The passes of each workgroup in a single-workgroup submission.
    pass_budget: WorkBudget,
    /// The frontier items in a multi-workgroup submission.
    item_budget: WorkBudget,
    /// Set when the single-workgroup kernel keeps returning at a partition's border.
    is_at_border: bool,
}

/// Runs steps until each search has reached a target, its limit or its last cell, or until a queue has overflowed.
pub(super) fn run_steps(
    run: &mut impl Steppable,
    device: &mut Device,
    shape: Shape,
    progress: &Progress,
) -> Result<()> {
    let layout = run.get_control().layout;
    let initial_passes = device.tuning.initial_passes / layout.get_bound_partitions(0).len() as u32;
    let mut scheduler = Scheduler {
        kernels: run.get_step_kernels(device),
        diameter: shape.sides().iter().sum(),
        is_partitioned: layout.is_partitioned(),
        frontier_sizes: Vec::new(),
        depth: 0,
        in_flight: VecDeque::new(),
        last_schedule: None,
        pass_budget: WorkBudget::new(initial_passes.max(device.tuning.min_steps)),
        item_budget: WorkBudget::new(device.tuning.initial_frontier_items),
        is_at_border: false,
        run,
        device,
    };
    scheduler.read_frontiers();
    let mut idle_count = 0;
    while scheduler.run.get_control().header.has_overflowed == 0
        && scheduler.frontier_sizes.iter().any(Option::is_some)
    {
        if idle_count > MAX_IDLE_SUBMISSIONS {
            return Err(create_stall_error());
        } else if scheduler.depth > MAX_DEPTH {
            return Err(create_limit_error("the search is deeper than 2^32 - 2^20"));
        }
        // The first submission finishes a small query, so none is queued behind it.
        let max_in_flight = if scheduler.last_schedule.is_some() { MAX_IN_FLIGHT } else { 1 };
        while scheduler.in_flight.len() < max_in_flight {
            scheduler.submit_steps()?;
        }
        idle_count = if scheduler.complete_oldest(progress)? { 0 } else { idle_count + 1 };
    }
    scheduler.in_flight.into_iter().try_for_each(|(surplus, _)| scheduler.device.detach_submission(surplus))
}

impl<R: Steppable> Scheduler<'_, R> {
    fn read_frontiers(&mut self) {
        let control = self.run.get_control();
        self.frontier_sizes = control.list_frontier_sizes();
        let active =
            (0..control.partitions.len()).filter(|&partition| self.frontier_sizes[partition].is_some());
        self.depth =
            active.map(|it| control.get_search(control.layout.get_search(it)).get_depth()).fold(0, u32::max);
    }

    /// Returns the sum of the frontier sizes, and the greatest.
    fn measure_frontiers(&self) -> (u64, u32) {
        self.frontier_sizes
            .iter()
            .flatten()
            .fold((0, 0), |(sum, max), &size| (sum + u64::from(size), max.max(size)))
    }

    /// Returns the partitions that the frontiers can reach within `step_count` steps of the last readback.
    fn get_active_partitions(&self, step_count: u32) -> Range<usize> {
        let reach = if self.is_partitioned { self.run.compute_reach(step_count) } else { 0 };
        let first = self.frontier_sizes.iter().position(Option::is_some).unwrap_or(0);
        let end = self.frontier_sizes.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        first.saturating_sub(reach)..self.frontier_sizes.len().min(end + reach)
    }

    /// Returns the work of one multi-workgroup step, in frontier items.
    fn estimate_step_items(&self) -> u64 {
        let dispatch_count = if self.is_partitioned { self.get_active_partitions(1).len().max(1) } else { 1 };
        self.measure_frontiers().0 + u64::from(self.device.tuning.dispatch_items) * dispatch_count as u64
    }

    /// Returns `None` unless that kernel suits every frontier.
    fn schedule_single_workgroup(&self) -> Option<Schedule> {
        let tuning = &self.device.tuning;
        // A dispatch may begin a frontier just before its passes run out.
        let max_step_passes = self.device.max_loop_iterations / (2 * ITERATIONS_PER_ITEM);
        let mut max_frontier_size =
            self.kernels.single_workgroup.workgroup_size * max_step_passes.min(MAX_FRONTIER_PASSES);
        if self.is_partitioned
            || self.frontier_sizes.iter().flatten().count() < tuning.single_workgroup_batch as usize
        {
            max_frontier_size = max_frontier_size.min(self.kernels.max_single_frontier);
        }
        // Switching back needs half the size, so that the kernels do not alternate at every submission.
        let was_multi_workgroup =
            self.last_schedule.is_some_and(|last| last.mode == KernelMode::MultiWorkgroup);
        let (total, largest) = self.measure_frontiers();
        let is_small = largest <= max_frontier_size >> u32::from(was_multi_workgroup);
        let spans_partitions = self.is_partitioned && (total > largest.into() || self.is_at_border);

        let passes = self.pass_budget.get_limit().min(MAX_SUBMISSION_PASSES);
        // Each halo message ends a step.
        let min_steps = if self.is_partitioned { tuning.min_steps.min(passes) } else { 1 };
        let step_count = passes.div_ceil(max_step_passes).min(MAX_SINGLE_WORKGROUP_STEPS).max(min_steps);
        let step = Step {
            max_passes: (passes / step_count).min(max_step_passes),
            max_frontier_size,
            ..Step::default()
        };
        let is_suitable = is_small && !spans_partitions && self.depth >= self.kernels.min_single_depth;
        is_suitable.then_some(Schedule { mode: KernelMode::SingleWorkgroup, step_count, step })
    }

    fn schedule_multi_workgroup(&self) -> Schedule {
        let mode = KernelMode::MultiWorkgroup;
        let max_count = match self.last_schedule {
            None if self.diameter <= SMALL_DIAMETER => self.device.tuning.min_steps.max(self.diameter as u32),
            Some(last) if last.mode == mode => (2 * last.step_count).min(self.kernels.max_steps),
            _ => self.device.tuning.min_steps,
        };
        let affordable = u64::from(self.item_budget.get_limit()) / self.estimate_step_items();
        Schedule { mode, step_count: affordable.clamp(1, max_count.into()) as u32, step: Step::default() }
    }

    fn submit_steps(&mut self) -> Result<()> {
        let mut schedule =
            self.schedule_single_workgroup().unwrap_or_else(|| self.schedule_multi_workgroup());
        schedule.step.index =
            self.last_schedule.map_or(0, |last| last.step.index.wrapping_add(last.step_count));
        let unread_steps: u32 = self.in_flight.iter().map(|(_, earlier)| earlier.step_count).sum();
        let is_single = schedule.mode == KernelMode::SingleWorkgroup;
        self.run.reserve_depth(
            self.device,
            self.depth + if is_single { 1 } else { unread_steps + schedule.step_count },
        )?;

        let (_, largest) = self.measure_frontiers();
        let tuning = self.device.tuning;
        let expected_size =
            largest.saturating_mul(tuning.frontier_growth).saturating_add(tuning.frontier_headroom);
        for offset in 0..schedule.step_count {
            let step = Step { index: schedule.step.index.wrapping_add(offset), ..schedule.step };
            let [partitions, receivers] =
                [0, 1].map(|ahead| self.get_active_partitions(unread_steps + offset + ahead));
            if !is_single {
                for kernel in self.kernels.multi_workgroup.clone() {
                    self.record_kernel(kernel, partitions.clone(), step, Some(expected_size))?;
                }
            } else if self.is_partitioned {
                let only = self.frontier_sizes.iter().position(|&size| size == Some(largest)).unwrap_or(0);
                self.record_kernel(self.kernels.single_workgroup, only..only + 1, step, None)?;
            } else {
                self.record_kernel(self.kernels.single_workgroup, partitions, step, None)?;
            }
            if self.is_partitioned {
                self.record_kernel(
                    self.kernels.receive,
                    receivers,
                    step,
                    Some(expected_size / tuning.halo_ratio),
                )?;
            }
        }
        let control = self.run.get_control();
        self.in_flight.push_back((
            self.device.submit_commands(&[(&control.buffer, control.get_byte_range())])?,
            schedule,
        ));
        self.last_schedule = Some(schedule);
        Ok(())
    }

    /// Gives each of `partitions` workgroups for `expected_items`, or with `None` a single one.
    fn record_kernel(
        &mut self,
        kernel: Kernel,
        partitions: Range<usize>,
        step: Step,
        expected_items: Option<u32>,
    ) -> Result<()> {
        let control = self.run.get_control();
        // A message has at least three words.
        let halo_capacity = (control.halo_queue.size() / (3 * WORD_BYTES) as u64) as u32;
        for (buffer_set, partitions) in control.layout.split_by_buffer_set(partitions) {
            let (bind_group, params, capacity) =
                self.run.bind_step(buffer_set, Step { first_partition: partitions.start as u32, ..step });
            let items = expected_items.map_or([1; 2], |expected| [expected, capacity.max(halo_capacity)]);
            let workgroup_counts =
                self.device.count_workgroups(kernel, partitions.len() as u32, items, ITERATIONS_PER_ITEM);
            self.device.record_dispatch(kernel, bind_group, params, workgroup_counts)?;
        }
        Ok(())
    }

    /// Waits for the oldest submission, and updates the budgets. Returns whether it made progress.
    fn complete_oldest(&mut self, progress: &Progress) -> Result<bool> {
        let Some((submission, schedule)) = self.in_flight.pop_front() else { return Ok(false) };
        let items_before = self.estimate_step_items();
        let control = self.run.get_control();
        let (old, elapsed) =
            self.device.wait_for_submission(submission, |bytes| Ok(control.update_from(bytes)))?;
        let pass_counts =
            [&old, &control.partitions].map(|it| it.iter().map(|it| it.get_counters().pass_count));
        let [old_counts, new_counts] = pass_counts;
        // Searches run in parallel, so those that finish early leave no time to the others.
        let pass_count = new_counts.zip(old_counts).map(|(new, old)| new.wrapping_sub(old)).fold(0, u32::max);
        self.read_frontiers();

        let target = self.device.tuning.get_target_time();
        let is_single = schedule.mode == KernelMode::SingleWorkgroup;
        if !is_single {
            let mean_items = items_before.midpoint(self.estimate_step_items());
            self.item_budget.update_limit(
                f64::from(schedule.step_count) * mean_items as f64,
                elapsed,
                target,
            );
        } else if pass_count > 0 {
            self.pass_budget.update_limit(pass_count.into(), elapsed, target);
        }
        self.is_at_border = is_single && pass_count <= schedule.step_count;
        self.run.track_progress(self.device, &old, progress)
    }
}
