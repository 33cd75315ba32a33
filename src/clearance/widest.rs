//! The greatest radius at which an exit is reached: a bisection over the clearances that occur, with a search for each step.

use std::hint::select_unpredictable;
use std::sync::{Arc, Mutex, PoisonError};

use super::Clearance;
use crate::grid::brick::{cell_of_bit, set_bits};
use crate::memory::ZeroedVec;
use crate::query::body::{ClosedFaces, SLACK};
use crate::{Answer, Border, Cell, Error, Grid, Place, Query};

/// A thread takes so many bricks at once.
const BRICKS_IN_PART: usize = 1 << 14;

/// The cells that have room for some radius.
struct Room {
    grid: Grid,
    radii: Radii,
}

/// The clearances that occur around a radius.
#[derive(Clone, Copy)]
struct Radii {
    /// The greatest of the cells without room.
    below: f32,
    /// The least of the cells with room.
    least: f32,
    /// The greatest of all.
    greatest: f32,
}

impl Radii {
    const NONE: Self = Self { below: 0.0, least: f32::INFINITY, greatest: 0.0 };

    /// The bits of floats from 0 up are in their order, and integers are compared faster.
    #[inline(always)]
    fn joined(self, other: Self) -> Self {
        let greater = |a: f32, b: f32| f32::from_bits(a.to_bits().max(b.to_bits()));
        let least = f32::from_bits(self.least.to_bits().min(other.least.to_bits()));
        Self {
            below: greater(self.below, other.below),
            least,
            greatest: greater(self.greatest, other.greatest),
        }
    }
}

/// What the steps of one bisection share.
struct Bisection<'a, Solve> {
    clearance: &'a Clearance,
    radii: &'a [f32],
    /// The rules of a step's search.
    rules: Query,
    places: [&'a [Place]; 2],
    solve: Solve,
}

impl Clearance {
    /// The query between these places for the greatest [radius](Query::radius) at which an exit is reached. The radius is
    /// infinite if neither rock nor the border bounds it, and 0 if nothing gets through. A start or an exit that has no
    /// room for it, even with the query's snap, is left out. It calls `solve` about a dozen times, and takes four bytes
    /// a cell.
    ///
    /// # Errors
    /// [`Error::Invalid`] without an exit; as [`Clearance::fit`] and [`Query::with_starts`]; and whatever `solve` gives.
    pub fn widest(
        &self,
        starts: &[Place],
        exits: &[Place],
        solve: impl FnMut(&Query) -> Result<Answer, Error>,
    ) -> Result<Query, Error> {
        if exits.is_empty() {
            return Err(Error::Invalid("the widest radius needs an exit, found none".into()));
        }
        let open = self.rules.grid_without_radius();
        let for_a_point =
            self.rules.with_room(open.clone(), 0.0, Border::Open, false)?.with_places(starts, exits)?;
        let mut rules = for_a_point.clone().with_limit(f64::INFINITY)?;
        // Moves that cut no corner connect the same cells as six moves do, and those are searched fastest.
        rules.costs = None;
        let radii = self.get_radii(ClosedFaces::new(self.border, open.shape(), [starts, exits]))?;
        let mut bisection =
            Bisection { clearance: self, radii: &radii, rules, places: [starts, exits], solve };
        let mut widest = bisection.widest(open)?;
        // A limit makes the bisection much slower, and matters only if the widest way without it is too long.
        if let Some(without_limit) = widest.filter(|_| for_a_point.has_limit()) {
            bisection.rules = for_a_point.clone();
            let query = bisection.query_in(&bisection.room(open, without_limit)?)?;
            if (bisection.solve)(&query)?.distance().is_none() {
                widest = bisection.widest(open)?;
            }
        }
        let Some(widest) = widest else { return Ok(for_a_point) };
        let room = bisection.room(open, widest * (1.0 - SLACK as f32))?;
        // By way of its shortest decimal, 0.275 does not become 0.2750000059.
        let radius = widest.to_string().parse().unwrap_or(widest.into());
        self.rules.with_room(room.grid, radius, self.border, true)?.with_places(starts, exits)
    }

    fn get_radii(&self, closed_faces: ClosedFaces) -> Result<Arc<ZeroedVec<f32>>, Error> {
        let lock_cache = || self.radii.lock().unwrap_or_else(PoisonError::into_inner);
        lock_cache().take_if(|(own, _)| *own != closed_faces);
        if let Some((_, radii)) = lock_cache().as_ref().filter(|(own, _)| *own == closed_faces) {
            return Ok(radii.clone());
        }
        let mut radii = ZeroedVec::zeroed(self.rules.grid().shape().cell_count() as usize)?;
        self.measure(closed_faces, &mut radii)?;
        Ok(lock_cache().insert((closed_faces, radii.into())).1.clone())
    }
}

impl<Solve: FnMut(&Query) -> Result<Answer, Error>> Bisection<'_, Solve> {
    /// An end that loses its own room may snap to other cells, and get through from there. So each range of radii
    /// between two such losses is bisected alone. Without a snap there is one range.
    fn widest(&mut self, open: &Grid) -> Result<Option<f32>, Error> {
        let (snaps, places) = (self.rules.body()?.snap > 0.0, self.places);
        let get_ends = |query: &Query| -> [Vec<Cell>; 2] {
            let names_cells = |side: usize| places[side].iter().any(|it| it.cell_in(open.shape()).is_some());
            [
                query.starts().filter(|_| names_cells(0)).collect(),
                query.exits().filter(|_| names_cells(1)).collect(),
            ]
        };
        let mut widest = None;
        let mut room = self.room(open, f32::MIN_POSITIVE)?;
        loop {
            let query = self.query_in(&room)?;
            if query.starts().next().is_none() || query.exits().next().is_none() {
                return Ok(widest);
            }
            let named = places.into_iter().flatten().filter_map(|place| place.cell_in(open.shape()));
            let get_radius = |cell: Cell| self.radii[open.shape().index_of(cell)];
            let own_radii = named.map(get_radius).filter(|&own| snaps && own >= room.radii.least);
            let mut last = own_radii.fold(room.radii.greatest, f32::min);
            if snaps && query.has_limit() {
                // Ends that move on may come within the limit, so a range also ends where they do.
                let ends = get_ends(&query);
                last = ends.iter().flatten().copied().map(get_radius).fold(last, f32::min);
                last = self.bisect(&room, last, |_, trial| Ok(get_ends(trial) == ends))?;
            }
            let escapes = |solve: &mut Solve, trial: &Query| Ok(solve(trial)?.distance().is_some());
            if escapes(&mut self.solve, &query)? {
                widest = Some(self.bisect(&room, last, escapes)?);
            }
            if last == room.radii.greatest {
                return Ok(widest);
            }
            room = self.room(&room.grid, last.next_up())?;
        }
    }

    /// The greatest radius up to `high` whose query meets `condition`. The least of `room` does.
    fn bisect(
        &mut self,
        room: &Room,
        mut high: f32,
        condition: impl Fn(&mut Solve, &Query) -> Result<bool, Error>,
    ) -> Result<f32, Error> {
        let mut low = room.radii.least;
        let mut grid = room.grid.clone();
        let mut radius = high;
        while low < high {
            let trial = self.room(&grid, radius)?;
            let query = self.query_in(&trial)?;
            if condition(&mut self.solve, &query)? {
                low = trial.radii.least;
                grid = trial.grid;
            } else {
                high = trial.radii.below;
            }
            radius = low.midpoint(high).max(low.next_up());
        }
        Ok(low)
    }

    /// The radii include the border, so the query does not apply it again.
    fn query_in(&self, room: &Room) -> Result<Query, Error> {
        let query = self.rules.with_room(room.grid.clone(), room.radii.least.into(), Border::Open, true)?;
        query.with_places(self.places[0], self.places[1])
    }

    /// Those open cells of `within` that have room for the radius.
    fn room(&self, within: &Grid, radius: f32) -> Result<Room, Error> {
        let shape = within.shape();
        let offsets: [usize; 64] = std::array::from_fn(|bit| shape.index_of(cell_of_bit([0; 3], bit)));
        let mut bricks = ZeroedVec::<u64>::zeroed(within.bricks().len())?;
        let all = Mutex::new(Radii::NONE);
        self.clearance.pool.try_for_each(
            bricks.chunks_mut(BRICKS_IN_PART).enumerate(),
            |(part, bricks)| {
                let mut own = Radii::NONE;
                let numbered = (part * BRICKS_IN_PART..).zip(bricks);
                for (brick, cells) in numbered.filter(|(brick, _)| within.bricks()[*brick] != 0) {
                    let radii = &self.radii[shape.index_of(within.layout().cell(brick, 0))..];
                    for (bit, value) in
                        set_bits(within.bricks()[brick]).map(|bit| (bit, radii[offsets[bit % 64]]))
                    {
                        let has_room = value.to_bits() >= radius.to_bits();
                        *cells |= u64::from(has_room) << bit;
                        let either = |with: f32, without: f32| {
                            f32::from_bits(select_unpredictable(has_room, with.to_bits(), without.to_bits()))
                        };
                        own = own.joined(Radii {
                            below: either(0.0, value),
                            least: either(value, f32::INFINITY),
                            greatest: value,
                        });
                    }
                }
                let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
                *all = all.joined(own);
                self.clearance.progress.ensure_wanted()
            },
        )?;
        Ok(Room {
            grid: within.with_bricks(bricks),
            radii: all.into_inner().unwrap_or_else(PoisonError::into_inner),
        })
    }
}
