//! What weights and images share: each makes rock of some cells, and neither is looked at in rock.

use crate::grid::brick::EDGE;
use crate::{Cell, Error, Grid};

/// Values that are looked at in one go. They fit the first-level cache, and are whole bricks of a row.
pub(super) const BLOCK: usize = 1 << 12;

/// The grid with the rock of `ground` added, and its voxel size if the grid has none. One that gains neither stays the same grid, so that a GPU does not
/// upload it again.
pub(super) fn restricted(grid: &Grid, ground: &Grid) -> Result<Grid, Error> {
    let adds_rock = grid.bricks().iter().zip(ground.bricks()).any(|(open, also_open)| open & !also_open != 0);
    let adds_size = grid.voxel_size().is_none() && ground.voxel_size().is_some();
    if adds_rock || adds_size {
        grid.combined(ground, |open, also_open| open & also_open)
    } else {
        Ok(grid.clone())
    }
}

/// Calls `visit` with the values in C order, a block at a time, and with the index of the block's first.
/// Cells that are rock in `grid` have the value `rock`.
pub(super) fn for_each_masked<T: Copy>(
    grid: &Grid,
    values: &[T],
    rock: T,
    mut visit: impl FnMut(usize, &[T]),
) {
    let [_, rows, columns] = grid.shape().sides();
    let mut block = Vec::new();
    let mut first = 0;
    for (number, row) in values.chunks(columns).enumerate() {
        let mut groups = grid.row_from(Cell::new(number / rows, number % rows, 0));
        for run in row.chunks(BLOCK) {
            let before = block.len();
            block.extend_from_slice(run);
            block.resize(before + run.len().next_multiple_of(EDGE), rock);
            for (group, open) in block[before..].as_chunks_mut::<EDGE>().0.iter_mut().zip(&mut groups) {
                // An index, as a choice between floats would become a branch that a porous grid defeats.
                *group = std::array::from_fn(|bit| [rock, group[bit]][open >> bit & 1]);
            }
            block.truncate(before + run.len());
            if block.len() >= BLOCK {
                visit(first, &block);
                first += block.len();
                block.clear();
            }
        }
    }
    visit(first, &block);
}
