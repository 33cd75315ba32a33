//! Turns a certified run into answers, with their routes and fields.

use std::time::Instant;

use super::Wavefronts;
use super::certify::Proof;
use super::kernels::Cursor;
use super::labels::{self, PLANE_BYTES};
use crate::Step;
use crate::answer::field::Distances;
use crate::answer::search_result::SearchResult;
use crate::answer::stamps::{Stamps, Values};
use crate::base::shape::Move;
use crate::gpu::backtrace::{self, Backtrace};
use crate::gpu::runtime::Result;
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::prefault::Prefaulted;
use crate::gpu::runtime::transfer::{self, Download, Unit};
use crate::grid::brick::EDGE;
use crate::memory::ZeroedVec;
use crate::rules::Rules;

pub(super) fn fetch_answers(
    mut run: Wavefronts,
    device: &mut Device,
    proofs: &[Proof],
) -> Result<Vec<SearchResult>> {
    let mut results = Vec::new();
    let mut backtraces = Vec::new();
    let fields = download_fields(&mut run, device, proofs)?;
    for (search, ((query, proof), bytes)) in run.queries.iter().zip(proofs).zip(fields).enumerate() {
        let mut result = SearchResult::from_minutes(proof.escape.map(|(depth, _)| depth));
        result.exit_distances = proof.target_depths.clone();
        result.flood = query.wants.flood.then_some(proof.flood);
        if query.wants.field {
            Stamps::stamp(proof.flood.farthest as u64)?;
            let stamps = Stamps::new(query.grid().shape(), Values::Bytes(bytes));
            result.field = Some((Distances::Minutes(stamps, None), None).into());
        }
        let escape = proof.escape.filter(|_| query.wants.route);
        backtraces.extend(escape.map(|(depth, target)| Backtrace::new(search, query, target, depth as f64)));
        results.push(result);
    }

    let kernel = run.get_kernels(device).backtrace;
    backtrace::trace_routes(device, kernel, &Rules::default(), &mut backtraces, |backtrace| {
        locate_cursor(&run, backtrace)
    })?;
    for backtrace in backtraces {
        let search = backtrace.search;
        results[search].route = Some(backtrace.into_route()?);
    }
    Ok(results)
}

fn locate_cursor<'a>(run: &'a Wavefronts, backtrace: &Backtrace) -> (Cursor, &'a [wgpu::Buffer]) {
    let (brick, _) = run.queries[backtrace.search].grid().layout().locate(backtrace.cell);
    let buffer_set = (2 * brick) >> run.plan.partition_bits;
    let source_depth = run.plan.source_depth;
    let cursor = Cursor {
        labels: run.plan.get_label_layout(run.plan.layout.get_partition(backtrace.search, buffer_set)),
        word: (2 * brick - (buffer_set << run.plan.partition_bits)) as u32,
        in_brick: backtrace.cell.coordinates().map(|coordinate| (coordinate % EDGE) as u32),
        depth: source_depth + (backtrace.distance as usize).saturating_sub(backtrace.moves.len()) as u32,
        source_depth,
        direction: backtrace.moves.last().copied().unwrap_or(Step::of(Move::Up)).number() as u32,
    };
    (cursor, &run.buffer_sets[buffer_set].labels)
}

/// Returns the label bytes of each query that has a field, without the high bytes that are proven to be 0.
fn download_fields(
    run: &mut Wavefronts,
    device: &mut Device,
    proofs: &[Proof],
) -> Result<Vec<Vec<ZeroedVec<u8>>>> {
    let start = Instant::now();
    let take_used_bytes = |(bytes, proof): (Vec<Prefaulted<u8>>, &Proof)| {
        let byte_count = (proof.flood.farthest as u64 + 1).ilog(256) as usize + 1;
        bytes.into_iter().take(byte_count).map(Prefaulted::into_values).collect()
    };
    let mut fields: Vec<Vec<_>> = run.field_bytes.drain(..).zip(proofs).map(take_used_bytes).collect();
    let mut downloads = Vec::new();
    for (search, (query, field)) in run.queries.iter().zip(&mut fields).enumerate() {
        let unit = Unit { bytes: 2 * PLANE_BYTES, values: Stamps::per_brick(query.grid().shape()) };
        for (byte, values) in field.iter_mut().enumerate() {
            let targets = values.chunks_mut(unit.values << (run.plan.partition_bits - 1));
            for (partition, target) in run.plan.layout.get_search_partitions(search).zip(targets) {
                let source = &run.buffer_sets[run.plan.layout.get_buffer_set(partition)].labels[byte];
                let offset = run.plan.geometries[partition].first_label_word as usize * PLANE_BYTES;
                downloads.push(Download { source, offset, target, unit });
            }
        }
    }
    if !downloads.is_empty() {
        transfer::download_with(device, downloads, |planes, bytes, unit| {
            labels::transpose_planes(planes, bytes, unit.values)
        })?;
        device.stats.downloading += start.elapsed();
    }
    Ok(fields)
}
