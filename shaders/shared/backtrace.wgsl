// Traces routes back from their targets, one per thread, so that only their directions are downloaded. The host then
// validates every move on its own grid. Each search supplies a `Cursor`, and `move_back`, which advances it.
//
// Invariant: the search is finished, and each cursor has its own range of `directions`.
//
// Uses `directions.wgsl`.

struct DispatchParams {
    cursor_count: u32,
    max_moves: u32,
}

// Written in place of a direction when the cursor has left the bound partition.
const LEFT_PARTITION = 27u;

var<immediate> params: DispatchParams;
@group(0) @binding(0) var<storage, read> cursors: array<Cursor>;
@group(0) @binding(1) var<storage, read_write> directions: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn backtrace(@builtin(global_invocation_id) thread: vec3<u32>) {
    if thread.x >= params.cursor_count {
        return;
    }
    var cursor = cursors[thread.x];
    for (var index = 0u; index < params.max_moves; index++) {
        let direction = move_back(&cursor);
        directions[thread.x * params.max_moves + index] = direction;
        if direction == STAY || direction == LEFT_PARTITION {
            break;
        }
    }
}
