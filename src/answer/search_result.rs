//! What a search leaves behind, and the one function that makes an [`Answer`] of it.

use super::anchors::Anchors;
use super::field::Distances;
use super::postprocess::straightening::Terrain;
use super::postprocess::{self, taut};
use super::stamps::Stamps;
use crate::grid::slabs::Slabs;
use crate::pool::Pool;
use crate::{Algorithm, Answer, Cell, EngineKind, Error, Flood, Measure, Outcome, Query, Route, Step};

/// The [number](Step::number) of the step by which a search for costs entered each cell.
pub(crate) type Steps = Slabs<u8>;

/// The raw result of any search.
pub(crate) struct SearchResult {
    pub algorithm: Algorithm,
    pub measure: Measure,
    pub distance: Option<f64>,
    /// At any angle, the chain of [`Query::for_chain`], which has no distance until it is pulled taut.
    pub route: Option<Route>,
    pub flood: Option<Flood>,
    pub field: Option<Box<(Distances, Option<Steps>)>>,
    /// See [`Answer::exit_distances`].
    pub exit_distances: Vec<(Cell, f64)>,
}

/// What a search over slabs has found.
pub(crate) struct SlabResults {
    /// The nearest exit.
    pub escape: Option<(Cell, f64)>,
    pub exit_distances: Vec<(Cell, f64)>,
    /// For a flood.
    pub costs: Option<(Slabs<f32>, Flood)>,
    /// If the query [needs them](Query::needs_steps).
    pub steps: Option<Steps>,
}

impl SearchResult {
    #[inline]
    pub fn from_minutes(minutes: Option<u64>) -> Self {
        let distance = minutes.map(|minutes| minutes as f64);
        Self { algorithm: Algorithm::Wavefronts, measure: Measure::Minutes, ..Self::from_cost(distance) }
    }

    #[inline]
    pub fn from_cost(distance: Option<f64>) -> Self {
        let (route, flood, field, exit_distances) = Default::default();
        Self {
            algorithm: Algorithm::Buckets,
            measure: Measure::Cost,
            distance,
            route,
            flood,
            field,
            exit_distances,
        }
    }

    pub fn from_chain(route: Option<Route>) -> Self {
        Self { algorithm: Algorithm::ThetaStar, route, ..Self::from_cost(None) }
    }

    pub fn from_slabs(query: &Query, slabs: SlabResults) -> Result<Self, Error> {
        let SlabResults { escape, exit_distances, costs, steps } = slabs;
        let mut result = Self { exit_distances, ..Self::from_cost(escape.map(|(_, cost)| cost)) };
        if let (Some((exit, _)), Some(steps), true) = (escape, &steps, query.wants.route) {
            let step_into = |cell: Cell| Step::numbered(steps.get(cell).min(26).into());
            result.route = Some(Route::follow_back(query.grid().shape(), exit, step_into)?);
        }
        let Some((costs, flood)) = costs else { return Ok(result) };
        let steps = steps.filter(|_| query.wants.directions || query.labels.is_some());
        let field = query.wants.field.then(|| (Distances::Costs(costs), steps).into());
        Ok(Self { flood: Some(flood), field, ..result })
    }

    pub fn from_anchors(query: &Query, anchors: Anchors) -> Result<Self, Error> {
        let chain = anchors.nearest_of(query.exits()).map(|exit| anchors.route_to(exit)).transpose()?;
        let flood = query.wants.flood.then(|| anchors.flood());
        let field = query.wants.field.then(|| (Distances::Legs(anchors), None).into());
        Ok(Self { flood, field, ..Self::from_chain(chain) })
    }

    /// Reads the minutes and the route off a finished field.
    pub fn from_stamps(query: &Query, flood: Flood, stamps: Stamps) -> Result<Self, Error> {
        let nearest = query.exits().filter_map(|exit| Some((stamps.minutes(exit)?, exit))).min();
        let route =
            nearest.filter(|_| query.wants.route).map(|(_, exit)| stamps.route_to(exit)).transpose()?;
        let exits = query.exits().take_while(|_| query.wants.exit_distances);
        let exit_distances = exits.filter_map(|exit| Some((exit, stamps.minutes(exit)? as f64))).collect();
        let field = query.wants.field.then(|| (Distances::Minutes(stamps, None), None).into());
        let result = Self::from_minutes(nearest.map(|(minutes, _)| minutes));
        Ok(Self { route, flood: Some(flood), field, exit_distances, ..result })
    }

    /// The result for `query`, which ends at the nearest of `cells`, from the field of another query's `answer`.
    pub fn from_field(
        answer: &Answer,
        query: &Query,
        cells: impl Iterator<Item = Cell>,
    ) -> Result<Self, Error> {
        let nearest = answer.field().and_then(|field| field.nearest_of(cells));
        let needs_route = query.wants.route || query.is_at_any_angle();
        let route =
            nearest.filter(|_| needs_route).map(|cell| answer.trace_route(cell)).transpose()?.flatten();
        Ok(Self {
            measure: answer.measure,
            route,
            ..Self::from_cost(nearest.and_then(|cell| answer.distance_to(cell)))
        })
    }

    pub fn with_algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Applies what all searches have in common: the limit, the unit, and the last touches to routes and fields.
    #[inline]
    pub fn into_answer(mut self, engine: EngineKind, query: &Query, pool: &Pool) -> Result<Answer, Error> {
        let is_in_minutes = self.measure == Measure::Minutes;
        if is_in_minutes
            && query.has_limit()
            && self.distance.is_some_and(|it| it as u64 > query.last_minute())
        {
            (self.distance, self.route) = (None, None);
        }
        if let Some(costs) = &query.costs {
            if let Some(unit) = costs.cost_of_a_minute.filter(|_| is_in_minutes) {
                self.convert_minutes(unit);
            }
            if query.is_at_any_angle() {
                let pulled = self.route.map(|chain| taut::pull(query, &costs.rules, &chain)).transpose()?;
                (self.route, self.distance) =
                    pulled.filter(|&(_, cost)| cost <= query.greatest_cost()).unzip();
                self.route =
                    if query.is_searched_backward() { self.route.map(Route::reversed) } else { self.route };
            }
            if let Some(route) = &mut self.route {
                let terrain = Terrain { grid: query.grid(), costs };
                terrain.shorten_free_stretches(route)?;
                terrain.finish(route)?;
            }
        }
        let cells =
            self.field.map(|field| postprocess::trace_field(field.0, field.1, query, pool)).transpose()?;
        Ok(Answer {
            engine,
            reason_for_cpu: None,
            algorithm: self.algorithm,
            measure: self.measure,
            outcome_without_escape: Outcome::without_escape(query),
            has_limit: query.has_limit(),
            distance: self.distance,
            route: self.route.map(Box::new),
            hides_route: !query.wants.route,
            flood: self.flood.filter(|_| !query.wants.exit_distances),
            exit_distances: self.exit_distances.into(),
            cells: cells.filter(|_| query.wants.field),
        })
    }

    fn convert_minutes(&mut self, unit: f64) {
        self.measure = Measure::Cost;
        let farthest = self.flood.as_mut().map(|flood| &mut flood.farthest);
        self.distance.iter_mut().chain(farthest).for_each(|minutes| *minutes *= unit);
        if let Some((Distances::Minutes(_, cost_of_a_minute), _)) = self.field.as_deref_mut() {
            *cost_of_a_minute = Some(unit);
        }
    }
}
