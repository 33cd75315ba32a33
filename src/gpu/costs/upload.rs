//! Sets a plan up on the device.

use wgpu::{BindGroup, Buffer};

use super::delta::Delta;
use super::kernels::{DispatchParams, HaloMessage, Kernels, Partition, SearchState, Variant};
use super::plan::{EXACT_BYTES, Plan};
use super::{Buckets, get_rules};
use crate::Query;
use crate::gpu::control::Control;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::prefault::Prefaulted;
use crate::gpu::runtime::{Result, WORD_BYTES, passes, transfer};
use crate::gpu::search::Resident;
use crate::grid::brick::EDGE;

/// The sources are in the far queue of this round.
pub(super) const FIRST_ROUND: u32 = 1;

/// A buffer set: that of one partition, or of all searches of a batch.
pub(super) struct PartitionBuffers {
    pub keys: Buffer,
    pub exact: Buffer,
    pub queues: Buffer,
    pub volumes: Buffer,
    pub bind_group: BindGroup,
}

pub(super) fn begin_run<'a>(
    device: &mut Device,
    resident: &mut Resident,
    queries: &'a [Query],
    growth: u32,
) -> Result<Buckets<'a>> {
    let rules = get_rules(&queries[0]);
    let plan = Plan::new(device, queries, rules, growth)?;
    let kernels = Kernels::new(&device.tuning, Variant::from_rules(rules));
    let has_field = plan.searches.iter().any(|search| search.exports_field);
    let needed = if has_field { kernels.list_usual() } else { kernels.list_essential().into() };
    device.compile_kernels(&needed)?;
    resident.grids.upload(device, &queries[..1])?;
    resident.volumes.upload(device, rules, plan.cut)?;

    let mut partitions = Vec::new();
    for (query, search) in queries.iter().zip(&plan.searches) {
        let mut search = SearchState {
            rounds: [FIRST_ROUND; 2],
            min_keys: [u32::MAX; 3],
            max_key: search.max_key,
            target_key: u32::MAX,
            is_flood: query.wants.flood.into(),
            exports_directions: search.exports_directions.into(),
            ..SearchState::default()
        };
        search.min_keys[FIRST_ROUND as usize] = 1.0_f32.to_bits();
        partitions.extend(plan.params.iter().map(|_| Partition { search, ..Partition::default() }));
    }
    let mut run = Buckets {
        queries,
        rules,
        kernels,
        control: Control::upload(
            device,
            plan.layout,
            partitions,
            plan.halo_capacity * size_of::<HaloMessage>(),
        )?,
        grid: resident.grids.buffers[0].clone(),
        buffer_sets: Vec::new(),
        delta: Delta::new(rules, &plan, &device.tuning),
        fields: Vec::new(),
        plan,
    };
    let rules_buffer = transfer::upload_scratch(device, "rules", &[run.plan.rules])?;
    for (volumes, endpoints) in resident.volumes.buffers.iter().zip(run.plan.list_endpoints(queries)?) {
        run.add_buffer_set(device, volumes.clone(), &rules_buffer, &endpoints)?;
    }
    for _ in run.plan.searches.iter().filter(|search| search.exports_field) {
        let allocate = |set| Prefaulted::allocate(run.plan.count_own_cells(set), &device.threads);
        run.fields.push((0..run.buffer_sets.len()).map(allocate).collect::<Result<_>>()?);
    }
    Ok(run)
}

impl Buckets<'_> {
    /// Allocates the next buffer set, with all open cells unreached and the sources in the far queues.
    fn add_buffer_set(
        &mut self,
        device: &mut Device,
        volumes: Buffer,
        rules: &Buffer,
        endpoints: &[HaloMessage],
    ) -> Result<()> {
        let params = self.plan.params[self.buffer_sets.len()];
        let [cell_count, queue_words] =
            [params.cell_stride, params.queue_stride].map(|stride| stride as usize * self.queries.len());
        let keys = device.buffers.acquire_scratch("keys", cell_count * WORD_BYTES)?;
        let exact = device.buffers.acquire_scratch("exact costs", cell_count * EXACT_BYTES)?;
        let queues = device.buffers.acquire_scratch("queues", queue_words * WORD_BYTES)?;
        passes::record_clear(device, &keys, 0..cell_count * WORD_BYTES)?;
        passes::record_clear(device, &exact, 0..cell_count * EXACT_BYTES)?;

        let create_bind_group = |device: &mut Device, messages: &Buffer| {
            let buffers =
                [&self.control.buffer, &exact, &keys, messages, &queues, &volumes, &self.grid, rules];
            device.create_bind_group(self.kernels.reset, &buffers)
        };
        let to_params = |range| DispatchParams { range, ..params };
        let bind_group = create_bind_group(device, &self.control.halo_queue)?;
        let [levels, rows, columns] =
            self.plan.cut.slab(self.buffer_sets.len()).with_border(self.plan.cut.shape);
        let item_count = levels.len() * rows.len() * (columns.end.div_ceil(EDGE) - columns.start / EDGE);
        passes::record_pass(
            device,
            self.kernels.reset,
            &bind_group,
            &vec![item_count as u32; self.queries.len()],
            to_params,
        )?;

        let [chunk_bytes, _] = transfer::get_chunk_sizes(device);
        for messages in endpoints.chunks(chunk_bytes / size_of::<HaloMessage>()) {
            let buffer = transfer::upload_scratch(device, "endpoints", messages)?;
            let bind_group = create_bind_group(device, &buffer)?;
            passes::record_pass(device, self.kernels.seed, &bind_group, &[messages.len() as u32], to_params)?;
        }
        // The host's copy then has what a readback would show.
        for source in endpoints.iter().filter(|endpoint| endpoint.high == 0) {
            self.control.partitions[source.partition_index as usize].far_sizes[FIRST_ROUND as usize] += 1;
        }
        self.buffer_sets.push(PartitionBuffers { keys, exact, queues, volumes, bind_group });
        Ok(())
    }
}
