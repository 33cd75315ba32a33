//! The kernels for costs, under limits, tunings and faults.

use super::{NO_LIMIT, allow_diagonals, open_gpu};
use crate::gpu::costs::kernels::RECEIVE;
use crate::gpu::runtime::tuning::Tuning;
use crate::memory::ZeroedVec;
use crate::samples::{self, assert_exact, rubble};
use crate::{Costs, Engine, Error, Face, GpuError, Image, Query, Shape, Weights};

#[test]
#[ignore = "needs a GPU adapter"]
fn costs_are_exact_in_one_partition_and_in_many() {
    assert_exact(&mut open_gpu(NO_LIMIT, |_| Tuning::HARDWARE), &samples::cost_queries(1, 30, 16));
    let mut in_partitions = open_gpu(24 << 10, |tuning| tuning);
    assert_exact(&mut in_partitions, &samples::image_queries(3, 60, 18));
    assert_exact(&mut in_partitions, &samples::cost_queries(2, 120, 18));
    let stats = assert_exact(&mut in_partitions, &[allow_diagonals(rubble(18)).with_field()]);
    assert!(in_partitions.count_dispatches(&RECEIVE) > 0 && stats.dispatches > 4 * stats.wavefronts);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn queues_of_costs_that_overflow_are_enlarged() {
    let mut gpu = open_gpu(64 << 10, |tuning| Tuning { queue_ratio: 1 << 30, queue_headroom: 2, ..tuning });
    assert_exact(&mut gpu, &[allow_diagonals(rubble(22)).with_field().with_route()]);
    assert!(gpu.device.observations.overflow_count > 0);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn between_cells_of_weight_0_the_last_digits_of_an_image_are_exact_or_a_limit() {
    let shape = Shape::new(1, 1, 4).unwrap();
    let free = Costs::new().with_weights(&Weights::from_fn(shape, |_| 0.0).unwrap());
    let solve = |gap: f64| {
        let mut values = ZeroedVec::zeroed(4).unwrap();
        values.copy_from_slice(&[0.0, 1.0, 1.0 + gap, 2.0]);
        let image = Image::from_wide_values(shape, values, false, None).unwrap();
        let query =
            Query::new(image.grid()).with_costs(&free.clone().with_image(&image, 1.0).unwrap()).unwrap();
        open_gpu(NO_LIMIT, |tuning| tuning).solve(&query.with_starts([Face::West]).unwrap().with_flood())
    };
    assert_eq!(solve(1e-9).unwrap().flood().unwrap().farthest, 2.0);
    assert!(matches!(solve(1e-14), Err(Error::Gpu(GpuError::Limit(_)))));
}
