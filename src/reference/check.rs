//! Holds an answer against the reference search.

use std::ops::RangeInclusive;

use super::check_clearance::clearance_fault;
use super::check_directions::direction_fault;
use super::check_legs::{agree, leg_fault, route_length};
use super::dijkstra::grow_tree;
use crate::base::shape::Move;
use crate::query::Wants;
use crate::rules::Rules;
use crate::rules::move_cost::cost_of_move;
use crate::rules::tolerance::{NEGLIGIBLE, PROMISE};
use crate::{
    Answer, Cell, Context, Error, Field, Flood, Labels, Measure, Outcome, Progress, Query, Reference, Route,
};

/// Solves the query again with the [`Reference`] and compares everything that was asked for:
/// the distance, each step of the route, the flood's extent, and each cell of the field, the labels and the directions.
/// A cost may differ by one part in 100,000. At [any angle](crate::Connectivity::Any), it walks every leg and adds
/// them up, whether or not the route was asked for, and holds each cost below that of the 26 moves. For a body with a
/// radius, it measures how near the route comes to the rock and to the border.
///
/// # Errors
/// [`Error::Disagreement`] with the first difference, or whatever kept the reference from answering.
pub fn check(query: &Query, answer: &Answer) -> Result<(), Error> {
    Reference::new().check(query, answer, &Progress::default())
}

/// What the reference has found, and how far an answer may differ from that.
struct Truth<'a> {
    query: &'a Query,
    rules: &'a Rules,
    measure: Measure,
    /// An answer may be this share of what was found: 1, unless it has legs that the moves only follow.
    least_share: f64,
    escape: f64,
    /// It is infinite for a cell that is not reached.
    distance_to: &'a dyn Fn(Cell) -> f64,
    /// Of the cells that have to be reached, and of those that may be.
    floods: [Flood; 2],
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl Reference {
    pub(crate) fn check(&mut self, query: &Query, answer: &Answer, progress: &Progress) -> Result<(), Error> {
        query.start_set()?;
        let context = &mut Context { progress: progress.clone(), ..Context::default() };
        let fault = match &query.costs {
            Some(costs) => fault_in_costs(query, costs.as_given(), answer, context)?,
            None => self.fault_in_minutes(query, answer, context)?,
        };
        let fault = match (fault, &answer.route) {
            (None, Some(route)) => clearance_fault(query, route, progress)?,
            (fault, _) => fault,
        };
        fault
            .map_or(Ok(()), |fault| Err(Error::Disagreement(format!("the {} engine {fault}", answer.engine))))
    }

    fn fault_in_minutes(
        &mut self,
        query: &Query,
        answer: &Answer,
        context: &mut Context,
    ) -> Result<Option<String>, Error> {
        // Any shortest route is right, so the reference's own is of no use.
        let mut plain = query.clone();
        plain.wants = Wants { route: false, ..query.wants };
        let expected = self.answer_in_minutes(&plain, context)?;
        let field = expected.field.map(|field| Field(field.0));
        let truth = Truth {
            query,
            rules: &Rules::default(),
            measure: Measure::Minutes,
            least_share: 1.0,
            escape: expected.distance.unwrap_or(f64::INFINITY),
            distance_to: &|cell| field.as_ref().and_then(|it| it.distance(cell)).unwrap_or(f64::INFINITY),
            floods: [expected.flood.unwrap_or_default(); 2],
        };
        // A cell has the lowest label of the neighbours that were reached a minute earlier.
        let is_right = |nearest: &Labels, cell: Cell| {
            let minute = (truth.distance_to)(cell);
            let neighbours = Move::ALL.into_iter().filter_map(|step| nearest.shape().neighbour(cell, step));
            let earlier = neighbours.filter(|&before| (truth.distance_to)(before) == minute - 1.0);
            minute == 0.0 || earlier.map(|before| nearest.label(before)).min() == Some(nearest.label(cell))
        };
        Ok(truth.fault(answer)?.or_else(|| label_fault(query, answer, is_right)))
    }
}

fn fault_in_costs(
    query: &Query,
    rules: &Rules,
    answer: &Answer,
    context: &mut Context,
) -> Result<Option<String>, Error> {
    let has_legs = query.is_at_any_angle();
    // Straight moves along a leg are at most the root of 3 times as long.
    let least_share = if has_legs { 3_f64.sqrt().recip() } else { 1.0 };
    let searched = query.greatest_cost() / least_share * (1.0 + PROMISE) + negligible(query);
    let tree = grow_tree(query, rules, searched, |_, _| true, context)?;
    let mut truth = Truth {
        query,
        rules,
        measure: Measure::Cost,
        least_share,
        escape: tree.escape.map_or(f64::INFINITY, |(_, cost)| cost),
        distance_to: &|cell| tree.cost(cell),
        floods: Default::default(),
    };
    for cost in query.grid().shape().cells().take_while(|_| query.wants.flood).map(truth.distance_to) {
        for (bound, counts) in [!truth.accepts(None, cost), cost.is_finite()].into_iter().enumerate() {
            truth.floods[bound] = truth.floods[bound].join(if counts {
                Flood { reached: 1, farthest: cost }
            } else {
                Flood::default()
            });
        }
    }
    let fault = truth.fault(answer)?;
    if has_legs {
        let anchors = answer.field().and_then(Field::anchors);
        let is_right = |nearest: &Labels, cell: Cell| {
            anchors.is_some_and(|anchors| nearest.label(cell) == nearest.label(anchors.anchor(cell)))
        };
        return Ok(fault
            .or_else(|| leg_fault(query, rules, answer))
            .or_else(|| label_fault(query, answer, is_right)));
    }
    let (None, Some(nearest)) = (&fault, answer.nearest().filter(|it| it.shape() == query.grid().shape()))
    else {
        return Ok(fault.or_else(|| label_fault(query, answer, |_, _| false)));
    };
    // A label is right if its cell is as near by way of cells that all have it.
    let have_one_label = |a: Cell, b: Cell| nearest.label(a) == nearest.label(b);
    let within_labels = grow_tree(query, rules, searched * (1.0 + PROMISE), have_one_label, context)?;
    Ok(label_fault(query, answer, |_, cell| truth.accepts(Some(within_labels.cost(cell)), tree.cost(cell))))
}

/// The most that values which are too small to hold can add up to.
fn negligible(query: &Query) -> f64 {
    let has_values = query.costs.as_ref().is_some_and(|costs| !costs.rules.is_uniform());
    if has_values { NEGLIGIBLE * query.grid().shape().cell_count() as f64 } else { 0.0 }
}

/// `is_right` is asked about each reached cell.
fn label_fault(query: &Query, answer: &Answer, is_right: impl Fn(&Labels, Cell) -> bool) -> Option<String> {
    let labels = query.labels.as_ref()?;
    let Some(nearest) = answer.nearest().filter(|nearest| nearest.shape() == labels.shape()) else {
        return Some("gave no labels".into());
    };
    let is_wrong = |&cell: &Cell| match answer.distance_to(cell) {
        Some(_) => !is_right(nearest, cell),
        None => nearest.label(cell) != 0,
    };
    let wrong_start = query.starts().find(|&start| nearest.label(start) != labels.label(start));
    let cell = wrong_start.or_else(|| labels.shape().cells().find(is_wrong))?;
    Some(format!(
        "gives cell {cell} the label {}, which is not that of its nearest start",
        nearest.label(cell)
    ))
}

impl Truth<'_> {
    fn slack(&self, exact: f64) -> f64 {
        if self.measure == Measure::Minutes { 0.0 } else { PROMISE * exact + negligible(self.query) }
    }

    fn range(&self, least: f64, most: f64) -> RangeInclusive<f64> {
        least * self.least_share - self.slack(least)..=most + self.slack(most)
    }

    /// A cost that is within its slack of the limit may count as on either side.
    fn accepts(&self, found: Option<f64>, exact: f64) -> bool {
        match found {
            _ if exact == f64::INFINITY => found.is_none(),
            Some(found) => self.range(exact, exact).contains(&found),
            None => self.measure == Measure::Cost && exact + self.slack(exact) > self.query.greatest_cost(),
        }
    }

    fn describe(&self, distance: Option<f64>) -> String {
        distance.filter(|it| it.is_finite()).map_or("never".into(), |it| self.measure.phrase(it).to_string())
    }

    /// The first fault of anything but the labels.
    fn fault(&self, answer: &Answer) -> Result<Option<String>, Error> {
        match self.compare(answer) {
            Ok(()) if self.query.wants.directions => {
                direction_fault(self.query, self.rules, answer, |cell, total| {
                    self.accepts(total, (self.distance_to)(cell))
                })
            }
            compared => Ok(compared.err()),
        }
    }

    fn compare(&self, answer: &Answer) -> Result<(), String> {
        let query = self.query;
        ensure(self.accepts(answer.distance, self.escape) && answer.measure() == self.measure, || {
            format!("says \"{answer}\" and the reference escapes {}", self.describe(Some(self.escape)))
        })?;
        ensure(answer.distance.is_some() || answer.outcome() == Outcome::without_escape(query), || {
            format!("gives the outcome {}, not {}", answer.outcome(), Outcome::without_escape(query))
        })?;
        match &answer.route {
            Some(route) => {
                self.walk(route, answer.distance).map_err(|fault| format!("gave a route that {fault}"))?
            }
            None => {
                let needs_route = query.wants.route || query.is_at_any_angle();
                ensure(answer.distance.is_none() || !needs_route, || "gave no route".into())?;
            }
        }
        if query.wants.field {
            let shape = query.grid().shape();
            let field = answer
                .field()
                .filter(|field| field.shape() == shape)
                .ok_or("gave no field of the grid's shape")?;
            if let Some(cell) =
                shape.cells().find(|&cell| !self.accepts(field.distance(cell), (self.distance_to)(cell)))
            {
                let [found, exact] =
                    [field.distance(cell), Some((self.distance_to)(cell))].map(|it| self.describe(it));
                return Err(format!("reaches cell {cell} {found} and the reference {exact}"));
            }
        }
        if query.wants.flood && !query.wants.exit_distances {
            let flood = answer.flood().ok_or("gave no flood")?;
            let [least, most] = self.floods;
            let farthest = self.range(least.farthest, most.farthest);
            let is_within =
                (least.reached..=most.reached).contains(&flood.reached) && farthest.contains(&flood.farthest);
            ensure(is_within, || format!("says {flood:?} and the reference {most:?}"))?;
        }
        Ok(())
    }

    fn walk(&self, route: &Route, distance: Option<f64>) -> Result<(), String> {
        let query = self.query;
        ensure(query.starts().any(|start| start == route.start), || {
            format!("begins at {}, which is no start", route.start)
        })?;
        let cost = |(from, &step)| {
            cost_of_move(query.grid(), self.rules, from, step)
                .ok_or_else(|| format!("may not go {step} from {from}"))
        };
        let total = if query.is_at_any_angle() {
            route_length(query.grid(), self.rules, route)
        } else {
            route.cells().zip(route.moves()).map(cost).sum()
        }?;
        let end = route.cells().last().unwrap_or(route.start);
        ensure(end == route.exit && query.exits().any(|exit| exit == end), || {
            format!("ends at {end}, which is not its exit")
        })?;
        ensure(self.accepts(Some(total), self.escape), || "is not the shortest".into())?;
        // Only at any angle may the two differ and both be accepted.
        let adds_up = !query.is_at_any_angle() || distance.is_some_and(|cost| agree(cost, total));
        ensure(adds_up, || format!("has legs which add up to {total}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::answer::field::Distances;
    use crate::answer::stamps::{Stamps, Values};
    use crate::samples::fault_after;
    use crate::{Connectivity, Costs, Engine, Reader, Step};

    fn in_minutes_and_in_costs() -> [Query; 2] {
        let query = Reader::new(&b"1 2 4\nS#..\n...E\n"[..]).next().unwrap().unwrap().with_route();
        let query = query.with_nearest(&[0, 1].map(|row| Cell::new(0, row, 0).into())).unwrap();
        let costs = Costs::new().with_connectivity(Connectivity::Corners).without_corner_cutting();
        [query.clone(), query.with_costs(&costs).unwrap()]
    }

    #[test]
    fn wrong_distances_and_outcomes_are_caught() {
        for query in in_minutes_and_in_costs() {
            assert!(fault_after(&query, |it| it.distance = Some(3.0001)).contains("says \"Escaped"));
            assert!(fault_after(&query, |it| it.distance = None).contains("Trapped!"));
            let without_starts = query.clone().with_starts(Vec::<Cell>::new()).unwrap();
            let within_a_limit = query.with_limit(1.0).unwrap();
            let unfinished = |it: &mut Answer| *it = Reference::new().solve(&without_starts).unwrap();
            assert!(fault_after(&within_a_limit, unfinished).contains("trapped, not beyond-limit"));
        }
    }

    #[test]
    fn wrong_routes_are_caught() {
        for query in in_minutes_and_in_costs() {
            let with_steps = |offsets: &[[isize; 2]]| {
                let steps =
                    offsets.iter().map(|&[row, column]| Step::by([0, row, column]).unwrap()).collect();
                fault_after(&query, |it| it.route.as_mut().unwrap().steps = steps)
            };
            assert!(with_steps(&[[0, 1], [-1, 1], [1, 1]]).contains("may not go NE"));
            assert!(with_steps(&[[0, 1], [-1, 0]]).contains("may not go N"));
            assert!(with_steps(&[[0, 1], [0, 1], [-1, 0], [0, 1], [1, 0]]).contains("not the shortest"));
            assert!(with_steps(&[[0, 1]]).contains("not its exit"));
            assert!(
                fault_after(&query, |it| it.route.as_mut().unwrap().start = Cell::new(0, 1, 1))
                    .contains("no start")
            );
            assert!(fault_after(&query, |it| it.route = None).contains("no route"));
        }
    }

    #[test]
    fn wrong_fields_floods_and_labels_are_caught() {
        for query in in_minutes_and_in_costs() {
            let spoil_field = |answer: &mut Answer| match &mut answer.cells.as_mut().unwrap().field.0 {
                Distances::Minutes(Stamps { values: Values::Whole(stamps), .. }, _) => stamps[2] += 1,
                Distances::Costs(costs) => costs.slabs[0].as_mut().unwrap()[2] *= 1.0001,
                _ => unreachable!(),
            };
            assert!(fault_after(&query, spoil_field).contains("cell 0,0,2"));
            assert!(fault_after(&query, |it| it.cells = None).contains("no field"));
            assert!(fault_after(&query, |it| it.flood.as_mut().unwrap().reached += 1).contains("reached: 8"));
            let spoil_label =
                |it: &mut Answer| it.cells.as_mut().unwrap().nearest.as_mut().unwrap().values[3] = 1;
            assert!(fault_after(&query, spoil_label).contains("cell 0,0,3 the label 1"));
        }
    }
}
