//! Has batches of queries solved and checked, and prints their answers.

use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use dungeon_bfs::{Answer, Engine, Progress, Query, Solver};

use super::batch::{Batch, Origin, Refusal};
use super::outputs::Outputs;
use super::report::{self, Totals};
use super::warnings::warn_of_missing_ends;
use super::watch::{Stage, Watch};
use crate::args::SolveArgs;
use crate::failure::{Failure, Status, at};
use crate::{engine, terminal};

/// Checking a part can take far longer than solving it, and answers that have passed wait no longer than this.
const CHECKED_WAIT: Duration = Duration::from_millis(100);

pub struct Answering<'a, W: Write> {
    args: &'a SolveArgs,
    out: BufWriter<terminal::Aside<W>>,
    outputs: Outputs,
    watch: Watch,
    totals: Totals,
    last_flush: Instant,
}

impl<'a, W: Write> Answering<'a, W> {
    pub fn new(args: &'a SolveArgs, progress: &Progress, out: W) -> Result<Self, Failure> {
        let outputs = Outputs::try_paths(args)?;
        let watch = Watch::start(&args.files, progress);
        Ok(Self {
            args,
            out: BufWriter::with_capacity(terminal::OUTPUT_BUFFER, terminal::Aside(out)),
            outputs,
            watch,
            totals: Totals::default(),
            last_flush: Instant::now(),
        })
    }

    /// Writes every answer that comes before a failure.
    pub fn answer(&mut self, solver: &mut Solver<impl Engine>, batch: &Batch) -> Result<(), Failure> {
        let only_query = batch.queries.first().filter(|_| batch.queries.len() == 1);
        self.watch.enter(Stage::Searching(only_query.map(|query| query.grid().clone())));
        let written = self.write_all(solver, batch);
        self.watch.enter(Stage::Reading);
        // A pipe that has closed must not hide a failure.
        written.and(self.out.flush().map_err(Into::into))
    }

    fn write_all(&mut self, solver: &mut Solver<impl Engine>, batch: &Batch) -> Result<(), Failure> {
        let mut answers = solver.answers(&batch.queries);
        let mut refusals = batch.refusals.iter().peekable();
        for index in 0.. {
            while let Some(Refusal { origin, failure, .. }) =
                refusals.next_if(|refusal| refusal.after == index)
            {
                self.refuse(origin, failure.clone())?;
            }
            if answers.may_wait() || self.args.engine.check && self.last_flush.elapsed() > CHECKED_WAIT {
                self.out.flush()?;
                self.last_flush = Instant::now();
            }
            let Some(answer) = answers.next() else { break };
            engine::tell(|| answers.take_reason());
            let origin = &batch.origins[index];
            match answer {
                Ok(answer) => self.write(origin, &batch.queries[index], &answer)?,
                Err(error) => self.refuse(origin, at(origin)(error))?,
            }
        }
        Ok(())
    }

    /// Under `--keep-going`, bad input gets a line in place of its answer. All else ends the run.
    fn refuse(&mut self, origin: &Origin, failure: Failure) -> Result<(), Failure> {
        match failure {
            Failure::Message(Status::BadInput, message) if self.args.keep_going => {
                self.totals.refusals += 1;
                Ok(report::write_refusal(&mut self.out, self.args, origin, &message)?)
            }
            other => Err(other),
        }
    }

    /// Takes the progress bar away.
    pub fn finish(self) -> Totals {
        self.totals
    }

    fn write(&mut self, origin: &Origin, query: &Query, answer: &Answer) -> Result<(), Failure> {
        warn_of_missing_ends(self.args, origin, query, answer);
        // The files are written whatever becomes of standard output.
        let printed = report::write_answer(&mut self.out, self.args, origin, query, answer);
        self.totals.answers += 1;

        if let Some(flood) = answer.flood() {
            let began = Instant::now();
            self.watch.enter(Stage::Writing);
            self.outputs.write(query, answer, origin.voxel_size.as_deref())?;
            self.totals.writing = began.elapsed();
            self.totals.flood = Some((flood, answer.measure()));
        }
        printed
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use dungeon_bfs::Reader;

    use super::*;
    use crate::args::Args;
    use crate::wrong_engine::WrongEngine;

    fn run_wrong_engine(flags: &[&str]) -> (Result<(), Failure>, String) {
        let args = Args::parse_from(["dungeon"].iter().chain(flags)).solve;
        let queries = Reader::new(&b"1 1 3\nS.E\n1 2 2\nS.\n.E\n1 1 2\nSE\n"[..]).map(Result::unwrap);
        let mut batch = Batch::default();
        for (query, dungeon) in queries.zip(1..) {
            batch.push(Ok(query), Origin::new("in".into(), dungeon));
        }
        let mut answering = Answering::new(&args, &Progress::default(), Vec::new()).unwrap();
        (
            answering.answer(&mut Solver::new(WrongEngine).with_check(args.engine.check), &batch),
            String::from_utf8(answering.out.get_ref().0.clone()).unwrap(),
        )
    }

    #[test]
    fn the_check_stops_a_wrong_engine_with_status_3() {
        let (unchecked, all) = run_wrong_engine(&[]);
        assert_eq!((unchecked, all.lines().count()), (Ok(()), 3));

        let (checked, before) = run_wrong_engine(&["--check"]);
        assert_eq!(before, "Escaped in 2 minute(s).\n");
        let Err(Failure::Message(Status::Disagreement, message)) = checked else { panic!("{checked:?}") };
        assert!(
            message.contains("dungeon 2") && message.contains("1 minute") && message.contains("2 minute"),
            "{message}"
        );
    }
}
