//! A dungeon's exits. A few are listed; once there are many, the fast path packs them as it does the cells.

use std::io::Read;

use super::pack::Packer;
use super::scanner::Scanner;
use crate::grid::builder::{GridBuilder, SLACK};
use crate::grid::cell_set::{CellSet, CellSetBuilder};
use crate::{Error, Grid};

pub(super) const MANY: usize = 64;
/// Bytes that are turned into plain text at once, and the fewest that are worth it.
const CHUNK: usize = 1 << 12;
const FEWEST: usize = 32;

#[derive(Default)]
pub(super) struct Exits {
    listed: CellSetBuilder,
    pub count: usize,
    /// Open where there is an exit.
    packed: Option<GridBuilder>,
}

impl Exits {
    /// Adds the cell that arrives next.
    pub fn add(&mut self, grid: &GridBuilder) -> Result<(), Error> {
        self.count += 1;
        self.listed.add(grid.layout.patch(grid.next))
    }

    /// Packs the text twice: with `E` as an open cell into `grid`, and as the only open one into the exits.
    /// Returns whether it took any.
    pub fn pack(
        &mut self,
        scanner: &mut Scanner<impl Read>,
        packer: Packer,
        grid: &mut GridBuilder,
    ) -> Result<bool, Error> {
        let text = scanner.buffered();
        let text = &text[..text.len().min(CHUNK)];
        if text.len() < FEWEST || !text[..FEWEST].iter().all(|byte| b".#E\r\n".contains(byte)) {
            return Ok(false);
        }
        let exits = self.packed.get_or_insert_with(|| GridBuilder::new(grid.shape));
        exits.next = grid.next;
        // The packer does not grow the storage, so both builders need the same amount.
        grid.bricks.len().checked_sub(SLACK).map_or(Ok(()), |end| exits.reserve(end))?;
        let mut plain = [0; CHUNK];
        let plain = &mut plain[..text.len()];
        plain.iter_mut().zip(text).for_each(|(plain, &byte)| *plain = if byte == b'E' { b'.' } else { byte });
        let packed = packer(plain, grid);
        plain
            .iter_mut()
            .zip(text)
            .for_each(|(plain, &byte)| *plain = if byte == b'.' { b'#' } else { *plain });
        packer(plain, exits);
        Ok(scanner.skip(packed))
    }

    #[inline]
    pub fn finish(self, grid: &Grid) -> Result<CellSet, Error> {
        let listed = self.listed.finish();
        match self.packed {
            Some(packed) => listed.with_mask(grid, &packed.finish()?),
            None => Ok(listed),
        }
    }
}
