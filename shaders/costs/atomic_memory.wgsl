// The functions of `plain_memory.wgsl`, for the kernel whose threads pass these values to each other across a barrier.

@group(0) @binding(1) var<storage, read_write> exact: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> queues: array<atomic<u32>>;

fn load_exact(cell: u32) -> vec2<u32> {
    return ~vec2(atomicLoad(&exact[2u * locate_cell(cell)]), atomicLoad(&exact[2u * locate_cell(cell) + 1u]));
}

fn store_exact(cell: u32, value: vec2<u32>) {
    atomicStore(&exact[2u * locate_cell(cell)], ~value.x);
    atomicStore(&exact[2u * locate_cell(cell) + 1u], ~value.y);
}

fn load_queue(index: u32) -> u32 {
    return atomicLoad(&queues[index]);
}

fn store_queue(index: u32, value: u32) {
    atomicStore(&queues[index], value);
}
