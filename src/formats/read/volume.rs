//! What stands between the formats and the things that are made of a volume's values.

use std::io::Read;

use crate::{Cell, Error, Shape, ValueType};

/// Values that are looked at in one go: few enough to stay in a core's cache.
pub(super) const BLOCK: usize = 1 << 14;

/// The order in which a volume's values arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Order {
    pub shape: Shape,
    /// From the axis that changes slowest to the one that changes fastest.
    pub axes: [usize; 3],
}

impl Order {
    pub fn c(shape: Shape) -> Self {
        Self { shape, axes: [0, 1, 2] }
    }

    /// Axes of length 1 are put first, where they cost nothing.
    pub fn new(shape: Shape, mut axes: [usize; 3]) -> Self {
        if axes.iter().filter(|&&axis| shape.sides()[axis] > 1).is_sorted() {
            return Self::c(shape);
        }
        axes.sort_by_key(|&axis| shape.sides()[axis] > 1);
        Self { shape, axes }
    }

    /// The shape in whose C order the values arrive.
    pub fn stored_shape(self) -> Shape {
        self.shape.permuted(self.axes)
    }

    /// The cell whose value comes after `count` others.
    pub fn cell(self, mut count: usize) -> Cell {
        let mut at = [0; 3];
        for axis in self.axes.into_iter().rev() {
            at[axis] = count % self.shape.sides()[axis];
            count /= self.shape.sides()[axis];
        }
        at.into()
    }
}

/// What a volume is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Grid,
    Weights,
    /// An image, labels or a mask, which take the stored values as they are.
    Values,
}

/// Takes a volume's values as they are read. A cell that has no data is NaN.
pub(super) trait Sink {
    /// Comes once, before any value.
    fn begin(&mut self, order: Order) -> Result<(), Error>;

    /// Takes the next values. The volume must have room for them.
    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error>;
}

/// A closure takes values whose order has been passed on already, or does not matter.
impl<F: FnMut(ValueType, &[u8]) -> Result<(), Error>> Sink for F {
    fn begin(&mut self, _: Order) -> Result<(), Error> {
        Ok(())
    }

    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
        self(value_type, stored)
    }
}

/// Hands `count` values from `input` on. Returns the bytes that the input had of them.
pub(super) fn copy_values(
    input: impl Read,
    value_type: ValueType,
    count: u64,
    sink: &mut dyn Sink,
) -> Result<u64, Error> {
    let mut input = input.take(count * value_type.bytes as u64);
    let mut block = Vec::new();
    let mut bytes = 0;
    while input.by_ref().take((BLOCK * value_type.bytes) as u64).read_to_end(&mut block)? > 0 {
        sink.extend(value_type, &block)?;
        bytes += block.len() as u64;
        block.clear();
    }
    Ok(bytes)
}
