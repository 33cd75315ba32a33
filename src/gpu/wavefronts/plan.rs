//! Where everything lies on the device during one run.

use super::kernels::{Geometry, HaloMessage, LabelLayout, Partition, TARGET_FLAG};
use super::labels::{Halo, PLANE_BYTES};
use super::word::split_into_words;
use crate::gpu::layout::RunLayout;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::grids::{count_words, get_words_per_buffer};
use crate::gpu::runtime::{Result, create_limit_error};
use crate::gpu::search::Resident;
use crate::{Grid, Query, memory};

/// A partition's cells are counted in 32 bits.
const MAX_PARTITION_WORDS: usize = 1 << 26;
/// A move across a level must stay within a signed 32-bit word index.
const MAX_LEVEL_WORDS: usize = 1 << 30;
/// The device memory of a word: its entry, its share of the queues, and two label bytes.
const BYTES_PER_WORD: usize = 12 + 2 * PLANE_BYTES;

/// What one buffer set must hold.
#[derive(Clone, Copy, Default)]
pub(super) struct BufferSizes {
    pub word_count: usize,
    /// The slots of the queues, and after them of the target masks.
    pub queue_slots: usize,
    pub target_slots: usize,
    pub max_queue_capacity: u32,
}

pub(super) struct Plan {
    pub layout: RunLayout,
    pub partition_bits: u32,
    pub entries_per_word: u32,
    /// The depth of the sources.
    pub source_depth: u32,
    /// For each partition.
    pub geometries: Vec<Geometry>,
    /// For each query.
    pub halos: Vec<Halo>,
    /// For each buffer set.
    pub sizes: Vec<BufferSizes>,
    /// The sources and the targets, sorted by partition.
    pub endpoints: Vec<HaloMessage>,
    pub halo_capacity: usize,
    pub can_grow: bool,
}

/// The labels are the largest buffers of a set.
fn get_max_set_words(device: &Device) -> usize {
    MAX_PARTITION_WORDS.min(device.buffers.max_buffer_bytes / PLANE_BYTES)
}

/// A grid that exceeds a buffer set is cut into the largest partitions that fit with their halos.
fn compute_partition_bits(device: &Device, grid: &Grid) -> u32 {
    let fits = |bits: &u32| {
        count_words(grid).min(1 << bits) + 2 * Halo::new(grid.layout(), 1 << bits).words
            <= get_max_set_words(device)
    };
    (1..=MAX_PARTITION_WORDS.ilog2()).rev().find(fits).unwrap_or(1)
}

pub(super) fn count_batch(device: &Device, queries: &[Query], max_bytes: usize) -> usize {
    let max_count = (device.buffers.max_buffer_bytes / size_of::<Partition>()).saturating_sub(1);
    let max_words = get_max_set_words(device).min(max_bytes / BYTES_PER_WORD);
    let mut word_count = 0;
    let fits = |query: &&Query| {
        word_count += count_words(query.grid());
        word_count <= max_words && query.start_set().is_ok() && !query.has_uneven_costs()
    };
    queries.iter().take(max_count).take_while(fits).count()
}

impl Plan {
    pub fn new(device: &Device, resident: &Resident, queries: &[Query], growth: u32) -> Result<Self> {
        let partition_bits = match queries {
            [query] => compute_partition_bits(device, query.grid()),
            _ => MAX_PARTITION_WORDS.ilog2(),
        };
        let layout =
            RunLayout::new(queries.len(), count_words(queries[0].grid()).div_ceil(1 << partition_bits));
        let mut plan = Self {
            layout,
            partition_bits,
            entries_per_word: 1,
            source_depth: resident.source_depth,
            geometries: Vec::new(),
            halos: Vec::new(),
            sizes: vec![BufferSizes::default(); layout.count_buffer_sets()],
            endpoints: Vec::new(),
            halo_capacity: 1,
            can_grow: false,
        };
        for query in queries {
            plan.add_search(device, query, resident.grids.get_first_word(query.grid()), growth)?;
        }
        for (partition, geometry) in plan.geometries.iter_mut().enumerate() {
            geometry.first_target_slot += plan.sizes[layout.get_buffer_set(partition)].queue_slots as u32;
            geometry.entries_per_word = plan.entries_per_word;
        }

        // A word is enqueued at most once per depth, so a queue with a slot for each cannot overflow.
        plan.can_grow = plan.geometries.iter().any(|geometry| geometry.queue_capacity < geometry.word_count);
        if layout.is_partitioned() {
            let max_capacity = device.buffers.max_buffer_bytes.min(1 << 30) / size_of::<HaloMessage>();
            plan.halo_capacity =
                device.tuning.compute_queue_capacity(1 << partition_bits, growth).min(max_capacity);
            plan.can_grow |= plan.halo_capacity < max_capacity;
        }
        Ok(plan)
    }

    fn add_search(
        &mut self,
        device: &Device,
        query: &Query,
        first_grid_word: usize,
        growth: u32,
    ) -> Result<()> {
        let grid = query.grid();
        let [level_stride, row_stride, _] = grid.layout().strides.map(|bricks| 2 * bricks);
        if level_stride > MAX_LEVEL_WORDS {
            return Err(create_limit_error("a level has more than 2^29 bricks of 4x4 cells"));
        }
        let mut sources = split_into_words(query.start_set()?).peekable();
        let mut targets = split_into_words(query.exit_set()).peekable();
        let source_parity = sources.peek().map_or(0, |source| source.word % 2);
        let halo = Halo::new(grid.layout(), 1 << self.partition_bits);
        self.halos.push(halo);

        for (sizes, first) in self.sizes.iter_mut().zip((0..).step_by(1 << self.partition_bits)) {
            let partition_index = self.geometries.len() as u32;
            let word_count = (count_words(grid) - first).min(1 << self.partition_bits);
            while let Some(source) = sources.next_if(|source| source.word < first + word_count) {
                self.entries_per_word =
                    self.entries_per_word.max(if source.word % 2 == source_parity { 1 } else { 2 });
                let word = (source.word - first) as u32;
                memory::push(
                    &mut self.endpoints,
                    HaloMessage { partition_index, word, cell_mask: source.cell_mask },
                )?;
            }
            let mut target_words = 0..0;
            while let Some(target) = targets.next_if(|target| target.word < first + word_count) {
                let word = (target.word - first) as u32;
                target_words = if target_words.is_empty() { word } else { target_words.start }..word + 1;
                let partition_index = partition_index | TARGET_FLAG;
                memory::push(
                    &mut self.endpoints,
                    HaloMessage { partition_index, word, cell_mask: target.cell_mask },
                )?;
            }
            let queue_capacity = device.tuning.compute_queue_capacity(word_count, growth).min(word_count);
            let target_word_count = if query.wants.flood { 0 } else { target_words.len() };
            self.geometries.push(Geometry {
                first_word: sizes.word_count as u32,
                first_label_word: (halo.words + sizes.word_count) as u32,
                first_grid_word: ((first_grid_word + first) % get_words_per_buffer(device)) as u32,
                word_count: word_count as u32,
                level_stride: level_stride as u32,
                row_stride: row_stride as u32,
                first_slot: sizes.queue_slots as u32,
                queue_capacity: queue_capacity as u32,
                first_target_word: target_words.start,
                target_word_count: target_word_count as u32,
                first_target_slot: sizes.target_slots as u32,
                source_parity: source_parity as u32,
                entries_per_word: 0,
            });
            sizes.word_count += word_count;
            sizes.queue_slots += 2 * queue_capacity;
            sizes.target_slots += target_word_count;
            sizes.max_queue_capacity = sizes.max_queue_capacity.max(queue_capacity as u32);
        }
        Ok(())
    }

    /// Returns the first depth that lies beyond the limit of `query`.
    pub fn get_end_depth(&self, query: &Query) -> u32 {
        query.last_minute().saturating_add(u64::from(self.source_depth) + 1).min(u32::MAX.into()) as u32
    }

    /// Returns the sources and targets that lie in `buffer_set`.
    pub fn get_endpoints(&self, buffer_set: usize) -> &[HaloMessage] {
        let partitions = self.layout.get_bound_partitions(buffer_set);
        let find = |partition: usize| {
            self.endpoints.partition_point(|endpoint| endpoint.get_partition() < partition)
        };
        &self.endpoints[find(partitions.start)..find(partitions.end)]
    }

    pub fn get_label_layout(&self, partition: usize) -> LabelLayout {
        let Geometry { first_label_word, word_count, .. } = self.geometries[partition];
        let halo = self.halos[self.layout.get_search(partition)];
        LabelLayout {
            first_word: first_label_word,
            word_count,
            halo_words: halo.words as u32,
            level_stride: halo.strides[0] as u32,
            row_stride: halo.strides[1] as u32,
        }
    }
}
