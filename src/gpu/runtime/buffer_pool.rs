//! The storage buffers of a run, which the next run reuses.

use wgpu::{Buffer, BufferUsages as Usage};

use super::Result;
use super::handle::DeviceHandle;
use crate::GpuError;

/// Smaller buffers are rounded up to a power of two, so that grids of many sizes do not keep replacing them.
const LARGE_BUFFER_BYTES: usize = 16 << 20;
const MIN_BUFFER_BYTES: usize = 256;
/// A spare buffer serves requests down to this fraction of its size.
const MAX_OVERSIZE: usize = 4;

pub(crate) struct BufferPool {
    handle: DeviceHandle,
    /// The largest buffer that a kernel can bind. Tests lower it, to cut small grids into partitions.
    pub max_buffer_bytes: usize,
    in_use: Vec<(&'static str, Buffer)>,
    spare: Vec<(&'static str, Buffer)>,
    /// Refuses the allocations for whose label and size it returns true.
    #[cfg(test)]
    pub refuses: Option<Box<AllocationFilter>>,
}

#[cfg(test)]
type AllocationFilter = dyn FnMut(&str, usize) -> bool + Send + Sync;

impl BufferPool {
    pub(super) fn new(handle: DeviceHandle) -> Self {
        Self {
            max_buffer_bytes: handle.raw.limits().max_storage_buffer_binding_size as usize,
            handle,
            in_use: Vec::new(),
            spare: Vec::new(),
            #[cfg(test)]
            refuses: None,
        }
    }

    fn round_size(&self, bytes: usize) -> usize {
        let size =
            if bytes < LARGE_BUFFER_BYTES { bytes.max(MIN_BUFFER_BYTES).next_power_of_two() } else { bytes };
        size.min(self.max_buffer_bytes).max(bytes)
    }

    /// Returns a new buffer of at least `bytes`, which the pool does not track.
    pub fn create_persistent(&mut self, label: &'static str, bytes: usize) -> Result<Buffer> {
        let is_refused = bytes > self.max_buffer_bytes;
        #[cfg(test)]
        let is_refused = is_refused || self.refuses.as_mut().is_some_and(|refuses| refuses(label, bytes));
        if is_refused {
            let [size, limit] = [bytes, self.max_buffer_bytes].map(|bytes| bytes.div_ceil(1 << 10));
            let message = format!("the buffer `{label}` needs {size} KiB; the binding limit is {limit} KiB");
            return Err(GpuError::OutOfMemory(message).into());
        }
        if bytes >= LARGE_BUFFER_BYTES {
            // This run differs from the previous one, whose memory is better free.
            self.spare.clear();
        }
        self.handle.create_buffer(
            label,
            self.round_size(bytes),
            Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST,
        )
    }

    /// Returns a buffer of at least `bytes` for this run only. Its contents are undefined.
    pub fn acquire_scratch(&mut self, label: &'static str, bytes: usize) -> Result<Buffer> {
        let sizes = bytes..=MAX_OVERSIZE * self.round_size(bytes);
        let fits = |(own, spare): &(&str, Buffer)| *own == label && sizes.contains(&(spare.size() as usize));
        let buffer = match self.spare.iter().position(fits) {
            Some(index) => self.spare.remove(index).1,
            None => self.create_persistent(label, bytes)?,
        };
        self.in_use.push((label, buffer.clone()));
        Ok(buffer)
    }

    /// Begins a run. Submissions in flight may still use the old buffers, since the queue keeps its order.
    pub fn recycle_scratch(&mut self) {
        self.spare = std::mem::take(&mut self.in_use);
    }

    pub fn free_scratch(&mut self) {
        self.in_use.clear();
        self.spare.clear();
    }

    /// Whether it holds buffers of a run.
    pub fn has_scratch(&self) -> bool {
        !self.in_use.is_empty()
    }
}
