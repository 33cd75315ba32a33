//! What the rest of a route costs at least: the way to the nearest exit, on the cheapest open ground.

use smallvec::SmallVec;

use crate::Cell;
use crate::grid::brick::Layout;
use crate::grid::cell_set::{Bounds, CellSet};

/// Every box is measured for each cell that waits. With more than these, that would cost more than its moves.
const MOST_BOXES: usize = 16;

/// It never falls by more than a move costs, so a search that adds it to its keys stays exact.
pub(in crate::cpu) struct Estimate {
    /// A few exits are a box each, and more have one box around them all.
    boxes: SmallVec<[Bounds; 1]>,
    /// The least that a move costs, by its [axes](crate::Step::axes).
    costs: [f64; 8],
}

impl Estimate {
    /// `None` if there is no exit.
    pub fn new(exits: &CellSet, layout: Layout, costs: [f64; 8]) -> Option<Self> {
        let cells = exits.cells(layout).take(MOST_BOXES + 1);
        let mut boxes: SmallVec<_> = cells.map(|cell| [cell.coordinates(); 2]).collect();
        if !(1..=MOST_BOXES).contains(&boxes.len()) {
            boxes = [exits.bounds(layout)?].into();
        }
        // The spacing of an axis that has no room for a move may be so great that a cost overflows.
        Some(Self { boxes, costs: costs.map(|cost| cost.min(f64::MAX)) })
    }

    /// Whether every box is one exit.
    pub fn heads_for_cells(&self) -> bool {
        self.boxes.iter().all(|[low, high]| low == high)
    }

    /// Only such a cell can be an exit.
    #[inline(always)]
    pub fn is_near_an_exit(&self, cell: Cell) -> bool {
        let at = cell.coordinates();
        self.boxes.iter().any(|[low, high]| (0..3).all(|axis| (low[axis]..=high[axis]).contains(&at[axis])))
    }

    #[inline(always)]
    pub fn from(&self, cell: Cell) -> f64 {
        match &self.boxes[..] {
            [only] => self.to_box(only, cell),
            boxes => boxes.iter().map(|bounds| self.to_box(bounds, cell)).fold(f64::INFINITY, f64::min),
        }
    }

    /// The straight line, which is the estimate at any angle.
    #[inline(always)]
    pub fn straight_from(&self, cell: Cell) -> f64 {
        let at = cell.coordinates();
        let mut least = f64::INFINITY;
        for [low, high] in &self.boxes {
            let gap = |axis: usize| low[axis].saturating_sub(at[axis]) + at[axis].saturating_sub(high[axis]);
            let squared = |axis: usize| (gap(axis) as i64 as f64 * self.costs[4 >> axis]).powi(2);
            least = least.min(squared(0) + squared(1) + squared(2));
        }
        least.sqrt()
    }

    /// Along all three axes until the nearest is done with, then along two, then along one.
    #[inline(always)]
    fn to_box(&self, [low, high]: &Bounds, cell: Cell) -> f64 {
        let at = cell.coordinates();
        // Each gap carries its axis's bit, so that sorting them sorts the axes too.
        let gap = |axis: usize| {
            (low[axis].saturating_sub(at[axis]) + at[axis].saturating_sub(high[axis])) << 3 | 4 >> axis
        };
        let [a, b, c] = [gap(0), gap(1), gap(2)];
        let least = a.min(b).min(c);
        let most = a.max(b).max(c);
        let middle = a ^ b ^ c ^ least ^ most;
        let moves = |longer: usize, shorter: usize| ((longer >> 3) - (shorter >> 3)) as i64 as f64;
        moves(least, 0) * self.costs[7]
            + moves(middle, least) * self.costs[!least & 7]
            + moves(most, middle) * self.costs[most & 7]
    }
}
