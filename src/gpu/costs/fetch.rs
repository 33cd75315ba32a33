//! Turns a certified run into answers, with their routes and fields.

use std::time::Instant;

use super::Buckets;
use super::certify::Proof;
use super::kernels::Cursor;
use crate::Directions;
use crate::answer::field::Distances;
use crate::answer::search_result::SearchResult;
use crate::gpu::backtrace::{self, Backtrace};
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::transfer::{self, Download};
use crate::gpu::runtime::{Result, WORD_BYTES, to_u32};
use crate::grid::slabs::Slabs;
use crate::memory::ZeroedVec;
use crate::rules::move_cost::has_free_moves;

/// A search's costs, and its directions if they are exported.
type Exports = (Slabs<f32>, Option<Slabs<u8>>);

pub(super) fn fetch_answers(
    mut run: Buckets,
    device: &mut Device,
    proofs: &[Proof],
) -> Result<Vec<SearchResult>> {
    let mut results = Vec::new();
    let mut backtraces = Vec::new();
    let all_exports = download_exports(&mut run, device)?;
    for (search, ((query, proof), exports)) in run.queries.iter().zip(proofs).zip(all_exports).enumerate() {
        let mut result = SearchResult::from_cost(proof.escape.map(|(_, cost)| cost));
        result.exit_distances = proof.target_costs.clone();
        result.flood = query.wants.flood.then_some(proof.flood);
        // Where moves cost 0, only a route proves that the target's cost is not too low.
        let escape = proof.escape.filter(|_| query.wants.route || has_free_moves(query.grid(), run.rules));
        backtraces.extend(escape.map(|(target, cost)| Backtrace::new(search, query, target, cost)));
        if let Some((costs, directions)) = exports {
            // The answer is then the field's own value.
            let target_costs = query.exits().map(|target| f64::from(costs.get(target)));
            result.distance = target_costs.reduce(f64::min).filter(|cost| cost.is_finite());
            result.field = Some((Distances::Costs(costs), directions).into());
        }
        results.push(result);
    }

    backtrace::trace_routes(device, run.kernels.backtrace, run.rules, &mut backtraces, |backtrace| {
        let (buffer_set, index) = run.plan.locate_cell(backtrace.search, backtrace.cell);
        let padded = run.plan.cut.slab(buffer_set);
        let cursor = Cursor {
            cell: index as u32,
            in_partition: to_u32(
                [0, 1, 2].map(|axis| backtrace.cell.coordinates()[axis] - padded.corner[axis]),
            ),
            sides: to_u32(padded.sides),
            strides: to_u32(padded.strides),
        };
        (cursor, std::slice::from_ref(&run.buffer_sets[buffer_set].exact))
    })?;
    for backtrace in backtraces {
        let search = backtrace.search;
        results[search].route = Some(backtrace.into_route()?).filter(|_| run.queries[search].wants.route);
    }
    Ok(results)
}

/// Returns what each search has exported.
fn download_exports(run: &mut Buckets, device: &mut Device) -> Result<Vec<Option<Exports>>> {
    let start = Instant::now();
    let cut = run.plan.cut;
    let mut fields = std::mem::take(&mut run.fields).into_iter();
    let mut all_exports = Vec::new();
    for search in &run.plan.searches {
        let allocate = |set| ZeroedVec::zeroed(run.plan.count_own_cells(set)).map(Some);
        let directions =
            search.exports_directions.then(|| (0..cut.count()).map(allocate).collect::<Result<_>>());
        let directions =
            directions.transpose()?.map(|slabs| Slabs { cut, slabs, blank: Directions::UNREACHED });
        all_exports.push(search.exports_field.then(|| fields.next()).flatten().map(|field| {
            let slabs = field.into_iter().map(|values| Some(values.into_values())).collect();
            (Slabs { cut, slabs, blank: f32::INFINITY }, directions)
        }));
    }

    let mut downloads = Vec::new();
    for (search, exports) in all_exports.iter_mut().enumerate() {
        let Some((costs, directions)) = exports else { continue };
        let sets = || run.buffer_sets.iter().zip(&run.plan.params);
        for ((buffers, params), target) in sets().zip(costs.slabs.iter_mut().flatten()) {
            downloads.push(Download::new(
                &buffers.keys,
                search * params.cell_stride as usize * WORD_BYTES,
                target,
            ));
        }
        for ((buffers, params), target) in
            sets().zip(directions.iter_mut().flat_map(|it| &mut it.slabs).flatten())
        {
            downloads.push(Download::new(
                &buffers.queues,
                search * params.queue_stride as usize * WORD_BYTES,
                target,
            ));
        }
    }
    if !downloads.is_empty() {
        transfer::download_bytes(device, downloads)?;
        device.stats.downloading += start.elapsed();
    }
    Ok(all_exports)
}
