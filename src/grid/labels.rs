//! A whole number for each cell.

use std::fmt;
use std::sync::Arc;

use super::brick;
use super::cell_set::for_each_patch;
use crate::memory::ZeroedVec;
use crate::{Cell, Error, Grid, Place, Shape, VoxelSize};

/// A label for each cell, with 0 for none: the starts of a [query](crate::Query::with_nearest), or each
/// cell's [nearest](crate::Answer::nearest) among them.
pub struct Labels {
    shape: Shape,
    /// In C order.
    pub(crate) values: ZeroedVec<i32>,
    voxel_size: Option<VoxelSize>,
}

impl Labels {
    /// No cell has a label yet.
    pub(crate) fn new(shape: Shape) -> Result<Self, Error> {
        Ok(Self::from_values(shape, ZeroedVec::zeroed(shape.cell_count() as usize)?, None))
    }

    /// The levels, rows and columns.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The cell's label; 0 outside.
    pub fn label(&self, cell: Cell) -> i32 {
        if self.shape.contains(cell) { self.values[self.shape.index_of(cell)] } else { 0 }
    }

    /// Every cell's label, in the order of [`Shape::cells`].
    pub fn values(&self) -> &[i32] {
        &self.values
    }

    /// See [`Query::with_nearest`](crate::Query::with_nearest). A place that was left out keeps its number.
    pub(crate) fn of_places(grid: &Grid, places: &[Option<Place>]) -> Result<Arc<Self>, Error> {
        if let [Some(Place::Labels(only))] = places {
            only.shape.ensure_fits("the labels", grid.shape())?;
            return Ok(only.clone());
        }
        let mut labels = Self::new(grid.shape())?;
        let mut number = 0;
        for place in places {
            if let Some(Place::Labels(more)) = place {
                more.shape.ensure_fits("the labels", grid.shape())?;
                labels.values.iter_mut().zip(more.values()).for_each(|(own, &label)| keep_lower(own, label));
                continue;
            }
            number += 1;
            let Some(place) = place else { continue };
            for_each_patch(grid, place, |patch| {
                for cell in brick::set_bits(patch.cells).map(|bit| grid.layout().cell(patch.brick, bit)) {
                    keep_lower(&mut labels.values[grid.shape().index_of(cell)], number);
                }
                Ok(())
            })?;
        }
        Ok(labels.into())
    }

    pub(crate) fn from_values(shape: Shape, values: ZeroedVec<i32>, voxel_size: Option<VoxelSize>) -> Self {
        Self { shape, values, voxel_size }
    }

    /// Open where there is a label.
    pub(crate) fn mask(&self) -> Result<Grid, Error> {
        let mut mask = Grid::from_values(self.shape, &self.values, |label| label != 0)?;
        mask.set_voxel_size(self.voxel_size.clone());
        Ok(mask)
    }
}

fn keep_lower(own: &mut i32, label: i32) {
    if label != 0 && (*own == 0 || label < *own) {
        *own = label;
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.values() == other.values()
    }
}

impl fmt::Debug for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Labels({})", self.shape)
    }
}
