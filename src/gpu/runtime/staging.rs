//! The buffers that the host can map.
//!
//! All data goes through these. Those that wgpu's `write_buffer` allocates count against the memory budget too, and
//! there a refusal loses the device.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::{Buffer, BufferUsages as Usage, MapMode};

use super::Result;
use super::handle::DeviceHandle;

const MIN_BUFFER_BYTES: usize = 16 << 10;

/// A buffer that becomes mapped when the device has finished with it.
pub(super) struct Mapping {
    pub buffer: Buffer,
    /// A flag and not a channel, whose receiver would keep `Gpu` from being `Sync`.
    is_mapped: Arc<AtomicBool>,
}

impl Mapping {
    pub fn request(buffer: Buffer, mode: MapMode, bytes: u64) -> Self {
        let is_mapped = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_mapped);
        buffer.map_async(mode, 0..bytes, move |result| flag.store(result.is_ok(), Ordering::Release));
        Self { buffer, is_mapped }
    }

    pub fn is_mapped(&self) -> bool {
        self.is_mapped.load(Ordering::Acquire)
    }
}

/// Sizes are powers of two, so it holds at most a few buffers of each.
#[derive(Default)]
pub(super) struct Staging {
    /// The upload buffers of the submission being recorded, each with the bytes that are reserved.
    open_uploads: Vec<(Buffer, usize)>,
    submitted_uploads: Vec<Mapping>,
    pub free_readbacks: Vec<Buffer>,
}

fn round_size(bytes: usize) -> u64 {
    bytes.max(MIN_BUFFER_BYTES).next_power_of_two() as u64
}

impl Staging {
    pub fn get_reserved_bytes(&self) -> usize {
        self.open_uploads.iter().map(|(_, reserved)| reserved).sum()
    }

    /// Returns a mapped buffer, and the offset of `bytes` in it.
    pub fn reserve_upload(&mut self, handle: &DeviceHandle, bytes: usize) -> Result<(Buffer, usize)> {
        let bytes = bytes.next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        let has_space =
            |(buffer, reserved): &&mut (Buffer, usize)| (reserved + bytes) as u64 <= buffer.size();
        if let Some((buffer, reserved)) = self.open_uploads.iter_mut().find(has_space) {
            *reserved += bytes;
            return Ok((buffer.clone(), *reserved - bytes));
        }
        // Many small uploads get buffers that double in size.
        let size = round_size(bytes.max(self.get_reserved_bytes()));
        let fits = |mapping: &Mapping| mapping.is_mapped() && mapping.buffer.size() == size;
        let buffer = match self.submitted_uploads.iter().position(fits) {
            Some(index) => self.submitted_uploads.swap_remove(index).buffer,
            None => {
                handle.create_buffer("upload staging", size as usize, Usage::MAP_WRITE | Usage::COPY_SRC)?
            }
        };
        self.open_uploads.push((buffer.clone(), bytes));
        Ok((buffer, 0))
    }

    /// Unmaps the upload buffers while `submit` runs, and maps them again for later submissions.
    pub fn submit_uploads<T>(&mut self, submit: impl FnOnce() -> T) -> T {
        self.open_uploads.iter().for_each(|(buffer, _)| buffer.unmap());
        let result = submit();
        for (buffer, _) in self.open_uploads.drain(..) {
            let size = buffer.size();
            self.submitted_uploads.push(Mapping::request(buffer, MapMode::Write, size));
        }
        result
    }

    pub fn acquire_readback(&mut self, handle: &DeviceHandle, bytes: usize) -> Result<Buffer> {
        let size = round_size(bytes);
        match self.free_readbacks.iter().position(|buffer| buffer.size() == size) {
            Some(index) => Ok(self.free_readbacks.swap_remove(index)),
            None => {
                handle.create_buffer("readback staging", size as usize, Usage::MAP_READ | Usage::COPY_DST)
            }
        }
    }
}
