//! The BFS as the scheduler drives it.

use bytemuck::Pod;

use super::Wavefronts;
use super::kernels::{DispatchParams, Partition, SearchState};
use super::labels::get_pause_depth;
use crate::Progress;
use crate::gpu::control::{Control, Counters, PartitionRecord};
use crate::gpu::runtime::Result;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::grids::count_words;
use crate::gpu::scheduler::{Step, StepKernels, Steppable, create_stall_error};
use crate::grid::brick::EDGE;

/// Each of a word's 32 cells enqueues it at most twice, and each depth has at least one word.
const MAX_VISITS_PER_WORD: u64 = 128;

impl PartitionRecord for Partition {
    fn get_counters(&self) -> Counters {
        let SearchState { depths, end_depth, pass_count } = self.search;
        Counters { frontier_sizes: self.frontier_sizes, pending_sizes: [0; 3], depths, end_depth, pass_count }
    }
}

impl Steppable for Wavefronts<'_> {
    type Partition = Partition;

    fn get_control(&mut self) -> &mut Control<Partition> {
        &mut self.control
    }

    fn get_step_kernels(&self, device: &Device) -> StepKernels {
        let kernels = self.get_kernels(device);
        StepKernels {
            multi_workgroup: vec![kernels.multi_workgroup],
            max_steps: device.tuning.max_depths,
            single_workgroup: kernels.single_workgroup,
            max_single_frontier: device.tuning.single_workgroup_words,
            min_single_depth: 0,
            receive: kernels.receive,
        }
    }

    fn bind_step(&self, buffer_set: usize, step: Step) -> (&wgpu::BindGroup, impl Pod, u32) {
        let params = DispatchParams {
            step,
            pause_depth: get_pause_depth(self.label_bytes),
            partition_bits: self.plan.partition_bits,
            partition_count: self.plan.geometries.len() as u32,
            message_count: 0,
        };
        (&self.bind_groups[buffer_set], params, self.plan.sizes[buffer_set].max_queue_capacity)
    }

    fn compute_reach(&self, step_count: u32) -> usize {
        let diagonal_words = 2 * self.queries[0].grid().layout().diagonal_reach();
        ((step_count as usize).div_ceil(EDGE) * diagonal_words).div_ceil(1 << self.plan.partition_bits)
    }

    fn reserve_depth(&mut self, device: &mut Device, depth: u32) -> Result<()> {
        let max_end_depth = self.control.partitions.iter().map(|it| it.search.end_depth).fold(0, u32::max);
        self.reserve_labels(device, depth.min(max_end_depth))
    }

    fn track_progress(&mut self, _: &mut Device, old: &[Partition], progress: &Progress) -> Result<bool> {
        let mut max_depth = 0;
        let frontier_sizes = self.control.list_frontier_sizes();
        for (search, query) in self.queries.iter().enumerate() {
            let partitions = self.plan.layout.get_search_partitions(search);
            let depth = self.control.get_search(search).get_depth();
            let frontier_size: u64 =
                frontier_sizes[partitions.clone()].iter().flatten().map(|&size| u64::from(size)).sum();
            if depth > old[partitions.start].get_depth() {
                let depth = u64::from(depth - self.plan.source_depth);
                max_depth = max_depth.max(depth);
                self.frontier_totals[search] += frontier_size;
                let max_visits = MAX_VISITS_PER_WORD * count_words(query.grid()) as u64;
                if frontier_size > 0 && self.frontier_totals[search] + depth > max_visits {
                    return Err(create_stall_error());
                }
            }
        }
        progress.set_search(max_depth, 0)?;
        Ok(max_depth > 0)
    }
}
