//! Delta-stepping as the scheduler drives it.

use bytemuck::Pod;

use super::Buckets;
use super::delta::RoundCounts;
use super::kernels::{DispatchParams, Partition, SearchState};
use crate::Progress;
use crate::gpu::control::{Control, Counters, PartitionRecord};
use crate::gpu::runtime::Result;
use crate::gpu::runtime::device::Device;
use crate::gpu::scheduler::{Step, StepKernels, Steppable, create_stall_error};

/// Each round settles a cell, or finds that the key of one was too low. More rounds than this cannot be progress.
const MAX_ROUNDS_PER_CELL: u64 = 4;

impl PartitionRecord for Partition {
    fn get_counters(&self) -> Counters {
        let Self { far_sizes: frontier_sizes, near_sizes: pending_sizes, search } = *self;
        let SearchState { rounds: depths, pass_count, .. } = search;
        Counters { frontier_sizes, pending_sizes, depths, end_depth: u32::MAX, pass_count }
    }
}

impl Steppable for Buckets<'_> {
    type Partition = Partition;

    fn get_control(&mut self) -> &mut Control<Partition> {
        &mut self.control
    }

    fn get_step_kernels(&self, device: &Device) -> StepKernels {
        let tuning = &device.tuning;
        StepKernels {
            multi_workgroup: vec![self.kernels.split, self.kernels.relax],
            max_steps: tuning.max_rounds,
            single_workgroup: self.kernels.single_workgroup,
            max_single_frontier: tuning.single_workgroup_cells,
            min_single_depth: if self.plan.layout.is_partitioned() {
                u32::MAX
            } else {
                tuning.single_workgroup_min_round
            },
            receive: self.kernels.receive,
        }
    }

    fn bind_step(&self, buffer_set: usize, step: Step) -> (&wgpu::BindGroup, impl Pod, u32) {
        let params = DispatchParams { step, delta: self.delta.get_value(), ..self.plan.params[buffer_set] };
        (&self.buffer_sets[buffer_set].bind_group, params, params.geometry.queue_capacity)
    }

    fn compute_reach(&self, step_count: u32) -> usize {
        (step_count as usize).div_ceil(self.plan.cut.thickness)
    }

    fn track_progress(
        &mut self,
        device: &mut Device,
        old: &[Partition],
        progress: &Progress,
    ) -> Result<bool> {
        let mut counts = RoundCounts::default();
        let (mut reached_count, mut min_key) = (0, f32::MAX);
        let searches = old.iter().zip(&self.control.partitions).step_by(self.buffer_sets.len());
        for (old, new) in searches.filter(|(old, new)| old.search.scanned_count != new.search.scanned_count) {
            if u64::from(old.get_depth()) > MAX_ROUNDS_PER_CELL * (self.plan.cut.shape.cell_count() + 16) {
                return Err(create_stall_error());
            }
            let round_count = u64::from(new.get_depth().wrapping_sub(old.get_depth()));
            min_key = min_key.min(f32::from_bits(new.search.min_keys[new.get_depth() as usize % 3]));
            let [old, new] = [old.search, new.search];
            device.stats.wavefronts += round_count;
            counts.round_count = counts.round_count.max(round_count);
            counts.scanned_count += u64::from(new.scanned_count.wrapping_sub(old.scanned_count));
            counts.relaxed_count += u64::from(new.relaxed_count.wrapping_sub(old.relaxed_count));
            counts.reached_count += u64::from(new.reached_count.wrapping_sub(old.reached_count));
            reached_count += u64::from(new.reached_count);
        }
        device.stats.cells_touched += counts.relaxed_count;
        self.delta.adapt_value(&counts, &device.tuning);
        progress.set_cost(
            if min_key < f32::MAX { f64::from(min_key) / self.plan.scale } else { 0.0 },
            reached_count,
        )?;
        Ok(counts.relaxed_count > 0)
    }
}
