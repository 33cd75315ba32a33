//! Lets the queries of a batch share one search where they share their starts, or their exits.
//!
//! Heading for one exit can cost far less than a field. So the members of a [group](super::groups) are answered one by
//! one, until their work shows that one field for the rest is cheaper. Their answers are then read off that *tree*.
//! That costs at most about twice the better of the two ways. Only counts of cells decide, never times.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::groups::{self, Group, Member, SharedEnd};
use crate::answer::search_result::SearchResult;
use crate::engine::PART_BYTES;
use crate::pool::ONE_THREAD;
use crate::{Answer, Cell, Context, Engine, Error, GpuError, Query};

/// The most searches in one round, and the most queries that are looked at for them.
const MAX_ROUND_SEARCHES: usize = 1 << 10;
const MAX_ROUND_QUERIES: usize = 1 << 16;
/// A batch with so many groups is a distance matrix. No later batch is likely to need the field of one.
const MIN_MATRIX_GROUPS: usize = 4;
/// The most that answers found ahead of their turn may hold.
const MOST_HELD_BYTES: usize = 4 * PART_BYTES;

/// A shared search that is over. With a field, it also serves later batches.
pub(super) struct Tree {
    /// One of the queries that it was made for.
    like: Query,
    end: SharedEnd,
    answer: Answer,
    /// What it has in place of a field.
    exit_distances: HashMap<Cell, f64>,
    has_routes: bool,
    /// Whether it went as far as its queries would have, so that what it has not reached is out of their reach too.
    is_complete: bool,
}

impl Tree {
    fn serves(&self, query: &Query) -> bool {
        let Some([shared, other]) = self.end.of(query).filter(|_| query.searches_like(&self.like)) else {
            return false;
        };
        let is_known =
            |cell| self.answer.distance_to(cell).is_some() || self.exit_distances.contains_key(&cell);
        let is_reached = || other.cells(*query.grid().layout()).any(is_known);
        self.end.of(&self.like).is_some_and(|[own, _]| own.patches() == shared.patches())
            && (self.has_routes || !query.wants.route)
            && (self.is_complete || is_reached())
    }

    fn read_off(&self, query: &Query) -> Result<Answer, Error> {
        let other_end =
            self.end.of(query).into_iter().flat_map(|[_, other]| other.cells(*query.grid().layout()));
        let mut result = if self.answer.field().is_some() {
            SearchResult::from_field(&self.answer, query, other_end)?
        } else {
            let distance = other_end.filter_map(|cell| self.exit_distances.get(&cell).copied()).next();
            if query.has_uneven_costs() {
                SearchResult::from_cost(distance)
            } else {
                SearchResult::from_minutes(distance.map(|minutes| minutes as u64))
            }
        };
        if self.end == SharedEnd::Exits {
            result.route = result.route.map(crate::Route::reversed);
        }
        let mut answer = result.with_algorithm(self.answer.algorithm()).into_answer(
            self.answer.engine(),
            query,
            &ONE_THREAD,
        )?;
        answer.reason_for_cpu = self.answer.reason_for_cpu.clone();
        Ok(answer)
    }
}

/// Whether smaller searches may not meet this failure.
fn is_too_big(error: &Error) -> bool {
    let is_too_much_for_the_gpu = matches!(error, Error::Gpu(GpuError::OutOfMemory(_) | GpuError::Limit(_)));
    is_too_much_for_the_gpu || matches!(error, Error::OutOfMemory { .. } | Error::Limit(_))
}

/// Where a query's answer is.
enum Slot {
    NotSearched,
    InTree,
    Found(Box<Answer>),
    HandedOver,
}

/// A search of the present round.
#[derive(Clone, Copy)]
enum Job {
    /// For the query with this index.
    Alone(usize),
    /// For the group with this number.
    Shared(usize),
}

/// A batch on its way through an engine.
pub(super) struct Batch<'a> {
    queries: &'a [Query],
    /// The first query whose answer has not been handed over.
    next: usize,
    groups: Vec<Group>,
    /// For each query. Both are empty if no search can be shared.
    members: Vec<Option<Member>>,
    slots: Vec<Slot>,
    held_bytes: usize,
    /// What is left of the present round, with the query for each job.
    jobs: VecDeque<Job>,
    searches: VecDeque<Query>,
    pub tree: Option<Tree>,
    /// The queries that were marked as [`Slot::InTree`] for it.
    served: Vec<usize>,
}

impl<'a> Batch<'a> {
    /// `tree` is that of the batch before.
    pub fn new(queries: &'a [Query], tree: Option<Tree>) -> Self {
        let tree = tree.filter(|tree| {
            tree.answer.field().is_some()
                && queries.first().is_some_and(|first| first.searches_like(&tree.like))
        });
        let (groups, mut members) = groups::find(queries);
        members.resize(if groups.is_empty() && tree.is_none() { 0 } else { queries.len() }, None);
        let slots = members.iter().map(|_| Slot::NotSearched).collect();
        let (jobs, searches, served) = Default::default();
        let mut batch =
            Self { queries, next: 0, groups, members, slots, held_bytes: 0, jobs, searches, tree, served };
        batch.mark_served(0..batch.slots.len());
        batch
    }

    /// The next answers, of which there are none at the end. An error takes the place of one.
    pub fn next_part(
        &mut self,
        engine: &mut impl Engine,
        context: &mut Context,
    ) -> Result<Vec<Answer>, Error> {
        let part = if self.slots.is_empty() {
            engine.search(&self.queries[self.next..], context)
        } else {
            self.search_until_ready(engine, context).and_then(|()| self.take_ready())
        };
        if part.is_err() && !self.slots.is_empty() {
            self.set(self.next, Slot::HandedOver);
        }
        self.next += part.as_ref().map_or(1, Vec::len);
        part
    }

    /// Returns what the slot held, and keeps the counts in step.
    fn set(&mut self, index: usize, slot: Slot) -> Slot {
        let bytes = |slot: &Slot| if let Slot::Found(answer) = slot { answer.held_bytes() } else { 0 };
        let waits = |slot: &Slot| f64::from(matches!(slot, Slot::NotSearched));
        self.held_bytes = self.held_bytes + bytes(&slot) - bytes(&self.slots[index]);
        if let Some(member) = self.members[index] {
            self.groups[member.group].count_waiting(member, waits(&slot) - waits(&self.slots[index]));
        }
        std::mem::replace(&mut self.slots[index], slot)
    }

    fn is_waiting(&self, index: usize) -> bool {
        matches!(self.slots.get(index), Some(Slot::NotSearched))
    }

    fn has_room(&self) -> bool {
        self.held_bytes < MOST_HELD_BYTES
    }

    fn mark_served(&mut self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            if self.is_waiting(index)
                && self.tree.as_ref().is_some_and(|tree| tree.serves(&self.queries[index]))
            {
                self.set(index, Slot::InTree);
                self.served.push(index);
            }
        }
    }

    /// The answers from the next on that need no search.
    fn take_ready(&mut self) -> Result<Vec<Answer>, Error> {
        let mut part = Vec::new();
        let mut bytes = 0;
        for index in self.next..self.queries.len() {
            if self.is_waiting(index) || bytes > PART_BYTES {
                break;
            }
            let answer = match (self.set(index, Slot::HandedOver), &self.tree) {
                (Slot::Found(answer), _) => Ok(*answer),
                (_, tree) => tree.as_ref().expect("the answer is in the tree").read_off(&self.queries[index]),
            };
            match answer {
                Ok(answer) => bytes += part.push_mut(answer).held_bytes(),
                Err(error) if part.is_empty() => return Err(error),
                // It gets a search of its own.
                Err(_) => return Ok(part).inspect(|_| drop(self.set(index, Slot::NotSearched))),
            }
        }
        Ok(part)
    }

    fn search_until_ready(&mut self, engine: &mut impl Engine, context: &mut Context) -> Result<(), Error> {
        while self.is_waiting(self.next) {
            if self.jobs.is_empty() || !self.has_room() {
                self.plan_round()?;
            }
            if let Job::Shared(_) = self.jobs[0] {
                self.give_up_tree();
            }
            match engine.search(self.searches.make_contiguous(), context) {
                Ok(answers) => {
                    let mut work_counts = context.work_counts.drain(..);
                    answers
                        .into_iter()
                        .for_each(|it| self.finish_job(it, work_counts.next().unwrap_or_default()));
                }
                Err(error) => match std::mem::take(&mut self.jobs)[0] {
                    Job::Shared(group) if is_too_big(&error) => self.groups[group].never_share(),
                    // It fails again when its turn has come. Until then, its group must not wait for it.
                    Job::Alone(index) if index != self.next => {
                        self.members[index].iter().for_each(|member| self.groups[member.group].never_share());
                    }
                    _ => return Err(error),
                },
            }
        }
        Ok(())
    }

    /// Plans the search for the next query, and for later ones that can run beside it.
    fn plan_round(&mut self) -> Result<(), Error> {
        self.jobs.clear();
        self.searches.clear();
        // A field whose routes could not be held would have to be searched again.
        let mut planned_bytes = self.held_bytes.min(MOST_HELD_BYTES);
        let mut gaps_planned: HashMap<usize, f64> = HashMap::default();
        for index in (self.next..self.queries.len()).take(if self.has_room() { MAX_ROUND_QUERIES } else { 1 })
        {
            if self.jobs.len() == MAX_ROUND_SEARCHES || planned_bytes > MOST_HELD_BYTES {
                break;
            } else if !self.is_waiting(index) {
                continue;
            }
            let mut job = Job::Alone(index);
            if let Some(Member { group, gap }) = self.members[index] {
                let is_first = !gaps_planned.contains_key(&group);
                let gaps = *gaps_planned.entry(group).and_modify(|gaps| *gaps += gap).or_insert(gap);
                if is_first && self.groups[group].sharing_pays() {
                    let first = self.groups[group].sets_the_limit().filter(|&member| self.is_waiting(member));
                    job = first.map_or(Job::Shared(group), Job::Alone);
                    planned_bytes += self.groups[group].estimate_answer_bytes();
                } else if !is_first && !self.groups[group].may_search_together(gaps) {
                    continue;
                }
            }
            self.jobs.push_back(job);
        }
        // Searches of one kind go to the same engine, and can run as one batch there.
        let first_kind = std::mem::discriminant(&self.jobs[0]);
        self.jobs.make_contiguous().sort_by_key(|job| std::mem::discriminant(job) != first_kind);
        let is_in_matrix = self.groups.len() >= MIN_MATRIX_GROUPS;
        for &job in &self.jobs {
            self.searches.push_back(match job {
                Job::Alone(index) => self.queries[index].clone(),
                Job::Shared(group) => self.groups[group].shared_search(self.queries, is_in_matrix)?,
            });
        }
        Ok(())
    }

    fn finish_job(&mut self, answer: Answer, work: u64) {
        match self.jobs.pop_front().zip(self.searches.pop_front()) {
            Some((Job::Alone(index), _)) => {
                if let Some(member) = self.members[index] {
                    self.groups[member.group].note_answer(member, &answer, work);
                }
                self.set(index, Slot::Found(answer.into()));
            }
            Some((Job::Shared(number), search)) => {
                self.give_up_tree();
                let group = &mut self.groups[number];
                group.note_shared_search();
                let like = self.queries[group.indices[0]].clone();
                let has_routes = search.wants.directions || !groups::needs_directions_for_routes(&like);
                // The reference lists no exits, though it reaches some.
                let lacks_exits = answer.distance().is_some() && answer.exit_distances.is_empty();
                let is_complete = search.limit() >= like.searched_limit() && !lacks_exits;
                let exit_distances = answer.exit_distances.iter().copied().collect();
                self.tree =
                    Some(Tree { like, end: group.end, answer, exit_distances, has_routes, is_complete });
                self.mark_served(self.groups[number].indices.clone());
            }
            None => {}
        }
    }

    /// Frees the tree's memory. Its answers are read off first, as far as there is room for them.
    fn give_up_tree(&mut self) {
        let Some(tree) = self.tree.take() else { return };
        for index in std::mem::take(&mut self.served) {
            if let Slot::InTree = self.slots[index] {
                let answer = self.has_room().then(|| tree.read_off(&self.queries[index]).ok()).flatten();
                self.set(index, answer.map_or(Slot::NotSearched, |answer| Slot::Found(answer.into())));
            }
        }
    }
}
