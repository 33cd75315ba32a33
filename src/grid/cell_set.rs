//! Sets of starts and exits.

use std::ops::Range;

use smallvec::SmallVec;

use super::brick::{self, EDGE, Layout, Patch};
use crate::{Cell, Error, Face, Grid, Place, memory};

/// Most sets are one cell, and need no allocation.
type Patches = SmallVec<[Patch; 1]>;

/// The lowest and the highest coordinates of a box.
pub(crate) type Bounds = [[usize; 3]; 2];

/// The smallest box that holds both.
pub(crate) fn enclosing([low, high]: Bounds, [other_low, other_high]: Bounds) -> Bounds {
    [
        [0, 1, 2].map(|axis| low[axis].min(other_low[axis])),
        [0, 1, 2].map(|axis| high[axis].max(other_high[axis])),
    ]
}

/// Open cells of one grid, as non-empty patches in brick order, one for each brick.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellSet(Patches);

impl CellSet {
    pub fn of_places(grid: &Grid, mut places: impl Iterator<Item = Place>) -> Result<Self, Error> {
        let mut set = CellSetBuilder::default();
        places.try_for_each(|place| for_each_patch(grid, &place, |patch| set.add(patch)))?;
        Ok(set.finish())
    }

    /// Adds open cells.
    pub fn with_cells(self, grid: &Grid, mut cells: impl Iterator<Item = Cell>) -> Result<Self, Error> {
        let mut set = CellSetBuilder(self.0);
        cells.try_for_each(|cell| set.add(grid.layout().patch(cell)))?;
        Ok(set.finish())
    }

    /// Adds the open cells of a mask. Both are in brick order, so nothing has to be sorted.
    pub fn with_mask(&self, grid: &Grid, mask: &Grid) -> Result<Self, Error> {
        let mut set = CellSetBuilder::default();
        set.reserve(self.0.len() + mask.bricks().iter().filter(|&&cells| cells != 0).count())?;
        let mut own = self.0.iter().peekable();
        for_each_patch_of_mask(grid, mask, |patch| {
            let own_cells = own.next_if(|own| own.brick == patch.brick).map_or(0, |own| own.cells);
            set.add(Patch { cells: patch.cells | own_cells, ..patch })
        })?;
        Ok(set.finish())
    }

    /// Drops the cells that are rock in `grid`. A lone cell was meant, so it is refused instead.
    pub fn keep_open(&mut self, grid: &Grid) -> Result<(), Error> {
        if let Some(cell) = self.only_cell(grid.layout()).filter(|&cell| !grid.is_open(cell)) {
            return Err(Error::InRock { cell });
        }
        self.0.retain_mut(|patch| {
            patch.cells &= grid.bricks()[patch.brick];
            patch.cells != 0
        });
        Ok(())
    }

    /// `None` if there is no cell.
    pub fn bounds(&self, layout: Layout) -> Option<Bounds> {
        let of_patch = |patch: &Patch| {
            let corner = layout.cell(patch.brick, 0).coordinates();
            let layers =
                |axis: usize| (0..EDGE).filter(move |&index| patch.cells & brick::layer(axis, index) != 0);
            [
                [0, 1, 2].map(|axis| corner[axis] + layers(axis).next().unwrap_or(0)),
                [0, 1, 2].map(|axis| corner[axis] + layers(axis).next_back().unwrap_or(0)),
            ]
        };
        self.0.iter().map(of_patch).reduce(enclosing)
    }

    pub fn patches(&self) -> &[Patch] {
        &self.0
    }

    /// Those of the patch's cells that are in the set.
    pub fn within(&self, patch: Patch) -> Patch {
        let found = self.0.binary_search_by_key(&patch.brick, |own| own.brick);
        Patch { cells: found.map_or(0, |index| self.0[index].cells & patch.cells), ..patch }
    }

    pub fn contains(&self, cell: Patch) -> bool {
        self.within(cell).cells != 0
    }

    /// From the first brick to the last.
    pub fn brick_span(&self) -> Range<usize> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.brick..last.brick + 1)
    }

    pub fn cells(&self, layout: Layout) -> impl Iterator<Item = Cell> {
        self.0.iter().flat_map(move |it| brick::set_bits(it.cells).map(move |bit| layout.cell(it.brick, bit)))
    }

    /// The cell, if there is exactly one.
    pub fn only_cell(&self, layout: &Layout) -> Option<Cell> {
        match self.0[..] {
            [patch] if patch.cells.is_power_of_two() => Some(layout.first_cell(patch)),
            _ => None,
        }
    }
}

/// Calls `visit` with the open cells of a place, brick by brick. Some patches may be empty.
pub(crate) fn for_each_patch(
    grid: &Grid,
    place: &Place,
    mut visit: impl FnMut(Patch) -> Result<(), Error>,
) -> Result<(), Error> {
    let shape = grid.shape();
    let cell = match *place {
        Place::Face(face) => return for_each_patch_of_face(grid, face, visit),
        Place::Mask(ref mask) => return for_each_patch_of_mask(grid, mask, visit),
        Place::Labels(ref labels) => return for_each_patch_of_mask(grid, &labels.mask()?, visit),
        Place::Cell(cell) => cell,
        Place::Pixel { row, column } if shape.sides()[0] == 1 => Cell::new(0, row, column),
        Place::Pixel { row, column } => {
            return Err(Error::Invalid(format!(
                "{row},{column} names no level, and the grid is {shape}; write LEVEL,ROW,COLUMN"
            )));
        }
    };
    if !shape.contains(cell) {
        Err(Error::Outside { cell, shape })
    } else if !grid.is_open(cell) {
        Err(Error::InRock { cell })
    } else {
        visit(grid.layout().patch(cell))
    }
}

fn for_each_patch_of_mask(
    grid: &Grid,
    mask: &Grid,
    visit: impl FnMut(Patch) -> Result<(), Error>,
) -> Result<(), Error> {
    mask.ensure_lines_up("the places", grid)?;
    let bricks = grid.bricks().iter().zip(mask.bricks()).enumerate();
    bricks.map(|(brick, (open, marked))| Patch { brick, cells: open & marked }).try_for_each(visit)
}

fn for_each_patch_of_face(
    grid: &Grid,
    face: Face,
    mut visit: impl FnMut(Patch) -> Result<(), Error>,
) -> Result<(), Error> {
    let layout = grid.layout();
    let bricks = grid.bricks();
    let axis = face as usize / 2;
    let index = if face as usize % 2 == 1 { grid.shape().sides()[axis] - 1 } else { 0 };
    let mut ranges = layout.counts.map(|count| 0..count);
    ranges[axis] = index / EDGE..index / EDGE + 1;
    for level in ranges[0].clone() {
        for row in ranges[1].clone() {
            for column in ranges[2].clone() {
                let brick = layout.brick_at([level, row, column]);
                visit(Patch { brick, cells: bricks[brick] & brick::layer(axis, index % EDGE) })?;
            }
        }
    }
    Ok(())
}

/// Gathers patches in any order. It merges as it goes, so memory follows the bricks, not the cells.
#[derive(Default)]
pub(crate) struct CellSetBuilder(Patches);

impl CellSetBuilder {
    #[inline]
    pub fn add(&mut self, patch: Patch) -> Result<(), Error> {
        if patch.cells == 0 {
            return Ok(());
        }
        if self.0.len() == self.0.capacity() {
            self.merge();
            self.reserve(self.0.len() / 2 + 1)?;
        }
        self.0.push(patch);
        Ok(())
    }

    fn reserve(&mut self, more: usize) -> Result<(), Error> {
        memory::ensure_free(more.saturating_mul(size_of::<Patch>()))?;
        self.0.try_reserve(more).map_err(|_| memory::out_of_memory::<Patch>(self.0.len() + more))
    }

    fn merge(&mut self) {
        if self.0.is_sorted_by(|a, b| a.brick < b.brick) {
            return;
        }
        self.0.sort_unstable_by_key(|patch| patch.brick);
        self.0.dedup_by(|next, kept| {
            let same = next.brick == kept.brick;
            if same {
                kept.cells |= next.cells;
            }
            same
        });
    }

    #[inline]
    pub fn finish(mut self) -> CellSet {
        if self.0.len() > 1 {
            self.merge();
        }
        CellSet(self.0)
    }
}
