// A move back from a cell leads to a neighbour whose depth is one less.
//
// Uses `shared/labels.wgsl` and `shared/backtrace.wgsl`.

struct Cursor {
    labels: LabelLayout,
    // The first word of the cell's brick, and the cell's level, row and column in that brick.
    word: u32,
    in_brick: array<u32, 3>,
    depth: u32,
    source_depth: u32,
    // The previous direction is tried first: it is the likeliest, and gives routes with few turns.
    direction: u32,
}

fn load_depth_label(labels: LabelLayout, brick_word: u32, in_brick: vec3<u32>) -> u32 {
    let parity = (in_brick.x + in_brick.y + in_brick.z) & 1u;
    let bit = dot(in_brick & vec3(2u, 3u, 3u), vec3(8u, 4u, 1u));
    var label = 0u;
    for (var nibble = 0u; nibble < 2u * LABEL_BYTES; nibble++) {
        let bits = (load_planes(labels, brick_word + parity, nibble / 2u, nibble % 2u) >> vec4(bit)) & vec4(1u);
        label |= dot(bits, vec4(1u, 2u, 4u, 8u)) << (4u * nibble);
    }
    return label;
}

fn move_back(cursor: ptr<function, Cursor>) -> u32 {
    let current = *cursor;
    if current.depth == current.source_depth {
        return STAY;
    }
    if current.word >= current.labels.word_count {
        return LEFT_PARTITION;
    }
    var candidates = array(current.direction, 4u, 22u, 10u, 16u, 12u, 14u);
    for (var index = 0u; index < 7u; index++) {
        let direction = candidates[index];
        let moved = to_vector(current.in_brick) + get_offsets(direction);
        let brick_offsets = bitcast<vec3<u32>>(bitcast<vec3<i32>>(moved) >> vec3(2u));
        let word = current.word + dot(brick_offsets, vec3(current.labels.level_stride, current.labels.row_stride, 2u));
        let in_brick = moved & vec3(3u);
        if load_depth_label(current.labels, word, in_brick) == current.depth {
            let position = array(in_brick.x, in_brick.y, in_brick.z);
            *cursor = Cursor(current.labels, word, position, current.depth - 1u, current.source_depth, direction);
            return direction;
        }
    }
    return STAY;
}
