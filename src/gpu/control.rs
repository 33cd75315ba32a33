//! The control buffer: the counters of a run, which the host writes once and reads after every submission.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::Buffer;

use super::layout::RunLayout;
use super::runtime::device::Device;
use super::runtime::{Result, shared_struct, transfer};

shared_struct! { Header { has_overflowed, halo_lengths: [u32; 2] } }

/// The counters that both searches have for a partition. Those of depth or round `d` are at `d % 3`.
pub(super) struct Counters {
    pub frontier_sizes: [u32; 3],
    /// The items whose results the next step still has to store.
    pub pending_sizes: [u32; 3],
    /// These three are valid in a search's first partition.
    pub depths: [u32; 2],
    pub end_depth: u32,
    pub pass_count: u32,
}

pub(super) trait PartitionRecord: Pod {
    fn get_counters(&self) -> Counters;

    /// A depth only grows, so the greater of the two is the current one.
    fn get_depth(&self) -> u32 {
        self.get_counters().depths.into_iter().fold(0, u32::max)
    }
}

/// The buffer, and the host's copy of its last readback. Nothing in that is trusted.
pub(super) struct Control<P> {
    pub buffer: Buffer,
    pub halo_queue: Buffer,
    pub layout: RunLayout,
    pub header: Header,
    pub partitions: Vec<P>,
}

impl<P: PartitionRecord> Control<P> {
    pub fn upload(
        device: &mut Device,
        layout: RunLayout,
        partitions: Vec<P>,
        halo_bytes: usize,
    ) -> Result<Self> {
        let header = Header::default();
        let bytes = [bytemuck::bytes_of(&header), bytemuck::cast_slice(&partitions)].concat();
        let buffer = transfer::upload_scratch(device, "control", &bytes)?;
        let halo_queue = device.buffers.acquire_scratch("halo queue", halo_bytes)?;
        Ok(Self { buffer, halo_queue, layout, header, partitions })
    }

    pub fn get_byte_range(&self) -> Range<usize> {
        0..size_of::<Header>() + size_of_val(&self.partitions[..])
    }

    /// Takes a readback, and returns the partitions that it replaces.
    pub fn update_from(&mut self, bytes: &[u8]) -> Vec<P> {
        let (header, partitions) = bytes.split_at(size_of::<Header>());
        self.header = bytemuck::pod_read_unaligned(header);
        std::mem::replace(&mut self.partitions, bytemuck::pod_collect_to_vec(partitions))
    }

    /// Returns the partition that holds the state of `search`.
    pub fn get_search(&self, search: usize) -> &P {
        &self.partitions[self.layout.get_search_partitions(search).start]
    }

    /// Returns the frontier size of each partition, or `None` for one that needs no dispatch.
    pub fn list_frontier_sizes(&self) -> Vec<Option<u32>> {
        let mut sizes = Vec::new();
        for partitions in self.partitions.chunks(self.layout.count_buffer_sets()) {
            let depth = partitions[0].get_depth();
            let [current, previous] = [0, 2].map(|offset| (depth as usize + offset) % 3);
            let counters = partitions.iter().map(P::get_counters);
            let has_work = |it: Counters| it.frontier_sizes[current] > 0 || it.pending_sizes[previous] > 0;
            let is_running = depth < partitions[0].get_counters().end_depth && counters.clone().any(has_work);
            // A partition needs dispatches until the kernels have zeroed all its counters.
            let is_active =
                |it: &Counters| is_running && [it.frontier_sizes, it.pending_sizes] != [[0; 3]; 2];
            sizes.extend(counters.map(|it| is_active(&it).then_some(it.frontier_sizes[current])));
        }
        sizes
    }
}
