// The second half of a round. Each cell of the near queue computes its exact cost from its neighbours', and lowers
// their keys to the cost of a move from it.
//
// Invariant: no exact cost changes meanwhile. The new ones are kept in the near queue, where each has one thread.
//
// Uses `common.wgsl` and `moves.wgsl`.

var<workgroup> group_near_size: atomic<u32>;
var<workgroup> group_reached_count: atomic<u32>;

// Returns the cheaper of `best` and the route through `neighbour`, which lies in `direction`.
fn select_cheaper(best: vec2<u32>, neighbour: u32, direction: u32, is_allowed: bool, low: u32, high: u32) -> vec2<u32> {
    let neighbour_cost = strip_flags(load_exact(neighbour));
    let total = add_costs(neighbour_cost, low, high);
    let is_cheaper = is_allowed & (neighbour_cost.y < COST_OVERFLOW_BIT) & is_less(total, strip_flags(best));
    return select(best, vec2(total.x | (best.x & NON_TARGET_BIT) | (26u - direction), total.y), is_cheaper);
}

fn pull_cost(cell: u32, old_value: vec2<u32>, centre: Centre) -> vec2<u32> {
    var best = old_value;
    for (var row = 0u; row < 9u; row++) {
        if has_moves(row) {
            let first = get_row_start(cell, row);
            let moves = compute_row_moves(first, row, centre);
            best = select_cheaper(best, first, 3u * row, moves.is_allowed.x, moves.low.x, moves.high.x);
            best = select_cheaper(best, first + 1u, 3u * row + 1u, moves.is_allowed.y, moves.low.y, moves.high.y);
            best = select_cheaper(best, first + 2u, 3u * row + 2u, moves.is_allowed.z, moves.low.z, moves.high.z);
        }
    }
    return best;
}

fn update_adjacent_halos(coordinates: vec3<u32>, value: vec2<u32>) {
    let axis = vec3<u32>(vec3(params.geometry.axis) == vec3(0u, 1u, 2u));
    let offset = dot(axis, coordinates - params.geometry.corner);
    let cell = array(coordinates.x, coordinates.y, coordinates.z);
    if offset == 0u && partition_index > 0u {
        send_halo_message(params.step, HaloMessage(partition_index - 1u, cell, value.x | NON_TARGET_BIT, value.y));
    }
    if offset + 1u == dot(axis, params.geometry.sides) && partition_index + 1u < params.geometry.partition_count {
        send_halo_message(params.step, HaloMessage(partition_index + 1u, cell, value.x | NON_TARGET_BIT, value.y));
    }
}

// Runs as `thread` of the workgroup that begins with thread `first` of `thread_count`. It contains barriers.
fn relax_near_queue(round: u32, thread: u32, first: u32, thread_count: u32) {
    let search = &control.partitions[search_index].search;
    if thread == 0u {
        atomicStore(&group_near_size, atomicLoad(&control.partitions[partition_index].near_sizes[round % 3u]));
    }
    let near_size = workgroupUniformLoad(&group_near_size);
    if first >= near_size {
        return;
    }

    var reached_count = 0u;
    for (var slot = first + thread; slot < near_size; slot += thread_count) {
        let index = get_near_index(round, slot);
        let cell = load_queue(index);
        let centre = load_centre(cell);
        let old_value = load_exact(cell);
        let value = pull_cost(cell, old_value, centre);
        store_queue(index + 1u, value.x);
        store_queue(index + 2u, value.y);

        let is_source = (value.x & DIRECTION_MASK) == STAY;
        reached_count += u32(old_value.y >= COST_OVERFLOW_BIT || is_source);
        if any(value != old_value) || is_source {
            if (value.x & NON_TARGET_BIT) == 0u {
                atomicMin(&(*search).target_key, to_key(strip_flags(value)));
            }
            lower_neighbour_keys(round, cell, strip_flags(value), centre);
            if params.geometry.partition_count > 1u {
                update_adjacent_halos(get_coordinates(cell), value);
            }
        }
    }

    atomicAdd(&group_reached_count, reached_count);
    reduce_min_key(round, thread);
    if thread == 0u {
        atomicAdd(&(*search).reached_count, atomicExchange(&group_reached_count, 0u));
        atomicAdd(&(*search).relaxed_count, select(0u, near_size, first == 0u));
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn relax(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    select_partition(params.step.first_partition + group.y);
    relax_near_queue(get_round(), thread, group.x * WORKGROUP_SIZE, group_counts.x * WORKGROUP_SIZE);
}
