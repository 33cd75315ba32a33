//! Which route is returned where several have the same cost.

use dungeon_bfs::{
    Cell, Connectivity, Costs, Cpu, Engine, Grid, Method, Metric, Query, Shape, Weights, check,
};

/// The moves of the route around the end of a wall, across weights of 0, and the fewest that there can be.
fn around_a_wall(side: usize, method: Method) -> [usize; 2] {
    let shape = Shape::new(1, side, side).unwrap();
    let grid = Grid::from_fn(shape, |cell| cell.column != side / 2 || cell.row == 0).unwrap();
    let diagonal = Costs::new().with_connectivity(Connectivity::Corners);
    let free = diagonal.clone().with_weights(&Weights::from_fn(shape, |_| 0.0).unwrap());
    [free, diagonal.with_metric(Metric::Steps)].map(|costs| {
        let [start, exit] = [side / 2 - 1, side / 2 + 1].map(|column| [Cell::new(0, side - 1, column)]);
        let query = Query::new(&grid).with_costs(&costs).unwrap().with_method(method).with_route();
        let query = query.with_starts(start).unwrap().with_exits(exit).unwrap();
        let answer = Cpu::new().solve(&query).unwrap();
        check(&query, &answer).unwrap();
        answer.route().unwrap().moves().len()
    })
}

#[test]
fn a_route_across_a_plateau_has_the_fewest_moves_whether_it_is_searched_again_or_pulled_straight() {
    for (side, method) in [(30, Method::Auto), (600, Method::Auto), (600, Method::Wavefronts)] {
        assert_eq!(around_a_wall(side, method), [2 * (side - 1); 2], "{side} {method:?}");
    }
}
