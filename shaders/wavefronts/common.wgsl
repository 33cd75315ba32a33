// The data layout of the BFS. `src/gpu/wavefronts/kernels.rs` mirrors these structs, and a test compares the two.
//
// A brick is 4x4x4 cells. A cell's *parity* is (level + row + column) % 2:
//
//     levels 0 and 2    levels 1 and 3        the bit of each cell, on levels 0 and 1    on levels 2 and 3
//        0 1 0 1           1 0 1 0                          0  1  2  3                      16 17 18 19
//        1 0 1 0           0 1 0 1                          4  5  6  7                      20 21 22 23
//        0 1 0 1           1 0 1 0                          8  9 10 11                      24 25 26 27
//        1 0 1 0           0 1 0 1                         12 13 14 15                      28 29 30 31
//
// A *word* holds the 32 cells of one parity, and has the index 2 * brick + parity. Two cells that share a bit differ
// in parity. Every move flips the parity, so the frontier from one source needs only one word of a brick.
//
// A cell's *depth label* is its depth + 1, or 0 if it is unvisited. Labels are stored as bit planes: plane p of a word
// is the mask of the cells whose label has bit p set. Each label byte has a buffer with eight planes per word. The host
// adds the next buffer when the search needs it.
//
// A word's *entry* in `state` has the mask of its unvisited open cells, and the mask of its candidates: the cells that
// the previous frontier has moved into. `queues` holds the frontiers, as indices of words with candidates, and after
// them the masks of the targets.
//
// Uses `shared/control.wgsl`. A partition is a range of words.

// The constants of a partition.
struct Geometry {
    // The offsets of its words in `state`, in the labels and in `grid`.
    first_word: u32,
    first_label_word: u32,
    first_grid_word: u32,
    word_count: u32,
    // The index differences between neighbouring words.
    level_stride: u32,
    row_stride: u32,
    // Its two queues, for even and odd depths.
    first_slot: u32,
    queue_capacity: u32,
    // The target mask of word `first_target_word + i` is `queues[first_target_slot + i]`, for i below
    // `target_word_count`. That count is 0 in a flood.
    first_target_word: u32,
    target_word_count: u32,
    first_target_slot: u32,
    // The parity of the first source.
    source_parity: u32,
    // 1, or 2 if there are sources of both parities.
    entries_per_word: u32,
}

struct SearchState {
    // The depth of the frontier. Step s reads element s % 2 and writes the other.
    depths: array<u32, 2>,
    // The first depth that is not expanded: after the nearest target, or beyond the limit.
    end_depth: atomic<u32>,
    // The passes that `single_workgroup` has made, from which the host derives its speed.
    pass_count: u32,
}

struct Partition {
    geometry: Geometry,
    // The frontier size of depth d is at d % 3: one counter is read, one incremented and one zeroed for later.
    frontier_sizes: array<atomic<u32>, 3>,
    // Used only in a search's first partition.
    search: SearchState,
}

// Cells for a partition: moves from another partition, or sources and targets from the host.
struct HaloMessage {
    // With TARGET_FLAG added, the cells are targets.
    partition_index: u32,
    word: u32,
    cell_mask: u32,
}

struct DispatchParams {
    step: Step,
    // The first depth whose label needs another byte.
    pause_depth: u32,
    // In a partitioned run, each partition but the last has 2^partition_bits words.
    partition_bits: u32,
    partition_count: u32,
    // For `receive`: the number of messages if the host wrote them, or else 0.
    message_count: u32,
}

// Whether the run is one search in several partitions, and not a batch.
override IS_PARTITIONED: bool = false;

const TARGET_FLAG = 0x80000000u;
// The bits whose row + column is odd.
const ODD_SQUARES = 0x5A5A5A5Au;

// Returns the index of the partition that holds the `SearchState` of `partition_index`.
fn get_search_index(partition_index: u32) -> u32 {
    return select(partition_index, 0u, IS_PARTITIONED);
}

// Returns the entry whose candidates are visited at `depth`. Sources of both parities make two interleaved frontiers.
// Each has its own entry, so the entry that is consumed at one depth is never one that is filled for the next.
fn get_entry_index(geometry: Geometry, word: u32, depth: u32) -> u32 {
    let frontier = (word ^ depth ^ geometry.source_parity) & (geometry.entries_per_word - 1u);
    return (geometry.first_word + word) * geometry.entries_per_word + frontier;
}

fn get_queue_index(geometry: Geometry, depth: u32, slot: u32) -> u32 {
    return geometry.first_slot + (depth & 1u) * geometry.queue_capacity + slot;
}
