//! A dungeon that can be taken apart, and is always one that the judges allow.

use std::ops::Range;

use dungeon_bfs::{Cell, Error, Grid, Query, Shape};

#[derive(Clone, PartialEq)]
pub struct Dungeon {
    pub grid: Grid,
    /// The start and the exit: two open cells.
    pub ends: [Cell; 2],
}

impl Dungeon {
    /// The start and the exit are open whatever `is_open` says.
    pub fn new(
        shape: Shape,
        [start, exit]: [Cell; 2],
        mut is_open: impl FnMut(Cell) -> bool,
    ) -> Result<Self, Error> {
        // A maze or a snake in a tiny grid ends where it starts.
        let exit =
            if exit == start { shape.cells().find(|&cell| cell != start).unwrap_or(exit) } else { exit };
        let grid = Grid::from_fn(shape, |cell| is_open(cell) | (cell == start) | (cell == exit))?;
        Ok(Self { grid, ends: [start, exit] })
    }

    pub fn query(&self) -> Result<Query, Error> {
        Query::new(&self.grid).with_starts([self.ends[0]])?.with_exits([self.ends[1]])
    }

    /// Without some layers across an axis. An end that lay in them moves to the nearest that is left.
    pub fn without_layers(&self, axis: usize, layers: Range<usize>) -> Option<Self> {
        let mut sides = self.grid.shape().sides();
        sides[axis] -= layers.len();
        let shape = Shape::new(sides[0], sides[1], sides[2]).ok()?;
        let moved = |cell: Cell, change: &dyn Fn(usize) -> usize| {
            let mut at = cell.coordinates();
            at[axis] = change(at[axis]);
            Cell::from(at)
        };
        let inward = |at: usize| {
            let removed_before = at.saturating_sub(layers.start).min(layers.len());
            (at - removed_before).min(sides[axis] - 1)
        };
        let outward = |at: usize| if at < layers.start { at } else { at + layers.len() };
        let ends = self.ends.map(|end| moved(end, &inward));
        (ends[0] != ends[1])
            .then(|| Self::new(shape, ends, |cell| self.grid.is_open(moved(cell, &outward))).ok())?
    }

    /// With the cells of a range in C order made open, if any of them is rock.
    pub fn without_rock(&self, cells: Range<usize>) -> Option<Self> {
        let mut numbers = 0..;
        let is_open = |cell: Cell| {
            numbers.next().is_some_and(|number| cells.contains(&number)) || self.grid.is_open(cell)
        };
        Self::new(self.grid.shape(), self.ends, is_open).ok().filter(|opened| opened != self)
    }
}
