//! Sets a plan up on the device.

use wgpu::{BindGroup, Buffer};

use super::Wavefronts;
use super::kernels::{DispatchParams, Geometry, HaloMessage, Kernels, Partition, SearchState};
use super::labels::{MAX_LABEL_BYTES, PLANE_BYTES, get_pause_depth};
use super::plan::{BufferSizes, Plan};
use crate::Query;
use crate::answer::stamps::Stamps;
use crate::gpu::control::Control;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::grids::get_words_per_buffer;
use crate::gpu::runtime::passes::{self, ItemRange};
use crate::gpu::runtime::prefault::Prefaulted;
use crate::gpu::runtime::{Result, WORD_BYTES, transfer};
use crate::gpu::scheduler::Step;
use crate::gpu::search::Resident;

/// A word's unvisited mask and its candidate mask.
const ENTRY_BYTES: usize = 2 * WORD_BYTES;
/// The most loop iterations of `receive` for one message.
const ITERATIONS_PER_MESSAGE: u32 = 4;

/// A buffer set: that of one partition, or of all searches of a batch.
pub(super) struct PartitionBuffers {
    /// The buffer that holds its part of the uploaded grid.
    pub grid: Buffer,
    state: Buffer,
    queues: Buffer,
    /// One for each label byte. Those that are not in use yet are placeholders.
    pub labels: Vec<Buffer>,
}

pub(super) fn begin_run<'a>(
    device: &mut Device,
    resident: &mut Resident,
    queries: &'a [Query],
    growth: u32,
) -> Result<Wavefronts<'a>> {
    resident.grids.upload(device, queries)?;
    let plan = Plan::new(device, resident, queries, growth)?;
    let to_partition = |(index, &geometry): (usize, &Geometry)| {
        let end_depth = plan.get_end_depth(&queries[plan.layout.get_search(index)]);
        let search = SearchState { depths: [plan.source_depth; 2], end_depth, pass_count: 0 };
        Partition { geometry, frontier_sizes: [0; 3], search }
    };
    let partitions = plan.geometries.iter().enumerate().map(to_partition).collect();
    let kernels = Kernels::new(&device.tuning, plan.layout.is_partitioned(), 1);
    device.compile_kernels(&kernels.list_essential())?;
    let mut run = Wavefronts {
        queries,
        control: Control::upload(
            device,
            plan.layout,
            partitions,
            plan.halo_capacity * size_of::<HaloMessage>(),
        )?,
        buffer_sets: Vec::new(),
        bind_groups: Vec::new(),
        label_bytes: 0,
        field_bytes: queries.iter().map(|_| Vec::new()).collect(),
        frontier_totals: vec![0; queries.len()],
        plan,
    };
    for buffer_set in 0..run.plan.sizes.len() {
        let grid =
            &resident.grids.buffers[(buffer_set << run.plan.partition_bits) / get_words_per_buffer(device)];
        run.add_buffer_set(device, grid.clone())?;
    }
    run.reserve_labels(device, run.plan.source_depth + 1)?;
    Ok(run)
}

impl Wavefronts<'_> {
    /// Returns the bindings of the search kernels and of `receive`.
    fn bind_buffers(
        &self,
        device: &mut Device,
        set: &PartitionBuffers,
        halo_queue: &Buffer,
    ) -> Result<BindGroup> {
        let buffers =
            [&self.control.buffer, &set.state, &set.queues, halo_queue].into_iter().chain(&set.labels);
        device.create_bind_group(self.get_kernels(device).receive, &buffers.collect::<Vec<_>>())
    }

    /// Allocates the next buffer set, with all open cells unvisited and the sources as the frontier.
    fn add_buffer_set(&mut self, device: &mut Device, grid: Buffer) -> Result<()> {
        let kernels = self.get_kernels(device);
        let buffer_set = self.buffer_sets.len();
        let BufferSizes { word_count, queue_slots, target_slots, .. } = self.plan.sizes[buffer_set];
        let state_bytes = word_count * self.plan.entries_per_word as usize * ENTRY_BYTES;
        let state = device.buffers.acquire_scratch("state", state_bytes)?;
        let queue_bytes = (queue_slots + target_slots) * WORD_BYTES;
        let queues = device.buffers.acquire_scratch("queues", queue_bytes)?;
        passes::record_clear(device, &queues, queue_slots * WORD_BYTES..queue_bytes)?;
        let labels = (0..MAX_LABEL_BYTES).map(|_| device.buffers.acquire_scratch("placeholder", 0));
        let set = PartitionBuffers { grid, state, queues, labels: labels.collect::<Result<_>>()? };

        let partitions = self.plan.layout.get_bound_partitions(buffer_set);
        let first_partition = partitions.start as u32;
        let buffers = [&self.control.buffer, &set.state, &set.grid, &self.control.halo_queue];
        let bind_group = device.create_bind_group(kernels.reset, &buffers)?;
        let bricks: Vec<u32> = self.plan.geometries[partitions].iter().map(|it| it.word_count / 2).collect();
        let to_params =
            |range: ItemRange| ItemRange { first_job: first_partition + range.first_job, ..range };
        passes::record_pass(device, kernels.reset, &bind_group, &bricks, to_params)?;

        let endpoints = self.plan.get_endpoints(buffer_set);
        for messages in endpoints.chunks(transfer::get_chunk_sizes(device)[0] / size_of::<HaloMessage>()) {
            let buffer = transfer::upload_scratch(device, "endpoints", messages)?;
            let bind_group = self.bind_buffers(device, &set, &buffer)?;
            let message_count = messages.len() as u32;
            let step = Step { first_partition, ..Step::default() };
            let params = DispatchParams { step, message_count, ..DispatchParams::default() };
            let counts =
                device.count_workgroups(kernels.receive, 1, [message_count; 2], ITERATIONS_PER_MESSAGE);
            device.record_dispatch(kernels.receive, &bind_group, params, counts)?;
        }
        // The host's copy then has what a readback would show.
        let counter = self.plan.source_depth as usize % 3;
        for source in endpoints.iter().filter(|endpoint| !endpoint.is_target()) {
            self.control.partitions[source.get_partition()].frontier_sizes[counter] += 1;
        }
        self.buffer_sets.push(set);
        Ok(())
    }

    /// Adds label bytes until every depth below `end_depth` fits.
    pub(super) fn reserve_labels(&mut self, device: &mut Device, end_depth: u32) -> Result<()> {
        while get_pause_depth(self.label_bytes) < end_depth {
            for (set, sizes) in self.buffer_sets.iter_mut().zip(&self.plan.sizes) {
                let bytes = (sizes.word_count + 2 * self.plan.halos[0].words) * PLANE_BYTES;
                set.labels[self.label_bytes] = device.buffers.acquire_scratch("labels", bytes)?;
                passes::record_clear(device, &set.labels[self.label_bytes], 0..bytes)?;
            }
            let bind = |set| self.bind_buffers(device, set, &self.control.halo_queue);
            self.bind_groups = self.buffer_sets.iter().map(bind).collect::<Result<_>>()?;
            self.label_bytes += 1;
            for (query, bytes) in self.queries.iter().zip(&mut self.field_bytes) {
                let cell_count = query.grid().bricks().len() * Stamps::per_brick(query.grid().shape());
                bytes.extend(
                    query
                        .wants
                        .field
                        .then(|| Prefaulted::allocate(cell_count, &device.threads))
                        .transpose()?,
                );
            }
        }
        Ok(())
    }
}
