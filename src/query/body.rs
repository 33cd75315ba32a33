//! What a query knows of the body that moves: its radius, the faces that it may cross, and how far a start or an exit
//! may be moved to find room for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::snap::Snapper;
use crate::{Costs, Error, Face, Grid, Place, Query, Shape, VoxelSize};

/// A clearance may fall short of a radius by this share, and a distance exceed a snap by it. Both are rounded.
pub(crate) const SLACK: f64 = 1e-6;

/// Whether a body with a radius may reach beyond the grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Border {
    /// It stays inside, except across a [`Face`] that is a start or an exit, and along an axis of length 1.
    #[default]
    Closed,
    /// Only its centre stays inside.
    Open,
}

/// The faces that a body may not cross, with one bit for each [`Face`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ClosedFaces(u8);

impl ClosedFaces {
    pub fn new(border: Border, shape: Shape, places: [&[Place]; 2]) -> Self {
        let is_named = |index: usize| {
            places.into_iter().flatten().any(|it| matches!(*it, Place::Face(face) if face as usize == index))
        };
        let is_closed =
            |&index: &usize| border == Border::Closed && shape.sides()[index / 2] > 1 && !is_named(index);
        Self((0..=Face::East as usize).filter(is_closed).map(|index| 1 << index).sum())
    }

    /// From the centre of the cell at `index` along `axis` to the nearest closed face of that axis, in cells.
    #[inline]
    pub fn get_distance(self, shape: Shape, axis: usize, index: usize) -> f64 {
        let to_face = |bit: usize, cell_count: usize| {
            if self.0 >> (2 * axis + bit) & 1 == 1 { cell_count as f64 + 0.5 } else { f64::INFINITY }
        };
        to_face(0, index).min(to_face(1, shape.sides()[axis] - 1 - index))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Body {
    /// The grid before the cells without room became rock.
    pub open: Grid,
    /// The cells that are far enough from rock, and the costs to be fitted to them.
    clear: (Grid, Option<Costs>),
    pub cell_size: VoxelSize,
    pub radius: Option<f64>,
    pub snap: f64,
    pub border: Border,
    /// Whether a start or an exit without room is left out, as it is for the widest radius.
    pub skips_without_room: bool,
    cache: Arc<Cache>,
}

/// Shared by all queries with one body. Its locks are never held during work, as a forked process would inherit them.
#[derive(Default)]
struct Cache {
    /// Queries without places. Those with the same closed faces have one grid, and so can share a search.
    rooms: Mutex<HashMap<ClosedFaces, Query>>,
    snappers: Mutex<HashMap<ClosedFaces, Snapper>>,
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Cache")
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Body {
    /// `room` has the grid and the costs for `closed_faces`.
    pub(super) fn use_snapper<T>(
        &self,
        closed_faces: ClosedFaces,
        room: &Query,
        work: impl FnOnce(&mut Snapper) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let cached = lock(&self.cache.snappers).remove(&closed_faces);
        let mut snapper = cached.unwrap_or_else(|| Snapper::new(room));
        let result = work(&mut snapper);
        // A lack of memory may have interrupted a flood fill.
        if !matches!(result, Err(Error::OutOfMemory { .. })) {
            lock(&self.cache.snappers).insert(closed_faces, snapper);
        }
        result
    }

    pub(super) fn get_room(&self, closed_faces: ClosedFaces) -> Result<Query, Error> {
        if let Some(room) = lock(&self.cache.rooms).get(&closed_faces) {
            return Ok(room.clone());
        }
        let (clear, costs) = &self.clear;
        let index_range = |axis: usize| {
            let least = self.radius.unwrap_or(0.0) * (1.0 - SLACK) / self.cell_size.sizes()[axis];
            let fits = |&index: &usize| closed_faces.get_distance(clear.shape(), axis, index) >= least;
            let mut indices = (0..clear.shape().sides()[axis]).filter(fits);
            indices.next().map_or(0..0, |first| first..indices.next_back().unwrap_or(first) + 1)
        };
        let room = Query::new(&clear.keep_box([0, 1, 2].map(index_range))?);
        let room = if let Some(costs) = costs { room.with_costs(costs)? } else { room };
        Ok(lock(&self.cache.rooms).entry(closed_faces).or_insert(room).clone())
    }
}

impl Query {
    /// Lets each start or exit cell that is given from now on move this far, if it is rock or has no
    /// [room](crate::Clearance::fit). Its candidates are the cells with room, and of an open cell only those that it
    /// sees. Of the pairs of candidates that a route connects, the one with the least sum of distances is taken. Any
    /// other cell moves to its nearest candidate. Faces and masks keep their cells that have room, and are not moved.
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is negative or NaN, or [`Error::SpacingNeeded`] for a voxel size that cannot be used.
    pub fn with_snap(self, snap: f64) -> Result<Self, Error> {
        if snap.is_nan() || snap < 0.0 {
            return Err(Error::Invalid(format!("a snap must be 0 or more, found {snap}")));
        }
        let body = Body { snap, cache: Arc::default(), ..self.body()? };
        if body.radius.is_none() {
            lock(&body.cache.rooms).insert(ClosedFaces::default(), self.rules_only());
        }
        let named_places = self.named_places.clone().filter(|_| body.radius.is_some());
        Ok(Self { body: Some(body.into()), named_places, ..self })
    }

    /// The radius that a [`Clearance`](crate::Clearance) has made it for.
    pub fn radius(&self) -> Option<f64> {
        self.body.as_ref()?.radius
    }

    /// The unit of the radius, if that goes by a voxel size that names one.
    pub fn radius_unit(&self) -> Option<&str> {
        self.body.as_ref()?.cell_size.unit()
    }

    /// The grid in which the cells without room for the radius are still open.
    pub fn grid_without_radius(&self) -> &Grid {
        self.body.as_ref().map_or(&self.grid, |body| &body.open)
    }

    /// That of a point that stays where it is put, unless the query has another.
    pub(crate) fn body(&self) -> Result<Body, Error> {
        if let Some(body) = &self.body {
            return Ok(Body::clone(body));
        }
        let cell_size =
            match (self.costs.as_ref().and_then(|costs| costs.given_spacing()), self.grid.voxel_size()) {
                (None, Some(own)) => own.ensure_usable().map(|()| own.clone()),
                (spacing, _) => VoxelSize::new(spacing.unwrap_or([1.0; 3]), None),
            }?;
        Ok(Body {
            open: self.grid.clone(),
            clear: (self.grid.clone(), None),
            cell_size,
            radius: None,
            snap: 0.0,
            border: Border::Open,
            skips_without_room: false,
            cache: Arc::default(),
        })
    }

    /// A query with the same rules and no places, on those cells of `clear` that `border` leaves room in.
    pub(crate) fn with_room(
        &self,
        clear: Grid,
        radius: f64,
        border: Border,
        skips_without_room: bool,
    ) -> Result<Self, Error> {
        let costs = self.costs.as_ref().map(|costs| costs.given.clone().with_body(radius > 0.0));
        let (clear, radius, cache) = ((clear, costs), Some(radius), Arc::default());
        let body = Body { clear, radius, border, skips_without_room, cache, ..self.body()? };
        let room = body.get_room(ClosedFaces::new(border, self.grid.shape(), [&[]; 2]))?;
        Ok(Self { method: self.method, limit: self.limit, body: Some(body.into()), ..room })
    }
}
