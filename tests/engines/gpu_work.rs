//! The GPU engine's work and limits.

use dungeon_bfs::{
    Cell, Connectivity, Costs, Cpu, Device, Engine, EngineKind, Error, Face, Fallback, Gpu, GpuError, Grid,
    Method, Query, Shape, Solver, Weights,
};

use crate::samples::{allow_diagonals, assert_exact, rubble};

pub const TESTS: [(&str, fn()); 8] = [
    ("labels_get_another_byte_when_the_search_needs_it", labels_get_another_byte_when_the_search_needs_it),
    ("a_batch_takes_a_frontier_as_large_as_its_grid", a_batch_takes_a_frontier_as_large_as_its_grid),
    ("a_grid_is_uploaded_once_for_all_its_queries", a_grid_is_uploaded_once_for_all_its_queries),
    ("a_batch_shares_its_dispatches", a_batch_shares_its_dispatches),
    (
        "costs_that_do_not_fit_are_a_limit_and_never_trapped",
        costs_that_do_not_fit_are_a_limit_and_never_trapped,
    ),
    (
        "a_corridor_of_zero_cost_moves_takes_few_dispatches",
        a_corridor_of_zero_cost_moves_takes_few_dispatches,
    ),
    (
        "rules_that_are_past_a_limit_are_tried_on_the_gpu_once",
        rules_that_are_past_a_limit_are_tried_on_the_gpu_once,
    ),
    ("a_small_query_takes_two_submissions", a_small_query_takes_two_submissions),
];

fn labels_get_another_byte_when_the_search_needs_it() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 65_540).unwrap(), |_| true).unwrap();
    let from_the_west = Query::new(&corridor).with_starts([Face::West]).unwrap();
    let to = |column: usize| from_the_west.clone().with_exits([Cell::new(0, 0, column)]).unwrap();
    let mut gpu = Gpu::new().unwrap();
    for minutes in [253, 254, 255, 256, 65_534, 65_535] {
        assert_exact(
            &mut gpu,
            &[to(minutes).with_route(), to(minutes + 1).with_limit(minutes as f64).unwrap()],
        );
    }
}

fn a_batch_takes_a_frontier_as_large_as_its_grid() {
    let grid = Grid::from_fn(Shape::new(1, 399, 679).unwrap(), |_| true).unwrap();
    let query = Query::new(&grid).with_starts([Face::Top]).unwrap().with_flood();
    assert_exact(&mut Gpu::new().unwrap(), &[query.clone(), query]);
}

fn a_grid_is_uploaded_once_for_all_its_queries() {
    let mut gpu = Gpu::new().unwrap();
    let far = rubble(120);
    let open: Vec<Cell> = far.grid().shape().cells().filter(|&cell| far.grid().is_open(cell)).collect();
    let near = open.chunks_exact(open.len() / 12).map(|cells| {
        Query::new(far.grid()).with_starts([cells[0]]).unwrap().with_exits([cells[250]]).unwrap().with_route()
    });
    assert_eq!(assert_exact(&mut gpu, &near.chain([far.clone()]).collect::<Vec<_>>()).uploads, 1);
}

fn a_batch_shares_its_dispatches() {
    let mut gpu = Gpu::new().unwrap();
    gpu.set_tuning(&[("single_workgroup_words".into(), 0), ("single_workgroup_batch".into(), 99)]).unwrap();
    for template in [rubble(14), allow_diagonals(rubble(14))] {
        let sources =
            template.grid().shape().cells().filter(|&cell| template.grid().is_open(cell)).step_by(100);
        let queries: Vec<Query> = sources
            .map(|cell| template.clone().with_starts([cell]).unwrap().with_field().with_route())
            .collect();
        let [one, all] = [&queries[..1], &queries].map(|queries| assert_exact(&mut gpu, queries).dispatches);
        assert!(queries.len() > 20 && all < 2 * one, "{all} dispatches, and {one} for one search");
    }
}

fn costs_that_do_not_fit_are_a_limit_and_never_trapped() {
    let weights =
        Weights::from_fn(Shape::new(1, 1, 5).unwrap(), |cell| if cell.column == 2 { 1e15 } else { 1e-3 })
            .unwrap();
    let query = Query::new(weights.grid()).with_costs(&Costs::new().with_weights(&weights)).unwrap();
    let result = Gpu::new()
        .unwrap()
        .solve(&query.with_starts([Face::West]).unwrap().with_exits([Face::East]).unwrap());
    assert!(matches!(result, Err(Error::Gpu(GpuError::Limit(_)))), "{result:?}");
}

fn a_corridor_of_zero_cost_moves_takes_few_dispatches() {
    let is_free =
        |cell: Cell| cell.row.is_multiple_of(2) || cell.column == if cell.row % 4 == 1 { 149 } else { 0 };
    let weights =
        Weights::from_fn(Shape::new(1, 99, 150).unwrap(), |cell| f32::from(!is_free(cell))).unwrap();
    let costs = Costs::new().with_connectivity(Connectivity::Corners).with_weights(&weights);
    let from_a_corner =
        Query::new(weights.grid()).with_costs(&costs).unwrap().with_starts([Cell::new(0, 0, 0)]).unwrap();
    for query in [
        from_a_corner.clone().with_directions(),
        from_a_corner.with_exits([Face::South]).unwrap().with_route(),
    ] {
        let stats = assert_exact(&mut Gpu::new().unwrap(), &[query]);
        assert!(stats.wavefronts > 7000 && stats.dispatches < 2000, "{stats:?}");
    }
}

fn rules_that_are_past_a_limit_are_tried_on_the_gpu_once() {
    let weights =
        Weights::from_fn(Shape::new(20, 20, 20).unwrap(), |cell| if cell.column == 1 { 1e15 } else { 1e-3 })
            .unwrap();
    let from_the_west = Query::new(weights.grid()).with_costs(&Costs::new().with_weights(&weights)).unwrap();
    let from_the_west =
        from_the_west.with_starts([Cell::new(0, 0, 0)]).unwrap().with_method(Method::Wavefronts);
    let to = |at: usize| from_the_west.clone().with_exits([Cell::new(at % 20, at / 20, 19)]).unwrap();
    let work = |queries: &[Query]| {
        let gpu = Ok(Gpu::new().unwrap()).into();
        let mut solver = Solver::new(Fallback::on(Device::Auto, Cpu::new(), gpu));
        assert!(solver.solve_many(queries).unwrap().iter().all(|answer| answer.engine() == EngineKind::Cpu));
        solver.stats()
    };
    let [one, many] = [1, 200].map(|count| work(&(0..count).map(to).collect::<Vec<_>>()));
    assert!(
        many.uploads == 1
            && many.dispatches <= 2 * one.dispatches
            && many.cells_touched <= 2 * one.cells_touched
    );
}

fn a_small_query_takes_two_submissions() {
    let mut gpu = Gpu::new().unwrap();
    for query in [rubble(3), rubble(16), allow_diagonals(rubble(3)), allow_diagonals(rubble(16))] {
        let counts =
            [query.clone(), query.with_route()].map(|query| assert_exact(&mut gpu, &[query]).submissions);
        assert_eq!(counts, [2, 3]);
    }
}
