//! Carries queries from the reading thread to the solving one, and the spent ones back. What is under way is bounded
//! by weight, not by count, so that it may be thousands of small dungeons but only one big one.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use dungeon_bfs::Query;

use super::batch::{Batch, Origin};
use crate::failure::Failure;

/// The weight that may be under way, in cells: 8 MiB of grids. A batch takes up to half.
pub const CAPACITY: u64 = 1 << 26;
/// While queries stream in, waiting this long gathers a batch and spares the reader a wake-up for each.
const LINGER: Duration = Duration::from_micros(300);

/// The reader fills the batches itself, so that a query is not copied again on another core.
#[derive(Default)]
struct Queued {
    /// All but the last are full.
    batches: VecDeque<Batch>,
    is_complete: bool,
    /// Whether to wait for full batches, which then do not depend on timing.
    gathers: bool,
}

impl Queued {
    fn is_ready(&self) -> bool {
        self.is_complete || self.batches.front().is_some_and(|batch| !self.gathers || is_full(batch))
    }
}

fn is_full(batch: &Batch) -> bool {
    batch.weight >= CAPACITY / 2
}

struct Queue {
    queued: Mutex<Queued>,
    became_ready: Condvar,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Queued> {
        self.queued.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Sender {
    queue: Arc<Queue>,
    spent: mpsc::Receiver<Batch>,
    /// Its queries are dropped one for each that is made: an allocator is several times faster when a block is freed
    /// by the thread that asks for the next.
    last_spent: Batch,
    last_spent_len: usize,
    under_way: u64,
}

pub struct Receiver {
    queue: Arc<Queue>,
    spent: mpsc::Sender<Batch>,
}

pub fn channel(gathers: bool) -> (Sender, Receiver) {
    let queued = Mutex::new(Queued { gathers, ..Queued::default() });
    let queue = Arc::new(Queue { queued, became_ready: Condvar::new() });
    let (spent_sender, spent) = mpsc::channel();
    (
        Sender { queue: queue.clone(), spent, last_spent: Batch::default(), last_spent_len: 0, under_way: 0 },
        Receiver { queue, spent: spent_sender },
    )
}

impl Sender {
    /// Hands the query over at once, and returns when there is room to make the next.
    #[inline]
    pub fn send(&mut self, query: Result<Query, Failure>, origin: Origin, weight: u64) {
        let mut queued = self.queue.lock();
        let was_ready = queued.is_ready();
        if queued.batches.back().is_none_or(is_full) {
            queued.batches.push_back(Batch::with_capacity(self.last_spent_len));
        }
        let batch = queued.batches.back_mut().expect("a batch has been begun");
        batch.push(query, origin);
        batch.weight += weight;
        if !was_ready && queued.is_ready() {
            self.queue.became_ready.notify_one();
        }
        drop(queued);

        self.under_way += weight;
        self.last_spent.queries.pop();
        self.last_spent.origins.pop();
        while let Some(spent) = self.next_spent() {
            self.under_way -= spent.weight;
            self.last_spent_len = spent.len();
            // A big grid's memory is needed for the next.
            self.last_spent = if spent.weight < CAPACITY { spent } else { Batch::default() };
        }
    }

    #[inline]
    fn next_spent(&self) -> Option<Batch> {
        if self.under_way >= CAPACITY {
            // A run that has failed takes no more batches, which would pile up until it ends.
            self.spent.recv().inspect_err(|_| self.queue.lock().batches.clear()).ok()
        } else {
            self.last_spent.queries.is_empty().then(|| self.spent.try_recv().ok())?
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.queue.lock().is_complete = true;
        self.queue.became_ready.notify_one();
    }
}

impl Receiver {
    /// Whether nothing has come yet, though something may.
    pub fn is_waiting(&self) -> bool {
        !self.queue.lock().is_ready()
    }

    fn next_batch(&self) -> Option<Batch> {
        let queued = self.queue.became_ready.wait_while(self.queue.lock(), |queued| !queued.is_ready());
        queued.unwrap_or_else(PoisonError::into_inner).batches.pop_front()
    }

    /// Calls `answer` with all that has come, again and again until the reader is done.
    pub fn for_each_batch(
        self,
        mut answer: impl FnMut(&Batch) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        while let Some(batch) = self.next_batch() {
            answer(&batch)?;
            let is_streaming = batch.len() > 1 && batch.weight < CAPACITY / 8;
            drop(self.spent.send(batch));
            if is_streaming {
                std::thread::sleep(LINGER);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use dungeon_bfs::{Grid, Shape};

    use super::*;

    /// The numbers of each batch's queries.
    fn batches(gathers: bool) -> Vec<Vec<u64>> {
        let (mut sender, receiver) = channel(gathers);
        let query = Query::new(&Grid::from_slice(Shape::new(1, 1, 1).unwrap(), &[true]).unwrap());
        let send =
            move |dungeon| sender.send(Ok(query.clone()), Origin::new("in".into(), dungeon), CAPACITY / 16);
        std::thread::spawn(move || (0..800).for_each(send));
        let mut batches = Vec::new();
        let note = |batch: &Batch| {
            batches.push(batch.origins.iter().map(|origin| origin.dungeon).collect());
            Ok(())
        };
        receiver.for_each_batch(note).unwrap();
        batches
    }

    #[test]
    fn everything_arrives_in_order_and_gathered_batches_are_full() {
        let [prompt, gathered] = [false, true].map(batches);
        assert!(prompt.iter().all(|batch| batch.len() <= 8) && gathered.iter().all(|batch| batch.len() == 8));
        assert_eq!([prompt.concat(), gathered.concat()], [(); 2].map(|()| (0..800).collect::<Vec<_>>()));
    }
}
