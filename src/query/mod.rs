//! The question put to an engine.

pub(crate) mod body;
pub(crate) mod method;
mod places;
mod snap;

use std::sync::Arc;

use body::Body;
use places::{NamedPlaces, collect_places};

use crate::grid::GridId;
use crate::grid::brick::count_cells;
use crate::grid::cell_set::CellSet;
use crate::rules::costs::FittedCosts;
use crate::rules::tolerance::LIMIT_SLACK;
use crate::{Cell, Connectivity, Costs, Error, Grid, Labels, Method, Place, VoxelSize};

/// A chain may be this many times as long before it is pulled taut: the root of 3, for straight moves along a leg.
const MOST_SLACK_IN_CHAIN: f64 = 1.733;
/// At any angle, up to this many pairs of a start and an exit are searched separately.
const MAX_SEPARATE_PAIRS: u64 = 64;

/// A grid, the starts and exits in it, and what to find out beside the minutes.
///
/// ```
/// use dungeon_bfs::{Cell, Cpu, Engine, Face, Grid, Query, Shape};
///
/// let grid = Grid::from_fn(Shape::new(8, 8, 8)?, |cell| cell.level != 4 || cell.row == 7)?;
/// let query = Query::new(&grid).with_starts([Cell::new(0, 0, 0)])?.with_exits([Face::Bottom])?;
/// assert_eq!(Cpu::new().solve(&query)?.minutes(), Some(14));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Query {
    grid: Grid,
    starts: Option<CellSet>,
    exits: CellSet,
    /// The set may be empty even so, as for a face of solid rock.
    pub(crate) has_exit: bool,
    pub(crate) wants: Wants,
    pub(crate) method: Method,
    pub(crate) costs: Option<Arc<FittedCosts>>,
    /// Infinity for none.
    limit: f64,
    /// The starts' labels, if the nearest is asked for.
    pub(crate) labels: Option<Arc<Labels>>,
    pub(crate) body: Option<Arc<Body>>,
    /// See [`Self::keeps_places`].
    named_places: Option<Arc<NamedPlaces>>,
}

/// What a query asks for beside the minutes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wants {
    pub route: bool,
    pub flood: bool,
    /// Implies `flood`.
    pub field: bool,
    /// Implies `field`.
    pub directions: bool,
    /// Implies `flood`, and excludes all other outputs.
    pub exit_distances: bool,
}

/// Tells a grid with its costs from any other.
pub(crate) type RulesId = (GridId, Option<u64>);

/// What an engine needs to know to choose its search.
#[derive(Clone, Copy)]
pub(crate) enum QueryKind<'a> {
    /// The minutes from one start to one exit, so a search may head for the other end.
    Pair([Cell; 2]),
    /// Minutes between sets of cells, or to every cell.
    Sets,
    /// Moves that differ in cost, or are diagonal.
    Costs(&'a FittedCosts),
    /// Straight legs of any length.
    AnyAngle(&'a FittedCosts),
}

impl Query {
    /// A query on `grid` that has no start and no exit yet.
    pub fn new(grid: &Grid) -> Self {
        Self::from_sets(grid.clone(), None, CellSet::default())
    }

    /// Replaces the starts. The search leaves from all of them at minute 0.
    ///
    /// # Errors
    /// [`Error::Outside`], [`Error::InRock`] or [`Error::NoRoom`] for such a cell, or [`Error::Invalid`] for a volume of another shape.
    pub fn with_starts(mut self, places: impl IntoIterator<Item = impl Into<Place>>) -> Result<Self, Error> {
        let places = places.into_iter().map(Into::into);
        if self.keeps_places() {
            return self.resolve_places([Some(collect_places(places)?), None], false);
        }
        self.starts = Some(CellSet::of_places(&self.grid, places)?);
        self.labels = None;
        Ok(self)
    }

    /// Replaces the exits. The nearest one counts.
    ///
    /// # Errors
    /// [`Error::Outside`], [`Error::InRock`] or [`Error::NoRoom`] for such a cell, or [`Error::Invalid`] for a volume of another shape.
    pub fn with_exits(mut self, places: impl IntoIterator<Item = impl Into<Place>>) -> Result<Self, Error> {
        let mut places = places.into_iter().map(Into::into).peekable();
        if self.keeps_places() {
            let has_labels = self.labels.is_some();
            return self.resolve_places([None, Some(collect_places(places)?)], has_labels);
        }
        self.has_exit = places.peek().is_some();
        self.exits = CellSet::of_places(&self.grid, places)?;
        Ok(self)
    }

    /// Replaces the starts, and asks for the field and for each cell's [nearest](crate::Answer::nearest) start.
    /// A start's label is its value in [`Place::Labels`], or else its place's number among the others, from 1. In
    /// minutes, the lowest label wins a tie. Setting the starts again drops the labels.
    ///
    /// # Errors
    /// As [`Query::with_starts`].
    pub fn with_nearest(self, places: &[Place]) -> Result<Self, Error> {
        if self.keeps_places() {
            let starts = collect_places(places.iter().cloned())?;
            return Ok(self.resolve_places([Some(starts), None], true)?.with_field());
        }
        let labels = Labels::of_places(&self.grid, &places.iter().cloned().map(Some).collect::<Vec<_>>())?;
        Ok(Self { labels: Some(labels), ..self.with_starts(places.iter().cloned())? }.with_field())
    }

    /// Asks for costs in place of minutes. It fits them to the grid, which takes a pass over any weights or image:
    /// for many queries, clone one that has them.
    /// Cells whose weight or image value is not finite become rock, and no value in rock is looked at.
    ///
    /// # Errors
    /// [`Error::Invalid`] for weights or an image of another shape, or with an open cell whose weight is negative
    /// or above every 32-bit float, and for [any angle](Connectivity::Any) with weights, an
    /// image or steps, or after a snap or a radius; [`Error::SpacingNeeded`] for a voxel size that cannot be used; [`Error::Limit`] for costs that such a float could not hold;
    /// [`Error::InRock`] if the only start or the only exit becomes rock; or [`Error::OutOfMemory`].
    pub fn with_costs(mut self, costs: &Costs) -> Result<Self, Error> {
        if self.body.is_some() {
            return Err(Error::Invalid(
                "give the costs before a snap or a radius, which go by their spacing".into(),
            ));
        }
        let (grid, costs) = costs.fitted_to(&self.grid)?;
        if grid.id() != self.grid.id() {
            self.starts.iter_mut().chain([&mut self.exits]).try_for_each(|set| set.keep_open(&grid))?;
        }
        self.grid = grid;
        self.costs = Some(costs.into());
        Ok(self)
    }

    /// Searches no farther than this many minutes, or this cost, which is included. An exit that is not
    /// reached is then [beyond the limit](crate::Outcome::BeyondLimit), and a field holds the cells within.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is negative or NaN.
    pub fn with_limit(mut self, limit: f64) -> Result<Self, Error> {
        if limit.is_nan() || limit < 0.0 {
            return Err(Error::Invalid(format!("a limit must be 0 or more, found {limit}")));
        }
        self.limit = limit;
        Ok(self)
    }

    /// Also asks for a shortest [`Route`](crate::Route). On the CPU that takes two more bits a cell, or in costs a byte.
    #[must_use]
    pub fn with_route(mut self) -> Self {
        self.wants.route = true;
        self
    }

    /// Searches on past the exits until no cell is left, and asks for the [`Flood`](crate::Flood)'s extent.
    #[must_use]
    pub fn with_flood(mut self) -> Self {
        self.wants.flood = true;
        self
    }

    /// Asks for the flood and its [`Field`](crate::Field), at four more bytes a cell.
    #[must_use]
    pub fn with_field(mut self) -> Self {
        self.wants.field = true;
        self.with_flood()
    }

    /// Asks for the field, and for each cell's first move toward the nearest start, at one more byte a cell.
    /// [`Answer::route_to`](crate::Answer::route_to) then gives the route to any cell without another search.
    #[must_use]
    pub fn with_directions(mut self) -> Self {
        self.wants.directions = true;
        self.with_field()
    }

    /// Asks for the distance of each exit cell, from a flood that may stop at the last. It answers many queries.
    pub(crate) fn with_exit_distances(self) -> Self {
        Self { wants: Wants { flood: true, exit_distances: true, ..Wants::default() }, ..self }
    }

    /// Says whether the engine may head for the exit. [`Answer::algorithm`](crate::Answer::algorithm) tells what it did.
    #[must_use]
    pub fn with_method(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    /// The grid to be searched.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The size of a cell that costs are counted in, with the unit if it is the grid's own. Minutes have none.
    pub fn spacing(&self) -> Option<VoxelSize> {
        let costs = self.costs.as_ref()?;
        let own = self.grid.voxel_size().filter(|_| costs.has_voxel_size);
        own.cloned().or_else(|| VoxelSize::new(costs.rules.spacing, None).ok())
    }

    /// The start cells, in no particular order.
    pub fn starts(&self) -> impl Iterator<Item = Cell> {
        self.starts.iter().flat_map(|set| set.cells(*self.grid.layout()))
    }

    /// The exit cells, in no particular order.
    pub fn exits(&self) -> impl Iterator<Item = Cell> {
        self.exits.cells(*self.grid.layout())
    }

    /// Every option is named here, so that a new one cannot slip into a search that does not know it.
    pub(crate) fn kind(&self) -> Result<QueryKind<'_>, Error> {
        // All searches heed the limit, and labels are carried along once a search is over. A body has shaped the grid.
        let Self {
            grid,
            starts: _,
            exits,
            has_exit: _,
            wants,
            method: _,
            costs,
            limit: _,
            labels: _,
            body: _,
            named_places: _,
        } = self;
        let Wants { route: _, flood, field: _, directions, exit_distances: _ } = wants;
        Ok(match (costs, [self.start_set()?, exits].map(|set| set.only_cell(grid.layout()))) {
            _ if self.is_at_any_angle() && *directions => {
                return Err(Error::Invalid(
                    "routes at any angle have no directions; their field gives the route to any cell".into(),
                ));
            }
            (Some(costs), _) if self.is_at_any_angle() => QueryKind::AnyAngle(costs),
            (Some(costs), _) if self.has_uneven_costs() => QueryKind::Costs(costs),
            (_, [Some(start), Some(exit)]) if !flood => QueryKind::Pair([start, exit]),
            _ => QueryKind::Sets,
        })
    }

    /// Whether two queries differ in no more than their places and what they want, so that they could share a search.
    pub(crate) fn searches_like(&self, other: &Self) -> bool {
        // Every option is named here too.
        let Self {
            grid: _,
            costs: _,
            limit,
            method,
            starts: _,
            exits: _,
            has_exit: _,
            wants: _,
            labels: _,
            body: _,
            named_places: _,
        } = self;
        // Bodies that open different faces have different grids.
        self.rules_id() == other.rules_id()
            && *limit == other.limit
            && *method == other.method
            && !(self.has_separate_pairs() || other.has_separate_pairs())
    }

    /// Whether its answer is the least of those of each start with each exit. At any angle, one search from all
    /// starts may find a longer chain than that.
    #[inline]
    pub(crate) fn has_separate_pairs(&self) -> bool {
        let count_pairs = |starts: &CellSet| {
            count_cells(starts.patches()).saturating_mul(count_cells(self.exits.patches()))
        };
        self.is_at_any_angle()
            && (2..=MAX_SEPARATE_PAIRS).contains(&self.starts.as_ref().map_or(0, count_pairs))
    }

    /// The same query with no exit cell, and so with the outcome of one whose exits are not reached.
    pub(crate) fn without_exit_cells(&self) -> Self {
        Self { exits: CellSet::default(), ..self.clone() }
    }

    pub(crate) fn rules_id(&self) -> RulesId {
        (self.grid.id(), self.costs.as_ref().map(|costs| costs.id()))
    }

    /// Whether it is searched from its exits. At any angle the chain that is found depends on the direction, so each
    /// pair of places has one, whichever of them is the start.
    pub(crate) fn is_searched_backward(&self) -> bool {
        let Some(starts) = self.starts.as_ref().filter(|_| self.method != Method::Wavefronts) else {
            return false;
        };
        let is_set = |set: &CellSet| set.only_cell(self.grid.layout()).is_none();
        (is_set(&self.exits), self.exits.patches()) < (is_set(starts), starts.patches())
    }

    /// At any angle, the query for the chain of legs that is then pulled taut to answer this one.
    pub(crate) fn for_chain(&self) -> Self {
        let mut ends = [self.starts.clone().unwrap_or_default(), self.exits.clone()];
        ends.rotate_left(self.is_searched_backward().into());
        let [starts, exits] = ends;
        Self { starts: Some(starts), exits, limit: self.searched_limit(), ..self.rules_only() }
    }

    /// How far a search has to go to find every answer that is within the limit.
    pub(crate) fn searched_limit(&self) -> f64 {
        if self.is_at_any_angle() { self.limit * MOST_SLACK_IN_CHAIN } else { self.limit }
    }

    /// One with the same grid, costs and method, and nothing else.
    pub(crate) fn rules_only(&self) -> Self {
        Self { costs: self.costs.clone(), method: self.method, ..Self::new(&self.grid) }
    }

    /// One for the minutes between the same places.
    pub(crate) fn ends_only(&self) -> Self {
        Self::from_sets(self.grid.clone(), self.starts.clone(), self.exits.clone())
    }

    pub(crate) fn is_at_any_angle(&self) -> bool {
        self.costs.as_ref().is_some_and(|costs| costs.rules.connectivity == Connectivity::Any)
    }

    /// Whether its [kind](Self::kind) is costs, or any angle.
    pub(crate) fn has_uneven_costs(&self) -> bool {
        self.costs.as_ref().is_some_and(|costs| costs.cost_of_a_minute.is_none())
    }

    /// Whether a search for costs has to keep the step by which it enters each cell.
    pub(crate) fn needs_steps(&self) -> bool {
        self.wants.route || self.wants.directions || self.labels.is_some()
    }

    pub(crate) fn limit(&self) -> f64 {
        self.limit
    }

    pub(crate) fn has_limit(&self) -> bool {
        self.limit.is_finite()
    }

    /// The last minute within the limit.
    pub(crate) fn last_minute(&self) -> u64 {
        let Some(unit) = self.costs.as_ref().and_then(|costs| costs.cost_of_a_minute) else {
            return self.limit as u64;
        };
        let minutes = self.limit / unit;
        // The slack never lets in a whole minute more.
        (minutes + (minutes * LIMIT_SLACK).min(0.25)) as u64
    }

    /// The greatest cost within the limit.
    pub(crate) fn greatest_cost(&self) -> f64 {
        self.limit * (1.0 + LIMIT_SLACK)
    }

    #[inline]
    pub(crate) fn from_sets(grid: Grid, starts: Option<CellSet>, exits: CellSet) -> Self {
        let has_exit = !exits.patches().is_empty();
        let wants = Wants::default();
        Self {
            grid,
            starts,
            exits,
            has_exit,
            wants,
            method: Method::Auto,
            costs: None,
            limit: f64::INFINITY,
            labels: None,
            body: None,
            named_places: None,
        }
    }

    /// The set may be empty, as for a face of solid rock; a start that was never given is an error.
    pub(crate) fn start_set(&self) -> Result<&CellSet, Error> {
        self.starts.as_ref().ok_or(Error::NoStart)
    }

    pub(crate) fn exit_set(&self) -> &CellSet {
        &self.exits
    }
}
