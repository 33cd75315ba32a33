//! Bodies with a radius, against the distance from each cell to every rock's cube.

use dungeon_bfs::{
    Border, Cell, Clearance, Connectivity, Costs, Cpu, Engine, Error, Face, Grid, Method, Place, Query,
    Shape, Solver, check,
};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

const SHAPES: [[usize; 3]; 6] = [[1, 23, 31], [9, 10, 13], [70, 3, 6], [2, 131, 5], [1, 1, 140], [12, 7, 1]];
const SPACINGS: [[f64; 3]; 3] = [[1.0; 3], [2.0, 0.5, 0.5], [0.03, 0.05, 0.04]];

struct Sample {
    grid: Grid,
    spacing: [f64; 3],
    rules: Query,
}

fn samples(connectivity: Connectivity) -> impl Iterator<Item = Sample> {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    (0..54).map(move |draw| {
        let [levels, rows, columns] = SHAPES[draw % 6];
        let percent_of_rock = [1, 6, 30][draw / 18];
        let shape = Shape::new(levels, rows, columns).unwrap();
        let grid = Grid::from_fn(shape, |_| random.next_u64() % 100 >= percent_of_rock).unwrap();
        let spacing = SPACINGS[draw / 6 % 3];
        let costs = Costs::new().with_connectivity(connectivity).with_spacing(spacing).unwrap();
        Sample { rules: Query::new(&grid).with_costs(&costs).unwrap(), grid, spacing }
    })
}

/// Long distances are worked out in another way than short ones.
fn far_from_rock(connectivity: Connectivity) -> impl Iterator<Item = Sample> {
    [[70, 66, 3], [1, 9, 150], [60, 61, 62]].into_iter().zip(SPACINGS).map(
        move |([levels, rows, columns], spacing)| {
            let rocks = [[0, 1, 2], [0, 2, 2], [0, 8, 0], [3, 4, 1], [59, 0, 1], [0, 5, 9], [7, 7, 7]]
                .map(Cell::from);
            let grid =
                Grid::from_fn(Shape::new(levels, rows, columns).unwrap(), |cell| !rocks.contains(&cell))
                    .unwrap();
            let costs = Costs::new().with_connectivity(connectivity).with_spacing(spacing).unwrap();
            Sample { rules: Query::new(&grid).with_costs(&costs).unwrap(), grid, spacing }
        },
    )
}

impl Sample {
    /// Along each axis, the gap is less than the distance between the centres by `margin` cells.
    fn distance(&self, a: Cell, b: Cell, margin: f64) -> f64 {
        let cells = |axis: usize| a.coordinates()[axis].abs_diff(b.coordinates()[axis]) as f64;
        (0..3).map(|axis| (cells(axis) - margin).max(0.0) * self.spacing[axis]).fold(0.0, f64::hypot)
    }

    /// The distance from each cell to rock, and to the faces that are closed.
    fn clearances(&self, closed_faces: &[Face]) -> Vec<f64> {
        let cells = || self.grid.shape().cells();
        let rocks: Vec<Cell> = cells().filter(|&cell| !self.grid.is_open(cell)).collect();
        let to_face = |cell: Cell, face: Face| {
            let axis = face as usize / 2;
            let (side, index) = (self.grid.shape().sides()[axis], cell.coordinates()[axis]);
            let cell_count = [index, side - 1 - index][face as usize % 2];
            if side == 1 { f64::INFINITY } else { (cell_count as f64 + 0.5) * self.spacing[axis] }
        };
        let to_nearest = |cell| {
            let to_rocks = rocks.iter().map(|&rock| self.distance(cell, rock, 0.5));
            to_rocks.chain(closed_faces.iter().map(|&face| to_face(cell, face))).fold(f64::INFINITY, f64::min)
        };
        cells().map(to_nearest).collect()
    }

    fn get_open_cells(&self) -> Vec<Cell> {
        self.grid.shape().cells().filter(|&cell| self.grid.is_open(cell)).collect()
    }
}

fn get_closed_faces(border: Border, places: &[Place]) -> Vec<Face> {
    let faces = [Face::Top, Face::Bottom, Face::North, Face::South, Face::West, Face::East].into_iter();
    faces.filter(|&face| border == Border::Closed && !places.contains(&face.into())).collect()
}

#[test]
fn clearance_is_the_distance_to_the_nearest_cube() {
    for sample in samples(Connectivity::Faces).chain(far_from_rock(Connectivity::Faces)) {
        let exact = sample.clearances(&[]);
        let mut found = vec![0.0; exact.len()];
        Clearance::new(&sample.rules).copy_to(&mut found).unwrap();
        for (found, exact) in found.into_iter().map(f64::from).zip(exact) {
            assert!(
                found == exact || (found / exact - 1.0).abs() < 1e-7,
                "{:?}: {found} {exact}",
                sample.grid
            );
        }
    }
}

#[test]
fn the_cells_with_room_stay_open_and_routes_keep_their_distance() {
    let ends = [Face::North, Face::South].map(Place::from);
    for (connectivity, border) in [(Connectivity::Corners, Border::Open), (Connectivity::Any, Border::Closed)]
    {
        for sample in samples(connectivity).chain(far_from_rock(connectivity)) {
            let exact = sample.clearances(&get_closed_faces(border, &ends));
            let radius = exact[exact.len() / 3].max(0.01);
            let query = Clearance::new(&sample.rules).with_border(border).fit(radius).unwrap();
            let query =
                query.with_starts([Face::North]).unwrap().with_exits([Face::South]).unwrap().with_route();
            let has_room: Vec<bool> = exact.iter().map(|&it| it >= radius * (1.0 - 1e-6)).collect();
            assert_eq!(query.grid(), &Grid::from_slice(sample.grid.shape(), &has_room).unwrap());
            check(&query, &Cpu::new().solve(&query).unwrap()).unwrap();
        }
    }
}

#[test]
fn more_moves_never_trap_a_body_that_six_let_through() {
    let mut solver = Solver::new(Cpu::new()).with_check(true);
    let mut route_count = 0;
    for connectivity in [Connectivity::Edges, Connectivity::Corners, Connectivity::Any] {
        let pairs = samples(Connectivity::Faces).zip(samples(connectivity));
        for (six, more) in pairs.chain(far_from_rock(Connectivity::Faces).zip(far_from_rock(connectivity))) {
            let open = six.get_open_cells();
            let ends = [[open[open.len() / 3].into()], [Face::East.into()]];
            let [by_six, by_more] = [six, more].map(|sample| {
                let query = Clearance::new(&sample.rules).widest(&ends[0], &ends[1], |it| solver.solve(it));
                let query = query.unwrap().with_route();
                (query.radius(), solver.solve(&query).unwrap().distance())
            });
            assert_eq!((by_six.0, by_six.1.is_some()), (by_more.0, by_more.1.is_some()));
            assert!(by_more.1 <= by_six.1.map(|cost| cost * 1.000_01));
            route_count += usize::from(by_six.1.is_some());
        }
    }
    assert!(route_count > 90, "{route_count}");
}

#[test]
fn every_leg_of_a_field_keeps_the_radius() {
    let mut cpu = Cpu::new();
    for sample in samples(Connectivity::Any).take(36).chain(far_from_rock(Connectivity::Any)) {
        let query = Clearance::new(&sample.rules).fit(1.2 * sample.spacing[2]).unwrap().with_route();
        let query = query.with_starts([Face::West]).unwrap().with_method(Method::Wavefronts);
        let field = cpu.solve(&query.clone().with_field()).unwrap();
        let reached: Vec<Cell> =
            sample.grid.shape().cells().filter(|&it| field.distance_to(it).is_some()).collect();
        for &exit in reached.iter().step_by(reached.len() / 20 + 1) {
            let waypoints: Vec<Cell> = field.route_to(exit).unwrap().unwrap().waypoints().collect();
            for (leg, step) in waypoints.windows(2).flat_map(|leg| (0..=240).map(move |step| (leg, step))) {
                let [from, to] = [leg[0], leg[1]].map(Cell::coordinates);
                let scaled = [0, 1, 2].map(|axis| from[axis] * (240 - step) + to[axis] * step);
                for corner in 0..8 {
                    let cell = [0, 1, 2].map(|axis| (scaled[axis] + 239 * (corner >> axis & 1)) / 240);
                    assert!(query.grid().is_open(cell.into()), "{leg:?} passes {cell:?}");
                }
            }
        }
    }
}

#[test]
fn the_widest_is_the_greatest_radius_that_gets_through() {
    let mut cpu = Cpu::new();
    for (draw, sample) in samples(Connectivity::Corners).enumerate() {
        let open = sample.get_open_cells();
        let border = [Border::Closed, Border::Open][draw % 13 % 2];
        let exit = if draw % 5 == 0 { Face::East.into() } else { Place::Cell(open[open.len() - 1]) };
        let snap = [0.0, 3.0 * sample.spacing[1]][draw % 7 % 2];
        let limit = [f64::INFINITY, 45.0 * sample.spacing[1]][draw % 11 % 2];
        let clearance =
            Clearance::new(&sample.rules.clone().with_snap(snap).unwrap().with_limit(limit).unwrap())
                .with_border(border);
        let mut radii = sample.clearances(&get_closed_faces(border, std::slice::from_ref(&exit)));
        radii.sort_by(|a, b| b.total_cmp(a));
        radii.dedup();
        let gets_through = |radius: &f64| {
            let query =
                clearance.fit(*radius).unwrap().with_places(&[open[0].into()], std::slice::from_ref(&exit));
            query.is_ok_and(|query| cpu.solve(&query).unwrap().distance().is_some())
        };
        let exact = radii.into_iter().find(gets_through).unwrap_or(0.0);
        let widest = clearance.widest(&[open[0].into()], &[exit], |query| cpu.solve(query)).unwrap();
        let found = widest.radius().unwrap();
        assert!(found == exact || (found / exact - 1.0).abs() < 1e-6, "{draw}: {found} {exact}");
        assert!(exact == 0.0 || cpu.solve(&widest).unwrap().distance().is_some());
    }
}

#[test]
fn a_cell_in_rock_snaps_to_the_nearest_with_room() {
    for sample in samples(Connectivity::Faces) {
        let snap = 2.5 * sample.spacing[2];
        let query =
            Clearance::new(&sample.rules.clone().with_snap(snap).unwrap()).fit(sample.spacing[1]).unwrap();
        let cells = || sample.grid.shape().cells();
        for rock in cells().filter(|&cell| !sample.grid.is_open(cell)).take(5) {
            let with_room = cells().filter(|&cell| query.grid().is_open(cell));
            let nearest =
                with_room.map(|cell| sample.distance(rock, cell, 0.0)).fold(f64::INFINITY, f64::min);
            match query.clone().with_starts([rock]).map(|query| query.starts().next().unwrap()) {
                Ok(start) => {
                    assert!(nearest < snap * 1.001 && sample.distance(rock, start, 0.0) < nearest * 1.000_001)
                }
                Err(error) => assert!(matches!(error, Error::NoRoom { .. }) && nearest > snap),
            }
        }
    }
}

#[test]
fn snapped_ends_are_the_nearest_connected_pair_in_both_directions() {
    let mut random = Pcg64Mcg::seed_from_u64(2);
    let mut cpu = Cpu::new();
    let mut farther_count = 0;
    for draw in 0..600 {
        let (connectivity, percent_open) =
            [(Connectivity::Faces, 45), (Connectivity::Edges, 22), (Connectivity::Corners, 15)][draw % 3];
        let [levels, rows, columns] = [[1, 12, 16], [6, 8, 9]][draw / 3 % 2];
        let shape = Shape::new(levels, rows, columns).unwrap();
        let grid = Grid::from_fn(shape, |_| random.next_u64() % 100 < percent_open).unwrap();
        let spacing = SPACINGS[draw / 6 % 3];
        let costs = Costs::new().with_connectivity(connectivity).with_spacing(spacing).unwrap();
        let sample = Sample { rules: Query::new(&grid).with_costs(&costs).unwrap(), grid, spacing };
        let snap = 4.2 * spacing[2];
        let template = sample.rules.clone().with_snap(snap).unwrap();
        let get_candidates = |end: Cell| -> Vec<(Cell, f64)> {
            let reach = if sample.grid.is_open(end) { 0.0 } else { snap };
            let all = sample.get_open_cells().into_iter().map(|cell| (cell, sample.distance(end, cell, 0.0)));
            all.filter(|&(_, distance)| distance <= reach).collect()
        };
        // The queries of one template share what earlier ones have found.
        for _ in 0..4 {
            let ends =
                [(); 2].map(|()| Cell::from(shape.sides().map(|side| random.next_u64() as usize % side)));
            let [starts, exits] = ends.map(get_candidates);
            let get_snapped = |[start, exit]: [Cell; 2]| {
                let query = template.clone().with_starts([start]).ok()?.with_exits([exit]).ok()?;
                Some([query.starts().next()?, query.exits().next()?])
            };
            let Some([start, exit]) = get_snapped(ends) else {
                assert!(starts.is_empty() || exits.is_empty());
                continue;
            };
            assert_eq!(get_snapped([ends[1], ends[0]]), Some([exit, start]));
            let mut least_sum = f64::INFINITY;
            for &(candidate, distance) in &starts {
                let field =
                    cpu.solve(&sample.rules.clone().with_starts([candidate]).unwrap().with_field()).unwrap();
                let connected = exits.iter().filter(|(cell, _)| field.distance_to(*cell).is_some());
                least_sum = connected.fold(least_sum, |least, (_, more)| least.min(distance + more));
            }
            let nearest_sum: f64 = [starts, exits]
                .iter()
                .map(|all| all.iter().map(|it| it.1).fold(f64::INFINITY, f64::min))
                .sum();
            let sum = sample.distance(ends[0], start, 0.0) + sample.distance(ends[1], exit, 0.0);
            let query = sample.rules.clone().with_places(&[start.into()], &[exit.into()]).unwrap();
            assert_eq!(cpu.solve(&query).unwrap().distance().is_some(), least_sum.is_finite(), "{draw}");
            let expected = if least_sum.is_finite() { least_sum } else { nearest_sum };
            assert!((sum - expected).abs() < 1e-6, "{draw}: {sum} {expected}");
            farther_count += usize::from(expected > nearest_sum + 1e-6);
        }
    }
    assert!(farther_count > 100, "{farther_count}");
}
