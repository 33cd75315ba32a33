//! The default command. One thread reads; this one solves whatever is queued, checks it and writes it.

mod answering;
mod batch;
mod outputs;
mod producer;
mod queue;
mod report;
mod warnings;
mod watch;

use std::io::{self, IsTerminal};
use std::time::Instant;

use answering::Answering;
use dungeon_bfs::{Progress, Solver};
use producer::Producer;
use report::Totals;
pub use report::number;

use crate::args::{SolveArgs, is_stdin};
use crate::failure::Failure;
use crate::input::{Body, Settings};
use crate::{engine, terminal};

pub fn run(mut args: SolveArgs) -> Result<(), Failure> {
    if args.files.is_empty() {
        args.files.push("-".into());
    }
    if let Some(usage_fault) = args.usage_fault() {
        return Err(Failure::usage(usage_fault));
    }
    let progress = Progress::default();
    let mut answering = Answering::new(&args, &progress, io::stdout().lock())?;
    let (sender, batches) =
        queue::channel(args.queries.as_deref().is_some_and(|path| !is_stdin(path) && path.is_file()));
    let reader_args = args.clone();
    let reader_progress = progress.clone();
    let read = move || {
        let args = &reader_args;
        let progress = &reader_progress;
        let began = Instant::now();
        let settings = Settings::load(&args.input, &args.costs, args.nearest.is_some())?
            .with_limit_and_body(args.limit, Body::new(args.body, &args.engine));
        let mut producer = Producer { args, settings, progress, queue: sender, reading: began.elapsed() };
        args.files.iter().try_for_each(|path| producer.read_file(path)).map(|()| producer.reading)
    };
    // After a failure here it is not joined, since it may be waiting for input.
    let reader = std::thread::Builder::new()
        .spawn(read)
        .map_err(|error| Failure::input(format_args!("no thread to read on: {error}")))?;

    let (engine, adapter) = engine::open(&args.engine)?;
    if adapter.is_some() {
        let like = producer::typical_query(&args)?;
        while batches.is_waiting() && engine.prepare(&like) {}
    }
    let mut solver = Solver::new(engine)
        .with_batch(args.queries.is_some())
        .with_check(args.engine.check)
        .with_progress(&progress);
    batches.for_each_batch(|batch| answering.answer(&mut solver, batch))?;
    let reading = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;

    let totals = Totals { reading, ..answering.finish() };
    if args.stats {
        terminal::say(totals.describe(&solver, adapter.as_ref(), args.json));
    }
    // A script needs only the status, and expects the statistics in JSON as the last line.
    if args.engine.check && io::stderr().is_terminal() && !(args.stats && args.json) {
        let count = solver.counts().checked;
        terminal::say(format_args!(
            "checked: {count} answer(s) confirmed by the plain reference search on the CPU"
        ));
    }
    match totals.refusals {
        0 => Ok(()),
        count => {
            Err(Failure::input(format_args!("{count} of {} queries were refused", count + totals.answers)))
        }
    }
}
