//! Reads a big dungeon from a file on several threads, a few levels each.
//!
//! In a file that a program has written, every such part takes the same bytes, so the first tells where all begin.
//! A part counts only if it ends where the next was taken to begin. On any doubt the dungeon is left to be read in
//! order, so nothing here decides what is accepted or how errors read.

use std::io::{self, Empty};
use std::sync::OnceLock;

use super::TextReader;
use super::scanner::{Position, Scanner, TextFile};
use crate::grid::brick::{EDGE, Layout, Patch};
use crate::grid::cell_set::{CellSet, CellSetBuilder};
use crate::memory::{self, ZeroedVec};
use crate::pool::Pool;
use crate::{Error, Grid, Progress, Query, Shape};

/// The fewest cells in a part. Reading so many takes far longer than starting on a new part.
pub(super) const PART_CELLS: usize = 1 << 20;
/// A thread reads so many parts in a row through one buffer. It holds a copy of one at a time, so this also bounds
/// the memory that is taken beside the grid's.
const PARTS_PER_RUN: usize = 8;

/// A dungeon or some of its levels, and the text that they took.
pub(super) struct Part {
    pub query: Query,
    pub bytes: u64,
    /// The line and column after the text, counted from its own first character.
    pub end: Position,
}

/// The starts and the exits.
type Ends = [CellSet; 2];

/// A dungeon's text, cut between layers of bricks.
pub(super) struct Parts<'a> {
    file: &'a TextFile,
    shape: Shape,
    levels_in_part: usize,
    count: usize,
    pool: Pool,
}

impl<'a> Parts<'a> {
    /// `None` if there is work for only one thread.
    pub fn of(file: &'a TextFile, shape: Shape, part_cells: usize) -> Option<Self> {
        let [levels, rows, columns] = shape.sides();
        let levels_in_part = part_cells.div_ceil(rows * columns).next_multiple_of(EDGE);
        let count = levels.div_ceil(levels_in_part);
        let threads = count / PARTS_PER_RUN;
        let pool = (threads > 1).then(|| Pool::of_at_most(threads)).filter(|pool| pool.count() > 1)?;
        Some(Self { file, shape, levels_in_part, count, pool })
    }

    /// The whole dungeon, whose first cell is at `offset`. An error says only that it has to be read in order.
    pub fn read(&self, offset: u64) -> Result<Part, Error> {
        let first = self.read_part(0, &mut self.reader_at(offset))?;
        let last_index = self.count - 1;
        let offset_of = |index: usize| first.bytes.saturating_mul(index as u64).saturating_add(offset);
        // The last part comes next, so that a header's claim alone reserves no memory.
        let last = self.read_part(last_index, &mut self.reader_at(offset_of(last_index)))?;

        let part_bricks = first.query.grid().bricks().len();
        let mut bricks = ZeroedVec::zeroed(Layout::of(self.shape).brick_count())?;
        let ends_of_parts = memory::filled(self.count, OnceLock::new())?;
        let keep = |part: &Part, index: usize, bricks: &mut [u64]| {
            bricks.copy_from_slice(part.query.grid().bricks());
            self.file.progress.add_bytes(part.bytes as usize);
            ends_of_parts[index].get_or_init(|| {
                [part.query.start_set().cloned().unwrap_or_default(), part.query.exit_set().clone()]
            });
        };
        let (first_bricks, others) = bricks.split_at_mut(part_bricks);
        let (inner_bricks, last_bricks) = others.split_at_mut((last_index - 1) * part_bricks);
        keep(&first, 0, first_bricks);
        keep(&last, last_index, last_bricks);
        let runs = inner_bricks.chunks_mut(PARTS_PER_RUN * part_bricks).enumerate();
        self.pool.try_for_each(runs, |(run, bricks)| {
            let first_index = 1 + run * PARTS_PER_RUN;
            let mut reader = self.reader_at(offset_of(first_index));
            for (index, bricks) in (first_index..).zip(bricks.chunks_mut(part_bricks)) {
                let part = self.read_part(index, &mut reader)?;
                if (part.bytes, part.end) != (first.bytes, first.end) {
                    return Err(Error::Format("the levels differ in length".into()));
                }
                keep(&part, index, bricks);
            }
            Ok(())
        })?;

        let [starts, exits] =
            joined(ends_of_parts.into_iter().filter_map(OnceLock::into_inner), part_bricks)?;
        let starts = (!starts.patches().is_empty()).then_some(starts);
        Ok(Part {
            query: Query::from_sets(Grid::from_bricks(self.shape, bricks), starts, exits),
            bytes: offset_of(last_index) + last.bytes - offset,
            end: (1..last_index).fold(first.end, |end, _| end.after(first.end)).after(last.end),
        })
    }

    fn reader_at(&self, offset: u64) -> TextReader<Empty> {
        let file = TextFile { progress: Progress::default(), ..self.file.clone() };
        let mut scanner = Scanner::new(io::empty(), Some(file));
        scanner.jump(offset, Position::FIRST);
        TextReader::new(scanner, false)
    }

    /// All but the last part take in the blank lines that follow them.
    fn read_part(&self, index: usize, reader: &mut TextReader<Empty>) -> Result<Part, Error> {
        let [levels, rows, columns] = self.shape.sides();
        let shape = Shape::new(self.levels_in_part.min(levels - index * self.levels_in_part), rows, columns)?;
        let offset = reader.scanner.offset();
        reader.scanner.position = Position::FIRST;
        let query = reader.cells_in_order(shape, Position::FIRST)?;
        if index + 1 < self.count {
            reader.skip_blank_lines()?;
        }
        Ok(Part { query, bytes: reader.scanner.offset() - offset, end: reader.scanner.position })
    }
}

fn joined(ends_of_parts: impl Iterator<Item = Ends>, part_bricks: usize) -> Result<Ends, Error> {
    let mut ends: [CellSetBuilder; 2] = Default::default();
    for (index, own_ends) in ends_of_parts.enumerate() {
        for (all, own) in ends.iter_mut().zip(own_ends) {
            for &Patch { brick, cells } in own.patches() {
                all.add(Patch { brick: index * part_bricks + brick, cells })?;
            }
        }
    }
    Ok(ends.map(CellSetBuilder::finish))
}
