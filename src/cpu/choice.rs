//! Which searches the CPU runs for a query. Nothing else decides that, though a shortcut may give up.

use super::sparse::SparseBricks;
use crate::grid::brick::EDGE;
use crate::query::QueryKind;
use crate::rules::costs::FittedCosts;
use crate::{Cell, Error, Grid, Method, Query};

/// The share of a vector's lanes that have to be open cells for sweeps to be as fast as buckets.
const LEAST_USED_LANES: f64 = 0.35;
/// Weights and images slow the buckets more than the sweeps.
const LEAST_USED_LANES_WITH_WEIGHTS: f64 = 0.2;
/// A row of fewer cells leaves lanes idle.
const FULL_ROW: f64 = 14.0;
/// With weights or an image, A* has to try every move. In a grid of about 20³ cells, a full search is over sooner.
const FEW_BRICKS: usize = 200;
/// Enough to know the open share within a few percent, in a few microseconds.
const SAMPLED_BRICKS: usize = 4096;

/// A search on one thread that skips most of the grid, and is tried first.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shortcut<'a> {
    /// Breadth-first search with state only where it has been.
    Nearby,
    /// Hadlock's search between a start and an exit.
    Detours([Cell; 2]),
    AStar(&'a FittedCosts),
    ThetaStar(&'a FittedCosts),
}

/// A search that answers every query of its kind, on all threads.
#[derive(Clone, Copy, Debug)]
pub(super) enum FullSearch<'a> {
    Wavefronts,
    Buckets(&'a FittedCosts),
    Sweeps(&'a FittedCosts),
    ThetaStar(&'a FittedCosts),
}

pub(super) fn shortcut(query: &Query) -> Result<Option<Shortcut<'_>>, Error> {
    let kind = query.kind()?;
    let bricks = query.grid().bricks().len();
    let may_head_for_exit = query.method != Method::Wavefronts;
    Ok(match kind {
        _ if query.wants.flood => None,
        QueryKind::Costs(costs)
            if query.method == Method::Auto && !costs.rules.is_uniform() && bricks <= FEW_BRICKS =>
        {
            None
        }
        QueryKind::Costs(costs) => may_head_for_exit.then_some(Shortcut::AStar(costs)),
        QueryKind::AnyAngle(costs) => may_head_for_exit.then_some(Shortcut::ThetaStar(costs)),
        _ if bricks > SparseBricks::MAX_BRICKS => None,
        QueryKind::Pair(ends) if may_head_for_exit => Some(Shortcut::Detours(ends)),
        QueryKind::Pair(_) | QueryKind::Sets => Some(Shortcut::Nearby),
    })
}

pub(super) fn full_search(query: &Query) -> Result<FullSearch<'_>, Error> {
    Ok(match query.kind()? {
        QueryKind::Pair(_) | QueryKind::Sets => FullSearch::Wavefronts,
        QueryKind::Costs(costs) if suits_sweeps(query.grid(), costs) => FullSearch::Sweeps(costs),
        QueryKind::Costs(costs) => FullSearch::Buckets(costs),
        QueryKind::AnyAngle(costs) => FullSearch::ThetaStar(costs),
    })
}

/// Sweeps pay for every lane of a vector, and buckets only for open cells, but several times as much for each.
fn suits_sweeps(grid: &Grid, costs: &FittedCosts) -> bool {
    let [levels, rows, columns] = grid.shape().sides();
    let bricks = grid.bricks();
    // Solid rock costs neither search anything. An odd stride is seldom in step with the grid's rows.
    let sampled = bricks.iter().step_by((bricks.len() / SAMPLED_BRICKS) | 1).filter(|&&cells| cells != 0);
    let (open, count) = sampled.fold((0, 0), |(open, count), cells| (open + cells.count_ones(), count + 1));
    let cells_in_brick: usize = [levels, rows, columns].map(|side| side.min(EDGE)).iter().product();
    let open_share = f64::from(open) / (count.max(1) * cells_in_brick) as f64;
    let used_lanes = open_share * (columns as f64 / FULL_ROW).min(1.0);
    used_lanes >= if costs.rules.is_uniform() { LEAST_USED_LANES } else { LEAST_USED_LANES_WITH_WEIGHTS }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{SampleDice, rubble};
    use crate::{Connectivity, Costs, Face, Shape, Weights};

    /// The names of the shortcut and the full search.
    fn choice(query: &Query) -> String {
        let shortcut = shortcut(query).unwrap().map(|shortcut| format!("{shortcut:?}"));
        let searches = shortcut.into_iter().chain([format!("{:?}", full_search(query).unwrap())]);
        searches.map(|search| search.split('(').next().unwrap().to_owned()).collect::<Vec<_>>().join(", ")
    }

    /// From top to bottom with 26 neighbours, where so many percent of the cells are open.
    fn pores([levels, rows, columns]: [usize; 3], percent: usize, has_weights: bool) -> Query {
        let shape = Shape::new(levels, rows, columns).unwrap();
        let mut dice = SampleDice::new(1);
        let grid = Grid::from_fn(shape, |_| dice.below(100) < percent).unwrap();
        let mut costs = Costs::new().with_connectivity(Connectivity::Corners);
        if has_weights {
            costs = costs.with_weights(&Weights::from_fn(shape, |_| 2.0).unwrap());
        }
        let query = Query::new(&grid).with_costs(&costs).unwrap();
        query.with_starts([Face::Top]).unwrap().with_exits([Face::Bottom]).unwrap()
    }

    #[test]
    fn each_query_and_method_has_its_searches() {
        let pair = rubble(20);
        let to_a_face = pair.clone().with_exits([Face::Bottom]).unwrap();
        let diagonal =
            pair.clone().with_costs(&Costs::new().with_connectivity(Connectivity::Corners)).unwrap();
        let even_costs = pair.clone().with_costs(&Costs::new()).unwrap();
        // The columns are auto, wavefronts and guided.
        let table = [
            (pair.clone(), ["Detours, Wavefronts", "Nearby, Wavefronts", "Detours, Wavefronts"]),
            (even_costs, ["Detours, Wavefronts", "Nearby, Wavefronts", "Detours, Wavefronts"]),
            (to_a_face, ["Nearby, Wavefronts"; 3]),
            (pair.with_field(), ["Wavefronts"; 3]),
            (diagonal.clone(), ["AStar, Sweeps", "Sweeps", "AStar, Sweeps"]),
            (diagonal.with_field(), ["Sweeps"; 3]),
            (pores([20; 3], 12, false), ["AStar, Buckets", "Buckets", "AStar, Buckets"]),
            (pores([16; 3], 12, true), ["Buckets", "Buckets", "AStar, Buckets"]),
            (pores([20; 3], 12, true).with_field(), ["Buckets"; 3]),
            (pores([20; 3], 28, false).with_field(), ["Buckets"; 3]),
            (pores([20; 3], 28, true).with_field(), ["Sweeps"; 3]),
            (pores([1, 90, 90], 60, false).with_field(), ["Sweeps"; 3]),
            (pores([40, 40, 2], 100, true).with_field(), ["Buckets"; 3]),
        ];
        for (query, expected) in table {
            let methods = [Method::Auto, Method::Wavefronts, Method::Guided];
            assert_eq!(
                methods.map(|method| choice(&query.clone().with_method(method))),
                expected,
                "{query:?}"
            );
        }
    }
}
