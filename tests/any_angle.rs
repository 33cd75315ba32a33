//! Routes at any angle against an exact oracle: Dijkstra's search over every clear leg of a small grid.

use dungeon_bfs::{
    Algorithm, Answer, Cell, Connectivity, Costs, Cpu, Engine, Error, Face, Grid, Method, Metric, Place,
    Query, Reader, Shape, Solver, check,
};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

/// Shape, spacing and the percent of open cells. Then the most percent by which a field, and the answers, may lie
/// above the shortest chains on average.
type Ground = ([usize; 3], [f64; 3], u64, [f64; 2]);

const GROUNDS: [Ground; 4] = [
    ([1, 24, 24], [1.0; 3], 72, [0.4, 0.2]),
    ([8, 8, 8], [1.0; 3], 55, [0.5, 0.3]),
    ([8, 8, 8], [1.0; 3], 85, [0.5, 0.3]),
    ([8, 8, 8], [4.0, 1.0, 1.0], 60, [1.0, 0.5]),
];

/// Whether straight moves over open cells lead from `here` to `to`, entering only cells that the line touches.
fn follows_line(grid: &Grid, from: Cell, here: Cell, to: Cell) -> bool {
    let [start, at, end] = [from, here, to].map(|cell| cell.coordinates().map(|it| it as i64));
    let touches = |cell: [i64; 3]| {
        let span = |axis: usize| end[axis] - start[axis];
        let offset = |axis: usize| cell[axis] - start[axis];
        [[0, 1], [0, 2], [1, 2]].iter().all(|&[a, b]| {
            2 * (offset(a) * span(b) - offset(b) * span(a)).abs() <= span(a).abs() + span(b).abs()
        })
    };
    let goes_on = |axis: usize| {
        let mut next = at;
        next[axis] += (end[axis] - at[axis]).signum();
        let cell = Cell::from(next.map(|it| it as usize));
        next != at && touches(next) && grid.is_open(cell) && follows_line(grid, from, cell, to)
    };
    here == to || (0..3).any(goes_on)
}

/// Each cell that can be reached, with the length of its shortest chain.
fn shortest_chains(grid: &Grid, spacing: [f64; 3], start: Cell) -> Vec<(Cell, f64)> {
    let open = grid.shape().cells().filter(|&cell| grid.is_open(cell));
    let mut waiting: Vec<_> =
        open.map(|cell| (cell, if cell == start { 0.0 } else { f64::INFINITY })).collect();
    let mut settled = Vec::new();
    loop {
        waiting.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some((from, cost)) = waiting.pop().filter(|(_, cost)| cost.is_finite()) else { return settled };
        for (to, best) in &mut waiting {
            let span = |axis: usize| {
                from.coordinates()[axis].abs_diff(to.coordinates()[axis]) as f64 * spacing[axis]
            };
            let total = cost + (0..3).map(span).fold(0.0, f64::hypot);
            if total < *best && follows_line(grid, from, from, *to) {
                *best = total;
            }
        }
        settled.push((from, cost));
    }
}

fn at_any_angle(query: Query, spacing: [f64; 3]) -> Query {
    query
        .with_costs(&Costs::new().with_connectivity(Connectivity::Any).with_spacing(spacing).unwrap())
        .unwrap()
}

/// Queries from the middle of seeded rubble.
fn rubble(seed: u64, [levels, rows, columns]: [usize; 3], spacing: [f64; 3], percent: u64) -> Query {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let middle = Cell::new(levels / 2, rows / 2, columns / 2);
    let is_open = |cell: Cell| {
        (cell.level, cell.row) == (middle.level, middle.row) || random.next_u64() % 100 < percent
    };
    let grid = Grid::from_fn(Shape::new(levels, rows, columns).unwrap(), is_open).unwrap();
    at_any_angle(Query::new(&grid).with_starts([middle]).unwrap(), spacing)
}

#[test]
fn fields_and_answers_are_near_the_shortest_chains_and_never_below() {
    let mut cpu = Cpu::new();
    for (sides, spacing, percent, most_excess) in GROUNDS {
        let mut excess = [Vec::new(), Vec::new()];
        for query in (0..4).map(|seed| rubble(seed, sides, spacing, percent)) {
            let start = query.starts().next().unwrap();
            let field = cpu.solve(&query.clone().with_field()).unwrap();
            let chains = shortest_chains(query.grid(), spacing, start);
            assert_eq!(field.flood().unwrap().reached, chains.len() as u64);
            for &(exit, shortest) in &chains[1..] {
                let answer =
                    cpu.solve(&query.clone().with_exits([exit]).unwrap()).unwrap().distance().unwrap();
                if follows_line(query.grid(), start, start, exit) {
                    assert!((answer / shortest - 1.0).abs() < 1e-9, "{exit} is in plain sight");
                }
                excess[0].push(100.0 * (field.distance_to(exit).unwrap() / shortest - 1.0));
                excess[1].push(100.0 * (answer / shortest - 1.0));
            }
        }
        for (excess, most) in excess.iter().zip(most_excess) {
            let mean = excess.iter().sum::<f64>() / excess.len() as f64;
            assert!(mean < most && excess.iter().all(|&it| it > -1e-4), "{mean}% in {percent}% of {sides:?}");
        }
    }
}

/// The cost is the very same in a batch, alone, with any output, and under any limit that it meets.
fn assert_one_answer(queries: &[Query]) {
    let mut cpu = Cpu::new();
    let in_batch = Solver::new(Cpu::new()).with_check(true).solve_many(queries).unwrap();
    for (query, answer) in queries.iter().zip(in_batch) {
        let Some(cost) = answer.distance() else { continue };
        let limited = query.clone().with_limit(cost).unwrap();
        for variant in
            [query.clone().with_route(), query.clone().with_field(), limited.clone().with_field(), limited]
        {
            let found = cpu.solve(&variant).unwrap();
            check(&variant, &found).unwrap();
            assert_eq!(found.distance(), Some(cost), "{variant:?}");
        }
        assert!(
            cost == 0.0
                || cpu.solve(&query.clone().with_limit(0.99 * cost).unwrap()).unwrap().distance().is_none()
        );
    }
}

#[test]
fn a_question_has_one_answer_however_it_is_asked() {
    let mut cpu = Cpu::new();
    for (sides, spacing, percent, _) in GROUNDS {
        let template = rubble(7, sides.map(|side| if side > 1 { 3 * side } else { 1 }), spacing, percent);
        let grid = template.grid();
        let cells =
            grid.shape().cells().filter(|&cell| grid.is_open(cell)).step_by(grid.open_count() as usize / 12);
        let places: Vec<Place> =
            cells.map(Place::from).chain([Face::West, Face::East].map(Place::from)).collect();
        let between = |start: &Place, exit: &Place| {
            template.clone().with_starts([start.clone()]).unwrap().with_exits([exit.clone()]).unwrap()
        };
        for start in [&places[5], &places[places.len() - 1]] {
            let queries: Vec<Query> = places.iter().map(|exit| between(start, exit)).collect();
            assert_one_answer(&queries);
            assert_one_answer(
                &queries.iter().map(|it| it.clone().with_method(Method::Wavefronts)).collect::<Vec<_>>(),
            );
            for (query, exit) in queries.iter().zip(&places) {
                assert_eq!(
                    cpu.solve(query).unwrap().distance(),
                    cpu.solve(&between(exit, start)).unwrap().distance()
                );
            }
        }
    }
}

#[test]
fn a_few_starts_and_exits_have_the_least_of_the_answers_of_their_pairs() {
    let mut cpu = Cpu::new();
    for (seed, (sides, spacing, percent, _)) in (0..24).zip(GROUNDS.into_iter().cycle()) {
        let method = [Method::Auto, Method::Wavefronts][seed / 4 % 2];
        let template = rubble(seed as u64, sides, spacing, percent).with_method(method);
        let grid = template.grid();
        let open: Vec<Place> =
            grid.shape().cells().filter(|&cell| grid.is_open(cell)).map(Place::from).collect();
        let starts: Vec<Place> = open.iter().step_by(5).take(8).cloned().collect();
        let exits: Vec<Place> = open.iter().rev().step_by(5).take(8).cloned().collect();
        let mut queries = Vec::new();
        for (start_count, exit_count) in [(1, 2), (2, 1), (3, 4), (8, 1), (8, 7), (8, 8)] {
            let (starts, exits) = (&starts[..start_count], &exits[..exit_count]);
            let pairs = starts.chunks(1).flat_map(|start| exits.chunks(1).map(move |exit| (start, exit)));
            let least = pairs
                .filter_map(|(start, exit)| {
                    cpu.solve(&template.clone().with_places(start, exit).unwrap()).unwrap().distance()
                })
                .reduce(f64::min);
            let query = template.clone().with_places(starts, exits).unwrap();
            assert_eq!(cpu.solve(&query).unwrap().distance(), least, "{seed}");
            queries.push(query);
        }
        assert_one_answer(&queries);
    }
}

#[test]
fn a_step_that_touches_the_edge_of_a_rock_is_a_move() {
    let query = at_any_angle(Reader::new(&b"1 2 3 S.. .#E"[..]).next().unwrap().unwrap(), [1.0; 3]);
    let answer = Cpu::new().solve(&query.with_field()).unwrap();
    for cost in [answer.distance(), answer.distance_to(Cell::new(0, 1, 2))] {
        assert!((cost.unwrap() - 1.0 - 2_f64.sqrt()).abs() < 1e-6);
    }
    assert!(answer.route().is_none());
}

#[test]
fn a_long_hall_is_crossed_in_one_leg() {
    let hall = Grid::from_fn(Shape::new(1, 5, 20_000).unwrap(), |cell| cell.row % 4 != 0).unwrap();
    let query =
        Query::new(&hall).with_starts([Cell::new(0, 2, 0)]).unwrap().with_exits([Face::East]).unwrap();
    let answer = Cpu::new().solve(&at_any_angle(query, [1.0; 3]).with_route()).unwrap();
    assert_eq!(answer.route().unwrap().to_string(), "0,2,0 0,2,19999");
}

fn between(grid: &Grid, start: [usize; 3], exit: [usize; 3]) -> Query {
    let query = Query::new(grid).with_starts([Cell::from(start)]).unwrap();
    at_any_angle(query.with_exits([Cell::from(exit)]).unwrap().with_route(), [1.0; 3])
}

fn waypoints(answer: &Answer) -> Vec<[usize; 3]> {
    answer.route().unwrap().waypoints().map(Cell::coordinates).collect()
}

#[test]
fn open_space_is_crossed_in_a_straight_line() {
    let room = Grid::from_fn(Shape::new(20, 50, 70).unwrap(), |_| true).unwrap();
    for spacing in [[1.0; 3], [9.0, 1.0, 0.5]] {
        let query = at_any_angle(between(&room, [2, 3, 4], [17, 43, 61]), spacing);
        let [guided, flooded] = [query.clone(), query.with_field()].map(|it| Cpu::new().solve(&it).unwrap());
        for answer in [&guided, &flooded] {
            assert_eq!(
                (waypoints(answer), answer.algorithm()),
                (vec![[2, 3, 4], [17, 43, 61]], Algorithm::ThetaStar)
            );
        }
        for cell in room.shape().cells() {
            let gap = |axis: usize| cell.coordinates()[axis].abs_diff(axis + 2) as f64 * spacing[axis];
            let straight = (0..3).map(gap).fold(0.0, f64::hypot);
            assert!((flooded.distance_to(cell).unwrap() - straight).abs() <= 1e-7 * straight, "{cell}");
        }
    }
}

#[test]
fn a_wall_is_passed_at_its_end() {
    let grid =
        Grid::from_fn(Shape::new(1, 30, 41).unwrap(), |cell| cell.column != 20 || cell.row >= 15).unwrap();
    for method in [Method::Guided, Method::Wavefronts] {
        let answer = Cpu::new().solve(&between(&grid, [0, 0, 0], [0, 0, 40]).with_method(method)).unwrap();
        assert_eq!(answer.distance(), Some(50.0));
        assert_eq!(answer.route().unwrap().to_string(), "0,0,0 0,15,20 0,0,40");
    }
}

#[test]
fn the_legs_through_a_million_cells_add_up_exactly() {
    // A corridor that turns at every second cell. Each leg across a bend is a diagonal past a corner.
    let columns = 1_000_001;
    let is_open = |cell: Cell| cell.column.is_multiple_of(2) || cell.column / 2 % 2 == cell.row;
    let grid = Grid::from_fn(Shape::new(1, 2, columns).unwrap(), is_open).unwrap();
    let query = between(&grid, [0, 0, 0], [0, 0, columns - 1]).with_method(Method::Wavefronts);
    let answer = Cpu::new().solve(&query).unwrap();
    let points = waypoints(&answer);
    let length =
        |leg: &[[usize; 3]]| (leg[0][1].abs_diff(leg[1][1]) as f64).hypot((leg[1][2] - leg[0][2]) as f64);
    assert!(points.len() > columns / 4);
    assert!((points.windows(2).map(length).sum::<f64>() - answer.distance().unwrap()).abs() < 1e-3);
}

#[test]
fn neither_an_open_way_nor_a_walled_in_exit_costs_the_whole_grid() {
    let grid = Grid::from_fn(Shape::new(99, 99, 99).unwrap(), |cell| {
        cell.coordinates().iter().map(|at| 98 - at).sum::<usize>() != 3
    })
    .unwrap();
    for (exit, escapes) in [([90, 70, 40], true), ([98, 98, 98], false)] {
        let mut solver = Solver::new(Cpu::new());
        assert_eq!(solver.solve(&between(&grid, [0; 3], exit)).unwrap().distance().is_some(), escapes);
        assert!(solver.stats().cells_touched < grid.open_count() / 50);
    }
}

#[test]
fn the_spacing_of_axes_without_moves_does_not_matter() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 9000).unwrap(), |_| true).unwrap();
    let query = at_any_angle(between(&corridor, [0; 3], [0, 0, 8999]), [f64::MAX, f64::MAX, 1.0]);
    assert_eq!(Cpu::new().solve(&query).unwrap().distance(), Some(8999.0));
}

#[test]
fn what_legs_cannot_have_is_refused() {
    let query = Reader::new(&b"2 1 2 .. S."[..]).next().unwrap().unwrap().with_exits([Face::Top]).unwrap();
    let in_steps = Costs::new().with_connectivity(Connectivity::Any).with_metric(Metric::Steps);
    assert!(matches!(query.clone().with_costs(&in_steps), Err(Error::Invalid(_))));
    assert!(matches!(
        Cpu::new().solve(&at_any_angle(query, [1.0; 3]).with_directions()),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn a_leg_is_diagonal_only_where_it_meets_an_edge() {
    let room = Grid::from_fn(Shape::new(3, 4, 4).unwrap(), |_| true).unwrap();
    let get_steps = |to: [usize; 3]| -> Vec<_> {
        let answer = Cpu::new().solve(&between(&room, [0, 1, 0], to)).unwrap();
        answer.route().unwrap().moves().iter().map(|step| step.to_string()).collect()
    };
    assert_eq!(get_steps([0, 0, 3]), ["E", "NE", "E"]);
    assert_eq!(get_steps([0, 2, 2]), ["E", "S", "E"]);
    assert_eq!(get_steps([2, 3, 2]), ["DSE", "DSE"]);
    assert!(get_steps([0, 1, 0]).is_empty());
}
