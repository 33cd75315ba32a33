// Gathers the values that a search has left at its sources and targets, for the host's part of a certificate.
// An item is one word of `results`.
//
// Uses `verifier.wgsl`.

struct Job {
    item_count: u32,
    // An element of `values` has 2^element_bits words.
    element_bits: u32,
}

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> results: array<u32>;

fn check_item(job: Job, item: u32) {
    let offset = item & ((1u << job.element_bits) - 1u);
    results[item] = values[(indices[item >> job.element_bits] << job.element_bits) + offset];
}
