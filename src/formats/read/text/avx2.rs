//! The packer in AVX2. Its safe twin is [`pack::portable`], which the tests hold it against;
//! `docs/performance.md` has the gain.

#![expect(unsafe_code, reason = "calling AVX2 code from code built for any x86-64 needs it")]

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_or_si256, _mm256_set1_epi8,
    _mm256_set1_epi64x, _mm256_setr_epi64x, _mm256_sllv_epi64, _mm256_srlv_epi64,
};

use bytemuck::cast;

use super::pack::{self, BLOCK, Classes, Packed, Packer};
use crate::grid::builder::{GridBuilder, SLACK};

/// The packer, if this processor runs it.
pub(super) fn packer() -> Option<Packer> {
    // SAFETY: the closure is handed out only if the features that `pack_avx2` needs are present.
    let packer: Packer = |text, grid| unsafe { pack_avx2(text, grid) };
    (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")).then_some(packer)
}

#[target_feature(enable = "avx2,bmi2")]
fn pack_avx2(text: &[u8], grid: &mut GridBuilder) -> Packed {
    let classify = |block: &[u8; BLOCK]| {
        let bytes: __m256i = cast(*block);
        let equal =
            |byte: u8| _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte as i8))) as u32;
        let open = equal(b'.');
        Classes { open, other: !(open | equal(b'#')) }
    };
    let deposit = |open: u32, bit: usize, bricks: &mut [u64; SLACK]| {
        let open = _mm256_set1_epi64x(open.into());
        let bit = _mm256_set1_epi64x(bit as i64);
        let offsets = [_mm256_setr_epi64x(0, 4, 8, 12), _mm256_setr_epi64x(16, 20, 24, 28)];
        for (four, offsets) in bricks.as_chunks_mut::<4>().0.iter_mut().zip(offsets) {
            let nibbles = _mm256_and_si256(_mm256_srlv_epi64(open, offsets), _mm256_set1_epi64x(0xF));
            *four = cast(_mm256_or_si256(cast(*four), _mm256_sllv_epi64(nibbles, bit)));
        }
    };
    pack::pack_with(text, grid, classify, deposit)
}
