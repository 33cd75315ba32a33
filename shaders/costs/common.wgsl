// The data layout of a search for costs. `src/gpu/costs/kernels.rs` mirrors these structs.
//
// A cost is a 58-bit integer, so that it is the same on every GPU and no route is too long for it.
// No portable atomic holds that, so each cell has two values:
// - its `exact` cost, which only its own thread computes, from those of its neighbours, and
// - its `key`, a float near the lowest cost that a neighbour offers, which the neighbours lower atomically. Keys only
//   decide when a cell is relaxed. A key's lowest bit is clear while the cell is in the far queue.
//
// A partition's cells are indexed in C order, with a halo of one cell that mirrors the adjacent partitions. The searches
// of a batch lie one after the other.
//
// Uses `shared/control.wgsl`, `shared/directions.wgsl`, and `plain_memory.wgsl` or `atomic_memory.wgsl`.

// The constants of a partition. They are the same for all searches of a batch.
struct Geometry {
    // The partition's first own cell in the grid, and the axis across which the grid is cut.
    corner: vec3<u32>,
    axis: u32,
    // Its own cells along each axis, and the unused indices before its halo.
    sides: vec3<u32>,
    margin: u32,
    // 0 where the grid has only one level, or only one row. There is no halo along that axis.
    level_stride: u32,
    row_stride: u32,
    queue_capacity: u32,
    // The partitions of one search.
    partition_count: u32,
}

struct SearchState {
    // The current round. Step s reads element s % 2 and writes the other.
    rounds: array<u32, 2>,
    // Element r % 3 is a lower bound for the keys in the far queues of round r.
    min_keys: array<atomic<u32>, 3>,
    // No cell with a greater key is relaxed.
    max_key: f32,
    // The lowest key at which a target was relaxed.
    target_key: atomic<u32>,
    // 1 if the search continues past the targets, and 1 if directions are exported with its field.
    is_flood: u32,
    exports_directions: u32,
    // Set if a cost did not fit.
    has_saturated: atomic<u32>,
    // From which the host adapts `delta`: the cells scanned in far queues, relaxed, and relaxed for the first time.
    scanned_count: atomic<u32>,
    relaxed_count: atomic<u32>,
    reached_count: atomic<u32>,
    // The passes that `single_workgroup` has made, from which the host derives its speed.
    pass_count: u32,
}

// The queue sizes of round r are at r % 3: one counter is read, one incremented and one zeroed for later.
struct Partition {
    // The far queue holds the cells whose key has fallen since they were last relaxed.
    far_sizes: array<atomic<u32>, 3>,
    // The near queue holds those of them that the round relaxes.
    near_sizes: array<atomic<u32>, 3>,
    // Used only in a search's first partition.
    search: SearchState,
}

// The constants of a run.
struct Rules {
    // Indexed by the axes along which a move goes (4 levels, 2 rows, 1 columns): its cost, or with weights its cost
    // per unit of their sum. It is negative if the move is not allowed.
    lengths: array<f32, 8>,
    // The cost of a difference of 1 in the image, and the offsets of the image and its remainders in `volumes`.
    contrast: f32,
    first_image_value: u32,
    first_remainder: u32,
    // The exported value of an exact cost of 1.
    unit: f32,
    shape: array<u32, 3>,
}

// An exact cost for a partition: that of a halo cell, or of a source or a target from the host.
struct HaloMessage {
    partition_index: u32,
    cell: array<u32, 3>,
    low: u32,
    high: u32,
}

struct DispatchParams {
    geometry: Geometry,
    step: Step,
    // For `reset`, `seed` and `export_field`.
    range: ItemRange,
    // The distance between two searches of a batch, in `keys` and `exact`, and in `queues`.
    cell_stride: u32,
    queue_stride: u32,
    delta: f32,
    padding: vec2<u32>,
}

var<immediate> params: DispatchParams;
// `keys` is declared in `moves.wgsl` or `plain_keys.wgsl`, and `exact` and `queues` in the two memory files.
// The cells' weights, followed by their image values. All searches of a batch share them.
@group(0) @binding(5) var<storage, read> volumes: array<f32>;
@group(0) @binding(6) var<storage, read> grid: array<u32>;
@group(0) @binding(7) var<storage, read> rules: Rules;

override IS_WEIGHTED: bool = false;
override CUTS_CORNERS: bool = true;
// 0 without an image, and 2 if its values are followed by their rounding remainders.
override IMAGE_PARTS: u32 = 0u;

// Keys that no move can lower: every other key is at least the bits of 1.0.
const ROCK_KEY = 0u;
const HALO_KEY = 2u;
// The lowest bits of an exact cost are the direction of the move into the cell, and a bit that is clear for a target.
const FLAG_MASK = 63u;
const DIRECTION_MASK = 31u;
const NON_TARGET_BIT = 32u;
// A cost whose high word has this bit does not fit.
const COST_OVERFLOW_BIT = 0x80000000u;
const TWO_TO_THE_32 = 4294967296.0;

// The partition that this thread works on, and the one that holds its `SearchState`.
var<private> partition_index: u32;
var<private> search_index: u32;

// Every entry point calls this first.
fn select_partition(index: u32) {
    partition_index = index;
    search_index = select(index, 0u, params.geometry.partition_count > 1u);
}

// Returns the index in `keys` and `exact` of a cell of this thread's search.
fn locate_cell(cell: u32) -> u32 {
    return search_index * params.cell_stride + cell;
}

fn get_round() -> u32 {
    return control.partitions[search_index].search.rounds[params.step.index & 1u];
}

fn get_strides() -> vec3<u32> {
    return vec3(params.geometry.level_stride, params.geometry.row_stride, 1u);
}

// Returns the grid coordinates of the halo's first cell. They wrap around below 0.
fn get_halo_corner() -> vec3<u32> {
    return params.geometry.corner - min(get_strides(), vec3(1u));
}

fn get_cell_index(coordinates: vec3<u32>) -> u32 {
    return params.geometry.margin + dot(coordinates - get_halo_corner(), get_strides());
}

fn get_coordinates(cell: u32) -> vec3<u32> {
    let strides = get_strides();
    let rest = cell - params.geometry.margin;
    let level = select(rest / max(strides.x, 1u), 0u, strides.x == 0u);
    let in_level = rest - level * strides.x;
    let row = select(in_level / max(strides.y, 1u), 0u, strides.y == 0u);
    return get_halo_corner() + vec3(level, row, in_level - row * strides.y);
}

fn strip_flags(value: vec2<u32>) -> vec2<u32> {
    return vec2(value.x & ~FLAG_MASK, value.y);
}

fn is_less(a: vec2<u32>, b: vec2<u32>) -> bool {
    return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}

// Returns the bits of `cost` + 1 as a float. The 1 keeps it above ROCK_KEY and HALO_KEY.
fn to_key(cost: vec2<u32>) -> u32 {
    return bitcast<u32>(f32(cost.y) * TWO_TO_THE_32 + f32(cost.x) + 1.0);
}

fn get_far_index(round: u32, slot: u32) -> u32 {
    return search_index * params.queue_stride + (round & 1u) * params.geometry.queue_capacity + slot;
}

// An element of the near queue is three words: a cell and its new exact cost.
fn get_near_index(round: u32, slot: u32) -> u32 {
    let capacity = params.geometry.queue_capacity;
    return search_index * params.queue_stride + 2u * capacity + 3u * ((round & 1u) * capacity + slot);
}

// Returns the first of `count` slots in the far queue of the round after `round`.
fn reserve_far_slots(round: u32, count: u32) -> u32 {
    return atomicAdd(&control.partitions[partition_index].far_sizes[(round + 1u) % 3u], count);
}

fn enqueue_far(round: u32, slot: u32, cell: u32) {
    store_queue(get_far_index(round + 1u, min(slot, params.geometry.queue_capacity - 1u)), cell);
}

// The least key that this thread has left in the far queue. The workgroup's is inverted, since it is initialised to 0.
var<private> min_far_key: u32 = U32_MAX;
var<workgroup> group_min_key: atomic<u32>;

// Reduces `min_far_key` into the search's state. It contains a barrier.
fn reduce_min_key(round: u32, thread: u32) {
    if min_far_key != U32_MAX {
        atomicMax(&group_min_key, ~min_far_key);
    }
    min_far_key = U32_MAX;
    workgroupBarrier();
    if thread == 0u {
        atomicMin(&control.partitions[search_index].search.min_keys[(round + 1u) % 3u], ~atomicExchange(&group_min_key, 0u));
    }
}
