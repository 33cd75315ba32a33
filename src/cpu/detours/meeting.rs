//! Detour waves from both ends: an exact search between one start and one exit that skips most cells.
//!
//! Take the box that the start and the exit span. A move along an axis costs 0 if it lies within the
//! box's extent on that axis and heads for the other end, 2 if it lies within and heads back, and 1
//! outside. A route's minutes are then the Manhattan distance plus its cost, which is always even.
//!
//! Wave k of one end holds the cells at cost k from it. Free moves fill a wave in any order, so a
//! stack can run straight at the other end; dearer moves seed waves k+1 and k+2. A wave claims all its
//! seeds before it spreads. So when the ends first touch, in waves a and b, a route of cost a+b-2 or
//! less would have made them touch earlier, and the answer is the even one of a+b-1 and a+b.

use crate::{Cell, Query};

/// Once the two ends' waves add up to more without a meeting, no route is within the limit. `None` if even
/// the straight way is not.
pub(super) fn most_waves(query: &Query, [start, exit]: [Cell; 2]) -> Option<u64> {
    Some(query.last_minute().checked_sub(start.distance_to(exit))?.saturating_add(3))
}

/// Where the two ends of a detour search first touched.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    /// The start and the exit.
    pub ends: [Cell; 2],
    /// The wave that each end was in.
    pub waves: [u64; 2],
    /// The end that came second.
    pub last_end: usize,
    pub cell: Cell,
}

impl Meeting {
    pub fn minutes(self) -> u64 {
        self.ends[0].distance_to(self.ends[1]) + ((self.waves[0] + self.waves[1]) & !1)
    }

    /// The minutes from each end to the cell.
    pub fn halves(self) -> [u64; 2] {
        let end = self.last_end;
        let mut halves = [self.waves[end] + gain(self.ends[end], self.ends[1 - end], self.cell); 2];
        halves[1 - end] = self.minutes().saturating_sub(halves[end]);
        halves
    }
}

/// A cell's minutes from `origin`, less its cost: the way that it has made toward `goal`.
pub(super) fn gain(origin: Cell, goal: Cell, cell: Cell) -> u64 {
    let axes = cell.coordinates().into_iter().zip(origin.coordinates()).zip(goal.coordinates());
    axes.map(|((at, from), to)| at.clamp(from.min(to), from.max(to)).abs_diff(from) as u64).sum()
}
