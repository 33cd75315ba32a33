//! Seeded queries, and their check against the reference.

use dungeon_bfs::{
    Cell, Connectivity, Costs, Engine, Face, Grid, Method, Query, Shape, Solver, Stats, Weights, check,
};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

pub struct SampleDice(Pcg64Mcg);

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
}

/// From corner to corner through a cube with a tenth of rock.
pub fn rubble(side: usize) -> Query {
    let corners = [0, side - 1].map(|at| Cell::new(at, at, at));
    let mut dice = SampleDice::new(side as u64);
    let shape = Shape::new(side, side, side).unwrap();
    let grid = Grid::from_fn(shape, |cell| dice.below(10) > 0 || corners.contains(&cell)).unwrap();
    Query::new(&grid).with_starts([corners[0]]).unwrap().with_exits([corners[1]]).unwrap()
}

/// Queries from the template's start, to its exit and from a face, all mixed up.
pub fn stars(template: &Query, count: usize) -> Vec<Query> {
    let grid = template.grid();
    let open: Vec<Cell> = grid.shape().cells().filter(|&cell| grid.is_open(cell)).collect();
    let mut dice = SampleDice::new(1);
    let query = |_| {
        let query = if dice.below(2) == 0 { template.clone().with_route() } else { template.clone() };
        match dice.below(5) {
            4 => query.with_starts([Face::West])?.with_exits([dice.pick(&[Face::East, Face::Bottom])]),
            0 => query.with_exits([dice.pick(&open)]),
            1 => query.with_starts([dice.pick(&open)]),
            2 => query.with_starts([Face::West])?.with_exits([dice.pick(&open)]),
            _ => query.with_starts([dice.pick(&open)])?.with_exits([dice.pick(&open)]),
        }
    };
    (0..count).map(query).collect::<Result<_, _>>().unwrap()
}

/// From corner to corner in minutes, in even costs and with weights, each first with a limit and then without.
pub fn templates(side: usize) -> Vec<Query> {
    let minutes = rubble(side).with_method(Method::Wavefronts);
    let mut dice = SampleDice::new(2);
    let weights = Weights::from_fn(minutes.grid().shape(), |_| dice.below(30) as f32).unwrap();
    let weighted = Costs::new().with_connectivity(Connectivity::Corners).with_weights(&weights);
    let even = Costs::new().with_spacing([0.5; 3]).unwrap();
    let all =
        [minutes.clone().with_costs(&weighted).unwrap(), minutes.clone().with_costs(&even).unwrap(), minutes];
    all.into_iter().flat_map(|query| [query.clone().with_limit(side as f64).unwrap(), query]).collect()
}

/// Solves the queries together and one by one, and checks every answer. Returns the work of the first.
pub fn assert_exact(engine: &mut impl Engine, queries: &[Query]) -> Stats {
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

pub fn allow_diagonals(query: Query) -> Query {
    query.with_costs(&Costs::new().with_connectivity(Connectivity::Corners)).unwrap()
}
