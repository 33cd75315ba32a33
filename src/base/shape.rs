//! The size of a grid, its cells and the moves between them.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// The levels, rows and columns of a grid: each at least 1, and at most [`Shape::MAX_CELLS`] cells in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape([usize; 3]);

impl Shape {
    /// The most cells that a grid may have. Later releases may raise it.
    pub const MAX_CELLS: u64 = 1 << 40;

    /// # Errors
    /// [`Error::Invalid`] for a side of 0, [`Error::Limit`] for too many cells.
    #[inline]
    pub fn new(levels: usize, rows: usize, columns: usize) -> Result<Self, Error> {
        let shape = Self([levels, rows, columns]);
        match levels.saturating_mul(rows).saturating_mul(columns) as u64 {
            0 => Err(Error::Invalid(format!("{shape} has a side below 1"))),
            1..=Self::MAX_CELLS => Ok(shape),
            _ => Err(Error::Limit(format!("{shape} is above the limit of 2^40 cells"))),
        }
    }

    /// `[levels, rows, columns]`.
    pub fn sides(self) -> [usize; 3] {
        self.0
    }

    /// The number of cells, rock included.
    pub fn cell_count(self) -> u64 {
        self.0.iter().product::<usize>() as u64
    }

    /// Whether the cell lies inside.
    pub fn contains(self, cell: Cell) -> bool {
        cell.level < self.0[0] && cell.row < self.0[1] && cell.column < self.0[2]
    }

    /// Every cell in C order: the column changes fastest, the level slowest.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let [levels, rows, columns] = self.0;
        (0..levels).flat_map(move |level| {
            (0..rows).flat_map(move |row| (0..columns).map(move |column| Cell { level, row, column }))
        })
    }

    /// The cell's place in C order.
    #[inline]
    pub(crate) fn index_of(self, cell: Cell) -> usize {
        (cell.level * self.0[1] + cell.row) * self.0[2] + cell.column
    }

    /// The inverse of [`Self::index_of`].
    pub(crate) fn cell_at(self, index: usize) -> Cell {
        Cell::new(index / self.0[2] / self.0[1], index / self.0[2] % self.0[1], index % self.0[2])
    }

    /// Refuses `what`, which has this shape, for a grid of another.
    pub(crate) fn ensure_fits(self, what: &str, grid: Self) -> Result<(), Error> {
        if self == grid {
            Ok(())
        } else {
            Err(Error::Invalid(format!("{what} are {self}, but the grid is {grid}")))
        }
    }

    /// The shape whose side `i` is this one's side `axes[i]`.
    pub(crate) fn permuted(self, axes: [usize; 3]) -> Self {
        Self(axes.map(|axis| self.0[axis]))
    }

    /// The cell one move away, unless that is outside.
    #[inline(always)]
    pub(crate) fn neighbour(self, cell: Cell, step: Move) -> Option<Cell> {
        let mut at = cell.coordinates();
        at[step.axis()] = at[step.axis()].checked_add_signed(if step.ascends() { 1 } else { -1 })?;
        Some(Cell::from(at)).filter(|&next| self.contains(next))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}", self.0[0], self.0[1], self.0[2])
    }
}

/// Reads `LxRxC`, `L,R,C`, or the one side of a cube.
impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sides: Result<Vec<usize>, _> =
            text.split(['x', 'X', '×', ',']).map(|it| it.trim().parse()).collect();
        match sides.as_deref() {
            Ok(&[side]) => Self::new(side, side, side),
            Ok(&[levels, rows, columns]) => Self::new(levels, rows, columns),
            _ => Err(Error::Invalid(format!("expected a shape such as 3x4x5, or one side, found {text:?}"))),
        }
    }
}

/// A position in a grid, counted from 0. NumPy would index it as `array[level, row, column]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    /// Grows downward.
    pub level: usize,
    /// Grows southward.
    pub row: usize,
    /// Grows eastward.
    pub column: usize,
}

impl Cell {
    /// The cell at these coordinates.
    pub const fn new(level: usize, row: usize, column: usize) -> Self {
        Self { level, row, column }
    }

    /// `[level, row, column]`.
    pub const fn coordinates(self) -> [usize; 3] {
        [self.level, self.row, self.column]
    }

    /// The minutes to `other` if there were no rock.
    pub(crate) fn distance_to(self, other: Self) -> u64 {
        self.coordinates().into_iter().zip(other.coordinates()).map(|(a, b)| a.abs_diff(b) as u64).sum()
    }
}

impl From<[usize; 3]> for Cell {
    fn from([level, row, column]: [usize; 3]) -> Self {
        Self { level, row, column }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{}", self.level, self.row, self.column)
    }
}

/// One minute's step to a neighbouring cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Move {
    Up,
    Down,
    North,
    South,
    West,
    East,
}

impl Move {
    /// Two for each axis, the one toward 0 first.
    pub(crate) const ALL: [Self; 6] =
        [Self::Up, Self::Down, Self::North, Self::South, Self::West, Self::East];

    pub(crate) fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether the move raises its coordinate.
    pub(crate) fn ascends(self) -> bool {
        self as usize % 2 == 1
    }
}
