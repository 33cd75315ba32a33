//! Faults are injected into the real kernels by editing their text. Each has to be caught.

use std::cmp::Ordering;

use super::{Edit, NO_LIMIT, allow_diagonals, open_faulty_gpu, open_gpu};
use crate::samples::{assert_exact, rubble};
use crate::{Cell, Costs, Cpu, Engine, Error, GpuError, Grid, Query, Shape, Solver, Weights};

/// A binding limit that cuts the grids of these tests into several partitions.
const PARTITION_BYTES: usize = 8 << 10;

/// Without a fault the answers are right, and with each the engine fails with a message that has `expected`.
fn assert_caught(max_buffer_bytes: usize, queries: &[Query], expected: &str, edits: &[Edit]) {
    assert_exact(&mut open_gpu(max_buffer_bytes, |tuning| tuning), queries);
    for &edit in edits {
        let caught = Solver::new(&mut open_faulty_gpu(max_buffer_bytes, &[edit])).solve_many(queries);
        assert!(
            matches!(&caught, Err(Error::Gpu(GpuError::Unfinished(why))) if why.contains(expected)),
            "{edit:?}: {caught:?}"
        );
    }
}

/// The search ends on an escape that is longer or shorter than the true one, and the certificate refutes it.
fn assert_escape_is_refuted(max_buffer_bytes: usize, queries: &[Query], edit: Edit, expected: Ordering) {
    let truth = Cpu::new().solve(&queries[0]).unwrap().distance().unwrap();
    let mut gpu = open_faulty_gpu(max_buffer_bytes, &[edit]);
    let caught = Solver::new(&mut gpu).solve_many(queries);
    assert!(
        matches!(&caught, Err(Error::Gpu(GpuError::Unfinished(why))) if why.contains("certificate")),
        "{caught:?}"
    );
    let claimed = gpu.device.observations.claimed_distance.unwrap();
    assert!(
        claimed.total_cmp(&truth) == expected && (1e-5..1.0).contains(&(claimed / truth - 1.0).abs()),
        "{claimed}"
    );
}

/// From one side of a wall to the other, by way of its far edge.
fn create_wall_query() -> Query {
    let grid =
        Grid::from_fn(Shape::new(20, 20, 20).unwrap(), |cell| cell.level != 10 || cell.row == 19).unwrap();
    let [start, exit] = [0, 19].map(|level| [Cell::new(level, 0, 0)]);
    Query::new(&grid).with_starts(start).unwrap().with_exits(exit).unwrap()
}

/// No move leads south from the first column of a brick, so the way along the grid's edge needs a detour.
pub(super) const DETOUR: Edit =
    ["((cell_mask & ~LAST_ROW) << 4u)", "((cell_mask & ~LAST_ROW & ~FIRST_COLUMN) << 4u)"];
/// Frontiers pass through some rock.
pub(super) const THROUGH_ROCK: Edit = ["= vec2(open_mask, 0u);", "= vec2(open_mask | 0x200000u, 0u);"];
/// A move south goes three rows at once.
const SKIPS_ROWS: Edit =
    ["((cell_mask & ~LAST_ROW) << 4u)", "((cell_mask & ~LAST_ROW) << 4u) | ((cell_mask & FIRST_ROW) << 12u)"];

#[test]
#[ignore = "needs a GPU adapter"]
fn an_escape_that_is_too_long_or_too_short_is_refuted_alone_in_partitions_or_in_a_batch() {
    let batch = [create_wall_query(), rubble(3), rubble(9)];
    for (max_buffer_bytes, queries) in
        [(NO_LIMIT, &batch[..1]), (PARTITION_BYTES, &batch[..1]), (NO_LIMIT, &batch[..])]
    {
        assert_escape_is_refuted(max_buffer_bytes, queries, DETOUR, Ordering::Greater);
        assert_escape_is_refuted(max_buffer_bytes, queries, THROUGH_ROCK, Ordering::Less);
        assert_escape_is_refuted(max_buffer_bytes, queries, SKIPS_ROWS, Ordering::Less);
    }
    let early = ["end_depth, depth + 1u);", "end_depth, depth - 1u);"];
    assert_escape_is_refuted(NO_LIMIT, &batch[..1], early, Ordering::Less);
}

const LOST_FRONTIERS: [Edit; 4] = [
    // A wrong neighbour: no move leads down out of a brick.
    ["word, 1u), down, next)", "word, 0u), down & 0u, next)"],
    // A lost atomic, and the lost result of one.
    ["if cell_mask != 0u {", "if cell_mask != 0u && depth != 9u {"],
    ["return old_mask;", "return old_mask | u32(depth == 9u);"],
    // A lost source.
    ["filter_visited(geometry, word, message.cell_mask, depth, 0u)", "0u"],
];

#[test]
#[ignore = "needs a GPU adapter"]
fn a_lost_frontier_is_no_proof_of_trapped_of_a_limit_or_of_a_flood() {
    assert_caught(NO_LIMIT, &[rubble(20)], "certificate", &LOST_FRONTIERS);
    assert_caught(NO_LIMIT, &[rubble(2), rubble(20).with_flood()], "certificate", &LOST_FRONTIERS[..2]);
    assert_caught(NO_LIMIT, &[create_wall_query().with_limit(57.0).unwrap()], "certificate", &[DETOUR]);
    let lost_between_partitions = ["if receiver != partition_index &&", "if receiver < partition_index &&"];
    assert_caught(
        PARTITION_BYTES,
        &[rubble(30).with_flood()],
        "certificate",
        &[LOST_FRONTIERS[1], lost_between_partitions],
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn one_wrong_bit_in_any_byte_of_a_label_is_caught() {
    let corridor = Grid::from_fn(Shape::new(1, 1, 66_000).unwrap(), |_| true).unwrap();
    let field = Query::new(&corridor).with_starts([Cell::new(0, 0, 0)]).unwrap().with_field();
    let label = "+ word, cell_mask, depth + 1u);";
    let edits = [
        [label, "+ word, cell_mask, (depth + 1u) ^ select(0u, 2u, depth == 30u));"],
        [label, "+ word, cell_mask, (depth + 1u) ^ select(0u, 512u, depth == 3000u));"],
        [label, "+ word, cell_mask, (depth + 1u) & 65535u);"],
    ];
    assert_caught(NO_LIMIT, &[field], "certificate", &edits);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn queues_that_lose_or_repeat_a_word_are_caught() {
    let edits = [
        // What Metal's compiler is known for: the load of a broadcast comes before its barrier.
        [
            "workgroupUniformLoad(&group_first_slot) + offset",
            "select(workgroupUniformLoad(&group_first_slot), 0u, depth == 120u) + offset",
        ],
        [
            "if first + thread < frontier_size {",
            "if first + thread < frontier_size && (depth != 120u || thread != 1u) {",
        ],
        [
            "direction_mask, depth + 1u, first_slot);",
            "direction_mask, depth + 1u, first_slot * u32(depth != 12u));",
        ],
    ];
    assert_caught(NO_LIMIT, &[rubble(100)], "certificate", &edits);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_certificate_that_skips_an_item_proves_nothing() {
    let edit = ["item < min(range.end, job.item_count);", "item < min(range.end, min(job.item_count, 99u));"];
    assert_caught(NO_LIMIT, &[rubble(20)], "verifier checked 99 of", &[edit]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_kernel_that_makes_no_progress_ends_in_an_error() {
    let idle = ["pass_count >= params.step.max_passes {", "pass_count >= params.step.max_passes || true {"];
    let never_visits = ["unvisited_mask ^ cell_mask);", "unvisited_mask);"];
    assert_caught(NO_LIMIT, &[rubble(12).with_flood()], "no progress", &[idle, never_visits]);
    assert_caught(NO_LIMIT, &[rubble(3), rubble(12).with_flood()], "no progress", &[idle, never_visits]);
    let never_splits = ["if key <= bucket_end {", "if key == 0u {"];
    let never_settles = ["new_key - FLOAT_ERROR_ULPS > key ||", "key < 3u || new_key == 0u ||"];
    let always_improves = ["any(value != old_value) || is_source", "true"];
    assert_caught(NO_LIMIT, &[allow_diagonals(rubble(3))], "no progress", &[never_splits]);
    let mut gpu = open_faulty_gpu(
        NO_LIMIT,
        &[never_settles, always_improves, ["!is_queued && key != U32_MAX &&", "false &&"]],
    );
    let caught = gpu.solve(&allow_diagonals(rubble(3)).with_flood());
    assert!(
        matches!(&caught, Err(Error::Gpu(GpuError::Unfinished(why))) if why.contains("no progress")),
        "{caught:?}"
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_miscompiled_backtrace_gives_no_route() {
    let edit = ["+ index] = direction;", "+ index] = select(direction, 14u, index == 5u);"];
    for query in [create_wall_query(), allow_diagonals(create_wall_query())] {
        assert_caught(NO_LIMIT, &[query.with_route()], "no valid route", &[edit]);
    }
}

pub(super) const UNDERESTIMATE: Edit = ["    costs = clamp(costs,", "    costs = clamp(costs * 0.9999,"];
pub(super) const OVERESTIMATE: Edit = ["    costs = clamp(costs,", "    costs = clamp(costs * 1.0001,"];

#[test]
#[ignore = "needs a GPU adapter"]
fn a_cost_that_is_too_high_or_too_low_is_refuted_alone_or_in_partitions() {
    for max_buffer_bytes in [NO_LIMIT, 4 * PARTITION_BYTES] {
        assert_escape_is_refuted(
            max_buffer_bytes,
            &[allow_diagonals(create_wall_query())],
            OVERESTIMATE,
            Ordering::Greater,
        );
        assert_escape_is_refuted(
            max_buffer_bytes,
            &[allow_diagonals(create_wall_query())],
            UNDERESTIMATE,
            Ordering::Less,
        );
    }
}

const COST_FAULTS: [Edit; 3] = [
    // A wrong neighbour: no move leads to the level below.
    ["row_keys(first), moves.is_allowed)", "row_keys(first), moves.is_allowed & vec3(row < 6u))"],
    // The lost result of an atomic.
    ["dot(old_keys & vec3(1u),", "dot(old_keys & vec3(u32(round == 1u)),"],
    // A stale broadcast.
    [
        "~atomicExchange(&group_min_key, 0u));",
        "select(~atomicExchange(&group_min_key, 0u), U32_MAX, round == 3u));",
    ],
];

#[test]
#[ignore = "needs a GPU adapter"]
fn costs_give_no_false_trapped_limit_or_field() {
    let query = allow_diagonals(create_wall_query());
    assert_caught(NO_LIMIT, std::slice::from_ref(&query), "certificate", &COST_FAULTS[..2]);
    assert_caught(NO_LIMIT, &[query.clone().with_limit(60.0).unwrap()], "certificate", &COST_FAULTS[2..]);
    let faulty_export = [") * rules.unit;", ") * rules.unit + f32(index == 700u);"];
    assert_caught(NO_LIMIT, &[query.clone().with_field()], "certificate", &[faulty_export]);
    let lost_between_partitions = ["partition_index + 1u < params", "partition_index + 99u < params"];
    assert_caught(4 * PARTITION_BYTES, &[query.with_flood()], "certificate", &[lost_between_partitions]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_certificate_of_costs_has_neighbours_of_its_own() {
    let never_east = ["3u, direction % 3u) - 1u;", "3u, min(direction % 3u, 1u)) - 1u;"];
    assert_caught(NO_LIMIT, &[allow_diagonals(rubble(8)).with_flood()], "certificate", &[never_east]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn zero_cost_moves_form_no_cycle_of_predecessors() {
    let weights = Weights::from_fn(Shape::new(1, 1, 5).unwrap(), |cell| f32::from(cell.column < 2)).unwrap();
    let query = Query::new(weights.grid()).with_costs(&Costs::new().with_weights(&weights)).unwrap();
    let query = query.with_starts([Cell::new(0, 0, 0)]).unwrap();
    // The third cell costs too little, and says that it was entered from the fourth.
    let edit = [
        "let value = pull_cost(cell, old_value, centre);",
        "let value = select(pull_cost(cell, old_value, centre), vec2(NON_TARGET_BIT | 12u, 0u), get_coordinates(cell).z == 2u);",
    ];
    assert_caught(NO_LIMIT, &[query.clone().with_flood()], "no way back", &[edit]);
    assert_caught(NO_LIMIT, &[query.with_exits([Cell::new(0, 0, 4)]).unwrap()], "no valid route", &[edit]);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_fault_in_one_search_of_a_batch_is_caught() {
    let to_batch = |query: Query| {
        [0, 9, 19].map(|row| query.clone().with_starts([Cell::new(0, row, 0)]).unwrap().with_field())
    };
    let lost_cells = [
        "let cell_mask = mark_visited(geometry, word, depth);",
        "let cell_mask = mark_visited(geometry, word, depth) * u32(partition_index != 2u || word != 9u);",
    ];
    let shared_labels = ["geometry.first_label_word + word,", "word,"];
    assert_caught(NO_LIMIT, &to_batch(create_wall_query()), "certificate", &[lost_cells, shared_labels]);
    let overestimate =
        [OVERESTIMATE[0], "    costs = clamp(costs * select(1.0, 1.0001, search_index == 1u),"];
    let misplaced_field = ["store_key(index, ", "store_key(index + u32(search_index == 2u), "];
    assert_caught(
        NO_LIMIT,
        &to_batch(allow_diagonals(create_wall_query())),
        "certificate",
        &[overestimate, misplaced_field],
    );
}
