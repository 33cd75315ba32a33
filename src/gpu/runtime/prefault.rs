//! Host memory for a field, whose pages are faulted in while the device searches.

use std::sync::mpsc::{self, Receiver};

use bytemuck::Pod;
use rayon::prelude::*;

use super::Result;
use crate::memory::{HUGE_PAGE, ZeroedVec};
use crate::pool::Pool;

const MIN_PAGE_BYTES: usize = 4 << 10;

/// A zeroed array. Its page faults take longer than filling it.
pub(crate) struct Prefaulted<T>(Receiver<ZeroedVec<T>>);

impl<T: Pod + Send> Prefaulted<T> {
    pub fn allocate(len: usize, threads: &Pool) -> Result<Self> {
        let mut values = ZeroedVec::<T>::zeroed(len)?;
        let (sender, receiver) = mpsc::channel();
        match (size_of_val(&values[..]) >= HUGE_PAGE).then(|| threads.threads()).flatten() {
            Some(threads) => threads.spawn(move || {
                let pages = bytemuck::cast_slice_mut::<T, u8>(&mut values).par_chunks_mut(HUGE_PAGE);
                pages.for_each(|page| page.iter_mut().step_by(MIN_PAGE_BYTES).for_each(|byte| *byte = 0));
                drop(sender.send(values));
            }),
            None => drop(sender.send(values)),
        }
        Ok(Self(receiver))
    }

    pub fn into_values(self) -> ZeroedVec<T> {
        self.0.recv().expect("the values are sent on every path")
    }
}
