//! The host's part of the certificate of costs. `shaders/certificates/costs.wgsl` has the argument.

use super::Buckets;
use super::kernels::{CertificateJob, DispatchParams, FLAG_MASK, Indexing, NON_TARGET_BIT};
use super::plan::EXACT_BYTES;
use crate::gpu::certificate::{ReachStats, Verifier, ensure};
use crate::gpu::runtime::device::Device;
use crate::gpu::runtime::{Result, WORD_BYTES, create_limit_error, passes, to_u32};
use crate::grid::brick::count_cells;
use crate::grid::slabs::Padded;
use crate::rules::tolerance::{FLOAT_ERROR, STOP_ERROR};
use crate::{Cell, Flood, Step, memory};

/// An exact cost with this bit is that of an unreached cell.
const UNREACHED_BIT: u64 = 1 << 63;
/// The greatest key of a cost that fits.
const MAX_KEY: f32 = 9e18;
/// The part of [`STOP_ERROR`] that is left for the rounding of a target's key.
const KEY_ERROR: f64 = 0.4 * FLOAT_ERROR;

/// What is proven of one query, unless zero-cost moves form a cycle of predecessors.
pub(crate) struct Proof {
    /// A nearest target, and its cost.
    pub escape: Option<(Cell, f64)>,
    /// The cells as far as the search went.
    pub flood: Flood,
    /// The targets that it has reached, if the query asks for their distances.
    pub target_costs: Vec<(Cell, f64)>,
}

/// Returns the target's cost at which `search` claims to have stopped. The certificate then holds it to that.
fn get_claimed_cost(run: &Buckets, search: usize) -> Option<f64> {
    let key = run.control.get_search(search).search.target_key;
    (key != u32::MAX && !run.queries[search].wants.flood).then(|| f64::from(f32::from_bits(key)) - 1.0)
}

pub(super) fn prove_costs(run: &Buckets, device: &mut Device) -> Result<Vec<Proof>> {
    #[cfg(test)]
    {
        device.observations.claimed_distance = get_claimed_cost(run, 0).map(|cost| cost / run.plan.scale);
    }
    for (search, plan) in run.plan.searches.iter().enumerate() {
        if run.control.get_search(search).search.has_saturated != 0
            && get_claimed_cost(run, search).is_none()
            && plan.max_key > MAX_KEY
        {
            return Err(create_limit_error("a cost is more than about 2^36 times that of the cheapest move"));
        }
    }
    let mut indices = vec![Vec::new(); run.buffer_sets.len()];
    for (search, query) in run.queries.iter().enumerate() {
        for (buffer_set, index) in
            query.starts().chain(query.exits()).map(|cell| run.plan.locate_cell(search, cell))
        {
            memory::push(&mut indices[buffer_set], index as u32)?;
        }
    }
    let mut verifier = Verifier::default();
    for (buffer_set, indices) in indices.iter().enumerate() {
        record_checks(run, device, &mut verifier, buffer_set)?;
        verifier.record_gather(
            device,
            &run.buffer_sets[buffer_set].exact,
            indices,
            EXACT_BYTES / WORD_BYTES,
        )?;
    }
    let (results, gathered) = verifier.run_checks(device)?;

    // The endpoints' exact costs are taken in the order in which they were listed. They are inverted, low word first.
    let mut rest = gathered.as_chunks::<2>().0;
    let mut values: Vec<_> =
        indices.iter().map(|indices| rest.split_off(..indices.len()).unwrap_or_default().iter()).collect();
    let mut take_value = |cell: Cell| {
        values[run.plan.cut.slab_of(cell)].next().map_or(u64::MAX, |&words| !bytemuck::cast::<_, u64>(words))
    };
    let mut proofs = Vec::new();
    for (search, query) in run.queries.iter().enumerate() {
        for source in query.starts() {
            ensure(
                take_value(source) & !u64::from(NON_TARGET_BIT) == Step::STAY.number() as u64,
                "a source does not cost 0",
            )?;
        }
        let costs = query.exits().map(|target| (target, take_value(target) & !u64::from(FLAG_MASK)));
        let mut costs: Vec<_> = costs.filter(|(_, cost)| cost & UNREACHED_BIT == 0).collect();
        let nearest = costs.iter().copied().min_by_key(|&(_, cost)| cost);
        let nearest = nearest.map(|(target, cost)| (target, cost as f64));
        let is_claim_true = match (get_claimed_cost(run, search), nearest) {
            (Some(claimed), Some((_, cost))) => (claimed - cost).abs() <= KEY_ERROR * cost,
            (None, Some(_)) => query.wants.flood,
            (claimed, None) => claimed.is_none(),
        };
        ensure(is_claim_true, "the search stopped at a cost other than its target's")?;

        let stats = ReachStats::from_partitions(&results[run.plan.layout.get_search_partitions(search)]);
        let flood =
            Flood { reached: stats.reached_count, farthest: f32::from_bits(stats.max_distance).into() };
        ensure(stats.root_count == count_cells(query.start_set()?.patches()), "a cell has no predecessor")?;
        ensure(flood.farthest <= query.greatest_cost() * (1.0 + STOP_ERROR), "a cell lies beyond the limit")?;
        costs.retain(|_| query.wants.exit_distances);
        let target_costs =
            costs.into_iter().map(|(target, cost)| (target, cost as f64 / run.plan.scale)).collect();
        proofs.push(Proof {
            escape: nearest.map(|(target, cost)| (target, cost / run.plan.scale)),
            flood,
            target_costs,
        });
    }
    Ok(proofs)
}

/// Returns the indexing in which `corner` has the index `first`.
fn create_indexing(first: usize, corner: [usize; 3], strides: [usize; 3]) -> Indexing {
    let corner_offset: usize =
        corner.iter().zip(strides).map(|(coordinate, stride)| coordinate * stride).sum();
    Indexing { first: first.wrapping_sub(corner_offset) as u32, strides: to_u32(strides) }
}

/// Records the export of the fields in `buffer_set`, and the check of those and of its exact costs.
fn record_checks(
    run: &Buckets,
    device: &mut Device,
    verifier: &mut Verifier,
    buffer_set: usize,
) -> Result<()> {
    let (cut, rules, params) = (run.plan.cut, run.plan.rules, run.plan.params[buffer_set]);
    let buffers = &run.buffer_sets[buffer_set];
    let Padded { corner, sides, borders, .. } = cut.slab(buffer_set);
    let export_items = run.plan.count_own_cells(buffer_set).div_ceil(4) as u32;
    let item_counts: Vec<u32> =
        run.plan.searches.iter().map(|search| export_items * u32::from(search.exports_field)).collect();
    passes::record_pass(device, run.kernels.export, &buffers.bind_group, &item_counts, |range| {
        DispatchParams { range, ..params }
    })?;

    let [previous, next] = [buffer_set.saturating_sub(1), (buffer_set + 1).min(cut.count() - 1)];
    let get_indexing = |buffer_set: usize| {
        let padded = cut.slab(buffer_set);
        create_indexing(padded.index(padded.corner.into()), padded.corner, padded.strides)
    };
    let halo_sides = [0, 1, 2].map(|axis| sides[axis] + 2 * borders[axis]);
    let create_job = |search: usize| {
        let plan = run.plan.searches[search];
        let last_cost = get_claimed_cost(run, search).map_or(f64::INFINITY, |cost| cost * (1.0 + KEY_ERROR));
        CertificateJob {
            item_count: halo_sides.iter().product::<usize>() as u32,
            halo_corner: to_u32([0, 1, 2].map(|axis| corner[axis].wrapping_sub(borders[axis]))),
            halo_sides: to_u32(halo_sides),
            corner: to_u32(corner),
            sides: to_u32(sides),
            shape: rules.shape,
            own: get_indexing(buffer_set),
            previous: get_indexing(previous),
            next: get_indexing(next),
            exported: create_indexing(0, corner, [sides[1] * sides[2], sides[2], 1]),
            has_field: plan.exports_field.into(),
            has_directions: plan.exports_directions.into(),
            bound: (last_cost.min(plan.max_key.into()) * (1.0 - STOP_ERROR)) as f32,
            unit: rules.unit,
            lengths: rules.lengths,
            contrast: rules.contrast,
            first_image_value: rules.first_image_value,
            first_remainder: rules.first_remainder,
            first_cell: search as u32 * params.cell_stride,
            first_direction_word: search as u32 * params.queue_stride,
            padding: [0; 3],
        }
    };
    let jobs: Vec<CertificateJob> = (0..run.queries.len()).map(create_job).collect();
    let [previous, next] = [previous, next].map(|buffer_set| &run.buffer_sets[buffer_set].exact);
    let bindings =
        [&run.grid, &buffers.volumes, &buffers.exact, previous, next, &buffers.keys, &buffers.queues];
    verifier.record_check(device, run.kernels.certificate, &bindings, &jobs, |job| job.item_count)
}
