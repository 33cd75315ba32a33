// Access to the exact costs and the queues, where no thread reads what another writes in the same dispatch.
// On DirectX and OpenGL an atomic load is as slow as any other atomic, so these are plain.

// Low word first, and inverted, so that 0 is an unreached cell. See FLAG_MASK for the lowest bits.
@group(0) @binding(1) var<storage, read_write> exact: array<vec2<u32>>;
// For each search, two far queues and then two near queues.
@group(0) @binding(4) var<storage, read_write> queues: array<u32>;

fn load_exact(cell: u32) -> vec2<u32> {
    return ~exact[locate_cell(cell)];
}

fn store_exact(cell: u32, value: vec2<u32>) {
    exact[locate_cell(cell)] = ~value;
}

fn load_queue(index: u32) -> u32 {
    return queues[index];
}

fn store_queue(index: u32, value: u32) {
    queues[index] = value;
}
