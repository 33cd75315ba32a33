//! Labels in minutes, where the lowest wins a tie.
//!
//! ```text
//! for each label but the highest, from the lowest up:
//!     flood from its starts, by moves to unlabelled cells that were reached one minute later
//! the cells that are left have the highest
//! ```
//!
//! Neighbours differ by at most a minute, so its two lowest bits tell which is the later. With a word for each of
//! those bits the flood goes a brick at a time. Reading the field and writing the labels are shared among threads.

use bytemuck::{Pod, Zeroable};

use crate::answer::postprocess::predecessors::CELLS_AT_ONCE;
use crate::answer::stamps::Stamps;
use crate::grid::brick::{self, EDGE, Layout, Patch, set_bits};
use crate::memory::{self, ZeroedVec};
use crate::pool::Pool;
use crate::{Error, Labels, Query, Shape};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Brick {
    /// The two lowest bits of each cell's minute plus one.
    low: u64,
    high: u64,
    /// The reached cells that no flood has come to.
    unlabelled: u64,
    /// The first label that came to the brick, and the cells that have it. Those of later labels are written at once.
    labelled: u64,
    label: i64,
}

impl Brick {
    /// From the [low bits](Stamps::low_bits) of its stamps.
    fn of(codes: [u8; 64]) -> Self {
        // The product gathers the lowest bits of eight bytes in the top byte.
        let plane = |bit: u32| {
            let gather = |eight: &[u8; 8]| {
                (u64::from_le_bytes(*eight) >> bit & 0x0101_0101_0101_0101)
                    .wrapping_mul(0x0102_0408_1020_4080)
                    >> 56
            };
            codes.as_chunks().0.iter().rev().fold(0, |cells, eight| cells << 8 | gather(eight))
        };
        Self { low: plane(0), high: plane(1), unlabelled: plane(2), ..Self::zeroed() }
    }

    /// The unlabelled cells of `target` that are a minute later than the `cells` from which `step` leads to them.
    #[inline(always)]
    fn later(&self, cells: u64, target: &Self, step: impl Fn(u64) -> u64) -> u64 {
        // Adding one flips the low bit, and the high one where the low one was set.
        let is_later = (target.low ^ step(self.low)) & !(target.high ^ step(self.high ^ self.low));
        step(cells) & is_later & target.unlabelled
    }

    /// Takes the unlabelled cells that `cells` lead to within the brick, and returns both together.
    fn fill(&mut self, mut cells: u64) -> u64 {
        loop {
            let along = |axis: usize, ascends: bool| {
                self.later(cells, self, |bits| brick::step_inside(bits, axis, ascends))
            };
            let more = along(0, false)
                | along(0, true)
                | along(1, false)
                | along(1, true)
                | along(2, false)
                | along(2, true);
            if more == 0 {
                return cells;
            }
            self.unlabelled ^= more;
            cells |= more;
        }
    }
}

/// Gives `label` to some cells of a brick whose first cell is the first of `values`.
#[inline(always)]
fn write(values: &mut [i32], shape: Shape, cells: u64, label: i32) {
    let [_, rows, columns] = shape.sides();
    set_bits(cells)
        .for_each(|bit| values[(bit / 16 * rows + bit / EDGE % EDGE) * columns + bit % EDGE] = label);
}

/// Spreads a label from the patches on `stack`, which are no longer unlabelled.
fn flood(
    bricks: &mut [Brick],
    layout: &Layout,
    stack: &mut Vec<Patch>,
    label: i32,
    nearest: &mut Labels,
) -> Result<(), Error> {
    let shape = nearest.shape();
    while let Some(patch) = stack.pop() {
        let own = &mut bricks[patch.brick];
        let cells = own.fill(patch.cells);
        if own.labelled == 0 || own.label == i64::from(label) {
            own.label = label.into();
            own.labelled |= cells;
        } else {
            write(&mut nearest.values[shape.index_of(layout.cell(patch.brick, 0))..], shape, cells, label);
        }

        let own = *own;
        memory::reserve(stack, 6)?;
        let mut leave = |axis: usize, ascends: bool| {
            let stride = layout.strides[axis];
            let brick = if ascends { patch.brick + stride } else { patch.brick.wrapping_sub(stride) };
            let step = |bits: u64| brick::step_across(bits, axis, ascends);
            if let Some(target) = bricks.get_mut(brick).filter(|_| step(cells) != 0) {
                let cells = own.later(cells, target, step);
                target.unlabelled ^= cells;
                stack.extend((cells != 0).then_some(Patch { brick, cells }));
            }
        };
        for axis in 0..3 {
            leave(axis, false);
            leave(axis, true);
        }
    }
    Ok(())
}

pub(crate) fn by_minutes(
    query: &Query,
    labels: &Labels,
    field: &Stamps,
    pool: &Pool,
) -> Result<Labels, Error> {
    let shape = field.shape();
    let layout = query.grid().layout();
    let bricks_at_once = CELLS_AT_ONCE / Stamps::per_brick(shape);
    let mut bricks = ZeroedVec::<Brick>::zeroed(layout.brick_count())?;
    pool.try_for_each(bricks.chunks_mut(bricks_at_once).enumerate(), |(part, bricks)| {
        for (number, brick) in (part * bricks_at_once..).zip(bricks) {
            *brick = Brick::of(field.low_bits(number));
        }
        Ok(())
    })?;

    let highest = query.starts().map(|start| labels.label(start)).max().unwrap_or(0);
    let mut starts: Vec<(i32, Patch)> = Vec::new();
    for start in query.starts().filter(|&start| labels.label(start) != highest) {
        let (label, patch) = (labels.label(start), layout.patch(start));
        bricks[patch.brick].unlabelled &= !patch.cells;
        match starts.last_mut() {
            Some((last_label, last)) if (*last_label, last.brick) == (label, patch.brick) => {
                last.cells |= patch.cells
            }
            _ => memory::push(&mut starts, (label, patch))?,
        }
    }
    starts.sort_unstable_by_key(|&(label, patch)| (label, patch.brick));
    let mut nearest = Labels::new(shape)?;
    let mut stack = Vec::new();
    for (label, patch) in starts {
        memory::push(&mut stack, patch)?;
        flood(&mut bricks, layout, &mut stack, label, &mut nearest)?;
    }

    // A thread takes whole layers of bricks, or in a 2D grid whole rows of them.
    let [levels, rows, columns] = shape.sides();
    let (layer_cells, layer_bricks) = if levels > 1 {
        (EDGE * rows * columns, layout.strides[0])
    } else {
        (EDGE * columns, layout.strides[1])
    };
    let layers = CELLS_AT_ONCE.div_ceil(layer_cells);
    let parts = nearest.values.chunks_mut(layers * layer_cells).zip(bricks.chunks(layers * layer_bricks));
    pool.try_for_each(parts, |(values, bricks)| {
        for (number, brick) in
            bricks.iter().enumerate().filter(|(_, brick)| brick.labelled | brick.unlabelled != 0)
        {
            let values = &mut values[shape.index_of(layout.cell(number, 0))..];
            write(values, shape, brick.labelled, brick.label as i32);
            write(values, shape, brick.unlabelled, highest);
        }
        Ok(())
    })?;
    Ok(nearest)
}
