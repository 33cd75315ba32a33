// The certificate of every result in costs. Dijkstra's search, if it stops at a `bound`, which is the target's cost,
// the limit or infinity, must leave costs such that:
//
//     1. rock is never reached
//     2. a reached cell is a source that costs 0, or its recorded predecessor accounts for its cost
//     3. no move that ends below the bound makes an open cell cheaper, or reaches an unreached one
//     4. a partition's halo has the costs of the adjacent partitions
//     5. the exported field and directions agree with the exact costs
//
// By the second rule no cost is too low, and by the third none is too high or missing. Only moves that cost 0 could form
// a cycle of predecessors, so where there are any the host follows the directions. It also checks the sources, and reads
// the answer from the targets' costs.
//
// A thread takes one cell, and each rule from the second on has a function. Neighbours and move costs are computed by
// separate code, since a fault shared with the search would go undetected.
//
// Uses `verifier.wgsl` and `shared/tolerance.wgsl`. `costs/common.wgsl` describes an exact cost.

// The index of a cell in some buffer is `first` plus its coordinates times `strides`, wrapping around.
struct Indexing {
    strides: vec3<u32>,
    first: u32,
}

// A partition. Its items are its own cells and those of its halo, in C order. A scalar fills the gap after each vector.
struct Job {
    halo_corner: vec3<u32>,
    item_count: u32,
    halo_sides: vec3<u32>,
    has_field: u32,
    corner: vec3<u32>,
    has_directions: u32,
    sides: vec3<u32>,
    bound: f32,
    shape: vec3<u32>,
    unit: f32,
    // In the exact costs of the partition, of the previous and of the next one, and in the exported arrays.
    own: Indexing,
    previous: Indexing,
    next: Indexing,
    exported: Indexing,
    // These and `unit` are as in the search's `Rules`.
    lengths: array<f32, 8>,
    contrast: f32,
    first_image_value: u32,
    first_remainder: u32,
    // Where the search's part begins in `exact` and `field`, and in `directions`.
    first_cell: u32,
    first_direction_word: u32,
    padding: array<u32, 3>,
}

@group(0) @binding(1) var<storage, read> grid: array<u32>;
@group(0) @binding(2) var<storage, read> volumes: array<f32>;
@group(0) @binding(3) var<storage, read> exact: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read> previous_exact: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read> next_exact: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read> field: array<u32>;
@group(0) @binding(7) var<storage, read> directions: array<u32>;

override IS_WEIGHTED: bool = false;
override CUTS_CORNERS: bool = true;
override IMAGE_PARTS: u32 = 0u;

// There are 27 directions, in the C order of the cells that they lead to. A source has the central one.
const DIRECTION_COUNT = 27u;
const SOURCE_DIRECTION = 13u;
const NO_DIRECTION = 255u;
// For each axis, a bit for each direction that raises the coordinate, and for each that lowers it.
const RAISING = vec3(0x7FC0000u, 0x70381C0u, 0x4924924u);
const LOWERING = vec3(0x00001FFu, 0x01C0E07u, 0x1249249u);
const INFINITY_BITS = 0x7F800000u;

// Returns what a move adds to a cell's coordinates. They wrap around below 0.
fn get_displacement(direction: u32) -> vec3<u32> {
    return ((RAISING >> vec3(direction)) & vec3(1u)) - ((LOWERING >> vec3(direction)) & vec3(1u));
}

fn get_index(indexing: Indexing, cell: vec3<u32>) -> u32 {
    return indexing.first + dot(cell, indexing.strides);
}

fn is_open(job: Job, cell: vec3<u32>) -> bool {
    let bricks = job.shape / 4u + 1u;
    let brick = (cell.x / 4u * bricks.y + cell.y / 4u) * bricks.z + cell.z / 4u;
    let bit = dot(cell % 4u, vec3(16u, 4u, 1u));
    return all(cell < job.shape) && ((grid[2u * brick + bit / 32u] >> (bit % 32u)) & 1u) == 1u;
}

fn load_exact(job: Job, cell: vec3<u32>) -> vec2<u32> {
    return ~exact[job.first_cell + get_index(job.own, cell)];
}

fn is_reached(value: vec2<u32>) -> bool {
    return value.y < 0x80000000u;
}

// Returns `a - b`, at full precision however large the two are. Of the 64 bits, the lowest six are no part of the cost.
fn subtract_costs(a: vec2<u32>, b: vec2<u32>) -> f32 {
    let low = i32(a.x >> 6u) - i32(b.x >> 6u);
    let high = bitcast<i32>(a.y - b.y);
    // Where the two parts nearly cancel, they are added as integers.
    let is_small = abs(high) < 16;
    return 64.0 * select(f32(high) * 67108864.0 + f32(low), f32(high * 67108864 + low), is_small);
}

// Returns the cost of the move between two open neighbours, or a negative value if the move is not allowed.
fn compute_move_cost(job: Job, cell: vec3<u32>, other: vec3<u32>) -> f32 {
    // An index into the thread's copy of the job would spill all of it from the registers.
    var cost = tasks[task_index].job.lengths[dot(vec3<u32>(cell != other), vec3(4u, 2u, 1u))];
    var is_allowed = cost >= 0.0;
    for (var corner = 1u; !CUTS_CORNERS && corner < 7u; corner++) {
        is_allowed = is_allowed && is_open(job, select(cell, other, (vec3(corner) & vec3(4u, 2u, 1u)) != vec3(0u)));
    }
    let here = get_index(job.own, cell);
    let there = get_index(job.own, other);
    if IS_WEIGHTED {
        cost *= volumes[here] + volumes[there];
    }
    if IMAGE_PARTS > 0u {
        var difference = volumes[job.first_image_value + here] - volumes[job.first_image_value + there];
        if IMAGE_PARTS > 1u {
            // `abs` keeps a compiler from reordering this sum, which would lose the remainders.
            let rest = volumes[job.first_remainder + here] - volumes[job.first_remainder + there];
            difference = abs(difference) + select(rest, -rest, difference < 0.0);
        }
        cost += job.contrast * abs(difference);
    }
    return select(-1.0, cost, is_allowed);
}

// Rule 2, for a reached cell.
fn check_predecessor(job: Job, cell: vec3<u32>, own: vec2<u32>) {
    let direction = own.x & 31u;
    if direction == SOURCE_DIRECTION {
        ensure(subtract_costs(own, vec2(0u)) == 0.0);
        return;
    }
    let predecessor = cell - get_displacement(direction);
    let there = load_exact(job, predecessor);
    let cost = compute_move_cost(job, cell, predecessor);
    ensure(direction < DIRECTION_COUNT && is_reached(there) && cost >= 0.0);
    ensure(subtract_costs(own, there) >= cost * (1.0 - MOVE_ERROR));
}

// Rule 3, for an open cell. Of two reached cells, the first in C order checks the move between them in both directions.
fn check_relaxed(job: Job, cell: vec3<u32>, own: vec2<u32>) {
    var direction = select(0u, SOURCE_DIRECTION + 1u, is_reached(own));
    for (; direction < DIRECTION_COUNT; direction++) {
        let other = cell + get_displacement(direction);
        let there = load_exact(job, other);
        let cost = compute_move_cost(job, cell, other);
        if is_reached(there) && cost >= 0.0 {
            let gap = subtract_costs(own, there);
            let is_improvement = !is_reached(own) || abs(gap) > cost * (1.0 + MOVE_ERROR);
            let cheaper = select(there, own, is_reached(own) && gap < 0.0);
            ensure(!is_improvement || subtract_costs(cheaper, vec2(0u)) + cost >= job.bound);
        }
    }
    // Older lavapipe may end a loop early, without an error.
    ensure(direction == DIRECTION_COUNT);
}

// Rule 4. A halo cell has the cost that its own partition gives it, or lies outside the grid and has none.
fn check_halo(job: Job, cell: vec3<u32>, mirrored: vec2<u32>) {
    var original = vec2(U32_MAX);
    if any(cell < job.corner) && all(cell < job.shape) {
        original = ~previous_exact[get_index(job.previous, cell)];
    } else if all(cell < job.shape) {
        original = ~next_exact[get_index(job.next, cell)];
    }
    ensure(mirrored.y == original.y && mirrored.x >> 6u == original.x >> 6u);
}

// Rule 5. It also counts the cell, by the exported value if there is one.
fn check_export(job: Job, cell: vec3<u32>, own: vec2<u32>) {
    let index = get_index(job.exported, cell);
    let direction = select(NO_DIRECTION, own.x & 31u, is_reached(own));
    let cost = subtract_costs(own, vec2(0u)) * job.unit;
    var bits = bitcast<u32>(cost);
    if job.has_field != 0u {
        bits = field[job.first_cell + index];
        let is_near = bits < INFINITY_BITS && abs(bitcast<f32>(bits) - cost) <= cost * FLOAT_ERROR;
        ensure(select(bits == INFINITY_BITS, is_near, is_reached(own)));
    }
    if job.has_directions != 0u {
        ensure(((directions[job.first_direction_word + index / 4u] >> (index % 4u * 8u)) & 255u) == direction);
    }
    if is_reached(own) {
        root_count += u32(direction == SOURCE_DIRECTION);
        reached_count += 1u;
        max_distance = max(max_distance, bits);
    }
}

fn check_item(job: Job, item: u32) {
    let line = item / job.halo_sides.z;
    let level = line / job.halo_sides.y;
    let cell = job.halo_corner + vec3(level, line - level * job.halo_sides.y, item - line * job.halo_sides.z);
    let own = load_exact(job, cell);
    if any(cell - job.corner >= job.sides) {
        check_halo(job, cell, own);
        return;
    }
    if is_reached(own) {
        ensure(is_open(job, cell));
        check_predecessor(job, cell, own);
    }
    if is_open(job, cell) {
        check_relaxed(job, cell, own);
    }
    check_export(job, cell, own);
}
