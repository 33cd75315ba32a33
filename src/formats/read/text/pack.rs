//! The reader's fast path: plain runs of `.` and `#`, and the line ends between them.
//!
//! It stops at anything else and leaves that to the character-by-character path, so it decides
//! nothing about what is accepted or how errors read.

use crate::Cell;
use crate::grid::brick::EDGE;
use crate::grid::builder::{GridBuilder, SLACK};

/// Bytes looked at in one go.
pub(super) const BLOCK: usize = SLACK * EDGE;

/// The text that a packer consumed.
#[derive(Debug, Default)]
pub(super) struct Packed {
    pub bytes: usize,
    pub line_ends: u64,
    /// The offset after the last line end.
    pub line_start: usize,
}

/// Packs as much of `text` into `grid` as is plain. The grid's next column must be a multiple of [`EDGE`].
pub(super) type Packer = fn(text: &[u8], grid: &mut GridBuilder) -> Packed;

/// The fastest packer that this processor runs.
pub(super) fn fastest() -> Packer {
    #[cfg(target_arch = "x86_64")]
    if let Some(packer) = super::avx2::packer() {
        return packer;
    }
    portable
}

/// Works on eight bytes at a time in ordinary registers.
pub(super) fn portable(text: &[u8], grid: &mut GridBuilder) -> Packed {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let gather = |low_bits: u64| (low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    let classify = |block: &[u8; BLOCK]| {
        let mut classes = Classes { open: 0, other: 0 };
        for (index, bytes) in block.as_chunks::<8>().0.iter().enumerate() {
            let bytes = u64::from_le_bytes(*bytes);
            // Bit 2 tells `.` from `#`; a byte that differs from the one so predicted is neither.
            let open = bytes >> 2 & ONES;
            let differs = bytes ^ (ONES * u64::from(b'#') + open * u64::from(b'.' - b'#'));
            let other = (((differs & (ONES * 0x7F)) + ONES * 0x7F) | differs) >> 7 & ONES;
            classes.open |= gather(open) << (8 * index);
            classes.other |= gather(other) << (8 * index);
        }
        classes
    };
    let deposit = |open: u32, bit: usize, bricks: &mut [u64; SLACK]| {
        for (index, cells) in bricks.iter_mut().enumerate() {
            *cells |= u64::from(open >> (EDGE * index) & 0xF) << bit;
        }
    };
    pack_with(text, grid, classify, deposit)
}

/// A bit for each byte of a block.
pub(super) struct Classes {
    /// Set for `.` and clear for `#`.
    pub open: u32,
    /// Set for every byte that is neither.
    pub other: u32,
}

/// The loop of every packer. `deposit` ORs each four bits of its first argument into one brick, from the given bit.
#[inline(always)]
pub(super) fn pack_with(
    text: &[u8],
    grid: &mut GridBuilder,
    classify: impl Fn(&[u8; BLOCK]) -> Classes,
    deposit: impl Fn(u32, usize, &mut [u64; SLACK]),
) -> Packed {
    let [levels, rows, columns] = grid.shape.sides();
    let layout = grid.layout;
    let bricks = &mut grid.bricks[..];
    let Cell { mut level, mut row, mut column } = grid.next;
    let mut packed = Packed::default();
    'text: loop {
        let (mut brick, bit) = layout.locate(Cell { level, row, column });
        while column < columns {
            let block = text.get(packed.bytes..).and_then(<[u8]>::first_chunk);
            let (Some(block), Some(target)) =
                (block, bricks.get_mut(brick..).and_then(<[u64]>::first_chunk_mut))
            else {
                break 'text;
            };
            let Classes { open, other } = classify(block);
            let count = (columns - column).min(BLOCK);
            let wanted = u32::MAX >> (BLOCK - count);
            if other & wanted != 0 {
                let plain = other.trailing_zeros() as usize;
                deposit(open & ((1 << plain) - 1), bit, target);
                packed.bytes += plain;
                column += plain;
                break 'text;
            }
            deposit(open & wanted, bit, target);
            packed.bytes += count;
            column += count;
            brick += SLACK;
        }
        column = 0;
        row += 1;
        if row == rows {
            row = 0;
            level += 1;
            if level == levels {
                break;
            }
        }
        loop {
            packed.bytes += match text[packed.bytes..] {
                [b'\n', ..] => 1,
                [b'\r', b'\n', ..] => 2,
                _ => break,
            };
            packed.line_ends += 1;
            packed.line_start = packed.bytes;
        }
    }
    grid.next = Cell { level, row, column };
    packed
}
