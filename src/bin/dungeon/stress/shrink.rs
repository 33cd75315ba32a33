//! Makes a failing input smaller, for as long as it fails in the same way.

use std::mem::discriminant;
use std::ops::Range;
use std::time::Instant;

use super::solution::{Failing, Solution};
use crate::failure::Failure;
use crate::generate::Dungeon;

/// Rock is taken away only from a dungeon that fits a screen, where that makes it easier to read.
const MOST_CELLS_TO_CLEAR: usize = 500;

struct Shrinking<'a> {
    solution: &'a Solution<'a>,
    failing: Failing,
    deadline: Instant,
    has_shrunk: bool,
}

/// `deadline` ends it early, since each try of a solution that hangs takes its whole time.
pub fn shrink(solution: &Solution, failing: Failing, deadline: Instant) -> Result<Failing, Failure> {
    let mut shrinking = Shrinking { solution, failing, deadline, has_shrunk: true };
    while std::mem::take(&mut shrinking.has_shrunk) {
        shrinking.remove_ranges(<[_]>::len, |dungeons, range| {
            (range.len() < dungeons.len())
                .then(|| [&dungeons[..range.start], &dungeons[range.end..]].concat())
        })?;
        for index in 0..shrinking.failing.dungeons.len() {
            for axis in 0..3 {
                let side = |dungeons: &[Dungeon]| dungeons[index].grid.shape().sides()[axis];
                shrinking.remove_ranges(side, |dungeons, range| {
                    replaced(dungeons, index, dungeons[index].without_layers(axis, range))
                })?;
            }
            let cells = |dungeons: &[Dungeon]| {
                Some(dungeons[index].grid.shape().cell_count() as usize)
                    .filter(|&cells| cells <= MOST_CELLS_TO_CLEAR)
                    .unwrap_or(0)
            };
            shrinking.remove_ranges(cells, |dungeons, range| {
                replaced(dungeons, index, dungeons[index].without_rock(range))
            })?;
        }
    }
    Ok(shrinking.failing)
}

fn replaced(dungeons: &[Dungeon], index: usize, dungeon: Option<Dungeon>) -> Option<Vec<Dungeon>> {
    Some([&dungeons[..index], &[dungeon?], &dungeons[index + 1..]].concat())
}

impl Shrinking<'_> {
    /// Tries the input `without` each half of its `count` of some thing, then each quarter, down to each one.
    fn remove_ranges(
        &mut self,
        count: impl Fn(&[Dungeon]) -> usize,
        without: impl Fn(&[Dungeon], Range<usize>) -> Option<Vec<Dungeon>>,
    ) -> Result<(), Failure> {
        let mut length = count(&self.failing.dungeons);
        while length > 0 {
            let mut start = 0;
            while start < count(&self.failing.dungeons) && Instant::now() < self.deadline {
                let range = start..count(&self.failing.dungeons).min(start + length);
                let tried = without(&self.failing.dungeons, range)
                    .map(|dungeons| self.solution.try_on(dungeons))
                    .transpose()?;
                match tried
                    .flatten()
                    .filter(|smaller| discriminant(&smaller.fault) == discriminant(&self.failing.fault))
                {
                    Some(smaller) => {
                        self.failing = smaller;
                        self.has_shrunk = true;
                    }
                    None => start += length,
                }
            }
            length /= 2;
        }
        Ok(())
    }
}
