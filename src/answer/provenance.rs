//! Which engine gave an answer, and why.

use std::fmt;

use crate::GpuError;

/// Names an engine. It displays as `reference`, `cpu` or `gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EngineKind {
    /// [`Reference`](crate::Reference).
    Reference,
    /// [`Cpu`](crate::Cpu).
    Cpu,
    /// [`Gpu`](crate::Gpu).
    Gpu,
}

impl fmt::Display for EngineKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reference => "reference",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        })
    }
}

/// Why the CPU answered a query that was meant for the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// There is no GPU, it has failed, or the query is too much for it.
    Gpu(GpuError),
    /// The query is one of a batch on one grid, and shares no search with the others.
    Pairs,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gpu(error) => error.fmt(f),
            Self::Pairs => f.write_str(
                "pairs that share no search are far quicker when they head for their exits, which the GPU does not \
                 (the method `wavefronts` keeps them there)",
            ),
        }
    }
}
