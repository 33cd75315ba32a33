//! Bricks: 4×4×4 cells in one `u64`, the cell `[level, row, column]` at bit `16·level + 4·row + column`.

use crate::{Cell, Shape};

/// Cells along each edge of a brick.
pub(crate) const EDGE: usize = 4;
/// For each axis, the bits between two neighbouring cells.
pub(crate) const SHIFT: [usize; 3] = [16, 4, 1];
/// For each axis, the cells whose coordinate is 0.
pub(crate) const FIRST_LAYER: [u64; 3] = [0xFFFF, 0x000F_000F_000F_000F, 0x1111_1111_1111_1111];

/// The cells whose coordinate on `axis` is `index`.
#[inline(always)]
pub(crate) const fn layer(axis: usize, index: usize) -> u64 {
    FIRST_LAYER[axis] << (SHIFT[axis] * index)
}

/// The cells whose coordinate on `axis` is below `bound`.
#[inline(always)]
pub(crate) fn layers_below(axis: usize, bound: usize) -> u64 {
    let one = layer(axis, 0);
    let two = layer(axis, 0) | layer(axis, 1);
    [0, one, two, two | layer(axis, 2), u64::MAX][bound.min(EDGE)]
}

/// The cells after one move along `axis`, less those that left the brick.
#[inline(always)]
pub(crate) const fn step_inside(cells: u64, axis: usize, ascending: bool) -> u64 {
    if ascending {
        (cells & !layer(axis, EDGE - 1)) << SHIFT[axis]
    } else {
        (cells & !layer(axis, 0)) >> SHIFT[axis]
    }
}

/// The cells of the next brick along `axis` that one move reaches.
#[inline(always)]
pub(crate) const fn step_across(cells: u64, axis: usize, ascending: bool) -> u64 {
    if ascending {
        (cells & layer(axis, EDGE - 1)) >> (SHIFT[axis] * (EDGE - 1))
    } else {
        (cells & layer(axis, 0)) << (SHIFT[axis] * (EDGE - 1))
    }
}

/// The cells of the same brick that any one move reaches.
#[inline(always)]
pub(crate) const fn spread_inside(cells: u64) -> u64 {
    step_inside(cells, 0, false)
        | step_inside(cells, 0, true)
        | step_inside(cells, 1, false)
        | step_inside(cells, 1, true)
        | step_inside(cells, 2, false)
        | step_inside(cells, 2, true)
}

/// For each bit and each step's number: the number of the step to the brick in which it ends, and the bit there.
/// Rows of 32 are quicker to index.
pub(crate) static STEPS_FROM_BIT: [[[u8; 2]; 32]; 64] = {
    let mut steps = [[[0; 2]; 32]; 64];
    let mut index = 0;
    while index < 64 * 27 * 3 {
        let (bit, number, axis) = (index / 81, index / 3 % 27, index % 3);
        let at = EDGE + bit / SHIFT[axis] % EDGE + number / [9, 3, 1][axis] % 3 - 1;
        steps[bit][number][0] += (at / EDGE * [9, 3, 1][axis]) as u8;
        steps[bit][number][1] += (at % EDGE * SHIFT[axis]) as u8;
        index += 1;
    }
    steps
};

/// The brick with its columns exchanged for its levels (axis 0) or its rows (axis 1).
#[inline]
pub(crate) fn transposed(cells: u64, axis: usize) -> u64 {
    let swap = |word: u64, mask: u64, distance: usize| {
        let differ = (word ^ word >> distance) & mask;
        word ^ differ ^ differ << distance
    };
    let distance = SHIFT[axis] - 1;
    let singles = (layer(axis, 0) | layer(axis, 2)) & (layer(2, 1) | layer(2, 3));
    let pairs = layers_below(axis, 2) & !layers_below(2, 2);
    swap(swap(cells, singles, distance), pairs, 2 * distance)
}

/// The cell at `bit` of the brick that begins at these coordinates.
#[inline(always)]
pub(crate) fn cell_of_bit([level, row, column]: [usize; 3], bit: usize) -> Cell {
    Cell::new(level + bit / SHIFT[0], row + bit / SHIFT[1] % EDGE, column + bit % EDGE)
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut cells: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (cells != 0).then(|| cells.trailing_zeros() as usize);
        cells &= cells.wrapping_sub(1);
        bit
    })
}

/// Some cells of one brick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Patch {
    pub brick: usize,
    pub cells: u64,
}

/// A patch's moves lead into its own brick and the six beside it.
pub(crate) const NEIGHBOUR_BRICKS: usize = 7;

impl Patch {
    /// Calls `visit` with the cells that one move reaches in each brick, whose number may lie outside
    /// the grid. The compiler would not unroll a loop over an array of them.
    #[inline(always)]
    pub fn for_each_neighbour(self, strides: [usize; 3], mut visit: impl FnMut(Self)) {
        let Self { brick, cells } = self;
        let across = |axis: usize, ascending: bool| Self {
            brick: if ascending { brick + strides[axis] } else { brick.wrapping_sub(strides[axis]) },
            cells: step_across(cells, axis, ascending),
        };
        visit(across(0, false));
        visit(across(1, false));
        visit(across(2, false));
        visit(Self { brick, cells: spread_inside(cells) });
        visit(across(2, true));
        visit(across(1, true));
        visit(across(0, true));
    }
}

#[inline(always)]
pub(crate) fn count_cells(patches: &[Patch]) -> u64 {
    patches.iter().map(|patch| u64::from(patch.cells.count_ones())).sum()
}

/// How the bricks of a grid are numbered: in C order, with at least one cell of rock after the
/// last row and the last column. A move off a side therefore wraps around into rock, and a move
/// off the top or bottom leaves the range of brick numbers, so searches need no coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// Bricks along each axis.
    pub counts: [usize; 3],
    /// For each axis, the difference between the numbers of neighbouring bricks.
    pub strides: [usize; 3],
}

impl Layout {
    pub fn of(shape: Shape) -> Self {
        let [levels, rows, columns] = shape.sides();
        let counts = [levels.div_ceil(EDGE), rows / EDGE + 1, columns / EDGE + 1];
        Self { counts, strides: [counts[1] * counts[2], counts[2], 1] }
    }

    pub fn brick_count(&self) -> usize {
        self.counts[0] * self.strides[0]
    }

    /// The greatest difference between the numbers of two neighbouring bricks.
    pub fn reach(&self) -> usize {
        let outer_axis = (0..2).find(|&axis| self.counts[axis] > 1).unwrap_or(2);
        self.strides[outer_axis]
    }

    /// A bound on the difference between the numbers of two bricks that are [`EDGE`] moves apart.
    pub fn diagonal_reach(&self) -> usize {
        self.reach() + self.strides[1] + 1
    }

    /// The number of the brick at these brick coordinates.
    #[inline(always)]
    pub fn brick_at(&self, at: [usize; 3]) -> usize {
        at[0] * self.strides[0] + at[1] * self.strides[1] + at[2]
    }

    /// The cell's brick and its bit there.
    #[inline(always)]
    pub fn locate(&self, cell: Cell) -> (usize, usize) {
        let at = cell.coordinates();
        let bit = at[0] % EDGE * SHIFT[0] + at[1] % EDGE * SHIFT[1] + at[2] % EDGE;
        (self.brick_at(at.map(|it| it / EDGE)), bit)
    }

    pub fn patch(&self, cell: Cell) -> Patch {
        let (brick, bit) = self.locate(cell);
        Patch { brick, cells: 1 << bit }
    }

    /// The inverse of [`Self::locate`].
    #[inline]
    pub fn cell(&self, brick: usize, bit: usize) -> Cell {
        let (level, in_level) = (brick / self.strides[0], brick % self.strides[0]);
        let (row, column) = (in_level / self.strides[1], in_level % self.strides[1]);
        cell_of_bit([EDGE * level, EDGE * row, EDGE * column], bit)
    }

    /// The cell at the patch's lowest bit.
    pub fn first_cell(&self, patch: Patch) -> Cell {
        self.cell(patch.brick, patch.cells.trailing_zeros() as usize)
    }
}
