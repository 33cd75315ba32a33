//! How a slab stores its costs: as 64-bit floats, which suit any input, or where they fit as whole numbers of
//! 31 bits, which halve the memory and double the lanes. 32-bit floats would drift too far on a long route.

use std::ops::Add;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f32x16, f64x4, f64x8, i32x16, u32x4, u32x16};

use crate::grid::slabs::Padded;
use crate::memory::ZeroedVec;
use crate::rules::Rules;
use crate::rules::tolerance::{MOVE_ERROR, least_whole_move};
use crate::{Error, Image, Query};

/// Of any type's vectors.
pub(super) const MOST_LANES: usize = 16;
/// The least that the cheapest move is stored as in whole numbers, to the nearest of which it is rounded.
const LEAST_WHOLE_MOVE: f64 = least_whole_move(0.5, MOVE_ERROR);
/// Whole moves are worked out in 32-bit floats. Factors below this neither overflow nor make others vanish.
const GREATEST_FACTOR: f64 = 1e30;
/// Enough pairs of neighbours to know an image's mean difference within a few percent.
const IMAGE_SAMPLES: usize = 1024;

/// A cost in a slab. Rock is 0, so no move improves it and it needs no filling in.
pub(super) trait Stored: Pod + PartialOrd + Add<Output = Self> + Send + Sync + Into<f64> {
    /// Adding a move to it does not overflow.
    const UNREACHED: Self;
    /// What stands for a cost of 0.
    const START: Self;
    /// What is added to a move's cost so that cutting off its fraction rounds it.
    const ROUNDING: f64;
    /// Those of [`Self::Costs`].
    const LANES: usize;

    /// The float in which a vector of moves is worked out.
    type Real: SimdFloatElement + Send + Sync;
    type Costs<S: Simd>: SimdBase<S, Element = Self>;
    type Reals<S: Simd>: SimdFloat<S, Element = Self::Real>;
    type FourCosts<S: Simd>: SimdBase<S, Element = Self>;

    /// Cuts off what the type cannot hold.
    fn truncated(cost: f64) -> Self;
    fn truncated_lanes<S: Simd>(costs: Self::Reals<S>) -> Self::Costs<S>;
    fn real(value: f64) -> Self::Real;
    /// There are [`Self::LANES`] values.
    fn reals<S: Simd>(simd: S, values: &[f32]) -> Self::Reals<S>;
    /// The slab's own cells, each as `convert` makes it.
    fn into_field(
        costs: ZeroedVec<Self>,
        padded: &Padded,
        convert: impl Fn(Self) -> f32,
    ) -> Result<ZeroedVec<f32>, Error> {
        padded.unpadded(&costs, convert)
    }
}

impl Stored for f64 {
    const UNREACHED: Self = f64::INFINITY;
    /// It is too small to show in any sum.
    const START: Self = 1e-200;
    const ROUNDING: f64 = 0.0;
    const LANES: usize = 8;

    type Real = f64;
    type Costs<S: Simd> = f64x8<S>;
    type Reals<S: Simd> = f64x8<S>;
    type FourCosts<S: Simd> = f64x4<S>;

    #[inline(always)]
    fn truncated(cost: f64) -> Self {
        cost
    }

    #[inline(always)]
    fn truncated_lanes<S: Simd>(costs: f64x8<S>) -> f64x8<S> {
        costs
    }

    fn real(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn reals<S: Simd>(simd: S, values: &[f32]) -> f64x8<S> {
        let (low, high) = f32x8::from_slice(simd, values).widen();
        low.combine(high)
    }
}

impl Stored for u32 {
    const UNREACHED: Self = i32::MAX as u32;
    const START: Self = 1;
    const ROUNDING: f64 = 0.5;
    const LANES: usize = 16;

    type Real = f32;
    type Costs<S: Simd> = u32x16<S>;
    type Reals<S: Simd> = f32x16<S>;
    type FourCosts<S: Simd> = u32x4<S>;

    #[inline(always)]
    fn truncated(cost: f64) -> Self {
        cost as i64 as u32
    }

    #[inline(always)]
    fn truncated_lanes<S: Simd>(costs: f32x16<S>) -> u32x16<S> {
        // Before AVX-512, only the signed conversion is one instruction.
        costs.to_int::<i32x16<S>>().bitcast()
    }

    fn real(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn reals<S: Simd>(simd: S, values: &[f32]) -> f32x16<S> {
        f32x16::from_slice(simd, values)
    }

    /// The field takes the place of the costs.
    fn into_field(
        costs: ZeroedVec<Self>,
        padded: &Padded,
        convert: impl Fn(Self) -> f32,
    ) -> Result<ZeroedVec<f32>, Error> {
        let mut field: ZeroedVec<f32> = costs.cast();
        let values = &mut field[..];
        let columns = padded.sides[2];
        for (row, first) in padded.row_starts().enumerate() {
            values.copy_within(first..first + columns, row * columns);
            values[row * columns..][..columns].iter_mut().for_each(|value| *value = convert(value.to_bits()));
        }
        field.truncate(padded.sides.iter().product());
        Ok(field)
    }
}

/// The scale at which the costs are likely to fit 31 bits with enough digits, if there is one.
/// Every single move fits at that scale.
pub(super) fn whole_scale(query: &Query, rules: &Rules) -> Option<f64> {
    let shape = query.grid().shape();
    let weights = rules.weight_summary(shape);
    let longest = rules.length_range(shape)[1];
    let mean_image_cost = rules.image.as_ref().map_or(0.0, |image| rules.contrast * mean_difference(image));
    let mean_move = longest * weights.sum / weights.count.max(1) as f64 + mean_image_cost;
    let dearest_move = longest * weights.greatest + rules.greatest_image_cost();
    // Along all three sides. The farthest cell mostly costs between a quarter of that and twice as much.
    let across = shape.sides().iter().sum::<usize>() as f64 * mean_move;
    let scale_for =
        |total: f64| f64::from(i32::MAX) / (total.min(query.greatest_cost()) + 2.0 * dearest_move);
    let least = LEAST_WHOLE_MOVE / rules.least_positive_cost(shape);
    if scale_for(across / 4.0) < least || across == 0.0 {
        return None;
    }
    let scale = rules.whole_scale(shape, least, scale_for(2.0 * across));
    let image_range = rules.image.as_ref().map_or(0.0, Image::range);
    let factors = [longest * scale, weights.greatest, rules.contrast * scale, image_range];
    // The margin is far more than the rounding of 32-bit floats can add.
    let every_move_fits = 1.001 * dearest_move * scale < f64::from(i32::MAX);
    (every_move_fits && factors.iter().all(|&factor| factor < GREATEST_FACTOR)).then_some(scale)
}

/// Between some cells and the next in their rows.
fn mean_difference(image: &Image) -> f64 {
    let values = image.values();
    let pairs = values.windows(2).step_by((values.len() / IMAGE_SAMPLES) | 1);
    let count = pairs.len().max(1);
    pairs.map(|pair| (f64::from(pair[0]) - f64::from(pair[1])).abs()).sum::<f64>() / count as f64
}
