// Writes a finished search's field in the host's format over the keys: the partition's own cells in C order, as floats.
// If the search exports directions, they overwrite its queues, one byte each. An item is four cells.
//
// Invariant: the search is finished, and only its exact costs are read.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `plain_keys.wgsl`.

const INFINITY_BITS = 0x7F800000u;
const NO_DIRECTION = 255u;

@compute @workgroup_size(WORKGROUP_SIZE)
fn export_field(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>) {
    select_partition(params.step.first_partition + params.range.first_job + thread.y);
    let sides = params.geometry.sides;
    for (var item = params.range.begin + thread.x; item < params.range.end; item += group_counts.x * WORKGROUP_SIZE) {
        var directions = 0u;
        for (var index = 4u * item; index < min(4u * item + 4u, sides.x * sides.y * sides.z); index++) {
            let line = index / sides.z;
            let level = line / sides.y;
            let value = load_exact(get_cell_index(params.geometry.corner + vec3(level, line - level * sides.y, index - line * sides.z)));
            let cost = (f32(value.y) * TWO_TO_THE_32 + f32(strip_flags(value).x)) * rules.unit;
            store_key(index, select(INFINITY_BITS, bitcast<u32>(cost), value.y < COST_OVERFLOW_BIT));
            directions |= select(NO_DIRECTION, value.x & DIRECTION_MASK, value.y < COST_OVERFLOW_BIT) << (index % 4u * 8u);
        }
        if control.partitions[search_index].search.exports_directions != 0u {
            store_queue(search_index * params.queue_stride + item, directions);
        }
    }
}
