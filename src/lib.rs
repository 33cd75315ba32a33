//! Exact shortest paths through 3D grids of rock and open cells, on a GPU or the CPU.
//!
//! A move goes one cell north, south, west, east, up or down, and takes a minute. With [`Costs`], moves may
//! also be diagonal, and cost their length times the [`Weights`] of their cells. A [`Clearance`] makes room for a body with a radius.
//!
//! 1. Get a [`Grid`] from a [`Reader`], an [`Array`], a slice or a closure.
//! 2. Put a [`Query`] to it: starts, exits, and whether a [`Route`] or a [`Field`] is wanted.
//! 3. Have an [`Engine`] solve it: [`Cpu`], [`Gpu`], or [`Fallback`] for the GPU where there is one. A
//!    [`Solver`] takes whole batches.
//! 4. Read the [`Answer`], and hold it against the plain [`Reference`] search with [`check`].
//!
//! ```
//! use dungeon_bfs::{Cell, Cpu, Engine, Grid, Query, Shape, check};
//!
//! // A cube with a wall across the middle level, and one hole in it.
//! let grid = Grid::from_fn(Shape::new(9, 9, 9)?, |cell| cell.level != 4 || (cell.row, cell.column) == (8, 8))?;
//! let query = Query::new(&grid).with_starts([Cell::new(0, 0, 0)])?.with_exits([Cell::new(8, 0, 0)])?.with_route();
//!
//! let answer = Cpu::new().solve(&query)?;
//! assert_eq!(answer.minutes(), Some(40));
//! assert_eq!(answer.route().map(|route| route.moves().len()), Some(40));
//! check(&query, &answer)?;
//! # Ok::<(), dungeon_bfs::Error>(())
//! ```
//!
//! The library never prints and never exits. Its default feature, `cli`, only builds the `dungeon`
//! binary; turn it off with `default-features = false`.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "cells are counted in `usize` and bricks are uploaded as they lie: a 64-bit little-endian target is needed"
);

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod answer;
mod base;
mod clearance;
mod cpu;
mod engine;
mod formats;
mod gpu;
mod grid;
#[doc(hidden)]
pub mod memory;
mod pool;
mod query;
mod reference;
mod rules;
#[cfg(test)]
mod samples;
mod solver;
mod tortuosity;

pub use answer::directions::Directions;
pub use answer::field::{Field, Flood};
pub use answer::provenance::{EngineKind, Reason};
pub use answer::route::Route;
pub use answer::{Answer, Measure, Outcome};
pub use base::error::{Error, GpuError};
pub use base::progress::Progress;
pub use base::shape::{Cell, Shape};
pub use clearance::Clearance;
pub use cpu::Cpu;
pub use engine::{Context, Engine, Stats};
pub use formats::read::{Array, OpenValues, Reader, ValueType};
pub use formats::write::Format;
pub use gpu::{Adapter, AdapterKind, Gpu};
pub use grid::labels::Labels;
pub use grid::step::Step;
pub use grid::voxel_size::VoxelSize;
pub use grid::{Face, Grid, Place};
pub use query::Query;
pub use query::body::Border;
pub use query::method::{Algorithm, Method};
pub use reference::{Reference, check};
pub use rules::costs::Costs;
pub use rules::image::Image;
pub use rules::weights::Weights;
pub use rules::{Connectivity, Metric};
pub use solver::batches::{Answers, Counts, Solver};
pub use solver::fallback::Fallback;
pub use tortuosity::Tortuosity;
// Only the command line and the Python package need these.
#[doc(hidden)]
pub use {
    answer::rounded::Rounded,
    gpu::{Profile, TestFault, TestReport},
    solver::fallback::{Device, SharedGpu},
};
