//! Conversion between the host's bricks and the kernels' words, each of which holds one parity of a brick.

use crate::Cell;
use crate::grid::brick::{Layout, Patch};
use crate::grid::cell_set::CellSet;

/// The bits whose row plus column is odd.
pub(super) const ODD_SQUARES: u32 = 0x5A5A_5A5A;

/// Some cells of one word. Words are indexed through the whole grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WordPatch {
    pub word: usize,
    pub cell_mask: u32,
}

impl WordPatch {
    /// Returns the one or two words that hold the patch's cells.
    pub fn split(patch: Patch) -> impl Iterator<Item = Self> {
        let level = |index: u32| (patch.cells >> (16 * index)) as u32 & 0xFFFF;
        let even = level(0) | level(2) << 16;
        let odd = level(1) | level(3) << 16;
        let masks = [even & !ODD_SQUARES | odd & ODD_SQUARES, even & ODD_SQUARES | odd & !ODD_SQUARES];
        (0..2)
            .map(move |parity| Self { word: 2 * patch.brick + parity, cell_mask: masks[parity] })
            .filter(|word| word.cell_mask != 0)
    }

    /// Returns the cell at the lowest bit.
    pub fn get_first_cell(self, layout: &Layout) -> Cell {
        let bit = self.cell_mask.trailing_zeros() as usize;
        let level = bit / 16 * 2 + (self.word + (ODD_SQUARES as usize >> bit)) % 2;
        layout.cell(self.word / 2, 16 * level + bit % 16)
    }
}

/// Returns them in the order of their indices.
pub(super) fn split_into_words(set: &CellSet) -> impl Iterator<Item = WordPatch> {
    set.patches().iter().flat_map(|&patch| WordPatch::split(patch))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn every_cell_has_one_bit_of_one_word() {
        let shape = Shape::new(9, 6, 11).unwrap();
        let layout = Layout::of(shape);
        for cell in shape.cells() {
            let [word] = WordPatch::split(layout.patch(cell)).collect::<Vec<_>>()[..] else {
                panic!("{cell}")
            };
            assert_eq!(
                (word.word % 2, word.get_first_cell(&layout)),
                (cell.coordinates().iter().sum::<usize>() % 2, cell)
            );
        }
    }
}
