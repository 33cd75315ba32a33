// Stores the halo queue's costs in the halo of the bound partition, and offers their moves to its own cells.
//
// Invariant: no two messages name the same cell of a partition, and moves read only the partition's own exact costs.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `moves.wgsl`.

var<workgroup> group_message_count: atomic<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn receive(
    @builtin(local_invocation_index) local_thread: u32,
    @builtin(global_invocation_id) thread: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    select_partition(params.step.first_partition);
    let round = get_round();
    if local_thread == 0u {
        atomicStore(&group_message_count, count_halo_messages(params.step, thread.x == 0u));
    }
    let message_count = workgroupUniformLoad(&group_message_count);

    for (var slot = thread.x; slot < message_count; slot += group_counts.x * WORKGROUP_SIZE) {
        let message = halo_queue[slot];
        if message.partition_index == partition_index {
            let cell = get_cell_index(to_vector(message.cell));
            let value = vec2(message.low, message.high);
            store_exact(cell, value);
            lower_neighbour_keys(round, cell, strip_flags(value), load_centre(cell));
        }
    }
    reduce_min_key(round, local_thread);
}
