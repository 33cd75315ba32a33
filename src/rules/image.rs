//! Grey values, whose differences make moves dearer.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::tolerance::IMAGE_ERROR;
use super::{LEAST_COST, ground};
use crate::grid::GridId;
use crate::memory::ZeroedVec;
use crate::{Cell, Error, Grid, Shape, Step, VoxelSize};

/// Two 32-bit floats that differ do so by at least this share of the smaller.
const LEAST_GAP: f64 = f32::EPSILON as f64 / 2.0;
/// A value that costs less counts as 0, so that no difference costs between 0 and the least cost.
const LEAST_KEPT: f64 = LEAST_COST / LEAST_GAP;
/// From here on, a 64-bit float does not hold every whole number.
const FIRST_INEXACT_WHOLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A value for each cell, for [`Costs::with_image`](crate::Costs::with_image). They never change, and clones
/// share their memory.
///
/// Values may be negative, and infinity and NaN are rock. A value is not looked at where a query's grid has
/// rock. Get them from a [`Reader`](crate::Reader), an [`Array`](crate::Array) or a closure.
#[derive(Clone)]
pub struct Image(Arc<Stored>);

struct Stored {
    values: Greys,
    /// What rounding to 32 bits has taken from each value, if that would show in a cost.
    remainders: Option<ZeroedVec<f32>>,
    extent: Extent,
    grid: Grid,
    least_difference: OnceLock<f64>,
    finest_difference: OnceLock<f64>,
}

/// The values in C order.
enum Greys {
    /// Rock has a value within the others' range, so that no difference is infinite or NaN.
    Narrow(ZeroedVec<f32>),
    /// They keep all their digits until a query's grid tells which offset can be taken off.
    Wide { values: ZeroedVec<f64>, were_whole: bool },
}

/// What moves cost without the image, beside which its rounding has to vanish.
#[derive(Clone, Copy)]
pub(super) struct Moves {
    pub cheapest: f64,
    pub usual: f64,
}

/// Of the finite values.
#[derive(Clone, Copy)]
struct Extent {
    least: f64,
    greatest: f64,
    /// The least absolute value above 0.
    least_size: f64,
}

impl Extent {
    const EMPTY: Self = Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, least_size: f64::INFINITY };

    fn add<T: Copy + Into<f64>>(mut self, values: &[T]) -> Self {
        for value in values.iter().map(|&value| value.into()).filter(|value: &f64| value.is_finite()) {
            self.least = self.least.min(value);
            self.greatest = self.greatest.max(value);
            self.least_size = self.least_size.min(if value == 0.0 { f64::INFINITY } else { value.abs() });
        }
        self
    }

    fn within<T: Copy + Into<f64> + From<f32>>(grid: &Grid, values: &[T]) -> Self {
        let mut extent = Self::EMPTY;
        ground::for_each_masked(grid, values, f32::NAN.into(), |_, block| extent = extent.add(block));
        extent
    }

    fn range(self) -> f64 {
        (self.greatest - self.least).max(0.0)
    }

    /// The point of the range that is nearest to 0.
    fn nearest_to_zero(self) -> f64 {
        if self.least <= self.greatest { 0_f64.clamp(self.least, self.greatest) } else { 0.0 }
    }

    /// What can be taken off every value without rounding: floats within a factor of 2 have exact differences.
    fn offset(self) -> f64 {
        Some(self.nearest_to_zero()).filter(|nearest| self.range() <= nearest.abs()).unwrap_or(0.0)
    }
}

/// The power of two that a copy's values are multiplied by, which changes none of their digits. They are
/// then about what they cost, and so fit a 32-bit float if the costs do.
fn scale_for(contrast: f64) -> f64 {
    contrast.max(f64::MIN_POSITIVE).log2().floor().exp2()
}

impl Image {
    /// Asks `value` once about each cell, in C order.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn from_fn(shape: Shape, mut value: impl FnMut(Cell) -> f32) -> Result<Self, Error> {
        let mut values = ZeroedVec::zeroed(shape.cell_count() as usize)?;
        values.iter_mut().zip(shape.cells()).for_each(|(stored, cell)| *stored = value(cell));
        Self::from_values(shape, values, None)
    }

    /// The levels, rows and columns.
    pub fn shape(&self) -> Shape {
        self.grid().shape()
    }

    /// The grid that is open wherever the value is finite.
    pub fn grid(&self) -> &Grid {
        &self.0.grid
    }

    /// The cell's value; `None` if it is rock or outside.
    pub fn value_at(&self, cell: Cell) -> Option<f64> {
        self.grid().is_open(cell).then(|| self.value(self.shape().index_of(cell)))
    }

    fn new(values: Greys, remainders: Option<ZeroedVec<f32>>, extent: Extent, grid: Grid) -> Self {
        Self(Arc::new(Stored {
            values,
            remainders,
            extent,
            grid,
            least_difference: OnceLock::new(),
            finest_difference: OnceLock::new(),
        }))
    }

    pub(crate) fn from_values(
        shape: Shape,
        mut values: ZeroedVec<f32>,
        voxel_size: Option<VoxelSize>,
    ) -> Result<Self, Error> {
        let mut grid = Grid::from_values(shape, &values, f32::is_finite)?;
        grid.set_voxel_size(voxel_size);
        let extent = Extent::EMPTY.add(&values);
        let filler = extent.nearest_to_zero() as f32;
        values.iter_mut().for_each(|value| *value = if value.is_finite() { *value } else { filler });
        Ok(Self::new(Greys::Narrow(values), None, extent, grid))
    }

    /// `were_whole` says that the values were stored as integers.
    pub(crate) fn from_wide_values(
        shape: Shape,
        values: ZeroedVec<f64>,
        were_whole: bool,
        voxel_size: Option<VoxelSize>,
    ) -> Result<Self, Error> {
        let mut grid = Grid::from_values(shape, &values, f64::is_finite)?;
        grid.set_voxel_size(voxel_size);
        let extent = Extent::EMPTY.add(&values);
        Ok(Self::new(Greys::Wide { values, were_whole }, None, extent, grid))
    }

    /// Of a query's image, in C order. Each is finite, and rock's lie within the range of the others.
    pub(crate) fn values(&self) -> &[f32] {
        match &self.0.values {
            Greys::Narrow(values) => values,
            Greys::Wide { .. } => unreachable!("a query's image has been fitted to its grid"),
        }
    }

    /// Of a query's image. A difference is that of the values plus that of these.
    pub(crate) fn remainders(&self) -> Option<&[f32]> {
        self.0.remainders.as_deref()
    }

    /// Of an open cell, by its place in C order.
    pub(crate) fn value(&self, index: usize) -> f64 {
        match &self.0.values {
            Greys::Narrow(values) => {
                f64::from(values[index]) + self.remainders().map_or(0.0, |all| all[index].into())
            }
            Greys::Wide { values, .. } => values[index],
        }
    }

    /// No two values differ by more.
    pub(crate) fn range(&self) -> f64 {
        self.0.extent.range()
    }

    /// No two neighbours differ by less, unless they are equal in 32 bits. It is infinite if all are.
    pub(crate) fn least_difference(&self) -> f64 {
        let values = self.values();
        self.least_gap(&self.0.least_difference, |apart| differences(values, apart))
    }

    /// The same, but with the remainders, so that it holds for all neighbours that differ.
    pub(crate) fn finest_difference(&self) -> f64 {
        let Some(remainders) = self.remainders() else { return self.least_difference() };
        self.least_gap(&self.0.finest_difference, |apart| {
            differences(self.values(), apart)
                .zip(differences(remainders, apart))
                .map(|(most, rest)| most + rest)
        })
    }

    /// `between` gives the differences of the cells that lie so far apart in C order.
    fn least_gap<D: Iterator<Item = f32>>(&self, known: &OnceLock<f64>, between: impl Fn(usize) -> D) -> f64 {
        let [_, rows, columns] = self.shape().sides();
        // Pairs that wrap around a row's end are no neighbours, but can only make the bound lower.
        let along = |step: Step| {
            let [level, row, column] = step.offsets();
            let apart = ((level * rows as isize + row) * columns as isize + column).unsigned_abs();
            between(apart).map(f32::abs).filter(|&gap| gap > 0.0).fold(f32::INFINITY, f32::min)
        };
        // It is worked out with no lock held, which a process that forks meanwhile would inherit.
        known.get().copied().unwrap_or_else(|| {
            let forward = Step::all().filter(|step| step.number() > Step::STAY.number());
            let least = forward.map(along).fold(f32::INFINITY, f32::min);
            *known.get_or_init(|| least.into())
        })
    }

    /// Tells images apart, so that an engine can know one that it has already uploaded.
    pub(crate) fn id(&self) -> GridId {
        self.grid().id()
    }

    /// The image and its contrast as engines see them in a grid that has its rock.
    pub(super) fn fitted_to(&self, grid: &Grid, contrast: f64, moves: Moves) -> Result<(Self, f64), Error> {
        let all = self.0.extent;
        let copied = match &self.0.values {
            Greys::Narrow(values) => {
                let open = if grid == self.grid() { all } else { Extent::within(grid, values) };
                let has_tail = all.least_size * contrast.min(1.0) < LEAST_KEPT;
                if !has_tail && all.range() == open.range() && all.range() <= f32::MAX.into() {
                    return Ok((self.clone(), contrast));
                }
                copy(grid, values, open, contrast, moves)?
            }
            Greys::Wide { values, were_whole } => {
                let open = if grid == self.grid() { all } else { Extent::within(grid, values) };
                if *were_whole && open.nearest_to_zero().abs() >= FIRST_INEXACT_WHOLE {
                    return Err(Error::Limit(
                        "the image's values are all beyond 2^53, where their differences are lost; subtract their offset"
                            .into(),
                    ));
                }
                copy(grid, values, open, contrast, moves)?
            }
        };
        Ok((copied, contrast / scale_for(contrast)))
    }
}

fn differences(values: &[f32], apart: usize) -> impl Iterator<Item = f32> {
    values.iter().zip(values.get(apart..).unwrap_or_default()).map(|(a, b)| a - b)
}

/// The values of the open cells, less their offset and [scaled](scale_for).
fn copy<T: Copy + Into<f64> + From<f32>>(
    grid: &Grid,
    values: &[T],
    open: Extent,
    contrast: f64,
    moves: Moves,
) -> Result<Image, Error> {
    let offset = open.offset();
    let scale = scale_for(contrast);
    let scaled =
        |value: f64| Some((value - offset) * scale).filter(|it| it.abs() >= LEAST_KEPT).unwrap_or(0.0);
    let extent =
        Extent { least: scaled(open.least), greatest: scaled(open.greatest), least_size: LEAST_KEPT };
    let extent = if open.least <= open.greatest { extent } else { Extent::EMPTY };
    if extent.range() + extent.nearest_to_zero().abs() > f32::MAX.into() {
        return Err(Error::Limit(
            "a difference in the image could overflow a 32-bit float; lower the contrast, and mark rock with NaN".into(),
        ));
    }
    let rock = scaled(open.nearest_to_zero());
    // Each pass rounds a part of every value, and returns the most that this may add to a move's cost.
    let rounded = |part: fn(f64) -> f64| {
        let mut parts = ZeroedVec::<f32>::zeroed(values.len())?;
        let mut most_lost = 0_f64;
        ground::for_each_masked(grid, values, f32::NAN.into(), |first, block| {
            for (target, &value) in parts[first..].iter_mut().zip(block) {
                let exact = part(if value.into().is_nan() { rock } else { scaled(value.into()) });
                *target = exact as f32;
                most_lost = most_lost.max(remainder(exact).abs());
            }
        });
        Ok::<_, Error>((parts, 2.0 * most_lost * contrast / scale))
    };
    let (narrow, error) = rounded(|value| value)?;
    let remainders = (error > IMAGE_ERROR * moves.cheapest).then(|| rounded(remainder)).transpose()?;
    if remainders.as_ref().is_some_and(|&(_, error)| moves.usual > 0.0 && error > IMAGE_ERROR * moves.usual) {
        return Err(Error::Limit(
            "the image's range is so wide that its small differences would be lost; mark outliers with NaN, or lower the contrast"
                .into(),
        ));
    }
    // A copy of the grid gives the image an identity of its own.
    let grid = grid.combined(grid, |open, _| open)?;
    Ok(Image::new(Greys::Narrow(narrow), remainders.map(|(remainders, _)| remainders), extent, grid))
}

/// What a 32-bit float does not hold of the value.
fn remainder(value: f64) -> f64 {
    value - f64::from(value as f32)
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({})", self.shape())
    }
}
