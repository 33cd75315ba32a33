//! Each cell's first move toward the nearest start: a tree of shortest routes.

use std::fmt;

use crate::memory::ZeroedVec;
use crate::{Cell, Shape, Step};

/// A byte for each cell: its first move on a shortest route to the nearest start, as
/// `9 * (level + 1) + 3 * (row + 1) + (column + 1)` with each of the three -1, 0 or 1. Directions never circle.
///
/// ```
/// use dungeon_bfs::{Cpu, Directions, Engine, Reader};
///
/// let query = Reader::new(&b"1 1 4\nS.#E\n"[..]).next().expect("one dungeon")?;
/// let answer = Cpu::new().solve(&query.with_directions())?;
/// let directions = answer.directions().expect("they were asked for");
/// assert_eq!(directions.values(), [Directions::START, 12, Directions::UNREACHED, Directions::UNREACHED]);
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
pub struct Directions {
    pub(crate) shape: Shape,
    /// In C order.
    pub(crate) values: ZeroedVec<u8>,
}

impl Directions {
    /// The value of a start, which needs no move.
    pub const START: u8 = 13;
    /// The value of rock, and of a cell that was not reached.
    pub const UNREACHED: u8 = 255;

    /// The shape of the grid that was searched.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Every cell's value, in the order of [`Shape::cells`].
    pub fn values(&self) -> &[u8] {
        &self.values
    }

    /// The cell's first move; `None` if it is a start, rock, unreached or outside.
    pub fn step(&self, cell: Cell) -> Option<Step> {
        let value = self.shape.contains(cell).then(|| self.values[self.shape.index_of(cell)])?;
        (value != Self::START && value != Self::UNREACHED).then(|| Step::numbered(value.into()))
    }
}

impl fmt::Debug for Directions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Directions({})", self.shape)
    }
}
