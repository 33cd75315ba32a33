// The keys, for the kernels in which each has one thread. `moves.wgsl` has the same two functions with atomics.

@group(0) @binding(2) var<storage, read_write> keys: array<u32>;

fn load_key(cell: u32) -> u32 {
    return keys[locate_cell(cell)];
}

fn store_key(cell: u32, key: u32) {
    keys[locate_cell(cell)] = key;
}
