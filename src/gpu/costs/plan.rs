//! Where the searches for costs lie on the device, and the unit in which they count there.

use super::get_rules;
use super::kernels::{
    self, DispatchParams, FLAG_MASK, Geometry, HaloMessage, NON_TARGET_BIT, SLOT_WORDS, Variant,
};
use crate::gpu::layout::RunLayout;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::grids::{count_words, get_words_per_buffer};
use crate::gpu::runtime::{Result, WORD_BYTES, create_limit_error, to_u32};
use crate::gpu::scheduler;
use crate::grid::slabs::Cut;
use crate::rules::Rules;
use crate::rules::move_cost::has_free_moves;
use crate::rules::tolerance::{FLOAT_ERROR, MOVE_ERROR, least_whole_move};
use crate::{Cell, Image, Query, Shape, Step, memory};

pub(super) const EXACT_BYTES: usize = 8;
/// The byte offsets of a buffer set are counted in 32 bits.
const MAX_SET_CELLS: usize = 1 << 28;
/// The device memory of a cell: its key, its exact cost and its share of the queues.
const BYTES_PER_CELL: usize = 14;
/// The same for a search, whatever its size: its records and its certificate's task.
const BYTES_PER_SEARCH: usize = 256;
/// The integer cost of the cheapest move is as large as keeps every total in range, within these bounds. A move is
/// computed as a float, and then loses its lowest bits to the flags.
const MIN_CHEAPEST_MOVE: f64 = least_whole_move(FLAG_MASK as f64, MOVE_ERROR - FLOAT_ERROR);
const MAX_CHEAPEST_MOVE: f64 = (1_u64 << 32) as f64;
const MAX_TOTAL: f64 = (1_u64 << 62) as f64;

#[derive(Clone, Copy)]
pub(super) struct SearchPlan {
    /// The key of the query's limit.
    pub max_key: f32,
    /// Whether the host gets every cell's cost, and the direction of the move into it.
    pub exports_field: bool,
    pub exports_directions: bool,
}

pub(super) struct Plan {
    pub layout: RunLayout,
    pub cut: Cut,
    /// The integer value of a cost of 1.
    pub scale: f64,
    pub rules: kernels::Rules,
    pub searches: Vec<SearchPlan>,
    /// For each buffer set: its geometry, and the cells and the queue words of each search in it.
    pub params: Vec<DispatchParams>,
    pub halo_capacity: usize,
    pub can_grow: bool,
}

/// Returns the fewest partitions, across the longest axis, that each fit a buffer.
fn cut_grid(device: &Device, shape: Shape, variant: Variant) -> Result<Cut> {
    let volume_count = usize::from(variant.is_weighted) + variant.image_parts as usize;
    let max_cells =
        MAX_SET_CELLS.min(device.buffers.max_buffer_bytes / EXACT_BYTES.max(volume_count * WORD_BYTES));
    let axis = (0..3).rev().max_by_key(|&axis| shape.sides()[axis]).unwrap_or(0);
    let side = shape.sides()[axis];
    let min_count = (shape.cell_count() as usize).div_ceil(max_cells);
    let mut cuts = (min_count..=side).map(|count| Cut { shape, axis, thickness: side.div_ceil(count) });
    cuts.find(|cut| cut.slab(0).len <= max_cells)
        .ok_or_else(|| create_limit_error("a cross-section of costs exceeds the binding limit"))
}

pub(super) fn count_batch(device: &Device, queries: &[Query], max_bytes: usize) -> usize {
    let first = &queries[0];
    let cut = cut_grid(device, first.grid().shape(), Variant::from_rules(get_rules(first)));
    let Some(cell_count) = cut.ok().filter(|cut| cut.count() == 1).map(|cut| cut.slab(0).len) else {
        return 0;
    };
    let queue_bytes =
        device.tuning.compute_queue_capacity(cell_count, 0).min(cell_count) * SLOT_WORDS * WORD_BYTES;
    let largest_buffer_bytes = (cell_count * EXACT_BYTES).max(queue_bytes).max(BYTES_PER_SEARCH);
    let max_count = (device.buffers.max_buffer_bytes.min(MAX_SET_CELLS * EXACT_BYTES) / largest_buffer_bytes)
        .min(max_bytes / (cell_count * BYTES_PER_CELL).max(queue_bytes));
    let is_alike = |query: &&Query| query.rules_id() == first.rules_id() && query.start_set().is_ok();
    queries.iter().take(max_count).take_while(is_alike).count()
}

impl Plan {
    pub fn new(device: &Device, queries: &[Query], rules: &Rules, growth: u32) -> Result<Self> {
        let grid = queries[0].grid();
        let shape = grid.shape();
        if count_words(grid) > get_words_per_buffer(device) {
            return Err(create_limit_error("costs need a grid whose bits fit one binding"));
        }
        let variant = Variant::from_rules(rules);
        let cut = cut_grid(device, shape, variant)?;
        let (scale, device_rules) = scale_rules(rules, cut, variant)?;
        let plan_search = |query: &Query| {
            // The host must see that a flood's zero-cost moves form no cycle of predecessors.
            let may_have_cycle = query.wants.flood && has_free_moves(grid, rules);
            let exports_directions = query.wants.directions || query.labels.is_some() || may_have_cycle;
            let max_key = (query.greatest_cost() * scale + 1.0).min(f32::MAX.into()) as f32;
            SearchPlan { max_key, exports_field: query.wants.field || exports_directions, exports_directions }
        };
        let searches: Vec<SearchPlan> = queries.iter().map(plan_search).collect();
        let exports_directions = searches.iter().any(|search| search.exports_directions);

        let max_bytes = device.buffers.max_buffer_bytes.min(MAX_SET_CELLS * EXACT_BYTES);
        let max_capacity = max_bytes / (queries.len() * SLOT_WORDS * WORD_BYTES);
        let compute_capacity = |cell_count: usize| device.tuning.compute_queue_capacity(cell_count, growth);
        let create_params = |buffer_set: usize| {
            let padded = cut.slab(buffer_set);
            let queue_capacity = compute_capacity(padded.len).min(padded.len).min(max_capacity);
            // Directions are exported in place of the queues.
            let direction_words = if exports_directions { padded.len.div_ceil(WORD_BYTES) } else { 0 };
            DispatchParams {
                geometry: Geometry {
                    corner: to_u32(padded.corner),
                    axis: cut.axis as u32,
                    sides: to_u32(padded.sides),
                    margin: padded.margin as u32,
                    level_stride: padded.strides[0] as u32,
                    row_stride: padded.strides[1] as u32,
                    queue_capacity: queue_capacity as u32,
                    partition_count: cut.count() as u32,
                },
                step: scheduler::Step { first_partition: buffer_set as u32, ..Default::default() },
                cell_stride: padded.len as u32,
                queue_stride: direction_words.max(queue_capacity * SLOT_WORDS) as u32,
                ..DispatchParams::default()
            }
        };
        let layout = RunLayout::new(queries.len(), cut.count());
        let cell_count = cut.slab(0).len;
        let max_messages = if layout.is_partitioned() { max_bytes / size_of::<HaloMessage>() } else { 1 };
        let halo_capacity = compute_capacity(cell_count / 4).min(max_messages);
        Ok(Self {
            layout,
            cut,
            scale,
            rules: device_rules,
            searches,
            params: (0..cut.count()).map(create_params).collect(),
            halo_capacity,
            can_grow: compute_capacity(cell_count) < cell_count.min(max_capacity)
                || halo_capacity < max_messages,
        })
    }

    pub fn count_own_cells(&self, buffer_set: usize) -> usize {
        self.cut.slab(buffer_set).sides.iter().product()
    }

    /// Returns the buffer set of `cell`, and the index of its exact cost there.
    pub fn locate_cell(&self, search: usize, cell: Cell) -> (usize, usize) {
        let buffer_set = self.cut.slab_of(cell);
        (
            buffer_set,
            search * self.params[buffer_set].cell_stride as usize + self.cut.slab(buffer_set).index(cell),
        )
    }

    /// Returns for each buffer set its sources, and its targets that are no source.
    pub fn list_endpoints(&self, queries: &[Query]) -> Result<Vec<Vec<HaloMessage>>> {
        let mut messages = vec![Vec::new(); self.params.len()];
        for (search, query) in queries.iter().enumerate() {
            let layout = query.grid().layout();
            let sources = query.start_set()?;
            let mut add_message = |cell: Cell, low: u32, high: u32| {
                let buffer_set = self.cut.slab_of(cell);
                let partition_index = self.layout.get_partition(search, buffer_set) as u32;
                memory::push(
                    &mut messages[buffer_set],
                    HaloMessage { partition_index, cell: to_u32(cell.coordinates()), low, high },
                )
            };
            for source in query.starts() {
                let flag = if query.exit_set().contains(layout.patch(source)) { 0 } else { NON_TARGET_BIT };
                add_message(source, Step::STAY.number() as u32 | flag, 0)?;
            }
            let mut targets = query.exits().filter(|&target| !sources.contains(layout.patch(target)));
            targets.try_for_each(|target| add_message(target, !NON_TARGET_BIT, u32::MAX))?;
        }
        Ok(messages)
    }
}

/// Returns the integer value of a cost of 1, and `rules` in that unit.
fn scale_rules(rules: &Rules, cut: Cut, variant: Variant) -> Result<(f64, kernels::Rules)> {
    let shape = cut.shape;
    let weights = rules.weight_summary(shape);
    // Between cells of weight 0, a move may cost no more than the last digits of the image. The certificate bounds
    // the relative error of even that move.
    let image = rules.image.as_ref().filter(|_| variant.image_parts > 0 && weights.least == 0.0);
    let finest_difference = image.map_or(f64::INFINITY, Image::finest_difference);
    let by_image = image.map_or(f64::INFINITY, |_| rules.contrast * finest_difference);
    let cheapest = rules.least_positive_cost(shape).min(by_image);
    let [min_scale, max_scale] = [MIN_CHEAPEST_MOVE, MAX_CHEAPEST_MOVE].map(|counted| counted / cheapest);
    let scale = rules.whole_scale(shape, min_scale, max_scale.min(MAX_TOTAL / rules.greatest_total(shape)));
    let per_weight = if rules.weights.is_some() { 0.5 } else { 1.0 };
    let mut lengths = [-1.0; 8];
    rules
        .steps(shape)
        .for_each(|step| lengths[step.axes()] = (rules.length(step.axes()) * scale * per_weight) as f32);
    let contrast = (rules.contrast * scale) as f32;
    let has_extreme_image =
        rules.image.as_ref().is_some_and(|image| image.range() > f32::MAX.into()) || !contrast.is_normal();
    // A GPU may flush subnormal floats to 0, and it adds two weights before it scales them.
    if weights.least_positive.min(finest_difference) < 1e-30
        || !((1.0 / scale) as f32).is_normal()
        || weights.sum > f64::from(f32::MAX / 2.0)
        || variant.image_parts > 0 && has_extreme_image
        || lengths.iter().any(|length| !length.is_normal())
    {
        return Err(create_limit_error(
            "the weights, the image or the spacing are too extreme for 32-bit floats",
        ));
    }

    let volume_len = cut.slab(0).len as u32;
    let first_image_value = if variant.is_weighted { volume_len } else { 0 };
    let first_remainder = first_image_value + volume_len;
    let (unit, shape) = ((1.0 / scale) as f32, to_u32(shape.sides()));
    Ok((scale, kernels::Rules { lengths, contrast, first_image_value, first_remainder, unit, shape }))
}
