//! Gives the cells of a plateau, where moves are free, the directions with the fewest moves off it.
//!
//! A search may cross a plateau in any order, so its steps can wander. A cell is *flat* if its direction leads to
//! a cell of the same cost. A breadth-first search from the other cells gives each flat one a new direction, along
//! a free move or the one that it had. Flat cells that it does not come to have led each other in a circle.

use crate::grid::slabs::Slabs;
use crate::rules::Rules;
use crate::rules::move_cost::cost_of_move;
use crate::{Cell, Directions, Error, Grid, Step, memory};

/// Added to the direction of a flat cell that has not been come to yet.
const FLAT: u8 = 32;

fn is_flat(value: u8) -> bool {
    (FLAT..2 * FLAT).contains(&value)
}

pub(super) fn shorten(
    directions: &mut Directions,
    grid: &Grid,
    rules: &Rules,
    costs: &Slabs<f32>,
) -> Result<(), Error> {
    let shape = grid.shape();
    for (index, cell) in shape.cells().enumerate() {
        let Some(step) = directions.step(cell) else { continue };
        let before = step.within(shape, cell).ok_or_else(|| Error::no_way_back(cell))?;
        if costs.get(before) == costs.get(cell) {
            directions.values[index] += FLAT;
        }
    }

    let values = &mut directions.values[..];
    // Straight moves come first, and so win a tie.
    let mut steps: Vec<Step> = rules.steps(shape).collect();
    steps.sort_by_key(|step| step.axes().count_ones());
    // The direction that a flat cell can take now: one to a cell that has its own for good.
    let way_off = |values: &[u8], cell: Cell| {
        steps.iter().copied().find(|&step| {
            let Some(before) =
                step.within(shape, cell).filter(|&before| values[shape.index_of(before)] < FLAT)
            else {
                return false;
            };
            let is_free =
                || costs.get(before) == costs.get(cell) && cost_of_move(grid, rules, cell, step) == Some(0.0);
            usize::from(values[shape.index_of(cell)] % FLAT) == step.number() || is_free()
        })
    };
    let mut candidates = Vec::new();
    for index in (0..values.len()).filter(|&index| is_flat(values[index])) {
        memory::push(&mut candidates, index)?;
    }
    let mut front = Vec::new();
    while !candidates.is_empty() {
        for index in candidates.drain(..) {
            way_off(values, shape.cell_at(index))
                .map_or(Ok(()), |step| memory::push(&mut front, (index, step)))?;
            values[index] = FLAT + values[index] % FLAT;
        }
        front.iter().for_each(|&(index, step)| values[index] = step.number() as u8);
        for cell in front.drain(..).map(|(index, _)| shape.cell_at(index)) {
            for next in
                steps.iter().filter_map(|step| step.within(shape, cell)).map(|next| shape.index_of(next))
            {
                if is_flat(values[next]) {
                    // A second FLAT keeps it from being listed again for this front.
                    values[next] += FLAT;
                    memory::push(&mut candidates, next)?;
                }
            }
        }
    }
    match values.iter().position(|&value| is_flat(value)) {
        Some(index) => Err(Error::no_way_back(shape.cell_at(index))),
        None => Ok(()),
    }
}
