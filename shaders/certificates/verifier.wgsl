// The entry point of every certificate. Each supplies a `Job` with an `item_count`, and `check_item`.

struct VerificationResult {
    // The items that were checked, which reveals a skipped dispatch or a truncated loop.
    checked_count: atomic<u32>,
    // Stays 0 if every `ensure` holds.
    has_violation: atomic<u32>,
    // The reached cells without a predecessor, which only sources may be.
    root_count: atomic<u32>,
    // All reached cells, and the bits of the greatest distance.
    reached_count: atomic<u32>,
    max_distance: atomic<u32>,
    // A job may hold vectors, which are aligned to 16 bytes.
    padding: array<u32, 3>,
}

struct Task {
    job: Job,
    result: VerificationResult,
}

var<immediate> range: ItemRange;
@group(0) @binding(0) var<storage, read_write> tasks: array<Task>;

// This thread's task, and its part of the result.
var<private> task_index: u32;
var<private> has_violation: bool;
var<private> root_count: u32;
var<private> reached_count: u32;
var<private> max_distance: u32;

var<workgroup> group_checked_count: atomic<u32>;
var<workgroup> group_reached_count: atomic<u32>;
var<workgroup> group_max_distance: atomic<u32>;

fn ensure(condition: bool) {
    has_violation = has_violation || !condition;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn verify(
    @builtin(local_invocation_index) local_thread: u32,
    @builtin(global_invocation_id) thread: vec3<u32>,
    @builtin(num_workgroups) group_counts: vec3<u32>,
) {
    task_index = range.first_job + thread.y;
    let job = tasks[task_index].job;
    var checked_count = 0u;
    for (var item = range.begin + thread.x; item < min(range.end, job.item_count); item += group_counts.x * WORKGROUP_SIZE) {
        check_item(job, item);
        checked_count += 1u;
    }

    let result = &tasks[task_index].result;
    if has_violation {
        atomicStore(&(*result).has_violation, 1u);
    }
    if root_count != 0u {
        atomicAdd(&(*result).root_count, root_count);
    }
    atomicAdd(&group_checked_count, checked_count);
    atomicAdd(&group_reached_count, reached_count);
    atomicMax(&group_max_distance, max_distance);
    workgroupBarrier();
    if local_thread == 0u {
        atomicAdd(&(*result).checked_count, atomicLoad(&group_checked_count));
        atomicAdd(&(*result).reached_count, atomicLoad(&group_reached_count));
        atomicMax(&(*result).max_distance, atomicLoad(&group_max_distance));
    }
}
