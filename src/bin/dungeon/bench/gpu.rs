//! The GPU engine under each tuning, and the run that profiles it.

use std::num::NonZeroUsize;

use dungeon_bfs::{Error, Gpu, Query};

use super::measure::Measurement;
use crate::args::BenchArgs;
use crate::failure::Failure;

/// The constants that differ from the adapter's defaults.
pub type Tuning = Vec<(String, u32)>;

pub struct GpuBench {
    gpu: Gpu,
    tunings: Vec<Tuning>,
    /// Whether a further run with timestamps gives the device time.
    times_device: bool,
}

impl GpuBench {
    pub fn new(mut gpu: Gpu, args: &BenchArgs) -> Result<Self, Failure> {
        gpu.set_threads(args.search.threads());
        let mut tunings = vec![Tuning::new()];
        for (name, values) in &args.tuning {
            Gpu::validate_tuning_name(name).map_err(Failure::usage)?;
            if values.is_empty() || tunings[0].iter().any(|(earlier, _)| earlier == name) {
                return Err(Failure::usage(format_args!(
                    "give `{name}` once, with its values: --tuning {name}=A,B"
                )));
            }
            let extend = |tuning: Tuning| {
                values.iter().map(move |&value| [&tuning[..], &[(name.clone(), value)]].concat())
            };
            tunings = tunings.into_iter().flat_map(extend).collect();
        }
        tunings.iter().try_for_each(|tuning| gpu.set_tuning(tuning)).map_err(Failure::usage)?;
        Ok(Self { gpu, tunings, times_device: args.json || args.profile })
    }

    /// Returns a measurement for each tuning. The timed runs have no timestamps, which would slow them down.
    pub fn measure_tunings(
        &mut self,
        queries: &[Query],
        runs: NonZeroUsize,
    ) -> Result<Vec<Measurement>, Error> {
        let Self { gpu, tunings, times_device } = self;
        let measure = |tuning: &Tuning| {
            gpu.set_timestamps(false)?;
            gpu.set_tuning(tuning)?;
            let mut measurement = Measurement::take(gpu, queries, runs, |gpu| gpu.take_profile())?;
            measurement.tuning = tuning.clone();
            if *times_device {
                gpu.set_timestamps(true)?;
                measurement.on_device = measurement.run_once(gpu, queries)?.on_device;
                measurement.profile.kernels = gpu.take_profile().kernels;
            }
            Ok(measurement)
        };
        tunings.iter().map(measure).collect()
    }
}
