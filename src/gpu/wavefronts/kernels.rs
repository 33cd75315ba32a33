//! The shaders of the BFS, and the host's mirrors of their structs, which the shaders document.

use crate::gpu::certificate;
use crate::gpu::runtime::pipeline_cache::Kernel;
use crate::gpu::runtime::tuning::Tuning;
use crate::gpu::runtime::{shader, shared_struct};
use crate::gpu::scheduler::Step;

shader!(RESET, "bfs_reset", reset([]), shared: control, wavefronts: common reset);
shader!(RECEIVE, "bfs_receive", receive(["IS_PARTITIONED"]), shared: control, wavefronts: common plain_memory candidates receive);
shader!(
    MULTI_WORKGROUP, "bfs_multi_workgroup", multi_workgroup(["IS_PARTITIONED"]),
    shared: control, wavefronts: common plain_memory candidates expand multi_workgroup
);
shader!(
    SINGLE_WORKGROUP, "bfs_single_workgroup", single_workgroup(["IS_PARTITIONED"]),
    shared: control, wavefronts: common atomic_memory candidates expand single_workgroup
);
shader!(CERTIFICATE, "bfs_certificate", verify(["LABEL_BYTES"]), shared: labels, certificates: verifier depths);
shader!(BACKTRACE, "bfs_backtrace", backtrace(["LABEL_BYTES"]), shared: labels directions backtrace, wavefronts: backtrace);

/// The kernels of one run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    pub reset: Kernel,
    pub receive: Kernel,
    pub single_workgroup: Kernel,
    pub multi_workgroup: Kernel,
    pub certificate: Kernel,
    pub gather: Kernel,
    pub backtrace: Kernel,
}

impl Kernels {
    pub fn new(tuning: &Tuning, is_partitioned: bool, label_bytes: usize) -> Self {
        let [layout, labels] = [[is_partitioned.into()], [label_bytes as u32]];
        Self {
            reset: RESET.specialize(tuning.pass_workgroup_size, &[]),
            receive: RECEIVE.specialize(tuning.workgroup_size, &layout),
            single_workgroup: SINGLE_WORKGROUP.specialize(tuning.single_workgroup_size, &layout),
            multi_workgroup: MULTI_WORKGROUP.specialize(tuning.workgroup_size, &layout),
            certificate: CERTIFICATE.specialize(tuning.pass_workgroup_size, &labels),
            gather: certificate::get_gather_kernel(tuning),
            backtrace: BACKTRACE.specialize(tuning.backtrace_workgroup_size, &labels),
        }
    }

    /// Returns the kernels that even the smallest search needs.
    pub fn list_essential(self) -> [Kernel; 5] {
        [self.single_workgroup, self.certificate, self.receive, self.reset, self.gather]
    }

    /// Returns those for a search of up to 65,534 depths in one partition. Those of the shortest come first.
    pub fn list_usual(tuning: &Tuning) -> Vec<Kernel> {
        let [one_byte, two_bytes] = [1, 2].map(|label_bytes| Self::new(tuning, false, label_bytes));
        [&one_byte.list_essential()[..], &[one_byte.multi_workgroup, two_bytes.certificate]].concat()
    }

    /// Returns every variant that a run can select, some of them more than once.
    pub fn list_all(tuning: &Tuning) -> impl Iterator<Item = Kernel> {
        (1..=4).map(|label_bytes| Self::new(tuning, label_bytes % 2 == 0, label_bytes)).flat_map(|kernels| {
            kernels.list_essential().into_iter().chain([kernels.multi_workgroup, kernels.backtrace])
        })
    }
}

pub(crate) const TARGET_FLAG: u32 = 1 << 31;

shared_struct! { Geometry {
    first_word, first_label_word, first_grid_word, word_count, level_stride, row_stride, first_slot,
    queue_capacity, first_target_word, target_word_count, first_target_slot, source_parity, entries_per_word,
} }
shared_struct! { SearchState { depths: [u32; 2], end_depth, pass_count } }
shared_struct! { Partition { geometry: Geometry, frontier_sizes: [u32; 3], search: SearchState } }
shared_struct! { HaloMessage { partition_index, word, cell_mask } }
shared_struct! { DispatchParams { step: Step, pause_depth, partition_bits, partition_count, message_count } }
shared_struct! { LabelLayout { first_word, word_count, halo_words, level_stride, row_stride } }
shared_struct! { CertificateJob {
    item_count, labels: LabelLayout, first_grid_word, last_label, plane_count,
} }
shared_struct! { Cursor { labels: LabelLayout, word, in_brick: [u32; 3], depth, source_depth, direction } }

impl HaloMessage {
    pub fn get_partition(&self) -> usize {
        (self.partition_index & !TARGET_FLAG) as usize
    }

    pub fn is_target(&self) -> bool {
        self.partition_index & TARGET_FLAG != 0
    }
}
