//! Follows an answer's directions from every cell, and adds up what their moves cost.

use crate::memory;
use crate::rules::Rules;
use crate::rules::move_cost::cost_of_move;
use crate::{Answer, Cell, Directions, Error, Query};

/// The first fault of the directions. `is_right` is asked about each cell, with what its way to a start costs.
pub(super) fn direction_fault(
    query: &Query,
    rules: &Rules,
    answer: &Answer,
    is_right: impl Fn(Cell, Option<f64>) -> bool,
) -> Result<Option<String>, Error> {
    let grid = query.grid();
    let shape = grid.shape();
    let Some(directions) = answer.directions().filter(|it| it.shape() == shape) else {
        return Ok(Some("gave no directions of the grid's shape".into()));
    };
    let fault = |cell: Cell, what: &str| Ok(Some(format!("gave directions that {what} from cell {cell}")));
    let mut totals: Vec<f64> = memory::filled(directions.values().len(), f64::NAN)?;
    for start in query.starts() {
        if directions.values()[shape.index_of(start)] != Directions::START {
            return fault(start, "do not stay at the start, but leave");
        }
        totals[shape.index_of(start)] = 0.0;
    }

    let mut way = Vec::new();
    for (first, &value) in shape.cells().zip(directions.values()) {
        let mut cell = first;
        while value != Directions::UNREACHED && totals[shape.index_of(cell)].is_nan() {
            let step = directions.step(cell).filter(|step| step.number() < 27 && grid.is_open(cell));
            let Some((step, cost)) =
                step.and_then(|step| Some((step, cost_of_move(grid, rules, cell, step)?)))
            else {
                return fault(cell, "have no move that is allowed");
            };
            if way.len() > totals.len() {
                return fault(first, "circle");
            }
            memory::push(&mut way, (shape.index_of(cell), cost))?;
            cell = step.from(cell);
        }
        let mut total = totals[shape.index_of(cell)];
        for (index, cost) in way.drain(..).rev() {
            total += cost;
            totals[index] = total;
        }
        if !is_right(first, (value != Directions::UNREACHED).then_some(total)) {
            return fault(first, "give no shortest route");
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use crate::{Connectivity, Costs, Query, Reader, samples};

    #[test]
    fn wrong_directions_are_caught_in_minutes_and_in_costs() {
        let in_minutes = Reader::new(&b"1 2 4\nS..#\n...E\n"[..]).next().unwrap().unwrap().with_directions();
        let diagonal = Costs::new().with_connectivity(Connectivity::Corners);
        for query in [in_minutes.clone().with_costs(&diagonal).unwrap(), in_minutes] {
            let with = |query: &Query, index: usize, value: u8| {
                samples::fault_after(query, |it| {
                    it.cells.as_mut().unwrap().directions.as_mut().unwrap().values[index] = value
                })
            };
            assert!(with(&query, 1, 14).contains("circle"));
            assert!(with(&query, 2, 14).contains("no move that is allowed"));
            assert!(with(&query, 2, 13).contains("no move that is allowed"));
            assert!(with(&query, 3, 12).contains("no move that is allowed"));
            assert!(with(&query, 7, 255).contains("no shortest route"));
            assert!(with(&query, 0, 14).contains("at the start"));
        }
    }
}
