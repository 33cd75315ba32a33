// Level-synchronous breadth-first search (Moore, 1959), as in Merrill, Garland and Grimshaw's "Scalable GPU graph
// traversal" (2012). The plain algorithm:
//
//     frontier = the sources
//     for depth = 0, 1, 2, ... until the frontier is empty or contains a target:
//         for each cell of the frontier, in parallel:
//             for each of its six neighbours that is open and unvisited:
//                 label it with its depth, and add it to the next frontier
//
// `expand_word` below is the body of that parallel loop. `multi_workgroup.wgsl` runs it for one depth on the whole
// device, and `single_workgroup.wgsl` for many depths in one workgroup. The refinements:
//
// - A thread takes a word of 32 cells, not one cell, and a move is a shift. `common.wgsl` draws a word.
// - Labelling is deferred by one depth. A move only adds its cells to the *candidates* of the destination word, whose
//   own thread then marks the unvisited ones as visited. So each label has one writer.
// - The frontier is a queue of words. The thread that finds a word's candidate mask empty enqueues it, exactly once.
// - Moves are filtered first: one that reaches no unvisited cell needs no atomic.
// - A move into another partition goes to the halo queue, from which `receive.wgsl` takes it.
//
// The search checks nothing: `certificates/depths.wgsl` verifies the labels that it leaves.
//
// Invariant: a word is enqueued at most once per depth. The thread that dequeues it is then the only one to access its
// labels and that depth's entry. Other threads read only the next depth's entries, in `filter_visited`, and add to
// their candidates atomically.
//
// Uses `common.wgsl` and `candidates.wgsl`.

const FIRST_ROW = 0x000F000Fu;
const LAST_ROW = 0xF000F000u;
const FIRST_COLUMN = 0x11111111u;
const LAST_COLUMN = 0x88888888u;

// Whether this thread has reached a target or sent a halo message, after which `single_workgroup` must return.
var<private> must_stop: bool;

// Visits the candidates of `word` and moves on from them. Returns a bit for each direction whose word must be enqueued.
fn expand_word(partition_index: u32, geometry: Geometry, word: u32, depth: u32) -> u32 {
    // 1. The candidates that are still unvisited are this word's part of the frontier.
    let cell_mask = mark_visited(geometry, word, depth);
    check_targets(partition_index, geometry, word, cell_mask, depth);

    // 2. Move: within the brick here, and out of it in `move_across`.
    let odd = cell_mask & get_odd_level_mask(word);
    let even = cell_mask ^ odd;
    // A move between the two levels of a pair keeps its bit.
    let within = cell_mask | (odd << 16u) | (even >> 16u)
        | ((cell_mask & ~FIRST_ROW) >> 4u) | ((cell_mask & ~LAST_ROW) << 4u)
        | ((cell_mask & ~FIRST_COLUMN) >> 1u) | ((cell_mask & ~LAST_COLUMN) << 1u);
    if IS_PARTITIONED {
        send_halo_messages(partition_index, geometry, word, cell_mask);
    }

    // 3. Filter the moves and add them to seven words: one beyond each face, and the brick's other parity.
    // All loads precede all atomics, and those precede any use of their results, so that the latencies overlap.
    let next = depth + 1u;
    let up = filter_visited(geometry, get_neighbour(geometry, word, 0u), move_across(word, cell_mask, 0u), next, word);
    let down = filter_visited(geometry, get_neighbour(geometry, word, 1u), move_across(word, cell_mask, 1u), next, word);
    let north = filter_visited(geometry, get_neighbour(geometry, word, 2u), move_across(word, cell_mask, 2u), next, word);
    let south = filter_visited(geometry, get_neighbour(geometry, word, 3u), move_across(word, cell_mask, 3u), next, word);
    let west = filter_visited(geometry, get_neighbour(geometry, word, 4u), move_across(word, cell_mask, 4u), next, word);
    let east = filter_visited(geometry, get_neighbour(geometry, word, 5u), move_across(word, cell_mask, 5u), next, word);
    let inside = filter_visited(geometry, get_neighbour(geometry, word, 6u), within, next, word);
    let old_up = add_candidates(geometry, get_neighbour(geometry, word, 0u), up, next);
    let old_down = add_candidates(geometry, get_neighbour(geometry, word, 1u), down, next);
    let old_north = add_candidates(geometry, get_neighbour(geometry, word, 2u), north, next);
    let old_south = add_candidates(geometry, get_neighbour(geometry, word, 3u), south, next);
    let old_west = add_candidates(geometry, get_neighbour(geometry, word, 4u), west, next);
    let old_east = add_candidates(geometry, get_neighbour(geometry, word, 5u), east, next);
    let old_inside = add_candidates(geometry, get_neighbour(geometry, word, 6u), inside, next);

    // 4. Label the visited cells.
    write_depth_label(geometry.first_label_word + word, cell_mask, depth + 1u);
    return u32(old_up == 0u) | (u32(old_down == 0u) << 1u)
        | (u32(old_north == 0u) << 2u) | (u32(old_south == 0u) << 3u)
        | (u32(old_west == 0u) << 4u) | (u32(old_east == 0u) << 5u) | (u32(old_inside == 0u) << 6u);
}

// Consumes the candidates of `word`, and returns those that were unvisited.
fn mark_visited(geometry: Geometry, word: u32, depth: u32) -> u32 {
    let entry = get_entry_index(geometry, word, depth);
    // A second frontier records its visits in its own entry. Without one, both loads read the same entry.
    let unvisited_mask = load_unvisited(entry) & load_unvisited(get_entry_index(geometry, word, depth + 1u));
    let cell_mask = unvisited_mask & atomicExchange(&state[entry].candidate_mask, 0u);
    store_unvisited(entry, unvisited_mask ^ cell_mask);
    return cell_mask;
}

// Enqueues the neighbours of `word` that `direction_mask` selects, in the slots from `first_slot` on.
fn enqueue_neighbours(geometry: Geometry, word: u32, direction_mask: u32, depth: u32, first_slot: u32) {
    var slot = first_slot;
    for (var rest = direction_mask; rest != 0u; rest &= rest - 1u) {
        enqueue(geometry, get_neighbour(geometry, word, firstTrailingBit(rest)), depth, slot);
        slot += 1u;
    }
}

// Returns the destination word of a move. Directions 0 to 5 leave the brick up, down, north, south, west and east,
// and 6 stays inside. A move off the grid wraps around into rock or past the partition's end.
fn get_neighbour(geometry: Geometry, word: u32, direction: u32) -> u32 {
    let stride = select(select(2u, geometry.row_stride, direction < 4u), geometry.level_stride, direction < 2u);
    return (word ^ 1u) + select(select(0u - stride, stride, (direction & 1u) == 1u), 0u, direction == 6u);
}

// Returns the bits of `word` that stand for cells on odd levels.
fn get_odd_level_mask(word: u32) -> u32 {
    return select(ODD_SQUARES, ~ODD_SQUARES, (word & 1u) == 1u);
}

// Returns the cells of the neighbouring word that `cell_mask` reaches by leaving the brick in `direction`.
fn move_across(word: u32, cell_mask: u32, direction: u32) -> u32 {
    let first = select(select(FIRST_COLUMN, FIRST_ROW, direction < 4u), ~get_odd_level_mask(word), direction < 2u);
    let last = select(select(LAST_COLUMN, LAST_ROW, direction < 4u), get_odd_level_mask(word), direction < 2u);
    let shift = select(select(3u, 12u, direction < 4u), 16u, direction < 2u);
    return select((cell_mask & first) << shift, (cell_mask & last) >> shift, (direction & 1u) == 1u);
}

// Makes `depth` the last one if `cell_mask` contains a target.
fn check_targets(partition_index: u32, geometry: Geometry, word: u32, cell_mask: u32, depth: u32) {
    let offset = word - geometry.first_target_word;
    if offset < geometry.target_word_count && (cell_mask & load_queue(geometry.first_target_slot + offset)) != 0u {
        atomicMin(&control.partitions[get_search_index(partition_index)].search.end_depth, depth + 1u);
        must_stop = true;
    }
}

// Returns the bit of `direction` if it moves cells out of the partition.
fn get_halo_bit(geometry: Geometry, word: u32, cell_mask: u32, direction: u32) -> u32 {
    let is_outside = get_neighbour(geometry, word, direction) >= geometry.word_count;
    return u32((move_across(word, cell_mask, direction) != 0u) & is_outside) << direction;
}

// This is a separate loop because SwiftShader takes minutes to compile it inlined into each move.
fn send_halo_messages(partition_index: u32, geometry: Geometry, word: u32, cell_mask: u32) {
    var rest = get_halo_bit(geometry, word, cell_mask, 0u) | get_halo_bit(geometry, word, cell_mask, 1u)
        | get_halo_bit(geometry, word, cell_mask, 2u) | get_halo_bit(geometry, word, cell_mask, 3u)
        | get_halo_bit(geometry, word, cell_mask, 4u) | get_halo_bit(geometry, word, cell_mask, 5u);
    for (; rest != 0u; rest &= rest - 1u) {
        let direction = firstTrailingBit(rest);
        let neighbour = get_neighbour(geometry, word, direction);
        let receiver = partition_index + u32(bitcast<i32>(neighbour) >> params.partition_bits);
        if receiver != partition_index && receiver < params.partition_count {
            let local_word = neighbour & ((1u << params.partition_bits) - 1u);
            send_halo_message(params.step, HaloMessage(receiver, local_word, move_across(word, cell_mask, direction)));
            must_stop = true;
        }
    }
}
