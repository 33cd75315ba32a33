//! An engine's threads. It has its own, since rayon's global pool would not survive a fork.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// The threads start when they are first needed.
pub(crate) struct Pool {
    most: usize,
    count: OnceLock<usize>,
    /// Holds `None` if there is one thread, or the system gave no more.
    threads: OnceLock<Option<ThreadPool>>,
}

/// Does all work on the calling thread.
pub(crate) static ONE_THREAD: Pool = Pool::of_at_most(1);

impl Pool {
    /// It has no more threads than there are cores.
    pub const fn of_at_most(threads: usize) -> Self {
        Self { most: threads, count: OnceLock::new(), threads: OnceLock::new() }
    }

    #[cfg(test)]
    pub fn of_exactly(threads: usize) -> Self {
        Self { count: threads.into(), ..Self::of_at_most(threads) }
    }

    pub fn get_max_threads(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.most).unwrap_or(NonZeroUsize::MIN)
    }

    pub fn count(&self) -> usize {
        *self.count.get_or_init(|| std::thread::available_parallelism().map_or(1, Into::into).min(self.most))
    }

    pub fn threads(&self) -> Option<&ThreadPool> {
        let start =
            || (self.count() > 1).then(|| ThreadPoolBuilder::new().num_threads(self.count()).build().ok())?;
        (self.most > 1).then(|| self.threads.get_or_init(start).as_ref())?
    }

    /// Has the threads do `work`, while the calling thread does its `own`.
    pub fn meanwhile(
        &self,
        work: impl FnOnce() -> Result<(), Error> + Send,
        own: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(threads) = self.threads() else { return own().and_then(|()| work()) };
        let mut worked = Ok(());
        threads.in_place_scope(|scope| {
            scope.spawn(|_| worked = work());
            own()
        })?;
        worked
    }

    /// Calls `work` with each part. After a failure, parts may be left out.
    pub fn try_for_each<T: Send>(
        &self,
        mut parts: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<(), Error> + Send + Sync,
    ) -> Result<(), Error> {
        match (parts.len() > 1).then(|| self.threads()).flatten() {
            Some(threads) => threads.install(|| parts.par_bridge().try_for_each(work)),
            None => parts.try_for_each(work),
        }
    }
}
