//! Whether a leg is clear. It may touch rock, but neither enters it nor passes between rocks that touch.
//!
//! The leg of a body with a radius has to lie in boxes of neighbouring centres whose corners are all open. Clearance is
//! least at a corner of such a box, so every point of the leg then has room.

use crate::grid::GridId;
use crate::grid::brick::{EDGE, STEPS_FROM_BIT, layers_below};
use crate::grid::leg::Leg;
use crate::grid::step::{self, Step};
use crate::{Cell, Error, Grid, memory};

/// For each brick, how many bricks away the nearest with any rock is, along the axis on which that is most. A line
/// skips that far, so a long leg through open space takes a few steps. It changes no result, and may be left empty.
#[derive(Default)]
pub(crate) struct OpenSpace {
    grid: Option<GridId>,
    bricks: Vec<u16>,
}

impl OpenSpace {
    pub fn is_of(&self, grid: &Grid) -> bool {
        self.grid == Some(grid.id())
    }

    /// The two passes of Rosenfeld and Pfaltz. Bricks that are neighbours only as rows wrap around do no harm.
    pub fn of(grid: &Grid) -> Result<Self, Error> {
        let layout = grid.layout();
        let [levels, rows, columns] = layout.counts;
        // No leg leaves the grid, so what lies outside it is no rock.
        let inside = |axis: usize, at: usize| layers_below(axis, grid.shape().sides()[axis] - at * EDGE);
        let mut bricks = Vec::new();
        memory::reserve(&mut bricks, layout.brick_count())?;
        for (level, row) in (0..levels).flat_map(|level| (0..rows).map(move |row| (level, row))) {
            let in_line = inside(0, level) & inside(1, row);
            let line = grid.bricks()[bricks.len()..][..columns].iter().enumerate();
            bricks.extend(
                line.map(|(at, open)| if in_line & inside(2, at) & !open == 0 { u16::MAX } else { 0 }),
            );
        }
        let offsets = step::offsets(layout.strides);
        let earlier = &offsets[..Step::STAY.number()];
        for _ in 0..2 {
            for brick in 0..bricks.len() {
                if bricks[brick] > 1 {
                    let near =
                        earlier.iter().filter_map(|&offset| bricks.get(brick.wrapping_add_signed(offset)));
                    bricks[brick] = near.fold(bricks[brick], |least, near| least.min(near.saturating_add(1)));
                }
            }
            bricks.reverse();
        }
        Ok(Self { grid: Some(grid.id()), bricks })
    }
}

/// A cell's brick, and its bit there.
type Location = (usize, usize);

/// Walks legs on one grid.
pub(crate) struct Sight<'a> {
    grid: &'a Grid,
    open: &'a [u64],
    open_space: &'a [u16],
    /// By a step's number, from a brick to the next. With 32, an index needs no test.
    offsets: [isize; 32],
    has_radius: bool,
}

impl<'a> Sight<'a> {
    pub fn new(grid: &'a Grid, open_space: &'a OpenSpace) -> Self {
        let offsets = step::offsets(grid.layout().strides);
        Self {
            grid,
            open: grid.bricks(),
            open_space: &open_space.bricks,
            offsets: std::array::from_fn(|number| offsets[number % 27]),
            has_radius: false,
        }
    }

    /// With `has_radius`, the grid's open cells are those that have room for a body.
    pub fn with_radius(self, has_radius: bool) -> Self {
        Self { has_radius, ..self }
    }

    /// Where the step leads, if that is open.
    #[inline(always)]
    fn after(&self, (brick, bit): Location, step: Step) -> Option<Location> {
        let [across, bit] = STEPS_FROM_BIT[bit % 64][step.number() % 32];
        let brick = brick.wrapping_add_signed(self.offsets[usize::from(across) % 32]);
        (self.open[brick] >> bit & 1 == 1).then_some((brick, bit.into()))
    }

    /// Whether straight moves over open cells lead along the diagonal of two or three axes, to an open cell.
    #[inline(always)]
    fn has_way_round(&self, from: Location, heading: Step, axes: usize) -> bool {
        let is_open = |part: usize| self.after(from, heading.along(part)).is_some();
        if axes == 7 {
            [4, 2, 1].into_iter().any(|first| {
                is_open(first) && [6, 5, 3].into_iter().any(|two| two & first != 0 && is_open(two))
            })
        } else {
            let rest = axes & (axes - 1);
            is_open(rest) || is_open(axes ^ rest)
        }
    }

    #[inline(never)]
    fn has_open_boxes(&self, from: Cell, to: Cell) -> bool {
        let mut leg = Leg::between_centres(from, to);
        let mut here = self.grid.layout().locate(from);
        while (1..8).all(|axes| self.after(here, leg.heading.along(axes)).is_some()) {
            let Some(next) = leg.advance().and_then(|axes| self.after(here, leg.heading.along(axes))) else {
                return true;
            };
            here = match self.open_space.get(next.0) {
                Some(&bricks @ 2..) => {
                    self.grid.layout().locate(leg.skip(EDGE as u64 * u64::from(bricks - 1) - 1))
                }
                _ => next,
            };
        }
        false
    }

    /// Both cells are open.
    #[inline(always)]
    pub fn is_clear(&self, from: Cell, to: Cell) -> bool {
        if self.has_radius {
            return self.has_open_boxes(from, to);
        }
        let mut leg = Leg::new(from, to);
        let mut here = self.grid.layout().locate(from);
        while let Some(axes) = leg.advance() {
            let Some(next) = self.after(here, leg.heading.along(axes)) else { return false };
            if axes & (axes - 1) != 0 && !self.has_way_round(here, leg.heading, axes) {
                return false;
            }
            here = match self.open_space.get(next.0) {
                Some(&bricks @ 2..) => {
                    self.grid.layout().locate(leg.skip(EDGE as u64 * u64::from(bricks - 1)))
                }
                _ => next,
            };
        }
        true
    }
}
