//! Times one engine on one workload.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use dungeon_bfs::{Algorithm, Engine, Error, Flood, Measure, Profile, Query, Solver, Stats};

use super::gpu::Tuning;

/// Two engines' costs may each be off by one part in 100,000.
const TOLERANCE: f64 = 2e-5;

/// What every engine has to agree on, for one dungeon.
#[derive(Clone, Copy)]
pub struct Findings {
    pub measure: Measure,
    pub distance: Option<f64>,
    pub extent: Option<Flood>,
}

impl Findings {
    fn agrees_with(self, other: Self) -> bool {
        let tolerance = if self.measure == Measure::Cost { TOLERANCE } else { 0.0 };
        let agree = |a: Option<f64>, b: Option<f64>| {
            a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= tolerance * a.max(b))
        };
        let [own, others] = [self, other].map(|it| it.extent);
        agree(self.distance, other.distance)
            && own.map(|it| it.reached) == others.map(|it| it.reached)
            && agree(own.map(|it| it.farthest), others.map(|it| it.farthest))
    }
}

impl std::fmt::Display for Findings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(
            &self
                .distance
                .map_or("no route".into(), |distance| format!("a route {}", self.measure.phrase(distance))),
        )?;
        self.extent.map_or(Ok(()), |it| {
            write!(f, " and {} cells, the farthest {}", it.reached, self.measure.phrase(it.farthest))
        })
    }
}

/// The search times of a measurement's runs.
pub struct Seconds {
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

#[derive(Default)]
pub struct Measurement {
    /// For each run: its search, and the parts of that in proofs and in downloads.
    searching: Vec<Duration>,
    certifying: Vec<Duration>,
    downloading: Vec<Duration>,
    pub tuning: Tuning,
    /// The GPU's host times in the last run, and its kernels in the run with timestamps.
    pub profile: Profile,
    /// The total of those kernels. It is `None` without timestamp queries.
    pub on_device: Option<Duration>,
    /// Spent in the warm-up, after which a single grid stays on the device.
    pub uploading: Duration,
    /// Of the warm-up and all runs.
    pub total: Stats,
    /// The searches that gave the answers.
    algorithms: BTreeSet<Algorithm>,
    /// Of the warm-up and of each run.
    pub outcomes: Vec<Vec<Findings>>,
}

fn median_seconds(times: &[Duration]) -> Option<f64> {
    let mut times = times.to_vec();
    times.sort();
    let last = times.len().checked_sub(1)?;
    Some((times[last / 2] + times[last.div_ceil(2)]).as_secs_f64() / 2.0)
}

impl Measurement {
    /// `take_profile` returns the engine's profile of the last run.
    pub fn take<E: Engine + ?Sized>(
        engine: &mut E,
        queries: &[Query],
        runs: NonZeroUsize,
        take_profile: impl Fn(&mut E) -> Profile,
    ) -> Result<Self, Error> {
        let mut measurement = Self::default();
        for run in 0..=runs.get() {
            let stats = measurement.run_once(engine, queries)?;
            measurement.profile = take_profile(engine);
            if run == 0 {
                measurement.uploading = stats.uploading;
            } else {
                // Making the buffers ready is part of every search, and the grid is there by now.
                measurement.searching.push(stats.uploading + stats.searching);
                measurement.certifying.push(stats.certifying);
                measurement.downloading.push(stats.downloading);
            }
        }
        Ok(measurement)
    }

    /// Solves the queries, and keeps their outcomes.
    pub fn run_once(
        &mut self,
        engine: &mut (impl Engine + ?Sized),
        queries: &[Query],
    ) -> Result<Stats, Error> {
        let mut solver = Solver::new(engine);
        let mut outcomes = Vec::new();
        for answer in solver.answers(queries) {
            let answer = answer?;
            self.algorithms.insert(answer.algorithm());
            outcomes.push(Findings {
                measure: answer.measure(),
                distance: answer.distance(),
                extent: answer.flood(),
            });
        }
        self.outcomes.push(outcomes);
        self.total += solver.stats();
        Ok(solver.stats())
    }

    pub fn seconds(&self) -> Seconds {
        let times = self.searching.iter().map(Duration::as_secs_f64);
        Seconds {
            least: times.clone().fold(f64::INFINITY, f64::min),
            median: median_seconds(&self.searching).unwrap_or_default(),
            most: times.fold(0.0, f64::max),
        }
    }

    /// Returns each GPU kernel's name, dispatch count and seconds.
    pub fn list_kernels(&self) -> impl Iterator<Item = (&str, u64, Option<f64>)> {
        self.profile
            .kernels
            .iter()
            .map(|(&name, &(count, time))| (name, count, self.on_device.map(|_| time.as_secs_f64())))
    }

    /// Returns the name and the seconds of each part of the host's time.
    pub fn list_host_times(&self) -> [(&str, f64); 3] {
        let Profile { encoding, waiting, copying, .. } = self.profile;
        [("encoding", encoding), ("waiting", waiting), ("copying", copying)]
            .map(|(name, time)| (name, time.as_secs_f64()))
    }

    pub fn certifying_seconds(&self) -> f64 {
        median_seconds(&self.certifying).unwrap_or_default()
    }

    pub fn downloading_seconds(&self) -> f64 {
        median_seconds(&self.downloading).unwrap_or_default()
    }

    /// The names of the searches that gave the answers, joined by `+`.
    pub fn method(&self) -> String {
        self.algorithms.iter().map(Algorithm::to_string).collect::<Vec<_>>().join("+")
    }

    /// `None` unless the queries were floods.
    pub fn cells_reached(&self) -> Option<u64> {
        self.outcomes[0].iter().map(|outcome| outcome.extent.map(|extent| extent.reached)).sum()
    }

    /// The first dungeon on which any run differs from `expected`, counted from 1, and what that run found.
    pub fn difference(&self, expected: &[Findings]) -> Option<(usize, Findings)> {
        let mut all = self.outcomes.iter().flat_map(|run| (1..).zip(run.iter().copied()).zip(expected));
        all.find(|((_, found), expected)| !found.agrees_with(**expected)).map(|(difference, _)| difference)
    }
}
