//! Batches: shared searches, matrices and fields.

use dungeon_bfs::{
    Answer, Cell, Context, Cpu, Engine, EngineKind, Error, Face, Grid, Method, Query, Reference, Shape,
    Solver, check,
};

use crate::samples::{SampleDice, rubble, stars, templates};

type Test = fn(&mut dyn Engine, EngineKind);
pub const TESTS: [(&str, Test); 3] = [
    (
        "shared_searches_give_each_query_its_own_answer_in_order",
        shared_searches_give_each_query_its_own_answer_in_order,
    ),
    ("a_matrix_is_exact", a_matrix_is_exact),
    ("a_batch_of_fields_equals_the_single_fields", a_batch_of_fields_equals_the_single_fields),
];

pub const CPU_TESTS: [(&str, fn()); 11] = [
    (
        "many_queries_from_one_start_share_a_search_that_stops_near_them",
        many_queries_from_one_start_share_a_search_that_stops_near_them,
    ),
    (
        "two_queries_on_easy_ground_still_head_for_their_exits",
        two_queries_on_easy_ground_still_head_for_their_exits,
    ),
    (
        "routes_that_outgrow_what_is_held_still_come_from_one_search",
        routes_that_outgrow_what_is_held_still_come_from_one_search,
    ),
    (
        "easy_queries_do_not_hide_the_hard_ones_behind_a_wall",
        easy_queries_do_not_hide_the_hard_ones_behind_a_wall,
    ),
    ("a_shared_search_serves_the_next_batches_too", a_shared_search_serves_the_next_batches_too),
    (
        "an_engine_gives_only_true_answers_and_the_reference_shares_no_search",
        an_engine_gives_only_true_answers_and_the_reference_shares_no_search,
    ),
    (
        "neither_the_order_of_a_batch_nor_repeated_faces_multiply_its_work",
        neither_the_order_of_a_batch_nor_repeated_faces_multiply_its_work,
    ),
    (
        "a_failed_shared_search_is_replaced_by_one_for_each_query",
        a_failed_shared_search_is_replaced_by_one_for_each_query,
    ),
    ("a_matrix_of_long_routes_searches_each_field_once", a_matrix_of_long_routes_searches_each_field_once),
    ("a_matrix_is_exact_through_any_wrapper", a_matrix_is_exact_through_any_wrapper),
    ("fields_of_the_wrong_size_are_refused", fields_of_the_wrong_size_are_refused),
];

fn list_points(grid: &Grid, count: usize) -> Vec<Cell> {
    let open: Vec<Cell> = grid.shape().cells().filter(|&cell| grid.is_open(cell)).collect();
    let mut dice = SampleDice::new(3);
    (0..count).map(|_| dice.pick(&open)).collect()
}

/// Returns the cells that the searches have touched.
fn assert_checked(engine: &mut dyn Engine, kind: EngineKind, queries: &[Query]) -> u64 {
    let mut solver = Solver::new(engine).with_check(true);
    assert!(solver.solve_many(queries).unwrap().iter().all(|answer| answer.engine() == kind));
    assert_eq!(solver.counts().checked, queries.len() as u64);
    solver.stats().cells_touched
}

fn shared_searches_give_each_query_its_own_answer_in_order(engine: &mut dyn Engine, kind: EngineKind) {
    for template in templates(14) {
        assert_checked(engine, kind, &stars(&template, 60));
    }
}

fn create_matrix(template: &Query) -> Vec<Query> {
    let points = list_points(template.grid(), 105);
    let pairs = points[..5].iter().flat_map(|&start| points[4..].iter().map(move |&exit| [start, exit]));
    let to_query = |[start, exit]: [Cell; 2]| template.clone().with_starts([start])?.with_exits([exit]);
    pairs.map(to_query).collect::<Result<_, _>>().unwrap()
}

fn a_matrix_is_exact(engine: &mut dyn Engine, kind: EngineKind) {
    for (index, template) in templates(16).into_iter().enumerate() {
        let mut queries = create_matrix(&template);
        let touched = assert_checked(engine, kind, &queries);
        if kind != EngineKind::Reference && index % 2 == 1 {
            let one_by_one: u64 =
                queries.chunks(1).step_by(10).map(|it| assert_checked(engine, kind, it)).sum();
            assert!(touched < 5 * one_by_one, "{touched} against 10 × {one_by_one}");
        }
        queries[7] = queries[7].clone().with_route();
        assert_checked(engine, kind, &queries);
    }
}

fn a_batch_of_fields_equals_the_single_fields(engine: &mut dyn Engine, _: EngineKind) {
    for template in templates(21) {
        let from = |start: Cell| template.clone().with_starts([start]).unwrap();
        let queries: Vec<Query> = list_points(template.grid(), 40).into_iter().map(from).collect();
        let cell_count = template.grid().shape().cell_count() as usize;
        let mut expected = vec![-1.0_f32; queries.len() * cell_count];
        for (query, values) in queries.iter().zip(expected.chunks_mut(cell_count)) {
            Reference::new()
                .solve(&query.clone().with_field())
                .unwrap()
                .field()
                .unwrap()
                .copy_to(values)
                .unwrap();
        }
        for checks in [false, true] {
            let mut fields = vec![-1.0; expected.len()];
            Solver::new(&mut *engine).with_check(checks).fill_fields(&queries, &mut fields).unwrap();
            let is_close = |(&a, &b): (&f32, &f32)| a == b || b.is_finite() && (a - b).abs() <= 2e-5 * b;
            assert!(fields.iter().zip(&expected).all(is_close), "{template:?}");
        }
    }
}

fn a_matrix_of_long_routes_searches_each_field_once() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 8000).unwrap(), |_| true).unwrap();
    let template = Query::new(&corridor).with_method(Method::Wavefronts).with_route();
    let [starts, exits] = [0..100, 7800..8000].map(|columns| columns.map(|column| Cell::new(0, 0, column)));
    let pairs = starts.flat_map(|start| exits.clone().map(move |exit| (start, exit)));
    let queries = pairs.map(|(start, exit)| template.clone().with_starts([start])?.with_exits([exit]));
    let touched = cells_touched(&queries.collect::<Result<Vec<_>, _>>().unwrap());
    // Each start has one search for a pair, and one field.
    assert!(touched < 220 * corridor.open_count(), "{touched}");
}

fn fields_of_the_wrong_size_are_refused() {
    let mut solver = Solver::new(Cpu::new());
    let result = solver.fill_fields(&[rubble(4), rubble(4)], &mut [0.0; 127]);
    assert!(matches!(result, Err(Error::Invalid(_))) && solver.stats().cells_touched == 0);
}

/// Makes a call for each query. If its flag is set, the reference answers those with several exits.
struct CallPerQuery(bool);

impl Engine for CallPerQuery {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        let mut answers = Vec::new();
        for query in queries.chunks(1) {
            answers.extend(match self.0 && query[0].exits().count() > 1 {
                true => Reference::new().search(query, context)?,
                false => Cpu::new().search(query, context)?,
            });
        }
        Ok(answers)
    }
}

fn a_matrix_is_exact_through_any_wrapper() {
    for template in templates(16) {
        let queries = create_matrix(&template);
        for uses_reference in [false, true] {
            let mut solver = Solver::new(CallPerQuery(uses_reference)).with_check(true);
            solver.solve_many(&queries).unwrap();
            assert_eq!(solver.counts().checked, queries.len() as u64);
        }
    }
}

/// Fails every flood with this error, and counts those.
struct FailingFloods(fn() -> Error, usize);

impl Engine for FailingFloods {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        let answers = Cpu::new().search(&queries[..1], context)?;
        if answers[0].flood().is_none() {
            return Ok(answers);
        }
        self.1 += 1;
        Err(self.0())
    }
}

fn a_failed_shared_search_is_replaced_by_one_for_each_query() {
    let queries = stars(&templates(24).remove(1), 200);
    let mut too_big = FailingFloods(|| Error::Limit("too big".into()), 0);
    assert_checked(&mut too_big, EngineKind::Cpu, &queries);
    assert!((1..10).contains(&too_big.1), "{}", too_big.1);

    // Any other failure takes the place of one answer, and the others are still right.
    let mut solver = Solver::new(FailingFloods(|| Error::Cancelled, 0)).with_check(true);
    let results: Vec<_> = solver.answers(&queries).collect();
    assert!(results.iter().all(|result| matches!(result, Ok(_) | Err(Error::Cancelled))));
    assert!(results.len() == queries.len() && results.iter().any(Result::is_err) && results[0].is_ok());
}

fn cells_touched(queries: &[Query]) -> u64 {
    cells_touched_in_batches(queries, queries.len())
}

fn cells_touched_in_batches(queries: &[Query], at_once: usize) -> u64 {
    let mut solver = Solver::new(Cpu::new());
    queries.chunks(at_once).for_each(|batch| drop(solver.solve_many(batch).unwrap()));
    solver.stats().cells_touched
}

fn many_queries_from_one_start_share_a_search_that_stops_near_them() {
    for template in templates(64).into_iter().skip(1).step_by(2) {
        let near = (0..200).map(|index| Cell::new(index % 7 * 2, index / 7 % 6 * 2, index / 42 * 3));
        let queries: Vec<Query> = near.filter_map(|exit| template.clone().with_exits([exit]).ok()).collect();
        let one_by_one: u64 = queries.chunks(1).map(cells_touched).sum();
        let together = cells_touched(&queries);
        assert!(
            4 * together < one_by_one && 2 * together < cells_touched(&[template.with_field()]),
            "{together} against {one_by_one}"
        );
    }
}

fn two_queries_on_easy_ground_still_head_for_their_exits() {
    let across = rubble(64);
    let queries = [across.clone().with_route(), across];
    assert!(cells_touched(&queries) < queries[0].grid().open_count() / 10);
}

/// Queries from the first cell to so many others.
fn star(grid: &Grid, count: usize, mut exit: impl FnMut(&mut SampleDice) -> Cell) -> Vec<Query> {
    let from_a_corner = Query::new(grid).with_starts([Cell::new(0, 0, 0)]).unwrap();
    let mut dice = SampleDice::new(1);
    (0..count).map(|_| from_a_corner.clone().with_exits([exit(&mut dice)]).unwrap()).collect()
}

fn routes_that_outgrow_what_is_held_still_come_from_one_search() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 200_000).unwrap(), |_| true).unwrap();
    let far = star(&corridor, 180, |dice| Cell::new(0, 0, 190_000 + dice.below(10_000)));
    assert!(
        cells_touched(&far.into_iter().map(Query::with_route).collect::<Vec<_>>())
            < 4 * corridor.open_count()
    );
}

fn easy_queries_do_not_hide_the_hard_ones_behind_a_wall() {
    let is_open = |cell: Cell| cell.column != 70 || (cell.level, cell.row) == (99, 99);
    let grid = Grid::from_fn(Shape::new(100, 100, 100).unwrap(), is_open).unwrap();
    let queries =
        star(&grid, 200, |dice| Cell::new(dice.below(30), dice.below(30), dice.pick(&[5, 20, 60, 99])));
    let touched = cells_touched(&queries);
    assert!(touched < 3 * grid.open_count(), "{touched}");
}

fn a_shared_search_serves_the_next_batches_too() {
    let grid = Grid::from_fn(Shape::new(40, 40, 40).unwrap(), |_| true).unwrap();
    let queries = star(&grid, 20_000, |dice| Cell::from([(); 3].map(|()| dice.below(40))));
    assert!(cells_touched_in_batches(&queries, 2000) < 3 * grid.open_count());
    let mut solver = Solver::new(Cpu::new());
    for (query, answer) in
        queries.chunks(2000).flat_map(|batch| batch.iter().zip(solver.solve_many(batch).unwrap()))
    {
        assert_eq!(
            answer.minutes(),
            query.exits().next().map(|exit| exit.coordinates().iter().sum::<usize>() as u64)
        );
    }
}

/// Holds each answer of the engine that it wraps to the reference, and counts the fields.
struct Watched<E>(E, usize);

impl<E: Engine> Engine for Watched<E> {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        let answers = self.0.search(queries, context)?;
        queries.iter().zip(&answers).try_for_each(|(query, answer)| check(query, answer))?;
        self.1 += answers.iter().filter(|answer| answer.field().is_some()).count();
        Ok(answers)
    }
}

fn an_engine_gives_only_true_answers_and_the_reference_shares_no_search() {
    for (index, template) in templates(24).into_iter().enumerate() {
        let queries = stars(&template.with_method(Method::Auto), 200);
        let mut cpu = Watched(Cpu::new(), 0);
        let mut reference = Watched(Reference::new(), 0);
        Solver::new(&mut cpu).solve_many(&queries).unwrap();
        Solver::new(&mut reference).solve_many(&queries[..40]).unwrap();
        assert!((cpu.1 > 0 || index % 2 == 0) && reference.1 == 0);
    }
}

fn neither_the_order_of_a_batch_nor_repeated_faces_multiply_its_work() {
    let template = templates(48).remove(1);
    let face =
        |start: Face| template.clone().with_starts([start]).unwrap().with_exits([Face::Bottom]).unwrap();
    assert!(cells_touched(&vec![face(Face::Top); 50]) < 3 * cells_touched(&[face(Face::Top).with_field()]));

    let mut dice = SampleDice::new(1);
    let mut query = |start: Face| face(start).with_exits([Cell::from([(); 3].map(|()| dice.below(48)))]).ok();
    let starts = [Face::Top, Face::North, Face::West];
    let mut queries: Vec<Query> = starts.repeat(100).into_iter().filter_map(&mut query).collect();
    let interleaved = cells_touched(&queries);
    queries.sort_by_key(|query| query.starts().last());
    let field = cells_touched(&[face(Face::Top).with_field()]);
    assert!(interleaved.max(cells_touched(&queries)) < 3 * 3 * field, "{interleaved} against {field}");
}
