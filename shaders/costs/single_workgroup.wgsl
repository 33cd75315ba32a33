// Runs many rounds in one dispatch, with one workgroup per search, while the far queue is small. Along a corridor of
// zero-cost moves a round has a few dozen cells, and two dispatches for each would cost far more than its work.
//
// A workgroup returns between two rounds, and the next step resumes from the search's state.
//
// Invariant: the search has one partition, no other workgroup accesses it, and data that threads pass to each other
// goes through atomics and across a storage barrier.
//
// Uses `common.wgsl`, `atomic_memory.wgsl`, `moves.wgsl`, `split.wgsl` and `relax.wgsl`.

// The far queue's size, or 1 if it is empty and the previous round's costs are still to be stored.
var<workgroup> group_work: atomic<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn single_workgroup(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3<u32>) {
    select_partition(params.step.first_partition + group.y);
    let own = &control.partitions[partition_index];
    var round = get_round();
    // In a pass, each thread takes one cell.
    var pass_count = 0u;
    loop {
        storageBarrier();
        if thread == 0u {
            let has_new_costs = atomicLoad(&(*own).near_sizes[(round + 2u) % 3u]) != 0u;
            atomicStore(&group_work, max(atomicLoad(&(*own).far_sizes[round % 3u]), u32(has_new_costs)));
        }
        let work = workgroupUniformLoad(&group_work);
        if work == 0u || work > params.step.max_frontier_size || pass_count >= params.step.max_passes {
            break;
        }
        split_far_queue(round, thread, 0u, WORKGROUP_SIZE);
        storageBarrier();
        relax_near_queue(round, thread, 0u, WORKGROUP_SIZE);
        pass_count += (work + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
        round += 1u;
    }
    if thread == 0u {
        (*own).search.rounds[~params.step.index & 1u] = round;
        (*own).search.pass_count += pass_count;
    }
}
