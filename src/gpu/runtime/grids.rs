//! The grids of the last run, which stay on the device for the next.

use std::collections::HashMap;

use super::device::Device;
use super::{Result, WORD_BYTES, transfer};
use crate::grid::GridId;
use crate::{Grid, Query};

pub(crate) fn count_words(grid: &Grid) -> usize {
    2 * grid.bricks().len()
}

/// Returns the words in each buffer of a large grid: a power of two, so that no partition spans two buffers.
pub(crate) fn get_words_per_buffer(device: &Device) -> usize {
    1 << (device.buffers.max_buffer_bytes / WORD_BYTES).ilog2().min(28)
}

/// The bricks of some grids, one grid after the other.
#[derive(Default)]
pub(crate) struct Grids {
    first_words: HashMap<GridId, usize>,
    pub buffers: Vec<wgpu::Buffer>,
}

impl Grids {
    /// Makes these the grids of `queries`, unless they are already. Several grids must fit one buffer together.
    pub fn upload(&mut self, device: &mut Device, queries: &[Query]) -> Result<()> {
        let mut first_words = HashMap::new();
        let mut grids = Vec::new();
        let mut word_count = 0;
        for grid in queries.iter().map(Query::grid) {
            first_words.entry(grid.id()).or_insert_with(|| {
                grids.push(grid);
                word_count += count_words(grid);
                word_count - count_words(grid)
            });
        }
        if first_words == self.first_words {
            return Ok(());
        }
        *self = Self::default();
        let buffer_words = get_words_per_buffer(device);
        for first in (0..word_count).step_by(buffer_words) {
            let bytes = buffer_words.min(word_count - first) * WORD_BYTES;
            self.buffers.push(device.buffers.create_persistent("grid", bytes)?);
        }
        for grid in &grids {
            let parts = bytemuck::cast_slice(grid.bricks()).chunks(buffer_words * WORD_BYTES);
            for (buffer, bytes) in self.buffers.iter().zip(parts) {
                transfer::upload_bytes(device, buffer, first_words[&grid.id()] * WORD_BYTES, bytes)?;
            }
        }
        self.first_words = first_words;
        device.stats.uploads += grids.len() as u64;
        Ok(())
    }

    pub fn get_first_word(&self, grid: &Grid) -> usize {
        self.first_words[&grid.id()]
    }
}
