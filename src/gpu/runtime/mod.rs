//! What both GPU searches share. It knows nothing of them but the sizes in `tuning`.
//!
//! ```text
//! Device               owns the five types below, and counts the work
//! ├─ PipelineCache     compiles kernels, and creates their bind groups
//! ├─ BufferPool        reuses the buffers of the previous run
//! ├─ SubmissionQueue   records commands, and keeps two submissions in flight
//! ├─ Profiler          times kernels and the host
//! └─ Tuning            the constants that affect only speed
//! transfer, passes     split long copies and long kernels into submissions
//! ```

pub(super) mod adapter;
mod buffer_pool;
mod commands;
pub(super) mod device;
pub(super) mod grids;
mod handle;
pub(super) mod passes;
pub(super) mod pipeline_cache;
pub(super) mod prefault;
pub(super) mod profiler;
mod staging;
pub(super) mod submission_queue;
pub(super) mod transfer;
pub(super) mod tuning;
pub(super) mod work_budget;

use crate::{Error, GpuError};

/// Declares a struct that shaders read, and its layout for the test that compares it with the shader's. A field
/// without a type is a `u32`.
macro_rules! shared_struct {
    ($name:ident { $($field:ident $(: $type:ty)?),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        pub(crate) struct $name { $(pub $field: shared_struct!(@type $($type)?)),* }

        #[cfg(test)]
        impl $name {
            pub const LAYOUT: $crate::gpu::tests::StructLayout =
                (size_of::<Self>(), &[$((stringify!($field), std::mem::offset_of!($name, $field))),*]);
        }
    };
    (@type) => { u32 };
    (@type $type:ty) => { $type };
}
pub(super) use shared_struct;

/// Declares a static [`Shader`](pipeline_cache::Shader): its entry point, its overrides, and its files in `shaders/`.
macro_rules! shader {
    ($name:ident, $label:literal, $entry_point:ident($overrides:expr), $($directory:ident: $($file:ident)+),+) => {
        pub(crate) static $name: $crate::gpu::runtime::pipeline_cache::Shader =
            $crate::gpu::runtime::pipeline_cache::Shader {
                label: $label,
                entry_point: stringify!($entry_point),
                overrides: &$overrides,
                source: concat!(shader!(@read shared prelude), $($(shader!(@read $directory $file)),+),+),
            };
    };
    (@read $directory:ident $file:ident) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", stringify!($directory), "/", stringify!($file), ".wgsl"))
    };
}
pub(super) use shader;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

pub(super) const WORD_BYTES: usize = size_of::<u32>();

/// Returns the error for behaviour that a correct device cannot show.
pub(super) fn create_fault(message: impl Into<String>) -> Error {
    GpuError::Unfinished(message.into()).into()
}

/// Returns the error for a query that the kernels cannot represent.
pub(super) fn create_limit_error(message: &str) -> Error {
    GpuError::Limit(message.into()).into()
}

/// For coordinates and sizes that a plan has found to fit 32 bits.
pub(super) fn to_u32(values: [usize; 3]) -> [u32; 3] {
    values.map(|value| value as u32)
}
