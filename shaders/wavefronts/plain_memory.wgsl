// Memory access for `multi_workgroup` and `receive`. Within one dispatch, threads share only the candidate masks, so
// nothing else is atomic. On DirectX and OpenGL, even an atomic load would be a read-modify-write.

struct Entry {
    unvisited_mask: u32,
    candidate_mask: atomic<u32>,
}

// One label byte of a word: its four low bit planes, and its four high ones.
alias Planes = array<vec4<u32>, 2>;

@group(0) @binding(1) var<storage, read_write> state: array<Entry>;
@group(0) @binding(2) var<storage, read_write> queues: array<u32>;
@group(0) @binding(4) var<storage, read_write> labels_0: array<Planes>;
@group(0) @binding(5) var<storage, read_write> labels_1: array<Planes>;
@group(0) @binding(6) var<storage, read_write> labels_2: array<Planes>;
@group(0) @binding(7) var<storage, read_write> labels_3: array<Planes>;

fn load_unvisited(entry: u32) -> u32 {
    return state[entry].unvisited_mask;
}

fn store_unvisited(entry: u32, cell_mask: u32) {
    state[entry].unvisited_mask = cell_mask;
}

fn load_queue(index: u32) -> u32 {
    return queues[index];
}

fn store_queue(index: u32, value: u32) {
    queues[index] = value;
}

// Adds `cell_mask` to the plane of each bit that is set in the lowest byte of `label`.
fn add_to_planes(planes: Planes, cell_mask: u32, label: u32) -> Planes {
    let low = (vec4(label) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
    let high = (vec4(label) >> vec4(4u, 5u, 6u, 7u)) & vec4(1u);
    return Planes(planes[0] | (low * cell_mask), planes[1] | (high * cell_mask));
}

fn write_depth_label(word: u32, cell_mask: u32, label: u32) {
    // The first two bytes are loaded together. While the second is unused, its buffer is a placeholder.
    let first = labels_0[word];
    let second = labels_1[select(0u, word, label > 0xFFu)];
    labels_0[word] = add_to_planes(first, cell_mask, label);
    if label > 0xFFu {
        labels_1[word] = add_to_planes(second, cell_mask, label >> 8u);
    }
    if label > 0xFFFFu {
        labels_2[word] = add_to_planes(labels_2[word], cell_mask, label >> 16u);
    }
    if label > 0xFFFFFFu {
        labels_3[word] = add_to_planes(labels_3[word], cell_mask, label >> 24u);
    }
}
