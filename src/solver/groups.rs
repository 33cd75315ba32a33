//! Finds the queries of a batch that could share a search, and reckons whether that pays.
//!
//! Work is reckoned in cells of a field. A query's *gap* is the number of cells between its two ends, along the axis on
//! which that is most. The members that are still waiting are expected to take as much work for their gaps as the
//! answered ones did.

use foldhash::{HashMap, HashMapExt};

use crate::grid::brick::Patch;
use crate::grid::cell_set::{Bounds, CellSet};
use crate::{Answer, Error, Method, Query};

/// Any field costs this much to set up, and one in `SET_UP_SHARE` of its grid.
const SET_UP_CELLS: f64 = 16_384.0;
const SET_UP_SHARE: f64 = 32.0;
/// A round adds no more than this share to the gaps that are answered, so that a dear member is soon noticed.
const GROWTH: f64 = 0.25;
/// A search for nearby ends is limited to this many times the distance of the one with the greatest gap.
const MARGIN: f64 = 1.5;
/// A limit is worth the risk of a second search only if it leaves no more than this share of the grid.
const NEARBY_SHARE: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SharedEnd {
    Starts,
    Exits,
}

impl SharedEnd {
    /// The end that would be shared and the other one, if the query may share a search from there.
    pub fn of(self, query: &Query) -> Option<[&CellSet; 2]> {
        let mut ends = [query.start_set().ok()?, query.exit_set()];
        ends.rotate_left((self == Self::Exits).into());
        // Moves cost the same both ways, but at any angle each search finds its own chain.
        let has_one_answer =
            !query.is_at_any_angle() || query.method == Method::Wavefronts && self == Self::Starts;
        let may_share =
            !query.wants.flood && query.method != Method::Guided && query.grid().bricks().len() > 1;
        (may_share && has_one_answer && ends.iter().all(|end| !end.patches().is_empty())).then_some(ends)
    }
}

/// A field of minutes, or of legs, gives routes by itself.
pub(super) fn needs_directions_for_routes(query: &Query) -> bool {
    query.has_uneven_costs() && !query.is_at_any_angle()
}

/// A query's part in its group.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub group: usize,
    pub gap: f64,
}

/// Queries that could share a search.
pub(super) struct Group {
    pub end: SharedEnd,
    /// Their places in the batch, in order.
    pub indices: Vec<usize>,
    /// The members that have no answer yet, and the sum of their gaps.
    waiting: f64,
    gaps_waiting: f64,
    /// Of the members that were answered one by one since the last shared search.
    gaps_answered: f64,
    work: f64,
    greatest_distance: f64,
    max_answer_bytes: usize,
    /// The member with the greatest gap, and the share of the grid that a search as far as that takes in.
    farthest: usize,
    share: f64,
    /// Of any field, and what the whole grid adds to that.
    work_of_set_up: f64,
    work_of_cells: f64,
}

impl Group {
    /// `change` is 1 if the member begins to wait for a search, and -1 if it ends to.
    pub fn count_waiting(&mut self, member: Member, change: f64) {
        self.waiting += change;
        self.gaps_waiting += change * member.gap;
    }

    pub fn note_answer(&mut self, member: Member, answer: &Answer, work: u64) {
        self.gaps_answered += member.gap;
        self.work += work as f64;
        self.greatest_distance = self.greatest_distance.max(answer.distance().unwrap_or(0.0));
        self.max_answer_bytes = self.max_answer_bytes.max(answer.held_bytes());
    }

    pub fn estimate_answer_bytes(&self) -> usize {
        self.waiting as usize * self.max_answer_bytes
    }

    /// If members are left, the next such search has to reach farther.
    pub fn note_shared_search(&mut self) {
        (self.gaps_answered, self.work) = (0.0, 0.0);
        self.share *= MARGIN.powi(3);
    }

    pub fn never_share(&mut self) {
        self.work_of_set_up = f64::INFINITY;
    }

    /// Whether members with these gaps in all may be searched one by one in the same round.
    pub fn may_search_together(&self, gaps: f64) -> bool {
        !self.sharing_pays() && gaps <= GROWTH * self.gaps_answered
    }

    /// The member whose distance is to set the shared search's limit, if that is to have one.
    pub fn sets_the_limit(&self) -> Option<usize> {
        (self.share < NEARBY_SHARE).then_some(self.farthest)
    }

    /// The limit of the shared search, and its work.
    fn field(&self) -> (f64, f64) {
        if self.share < NEARBY_SHARE && self.greatest_distance > 0.0 {
            (MARGIN * self.greatest_distance, self.work_of_set_up + self.share * self.work_of_cells)
        } else {
            (f64::INFINITY, self.work_of_set_up + self.work_of_cells)
        }
    }

    /// Whether the work so far, or that which it predicts for the rest, is more than a shared search's.
    pub fn sharing_pays(&self) -> bool {
        let predicted = self.work * self.gaps_waiting / self.gaps_answered.max(1.0);
        self.waiting > 1.0 && self.work.max(predicted) > self.field().1
    }

    /// The query for the field from the shared end. In a matrix, the distances of the other ends suffice.
    pub fn shared_search(&self, queries: &[Query], is_in_matrix: bool) -> Result<Query, Error> {
        let like = &queries[self.indices[0]];
        let origins =
            self.end.of(like).into_iter().flat_map(|[shared, _]| shared.cells(*like.grid().layout()));
        let search =
            like.rules_only().with_starts(origins)?.with_limit(self.field().0.min(like.searched_limit()))?;
        let wants_routes = self.indices.iter().any(|&index| queries[index].wants.route);
        if is_in_matrix && !wants_routes && !like.is_at_any_angle() {
            let get_cell = |&index: &usize| self.end.of(&queries[index])?[1].only_cell(like.grid().layout());
            if let Some(cells) = self.indices.iter().map(get_cell).collect::<Option<Vec<_>>>() {
                return Ok(search.with_exits(cells)?.with_exit_distances());
            }
        }
        Ok(if wants_routes && needs_directions_for_routes(like) {
            search.with_directions()
        } else {
            search.with_field()
        })
    }
}

/// It is at least 1.
fn gap([low, high]: Bounds, [other_low, other_high]: Bounds) -> f64 {
    let along =
        |axis: usize| low[axis].saturating_sub(other_high[axis]) + other_low[axis].saturating_sub(high[axis]);
    (0..3).map(along).fold(1, usize::max) as f64
}

/// The group of these queries, and the gap of each.
fn gather(queries: &[Query], end: SharedEnd, indices: Vec<usize>) -> (Group, Vec<f64>) {
    let grid = queries[indices[0]].grid();
    let bounds = |index: usize, side: usize| {
        end.of(&queries[index]).and_then(|ends| ends[side].bounds(*grid.layout())).unwrap_or_default()
    };
    let [low, high] = bounds(indices[0], 0);
    let gaps: Vec<f64> = indices.iter().map(|&index| gap([low, high], bounds(index, 1))).collect();
    // A limited search fills about the box that reaches as far all around as the farthest of the other ends.
    let (farthest, greatest_gap) = indices
        .iter()
        .copied()
        .zip(gaps.iter().copied())
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or_default();
    let reach = (MARGIN * greatest_gap).ceil() as usize;
    let side = |axis: usize| {
        grid.shape().sides()[axis].min(high[axis] + reach + 1) - low[axis].saturating_sub(reach)
    };
    let cells = grid.shape().cell_count() as f64;
    let group = Group {
        end,
        waiting: indices.len() as f64,
        indices,
        gaps_waiting: gaps.iter().sum(),
        gaps_answered: 0.0,
        work: 0.0,
        greatest_distance: 0.0,
        max_answer_bytes: 0,
        farthest,
        share: (0..3).map(side).product::<usize>() as f64 / cells,
        work_of_set_up: SET_UP_CELLS + cells / SET_UP_SHARE,
        work_of_cells: grid.open_count() as f64,
    };
    (group, gaps)
}

/// The groups, and if there are any, each query's part in them. A query joins the bigger of the two that it could.
pub(super) fn find(queries: &[Query]) -> (Vec<Group>, Vec<Option<Member>>) {
    let (mut groups, mut members) = (Vec::new(), Vec::new());
    let mut first = 0;
    for alike in queries.chunk_by(Query::searches_like) {
        let run = first..first + alike.len();
        first = run.end;
        if alike.len() == 1 {
            continue;
        }
        let keys = |index: usize| {
            let ends = [SharedEnd::Exits, SharedEnd::Starts].into_iter();
            ends.flat_map(move |end| Some((end, end.of(&queries[index])?[0].patches())))
        };
        let mut sizes: HashMap<(SharedEnd, &[Patch]), usize> = HashMap::with_capacity(2 * alike.len());
        run.clone().flat_map(keys).for_each(|key| *sizes.entry(key).or_default() += 1);
        let mut by_key: HashMap<_, Vec<usize>> = HashMap::new();
        for index in run {
            if let Some(key) = keys(index).max_by_key(|key| sizes[key]).filter(|key| sizes[key] > 1) {
                by_key.entry(key).or_default().push(index);
            }
        }
        for ((end, _), indices) in by_key.into_iter().filter(|(_, indices)| indices.len() > 1) {
            let (group, gaps) = gather(queries, end, indices);
            members.resize(queries.len(), None);
            for (&index, gap) in group.indices.iter().zip(gaps) {
                members[index] = Some(Member { group: groups.len(), gap });
            }
            groups.push(group);
        }
    }
    (groups, members)
}
