//! The exact distance from every cell to the nearest rock's cube.
//!
//! The squared distance is a sum with one term for each axis, so it is minimised along one axis after another. The grid
//! is swept layer by layer along its levels or its rows, and the nearest rock along that axis is read from the bricks.
//! The other two axes lie within the layer, so a thread holds only one layer at a time.
//!
//! Along those two, a group of cells looks farther and farther to both sides, until nothing farther could be nearer.
//! That is a few vector instructions where rock is near. Where it is far, `envelope.rs` takes over.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::envelope::Line;
use crate::grid::brick::{EDGE, SHIFT, layer, layers_below, set_bits};
use crate::pool::Pool;
use crate::{Cell, Error, Grid, Progress, memory};

/// A thread holds 16 bytes for each cell of a layer. With so many layers for each, that is half a byte a cell.
const FEWEST_LAYERS: usize = 32;
/// Several parts for each thread even out ground that is more open in some places.
const PARTS_PER_THREAD: usize = 2;
/// The cells of a row that look to both sides together, and how far they look at most.
const GROUP: usize = 8;
const FARTHEST_LOOK: usize = 48;
/// A layer's number is kept as a 32-bit float.
const MOST_LAYERS: usize = 1 << 24;
/// By how many cells the gap to a rock's cube along an axis is less than the distance between the two centres.
pub(super) const MARGIN: f64 = 0.5;
const SIZES: Range<f64> = 1e-30..1e30;

type Group = [f64; GROUP];

pub(super) struct Transform<'a> {
    pub grid: &'a Grid,
    pub sizes: [f64; 3],
    pub pool: &'a Pool,
    pub progress: &'a Progress,
}

impl Transform<'_> {
    /// Calls `visit` with each row's first cell and its squared distances. One thread visits all rows of a brick.
    pub fn for_each_row(&self, visit: impl Fn(Cell, &[f64]) + Sync) -> Result<(), Error> {
        let sides = self.grid.shape().sides();
        let axis = usize::from(sides[1] > sides[0]);
        let layers = sides[axis];
        if layers > MOST_LAYERS || !self.sizes.iter().all(|size| SIZES.contains(size)) {
            return Err(Error::Limit(
                "clearance needs at most 2^24 levels and rows, and a spacing from 1e-30 to 1e30".into(),
            ));
        }
        let parts = (layers / FEWEST_LAYERS).clamp(1, PARTS_PER_THREAD * self.pool.count());
        let step = layers.div_ceil(parts).next_multiple_of(EDGE);
        let sweep = |first: usize| self.sweep(axis, first..layers.min(first + step), &visit);
        self.pool.try_for_each((0..layers).step_by(step), sweep)
    }

    fn sweep(&self, axis: usize, layers: Range<usize>, visit: impl Fn(Cell, &[f64])) -> Result<(), Error> {
        let sides = self.grid.shape().sides();
        let [lines, columns] = [sides[1 - axis], sides[2]];
        let [across, along] = [self.sizes[1 - axis], self.sizes[2]];
        let groups = columns.div_ceil(GROUP);
        // With an odd number of groups, a column does not crowd one set of the cache.
        let stride = groups | 1;
        let mut squares = memory::filled(lines * stride, [0.0; GROUP])?;
        let mut rocks = memory::filled(lines * columns, [0.0; 2])?;
        let mut padded = memory::filled(groups * GROUP + 2 * FARTHEST_LOOK, f64::INFINITY)?;
        let mut row = memory::filled(groups, [0.0; GROUP])?;
        let mut parabolas = memory::filled(lines.max(columns) + 1, [0.0; 2])?;
        for layer in layers {
            self.progress.ensure_wanted()?;
            let first_cell =
                |line: usize| if axis == 0 { Cell::new(layer, line, 0) } else { Cell::new(line, layer, 0) };
            for (line, (squares, rocks)) in
                squares.chunks_mut(stride).zip(rocks.chunks_mut(columns)).enumerate()
            {
                self.measure_along(axis, first_cell(line), rocks, squares.as_flattened_mut());
            }
            let mut is_minimised = lines == 1;
            for line in 0..lines {
                let in_line =
                    |group: usize, step: isize| squares.get(line.checked_add_signed(step)? * stride + group);
                if !is_minimised && !self.look_around(&mut row, across, in_line) {
                    for column in 0..columns {
                        let values = &mut squares.as_flattened_mut()[column..];
                        Line { values, stride: stride * GROUP, count: lines }.lower(&mut parabolas, across);
                    }
                    is_minimised = true;
                }
                let so_far = if is_minimised { &squares[line * stride..] } else { &row[..] };
                padded[FARTHEST_LOOK..][..columns].copy_from_slice(&so_far.as_flattened()[..columns]);
                let in_row = |group: usize, step: isize| {
                    padded[(FARTHEST_LOOK + group * GROUP).wrapping_add_signed(step)..].first_chunk()
                };
                if self.look_around(&mut row, along, in_row) {
                    visit(first_cell(line), &row.as_flattened()[..columns]);
                } else {
                    let values = &mut padded[FARTHEST_LOOK..][..columns];
                    Line { values, stride: 1, count: columns }.lower(&mut parabolas, along);
                    visit(first_cell(line), values);
                }
            }
        }
        Ok(())
    }

    /// Minimises a row along the axis on which `beside` gives each group's neighbours, by their steps from it. It
    /// returns false if a group would have to look too far.
    fn look_around<'a>(
        &self,
        row: &mut [Group],
        size: f64,
        beside: impl Fn(usize, isize) -> Option<&'a Group>,
    ) -> bool {
        let lower = |a: f64, b: f64| if a < b { a } else { b };
        dispatch!(Level::new(), _simd => {
            for (group, result) in row.iter_mut().enumerate() {
                let values = |step: isize| beside(group, step).unwrap_or(&[f64::INFINITY; GROUP]);
                let mut least = *values(0);
                for step in 1.. {
                    let square = ((step as f64 - MARGIN) * size).powi(2);
                    if least.iter().fold(true, |is_done, &least| is_done & (least <= square)) {
                        break;
                    } else if step > FARTHEST_LOOK as isize {
                        return false;
                    }
                    let [before, after] = [values(-step), values(step)];
                    least = std::array::from_fn(|lane| lower(least[lane], lower(before[lane], after[lane]) + square));
                }
                *result = least;
            }
            true
        })
    }

    /// Writes a row's squared distances to the rock along `axis`. `rocks` has, for each of its cells, the layers of the
    /// rocks before and after it. They hold until the sweep has passed the second.
    fn measure_along(&self, axis: usize, first: Cell, rocks: &mut [[f32; 2]], squares: &mut [f64]) {
        let layer = first.coordinates()[axis] as f32;
        let size = self.sizes[axis];
        squares.fill(0.0);
        for (group, open) in self.grid.row_from(first).enumerate() {
            for column in set_bits(open as u64).map(|bit| EDGE * group + bit) {
                if rocks[column][1] <= layer {
                    rocks[column] = self.rocks_around(Cell { column, ..first }, axis);
                }
                let [before, after] = rocks[column];
                let gap =
                    (f64::from(if layer - before < after - layer { layer - before } else { after - layer })
                        - MARGIN)
                        * size;
                squares[column] = gap * gap;
            }
        }
    }

    /// Where the nearest rocks before and after an open cell lie along `axis`. That is infinite if there is none.
    fn rocks_around(&self, cell: Cell, axis: usize) -> [f32; 2] {
        let at = cell.coordinates()[axis];
        let side = self.grid.shape().sides()[axis];
        let stride = self.grid.layout().strides[axis];
        let first_brick = self.grid.layout().locate(cell).0 - at / EDGE * stride;
        let in_line = layer(1 - axis, cell.coordinates()[1 - axis] % EDGE) & layer(2, cell.column % EDGE);
        let rock_in = |brick: usize| !self.grid.bricks()[first_brick + brick * stride] & in_line;
        let earlier = |brick: usize| layers_below(axis, at.saturating_sub(brick * EDGE));
        let position = |brick: usize, bit: u32| brick * EDGE + bit as usize / SHIFT[axis] % EDGE;
        let last_before =
            |brick: usize| Some(position(brick, (rock_in(brick) & earlier(brick)).checked_ilog2()?));
        let first_after = |brick: usize| {
            let rock = rock_in(brick) & !earlier(brick);
            (rock != 0).then(|| position(brick, rock.trailing_zeros()))
        };
        let before = (0..=at / EDGE).rev().find_map(last_before);
        // Bricks are filled up with rock beyond the grid, which does not count.
        let after = (at / EDGE..side.div_ceil(EDGE)).find_map(first_after).filter(|&after| after < side);
        [before.map_or(f32::NEG_INFINITY, |it| it as f32), after.map_or(f32::INFINITY, |it| it as f32)]
    }
}
