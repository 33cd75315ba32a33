// The three operations by which cells join a frontier: filter, add as candidates, and enqueue.
//
// Uses `common.wgsl`, and `plain_memory.wgsl` or `atomic_memory.wgsl`.

var<immediate> params: DispatchParams;

// Returns `cell_mask` ANDed with the unvisited mask of `word`. Cells that only the other frontier has visited pass,
// which is harmless. A branch would serialise the seven loads, so a redundant one reads `dummy_word` and is masked off.
fn filter_visited(geometry: Geometry, word: u32, cell_mask: u32, depth: u32, dummy_word: u32) -> u32 {
    let is_needed = (cell_mask != 0u) & (word < geometry.word_count);
    let entry = get_entry_index(geometry, select(dummy_word, word, is_needed), depth);
    return select(0u, cell_mask, is_needed) & load_unvisited(entry);
}

// Adds `cell_mask` to the candidates of `word`. Only the first thread to do so gets 0, and must enqueue the word.
fn add_candidates(geometry: Geometry, word: u32, cell_mask: u32, depth: u32) -> u32 {
    var old_mask = 1u;
    if cell_mask != 0u {
        old_mask = atomicOr(&state[get_entry_index(geometry, word, depth)].candidate_mask, cell_mask);
    }
    return old_mask;
}

// `check_capacity` detects an overflow from the frontier size, before any slot is read.
fn enqueue(geometry: Geometry, word: u32, depth: u32, slot: u32) {
    if slot < geometry.queue_capacity {
        store_queue(get_queue_index(geometry, depth, slot), word);
    }
}
