//! Which search a caller asks for, and which one gave an answer.

use std::fmt;

/// Whether an engine may head for the exit. Every method gives the same distances, except at
/// [any angle](crate::Connectivity::Any), where [`Method::Wavefronts`] may find other legs than the rest.
///
/// ```
/// use dungeon_bfs::{Algorithm, Cpu, Engine, Method, Reader};
///
/// let query = Reader::new(&b"1 1 5\nS...E\n"[..]).next().expect("one dungeon")?;
/// let answer = Cpu::new().solve(&query.with_method(Method::Wavefronts))?;
/// assert_eq!((answer.minutes(), answer.algorithm()), (Some(4), Algorithm::Wavefronts));
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The CPU heads for the exit where it can. So a [`Fallback`](crate::Fallback) gives it the pairs of a batch
    /// that share no search.
    #[default]
    Auto,
    /// Never head for the exit: the breadth-first search, or in costs the search that makes fields.
    Wavefronts,
    /// Head for the exit where the query allows it, and go on to the wavefronts if that gives up. Its queries share
    /// no search. The GPU has only the wavefronts.
    Guided,
}

/// The search that gave an answer. It displays as `wavefronts`, `detours`, `a-star`, `buckets`, `sweeps`,
/// `theta-star` or `dijkstra`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Algorithm {
    /// Breadth-first search, a minute at a time.
    Wavefronts,
    /// Hadlock's search for minutes, which heads for the exit.
    Detours,
    /// A search for costs that heads for the exits.
    AStar,
    /// Wavefronts of costs, a range of costs at a time.
    Buckets,
    /// Rows of costs that are relaxed as vectors, tile by tile.
    Sweeps,
    /// Lazy Theta*, for legs at any angle.
    ThetaStar,
    /// The [`Reference`](crate::Reference)'s search for costs.
    Dijkstra,
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Wavefronts => "wavefronts",
            Self::Detours => "detours",
            Self::AStar => "a-star",
            Self::Buckets => "buckets",
            Self::Sweeps => "sweeps",
            Self::ThetaStar => "theta-star",
            Self::Dijkstra => "dijkstra",
        })
    }
}
