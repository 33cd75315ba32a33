//! Where a search starts or ends.

use std::str::FromStr;
use std::sync::Arc;

use crate::{Cell, Error, Grid, Labels, Shape};

/// One of a grid's six outer layers of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    /// Level 0.
    Top,
    /// The last level.
    Bottom,
    /// Row 0.
    North,
    /// The last row.
    South,
    /// Column 0.
    West,
    /// The last column.
    East,
}

/// A start or an exit.
///
/// ```
/// use dungeon_bfs::{Cell, Face, Place};
///
/// assert_eq!("0,2,5".parse::<Place>()?, Place::Cell(Cell::new(0, 2, 5)));
/// assert_eq!("top".parse::<Place>()?, Place::Face(Face::Top));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Place {
    /// One cell, which must be open.
    Cell(Cell),
    /// The open cells of a face; there may be none.
    Face(Face),
    /// One cell of a grid that has one level. It parses from `ROW,COLUMN`.
    Pixel {
        /// Grows southward.
        row: usize,
        /// Grows eastward.
        column: usize,
    },
    /// The cells that are open in both this and the grid, which have the same shape.
    Mask(Grid),
    /// The open cells that have a label.
    Labels(Arc<Labels>),
}

impl Place {
    /// The cell, if it is one that lies in a grid of this shape.
    pub(crate) fn cell_in(&self, shape: Shape) -> Option<Cell> {
        let cell = match *self {
            Self::Cell(cell) => cell,
            Self::Pixel { row, column } if shape.sides()[0] == 1 => Cell::new(0, row, column),
            _ => return None,
        };
        shape.contains(cell).then_some(cell)
    }

    /// The cell, if it is one that is rock in `grid`.
    pub(crate) fn find_rock_cell(&self, grid: &Grid) -> Option<Cell> {
        self.cell_in(grid.shape()).filter(|&cell| !grid.is_open(cell))
    }
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        Self::Cell(cell)
    }
}

impl From<Face> for Place {
    fn from(face: Face) -> Self {
        Self::Face(face)
    }
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(match text.trim().to_ascii_lowercase().as_str() {
            "top" => Face::Top.into(),
            "bottom" => Face::Bottom.into(),
            "north" => Face::North.into(),
            "south" => Face::South.into(),
            "west" => Face::West.into(),
            "east" => Face::East.into(),
            other => {
                let numbers: Result<Vec<usize>, _> = other.split(',').map(|it| it.trim().parse()).collect();
                match numbers.as_deref() {
                    Ok(&[level, row, column]) => Cell { level, row, column }.into(),
                    Ok(&[row, column]) => Self::Pixel { row, column },
                    _ => {
                        return Err(Error::Invalid(format!(
                            "expected a cell as LEVEL,ROW,COLUMN or ROW,COLUMN counted from 0, \
                             or top, bottom, north, south, west or east, found {text:?}"
                        )));
                    }
                }
            }
        })
    }
}
