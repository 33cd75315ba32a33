//! Queries on their way to an engine, with where each came from.

use std::fmt;
use std::sync::Arc;

use dungeon_bfs::{Query, VoxelSize};

use crate::failure::Failure;

/// Where a query came from.
#[derive(Clone)]
pub struct Origin {
    pub file: Arc<str>,
    /// Counted from 1 within the file.
    pub dungeon: u64,
    /// Counted from 1, under `--queries`.
    pub query: Option<u64>,
    /// Of the dungeon whose files are written.
    pub voxel_size: Option<Arc<VoxelSize>>,
    /// What a route's points in JSON go by.
    pub size_of_points: Option<Arc<VoxelSize>>,
}

impl Origin {
    #[inline]
    pub fn new(file: Arc<str>, dungeon: u64) -> Self {
        Self { file, dungeon, query: None, voxel_size: None, size_of_points: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: dungeon {}", self.file, self.dungeon)?;
        self.query.map_or(Ok(()), |query| write!(f, ", query {query}"))
    }
}

/// What stands in the place of a query that could not be made.
pub struct Refusal {
    /// How many of the batch's queries come before it.
    pub after: usize,
    pub origin: Origin,
    pub failure: Failure,
}

#[derive(Default)]
pub struct Batch {
    pub queries: Vec<Query>,
    /// One for each query.
    pub origins: Vec<Origin>,
    pub refusals: Vec<Refusal>,
    pub weight: u64,
}

impl Batch {
    pub fn with_capacity(queries: usize) -> Self {
        Self { queries: Vec::with_capacity(queries), origins: Vec::with_capacity(queries), ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, query: Result<Query, Failure>, origin: Origin) {
        match query {
            Ok(query) => {
                self.queries.push(query);
                self.origins.push(origin);
            }
            Err(failure) => self.refusals.push(Refusal { after: self.queries.len(), origin, failure }),
        }
    }

    pub fn len(&self) -> usize {
        self.queries.len() + self.refusals.len()
    }
}
