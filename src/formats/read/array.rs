//! An array in memory, with any strides.

use super::mask::{Mask, Openness};
use super::values::{ImageValues, Values};
use super::volume::{BLOCK, Order, Sink};
use crate::{Error, Grid, Image, Labels, Shape, ValueType, Weights};

/// A view of values that lie in memory as NumPy's do. They are read in the order in which they lie, without a copy.
///
/// ```
/// use dungeon_bfs::{Array, Cell, Shape};
///
/// // Two rows of three bytes, in Fortran order.
/// let array = Array::new(&[1, 0, 0, 0, 7, 1], "uint8".parse()?, Shape::new(1, 2, 3)?, [0, 1, 2])?;
/// assert!(array.to_grid()?.is_open(Cell::new(0, 0, 2)));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a> {
    bytes: &'a [u8],
    value_type: ValueType,
    shape: Shape,
    strides: [isize; 3],
    /// Where the value of cell 0,0,0 lies.
    origin: usize,
}

impl<'a> Array<'a> {
    /// `strides` are the bytes from one level, row and column to the next, and may be 0 or negative.
    /// `bytes` begins with the value that lies first in memory.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a value would lie beyond the bytes.
    pub fn new(
        bytes: &'a [u8],
        value_type: ValueType,
        shape: Shape,
        strides: [isize; 3],
    ) -> Result<Self, Error> {
        let spans =
            [0, 1, 2].map(|axis| (shape.sides()[axis] - 1).saturating_mul(strides[axis].unsigned_abs()));
        if spans.into_iter().fold(value_type.bytes, usize::saturating_add) > bytes.len() {
            return Err(Error::Invalid(format!(
                "a {shape} array with the strides {strides:?} does not fit {} bytes",
                bytes.len()
            )));
        }
        let origin = (0..3).filter(|&axis| strides[axis] < 0).map(|axis| spans[axis]).sum();
        Ok(Self { bytes, value_type, shape, strides, origin })
    }

    /// The grid that is open where the value is neither 0 nor NaN.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn to_grid(&self) -> Result<Grid, Error> {
        self.hand_to(Mask::new(Openness::NotZero))?.finish(None)
    }

    /// The values as weights. One that is negative or too great is refused by
    /// [`Query::with_costs`](crate::Query::with_costs), unless it lies in rock.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn to_weights(&self) -> Result<Weights, Error> {
        self.hand_to(Values::certain())?.into_weights(None)
    }

    /// The values as an image.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn to_image(&self) -> Result<Image, Error> {
        self.hand_to(ImageValues::certain())?.into_image(None)
    }

    /// The values as labels, with 0 for NaN.
    ///
    /// # Errors
    /// [`Error::Invalid`] with the cell of a value that is no 32-bit integer, or [`Error::OutOfMemory`].
    pub fn to_labels(&self) -> Result<Labels, Error> {
        self.hand_to(Values::certain())?.into_labels(None)
    }

    fn hand_to<S: Sink>(&self, mut sink: S) -> Result<S, Error> {
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs()));
        let order = Order::new(self.shape, axes);
        sink.begin(order)?;
        let [outer, middle, inner] = order.axes.map(|axis| self.shape.sides()[axis]);
        let strides = order.axes.map(|axis| self.strides[axis]);
        let size = self.value_type.bytes;
        // Short lines and scattered values are gathered first.
        let mut block = Vec::new();
        for (i, j) in (0..outer).flat_map(|i| (0..middle).map(move |j| (i, j))) {
            let first = self.origin.wrapping_add_signed(i as isize * strides[0] + j as isize * strides[1]);
            for done in (0..inner).step_by(BLOCK) {
                let count = BLOCK.min(inner - done);
                let first = first.wrapping_add_signed(done as isize * strides[2]);
                match size {
                    _ if strides[2] == size as isize => {
                        block.extend_from_slice(&self.bytes[first..][..count * size])
                    }
                    1 => self.gather::<1>(first, strides[2], count, &mut block),
                    2 => self.gather::<2>(first, strides[2], count, &mut block),
                    4 => self.gather::<4>(first, strides[2], count, &mut block),
                    _ => self.gather::<8>(first, strides[2], count, &mut block),
                }
                if block.len() >= BLOCK {
                    sink.extend(self.value_type, &block)?;
                    block.clear();
                }
            }
        }
        sink.extend(self.value_type, &block)?;
        Ok(sink)
    }

    fn gather<const SIZE: usize>(&self, first: usize, stride: isize, count: usize, block: &mut Vec<u8>) {
        let before = block.len();
        block.resize(before + count * SIZE, 0);
        for (index, value) in block[before..].as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
            value.copy_from_slice(&self.bytes[first.wrapping_add_signed(index as isize * stride)..][..SIZE]);
        }
    }
}

impl std::fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({})", self.shape)
    }
}
