//! Keeps a volume's values themselves, as weights, an image or labels.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::value_type::{NumberKind, Value, with_values};
use super::volume::{BLOCK, Order, Sink};
use crate::memory::{self, ZeroedVec};
use crate::{Error, Image, Labels, Shape, ValueType, VoxelSize, Weights};

/// Memory for all values is taken once one in this many has arrived, so a header's claim alone takes none.
const CLAIM_PER_ARRIVAL: usize = 64;

/// A type that values are kept as.
pub(super) trait Kept: Pod + Default {
    fn of(value: f64) -> Self;

    /// The place of the first value that cannot be kept, and the cause.
    fn first_refused(_values: &[f64]) -> Option<(usize, String)> {
        None
    }
}

impl Kept for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Weights::kept(value)
    }
}

impl Kept for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

impl Kept for i32 {
    /// NaN becomes 0, which is no label.
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as i32
    }

    fn first_refused(values: &[f64]) -> Option<(usize, String)> {
        let index = values.iter().position(|&value| f64::from(value as i32) != value && !value.is_nan())?;
        let value = values[index];
        let cause = format!("holds {value}, but a label is a whole number from {} to {}", i32::MIN, i32::MAX);
        Some((index, cause))
    }
}

#[derive(Default)]
pub(super) struct Values<T> {
    order: Option<Order>,
    /// Whether all values are known to come, as an array's do.
    is_certain: bool,
    /// In C order, or empty while too few have arrived.
    values: ZeroedVec<T>,
    placed: usize,
    /// Those that have arrived but are not placed yet.
    waiting: Vec<T>,
    reals: Vec<f64>,
}

impl<T: Kept> Values<T> {
    pub fn certain() -> Self {
        Self { is_certain: true, ..Self::default() }
    }

    fn place_waiting(&mut self, order: Order) {
        let [_, rows, columns] = order.shape.sides();
        let [_, line_stride, stride] = order.axes.map(|axis| [rows * columns, columns, 1][axis]);
        let [_, lines, line] = order.stored_shape().sides();
        let mut rest = &self.waiting[..];
        while !rest.is_empty() {
            // Whole lines go a plane at a time, since finding a cell takes as long as placing a short line.
            let (in_line, line_in_plane) = (self.placed % line, self.placed / line % lines);
            let most = if in_line > 0 { line - in_line } else { (lines - line_in_plane) * line };
            let (runs, later) = rest.split_at(rest.len().min(most));
            let first = order.shape.index_of(order.cell(self.placed));
            for (number, run) in runs.chunks(line).enumerate() {
                let targets = &mut self.values[first + number * line_stride..];
                match stride {
                    1 => targets[..run.len()].copy_from_slice(run),
                    _ => run.iter().enumerate().for_each(|(at, &value)| targets[at * stride] = value),
                }
            }
            self.placed += runs.len();
            rest = later;
        }
        self.waiting.clear();
    }

    fn finish(self) -> Result<(Shape, ZeroedVec<T>), Error> {
        Ok((self.order.ok_or(Error::NoVolume)?.shape, self.values))
    }
}

impl Values<f32> {
    pub fn into_weights(self, voxel_size: Option<VoxelSize>) -> Result<Weights, Error> {
        self.finish().and_then(|(shape, values)| Weights::from_values(shape, values, voxel_size))
    }
}

impl Values<i32> {
    pub fn into_labels(self, voxel_size: Option<VoxelSize>) -> Result<Labels, Error> {
        self.finish().map(|(shape, values)| Labels::from_values(shape, values, voxel_size))
    }
}

impl<T: Kept> Sink for Values<T> {
    fn begin(&mut self, order: Order) -> Result<(), Error> {
        self.order = Some(order);
        Ok(())
    }

    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
        let order = self.order.ok_or(Error::NoVolume)?;
        let claimed = order.shape.cell_count() as usize;
        for block in stored.chunks(BLOCK * value_type.bytes) {
            self.reals.clear();
            with_values!(value_type, block, |values| self.reals.extend(values.map(Value::to_real)));
            if let Some((index, cause)) = T::first_refused(&self.reals) {
                let cell = order.cell(self.placed + self.waiting.len() + index);
                return Err(Error::Invalid(format!("cell {cell} {cause}")));
            }
            memory::reserve(&mut self.waiting, self.reals.len())?;
            dispatch!(Level::new(), _simd => self.waiting.extend(self.reals.iter().map(|&value| T::of(value))));
            if self.values.is_empty()
                && (self.is_certain || self.waiting.len() >= claimed / CLAIM_PER_ARRIVAL)
            {
                self.values = ZeroedVec::zeroed(claimed)?;
            }
            if !self.values.is_empty() {
                self.place_waiting(order);
            }
        }
        Ok(())
    }
}

/// An image's values: as 32-bit floats if those hold their type exactly, and else as 64-bit ones.
#[derive(Default)]
pub(super) struct ImageValues {
    narrow: Values<f32>,
    wide: Values<f64>,
    are_whole: bool,
}

impl ImageValues {
    pub fn certain() -> Self {
        Self { narrow: Values::certain(), wide: Values::certain(), are_whole: false }
    }

    pub fn into_image(self, voxel_size: Option<VoxelSize>) -> Result<Image, Error> {
        if self.wide.placed > 0 {
            let (shape, values) = self.wide.finish()?;
            Image::from_wide_values(shape, values, self.are_whole, voxel_size)
        } else {
            let (shape, values) = self.narrow.finish()?;
            Image::from_values(shape, values, voxel_size)
        }
    }
}

impl Sink for ImageValues {
    fn begin(&mut self, order: Order) -> Result<(), Error> {
        self.narrow.begin(order)?;
        self.wide.begin(order)
    }

    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
        self.are_whole = value_type.kind != NumberKind::Float;
        match (value_type.kind, value_type.bytes) {
            (_, ..=2) | (NumberKind::Float | NumberKind::Bool, 4) => self.narrow.extend(value_type, stored),
            _ => self.wide.extend(value_type, stored),
        }
    }
}
