//! Moves to any of the 26 cells around one, and sets of them.

use std::fmt;

use crate::base::shape::Move;
use crate::{Cell, Shape};

/// A move to a cell that shares a face, an edge or a corner. It displays as its letters in the order
/// `UD`, `NS`, `WE`, such as `E` or `DSE`. Up, north and west lead toward 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step(u8);

/// Cells of the 3×3×3 block around one, each at the bit of the [number](Step::number) of the step to it.
pub(crate) type Block = u32;
pub(crate) const WHOLE_BLOCK: Block = (1 << 27) - 1;
/// For each axis, the cells of a block that lie before its centre, level with it, and after it.
pub(crate) const LAYERS: [[Block; 3]; 3] = [
    [0o000_000_777, 0o000_777_000, 0o777_000_000],
    [0o007_007_007, 0o070_070_070, 0o700_700_700],
    [0o111_111_111, 0o222_222_222, 0o444_444_444],
];
/// For each axis, the cells that are level with the centre, and the bits from there to their neighbours along it.
const MIDDLE_LAYERS: [(Block, u32); 3] = [(LAYERS[2][1], 1), (LAYERS[1][1], 3), (LAYERS[0][1], 9)];

/// By a step's number.
static OFFSETS: [[isize; 3]; 27] = {
    let mut offsets = [[0; 3]; 27];
    let mut number = 0;
    while number < 27 {
        offsets[number] = [number as isize / 9 - 1, number as isize / 3 % 3 - 1, number as isize % 3 - 1];
        number += 1;
    }
    offsets
};

impl Step {
    /// No move: the number of the block's centre.
    pub(crate) const STAY: Self = Self(13);

    /// The change in `[level, row, column]`, each -1, 0 or 1.
    #[inline]
    pub fn offsets(self) -> [isize; 3] {
        OFFSETS[self.number()]
    }

    /// All 26, in the C order of their offsets.
    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..27).map(Self).filter(|&step| step != Self::STAY)
    }

    /// `number` is below 27.
    pub(crate) const fn numbered(number: usize) -> Self {
        Self(number as u8)
    }

    pub(crate) fn by(offsets: [isize; 3]) -> Option<Self> {
        let is_near = offsets.iter().all(|offset| offset.abs() <= 1);
        is_near.then(|| Self(offsets.iter().fold(0, |number, offset| 3 * number + offset + 1) as u8))
    }

    /// The step that leads nearer to `to` on every axis on which that is possible.
    #[inline(always)]
    pub(crate) fn toward(from: Cell, to: Cell) -> Self {
        let digit = |from: usize, to: usize| u8::from(to >= from) + u8::from(to > from);
        Self(9 * digit(from.level, to.level) + 3 * digit(from.row, to.row) + digit(from.column, to.column))
    }

    /// Its part along these [axes](Self::axes).
    #[inline(always)]
    pub(crate) fn along(self, axes: usize) -> Self {
        static PARTS: [[Step; 8]; 27] = {
            let mut parts = [[Step::STAY; 8]; 27];
            let mut index = 0;
            while index < 27 * 8 {
                let ([level, row, column], axes) = (OFFSETS[index / 8], index as isize % 8);
                parts[index / 8][index % 8].0 =
                    (13 + 9 * level * (axes / 4) + 3 * row * (axes / 2 % 2) + column * (axes % 2)) as u8;
                index += 1;
            }
            parts
        };
        PARTS[self.number()][axes % 8]
    }

    /// Its place in the block, in C order.
    pub(crate) fn number(self) -> usize {
        self.0.into()
    }

    /// The axes along which it moves: 4 for levels, 2 for rows and 1 for columns.
    pub(crate) fn axes(self) -> usize {
        self.offsets().iter().fold(0, |axes, &offset| 2 * axes + usize::from(offset != 0))
    }

    pub(crate) fn opposite(self) -> Self {
        Self(26 - self.0)
    }

    /// The coordinates wrap around below 0, so that such a cell is in no shape.
    #[inline(always)]
    pub(crate) fn from(self, cell: Cell) -> Cell {
        let offsets = self.offsets();
        [0, 1, 2].map(|axis| cell.coordinates()[axis].wrapping_add_signed(offsets[axis])).into()
    }

    pub(crate) fn within(self, shape: Shape, cell: Cell) -> Option<Cell> {
        Some(self.from(cell)).filter(|&next| shape.contains(next))
    }

    pub(crate) fn letters(self) -> &'static str {
        static LETTERS: [[&str; 9]; 3] = [
            ["UNW", "UN", "UNE", "UW", "U", "UE", "USW", "US", "USE"],
            ["NW", "N", "NE", "W", "", "E", "SW", "S", "SE"],
            ["DNW", "DN", "DNE", "DW", "D", "DE", "DSW", "DS", "DSE"],
        ];
        LETTERS.as_flattened()[self.number()]
    }

    pub(crate) fn of(straight: Move) -> Self {
        Self([4, 22, 10, 16, 12, 14][straight as usize])
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.letters())
    }
}

/// By a step's number: how far it leads among cells that have these strides.
pub(crate) fn offsets(strides: [usize; 3]) -> [isize; 27] {
    std::array::from_fn(|number| {
        let by = Step::numbered(number).offsets();
        (0..3).map(|axis| by[axis] * strides[axis] as isize).sum()
    })
}

/// The cells to which the step from the centre is a clear leg: straight moves over open cells lead there within its box.
#[inline(always)]
pub(crate) fn in_sight(open: Block) -> Block {
    let mut reached = 1 << Step::STAY.0;
    for _ in 0..3 {
        let outward = |(middle_layer, shift): (Block, u32)| {
            (reached & middle_layer) << shift | (reached & middle_layer) >> shift
        };
        reached |= open & (outward(MIDDLE_LAYERS[0]) | outward(MIDDLE_LAYERS[1]) | outward(MIDDLE_LAYERS[2]));
    }
    reached
}

/// The cells to which the whole box from the centre is open.
#[inline(always)]
pub(crate) fn without_cut_corners(mut open: Block) -> Block {
    for (middle_layer, shift) in MIDDLE_LAYERS {
        let middle = open & middle_layer;
        open &= middle | middle << shift | middle >> shift;
    }
    open
}
