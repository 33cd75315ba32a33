//! Holds a route to its body's radius, by measuring from each straight stretch to every rock that is near it, and
//! from each waypoint to the closed faces.

use crate::query::body::SLACK;
use crate::{Cell, Error, Progress, Query, Route};

/// Each round keeps two thirds of a stretch, so these leave less than a billionth of a cell.
const ROUNDS: usize = 100;

/// In lengths, along the levels, rows and columns.
type Point = [f64; 3];

/// The distance from the stretch between two points to a box. It has one minimum along the stretch, so a ternary
/// search finds it.
fn distance([from, to]: [Point; 2], centre: Point, sizes: [f64; 3]) -> f64 {
    let at = |share: f64| {
        let gap = |axis: usize| {
            (from[axis] + share * (to[axis] - from[axis]) - centre[axis]).abs() - sizes[axis] / 2.0
        };
        (0..3).map(|axis| gap(axis).max(0.0).powi(2)).sum::<f64>()
    };
    let [mut low, mut high] = [0.0, 1.0];
    for _ in 0..ROUNDS {
        let third = (high - low) / 3.0;
        if at(low + third) < at(high - third) { high -= third } else { low += third }
    }
    at(low).sqrt()
}

/// The distance from the stretch between two points to a third.
fn distance_to_point([from, to]: [Point; 2], point: Point) -> f64 {
    let dot =
        |a: Point, b: Point| (0..3).map(|axis| (a[axis] - from[axis]) * (b[axis] - from[axis])).sum::<f64>();
    let share = if from == to { 0.0 } else { (dot(point, to) / dot(to, to)).clamp(0.0, 1.0) };
    (0..3)
        .map(|axis| (from[axis] + share * (to[axis] - from[axis]) - point[axis]).powi(2))
        .sum::<f64>()
        .sqrt()
}

pub(super) fn clearance_fault(
    query: &Query,
    route: &Route,
    progress: &Progress,
) -> Result<Option<String>, Error> {
    let Some((body, radius)) = query.body.as_ref().zip(query.radius()) else { return Ok(None) };
    let closed_faces = query.get_closed_faces();
    let sizes = body.cell_size.sizes();
    let half_diagonal = sizes.into_iter().fold(0.0, f64::hypot) / 2.0;
    let point = |cell: Cell| [0, 1, 2].map(|axis| cell.coordinates()[axis] as f64 * sizes[axis]);
    // The first stretch is the start alone, as a route may have no move.
    for (from, to) in std::iter::once(route.start()).chain(route.waypoints()).zip(route.waypoints()) {
        progress.ensure_wanted()?;
        let to_face =
            |axis: usize| closed_faces.get_distance(body.open.shape(), axis, to.coordinates()[axis]);
        if (0..3).any(|axis| to_face(axis) * sizes[axis] < radius * (1.0 - 2.0 * SLACK)) {
            return Ok(Some(format!("gave a route that comes nearer than {radius} to the border at {to}")));
        }
        let stretch = [from, to].map(point);
        let near = |axis: usize| {
            let reach = (radius / sizes[axis] + 1.0) as usize;
            let [a, b] = [from, to].map(|cell| cell.coordinates()[axis]);
            a.min(b).saturating_sub(reach)
                ..=a.max(b).saturating_add(reach).min(body.open.shape().sides()[axis] - 1)
        };
        let rows = near(0).flat_map(|level| near(1).map(move |row| (level, row)));
        let cells = rows.flat_map(|(level, row)| near(2).map(move |column| Cell::new(level, row, column)));
        let is_too_near = |&rock: &Cell| {
            distance_to_point(stretch, point(rock)) < radius + half_diagonal
                && distance(stretch, point(rock), sizes) < radius * (1.0 - 2.0 * SLACK)
        };
        if let Some(rock) = cells.filter(|&cell| !body.open.is_open(cell)).find(is_too_near) {
            return Ok(Some(format!("gave a route that comes nearer than {radius} to the rock at {rock}")));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use crate::{Border, Cell, Cpu, Engine, Grid, Query, Shape, check};

    #[test]
    fn room_that_is_not_there_is_caught() {
        let grid = Grid::from_fn(Shape::new(1, 4, 9).unwrap(), |cell| cell != Cell::new(0, 0, 4)).unwrap();
        for (radius, holds) in [(1.5, true), (1.51, false)] {
            let query =
                Query::new(&grid).with_room(grid.clone(), radius, Border::Open, false).unwrap().with_route();
            let query =
                query.with_starts([Cell::new(0, 2, 0)]).unwrap().with_exits([Cell::new(0, 2, 8)]).unwrap();
            assert_eq!(check(&query, &Cpu::new().solve(&query).unwrap()).is_ok(), holds);
        }
    }
}
