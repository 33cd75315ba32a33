//! How a caller sets the rules by which moves cost something else than a minute each.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::pruning::Pruning;
use super::{Connectivity, Metric, Rules};
use crate::{Error, Grid, Image, VoxelSize, Weights};

/// What moves there are, and what each costs: its length times the mean of its two cells' weights.
///
/// Every cost that an engine gives is within one part in 100,000 of the exact one, however long the route. At
/// [any angle](Connectivity::Any) that holds of the length of its legs.
///
/// ```
/// use dungeon_bfs::{Cell, Connectivity, Costs, Cpu, Engine, Grid, Query, Shape};
///
/// let grid = Grid::from_fn(Shape::new(1, 2, 2)?, |_| true)?;
/// let costs = Costs::new().with_connectivity(Connectivity::Corners).with_spacing([1.0, 3.0, 4.0])?;
/// let query = Query::new(&grid).with_costs(&costs)?.with_starts([Cell::new(0, 0, 0)])?;
/// assert_eq!(Cpu::new().solve(&query.with_exits([Cell::new(0, 1, 1)])?)?.distance(), Some(5.0));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Costs {
    rules: Arc<Rules>,
    /// Without one, the grid's own counts.
    has_spacing: bool,
    pruning: Arc<OnceLock<Pruning>>,
    /// Tells rules apart, so that queries know whether they can share a search.
    id: u64,
}

/// Costs on one grid.
#[derive(Debug)]
pub(crate) struct FittedCosts {
    pub given: Costs,
    /// As the engines see them.
    pub rules: Rules,
    /// Set if the costs are minutes in another unit.
    pub cost_of_a_minute: Option<f64>,
    /// Whether the spacing is the grid's voxel size.
    pub has_voxel_size: bool,
}

impl Costs {
    /// Six moves that each cost 1.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(self, change: impl FnOnce(&mut Rules)) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut rules = Arc::unwrap_or_clone(self.rules);
        change(&mut rules);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        Self { rules: Arc::new(rules), has_spacing: self.has_spacing, pruning: Arc::default(), id }
    }

    /// Sets the cells that one move reaches.
    #[must_use]
    pub fn with_connectivity(self, connectivity: Connectivity) -> Self {
        self.with(|rules| rules.connectivity = connectivity)
    }

    /// Sets a cell's size along the levels, rows and columns. It is otherwise the [voxel size](Grid::voxel_size) of
    /// the grid, the weights or the image, and 1 if none has one.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless each is finite and above 0.
    pub fn with_spacing(self, spacing: [f64; 3]) -> Result<Self, Error> {
        let sizes = VoxelSize::new(spacing, None)?.sizes();
        Ok(Self { has_spacing: true, ..self.with(|rules| rules.spacing = sizes) })
    }

    /// Sets how long a move is.
    #[must_use]
    pub fn with_metric(self, metric: Metric) -> Self {
        self.with(|rules| rules.metric = metric)
    }

    /// Lets a diagonal move need every cell of the box that it crosses to be open, not only its two ends.
    #[must_use]
    pub fn without_corner_cutting(self) -> Self {
        self.with(|rules| rules.cuts_corners = false)
    }

    /// The rules of a body, whose moves cut no corners. Its radius may be 0.
    pub(crate) fn with_body(self, has_radius: bool) -> Self {
        self.without_corner_cutting().with(|rules| rules.has_radius = has_radius)
    }

    /// Sets the cells' weights, which are otherwise 1.
    #[must_use]
    pub fn with_weights(self, weights: &Weights) -> Self {
        self.with(|rules| rules.weights = Some(weights.clone()))
    }

    /// Adds `contrast` times the absolute difference of its two cells' values to each move's cost. This is the
    /// geodesic distance of scribble segmentation.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the contrast is finite, and 0 or more.
    pub fn with_image(self, image: &Image, contrast: f64) -> Result<Self, Error> {
        if !(contrast.is_finite() && contrast >= 0.0) {
            return Err(Error::Invalid(format!(
                "a contrast must be finite, and 0 or more, found {contrast}"
            )));
        }
        Ok(self.with(|rules| {
            rules.image = Some(image.clone());
            rules.contrast = contrast;
        }))
    }

    /// The files' voxel size, if lengths are to go by one. The grid is [restricted](Rules::restrict).
    fn voxel_size_on<'a>(&self, grid: &'a Grid) -> Result<Option<&'a VoxelSize>, Error> {
        let Some(size) = grid.voxel_size().filter(|_| !self.has_spacing) else { return Ok(None) };
        size.ensure_usable()?;
        for other in self.rules.get_value_grids().filter_map(|(_, grid)| grid.voxel_size()) {
            other.ensure_usable()?;
            if !other.agrees_with(size, grid.shape()) {
                let cause = "the grid, the weights and the image do not all have the same voxel size";
                size.clone().doubted(cause, true).ensure_usable()?;
            }
        }
        Ok(Some(size))
    }

    /// The grid with the rock that the weights and the image add, and the costs on that.
    pub(crate) fn fitted_to(&self, grid: &Grid) -> Result<(Grid, FittedCosts), Error> {
        let is_plain_length = self.rules.is_uniform() && self.rules.metric == Metric::Euclidean;
        if self.rules.connectivity == Connectivity::Any && !is_plain_length {
            return Err(Error::Invalid(
                "legs at any angle go with no weights, no image and no metric of steps".into(),
            ));
        }
        let grid = self.rules.restrict(grid)?;
        let size = (self.rules.metric == Metric::Euclidean)
            .then(|| self.voxel_size_on(&grid))
            .transpose()?
            .flatten();
        let mut given = match size {
            Some(size) => {
                Self { id: self.id, has_spacing: false, ..self.clone().with_spacing(size.sizes())? }
            }
            None => self.clone(),
        };
        if given.rules.connectivity == Connectivity::Any {
            // No leg passes between rocks that touch, so neither do the moves that stand in for legs.
            given = Self { id: self.id, ..given.without_corner_cutting() };
        }
        let has_voxel_size = size.is_some();
        let rules = given.rules.fitted_to(&grid)?;
        rules.ensure_in_range(grid.shape())?;
        let cost_of_a_minute = rules.cost_of_a_minute(grid.shape());
        Ok((grid, FittedCosts { given, rules, cost_of_a_minute, has_voxel_size }))
    }
}

impl FittedCosts {
    /// The reference reads these, so that a check can find a fault in the fitting.
    pub fn as_given(&self) -> &Rules {
        &self.given.rules
    }

    /// The spacing, if the caller gave one.
    pub fn given_spacing(&self) -> Option<[f64; 3]> {
        self.given.has_spacing.then_some(self.given.rules.spacing)
    }

    pub fn id(&self) -> u64 {
        self.given.id
    }

    /// The order in which A* tries equal ways. It is of use only where the costs [are uniform](Rules::is_uniform).
    pub fn pruning(&self) -> &Pruning {
        // It is worked out with no lock held, which a process that forks meanwhile would inherit.
        self.given.pruning.get().unwrap_or_else(|| {
            let pruning = Pruning::of(&self.rules);
            self.given.pruning.get_or_init(|| pruning)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cpu, Engine, Face, Query, Shape, check};

    #[test]
    fn what_lies_in_rock_has_no_say_and_the_check_finds_a_fault_in_the_fitting() {
        let shape = Shape::new(1, 1, 4).unwrap();
        let grid = Grid::from_fn(shape, |cell| cell.column != 0).unwrap();
        let weights = Weights::from_fn(shape, |cell| [1e9, 1.0, 2.0, f32::NAN][cell.column]).unwrap();
        let query = Query::new(&grid).with_costs(&Costs::new().with_weights(&weights)).unwrap();
        let mut query = query
            .with_starts([crate::Cell::new(0, 0, 1)])
            .unwrap()
            .with_exits([Face::Top])
            .unwrap()
            .with_field();
        let rules = &mut Arc::get_mut(query.costs.as_mut().unwrap()).unwrap().rules;
        let summary = rules.weight_summary(shape);
        assert_eq!((summary.least, summary.greatest, summary.sum, summary.count), (1.0, 2.0, 3.0, 2));

        rules.weights = Some(Weights::from_fn(shape, |_| 1.0).unwrap());
        assert!(matches!(check(&query, &Cpu::new().solve(&query).unwrap()), Err(Error::Disagreement(_))));
    }
}
