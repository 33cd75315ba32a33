// The moves between a cell and its 3x3x3 neighbourhood: nine rows of three cells, with a bit for each in C order.
//
// Uses `common.wgsl` and `shared/tolerance.wgsl`.

// Several neighbours lower a cell's key concurrently.
@group(0) @binding(2) var<storage, read_write> keys: array<atomic<u32>>;

const MAX_MOVE_COST = 9.2e18;

fn load_key(cell: u32) -> u32 {
    return atomicLoad(&keys[locate_cell(cell)]);
}

fn store_key(cell: u32, key: u32) {
    atomicStore(&keys[locate_cell(cell)], key);
}

fn get_row_start(cell: u32, row: u32) -> u32 {
    return cell + (row / 3u - 1u) * get_strides().x + (row % 3u - 1u) * get_strides().y - 1u;
}

fn load_row_keys(first: u32) -> vec3<u32> {
    return vec3(load_key(first), load_key(first + 1u), load_key(first + 2u));
}

fn get_row_lengths(row: u32) -> vec3<f32> {
    let axes = 4u * u32(row / 3u != 1u) + 2u * u32(row % 3u != 1u);
    return vec3(rules.lengths[axes + 1u], rules.lengths[axes], rules.lengths[axes + 1u]);
}

fn has_moves(row: u32) -> bool {
    return any(get_row_lengths(row) >= vec3(0.0));
}

// Returns the directions in which a move from `cell` cuts no corner that it must not.
fn compute_direction_mask(cell: u32) -> u32 {
    if CUTS_CORNERS {
        return U32_MAX;
    }
    var open = 1u << STAY;
    for (var row = 0u; row < 9u; row++) {
        if has_moves(row) {
            open |= dot(vec3<u32>(load_row_keys(get_row_start(cell, row)) != vec3(ROCK_KEY)), vec3(1u, 2u, 4u)) << (3u * row);
        }
    }
    let columns = open & 0x2492492u;
    open &= columns | (columns << 1u) | (columns >> 1u);
    let rows = open & 0xE07038u;
    open &= rows | (rows << 3u) | (rows >> 3u);
    let levels = open & 0x3FE00u;
    return open & (levels | (levels << 9u) | (levels >> 9u));
}

// The values of the central cell that its moves depend on.
struct Centre {
    weight: f32,
    image_value: f32,
    remainder: f32,
    direction_mask: u32,
}

fn load_centre(cell: u32) -> Centre {
    var centre = Centre(0.0, 0.0, 0.0, compute_direction_mask(cell));
    if IS_WEIGHTED {
        centre.weight = volumes[cell];
    }
    if IMAGE_PARTS > 0u {
        centre.image_value = volumes[rules.first_image_value + cell];
    }
    if IMAGE_PARTS > 1u {
        centre.remainder = volumes[rules.first_remainder + cell];
    }
    return centre;
}

// The moves to the three cells of a row, with the low and high words of their costs.
struct Moves {
    is_allowed: vec3<bool>,
    low: vec3<u32>,
    high: vec3<u32>,
}

fn load_row_values(first: u32) -> vec3<f32> {
    return vec3(volumes[first], volumes[first + 1u], volumes[first + 2u]);
}

fn compute_row_moves(first: u32, row: u32, centre: Centre) -> Moves {
    var costs = get_row_lengths(row);
    let is_allowed = (costs >= vec3(0.0)) & ((vec3(centre.direction_mask >> (3u * row)) & vec3(1u, 2u, 4u)) != vec3(0u));
    if IS_WEIGHTED {
        costs *= centre.weight + load_row_values(first);
    }
    if IMAGE_PARTS > 0u {
        var differences = centre.image_value - load_row_values(rules.first_image_value + first);
        if IMAGE_PARTS > 1u {
            // A compiler may reassociate a plain sum and add each remainder to its value, which loses it. `abs` prevents that.
            let rest = centre.remainder - load_row_values(rules.first_remainder + first);
            differences = abs(differences) + select(rest, -rest, differences < vec3(0.0));
        }
        costs += rules.contrast * abs(differences);
    }
    costs = clamp(costs, vec3(0.0), vec3(MAX_MOVE_COST));
    let high = floor(costs / TWO_TO_THE_32);
    return Moves(is_allowed, vec3<u32>(costs - high * TWO_TO_THE_32) & vec3(~FLAG_MASK), vec3<u32>(high));
}

// Neither operand has COST_OVERFLOW_BIT, so the sum does not wrap around.
fn add_costs(cost: vec2<u32>, low: u32, high: u32) -> vec2<u32> {
    return vec2(cost.x + low, cost.y + high + u32(cost.x + low < low));
}

// Returns the value that the `key` of `cell` is to be lowered to, or U32_MAX if `total` cannot improve the cell.
fn compute_new_key(cell: u32, key: u32, total: vec2<u32>) -> u32 {
    let new_key = to_key(total) & ~1u;
    let is_queued = (key & 1u) == 0u;
    // Keys within FLOAT_ERROR_ULPS of each other may be in the opposite order of their costs.
    if new_key - FLOAT_ERROR_ULPS > key || (is_queued && new_key >= key) {
        return U32_MAX;
    }
    if total.y >= 0x7F000000u {
        atomicStore(&control.partitions[search_index].search.has_saturated, 1u);
        return U32_MAX;
    }
    if !is_queued && key != U32_MAX && !is_less(total, strip_flags(load_exact(cell))) {
        return U32_MAX;
    }
    return min(new_key, key & ~1u);
}

// Returns the old key. Its lowest bit is set if the cell was not in the far queue, and must be enqueued.
fn lower_key(cell: u32, key: u32) -> u32 {
    var old_key = 0u;
    if key != U32_MAX {
        old_key = atomicMin(&keys[locate_cell(cell)], key);
    }
    return old_key;
}

// Offers each neighbour the move from `cell`, which has `cost`.
fn lower_neighbour_keys(round: u32, cell: u32, cost: vec2<u32>, centre: Centre) {
    var enqueue_mask = 0u;
    for (var row = 0u; row < 9u; row++) {
        if has_moves(row) {
            let first = get_row_start(cell, row);
            let moves = compute_row_moves(first, row, centre);
            let row_keys = select(vec3(ROCK_KEY), load_row_keys(first), moves.is_allowed);
            let west = compute_new_key(first, row_keys.x, add_costs(cost, moves.low.x, moves.high.x));
            let middle = compute_new_key(first + 1u, row_keys.y, add_costs(cost, moves.low.y, moves.high.y));
            let east = compute_new_key(first + 2u, row_keys.z, add_costs(cost, moves.low.z, moves.high.z));
            min_far_key = min(min_far_key, min(west, min(middle, east)));
            // The three atomics precede any use of their results, so that the latencies overlap.
            let old_keys = vec3(lower_key(first, west), lower_key(first + 1u, middle), lower_key(first + 2u, east));
            enqueue_mask |= dot(old_keys & vec3(1u), vec3(1u, 2u, 4u)) << (3u * row);
        }
    }
    if enqueue_mask != 0u {
        var slot = reserve_far_slots(round, countOneBits(enqueue_mask));
        for (; enqueue_mask != 0u; enqueue_mask &= enqueue_mask - 1u) {
            enqueue_far(round, slot, cell + dot(get_offsets(firstTrailingBit(enqueue_mask)), get_strides()));
            slot += 1u;
        }
    }
}
