//! Times kernels by the device's clock, and the host's part of the work.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferUsages as Usage, ComputePassTimestampWrites, QuerySet};

use super::Result;
use super::handle::DeviceHandle;

/// Timestamps are resolved once this many passes have them, and a submission then has at most this many commands.
/// A query set holds both.
pub(super) const MAX_TIMED_PASSES: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 4;

/// The clock's ticks at the beginning and the end of a pass.
pub(super) type Ticks = [u64; 2];

/// Where a GPU engine has spent its time.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The dispatch count and the device time of each kernel. The times are 0 without timestamps.
    pub kernels: BTreeMap<&'static str, (u64, Duration)>,
    /// The host's time in encoding and submitting commands.
    pub encoding: Duration,
    /// The host's time in waiting for the device.
    pub waiting: Duration,
    /// The host's time in copying to and from staging buffers.
    pub copying: Duration,
}

struct Timestamps {
    query_set: QuerySet,
    resolved: Buffer,
    nanoseconds_per_tick: f64,
    /// The kernel of each pass that is not resolved yet, and a time before the first.
    passes: Vec<&'static str>,
    start: Instant,
}

#[derive(Default)]
pub(crate) struct Profiler {
    pub profile: Profile,
    timestamps: Option<Timestamps>,
}

impl Profiler {
    /// It has no effect on a device without timestamp queries.
    pub(super) fn set_timestamps(&mut self, handle: &DeviceHandle, is_enabled: bool) -> Result<()> {
        self.timestamps = None;
        if is_enabled && handle.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            let (label, count) = ("timestamps", wgpu::QUERY_SET_MAX_QUERIES);
            let descriptor =
                wgpu::QuerySetDescriptor { label: Some(label), ty: wgpu::QueryType::Timestamp, count };
            let size = count as usize * size_of::<u64>();
            self.timestamps = Some(Timestamps {
                query_set: handle.raw.create_query_set(&descriptor),
                resolved: handle.create_buffer(label, size, Usage::QUERY_RESOLVE | Usage::COPY_SRC)?,
                nanoseconds_per_tick: handle.queue.get_timestamp_period().into(),
                passes: Vec::new(),
                start: Instant::now(),
            });
        }
        Ok(())
    }

    pub fn has_timestamps(&self) -> bool {
        self.timestamps.is_some()
    }

    pub(super) fn begin_pass(&mut self, label: &'static str) -> Option<ComputePassTimestampWrites<'_>> {
        let timestamps = self.timestamps.as_mut()?;
        let index = 2 * timestamps.passes.len() as u32;
        timestamps.passes.push(label);
        Some(ComputePassTimestampWrites {
            query_set: &timestamps.query_set,
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        })
    }

    /// Returns the query set, the buffer to resolve it into and its pass count, if that is at least `min_passes`.
    pub(super) fn get_unresolved(&self, min_passes: usize) -> Option<(QuerySet, Buffer, usize)> {
        let timestamps =
            self.timestamps.as_ref().filter(|timestamps| timestamps.passes.len() >= min_passes)?;
        Some((timestamps.query_set.clone(), timestamps.resolved.clone(), timestamps.passes.len()))
    }

    /// Adds the resolved passes to the profile, and returns their total. An impossible pair turns timestamps off.
    pub(super) fn add_ticks(&mut self, ticks: &[Ticks]) -> Option<Duration> {
        let mut timestamps = self.timestamps.take()?;
        let elapsed = std::mem::replace(&mut timestamps.start, Instant::now()).elapsed();
        let mut total = Duration::ZERO;
        for (label, &ticks) in timestamps.passes.drain(..).zip(ticks) {
            let duration = to_duration(ticks, timestamps.nanoseconds_per_tick, elapsed)?;
            self.profile.kernels.entry(label).or_default().1 += duration;
            total += duration;
        }
        self.timestamps = Some(timestamps);
        Some(total)
    }
}

/// Returns `None` for a pair that is impossible for a pass that ran within `elapsed`.
fn to_duration([begin, end]: Ticks, nanoseconds_per_tick: f64, elapsed: Duration) -> Option<Duration> {
    let ticks = end.checked_sub(begin).filter(|_| begin != 0)?;
    Some(Duration::from_nanos((ticks as f64 * nanoseconds_per_tick) as u64)).filter(|&time| time <= elapsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_pair_of_timestamps_gives_no_time() {
        let pairs = [[10, 40], [0, 40], [40, 10], [10, u64::MAX]];
        let times = pairs.map(|ticks| to_duration(ticks, 2.0, Duration::from_secs(1)));
        assert_eq!(times, [Some(Duration::from_nanos(60)), None, None, None]);
    }
}
