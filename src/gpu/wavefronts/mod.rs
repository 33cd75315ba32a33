//! The host's side of the breadth-first search on the GPU. `shaders/wavefronts/expand.wgsl` has the algorithm.
//!
//! ```text
//! plan     where the partitions of one grid, or the searches of a batch, lie on the device
//! upload   allocate the buffers, mark all open cells unvisited, and send the sources and targets
//! step     record the dispatches that the scheduler asks for, until a target is reached or the frontier is empty
//! certify  prove every cell's depth, and read the answer from the targets
//! fetch    the route or the field
//! ```

mod certify;
mod fetch;
pub(super) mod kernels;
mod labels;
mod plan;
mod step;
mod upload;
mod word;

use kernels::{Kernels, Partition};
use plan::Plan;
use upload::PartitionBuffers;

use super::control::Control;
use super::runtime::Result;
use super::runtime::device::Device;
use super::runtime::prefault::Prefaulted;
use super::search::{Resident, Run};
use crate::Query;
use crate::answer::search_result::SearchResult;

/// One run: a query on a grid of any size, or a batch of queries.
pub(super) struct Wavefronts<'a> {
    queries: &'a [Query],
    plan: Plan,
    control: Control<Partition>,
    buffer_sets: Vec<PartitionBuffers>,
    /// For each of those, the bindings of the search kernels.
    bind_groups: Vec<wgpu::BindGroup>,
    /// The label bytes that have their buffers.
    label_bytes: usize,
    /// For each query, if it has a field: the host's memory for each label byte.
    field_bytes: Vec<Vec<Prefaulted<u8>>>,
    /// For each query, the sum of the frontier sizes that readbacks have shown.
    frontier_totals: Vec<u64>,
}

impl Wavefronts<'_> {
    fn get_kernels(&self, device: &Device) -> Kernels {
        Kernels::new(&device.tuning, self.plan.layout.is_partitioned(), self.label_bytes)
    }
}

impl<'a> Run<'a> for Wavefronts<'a> {
    type Proof = certify::Proof;

    fn count_batch(device: &Device, queries: &[Query], max_bytes: usize) -> usize {
        plan::count_batch(device, queries, max_bytes)
    }

    fn upload(
        device: &mut Device,
        resident: &mut Resident,
        queries: &'a [Query],
        growth: u32,
    ) -> Result<Self> {
        upload::begin_run(device, resident, queries, growth)
    }

    fn can_grow(&self) -> bool {
        self.plan.can_grow
    }

    fn certify(&self, device: &mut Device) -> Result<Vec<Self::Proof>> {
        certify::prove_depths(self, device)
    }

    fn fetch(self, device: &mut Device, proofs: Vec<Self::Proof>) -> Result<Vec<SearchResult>> {
        fetch::fetch_answers(self, device, &proofs)
    }
}
