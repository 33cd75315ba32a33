//! Each fault is really caused, and has to end in the right answer or an error.

use std::sync::mpsc;

use super::{NO_LIMIT, allow_diagonals, open_gpu};
use crate::gpu::runtime::tuning::Tuning;
use crate::samples::{self, assert_exact, rubble};
use crate::{Cpu, Device, Engine, EngineKind, Error, Fallback, Gpu, GpuError, Query, Reason, Solver};

/// Small grids that share a run, then a grid in partitions with a route, a field, and small ones again.
fn create_batch() -> Vec<Query> {
    let small = |sides: std::ops::Range<usize>| sides.map(rubble);
    small(2..9).chain([rubble(24).with_route(), rubble(10).with_field()]).chain(small(9..12)).collect()
}

/// Returns the engine that gave each answer, and why the CPU was used.
fn answer_with_fallback(gpu: Gpu, queries: &[Query]) -> (Vec<EngineKind>, Option<GpuError>) {
    let mut solver = Solver::new(Fallback::on(Device::Auto, Cpu::new(), Ok(gpu).into())).with_check(true);
    let engines = solver.solve_many(queries).unwrap().iter().map(|answer| answer.engine()).collect();
    (
        engines,
        solver
            .take_reason()
            .map(|reason| if let Reason::Gpu(error) = reason { error } else { panic!("{reason}") }),
    )
}

/// Injects a fault into each of the batch's submissions in turn: uploads, searches and fetches.
fn inject_into_each_submission(
    inject_fault: fn(&wgpu::Device, &mut wgpu::CommandEncoder),
    is_expected: fn(&GpuError) -> bool,
) {
    inject_into_submissions(&create_batch(), 8 << 10, inject_fault, is_expected);
    inject_into_submissions(
        &[allow_diagonals(rubble(12)).with_route().with_field()],
        16 << 10,
        inject_fault,
        is_expected,
    );
}

fn inject_into_submissions(
    queries: &[Query],
    max_buffer_bytes: usize,
    inject_fault: fn(&wgpu::Device, &mut wgpu::CommandEncoder),
    is_expected: fn(&GpuError) -> bool,
) {
    for sequence_number in 1.. {
        let mut gpu = open_gpu(max_buffer_bytes, |tuning| tuning);
        let (sender, injected) = mpsc::channel();
        gpu.device.queue.inject_fault = Some(Box::new(move |number, device, encoder| {
            if number == sequence_number {
                inject_fault(device, encoder);
                sender.send(()).unwrap();
            }
        }));
        let (engines, reason) = answer_with_fallback(gpu, queries);
        if injected.try_recv().is_err() {
            assert!(sequence_number > 4 && reason.is_none() && !engines.contains(&EngineKind::Cpu));
            return;
        }
        assert!(reason.as_ref().is_some_and(is_expected), "submission {sequence_number}: {reason:?}");
        assert!(engines.is_sorted_by_key(|&engine| engine == EngineKind::Cpu));
        assert_eq!(engines.last(), Some(&EngineKind::Cpu));
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_device_may_be_lost_at_any_submission() {
    inject_into_each_submission(|device, _| device.destroy(), |reason| matches!(reason, GpuError::Lost(_)));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn any_submission_may_silently_do_nothing() {
    inject_into_each_submission(
        |device, encoder| *encoder = device.create_command_encoder(&Default::default()),
        |reason| matches!(reason, GpuError::Unfinished(_)),
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn without_a_fallback_a_lost_device_keeps_earlier_answers_and_stays_an_error() {
    let mut gpu = open_gpu(16 << 10, |tuning| tuning);
    let queries = create_batch();
    gpu.device.queue.inject_fault = Some(Box::new(|number, device, _| {
        if number == 5 {
            device.destroy();
        }
    }));
    let results: Vec<_> = Solver::new(&mut gpu).answers(&queries).collect();
    let answered = results.iter().take_while(|result| result.is_ok()).count();
    assert!(answered > 0 && matches!(results[answered], Err(Error::Gpu(GpuError::Lost(_)))), "{results:?}");
    assert!(matches!(gpu.solve(&queries[0]), Err(Error::Gpu(GpuError::Lost(_)))));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_query_that_is_too_big_for_the_device_goes_to_the_cpu_alone() {
    let (engines, reason) = answer_with_fallback(open_gpu(1 << 10, |tuning| tuning), &[4, 40, 5].map(rubble));
    assert_eq!(engines, [EngineKind::Gpu, EngineKind::Cpu, EngineKind::Gpu]);
    assert!(matches!(reason, Some(GpuError::OutOfMemory(_))), "{reason:?}");
}

#[test]
#[ignore = "needs a GPU adapter"]
fn frontier_and_halo_queues_that_overflow_are_enlarged() {
    let shrink_queues = |tuning| Tuning { queue_ratio: 1 << 30, queue_headroom: 1, ..tuning };
    for max_buffer_bytes in [NO_LIMIT, 32 << 10] {
        let mut gpu = open_gpu(max_buffer_bytes, shrink_queues);
        assert_exact(&mut gpu, &[rubble(50).with_route(), rubble(20).with_field()]);
        assert!(gpu.device.observations.overflow_count > 0);
        assert_exact(&mut gpu, &samples::queries(5, 25, 24));
    }
    // The moves between all partitions share one halo queue, which is no longer than one frontier queue.
    let mut gpu = open_gpu(64 << 10, |tuning| Tuning { queue_headroom: 512, ..shrink_queues(tuning) });
    assert_exact(&mut gpu, &[rubble(90).with_field()]);
    assert!(gpu.device.observations.overflow_count > 0);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_run_that_is_out_of_memory_is_retried_after_freeing_the_previous_one() {
    let mut gpu = open_gpu(NO_LIMIT, |tuning| tuning);
    let solve_with_one_refusal = |gpu: &mut Gpu| {
        let mut is_first = true;
        gpu.device.buffers.refuses =
            Some(Box::new(move |label, _| label == "labels" && std::mem::take(&mut is_first)));
        gpu.solve(&rubble(20)).map(|answer| answer.minutes())
    };
    // With nothing to free, a retry could not help.
    assert!(matches!(solve_with_one_refusal(&mut gpu), Err(Error::Gpu(GpuError::OutOfMemory(_)))));
    gpu.solve(&rubble(5)).unwrap();
    assert_eq!(solve_with_one_refusal(&mut gpu).unwrap(), Some(57));
    assert!(!gpu.device.buffers.refuses.unwrap()("labels", 0));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_batch_that_exceeds_the_memory_is_split() {
    for query in [rubble(30), allow_diagonals(rubble(12))] {
        let mut gpu = open_gpu(NO_LIMIT, |tuning| tuning);
        gpu.device.buffers.refuses = Some(Box::new(|_, bytes| bytes > 200 << 10));
        let batch = vec![query.with_field(); 20];
        assert_exact(&mut gpu, &batch);
        assert!((2..10).contains(&gpu.search(&batch, &mut Default::default()).unwrap().len()));
    }
}
