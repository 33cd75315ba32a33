//! What an engine found.

pub(crate) mod anchors;
pub(crate) mod directions;
pub(crate) mod field;
mod postprocess;
pub(crate) mod provenance;
pub(crate) mod rounded;
pub(crate) mod route;
pub(crate) mod search_result;
pub(crate) mod stamps;

use std::fmt;
use std::sync::Arc;

use field::Distances;
use postprocess::straightening::Terrain;
use rounded::Rounded;

use crate::pool::Pool;
use crate::rules::costs::FittedCosts;
use crate::{
    Algorithm, Cell, Directions, EngineKind, Error, Field, Flood, Grid, Labels, Query, Reason, Route, Step,
};

/// The result of a search that ran to its end, in minutes or in costs.
///
/// It displays as the judge's line, `Escaped in 11 minute(s).` or `Trapped!`, or else as
/// `Escaped at a cost of 94.58554.` or `Not within the limit.`
///
/// ```
/// use dungeon_bfs::{Cell, Costs, Cpu, Engine, Reader};
///
/// let in_minutes = Reader::new(&b"1 2 2\nS.\n.E\n"[..]).next().expect("one dungeon")?.with_route().with_field();
/// let in_costs = in_minutes.clone().with_costs(&Costs::new().with_spacing([1.0, 3.0, 4.0])?)?;
/// for (query, distance, to_the_east) in [(in_minutes, 2.0, 1.0), (in_costs, 7.0, 4.0)] {
///     let answer = Cpu::new().solve(&query)?;
///     assert_eq!(answer.distance().map(f64::round), Some(distance));
///     assert_eq!(answer.route().map(|route| route.cells().count()), Some(3));
///     assert_eq!(answer.distance_to(Cell::new(0, 0, 1)).map(f64::round), Some(to_the_east));
/// }
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Debug)]
pub struct Answer {
    pub(crate) engine: EngineKind,
    pub(crate) reason_for_cpu: Option<Arc<Reason>>,
    algorithm: Algorithm,
    measure: Measure,
    outcome_without_escape: Outcome,
    has_limit: bool,
    pub(crate) distance: Option<f64>,
    /// It is boxed, as a file may have millions of answers without one.
    pub(crate) route: Option<Box<Route>>,
    /// At any angle there is a route even if none was asked for, so that a check can walk it.
    hides_route: bool,
    pub(crate) flood: Option<Flood>,
    /// The exits that are reached, with their minutes or costs, if the query [asks](Query::with_exit_distances).
    pub(crate) exit_distances: Box<[(Cell, f64)]>,
    pub(crate) cells: Option<Box<PerCell>>,
}

/// What an answer has for every cell.
#[derive(Debug)]
pub(crate) struct PerCell {
    pub field: Field,
    pub nearest: Option<Labels>,
    pub directions: Option<Directions>,
    /// What [`Answer::route_to`] needs to finish a route.
    terrain: Option<(Grid, Arc<FittedCosts>)>,
}

/// What a query's distances count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Six straight moves of a minute each. Distances are whole numbers, and exact.
    Minutes,
    /// What the query's [`Costs`](crate::Costs) say.
    Cost,
}

impl Measure {
    /// Such as `in 3 minute(s)` or `at a cost of 2.414214`.
    #[doc(hidden)]
    pub fn phrase(self, distance: f64) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Minutes => write!(f, "in {} minute(s)", distance as u64),
            Self::Cost => write!(f, "at a cost of {}", Rounded(distance)),
        })
    }
}

/// How a search ended. It displays as `escaped`, `trapped`, `beyond-limit` or `no-exit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// An exit was reached.
    Escaped,
    /// No route exists.
    Trapped,
    /// No route lies within the [limit](crate::Query::with_limit).
    BeyondLimit,
    /// The query was given no exit.
    NoExit,
}

impl Outcome {
    /// What it means if the query's search reaches no exit.
    pub(crate) fn without_escape(query: &Query) -> Self {
        match (query.has_exit, query.has_limit()) {
            (false, _) => Self::NoExit,
            (true, true) => Self::BeyondLimit,
            (true, false) => Self::Trapped,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Escaped => "escaped",
            Self::Trapped => "trapped",
            Self::BeyondLimit => "beyond-limit",
            Self::NoExit => "no-exit",
        })
    }
}

impl Answer {
    /// The minutes or the cost from the nearest start to the nearest exit; `None` if no exit was reached.
    pub fn distance(&self) -> Option<f64> {
        self.distance
    }

    /// The distance as the judge's problem asks for it. It is also `None` if the query has costs.
    pub fn minutes(&self) -> Option<u64> {
        self.distance.filter(|_| self.measure == Measure::Minutes).map(|minutes| minutes as u64)
    }

    /// What its distances count.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// How the search ended.
    pub fn outcome(&self) -> Outcome {
        if self.distance.is_some() { Outcome::Escaped } else { self.outcome_without_escape }
    }

    /// A shortest route, if the query [asked for it](crate::Query::with_route) and one exists.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_deref().filter(|_| !self.hides_route)
    }

    /// How far the starts reach, if the query [asked for it](crate::Query::with_flood).
    pub fn flood(&self) -> Option<Flood> {
        self.flood
    }

    /// The distance to every cell, if the query [asked for it](crate::Query::with_field).
    pub fn field(&self) -> Option<&Field> {
        Some(&self.cells.as_ref()?.field)
    }

    /// Each cell's nearest start, if the query [asked for it](crate::Query::with_nearest). Unreached cells have 0.
    pub fn nearest(&self) -> Option<&Labels> {
        self.cells.as_ref()?.nearest.as_ref()
    }

    /// Each cell's first move toward the nearest start, if the query [asked for it](crate::Query::with_directions).
    pub fn directions(&self) -> Option<&Directions> {
        self.cells.as_ref()?.directions.as_ref()
    }

    /// The field's distance to any cell. It is `None` without a field, and for a cell that is rock, unreached or outside.
    #[inline]
    pub fn distance_to(&self, cell: Cell) -> Option<f64> {
        self.field()?.distance(cell)
    }

    /// A shortest route from the nearest start to any cell, in the time of its length. It is `None` for a cell that
    /// is rock, unreached or outside. At any angle it is the field's own chain, which is not pulled taut.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the query asked for [directions](crate::Query::with_directions) or for a field of
    /// minutes or at any angle, or [`Error::OutOfMemory`].
    pub fn route_to(&self, cell: Cell) -> Result<Option<Route>, Error> {
        let mut route = self.trace_route(cell)?;
        if let Some((route, (grid, costs))) =
            route.as_mut().zip(self.cells.as_ref().and_then(|it| it.terrain.as_ref()))
        {
            Terrain { grid, costs }.finish(route)?;
        }
        Ok(route)
    }

    /// Returns the route as the search has left it.
    fn trace_route(&self, cell: Cell) -> Result<Option<Route>, Error> {
        let no_tree = || Error::Invalid("a route to any cell needs a query with directions".into());
        let cells = self.cells.as_ref().ok_or_else(no_tree)?;
        let route = match (&cells.directions, &cells.field.0) {
            (None, Distances::Costs(_)) => return Err(no_tree()),
            _ if self.distance_to(cell).is_none() => return Ok(None),
            (None, Distances::Minutes(stamps, _)) => stamps.route_to(cell)?,
            (None, Distances::Legs(anchors)) => anchors.route_to(cell)?,
            (Some(directions), _) => {
                let step_into = |cell: Cell| directions.step(cell).map_or(Step::STAY, Step::opposite);
                Route::follow_back(directions.shape(), cell, step_into)?
            }
        };
        Ok(Some(route))
    }

    /// Looks through the field for the first of the farthest cells in C order.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn farthest_cell(&self) -> Result<Option<Cell>, Error> {
        self.field().zip(self.flood).map_or(Ok(None), |(field, flood)| field.first_cell_at(flood.farthest))
    }

    /// The engine that did the search.
    pub fn engine(&self) -> EngineKind {
        self.engine
    }

    /// Why the CPU did it, if the GPU was asked for.
    pub fn reason_for_cpu(&self) -> Option<&Reason> {
        self.reason_for_cpu.as_deref()
    }

    /// The search that gave this answer.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// Copies its field, if it has one, into `target`, and frees it.
    pub(crate) fn move_field_to(&mut self, target: &mut [f32], pool: &Pool) -> Result<(), Error> {
        let Some(cells) = self.cells.take() else { return Ok(()) };
        let Distances::Costs(costs) = &cells.field.0 else { return cells.field.copy_to(target) };
        let [_, rows, columns] = costs.cut.shape.sides();
        pool.try_for_each(target.chunks_mut(rows * columns).enumerate(), |(level, plane)| {
            plane
                .chunks_mut(columns)
                .enumerate()
                .for_each(|(row, values)| costs.copy_row(level, row, values));
            Ok(())
        })
    }

    /// About the memory that its route and field take.
    pub(crate) fn held_bytes(&self) -> usize {
        let field = |field: &Field| {
            field.shape().cell_count() as usize * if field.anchors().is_some() { 12 } else { 4 }
        };
        self.route.as_deref().map_or(0, Route::held_bytes) + self.field().map_or(0, field)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.distance {
            // The judge's line is written in one go, as a file may need millions.
            Some(minutes) if self.measure == Measure::Minutes => {
                write!(f, "Escaped in {} minute(s).", minutes as u64)
            }
            Some(cost) => write!(f, "Escaped {}.", self.measure.phrase(cost)),
            None if self.has_limit => f.write_str("Not within the limit."),
            None => f.write_str("Trapped!"),
        }
    }
}
