//! Compares an adapter with the reference search, on every kernel variant that a run can select.

pub(super) mod cases;

use std::time::{Duration, Instant};

use cases::{CASES, CaseRng, TestCase};

use super::runtime::adapter::{self, Adapter};
use super::runtime::device::Device;
use super::runtime::tuning::Tuning;
use super::search::Resident;
use super::{Gpu, list_all_kernels};
use crate::{Algorithm, Answer, Context, Engine, Error, GpuError, Query, check};

/// A race may show once in many runs, so a test case for races repeats its queries for this long.
const RACE_TIME: Duration = Duration::from_millis(500);

/// What [`Adapter::test`] has confirmed, or where it found a fault.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestReport {
    /// For each search, how many of its answers were right.
    pub right_answers: Vec<(Algorithm, u64)>,
    /// The first fault, which ended the test.
    pub fault: Option<TestFault>,
}

/// A fault that [`Adapter::test`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestFault {
    /// The search that was being tested.
    pub algorithm: Algorithm,
    /// The name of the test case.
    pub case: &'static str,
    /// A test with this seed begins with the same queries.
    pub seed: u64,
    /// [`Error::Disagreement`] if an answer was wrong or a certificate failed.
    pub error: Error,
}

impl Adapter {
    /// Runs every kernel variant on seeded queries and [checks](check) each answer: alone, in batches, in several
    /// partitions, with queues that overflow, and repeatedly with large frontiers. It runs all test cases once, and
    /// then with the next seeds until about `time` has passed.
    ///
    /// # Errors
    /// [`Error::Gpu`] if the adapter cannot be opened.
    #[doc(hidden)]
    pub fn test(&self, seed: u64, time: Duration) -> Result<TestReport, Error> {
        Ok(Gpu::from_device(Device::open(&adapter::find_adapter(self)?)?).run_cases(&CASES, seed, time))
    }
}

impl Gpu {
    pub(super) fn run_cases(&mut self, cases: &[TestCase], first_seed: u64, time: Duration) -> TestReport {
        let start = Instant::now();
        let binding_limit = self.device.buffers.max_buffer_bytes;
        let tuning = Tuning::for_adapter(self.device.adapter.kind);
        let algorithms = [Algorithm::Wavefronts, Algorithm::Buckets];
        let mut report = TestReport { right_answers: algorithms.map(|it| (it, 0)).into(), fault: None };
        for (pass, (index, case)) in
            (0..).flat_map(|pass| cases.iter().enumerate().map(move |case| (pass, case)))
        {
            if pass > 0 && start.elapsed() > time {
                break;
            }
            let seed = first_seed.wrapping_add(pass);
            self.device.buffers.free_scratch();
            self.device.buffers.max_buffer_bytes = case.max_buffer_bytes.unwrap_or(binding_limit);
            self.device.tuning = (case.tune)(tuning);
            let mut result = case.source_depths.iter().try_for_each(|&source_depth| {
                self.resident = Resident { source_depth, ..Resident::default() };
                self.run_case(case, seed, &mut report.right_answers)
            });
            if index + 1 == cases.len() {
                result = result.and_then(|()| self.ensure_coverage(&tuning));
            }
            if let Err(error) = result {
                let error = match error {
                    Error::Gpu(GpuError::Unfinished(fault)) => Error::Disagreement(fault),
                    other => other,
                };
                report.fault = Some(TestFault { algorithm: case.algorithm, case: case.name, seed, error });
                break;
            }
        }
        report
    }

    fn ensure_coverage(&self, tuning: &Tuning) -> Result<(), Error> {
        match list_all_kernels(tuning)
            .into_iter()
            .find(|&kernel| !self.device.pipelines.is_dispatched(kernel))
        {
            Some(kernel) => Err(Error::Disagreement(format!("no test case ran the kernel {kernel:?}"))),
            None => Ok(()),
        }
    }

    fn run_case(&mut self, case: &TestCase, seed: u64, counts: &mut [(Algorithm, u64)]) -> Result<(), Error> {
        let mut count_answer = |answer: &Answer| {
            let own = counts.iter_mut().find(|(algorithm, _)| *algorithm == answer.algorithm());
            own.into_iter().for_each(|(_, count)| *count += 1);
        };
        let queries: Vec<Query> = (case.create_queries)(&mut CaseRng::new(seed))?;
        let mut answers = Vec::new();
        while answers.len() < queries.len() {
            answers.extend(self.search(&queries[answers.len()..], &mut Context::default())?);
        }
        queries.iter().zip(&answers).try_for_each(|(query, answer)| check(query, answer))?;
        answers.iter().for_each(&mut count_answer);

        let start = Instant::now();
        while case.is_for_races && start.elapsed() < RACE_TIME {
            for (query, first) in queries.iter().zip(&answers) {
                // The reference would take most of the time, so it only checks an answer that differs.
                let answer = self.solve(query)?;
                let summarize = |answer: &Answer| (answer.distance(), answer.flood());
                if summarize(&answer) != summarize(first) {
                    check(query, &answer)?;
                }
                count_answer(&answer);
            }
        }
        Ok(())
    }
}
