//! Straight lines between the centres of cells, and the cells that they pass through.

use crate::{Cell, Step};

/// The steps into each cell whose inside a line passes through (Amanatides and Woo, 1987). A step is diagonal only
/// where the line meets an edge or a corner exactly. Times are whole numbers, so that such a tie is never missed.
#[derive(Clone, Copy)]
pub(crate) struct Leg {
    from: Cell,
    /// The step along all the axes on which the line moves.
    pub heading: Step,
    /// For each axis, the time that the line takes for half a cell.
    paces: [u64; 3],
    /// For each axis, when it next enters a cell.
    crossings: [u64; 3],
    arrival: u64,
    /// The half cells from the start to the first crossing along each axis.
    phase: u64,
}

impl Leg {
    #[inline(always)]
    pub fn new(from: Cell, to: Cell) -> Self {
        let spans =
            [to.level.abs_diff(from.level), to.row.abs_diff(from.row), to.column.abs_diff(from.column)];
        let [a, b, c] = [spans[0].max(1) as u64, spans[1].max(1) as u64, spans[2].max(1) as u64];
        let arrival = 2 * a * b * c;
        let pace = |axis: usize, pace: u64| if spans[axis] == 0 { arrival } else { pace };
        let paces = [pace(0, b * c), pace(1, a * c), pace(2, a * b)];
        Self { from, heading: Step::toward(from, to), paces, crossings: paces, arrival, phase: 1 }
    }

    /// The same line, which steps as it passes the plane of a cell's centre instead of a cell's face. So it is always
    /// in the box between the centres of its cell and of the next along [`Self::heading`].
    #[inline(always)]
    pub fn between_centres(from: Cell, to: Cell) -> Self {
        let leg = Self::new(from, to);
        Self { crossings: leg.paces.map(|pace| 2 * pace), phase: 2, ..leg }
    }

    #[inline(always)]
    fn next_crossing(&self) -> u64 {
        self.crossings[0].min(self.crossings[1]).min(self.crossings[2])
    }

    /// Goes on into the next cell, and returns the [axes](Step::axes) along which it has moved.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<usize> {
        let now = self.next_crossing();
        let mut axes = 0;
        for (crossing, pace) in self.crossings.iter_mut().zip(self.paces) {
            axes = 2 * axes + usize::from(*crossing == now);
            *crossing = std::hint::select_unpredictable(*crossing == now, now + 2 * pace, *crossing);
        }
        (now < self.arrival).then_some(axes)
    }

    /// Goes on by so many cells along the axis on which it is fastest, or to its end, and returns where it is.
    #[inline(always)]
    pub fn skip(&mut self, cells: u64) -> Cell {
        let fastest = self.paces[0].min(self.paces[1]).min(self.paces[2]);
        let until = (2 * cells * fastest + self.next_crossing()).min(self.arrival);
        let mut at = self.from.coordinates();
        for (axis, pace) in self.paces.into_iter().enumerate() {
            let crossed = (until + (2 - self.phase) * pace - 1) / (2 * pace);
            at[axis] = at[axis].wrapping_add_signed(self.heading.offsets()[axis] * crossed as isize);
            self.crossings[axis] = (2 * crossed + self.phase) * pace;
        }
        Cell::new(at[0], at[1], at[2])
    }

    pub fn steps(mut self) -> impl Iterator<Item = Step> {
        std::iter::from_fn(move || self.advance().map(|axes| self.heading.along(axes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::SampleDice;

    #[test]
    fn a_skip_stays_on_the_line_and_within_its_reach() {
        let mut dice = SampleDice::new(1);
        for _ in 0..2000 {
            let [from, to] = [(); 2].map(|()| Cell::from([(); 3].map(|()| dice.below(12))));
            let [before, reach] = [dice.below(9), 1 + dice.below(8)];
            let steps: Vec<Step> = Leg::new(from, to).steps().collect();
            let after = |count: usize| steps.iter().take(count).fold(from, |cell, step| step.from(cell));
            let mut leg = Leg::new(from, to);
            (0..before).for_each(|_| _ = leg.advance());
            let cell = leg.skip(reach as u64);
            let rest: Vec<Step> = leg.steps().collect();
            assert!(steps.ends_with(&rest) && cell == after(steps.len() - rest.len()));
            assert!((0..3).all(|axis| after(before).coordinates()[axis].abs_diff(cell.coordinates()[axis]) <= reach));
        }
    }
}
