//! Adapts `delta`, the width of a bucket, to the work that it brings. No value changes a cost.

use super::plan::Plan;
use crate::gpu::runtime::tuning::Tuning;
use crate::rules::Rules;

/// Above every cost that fits, and far below the largest float.
const MAX_DELTA: f64 = 1e19;
/// Costs that are exactly one move apart then belong to different buckets.
const SAFETY_FACTOR: f64 = 0.999;

/// The work of all searches between two readbacks.
#[derive(Default)]
pub(super) struct RoundCounts {
    pub round_count: u64,
    pub scanned_count: u64,
    pub relaxed_count: u64,
    pub reached_count: u64,
}

/// In the unit of the device's costs.
pub(super) struct Delta {
    value: f64,
    /// The cheapest move. Within that, no cell can improve another.
    min_value: f64,
    /// Whether the next readback is of a submission that was queued before the last change.
    is_next_readback_stale: bool,
    has_readback: bool,
}

impl Delta {
    pub fn new(rules: &Rules, plan: &Plan, tuning: &Tuning) -> Self {
        let shape = plan.cut.shape;
        let weights = rules.weight_summary(shape);
        let min_value = rules.least_positive_cost(shape) * plan.scale;
        let mean_move = rules.length_range(shape)[0] * plan.scale * weights.sum / weights.count.max(1) as f64;
        let value = min_value.max(f64::from(tuning.initial_delta_percent) / 100.0 * mean_move).min(MAX_DELTA);
        Self { value, min_value, is_next_readback_stale: false, has_readback: false }
    }

    pub fn get_value(&self) -> f32 {
        (SAFETY_FACTOR * self.value) as f32
    }

    pub fn adapt_value(&mut self, counts: &RoundCounts, tuning: &Tuning) {
        if std::mem::take(&mut self.is_next_readback_stale) || counts.round_count == 0 {
            return;
        }
        let RoundCounts { round_count, scanned_count, relaxed_count, reached_count } = *counts;
        let is_busy = relaxed_count / round_count > tuning.busy_cells.into();
        let has_much_rework =
            relaxed_count.saturating_sub(reached_count) > reached_count / u64::from(tuning.rework_ratio);
        let has_long_scans = scanned_count / u64::from(tuning.scan_ratio) > relaxed_count;
        let old_value = self.value;
        if is_busy && has_much_rework {
            self.value = self.min_value.max(self.value / 2.0);
        } else if !is_busy || has_long_scans {
            self.value = MAX_DELTA.min(2.0 * self.value);
        }
        // No submission is queued behind the first.
        self.is_next_readback_stale =
            std::mem::replace(&mut self.has_readback, true) && self.value != old_value;
    }
}
