//! Holds the searches for costs to the reference, and their work to its bounds.

use fearless_simd::Level;

use super::*;
use crate::samples::{self, SampleDice};
use crate::{Answer, Cell, Connectivity, Costs, Cpu, Grid, Method, Shape, Weights, check};

#[derive(Clone, Copy, Debug)]
enum SearchKind {
    Buckets,
    Sweeps,
}

fn thin_slabs(slabs: usize) -> SlabSplit {
    SlabSplit { thinnest: 2, ..SlabSplit::new(slabs, slabs > 1) }
}

fn solve_and_check(kind: SearchKind, query: &Query, split: SlabSplit) -> (Answer, Stats) {
    let rules = &query.costs.as_ref().unwrap().rules;
    let search = FullSearch { query, rules, split, progress: &Progress::default() };
    let mut stats = Stats::default();
    let result = match kind {
        SearchKind::Buckets => search.by_buckets(&mut stats),
        SearchKind::Sweeps => search.by_sweeps(&mut stats),
    };
    (samples::assert_result_is_exact(query, result.unwrap()), stats)
}

fn diagonal() -> Costs {
    Costs::new().with_connectivity(Connectivity::Corners)
}

fn from_the_corner(grid: &Grid, costs: &Costs) -> Query {
    Query::new(grid).with_costs(costs).unwrap().with_starts([Cell::new(0, 0, 0)]).unwrap()
}

#[test]
fn slabs_of_any_size_agree_with_the_reference_on_the_widest_and_the_narrowest_vectors() {
    for query in [samples::cost_queries(1, 300, 34), samples::image_queries(2, 150, 34)].concat() {
        for kind in [SearchKind::Buckets, SearchKind::Sweeps] {
            solve_and_check(kind, &query, thin_slabs(5));
            solve_and_check(kind, &query, SlabSplit { level: Level::baseline(), ..thin_slabs(1) });
        }
    }
}

#[test]
fn a_route_that_outgrows_whole_numbers_is_searched_again_in_floats() {
    // One corridor, which winds through every other row.
    let is_open =
        |cell: Cell| cell.row.is_multiple_of(2) || cell.column == if cell.row % 4 == 1 { 199 } else { 0 };
    let grid = Grid::from_fn(Shape::new(1, 199, 200).unwrap(), is_open).unwrap();
    let costs = diagonal();
    let from_the_corner = from_the_corner(&grid, &costs);
    let scale =
        stored::whole_scale(&from_the_corner, &from_the_corner.costs.as_ref().unwrap().rules).unwrap();
    for query in
        [from_the_corner.clone().with_field(), from_the_corner.with_exits([Cell::new(0, 198, 0)]).unwrap()]
    {
        for kind in [SearchKind::Buckets, SearchKind::Sweeps] {
            let (answer, _) = solve_and_check(kind, &query, thin_slabs(4));
            let farthest = answer.distance().unwrap_or_else(|| answer.flood().unwrap().farthest);
            assert!(farthest * scale > f64::from(i32::MAX));
        }
    }
}

/// Weights that span many powers of ten, in one of the patterns that make searches correct themselves.
fn hostile_weights(shape: Shape, pattern: usize, dice: &mut SampleDice) -> Weights {
    let [_, _, columns] = shape.sides();
    let powers = dice.pick(&[3.0, 6.0, 12.0]);
    let weight = |Cell { level, row, column }: Cell| {
        let chance = dice.below(1000) as f32 / 1000.0;
        let wave = |along: usize, length: f32| (along as f32 / length).sin();
        let is_corridor =
            level % 2 == 0 && (row % 2 == 0 || column == if row % 4 == 1 { columns - 1 } else { 0 });
        match pattern {
            0 => f32::from(!is_corridor),
            1 => (1.0 + chance) * 10_f32.powf(if chance < 0.6 { 0.0 } else { powers }),
            2 => (1.0 + chance) * 10_f32.powf(powers * (1.0 - column as f32 / columns as f32)),
            3 => 10_f32.powf(powers / 6.0 * (wave(level + row, 5.0) + wave(row, 3.0) + wave(column, 4.0))),
            4 => 10_f32.powf(powers * chance) * f32::from(chance > 0.3),
            _ => 10_f32.powf(if is_corridor { -powers } else { chance }),
        }
    };
    Weights::from_fn(shape, weight).unwrap()
}

#[test]
fn no_weights_make_a_search_exceed_its_bound_of_work() {
    let mut dice = SampleDice::new(1);
    for case in 0..36 {
        let [levels, rows, columns] = dice.pick(&[[1, 150, 150], [28, 28, 28], [5, 60, 70]]);
        let shape = Shape::new(levels, rows, columns).unwrap();
        let exit = Cell::new(levels - 1, rows - 1, columns - 1);
        let rock = dice.pick(&[0, 0, 30, 60]);
        let grid =
            Grid::from_fn(shape, |cell| dice.below(100) >= rock || cell.row == 0 || cell == exit).unwrap();
        let costs = Costs::new().with_connectivity(dice.pick(&[Connectivity::Faces, Connectivity::Corners]));
        let query = from_the_corner(&grid, &costs.with_weights(&hostile_weights(shape, case % 6, &mut dice)));
        let field = query.clone().with_field();
        let split = thin_slabs(dice.pick(&[1, 4]));

        let (answer, stats) = solve_and_check(SearchKind::Buckets, &field, split);
        let reached = answer.flood().unwrap().reached;
        assert_eq!(stats.cells_touched, reached, "case {case}: each cell moves once");
        assert!(stats.wavefronts <= 4 * reached, "case {case}: {stats:?}");

        let most_work = 2 * sweeps::MOST_REPEATS * shape.cell_count();
        let (_, stats) = solve_and_check(SearchKind::Sweeps, &field, split);
        assert!(stats.cells_touched <= most_work, "case {case}: {stats:?}");

        let to_the_exit = query.with_exits([exit]).unwrap().with_method(Method::Guided).with_route();
        let mut cpu = crate::Solver::new(Cpu::new());
        check(&to_the_exit, &cpu.solve(&to_the_exit).unwrap()).unwrap();
        assert!(cpu.stats().cells_touched <= most_work, "case {case}: {:?}", cpu.stats());
    }
}
