//! Routes, and how a search's marks are walked back into one.

use std::fmt;

use crate::base::shape::Move;
use crate::grid::leg::Leg;
use crate::{Cell, Error, Shape, Step, memory};

/// The letters of so many moves are written at once.
const DISPLAYED_AT_ONCE: usize = 1 << 12;

/// A shortest walk from a start to an exit. It displays as its moves: as letters if only straight ones are
/// allowed, such as `EESD`, and otherwise as words, such as `E E SE DSE`. At
/// [any angle](crate::Connectivity::Any) it displays as its waypoints, such as `0,0,0 7,83,31`.
///
/// Where several are equally short, engines may differ in the one they give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub(crate) start: Cell,
    pub(crate) exit: Cell,
    pub(crate) steps: Vec<Step>,
    pub(super) has_words: bool,
    /// At any angle, where the legs begin and end. It is otherwise empty.
    leg_ends: Vec<Cell>,
}

impl Route {
    /// The start that it leaves from.
    pub fn start(&self) -> Cell {
        self.start
    }

    /// The exit that it reaches.
    pub fn exit(&self) -> Cell {
        self.exit
    }

    /// Its moves. At any angle, they lead through the cells that the legs cross.
    pub fn moves(&self) -> &[Step] {
        &self.steps
    }

    /// Every cell on the way, the start and the exit included.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let after = self.steps.iter().scan(self.start, |cell, step| {
            *cell = step.from(*cell);
            Some(*cell)
        });
        std::iter::once(self.start).chain(after)
    }

    /// The start, each cell at which it turns, and the exit. The way from one to the next is straight.
    pub fn waypoints(&self) -> impl Iterator<Item = Cell> {
        let has_legs = !self.leg_ends.is_empty();
        let is_turn = |index: usize| index == 0 || self.steps.get(index) != self.steps.get(index - 1);
        let cells = self.cells().enumerate().take_while(move |_| !has_legs);
        cells
            .filter(move |&(index, _)| is_turn(index))
            .map(|(_, cell)| cell)
            .chain(self.leg_ends.iter().copied())
    }

    pub(crate) fn held_bytes(&self) -> usize {
        size_of_val(&self.steps[..]) + size_of_val(&self.leg_ends[..])
    }

    pub(crate) fn new([start, exit]: [Cell; 2], steps: Vec<Step>) -> Self {
        Self { start, exit, steps, has_words: false, leg_ends: Vec::new() }
    }

    /// Walks from `exit`, reached after `minutes`, back to a start. `reached_at` is asked only about
    /// neighbours of a cell reached one minute later, so a few bits of the minute can tell.
    pub(crate) fn walk_back(
        shape: Shape,
        exit: Cell,
        minutes: u64,
        reached_at: impl Fn(Cell, u64) -> bool,
    ) -> Result<Self, Error> {
        let mut steps = memory::filled(minutes as usize, Step::STAY)?;
        let mut here = exit;
        let mut last_move = Move::Up;
        for minute in (0..minutes).rev() {
            let leads_back = |step: Move| {
                Some((step, shape.neighbour(here, step).filter(|&before| reached_at(before, minute))?))
            };
            // Going straight on comes first: it is the likeliest, and gives routes with few turns.
            let found = leads_back(last_move).or_else(|| Move::ALL.into_iter().find_map(leads_back));
            (last_move, here) = found.ok_or_else(|| Error::no_way_back(here))?;
            steps[minute as usize] = Step::of(last_move).opposite();
        }
        Ok(Self::new([here, exit], steps))
    }

    /// Follows the steps by which cells were entered back from `exit`, to a cell that has [`Step::STAY`].
    pub(crate) fn follow_back(
        shape: Shape,
        exit: Cell,
        step_into: impl Fn(Cell) -> Step,
    ) -> Result<Self, Error> {
        let mut steps = Vec::new();
        let mut start = exit;
        while let Some(step) = Some(step_into(start)).filter(|&step| step != Step::STAY) {
            let before =
                step.opposite().within(shape, start).filter(|_| (steps.len() as u64) < shape.cell_count());
            start = before.ok_or_else(|| Error::no_way_back(start))?;
            memory::push(&mut steps, step)?;
        }
        steps.reverse();
        Ok(Self::new([start, exit], steps))
    }

    /// Follows each cell's anchor back from `exit`, to one that is its own.
    pub(crate) fn follow_anchors(exit: Cell, anchor: impl Fn(Cell) -> Cell) -> Result<Self, Error> {
        let before = |&cell: &Cell| Some(anchor(cell)).filter(|&anchor| anchor != cell);
        Ok(Self::of_legs(exit, std::iter::successors(before(&exit), before))?.reversed())
    }

    /// Straight legs from `start` through the waypoints. Legs that lie in one line are joined.
    pub(crate) fn of_legs(start: Cell, waypoints: impl IntoIterator<Item = Cell>) -> Result<Self, Error> {
        let mut route = Self::new([start; 2], Vec::new());
        route.leg_ends.push(start);
        for to in waypoints {
            let from = std::mem::replace(&mut route.exit, to);
            if let [.., before, _] = route.leg_ends[..]
                && lie_in_line([before, from, to])
            {
                route.leg_ends.pop();
            }
            memory::push(&mut route.leg_ends, to)?;
            Leg::new(from, to).steps().try_for_each(|step| memory::push(&mut route.steps, step))?;
        }
        Ok(route)
    }

    /// The same way, from the exit to the start.
    pub(crate) fn reversed(mut self) -> Self {
        self.leg_ends.reverse();
        self.steps.reverse();
        self.steps.iter_mut().for_each(|step| *step = step.opposite());
        Self { start: self.exit, exit: self.start, ..self }
    }

    /// Joins the halves of a search from both ends. Both end at the cell where they met.
    pub(crate) fn joined(mut self, from_exit: &Self) -> Result<Self, Error> {
        memory::reserve(&mut self.steps, from_exit.steps.len())?;
        self.steps.extend(from_exit.steps.iter().rev().map(|step| step.opposite()));
        self.exit = from_exit.start;
        Ok(self)
    }
}

fn lie_in_line(cells: [Cell; 3]) -> bool {
    let [from, by, to] = cells.map(|cell| cell.coordinates().map(|at| at as i64));
    let product = |a: usize, b: usize| (by[a] - from[a]) * (to[b] - by[b]);
    (0..3).all(|a| product(a, (a + 1) % 3) == product((a + 1) % 3, a))
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((start, rest)) = self.leg_ends.split_first() {
            write!(f, "{start}")?;
            return rest.iter().try_for_each(|cell| write!(f, " {cell}"));
        }
        let mut text = String::new();
        for (part, steps) in self.steps.chunks(DISPLAYED_AT_ONCE).enumerate() {
            text.clear();
            for step in steps {
                if self.has_words && (part > 0 || !text.is_empty()) {
                    text.push(' ');
                }
                step.letters().bytes().for_each(|letter| text.push(letter.into()));
            }
            f.write_str(&text)?;
        }
        Ok(())
    }
}

/// The two bits that a search keeps of a cell's minute to find a route; 0 means not reached.
/// Neighbours differ by at most a minute, so the remainder by 3 tells the earlier from the later.
pub(crate) fn trail_mark(minute: u64) -> u64 {
    minute % 3 + 1
}
