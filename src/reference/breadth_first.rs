//! The queue BFS, on cells that are numbered in C order with a wall of rock around the grid.

use super::Reference;
use crate::answer::field::Distances;
use crate::answer::search_result::SearchResult;
use crate::answer::stamps::Stamps;
use crate::grid::GridId;
use crate::memory::{self, ZeroedVec};
use crate::{Cell, Context, Error, Flood, Grid, Query};

/// A bit for each number.
struct Marks(ZeroedVec<u64>);

impl Marks {
    fn get(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn flip(&mut self, index: usize) {
        self.0[index / 64] ^= 1 << (index % 64);
    }
}

pub(super) struct OpenCells {
    grid: GridId,
    /// From a level to the next, and from a row to the next. Rows begin at a multiple of 4.
    strides: [usize; 2],
    marks: Marks,
}

impl OpenCells {
    fn of(grid: &Grid) -> Result<Self, Error> {
        let [levels, rows, columns] = grid.shape().sides();
        let row_stride = (columns + 1).next_multiple_of(4);
        let strides = [(rows + 1) * row_stride, row_stride];
        let marks = Marks(ZeroedVec::zeroed(((levels + 2) * strides[0]).div_ceil(64))?);
        let mut open = Self { grid: grid.id(), strides, marks };
        for first in (0..levels).flat_map(|level| (0..rows).map(move |row| Cell::new(level, row, 0))) {
            let words = (open.index(first)..).step_by(4).zip(grid.row_from(first));
            let marks = &mut open.marks.0[..];
            words.for_each(|(index, four)| marks[index / 64] |= (four as u64) << (index % 64));
        }
        Ok(open)
    }

    fn index(&self, cell: Cell) -> usize {
        (cell.level + 1) * self.strides[0] + cell.row * self.strides[1] + cell.column
    }

    fn cell(&self, index: usize) -> Cell {
        let [level, row] = self.strides;
        Cell::new(index / level - 1, index % level / row, index % row)
    }
}

impl std::fmt::Debug for OpenCells {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.grid.fmt(f)
    }
}

impl Reference {
    pub(super) fn answer_in_minutes(
        &mut self,
        query: &Query,
        context: &mut Context,
    ) -> Result<SearchResult, Error> {
        let grid = query.grid();
        let wants = query.wants;
        let kept = self.open.take().filter(|open| open.grid == grid.id());
        let open = &*self.open.insert(kept.map_or_else(|| OpenCells::of(grid), Ok)?);
        let mut unseen = Marks(ZeroedVec::zeroed(open.marks.0.len())?);
        unseen.0.copy_from_slice(&open.marks.0);
        let mut is_exit = Marks(ZeroedVec::zeroed(open.marks.0.len())?);
        query.exits().for_each(|exit| is_exit.flip(open.index(exit)));
        let mut front = Vec::new();
        for start in query.starts() {
            unseen.flip(open.index(start));
            memory::push(&mut front, open.index(start))?;
        }

        let mut field = (wants.field || wants.route).then(|| Stamps::unreached(grid.shape())).transpose()?;
        let mut flood = Flood::default();
        let mut nearest = None;
        let mut next = Vec::new();
        for minute in 0..=query.last_minute() {
            if front.is_empty() || nearest.is_some() && !wants.flood {
                break;
            }
            flood = Flood { reached: flood.reached + front.len() as u64, farthest: minute as f64 };
            context.progress.set_search(minute, flood.reached)?;
            if let Some(field) = &mut field {
                for &index in &front {
                    let place = field.index(open.cell(index));
                    field.values[place] = Stamps::stamp(minute)?;
                }
            }
            nearest = nearest.or_else(|| {
                front.iter().find(|&&index| is_exit.get(index)).map(|&exit| (open.cell(exit), minute))
            });
            expand(&front, open.strides, &mut unseen.0, &mut next)?;
            std::mem::swap(&mut front, &mut next);
        }
        context.stats.wavefronts += flood.farthest as u64;
        context.stats.cells_touched += flood.reached;

        let field = field.map(Stamps::finished);
        let mut result = SearchResult::from_minutes(nearest.map(|(_, minutes)| minutes));
        if let (true, Some(field), Some((exit, _))) = (wants.route, &field, nearest) {
            result.route = Some(field.route_to(exit)?);
        }
        result.flood = wants.flood.then_some(flood);
        result.field = field.filter(|_| wants.field).map(|it| (Distances::Minutes(it, None), None).into());
        Ok(result)
    }
}

/// Makes `next` the unseen neighbours of the front, which are then seen.
fn expand(
    front: &[usize],
    [level, row]: [usize; 2],
    unseen: &mut [u64],
    next: &mut Vec<usize>,
) -> Result<(), Error> {
    next.clear();
    for &cell in front {
        for neighbour in [cell - 1, cell + 1, cell - row, cell + row, cell - level, cell + level] {
            let bit = 1 << (neighbour % 64);
            if unseen[neighbour / 64] & bit != 0 {
                unseen[neighbour / 64] ^= bit;
                memory::push(next, neighbour)?;
            }
        }
    }
    Ok(())
}
