//! Makes a grid of a volume's values, a block at a time.

use super::census::Census;
use super::value_type::{NumberKind, Value, with_values};
use super::volume::{BLOCK, Order, Sink};
use crate::grid::builder::GridBuilder;
use crate::{Error, Grid, OpenValues, ValueType, VoxelSize};

/// Which values are open.
#[derive(Clone, Debug)]
pub(super) enum Openness {
    /// Only a boolean volume can be read.
    Unknown,
    AnyOf(Vec<OpenValues>),
    NotZero,
}

pub(super) struct Mask {
    openness: Openness,
    grid: Option<(Order, GridBuilder)>,
    /// Takes the values in place of the grid when it is not known which are open.
    census: Option<Census>,
    flags: Vec<bool>,
}

fn mark<T: Value>(values: impl Iterator<Item = T> + Clone, ranges: &[OpenValues], flags: &mut [bool]) {
    for (low, high) in ranges.iter().copied().filter_map(T::ends) {
        flags
            .iter_mut()
            .zip(values.clone())
            .for_each(|(flag, value)| *flag |= (low <= value) & (value <= high));
    }
}

/// NaN is not marked.
fn mark_not_zero<T: Value>(values: impl Iterator<Item = T>, flags: &mut [bool]) {
    flags
        .iter_mut()
        .zip(values)
        .for_each(|(flag, value)| *flag = (value < T::default()) | (value > T::default()));
}

impl Mask {
    pub fn new(openness: Openness) -> Self {
        Self { openness, grid: None, census: None, flags: Vec::new() }
    }

    pub fn finish(self, voxel_size: Option<VoxelSize>) -> Result<Grid, Error> {
        match (self.census, self.grid) {
            (Some(census), _) => Err(Error::OpenValuesNeeded { found: census.describe() }),
            (None, Some((order, grid))) => {
                let mut grid = grid.finish()?.unpermuted(order.axes)?;
                grid.set_voxel_size(voxel_size);
                Ok(grid)
            }
            (None, None) => Err(Error::NoVolume),
        }
    }
}

impl Sink for Mask {
    fn begin(&mut self, order: Order) -> Result<(), Error> {
        self.grid = Some((order, GridBuilder::new(order.stored_shape())));
        Ok(())
    }

    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
        for block in stored.chunks(BLOCK * value_type.bytes) {
            let flags = &mut self.flags;
            flags.clear();
            flags.resize(block.len() / value_type.bytes, false);
            match &self.openness {
                Openness::Unknown if value_type.kind != NumberKind::Bool => {
                    let census = self.census.get_or_insert_default();
                    with_values!(value_type, block, |values| census.add_all(values));
                    continue;
                }
                Openness::AnyOf(ranges) => {
                    with_values!(value_type, block, |values| mark(values, ranges, flags))
                }
                Openness::Unknown | Openness::NotZero => {
                    with_values!(value_type, block, |values| mark_not_zero(values, flags));
                }
            }
            let (_, grid) = self.grid.as_mut().ok_or(Error::NoVolume)?;
            grid.extend(flags)?;
        }
        Ok(())
    }
}
