// The certificate of every BFS result. A search that stops after depth `last` must leave labels such that:
//
//     rock is never reached
//     a reached cell has a neighbour whose depth is one less, unless it is a source
//     the depths of its reached neighbours differ from its own by at most 1
//     an unreached open cell has no reached neighbour, except at depth `last`
//
// By the second rule no depth is too low, since it leads back to a source one depth at a time. By the others none is
// too high or missing. That holds however the labels were produced, so no fault of the search can get a wrong one past
// it. The host checks that the sources have depth 0, that no other cell lacks a predecessor and that none is deeper
// than `last`. It then reads the answer from the targets' labels.
//
// A thread takes a word of 32 cells, which `wavefronts/common.wgsl` draws, with four bit planes at a time. An increment
// is a carry from plane to plane, and two labels are equal if no plane differs.
//
// Uses `verifier.wgsl` and `shared/labels.wgsl`.

// A partition, whose words are the items.
struct Job {
    item_count: u32,
    labels: LabelLayout,
    first_grid_word: u32,
    // The label of depth `last`, or 0 if the frontier must have become empty.
    last_label: u32,
    // Every label is claimed to fit this many planes, a multiple of 4. Higher planes only have to be empty.
    plane_count: u32,
}

@group(0) @binding(1) var<storage, read> grid: array<vec2<u32>>;

// Four planes of some labels.
alias Planes = vec4<u32>;

const FIRST_ROW = Planes(0x000F000Fu);
const LAST_ROW = Planes(0xF000F000u);
const FIRST_COLUMN = Planes(0x11111111u);
const LAST_COLUMN = Planes(0x88888888u);

// The labels that a neighbour may have. For a cell that is not reached, they are that of `last`, 0 and 0.
struct Allowed {
    before: Planes,
    same: Planes,
    after: Planes,
}

// The cells whose neighbour in one direction has a label other than: x 0, y `before`, z `same`, w `after`.
alias Differences = vec4<u32>;

// The state of a word's comparison after `plane_count` planes.
struct Comparison {
    reached: u32,
    // Into the next plane, when the reached cells' labels are decremented, and incremented.
    borrow: u32,
    carry: u32,
    // Up, down, north, south, west and east.
    differs: array<Differences, 6>,
    plane_count: u32,
}

fn merge_planes(planes: Planes) -> u32 {
    return planes.x | planes.y | planes.z | planes.w;
}

fn find_differences(neighbour: Planes, allowed: Allowed) -> Differences {
    return vec4(merge_planes(neighbour), merge_planes(neighbour ^ allowed.before), merge_planes(neighbour ^ allowed.same), merge_planes(neighbour ^ allowed.after));
}

// Returns the carries into four planes. The first is `carry`, and the cells in `propagates` pass it on.
fn propagate_carry(carry: u32, propagates: Planes) -> Planes {
    return vec4(carry, carry & propagates.x, carry & propagates.x & propagates.y, carry & propagates.x & propagates.y & propagates.z);
}

// The cells of a word that lie on levels 1 and 3 of their brick.
fn get_odd_level_mask(word: u32) -> u32 {
    return select(0x5A5A5A5Au, 0xA5A5A5A5u, word % 2u == 1u);
}

// An uploaded brick has 16 bits for each level.
fn load_open_mask(job: Job, word: u32) -> u32 {
    let brick = grid[(job.first_grid_word + word) / 2u];
    let even_levels = (brick.x & 0xFFFFu) | (brick.y << 16u);
    let odd_levels = (brick.x >> 16u) | (brick.y & 0xFFFF0000u);
    return (even_levels & ~get_odd_level_mask(word)) | (odd_levels & get_odd_level_mask(word));
}

// Counts the word's reached cells and finds their greatest label, from the highest plane down. Returns those cells.
fn count_reached(job: Job, word: u32) -> u32 {
    var cells = 0u;
    var deepest_cells = U32_MAX;
    var max_label = 0u;
    for (var nibble = 2u * LABEL_BYTES - 1u; nibble != U32_MAX; nibble--) {
        let planes = load_planes(job.labels, word, nibble / 2u, nibble % 2u);
        cells |= merge_planes(planes);
        for (var plane = 3; plane >= 0; plane--) {
            let with_bit = deepest_cells & planes[plane];
            max_label = 2u * max_label + u32(with_bit != 0u);
            deepest_cells = select(deepest_cells, with_bit, with_bit != 0u);
        }
    }
    ensure((max_label | job.last_label) <= U32_MAX >> (32u - job.plane_count));
    reached_count += countOneBits(cells);
    max_distance = max(max_distance, max(max_label, 1u) - 1u);
    return cells;
}

// Ensures that the neighbours in one direction have labels that are allowed. Returns the cells that they are predecessors of.
fn check_direction(open: u32, differs: Differences) -> u32 {
    ensure((open & differs.x & differs.y & differs.z & differs.w) == 0u);
    return differs.x & ~differs.y;
}

// Compares one byte of the word's labels with those of its neighbours.
fn compare_byte(job: Job, word: u32, byte: u32, previous: Comparison) -> Comparison {
    // All neighbours have the other parity. A move off a side of the grid wraps around into rock.
    let other = word ^ 1u;
    let labels = job.labels;
    let odd = Planes(get_odd_level_mask(word));
    var comparison = previous;
    for (var half = 0u; half < 2u && (byte == 0u || comparison.plane_count < job.plane_count); half++) {
        let own = load_planes(labels, word, byte, half);
        let borrows = propagate_carry(comparison.borrow, ~own);
        let carried = propagate_carry(comparison.carry, own);
        let last = ((vec4(job.last_label >> comparison.plane_count) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u)) * ~comparison.reached;
        let allowed = Allowed((own ^ borrows) | last, own, own ^ carried);
        comparison.borrow = borrows.w & ~own.w;
        comparison.carry = carried.w & own.w;
        comparison.plane_count += 4u;

        let inside = load_planes(labels, other, byte, half);
        let above = load_planes(labels, other - labels.level_stride, byte, half);
        let below = load_planes(labels, other + labels.level_stride, byte, half);
        let north = load_planes(labels, other - labels.row_stride, byte, half);
        let south = load_planes(labels, other + labels.row_stride, byte, half);
        let west = load_planes(labels, other - 2u, byte, half);
        let east = load_planes(labels, other + 2u, byte, half);
        comparison.differs[0] |= find_differences((inside & odd) | (((inside << vec4(16u)) | (above >> vec4(16u))) & ~odd), allowed);
        comparison.differs[1] |= find_differences((inside & ~odd) | (((inside >> vec4(16u)) | (below << vec4(16u))) & odd), allowed);
        comparison.differs[2] |= find_differences(((inside & ~LAST_ROW) << vec4(4u)) | ((north & LAST_ROW) >> vec4(12u)), allowed);
        comparison.differs[3] |= find_differences(((inside & ~FIRST_ROW) >> vec4(4u)) | ((south & FIRST_ROW) << vec4(12u)), allowed);
        comparison.differs[4] |= find_differences(((inside & ~LAST_COLUMN) << vec4(1u)) | ((west & LAST_COLUMN) >> vec4(3u)), allowed);
        comparison.differs[5] |= find_differences(((inside & ~FIRST_COLUMN) >> vec4(1u)) | ((east & FIRST_COLUMN) << vec4(3u)), allowed);
    }
    return comparison;
}

fn check_item(job: Job, word: u32) {
    let open = load_open_mask(job, word);
    let cells = count_reached(job, word);
    ensure((cells & ~open) == 0u);
    if open == 0u {
        return;
    }

    // In a loop over the bytes, each load would be in a branch, and be waited for before the next.
    var comparison = compare_byte(job, word, 0u, Comparison(cells, cells, cells, array<Differences, 6>(), 0u));
    if LABEL_BYTES > 1u {
        comparison = compare_byte(job, word, 1u, comparison);
    }
    if LABEL_BYTES > 2u {
        comparison = compare_byte(job, word, 2u, comparison);
    }
    if LABEL_BYTES > 3u {
        comparison = compare_byte(job, word, 3u, comparison);
    }
    ensure(comparison.plane_count == job.plane_count);

    let has_predecessor = check_direction(open, comparison.differs[0]) | check_direction(open, comparison.differs[1]) | check_direction(open, comparison.differs[2])
        | check_direction(open, comparison.differs[3]) | check_direction(open, comparison.differs[4]) | check_direction(open, comparison.differs[5]);
    root_count += countOneBits(cells & ~has_predecessor);
}
