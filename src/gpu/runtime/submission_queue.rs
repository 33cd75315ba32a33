//! Records commands and submits them without waiting, so that the host encodes while the device runs.
//!
//! A watchdog can drop a submission and report success. So each ends by copying its sequence number to the host.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferViewMut, MapMode};

use super::commands::{Command, encode_commands};
use super::handle::DeviceHandle;
use super::profiler::Profiler;
use super::staging::{Mapping, Staging};
use super::{Result, create_fault};
use crate::Error;

/// One submission runs while the next is queued behind it.
pub(crate) const MAX_IN_FLIGHT: usize = 2;
pub(super) const SEQUENCE_NUMBER_BYTES: usize = size_of::<u64>();

/// Some bytes of a buffer that a submission copies to the host.
pub(crate) type Readback<'a> = (&'a Buffer, Range<usize>);

/// The handle of a submission, which must be waited for or detached.
#[must_use]
pub(crate) struct Submission {
    sequence_number: u64,
    index: Option<u64>,
    readback: Mapping,
    readback_bytes: usize,
    start: Instant,
}

/// Runs before each submission, and is given its sequence number.
#[cfg(test)]
pub(crate) type FaultInjector = Box<dyn FnMut(u64, &wgpu::Device, &mut wgpu::CommandEncoder) + Send + Sync>;

pub(crate) struct SubmissionQueue {
    handle: DeviceHandle,
    staging: Staging,
    commands: Vec<Command>,
    /// The share of a submission's time budget that the recorded passes are expected to take.
    pub(super) recorded_load: f64,
    submission_count: u64,
    /// wgpu's indices of the submissions that may not have finished.
    in_flight: VecDeque<u64>,
    /// Submissions without a reader, which are verified before any later one.
    detached: VecDeque<Submission>,
    #[cfg(test)]
    pub inject_fault: Option<FaultInjector>,
    /// The submissions that were queued behind one that the host had not waited for.
    #[cfg(test)]
    pub overlapped_count: u64,
}

fn create_mapping_error() -> Error {
    create_fault("a staging buffer could not be mapped")
}

impl SubmissionQueue {
    pub(super) fn new(handle: DeviceHandle) -> Self {
        Self {
            handle,
            staging: Staging::default(),
            commands: Vec::new(),
            recorded_load: 0.0,
            submission_count: 0,
            in_flight: VecDeque::new(),
            detached: VecDeque::new(),
            #[cfg(test)]
            inject_fault: None,
            #[cfg(test)]
            overlapped_count: 0,
        }
    }

    pub(super) fn record_command(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub(super) fn get_command_count(&self) -> usize {
        self.commands.len()
    }

    pub(super) fn get_staged_bytes(&self) -> usize {
        self.staging.get_reserved_bytes()
    }

    pub fn record_copy(&mut self, source: &Buffer, bytes: Range<usize>, target: &Buffer, offset: usize) {
        // The uploads of many small grids become one copy.
        if let Some(Command::Copy {
            source: last_source,
            bytes: last,
            target: last_target,
            offset: last_offset,
        }) = self.commands.last_mut()
            && (&*last_source, last.end, &*last_target, *last_offset + last.len())
                == (source, bytes.start, target, offset)
        {
            last.end = bytes.end;
        } else {
            self.commands.push(Command::Copy {
                source: source.clone(),
                bytes,
                target: target.clone(),
                offset,
            });
        }
    }

    /// Records a copy into `bytes` of `target`. The caller fills the view and drops it before the next submission.
    pub(super) fn record_upload(
        &mut self,
        target: &Buffer,
        bytes: Range<usize>,
        profiler: &mut Profiler,
    ) -> Result<BufferViewMut> {
        // This bounds the submissions in flight, and frees the staging buffers of the oldest.
        while self.in_flight.len() >= MAX_IN_FLIGHT {
            self.wait_for_index(self.in_flight.front().copied(), profiler)?;
        }
        let (staging, first) = self.staging.reserve_upload(&self.handle, bytes.len())?;
        self.record_copy(&staging, first..first + bytes.len(), target, bytes.start);
        staging
            .get_mapped_range_mut(first as u64..(first + bytes.len()) as u64)
            .map_err(|_| create_mapping_error())
    }

    /// Submits the recorded commands, followed by the copies of `readbacks`.
    pub(super) fn submit(&mut self, readbacks: &[Readback], profiler: &mut Profiler) -> Result<Submission> {
        let readback_bytes =
            readbacks.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + SEQUENCE_NUMBER_BYTES;
        let readback = self.staging.acquire_readback(&self.handle, readback_bytes)?;
        let mut offset = 0;
        for (source, bytes) in readbacks {
            self.record_copy(source, bytes.clone(), &readback, offset);
            offset += bytes.len();
        }
        self.submission_count += 1;
        let sequence_number = self.submission_count;
        self.record_upload(&readback, offset..readback_bytes, profiler)?
            .copy_from_slice(&sequence_number.to_le_bytes());

        let encoding_start = Instant::now();
        let mut encoder = self.handle.raw.create_command_encoder(&Default::default());
        encode_commands(&self.commands, &mut encoder, profiler);
        self.commands.clear();
        self.recorded_load = 0.0;
        #[cfg(test)]
        {
            self.inject_fault
                .iter_mut()
                .for_each(|inject| inject(sequence_number, &self.handle.raw, &mut encoder));
            self.overlapped_count += self.in_flight.len() as u64;
        }
        let commands = encoder.finish();
        let start = Instant::now();
        let index = self.staging.submit_uploads(|| self.handle.submit_commands(&commands));
        let readback = Mapping::request(readback, MapMode::Read, readback_bytes as u64);
        profiler.profile.encoding += encoding_start.elapsed();
        self.handle.check_errors()?;
        self.in_flight.extend(index);
        Ok(Submission { sequence_number, index, readback, readback_bytes, start })
    }

    /// Gives up a submission's readbacks. A later wait still verifies that it ran.
    pub(super) fn detach(&mut self, submission: Submission, profiler: &mut Profiler) -> Result<()> {
        self.detached.push_back(submission);
        self.verify_detached(self.submission_count.saturating_sub(MAX_IN_FLIGHT as u64), profiler)
    }

    /// Waits for a submission, and passes its readbacks to `read`. Returns the time from its submission to its end,
    /// which includes what was left of the previous one.
    pub(super) fn wait<T>(
        &mut self,
        submission: Submission,
        profiler: &mut Profiler,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<(T, Duration)> {
        let Submission { sequence_number, index, readback, readback_bytes, start } = submission;
        self.verify_detached(sequence_number, profiler)?;
        self.wait_for_index(index, profiler)?;
        let elapsed = start.elapsed();
        let view =
            readback.buffer.get_mapped_range(0..readback_bytes as u64).map_err(|_| create_mapping_error())?;
        let bytes = view.strip_suffix(&sequence_number.to_le_bytes());
        let value =
            read(bytes.ok_or_else(|| create_fault(format!("submission {sequence_number} did not run")))?)?;
        drop(view);
        readback.buffer.unmap();
        self.staging.free_readbacks.push(readback.buffer);
        profiler.profile.copying += start.elapsed() - elapsed;
        Ok((value, elapsed))
    }

    /// Verifies the detached submissions up to `sequence_number`.
    fn verify_detached(&mut self, sequence_number: u64, profiler: &mut Profiler) -> Result<()> {
        while let Some(oldest) =
            self.detached.pop_front_if(|oldest| oldest.sequence_number <= sequence_number)
        {
            self.wait(oldest, profiler, |_| Ok(()))?;
        }
        Ok(())
    }

    /// Waits for the submission with this index, or with `None` for all.
    pub(super) fn wait_for_index(&mut self, index: Option<u64>, profiler: &mut Profiler) -> Result<()> {
        let start = Instant::now();
        self.in_flight.retain(|&other| index.is_some_and(|index| other > index));
        self.handle.wait_for_index(index)?;
        profiler.profile.waiting += start.elapsed();
        Ok(())
    }

    /// Forgets a run that has failed: its recorded commands, its submissions and its staging buffers.
    pub(super) fn discard_run(&mut self) {
        self.commands.clear();
        self.recorded_load = 0.0;
        self.detached.clear();
        self.staging = Staging::default();
    }
}
