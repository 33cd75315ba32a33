//! The test that users run on their adapters must reach every kernel variant, and must be able to fail.

use std::time::Duration;

use super::certificates::{DETOUR, OVERESTIMATE, THROUGH_ROCK, UNDERESTIMATE};
use super::{Edit, NO_LIMIT, open_faulty_gpu};
use crate::gpu::self_test::cases::{CASES, TestCase};
use crate::{Algorithm, Error};

/// Returns the name of the first of `cases` that fails with `edits`, and its message.
fn find_failure(cases: &[TestCase], edits: &[Edit]) -> (&'static str, String) {
    let fault = open_faulty_gpu(NO_LIMIT, edits).run_cases(cases, 7, Duration::ZERO).fault.unwrap();
    let Error::Disagreement(message) = fault.error else { panic!("{edits:?}: {fault:?}") };
    assert_eq!(fault.seed, 7);
    (fault.case, message)
}

#[test]
#[ignore = "needs a GPU adapter"]
fn one_pass_runs_every_kernel_variant_and_overflows_the_queues() {
    let mut gpu = open_faulty_gpu(NO_LIMIT, &[]);
    let report = gpu.run_cases(&CASES, 1, Duration::ZERO);
    assert!(report.fault.is_none() && report.right_answers.iter().all(|&(_, count)| count > 0), "{report:?}");
    assert!(gpu.device.observations.overflow_count > 1);
    assert!(find_failure(&CASES[..1], &[]).1.contains("no test case ran the kernel"));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_fault_in_any_label_byte_of_either_kernel_fails_it() {
    let cases = &CASES[CASES.iter().position(|case| case.source_depths.len() > 1).unwrap()..];
    for (edit, case) in [
        (["label >> 8u);", "label >> 9u);"], "many workgroups"),
        (["label >> 16u);", "label >> 17u);"], "many workgroups"),
        (["label >> 24u);", "label >> 25u);"], "many workgroups"),
        (["(label >> 16u) & 255u;", "(label >> 17u) & 255u;"], "one workgroup"),
        (["bits = label >> 24u;", "bits = label >> 25u;"], "one workgroup"),
    ] {
        let (name, message) = find_failure(cases, &[edit]);
        assert!(name.contains(case) && message.contains("certificate"), "{edit:?}: {name}: {message}");
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_kernel_that_lengthens_or_shortens_an_escape_fails_it() {
    let (bfs, costs) = CASES.split_at(CASES.partition_point(|case| case.algorithm == Algorithm::Wavefronts));
    for (cases, edit) in [(bfs, DETOUR), (bfs, THROUGH_ROCK), (costs, OVERESTIMATE), (costs, UNDERESTIMATE)] {
        assert!(find_failure(cases, &[edit]).1.contains("certificate"), "{edit:?}");
    }
    // The certificate shares this fault, so only the reference can find it.
    let (name, message) = find_failure(costs, &[["if IMAGE_PARTS > 1u {", "if false {"]]);
    assert!(name.contains("every variant") && !message.contains("kernel"), "{name}: {message}");
}
