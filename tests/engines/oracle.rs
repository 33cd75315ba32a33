//! The right answers, from characters alone. Nothing here uses the library's grid or searches.

use std::collections::VecDeque;

use dungeon_bfs::{Answer, Query, Reader};

pub type At = [usize; 3];

const MOVES: [(char, usize, isize); 6] =
    [('U', 0, -1), ('D', 0, 1), ('N', 1, -1), ('S', 1, 1), ('W', 2, -1), ('E', 2, 1)];

/// What a query asks for beside the minutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Nothing,
    Route,
    Flood,
    FieldAndRoute,
}

impl Wanted {
    pub const ALL: [Self; 4] = [Self::Nothing, Self::Route, Self::Flood, Self::FieldAndRoute];
}

/// A dungeon as the characters of its cells, in the order of the text.
pub struct Map {
    pub sides: At,
    pub cells: Vec<u8>,
}

impl Map {
    pub fn from_fn(sides: At, cell: impl FnMut(At) -> u8) -> Self {
        Self { sides, cells: (0..sides.iter().product()).map(|index| at(sides, index)).map(cell).collect() }
    }

    pub fn with(mut self, at: At, cell: u8) -> Self {
        let index = self.index(at);
        self.cells[index] = cell;
        self
    }

    fn index(&self, [level, row, column]: At) -> usize {
        (level * self.sides[1] + row) * self.sides[2] + column
    }

    fn step(&self, mut at: At, (_, axis, change): (char, usize, isize)) -> Option<At> {
        at[axis] = at[axis].checked_add_signed(change).filter(|&next| next < self.sides[axis])?;
        (self.cells[self.index(at)] != b'#').then_some(at)
    }

    fn text(&self) -> Vec<u8> {
        let [levels, rows, columns] = self.sides;
        let header = format!("{levels} {rows} {columns}");
        [header.as_bytes()].into_iter().chain(self.cells.chunks(columns)).collect::<Vec<_>>().join(&b'\n')
    }

    fn minutes_to_each_cell(&self) -> Vec<Option<u64>> {
        let mut minutes: Vec<_> = self.cells.iter().map(|&cell| (cell == b'S').then_some(0)).collect();
        let mut queue: VecDeque<usize> = (0..minutes.len()).filter(|&it| minutes[it].is_some()).collect();
        while let Some(here) = queue.pop_front() {
            for next in MOVES.into_iter().filter_map(|step| self.step(at(self.sides, here), step)) {
                if minutes[self.index(next)].is_none() {
                    minutes[self.index(next)] = minutes[here].map(|minute| minute + 1);
                    queue.push_back(self.index(next));
                }
            }
        }
        minutes
    }
}

fn at([_, rows, columns]: At, index: usize) -> At {
    [index / columns / rows, index / columns % rows, index % columns]
}

/// A map with its right answers.
pub struct Case {
    map: Map,
    field: Vec<Option<u64>>,
    pub minutes: Option<u64>,
    query: Query,
}

impl From<Map> for Case {
    fn from(map: Map) -> Self {
        let field = map.minutes_to_each_cell();
        let minutes =
            map.cells.iter().zip(&field).filter_map(|(&cell, it)| it.filter(|_| cell == b'E')).min();
        let query = Reader::new(&map.text()[..]).with_any_starts().next().unwrap().unwrap();
        Self { map, field, minutes, query }
    }
}

impl Case {
    /// Has the query name its places another way, which must not change them.
    pub fn rephrased(self, rephrase: impl FnOnce(Query) -> Query) -> Self {
        Self { query: rephrase(self.query), ..self }
    }

    pub fn query(&self, wanted: Wanted) -> Query {
        let query = self.query.clone();
        match wanted {
            Wanted::Nothing => query,
            Wanted::Route => query.with_route(),
            Wanted::Flood => query.with_flood(),
            Wanted::FieldAndRoute => query.with_field().with_route(),
        }
    }

    pub fn assert_right(&self, wanted: Wanted, answer: &Answer) {
        let map = &self.map;
        let name = format!("{wanted:?} on {:?}", self.map.sides);
        assert_eq!(answer.minutes(), self.minutes, "{name}");
        if matches!(wanted, Wanted::Flood | Wanted::FieldAndRoute) {
            let flood = answer.flood().unwrap();
            let reached = self.field.iter().flatten();
            let expected = (reached.clone().count() as u64, *reached.max().unwrap() as f64);
            assert_eq!((flood.reached, flood.farthest), expected, "{name}");
        }
        if wanted == Wanted::FieldAndRoute {
            let field = answer.field().unwrap();
            let mut file = Vec::new();
            assert!(
                field
                    .shape()
                    .cells()
                    .map(|cell| field.distance(cell).map(|it| it as u64))
                    .eq(self.field.iter().copied()),
                "{name}"
            );
            field.write(dungeon_bfs::Format::Npy, &mut file).unwrap();
            let stored =
                self.field.iter().flat_map(|it| it.map_or(-1, |minutes| minutes as i32).to_le_bytes());
            assert!(stored.eq(file.drain(128..)), "{name}");
        }
        let wants_route = matches!(wanted, Wanted::Route | Wanted::FieldAndRoute);
        let length = answer.route().map(|route| route.moves().len() as u64);
        assert_eq!(length, self.minutes.filter(|_| wants_route), "{name}");
        if let Some(route) = answer.route() {
            let start = route.start().coordinates();
            let step = |at: At, letter: char| map.step(at, MOVES.into_iter().find(|it| it.0 == letter)?);
            let end = route.to_string().chars().try_fold(start, step).expect("the route stays on open cells");
            assert_eq!(end, route.exit().coordinates(), "{name}");
            assert_eq!([start, end].map(|at| map.cells[map.index(at)]), *b"SE", "{name}");
        }
    }
}
