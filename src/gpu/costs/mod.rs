//! The host's side of delta-stepping on the GPU. `shaders/costs/split.wgsl` has the algorithm, and the files here
//! correspond to those of [the BFS](super::wavefronts).

mod certify;
mod delta;
mod fetch;
pub(super) mod kernels;
mod plan;
mod step;
mod upload;
mod volumes;

use delta::Delta;
use kernels::{Kernels, Partition};
use plan::Plan;
use upload::PartitionBuffers;
pub(super) use volumes::Volumes;

use super::control::Control;
use super::runtime::Result;
use super::runtime::device::Device;
use super::runtime::prefault::Prefaulted;
use super::search::{Resident, Run};
use crate::Query;
use crate::answer::search_result::SearchResult;
use crate::rules::Rules;

/// One run: a query on a grid of any size, or a batch of queries with the same grid and rules.
pub(super) struct Buckets<'a> {
    queries: &'a [Query],
    rules: &'a Rules,
    plan: Plan,
    kernels: Kernels,
    control: Control<Partition>,
    grid: wgpu::Buffer,
    buffer_sets: Vec<PartitionBuffers>,
    delta: Delta,
    /// For each search that exports its field: the host's memory for each partition.
    fields: Vec<Vec<Prefaulted<f32>>>,
}

fn get_rules(query: &Query) -> &Rules {
    &query.costs.as_ref().expect("only a query with costs is given to delta-stepping").rules
}

impl<'a> Run<'a> for Buckets<'a> {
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
        certify::prove_costs(self, device)
    }

    fn fetch(self, device: &mut Device, proofs: Vec<Self::Proof>) -> Result<Vec<SearchResult>> {
        fetch::fetch_answers(self, device, &proofs)
    }
}
