//! The shaders for costs, and the host's mirrors of their structs, which the shaders document.

use crate::gpu::certificate;
use crate::gpu::runtime::passes::ItemRange;
use crate::gpu::runtime::pipeline_cache::Kernel;
use crate::gpu::runtime::tuning::Tuning;
use crate::gpu::runtime::{shader, shared_struct};
use crate::gpu::scheduler::Step;

const VARIANT: [&str; 3] = ["IS_WEIGHTED", "CUTS_CORNERS", "IMAGE_PARTS"];

shader!(RESET, "cost_reset", reset([]), shared: control directions, costs: common plain_memory plain_keys reset);
shader!(SEED, "cost_seed", seed([]), shared: control directions, costs: common plain_memory plain_keys seed);
shader!(SPLIT, "cost_split", split([]), shared: tolerance control directions, costs: common plain_memory plain_keys split);
shader!(RELAX, "cost_relax", relax(VARIANT), shared: tolerance control directions, costs: common plain_memory moves relax);
shader!(RECEIVE, "cost_receive", receive(VARIANT), shared: tolerance control directions, costs: common plain_memory moves receive);
shader!(
    SINGLE_WORKGROUP, "cost_single_workgroup", single_workgroup(VARIANT),
    shared: tolerance control directions, costs: common atomic_memory moves split relax single_workgroup
);
shader!(EXPORT, "cost_export", export_field([]), shared: control directions, costs: common plain_memory plain_keys export);
shader!(CERTIFICATE, "cost_certificate", verify(VARIANT), shared: tolerance, certificates: verifier costs);
shader!(BACKTRACE, "cost_backtrace", backtrace([]), shared: directions backtrace, costs: backtrace);

/// The properties of a search's moves for which the kernels are specialised.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub is_weighted: bool,
    pub cuts_corners: bool,
    /// 0 without an image, and 2 if it has remainders.
    pub image_parts: u32,
}

impl Variant {
    pub fn from_rules(rules: &crate::rules::Rules) -> Self {
        let image = rules.image.as_ref().filter(|_| rules.greatest_image_cost() > 0.0);
        Self {
            is_weighted: rules.weights.is_some(),
            cuts_corners: rules.cuts_corners,
            image_parts: image.map_or(0, |image| 1 + u32::from(image.remainders().is_some())),
        }
    }

    pub fn list_all() -> impl Iterator<Item = Self> {
        (0..12).map(|bits| Self {
            is_weighted: bits & 1 == 1,
            cuts_corners: bits & 2 == 0,
            image_parts: bits / 4,
        })
    }
}

/// The kernels of one run.
#[derive(Clone, Copy)]
pub(crate) struct Kernels {
    pub reset: Kernel,
    pub seed: Kernel,
    pub split: Kernel,
    pub relax: Kernel,
    pub receive: Kernel,
    pub single_workgroup: Kernel,
    pub export: Kernel,
    pub certificate: Kernel,
    pub gather: Kernel,
    pub backtrace: Kernel,
}

impl Kernels {
    pub fn new(tuning: &Tuning, variant: Variant) -> Self {
        let [search_size, pass_size] = [tuning.cost_workgroup_size, tuning.pass_workgroup_size];
        let overrides = [variant.is_weighted.into(), variant.cuts_corners.into(), variant.image_parts];
        Self {
            reset: RESET.specialize(pass_size, &[]),
            seed: SEED.specialize(pass_size, &[]),
            split: SPLIT.specialize(search_size, &[]),
            relax: RELAX.specialize(search_size, &overrides),
            receive: RECEIVE.specialize(search_size, &overrides),
            single_workgroup: SINGLE_WORKGROUP.specialize(search_size, &overrides),
            export: EXPORT.specialize(pass_size, &[]),
            certificate: CERTIFICATE.specialize(pass_size, &overrides),
            gather: certificate::get_gather_kernel(tuning),
            backtrace: BACKTRACE.specialize(tuning.backtrace_workgroup_size, &[]),
        }
    }

    /// Returns the kernels that every search needs.
    pub fn list_essential(self) -> [Kernel; 6] {
        [self.relax, self.certificate, self.split, self.reset, self.seed, self.gather]
    }

    /// Returns those, and the kernel for a field.
    pub fn list_usual(self) -> Vec<Kernel> {
        [&self.list_essential()[..], &[self.export]].concat()
    }

    /// Returns every variant that a run can select, some of them more than once.
    pub fn list_all(tuning: &Tuning) -> impl Iterator<Item = Kernel> {
        Variant::list_all().map(|variant| Self::new(tuning, variant)).flat_map(|kernels| {
            kernels.list_usual().into_iter().chain([
                kernels.receive,
                kernels.single_workgroup,
                kernels.backtrace,
            ])
        })
    }
}

pub(crate) const FLAG_MASK: u32 = 63;
pub(crate) const NON_TARGET_BIT: u32 = 32;
/// The words of `queues` for each slot of one queue.
pub(crate) const SLOT_WORDS: usize = 8;

shared_struct! { Geometry {
    corner: [u32; 3], axis, sides: [u32; 3], margin, level_stride, row_stride, queue_capacity,
    partition_count,
} }
shared_struct! { SearchState {
    rounds: [u32; 2], min_keys: [u32; 3], max_key: f32, target_key, is_flood, exports_directions,
    has_saturated, scanned_count, relaxed_count, reached_count, pass_count,
} }
shared_struct! { Partition { far_sizes: [u32; 3], near_sizes: [u32; 3], search: SearchState } }
shared_struct! { Rules {
    lengths: [f32; 8], contrast: f32, first_image_value, first_remainder, unit: f32, shape: [u32; 3],
} }
shared_struct! { HaloMessage { partition_index, cell: [u32; 3], low, high } }
shared_struct! { DispatchParams {
    geometry: Geometry, step: Step, range: ItemRange, cell_stride, queue_stride, delta: f32,
    padding: [u32; 2],
} }
shared_struct! { Cursor { cell, in_partition: [u32; 3], sides: [u32; 3], strides: [u32; 3] } }
shared_struct! { Indexing { strides: [u32; 3], first } }
shared_struct! { CertificateJob {
    halo_corner: [u32; 3], item_count, halo_sides: [u32; 3], has_field, corner: [u32; 3], has_directions,
    sides: [u32; 3], bound: f32, shape: [u32; 3], unit: f32, own: Indexing, previous: Indexing,
    next: Indexing, exported: Indexing, lengths: [f32; 8], contrast: f32, first_image_value, first_remainder,
    first_cell, first_direction_word, padding: [u32; 3],
} }
