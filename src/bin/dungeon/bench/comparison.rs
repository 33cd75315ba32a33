//! One search of one workload, as each engine has run it.

use dungeon_bfs::{Measure, Shape};
use serde_json::{Value, json};

use super::measure::{Measurement, Seconds};
use crate::args::EngineName;
use crate::solve::number;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Exit,
    Flood,
}

impl Task {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exit => "exit",
            Self::Flood => "flood",
        }
    }
}

pub struct Comparison {
    pub workload: String,
    /// The generator's name, or `file`.
    pub kind: String,
    /// Of the first grid.
    pub shape: Shape,
    pub search: Task,
    pub measurements: Vec<(EngineName, Measurement)>,
    /// The GPU's upload of this workload, in whichever of its searches that was.
    pub uploading_seconds: f64,
}

impl Comparison {
    pub fn on(&self, engine: EngineName) -> Option<&Measurement> {
        self.list_measurements(engine).next()
    }

    /// The GPU has one for each tuning.
    pub fn list_measurements(&self, engine: EngineName) -> impl Iterator<Item = &Measurement> {
        self.measurements.iter().filter(move |(name, _)| *name == engine).map(|(_, measurement)| measurement)
    }

    /// The engine's median, and for the GPU that of its best tuning with its upload.
    pub fn seconds(&self, engine: EngineName) -> Option<f64> {
        let uploading = if engine == EngineName::Gpu { self.uploading_seconds } else { 0.0 };
        self.list_measurements(engine).map(|it| it.seconds().median + uploading).reduce(f64::min)
    }

    /// How many times as fast as `engine` the measurement is.
    fn speed_over(&self, engine: EngineName, measurement: &Measurement) -> Option<f64> {
        self.on(engine).map(|other| other.seconds().median / measurement.seconds().median)
    }

    /// An object for each engine.
    pub fn to_json(&self, first_engine: EngineName, has_profile: bool) -> impl Iterator<Item = Value> {
        self.measurements.iter().map(move |(engine, measurement)| {
            let Seconds { least, median, most } = measurement.seconds();
            let outcomes = &measurement.outcomes[0];
            let distance = |measure: Measure| {
                Some(number(measure, outcomes.first().filter(|it| it.measure == measure)?.distance?))
            };
            let mut result = json!({
                "workload": self.workload,
                "kind": self.kind,
                "shape": self.shape.sides(),
                "dungeons": outcomes.len(),
                "search": self.search.name(),
                "engine": engine.name(),
                "method": measurement.method(),
                "minutes": distance(Measure::Minutes),
                "cost": distance(Measure::Cost),
                "median_seconds": median,
                "min_seconds": least,
                "max_seconds": most,
                "device_seconds": measurement.on_device.map(|time| time.as_secs_f64()),
                "certifying_seconds": measurement.certifying_seconds(),
                "uploading_seconds": measurement.uploading.as_secs_f64(),
                "downloading_seconds": measurement.downloading_seconds(),
                "speed_up": self.speed_over(first_engine, measurement),
                "over_cpu": self.speed_over(EngineName::Cpu, measurement),
                "cells_reached": measurement.cells_reached(),
                "cells_per_second": measurement.cells_reached().map(|cells| cells as f64 / median),
            });
            for (name, value) in &measurement.tuning {
                result["tuning"][name] = json!(value);
            }
            if has_profile && *engine == EngineName::Gpu {
                let to_json = |(kernel, dispatches, seconds)| json!({"kernel": kernel, "dispatches": dispatches, "seconds": seconds});
                result["profile"] = measurement.list_kernels().map(to_json).collect();
                for (name, seconds) in measurement.list_host_times() {
                    result[format!("{name}_seconds")] = json!(seconds);
                }
            }
            result
        })
    }
}
