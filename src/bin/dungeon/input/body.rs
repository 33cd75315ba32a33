//! `--radius`, `--border` and `--snap`, as they are applied to each query.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use dungeon_bfs::{Border, Clearance, Cpu, Error, Method, Place, Query, Solver};

use crate::args::{BodyArgs, BorderName, EngineArgs, Radius};
use crate::failure::Failure;

pub struct Body {
    args: BodyArgs,
    threads: NonZeroUsize,
    method: Method,
    /// For the searches that find the widest radius. Only the way itself is left to the run's engine.
    solver: RefCell<Solver<Cpu>>,
}

impl Body {
    /// `None` unless one of the options is given.
    pub fn new(args: BodyArgs, engine: &EngineArgs) -> Option<Self> {
        let solver = Solver::new(engine.search.cpu()).with_check(engine.check).into();
        (args.radius.is_some() || args.snap.is_some()).then(|| Self {
            args,
            threads: engine.search.threads(),
            method: engine.search.method_or(Method::Auto),
            solver,
        })
    }

    /// Applies the snap and a given radius to a query that has no places yet.
    pub fn fit(&self, query: Query) -> Result<Query, Error> {
        let query = query.with_method(self.method).with_snap(self.args.snap.unwrap_or(0.0))?;
        match self.args.radius {
            Some(Radius::Given(radius)) => self.create_clearance(&query).fit(radius),
            Some(Radius::Widest) | None => Ok(query),
        }
    }

    fn create_clearance(&self, query: &Query) -> Clearance {
        let border = if self.args.border == BorderName::Open { Border::Open } else { Border::Closed };
        Clearance::new(query).with_threads(self.threads).with_border(border)
    }

    /// What [`Self::widest`] needs for a grid. `None` unless the widest radius is asked for.
    pub fn clearance(&self, query: &Query) -> Option<Clearance> {
        (self.args.radius == Some(Radius::Widest)).then(|| self.create_clearance(query))
    }

    pub fn widest(&self, clearance: &Clearance, starts: &[Place], exits: &[Place]) -> Result<Query, Failure> {
        if exits.is_empty() {
            return Err(Failure::usage(
                "--radius widest needs an exit; name one with --to, such as --to bottom",
            ));
        }
        Ok(clearance.widest(starts, exits, |query| self.solver.borrow_mut().solve(query))?)
    }
}
