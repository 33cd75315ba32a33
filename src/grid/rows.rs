//! A value for each cell, as it is read out in C order.

use crate::{Cell, Error, Shape};

pub(crate) trait Rows {
    type Sample: Copy + PartialEq;

    fn shape(&self) -> Shape;

    /// Calls `visit` with all values in C order, in runs of any length.
    fn for_each_row(&self, visit: impl FnMut(&[Self::Sample]) -> Result<(), Error>) -> Result<(), Error>;
}

/// A shape with its values in C order.
impl<T: Copy + PartialEq> Rows for (Shape, &[T]) {
    type Sample = T;

    fn shape(&self) -> Shape {
        self.0
    }

    fn for_each_row(&self, visit: impl FnMut(&[T]) -> Result<(), Error>) -> Result<(), Error> {
        self.1.chunks(self.0.sides()[2]).try_for_each(visit)
    }
}

/// The first cell in C order that has this value.
pub(crate) fn first_cell_with<R: Rows>(rows: &R, value: R::Sample) -> Result<Option<Cell>, Error> {
    let mut before = 0;
    let mut found = None;
    rows.for_each_row(|row| {
        if found.is_none() && row.iter().fold(false, |is_any, &sample| is_any | (sample == value)) {
            found = row.iter().position(|&sample| sample == value).map(|index| before + index);
        }
        before += row.len();
        Ok(())
    })?;
    Ok(found.map(|index| rows.shape().cell_at(index)))
}
