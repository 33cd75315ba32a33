//! The distance to every cell.

use std::fmt;

use super::anchors::Anchors;
use super::stamps::Stamps;
use crate::grid::rows::{Rows, first_cell_with};
use crate::grid::slabs::Slabs;
use crate::{Cell, Error, Shape};

/// The minutes or the cost from the nearest start to every cell. A cost has the precision of a 32-bit float.
///
/// ```
/// use dungeon_bfs::{Cell, Cpu, Engine, Face, Grid, Query, Shape};
///
/// let grid = Grid::from_slice(Shape::new(1, 1, 4)?, &[true, true, false, true])?;
/// let answer = Cpu::new().solve(&Query::new(&grid).with_starts([Face::West])?.with_field())?;
/// let field = answer.field().expect("it was asked for");
/// assert_eq!(field.distance(Cell::new(0, 0, 1)), Some(1.0));
/// assert_eq!(field.distance(Cell::new(0, 0, 3)), None);
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
pub struct Field(pub(crate) Distances);

pub(crate) enum Distances {
    /// With what a minute costs, where all moves cost the same.
    Minutes(Stamps, Option<f64>),
    /// Infinity stands for rock and unreached cells.
    Costs(Slabs<f32>),
    /// At any angle.
    Legs(Anchors),
}

/// The extent of a search that ran until no cell was left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flood {
    /// The cells that can be reached, the starts included.
    pub reached: u64,
    /// The minutes or the cost to the farthest of them; 0 if there is none.
    pub farthest: f64,
}

impl Flood {
    /// Of costs that are infinite where a cell was not reached.
    pub(crate) fn of(costs: &[f32]) -> Self {
        // The bits of floats from 0 up are in their order, and integers are compared a vector at a time.
        let farthest =
            costs.iter().map(|cost| if cost.is_finite() { cost.to_bits() as i32 } else { 0 }).max();
        let reached = costs
            .chunks(1 << 16)
            .map(|block| u64::from(block.iter().map(|cost| u32::from(cost.is_finite())).sum::<u32>()));
        Self { reached: reached.sum(), farthest: f32::from_bits(farthest.unwrap_or(0) as u32).into() }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { reached: self.reached + other.reached, farthest: self.farthest.max(other.farthest) }
    }
}

impl Field {
    /// The shape of the grid that was searched.
    pub fn shape(&self) -> Shape {
        match &self.0 {
            Distances::Minutes(stamps, _) => stamps.shape(),
            Distances::Costs(slabs) => slabs.cut.shape,
            Distances::Legs(anchors) => anchors.grid.shape(),
        }
    }

    /// The minutes or the cost to the cell; `None` if it is rock, unreached or outside.
    #[inline]
    pub fn distance(&self, cell: Cell) -> Option<f64> {
        let cost = match &self.0 {
            Distances::Minutes(stamps, unit) => {
                return Some(stamps.minutes(cell)? as f64 * unit.unwrap_or(1.0));
            }
            _ if !self.shape().contains(cell) => return None,
            Distances::Costs(slabs) => slabs.get(cell),
            Distances::Legs(anchors) => anchors.cost(cell) as f32,
        };
        cost.is_finite().then(|| cost.into())
    }

    /// Writes each cell's distance into `target` in C order, as precise as a 32-bit float, with infinity for rock
    /// and unreached cells.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the length is not the number of cells, or [`Error::OutOfMemory`].
    pub fn copy_to<T: From<f32> + Copy + Send>(&self, target: &mut [T]) -> Result<(), Error> {
        if target.len() as u64 != self.shape().cell_count() {
            return Err(Error::Invalid(format!(
                "{} values do not make a {} field",
                target.len(),
                self.shape()
            )));
        }
        if let Distances::Minutes(stamps, unit) = &self.0 {
            let cost = cost_of_stamp(*unit);
            return stamps.copy_to(target, move |stamp| cost(stamp).into());
        }
        let mut rest = target;
        self.for_each_row(|costs| {
            let row = rest.split_off_mut(..costs.len()).unwrap_or_default();
            row.iter_mut().zip(costs).for_each(|(value, &cost)| *value = cost.into());
            Ok(())
        })
    }

    /// Its minutes, if it has those and not costs.
    pub(crate) fn plain_minutes(&self) -> Option<&Stamps> {
        if let Distances::Minutes(stamps, None) = &self.0 { Some(stamps) } else { None }
    }

    pub(crate) fn anchors(&self) -> Option<&Anchors> {
        if let Distances::Legs(anchors) = &self.0 { Some(anchors) } else { None }
    }

    /// The first of the nearest, if any is reached.
    pub(super) fn nearest_of(&self, cells: impl Iterator<Item = Cell>) -> Option<Cell> {
        if let Some(anchors) = self.anchors() {
            return anchors.nearest_of(cells);
        }
        let reached = cells.filter_map(|cell| Some((self.distance(cell)?, cell)));
        reached.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cell)| cell)
    }

    /// The first such cell in C order.
    pub(super) fn first_cell_at(&self, distance: f64) -> Result<Option<Cell>, Error> {
        match self.plain_minutes() {
            Some(stamps) => first_cell_with(stamps, distance as i32),
            None => first_cell_with(self, distance as f32),
        }
    }
}

impl Rows for Field {
    type Sample = f32;

    fn shape(&self) -> Shape {
        self.shape()
    }

    fn for_each_row(&self, visit: impl FnMut(&[f32]) -> Result<(), Error>) -> Result<(), Error> {
        match &self.0 {
            Distances::Costs(slabs) => slabs.for_each_run(visit),
            Distances::Legs(anchors) => anchors.for_each_row(visit),
            Distances::Minutes(stamps, unit) => stamps.for_each_block(cost_of_stamp(*unit), visit),
        }
    }
}

fn cost_of_stamp(cost_of_a_minute: Option<f64>) -> impl Fn(u32) -> f32 + Copy {
    let unit = cost_of_a_minute.unwrap_or(1.0);
    move |stamp| if stamp == 0 { f32::INFINITY } else { (f64::from((stamp - 1) as i32) * unit) as f32 }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({})", self.shape())
    }
}
