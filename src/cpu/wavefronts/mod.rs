//! Breadth-first search on words of 256 cells: from both ends for the minutes, and from the starts alone for a flood.
//!
//! ```text
//! reached = the starts
//! for each minute, until nothing is due or an exit is reached:
//!     for each due tile:
//!         reached += its open cells beside reached ones
//!         the tiles in which those have unreached neighbours are due next
//! ```
//!
//! - A word holds one colour of a tile's chessboard, since a front from one cell has one colour (`tiling.rs`).
//! - A visit to a word is a few dozen shifts and masks, with no branch that depends on its cells (`wide.rs`).
//! - A narrow front needs no lists of due tiles, and runs many minutes in one loop (`narrow.rs`).
//! - The search runs from the exits too, and the narrower end moves. Two small balls hold fewer cells than one
//!   big one, and a walled-in exit ends the search at once.
//! - A route needs only two bits of each cell's minute, since neighbours differ by at most one (`record.rs`).

/// An array of the expression's values for all directions and `SAME_TILE`. The compiler would not unroll a loop.
macro_rules! by_direction {
    (|$direction:ident| $value:expr) => {
        by_direction!($direction, $value, 0 1 2 3 4 5 6)
    };
    ($direction:ident, $value:expr, $($each:literal)*) => {
        [$({ let $direction: usize = $each; $value }),*]
    };
}

mod end;
mod narrow;
mod record;
mod tiles;
mod tiling;
mod wide;
mod word;

use end::{End, Marks, Workspace};
use fearless_simd::Level;
use record::{Record, Stamper, TileTrail, Trail};
use tiles::{Source, Tiles};
use tiling::{Tiling, WordPatch};

use crate::answer::route::trail_mark;
use crate::answer::search_result::SearchResult;
use crate::answer::stamps::Stamps;
use crate::memory::ZeroedVec;
use crate::{Cell, Error, Flood, Progress, Query, Route, Stats};

/// The starts' end moves until it is twice as wide as the exits' end, and this many cells more. So two narrow
/// ends do not take turns every minute.
const LEEWAY: u64 = 8;

/// How a minute's due blocks are shared out among the threads of the current pool.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockSplit {
    /// With 1, the calling thread does all.
    pub most_runs: usize,
    /// The fewest blocks in a run.
    pub fewest_blocks: usize,
    pub level: Level,
}

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(super) struct Scratch {
    for_shape: Option<Box<(Tiling, Marks)>>,
    tiles: tiles::Scratch,
    trail: ZeroedVec<TileTrail<u64>>,
}

pub(super) fn search(
    query: &Query,
    split: BlockSplit,
    progress: &Progress,
    scratch: &mut Scratch,
    stats: &mut Stats,
) -> Result<SearchResult, Error> {
    let grid = query.grid();
    let wants = query.wants;
    let (tiling, marks) = &mut **match &mut scratch.for_shape {
        Some(kept) if kept.0.shape == grid.shape() => kept,
        kept => {
            let tiling = Tiling::of(grid.shape());
            let marks = Marks::new(&tiling)?;
            kept.insert(Box::new((tiling, marks)))
        }
    };
    let tiles = Tiles::new(Source { grid, tiling, level: split.level }, &mut scratch.tiles)?;
    let mut workspace = Workspace { tiles, record: Record::Nothing, marks, split };
    if wants.field || wants.exit_distances {
        let mut field = Stamps::unreached(grid.shape())?;
        let mut workspace =
            Workspace { record: Record::Stamps(Stamper::new(tiling, &mut field)?), ..workspace };
        let (end, _) = End::new(0, query.start_set()?, &mut workspace)?;
        let flood = flood(query, end, &mut workspace, progress, stats)?;
        return SearchResult::from_stamps(query, flood, field.finished());
    }

    let trail = wants.route.then(|| Trail::new(tiling, &mut scratch.trail)).transpose()?;
    workspace.record = trail.map_or(Record::Nothing, Record::Trail);
    let (from_exits, _) = End::new(1, query.exit_set(), &mut workspace)?;
    let (from_starts, at_once) = End::new(0, query.start_set()?, &mut workspace)?;
    let mut ends = [from_starts, from_exits];
    let meeting = if at_once.is_some() { at_once } else { meet(query, &mut ends, &mut workspace, progress)? };
    let minutes = ends[0].minute + ends[1].minute;
    let mut result = SearchResult::from_minutes(meeting.map(|_| minutes));
    if let Some((meeting, trail)) = meeting.zip(trail) {
        let [there, back] = [0, 1].map(|end| {
            let reached_at = |cell: Cell, minute: u64| {
                let cell = tiling.locate(cell);
                workspace.tiles.has_reached(end, cell) && trail.mark(cell) == trail_mark(minute)
            };
            Route::walk_back(grid.shape(), tiling.first_cell(meeting), ends[end].minute, reached_at)
        });
        result.route = Some(there?.joined(&back?)?);
    }
    let [from_starts, from_exits] = ends;
    stats.cells_touched += from_exits.cells_reached;
    if wants.flood {
        workspace.record = Record::Nothing;
        result.flood = Some(flood(query, from_starts, &mut workspace, progress, stats)?);
    } else {
        stats.wavefronts += minutes;
        stats.cells_touched += from_starts.cells_reached;
    }
    Ok(result)
}

/// Advances the narrower end until the two touch, or one has no cell left.
fn meet(
    query: &Query,
    [from_starts, from_exits]: &mut [End; 2],
    workspace: &mut Workspace,
    progress: &Progress,
) -> Result<Option<WordPatch>, Error> {
    let last_minute = query.last_minute();
    let mut meeting = None;
    let mut starts_moved = true;
    while meeting.is_none()
        && from_starts.can_move()
        && from_exits.can_move()
        && from_starts.minute + from_exits.minute < last_minute
    {
        // Favour one end. If a wall parts the two, that end runs out of cells while the other has done little work.
        // A flood has to go all the way from the starts in any case.
        let starts_widest = if query.wants.flood { u64::MAX } else { 2 * from_exits.width + LEEWAY };
        let exits_widest = from_starts.width / 2 + from_starts.width / 8;
        starts_moved =
            from_starts.width <= starts_widest && (starts_moved || from_exits.width > exits_widest);
        let (widest, end, other) = match starts_moved {
            true => (starts_widest, &mut *from_starts, &*from_exits),
            false => (exits_widest, &mut *from_exits, &*from_starts),
        };
        meeting = end.advance(widest, last_minute - other.minute, workspace)?;
        progress.set_search(end.minute + other.minute, end.cells_reached + other.cells_reached)?;
    }
    Ok(meeting)
}

fn flood(
    query: &Query,
    mut end: End,
    workspace: &mut Workspace,
    progress: &Progress,
    stats: &mut Stats,
) -> Result<Flood, Error> {
    let last_minute = query.last_minute();
    while end.can_move() && end.minute < last_minute {
        end.advance(u64::MAX, last_minute, workspace)?;
        progress.set_search(end.minute, end.cells_reached)?;
    }
    stats.wavefronts += end.farthest();
    stats.cells_touched += end.cells_reached;
    Ok(Flood { reached: end.cells_reached, farthest: end.farthest() as f64 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Face, Grid, Shape, samples};

    /// One scratch serves all, as it does in the engine.
    fn assert_exact(queries: &[Query]) {
        let mut scratch = Scratch::default();
        for query in queries {
            for (most_runs, level) in [(1, Level::baseline()), (5, Level::new())] {
                let split = BlockSplit { most_runs, fewest_blocks: 1, level };
                let result = search(query, split, &Progress::default(), &mut scratch, &mut Stats::default());
                samples::assert_result_is_exact(query, result.unwrap());
            }
        }
    }

    #[test]
    fn random_queries_agree_with_the_reference() {
        assert_exact(&samples::queries(3, 300, 48));
    }

    #[test]
    fn every_form_of_tile_and_block_agrees_with_the_reference() {
        let shapes = [
            [1, 300, 520],
            [2, 128, 256],
            [3, 130, 127],
            [5, 64, 200],
            [65, 64, 63],
            [900, 3, 8],
            [1, 1100, 7],
            [9, 2, 999],
        ];
        let mut dice = samples::SampleDice::new(1);
        for ([levels, rows, columns], percent) in shapes.into_iter().flat_map(|it| [(it, 45), (it, 85)]) {
            let grid =
                Grid::from_fn(Shape::new(levels, rows, columns).unwrap(), |_| dice.below(100) < percent)
                    .unwrap();
            let across = [[Face::West, Face::East], [Face::South, Face::North], [Face::Top, Face::Bottom]];
            for [from, to] in across {
                let query = Query::new(&grid).with_starts([from]).unwrap().with_exits([to]).unwrap();
                assert_exact(&[
                    query.clone().with_route(),
                    query.clone().with_route().with_flood(),
                    query.with_field(),
                ]);
            }
        }
    }
}
