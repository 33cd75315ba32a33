//! Labels in costs: each cell gets that of the start which its directions lead to.
//!
//! Threads go through the cells in order, and follow the directions as far as a cell that has its label. A label does
//! not depend on who works it out, so threads that meet on one route only do some work twice.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::answer::postprocess::predecessors::CELLS_AT_ONCE;
use crate::grid::step;
use crate::pool::Pool;
use crate::{Directions, Error, Labels, Query, memory};

pub(crate) fn by_directions(
    query: &Query,
    labels: &Labels,
    directions: &Directions,
    pool: &Pool,
) -> Result<Labels, Error> {
    let shape = labels.shape();
    let [_, rows, columns] = shape.sides();
    let offsets = step::offsets([rows * columns, columns, 1]);
    let directions = directions.values();
    let mut nearest = Labels::new(shape)?;
    query.starts().for_each(|start| nearest.values[shape.index_of(start)] = labels.label(start));
    let shared: &[AtomicI32] = memory::as_atomics::<_, AtomicI32>(&mut nearest.values);

    let parts = (0..directions.len()).step_by(CELLS_AT_ONCE);
    pool.try_for_each(parts, |first| {
        let mut unlabelled = Vec::new();
        let part = first..directions.len().min(first + CELLS_AT_ONCE);
        for mut cell in part.filter(|&cell| directions[cell] != Directions::UNREACHED) {
            while shared[cell].load(Relaxed) == 0 {
                memory::push(&mut unlabelled, cell)?;
                let before = offsets
                    .get(usize::from(directions[cell]))
                    .map(|&offset| cell.wrapping_add_signed(offset));
                let before =
                    before.filter(|&before| before < shared.len() && unlabelled.len() <= shared.len());
                cell = before.ok_or_else(|| Error::no_way_back(shape.cell_at(cell)))?;
            }
            let label = shared[cell].load(Relaxed);
            unlabelled.drain(..).for_each(|cell| shared[cell].store(label, Relaxed));
        }
        Ok(())
    })?;
    Ok(nearest)
}
