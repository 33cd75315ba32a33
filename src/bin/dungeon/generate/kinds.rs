//! The kinds of dungeon. Users keep seeds in place of files, so what a seed gives here must never change.

use dungeon_bfs::{Cell, Error, Query, Shape};

use super::{Dice, Dungeon};
use crate::args::{Density, DungeonKind};

/// The cells between two knots of the caves' noise.
const CAVE_SCALE: usize = 10;
/// The heights that are drawn to find where rock begins. So many give the density to about a percent.
const CAVE_SAMPLES: usize = 4096;

impl DungeonKind {
    pub fn takes_density(self) -> bool {
        !matches!(self, Self::Open | Self::Maze | Self::Snake)
    }

    /// What the shape lacks for this kind, if anything.
    pub fn usage_fault(self, shape: Shape) -> Option<&'static str> {
        match shape.sides().into_iter().max() {
            Some(..2) => Some("a start and an exit need two cells"),
            Some(2) if self == Self::Trapped => Some("a wall between start and exit needs a side of 3"),
            _ => None,
        }
    }

    /// Returns the [generated](Self::generate) dungeon as a query.
    pub fn build(self, shape: Shape, density: Option<Density>, dice: &mut Dice) -> Result<Query, Error> {
        self.generate(shape, density, dice)?.query()
    }

    /// The shape must meet no [usage_fault](Self::usage_fault).
    pub fn generate(self, shape: Shape, density: Option<Density>, dice: &mut Dice) -> Result<Dungeon, Error> {
        let corners = [Cell::new(0, 0, 0), shape.sides().map(|side| side - 1).into()];
        let room = shape.sides().map(|side| side / 20 + 1);
        let is_in_room = |cell: Cell| {
            corners.iter().any(|corner| {
                (0..3).all(|axis| cell.coordinates()[axis].abs_diff(corner.coordinates()[axis]) < room[axis])
            })
        };
        match self {
            Self::Open => Dungeon::new(shape, corners, |_| true),
            Self::Rubble | Self::Trapped => {
                let density = density.unwrap_or(Density::percent(30));
                let axis = (0..3).rev().max_by_key(|&axis| shape.sides()[axis]).unwrap_or(0);
                let wall = (self == Self::Trapped).then_some(shape.sides()[axis] / 2);
                Dungeon::new(shape, corners, |cell| {
                    (!dice.is_rock(density) | is_in_room(cell)) & (Some(cell.coordinates()[axis]) != wall)
                })
            }
            Self::Caves => {
                let is_cave = caves(shape, density.unwrap_or(Density::percent(60)), dice)?;
                Dungeon::new(shape, corners, |cell| is_cave(cell) || is_in_room(cell))
            }
            Self::Maze => maze(shape, dice),
            Self::Snake => snake(shape),
            Self::Mix => mix(shape, density, dice),
        }
    }
}

fn random_cell(shape: Shape, dice: &mut Dice) -> Cell {
    shape.sides().map(|side| dice.below(side)).into()
}

/// Random heights at the knots of a lattice, blended between them. The highest parts are rock.
fn caves(shape: Shape, density: Density, dice: &mut Dice) -> Result<impl Fn(Cell) -> bool + use<>, Error> {
    let [levels, rows, columns] = shape.sides().map(|side| side / CAVE_SCALE + 2);
    let mut knots: Vec<u8> = dungeon_bfs::memory::filled(levels * rows * columns, 0)?;
    knots.fill_with(|| dice.below(256) as u8);
    let height = move |cell: Cell| {
        let blend = |at: usize, near: usize, far: usize| {
            near * (CAVE_SCALE - at % CAVE_SCALE) + far * (at % CAVE_SCALE)
        };
        let line = |first: usize| blend(cell.column, knots[first].into(), knots[first + 1].into());
        let sheet = |first: usize| blend(cell.row, line(first), line(first + columns));
        let first =
            (cell.level / CAVE_SCALE * rows + cell.row / CAVE_SCALE) * columns + cell.column / CAVE_SCALE;
        blend(cell.level, sheet(first), sheet(first + rows * columns))
    };
    let mut samples: Vec<usize> = (0..CAVE_SAMPLES).map(|_| height(random_cell(shape, dice))).collect();
    samples.sort_unstable();
    samples[0] = 0;
    let lowest_rock = samples.get(CAVE_SAMPLES - density.of(CAVE_SAMPLES)).copied().unwrap_or(usize::MAX);
    Ok(move |cell: Cell| height(cell) < lowest_rock)
}

/// Chambers at the cells whose coordinates are all even, joined by a random depth-first walk.
fn maze(shape: Shape, dice: &mut Dice) -> Result<Dungeon, Error> {
    const UNVISITED: u8 = 0;
    const ROOT: u8 = 7;
    let sides = shape.sides().map(|side| side.div_ceil(2));
    let index = |[level, row, column]: [usize; 3]| (level * sides[1] + row) * sides[2] + column;
    // Ways 1 to 6 go along each axis in turn, odd ones toward 0.
    let beyond = |mut chamber: [usize; 3], way: u8| {
        let axis = usize::from(way - 1) / 2;
        chamber[axis] = chamber[axis].wrapping_add_signed(if way % 2 == 1 { -1 } else { 1 });
        (chamber[axis] < sides[axis]).then_some(chamber)
    };
    // For each chamber, the way back to the one that it was entered from.
    let mut way_back: Vec<u8> = dungeon_bfs::memory::filled(sides.iter().product(), 0)?;
    way_back[0] = ROOT;
    let mut here = Some([0; 3]);
    let mut ways = Vec::new();
    while let Some(chamber) = here {
        ways.clear();
        ways.extend(
            (1..=6)
                .filter_map(|way| Some((way, beyond(chamber, way)?)))
                .filter(|&(_, next)| way_back[index(next)] == UNVISITED),
        );
        here = if ways.is_empty() {
            Some(way_back[index(chamber)]).filter(|&way| way != ROOT).and_then(|way| beyond(chamber, way))
        } else {
            let (way, next) = ways[dice.below(ways.len())];
            way_back[index(next)] = if way % 2 == 1 { way + 1 } else { way - 1 };
            Some(next)
        };
    }
    Dungeon::new(shape, [Cell::new(0, 0, 0), sides.map(|side| 2 * side - 2).into()], |cell| {
        let chamber = cell.coordinates().map(|at| at / 2);
        let onward = match cell.coordinates().map(|at| at % 2) {
            [0, 0, 0] => return true,
            [1, 0, 0] => 2,
            [0, 1, 0] => 4,
            [0, 0, 1] => 6,
            _ => return false,
        };
        way_back[index(chamber)] == onward
            || beyond(chamber, onward).is_some_and(|next| way_back[index(next)] == onward - 1)
    })
}

/// Lanes along the even rows of the even levels, each joined to the next at alternate ends.
fn snake(shape: Shape) -> Result<Dungeon, Error> {
    let [floors, lanes, _] = shape.sides().map(|side| side.div_ceil(2));
    // Where the lane with this number in the walk ends.
    let end = |number: usize| {
        let floor = number / lanes;
        let lane = number % lanes;
        let lane = if floor.is_multiple_of(2) { lane } else { lanes - 1 - lane };
        Cell::new(2 * floor, 2 * lane, if number.is_multiple_of(2) { shape.sides()[2] - 1 } else { 0 })
    };
    Dungeon::new(shape, [Cell::new(0, 0, 0), end(floors * lanes - 1)], |cell| {
        let floor = cell.level / 2;
        let lane = cell.row / 2;
        match (cell.level % 2, cell.row % 2) {
            (0, 0) => true,
            (0, _) if lane + 1 < lanes => {
                cell.column
                    == end(floor * lanes + if floor % 2 == 0 { lane } else { lanes - 2 - lane }).column
            }
            (1, _) if floor + 1 < floors => Cell { level: 2 * floor, ..cell } == end((floor + 1) * lanes - 1),
            _ => false,
        }
    })
}

fn mix(largest: Shape, density: Option<Density>, dice: &mut Dice) -> Result<Dungeon, Error> {
    use DungeonKind::{Caves, Maze, Rubble, Snake, Trapped};
    let (kind, shape) = loop {
        // Sides of 1 and of the full length are where solutions go wrong.
        let [levels, rows, columns] = largest.sides().map(|side| match dice.below(8) {
            0 => 1,
            1 => side,
            _ => 1 + dice.below(side),
        });
        let kind =
            [Rubble, Rubble, Rubble, Rubble, Rubble, Rubble, Caves, Maze, Snake, Trapped][dice.below(10)];
        let shape = Shape::new(levels, rows, columns)?;
        if kind.usage_fault(shape).is_none() {
            break (kind, shape);
        }
    };
    let density = density.unwrap_or_else(|| Density::percent(dice.below(70)));
    let built = kind.generate(shape, Some(density), dice)?;
    if kind == Trapped || dice.below(4) == 0 {
        return Ok(built);
    }
    Dungeon::new(shape, [random_cell(shape, dice), random_cell(shape, dice)], |cell| built.grid.is_open(cell))
}
