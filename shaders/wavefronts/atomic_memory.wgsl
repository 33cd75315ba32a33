// The functions of `plain_memory.wgsl`, for `single_workgroup`. There a word passes from one thread to another between
// two depths of one dispatch, and on Vulkan only atomics are guaranteed to make the first thread's writes visible.

struct Entry {
    unvisited_mask: atomic<u32>,
    candidate_mask: atomic<u32>,
}

@group(0) @binding(1) var<storage, read_write> state: array<Entry>;
@group(0) @binding(2) var<storage, read_write> queues: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> labels_0: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> labels_1: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> labels_2: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> labels_3: array<atomic<u32>>;

fn load_unvisited(entry: u32) -> u32 {
    return atomicLoad(&state[entry].unvisited_mask);
}

fn store_unvisited(entry: u32, cell_mask: u32) {
    atomicStore(&state[entry].unvisited_mask, cell_mask);
}

fn load_queue(index: u32) -> u32 {
    return atomicLoad(&queues[index]);
}

fn store_queue(index: u32, value: u32) {
    atomicStore(&queues[index], value);
}

// Adds `cell_mask` to the plane of each bit that is set in `label`.
fn write_depth_label(word: u32, cell_mask: u32, label: u32) {
    let first_plane = 8u * word;
    for (var bits = label & 255u; bits != 0u; bits &= bits - 1u) {
        atomicOr(&labels_0[first_plane + firstTrailingBit(bits)], cell_mask);
    }
    for (var bits = (label >> 8u) & 255u; bits != 0u; bits &= bits - 1u) {
        atomicOr(&labels_1[first_plane + firstTrailingBit(bits)], cell_mask);
    }
    for (var bits = (label >> 16u) & 255u; bits != 0u; bits &= bits - 1u) {
        atomicOr(&labels_2[first_plane + firstTrailingBit(bits)], cell_mask);
    }
    for (var bits = label >> 24u; bits != 0u; bits &= bits - 1u) {
        atomicOr(&labels_3[first_plane + firstTrailingBit(bits)], cell_mask);
    }
}
