//! The CPU engine's work.

use dungeon_bfs::{
    Algorithm, Cell, Connectivity, Context, Costs, Cpu, Engine, Face, Grid, Method, Query, Shape, Solver,
    check,
};

use crate::samples::{assert_exact, rubble, stars};

pub const TESTS: [(&str, fn()); 4] = [
    ("a_pair_heads_for_the_exit_and_a_flood_does_not", a_pair_heads_for_the_exit_and_a_flood_does_not),
    ("long_routes_are_handed_over_in_parts", long_routes_are_handed_over_in_parts),
    (
        "a_second_exit_or_a_walled_in_one_keeps_the_search_short",
        a_second_exit_or_a_walled_in_one_keeps_the_search_short,
    ),
    ("shared_searches_at_any_angle_are_exact", shared_searches_at_any_angle_are_exact),
];

fn a_pair_heads_for_the_exit_and_a_flood_does_not() {
    let query = rubble(64);
    let touched = |query: &Query| assert_exact(&mut Cpu::new(), std::slice::from_ref(query)).cells_touched;
    let open = query.grid().open_count();
    assert!((189..open / 20).contains(&touched(&query.clone().with_route())));
    assert!(touched(&query.with_flood()) > open);
}

fn long_routes_are_handed_over_in_parts() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 300_000).unwrap(), |_| true).unwrap();
    let query = Query::new(&corridor).with_starts([Face::West]).unwrap().with_exits([Face::East]).unwrap();
    // Their limits differ, so that they share no search.
    let with_limit = |more: u32| query.clone().with_route().with_limit((300_000 + more).into()).unwrap();
    let queries: Vec<Query> = (0..200).map(with_limit).collect();
    let part = Cpu::with_threads(2.try_into().unwrap()).search(&queries, &mut Context::default()).unwrap();
    assert!((1..20).contains(&part.len()), "{}", part.len());
}

fn a_second_exit_or_a_walled_in_one_keeps_the_search_short() {
    let far_corner = Cell::new(59, 59, 59);
    let is_wall = |cell: Cell| cell != far_corner && cell.coordinates().iter().all(|&at| at >= 58);
    let grid = Grid::from_fn(Shape::new(60, 60, 60).unwrap(), |cell| !is_wall(cell)).unwrap();
    let from_the_middle = Query::new(&grid)
        .with_costs(&Costs::new().with_connectivity(Connectivity::Corners))
        .unwrap()
        .with_starts([Cell::new(30, 30, 30)])
        .unwrap();
    for exits in [vec![Cell::new(0, 0, 0), Cell::new(59, 59, 50)], vec![far_corner]] {
        let query = from_the_middle.clone().with_exits(exits).unwrap();
        let mut cpu = Solver::new(Cpu::new());
        let answer = cpu.solve(&query).unwrap();
        check(&query, &answer).unwrap();
        assert_eq!(answer.algorithm(), Algorithm::AStar);
        assert!(cpu.stats().cells_touched < 2000, "{:?}", cpu.stats());
    }
}

fn shared_searches_at_any_angle_are_exact() {
    let template = rubble(14).with_costs(&Costs::new().with_connectivity(Connectivity::Any)).unwrap();
    assert_exact(&mut Cpu::new(), &stars(&template.with_method(Method::Wavefronts), 60));
}
