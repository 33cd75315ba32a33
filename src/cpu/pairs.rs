//! A few starts and exits at any angle: the least of the answers that each pair of them has alone.

use super::attempt::{Attempt, Turn};
use super::{Cpu, Scratch};
use crate::answer::search_result::SearchResult;
use crate::pool::ONE_THREAD;
use crate::{Cell, EngineKind, Error, Query, Stats};

impl Cpu {
    pub(super) fn attempt_each_pair(
        &self,
        query: &Query,
        turn: Turn,
        scratch: &mut Scratch,
        stats: &mut Stats,
    ) -> Result<Attempt, Error> {
        // `None` if the search needs more threads than `turn` has.
        let mut solve = |query: &Query| {
            let first_turn = if turn == Turn::OneThread { turn } else { Turn::ShortcutOnly };
            let mut attempt = self.attempt(query, first_turn, scratch, stats)?;
            if let (Attempt::Postponed(next_turn), Turn::AllThreads { .. }) = (&attempt, turn) {
                attempt = self.attempt(query, *next_turn, scratch, stats)?;
            }
            Ok::<_, Error>(if let Attempt::Answered(answer, _) = attempt { Some(answer) } else { None })
        };
        let postponed = Attempt::Postponed(Turn::AllThreads { work: 0 });
        let mut answer = match query.wants.flood.then(|| solve(&query.without_exit_cells())).transpose()? {
            Some(Some(flooded)) => flooded,
            Some(None) => return Ok(postponed),
            None => SearchResult::from_chain(None).into_answer(EngineKind::Cpu, query, &ONE_THREAD)?,
        };

        let spacing = query.spacing().map_or([1.0; 3], |size| size.sizes());
        let get_length = |ends: [Cell; 2]| {
            let [start, exit] = ends.map(Cell::coordinates);
            (0..3).map(|axis| start[axis].abs_diff(exit[axis]) as f64 * spacing[axis]).fold(0.0, f64::hypot)
        };
        let pairs = query.starts().flat_map(|start| query.exits().map(move |exit| [start, exit]));
        let mut pairs: Vec<_> = pairs.map(|ends| (get_length(ends), ends)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (straight_length, [start, exit]) in pairs {
            let best = answer.distance.unwrap_or(f64::INFINITY);
            if straight_length >= best {
                break;
            }
            let pair = query.rules_only().with_starts([start])?.with_exits([exit])?;
            let Some(found) = solve(&pair.with_limit(best.min(query.limit()))?)? else {
                return Ok(postponed);
            };
            if found.distance.is_some_and(|cost| cost < best) {
                (answer.distance, answer.route) = (found.distance, found.route);
            }
        }
        Ok(Attempt::Answered(answer, 0))
    }
}
