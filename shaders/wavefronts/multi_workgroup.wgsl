// Expands one depth, with a thread for each word of the frontier. The dispatch's y axis selects the partition, so all
// searches of a batch advance together, each at its own depth.
//
// The workgroups stride over the queue, so any number of them does all the work and the host needs no indirect
// dispatch. Each reserves its slots in the next queue with one atomic per pass.
//
// Invariant: this depth's queue and its size do not change during the dispatch.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `expand.wgsl`.

// Metal's compiler may hoist the load of a plain workgroup variable above a barrier, so these are atomics.
var<workgroup> group_frontier_size: atomic<u32>;
var<workgroup> group_slot_count: atomic<u32>;
var<workgroup> group_first_slot: atomic<u32>;

// Returns the number of words to expand, which is 0 if the search has ended or is paused. The first workgroup also
// prepares the next step.
fn begin_depth(partition_index: u32, geometry: Geometry, depth: u32, is_first_workgroup: bool) -> u32 {
    let search = &control.partitions[get_search_index(partition_index)].search;
    let sizes = &control.partitions[partition_index].frontier_sizes;
    let frontier_size = atomicLoad(&(*sizes)[depth % 3u]);
    // One partition cannot tell whether the frontier is empty in all others.
    let is_running = (frontier_size != 0u || IS_PARTITIONED) && depth < min(atomicLoad(&(*search).end_depth), params.pause_depth);
    if is_first_workgroup {
        (*search).depths[~params.step.index & 1u] = depth + u32(is_running);
        atomicStore(&(*sizes)[(depth + 2u) % 3u], 0u);
    }
    return check_capacity(select(0u, frontier_size, is_running), geometry.queue_capacity);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn multi_workgroup(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    // 1. Read the frontier size. An idle workgroup then skips the loop.
    let partition_index = params.step.first_partition + group.y;
    let geometry = control.partitions[partition_index].geometry;
    let depth = control.partitions[get_search_index(partition_index)].search.depths[params.step.index & 1u];
    if thread == 0u {
        atomicStore(&group_frontier_size, begin_depth(partition_index, geometry, depth, group.x == 0u));
    }
    let frontier_size = workgroupUniformLoad(&group_frontier_size);

    for (var first = group.x * WORKGROUP_SIZE; first < frontier_size; first += group_counts.x * WORKGROUP_SIZE) {
        // 2. Expand one word per thread.
        var word = 0u;
        var direction_mask = 0u;
        if first + thread < frontier_size {
            word = load_queue(get_queue_index(geometry, depth, first + thread));
            direction_mask = expand_word(partition_index, geometry, word, depth);
        }
        // 3. Reserve slots in the next queue for the whole workgroup, and fill them.
        var offset = 0u;
        if direction_mask != 0u {
            offset = atomicAdd(&group_slot_count, countOneBits(direction_mask));
        }
        workgroupBarrier();
        if thread == 0u {
            let next_size = &control.partitions[partition_index].frontier_sizes[(depth + 1u) % 3u];
            atomicStore(&group_first_slot, atomicAdd(next_size, atomicExchange(&group_slot_count, 0u)));
        }
        enqueue_neighbours(geometry, word, direction_mask, depth + 1u, workgroupUniformLoad(&group_first_slot) + offset);
    }
}
