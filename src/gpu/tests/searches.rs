//! Paths that small grids reach only with small limits or another tuning.

use super::{NO_LIMIT, open_gpu};
use crate::gpu::runtime::tuning::Tuning;
use crate::gpu::wavefronts::kernels::{MULTI_WORKGROUP, RECEIVE, SINGLE_WORKGROUP};
use crate::samples::{self, assert_exact, rubble};
use crate::{Cell, Face, Grid, Query, Shape};

#[test]
#[ignore = "needs a GPU adapter"]
fn the_tuning_for_hardware_is_exact() {
    let mut queries = samples::queries(1, 30, 24);
    queries.extend([rubble(90).with_route(), rubble(70).with_field()]);
    let mut gpu = open_gpu(NO_LIMIT, |_| Tuning::HARDWARE);
    assert_exact(&mut gpu, &queries);
    assert!([&SINGLE_WORKGROUP, &MULTI_WORKGROUP].into_iter().all(|shader| gpu.count_dispatches(shader) > 0));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_kernels_alternate_at_any_frontier_size() {
    for single_workgroup_words in [1, 3, 24] {
        let mut gpu = open_gpu(NO_LIMIT, |tuning| Tuning {
            single_workgroup_words,
            min_steps: 1,
            max_depths: 2,
            ..tuning
        });
        assert_exact(&mut gpu, &[rubble(40).with_route()]);
        assert!(
            [&SINGLE_WORKGROUP, &MULTI_WORKGROUP].into_iter().all(|shader| gpu.count_dispatches(shader) > 0)
        );
        assert_exact(&mut gpu, &samples::queries(single_workgroup_words.into(), 40, 24));
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn grids_that_outgrow_a_binding_are_searched_in_partitions() {
    let mut gpu = open_gpu(32 << 10, |tuning| tuning);
    let big = rubble(60);
    // One level, so that partitions part rows.
    let flat =
        Grid::from_fn(Shape::new(1, 150, 300).unwrap(), |cell| cell.column % 100 != 50 || cell.row == 149);
    let across = Query::new(&flat.unwrap()).with_starts([Cell::new(0, 0, 0)]).unwrap();
    let upward = big.clone().with_starts([Face::Bottom]).unwrap().with_exits([Face::Top]).unwrap();
    for query in
        [big.with_route(), upward.with_route(), across.with_exits([Face::East]).unwrap().with_route()]
    {
        assert_exact(&mut gpu, &[query]);
    }
    assert_exact(&mut gpu, &samples::queries(4, 60, 36));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_partition_may_be_smaller_than_a_level_or_a_row() {
    let mut gpu = open_gpu(4 << 10, |tuning| tuning);
    let mut rng = samples::SampleDice::new(1);
    for [levels, rows, columns] in [[9, 22, 30], [9, 6, 150], [1, 9, 200], [6, 2, 200], [2, 2, 900]] {
        let grid = Grid::from_fn(Shape::new(levels, rows, columns).unwrap(), |cell| {
            cell.row == 0 || rng.below(9) > 0
        });
        let query = Query::new(&grid.unwrap()).with_starts([Cell::new(0, 0, 0)]).unwrap();
        assert_exact(&mut gpu, &[query.with_exits([Face::East]).unwrap().with_route().with_field()]);
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_corridor_along_a_partition_border_is_exact() {
    let mut gpu = open_gpu(31 << 10, |tuning| tuning);
    // The corridor changes between levels 3 and 4, which lie in different partitions, at every other cell.
    let is_open =
        |cell: Cell| cell.row == 0 && matches!((cell.level, cell.column % 4), (3, 0 | 1 | 3) | (4, 1..=3));
    let grid = Grid::from_fn(Shape::new(7, 3, 1020).unwrap(), is_open).unwrap();
    let query = Query::new(&grid).with_starts([Face::West]).unwrap().with_exits([Face::East]).unwrap();
    assert_exact(&mut gpu, &[query.clone().with_route(), query.with_flood()]);
    assert!(gpu.count_dispatches(&RECEIVE) > 1000 && gpu.count_dispatches(&SINGLE_WORKGROUP) > 0);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn partitions_that_the_frontier_cannot_reach_get_no_dispatch() {
    let shaft = Grid::from_fn(Shape::new(2000, 15, 15).unwrap(), |_| true).unwrap();
    let mut gpu = open_gpu(32 << 10, |tuning| Tuning { single_workgroup_words: 0, max_depths: 64, ..tuning });
    let stats = assert_exact(&mut gpu, &[Query::new(&shaft).with_starts([Face::Top]).unwrap().with_flood()]);
    // There are 32 partitions, and each that is dispatched takes two kernels per depth.
    assert!(stats.dispatches < 24 * stats.wavefronts, "{:?}", stats);
}
