//! The commands of one submission, and their encoding.

use std::ops::Range;

use smallvec::SmallVec;
use wgpu::{BindGroup, Buffer, CommandEncoder, ComputePipeline, QuerySet};

use super::profiler::Profiler;

pub(super) struct Dispatch {
    pub label: &'static str,
    pub pipeline: ComputePipeline,
    pub bind_group: BindGroup,
    pub params: SmallVec<[u8; 128]>,
    pub workgroup_counts: [u32; 2],
}

/// They run in the order in which they are recorded.
pub(super) enum Command {
    Copy { source: Buffer, bytes: Range<usize>, target: Buffer, offset: usize },
    Clear { target: Buffer, bytes: Range<usize> },
    ResolveTimestamps { query_set: QuerySet, count: u32, target: Buffer },
    Dispatch(Dispatch),
}

impl Command {
    fn as_dispatch(&self) -> Option<&Dispatch> {
        if let Self::Dispatch(dispatch) = self { Some(dispatch) } else { None }
    }
}

/// Consecutive dispatches share a compute pass, since thousands of passes can lose the device on Metal. With
/// timestamps, only those of the same kernel do.
pub(super) fn encode_commands(commands: &[Command], encoder: &mut CommandEncoder, profiler: &mut Profiler) {
    let has_timestamps = profiler.has_timestamps();
    let shares_pass = |a: &Command, b: &Command| {
        a.as_dispatch().zip(b.as_dispatch()).is_some_and(|(a, b)| !has_timestamps || a.label == b.label)
    };
    for group in commands.chunk_by(shares_pass) {
        match &group[0] {
            Command::Copy { source, bytes, target, offset } => {
                encoder.copy_buffer_to_buffer(
                    source,
                    bytes.start as u64,
                    target,
                    *offset as u64,
                    bytes.len() as u64,
                );
            }
            Command::Clear { target, bytes } => {
                encoder.clear_buffer(target, bytes.start as u64, Some(bytes.len() as u64));
            }
            Command::ResolveTimestamps { query_set, count, target } => {
                encoder.resolve_query_set(query_set, 0..*count, target, 0);
            }
            Command::Dispatch(Dispatch { label, .. }) => {
                let timestamp_writes = profiler.begin_pass(label);
                let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
                let mut pass = encoder.begin_compute_pass(&descriptor);
                for dispatch in group.iter().filter_map(Command::as_dispatch) {
                    pass.set_pipeline(&dispatch.pipeline);
                    pass.set_bind_group(0, &dispatch.bind_group, &[]);
                    pass.set_immediates(0, &dispatch.params);
                    pass.dispatch_workgroups(dispatch.workgroup_counts[0], dispatch.workgroup_counts[1], 1);
                }
            }
        }
    }
}
