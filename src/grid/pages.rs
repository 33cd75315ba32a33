//! Numbers the cells of the bricks that a search has touched, so that it can keep plain arrays of their values.

use super::brick::{SHIFT, cell_of_bit};
use super::directory::Directory;
use crate::{Cell, Error, Grid, memory};

/// A cell's number: the first of its brick's page, plus its bit.
pub(crate) type CellNumber = u32;

/// The first page stands for every brick that has none of its own.
#[derive(Default)]
pub(crate) struct Pages {
    directory: Directory,
    /// The first cell of each page's brick.
    corners: Vec<[usize; 3]>,
    /// A page has two to this power of cells: a whole brick's, or one level's if the grid has no more.
    shift: u32,
}

impl Pages {
    /// So many pages can always be numbered.
    pub const MOST: usize = 1 << 26;

    pub fn reset(&mut self, grid: &Grid) -> Result<(), Error> {
        self.shift = if grid.shape().sides()[0] == 1 { SHIFT[0].ilog2() } else { u64::BITS.ilog2() };
        self.corners.clear();
        self.corners.push([0; 3]);
        self.directory.reset(grid.bricks().len())
    }

    #[inline(always)]
    pub fn cells_in_page(&self) -> usize {
        1 << self.shift
    }

    /// The number of the brick's first cell. The brick may lie outside the grid.
    #[inline(always)]
    pub fn first_of(&self, brick: usize) -> CellNumber {
        (self.directory.slot_or_max(brick).wrapping_add(1) << self.shift) as CellNumber
    }

    /// Returns the number of the brick's first cell.
    #[inline(never)]
    pub fn add(&mut self, grid: &Grid, brick: usize) -> Result<CellNumber, Error> {
        if self.corners.len() << self.shift > CellNumber::MAX as usize {
            return Err(Error::Limit(
                "a search at any angle reaches at most about four billion cells".into(),
            ));
        }
        memory::push(&mut self.corners, grid.layout().cell(brick, 0).coordinates())?;
        self.directory.add(brick)?;
        Ok(self.first_of(brick))
    }

    /// The cell lies in the grid.
    #[inline(always)]
    pub fn number(&self, grid: &Grid, cell: Cell) -> CellNumber {
        let (brick, bit) = grid.layout().locate(cell);
        self.first_of(brick) + bit as CellNumber
    }

    /// The cell's page and its bit there.
    #[inline(always)]
    pub fn locate(&self, number: CellNumber) -> (usize, usize) {
        (number as usize >> self.shift, number as usize & (self.cells_in_page() - 1))
    }

    #[inline(always)]
    pub fn cell(&self, number: CellNumber) -> Cell {
        let (page, bit) = self.locate(number);
        cell_of_bit(self.corners[page], bit)
    }
}
