//! The runtime's contracts: overlap, transfers, preparation, tuning and profiles.

use super::{NO_LIMIT, allow_diagonals, open_gpu};
use crate::gpu::runtime::transfer::{self, Download};
use crate::gpu::runtime::tuning::Tuning;
use crate::gpu::{list_all_kernels, list_usual_kernels};
use crate::samples::{assert_exact, rubble};
use crate::{Cell, Engine, Face, Grid, Query, Shape};

#[test]
#[ignore = "needs a GPU adapter"]
fn a_long_search_keeps_two_submissions_in_flight() {
    let mut gpu = open_gpu(NO_LIMIT, |tuning| Tuning { single_workgroup_words: 0, max_depths: 16, ..tuning });
    let corridor = Grid::from_fn(Shape::new(1, 1, 1600).unwrap(), |_| true).unwrap();
    gpu.solve(&Query::new(&corridor).with_starts([Face::West]).unwrap().with_flood()).unwrap();
    assert!(gpu.device.queue.overlapped_count >= 98, "{}", gpu.device.queue.overlapped_count);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn data_of_many_chunks_arrives_whole() {
    // A chunk is then below 32 KiB, and the grid takes two buffers.
    let mut gpu = open_gpu(63 << 10, |tuning| Tuning { copy_kib: 3, ..tuning });
    assert_exact(&mut gpu, &[rubble(70).with_field()]);
    let sent: Vec<u8> = (0..63 << 10).map(|index: u32| (index % 251) as u8).collect();
    let buffer = transfer::upload_scratch(&mut gpu.device, "data", &sent).unwrap();
    let mut received = vec![0_u8; sent.len()];
    let (head, tail) = received.split_at_mut(1000);
    let downloads = vec![Download::new(&buffer, 1000, tail), Download::new(&buffer, 0, head)];
    transfer::download_bytes(&mut gpu.device, downloads).unwrap();
    assert!(sent == received);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn prepare_compiles_the_kernels_that_are_then_used() {
    for queries in [vec![rubble(4), rubble(100)], vec![allow_diagonals(rubble(12)).with_field()]] {
        let mut gpu = open_gpu(NO_LIMIT, |tuning| tuning);
        while gpu.prepare(&queries[0]).unwrap() {}
        let [all, usual] =
            [list_all_kernels(&gpu.device.tuning), list_usual_kernels(&gpu.device.tuning, &queries[0])];
        assert!(usual.iter().all(|&kernel| gpu.device.pipelines.is_compiled(kernel)));
        queries.iter().for_each(|query| drop(gpu.solve(query).unwrap()));
        for kernel in all {
            assert_eq!(gpu.device.pipelines.is_dispatched(kernel), usual.contains(&kernel), "{kernel:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn no_tuning_changes_an_answer() {
    let mut gpu = open_gpu(NO_LIMIT, |tuning| tuning);
    let other_source =
        |query: &Query| query.clone().with_starts([Cell::new(11, 11, 11)]).unwrap().with_field();
    let queries = [rubble(12).with_route(), allow_diagonals(rubble(12)).with_route()]
        .map(|it| [other_source(&it), it])
        .concat();
    for name in Tuning::NAMES {
        let range = { Tuning::HARDWARE }.find_field(name).unwrap().1;
        let max = if name.ends_with("workgroup_size") { 100 } else { *range.end() };
        for value in [*range.start(), max] {
            gpu.set_tuning(&[(name.to_string(), value)]).unwrap();
            assert_exact(&mut gpu, &queries);
        }
        assert!(gpu.set_tuning(&[(name.to_string(), range.end() + 1)]).is_err());
    }
}
