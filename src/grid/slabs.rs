//! A grid cut across one axis, so that threads or buffers can each hold a part with a value for every cell.

use std::ops::Range;

use crate::memory::{self, ZeroedVec};
use crate::{Cell, Error, Shape};

/// How a grid is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cut {
    pub shape: Shape,
    pub axis: usize,
    /// Of each slab but the last.
    pub thickness: usize,
}

impl Cut {
    pub fn count(self) -> usize {
        self.shape.sides()[self.axis].div_ceil(self.thickness)
    }

    pub fn slab_of(self, cell: Cell) -> usize {
        cell.coordinates()[self.axis] / self.thickness
    }

    pub fn slab(self, number: usize) -> Padded {
        let mut corner = [0; 3];
        let mut sides = self.shape.sides();
        corner[self.axis] = number * self.thickness;
        sides[self.axis] = self.thickness.min(sides[self.axis] - corner[self.axis]);
        let borders = [0, 1, 2].map(|axis| usize::from(axis == 2 || self.shape.sides()[axis] > 1));
        let [levels, rows, columns] = [0, 1, 2].map(|axis| sides[axis] + 2 * borders[axis]);
        let strides = [rows * columns * borders[0], columns * borders[1], 1];
        let margin = strides.iter().sum::<usize>() + 1;
        Padded { corner, sides, borders, strides, margin, len: levels * rows * columns + 2 * margin }
    }
}

/// How a slab's cells are numbered while it is searched: in C order, with a border of one cell around them.
/// There is also a margin before and after all, so that even a border's neighbours have numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Padded {
    /// The first of the slab's own cells, and how many it has along each axis.
    pub corner: [usize; 3],
    pub sides: [usize; 3],
    /// 0 for levels or rows of which the grid has only one. Their stride is 0 as well.
    pub borders: [usize; 3],
    pub strides: [usize; 3],
    pub margin: usize,
    pub len: usize,
}

impl Padded {
    /// The cell may lie in the border.
    #[inline]
    pub fn index(&self, cell: Cell) -> usize {
        let at = cell.coordinates();
        let along = |axis: usize| (at[axis] + self.borders[axis] - self.corner[axis]) * self.strides[axis];
        self.margin + along(0) + along(1) + along(2)
    }

    /// The inverse of [`Self::index`].
    #[inline(always)]
    pub fn cell(&self, index: usize) -> Cell {
        let [level_stride, row_stride] = [self.strides[0] as u32, self.strides[1] as u32];
        let in_slab = (index - self.margin) as u32;
        let level = in_slab.checked_div(level_stride).unwrap_or(0);
        let in_level = in_slab - level * level_stride;
        let row = in_level.checked_div(row_stride).unwrap_or(0);
        let in_grid =
            |axis: usize, at: u32| (at as usize + self.corner[axis]).wrapping_sub(self.borders[axis]);
        Cell::new(in_grid(0, level), in_grid(1, row), in_grid(2, in_level - row * row_stride))
    }

    /// The coordinates of the slab's cells, and of those in its border that lie in the grid.
    pub fn with_border(&self, shape: Shape) -> [Range<usize>; 3] {
        [0, 1, 2].map(|axis| {
            self.corner[axis].saturating_sub(1)
                ..shape.sides()[axis].min(self.corner[axis] + self.sides[axis] + 1)
        })
    }

    /// The number of the first cell of each of the slab's own rows.
    pub fn row_starts(&self) -> impl Iterator<Item = usize> {
        let first = self.index(self.corner.into());
        let levels = (0..self.sides[0]).map(move |level| first + level * self.strides[0]);
        levels.flat_map(move |level| (0..self.sides[1]).map(move |row| level + row * self.strides[1]))
    }

    /// The slab's own values without the border, each as `convert` makes it.
    pub fn unpadded<A: Copy, B: bytemuck::Pod>(
        &self,
        values: &[A],
        convert: impl Fn(A) -> B,
    ) -> Result<ZeroedVec<B>, Error> {
        let [levels, rows, columns] = self.sides;
        let mut plain = ZeroedVec::zeroed(levels * rows * columns)?;
        for (row, first) in plain.chunks_mut(columns).zip(self.row_starts()) {
            row.iter_mut().zip(&values[first..]).for_each(|(plain, &value)| *plain = convert(value));
        }
        Ok(plain)
    }
}

/// A value for each cell, slab by slab.
pub(crate) struct Slabs<T> {
    pub cut: Cut,
    /// Each in C order, or `None` if all its values are `blank`.
    pub slabs: Vec<Option<ZeroedVec<T>>>,
    pub blank: T,
}

impl<T: bytemuck::Pod> Slabs<T> {
    #[inline]
    pub fn get(&self, cell: Cell) -> T {
        let (values, index) = self.locate(cell);
        values.map_or(self.blank, |values| values[index])
    }

    /// The values of the cell's slab, and its index there.
    #[inline]
    fn locate(&self, cell: Cell) -> (Option<&[T]>, usize) {
        let Cut { shape, axis, thickness } = self.cut;
        let number = self.cut.slab_of(cell);
        let mut at = cell.coordinates();
        let mut sides = shape.sides();
        at[axis] -= number * thickness;
        sides[axis] = thickness.min(sides[axis] - number * thickness);
        (self.slabs[number].as_deref(), (at[0] * sides[1] + at[1]) * sides[2] + at[2])
    }

    /// Fills `row` with the values of a whole row of the grid.
    pub fn copy_row(&self, level: usize, row_number: usize, row: &mut [T]) {
        let length = if self.cut.axis == 2 { self.cut.thickness } else { row.len() };
        for (column, part) in (0..).step_by(length).zip(row.chunks_mut(length)) {
            match self.locate(Cell::new(level, row_number, column)) {
                (Some(values), first) => part.copy_from_slice(&values[first..][..part.len()]),
                (None, _) => part.fill(self.blank),
            }
        }
    }

    /// Calls `visit` with all values in C order, in runs.
    pub fn for_each_run(&self, mut visit: impl FnMut(&[T]) -> Result<(), Error>) -> Result<(), Error> {
        let sides = self.cut.shape.sides();
        let run_lengths: Vec<usize> = (0..self.slabs.len())
            .map(|number| self.cut.slab(number).sides[self.cut.axis..].iter().product())
            .collect();
        let blanks = memory::filled(run_lengths[0].min(1 << 14), self.blank)?;
        for run in 0..sides[..self.cut.axis].iter().product() {
            for (slab, &length) in self.slabs.iter().zip(&run_lengths) {
                match slab {
                    Some(values) => visit(&values[run * length..][..length])?,
                    None => (0..length)
                        .step_by(blanks.len())
                        .try_for_each(|done| visit(&blanks[..blanks.len().min(length - done)]))?,
                }
            }
        }
        Ok(())
    }
}

impl<T> std::fmt::Debug for Slabs<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Slabs({:?})", self.cut)
    }
}
