// Marks the open cells of a partition and its halo, whose keys and costs were cleared to rock and unreached.
// An item is four cells of a row, as a brick stores them.
//
// Invariant: each cell has one thread.
//
// Uses `common.wgsl`, `plain_memory.wgsl` and `plain_keys.wgsl`.

@compute @workgroup_size(WORKGROUP_SIZE)
fn reset(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>) {
    select_partition(params.step.first_partition + params.range.first_job + thread.y);
    let corner = params.geometry.corner;
    let low = max(corner, vec3(1u)) - 1u;
    let end = min(corner + params.geometry.sides + 1u, to_vector(rules.shape));
    let bricks = to_vector(rules.shape) / 4u + 1u;
    let items_per_row = (end.z + 3u) / 4u - low.z / 4u;
    for (var item = params.range.begin + thread.x; item < params.range.end; item += group_counts.x * WORKGROUP_SIZE) {
        let line = item / items_per_row;
        let level = line / (end.y - low.y);
        let first = vec3(low.x + level, low.y + line - level * (end.y - low.y), (low.z / 4u + item - line * items_per_row) * 4u);
        let brick = (first.x / 4u * bricks.y + first.y / 4u) * bricks.z + first.z / 4u;
        let open_mask = grid[2u * brick + first.x / 2u % 2u] >> (first.x % 2u * 16u + first.y % 4u * 4u);
        for (var column = max(first.z, low.z); column < min(first.z + 4u, end.z); column++) {
            let coordinates = vec3(first.xy, column);
            if ((open_mask >> (column % 4u)) & 1u) == 1u {
                store_key(get_cell_index(coordinates), select(HALO_KEY, U32_MAX, all(coordinates - corner < params.geometry.sides)));
            }
        }
    }
}
