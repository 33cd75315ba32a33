// A move back from a cell reverses the one by which it was entered. `common.wgsl` describes an exact cost.
//
// Uses `shared/backtrace.wgsl`.

struct Cursor {
    // The cell's index in `exact`, and its coordinates from the partition's first own cell.
    cell: u32,
    in_partition: array<u32, 3>,
    sides: array<u32, 3>,
    strides: array<u32, 3>,
}

@group(0) @binding(2) var<storage, read> exact: array<vec2<u32>>;

fn move_back(cursor: ptr<function, Cursor>) -> u32 {
    let current = *cursor;
    if any(to_vector(current.in_partition) >= to_vector(current.sides)) {
        return LEFT_PARTITION;
    }
    let direction = 26u - (~exact[current.cell].x & 31u);
    let moved = to_vector(current.in_partition) + get_offsets(direction);
    (*cursor).cell += dot(get_offsets(direction), to_vector(current.strides));
    (*cursor).in_partition = array(moved.x, moved.y, moved.z);
    return direction;
}
