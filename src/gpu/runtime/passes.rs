//! Passes over a whole buffer. A long one is split into submissions that each stay within their time budget.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::{BindGroup, Buffer};

use super::device::Device;
use super::pipeline_cache::Kernel;
use super::work_budget::WorkBudget;
use super::{Result, shared_struct};

shared_struct! { ItemRange { first_job, begin, end } }

/// The most loop iterations for one item, in any pass.
const ITERATIONS_PER_ITEM: u32 = 240;
/// A clear counts this many bytes as an item.
const CLEAR_ITEM_BYTES: usize = 256;
/// Along each axis of a dispatch.
pub(crate) const MAX_WORKGROUPS_PER_AXIS: u32 = u16::MAX as u32;

/// Records `kernel` over the items of some jobs, of which job `j` has `item_counts[j]`.
pub(crate) fn record_pass<P: Pod>(
    device: &mut Device,
    kernel: Kernel,
    bind_group: &BindGroup,
    item_counts: &[u32],
    to_params: impl Fn(ItemRange) -> P,
) -> Result<()> {
    record_in_parts(device, Some(kernel), item_counts, |device, range, job_count| {
        let workgroup_counts =
            device.count_workgroups(kernel, job_count, [range.end - range.begin; 2], ITERATIONS_PER_ITEM);
        device.record_dispatch(kernel, bind_group, to_params(range), workgroup_counts)
    })
}

pub(crate) fn record_clear(device: &mut Device, buffer: &Buffer, bytes: Range<usize>) -> Result<()> {
    record_in_parts(device, None, &[bytes.len().div_ceil(CLEAR_ITEM_BYTES) as u32], |device, range, _| {
        let get_offset = |item: u32| bytes.end.min(bytes.start + item as usize * CLEAR_ITEM_BYTES);
        device.record_clear(buffer, get_offset(range.begin)..get_offset(range.end));
        Ok(())
    })
}

/// Calls `record` with each part and its job count. A part is as large as the time of earlier ones allows.
fn record_in_parts(
    device: &mut Device,
    kernel: Option<Kernel>,
    item_counts: &[u32],
    mut record: impl FnMut(&mut Device, ItemRange, u32) -> Result<()>,
) -> Result<()> {
    let initial_budget = WorkBudget::new(device.tuning.initial_pass_items);
    let mut budget = device.pass_budgets.get(&kernel).copied().unwrap_or(initial_budget);
    let max_items = MAX_WORKGROUPS_PER_AXIS.saturating_mul(device.max_loop_iterations / ITERATIONS_PER_ITEM);
    let mut in_flight = None;
    let (mut job, mut begin) = (0, 0_u32);
    while job < item_counts.len() || in_flight.is_some() {
        let mut submitted = None;
        if let rest @ [_, ..] = &item_counts[job..] {
            // Whole jobs go together. Each has as many workgroups as the largest.
            let limit = budget.get_limit().min(max_items);
            let mut total = 0;
            let fits = |&&count: &&u32| {
                total += u64::from(count);
                begin == 0 && total <= limit.into()
            };
            let jobs =
                &rest[..rest.iter().take(MAX_WORKGROUPS_PER_AXIS as usize).take_while(fits).count().max(1)];
            let end = jobs.iter().copied().fold(0, u32::max).min(begin.saturating_add(limit));
            let work: u32 = jobs.iter().map(|&count| count.min(end) - begin).sum();
            let load = f64::from(work) / f64::from(limit);
            if device.queue.recorded_load + load > 1.0 {
                device.flush_commands()?;
            }
            if work > 0 {
                record(device, ItemRange { first_job: job as u32, begin, end }, jobs.len() as u32)?;
            }
            device.queue.recorded_load += load;
            // A small part would be timed imprecisely, so it stays recorded for the next submission.
            if load > 0.5 {
                submitted = Some((device.submit_commands(&[])?, work));
            }
            (job, begin) = if end < jobs[0] { (job, end) } else { (job + jobs.len(), 0) };
        }
        if let Some((previous, work)) = std::mem::replace(&mut in_flight, submitted) {
            let ((), elapsed) = device.wait_for_submission(previous, |_| Ok(()))?;
            budget.update_limit(work.into(), elapsed, device.tuning.get_target_time());
        }
    }
    device.pass_budgets.insert(kernel, budget);
    Ok(())
}
