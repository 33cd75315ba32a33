//! Runs certificates: plain kernels that verify what a search has left on the device, against the uploaded grid.
//! `shaders/certificates/` has the arguments. A failed certificate is a fault of the GPU.

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::runtime::device::Device;
use super::runtime::pipeline_cache::Kernel;
use super::runtime::transfer::{self, Download};
use super::runtime::tuning::Tuning;
use super::runtime::{Result, WORD_BYTES, create_fault, passes, shader, shared_struct};
use crate::memory;

shader!(GATHER, "gather", verify([]), certificates: verifier gather);

shared_struct! { VerificationResult {
    checked_count, has_violation, root_count, reached_count, max_distance, padding: [u32; 3],
} }
shared_struct! { GatherJob { item_count, element_bits } }

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Task<J> {
    job: J,
    result: VerificationResult,
}

/// What a certificate has counted for one search.
#[derive(Clone, Copy, Default)]
pub(super) struct ReachStats {
    pub root_count: u64,
    pub reached_count: u64,
    /// The bits of the greatest distance.
    pub max_distance: u32,
}

impl ReachStats {
    pub fn from_partitions(results: &[VerificationResult]) -> Self {
        results.iter().fold(Self::default(), |total, result| Self {
            root_count: total.root_count + u64::from(result.root_count),
            reached_count: total.reached_count + u64::from(result.reached_count),
            max_distance: total.max_distance.max(result.max_distance),
        })
    }
}

/// Fails with `violation` unless a part of a certificate holds.
pub(super) fn ensure(condition: bool, violation: impl std::fmt::Display) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(create_fault(format!("its answer failed the certificate: {violation}")))
    }
}

pub(super) fn get_gather_kernel(tuning: &Tuning) -> Kernel {
    GATHER.specialize(tuning.pass_workgroup_size, &[])
}

/// The tasks of one pass, and the host's memory for their readback.
struct Check {
    buffer: Buffer,
    bytes: Vec<u8>,
    item_counts: Vec<u32>,
}

/// Records all passes of a certificate, and reads their results back together.
#[derive(Default)]
pub(super) struct Verifier {
    checks: Vec<Check>,
    /// The passes that gather, each with the buffer of its results.
    gathers: Vec<(Check, Buffer)>,
}

impl Check {
    fn record<J: Pod>(
        device: &mut Device,
        kernel: Kernel,
        buffers: &[&Buffer],
        jobs: &[J],
        item_counts: Vec<u32>,
    ) -> Result<Self> {
        let tasks: Vec<_> =
            jobs.iter().map(|&job| Task { job, result: VerificationResult::default() }).collect();
        let buffer = transfer::upload_scratch(device, "certificate tasks", &tasks)?;
        let bind_group = device.create_bind_group(kernel, &[&[&buffer], buffers].concat())?;
        passes::record_pass(device, kernel, &bind_group, &item_counts, |range| range)?;
        Ok(Self { buffer, bytes: vec![0; size_of_val(&tasks[..])], item_counts })
    }

    fn validate_results(&self) -> impl Iterator<Item = Result<VerificationResult>> {
        let tasks = self.bytes.chunks(self.bytes.len() / self.item_counts.len());
        tasks.zip(&self.item_counts).map(|(task, &item_count)| {
            let result: VerificationResult =
                bytemuck::pod_read_unaligned(&task[task.len() - size_of::<VerificationResult>()..]);
            let checked_count = result.checked_count;
            ensure(
                checked_count == item_count,
                format_args!("verifier checked {checked_count} of {item_count} items"),
            )?;
            ensure(result.has_violation == 0, "a cell's distance is inconsistent with its neighbours'")?;
            Ok(result)
        })
    }
}

impl Verifier {
    /// Records a check of every item of `jobs`. `buffers` are the kernel's bindings after the first.
    pub fn record_check<J: Pod>(
        &mut self,
        device: &mut Device,
        kernel: Kernel,
        buffers: &[&Buffer],
        jobs: &[J],
        count_items: impl Fn(&J) -> u32,
    ) -> Result<()> {
        self.checks.push(Check::record(
            device,
            kernel,
            buffers,
            jobs,
            jobs.iter().map(count_items).collect(),
        )?);
        Ok(())
    }

    /// Records a read of the elements of `values` at `indices`. An element has `element_words`, a power of two.
    pub fn record_gather(
        &mut self,
        device: &mut Device,
        values: &Buffer,
        indices: &[u32],
        element_words: usize,
    ) -> Result<()> {
        let kernel = get_gather_kernel(&device.tuning);
        for indices in
            indices.chunks(device.buffers.max_buffer_bytes.min(1 << 30) / (element_words * WORD_BYTES))
        {
            let item_count = indices.len() * element_words;
            let indices = transfer::upload_scratch(device, "gather indices", indices)?;
            let results = device.buffers.acquire_scratch("gather results", item_count * WORD_BYTES)?;
            let job = GatherJob { item_count: item_count as u32, element_bits: element_words.ilog2() };
            let check =
                Check::record(device, kernel, &[&indices, values, &results], &[job], vec![job.item_count])?;
            self.gathers.push((check, results));
        }
        Ok(())
    }

    /// Fails unless every check holds. Returns the result of each job and the gathered words, in the order recorded.
    pub fn run_checks(mut self, device: &mut Device) -> Result<(Vec<VerificationResult>, Vec<u32>)> {
        let mut gathered =
            memory::filled(self.gathers.iter().map(|(check, _)| check.item_counts[0] as usize).sum(), 0)?;
        let mut rest = &mut gathered[..];
        let mut downloads = Vec::new();
        for (check, results) in &mut self.gathers {
            downloads.push(Download::new(
                results,
                0,
                rest.split_off_mut(..check.item_counts[0] as usize).unwrap_or_default(),
            ));
            downloads.push(Download::new(&check.buffer, 0, &mut check.bytes));
        }
        downloads
            .extend(self.checks.iter_mut().map(|check| Download::new(&check.buffer, 0, &mut check.bytes)));
        transfer::download_bytes(device, downloads)?;
        self.gathers
            .iter()
            .flat_map(|(check, _)| check.validate_results())
            .try_for_each(|result| result.map(drop))?;
        Ok((self.checks.iter().flat_map(Check::validate_results).collect::<Result<_, _>>()?, gathered))
    }
}
