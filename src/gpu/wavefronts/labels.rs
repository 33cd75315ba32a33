//! The depth labels on the host's side. `shaders/wavefronts/common.wgsl` describes its bit planes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u32x8, u64x4};

use super::word::ODD_SQUARES;
use crate::gpu::runtime::WORD_BYTES;
use crate::grid::brick::Layout;

pub(super) const MAX_LABEL_BYTES: usize = 4;
/// A word's planes in each buffer, and their bytes.
pub(super) const PLANES: usize = 8;
pub(super) const PLANE_BYTES: usize = PLANES * WORD_BYTES;
/// The stride of an axis along which there is no neighbouring brick. It leads out of every buffer.
const OUT_OF_BOUNDS_STRIDE: usize = 1 << 30;

/// Returns the first depth whose label does not fit `label_bytes`.
pub(super) fn get_pause_depth(label_bytes: usize) -> u32 {
    ((1_u64 << (8 * label_bytes)) - 1) as u32
}

/// Space around a partition's labels for its neighbours', so that the certificate and the backtrace bind only one.
///
/// Where a partition is smaller than a level, the words above it are not adjacent to its own. In the halo they are:
/// the stride there is just long enough not to overlap the partition or the words beside it.
#[derive(Clone, Copy)]
pub(super) struct Halo {
    /// Between neighbouring words along each axis, in the grid and in a partition's labels.
    in_grid: [usize; 3],
    pub strides: [usize; 3],
    /// On each side.
    pub words: usize,
}

impl Halo {
    pub fn new(layout: &Layout, partition_words: usize) -> Self {
        let in_grid = layout.strides.map(|bricks| 2 * bricks);
        let mut strides = [OUT_OF_BOUNDS_STRIDE; 3];
        let mut inner = 0;
        for axis in (0..3).rev().filter(|&axis| axis == 2 || layout.counts[axis] > 1) {
            strides[axis] = in_grid[axis].min(partition_words + inner);
            inner = strides[axis];
        }
        let is_whole = partition_words >= 2 * layout.brick_count();
        Self { in_grid, strides, words: if is_whole { 0 } else { inner } }
    }

    /// Returns the ranges of the grid's words that the halo of `partition` holds, each with its offset from the halo's first word.
    /// They may reach beyond the grid.
    pub fn list_windows(self, partition: Range<usize>) -> impl Iterator<Item = (Range<isize>, usize)> {
        let axes =
            self.in_grid.into_iter().zip(self.strides).filter(move |&(_, stride)| stride <= self.words);
        axes.flat_map(move |(in_grid, stride)| {
            let words = partition.len().min(stride);
            let before = partition.start as isize - in_grid as isize;
            let after = (partition.end + in_grid - words) as isize;
            [
                (before..before + words as isize, self.words - stride),
                (after..after + words as isize, self.words + partition.len() + stride - words),
            ]
        })
    }
}

/// Returns the least label among the reached cells of `cell_mask`, and the cells that have it. `planes` are those of
/// their word, the lowest first.
pub(super) fn find_min_label(planes: &[u32], cell_mask: u32) -> Option<(u32, u32)> {
    let reached = cell_mask & planes.iter().fold(0, |reached, plane| reached | plane);
    let refine = |(label, cells): (u32, u32), plane: &u32| match cells & !plane {
        0 => (2 * label + 1, cells),
        without_bit => (2 * label, without_bit),
    };
    (reached != 0).then(|| planes.iter().rev().fold((0, reached), refine))
}

/// Turns the planes of some bricks into a byte for each of their cells, of which a brick has `brick_cells`.
pub(super) fn transpose_planes(planes: &[u8], bytes: &mut [u8], brick_cells: usize) {
    let bricks = planes.as_chunks::<{ 2 * PLANE_BYTES }>().0.iter().zip(bytes.chunks_mut(brick_cells));
    dispatch!(Level::new(), simd => {
        for (planes, bytes) in bricks {
            let levels = transpose_brick(simd, bytemuck::pod_read_unaligned(planes));
            bytes.as_chunks_mut().0.iter_mut().zip(levels).for_each(|(bytes, level)| *bytes = level);
        }
    });
}

/// Returns the bytes of each level, from the planes of the brick's two words.
#[inline(always)]
fn transpose_brick<S: Simd>(simd: S, [even, odd]: [[u32; PLANES]; 2]) -> [[u8; 16]; 4] {
    let even = u32x8::simd_from(simd, even);
    let odd = u32x8::simd_from(simd, odd);
    let exchanged = (even ^ odd) & ODD_SQUARES;
    let [level_0, level_2] = transpose_word(simd, even ^ exchanged);
    let [level_1, level_3] = transpose_word(simd, odd ^ exchanged);
    [level_0, level_1, level_2, level_3]
}

/// Byte `i` of the result has bit `i` of every plane.
#[inline(always)]
fn transpose_word<S: Simd>(simd: S, planes: u32x8<S>) -> [[u8; 16]; 2] {
    // Each 64-bit lane gets the same eight cells of all planes, as a matrix of 8×8 bits.
    let order: [u8; 32] = std::array::from_fn(|at| (at % 8 * 4 + at / 8) as u8);
    let mut matrices: u64x4<S> =
        planes.bitcast::<u8x32<S>>().swizzle_dyn(u8x32::simd_from(simd, order)).bitcast();
    // Three swaps transpose it.
    for (distance, mask) in [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0xF0F0_F0F0)] {
        let differ = (matrices ^ (matrices >> distance)) & u64x4::splat(simd, mask);
        matrices ^= differ ^ (differ << distance);
    }
    bytemuck::cast(*matrices)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::wavefronts::word::WordPatch;
    use crate::grid::brick::Patch;

    #[test]
    fn every_bit_of_every_plane_goes_to_its_cell() {
        for (cell, plane) in (0..64).flat_map(|cell| (0..PLANES).map(move |plane| (cell, plane))) {
            let mut planes = [[0; PLANES]; 2];
            WordPatch::split(Patch { brick: 0, cells: 1 << cell })
                .for_each(|it| planes[it.word][plane] = it.cell_mask);
            let mut bytes = [0; 64];
            transpose_planes(bytemuck::bytes_of(&planes), &mut bytes, 64);
            assert_eq!(bytes, std::array::from_fn(|at| u8::from(at == cell) << plane));
        }
    }
}
