// Delta-stepping (Meyer and Sanders, 2003) with a near and a far queue: Dijkstra's search, a whole bucket at a time.
//
//     while the far queue is not empty:                                           one round
//         move the cells within `delta` of its least key to the near queue        this file
//         for each cell of the near queue, in parallel:                           `relax.wgsl`
//             take the cheapest move in from its neighbours
//             add each neighbour that this makes cheaper to the far queue
//
// Every `delta` gives the same costs, so the host adapts it to the work. A cell pulls its cost, where the textbook
// pushes it, since no portable atomic holds one: see `common.wgsl`. That is also why the previous round's costs are
// stored here, and not where they are computed. The search checks nothing: `certificates/costs.wgsl` verifies it.
//
// Invariant: a cell is in each queue at most once, and no thread reads exact costs or lowers keys meanwhile.
//
// Uses `common.wgsl` and `shared/tolerance.wgsl`.

// Broadcast by thread 0: the sizes of the far queue and of the previous near queue, and the bucket's greatest key.
var<workgroup> group_far_size: atomic<u32>;
var<workgroup> group_previous_near_size: atomic<u32>;
var<workgroup> group_bucket_end: atomic<u32>;

// Drops the far queue if the search is over. The first workgroup also prepares the counters of later rounds.
fn begin_round(round: u32, is_first_workgroup: bool) {
    let queue_sizes = &control.partitions[partition_index];
    let search = &control.partitions[search_index].search;
    let min_key = bitcast<f32>(min(atomicLoad(&(*search).min_keys[round % 3u]), 0x7F000000u));
    let target_key = atomicLoad(&(*search).target_key);
    // Keys are rounded, so a target that ties with the least key is as near as any.
    let is_at_target = (*search).is_flood == 0u && target_key != U32_MAX && min_key >= bitcast<f32>(target_key - FLOAT_ERROR_ULPS);
    let is_over = is_at_target || min_key > (*search).max_key;
    let capacity = params.geometry.queue_capacity;
    let far_size = select(check_capacity(atomicLoad(&(*queue_sizes).far_sizes[round % 3u]), capacity), 0u, is_over);
    // Rounding alone never empties the bucket.
    let bucket_end = max(min_key + params.delta, min_key * (1.0 + FLOAT_ERROR));
    atomicStore(&group_far_size, far_size);
    atomicStore(&group_previous_near_size, check_capacity(atomicLoad(&(*queue_sizes).near_sizes[(round + 2u) % 3u]), capacity));
    atomicStore(&group_bucket_end, bitcast<u32>(min(bucket_end, (*search).max_key)));
    if is_first_workgroup {
        (*search).rounds[~params.step.index & 1u] = round + 1u;
        atomicAdd(&(*search).scanned_count, far_size);
        atomicStore(&(*queue_sizes).far_sizes[(round + 2u) % 3u], 0u);
        atomicStore(&(*queue_sizes).near_sizes[(round + 1u) % 3u], 0u);
        atomicStore(&(*search).min_keys[(round + 2u) % 3u], U32_MAX);
    }
}

// Runs as `thread` of the workgroup that begins with thread `first` of `thread_count`. It contains barriers.
fn split_far_queue(round: u32, thread: u32, first: u32, thread_count: u32) {
    if thread == 0u {
        begin_round(round, first == 0u);
    }
    let far_size = workgroupUniformLoad(&group_far_size);
    let previous_near_size = atomicLoad(&group_previous_near_size);

    // 1. Store the previous round's costs.
    for (var slot = first + thread; slot < previous_near_size; slot += thread_count) {
        let index = get_near_index(round + 1u, slot);
        store_exact(load_queue(index), vec2(load_queue(index + 1u), load_queue(index + 2u)));
    }
    if first >= far_size {
        return;
    }
    // 2. Move each cell of the far queue to the near queue, or to the next round's far queue.
    let bucket_end = atomicLoad(&group_bucket_end);
    for (var slot = first + thread; slot < far_size; slot += thread_count) {
        let cell = load_queue(get_far_index(round, slot));
        let key = load_key(cell);
        if key <= bucket_end {
            store_key(cell, key | 1u);
            store_queue(get_near_index(round, atomicAdd(&control.partitions[partition_index].near_sizes[round % 3u], 1u)), cell);
        } else {
            enqueue_far(round, reserve_far_slots(round, 1u), cell);
            min_far_key = min(min_far_key, key);
        }
    }
    reduce_min_key(round, thread);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn split(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    select_partition(params.step.first_partition + group.y);
    split_far_queue(get_round(), thread, group.x * WORKGROUP_SIZE, group_counts.x * WORKGROUP_SIZE);
}
