//! One end of a search: the wavefronts that leave from the starts, or those that leave from the exits.
//!
//! An end chooses each minute whether to move as a wide front (`wide.rs`) or as a narrow one (`narrow.rs`), and shares a
//! wide front among the threads. It has *reached* the cells that are closed to it and not to the other end, as drawn
//! in `tiles.rs`. A tile is *due* if the front may enter it in the next minute.

use std::mem;
use std::sync::{Mutex, OnceLock};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u64x4};

use super::BlockSplit;
use super::narrow::Narrow;
use super::record::Record;
use super::tiles::{Tiles, Word, lanes_of};
use super::tiling::{DIRECTIONS, LANES, SLOTS, Tiling, WordPatch};
use super::wide::{self, Due, Gains, Pass};
use super::word::{WordMoves, any};
use crate::grid::brick::{EDGE, set_bits};
use crate::grid::cell_set::CellSet;
use crate::{Error, memory};

/// A narrow front reports its progress after this many minutes.
const MINUTES_AT_ONCE: u64 = 4096;
/// A minute of a wide front costs as much as so many cells of a narrow one, and each tile and block so many more.
const CELLS_PER_MINUTE: u64 = 12;
const CELLS_PER_TILE: u64 = 1;
const CELLS_PER_BLOCK: u64 = 3;
/// A front of more cells is wide however thin it is spread, so that threads can share it.
const WIDEST_NARROW: u64 = 512;

/// What both ends work with.
pub(super) struct Workspace<'a> {
    pub tiles: Tiles<'a>,
    pub record: Record<'a>,
    pub marks: &'a mut Marks,
    pub split: BlockSplit,
}

/// Gathers due tiles, and hands them back in the order of memory.
#[derive(Default)]
pub(super) struct Marks {
    /// For each block.
    slots: Vec<u64>,
    /// A bit for each block that has any.
    blocks: Vec<u64>,
}

impl Marks {
    pub fn new(tiling: &Tiling) -> Result<Self, Error> {
        let count = tiling.block_count;
        Ok(Self { slots: memory::filled(count, 0)?, blocks: memory::filled(count.div_ceil(64), 0)? })
    }

    fn gather(&mut self, listed: impl Iterator<Item = (usize, u64)>) -> Vec<Due> {
        let mut first = usize::MAX;
        let mut last = 0;
        let mut count = 0;
        listed.for_each(|(block, slots)| {
            if let Some(marked) = self.slots.get_mut(block) {
                count += usize::from(*marked == 0);
                *marked |= slots;
                self.blocks[block / 64] |= 1 << (block % 64);
                first = first.min(block);
                last = last.max(block);
            }
        });
        let mut due = Vec::with_capacity(count);
        for index in first / 64..=last / 64 {
            for block in set_bits(mem::take(&mut self.blocks[index])).map(|bit| 64 * index + bit) {
                due.push(Due { block, slots: mem::take(&mut self.slots[block]), is_new: false });
            }
        }
        due
    }
}

/// Where the next minute's cells can be.
enum Front {
    /// For each colour. Only starts of both colours give both something to do.
    Wide([Vec<Due>; 2]),
    Narrow {
        arrivals: Vec<WordPatch>,
        spare: Vec<WordPatch>,
        widest: u64,
    },
}

pub(super) struct End {
    /// 0 for the starts, 1 for the exits.
    index: usize,
    front: Front,
    pub minute: u64,
    /// The cells reached in that minute.
    pub width: u64,
    pub cells_reached: u64,
}

impl End {
    /// The end at minute 0, and those of its cells that the other end had reached.
    pub fn new(
        index: usize,
        seeds: &CellSet,
        workspace: &mut Workspace,
    ) -> Result<(Self, Option<WordPatch>), Error> {
        let source = workspace.tiles.source;
        let [height, rows, width] = source.tiling.tile_sides;
        let mut met = None;
        let mut cells = 0;
        let mut seeded = [Vec::new(), Vec::new()];
        for seed in seeds.patches() {
            let corner = source.grid.layout().cell(seed.brick, 0);
            let tile = source.tiling.locate(corner).tile;
            let pair = if corner.row % rows < EDGE { [seed.cells, 0] } else { [0, seed.cells] };
            let at = [corner.level & (height - 1), corner.column & (width - 1)];
            cells += u64::from(seed.cells.count_ones());
            for (colour, seeded) in seeded.iter_mut().enumerate() {
                let has_colour = dispatch!(source.level, simd => {
                    let cells = lanes_of(simd, height, pair, colour, at);
                    let patch = WordPatch { tile, colour, cells: cells.into() };
                    let word = workspace.tiles.word_mut(colour, tile);
                    if word.claim(simd, index, cells) {
                        met = word.take_from(1 - index, patch);
                    }
                    workspace.record.note(simd, patch, 0);
                    any(cells)
                });
                match seeded.last_mut() {
                    _ if !has_colour => {}
                    Some((block, slots)) if *block == tile / SLOTS => *slots |= 1 << (tile % SLOTS),
                    _ => memory::push(seeded, (tile / SLOTS, 1 << (tile % SLOTS)))?,
                }
            }
        }
        let due = [1, 0].map(|colour| {
            let mut listed = Vec::new();
            for Due { block, slots, .. } in workspace.marks.gather(seeded[colour].drain(..)) {
                wide::list_due(source.tiling, block, [slots; DIRECTIONS + 1], &mut listed);
            }
            workspace.marks.gather(listed.into_iter())
        });
        Ok((Self { index, front: Front::Wide(due), minute: 0, width: cells, cells_reached: cells }, met))
    }

    pub fn can_move(&self) -> bool {
        match &self.front {
            Front::Wide(due) => due.iter().any(|due| !due.is_empty()),
            Front::Narrow { arrivals, .. } => !arrivals.is_empty(),
        }
    }

    /// The last minute that has reached a cell.
    pub fn farthest(&self) -> u64 {
        self.minute.saturating_sub((self.width == 0).into())
    }

    /// Moves the front on by a minute, or a narrow one for as long as it has at most `widest` cells, up to
    /// `last_minute`. It stops at cells that the other end had reached, and returns them.
    pub fn advance(
        &mut self,
        widest: u64,
        last_minute: u64,
        workspace: &mut Workspace,
    ) -> Result<Option<WordPatch>, Error> {
        self.suit_front_to_width(workspace);
        let met = match &mut self.front {
            Front::Wide(due) => {
                let due = mem::take(due);
                self.advance_wide(due, workspace)
            }
            Front::Narrow { arrivals, spare, widest: widest_narrow } => {
                let mut narrow = Narrow {
                    tiles: &mut workspace.tiles,
                    record: &workspace.record,
                    unrecorded: Vec::new(),
                    end: self.index,
                    last_minute: last_minute.min(self.minute + MINUTES_AT_ONCE),
                    widest: widest.min(*widest_narrow),
                    minute: self.minute,
                    width: 0,
                    cells: self.cells_reached,
                };
                let met = narrow.run(arrivals, spare);
                self.minute = narrow.minute;
                self.width = narrow.width;
                self.cells_reached = narrow.cells;
                met
            }
        };
        workspace.record.ensure_holds(self.farthest())?;
        Ok(met)
    }

    fn suit_front_to_width(&mut self, workspace: &mut Workspace) {
        match &self.front {
            Front::Narrow { arrivals, widest, .. } if self.width > *widest => {
                self.front = Front::Wide([0, 1].map(|colour| {
                    let own = arrivals.iter().filter(|patch| patch.colour == colour);
                    workspace.marks.gather(own.map(|patch| (patch.tile / SLOTS, 1 << (patch.tile % SLOTS))))
                }));
            }
            Front::Wide(due) if self.width <= WIDEST_NARROW => {
                let cost = |due: &Due| CELLS_PER_BLOCK + CELLS_PER_TILE * u64::from(due.slots.count_ones());
                if self.width < CELLS_PER_MINUTE + due.iter().flatten().map(cost).sum::<u64>() {
                    // It may double before it is judged again, so that it does not change back and forth.
                    let widest = 2 * self.width.max(CELLS_PER_MINUTE);
                    self.front =
                        Front::Narrow { arrivals: self.arrivals(due, workspace), spare: Vec::new(), widest };
                }
            }
            _ => {}
        }
    }

    /// The cells of the due tiles that seem unreached and lie beside reached ones.
    fn arrivals(&self, due: &[Vec<Due>; 2], workspace: &Workspace) -> Vec<WordPatch> {
        let Tiles { source, words, .. } = &workspace.tiles;
        let mut arrivals = Vec::new();
        dispatch!(source.level, simd => for (colour, due) in due.iter().enumerate() {
            let moves = WordMoves::new(simd, source.tiling).into_colour(colour);
            for tile in due.iter().flat_map(|due| set_bits(due.slots).map(|slot| due.block * SLOTS + slot)) {
                let closed = u64x4::simd_from(simd, words[colour][tile].closed[self.index]);
                let cells = moves.beside_reached(source.tiling.around(tile, words[1 - colour]), self.index) & !closed;
                arrivals.extend(any(cells).then_some(WordPatch { tile, colour, cells: cells.into() }));
            }
        });
        arrivals
    }

    fn advance_wide(&mut self, mut due: [Vec<Due>; 2], workspace: &mut Workspace) -> Option<WordPatch> {
        self.minute += 1;
        let has_both_colours = due.iter().all(|due| !due.is_empty());
        let outcomes = [0, 1].map(|colour| {
            for due in &mut due[colour] {
                due.is_new = workspace.tiles.is_first_use(colour, due.block);
            }
            let [own, other] =
                workspace.tiles.words.get_disjoint_mut([colour, 1 - colour]).expect("two colours");
            let pass = Pass {
                source: workspace.tiles.source,
                record: &workspace.record,
                other_colour: other,
                colour,
                end: self.index,
                minute: self.minute,
                holds_claims: has_both_colours && colour == 0,
            };
            share_out(pass, &due[colour], own, workspace.split)
        });
        for &WordPatch { tile, cells, .. } in outcomes[0].iter().flat_map(|outcome| &outcome.held) {
            let closed = &mut workspace.tiles.words[0][tile].closed[self.index];
            (0..LANES).for_each(|lane| closed[lane] |= cells[lane]);
        }
        self.front = Front::Wide([1, 0].map(|colour| {
            workspace.marks.gather(outcomes[colour].iter().flat_map(|outcome| &outcome.due_next).copied())
        }));
        self.width = outcomes.iter().flatten().map(|outcome| outcome.cells).sum();
        self.cells_reached += self.width;
        outcomes.iter().flatten().rev().find_map(|outcome| outcome.met)
    }
}

/// Runs the pass on runs of due blocks, each of which has its words to itself.
fn share_out(pass: Pass, due: &[Due], mut words: &mut [Word], split: BlockSplit) -> Vec<Gains> {
    let runs = (due.len() / split.fewest_blocks).clamp(1, split.most_runs);
    let mut first_block = 0;
    let jobs = due.chunks(due.len().div_ceil(runs).max(1)).map(|due| {
        let start = (due[0].block - first_block) * SLOTS;
        let end = (due[due.len() - 1].block + 1 - first_block) * SLOTS;
        first_block += end / SLOTS;
        (due, &mut words.split_off_mut(..end).expect("due blocks lie in the grid")[start..])
    });
    if runs == 1 {
        return jobs.map(|(due, words)| pass.run(due, words)).collect();
    }
    let jobs: Vec<_> = jobs.map(|job| Mutex::new(Some(job))).collect();
    let gains: Vec<OnceLock<Gains>> = jobs.iter().map(|_| OnceLock::new()).collect();
    // A thread begins with the same part of the front in every minute, whose words are still in its core's cache.
    // Then it takes what the others have left, from the far end of their parts.
    rayon::broadcast(|thread| {
        let first_of = |index: usize| index * jobs.len() / thread.num_threads();
        for run in (first_of(thread.index())..first_of(thread.index() + 1)).chain((0..jobs.len()).rev()) {
            if let Some((due, words)) = jobs[run].try_lock().ok().and_then(|mut job| job.take()) {
                gains[run].get_or_init(|| pass.run(due, words));
            }
        }
    });
    gains.into_iter().filter_map(OnceLock::into_inner).collect()
}
