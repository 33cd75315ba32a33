//! Connected components of a grid's open cells, labelled lazily by flood fills over bricks.
//!
//! At most one component is labelled only in part. The fill from an unlabelled cell alternates with the fill of that
//! component, until they meet or one of them ends. So a small pocket never costs a fill of the whole grid.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::brick::{Patch, spread_inside, step_across, step_inside};
use crate::{Cell, Error, Grid, memory};

pub(crate) struct Components {
    grid: Grid,
    /// The number of axes along which one move may go. Diagonal moves cut corners.
    max_axes: u32,
    /// For each brick, its labelled cells with the ID of the fill that reached them.
    labels: HashMap<usize, SmallVec<[(u64, usize); 1]>>,
    /// By fill ID. It is the ID of the component's first fill.
    component_ids: Vec<usize>,
    unfinished: Option<Fill>,
}

struct Fill {
    id: usize,
    seed: Cell,
    /// Keyed by the distance to the other fill's seed, so that two fills of one component meet soon.
    frontier: BinaryHeap<(Reverse<u64>, Patch)>,
}

/// Calls `visit` with the cells that moves along up to `max_axes` of the axes from `axis` on reach.
fn for_each_moved(
    patch: Patch,
    strides: [usize; 3],
    axis: usize,
    max_axes: u32,
    visit: &mut impl FnMut(Patch),
) {
    let Patch { brick, cells } = patch;
    for axis in (axis..3).filter(|_| max_axes > 0) {
        let moved = [
            Patch { brick, cells: step_inside(cells, axis, false) | step_inside(cells, axis, true) },
            Patch { brick: brick.wrapping_sub(strides[axis]), cells: step_across(cells, axis, false) },
            Patch { brick: brick.wrapping_add(strides[axis]), cells: step_across(cells, axis, true) },
        ];
        for patch in moved.into_iter().filter(|patch| patch.cells != 0) {
            visit(patch);
            for_each_moved(patch, strides, axis + 1, max_axes - 1, visit);
        }
    }
}

impl Components {
    pub fn new(grid: &Grid, max_axes: u32) -> Self {
        let (labels, component_ids) = Default::default();
        Self { grid: grid.clone(), max_axes, labels, component_ids, unfinished: None }
    }

    /// Two open cells have the same ID if and only if a route joins them.
    pub fn find_id(&mut self, cell: Cell) -> Result<usize, Error> {
        let patch = self.grid.layout().patch(cell);
        if let Some(id) = self.get_label(patch) {
            return Ok(id);
        }
        let id = self.component_ids.len();
        memory::push(&mut self.component_ids, id)?;
        let mut fill = Fill { id, seed: cell, frontier: BinaryHeap::new() };
        self.enqueue(&mut fill, patch, cell)?;
        let Some(mut other) = self.unfinished.take() else {
            self.unfinished = Some(fill);
            return Ok(id);
        };
        while !fill.frontier.is_empty() && !other.frontier.is_empty() {
            if self.expand(&mut fill, other.seed)? || self.expand(&mut other, cell)? {
                self.component_ids[id] = other.id;
                other.frontier.append(&mut fill.frontier);
            }
        }
        self.unfinished = [other, fill].into_iter().find(|fill| !fill.frontier.is_empty());
        Ok(self.component_ids[id])
    }

    /// The component of any labelled cell of `patch`.
    fn get_label(&self, patch: Patch) -> Option<usize> {
        let (_, id) = self.labels.get(&patch.brick)?.iter().find(|(cells, _)| cells & patch.cells != 0)?;
        Some(self.component_ids[*id])
    }

    /// Labels the unlabelled cells of `patch`, and all that straight moves within its brick reach from them. Returns
    /// whether `patch` has a cell of another fill.
    fn enqueue(&mut self, fill: &mut Fill, patch: Patch, target: Cell) -> Result<bool, Error> {
        let open = self.grid.bricks().get(patch.brick).copied().unwrap_or(0);
        let mut cells = patch.cells & open;
        if cells == 0 {
            return Ok(false);
        }
        let label_count = self.labels.len();
        let reserved = self.labels.try_reserve(1).and(fill.frontier.try_reserve(1));
        reserved.map_err(|_| memory::out_of_memory::<[u64; 8]>(label_count))?;
        let labels = self.labels.entry(patch.brick).or_default();
        let has_met = labels.iter().any(|&(own, id)| own & cells != 0 && self.component_ids[id] != fill.id);
        cells = labels.iter().fold(cells, |cells, (labelled, _)| cells & !labelled);
        if cells != 0 {
            while spread_inside(cells) & open & !cells != 0 {
                cells |= spread_inside(cells) & open;
            }
            labels.push((cells, fill.id));
            let patch = Patch { cells, ..patch };
            fill.frontier.push((Reverse(self.grid.layout().first_cell(patch).distance_to(target)), patch));
        }
        Ok(has_met)
    }

    /// Expands one patch of the frontier. Returns whether that met another fill.
    fn expand(&mut self, fill: &mut Fill, target: Cell) -> Result<bool, Error> {
        let mut has_met = Ok(false);
        if let Some((_, patch)) = fill.frontier.pop() {
            for_each_moved(patch, self.grid.layout().strides, 0, self.max_axes, &mut |moved| {
                if let Ok(earlier) = has_met {
                    has_met = self.enqueue(fill, moved, target).map(|now| now || earlier);
                }
            });
        }
        has_met
    }
}
