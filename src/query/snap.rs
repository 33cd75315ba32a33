//! Moves starts and exits that have no room. A *candidate* of such a cell is a cell with room within the snap distance,
//! which it also has to see if it is open.

use foldhash::HashMap;

use super::body::{Body, SLACK};
use crate::grid::brick::{EDGE, cell_of_bit, set_bits};
use crate::grid::cell_set::CellSet;
use crate::grid::components::Components;
use crate::grid::sight::{OpenSpace, Sight};
use crate::{Cell, Error, Grid, Place, Query, memory};

/// Candidates are ordered by distance, and then in C order. The distance has 32 bits, so that rounding breaks no tie.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Candidate {
    distance: f32,
    cell: Cell,
}

/// The starts or the exits of a query.
pub(super) struct Side {
    /// The cells that have room, and so stay.
    pub fixed: CellSet,
    pub moved: Vec<Moved>,
}

pub(super) struct Moved {
    pub place_index: usize,
    from: Cell,
    pub to: Cell,
}

/// Snaps cells into one grid. It keeps what it has found for later queries.
pub(super) struct Snapper {
    room: Grid,
    components: Components,
    nearest: HashMap<Cell, Option<Candidate>>,
    nearest_by_component: HashMap<Cell, HashMap<usize, Candidate>>,
}

impl Body {
    fn get_snap_reach(&self) -> f64 {
        let (sides, sizes) = (self.open.shape().sides(), self.cell_size.sizes());
        let diagonal = (0..3).map(|axis| sides[axis] as f64 * sizes[axis]).fold(0.0, f64::hypot);
        diagonal.min(self.snap * (1.0 + SLACK))
    }

    /// Keeps the nearest candidate of `cell` within `reach` for each key that `get_key` gives the open cells of `room`.
    fn scan_candidates(
        &self,
        room: &Grid,
        cell: Cell,
        reach: f64,
        mut get_key: impl FnMut(Cell) -> Result<usize, Error>,
    ) -> Result<HashMap<usize, Candidate>, Error> {
        let (at, sides, sizes) = (cell.coordinates(), room.shape().sides(), self.cell_size.sizes());
        let no_shortcuts = OpenSpace::default();
        let sight = self.open.is_open(cell).then(|| Sight::new(&self.open, &no_shortcuts));
        let brick_range = |axis: usize| {
            let cell_count = (reach / sizes[axis]) as usize;
            let last = at[axis].saturating_add(cell_count).min(sides[axis] - 1);
            at[axis].saturating_sub(cell_count) / EDGE..last / EDGE + 1
        };
        let rows = brick_range(0).flat_map(|level| brick_range(1).map(move |row| (level, row)));
        let mut nearest = HashMap::<usize, Candidate>::default();
        for brick in rows.flat_map(|(level, row)| brick_range(2).map(move |column| [level, row, column])) {
            for bit in set_bits(room.bricks()[room.layout().brick_at(brick)]) {
                let other = cell_of_bit(brick.map(|index| EDGE * index), bit);
                let gap = |axis: usize| at[axis].abs_diff(other.coordinates()[axis]) as f64 * sizes[axis];
                let distance = (0..3).map(|axis| gap(axis).powi(2)).sum::<f64>().sqrt();
                if distance > reach {
                    continue;
                }
                let (key, candidate) =
                    (get_key(other)?, Candidate { distance: distance as f32, cell: other });
                if nearest.get(&key).is_none_or(|best| candidate < *best)
                    && sight.as_ref().is_none_or(|sight| sight.is_clear(cell, other))
                {
                    nearest.insert(key, candidate);
                }
            }
        }
        Ok(nearest)
    }
}

impl Snapper {
    pub fn new(room: &Query) -> Self {
        // Moves that cut no corner connect the same cells as six moves do.
        let rules = room.costs.as_ref().map(|costs| &costs.rules).filter(|rules| rules.cuts_corners);
        let components = Components::new(room.grid(), rules.map_or(1, |rules| rules.most_axes()));
        let (nearest, nearest_by_component) = Default::default();
        Self { room: room.grid().clone(), components, nearest, nearest_by_component }
    }

    pub fn snap_to_nearest(&mut self, body: &Body, places: &[Place]) -> Result<Side, Error> {
        let mut moved = Vec::new();
        for (place_index, place) in places.iter().enumerate() {
            let Some(cell) = place.find_rock_cell(&self.room) else { continue };
            match self.find_nearest(body, cell)? {
                Some(to) => memory::push(&mut moved, Moved { place_index, from: cell, to })?,
                None if body.skips_without_room => {}
                None if body.snap == 0.0 && !body.open.is_open(cell) => return Err(Error::InRock { cell }),
                None => return Err(Error::NoRoom { cell, snap: body.snap }),
            }
        }
        let fixed = places.iter().filter(|place| place.find_rock_cell(&self.room).is_none());
        Ok(Side { fixed: CellSet::of_places(&self.room, fixed.cloned())?, moved })
    }

    /// The reach of the scan doubles, so that a large snap distance costs nothing where room is near.
    fn find_nearest(&mut self, body: &Body, cell: Cell) -> Result<Option<Cell>, Error> {
        let max_reach = body.get_snap_reach();
        let mut reach = body.cell_size.sizes().into_iter().fold(max_reach, f64::min);
        while !self.nearest.contains_key(&cell) {
            let nearest = body.scan_candidates(&self.room, cell, reach, |_| Ok(0))?.remove(&0);
            if nearest.is_some() || reach >= max_reach {
                self.nearest.insert(cell, nearest);
            }
            reach = max_reach.min(2.0 * reach);
        }
        Ok(self.nearest[&cell].map(|candidate| candidate.cell))
    }

    /// Both sides have moved their cells to the nearest candidates. This moves two of them on to the connected pair of
    /// candidates that has the least sum of distances, if there is one.
    pub fn connect(&mut self, body: &Body, mut sides: [Side; 2]) -> Result<[Side; 2], Error> {
        let is_empty = |side: &Side| side.moved.is_empty() && side.fixed.patches().is_empty();
        if sides.iter().any(is_empty) || sides.iter().all(|side| side.moved.is_empty()) {
            return Ok(sides);
        }
        // The nearest candidates are usually connected, and then no others have to be scanned.
        for scans_all in [false, true] {
            let starts = self.group_by_component(body, &sides[0], scans_all)?;
            let exits = self.group_by_component(body, &sides[1], scans_all)?;
            let pairs = starts.iter().filter_map(|(id, start)| Some([*start, *exits.get(id)?]));
            let get_rank = |[(start, _), (exit, _)]: &[(Candidate, Option<usize>); 2]| {
                ((f64::from(start.distance) + f64::from(exit.distance)).to_bits(), start.cell.min(exit.cell))
            };
            let Some(best) = pairs.min_by_key(get_rank) else { continue };
            let is_nearest = |(side, (own, _)): (&HashMap<_, (Candidate, _)>, (Candidate, _))| {
                side.values().all(|(other, _)| own.distance <= other.distance)
            };
            if scans_all || [&starts, &exits].into_iter().zip(best).all(is_nearest) {
                for (side, (candidate, index)) in sides.iter_mut().zip(best) {
                    index.into_iter().for_each(|index| side.moved[index].to = candidate.cell);
                }
                break;
            }
        }
        Ok(sides)
    }

    /// For each component, the side's nearest candidate in it, with its index in `side.moved` unless it is fixed.
    fn group_by_component(
        &mut self,
        body: &Body,
        side: &Side,
        scans_all: bool,
    ) -> Result<HashMap<usize, (Candidate, Option<usize>)>, Error> {
        let mut best = HashMap::default();
        let mut offer = |id: usize, offered: (Candidate, Option<usize>)| {
            let kept = best.entry(id).or_insert(offered);
            *kept = if offered.0 < kept.0 { offered } else { *kept };
        };
        for cell in side.fixed.cells(*self.room.layout()) {
            offer(self.components.find_id(cell)?, (Candidate { distance: 0.0, cell }, None));
        }
        for (index, &Moved { from: cell, .. }) in side.moved.iter().enumerate() {
            if scans_all && !self.nearest_by_component.contains_key(&cell) {
                let get_id = |other| self.components.find_id(other);
                let candidates = body.scan_candidates(&self.room, cell, body.get_snap_reach(), get_id)?;
                self.nearest_by_component.insert(cell, candidates);
            }
            if scans_all {
                self.nearest_by_component[&cell].iter().for_each(|(&id, &it)| offer(id, (it, Some(index))));
            } else if let Some(nearest) = self.nearest[&cell] {
                offer(self.components.find_id(nearest.cell)?, (nearest, Some(index)));
            }
        }
        Ok(best)
    }
}
