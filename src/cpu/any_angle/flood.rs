//! The search for fields, a bucket of costs at a time. A cell sees only what earlier buckets have settled, so the
//! cells of a bucket can be shared among threads, and the result is the same on any number of them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x4};
use rayon::prelude::*;

use super::settle::{Moves, Neighbours};
use super::state::{LastLeg, State};
use crate::answer::search_result::SearchResult;
use crate::cpu::costs::exits::ExitWatch;
use crate::cpu::costs::queue::Queue;
use crate::grid::pages::CellNumber;
use crate::grid::sight::{OpenSpace, Sight};
use crate::rules::Rules;
use crate::{Error, Progress, Query, Stats, memory};

/// A bucket's width as a share of the shortest move. Up to 1, no cost exceeds that of the 26 moves. Below 0.57, the
/// neighbours toward a cell's anchor are settled before it, which saves most lines from being walked.
const BUCKET_WIDTH: f64 = 0.5;

/// How many parts a bucket is cut into.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Partition {
    pub most_parts: usize,
    pub fewest_cells: usize,
}

/// What one thread works on. Its queue is keyed by the number of the bucket.
#[derive(Default)]
struct Part {
    queue: Queue<CellNumber>,
    found: Vec<(CellNumber, LastLeg)>,
}

/// What all parts of a bucket share.
struct Round<'a> {
    level: Level,
    moves: &'a Moves,
    state: &'a State,
    sight: &'a Sight<'a>,
    bucket: f64,
    buckets_per_cost: f64,
    last_bucket: f64,
}

pub(super) fn search(
    query: &Query,
    rules: &Rules,
    partition: Partition,
    progress: &Progress,
    stats: &mut Stats,
) -> Result<SearchResult, Error> {
    let grid = query.grid();
    let moves = Moves::new(grid.shape(), rules, u64::MAX);
    let open_space = OpenSpace::of(grid)?;
    let sight = Sight::new(grid, &open_space).with_radius(rules.has_radius);
    let buckets_per_cost = 1.0 / (BUCKET_WIDTH * moves.shortest);
    let last_bucket = (query.greatest_cost() + moves.most_saved) * buckets_per_cost;
    let mut state = State::default();
    state.reset(grid)?;
    let mut parts: Vec<Part> = std::iter::repeat_with(Part::default).take(partition.most_parts).collect();
    query.starts().try_for_each(|start| parts[0].queue.push(0.0, state.add_start(grid, start)?))?;

    let level = Level::new();
    let mut exits = ExitWatch::of(query);
    let (mut due, mut taken) = (Vec::new(), Vec::new());
    let mut settled = 0;
    loop {
        let bucket = parts.iter().map(|part| part.queue.least_key()).fold(f64::INFINITY, f64::min);
        let final_up_to = bucket / buckets_per_cost - moves.most_saved;
        if bucket.is_infinite()
            || exits.last_cost(final_up_to, settled, |exit| state.cost(grid, exit)).is_some()
        {
            break;
        }
        progress.set_cost(final_up_to.max(0.0), settled)?;
        due.clear();
        for part in parts.iter_mut().filter(|part| part.queue.least_key() == bucket) {
            part.queue.take_least(&mut taken)?;
            memory::reserve(&mut due, taken.len())?;
            due.extend(&taken);
        }
        // The cells of a brick then follow each other, and find their neighbours in the cache.
        due.sort_unstable();
        due.iter().try_for_each(|&number| state.surround(grid, number))?;

        let round = Round {
            level,
            moves: &moves,
            state: &state,
            sight: &sight,
            bucket,
            buckets_per_cost,
            last_bucket,
        };
        let busy = &mut parts[..(due.len() / partition.fewest_cells).clamp(1, partition.most_parts)];
        round.run(&due, busy)?;
        settled += busy.iter().map(|part| part.found.len() as u64).sum::<u64>();
        stats.wavefronts += 1;
    }
    stats.cells_touched += settled;
    SearchResult::from_anchors(query, state.into_anchors(grid, query.greatest_cost()))
}

impl Round<'_> {
    fn run(&self, due: &[CellNumber], parts: &mut [Part]) -> Result<(), Error> {
        let settle =
            |part: &Part| part.found.iter().for_each(|&(number, leg)| self.state.settle(number, leg));
        if let [part] = parts {
            self.find_legs(due, part)?;
            settle(part);
            return Ok(());
        }
        let count = parts.len();
        let share = |number: usize| &due[number * due.len() / count..(number + 1) * due.len() / count];
        parts
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(number, part)| self.find_legs(share(number), part))?;
        parts.par_iter().for_each(settle);
        Ok(())
    }

    /// Also lets the cells' neighbours wait.
    fn find_legs(&self, due: &[CellNumber], part: &mut Part) -> Result<(), Error> {
        part.found.clear();
        memory::reserve(&mut part.found, due.len())?;
        dispatch!(self.level, simd => self.find_legs_with(simd, due, part))
    }

    #[inline(always)]
    fn find_legs_with<S: Simd>(&self, simd: S, due: &[CellNumber], part: &mut Part) -> Result<(), Error> {
        let Self { moves, state, sight, bucket, buckets_per_cost, last_bucket, .. } = *self;
        let mut around = Neighbours::NONE;
        for &number in due {
            // A cell that was moved to an earlier bucket is still in the later one.
            if state.is_settled(number) {
                continue;
            }
            moves.look_around(simd, state, number, &mut around);
            let leg = moves.last_leg(simd, state, sight, &around);
            part.found.push((number, leg));
            let buckets = |costs: f64x4<S>| (costs * buckets_per_cost).floor().max(bucket + 1.0);
            for step in moves.steps_that_lower(simd, &mut around, leg.cost, buckets) {
                let (neighbour, bucket) = (around.numbers[step], around.keys[step]);
                if bucket <= last_bucket && state.lower_key(neighbour, bucket) {
                    part.queue.push(bucket, neighbour)?;
                }
            }
        }
        Ok(())
    }
}
