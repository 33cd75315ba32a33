//! Uploads and downloads. The host copies each byte once, on all its threads, while the device copies another chunk.

use std::time::Instant;

use wgpu::{Buffer, WriteOnly};

use super::Result;
use super::device::Device;
use super::submission_queue::{Readback, SEQUENCE_NUMBER_BYTES, Submission};
use crate::pool::ONE_THREAD;

/// Transfers are split at multiples of this, which is a multiple of every [`Unit`].
const SPLIT_ALIGNMENT: usize = 64;

/// This many bytes on the device become this many values on the host.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub bytes: usize,
    pub values: usize,
}

/// Fills `target` from `source`, beginning at byte `offset`.
pub(crate) struct Download<'a, T> {
    pub source: &'a Buffer,
    pub offset: usize,
    pub target: &'a mut [T],
    pub unit: Unit,
}

impl<'a> Download<'a, u8> {
    pub fn new<T: bytemuck::Pod>(source: &'a Buffer, offset: usize, target: &'a mut [T]) -> Self {
        Self { source, offset, target: bytemuck::cast_slice_mut(target), unit: Unit { bytes: 1, values: 1 } }
    }
}

impl<T> Download<'_, T> {
    fn get_byte_count(&self) -> usize {
        self.target.len() / self.unit.values * self.unit.bytes
    }

    fn get_readback_bytes(&self) -> usize {
        self.get_byte_count().next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT as usize)
    }
}

/// Returns the most bytes in one submission, and in one thread's copy. With the sequence number, the first fills a
/// staging buffer.
pub(crate) fn get_chunk_sizes(device: &Device) -> [usize; 2] {
    let staging_bytes = ((device.tuning.transfer_kib as usize) << 10).min(device.buffers.max_buffer_bytes);
    let chunk_bytes = (1 << staging_bytes.ilog2()) - SEQUENCE_NUMBER_BYTES.next_multiple_of(SPLIT_ALIGNMENT);
    [chunk_bytes, chunk_bytes.min((device.tuning.copy_kib as usize) << 10)]
}

/// Records a write of `bytes` to `target` at `offset`.
pub(crate) fn upload_bytes(device: &mut Device, target: &Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
    upload_with(device, target, offset, bytes.len(), |first, mut staging| {
        staging.copy_from_slice(&bytes[first..][..staging.len()]);
    })
}

/// Returns a scratch buffer into which a write of `values` is recorded.
pub(crate) fn upload_scratch<T: bytemuck::Pod>(
    device: &mut Device,
    label: &'static str,
    values: &[T],
) -> Result<Buffer> {
    let buffer = device.buffers.acquire_scratch(label, size_of_val(values))?;
    upload_bytes(device, &buffer, 0, bytemuck::cast_slice(values))?;
    Ok(buffer)
}

/// Records a write of `byte_count` bytes to `target` at `offset`. `fill` writes those from some index on into staging.
pub(crate) fn upload_with(
    device: &mut Device,
    target: &Buffer,
    offset: usize,
    byte_count: usize,
    fill: impl Fn(usize, WriteOnly<[u8]>) + Send + Sync,
) -> Result<()> {
    let [chunk_bytes, copy_bytes] = get_chunk_sizes(device);
    for first in (0..byte_count).step_by(chunk_bytes) {
        let end = byte_count.min(first + chunk_bytes);
        if device.queue.get_staged_bytes() + end - first > chunk_bytes {
            device.flush_commands()?;
        }
        let mut view =
            device.queue.record_upload(target, offset + first..offset + end, &mut device.profiler)?;
        let start = Instant::now();
        let mut rest = view.slice(..);
        let parts = (first..end)
            .step_by(copy_bytes)
            .map(|first| (first, rest.split_off(..copy_bytes.min(end - first))));
        device.threads.try_for_each(parts, |(first, staging)| {
            fill(first, staging.unwrap_or_default());
            Ok(())
        })?;
        device.profiler.profile.copying += start.elapsed();
    }
    Ok(())
}

/// Runs the recorded commands, and then copies the bytes of `downloads`.
pub(crate) fn download_bytes(device: &mut Device, downloads: Vec<Download<u8>>) -> Result<()> {
    download_with(device, downloads, |bytes, target, _| target.copy_from_slice(bytes))
}

/// Runs the recorded commands, and then has `convert` fill the targets of `downloads`, some whole units at a time.
pub(crate) fn download_with<T: Send>(
    device: &mut Device,
    downloads: Vec<Download<T>>,
    convert: impl Fn(&[u8], &mut [T], Unit) + Send + Sync,
) -> Result<()> {
    let [chunk_bytes, copy_bytes] = get_chunk_sizes(device);
    let parts = downloads.into_iter().flat_map(|Download { source, offset, target, unit }| {
        let targets = target.chunks_mut(copy_bytes / unit.bytes * unit.values);
        targets.zip((offset..).step_by(copy_bytes)).map(move |(target, offset)| Download {
            source,
            offset,
            target,
            unit,
        })
    });
    let mut parts = parts.peekable();
    let threads = device.threads.clone();
    let mut in_flight: Option<(Submission, Vec<Download<T>>)> = None;
    while parts.peek().is_some() || in_flight.is_some() {
        let mut chunk = Vec::new();
        let mut byte_count = 0;
        while let Some(part) = parts.next_if(|part| byte_count + part.get_readback_bytes() <= chunk_bytes) {
            byte_count += chunk.push_mut(part).get_readback_bytes();
        }
        let readbacks: Vec<Readback> = chunk
            .iter()
            .map(|part| (part.source, part.offset..part.offset + part.get_readback_bytes()))
            .collect();
        let submitted =
            if chunk.is_empty() { None } else { Some((device.submit_commands(&readbacks)?, chunk)) };
        let Some((previous, chunk)) = std::mem::replace(&mut in_flight, submitted) else { continue };
        device.wait_for_submission(previous, |mut bytes| {
            // Small copies would not repay waking the threads.
            let threads = if bytes.len() > copy_bytes { &threads } else { &ONE_THREAD };
            let parts = chunk.into_iter().map(|part| (bytes.split_off(..part.get_readback_bytes()), part));
            threads.try_for_each(parts, |(bytes, part)| {
                convert(&bytes.unwrap_or_default()[..part.get_byte_count()], part.target, part.unit);
                Ok(())
            })
        })?;
    }
    Ok(())
}
