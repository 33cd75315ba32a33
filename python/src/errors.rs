//! The library's errors as Python's exceptions.

use dungeon_bfs::Error;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, create_exception};

create_exception!(dungeon_bfs, GpuError, PyRuntimeError, "There is no usable GPU, or it failed.");
create_exception!(
    dungeon_bfs,
    CheckError,
    PyRuntimeError,
    "The plain reference search found an answer wrong."
);

pub fn raised(error: Error) -> PyErr {
    raised_at("", error)
}

/// With `place` before its message.
pub fn raised_at(place: &str, error: Error) -> PyErr {
    let message = format!("{place}{error}");
    match error {
        Error::Io(error) => error.into(),
        Error::Outside { .. } => PyIndexError::new_err(message),
        Error::InRock { .. } => {
            PyValueError::new_err(format!("{message}; Grid(snap=D) would move it to an open cell within D"))
        }
        Error::NoRoom { snap: 0.0, .. } => PyValueError::new_err(format!(
            "{message}; Grid(snap=D) would move it to a cell with room within D, and border=\"open\" gives room at the grid's border"
        )),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::Gpu(_) => GpuError::new_err(message),
        Error::Disagreement(_) => CheckError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
