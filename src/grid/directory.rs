//! Numbers only the parts of a grid that a search touches, so that a query costs what it searches.

use crate::Error;
use crate::memory::{self, ZeroedVec};

/// Gives parts their slots in the order in which they are added.
#[derive(Default)]
pub(crate) struct Directory {
    /// For each part of the grid, its slot plus one, or 0.
    slots: ZeroedVec<u32>,
    /// By slot.
    parts: Vec<usize>,
}

impl Directory {
    pub const MOST_SLOTS: usize = u32::MAX as usize - 1;

    /// Empties it for a grid of this many parts. That takes as long as the last search, not as the grid.
    pub fn reset(&mut self, part_count: usize) -> Result<(), Error> {
        let slots = &mut self.slots[..];
        self.parts.drain(..).for_each(|part| slots[part] = 0);
        if slots.len() < part_count {
            self.slots = ZeroedVec::zeroed(part_count)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn find(&self, part: usize) -> Option<usize> {
        (self.slots[part] as usize).checked_sub(1)
    }

    /// The slot, or `usize::MAX`, for a caller that must not branch on which. The part may lie outside the grid.
    #[inline(always)]
    pub fn slot_or_max(&self, part: usize) -> usize {
        self.slots.get(part).map_or(0, |&slot| slot as usize).wrapping_sub(1)
    }

    /// Returns the part's new slot.
    pub fn add(&mut self, part: usize) -> Result<usize, Error> {
        debug_assert!(self.find(part).is_none() && self.parts.len() < Self::MOST_SLOTS);
        memory::push(&mut self.parts, part)?;
        self.slots[part] = self.parts.len() as u32;
        Ok(self.parts.len() - 1)
    }
}
