//! Shares queries among the threads: each takes whole ones, until it is time to hand answers over.
//! What is too big for one thread then gets them all.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::attempt::{Attempt, Turn};
use super::{Cpu, Scratch};
use crate::engine::PART_BYTES;
use crate::pool::{ONE_THREAD, Pool};
use crate::{Answer, Context, Error, Query, Stats};

/// About the longest that finished answers are kept back.
const PART_TIME: Duration = Duration::from_millis(100);
/// A thread takes queries on this many bricks at once, so that tiny ones do not wait for each other.
const SHARE_BRICKS: usize = 256;
/// A share of more would gain nothing, and make the threads end unevenly.
const MOST_IN_SHARE: usize = 64;

/// The caller's memory for one query's field.
type FieldTarget<'a> = Mutex<&'a mut [f32]>;

/// The queries of one part, as the threads take them.
struct Part<'a> {
    cpu: &'a Cpu,
    queries: &'a [Query],
    /// Whether there are enough to keep every thread busy with whole searches on big grids too.
    is_plentiful: bool,
    deadline: Instant,
    taken: AtomicUsize,
    held_bytes: AtomicUsize,
    /// Set once a query has failed, or needs all threads.
    is_stopped: AtomicBool,
}

/// Attempts at queries that follow each other.
struct Share {
    first: usize,
    attempts: Vec<Result<Attempt, Error>>,
}

/// See [`Engine::search_into`](crate::Engine::search_into).
pub(super) fn search(
    cpu: &Cpu,
    queries: &[Query],
    fields: &mut [f32],
    context: &mut Context,
) -> Result<Vec<Answer>, Error> {
    let Context { stats, work_counts, .. } = context;
    work_counts.clear();
    let cell_count = queries.first().map_or(1, |query| query.grid().shape().cell_count() as usize);
    let fields: Vec<_> = fields.chunks_mut(cell_count).map(Mutex::new).collect();
    let shares = attempt_side_by_side(cpu, queries, &fields, stats);
    let mut answers = Vec::with_capacity(shares.iter().map(|share| share.attempts.len()).sum());
    for (mut attempt, query) in shares.into_iter().flat_map(|share| share.attempts).zip(queries) {
        if let Ok(Attempt::Postponed(turn)) = attempt {
            let mut scratch = cpu.take_scratch();
            attempt = cpu.attempt(query, turn, &mut scratch, stats).inspect(|_| cpu.give_back(scratch));
            attempt = attempt.and_then(|it| move_field(it, fields.get(answers.len()), &cpu.pool));
        }
        match attempt {
            Ok(Attempt::Answered(answer, work)) => {
                answers.push(answer);
                work_counts.push(work);
            }
            Err(error) if answers.is_empty() => return Err(error),
            // It is tried again once it is the first.
            _ => break,
        }
    }
    Ok(answers)
}

/// Moves the answer's field into `target`, if there is one.
#[inline]
fn move_field(mut attempt: Attempt, target: Option<&FieldTarget>, pool: &Pool) -> Result<Attempt, Error> {
    if let (Attempt::Answered(answer, _), Some(target)) = (&mut attempt, target) {
        answer.move_field_to(&mut target.lock().unwrap_or_else(PoisonError::into_inner), pool)?;
    }
    Ok(attempt)
}

/// The attempts at the first queries, in order.
fn attempt_side_by_side(
    cpu: &Cpu,
    queries: &[Query],
    fields: &[FieldTarget],
    stats: &mut Stats,
) -> Vec<Share> {
    let mut bricks = 0;
    let mut pays = |query: &Query| {
        // A search within one brick is over sooner than another core has fetched it.
        bricks += query.grid().bricks().len() - 1;
        bricks >= cpu.thresholds.big_batch
    };
    let pool = (queries.len() > 1 && queries.iter().any(&mut pays)).then(|| cpu.pool.threads()).flatten();
    let part = Part {
        cpu,
        queries,
        is_plentiful: pool.is_some_and(|pool| queries.len() >= 2 * pool.current_num_threads()),
        deadline: Instant::now() + PART_TIME,
        taken: AtomicUsize::new(0),
        held_bytes: AtomicUsize::new(0),
        is_stopped: AtomicBool::new(false),
    };
    let mut shares = Vec::new();
    for (own_shares, own_stats) in
        pool.map_or_else(|| vec![part.work(fields)], |pool| pool.broadcast(|_| part.work(fields)))
    {
        shares.extend(own_shares);
        *stats += own_stats;
    }
    shares.sort_unstable_by_key(|share| share.first);
    shares
}

impl Part<'_> {
    fn work(&self, fields: &[FieldTarget]) -> (Vec<Share>, Stats) {
        let mut shares = Vec::new();
        let mut stats = Stats::default();
        let mut scratch = self.cpu.take_scratch();
        while let Some(share) = self.take_share() {
            let mut held_bytes = 0;
            let attempt = |index: usize| {
                let query = &self.queries[index];
                let attempt = self.cpu.attempt(query, self.turn_of(query), &mut scratch, &mut stats);
                let attempt = attempt.and_then(|it| move_field(it, fields.get(index), &ONE_THREAD));
                match &attempt {
                    Ok(Attempt::Answered(answer, _)) => held_bytes += answer.held_bytes(),
                    _ => self.is_stopped.store(true, Relaxed),
                }
                // A search that fails leaves its scratch half used.
                attempt.inspect_err(|_| scratch = Scratch::default())
            };
            let attempts = share.clone().map(attempt).collect();
            self.held_bytes.fetch_add(held_bytes, Relaxed);
            shares.push(Share { first: share.start, attempts });
        }
        self.cpu.give_back(scratch);
        (shares, stats)
    }

    /// The next queries for one thread, unless none is left or the part is due to be handed over.
    fn take_share(&self) -> Option<Range<usize>> {
        loop {
            let first = self.taken.load(Relaxed);
            let next = self.queries.get(first)?;
            // A big search on another grid would keep the answers before it waiting, and two fields need much memory.
            let is_apart = self.turn_of(next) == Turn::ShortcutOnly
                && (next.wants.field || next.grid().id() != self.queries[0].grid().id());
            let is_due = self.held_bytes.load(Relaxed) > PART_BYTES || Instant::now() > self.deadline;
            if first > 0 && (is_due || is_apart || self.is_stopped.load(Relaxed)) {
                return None;
            }
            let mut bricks = 0;
            let fits = |query: &&Query| {
                bricks += query.grid().bricks().len();
                bricks <= SHARE_BRICKS
            };
            let end =
                first + self.queries[first..].iter().take(MOST_IN_SHARE).take_while(fits).count().max(1);
            if self.taken.compare_exchange(first, end, Relaxed, Relaxed).is_ok() {
                return Some(first..end);
            }
        }
    }

    fn turn_of(&self, query: &Query) -> Turn {
        let has_field = query.wants.field || query.wants.exit_distances;
        let is_modest = query.grid().bricks().len() < self.cpu.thresholds.huge_grid
            && !(has_field && self.cpu.is_huge_field(query));
        if !self.cpu.is_big(query) || self.is_plentiful && is_modest {
            Turn::OneThread
        } else {
            Turn::ShortcutOnly
        }
    }
}
