//! The minutes to every cell, as the wavefronts write them.

use crate::grid::brick::{EDGE, Layout, SHIFT};
use crate::grid::rows::Rows;
use crate::memory::{self, ZeroedVec};
use crate::pool::Pool;
use crate::{Cell, Error, Route, Shape};

/// The cells that one thread reads out at a time, and how many such parts it has before they are handed on.
const CELLS_IN_PART: usize = 1 << 16;
const PARTS_PER_THREAD: usize = 8;
/// The cells on one level of a brick.
const LEVEL: usize = SHIFT[0];

/// Each cell's minute plus one, or 0. They stand brick by brick, as fronts write them.
pub(crate) struct Stamps<V = Values> {
    shape: Shape,
    layout: Layout,
    pub values: V,
    /// The most that read them out.
    threads: usize,
}

pub(crate) enum Values {
    Whole(ZeroedVec<u32>),
    /// As the GPU has them: the lowest byte of every stamp, and then as many higher ones as the search needed.
    Bytes(Vec<ZeroedVec<u8>>),
}

impl<V> Stamps<V> {
    pub fn shape(&self) -> Shape {
        self.shape
    }

    #[inline]
    pub fn index(&self, cell: Cell) -> usize {
        let (brick, bit) = self.layout.locate(cell);
        brick * Stamps::per_brick(self.shape) + bit
    }
}

impl Stamps<ZeroedVec<u32>> {
    pub fn unreached(shape: Shape) -> Result<Self, Error> {
        let layout = Layout::of(shape);
        let values = ZeroedVec::zeroed(layout.brick_count() * Stamps::per_brick(shape))?;
        Ok(Self { shape, layout, values, threads: 1 })
    }

    pub fn finished(self) -> Stamps {
        Stamps::new(self.shape, Values::Whole(self.values))
    }
}

impl Stamps {
    pub fn new(shape: Shape, values: Values) -> Self {
        Self { shape, layout: Layout::of(shape), values, threads: 1 }
    }

    /// Lets as many threads read them out as the pool has.
    pub fn share_like(&mut self, pool: &Pool) {
        self.threads = pool.count();
    }

    /// A grid of fewer levels than a brick stores only those.
    #[inline]
    pub fn per_brick(shape: Shape) -> usize {
        shape.sides()[0].min(EDGE) * SHIFT[0]
    }

    /// What is stored for a cell reached at `minute`.
    pub fn stamp(minute: u64) -> Result<u32, Error> {
        match i32::try_from(minute) {
            Ok(minute) => Ok(minute as u32 + 1),
            Err(_) => Err(Error::Limit("the field is above the limit of 2^31 - 1 minutes".into())),
        }
    }

    /// So many stamps from `index` on.
    #[inline(always)]
    fn run<const COUNT: usize>(&self, index: usize) -> [u32; COUNT] {
        let mut stamps = [0; COUNT];
        match &self.values {
            Values::Whole(all) => stamps.copy_from_slice(&all[index..][..COUNT]),
            Values::Bytes(bytes) => {
                for byte in bytes.iter().rev() {
                    let pairs = stamps.iter_mut().zip(&byte[index..][..COUNT]);
                    pairs.for_each(|(stamp, &byte)| *stamp = *stamp << 8 | u32::from(byte));
                }
            }
        }
        stamps
    }

    #[inline(always)]
    fn at(&self, cell: Cell) -> u32 {
        self.run::<1>(self.index(cell))[0]
    }

    /// The minutes to the cell; `None` if it is rock, unreached or outside.
    #[inline]
    pub fn minutes(&self, cell: Cell) -> Option<u64> {
        if self.shape.contains(cell) { u64::from(self.at(cell)).checked_sub(1) } else { None }
    }

    /// The exit has been reached.
    pub fn route_to(&self, exit: Cell) -> Result<Route, Error> {
        let minutes = self.minutes(exit).ok_or_else(|| Error::no_way_back(exit))?;
        Route::walk_back(self.shape, exit, minutes, |cell, minute| self.minutes(cell) == Some(minute))
    }

    /// The lowest two bits of each stamp of a brick, and a third that is set if the cell is reached.
    #[inline]
    pub fn low_bits(&self, brick: usize) -> [u8; 64] {
        let count = Self::per_brick(self.shape);
        let mut codes = [0; 64];
        for (level, index) in
            codes[..count].as_chunks_mut().0.iter_mut().zip((brick * count..).step_by(LEVEL))
        {
            *level = self.run::<LEVEL>(index).map(|stamp| stamp as u8 & 3 | u8::from(stamp != 0) << 2);
        }
        codes
    }

    /// Fills `target` from one row, or from the four that a brick has on one level: `CELLS` are those of each brick.
    /// The rows begin at the column of `first`.
    #[inline(always)]
    pub fn copy_rows<const CELLS: usize, T: Copy>(
        &self,
        first: Cell,
        target: &mut [T],
        convert: impl Fn(u32) -> T,
    ) {
        let width = target.len() / (CELLS / EDGE);
        let head = width.min(first.column.next_multiple_of(EDGE) - first.column);
        let tail = width - (width - head) % EDGE;
        let first_index = self.index(Cell { column: first.column + head, ..first });
        for (column, index) in
            (head..tail).step_by(EDGE).zip((first_index..).step_by(Self::per_brick(self.shape)))
        {
            for (row, four) in self.run::<CELLS>(index).map(&convert).chunks(EDGE).enumerate() {
                target[row * width + column..][..EDGE].copy_from_slice(four);
            }
        }
        for (row, column) in
            (0..CELLS / EDGE).flat_map(|row| (0..head).chain(tail..width).map(move |it| (row, it)))
        {
            target[row * width + column] =
                convert(self.at(Cell::new(first.level, first.row + row, first.column + column)));
        }
    }

    /// Fills `target` from the stamps in C order, from cell number `first` on.
    fn copy_run<T: Copy + Send>(
        &self,
        first: usize,
        target: &mut [T],
        pool: &Pool,
        convert: impl Fn(u32) -> T + Copy + Sync,
    ) -> Result<(), Error> {
        let [_, rows, columns] = self.shape.sides();
        let size = self.cells_in_part();
        pool.try_for_each(target.chunks_mut(size).enumerate(), |(part, mut rest)| {
            let mut cell = self.shape.cell_at(first + part * size);
            while !rest.is_empty() {
                let has_four = cell.column == 0 && cell.row.is_multiple_of(EDGE) && cell.row + EDGE <= rows;
                if let Some(four) = has_four.then(|| rest.split_off_mut(..EDGE * columns)).flatten() {
                    self.copy_rows::<LEVEL, T>(cell, four, convert);
                    cell.row += EDGE;
                } else {
                    let row = rest.split_off_mut(..rest.len().min(columns - cell.column)).unwrap_or_default();
                    self.copy_rows::<EDGE, T>(cell, row, convert);
                    cell.row += 1;
                }
                cell = Cell::new(cell.level + usize::from(cell.row == rows), cell.row % rows, 0);
            }
            Ok(())
        })
    }

    /// Whole fours of rows, unless those are very long.
    fn cells_in_part(&self) -> usize {
        CELLS_IN_PART.next_multiple_of(EDGE * self.shape.sides()[2]).min(4 * CELLS_IN_PART)
    }

    /// The engine's own threads may be gone by now, as after a fork.
    fn new_pool(&self) -> Pool {
        Pool::of_at_most(self.threads)
    }

    /// Fills `target` from all stamps in C order.
    pub fn copy_to<T: Copy + Send>(
        &self,
        target: &mut [T],
        convert: impl Fn(u32) -> T + Copy + Sync,
    ) -> Result<(), Error> {
        self.copy_run(0, target, &self.new_pool(), convert)
    }

    /// Calls `visit` with what `convert` makes of all stamps in C order. Threads fill the next block meanwhile.
    pub fn for_each_block<T: Copy + Default + Send + Sync>(
        &self,
        convert: impl Fn(u32) -> T + Copy + Send + Sync,
        mut visit: impl FnMut(&[T]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cells = self.shape.cell_count() as usize;
        let pool = self.new_pool();
        let size = cells.min(self.threads * PARTS_PER_THREAD * self.cells_in_part());
        let mut ready = memory::filled(size, T::default())?;
        let mut next = memory::filled(size.min(cells - size), T::default())?;
        self.copy_run(0, &mut ready, &pool, convert)?;
        for first in (size..cells).step_by(size) {
            next.truncate(cells - first);
            pool.meanwhile(|| self.copy_run(first, &mut next, &pool, convert), || visit(&ready))?;
            std::mem::swap(&mut ready, &mut next);
        }
        visit(&ready)
    }
}

impl Rows for Stamps {
    type Sample = i32;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn for_each_row(&self, visit: impl FnMut(&[i32]) -> Result<(), Error>) -> Result<(), Error> {
        self.for_each_block(|stamp| stamp.wrapping_sub(1) as i32, visit)
    }
}
