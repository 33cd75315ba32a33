//! Seeded input for the tests that need private settings.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::answer::search_result::SearchResult;
use crate::{
    Answer, Cell, Connectivity, Costs, Cpu, Engine, Error, Face, Grid, Image, Method, Metric, Place, Query,
    Reference, Shape, Solver, Stats, Weights, check,
};

pub(crate) struct SampleDice(Pcg64Mcg);

impl SampleDice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u64() as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Up to three changes: a byte altered, a stretch removed, one of `pieces` put in, or the end cut off.
    pub fn mutate(&mut self, bytes: &mut Vec<u8>, pieces: &[&[u8]]) {
        for _ in 0..self.below(4) {
            let at = self.below(bytes.len() + 1);
            let until = |count: usize| bytes.len().min(at + count);
            match self.below(10) {
                0 => bytes.truncate(at),
                1..3 => drop(bytes.drain(at..until(1 + self.below(5)))),
                3..5 => drop(bytes.splice(at..until(1), [self.below(256) as u8])),
                _ => drop(bytes.splice(at..until(self.below(2)), self.pick(pieces).iter().copied())),
            }
        }
    }

    fn places(&mut self, open: &[Cell]) -> Vec<Place> {
        let faces = [Face::Top, Face::Bottom, Face::North, Face::South, Face::West, Face::East];
        let count = self.pick(&[1, 1, 1, 2, 5]);
        (0..count)
            .map(|_| {
                if open.is_empty() || self.below(5) == 0 {
                    self.pick(&faces).into()
                } else {
                    self.pick(open).into()
                }
            })
            .collect()
    }
}

/// Queries of every kind, a few on each grid.
pub(crate) fn queries(seed: u64, count: usize, longest_side: usize) -> Vec<Query> {
    let mut dice = SampleDice::new(seed);
    let mut queries = Vec::new();
    while queries.len() < count {
        let [levels, rows, columns] = [(); 3].map(|()| {
            let longest = dice.pick(&[3, longest_side, longest_side, longest_side]);
            1 + dice.below(longest)
        });
        let rock = dice.pick(&[0, 20, 35, 50, 62, 68]);
        let grid =
            Grid::from_fn(Shape::new(levels, rows, columns).unwrap(), |_| dice.below(100) >= rock).unwrap();
        let open: Vec<Cell> = grid.shape().cells().filter(|&cell| grid.is_open(cell)).collect();
        for _ in 0..=dice.below(4) {
            let query = Query::new(&grid)
                .with_starts(dice.places(&open))
                .unwrap()
                .with_exits(dice.places(&open))
                .unwrap();
            let query = if dice.below(5) == 0 {
                query.with_limit(dice.below(2 * longest_side) as f64).unwrap()
            } else {
                query
            };
            let query =
                query.with_method([Method::Auto, Method::Wavefronts, Method::Guided][queries.len() % 3]);
            queries.push(match dice.below(9) {
                8 => query.with_nearest(&dice.places(&open)).unwrap(),
                0 => query.with_field().with_route(),
                1 => query.with_flood(),
                2 => query.with_flood().with_route(),
                3..6 => query.with_route(),
                _ => query,
            });
        }
    }
    queries
}

/// Queries of every kind, under rules of every kind.
pub(crate) fn cost_queries(seed: u64, count: usize, longest_side: usize) -> Vec<Query> {
    queries_with_rules(seed, count, longest_side, |costs, _, _| costs)
}

/// The same, each with an image as well.
pub(crate) fn image_queries(seed: u64, count: usize, longest_side: usize) -> Vec<Query> {
    queries_with_rules(seed, count, longest_side, |costs, shape, dice| {
        let offset = dice.pick(&[0.0, -1000.0, 1e6]);
        let choices: [&[f32]; 3] =
            [&[0.0, 0.0, 0.0, 40.0], &[0.0, 0.25, 3.0, 3.5, 7.0, f32::NAN], &[0.0, 0.125, 2e4]];
        let choices = dice.pick(&choices);
        let image = if dice.below(3) == 0 {
            // Their last digits do not fit 32 bits.
            let values =
                shape.cells().map(|cell| 1e5 * (cell.column / 4 % 2) as f64 + dice.below(100) as f64 / 97.0);
            let mut wide = crate::memory::ZeroedVec::zeroed(shape.cell_count() as usize).unwrap();
            wide.iter_mut().zip(values).for_each(|(stored, value)| *stored = value);
            Image::from_wide_values(shape, wide, false, None).unwrap()
        } else {
            Image::from_fn(shape, |_| offset + dice.pick(choices)).unwrap()
        };
        costs.with_image(&image, dice.pick(&[0.0, 0.01, 1.0, 50.0])).unwrap()
    })
}

fn queries_with_rules(
    seed: u64,
    count: usize,
    longest_side: usize,
    add_rules: impl Fn(Costs, Shape, &mut SampleDice) -> Costs,
) -> Vec<Query> {
    let mut dice = SampleDice::new(seed);
    let with_rules = |query: Query| {
        let connectivity = dice.pick(&[Connectivity::Faces, Connectivity::Edges, Connectivity::Corners]);
        let spacing = dice.pick(&[[1.0; 3], [4.0, 0.4, 0.4], [0.3, 0.1, 0.2]]);
        let metric = dice.pick(&[Metric::Euclidean, Metric::Euclidean, Metric::Steps]);
        let mut costs =
            Costs::new().with_connectivity(connectivity).with_metric(metric).with_spacing(spacing).unwrap();
        if dice.below(2) == 0 {
            costs = costs.without_corner_cutting();
        }
        let choices: [&[f32]; 5] = [
            &[],
            &[],
            &[1.0, 2.0, 3.5],
            &[0.0, 0.0, 1.5, 7.0, f32::INFINITY],
            &[1e-3, 0.03, 1.0, 40.0, 900.0],
        ];
        if let choices @ [_, ..] = dice.pick(&choices) {
            costs =
                costs.with_weights(&Weights::from_fn(query.grid().shape(), |_| dice.pick(choices)).unwrap());
        }
        let costs = add_rules(costs, query.grid().shape(), &mut dice);
        query.with_costs(&costs).ok()
    };
    queries(seed, count, longest_side).into_iter().filter_map(with_rules).collect()
}

/// Solves the queries together and one by one, and checks every answer. Returns the work of the first.
pub(crate) fn assert_exact(engine: &mut impl Engine, queries: &[Query]) -> Stats {
    let mut solver = Solver::new(&mut *engine);
    let together = solver.solve_many(queries).unwrap();
    let stats = solver.stats();
    assert_eq!(together.len(), queries.len());
    for (query, answer) in queries.iter().zip(together) {
        for answer in [answer, engine.solve(query).unwrap()] {
            check(query, &answer).unwrap_or_else(|error| panic!("{error}: {query:?}"));
        }
    }
    stats
}

#[track_caller]
pub(crate) fn assert_result_is_exact(query: &Query, result: SearchResult) -> Answer {
    let answer = result.into_answer(crate::EngineKind::Cpu, query, &crate::pool::ONE_THREAD).unwrap();
    check(query, &answer).unwrap_or_else(|error| panic!("{error}: {query:?}"));
    answer
}

/// From corner to corner through a cube with a tenth of rock.
pub(crate) fn rubble(side: usize) -> Query {
    let corners = [0, side - 1].map(|at| Cell::new(at, at, at));
    let mut dice = SampleDice::new(side as u64);
    let shape = Shape::new(side, side, side).unwrap();
    let grid = Grid::from_fn(shape, |cell| dice.below(10) > 0 || corners.contains(&cell)).unwrap();
    Query::new(&grid).with_starts([corners[0]]).unwrap().with_exits([corners[1]]).unwrap()
}

/// What the check says of an answer which it passes, once that is spoilt.
pub(crate) fn fault_after(query: &Query, spoil: impl FnOnce(&mut Answer)) -> String {
    let mut answer =
        if query.is_at_any_angle() { Cpu::new().solve(query) } else { Reference::new().solve(query) }
            .unwrap();
    check(query, &answer).unwrap();
    spoil(&mut answer);
    match check(query, &answer) {
        Err(Error::Disagreement(fault)) => fault,
        other => panic!("the check gave {other:?}"),
    }
}
