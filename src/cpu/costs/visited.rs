//! The state of A*, for only the bricks that it touches.

use crate::grid::brick::EDGE;
use crate::grid::pages::{CellNumber, Pages};
use crate::grid::step::{self, Block, Step};
use crate::{Cell, Error, Grid, memory};

#[derive(Default)]
pub(super) struct Visited {
    pub pages: Pages,
    /// By a cell's number: its cost, and the step by which it was entered.
    pub costs: Vec<f64>,
    pub steps: Vec<Step>,
    /// By page.
    pub bricks: Vec<VisitedBrick>,
}

#[derive(Default)]
pub(super) struct VisitedBrick {
    /// The cells that have been expanded at their present cost.
    pub expanded: u64,
    /// The cells that the [flood from the exits](super::enclosure) has reached.
    pub flooded: u64,
    /// The open cells of the brick and of one layer around it: for each of six levels, a byte for each row.
    window: Option<[u64; 6]>,
}

impl Visited {
    pub fn reset(&mut self, grid: &Grid) -> Result<(), Error> {
        self.pages.reset(grid)?;
        self.costs.clear();
        self.steps.clear();
        self.bricks.clear();
        self.fill_page()
    }

    #[inline(never)]
    fn fill_page(&mut self) -> Result<(), Error> {
        let count = self.pages.cells_in_page();
        memory::reserve(&mut self.costs, count)?;
        memory::reserve(&mut self.steps, count)?;
        self.costs.resize(self.costs.len() + count, f64::INFINITY);
        self.steps.resize(self.costs.len(), Step::STAY);
        memory::push(&mut self.bricks, VisitedBrick::default())
    }

    /// Gives the cell's brick its page if it has none yet.
    #[inline(always)]
    pub fn number(&mut self, grid: &Grid, cell: Cell) -> Result<CellNumber, Error> {
        let (brick, bit) = grid.layout().locate(cell);
        let mut first = self.pages.first_of(brick);
        if first == 0 {
            first = self.pages.add(grid, brick)?;
            self.fill_page()?;
        }
        Ok(first + bit as CellNumber)
    }

    /// The open cells around one.
    #[inline(always)]
    pub fn block(&mut self, grid: &Grid, number: CellNumber) -> Block {
        let (page, bit) = self.pages.locate(number);
        let window = self.bricks[page].window.get_or_insert_with(|| window(grid, self.pages.cell(number)));
        let of_level = |level: usize| {
            let rows = (window[bit / 16 + level] >> (bit / 4 % 4 * 8 + bit % 4)) as Block;
            (rows & 0o7 | rows >> 5 & 0o70 | rows >> 10 & 0o700) << (9 * level)
        };
        of_level(0) | of_level(1) | of_level(2)
    }
}

/// Around the cell's brick.
#[inline(never)]
fn window(grid: &Grid, cell: Cell) -> [u64; 6] {
    let layout = grid.layout();
    let bricks = grid.bricks();
    let (centre, _) = layout.locate(cell);
    // A level of a brick, with a byte for each row.
    let spread = |cells: u64| {
        let halves = cells & 0xFF | (cells & 0xFF00) << 8;
        halves & 0x000F_000F | (halves & 0x00F0_00F0) << 4
    };
    std::array::from_fn(|index| {
        // Beside a grid lies rock, since rows and columns wrap around into it.
        let layer = (centre + (index + 3) / EDGE * layout.strides[0]).wrapping_sub(layout.strides[0]);
        let level =
            |brick: usize| spread(bricks.get(brick).map_or(0, |cells| cells >> ((index + 3) % EDGE * 16)));
        let rows = |middle: usize| {
            level(middle.wrapping_sub(1)) >> 3 & 0x0101_0101
                | level(middle) << 1
                | (level(middle.wrapping_add(1)) & 0x0101_0101) << 5
        };
        // After the last row of bricks comes the next layer, but only rock lies beside it.
        rows(layer.wrapping_sub(layout.strides[1])) >> 24
            | rows(layer) << 8
            | (rows(layer.wrapping_add(layout.strides[1])) & 0xFF) << 40
    })
}

/// The steps into open cells that the rule on corners leaves.
#[inline(always)]
pub(super) fn passable(open: Block, cuts_corners: bool) -> Block {
    if cuts_corners { open } else { step::without_cut_corners(open) }
}
