//! Seeded dungeons, chosen for where a brick, a word, a list or a counter could end.

use dungeon_bfs::Face;
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::oracle::{At, Case, Map};

type Suite = fn() -> Vec<Case>;

pub const SUITES: [(&str, Suite); 8] = [
    ("sides_around_word_sizes", sides_around_word_sizes),
    ("every_density", every_density),
    ("corners", corners),
    ("several_starts_and_exits", several_starts_and_exits),
    ("faces", faces),
    ("a_corridor_beyond_16_bits", a_corridor_beyond_16_bits),
    ("fronts_that_widen_narrow_and_widen", fronts_that_widen_narrow_and_widen),
    ("grids_big_enough_for_threads", grids_big_enough_for_threads),
];

struct Dice(Pcg64Mcg);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u64() as usize % bound
    }

    fn sides(&mut self, longest: usize) -> At {
        [(); 3].map(|()| 2 + self.below(longest - 1))
    }

    fn rubble(&mut self, sides: At, percent: usize) -> Map {
        Map::from_fn(sides, |_| if self.below(100) < percent { b'#' } else { b'.' })
    }

    /// Puts each of `ends` on some cell, often on a face. A later one may cover an earlier.
    fn scatter(&mut self, map: Map, ends: &[u8]) -> Case {
        let place = |map: Map, &end: &u8| {
            let at =
                map.sides.map(|side| [0, side - 1].get(self.below(6)).copied().unwrap_or(self.below(side)));
            map.with(at, end)
        };
        ends.iter().fold(map, place).into()
    }
}

fn sides_around_word_sizes() -> Vec<Case> {
    let mut dice = Dice::new(1);
    let mut cases = Vec::new();
    for side in [1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 63, 64, 65, 127, 128, 129] {
        for axis in 0..3 {
            for others in [[1, 1], [4, 3], [1 + dice.below(9), 1 + dice.below(9)]] {
                let mut sides = [side, others[0], others[1]];
                sides.rotate_right(axis);
                let map = dice.rubble(sides, if others == [1, 1] { 0 } else { 25 });
                cases.push(dice.scatter(map, b"ES"));
            }
        }
    }
    cases
}

fn every_density() -> Vec<Case> {
    let mut dice = Dice::new(2);
    let case = |percent: usize| {
        let sides = dice.sides(24);
        let map = dice.rubble(sides, percent);
        dice.scatter(map, b"ES")
    };
    let cases: Vec<Case> = (0..=100).chain(40..70).map(case).collect();
    assert!((30..100).contains(&cases.iter().filter(|case| case.minutes.is_none()).count()));
    cases
}

fn corners() -> Vec<Case> {
    let mut dice = Dice::new(3);
    let sides = [8, 11, 12];
    let corner = |number: usize| [0, 1, 2].map(|axis| (number >> axis & 1) * (sides[axis] - 1));
    let pairs = (0..64).map(|pair| (corner(pair / 8), corner(pair % 8)));
    pairs.map(|(start, exit)| dice.rubble(sides, 25).with(exit, b'E').with(start, b'S').into()).collect()
}

fn several_starts_and_exits() -> Vec<Case> {
    let mut dice = Dice::new(4);
    let case = |ends: &&[u8]| {
        let sides = dice.sides(24);
        let percent = dice.below(65);
        let map = dice.rubble(sides, percent);
        dice.scatter(map, ends)
    };
    [&b"EES"[..], b"EEEEEEES", b"ESS", b"EEESSSS", b"S"].iter().cycle().take(60).map(case).collect()
}

fn faces() -> Vec<Case> {
    let mut dice = Dice::new(5);
    let faces = [Face::Top, Face::Bottom, Face::North, Face::South, Face::West, Face::East];
    let case = |number: usize| {
        let sides = dice.sides(24);
        let from = number % 6;
        let to = (number % 6) ^ 1;
        let is_on = |face: usize, at: At| at[face / 2] == face % 2 * (sides[face / 2] - 1);
        let map = Map::from_fn(sides, |at| match at {
            _ if dice.below(100) < 55 && at.iter().zip(sides).any(|(&it, side)| it % (side - 1) > 0) => b'#',
            _ if is_on(from, at) => b'S',
            _ if is_on(to, at) => b'E',
            _ => b'.',
        });
        Case::from(map)
            .rephrased(|it| it.with_starts([faces[from]]).unwrap().with_exits([faces[to]]).unwrap())
    };
    (0..36).map(case).collect()
}

fn a_corridor_beyond_16_bits() -> Vec<Case> {
    let is_open = |row: usize, column: usize| row.is_multiple_of(2) || column == [299, 0][row / 2 % 2];
    let map = Map::from_fn([1, 441, 300], |[_, row, column]| if is_open(row, column) { b'.' } else { b'#' });
    let case = Case::from(map.with([0; 3], b'S').with([0, 440, 299], b'E'));
    assert!(case.minutes > Some(1 << 16));
    vec![case]
}

/// Three halls, each joined to the next by one long tunnel.
fn fronts_that_widen_narrow_and_widen() -> Vec<Case> {
    let is_open =
        |[level, row, column]: At| level % 150 < 60 || [row, column] == [[70, 70], [3, 40]][level / 150];
    let map = Map::from_fn([360, 72, 72], |at| if is_open(at) { b'.' } else { b'#' });
    vec![map.with([5, 30, 30], b'S').with([359, 71, 0], b'E').into()]
}

/// Open enough to head for the exit, barely connected, and cut in two.
fn grids_big_enough_for_threads() -> Vec<Case> {
    let mut dice = Dice::new(6);
    let sides = [130, 127, 129];
    let case = |(percent, wall): (usize, Option<usize>)| {
        let is_room =
            |at: At| at.iter().all(|it| it.abs_diff(20) < 6) || at.iter().all(|it| it.abs_diff(110) < 6);
        let mut is_rock = |at: At| Some(at[1]) == wall || dice.below(100) < percent && !is_room(at);
        let map = Map::from_fn(sides, |at| if is_rock(at) { b'#' } else { b'.' });
        map.with([110; 3], b'S').with([20; 3], b'E').into()
    };
    [(35, None), (66, None), (30, Some(64))].map(case).into()
}
