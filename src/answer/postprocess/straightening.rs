//! Among routes that cost the same, finds one without needless moves, which goes straight where it can.
//!
//! A search keeps whichever of equal ways it meets first. So a stretch of free moves is searched again for the
//! fewest, and any stretch is replaced by the direct way between its ends if that is shorter and no dearer.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, HashMap};

use crate::rules::costs::FittedCosts;
use crate::rules::move_cost::{cost_of_move, has_free_moves};
use crate::{Cell, Connectivity, Error, Grid, Metric, Route, Step, memory};

/// The longest stretch that is replaced at once. It bounds the work for each move of a long route.
const LONGEST_STRETCH: usize = 1 << 12;
/// The cells that are searched for all free stretches of one route, which takes about a tenth of a second. The way
/// around an obstacle on a bigger plateau is only pulled straight.
const MOST_SEARCHED: usize = 1 << 16;
/// Sums in another order may differ by this share.
const ROUNDING: f64 = 1e-12;
/// The lengths, in thousandths of a cell, of a step along so many axes.
const LENGTHS: [i32; 4] = [0, 1000, 1414, 1732];

/// What a route lies on.
#[derive(Clone, Copy)]
pub(in crate::answer) struct Terrain<'a> {
    pub grid: &'a Grid,
    pub costs: &'a FittedCosts,
}

/// The level, row and column that a route has come to, and its length so far. They wrap around, as only the
/// differences within a stretch count.
type Milestone = [i32; 4];

/// Before the first step, and after each.
fn milestones(steps: &[Step]) -> Result<Vec<Milestone>, Error> {
    let of_step: [Milestone; 27] = std::array::from_fn(|number| {
        let [level, row, column] = Step::numbered(number).offsets().map(|offset| offset as i32);
        [level, row, column, LENGTHS[Step::numbered(number).axes().count_ones() as usize]]
    });
    let mut milestones = Vec::new();
    memory::reserve(&mut milestones, steps.len() + 1)?;
    let mut here = [0_i32; 4];
    milestones.push(here);
    milestones.extend(steps.iter().map(|step| {
        here = std::array::from_fn(|part| here[part].wrapping_add(of_step[step.number()][part]));
        here
    }));
    Ok(milestones)
}

fn between(from: Milestone, to: Milestone) -> Milestone {
    std::array::from_fn(|part| to[part].wrapping_sub(from[part]))
}

fn moved(cell: Cell, by: Milestone) -> Cell {
    [0, 1, 2].map(|axis| cell.coordinates()[axis].wrapping_add_signed(by[axis] as isize)).into()
}

impl Terrain<'_> {
    /// What every route in costs needs before it is handed out.
    pub fn finish(self, route: &mut Route) -> Result<(), Error> {
        let rules = &self.costs.rules;
        route.has_words = rules.connectivity != Connectivity::Faces;
        // On even ground the cheapest route is the shortest already.
        let may_wander = !rules.is_uniform() || rules.metric == Metric::Steps;
        if may_wander && self.costs.cost_of_a_minute.is_none() { self.pull_straight(route) } else { Ok(()) }
    }

    fn cost_of_move(self, from: Cell, step: Step) -> Option<f64> {
        cost_of_move(self.grid, &self.costs.rules, from, step)
    }

    /// The steps across these gaps if there were no rock, each along the axes that have the farthest to go.
    fn direct_way(self, [level, row, column, _]: Milestone) -> impl Iterator<Item = Step> {
        let mut gaps = [level, row, column].map(|gap| gap as isize);
        let most_axes = self.costs.rules.most_axes();
        std::iter::from_fn(move || {
            let [a, b, c] = gaps.map(isize::abs);
            let ranks = [
                u32::from(b > a) + u32::from(c > a),
                u32::from(a >= b) + u32::from(c > b),
                u32::from(a >= c) + u32::from(b >= c),
            ];
            let offsets = [0, 1, 2].map(|axis| gaps[axis].signum() * isize::from(ranks[axis] < most_axes));
            gaps = [0, 1, 2].map(|axis| gaps[axis] - offsets[axis]);
            Step::by(offsets).filter(|&step| step != Step::STAY)
        })
    }

    /// The length of the [direct way](Self::direct_way).
    #[inline(always)]
    fn direct_length(most_axes: u32, [level, row, column, _]: Milestone) -> i32 {
        let [a, b, c] = [level, row, column].map(i32::abs);
        let [least, most, sum] = [a.min(b).min(c), a.max(b).max(c), a + b + c];
        let (along_two, along_three) = match most_axes {
            1 => (0, 0),
            2 => ((sum - most).min(sum / 2), 0),
            _ => (sum - most - 2 * least, least),
        };
        (sum - 2 * along_two - 3 * along_three) * LENGTHS[1]
            + along_two * LENGTHS[2]
            + along_three * LENGTHS[3]
    }

    /// What the steps cost; `None` if one is not allowed.
    fn cost(self, mut cell: Cell, steps: impl IntoIterator<Item = Step>) -> Option<f64> {
        steps.into_iter().try_fold(0.0, |total, step| {
            let from = cell;
            cell = step.from(from);
            Some(total + self.cost_of_move(from, step)?)
        })
    }

    /// The direct way from one end of a stretch or from the other, if that is open and no dearer.
    fn shortcut(self, from: Cell, gaps: Milestone, stretch: &[Step]) -> Option<Vec<Step>> {
        let cost_if_open = |from: Cell, gaps: Milestone| {
            // Most are stopped by rock within a move or two, which is much quicker to see than a cost.
            let mut cell = from;
            let is_open = self.direct_way(gaps).all(|step| {
                cell = step.from(cell);
                self.grid.is_open(cell)
            });
            is_open.then(|| self.cost(from, self.direct_way(gaps)))?
        };
        let back = between(gaps, [0; 4]);
        let [forward, backward] = [cost_if_open(from, gaps), cost_if_open(moved(from, gaps), back)];
        forward.or(backward)?;
        #[cfg(test)]
        tests::MOVES_COSTED.set(tests::MOVES_COSTED.get() + stretch.len());
        let most = self.cost(from, stretch.iter().copied())? * (1.0 + ROUNDING);
        if forward.is_some_and(|cost| cost <= most) {
            return Some(self.direct_way(gaps).collect());
        }
        let mut steps: Vec<Step> = self.direct_way(back).map(Step::opposite).collect();
        steps.reverse();
        backward.is_some_and(|cost| cost <= most).then_some(steps)
    }

    /// Tries stretches of about half the route, then of a quarter, down to two moves, and again while that helps.
    fn pull_straight(self, route: &mut Route) -> Result<(), Error> {
        let most_axes = self.costs.rules.most_axes();
        let mut along = milestones(&route.steps)?;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let longest = route.steps.len().next_power_of_two().clamp(2, LONGEST_STRETCH);
            for span in std::iter::successors(Some(longest), |span| Some(span / 2).filter(|&half| half >= 2))
            {
                let mut straighter = Vec::new();
                let mut copied = 0;
                let mut first = 0;
                // The cell before the step `known`.
                let (mut known, mut cell) = (0, route.start);
                while first < route.steps.len() {
                    let end = route.steps.len().min(first + span);
                    let gaps = between(along[first], along[end]);
                    let mut shortcut = None;
                    if Self::direct_length(most_axes, gaps) < gaps[3] {
                        (known, cell) = (first, moved(cell, between(along[known], along[first])));
                        shortcut = self.shortcut(cell, gaps, &route.steps[first..end]);
                    }
                    // Stretches overlap by half, unless one is replaced.
                    let Some(shortcut) = shortcut else {
                        first += span / 2;
                        continue;
                    };
                    memory::reserve(&mut straighter, route.steps.len() - copied)?;
                    straighter.extend(route.steps[copied..first].iter().chain(&shortcut));
                    [copied, first] = [end; 2];
                }
                if copied > 0 {
                    straighter.extend(&route.steps[copied..]);
                    route.steps = straighter;
                    along = milestones(&route.steps)?;
                    has_changed = true;
                }
            }
        }
        Ok(())
    }

    /// Replaces each stretch of free moves by one with the fewest, as long as that is quick.
    pub fn shorten_free_stretches(self, route: &mut Route) -> Result<(), Error> {
        if !has_free_moves(self.grid, &self.costs.rules) {
            return Ok(());
        }
        let mut shorter = Vec::new();
        memory::reserve(&mut shorter, route.steps.len())?;
        let mut cells_left = MOST_SEARCHED;
        let mut stretch = 0..0;
        let mut stretch_start = route.start;
        let mut cell = route.start;
        for step in route.steps.iter().copied().map(Some).chain([None]) {
            let next = step.map_or(cell, |step| step.from(cell));
            if step.is_none_or(|step| self.cost_of_move(cell, step) != Some(0.0)) {
                if stretch_start != cell {
                    let fewest = self.fewest_free_moves(stretch_start, cell, &mut cells_left);
                    shorter.extend(fewest.as_deref().unwrap_or(&route.steps[stretch.clone()]));
                }
                shorter.extend(step);
                stretch_start = next;
                stretch.start = stretch.end + 1;
            }
            stretch.end += 1;
            cell = next;
        }
        route.steps = shorter;
        Ok(())
    }

    /// A* that counts moves, over the free ones. It runs from `to` back, so that the steps read off in order.
    /// It gives up when it has used up `cells_left`, or the memory.
    fn fewest_free_moves(self, from: Cell, to: Cell, cells_left: &mut usize) -> Option<Vec<Step>> {
        let steps: Vec<Step> = self.costs.rules.steps(self.grid.shape()).collect();
        let moves_left = |cell: Cell| {
            let gaps = [0, 1, 2].map(|axis| cell.coordinates()[axis].abs_diff(from.coordinates()[axis]));
            gaps.into_iter()
                .fold(gaps.iter().sum::<usize>().div_ceil(self.costs.rules.most_axes() as usize), usize::max)
        };
        // For each cell, its moves to `to` and the first of them.
        let mut ways = HashMap::from([(to, (0, Step::STAY))]);
        // Among equal totals, the cell that has come farthest is taken first.
        let mut queue = BinaryHeap::from([(Reverse(moves_left(to)), 0, to)]);
        while let Some((_, moves, cell)) = queue.pop().filter(|&(_, _, cell)| cell != from) {
            *cells_left = cells_left.checked_sub(1)?;
            ways.try_reserve(steps.len()).and(queue.try_reserve(steps.len())).ok()?;
            for &step in steps.iter().filter(|&&step| self.cost_of_move(cell, step) == Some(0.0)) {
                let next = step.from(cell);
                let known = ways.entry(next);
                if !matches!(&known, Entry::Occupied(way) if way.get().0 <= moves + 1) {
                    known.insert_entry((moves + 1, step.opposite()));
                    queue.push((Reverse(moves + 1 + moves_left(next)), moves + 1, next));
                }
            }
        }
        let mut found = Vec::new();
        let mut cell = from;
        while cell != to {
            let &(_, step) = ways.get(&cell)?;
            found.push(step);
            cell = step.from(cell);
        }
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Cell, Costs, Cpu, Engine, Grid, Query, Shape, Weights};

    thread_local!(pub static MOVES_COSTED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

    #[test]
    fn a_winding_route_that_has_no_shortcut_has_no_move_costed_again() {
        let shape = Shape::new(1, 99, 30).unwrap();
        let snake =
            Grid::from_fn(shape, |cell| cell.row % 2 == 0 || cell.column == [29, 0][cell.row / 2 % 2])
                .unwrap();
        let costs =
            Costs::new().with_weights(&Weights::from_fn(shape, |cell| cell.column as f32 + 1.0).unwrap());
        let query = Query::new(&snake).with_costs(&costs).unwrap().with_starts([Cell::new(0, 0, 0)]).unwrap();
        let answer =
            Cpu::new().solve(&query.with_exits([Cell::new(0, 98, 0)]).unwrap().with_route()).unwrap();
        assert_eq!((answer.route().unwrap().moves().len(), MOVES_COSTED.get()), (50 * 29 + 98, 0));
    }
}
