//! What each move of a search costs, in plain floats.

use crate::grid::step::{Block, offsets};
use crate::rules::Rules;
use crate::{Image, Shape, Weights};

/// Cells are named by their places in C order.
pub(super) struct Moves<'a> {
    pub allowed: Block,
    pub cuts_corners: bool,
    /// By a step's number. A step that is not allowed has the shortest length, which keeps all sums finite.
    pub lengths: [f64; 27],
    pub shortest: f64,
    /// By a step's number: from a cell to the one that the step reaches.
    pub offsets: [isize; 27],
    pub weights: Option<&'a [f32]>,
    pub least_weight: f64,
    pub greatest_weight: f64,
    pub image: Option<&'a [f32]>,
    pub remainders: Option<&'a [f32]>,
    pub contrast: f64,
}

impl<'a> Moves<'a> {
    /// A cost of 1 counts as `scale`.
    pub fn new(rules: &'a Rules, shape: Shape, scale: f64) -> Self {
        let shortest = rules.length_range(shape)[0] * scale;
        let mut lengths = [shortest; 27];
        for step in rules.steps(shape) {
            lengths[step.number()] = rules.length(step.axes()) * scale;
        }
        let [_, rows, columns] = shape.sides();
        let weights = rules.weight_summary(shape);
        Self {
            allowed: rules.block(shape),
            cuts_corners: rules.cuts_corners,
            lengths,
            shortest,
            offsets: offsets([rows * columns, columns, 1]),
            weights: rules.weights.as_ref().map(Weights::values),
            least_weight: weights.least.min(weights.greatest),
            greatest_weight: weights.greatest,
            image: rules.image.as_ref().map(Image::values),
            remainders: rules.image.as_ref().and_then(Image::remainders),
            contrast: rules.contrast * scale,
        }
    }

    /// Whether there is the step with this number.
    pub fn allows(&self, number: usize) -> bool {
        self.allowed >> number & 1 == 1
    }

    #[inline(always)]
    pub fn weight(&self, cell: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[cell].into())
    }

    /// The cell that the step with this number reaches.
    #[inline(always)]
    pub fn after(&self, cell: usize, number: usize) -> usize {
        cell.wrapping_add_signed(self.offsets[number])
    }

    /// Of the step with this number, between two open cells.
    #[inline(always)]
    pub fn cost(&self, from: usize, number: usize) -> f64 {
        let to = self.after(from, number);
        let mut cost = self.lengths[number];
        if let Some(weights) = self.weights {
            cost *= (f64::from(weights[from]) + f64::from(weights[to])) / 2.0;
        }
        if let Some(image) = self.image {
            let difference = |values: &[f32]| f64::from(values[from]) - f64::from(values[to]);
            cost += self.contrast * (difference(image) + self.remainders.map_or(0.0, difference)).abs();
        }
        cost
    }

    /// No move into or out of the cell costs less.
    #[inline(always)]
    pub fn caliber(&self, cell: usize) -> f64 {
        self.shortest * (self.weight(cell) + self.least_weight) / 2.0
    }
}
