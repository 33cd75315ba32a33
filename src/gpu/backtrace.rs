//! Traces routes back on the device, so that only their directions are downloaded, and validates each on the host.

use bytemuck::Pod;
use wgpu::Buffer;

use super::runtime::device::Device;
use super::runtime::pipeline_cache::Kernel;
use super::runtime::transfer::{self, Download};
use super::runtime::{Result, WORD_BYTES, create_fault, shared_struct};
use crate::rules::Rules;
use crate::rules::move_cost::cost_of_move;
use crate::rules::tolerance::ANSWER_ERROR;
use crate::{Cell, Error, Query, Route, Step, memory};

const ITERATIONS_PER_MOVE: u32 = 80;
pub(super) const LEFT_PARTITION: u32 = 27;

shared_struct! { DispatchParams { cursor_count, max_moves } }

/// A partial route, from its target back toward a source.
pub(super) struct Backtrace<'a> {
    /// The index of its query in the run.
    pub search: usize,
    query: &'a Query,
    target: Cell,
    /// The certified depth or cost of the target.
    pub distance: f64,
    /// The cell that it has reached, the moves so far, and their cost.
    pub cell: Cell,
    pub moves: Vec<Step>,
    cost: f64,
    is_complete: bool,
}

fn create_route_error() -> Error {
    create_fault("the backtrace found no valid route to a source")
}

impl<'a> Backtrace<'a> {
    pub fn new(search: usize, query: &'a Query, target: Cell, distance: f64) -> Self {
        Self {
            search,
            query,
            target,
            distance,
            cell: target,
            moves: Vec::new(),
            cost: 0.0,
            is_complete: false,
        }
    }

    /// Appends the directions that the device has written, which must be allowed moves and make progress.
    fn append_moves(&mut self, rules: &Rules, directions: &[u32]) -> Result<()> {
        let grid = self.query.grid();
        let old_count = self.moves.len();
        for &direction in directions.iter().take_while(|&&direction| direction != LEFT_PARTITION) {
            let step = (direction < LEFT_PARTITION).then(|| Step::numbered(direction as usize));
            let step = step.ok_or_else(create_route_error)?;
            if step == Step::STAY {
                self.is_complete = true;
                return Ok(());
            }
            self.cost += cost_of_move(grid, rules, self.cell, step).ok_or_else(create_route_error)?;
            self.cell = step.from(self.cell);
            memory::push(&mut self.moves, step)?;
        }
        let has_progressed = (old_count + 1..grid.shape().cell_count() as usize).contains(&self.moves.len());
        if has_progressed { Ok(()) } else { Err(create_route_error()) }
    }

    /// Returns the route, if it begins at a source and its cost is the certified distance.
    pub fn into_route(self) -> Result<Route> {
        let tolerance = if self.query.has_uneven_costs() { ANSWER_ERROR * self.distance } else { 0.0 };
        let is_at_source = self.query.start_set()?.contains(self.query.grid().layout().patch(self.cell));
        if !is_at_source || (self.cost - self.distance).abs() > tolerance {
            return Err(create_route_error());
        }
        Ok(Route::new([self.target, self.cell], self.moves).reversed())
    }
}

/// Completes `backtraces`, which are all in one buffer set at any time. `locate` returns a backtrace's `Cursor`, and
/// the kernel's bindings for that buffer set.
pub(super) fn trace_routes<'a, C: Pod>(
    device: &mut Device,
    kernel: Kernel,
    rules: &Rules,
    backtraces: &mut [Backtrace],
    locate: impl Fn(&Backtrace) -> (C, &'a [Buffer]),
) -> Result<()> {
    if backtraces.is_empty() {
        return Ok(());
    }
    let max_moves =
        device.tuning.backtrace_moves.min(device.max_loop_iterations / ITERATIONS_PER_MOVE) as usize;
    let [chunk_bytes, _] = transfer::get_chunk_sizes(device);
    let capacity = (backtraces.len() * max_moves).min(chunk_bytes / WORD_BYTES).max(backtraces.len());
    let cursor_buffer = device.buffers.acquire_scratch("cursors", backtraces.len() * size_of::<C>())?;
    let direction_buffer = device.buffers.acquire_scratch("directions", capacity * WORD_BYTES)?;
    let mut incomplete: Vec<&mut Backtrace> = backtraces.iter_mut().collect();
    while let Some(first) = incomplete.first() {
        let buffers: Vec<&Buffer> =
            [&cursor_buffer, &direction_buffer].into_iter().chain(locate(first).1).collect();
        let bind_group = device.create_bind_group(kernel, &buffers)?;
        let cursors: Vec<C> = incomplete.iter().map(|backtrace| locate(backtrace).0).collect();
        let max_moves = max_moves.min(capacity / cursors.len());
        let params = DispatchParams { cursor_count: cursors.len() as u32, max_moves: max_moves as u32 };
        let mut directions = vec![0; cursors.len() * max_moves];
        transfer::upload_bytes(device, &cursor_buffer, 0, bytemuck::cast_slice(&cursors))?;
        device.record_dispatch(
            kernel,
            &bind_group,
            params,
            [params.cursor_count.div_ceil(kernel.workgroup_size), 1],
        )?;
        transfer::download_bytes(device, vec![Download::new(&direction_buffer, 0, &mut directions)])?;
        for (backtrace, directions) in incomplete.iter_mut().zip(directions.chunks(max_moves)) {
            backtrace.append_moves(rules, directions)?;
        }
        incomplete.retain(|backtrace| !backtrace.is_complete);
    }
    Ok(())
}
