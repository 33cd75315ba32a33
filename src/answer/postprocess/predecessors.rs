//! Finds, in a finished search, the neighbour through which each cell was reached.

use std::convert::identity;

use crate::answer::stamps::Stamps;
use crate::base::shape::Move;
use crate::grid::brick::EDGE;
use crate::grid::slabs::Slabs;
use crate::memory::{self, ZeroedVec};
use crate::pool::Pool;
use crate::{Cell, Directions, Error, Shape, Step};

/// The cells that one thread takes at a time: enough to outweigh starting it.
pub(super) const CELLS_AT_ONCE: usize = 1 << 18;

/// Fills a byte for each cell, whole rows at a time. `fill` is given the number of its first row.
fn by_rows(
    shape: Shape,
    pool: &Pool,
    fill: impl Fn(usize, &mut [u8]) -> Result<(), Error> + Send + Sync,
) -> Result<Directions, Error> {
    let columns = shape.sides()[2];
    let rows_at_once = CELLS_AT_ONCE.div_ceil(columns);
    let mut bytes = ZeroedVec::zeroed(shape.cell_count() as usize)?;
    let parts = bytes.chunks_mut(rows_at_once * columns).enumerate();
    pool.try_for_each(parts, |(part, bytes)| fill(part * rows_at_once, bytes))?;
    Ok(Directions { shape, values: bytes })
}

/// Each cell heads for a neighbour that was reached a minute earlier. The same order of preference everywhere makes
/// routes with few turns.
pub(super) fn directions_in_minutes(field: &Stamps, pool: &Pool) -> Result<Directions, Error> {
    let shape = field.shape();
    let [_, rows, columns] = shape.sides();
    by_rows(shape, pool, |first_row, bytes| {
        // The own row has a cell of rock before and after it.
        let mut own = memory::filled(columns + 2, 0)?;
        let mut other = memory::filled(columns, 0)?;
        for (number, values) in (first_row..).zip(bytes.chunks_mut(columns)) {
            let first = Cell::new(number / rows, number % rows, 0);
            field.copy_rows::<EDGE, _>(first, &mut own[1..=columns], identity);
            for (value, &stamp) in values.iter_mut().zip(&own[1..]) {
                *value = if stamp == 1 { Directions::START } else { Directions::UNREACHED };
            }
            let mut prefer = |step: Move, beside: &[u32]| {
                let direction = Step::of(step).number() as u8;
                for ((value, &stamp), &beside) in values.iter_mut().zip(&own[1..]).zip(beside) {
                    *value =
                        if (beside != 0) & (beside.wrapping_add(1) == stamp) { direction } else { *value };
                }
            };
            prefer(Move::West, &own);
            prefer(Move::East, &own[2..]);
            for step in [Move::North, Move::South, Move::Up, Move::Down] {
                if let Some(beside) = shape.neighbour(first, step) {
                    field.copy_rows::<EDGE, _>(beside, &mut other, identity);
                    prefer(step, &other);
                }
            }
        }
        Ok(())
    })
}

/// Turns around the step by which each reached cell was entered.
pub(super) fn directions_in_costs(
    costs: &Slabs<f32>,
    steps: &Slabs<u8>,
    pool: &Pool,
) -> Result<Directions, Error> {
    let shape = costs.cut.shape;
    let [_, rows, columns] = shape.sides();
    by_rows(shape, pool, |first_row, bytes| {
        let mut row_costs = memory::filled(columns, 0.0)?;
        for (number, values) in (first_row..).zip(bytes.chunks_mut(columns)) {
            costs.copy_row(number / rows, number % rows, &mut row_costs);
            steps.copy_row(number / rows, number % rows, values);
            for (value, cost) in values.iter_mut().zip(&row_costs) {
                *value = if cost.is_finite() { 26 - (*value).min(26) } else { Directions::UNREACHED };
            }
        }
        Ok(())
    })
}
