//! What each cell costs to cross.

use std::fmt;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::ground;
use crate::grid::GridId;
use crate::memory::ZeroedVec;
use crate::{Cell, Error, Grid, Shape, VoxelSize};

/// Stands for a finite weight that is above every 32-bit float.
const TOO_GREAT: f32 = f32::NAN;
/// The bits of floats from 0 up are in their order. Those of negative floats and NaN come after infinity's.
const ROCK_BITS: u32 = f32::INFINITY.to_bits();
/// Weights in rock that exceed the open cells' by at most this factor only loosen a bound, which costs an engine
/// one bit of its range. Greater ones are left out of a copy.
const LOOSEST_BOUND: f64 = 2.0;

/// A weight for each cell, at four bytes each. They never change, and clones share their memory.
///
/// 0 is allowed, and infinity and NaN are rock. A weight is not looked at where a query's grid has rock.
/// Get them from a [`Reader`](crate::Reader), an [`Array`](crate::Array) or a closure.
#[derive(Clone)]
pub struct Weights {
    stored: Arc<Stored>,
    summary: Summary,
}

struct Stored {
    /// In C order, as [`Weights::kept`] gives them.
    values: ZeroedVec<f32>,
    tally: Tally,
    grid: Grid,
}

/// Of the weights of the open cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub least: f64,
    /// Infinity if there is none above 0.
    pub least_positive: f64,
    /// No finite weight is greater, in rock either. It is within [`LOOSEST_BOUND`] of the open cells' greatest.
    pub greatest: f64,
    pub sum: f64,
    pub count: u64,
}

/// Gathers a [`Summary`]. It compares the floats' bits, since integers are compared a vector at a time.
#[derive(Clone, Copy)]
struct Tally {
    least: u32,
    below_least_positive: u32,
    greatest: u32,
    /// Whether a weight is negative or [`TOO_GREAT`].
    has_invalid: bool,
    sum: f64,
}

impl Tally {
    const EMPTY: Self = Self {
        least: ROCK_BITS,
        below_least_positive: ROCK_BITS - 1,
        greatest: 0,
        has_invalid: false,
        sum: 0.0,
    };

    fn add(self, block: &[f32]) -> Self {
        // SSE2, the default on x86-64, has no minimum or maximum of unsigned 32-bit numbers.
        dispatch!(Level::new(), _simd => self.add_in_lanes(block))
    }

    #[inline(always)]
    fn add_in_lanes(mut self, block: &[f32]) -> Self {
        /// Separate sums do not wait for each other.
        const LANES: usize = 16;
        let finite_bits = |bits: u32| if bits < ROCK_BITS { bits } else { 0 };
        for bits in block.iter().map(|value| value.to_bits()) {
            self.least = self.least.min(bits);
            self.below_least_positive = self.below_least_positive.min(bits.wrapping_sub(1));
            self.greatest = self.greatest.max(finite_bits(bits));
            self.has_invalid |= bits > ROCK_BITS;
        }
        let mut sums = [0.0; LANES];
        let addend = |value: &f32| f64::from(f32::from_bits(finite_bits(value.to_bits())));
        let (groups, rest) = block.as_chunks::<LANES>();
        for group in groups {
            sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += addend(value));
        }
        self.sum += sums.into_iter().chain(rest.iter().map(addend)).sum::<f64>();
        self
    }

    fn summary(self, grid: &Grid) -> Summary {
        let [least, least_positive, greatest] = [self.least, self.below_least_positive + 1, self.greatest]
            .map(|bits| f32::from_bits(bits).into());
        Summary { least, least_positive, greatest, sum: self.sum, count: grid.open_count() }
    }
}

impl Weights {
    /// Asks `weight` once about each cell, in C order.
    ///
    /// # Errors
    /// [`Error::Invalid`] with the cell of a negative weight, or [`Error::OutOfMemory`].
    pub fn from_fn(shape: Shape, mut weight: impl FnMut(Cell) -> f32) -> Result<Self, Error> {
        let mut values = ZeroedVec::zeroed(shape.cell_count() as usize)?;
        values
            .iter_mut()
            .zip(shape.cells())
            .for_each(|(value, cell)| *value = Self::kept(weight(cell).into()));
        let weights = Self::from_values(shape, values, None)?;
        weights.ensure_valid(weights.grid(), weights.stored.tally)?;
        Ok(weights)
    }

    /// The levels, rows and columns.
    pub fn shape(&self) -> Shape {
        self.grid().shape()
    }

    /// The grid that is open wherever the weight is finite.
    pub fn grid(&self) -> &Grid {
        &self.stored.grid
    }

    /// The cell's weight; `None` if it is rock or outside.
    pub fn weight(&self, cell: Cell) -> Option<f32> {
        self.grid().is_open(cell).then(|| self.values()[self.shape().index_of(cell)])
    }

    /// How a weight is stored. An invalid one stays so, since only a query's grid tells whether it matters.
    #[inline(always)]
    pub(crate) fn kept(weight: f64) -> f32 {
        // Adding 0 turns -0 into 0.
        let rounded = weight as f32 + 0.0;
        if weight.is_nan() {
            f32::INFINITY
        } else if rounded == f32::INFINITY && weight.is_finite() {
            TOO_GREAT
        } else {
            rounded
        }
    }

    /// The values are [kept](Self::kept) ones.
    pub(crate) fn from_values(
        shape: Shape,
        values: ZeroedVec<f32>,
        voxel_size: Option<VoxelSize>,
    ) -> Result<Self, Error> {
        let mut grid = Grid::from_values(shape, &values, |value| value != f32::INFINITY)?;
        grid.set_voxel_size(voxel_size);
        let tally = values.chunks(ground::BLOCK).fold(Tally::EMPTY, Tally::add);
        let summary = tally.summary(&grid);
        Ok(Self { stored: Arc::new(Stored { values, tally, grid }), summary })
    }

    /// In C order. In a query, each is infinite or from 0 to the summary's greatest, in rock too.
    pub(crate) fn values(&self) -> &[f32] {
        &self.stored.values
    }

    pub(crate) fn summary(&self) -> Summary {
        self.summary
    }

    /// Tells the values apart, so that an engine can know those that it has already uploaded.
    pub(crate) fn id(&self) -> GridId {
        self.grid().id()
    }

    /// The weights as engines see them in a grid that has their rock. No move then has a mean weight
    /// between 0 and `least_mean`.
    pub(crate) fn fitted_to(&self, grid: &Grid, least_mean: f64) -> Result<Self, Error> {
        let all = self.stored.tally;
        let open = if grid == self.grid() { all } else { self.tally_in(grid) };
        self.ensure_valid(grid, open)?;
        let summary = open.summary(grid);
        let has_tail = summary.least.midpoint(summary.least_positive) < least_mean;
        let greatest = f32::from_bits(all.greatest).into();
        if !has_tail && !all.has_invalid && greatest <= LOOSEST_BOUND * summary.greatest {
            return Ok(Self { stored: self.stored.clone(), summary: Summary { greatest, ..summary } });
        }
        // Beside a weight of 0, a move has half of its other weight.
        let least_kept = if has_tail { 2.0 * least_mean } else { 0.0 };
        let mut values = ZeroedVec::zeroed(self.values().len())?;
        ground::for_each_masked(grid, self.values(), f32::INFINITY, |first, block| {
            for (value, &weight) in values[first..].iter_mut().zip(block) {
                *value = if f64::from(weight) < least_kept { 0.0 } else { weight };
            }
        });
        Self::from_values(self.shape(), values, None)
    }

    fn tally_in(&self, grid: &Grid) -> Tally {
        let mut tally = Tally::EMPTY;
        ground::for_each_masked(grid, self.values(), f32::INFINITY, |_, block| tally = tally.add(block));
        tally
    }

    /// `tally` is that of the grid's open cells.
    fn ensure_valid(&self, grid: &Grid, tally: Tally) -> Result<(), Error> {
        let is_invalid = |&(cell, weight): &(Cell, &f32)| weight.to_bits() > ROCK_BITS && grid.is_open(cell);
        match tally.has_invalid.then(|| self.shape().cells().zip(self.values()).find(is_invalid)).flatten() {
            None => Ok(()),
            Some((cell, weight)) if weight.is_nan() => Err(Error::Invalid(format!(
                "cell {cell} has a weight above {:.1e}, which no 32-bit float holds; mark rock with infinity",
                f32::MAX
            ))),
            Some((cell, weight)) => {
                Err(Error::Invalid(format!("cell {cell} has the negative weight {weight}")))
            }
        }
    }
}

impl fmt::Debug for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Weights({})", self.shape())
    }
}
