//! Which moves there are, how long they are, and what follows from that for a grid.

pub(crate) mod costs;
mod ground;
pub(crate) mod image;
pub(crate) mod move_cost;
pub(crate) mod pruning;
pub(crate) mod tolerance;
pub(crate) mod weights;

use weights::Summary;

use crate::grid::step::{Block, Step};
use crate::{Error, Grid, Image, Shape, Weights};

/// The least that a move may cost, unless it is free. Fields are 32-bit floats, which have few digits below it.
const LEAST_COST: f64 = 1e-30;
/// A greater weight never counts as 0. If its move costs too little, the spacing is at fault.
const GREATEST_NEGLIGIBLE_WEIGHT: f64 = 1e-12;

/// The cells that one move reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// The 6 that share a face; 4 in a 2D grid.
    #[default]
    Faces,
    /// The 18 that share a face or an edge; 8 in a 2D grid.
    Edges,
    /// All 26 around it; 8 in a 2D grid.
    Corners,
    /// Any that it sees: a route is a chain of straight legs between cells' centres. A leg may touch rock, but neither
    /// enters it nor passes between rocks that touch, so legs connect just the cells that six moves do.
    ///
    /// A cost is the length of such a chain. If the start sees the exit, it is the straight line. Otherwise the
    /// chain is pulled taut, and very near the shortest. A field's own chains are not pulled. Only the CPU searches so.
    Any,
}

/// How long a move is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The straight distance between the two cells' centres.
    #[default]
    Euclidean,
    /// Every move has length 1.
    Steps,
}

/// As a caller gave them, or [fitted](Rules::fitted_to) to a grid.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub connectivity: Connectivity,
    pub spacing: [f64; 3],
    pub metric: Metric,
    pub cuts_corners: bool,
    /// Whether the open cells are those with room for a body, which narrows what a leg may pass.
    pub has_radius: bool,
    pub weights: Option<Weights>,
    pub image: Option<Image>,
    /// What a difference of 1 in the image adds to a move's cost.
    pub contrast: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            connectivity: Connectivity::Faces,
            spacing: [1.0; 3],
            metric: Metric::Euclidean,
            cuts_corners: true,
            has_radius: false,
            weights: None,
            image: None,
            contrast: 0.0,
        }
    }
}

impl Rules {
    /// The length of a move along these [axes](Step::axes), whether or not it is allowed.
    pub fn length(&self, axes: usize) -> f64 {
        let sizes = (0..3).filter(|axis| axes & 4 >> axis != 0).map(|axis| self.spacing[axis]);
        match (self.connectivity, self.metric) {
            (Connectivity::Faces, Metric::Euclidean) => sizes.sum(),
            (Connectivity::Faces, Metric::Steps) => sizes.count() as f64,
            (_, Metric::Euclidean) => sizes.fold(0.0, f64::hypot),
            (_, Metric::Steps) => sizes.count().min(1) as f64,
        }
    }

    /// Along which one move may go.
    pub fn most_axes(&self) -> u32 {
        match self.connectivity {
            Connectivity::Faces => 1,
            Connectivity::Edges => 2,
            Connectivity::Corners | Connectivity::Any => 3,
        }
    }

    pub fn allows(&self, step: Step) -> bool {
        step.axes().count_ones() <= self.most_axes()
    }

    /// The moves that a grid of this shape has room for.
    pub fn steps(&self, shape: Shape) -> impl Iterator<Item = Step> + Clone {
        let long_axes = shape.sides().iter().fold(0, |axes, &side| 2 * axes + usize::from(side > 1));
        Step::all().filter(move |&step| self.allows(step) && step.axes() & !long_axes == 0)
    }

    /// [`Self::steps`], with a bit for each.
    pub fn block(&self, shape: Shape) -> Block {
        self.steps(shape).map(|step| 1 << step.number()).sum()
    }

    /// The shortest and the longest move. A grid of one cell has none, and gets 1.
    pub fn length_range(&self, shape: Shape) -> [f64; 2] {
        let lengths = self
            .steps(shape)
            .filter(|step| step.number() > Step::STAY.number())
            .map(|step| self.length(step.axes()));
        lengths.map(|length| [length; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([1.0; 2])
    }

    pub fn weight_summary(&self, shape: Shape) -> Summary {
        let count = shape.cell_count();
        let of_ones = Summary { least: 1.0, least_positive: 1.0, greatest: 1.0, sum: count as f64, count };
        self.weights.as_ref().map_or(of_ones, Weights::summary)
    }

    /// The cheapest move that is not free, or some cost if all are.
    pub fn least_positive_cost(&self, shape: Shape) -> f64 {
        let Summary { least, least_positive, .. } = self.weight_summary(shape);
        let weight = if least_positive.is_finite() { least.midpoint(least_positive) } else { 1.0 };
        // Between cells of weight 0, a move costs only what the image adds.
        let by_image = self.image.as_ref().filter(|_| least == 0.0 && self.contrast > 0.0);
        let by_image = by_image.map_or(f64::INFINITY, |image| self.contrast * image.least_difference());
        (self.length_range(shape)[0] * weight).min(by_image)
    }

    /// The most that the image adds to one move.
    pub fn greatest_image_cost(&self) -> f64 {
        self.image.as_ref().map_or(0.0, |image| self.contrast * image.range())
    }

    /// Whether a move's cost depends only on its direction.
    pub fn is_uniform(&self) -> bool {
        self.weights.is_none() && self.image.is_none()
    }

    /// A scale for counting costs in whole numbers: at least `least`, and otherwise about as great as `most`
    /// allows. The shortest move becomes a power of two, so that round costs stay round.
    pub fn whole_scale(&self, shape: Shape, least: f64, most: f64) -> f64 {
        let shortest = self.length_range(shape)[0];
        (most * shortest).log2().floor().max((least * shortest).log2().ceil()).exp2() / shortest
    }

    /// No route costs more, since it has no cell twice.
    pub fn greatest_total(&self, shape: Shape) -> f64 {
        let weights = self.weight_summary(shape);
        self.length_range(shape)[1] * weights.sum + self.greatest_image_cost() * weights.count as f64
    }

    /// What every move costs, if they are the six straight ones and all cost the same.
    pub fn cost_of_a_minute(&self, shape: Shape) -> Option<f64> {
        let [shortest, longest] = self.length_range(shape);
        let is_straight = self.steps(shape).all(|step| step.axes().is_power_of_two());
        let has_legs = self.connectivity == Connectivity::Any;
        (self.is_uniform() && is_straight && !has_legs && shortest == longest).then_some(shortest)
    }

    /// The grids of the weights and the image, each with its name in messages.
    fn get_value_grids(&self) -> impl Iterator<Item = (&'static str, &Grid)> {
        let weights = self.weights.iter().map(|weights| ("the weights", weights.grid()));
        weights.chain(self.image.iter().map(|image| ("the image's cells", image.grid())))
    }

    /// The grid with the rock that the weights and the image add.
    pub fn restrict(&self, grid: &Grid) -> Result<Grid, Error> {
        self.get_value_grids().try_fold(grid.clone(), |grid, (name, value_grid)| {
            value_grid.ensure_lines_up(name, &grid)?;
            ground::restricted(&grid, value_grid)
        })
    }

    /// The rules as engines see them in a [restricted](Self::restrict) grid. What lies in rock has no say in
    /// them, and what is too small to hold is 0.
    pub fn fitted_to(&self, grid: &Grid) -> Result<Self, Error> {
        let mut rules = self.clone();
        let [shortest, _] = self.length_range(grid.shape());
        if let Some(weights) = &self.weights {
            let least_mean = (LEAST_COST / shortest).min(GREATEST_NEGLIGIBLE_WEIGHT);
            rules.weights = Some(weights.fitted_to(grid, least_mean)?);
        }
        if let Some(image) = &self.image {
            let weights = rules.weight_summary(grid.shape());
            let moves = image::Moves {
                cheapest: shortest * weights.least,
                usual: shortest * weights.sum / weights.count as f64,
            };
            let (image, contrast) = image.fitted_to(grid, self.contrast, moves)?;
            rules.image = Some(image);
            rules.contrast = contrast;
        }
        Ok(rules)
    }

    /// Refuses rules under which a cost might not fit a 32-bit float.
    pub fn ensure_in_range(&self, shape: Shape) -> Result<(), Error> {
        let remedy = if self.image.is_some() { "the weights, the contrast" } else { "the weights" };
        if self.greatest_total(shape) > f32::MAX.into() {
            Err(Error::Limit(format!(
                "a route's total could overflow a 32-bit float; scale {remedy} or the spacing down, and mark rock with infinity"
            )))
        } else if self.least_positive_cost(shape) < LEAST_COST {
            Err(Error::Limit(format!(
                "a move could cost more than 0 but less than {LEAST_COST:e}; scale the spacing up"
            )))
        } else {
            Ok(())
        }
    }
}
