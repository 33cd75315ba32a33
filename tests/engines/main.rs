//! Holds every engine against an oracle that works on the raw text.
//!
//! With no adapter the GPU's tests show as ignored; with `--include-ignored` they then fail.

mod batches;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod costs;
mod cpu_work;
mod gpu_command;
mod gpu_work;
mod oracle;
mod samples;

use std::num::NonZeroUsize;

use dungeon_bfs::{Adapter, Cpu, Engine, EngineKind, Gpu, Reference, Solver};
use libtest_mimic::{Arguments, Trial};
use oracle::Case;

type NewEngine = fn() -> Box<dyn Engine>;

fn cpu<const THREADS: usize>() -> Box<dyn Engine> {
    Box::new(Cpu::with_threads(NonZeroUsize::new(THREADS).unwrap()))
}

const ENGINES: [(&str, EngineKind, NewEngine); 5] = [
    ("reference", EngineKind::Reference, || Box::new(Reference::new())),
    ("cpu_on_1_thread", EngineKind::Cpu, cpu::<1>),
    ("cpu_on_2_threads", EngineKind::Cpu, cpu::<2>),
    ("cpu_on_all_cores", EngineKind::Cpu, || Box::new(Cpu::new())),
    ("gpu", EngineKind::Gpu, || Box::new(Gpu::new().unwrap())),
];

/// Asks for each kind of answer, with the queries together and one by one.
fn assert_exact(engine: &mut dyn Engine, kind: EngineKind, cases: &[Case]) {
    for wanted in oracle::Wanted::ALL {
        let queries: Vec<_> = cases.iter().map(|case| case.query(wanted)).collect();
        let answers = Solver::new(&mut *engine).solve_many(&queries).unwrap();
        assert_eq!(answers.len(), cases.len());
        for ((case, query), together) in cases.iter().zip(&queries).zip(answers) {
            let alone = (cases.len() > 1).then(|| engine.solve(query).unwrap());
            for answer in alone.into_iter().chain([together]) {
                assert_eq!(answer.engine(), kind);
                case.assert_right(wanted, &answer);
            }
        }
    }
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() {
    let lacks_gpu = !Adapter::all().iter().any(|adapter| adapter.is_default);
    let mut trials = Vec::new();
    for (engine_name, kind, new_engine) in ENGINES {
        for (name, cases) in cases::SUITES {
            let test = move || assert_exact(&mut *new_engine(), kind, &cases());
            let trial = trial(format!("{engine_name}::{name}"), test);
            trials.push(trial.with_ignored_flag(kind == EngineKind::Gpu && lacks_gpu));
        }
        for (name, test) in costs::TESTS.into_iter().chain(batches::TESTS) {
            let trial = trial(format!("{engine_name}::{name}"), move || test(&mut *new_engine(), kind));
            trials.push(trial.with_ignored_flag(kind == EngineKind::Gpu && lacks_gpu));
        }
    }
    trials.extend(batches::CPU_TESTS.map(|(name, test)| trial(format!("sharing::{name}"), test)));
    trials.extend(cpu_work::TESTS.map(|(name, test)| trial(format!("cpu_work::{name}"), test)));
    for (name, test) in gpu_work::TESTS {
        trials.push(trial(format!("gpu_work::{name}"), test).with_ignored_flag(lacks_gpu));
    }
    for (name, test) in gpu_command::TESTS {
        trials.push(trial(format!("gpu_command::{name}"), test).with_ignored_flag(lacks_gpu));
    }
    // Some drivers crash when one thread unloads them while another opens a device.
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit();
}
