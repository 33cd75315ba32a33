//! The one place where batches of queries become answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sharing::{Batch, Tree};
use crate::pool::ONE_THREAD;
use crate::{Algorithm, Answer, Context, Engine, Error, Fallback, Progress, Query, Reason, Reference, Stats};

/// Answers batches of queries on an [`Engine`]. Queries with a start or an exit in common share a search where that
/// is cheaper, and small ones run side by side. It also checks the answers on request, and counts the work.
///
/// ```
/// use dungeon_bfs::{Cell, Cpu, Grid, Query, Shape, Solver};
///
/// let from_a_corner = Query::new(&Grid::from_fn(Shape::new(9, 9, 9)?, |_| true)?).with_starts([Cell::new(0, 0, 0)])?;
/// let queries = (0..9).map(|at| from_a_corner.clone().with_exits([Cell::new(at, at, at)]));
/// let mut solver = Solver::new(Cpu::new()).with_check(true);
/// let answers = solver.solve_many(&queries.collect::<Result<Vec<_>, _>>()?)?;
/// assert_eq!((answers[8].minutes(), solver.counts().checked), (Some(24), 9));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
pub struct Solver<E = Fallback> {
    engine: E,
    context: Context,
    reference: Option<Reference>,
    counts: Counts,
    is_batch: bool,
    /// The shared search of the last call.
    tree: Option<Tree>,
    /// Why the CPU has stepped in, each reason once, and how many of them the caller has taken.
    reasons: Vec<Arc<Reason>>,
    taken_reason_count: usize,
}

/// What a [`Solver`] has answered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// The answers of each search.
    pub methods: BTreeMap<Algorithm, u64>,
    /// The answers that the reference has confirmed.
    pub checked: u64,
    /// The time that took.
    pub checking: Duration,
}

impl<E: Engine> Solver<E> {
    /// A solver that does not check.
    pub fn new(engine: E) -> Self {
        let (context, reference, counts, is_batch, tree, reasons) = Default::default();
        Self { engine, context, reference, counts, is_batch, tree, reasons, taken_reason_count: 0 }
    }

    /// Says whether each answer is held to [`check`](crate::check) before it is handed over.
    #[must_use]
    pub fn with_check(self, checks: bool) -> Self {
        Self { reference: checks.then(Reference::new), ..self }
    }

    /// Declares all queries to be a batch on one grid, however they are split over calls. A [`Fallback`] gives the
    /// CPU those pairs of a batch that share no search.
    #[must_use]
    pub fn with_batch(self, is_batch: bool) -> Self {
        Self { is_batch, ..self }
    }

    /// Reports long searches to `progress`, which can also cancel them.
    #[must_use]
    pub fn with_progress(mut self, progress: &Progress) -> Self {
        self.context.progress = progress.clone();
        self
    }

    /// Answers one query.
    ///
    /// # Errors
    /// As [`Engine::search`], or [`Error::Disagreement`] from the check.
    pub fn solve(&mut self, query: &Query) -> Result<Answer, Error> {
        Ok(self.solve_many(std::slice::from_ref(query))?.remove(0))
    }

    /// The answers to all queries, in order. Several on one grid are a [batch](Solver::with_batch).
    ///
    /// # Errors
    /// As [`Solver::solve`], for the first query that fails.
    pub fn solve_many(&mut self, queries: &[Query]) -> Result<Vec<Answer>, Error> {
        let answers = self.answers(queries);
        answers.solver.context.is_batch |=
            queries.len() > 1 && queries.iter().all(|query| query.grid().id() == queries[0].grid().id());
        answers.collect()
    }

    /// Writes the [field](crate::Field::copy_to) of one query after another into `fields`. The searches run side by
    /// side, on the CPU's cores or in the GPU's dispatches.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless `fields` has the same number of values for each query as its grid has cells, or as
    /// [`Solver::solve_many`].
    pub fn fill_fields(&mut self, queries: &[Query], mut fields: &mut [f32]) -> Result<(), Error> {
        let (value_count, query_count) = (fields.len(), queries.len());
        if let Some(query) =
            queries.iter().find(|it| it.grid().shape().cell_count() as usize * query_count != value_count)
        {
            return Err(Error::Invalid(format!(
                "{value_count} values do not make {query_count} fields of {}",
                query.grid().shape()
            )));
        }
        let queries: Vec<Query> = queries.iter().map(|query| query.clone().with_field()).collect();
        let mut queries = &queries[..];
        while !queries.is_empty() {
            // The check needs the fields in the answers.
            let targets = if self.reference.is_some() { &mut [] } else { &mut *fields };
            let answers = self.engine.search_into(queries, targets, &mut self.context)?;
            for (query, answer) in queries.split_off(..answers.len()).unwrap_or_default().iter().zip(answers)
            {
                let target = fields.split_off_mut(..value_count / query_count).unwrap_or_default();
                self.hand_over(query, answer)?.move_field_to(target, &ONE_THREAD)?;
            }
        }
        Ok(())
    }

    /// One result for each query, in order, each as soon as it is known. So a long batch neither keeps its caller
    /// waiting nor holds all its routes. A shared search is kept for the next call, which may continue the batch.
    pub fn answers<'a>(&'a mut self, queries: &'a [Query]) -> Answers<'a, E> {
        self.context.is_batch = self.is_batch;
        let batch = Batch::new(queries, self.tree.take());
        Answers { solver: self, queries: queries.iter(), batch, ready: Vec::new().into_iter() }
    }

    /// The engine's work so far.
    pub fn stats(&self) -> Stats {
        self.context.stats
    }

    /// The answers so far.
    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// Why the CPU has given answers in the GPU's place. Each call returns the next new reason.
    pub fn take_reason(&mut self) -> Option<Reason> {
        let reason = self.reasons.get(self.taken_reason_count)?;
        self.taken_reason_count += 1;
        Some(Reason::clone(reason))
    }

    /// Gives the engine back.
    #[doc(hidden)]
    pub fn into_engine(self) -> E {
        self.engine
    }

    #[inline]
    fn hand_over(&mut self, query: &Query, answer: Answer) -> Result<Answer, Error> {
        if let Some(reason) = answer.reason_for_cpu.as_ref().filter(|it| !self.reasons.contains(it)) {
            self.reasons.push(reason.clone());
        }
        if let Some(reference) = &mut self.reference {
            let began = Instant::now();
            let progress = &self.context.progress;
            progress.while_checking(|| reference.check(query, &answer, progress))?;
            self.counts.checking += began.elapsed();
            self.counts.checked += 1;
        }
        *self.counts.methods.entry(answer.algorithm()).or_default() += 1;
        Ok(answer)
    }
}

/// See [`Solver::answers`].
pub struct Answers<'a, E> {
    solver: &'a mut Solver<E>,
    queries: std::slice::Iter<'a, Query>,
    batch: Batch<'a>,
    ready: std::vec::IntoIter<Answer>,
}

impl<E: Engine> Answers<'_, E> {
    /// Whether the next answer may have to be searched for, so that this is the time to flush earlier ones.
    #[doc(hidden)]
    pub fn may_wait(&self) -> bool {
        self.ready.len() == 0
    }

    /// See [`Solver::take_reason`].
    pub fn take_reason(&mut self) -> Option<Reason> {
        self.solver.take_reason()
    }
}

impl<E: Engine> Iterator for Answers<'_, E> {
    type Item = Result<Answer, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let query = self.queries.next()?;
        if self.may_wait() {
            match self.batch.next_part(&mut self.solver.engine, &mut self.solver.context) {
                Ok(part) => self.ready = part.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        Some(self.solver.hand_over(query, self.ready.next()?))
    }
}

impl<E> Drop for Answers<'_, E> {
    fn drop(&mut self) {
        self.solver.tree = self.batch.tree.take();
    }
}
