//! A radix heap: a priority queue for keys that never fall below the last one taken.
//!
//! Keys are floats from 0 up, whose bits are in their order.

use crate::{Error, memory};

/// An entry lies in the bucket of the highest bit in which its key differs from `last`.
pub(in crate::cpu) struct Queue<T> {
    /// The entries whose key is `last`. The newest is taken first, which runs straight across a plateau.
    ties: Vec<T>,
    buckets: [Vec<(u64, T)>; 64],
    /// Of each bucket; the greatest number if it is empty.
    least_keys: [u64; 64],
    /// A bit for each bucket that has entries.
    filled: u64,
    last: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let buckets = std::array::from_fn(|_| Vec::new());
        Self { ties: Vec::new(), buckets, least_keys: [u64::MAX; _], filled: 0, last: 0 }
    }
}

impl<T: Copy> Queue<T> {
    pub fn clear(&mut self) {
        self.ties.clear();
        self.buckets.iter_mut().for_each(Vec::clear);
        self.least_keys = [u64::MAX; _];
        self.filled = 0;
        self.last = 0;
    }

    /// A key that rounding has put below the last counts as equal to it.
    #[inline(always)]
    pub fn push(&mut self, key: f64, entry: T) -> Result<(), Error> {
        self.insert(key.to_bits(), entry)
    }

    #[inline(always)]
    fn insert(&mut self, key: u64, entry: T) -> Result<(), Error> {
        if key <= self.last {
            return memory::push(&mut self.ties, entry);
        }
        let bucket = (key ^ self.last).ilog2() as usize;
        self.filled |= 1 << bucket;
        self.least_keys[bucket] = self.least_keys[bucket].min(key);
        memory::push(&mut self.buckets[bucket], (key, entry))
    }

    /// Infinity if the queue is empty.
    #[inline]
    pub fn least_key(&self) -> f64 {
        if !self.ties.is_empty() {
            return f64::from_bits(self.last);
        }
        self.least_keys
            .get(self.filled.trailing_zeros() as usize)
            .map_or(f64::INFINITY, |&key| f64::from_bits(key))
    }

    /// How many entries the next taking deals with. Not all of them need have the least key.
    #[inline]
    pub fn nearest_count(&self) -> usize {
        match self.ties.len() {
            0 => self.buckets.get(self.filled.trailing_zeros() as usize).map_or(0, Vec::len),
            ties => ties,
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Result<Option<T>, Error> {
        if self.ties.is_empty() && self.filled != 0 {
            self.spread_lowest()?;
        }
        Ok(self.ties.pop())
    }

    /// Replaces `entries` by all that have the least key, and returns that key.
    #[inline]
    pub fn take_least(&mut self, entries: &mut Vec<T>) -> Result<f64, Error> {
        if self.ties.is_empty() && self.filled != 0 {
            self.spread_lowest()?;
        }
        entries.clear();
        std::mem::swap(entries, &mut self.ties);
        Ok(f64::from_bits(self.last))
    }

    fn spread_lowest(&mut self) -> Result<(), Error> {
        let lowest = self.filled.trailing_zeros() as usize;
        self.filled &= self.filled - 1;
        self.last = std::mem::replace(&mut self.least_keys[lowest], u64::MAX);
        let mut entries = std::mem::take(&mut self.buckets[lowest]);
        entries.drain(..).try_for_each(|(key, entry)| self.insert(key, entry))?;
        self.buckets[lowest] = entries;
        Ok(())
    }
}
