//! Arrays and places, as `dungeon_bfs/_arguments.py` hands them over.

use std::io::{self, BufRead, Cursor, Read};

use dungeon_bfs::{Array, Cell, Error, Place, Reader, Shape};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyIterator};

use crate::errors::raised;

#[derive(FromPyObject)]
pub struct Volume<'py> {
    /// The bytes that the array spans.
    span: PyReadonlyArray1<'py, u8>,
    value_type: String,
    sides: [usize; 3],
    strides: [isize; 3],
}

impl Volume<'_> {
    pub fn array(&self) -> PyResult<Array<'_>> {
        let Self { span, value_type, sides: [levels, rows, columns], strides } = self;
        let bytes = span.as_slice()?;
        let array =
            || Array::new(bytes, value_type.parse()?, Shape::new(*levels, *rows, *columns)?, *strides);
        array().map_err(raised)
    }
}

/// The values of a mask, of weights or of an image.
#[derive(FromPyObject)]
pub enum Values<'py> {
    InMemory(Volume<'py>),
    /// The bytes of an `.npy` file, piece by piece, and the axis along which its values come slowest.
    Stored(Py<PyIterator>, usize),
}

pub struct Pieces {
    pieces: Py<PyIterator>,
    piece: Cursor<PyBackedBytes>,
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.fill_buf()?.is_empty() {
            let next = Python::attach(|py| {
                self.pieces.bind(py).clone().next().map(|piece| PyResult::Ok(piece?.extract()?)).transpose()
            });
            if let Some(piece) = next.map_err(io::Error::other)? {
                self.piece = Cursor::new(piece);
            }
        }
        self.piece.read(buffer)
    }
}

impl Values<'_> {
    /// Makes something of them by the one of the two functions that suits them.
    pub fn read<'a, T: Send>(
        &'a self,
        py: Python,
        of_array: fn(&Array<'a>) -> Result<T, Error>,
        of_file: fn(Reader<Pieces>) -> Result<T, Error>,
    ) -> PyResult<T> {
        match self {
            Self::InMemory(volume) => volume.array().map(|array| py.detach(|| of_array(&array)))?,
            Self::Stored(pieces, axis) => {
                let file =
                    Pieces { pieces: pieces.clone_ref(py), piece: Cursor::new(PyBytes::new(py, &[]).into()) };
                py.detach(|| of_file(Reader::new(file).with_slowest_axis(*axis)))
            }
        }
        .map_err(raised)
    }
}

/// The usual kind comes first, since each that does not fit costs an exception.
#[derive(FromPyObject)]
pub enum Places<'py> {
    Cell(usize, usize, usize),
    Face(String),
    Cells(PyReadonlyArray2<'py, usize>),
    Volume(Volume<'py>),
}

/// The rows of an array with three columns.
pub fn cells<'a>(rows: &'a PyReadonlyArray2<usize>) -> PyResult<impl Iterator<Item = Cell> + 'a> {
    Ok(rows.as_slice()?.as_chunks().0.iter().copied().map(Cell::from))
}

impl Places<'_> {
    /// `keeps_labels` says that a volume's values matter, and not only where they are.
    pub fn to_list(&self, py: Python, keeps_labels: bool) -> PyResult<Vec<Place>> {
        let place = match self {
            &Self::Cell(level, row, column) => Ok(Cell::new(level, row, column).into()),
            Self::Cells(rows) => return Ok(cells(rows)?.map(Place::Cell).collect()),
            Self::Face(name) => name.parse(),
            Self::Volume(volume) if keeps_labels => volume
                .array()
                .map(|array| py.detach(|| array.to_labels()))?
                .map(|labels| Place::Labels(labels.into())),
            Self::Volume(volume) => {
                volume.array().map(|array| py.detach(|| array.to_grid()))?.map(Place::Mask)
            }
        };
        Ok(vec![place.map_err(raised)?])
    }
}
