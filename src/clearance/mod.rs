//! A body with a radius. The cells that have no room for it become rock, and the grid that is left is searched as any other.

mod envelope;
mod transform;
mod widest;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use transform::Transform;

use crate::grid::brick::EDGE;
use crate::memory::{self, ZeroedVec};
use crate::pool::Pool;
use crate::query::body::{ClosedFaces, SLACK};
use crate::{Border, Error, Progress, Query};

/// How much room the cells of a query's grid have.
///
/// A cell's *clearance* is the distance from its centre to the nearest point of any rock's cube. It goes by the spacing
/// of the query's costs, or else by the grid's voxel size.
/// A body also keeps its radius from the grid's [`Border`].
///
/// ```
/// use dungeon_bfs::{Clearance, Cpu, Engine, Face, Grid, Query, Shape};
///
/// // A wall with a door that is three cells wide.
/// let grid = Grid::from_fn(Shape::new(1, 9, 9)?, |cell| cell.column != 4 || (3..6).contains(&cell.row))?;
/// let clearance = Clearance::new(&Query::new(&grid));
/// let mut cpu = Cpu::new();
///
/// let too_wide = clearance.fit(2.0)?.with_starts([Face::West])?.with_exits([Face::East])?;
/// assert_eq!(cpu.solve(&too_wide)?.minutes(), None);
///
/// let widest = clearance.widest(&[Face::West.into()], &[Face::East.into()], |query| cpu.solve(query))?;
/// assert_eq!((widest.radius(), cpu.solve(&widest)?.minutes()), (Some(1.5), Some(8)));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
pub struct Clearance {
    rules: Query,
    pool: Pool,
    progress: Progress,
    border: Border,
    /// The greatest radius that each cell has room for, in C order, under the faces of the last call of `widest`.
    radii: Mutex<Option<(ClosedFaces, Arc<ZeroedVec<f32>>)>>,
}

impl Clearance {
    /// Takes the query's grid, costs, limit, method and snap. Its places and its radius are not used.
    pub fn new(rules: &Query) -> Self {
        let pool = Pool::of_at_most(usize::MAX);
        let (progress, border, radii) = Default::default();
        Self { rules: rules.clone(), pool, progress, border, radii }
    }

    /// Sets whether a body may reach beyond the grid. By default the border is closed.
    #[must_use]
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// Works on at most this many threads, where it otherwise has one for each core.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { pool: Pool::of_at_most(threads.get()), ..self }
    }

    /// Lets `progress` cancel the work.
    #[must_use]
    pub fn with_progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// Writes each cell's clearance in C order: 0 for rock, and infinity if the grid has no rock. The border plays
    /// no part.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless there is one value for each cell, and otherwise as [`Clearance::fit`].
    pub fn copy_to(&self, values: &mut [f32]) -> Result<(), Error> {
        self.measure(ClosedFaces::default(), values)
    }

    /// A query without places for a body of this radius. A cell has room if its clearance is at least the radius, within
    /// a millionth. The others are rock, and no move cuts a corner, so no point of a route is nearer to rock than that.
    /// Under [`Border::Closed`], the query's [grid](Query::grid) depends on the faces among its starts and exits.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a radius that is negative or NaN, [`Error::SpacingNeeded`] for a voxel size that cannot be
    /// used, [`Error::Limit`], [`Error::Cancelled`] or [`Error::OutOfMemory`].
    pub fn fit(&self, radius: f64) -> Result<Query, Error> {
        if radius.is_nan() || radius < 0.0 {
            return Err(Error::Invalid(format!("a radius must be 0 or more, found {radius}")));
        }
        let open = self.rules.grid_without_radius();
        let least = (radius * (1.0 - SLACK)).powi(2);
        let mut bricks = ZeroedVec::<u64>::zeroed(open.bricks().len())?;
        let room = memory::as_atomics::<_, AtomicU64>(&mut bricks);
        self.transform()?.for_each_row(|first, squares| {
            let (brick, bit) = open.layout().locate(first);
            for ((room, open), squares) in
                room[brick..].iter().zip(&open.bricks()[brick..]).zip(squares.chunks(EDGE))
            {
                let cells =
                    squares.iter().rev().fold(0, |cells, &square| 2 * cells + u64::from(square >= least));
                room.store(room.load(Relaxed) | cells << bit & open, Relaxed);
            }
        })?;
        self.rules.with_room(open.with_bricks(bricks), radius, self.border, false)
    }

    fn transform(&self) -> Result<Transform<'_>, Error> {
        let sizes = self.rules.body()?.cell_size.sizes();
        let grid = self.rules.grid_without_radius();
        Ok(Transform { grid, sizes, pool: &self.pool, progress: &self.progress })
    }

    /// Writes each cell's distance to rock or to the nearest of `closed_faces`.
    fn measure(&self, closed_faces: ClosedFaces, values: &mut [f32]) -> Result<(), Error> {
        let shape = self.rules.grid().shape();
        if values.len() as u64 != shape.cell_count() {
            return Err(Error::Invalid(format!("{} values do not fit a {shape} grid", values.len())));
        }
        let values = memory::as_atomics::<_, AtomicU32>(values);
        let transform = self.transform()?;
        let to_face =
            |axis: usize, index: usize| closed_faces.get_distance(shape, axis, index) * transform.sizes[axis];
        let mut by_column = memory::filled(shape.sides()[2], 0.0)?;
        (0..).zip(&mut by_column).for_each(|(column, distance)| *distance = to_face(2, column) as f32);
        transform.for_each_row(|first, squares| {
            let by_row = to_face(0, first.level).min(to_face(1, first.row)) as f32;
            for ((value, square), by_column) in
                values[shape.index_of(first)..].iter().zip(squares).zip(&by_column)
            {
                // The bits of floats from 0 up are in their order.
                let bits = [square.sqrt() as f32, by_row, *by_column].map(f32::to_bits);
                value.store(bits[0].min(bits[1]).min(bits[2]), Relaxed);
            }
        })
    }
}

impl fmt::Debug for Clearance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clearance({})", self.rules.grid().shape())
    }
}
