// Expands many depths in one dispatch, with one workgroup per search: for a small frontier, or a large batch.
//
// A workgroup returns between two depths, and the next step resumes from the search's state. It does nothing if the
// frontier is larger than `params.step.max_frontier_size`, or if part of it lies in another partition.
//
// Invariant: no other workgroup accesses this search, and data that threads pass from one depth to the next goes
// through atomics and across a storage barrier.
//
// Uses `common.wgsl`, `atomic_memory.wgsl` and `expand.wgsl`.

// A thread that must stop adds this to `enqueued_count`, so that one barrier broadcasts both.
const STOP_FLAG = 0x80000000u;

// The state of the search, as thread 0 broadcasts it.
var<workgroup> group_depth: atomic<u32>;
var<workgroup> group_frontier_size: atomic<u32>;
var<workgroup> group_end_depth: atomic<u32>;
// The words enqueued during this dispatch. It only grows, so it needs no reset between depths.
var<workgroup> enqueued_count: atomic<u32>;

// Returns whether all other partitions have an empty frontier. It zeroes their counters of the previous depth, as
// `multi_workgroup` would.
fn is_only_active_partition(partition_index: u32, depth: u32) -> bool {
    var is_only = true;
    for (var other = 0u; IS_PARTITIONED && other < params.partition_count; other++) {
        let sizes = &control.partitions[other].frontier_sizes;
        is_only &= other == partition_index || atomicLoad(&(*sizes)[depth % 3u]) == 0u;
        atomicStore(&(*sizes)[(depth + 2u) % 3u], 0u);
    }
    return is_only;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn single_workgroup(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3<u32>) {
    // 1. Resume the search.
    let partition_index = params.step.first_partition + group.y;
    let geometry = control.partitions[partition_index].geometry;
    let sizes = &control.partitions[partition_index].frontier_sizes;
    let search = &control.partitions[get_search_index(partition_index)].search;
    if thread == 0u {
        let depth = (*search).depths[params.step.index & 1u];
        let end_depth = min(atomicLoad(&(*search).end_depth), params.pause_depth);
        atomicStore(&group_depth, depth);
        atomicStore(&group_frontier_size, check_capacity(atomicLoad(&(*sizes)[depth % 3u]), geometry.queue_capacity));
        atomicStore(&group_end_depth, select(depth, end_depth, is_only_active_partition(partition_index, depth)));
    }
    var depth = workgroupUniformLoad(&group_depth);
    var frontier_size = workgroupUniformLoad(&group_frontier_size);
    var end_depth = workgroupUniformLoad(&group_end_depth);

    var previous_count = 0u;
    // In a pass, each thread expands one word.
    var pass_count = 0u;
    loop {
        let is_small = frontier_size != 0u && frontier_size <= params.step.max_frontier_size;
        if !is_small || depth >= end_depth || pass_count >= params.step.max_passes {
            break;
        }
        // After the loop below, FXC would treat `frontier_size` as non-uniform and reject the barrier.
        pass_count += (frontier_size + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
        // 2. Expand this depth's words, and enqueue the next depth's.
        for (var slot = thread; slot < frontier_size; slot += WORKGROUP_SIZE) {
            let word = load_queue(get_queue_index(geometry, depth, slot));
            let direction_mask = expand_word(partition_index, geometry, word, depth);
            let first_slot = (atomicAdd(&enqueued_count, countOneBits(direction_mask)) & ~STOP_FLAG) - previous_count;
            enqueue_neighbours(geometry, word, direction_mask, depth + 1u, first_slot);
            if must_stop || first_slot + countOneBits(direction_mask) > geometry.queue_capacity {
                atomicOr(&enqueued_count, STOP_FLAG);
            }
        }
        depth += 1u;
        // 3. Broadcast the next frontier's size, and whether to stop.
        storageBarrier();
        let count = workgroupUniformLoad(&enqueued_count);
        frontier_size = (count & ~STOP_FLAG) - previous_count;
        previous_count += frontier_size;
        end_depth = select(end_depth, depth, count >= STOP_FLAG);
    }

    // 4. Store the state for the next step.
    if thread == 0u {
        (*search).depths[~params.step.index & 1u] = depth;
        (*search).pass_count += pass_count;
        atomicStore(&(*sizes)[depth % 3u], frontier_size);
        atomicStore(&(*sizes)[(depth + 1u) % 3u], 0u);
        atomicStore(&(*sizes)[(depth + 2u) % 3u], 0u);
    }
}
