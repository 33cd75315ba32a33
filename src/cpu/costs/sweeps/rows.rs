//! All moves from one row of a tile, as vectors. For single cells it would be:
//!
//! ```text
//! until nothing falls:
//!     for each waiting cell: relax the moves to the west and the east; whatever falls waits too
//! for each of the eight rows around this one:
//!     for each waiting cell: relax the three moves into that row
//! ```
//!
//! - Lanes that do not wait count as unreached, so their moves lower nothing. Rock is 0, so nothing lowers it.
//! - The first and the last lane make no moves. Rotating a vector by one lane therefore shows every cell the
//!   one to its west, or to its east.
//! - Everything is inlined, so that it is compiled once for each set of vector instructions.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x16, u8x16};

use super::window::{LEVEL_STRIDE, Lanes, Window};
use crate::Step;
use crate::cpu::costs::moves::Moves;
use crate::cpu::costs::stored::{MOST_LANES, Stored};
use crate::cpu::prefetch::prefetch;
use crate::grid::step;

type Mask<C, S> = <<C as Stored>::Costs<S> as SimdBase<S>>::Mask;

/// Where a row's first lane lies.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// In the slab.
    pub index: usize,
    /// In the grid's C order. It wraps around before the first cell.
    pub place: usize,
    /// In the window.
    pub slot: usize,
    /// The lanes that belong to the tile.
    pub own_lanes: Lanes,
}

/// The moves into one of the rows around a row.
struct Target<C: Stored> {
    /// How far it lies from that row, in each of the numberings of [`Row`].
    index: isize,
    place: isize,
    slot: isize,
    /// How far in the slab the two other rows lie whose corners a move passes.
    passed: [isize; 2],
    /// The step that keeps its column.
    step: Step,
    /// The length of that step.
    straight: C::Real,
    /// That of the two steps beside it, if they are allowed.
    slanted: Option<C::Real>,
}

/// For each lane: something of the cell to its west, of its own, and of the cell to its east.
#[derive(Clone, Copy)]
struct Beside<V> {
    west: V,
    same: V,
    east: V,
}

#[inline(always)]
fn beside<S: Simd, V: SimdBase<S>>(same: V) -> Beside<V> {
    Beside { west: same.rotate_elements_right::<1>(), same, east: same.rotate_elements_left::<1>() }
}

/// What decides the cost of moves into and out of a row's cells.
#[derive(Clone, Copy)]
struct Ground<V> {
    weights: V,
    image: V,
    remainders: V,
}

impl<V> Ground<V> {
    #[inline(always)]
    fn beside<S: Simd>(self) -> Beside<Self>
    where
        V: SimdBase<S>,
    {
        let (weights, image, remainders) =
            (beside(self.weights), beside(self.image), beside(self.remainders));
        let west = Self { weights: weights.west, image: image.west, remainders: remainders.west };
        let east = Self { weights: weights.east, image: image.east, remainders: remainders.east };
        Beside { west, same: self, east }
    }
}

pub(super) struct RowMoves<C: Stored> {
    targets: Vec<Target<C>>,
    /// The length of a move along the row. Like the others, it is halved if there are weights.
    along: C::Real,
    greatest_weight: C::Real,
    contrast: C::Real,
    rounding: C::Real,
}

impl<C: Stored> RowMoves<C> {
    pub fn new(moves: &Moves, slab_strides: [usize; 3]) -> Self {
        let share = if moves.weights.is_some() { 0.5 } else { 1.0 };
        let length = |number: usize| C::real(moves.lengths[number] * share);
        let in_slab = step::offsets(slab_strides);
        let in_window = step::offsets([LEVEL_STRIDE, 1, 0]);
        let target = |step: Step| {
            let number = step.number();
            let [level, row, _] = step.offsets();
            Target {
                index: in_slab[number],
                place: moves.offsets[number],
                slot: in_window[number],
                passed: [level * slab_strides[0] as isize, row * slab_strides[1] as isize],
                step,
                straight: length(number),
                slanted: moves.allows(number + 1).then(|| length(number + 1)),
            }
        };
        let keeping_the_column =
            Step::all().filter(|step| step.offsets()[2] == 0 && moves.allows(step.number()));
        Self {
            targets: keeping_the_column.map(target).collect(),
            along: length(Step::STAY.number() + 1),
            greatest_weight: C::real(moves.greatest_weight),
            contrast: C::real(moves.contrast),
            rounding: C::real(C::ROUNDING),
        }
    }

    /// Makes the moves of the row's waiting cells, and lets the cells wait whose costs they lower.
    /// `steps` is empty if none are kept.
    #[inline(always)]
    pub fn relax<S: Simd>(
        &self,
        simd: S,
        moves: &Moves,
        row: Row,
        costs: &mut [C],
        steps: &mut [u8],
        window: &mut Window,
    ) {
        let unreached = C::Costs::splat(simd, C::UNREACHED);
        let ground = self.ground(simd, moves, row.place).beside();

        // Along the row.
        let eastward = self.move_costs(simd, moves, self.along, ground.west, ground.same);
        let westward = self.move_costs(simd, moves, self.along, ground.east, ground.same);
        let is_own = Mask::<C, S>::from_bitmask(simd, row.own_lanes.into());
        let mut waits = Mask::<C, S>::from_bitmask(simd, window[row.slot].into());
        let mut own_costs = load::<C, S>(simd, costs, row.index);
        let sources = loop {
            let sources = beside((waits & is_own).select(own_costs, unreached));
            let totals =
                Beside { west: sources.west + eastward, same: unreached, east: sources.east + westward };
            let best = totals.west.min(totals.east);
            let falls = best.simd_lt(own_costs);
            if !falls.any_true() {
                break sources;
            }
            own_costs = own_costs.min(best);
            waits |= falls;
            if !steps.is_empty() {
                keep_steps(simd, Step::STAY, totals, best, falls.to_bitmask(), &mut steps[row.index..]);
            }
        };
        own_costs.store_slice(&mut costs[row.index..row.index + C::LANES]);
        window[row.slot] = waits.to_bitmask() as Lanes & !row.own_lanes;

        // Into the rows around it.
        for target in &self.targets {
            let index = row.index.wrapping_add_signed(target.index);
            let before = load::<C, S>(simd, costs, index);
            let mut sources = sources;
            let mut clear_columns = None;
            if !moves.cuts_corners {
                // All four rows have to be open, in the column that a move leaves and in the one that it enters.
                let first = load::<C, S>(simd, costs, row.index.wrapping_add_signed(target.passed[0]));
                let second = load::<C, S>(simd, costs, row.index.wrapping_add_signed(target.passed[1]));
                let least = own_costs.min(before).min(first).min(second);
                let is_clear = least.simd_ne(C::Costs::splat(simd, C::zeroed()));
                sources = beside(is_clear.select(sources.same, unreached));
                clear_columns = Some(is_clear);
            }
            let to = self.ground(simd, moves, row.place.wrapping_add_signed(target.place));
            let same = sources.same + self.move_costs(simd, moves, target.straight, ground.same, to);
            let mut totals = Beside { west: unreached, same, east: unreached };
            if let Some(length) = target.slanted {
                totals.west = sources.west + self.move_costs(simd, moves, length, ground.west, to);
                totals.east = sources.east + self.move_costs(simd, moves, length, ground.east, to);
            }
            let mut best = totals.same.min(totals.west).min(totals.east);
            if let Some(is_clear) = clear_columns {
                best = is_clear.select(best, unreached);
            }
            best.min(before).store_slice(&mut costs[index..index + C::LANES]);
            let fallen = best.simd_lt(before).to_bitmask();
            window[row.slot.wrapping_add_signed(target.slot)] |= fallen as Lanes;
            if !steps.is_empty() {
                keep_steps(simd, target.step, totals, best, fallen, &mut steps[index..]);
            }
        }
    }

    #[inline(always)]
    fn ground<S: Simd>(&self, simd: S, moves: &Moves, place: usize) -> Ground<C::Reals<S>> {
        let unused = C::Reals::splat(simd, self.rounding);
        let mut ground = Ground { weights: unused, image: unused, remainders: unused };
        if let Some(weights) = moves.weights {
            // Rock may have any weight from 0 to infinity, which must not make a sum overflow.
            ground.weights =
                values_at::<C, S>(simd, weights, place).min(C::Reals::splat(simd, self.greatest_weight));
        }
        if let Some(image) = moves.image {
            ground.image = values_at::<C, S>(simd, image, place);
            if let Some(remainders) = moves.remainders {
                ground.remainders = values_at::<C, S>(simd, remainders, place);
            }
        }
        ground
    }

    /// [`Moves::cost`] in each lane.
    #[inline(always)]
    fn move_costs<S: Simd>(
        &self,
        simd: S,
        moves: &Moves,
        length: C::Real,
        from: Ground<C::Reals<S>>,
        to: Ground<C::Reals<S>>,
    ) -> C::Costs<S> {
        let length = C::Reals::splat(simd, length);
        let rounding = C::Reals::splat(simd, self.rounding);
        let mut costs = match moves.weights {
            Some(_) => length.mul_add(from.weights + to.weights, rounding),
            None => length + rounding,
        };
        if moves.image.is_some() {
            let difference = (from.image - to.image) + (from.remainders - to.remainders);
            costs = difference.abs().mul_add(C::Reals::splat(simd, self.contrast), costs);
        }
        C::truncated_lanes(costs)
    }
}

/// Notes for each fallen lane which of its three totals was the best. `straight` is the step that keeps its
/// column. It wins a tie, as it moves along the fewest axes.
#[inline(always)]
fn keep_steps<S: Simd, V: SimdBase<S>>(
    simd: S,
    straight: Step,
    totals: Beside<V>,
    best: V,
    fallen: u64,
    steps: &mut [u8],
) {
    let steps = &mut steps[..MOST_LANES];
    let straight = u8x16::splat(simd, straight.number() as u8);
    let is_eastward = mask8x16::from_bitmask(simd, totals.west.simd_eq(best).to_bitmask());
    let is_straight = mask8x16::from_bitmask(simd, totals.same.simd_eq(best).to_bitmask());
    let chosen = is_straight.select(straight, is_eastward.select(straight + 1, straight - 1));
    mask8x16::from_bitmask(simd, fallen).select(chosen, u8x16::from_slice(simd, steps)).store_slice(steps);
}

#[inline(always)]
fn load<C: Stored, S: Simd>(simd: S, costs: &[C], index: usize) -> C::Costs<S> {
    C::Costs::from_slice(simd, &costs[index..index + C::LANES])
}

/// The least cost among some lanes of a row.
#[inline(always)]
pub(super) fn least_of<C: Stored, S: Simd>(simd: S, costs: &[C], lanes: Lanes) -> C {
    let counts = Mask::<C, S>::from_bitmask(simd, lanes.into());
    counts.select(load::<C, S>(simd, costs, 0), C::Costs::splat(simd, C::UNREACHED)).reduce_min()
}

#[inline(always)]
fn values_at<C: Stored, S: Simd>(simd: S, values: &[f32], place: usize) -> C::Reals<S> {
    match values.get(place..place.wrapping_add(C::LANES)) {
        Some(values) => C::reals(simd, values),
        None => C::reals(simd, &values_past_an_end(values, place)[..C::LANES]),
    }
}

/// A row that reaches past either end of the grid. What it lacks belongs to rock, and gets some cell's value.
#[cold]
fn values_past_an_end(values: &[f32], place: usize) -> [f32; MOST_LANES] {
    std::array::from_fn(|lane| *values.get(place.wrapping_add(lane)).unwrap_or(&values[0]))
}

/// Asks the cache for a row, which may lie outside the grid. It mostly spans two lines.
#[inline(always)]
pub(super) fn prefetch_row<C: Stored>(costs: &[C], moves: &Moves, row: Row) {
    for lane in [0, C::LANES - 1] {
        prefetch(costs.as_ptr().wrapping_add(row.index).wrapping_add(lane));
        for values in [moves.weights, moves.image].into_iter().flatten() {
            prefetch(values.as_ptr().wrapping_add(row.place).wrapping_add(lane));
        }
    }
}
