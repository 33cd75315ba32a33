//! wgpu's device, with every failure as an error.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferUsages};

use super::Result;
use super::adapter::{self, Adapter, AdapterKind};
use crate::{GpuError, memory};

/// Submissions take tens of milliseconds, so one that takes this long has hung.
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);

/// The first error that wgpu reported through a callback, where it would otherwise panic.
#[derive(Clone, Default)]
struct ErrorSlot(Arc<Mutex<Option<GpuError>>>);

impl ErrorSlot {
    fn report_error(&self, error: GpuError) {
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.is_none() || matches!(error, GpuError::Lost(_)) {
            *first = Some(error);
        }
    }
}

#[derive(Clone)]
pub(crate) struct DeviceHandle {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    errors: ErrorSlot,
    shares_host_memory: bool,
}

impl DeviceHandle {
    pub fn open(adapter: &Adapter, raw_adapter: &wgpu::Adapter) -> Result<Self, GpuError> {
        let supported = raw_adapter.limits();
        let mut required_features = wgpu::Features::IMMEDIATES;
        required_features.set(wgpu::Features::TIMESTAMP_QUERY, adapter.has_timestamps);
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: wgpu::Limits {
                max_storage_buffer_binding_size: adapter.binding_limit.min(adapter.buffer_limit),
                max_buffer_size: adapter.buffer_limit,
                max_compute_invocations_per_workgroup: supported.max_compute_invocations_per_workgroup,
                max_compute_workgroup_size_x: supported.max_compute_workgroup_size_x,
                ..adapter::get_min_limits()
            },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (raw, queue) = pollster::block_on(raw_adapter.request_device(&descriptor))
            .map_err(|error| GpuError::Driver(error.to_string()))?;

        let errors = ErrorSlot::default();
        let [on_error, on_loss] = [errors.clone(), errors.clone()];
        raw.on_uncaptured_error(Arc::new(move |error| {
            on_error.report_error(match error {
                wgpu::Error::OutOfMemory { .. } => {
                    GpuError::OutOfMemory("the driver refused an allocation".into())
                }
                other => GpuError::Driver(other.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
            });
        }));
        raw.set_device_lost_callback(move |reason, message| {
            on_loss.report_error(GpuError::Lost(format!("{reason:?} {message}").trim().to_lowercase()));
        });
        let shares_host_memory = matches!(adapter.kind, AdapterKind::Software | AdapterKind::Integrated);
        Ok(Self { raw, queue, errors, shares_host_memory })
    }

    /// Fails if wgpu has reported an error since the last call. A lost device stays lost.
    pub fn check_errors(&self) -> Result<(), GpuError> {
        let mut first = self.errors.0.lock().unwrap_or_else(PoisonError::into_inner);
        let transient = first.take_if(|error| !matches!(error, GpuError::Lost(_)));
        transient.or_else(|| first.clone()).map_or(Ok(()), Err)
    }

    /// A buffer that the host writes to is created mapped.
    pub fn create_buffer(&self, label: &str, size: usize, usage: BufferUsages) -> Result<Buffer> {
        let refuse = |cause: &str| {
            GpuError::OutOfMemory(format!("the buffer `{label}` of {} KiB {cause}", size.div_ceil(1 << 10)))
        };
        // Where the device uses the host's memory, exhausting it kills the process instead of failing.
        if self.shares_host_memory && memory::ensure_free(size).is_err() {
            return Err(refuse("exceeds the free memory").into());
        }
        let buffer = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage,
            mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
        });
        match self.check_errors() {
            Ok(()) => Ok(buffer),
            Err(GpuError::OutOfMemory(_)) => Err(refuse("was refused by the driver").into()),
            Err(other) => Err(other.into()),
        }
    }

    /// Returns wgpu's index of the submission, or `None` if it was rejected.
    pub fn submit_commands(&self, commands: &wgpu::CommandBuffer) -> Option<u64> {
        // The public index is opaque, and `wait_for_index` needs that of wgpu's core.
        self.queue.as_core()?.submit(&[commands.as_core()?])
    }

    /// Waits for the submission with this index, or with `None` for all.
    pub fn wait_for_index(&self, submission_index: Option<u64>) -> Result<(), GpuError> {
        // wgpu's own `poll` panics if the device is lost during the wait; that of its core returns an error.
        let core = self.raw.as_core().ok_or_else(|| GpuError::Driver("not a native device".into()))?;
        let start = Instant::now();
        let result = loop {
            let timeout = Some(WAIT_TIMEOUT.saturating_sub(start.elapsed()));
            match core.poll(wgpu::wgt::PollType::Wait { submission_index, timeout }) {
                // OpenGL ends a wait after 2.1 s, whatever the timeout.
                Err(error)
                    if matches!(error.to_poll_error(), Some(wgpu::PollError::Timeout))
                        && start.elapsed() < WAIT_TIMEOUT => {}
                result => break result,
            }
        };
        if result.is_err() {
            // Dropping the last handle of a queue waits for it without a timeout.
            std::mem::forget(self.queue.clone());
        }
        self.check_errors()?;
        result.map(drop).map_err(|error| GpuError::Lost(error.to_string()))
    }
}
