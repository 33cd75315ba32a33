//! Everything that can go wrong.

use std::io;

use crate::{Cell, Shape};

/// Why an input was refused or a query has no answer.
///
/// A search that could not finish is always an `Error`, never a trapped [`Answer`](crate::Answer).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// Judge text is malformed.
    #[error("line {line}, column {column}, dungeon {dungeon}: expected {expected}, found {found}")]
    #[non_exhaustive]
    Text {
        /// The line, counted from 1.
        line: u64,
        /// The character within the line, counted from 1.
        column: u64,
        /// The dungeon within the input, counted from 1.
        dungeon: u64,
        /// What the format allows here.
        expected: String,
        /// What stands here.
        found: String,
    },

    /// A file is cut off, damaged or of a kind that cannot be read; the text names the cause.
    #[error("{0}")]
    Format(String),

    /// The input is binary data of no known format. [`Reader::with_raw`](crate::Reader::with_raw) reads bare values.
    #[error("the input is binary data of no known format")]
    UnknownFormat,

    /// The volume is not boolean and [`Reader::with_open_any`](crate::Reader::with_open_any) was not called.
    #[error("it is not known which values are open; the volume holds {found}")]
    #[non_exhaustive]
    OpenValuesNeeded {
        /// The values in the volume and their shares, in words.
        found: String,
    },

    /// Costs cannot go by what the file says of its cells' size, and no spacing was given in its place.
    #[error("{cause}")]
    #[non_exhaustive]
    SpacingNeeded {
        /// What the file declares or leaves open, in words.
        cause: String,
        /// The sizes that it probably means, if there are any.
        likely: Option<[f64; 3]>,
    },

    /// An argument, such as a shape or the spelling of a place, is not valid.
    #[error("{0}")]
    Invalid(String),

    /// A size is above one of the documented limits.
    #[error("{0}")]
    Limit(String),

    /// A start or an exit lies outside the grid.
    #[error("cell {cell} is outside the {shape} grid (cells count from 0)")]
    #[non_exhaustive]
    Outside {
        /// The cell that was asked for.
        cell: Cell,
        /// The grid's shape.
        shape: Shape,
    },

    /// A start or an exit lies in rock.
    #[error("cell {cell} is in rock")]
    #[non_exhaustive]
    InRock {
        /// The cell that was asked for.
        cell: Cell,
    },

    /// A start or an exit has no room for the body's radius, or lies in rock, and no cell within its snap will do.
    #[error("cell {cell} has no room for the body{}", if *snap > 0.0 { format!(", nor has any that it can snap to within {snap}") } else { String::new() })]
    #[non_exhaustive]
    NoRoom {
        /// The cell that was asked for.
        cell: Cell,
        /// How far it might have moved.
        snap: f64,
    },

    /// The query was never given a start.
    #[error("no start was given")]
    NoStart,

    /// Weights, an image, labels or a mask were asked of an input that is text.
    #[error(
        "expected a volume (.npy, TIFF, PNG, PGM or a folder of slices), found text; a matrix of numbers can be converted with numpy.loadtxt and numpy.save"
    )]
    NoVolume,

    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    #[error("the search was cancelled")]
    Cancelled,

    /// The host cannot supply a block of memory.
    #[error("not enough memory: a block of {} MiB is needed", bytes.div_ceil(1 << 20))]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the block.
        bytes: u64,
    },

    /// There is no usable GPU, or it failed.
    #[error(transparent)]
    Gpu(#[from] GpuError),

    /// [`check`](crate::check) found an answer wrong, or a search contradicted itself.
    #[error("the check failed: {0}")]
    Disagreement(String),
}

impl Error {
    pub(crate) fn no_way_back(cell: Cell) -> Self {
        Self::Disagreement(format!("the search left no way back from cell {cell}"))
    }
}

/// Why the GPU gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No adapter can run the kernels, or none has the name in `WGPU_ADAPTER_NAME`.
    #[error("{0}")]
    NoAdapter(String),

    /// The search is above one of the GPU engine's documented limits.
    #[error("above the GPU's limit: {0}")]
    Limit(String),

    /// The query is at [any angle](crate::Connectivity::Any).
    #[error("the GPU has no search at any angle")]
    NoAnyAngle,

    /// The search needs more memory than the device has.
    #[error("not enough GPU memory: {0}")]
    OutOfMemory(String),

    /// The device was lost, for instance to a driver reset.
    #[error("the GPU device was lost: {0}")]
    Lost(String),

    /// A submission did not run, or its result failed the certificate.
    #[error("the GPU went wrong: {0}")]
    Unfinished(String),

    /// The driver refused a request.
    #[error("the GPU driver failed: {0}")]
    Driver(String),
}

impl GpuError {
    /// Whether the GPU is of no more use. Otherwise only this query was too much for it.
    pub fn is_permanent(&self) -> bool {
        !matches!(self, Self::OutOfMemory(_) | Self::Limit(_) | Self::NoAnyAngle)
    }
}
