use crate::cpu::Thresholds;
use crate::pool::Pool;
use crate::samples::{self, SampleDice};
use crate::{Connectivity, Costs, Cpu, Engine, Query};

fn at_any_angle(query: Query, spacing: [f64; 3]) -> Query {
    query
        .with_costs(&Costs::new().with_connectivity(Connectivity::Any).with_spacing(spacing).unwrap())
        .unwrap()
}

#[test]
fn every_kind_of_query_has_clear_legs_that_are_no_longer_than_the_26_moves() {
    let mut dice = SampleDice::new(1);
    let spacings = [[1.0; 3], [1.0; 3], [4.0, 0.4, 0.4], [0.3, 0.1, 0.2], [1e-6, 1.0, 1e6]];
    let with_rules = |query: Query| at_any_angle(query, dice.pick(&spacings));
    let queries: Vec<Query> = samples::queries(1, 600, 24).into_iter().map(with_rules).collect();
    samples::assert_exact(&mut Cpu::new(), &queries);
}

#[test]
fn a_field_has_the_same_legs_on_any_number_of_threads() {
    let query = at_any_angle(samples::rubble(40), [2.0, 1.0, 1.0]).with_field();
    let legs = |threads: usize| {
        let thresholds = Thresholds { big_grid: 0, cells_in_part: 1, ..Thresholds::DEFAULT };
        let answer = Cpu { thresholds, pool: Pool::of_exactly(threads), ..Cpu::new() }.solve(&query).unwrap();
        let legs = answer.field().unwrap().anchors().unwrap();
        let reached = query.grid().shape().cells().filter(|&cell| legs.cost(cell).is_finite());
        reached.map(|cell| (legs.cost(cell), legs.anchor(cell))).collect::<Vec<_>>()
    };
    assert!(legs(1).len() > 50_000 && legs(1) == legs(2) && legs(1) == legs(7));
}
