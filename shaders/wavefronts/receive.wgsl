// Adds the cells of the halo queue to the next frontier of the bound partitions. Before the first step, the host binds
// the sources and targets in place of that queue.
//
// Invariant: no frontier is expanded meanwhile, and no two messages name targets in the same word.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `candidates.wgsl`.

var<workgroup> group_message_count: atomic<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn receive(
    @builtin(local_invocation_index) local_thread: u32,
    @builtin(global_invocation_id) thread: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    if local_thread == 0u {
        atomicStore(&group_message_count, max(count_halo_messages(params.step, thread.x == 0u), params.message_count));
    }
    let message_count = workgroupUniformLoad(&group_message_count);

    for (var slot = thread.x; slot < message_count; slot += group_counts.x * WORKGROUP_SIZE) {
        let message = halo_queue[slot];
        let word = message.word;
        let partition_index = message.partition_index & ~TARGET_FLAG;
        if IS_PARTITIONED && partition_index != params.step.first_partition {
            continue;
        }
        let geometry = control.partitions[partition_index].geometry;
        let depth = control.partitions[get_search_index(partition_index)].search.depths[~params.step.index & 1u];
        if message.partition_index != partition_index {
            // A flood has no target masks.
            if geometry.target_word_count != 0u {
                store_queue(geometry.first_target_slot + word - geometry.first_target_word, message.cell_mask);
            }
        } else if add_candidates(geometry, word, filter_visited(geometry, word, message.cell_mask, depth, 0u), depth) == 0u {
            enqueue(geometry, word, depth, atomicAdd(&control.partitions[partition_index].frontier_sizes[depth % 3u], 1u));
        }
    }
}
