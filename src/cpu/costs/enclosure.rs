//! A slow breadth-first flood from the exits, beside A*. If it runs out of cells before it meets any that A* has
//! reached, the exits are walled in, and A* need not search all the rest of the grid to find that out.

use std::collections::VecDeque;

use super::visited::{self, Visited};
use crate::grid::brick::set_bits;
use crate::grid::pages::CellNumber;
use crate::grid::step::{Block, Step};
use crate::rules::Rules;
use crate::{Cell, Error, Grid, memory};

pub(super) struct Enclosure<'a, Exits> {
    grid: &'a Grid,
    allowed: Block,
    cuts_corners: bool,
    /// Those that the flood has yet to leave from.
    exits: Exits,
    front: VecDeque<CellNumber>,
    is_joined: bool,
}

impl<'a, Exits: Iterator<Item = Cell>> Enclosure<'a, Exits> {
    pub fn new(grid: &'a Grid, rules: &Rules, allowed: Block, exits: Exits) -> Self {
        Self {
            grid,
            allowed,
            cuts_corners: rules.cuts_corners,
            exits,
            front: VecDeque::new(),
            is_joined: false,
        }
    }

    /// Floods one more cell, and returns whether the exits are now known to be walled in.
    pub fn advance(&mut self, visited: &mut Visited) -> Result<bool, Error> {
        if self.is_joined {
            return Ok(false);
        }
        let Some(number) = self.front.pop_front() else {
            let Some(exit) = self.exits.next() else { return Ok(true) };
            return self.reach(visited, exit).map(|()| false);
        };
        let cell = visited.pages.cell(number);
        // Every move can be made both ways.
        let steps = self.allowed & visited::passable(visited.block(self.grid, number), self.cuts_corners);
        for number in set_bits(steps.into()) {
            self.reach(visited, Step::numbered(number).from(cell))?;
        }
        Ok(false)
    }

    fn reach(&mut self, visited: &mut Visited, cell: Cell) -> Result<(), Error> {
        let number = visited.number(self.grid, cell)?;
        let (page, bit) = visited.pages.locate(number);
        self.is_joined |= visited.costs[number as usize].is_finite();
        if visited.bricks[page].flooded >> bit & 1 == 0 {
            visited.bricks[page].flooded |= 1 << bit;
            self.front
                .try_reserve(1)
                .map_err(|_| memory::out_of_memory::<CellNumber>(2 * self.front.len()))?;
            self.front.push_back(number);
        }
        Ok(())
    }
}
