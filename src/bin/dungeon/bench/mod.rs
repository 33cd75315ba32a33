//! `dungeon bench`.

mod comparison;
mod gpu;
mod measure;
mod report;
mod verdict;
mod workload;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use comparison::{Comparison, Task};
use dungeon_bfs::{Adapter, Engine, Error, Gpu, Method, Place, Profile, Query, Reference, Shape, Stats};
use gpu::GpuBench;
use measure::Measurement;
use report::Report;
use workload::Workload;

use crate::args::{BenchArgs, DungeonKind, EngineName, Places, is_stdin, value_name};
use crate::failure::{self, Failure, at};
use crate::input::{Settings, Written};
use crate::terminal::{self, Frame, Ticker};

/// Without `--shape`, cubes double from this side for as long as the time allows.
const FIRST_SIDE: usize = 64;
const CLIMBING_TIME: Duration = Duration::from_secs(60);
/// On bigger cubes the reference would use up the time in which a card shows its worth.
const LAST_SIDE_FOR_REFERENCE: usize = 256;

enum Runner {
    Host(Box<dyn Engine>),
    Gpu(Box<GpuBench>),
}

type Engines = Vec<(EngineName, Runner)>;

/// The work at hand, for the progress bar.
#[derive(Clone, Default)]
struct Status(Arc<Mutex<String>>);

impl Status {
    fn set(&self, work: String) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = work;
    }

    fn frame(&self) -> Frame {
        Frame { message: self.0.lock().unwrap_or_else(PoisonError::into_inner).clone(), share: None }
    }
}

struct Benchmark<'a> {
    args: &'a BenchArgs,
    settings: Settings,
    engines: Engines,
    status: Status,
    comparisons: Vec<Comparison>,
    /// What there was no time for.
    left_out: Vec<String>,
    /// The grids that could not be timed, such as for lack of memory. They do not cost the report of the others.
    failures: Vec<Failure>,
}

pub fn run(args: &BenchArgs) -> Result<(), Failure> {
    if args.gpu {
        return Err(Failure::usage(
            "bench times the GPU by itself, if there is one; to insist on it and skip the reference, use --engine cpu,gpu",
        ));
    }
    args.costs.usage_fault().map_or(Ok(()), |fault| Err(Failure::usage(fault)))?;
    let generated = args
        .shape
        .iter()
        .flat_map(|&shape| args.kind.iter().map(move |&kind| Workload::Generated(kind, shape)));
    let workloads: Vec<Workload> =
        generated.chain(args.files.iter().map(|path| Workload::File(path))).collect();
    if workloads.len() != 1 && args.queries.as_deref().is_some_and(is_stdin) {
        return Err(Failure::usage(
            "standard input can be read only once; time one grid, or name a file of queries",
        ));
    }
    let settings = Settings::load(&args.input, &args.costs, false)?;
    let (engines, adapter) = engines(args)?;
    let first_engine = engines[0].0;
    let status = Status::default();
    let watched = status.clone();
    let ticker = Ticker::start(move || Some(watched.frame()));
    let mut benchmark = Benchmark {
        args,
        settings,
        engines,
        status,
        comparisons: Vec::new(),
        left_out: Vec::new(),
        failures: Vec::new(),
    };
    if workloads.is_empty() {
        benchmark.climb()?;
    }
    workloads.iter().try_for_each(|workload| benchmark.try_to_time(workload).map(drop))?;
    drop(ticker);
    let last_failure = benchmark.failures.pop().map_or(Ok(()), Err);
    for failure in &benchmark.failures {
        if let Failure::Message(_, message) = failure {
            terminal::warn(message);
        }
    }
    if benchmark.comparisons.is_empty() {
        return last_failure;
    }

    let starting = adapter.as_ref().map(|_| benchmark.total_of(EngineName::Gpu).starting);
    let report =
        Report { args, adapter, starting, comparisons: benchmark.comparisons, left_out: benchmark.left_out };
    let text = if args.json {
        report.to_json(first_engine).to_string()
    } else {
        terminal::printable(report.to_markdown())
    };
    writeln!(io::stdout(), "{text}")?;
    last_failure
}

impl Benchmark<'_> {
    /// Times cubes of each kind, doubling their side while the next is likely to end in time.
    fn climb(&mut self) -> Result<(), Failure> {
        let began = Instant::now();
        let args = self.args;
        // Places are cells of one grid, which a smaller one may lack and a bigger one may have as rock.
        let mut places = args.input.from.iter().chain(&args.input.to);
        let is_for_one_shape = args.queries.is_some()
            || args.costs.weights.is_some()
            || args.costs.image.is_some()
            || places.any(|places| !matches!(places, Places::One(Written::Place(Place::Face(_)))));
        let mut side = if is_for_one_shape { LAST_SIDE_FOR_REFERENCE } else { FIRST_SIDE };
        let mut kinds: Vec<(DungeonKind, Duration)> =
            args.kind.iter().map(|&kind| (kind, Duration::ZERO)).collect();
        while !kinds.is_empty() {
            let reference = self.engines.iter().position(|(name, _)| *name == EngineName::Reference);
            if let Some(index) =
                reference.filter(|_| side > LAST_SIDE_FOR_REFERENCE && args.engine.is_empty())
            {
                self.engines.remove(index);
                self.left_out.push(format!("the reference from {side}³"));
            }
            for (kind, likely_time) in std::mem::take(&mut kinds) {
                let before = began.elapsed();
                if likely_time.is_zero() || before + likely_time < CLIMBING_TIME {
                    let reference_before = self.total_of(EngineName::Reference).searching;
                    if !self.try_to_time(&Workload::Generated(kind, Shape::new(side, side, side)?))? {
                        continue;
                    }
                    let mut took = began.elapsed() - before;
                    if side == LAST_SIDE_FOR_REFERENCE && args.engine.is_empty() {
                        took = took.saturating_sub(
                            self.total_of(EngineName::Reference).searching - reference_before,
                        );
                    }
                    // The next cube has eight times the cells.
                    kinds.extend((!is_for_one_shape).then_some((kind, 8 * took)));
                } else {
                    self.left_out.push(format!("{} from {side}³", value_name(&kind)));
                }
            }
            side *= 2;
        }
        Ok(())
    }

    fn total_of(&self, engine: EngineName) -> Stats {
        let mut total = Stats::default();
        self.comparisons
            .iter()
            .flat_map(|comparison| comparison.list_measurements(engine))
            .for_each(|it| total += it.total);
        total
    }

    /// Returns whether that succeeded. Only a wrong answer ends the benchmark.
    fn try_to_time(&mut self, workload: &Workload) -> Result<bool, Failure> {
        match self.time(workload) {
            Err(failure @ Failure::Message(failure::Status::BadInput | failure::Status::GpuFailed, _)) => {
                self.failures.push(failure);
                Ok(false)
            }
            other => other.map(|()| true),
        }
    }

    fn time(&mut self, workload: &Workload) -> Result<(), Failure> {
        let args = self.args;
        let name = workload.name();
        self.status.set(format!("{name}: loading"));
        let queries = workload.load(args, &self.settings).map_err(at(&name))?;
        let searches: &[Task] = match (&args.queries, args.json, args.search.method) {
            // A flood for each of many queries would only repeat itself.
            (Some(_), ..) | (_, false, Some(_)) if !args.field => &[Task::Exit],
            (_, true, _) => &[Task::Exit, Task::Flood],
            _ => &[Task::Flood],
        };
        let mut uploading_seconds = 0.0;
        for &search in searches {
            let asked = queries
                .iter()
                .map(|query| query.clone().with_method(args.search.method_or(Method::Wavefronts)));
            let asked: Vec<Query> = match search {
                Task::Exit => asked.collect(),
                Task::Flood if args.field => asked.map(Query::with_field).collect(),
                Task::Flood => asked.map(Query::with_flood).collect(),
            };
            let work = format!("{name}, {}", search.name());
            let measurements = measure_engines(&mut self.engines, &asked, args.runs, &self.status, &work)?;
            uploading_seconds = measurements
                .iter()
                .map(|(_, it)| it.uploading.as_secs_f64())
                .fold(uploading_seconds, f64::max);
            let shape = queries[0].grid().shape();
            self.comparisons.push(Comparison {
                workload: name.clone(),
                kind: workload.kind(),
                shape,
                search,
                measurements,
                uploading_seconds,
            });
        }
        Ok(())
    }
}

fn engines(args: &BenchArgs) -> Result<(Engines, Option<Adapter>), Failure> {
    let mut engines = Engines::new();
    let mut adapter = None;
    let usual = if args.costs.is_at_any_angle() { &[EngineName::Cpu] } else { EngineName::value_variants() };
    let names = if args.engine.is_empty() { usual } else { &args.engine };
    let needs_gpu = args.profile || !args.tuning.is_empty();
    if needs_gpu && !names.contains(&EngineName::Gpu) {
        return Err(Failure::usage("--profile and --tuning measure the GPU, which is not among the engines"));
    }
    for &engine_name in names {
        let engine = match engine_name {
            EngineName::Reference => Runner::Host(Box::new(Reference::new())),
            EngineName::Cpu => Runner::Host(Box::new(args.search.cpu())),
            EngineName::Gpu => match Gpu::new() {
                Ok(gpu) => {
                    adapter = Some(gpu.adapter().clone());
                    Runner::Gpu(GpuBench::new(gpu, args)?.into())
                }
                Err(error) if args.engine.is_empty() && !needs_gpu => {
                    terminal::warn(format_args!("{error}; timing the CPU alone"));
                    continue;
                }
                Err(error) => return Err(error.into()),
            },
        };
        engines.push((engine_name, engine));
    }
    Ok((engines, adapter))
}

/// Measures each engine, and holds every run's answers against the first.
fn measure_engines(
    engines: &mut Engines,
    queries: &[Query],
    runs: NonZeroUsize,
    status: &Status,
    name: &str,
) -> Result<Vec<(EngineName, Measurement)>, Failure> {
    let mut measurements: Vec<(EngineName, Measurement)> = Vec::new();
    for (engine_name, engine) in engines {
        let name = format!("{name}, {}", engine_name.name());
        status.set(name.clone());
        let taken = match engine {
            Runner::Host(engine) => {
                Measurement::take(&mut **engine, queries, runs, |_| Profile::default()).map(|it| vec![it])
            }
            Runner::Gpu(gpu) => gpu.measure_tunings(queries, runs),
        };
        for measurement in taken.map_err(at(&name))? {
            let expected = &measurements.first().map_or(&measurement, |(_, first)| first).outcomes[0];
            if let Some((dungeon, found)) = measurement.difference(expected) {
                let fault = format!("dungeon {dungeon} gave {found}, but {} before", expected[dungeon - 1]);
                return Err(at(name)(Error::Disagreement(fault)));
            }
            measurements.push((*engine_name, measurement));
        }
    }
    Ok(measurements)
}

#[cfg(test)]
mod tests {
    use dungeon_bfs::Reader;

    use super::*;
    use crate::wrong_engine::WrongEngine;

    #[test]
    fn a_wrong_engine_ends_the_benchmark_with_status_3() {
        let queries: Vec<Query> =
            Reader::new(&b"1 1 3\nS.E\n1 2 2\nS.\n.E\n"[..]).map(Result::unwrap).collect();
        let mut engines: Engines = vec![
            (EngineName::Reference, Runner::Host(Box::new(Reference::new()))),
            (EngineName::Cpu, Runner::Host(Box::new(WrongEngine))),
        ];
        assert!(
            measure_engines(&mut engines, &queries[..1], NonZeroUsize::MIN, &Status::default(), "").is_ok()
        );
        let failure =
            measure_engines(&mut engines, &queries, NonZeroUsize::MIN, &Status::default(), "").err();
        assert!(
            matches!(failure, Some(Failure::Message(failure::Status::Disagreement, message)) if message.contains("dungeon 2"))
        );
    }
}
