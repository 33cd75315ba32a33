//! How a run can fail, and the exit status of each way.

use std::fmt::Display;
use std::io;

use dungeon_bfs::{Error, GpuError, Rounded};

use crate::terminal::escape_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Also an I/O error, a limit, or too little memory.
    BadInput = 1,
    BadUsage = 2,
    Disagreement = 3,
    GpuFailed = 4,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Whoever read the answers has gone, which is no fault.
    ClosedPipe,
    Message(Status, String),
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::Message(Status::BadInput, escape_line(message))
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Message(Status::BadUsage, escape_line(message))
    }
}

/// Puts where it happened before a failure's message.
pub fn at<E: Into<Failure>>(place: impl Display) -> impl FnOnce(E) -> Failure {
    move |error| match error.into() {
        Failure::Message(status, message) => {
            Failure::Message(status, format!("{}: {message}", escape_line(place)))
        }
        Failure::ClosedPipe => Failure::ClosedPipe,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let with_sizes;
        let (status, advice) = match error {
            Error::SpacingNeeded { likely: Some(sizes), .. } => {
                let sizes = sizes.map(|size| Rounded(size).to_string()).join(",");
                with_sizes =
                    format!(". If a cell's depth, height and width are {sizes}, give --spacing {sizes}");
                (Status::BadInput, &*with_sizes)
            }
            Error::SpacingNeeded { .. } => {
                (Status::BadInput, ". Or give a cell's sizes with --spacing; --spacing 1 counts cells")
            }
            Error::Disagreement(_) => (Status::Disagreement, ""),
            Error::Gpu(GpuError::NoAdapter(_)) => (Status::GpuFailed, "; see `dungeon devices`"),
            Error::Gpu(GpuError::NoAnyAngle) => {
                (Status::GpuFailed, "; give --connectivity 26, or use the CPU")
            }
            Error::Gpu(_) => (Status::GpuFailed, ""),
            Error::OpenValuesNeeded { .. } => {
                (Status::BadInput, ". Name them with --open VALUE or --open LO..HI")
            }
            Error::UnknownFormat => {
                (Status::BadInput, "; if it is bare values, give their shape with --raw LxRxC")
            }
            Error::InRock { .. } => {
                (Status::BadInput, "; dungeon --snap D would move it to the nearest open cell within D")
            }
            Error::NoRoom { snap: 0.0, .. } => (
                Status::BadInput,
                "; --snap D would move it to a cell with room within D, and --border open gives room at the grid's border",
            ),
            Error::NoRoom { .. } => (Status::BadInput, "; give a greater --snap"),
            Error::NoStart => (Status::BadInput, "; name one with --from, such as --from top"),
            _ => (Status::BadInput, ""),
        };
        Self::Message(status, escape_line(format_args!("{error}{advice}")))
    }
}

/// For writes to standard output. Other files' errors go through [`Error::Io`] and [`at`].
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::input(format_args!("standard output: {error}")),
        }
    }
}
