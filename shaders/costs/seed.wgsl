// Marks the sources and targets, which the host binds in place of the halo queue. A source joins the far queue of
// round 1. An item is a message.
//
// Invariant: no two messages name the same cell of a partition.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `plain_keys.wgsl`.

@compute @workgroup_size(WORKGROUP_SIZE)
fn seed(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>) {
    for (var item = params.range.begin + thread.x; item < params.range.end; item += group_counts.x * WORKGROUP_SIZE) {
        let message = halo_queue[item];
        select_partition(message.partition_index);
        let cell = get_cell_index(to_vector(message.cell));
        store_exact(cell, vec2(message.low, message.high));
        if (message.low & DIRECTION_MASK) == STAY {
            store_key(cell, to_key(vec2(0u)));
            enqueue_far(0u, reserve_far_slots(0u, 1u), cell);
        }
    }
}
