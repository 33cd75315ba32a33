//! The test cases of an adapter.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::gpu::costs::kernels::Variant;
use crate::gpu::runtime::Result;
use crate::gpu::runtime::tuning::Tuning;
use crate::memory::ZeroedVec;
use crate::{Algorithm, Cell, Connectivity, Costs, Face, Grid, Image, Query, Shape, Weights};

/// Queries, and the settings under which they reach some path of the engine.
pub(crate) struct TestCase {
    pub name: &'static str,
    pub algorithm: Algorithm,
    pub create_queries: fn(&mut CaseRng) -> Result<Vec<Query>>,
    /// A binding limit, which cuts a small grid into partitions.
    pub max_buffer_bytes: Option<usize>,
    /// Changes the adapter's own tuning.
    pub tune: fn(Tuning) -> Tuning,
    /// The queries are run from each of these depths.
    pub source_depths: &'static [u32],
    /// Whether its queries are repeated.
    pub is_for_races: bool,
}

/// From these depths, a small grid's labels fill one byte and carry into the next.
const BYTE_BOUNDARIES: &[u32] = &[0, (1 << 8) - 20, (1 << 16) - 20, (1 << 24) - 20];

const BFS: TestCase = TestCase {
    name: "a batch of small dungeons",
    algorithm: Algorithm::Wavefronts,
    create_queries: |rng| (0..200).map(|_| rng.create_small_dungeon()).collect(),
    max_buffer_bytes: None,
    tune: |tuning| tuning,
    source_depths: &[0],
    is_for_races: false,
};
const LABELS: TestCase = TestCase {
    name: "every label byte, in many workgroups",
    create_queries: |rng| Ok(vec![rng.create_rubble(36, 30)?.with_route()]),
    tune: use_multi_workgroup,
    source_depths: BYTE_BOUNDARIES,
    ..BFS
};
const COSTS: TestCase = TestCase {
    name: "every variant of costs, in batches",
    algorithm: Algorithm::Buckets,
    create_queries: |rng| rng.create_cost_variants(14),
    tune: use_multi_workgroup,
    ..BFS
};

pub(crate) const CASES: [TestCase; 16] = [
    BFS,
    TestCase {
        name: "routes, fields and limits",
        create_queries: |rng| rng.create_bfs_batch(72),
        tune: use_multi_workgroup,
        ..BFS
    },
    LABELS,
    TestCase { name: "every label byte, in one workgroup", tune: use_single_workgroup, ..LABELS },
    TestCase { name: "every label byte, in partitions", max_buffer_bytes: Some(32 << 10), ..LABELS },
    TestCase {
        name: "several partitions",
        create_queries: |rng| rng.create_bfs_batch(48),
        max_buffer_bytes: Some(32 << 10),
        ..BFS
    },
    TestCase {
        name: "queues that overflow",
        create_queries: |rng| rng.create_bfs_batch(40),
        tune: shrink_queues,
        ..BFS
    },
    TestCase {
        name: "large frontiers, repeatedly",
        create_queries: |rng| Ok(vec![rng.create_rubble(160, 30)?.with_starts([Face::Top])?.with_flood()]),
        is_for_races: true,
        ..BFS
    },
    TestCase {
        name: "a batch of costs to a target",
        create_queries: |rng| {
            let template = rng.create_diagonal(24)?.with_route();
            let limits = [f64::INFINITY, 12.0].repeat(4).into_iter();
            limits.map(|limit| rng.pick_endpoints(&template)?.with_limit(limit)).collect()
        },
        ..COSTS
    },
    COSTS,
    TestCase { name: "every variant of costs, in one workgroup", tune: use_single_workgroup, ..COSTS },
    TestCase { name: "every variant of costs, in partitions", max_buffer_bytes: Some(24 << 10), ..COSTS },
    TestCase {
        name: "a corridor of zero-cost moves",
        create_queries: |rng| {
            let weights = Weights::from_fn(Shape::new(3, 3, 900)?, |cell| {
                (cell.row * (1 + rng.sample_below(3))) as f32
            })?;
            let costs = Costs::new().with_connectivity(Connectivity::Corners).with_weights(&weights);
            Ok(vec![Query::new(weights.grid()).with_costs(&costs)?.with_starts([Face::West])?.with_field()])
        },
        tune: |tuning| tuning,
        ..COSTS
    },
    TestCase {
        name: "a queue of costs that overflows in a batch",
        create_queries: |rng| {
            let query = rng.create_diagonal(16)?.with_field();
            Ok(vec![query.clone().with_limit(1.0)?, query])
        },
        tune: shrink_queues,
        ..COSTS
    },
    TestCase {
        name: "a batch of large fields of costs",
        create_queries: |rng| {
            let template = rng.create_diagonal(40)?.with_field();
            (0..6).map(|_| rng.pick_endpoints(&template)).collect()
        },
        ..COSTS
    },
    TestCase {
        name: "large frontiers of costs, repeatedly",
        create_queries: |rng| Ok(vec![rng.create_diagonal(56)?.with_starts([Face::Top])?.with_field()]),
        is_for_races: true,
        ..COSTS
    },
];

fn use_multi_workgroup(tuning: Tuning) -> Tuning {
    Tuning {
        single_workgroup_words: 0,
        single_workgroup_batch: u32::MAX,
        single_workgroup_min_round: u32::MAX,
        ..tuning
    }
}

fn use_single_workgroup(tuning: Tuning) -> Tuning {
    Tuning { single_workgroup_batch: 1, single_workgroup_min_round: 0, ..tuning }
}

/// The queues then have to grow several times.
fn shrink_queues(tuning: Tuning) -> Tuning {
    Tuning { queue_ratio: u32::MAX, queue_headroom: 4, ..tuning }
}

pub(crate) struct CaseRng(Pcg64Mcg);

impl CaseRng {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    fn sample_below(&mut self, bound: usize) -> usize {
        self.0.next_u64() as usize % bound
    }

    /// From corner to corner through a grid of about this `side`.
    fn create_rubble(&mut self, side: usize, rock_percent: usize) -> Result<Query> {
        let sides = [(); 3].map(|()| side - self.sample_below(side.min(4)));
        let last = Cell::from(sides.map(|side| side - 1));
        // An open path along three edges keeps every seed from being trapped at once.
        let is_on_path = |cell: Cell| {
            (cell.level, cell.row) == (0, 0)
                || cell.column == last.column && (cell.level == 0 || cell.row == last.row)
        };
        let shape = Shape::new(sides[0], sides[1], sides[2])?;
        let grid = Grid::from_fn(shape, |cell| self.sample_below(100) >= rock_percent || is_on_path(cell))?;
        Query::new(&grid).with_starts([Cell::new(0, 0, 0)])?.with_exits([last])
    }

    /// The template has an open cell.
    fn pick_endpoints(&mut self, template: &Query) -> Result<Query> {
        let grid = template.grid();
        let cells =
            std::iter::repeat_with(|| Cell::from(grid.shape().sides().map(|side| self.sample_below(side))));
        let mut open_cells = cells.filter(|&cell| grid.is_open(cell));
        template.clone().with_starts(open_cells.next())?.with_exits(open_cells.next())
    }

    fn create_small_dungeon(&mut self) -> Result<Query> {
        let (side, rock_percent) = (1 + self.sample_below(24), self.sample_below(75));
        let dungeon = self.create_rubble(side, rock_percent)?;
        Ok(self.pick_endpoints(&dungeon)?.with_route())
    }

    /// A query for each kind of answer, and for each way in which a BFS can end.
    fn create_bfs_batch(&mut self, side: usize) -> Result<Vec<Query>> {
        let across = self.create_rubble(side, 30)?;
        let [source, target] = [across.starts().next(), across.exits().next()];
        let walled =
            Grid::from_fn(across.grid().shape(), |cell| across.grid().is_open(cell) && cell.row != side / 2)?;
        let walled = Query::new(&walled).with_starts(source)?;
        Ok(vec![
            across.clone().with_route(),
            across.with_starts([Face::Top])?.with_field(),
            walled.clone().with_exits([Face::South])?.with_limit(side as f64 + 3.0)?,
            walled.with_exits(target)?,
        ])
    }

    fn create_diagonal(&mut self, side: usize) -> Result<Query> {
        self.create_rubble(side, 40)?.with_costs(&Costs::new().with_connectivity(Connectivity::Corners))
    }

    /// For each variant of the kernels for costs, a field with directions and a route.
    fn create_cost_variants(&mut self, side: usize) -> Result<Vec<Query>> {
        let query = self.create_rubble(side, 20)?.with_route();
        let shape = query.grid().shape();
        let weights = Weights::from_fn(shape, |_| self.sample_below(50) as f32 / 7.0)?;
        // The differences of these values are lost if the driver's compiler reassociates their sum with the remainders.
        // The first value keeps the others' offset from being subtracted.
        let mut values = ZeroedVec::zeroed(shape.cell_count() as usize)?;
        values[1..].fill_with(|| 1e5 + self.sample_below(100) as f64 / 97.0);
        let images = [
            Image::from_fn(shape, |_| self.sample_below(100) as f32 - 50.0)?,
            Image::from_wide_values(shape, values, false, None)?,
        ];
        let mut queries = Vec::new();
        for Variant { is_weighted, cuts_corners, image_parts } in Variant::list_all() {
            let costs =
                Costs::new().with_connectivity(Connectivity::Corners).with_spacing([2.5, 1.0, 0.7])?;
            let costs = if is_weighted { costs.with_weights(&weights) } else { costs };
            let costs = if cuts_corners { costs } else { costs.without_corner_cutting() };
            let costs = if image_parts > 0 {
                costs.with_image(&images[image_parts as usize - 1], 1.0)?
            } else {
                costs
            };
            let query = query.clone().with_costs(&costs)?;
            queries.extend([query.clone(), query.with_starts([Face::Bottom])?.with_directions()]);
        }
        Ok(queries)
    }
}
