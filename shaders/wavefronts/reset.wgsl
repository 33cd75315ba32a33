// Initialises `state`: each brick's open cells are split by parity and unvisited, and there are no candidates.
// A job is a partition, and its items are its bricks.
//
// Invariant: each brick has one thread, so nothing is atomic.
//
// Uses `common.wgsl`.

var<immediate> range: ItemRange;
// Each entry as its unvisited mask and its candidate mask.
@group(0) @binding(1) var<storage, read_write> state: array<vec2<u32>>;
// The bricks in the host's layout, each as two halves.
@group(0) @binding(2) var<storage, read> grid: array<vec2<u32>>;

fn reset_word(geometry: Geometry, word: u32, open_mask: u32) {
    state[get_entry_index(geometry, word, 0u)] = vec2(open_mask, 0u);
    if geometry.entries_per_word == 2u {
        state[get_entry_index(geometry, word, 1u)] = vec2(open_mask, 0u);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn reset(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>) {
    let geometry = control.partitions[range.first_job + thread.y].geometry;
    let end = min(range.end, geometry.word_count / 2u);
    for (var brick = range.begin + thread.x; brick < end; brick += group_counts.x * WORKGROUP_SIZE) {
        let halves = grid[geometry.first_grid_word / 2u + brick];
        let even = (halves.x & 0xFFFFu) | (halves.y << 16u);
        let odd = (halves.x >> 16u) | (halves.y & 0xFFFF0000u);
        reset_word(geometry, 2u * brick, (even & ~ODD_SQUARES) | (odd & ODD_SQUARES));
        reset_word(geometry, 2u * brick + 1u, (even & ODD_SQUARES) | (odd & ~ODD_SQUARES));
    }
}
