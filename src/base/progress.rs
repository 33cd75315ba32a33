//! Counters that another thread can watch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::Error;

/// How far a reader or a search has come. Clones share their counters, so one thread can draw
/// a progress bar while another works.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    bytes_read: AtomicU64,
    minute: AtomicU64,
    /// The bits of an `f64`.
    cost: AtomicU64,
    cells_reached: AtomicU64,
    is_checking: AtomicBool,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The bytes taken from the input so far, before any decompression.
    pub fn bytes_read(&self) -> u64 {
        self.0.bytes_read.load(Relaxed)
    }

    /// The minutes that the running search has covered. Short searches may not report.
    pub fn minute(&self) -> u64 {
        self.0.minute.load(Relaxed)
    }

    /// The cost that a running search for costs has covered. Short searches may not report.
    pub fn cost(&self) -> f64 {
        f64::from_bits(self.0.cost.load(Relaxed))
    }

    /// Makes the searches that report here fail soon with [`Error::Cancelled`], now and from now on.
    /// Their engine can still be used for others.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// The cells that the running search has reached. Short searches may not report, and the GPU's wavefronts do not.
    pub fn cells_reached(&self) -> u64 {
        self.0.cells_reached.load(Relaxed)
    }

    /// Whether the running search is that of a check.
    #[doc(hidden)]
    pub fn is_checking(&self) -> bool {
        self.0.is_checking.load(Relaxed)
    }

    pub(crate) fn while_checking<T>(&self, check: impl FnOnce() -> T) -> T {
        self.0.is_checking.store(true, Relaxed);
        let result = check();
        self.0.is_checking.store(false, Relaxed);
        result
    }

    pub(crate) fn add_bytes(&self, bytes: usize) {
        self.0.bytes_read.fetch_add(bytes as u64, Relaxed);
    }

    pub(crate) fn ensure_wanted(&self) -> Result<(), Error> {
        if self.0.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn set_search(&self, minute: u64, cells_reached: u64) -> Result<(), Error> {
        self.0.minute.store(minute, Relaxed);
        self.set_cost(0.0, cells_reached)
    }

    pub(crate) fn set_cost(&self, cost: f64, cells_reached: u64) -> Result<(), Error> {
        self.0.cost.store(cost.to_bits(), Relaxed);
        self.0.cells_reached.store(cells_reached, Relaxed);
        self.ensure_wanted()
    }
}
