//! A corridor that is far longer than a plain snake's, for solutions that cap their minutes.
//!
//! It begins as the snake. Again and again a short stretch is taken out, and a random one that touches
//! the rest nowhere is put in, as long or two cells longer.

use dungeon_bfs::{Cell, Cpu, Engine, Error, Shape};

use super::{Dice, Dungeon};
use crate::args::DungeonKind;

/// Enough to pass 10,000 minutes in the judges' cube of 30.
const TRIES_PER_CELL: u64 = 120;
/// Keeps a big shape to a few seconds.
const MOST_TRIES: u64 = 10_000_000;
/// A longer stretch is seldom found again by chance.
const LONGEST_STRETCH: usize = 16;
/// The search for one stretch gives up after so many cells, since many short searches find more than a long one.
const CELLS_TRIED: usize = 40;
/// So many of ten new stretches are longer. The others only move the corridor, which makes room.
const LONGER_IN_TEN: usize = 3;
/// What `next` holds for a cell that is not on the corridor, and for its last cell.
const NONE: u32 = u32::MAX;
/// What `touches` begins with in the border, so that no stretch leads there.
const WALL: u8 = 100;

/// Cells are numbered in C order, with a border around the grid.
struct Corridor {
    offsets: [isize; 6],
    next: Vec<u32>,
    /// For each cell, the corridor's cells beside it, plus [`WALL`] if it cannot be entered.
    touches: Vec<u8>,
}

/// The search for one new stretch. Its vectors are reused from try to try.
#[derive(Default)]
struct Search {
    /// The stretch that is taken out, and the one that is put in.
    old: Vec<usize>,
    new: Vec<usize>,
    target_length: usize,
    tries_left: usize,
}

impl Corridor {
    fn beside(&self, cell: usize) -> [usize; 6] {
        self.offsets.map(|offset| cell.wrapping_add_signed(offset))
    }

    fn enter(&mut self, cell: usize) {
        self.touches[cell] += WALL;
        self.beside(cell).into_iter().for_each(|other| self.touches[other] += 1);
    }

    fn leave(&mut self, cell: usize) {
        self.touches[cell] -= WALL;
        self.beside(cell).into_iter().for_each(|other| self.touches[other] -= 1);
    }

    /// Extends the stretch from `here` by a depth-first search in random order. Returns whether it has come
    /// beside the goal with exactly `target_length` cells. `gaps` lead from `here` to the goal.
    fn extend(&mut self, here: usize, gaps: [isize; 3], search: &mut Search, dice: &mut Dice) -> bool {
        let first_way = dice.below(6);
        let turn = [1, 5][dice.below(2)];
        for way in (0..6).map(|count| (first_way + count * turn) % 6) {
            let cell = here.wrapping_add_signed(self.offsets[way]);
            let mut gaps = gaps;
            gaps[way / 2] -= self.offsets[way].signum();
            let distance = gaps.iter().map(|gap| gap.unsigned_abs()).sum::<usize>();
            let cells_left = search.target_length - search.new.len();
            let is_last = cells_left == 1 && distance == 1 && self.touches[cell] == 2;
            if is_last || self.touches[cell] == 1 && distance <= cells_left && search.tries_left > 0 {
                search.tries_left = search.tries_left.saturating_sub(1);
                self.enter(cell);
                search.new.push(cell);
                if is_last || self.extend(cell, gaps, search, dice) {
                    return true;
                }
                search.new.pop();
                self.leave(cell);
            }
        }
        false
    }

    fn coordinates(&self, cell: usize) -> [isize; 3] {
        let [_, level, _, row, ..] = self.offsets;
        [cell as isize / level, cell as isize % level / row, cell as isize % row]
    }

    fn try_another_stretch(&mut self, from: usize, search: &mut Search, dice: &mut Dice) {
        let old = &mut search.old;
        let onward =
            |&cell: &usize| Some(self.next[cell]).filter(|&next| next != NONE).map(|next| next as usize);
        old.clear();
        old.extend(std::iter::successors(onward(&from), onward).take(2 + dice.below(LONGEST_STRETCH)));
        let Some(to) = old.pop().filter(|_| !old.is_empty()) else { return };
        old.iter().for_each(|&cell| self.leave(cell));
        search.target_length = old.len() + if dice.below(10) < LONGER_IN_TEN { 2 } else { 0 };
        let gaps = [0, 1, 2].map(|axis| self.coordinates(to)[axis] - self.coordinates(from)[axis]);
        search.new.clear();
        search.tries_left = CELLS_TRIED;
        if self.extend(from, gaps, search, dice) {
            search.old.iter().for_each(|&cell| self.next[cell] = NONE);
            let new = || search.new.iter().copied();
            for (before, after) in std::iter::once(from).chain(new()).zip(new().chain([to])) {
                self.next[before] = after as u32;
            }
        } else {
            search.old.iter().for_each(|&cell| self.enter(cell));
        }
    }
}

/// The shape has at least two cells, and its cells with their border are counted in 32 bits.
pub fn longest_corridor(shape: Shape, dice: &mut Dice) -> Result<Dungeon, Error> {
    let [levels, rows, columns] = shape.sides().map(|side| side + 2);
    let number = |cell: Cell| ((cell.level + 1) * rows + cell.row + 1) * columns + cell.column + 1;
    let [level, row] = [rows * columns, columns].map(|stride| stride as isize);
    let cells = levels * rows * columns;
    let mut corridor = Corridor {
        offsets: [-level, level, -row, row, -1, 1],
        next: vec![NONE; cells],
        touches: vec![WALL; cells],
    };
    shape.cells().for_each(|cell| corridor.touches[number(cell)] = 0);

    let snake = Cpu::new().solve(&DungeonKind::Snake.build(shape, None, dice)?.with_route())?;
    let route = snake.route().ok_or_else(|| Error::Invalid("a snake has no route".into()))?;
    route.cells().for_each(|cell| corridor.enter(number(cell)));
    route
        .cells()
        .zip(route.cells().skip(1))
        .for_each(|(cell, next)| corridor.next[number(cell)] = number(next) as u32);
    let mut search = Search::default();
    for from in (0..cells).cycle().take((TRIES_PER_CELL * cells as u64).min(MOST_TRIES) as usize) {
        corridor.try_another_stretch(from, &mut search, dice);
    }
    Dungeon::new(shape, [route.start(), route.exit()], |cell| corridor.next[number(cell)] != NONE)
}
