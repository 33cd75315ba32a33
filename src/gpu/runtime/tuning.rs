//! The constants that affect only speed. No value changes an answer, and `dungeon bench --tuning` can set each.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::Result;
use super::adapter::AdapterKind;
use crate::Error;

const WORKGROUP_SIZES: RangeInclusive<u32> = 8..=1024;
const POSITIVE: RangeInclusive<u32> = 1..=1 << 30;
const ANY: RangeInclusive<u32> = 0..=1 << 30;

/// Declares each field with its value for hardware and its valid range.
macro_rules! declare_tuning {
    ($($(#[$doc:meta])* $name:ident = $value:expr, $range:expr;)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct Tuning { $($(#[$doc])* pub $name: u32),* }

        impl Tuning {
            pub const HARDWARE: Self = Self { $($name: $value),* };
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn find_field(&mut self, name: &str) -> Result<(&mut u32, RangeInclusive<u32>)> {
                match name {
                    $(stringify!($name) => Ok((&mut self.$name, $range)),)*
                    _ => {
                        let names = Self::NAMES.join(", ");
                        Err(Error::Invalid(format!("unknown tuning `{name}`; expected one of {names}")))
                    }
                }
            }
        }
    };
}

declare_tuning! {
    /// Threads per workgroup in the multi-workgroup BFS kernel.
    workgroup_size = 256, WORKGROUP_SIZES;
    /// The same in the single-workgroup BFS kernel.
    single_workgroup_size = 256, WORKGROUP_SIZES;
    /// The same in the kernels that search for costs.
    cost_workgroup_size = 128, WORKGROUP_SIZES;
    /// The same in resets, exports and certificates.
    pass_workgroup_size = 256, WORKGROUP_SIZES;
    /// The same in backtraces.
    backtrace_workgroup_size = 64, WORKGROUP_SIZES;
    /// Enough workgroups to fill the device. Beyond that, they stride over their items.
    max_workgroups = 2048, 1..=65_535;
    /// The largest BFS frontier for the single-workgroup kernel, in words.
    single_workgroup_words = 512, 0..=1 << 16;
    /// The largest far queue for the single-workgroup kernel, in cells.
    single_workgroup_cells = 1024, 0..=1 << 16;
    /// The rounds before costs use that kernel. A shorter search gains less than compiling it costs.
    single_workgroup_min_round = 512, ANY;
    /// This many searches fill the device with one workgroup each, whatever their frontiers.
    single_workgroup_batch = 512, POSITIVE;
    /// The steps in a search's first submission. They then double.
    min_steps = 16, 1..=4096;
    /// The most BFS depths in a submission of the multi-workgroup kernel. Those after the end are wasted.
    max_depths = 64, 1..=4096;
    /// The same for rounds. `delta` adapts once in two submissions.
    max_rounds = 32, 1..=4096;
    /// The time that the two submissions in flight take together. Watchdogs fire at some hundred milliseconds.
    target_microseconds = 25_000, 1..=100_000;
    /// The frontier items in a first submission, before any has been timed.
    initial_frontier_items = 1 << 18, POSITIVE;
    /// The same for the passes of all workgroups of a single-workgroup kernel.
    initial_passes = 8192, POSITIVE;
    /// The same for the items of a pass. The most expensive take 5,300 instructions each.
    initial_pass_items = 1 << 18, POSITIVE;
    /// A dispatch is assumed to take as long as this many frontier items.
    dispatch_items = 2048, POSITIVE;
    /// Multiplies the frontier size when sizing a dispatch, to cover growth between readbacks.
    frontier_growth = 4, POSITIVE;
    /// Added to the frontier size, for the same reason.
    frontier_headroom = 1 << 15, ANY;
    /// One in this many frontier items is assumed to send a halo message.
    halo_ratio = 16, POSITIVE;
    /// A queue first has capacity for one in this many words or cells.
    queue_ratio = 16, POSITIVE;
    /// Added to that capacity.
    queue_headroom = 4096, POSITIVE;
    /// The first `delta`, as a percentage of the mean move.
    initial_delta_percent = 25, ANY;
    /// A round that relaxes fewer cells leaves the device idle, so `delta` doubles.
    busy_cells = 1 << 14, ANY;
    /// `delta` halves once more than one in this many new cells is relaxed again.
    rework_ratio = 3, POSITIVE;
    /// `delta` doubles once the far queues hold this many cells for each that is relaxed.
    scan_ratio = 16, POSITIVE;
    /// The moves of a backtrace in one submission. Each takes a few microseconds.
    backtrace_moves = 4096, 1..=1 << 16;
    /// The size of a staging buffer, which is rounded down to a power of two.
    transfer_kib = 8 << 10, 1..=128 << 10;
    /// What one host thread copies at a time.
    copy_kib = 512, 1..=128 << 10;
    /// The device memory for a batch of searches. A batch is halved if that is not available.
    batch_mib = 4096, ANY;
    /// The most searches in a batch.
    batch_searches = 8192, 1..=65_535;
}

impl Tuning {
    pub fn for_adapter(kind: AdapterKind) -> Self {
        match kind {
            // A processor runs a workgroup's threads eight at a time, and pays for the idle ones too.
            AdapterKind::Software => Self {
                workgroup_size: 64,
                single_workgroup_size: 8,
                cost_workgroup_size: 32,
                pass_workgroup_size: 64,
                backtrace_workgroup_size: 8,
                max_workgroups: 2 * std::thread::available_parallelism()
                    .map_or(1, |count| count.get() as u32),
                single_workgroup_batch: 2,
                busy_cells: 256,
                batch_mib: 256,
                ..Self::HARDWARE
            },
            AdapterKind::Integrated => Self { batch_mib: 512, ..Self::HARDWARE },
            _ => Self::HARDWARE,
        }
    }

    pub fn set_value(&mut self, name: &str, value: u32, max_workgroup_size: u32) -> Result<()> {
        let (field, range) = self.find_field(name)?;
        let (min, max) = (*range.start(), *range.end());
        let max = if range == WORKGROUP_SIZES { max.min(max_workgroup_size) } else { max };
        if !(min..=max).contains(&value) {
            return Err(Error::Invalid(format!("tuning `{name}` is {value}; expected {min} to {max}")));
        }
        *field = value;
        Ok(())
    }

    pub fn get_target_time(&self) -> Duration {
        Duration::from_micros(self.target_microseconds.into())
    }

    /// Returns the slots of a queue over `item_count` words or cells. Each `growth` quadruples them.
    pub fn compute_queue_capacity(&self, item_count: usize, growth: u32) -> usize {
        (item_count / self.queue_ratio as usize + self.queue_headroom as usize) << (2 * growth)
    }
}
