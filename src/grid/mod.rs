//! The bit-packed grid and its geometry. Nothing here knows of files or engines.

pub(crate) mod brick;
pub(crate) mod builder;
pub(crate) mod cell_set;
pub(crate) mod components;
pub(crate) mod directory;
pub(crate) mod labels;
pub(crate) mod leg;
pub(crate) mod pages;
mod place;
pub(crate) mod rows;
pub(crate) mod sight;
pub(crate) mod slabs;
pub(crate) mod step;
pub(crate) mod voxel_size;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brick::Layout;
use builder::GridBuilder;
pub use place::{Face, Place};

use crate::memory::ZeroedVec;
use crate::{Cell, Error, Shape, VoxelSize};

/// A grid is transposed in strips this wide, so that the lines which they are read from stay in the cache.
const TRANSPOSED_COLUMNS: usize = 128;
/// So many flags fit the first-level cache.
const FLAGS_AT_ONCE: usize = 1 << 12;

/// Rock and open cells, at one bit each. A grid never changes, and clones share their memory.
///
/// ```
/// use dungeon_bfs::{Cell, Grid, Shape};
///
/// let grid = Grid::from_slice(Shape::new(1, 2, 2)?, &[true, false, true, true])?;
/// assert!(!grid.is_open(Cell::new(0, 0, 1)));
/// assert_eq!(grid.open_count(), 3);
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone)]
pub struct Grid(Arc<Packed>);

struct Packed {
    id: GridId,
    shape: Shape,
    layout: Layout,
    bricks: ZeroedVec<u64>,
    voxel_size: Option<Box<VoxelSize>>,
    /// 0 until they have been counted.
    open_count: AtomicU64,
}

/// Tells grids apart, so that an engine can know one that it has already uploaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GridId(u64);

impl Grid {
    /// Asks `is_open` once about each cell, in C order.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn from_fn(shape: Shape, mut is_open: impl FnMut(Cell) -> bool) -> Result<Self, Error> {
        let mut builder = GridBuilder::new(shape);
        shape.cells().try_for_each(|cell| builder.push(is_open(cell)))?;
        builder.finish()
    }

    /// Takes the cells in C order, `true` for open.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the slice's length is not the shape's, or [`Error::OutOfMemory`].
    pub fn from_slice(shape: Shape, open: &[bool]) -> Result<Self, Error> {
        if open.len() as u64 != shape.cell_count() {
            return Err(Error::Invalid(format!("{} cells do not make a {shape} grid", open.len())));
        }
        let mut builder = GridBuilder::new(shape);
        builder.extend(open)?;
        builder.finish()
    }

    /// Open where `is_open` says so of the value, which are in C order.
    pub(crate) fn from_values<T: Copy>(
        shape: Shape,
        values: &[T],
        is_open: impl Fn(T) -> bool,
    ) -> Result<Self, Error> {
        let mut builder = GridBuilder::new(shape);
        let mut flags = Vec::new();
        for block in values.chunks(FLAGS_AT_ONCE) {
            flags.clear();
            flags.extend(block.iter().map(|&value| is_open(value)));
            builder.extend(&flags)?;
        }
        builder.finish()
    }

    /// The size of a cell, if the grid's file gives one.
    pub fn voxel_size(&self) -> Option<&VoxelSize> {
        self.0.voxel_size.as_deref()
    }

    /// For a grid that has just been made, and has no clone yet.
    pub(crate) fn set_voxel_size(&mut self, size: Option<VoxelSize>) {
        Arc::get_mut(&mut self.0).expect("a new grid has no clone").voxel_size = size.map(Box::new);
    }

    /// The levels, rows and columns.
    pub fn shape(&self) -> Shape {
        self.0.shape
    }

    /// Whether the cell can be walked on. All around the grid is rock.
    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.shape().contains(cell) && {
            let (brick, bit) = self.layout().locate(cell);
            self.0.bricks[brick] >> bit & 1 == 1
        }
    }

    /// Counts the open cells.
    pub fn open_count(&self) -> u64 {
        if self.0.open_count.load(Relaxed) == 0 {
            self.0
                .open_count
                .store(self.bricks().iter().map(|cells| u64::from(cells.count_ones())).sum(), Relaxed);
        }
        self.0.open_count.load(Relaxed)
    }

    #[inline]
    pub(crate) fn from_bricks(shape: Shape, bricks: ZeroedVec<u64>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = GridId(NEXT_ID.fetch_add(1, Relaxed));
        Self(Arc::new(Packed {
            id,
            shape,
            layout: Layout::of(shape),
            bricks,
            voxel_size: None,
            open_count: AtomicU64::new(0),
        }))
    }

    pub(crate) fn id(&self) -> GridId {
        self.0.id
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// The open cells of each brick.
    pub(crate) fn bricks(&self) -> &[u64] {
        &self.0.bricks[..self.layout().brick_count()]
    }

    /// Refuses `what` this grid stands for, unless it has the shape of `grid`, and its place if both are on a map.
    pub(crate) fn ensure_lines_up(&self, what: &str, grid: &Self) -> Result<(), Error> {
        self.shape().ensure_fits(what, grid.shape())?;
        let refusal = |how: &str| {
            Err(Error::Invalid(format!(
                "{what} {how} than the grid; resample them onto it, for instance with gdalwarp"
            )))
        };
        match [self, grid].map(|it| it.voxel_size()?.map.as_ref()) {
            [Some(own), Some(other)] if !own.has_system_of(other) => {
                refusal("have another coordinate system")
            }
            [Some(own), Some(other)] if !own.lines_up_with(other, self.shape()) => {
                refusal("lie elsewhere on the map")
            }
            _ => Ok(()),
        }
    }

    /// Each brick is what `combine` makes of the two grids', which have the same shape. It has the first voxel size
    /// that they have.
    pub(crate) fn combined(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Result<Self, Error> {
        let mut bricks = ZeroedVec::zeroed(self.bricks().len())?;
        for (cells, (own, others)) in bricks.iter_mut().zip(self.bricks().iter().zip(other.bricks())) {
            *cells = combine(*own, *others);
        }
        Ok(if self.voxel_size().is_some() { self } else { other }.with_bricks(bricks))
    }

    /// The grid with rock outside these ranges of levels, rows and columns.
    pub(crate) fn keep_box(&self, ranges: [Range<usize>; 3]) -> Result<Self, Error> {
        if ranges == self.shape().sides().map(|side| 0..side) {
            return Ok(self.clone());
        }
        let get_mask = |axis: usize, index: usize| {
            let below = |bound: usize| brick::layers_below(axis, bound.saturating_sub(index * brick::EDGE));
            below(ranges[axis].end) & !below(ranges[axis].start)
        };
        let [_, rows, columns] = self.layout().counts;
        let mut bricks = ZeroedVec::<u64>::zeroed(self.bricks().len())?;
        for (line, (kept, open)) in bricks.chunks_mut(columns).zip(self.bricks().chunks(columns)).enumerate()
        {
            let line_mask = get_mask(0, line / rows) & get_mask(1, line % rows);
            (0..columns).for_each(|column| kept[column] = open[column] & line_mask & get_mask(2, column));
        }
        Ok(self.with_bricks(bricks))
    }

    /// A grid of the same shape and voxel size, with other cells.
    pub(crate) fn with_bricks(&self, bricks: ZeroedVec<u64>) -> Self {
        let mut grid = Self::from_bricks(self.shape(), bricks);
        grid.set_voxel_size(self.voxel_size().cloned());
        grid
    }

    /// The open cells of a row, four at a time as the low bits of a number, from the brick of `first` on.
    #[inline]
    pub(crate) fn row_from(&self, first: Cell) -> impl Iterator<Item = usize> {
        let (brick, bit) = self.layout().locate(first);
        let bricks = self.shape().sides()[2].div_ceil(brick::EDGE) - first.column / brick::EDGE;
        self.bricks()[brick..brick + bricks].iter().map(move |cells| (cells >> (bit & !3)) as usize & 0xF)
    }

    /// The grid whose axis `axes[i]` is this one's axis `i`.
    pub(crate) fn unpermuted(mut self, mut axes: [usize; 3]) -> Result<Self, Error> {
        while let Some(misplaced) = (0..3).find(|&index| axes[index] != index) {
            let axis = if axes[2] == 2 { misplaced } else { axes[2] };
            self = self.transposed(axis)?;
            axes.swap(axis, 2);
        }
        Ok(self)
    }

    /// The grid with its columns exchanged for its levels (axis 0) or its rows (axis 1).
    fn transposed(&self, axis: usize) -> Result<Self, Error> {
        let mut axes = [0, 1, 2];
        axes.swap(axis, 2);
        let shape = self.shape().permuted(axes);
        let strides = axes.map(|axis| self.layout().strides[axis]);
        let layout = Layout::of(shape);
        let [levels, rows, columns] = shape.sides().map(|side| side.div_ceil(brick::EDGE));
        let mut bricks = ZeroedVec::zeroed(layout.brick_count())?;
        let source = self.bricks();
        for first in (0..columns).step_by(TRANSPOSED_COLUMNS) {
            let count = TRANSPOSED_COLUMNS.min(columns - first);
            for (level, row) in (0..levels).flat_map(|level| (0..rows).map(move |row| (level, row))) {
                let line = &mut bricks[layout.brick_at([level, row, first])..][..count];
                let from = source[level * strides[0] + row * strides[1] + first * strides[2]..]
                    .iter()
                    .step_by(strides[2]);
                line.iter_mut()
                    .zip(from)
                    .for_each(|(cells, &stored)| *cells = brick::transposed(stored, axis));
            }
        }
        Ok(Self::from_bricks(shape, bricks))
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.bricks() == other.bricks()
    }
}

impl Eq for Grid {}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grid({})", self.shape())
    }
}
