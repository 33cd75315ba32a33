//! Walks every leg of an answer at any angle, and adds them up.

use crate::answer::anchors::Anchors;
use crate::rules::Rules;
use crate::rules::tolerance::PROMISE;
use crate::{Answer, Cell, Grid, Query, Route};

/// Whether straight moves over open cells follow the line. Where it enters cells on several axes at the same
/// moment, any order of those moves will do.
fn is_clear(grid: &Grid, from: Cell, to: Cell) -> bool {
    let [from, to] = [from, to].map(Cell::coordinates);
    let mut cells = vec![from];
    while cells.first().is_some_and(|&cell| cell != to) {
        for cell in std::mem::take(&mut cells) {
            // The share of the line, doubled, at which it leaves the cell along an axis.
            let leaves =
                |axis: usize| [2 * cell[axis].abs_diff(from[axis]) + 1, to[axis].abs_diff(from[axis])];
            let is_first = |&axis: &usize| {
                (0..3).all(|other| {
                    other == axis || leaves(axis)[0] * leaves(other)[1] <= leaves(other)[0] * leaves(axis)[1]
                })
            };
            for axis in (0..3).filter(|&axis| cell[axis] != to[axis]).filter(is_first) {
                let mut next = cell;
                next[axis] = if to[axis] > cell[axis] { cell[axis] + 1 } else { cell[axis] - 1 };
                if grid.is_open(next.into()) && !cells.contains(&next) {
                    cells.push(next);
                }
            }
        }
    }
    !cells.is_empty()
}

fn leg_length(grid: &Grid, rules: &Rules, from: Cell, to: Cell) -> Result<f64, String> {
    let span =
        |axis: usize| from.coordinates()[axis].abs_diff(to.coordinates()[axis]) as f64 * rules.spacing[axis];
    let clear = is_clear(grid, from, to).then(|| (0..3).map(span).fold(0.0, f64::hypot));
    clear.ok_or_else(|| format!("goes through rock between {from} and {to}"))
}

pub(super) fn route_length(grid: &Grid, rules: &Rules, route: &Route) -> Result<f64, String> {
    route.waypoints().zip(route.waypoints().skip(1)).map(|(from, to)| leg_length(grid, rules, from, to)).sum()
}

pub(super) fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= PROMISE * a.min(b)
}

/// The first fault that the bounds of the 26 moves do not show.
pub(super) fn leg_fault(query: &Query, rules: &Rules, answer: &Answer) -> Option<String> {
    let grid = query.grid();
    if answer.distance().is_some_and(|cost| cost > query.greatest_cost() * (1.0 + PROMISE)) {
        return Some(format!("says \"{answer}\", which is beyond the limit"));
    }
    let Some(anchors) = answer.field()?.anchors() else { return Some("gave a field without legs".into()) };
    let mut reached = grid.shape().cells().filter(|&cell| anchors.cost(cell).is_finite());
    reached.find_map(|cell| last_leg_fault(query, rules, anchors, cell))
}

/// If each cell costs a clear leg more than its anchor, and only starts cost nothing, all costs are those of routes.
fn last_leg_fault(query: &Query, rules: &Rules, anchors: &Anchors, cell: Cell) -> Option<String> {
    let (anchor, cost) = (anchors.anchor(cell), anchors.cost(cell));
    match leg_length(query.grid(), rules, cell, anchor) {
        Err(fault) => Some(format!("gave a leg that {fault}")),
        Ok(_) if anchor == cell && cost == 0.0 => None,
        Ok(length) if anchor != cell && agree(anchors.cost(anchor) + length, cost) => None,
        Ok(_) => Some(format!("gives cell {cell} the cost {cost}, which is not that of its legs")),
    }
}

#[cfg(test)]
mod tests {
    use crate::answer::field::Distances;
    use crate::samples::fault_after;
    use crate::{Answer, Cell, Connectivity, Costs, Query, Reader, Route};

    fn query(text: &str) -> Query {
        let query = Reader::new(text.as_bytes()).next().unwrap().unwrap();
        query.with_costs(&Costs::new().with_connectivity(Connectivity::Any)).unwrap()
    }

    #[test]
    fn legs_through_rock_and_between_rocks_that_touch_are_caught() {
        for text in ["1 3 4\nS...\n.#..\n...E\n", "1 4 4\nS...\n..#.\n.#..\n...E\n"] {
            let cut_across = |answer: &mut Answer| {
                let straight = Route::follow_anchors(answer.route().unwrap().exit(), |_| Cell::new(0, 0, 0));
                answer.route = straight.ok().map(Box::new);
            };
            assert!(fault_after(&query(text).with_route(), cut_across).contains("through rock"));
        }
    }

    #[test]
    fn costs_that_are_not_those_of_their_legs_are_caught() {
        let query = query("1 3 4\nS...\n.#..\n...E\n");
        assert!(fault_after(&query, |it| it.distance = Some(4.42)).contains("the reference escapes"));
        assert!(fault_after(&query, |it| it.distance = Some(3.7)).contains("add up"));
        let spoil_field = |answer: &mut Answer| {
            let Distances::Legs(legs) = &mut answer.cells.as_mut().unwrap().field.0 else { panic!() };
            legs.costs[legs.pages.number(&legs.grid, Cell::new(0, 1, 3)) as usize] *= 0.999;
        };
        assert!(fault_after(&query.with_field(), spoil_field).contains("not that of its legs"));
    }
}
