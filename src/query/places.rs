//! The starts and exits of a query whose body makes them depend on each other: a face among either gives room to the
//! cells near it, and a snapped cell has to be connected to the other end.

use std::sync::Arc;

use super::body::ClosedFaces;
use super::snap::Side;
use crate::{Border, Error, Labels, Place, Query, memory};

/// The starts and the exits as the caller gave them. `None` stands for cells that the query had before its body.
pub(super) type NamedPlaces = [Option<Arc<Vec<Place>>>; 2];

pub(super) fn collect_places(mut places: impl Iterator<Item = Place>) -> Result<Arc<Vec<Place>>, Error> {
    let mut collected = Vec::new();
    places.try_for_each(|place| memory::push(&mut collected, place))?;
    Ok(collected.into())
}

impl Query {
    /// Replaces the starts and the exits together. For a body with a radius, a face among either gives room to the
    /// cells near it, so this accepts cells that [`Query::with_starts`] alone would refuse.
    ///
    /// # Errors
    /// As [`Query::with_starts`].
    pub fn with_places(self, starts: &[Place], exits: &[Place]) -> Result<Self, Error> {
        let [starts, exits] = [starts, exits].map(|places| places.iter().cloned());
        if !self.keeps_places() {
            return self.with_starts(starts)?.with_exits(exits);
        }
        self.resolve_places([Some(collect_places(starts)?), Some(collect_places(exits)?)], false)
    }

    /// Whether its grid and its ends depend on all of its places together.
    pub(super) fn keeps_places(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.radius.is_some() || body.snap > 0.0)
    }

    fn get_named(&self, side: usize) -> Option<&Arc<Vec<Place>>> {
        self.named_places.as_ref()?[side].as_ref()
    }

    pub(crate) fn get_closed_faces(&self) -> ClosedFaces {
        let border = self.body.as_ref().map_or(Border::Open, |body| body.border);
        ClosedFaces::new(
            border,
            self.grid.shape(),
            [0, 1].map(|side| self.get_named(side).map_or(&[][..], |it| it)),
        )
    }

    /// Replaces the sides that are `Some`, selects the grid for the faces of both, and snaps both into it.
    pub(super) fn resolve_places(mut self, new: NamedPlaces, has_labels: bool) -> Result<Self, Error> {
        let body = self.body.clone().expect("only a query with a body keeps its places");
        let named = Arc::new([0, 1].map(|side| new[side].as_ref().or(self.get_named(side)).cloned()));
        self.named_places = Some(named.clone());
        let closed_faces = self.get_closed_faces();
        Self { grid: self.grid, costs: self.costs, .. } = body.get_room(closed_faces)?;
        let sides = body.use_snapper(closed_faces, &self, |snapper| {
            let own_sets = [self.starts.as_ref(), Some(&self.exits)];
            let [starts, exits] = [0, 1].map(|side| match &named[side] {
                Some(places) => snapper.snap_to_nearest(&body, places),
                None => Ok(Side { fixed: own_sets[side].cloned().unwrap_or_default(), moved: Vec::new() }),
            });
            snapper.connect(&body, [starts?, exits?])
        })?;

        self.labels.take_if(|_| new[0].is_some());
        if let Some(places) = named[0].as_ref().filter(|_| has_labels) {
            let stays = |place: &Place| place.find_rock_cell(&self.grid).is_none();
            let mut places: Vec<_> = places.iter().map(|place| stays(place).then(|| place.clone())).collect();
            sides[0].moved.iter().for_each(|moved| places[moved.place_index] = Some(moved.to.into()));
            self.labels = Some(Labels::of_places(&self.grid, &places)?);
        }
        let [starts, exits] =
            sides.map(|side| side.fixed.with_cells(&self.grid, side.moved.iter().map(|it| it.to)));
        self.starts = Some(starts?).filter(|_| named[0].is_some() || self.starts.is_some());
        self.exits = exits?;
        self.has_exit = named[1].as_ref().map_or(self.has_exit, |exits| !exits.is_empty());
        Ok(self)
    }
}
