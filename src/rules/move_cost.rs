//! What one move costs, by the definition. The engines' searches have quicker ways of their own.

use super::Rules;
use crate::{Cell, Grid, Metric, Step};

/// What a move costs, or `None` if it is not allowed.
pub(crate) fn cost_of_move(grid: &Grid, rules: &Rules, from: Cell, step: Step) -> Option<f64> {
    let to = step.from(from);
    let corner = |number: usize| {
        let pick = |axis: usize| if number >> axis & 1 == 1 { to } else { from }.coordinates()[axis];
        Cell::new(pick(0), pick(1), pick(2))
    };
    if !rules.allows(step)
        || !grid.is_open(to)
        || !rules.cuts_corners && !(0..8).all(|number| grid.is_open(corner(number)))
    {
        return None;
    }
    let squares =
        step.offsets().into_iter().zip(rules.spacing).map(|(offset, size)| (offset as f64 * size).powi(2));
    let length = if rules.metric == Metric::Steps { 1.0 } else { squares.sum::<f64>().sqrt() };
    let weight =
        |cell: Cell| rules.weights.as_ref().map_or(1.0, |it| it.values()[grid.shape().index_of(cell)].into());
    let value = |cell: Cell| rules.image.as_ref().map_or(0.0, |it| it.value(grid.shape().index_of(cell)));
    Some(length * (weight(from) + weight(to)) / 2.0 + rules.contrast * (value(from) - value(to)).abs())
}

/// Whether some moves may cost nothing.
pub(crate) fn has_free_moves(grid: &Grid, rules: &Rules) -> bool {
    rules.weight_summary(grid.shape()).least == 0.0
}
