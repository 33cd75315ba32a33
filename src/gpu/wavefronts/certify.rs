//! The host's part of the BFS certificate. `shaders/certificates/depths.wgsl` has the argument.

use super::Wavefronts;
use super::kernels::CertificateJob;
use super::labels::{self, PLANE_BYTES, PLANES};
use super::word::WordPatch;
use crate::gpu::certificate::{ReachStats, Verifier, ensure};
use crate::gpu::control::PartitionRecord;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::{Result, passes};
use crate::grid::brick::count_cells;
use crate::{Cell, Flood, memory};

/// What is proven of one query.
pub(crate) struct Proof {
    /// The depth of a nearest target, and that target.
    pub escape: Option<(u64, Cell)>,
    /// The cells as far as the search went.
    pub flood: Flood,
    /// The targets that it has reached, if the query asks for their distances.
    pub target_depths: Vec<(Cell, f64)>,
}

/// Some reached targets of one query, word by word with their labels.
type Targets = Vec<(u32, WordPatch)>;

/// Returns the `end_depth` that `search` claims, to which the certificate then holds it.
fn get_claimed_end(run: &Wavefronts, search: usize) -> u32 {
    run.control.get_search(search).search.end_depth.min(run.plan.get_end_depth(&run.queries[search]))
}

pub(super) fn prove_depths(run: &Wavefronts, device: &mut Device) -> Result<Vec<Proof>> {
    #[cfg(test)]
    device.observations.claimed_distance.replace(f64::from(get_claimed_end(run, 0)) - 1.0);
    let layout = run.plan.layout;
    let mut verifier = Verifier::default();
    for (buffer_set, buffers) in run.buffer_sets.iter().enumerate() {
        if layout.is_partitioned() {
            fill_halo(run, device, buffer_set)?;
        }
        let jobs: Vec<_> =
            layout.get_bound_partitions(buffer_set).map(|partition| create_job(run, partition)).collect();
        let bindings: Vec<_> = std::iter::once(&buffers.grid).chain(&buffers.labels).collect();
        verifier.record_check(device, run.get_kernels(device).certificate, &bindings, &jobs, |job| {
            job.item_count
        })?;
        let endpoints = run.plan.get_endpoints(buffer_set).iter();
        let words: Vec<u32> =
            endpoints.map(|it| run.plan.geometries[it.get_partition()].first_label_word + it.word).collect();
        for labels in &buffers.labels[..run.label_bytes] {
            verifier.record_gather(device, labels, &words, PLANES)?;
        }
    }
    let (results, planes) = verifier.run_checks(device)?;

    let prove_search = |(search, targets): (usize, Targets)| {
        let nearest = targets.iter().copied().min_by_key(|&(label, _)| label);
        let query = &run.queries[search];
        let stats = ReachStats::from_partitions(&results[layout.get_search_partitions(search)]);
        let end_depth = get_claimed_end(run, search);
        ensure(stats.root_count == count_cells(query.start_set()?.patches()), "a cell has no predecessor")?;
        ensure(stats.max_distance < end_depth, "a cell lies beyond the last depth")?;
        match nearest.filter(|_| !query.wants.flood) {
            Some((label, _)) => ensure(label == end_depth, "the search went past a target"),
            None => ensure(end_depth == run.plan.get_end_depth(query), "the search stopped before a target"),
        }?;
        let max_depth = stats.max_distance.saturating_sub(run.plan.source_depth);
        device.stats.wavefronts += u64::from(max_depth);
        device.stats.cells_touched += stats.reached_count;
        let to_escape = |(label, target): (u32, WordPatch)| {
            (u64::from(label - 1 - run.plan.source_depth), target.get_first_cell(query.grid().layout()))
        };
        let targets = targets.into_iter().take_while(|_| query.wants.exit_distances).map(to_escape);
        Ok(Proof {
            escape: nearest.map(to_escape),
            target_depths: targets.map(|(depth, target)| (target, depth as f64)).collect(),
            flood: Flood { reached: stats.reached_count, farthest: max_depth.into() },
        })
    };
    check_endpoints(run, planes.as_chunks().0)?.into_iter().enumerate().map(prove_search).collect()
}

fn create_job(run: &Wavefronts, partition: usize) -> CertificateJob {
    let search = run.plan.layout.get_search(partition);
    let end_depth = get_claimed_end(run, search);
    let max_label = labels::get_pause_depth(run.label_bytes);
    let last_label = if end_depth <= max_label { end_depth } else { 0 };
    // All partitions of a search get the same bound, so that it also holds for the labels in their halos.
    let label_bits = u32::BITS - last_label.max(run.control.get_search(search).get_depth()).leading_zeros();
    CertificateJob {
        item_count: run.plan.geometries[partition].word_count,
        labels: run.plan.get_label_layout(partition),
        first_grid_word: run.plan.geometries[partition].first_grid_word,
        last_label,
        plane_count: label_bits.next_multiple_of(4).max(PLANES as u32),
    }
}

/// Copies the labels of the words around `partition` into its halo. No kernel takes part in that.
fn fill_halo(run: &Wavefronts, device: &mut Device, partition: usize) -> Result<()> {
    let halo = run.plan.halos[0];
    let get_words = |partition: usize| {
        let first = partition << run.plan.partition_bits;
        first..first + run.plan.sizes[partition].word_count
    };
    let to_bytes = |first: usize, word_count: usize| first * PLANE_BYTES..(first + word_count) * PLANE_BYTES;
    for (byte, target) in run.buffer_sets[partition].labels[..run.label_bytes].iter().enumerate() {
        passes::record_clear(device, target, to_bytes(0, halo.words))?;
        passes::record_clear(device, target, to_bytes(halo.words + get_words(partition).len(), halo.words))?;
        for (window, window_offset) in halo.list_windows(get_words(partition)) {
            for (source, words) in run.buffer_sets.iter().zip((0..).map(get_words)) {
                let overlap = window.start.max(words.start as isize)..window.end.min(words.end as isize);
                if !overlap.is_empty() {
                    let bytes = to_bytes(halo.words + overlap.start as usize - words.start, overlap.len());
                    let offset = (window_offset + overlap.start.abs_diff(window.start)) * PLANE_BYTES;
                    device.queue.record_copy(&source.labels[byte], bytes, target, offset);
                }
            }
        }
    }
    Ok(())
}

/// Ensures that the sources have their depth, and returns each query's nearest targets in each word, or all targets if
/// it asks for their distances. `gathered` is ordered by buffer set, label byte and endpoint.
fn check_endpoints(run: &Wavefronts, mut gathered: &[[u32; PLANES]]) -> Result<Vec<Targets>> {
    let mut targets = vec![Targets::new(); run.queries.len()];
    let mut planes = Vec::new();
    for buffer_set in 0..run.buffer_sets.len() {
        let endpoints = run.plan.get_endpoints(buffer_set);
        for (index, endpoint) in endpoints.iter().enumerate() {
            planes.clear();
            (0..run.label_bytes).for_each(|byte| planes.extend(gathered[byte * endpoints.len() + index]));
            if !endpoint.is_target() {
                let expected = Some((run.plan.source_depth + 1, endpoint.cell_mask));
                ensure(
                    labels::find_min_label(&planes, endpoint.cell_mask) == expected,
                    "a source does not have depth 0",
                )?;
                continue;
            }
            let search = run.plan.layout.get_search(endpoint.get_partition());
            let word = (buffer_set << run.plan.partition_bits) + endpoint.word as usize;
            let mut rest = endpoint.cell_mask;
            while let Some((label, cell_mask)) = labels::find_min_label(&planes, rest) {
                memory::push(&mut targets[search], (label, WordPatch { word, cell_mask }))?;
                rest = if run.queries[search].wants.exit_distances {
                    rest & !(1 << cell_mask.trailing_zeros())
                } else {
                    0
                };
            }
        }
        gathered = &gathered[run.label_bytes * endpoints.len()..];
    }
    Ok(targets)
}
