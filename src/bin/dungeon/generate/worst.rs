//! The hardest legal dungeons of a shape, for solutions with a cap, a small queue or a slow search.

use dungeon_bfs::{Cell, Error, Shape};

use super::Dice;
use super::dungeon::Dungeon;
use super::longest::longest_corridor;
use crate::args::{Density, DungeonKind};
use crate::failure::Failure;

/// Far above any judge's. The long corridor takes five bytes a cell, and counts them in 32 bits.
const MOST_CELLS: u64 = 1 << 24;
/// Just below the density at which nothing connects, where routes wind the most.
const DENSE_RUBBLE: Density = Density::percent(60);

/// The shape has at least two cells, and is [within the limit](ensure_within_limit).
type BuildCase = fn(Shape, &mut Dice) -> Result<Dungeon, Error>;

const FIRST: Cell = Cell::new(0, 0, 0);

pub const WORST_CASES: [BuildCase; 9] = [
    |shape, dice| DungeonKind::Rubble.generate(shape, Some(DENSE_RUBBLE), dice),
    |shape, dice| DungeonKind::Maze.generate(shape, None, dice),
    |shape, _| Dungeon::new(shape, [FIRST, get_last(shape)], |_| true),
    |shape, _| Dungeon::new(shape, [get_last(shape), FIRST], |_| true),
    // A search from the middle has the widest front. Here the exit is walled in, so it searches every cell in vain.
    |shape, _| {
        Dungeon::new(shape, [get_middle(shape), get_last(shape)], |cell| distance(cell, get_last(shape)) != 1)
    },
    // A search that ends when its queue overflows never comes to this corner.
    |shape, _| Dungeon::new(shape, [get_middle(shape), get_last(shape)], |_| true),
    // The only route is a corridor that runs through the widest front, so one lost cell loses the exit. It leads
    // to the first corner or the last, and so comes early or late in a queue.
    |shape, _| {
        corridor_through_front(shape, if get_middle(shape) == FIRST { get_last(shape) } else { FIRST })
    },
    |shape, _| corridor_through_front(shape, get_last(shape)),
    longest_corridor,
];

pub fn ensure_within_limit(shape: Shape) -> Result<(), Failure> {
    match shape.cell_count() {
        ..=MOST_CELLS => Ok(()),
        _ => Err(Failure::usage(format_args!("{shape} is above this command's limit of 2^24 cells"))),
    }
}

fn get_last(shape: Shape) -> Cell {
    shape.sides().map(|side| side - 1).into()
}

/// It is never the last cell.
fn get_middle(shape: Shape) -> Cell {
    shape.sides().map(|side| (side - 1) / 2).into()
}

fn distance(a: Cell, b: Cell) -> usize {
    a.coordinates().into_iter().zip(b.coordinates()).map(|(a, b)| a.abs_diff(b)).sum()
}

/// Open space, but for the walls of a corridor that goes from the middle along each axis in turn.
fn corridor_through_front(shape: Shape, exit: Cell) -> Result<Dungeon, Error> {
    let start = get_middle(shape);
    let turns = [start, Cell { level: exit.level, ..start }, Cell { column: start.column, ..exit }, exit];
    let is_on_corridor = |cell: Cell| {
        turns
            .windows(2)
            .any(|leg| distance(leg[0], cell) + distance(cell, leg[1]) == distance(leg[0], leg[1]))
    };
    // The start has no walls, so that the search also floods the open space.
    let is_walled = |cell: Cell| cell != start && is_on_corridor(cell);
    let is_wall = |cell: Cell| {
        let mut neighbours = (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]).filter_map(|(axis, offset)| {
            let mut at = cell.coordinates();
            at[axis] = at[axis].checked_add_signed(offset)?;
            Some(Cell::from(at))
        });
        !is_on_corridor(cell) && neighbours.any(is_walled)
    };
    Dungeon::new(shape, [start, exit], |cell| !is_wall(cell))
}
