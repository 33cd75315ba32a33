//! Costs against an oracle of their own: every move is relaxed until none improves anything.

use std::collections::HashMap;

use dungeon_bfs::{
    Cell, Connectivity, Costs, Directions, Engine, EngineKind, Error, GpuError, Grid, Image, Metric, Outcome,
    Progress, Query, Shape, Solver, Weights,
};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

type Test = fn(&mut dyn Engine, EngineKind);
pub const TESTS: [(&str, Test); 7] = [
    ("costs_under_all_rules", costs_under_all_rules),
    ("costs_do_not_drift_on_a_long_route", costs_do_not_drift_on_a_long_route),
    ("spacings_may_differ_by_many_orders", spacings_may_differ_by_many_orders),
    ("extreme_weights_give_the_right_cost_or_an_error", extreme_weights_give_the_right_cost_or_an_error),
    ("a_printed_cost_is_within_itself", a_printed_cost_is_within_itself),
    ("a_cancelled_search_has_no_answer", a_cancelled_search_has_no_answer),
    ("limits_and_labels_in_minutes", limits_and_labels_in_minutes),
];

const SHAPES: [[usize; 3]; 6] = [[5, 6, 9], [1, 12, 13], [7, 1, 10], [9, 8, 1], [30, 1, 1], [2, 3, 26]];
const WEIGHTS: [&[f32]; 4] =
    [&[], &[1.0, 2.0, 9.5], &[0.0, 0.0, 0.7, 3.0, f32::INFINITY, f32::NAN], &[1e-4, 0.02, 1.0, 37.0, 2e3]];
const CONTRAST: f64 = 0.7;

struct Rules {
    most_axes: usize,
    /// `None` for steps.
    spacing: Option<[f64; 3]>,
    cuts_corners: bool,
    /// Of the cells that can be entered.
    weights: HashMap<Cell, f64>,
    /// An image's values times the contrast. It is empty without an image.
    greys: HashMap<Cell, f64>,
}

impl Rules {
    fn move_cost(&self, from: Cell, to: Cell) -> Option<f64> {
        let [a, b] = [from, to].map(Cell::coordinates);
        let axes: Vec<usize> = (0..3).filter(|&axis| a[axis] != b[axis]).collect();
        let mut crossed =
            (0..8).map(|pick: usize| Cell::from([0, 1, 2].map(|axis| [a, b][pick >> axis & 1][axis])));
        let is_move = (1..=self.most_axes).contains(&axes.len())
            && axes.iter().all(|&axis| a[axis].abs_diff(b[axis]) == 1)
            && (self.cuts_corners || crossed.all(|cell| self.weights.contains_key(&cell)));
        let length = self
            .spacing
            .map_or(1.0, |sizes| axes.iter().map(|&axis| sizes[axis].powi(2)).sum::<f64>().sqrt());
        let climb = self.greys.get(&from).zip(self.greys.get(&to)).map_or(0.0, |(a, b)| (a - b).abs());
        is_move.then_some(length * (self.weights.get(&from)? + self.weights.get(&to)?) / 2.0 + climb)
    }

    /// What it costs to follow the directions from `cell`; `None` unless they lead to `start`.
    fn follow(&self, directions: &Directions, mut cell: Cell, start: Cell) -> Option<f64> {
        let mut total = 0.0;
        for _ in 0..self.weights.len() {
            let Some(step) = directions.step(cell) else { break };
            let next =
                [0, 1, 2].map(|axis| cell.coordinates()[axis].wrapping_add_signed(step.offsets()[axis]));
            total += self.move_cost(cell, next.into()).unwrap();
            cell = next.into();
        }
        (cell == start).then_some(total)
    }

    fn field(&self, start: Cell) -> HashMap<Cell, f64> {
        let around = |cell: Cell| {
            (0..27).map(move |n| {
                Cell::from(
                    [0, 1, 2]
                        .map(|axis| (cell.coordinates()[axis] + n / [9, 3, 1][axis] % 3).wrapping_sub(1)),
                )
            })
        };
        let mut costs = HashMap::from([(start, 0.0)]);
        let mut changed = std::collections::VecDeque::from([start]);
        while let Some(cell) = changed.pop_front() {
            for next in around(cell) {
                if let Some(total) = self.move_cost(cell, next).map(|more| costs[&cell] + more)
                    && costs.get(&next).is_none_or(|&known| total < known * (1.0 - 1e-12))
                {
                    costs.insert(next, total);
                    changed.push_back(next);
                }
            }
        }
        costs
    }
}

#[track_caller]
fn assert_close(found: Option<f64>, exact: Option<f64>) {
    assert!(
        found.zip(exact).map_or(found == exact, |(found, exact)| (found - exact).abs() <= 1e-5 * exact),
        "{found:?} for {exact:?}"
    );
}

fn costs_under_all_rules(engine: &mut dyn Engine, kind: EngineKind) {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    // Each number picks the connectivity, the lengths, the corners, the weights and whether there is an image.
    for number in 0..3 * 3 * 2 * WEIGHTS.len() * 2 {
        let [levels, rows, columns] = SHAPES[below(SHAPES.len())];
        let shape = Shape::new(levels, rows, columns).unwrap();
        let [start, exit] = [Cell::new(0, 0, 0), Cell::new(levels - 1, rows / 2, columns - 1)];
        let is_end = |cell: Cell| cell == start || cell == exit;
        let rock = below(5);
        let grid = Grid::from_fn(shape, |cell| below(10) >= rock || is_end(cell)).unwrap();
        let choices = WEIGHTS[number / 18 % WEIGHTS.len()];
        let mut weight =
            |cell: Cell| if choices.is_empty() || is_end(cell) { 1.0 } else { choices[below(choices.len())] };
        let weights: HashMap<Cell, f32> = shape.cells().map(|cell| (cell, weight(cell))).collect();
        let with_image = shape.cells().filter(|_| number >= 18 * WEIGHTS.len());
        let greys: HashMap<Cell, f32> = with_image.map(|cell| (cell, below(40) as f32 / 8.0 - 2.0)).collect();
        let entered = weights.iter().filter(|&(&cell, weight)| grid.is_open(cell) && weight.is_finite());
        let rules = Rules {
            most_axes: number % 3 + 1,
            spacing: [None, Some([1.0; 3]), Some([0.7, 0.1, 0.25])][number / 3 % 3],
            cuts_corners: number / 9 % 2 == 0,
            weights: entered.map(|(&cell, &weight)| (cell, weight.into())).collect(),
            greys: greys.iter().map(|(&cell, &grey)| (cell, CONTRAST * f64::from(grey))).collect(),
        };
        let mut costs = Costs::new()
            .with_connectivity([Connectivity::Faces, Connectivity::Edges, Connectivity::Corners][number % 3]);
        costs = rules
            .spacing
            .map_or(costs.clone().with_metric(Metric::Steps), |sizes| costs.with_spacing(sizes).unwrap());
        if !rules.cuts_corners {
            costs = costs.without_corner_cutting();
        }
        if !choices.is_empty() {
            costs = costs.with_weights(&Weights::from_fn(shape, |cell| weights[&cell]).unwrap());
        }
        if !greys.is_empty() {
            costs = costs.with_image(&Image::from_fn(shape, |cell| greys[&cell]).unwrap(), CONTRAST).unwrap();
        }

        let exact = rules.field(start);
        let between = |from: Cell, to: Cell| between(&grid, &costs, [from, to]);
        for query in [between(start, exit), between(exit, start), between(start, exit).with_directions()] {
            let answer = engine.solve(&query.with_route()).unwrap();
            assert_eq!((answer.engine(), answer.minutes()), (kind, None));
            assert_close(answer.distance(), exact.get(&exit).copied());
            let walked = answer.route().map(|route| {
                route.cells().zip(route.cells().skip(1)).map(|(a, b)| rules.move_cost(a, b).unwrap()).sum()
            });
            assert_close(walked, exact.get(&exit).copied());
            for (field, cell) in
                answer.field().iter().flat_map(|field| shape.cells().map(move |cell| (field, cell)))
            {
                assert_close(field.distance(cell), exact.get(&cell).copied());
                assert_close(
                    rules.follow(answer.directions().unwrap(), cell, start),
                    exact.get(&cell).copied(),
                );
            }
        }
        if let Some(&cost) = exact.get(&exit) {
            let mut within = |limit: f64| {
                engine.solve(&between(start, exit).with_limit(limit).unwrap()).unwrap().outcome()
            };
            assert_eq!([within(cost), within(cost * 0.9999)], [Outcome::Escaped, Outcome::BeyondLimit]);
        }
    }
}

/// Summed in 32-bit floats, these would be off by more than one part in 10,000.
fn costs_do_not_drift_on_a_long_route(engine: &mut dyn Engine, _: EngineKind) {
    let weights = Weights::from_fn(Shape::new(1, 1, 20_001).unwrap(), |_| 0.1).unwrap();
    let query = Query::new(weights.grid()).with_costs(&Costs::new().with_weights(&weights)).unwrap();
    let query =
        query.with_starts([Cell::new(0, 0, 0)]).unwrap().with_exits([Cell::new(0, 0, 20_000)]).unwrap();
    assert_close(engine.solve(&query.with_field()).unwrap().distance(), Some(2000.0));
}

/// The GPU has to refuse a query that is beyond its documented limits, and to answer any other.
#[track_caller]
fn assert_close_or_refused(engine: &mut dyn Engine, query: &Query, exact: Option<f64>, is_refused: bool) {
    match engine.solve(query) {
        answer if is_refused => assert!(matches!(answer, Err(Error::Gpu(GpuError::Limit(_)))), "{answer:?}"),
        answer => assert_close(answer.unwrap().distance(), exact),
    }
}

fn between(grid: &Grid, costs: &Costs, [start, exit]: [Cell; 2]) -> Query {
    Query::new(grid).with_costs(costs).unwrap().with_starts([start]).unwrap().with_exits([exit]).unwrap()
}

fn spacings_may_differ_by_many_orders(engine: &mut dyn Engine, kind: EngineKind) {
    let mut random = Pcg64Mcg::seed_from_u64(2);
    let shape = Shape::new(6, 7, 8).unwrap();
    let ends = [Cell::new(4, 3, 7), Cell::new(4, 4, 0)];
    for number in 0..120 {
        let grid = Grid::from_fn(shape, |cell| random.next_u32() % 2 == 0 || ends.contains(&cell)).unwrap();
        let spacing = [[1.0, 1.0, 1e14], [1e15, 1.0, 1e15], [1.0, 1e-15, 1.0], [1.0, 3e5, 1e6]][number % 4];
        let open = shape.cells().filter(|&cell| grid.is_open(cell));
        let weights = open.map(|cell| (cell, 1.0)).collect();
        let rules = Rules {
            most_axes: 2,
            spacing: Some(spacing),
            cuts_corners: true,
            weights,
            greys: HashMap::new(),
        };
        let costs = Costs::new().with_connectivity(Connectivity::Edges).with_spacing(spacing).unwrap();
        let field = rules.field(ends[0]);
        let exact = field.get(&ends[1]).copied();
        // Without an escape, every cell's cost is needed.
        let needed = exact.unwrap_or_else(|| field.values().copied().fold(0.0, f64::max));
        let is_too_dear = needed > spacing.into_iter().fold(f64::INFINITY, f64::min) * 2_f64.powi(36);
        assert_close_or_refused(
            engine,
            &between(&grid, &costs, ends),
            exact,
            kind == EngineKind::Gpu && is_too_dear,
        );
    }
}

fn extreme_weights_give_the_right_cost_or_an_error(engine: &mut dyn Engine, kind: EngineKind) {
    let ends = [Cell::new(0, 0, 0), Cell::new(0, 0, 2)];
    let mut assert_cost = |rows: [[f32; 3]; 2], spacing: [f64; 3], exact: f64, is_above_gpu_limit: bool| {
        let weights = Weights::from_fn(Shape::new(1, 2, 3).unwrap(), |it| rows[it.row][it.column]).unwrap();
        let costs = Costs::new().with_weights(&weights).with_spacing(spacing).unwrap();
        let is_refused = kind == EngineKind::Gpu && is_above_gpu_limit;
        assert_close_or_refused(engine, &between(weights.grid(), &costs, ends), Some(exact), is_refused);
    };
    // Two weights whose sum is no 32-bit float.
    assert_cost([[1.7e38, 1.8e38, 1.7e38], [1.6e38; 3]], [0.01; 3], 3.5e36, true);
    // A move between levels would cost more than a 64-bit float holds, but there is none.
    assert_cost([[1e10; 3]; 2], [1e300, 1.0, 1.0], 2e10, false);
}

fn a_printed_cost_is_within_itself(engine: &mut dyn Engine, _: EngineKind) {
    let grid = Grid::from_fn(Shape::new(1, 2, 2).unwrap(), |_| true).unwrap();
    for connectivity in [Connectivity::Faces, Connectivity::Corners] {
        let costs = Costs::new().with_connectivity(connectivity).with_spacing([1.0 / 3.0; 3]).unwrap();
        let query = between(&grid, &costs, [Cell::new(0, 0, 0), Cell::new(0, 0, 1)]);
        assert_close(
            engine.solve(&query.with_limit(0.333_333_3).unwrap()).unwrap().distance(),
            Some(1.0 / 3.0),
        );
    }
}

fn limits_and_labels_in_minutes(engine: &mut dyn Engine, _: EngineKind) {
    let grid = Grid::from_fn(Shape::new(1, 1, 9).unwrap(), |_| true).unwrap();
    let starts = [4, 0].map(|column| Cell::new(0, 0, column).into());
    let query = Query::new(&grid).with_nearest(&starts).unwrap().with_exits([Cell::new(0, 0, 8)]).unwrap();
    let answer = engine.solve(&query.with_directions().with_limit(3.5).unwrap()).unwrap();
    assert_eq!(answer.nearest().unwrap().values(), [2, 2, 1, 1, 1, 1, 1, 1, 0]);
    let directions = answer.directions().unwrap().values();
    assert_eq!([&directions[..2], &directions[3..]], [&[13, 12][..], &[14, 13, 12, 12, 12, 255]]);
    assert_eq!(
        (answer.outcome(), answer.farthest_cell().unwrap()),
        (Outcome::BeyondLimit, Some(Cell::new(0, 0, 7)))
    );
}

fn a_cancelled_search_has_no_answer(engine: &mut dyn Engine, _: EngineKind) {
    let grid = Grid::from_fn(Shape::new(1, 300, 300).unwrap(), |_| true).unwrap();
    let ends = [Cell::new(0, 0, 0), Cell::new(0, 0, 299)];
    for connectivity in [Connectivity::Faces, Connectivity::Corners] {
        let query = between(&grid, &Costs::new().with_connectivity(connectivity), ends).with_field();
        let progress = Progress::default();
        progress.cancel();
        assert!(matches!(
            Solver::new(&mut *engine).with_progress(&progress).solve(&query),
            Err(Error::Cancelled)
        ));
        assert_close(engine.solve(&query).unwrap().distance(), Some(299.0));
    }
}
