//! The inputs that a solution is tried on: tiny ones first, and last the worst that the shape allows.

use dungeon_bfs::{Error, Shape};

use crate::args::DungeonKind;
use crate::generate::worst::WORST_CASES;
use crate::generate::{Dice, Dungeon};

/// An input has several dungeons, so that state which is left over shows, but few enough to shrink soon.
const MOST_DUNGEONS: usize = 25;
/// About two of the judges' cubes of 30, so that an input of big dungeons stays within a judge's time.
const MOST_CELLS: u64 = 60_000;
/// The dungeons grow during this share of the run, and the rest may have the full shape.
const GROWING_SHARE: f64 = 0.8;

/// `count` dungeons. The greatest side grows from 2 to that of `largest`, slowly at first. That has at least two cells.
pub fn generate_dungeons(
    largest: Shape,
    count: usize,
    seed: u64,
) -> impl Iterator<Item = Result<Dungeon, Error>> {
    let mut dice = Dice::new(seed);
    (0..count).map(move |index| {
        if let Some(build) = WORST_CASES.iter().nth_back(count - index - 1) {
            return build(largest, &mut Dice::new(seed));
        }
        let share = (index as f64 / GROWING_SHARE / count as f64).min(1.0);
        let [levels, rows, columns] =
            largest.sides().map(|side| side.min((2.0 * (side as f64 / 2.0).powf(share)).round() as usize));
        DungeonKind::Mix.generate(Shape::new(levels, rows, columns)?, None, &mut dice)
    })
}

/// The next input's dungeons; none at the end.
pub fn take_input(source: &mut impl Iterator<Item = Result<Dungeon, Error>>) -> Result<Vec<Dungeon>, Error> {
    let mut dungeons = Vec::new();
    let mut cells = 0;
    while (dungeons.len() < 2 || dungeons.len() < MOST_DUNGEONS && cells < MOST_CELLS)
        && let Some(dungeon) = source.next().transpose()?
    {
        cells += dungeon.grid.shape().cell_count();
        dungeons.push(dungeon);
    }
    Ok(dungeons)
}
