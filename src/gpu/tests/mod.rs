//! Tests that need the engine's private settings. Those that also need an adapter are marked as ignored, and the
//! one test here runs them wherever there is one.

mod certificates;
mod costs;
mod faults;
mod runtime;
mod searches;
mod self_test;
mod shaders;

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::runtime::adapter;
use super::runtime::pipeline_cache::Shader;
use super::runtime::tuning::Tuning;
use super::{Gpu, list_all_kernels};
use crate::{Connectivity, Costs, Query};

/// A struct's size, and its fields' names and offsets.
pub(crate) type StructLayout = (usize, &'static [(&'static str, usize)]);
/// Text in the shaders, and its replacement.
type Edit = [&'static str; 2];

const NO_LIMIT: usize = usize::MAX;

/// What tests learn of the paths that a device has taken.
#[derive(Default)]
pub(crate) struct Observations {
    /// The depth or the cost at which the first search of the last run ended, before its certificate.
    pub claimed_distance: Option<f64>,
    /// The runs that were repeated with larger queues.
    pub overflow_count: u32,
}

impl Gpu {
    fn count_dispatches(&self, shader: &Shader) -> u64 {
        self.device.profiler.profile.kernels.get(shader.label).map_or(0, |&(count, _)| count)
    }
}

/// Locks the adapter until this test's thread ends. Some drivers crash when one thread unloads them while another
/// opens a device.
fn lock_adapter() {
    static ADAPTER: Mutex<()> = Mutex::new(());
    thread_local!(static GUARD: MutexGuard<'static, ()> = ADAPTER.lock().unwrap_or_else(PoisonError::into_inner));
    GUARD.with(|_| ());
}

/// Returns an engine with a binding limit, and with the adapter's own tuning as `tune` changes it.
fn open_gpu(max_buffer_bytes: usize, tune: impl FnOnce(Tuning) -> Tuning) -> Gpu {
    lock_adapter();
    let mut gpu = Gpu::new().unwrap();
    gpu.device.buffers.max_buffer_bytes = gpu.device.buffers.max_buffer_bytes.min(max_buffer_bytes);
    gpu.device.tuning = tune(gpu.device.tuning);
    gpu
}

/// Returns an engine whose kernels have these edits.
fn open_faulty_gpu(max_buffer_bytes: usize, edits: &[Edit]) -> Gpu {
    let kernels = list_all_kernels(&Tuning::HARDWARE);
    for edit in edits {
        assert!(kernels.iter().any(|kernel| kernel.shader.source.contains(edit[0])), "{edit:?}");
    }
    let mut gpu = open_gpu(max_buffer_bytes, |tuning| tuning);
    gpu.device.pipelines.edits = edits.into();
    gpu
}

fn allow_diagonals(query: Query) -> Query {
    query.with_costs(&Costs::new().with_connectivity(Connectivity::Corners)).unwrap()
}

/// The standard harness cannot decide at run time what to ignore, so this runs it once more.
#[test]
fn the_ignored_tests_pass_or_there_is_no_adapter() {
    lock_adapter();
    if let Err(error) = adapter::select_adapter().map(drop) {
        assert!(matches!(error, crate::GpuError::NoAdapter(_)), "{error}");
    } else if !std::env::args().any(|argument| argument == "--include-ignored") {
        let filter = module_path!().split_once("::").unwrap().1;
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--ignored", filter]).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && report.contains(" passed;") && !report.contains(" 0 passed;"),
            "{report}"
        );
    }
}
