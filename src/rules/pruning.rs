//! Without weights, many routes are equally cheap. This orders the moves so that a search follows one of them.
//!
//! Say a cell was entered by one step and could be left by another. The second is needless if the cell before
//! has another way to the cell after that is cheaper, or as cheap and ends in a step of lower rank. Of all
//! cheapest ways into any cell, the one whose last step has the lowest rank is then never dropped.

use super::Rules;
use crate::grid::step::{Block, Step, WHOLE_BLOCK};

/// No block has this bit.
const NEVER_OPEN: Block = 1 << 31;

#[derive(Debug)]
pub(crate) struct Pruning {
    /// By [axes](Step::axes). They are rounded to 30 bits, so that equal sums are exactly equal.
    pub lengths: [f64; 8],
    /// Sums of lengths are exact below this. Beyond it, two ways could each be dropped for the other.
    pub exact_below: f64,
    /// By the step in and the step out: the cells that have to be open for the other way.
    alternatives: [[Block; 32]; 27],
    /// By the step in: the steps out that are needed when the whole block is open.
    in_the_open: [Block; 27],
}

/// Steps along fewer axes come first.
fn rank(step: Step) -> (u32, usize) {
    (step.axes().count_ones(), step.number())
}

impl Pruning {
    pub fn of(rules: &Rules) -> Self {
        let exact: [f64; 8] = std::array::from_fn(|axes| rules.length(axes));
        let unit = (exact[1..].iter().copied().fold(f64::INFINITY, f64::min).log2().floor() - 30.0).exp2();
        let lengths = exact
            .map(|length| if (length / unit).is_finite() { (length / unit).round() * unit } else { length });
        let exact_below = unit * f64::from(f64::MANTISSA_DIGITS).exp2();
        let mut pruning = Self {
            lengths,
            exact_below,
            alternatives: [[NEVER_OPEN; 32]; 27],
            in_the_open: [WHOLE_BLOCK; 27],
        };
        let steps: Vec<Step> = Step::all().filter(|&step| rules.allows(step)).collect();
        for (&step_in, &step_out) in steps.iter().flat_map(|a| steps.iter().map(move |b| (a, b))) {
            if let Some(cells) = pruning.alternative(rules, step_in, step_out) {
                pruning.alternatives[step_in.number()][step_out.number()] = cells;
                pruning.in_the_open[step_in.number()] &= !(1 << step_out.number());
            }
        }
        pruning
    }

    /// The fewest cells that another way needs. Cells are named by the steps to them from the block's centre.
    fn alternative(&self, rules: &Rules, step_in: Step, after: Step) -> Option<Block> {
        let before = step_in.opposite();
        let between = |from: Step, to: Step| {
            let step = Step::by([0, 1, 2].map(|axis| to.offsets()[axis] - from.offsets()[axis]))?;
            let is_crossed = |cell: &Step| {
                (0..3).all(|axis| [from, to].iter().any(|end| end.offsets()[axis] == cell.offsets()[axis]))
            };
            let cells: Block = if rules.cuts_corners {
                1 << to.number()
            } else {
                Step::all().filter(is_crossed).map(|cell| 1 << cell.number()).sum()
            };
            rules.allows(step).then_some((step, cells))
        };
        let own_cost = self.lengths[step_in.axes()] + self.lengths[after.axes()];
        // By way of `before` itself is a single move.
        let by_way_of = |middle: Step| {
            let (first, first_cells) = between(before, middle)?;
            let (last, last_cells) = between(middle, after).filter(|_| middle != after || before == after)?;
            let cost = self.lengths[first.axes()] + self.lengths[last.axes()];
            (cost < own_cost || cost == own_cost && rank(last) < rank(after))
                .then_some(first_cells | last_cells)
        };
        Step::all().filter_map(by_way_of).min_by_key(|cells| cells.count_ones())
    }

    /// The steps out that may be needed. After [`Step::STAY`], as at a start, that is all.
    #[inline(always)]
    pub fn steps_after(&self, step_in: Step, open: Block) -> Block {
        if open == WHOLE_BLOCK {
            return self.in_the_open[step_in.number()];
        }
        let alternatives = self.alternatives[step_in.number()].iter().enumerate();
        alternatives.fold(0, |steps, (number, cells)| steps | Block::from(cells & !open != 0) << number)
    }
}
