//! Sizes each submission from the time that an earlier one took.

use std::time::Duration;

/// An update raises a limit by at most this factor.
const MAX_GROWTH: f64 = 4.0;

/// The work that the next submission may contain, in any unit.
#[derive(Clone, Copy)]
pub(crate) struct WorkBudget(f64);

impl WorkBudget {
    pub fn new(limit: u32) -> Self {
        Self(limit.into())
    }

    pub fn get_limit(self) -> u32 {
        self.0 as u32
    }

    /// Allows the work that would have taken `target`. `elapsed` includes the wait for the previous submission, so the
    /// two in flight take `target` together.
    pub fn update_limit(&mut self, completed_work: f64, elapsed: Duration, target: Duration) {
        self.0 = (completed_work * target.div_duration_f64(elapsed)).min(MAX_GROWTH * self.0).max(1.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_submissions_in_flight_converge_on_the_target_together() {
        let target = Duration::from_millis(25);
        for nanoseconds_per_item in [3, 200, 50_000] {
            let get_time =
                |work: u32| Duration::from_micros(100) + Duration::from_nanos(nanoseconds_per_item) * work;
            let mut budget = WorkBudget::new(16);
            let [mut previous, mut running] = [0, budget.get_limit()];
            let mut times = Vec::new();
            for _ in 0..60 {
                let queued = budget.get_limit();
                let elapsed = get_time(previous) + get_time(running);
                budget.update_limit(running.into(), elapsed, target);
                times.push(elapsed);
                [previous, running] = [running, queued];
            }
            assert!(times.iter().all(|&time| time < 2 * target), "{times:?}");
            assert!(times[40..].iter().all(|&time| time > target / 2), "{times:?}");
        }
    }
}
