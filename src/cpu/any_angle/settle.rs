//! Finds one cell's last leg from those of its settled neighbours.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, i64x4, mask64x4, u32x8};

use super::state::{LastLeg, ROCK, State};
use crate::grid::brick::set_bits;
use crate::grid::pages::CellNumber;
use crate::grid::sight::Sight;
use crate::grid::step::{self, Block, LAYERS, Step};
use crate::rules::Rules;
use crate::{Cell, Shape};

/// A leg that only rounding makes dearer than a move still wins, so that a straight route has no turn.
const ROUNDING: f64 = 1.0 + 8.0 * f64::EPSILON;

const CENTRE: usize = 13;

/// A value for each step's number, and one more to fill the last vector.
type ByStep = [f64; 28];

/// The moves on one grid.
pub(super) struct Moves {
    spacing: [f64; 3],
    /// The levels of a block that can have open cells.
    levels: Range<usize>,
    lengths: ByStep,
    /// By the step toward an anchor and the axis along which that is farthest: the up to four neighbours between
    /// which the line to it leaves. If they all see the anchor, no rock fits between their lines.
    brackets: [[Block; 3]; 27],
    pub shortest: f64,
    /// A cell waits at a cost that is at most this far above the one at which it is settled.
    pub most_saved: f64,
    /// An anchor that is more minutes away is taken only if the neighbours show that the cell sees it.
    longest_walk: u64,
    pub has_radius: bool,
}

/// The 3×3×3 cells around one, by the number of the step to each.
pub(super) struct Neighbours {
    pub cell: Cell,
    pub numbers: [CellNumber; 27],
    marks: ByStep,
    /// Of those to which the step is a clear leg.
    settled: Block,
    unsettled: Block,
    /// What the last call of [`Moves::steps_that_lower`] has worked out.
    pub keys: ByStep,
}

impl Neighbours {
    pub const NONE: Self = Self {
        cell: Cell::new(0, 0, 0),
        numbers: [0; 27],
        marks: [ROCK; 28],
        settled: 0,
        unsettled: 0,
        keys: [0.0; 28],
    };
}

#[inline(always)]
fn four<S: Simd>(simd: S, values: &ByStep, first: usize) -> f64x4<S> {
    f64x4::from_slice(simd, &values[first..first + 4])
}

impl Moves {
    pub fn new(shape: Shape, rules: &Rules, longest_walk: u64) -> Self {
        let by_axes: [f64; 8] = std::array::from_fn(|axes| rules.length(axes));
        let [shortest, longest] = rules.length_range(shape);
        let brackets = |number: usize| {
            let toward =
                [0, 1, 2].map(|axis| LAYERS[axis][(Step::numbered(number).offsets()[axis] + 1) as usize]);
            let corner = (0..3).fold(Block::MAX, |cells, axis| cells & (toward[axis] | LAYERS[axis][1]));
            toward.map(|layer| corner & layer)
        };
        Self {
            spacing: rules.spacing,
            levels: if shape.sides()[0] == 1 { 1..2 } else { 0..3 },
            lengths: std::array::from_fn(|number| by_axes[Step::numbered(number % 27).axes()]),
            brackets: std::array::from_fn(brackets),
            shortest,
            most_saved: 2.0 * longest,
            longest_walk,
            has_radius: rules.has_radius,
        }
    }

    #[inline(always)]
    fn length(&self, from: Cell, to: Cell) -> f64 {
        let along = |axis: usize| {
            (to.coordinates()[axis] as i64 - from.coordinates()[axis] as i64) as f64 * self.spacing[axis]
        };
        (along(0) * along(0) + along(1) * along(1) + along(2) * along(2)).sqrt()
    }

    #[inline(always)]
    fn bracket(&self, from: Cell, to: Cell) -> Block {
        let span = |axis: usize| to.coordinates()[axis].abs_diff(from.coordinates()[axis]);
        let farthest = if span(0) >= span(1).max(span(2)) { 0 } else { 1 + usize::from(span(2) > span(1)) };
        self.brackets[Step::toward(from, to).number()][farthest]
    }

    /// The cell has been [surrounded](State::surround).
    #[inline(always)]
    pub fn look_around<S: Simd>(&self, simd: S, state: &State, number: CellNumber, around: &mut Neighbours) {
        around.cell = state.pages.cell(number);
        state.gather(number, self.levels.clone(), &mut around.numbers, &mut around.marks);
        let [mut rock, mut settled] = [0; 2];
        for first in (0..28).step_by(4) {
            let marks: i64x4<S> = four(simd, &around.marks, first).bitcast();
            rock |= (marks.simd_eq(ROCK.to_bits() as i64).to_bitmask() as Block) << first;
            settled |= (marks.simd_lt(0).to_bitmask() as Block) << first;
        }
        let clear = if self.has_radius { step::without_cut_corners(!rock) } else { step::in_sight(!rock) };
        let passable = clear & !(1 << CENTRE);
        around.settled = passable & settled;
        around.unsettled = passable & !settled;
    }

    /// The cheapest way into a cell that waits.
    #[inline(always)]
    pub fn last_leg<S: Simd>(&self, simd: S, state: &State, sight: &Sight, around: &Neighbours) -> LastLeg {
        if around.marks[CENTRE] == 0.0 {
            return LastLeg { cost: 0.0, anchor: around.numbers[CENTRE] };
        }
        let mut least = f64x4::splat(simd, f64::INFINITY);
        for first in (0..28).step_by(4) {
            let by_move = four(simd, &self.lengths, first) - four(simd, &around.marks, first);
            least = mask64x4::from_bitmask(simd, (around.settled >> first).into())
                .select(least.min(by_move), least);
        }
        let by_move = least.reduce_min();
        let mut anchors = [0; 32];
        for step in set_bits(around.settled.into()) {
            anchors[step] = state.anchor(around.numbers[step]);
        }

        // Each anchor is offered once, with the neighbours that have it. The bits of costs are in their order.
        let mut costs = [0; 26];
        let mut offers = [(0, 0); 26];
        let mut count = 0;
        let mut unasked = around.settled;
        while unasked != 0 {
            let anchor = anchors[unasked.trailing_zeros() as usize];
            let sharers = unasked & lanes_equal_to(simd, &anchors, anchor);
            unasked &= !sharers;
            let cost = self.length(around.cell, state.pages.cell(anchor)) - state.mark(anchor);
            (costs[count], offers[count]) = (cost.to_bits(), (anchor, sharers));
            count += usize::from(cost <= by_move * ROUNDING);
        }
        while let Some(best) = (0..count).min_by_key(|&offer| costs[offer]) {
            let (anchor, sharers) = offers[best];
            let cell = state.pages.cell(anchor);
            let is_walked_clear =
                || cell.distance_to(around.cell) <= self.longest_walk && sight.is_clear(around.cell, cell);
            if self.bracket(around.cell, cell) & !sharers == 0 || is_walked_clear() {
                return LastLeg { cost: f64::from_bits(costs[best]), anchor };
            }
            count -= 1;
            (costs[best], offers[best]) = (costs[count], offers[count]);
        }
        let is_best = |&step: &usize| self.lengths[step] - around.marks[step] == by_move;
        LastLeg {
            cost: by_move,
            anchor: around.numbers[set_bits(around.settled.into()).find(is_best).unwrap_or(CENTRE)],
        }
    }

    /// The steps to the neighbours whose keys fall once the cell is settled at `cost`. `key` is given their costs.
    #[inline(always)]
    pub fn steps_that_lower<S: Simd, Key: Fn(f64x4<S>) -> f64x4<S>>(
        &self,
        simd: S,
        around: &mut Neighbours,
        cost: f64,
        key: Key,
    ) -> impl Iterator<Item = usize> + use<S, Key> {
        let mut lowered = 0;
        for first in (0..28).step_by(4) {
            let keys = key(four(simd, &self.lengths, first) + cost);
            keys.store_slice(&mut around.keys[first..first + 4]);
            lowered |= (keys.simd_lt(four(simd, &around.marks, first)).to_bitmask() as Block) << first;
        }
        set_bits((lowered & around.unsettled).into())
    }
}

#[inline(always)]
fn lanes_equal_to<S: Simd>(simd: S, numbers: &[CellNumber; 32], number: CellNumber) -> Block {
    let mut equal = 0;
    for (first, &eight) in (0..).step_by(8).zip(numbers.as_chunks::<8>().0) {
        equal |= (u32x8::simd_from(simd, eight).simd_eq(number).to_bitmask() as Block) << first;
    }
    equal
}
