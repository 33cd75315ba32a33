//! Pulls a chain of legs taut, as one would a string around the rocks.
//!
//! ```text
//! take a window of a few legs
//!     its candidates are the cells around its waypoints, and some along its legs
//!     search the shortest way between its ends, over every clear leg between two candidates
//!     if that is shorter, it replaces the window, and the window moves back; otherwise the window moves on
//! ```
//!
//! The search takes the square of the candidates, so the window keeps the time in proportion to the chain. Only
//! dropping waypoints would gain next to nothing: they have to move.

use crate::grid::cell_set::CellSet;
use crate::grid::sight::{OpenSpace, Sight};
use crate::rules::Rules;
use crate::{Cell, Error, Grid, Query, Route, Step, memory};

const LEGS_IN_WINDOW: usize = 6;
/// A window moves by half its legs, so that each waypoint has its turn in the middle of one.
const LEGS_MOVED: usize = LEGS_IN_WINDOW / 2;
/// A way has to be shorter by this share, so that rounding cannot keep the pulling from ending.
const LEAST_GAIN: f64 = 1e-9;

type Point = [f64; 3];

#[inline(always)]
fn squared_distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

struct Puller<'a> {
    grid: &'a Grid,
    sight: Sight<'a>,
    spacing: [f64; 3],
}

/// A cell that may become a waypoint.
#[derive(Clone, Copy)]
struct Candidate {
    cell: Cell,
    point: Point,
    /// Of the shortest way to it so far, and of the straight line on to the window's end.
    cost: f64,
    rest: f64,
    /// Where that way's last leg begins, among the settled candidates.
    anchor: Option<usize>,
}

/// The taut chain and its length. It runs from the starts to the exits of [`Query::for_chain`], as the loose one does.
pub(in crate::answer) fn pull(query: &Query, rules: &Rules, chain: &Route) -> Result<(Route, f64), Error> {
    let no_shortcuts = OpenSpace::default();
    let sight = Sight::new(query.grid(), &no_shortcuts).with_radius(rules.has_radius);
    let puller = Puller { grid: query.grid(), sight, spacing: rules.spacing };
    let mut places = [query.start_set()?, query.exit_set()];
    places.rotate_left(query.is_searched_backward().into());

    // The waypoints before the window, and the others with the last first. The window is then the top of `ahead`.
    let mut behind = Vec::new();
    let mut ahead = Vec::new();
    chain.waypoints().try_for_each(|cell| memory::push(&mut ahead, cell))?;
    if ahead.len() > 2 && puller.sight.is_clear(chain.start, chain.exit) {
        ahead = vec![chain.start, chain.exit];
    }
    ahead.reverse();
    loop {
        let beyond = ahead.len().saturating_sub(LEGS_IN_WINDOW + 1);
        let window: Vec<Cell> = ahead[beyond..].iter().rev().copied().collect();
        // The chain's own ends may move to other starts and exits.
        let ends = [behind.is_empty().then_some(places[0]), (beyond == 0).then_some(places[1])];
        if let Some(way_back) = puller.shorter_way(&window, ends) {
            ahead.truncate(beyond);
            memory::reserve(&mut ahead, way_back.len() + LEGS_MOVED)?;
            ahead.extend(way_back);
            ahead.extend(behind.drain(behind.len().saturating_sub(LEGS_MOVED)..).rev());
        } else if beyond > 0 {
            memory::reserve(&mut behind, LEGS_MOVED)?;
            behind.extend(ahead.drain(ahead.len() - LEGS_MOVED..).rev());
        } else {
            break;
        }
    }
    let mut waypoints = behind.into_iter().chain(ahead.into_iter().rev());
    let route = Route::of_legs(waypoints.next().unwrap_or(chain.start), waypoints)?;
    let length = route.waypoints().zip(route.waypoints().skip(1)).map(|(from, to)| puller.length(from, to));
    let length = length.fold(0.0, |total, leg| total + leg);
    Ok((route, length))
}

impl Puller<'_> {
    /// The cell's centre, in lengths from that of `origin`.
    fn point(&self, origin: Cell, cell: Cell) -> Point {
        let span = |axis: usize| (cell.coordinates()[axis] as i64 - origin.coordinates()[axis] as i64) as f64;
        [0, 1, 2].map(|axis| span(axis) * self.spacing[axis])
    }

    fn length(&self, from: Cell, to: Cell) -> f64 {
        squared_distance([0.0; 3], self.point(from, to)).sqrt()
    }

    /// The open cells around each waypoint, and those on its legs that are 2, 4, 8 and so on cells away from it.
    fn cells_near(&self, window: &[Cell]) -> Vec<Cell> {
        let around = |&cell: &Cell| (0..27).map(move |number| Step::numbered(number).from(cell));
        let mut cells: Vec<Cell> = window.iter().flat_map(around).collect();
        for leg in window.windows(2) {
            let [from, to] = [leg[0], leg[1]].map(Cell::coordinates);
            let span = (0..3).map(|axis| from[axis].abs_diff(to[axis])).fold(0, usize::max);
            let on_leg = |far: usize| {
                let along = |axis: usize| (to[axis] as f64 - from[axis] as f64) * far as f64 / span as f64;
                Cell::from([0, 1, 2].map(|axis| (from[axis] as f64 + along(axis)).round() as usize))
            };
            let distances = (1..).map(|power| 1 << power).take_while(|&far| far < span);
            cells.extend(distances.flat_map(|far| [on_leg(far), on_leg(span - far)]));
        }
        cells.retain(|&cell| self.grid.is_open(cell));
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// The waypoints of a shorter way than the window's, the last first. It may also begin or end in `places`.
    /// This is A* on the graph of all clear legs.
    fn shorter_way(&self, window: &[Cell], places: [Option<&CellSet>; 2]) -> Option<Vec<Cell>> {
        let length: f64 = window.windows(2).map(|leg| self.length(leg[0], leg[1])).sum();
        let bound = length * (1.0 - LEAST_GAIN);
        let cells = self.cells_near(window);
        let ends = |own: Cell, others: Option<&CellSet>| -> Vec<Cell> {
            let is_other =
                |cell: Cell| others.is_some_and(|set| set.contains(self.grid.layout().patch(cell)));
            cells.iter().copied().filter(|&cell| cell == own || is_other(cell)).collect()
        };
        let firsts = ends(*window.first()?, places[0]);
        let lasts = ends(*window.last()?, places[1]);
        let candidate = |&cell: &Cell| Candidate {
            cell,
            point: self.point(window[0], cell),
            cost: if firsts.contains(&cell) { 0.0 } else { f64::INFINITY },
            rest: lasts.iter().map(|&last| self.length(cell, last)).fold(f64::INFINITY, f64::min),
            anchor: None,
        };
        let mut waiting: Vec<Candidate> = cells.iter().map(candidate).collect();
        let mut settled: Vec<Candidate> = Vec::new();
        loop {
            let keys = waiting.iter().map(|it| it.cost + it.rest).enumerate();
            let (best, _) = keys.filter(|&(_, key)| key < bound).min_by(|a, b| a.1.total_cmp(&b.1))?;
            let from = waiting.swap_remove(best);
            if lasts.contains(&from.cell) {
                let way = std::iter::successors(Some(from), |it| Some(settled[it.anchor?]));
                return Some(way.map(|it| it.cell).collect());
            }
            for to in &mut waiting {
                let longest_of_use = (to.cost * (1.0 - LEAST_GAIN)).min(bound - to.rest) - from.cost;
                let squared = squared_distance(from.point, to.point);
                if squared < longest_of_use * longest_of_use.abs() && self.sight.is_clear(from.cell, to.cell)
                {
                    *to = Candidate { cost: from.cost + squared.sqrt(), anchor: Some(settled.len()), ..*to };
                }
            }
            settled.push(from);
        }
    }
}
