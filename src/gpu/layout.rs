//! How the searches of a run map to partitions and to buffers.

use std::ops::Range;

/// A *partition* is a part of a grid with its own queues. A *buffer set* is the buffers that a kernel binds together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RunLayout {
    /// Each search is one partition, and all share one buffer set.
    Batch { search_count: usize },
    /// One search on a grid that exceeds a binding. Each partition has its own buffer set.
    Partitioned { partition_count: usize },
}

impl RunLayout {
    /// A grid of several partitions has its run to itself.
    pub fn new(search_count: usize, partition_count: usize) -> Self {
        if partition_count > 1 { Self::Partitioned { partition_count } } else { Self::Batch { search_count } }
    }

    pub fn is_partitioned(self) -> bool {
        matches!(self, Self::Partitioned { .. })
    }

    pub fn count_buffer_sets(self) -> usize {
        self.get_search_partitions(0).len()
    }

    pub fn get_search_partitions(self, search: usize) -> Range<usize> {
        match self {
            Self::Batch { .. } => search..search + 1,
            Self::Partitioned { partition_count } => 0..partition_count,
        }
    }

    pub fn get_bound_partitions(self, buffer_set: usize) -> Range<usize> {
        match self {
            Self::Batch { search_count } => 0..search_count,
            Self::Partitioned { .. } => buffer_set..buffer_set + 1,
        }
    }

    pub fn get_search(self, partition: usize) -> usize {
        if self.is_partitioned() { 0 } else { partition }
    }

    pub fn get_buffer_set(self, partition: usize) -> usize {
        if self.is_partitioned() { partition } else { 0 }
    }

    /// Returns the partition of `search` that lies in `buffer_set`.
    pub fn get_partition(self, search: usize, buffer_set: usize) -> usize {
        if self.is_partitioned() { buffer_set } else { search }
    }

    /// Returns the dispatches that cover `partitions`: for each, a buffer set and the partitions along its y axis.
    pub fn split_by_buffer_set(
        self,
        partitions: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let count = if self.is_partitioned() { 1 } else { partitions.len().max(1) };
        partitions.step_by(count).map(move |first| (self.get_buffer_set(first), first..first + count))
    }
}
