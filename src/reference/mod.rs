//! The plain searches, one cell at a time. They share no search code with the other engines.

mod breadth_first;
mod check;
mod check_clearance;
mod check_directions;
mod check_legs;
mod dijkstra;

use std::time::Instant;

use breadth_first::OpenCells;
pub use check::check;

use crate::pool::ONE_THREAD;
use crate::{Algorithm, Answer, Context, Engine, EngineKind, Error, Query};

/// The textbook breadth-first search, and for costs Dijkstra's in 64 bits: plain enough to trust.
/// It backs [`check()`]. Its queries never share a search, not even in a [`Solver`](crate::Solver).
#[derive(Debug, Default)]
pub struct Reference {
    /// Of the last grid, for the next query on it.
    open: Option<OpenCells>,
}

impl Reference {
    /// A new reference engine.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Engine for Reference {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        let Some(query) = queries.first() else { return Ok(Vec::new()) };
        query.start_set()?;
        let began = Instant::now();
        let result = match &query.costs {
            Some(_) if query.is_at_any_angle() => {
                return Err(Error::Limit(
                    "the reference checks legs at any angle, but does not search for them".into(),
                ));
            }
            Some(costs) => {
                dijkstra::answer(query, costs.as_given(), context)?.with_algorithm(Algorithm::Dijkstra)
            }
            None => self.answer_in_minutes(query, context)?,
        };
        context.stats.searching += began.elapsed();
        Ok(vec![result.into_answer(EngineKind::Reference, query, &ONE_THREAD)?])
    }
}
