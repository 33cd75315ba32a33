//! Plain breadth-first search from the starts, with state only where it has been. It answers a short query
//! between sets before the [wavefronts](super::wavefronts) would have made their tiles around the sets.

use super::sparse::SparseBricks;
use crate::answer::route::trail_mark;
use crate::answer::search_result::SearchResult;
use crate::grid::brick::{Patch, count_cells};
use crate::{Cell, Error, Query, Route, Stats, memory};

/// A patch costs about as much here as making tiles of this many bricks.
const BRICKS_PER_PATCH: usize = 256;
/// The wavefronts make whole blocks of tiles, so each end also takes about a layer of bricks on either side of its set.
const LAYERS_AROUND_SETS: usize = 4;

/// The answer, or `None` once the plain wavefronts would have been cheaper.
pub(super) fn search(
    query: &Query,
    bricks: &mut SparseBricks,
    stats: &mut Stats,
) -> Result<Option<SearchResult>, Error> {
    let grid = query.grid();
    let layout = grid.layout();
    let starts = query.start_set()?;
    let exits = query.exit_set();
    let tiled = starts.brick_span().len() + exits.brick_span().len() + LAYERS_AROUND_SETS * layout.reach();
    let mut patches_left = tiled.min(2 * layout.brick_count()) / BRICKS_PER_PATCH;
    if patches_left <= starts.patches().len() {
        return Ok(None);
    }
    bricks.reset(layout.brick_count(), false)?;
    let mut targets = starts.patches().to_vec();
    let mut front = Vec::new();
    for minute in 0..=query.last_minute() {
        front.clear();
        for Patch { brick, cells } in targets.drain(..) {
            let slot = bricks.slot(brick, grid.bricks())?;
            let cells = bricks.claim_with_trail(slot, cells, trail_mark(minute));
            if cells != 0 {
                memory::push(&mut front, Patch { brick, cells })?;
            }
        }
        stats.wavefronts += 1;
        stats.cells_touched += count_cells(&front);
        if let Some(exit) = front.iter().map(|&patch| exits.within(patch)).find(|patch| patch.cells != 0) {
            let reached_at = |cell: Cell, minute: u64| bricks.trail(layout.patch(cell)) == trail_mark(minute);
            let route = query
                .wants
                .route
                .then(|| Route::walk_back(grid.shape(), layout.first_cell(exit), minute, reached_at));
            let mut result = SearchResult::from_minutes(Some(minute));
            result.route = route.transpose()?;
            return Ok(Some(result));
        } else if front.is_empty() {
            break;
        } else if front.len() > patches_left {
            return Ok(None);
        }
        patches_left -= front.len();
        memory::reserve(&mut targets, crate::grid::brick::NEIGHBOUR_BRICKS * front.len())?;
        for patch in &front {
            let is_inside = |target: &Patch| target.cells != 0 && target.brick < layout.brick_count();
            patch.for_each_neighbour(layout.strides, |target| targets.extend(Some(target).filter(is_inside)));
        }
    }
    Ok(Some(SearchResult::from_minutes(None)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Face, Grid, Shape, samples};

    #[test]
    fn short_queries_to_a_side_are_answered_and_long_ones_given_up() {
        let mut dice = samples::SampleDice::new(1);
        let grid =
            Grid::from_fn(Shape::new(8, 1500, 1500).unwrap(), |cell| cell.column == 3 || dice.below(10) > 3)
                .unwrap();
        let mut bricks = SparseBricks::default();
        let mut answered = |row: usize, face: Face, limit: f64| {
            let query = Query::new(&grid)
                .with_starts([Cell::new(row % 8, row, 3)])
                .unwrap()
                .with_exits([face])
                .unwrap();
            let query = query.with_route().with_limit(limit).unwrap();
            let result = search(&query, &mut bricks, &mut Stats::default()).unwrap();
            result.map(|result| samples::assert_result_is_exact(&query, result)).is_some()
        };
        assert!(
            (0..1500)
                .step_by(99)
                .all(|row| answered(row, Face::West, 99.0) && answered(row, Face::East, 4.0))
        );
        assert!(!answered(700, Face::East, 9999.0));
    }
}
