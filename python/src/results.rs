//! Answers as NumPy's arrays.

use dungeon_bfs::{Algorithm, Answer, Cell, Error, Grid, Query, Route};
use numpy::{Element, IntoPyArray, PyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{CheckError, raised};

#[derive(FromPyObject)]
pub enum FieldArray<'py> {
    Single(PyReadwriteArray1<'py, f32>),
    Double(PyReadwriteArray1<'py, f64>),
}

impl FieldArray<'_> {
    pub fn fill(&mut self, py: Python, answer: &Answer) -> PyResult<()> {
        let costs = answer.field().ok_or_else(|| CheckError::new_err("the search gave no field"))?;
        match self {
            Self::Single(array) => array.as_slice_mut().map(|values| py.detach(|| costs.copy_to(values))),
            Self::Double(array) => array.as_slice_mut().map(|values| py.detach(|| costs.copy_to(values))),
        }?
        .map_err(raised)
    }
}

/// The coordinates of one cell after another.
pub type Coordinates<'py> = Bound<'py, PyArray1<isize>>;

pub fn coordinates(py: Python<'_>, cells: impl Iterator<Item = Cell>) -> PyResult<Coordinates<'_>> {
    let mut coordinates = Vec::new();
    for cell in cells {
        coordinates.try_reserve(3).map_err(|error| raised(Error::Io(error.into())))?;
        coordinates.extend(cell.coordinates().map(|at| at as isize));
    }
    Ok(coordinates.into_pyarray(py))
}

/// Its cells, or at any angle its waypoints.
pub fn route<'py>(py: Python<'py>, route: &Route, answer: &Answer) -> PyResult<Coordinates<'py>> {
    if answer.algorithm() == Algorithm::ThetaStar {
        coordinates(py, route.waypoints())
    } else {
        coordinates(py, route.cells())
    }
}

/// The array has a value for each cell of the grid.
pub fn fill_open<T: Element>(
    grid: &Grid,
    array: &mut PyReadwriteArray1<T>,
    value: impl Fn(Cell) -> Option<T>,
) -> PyResult<()> {
    for (stored, cell) in array.as_slice_mut()?.iter_mut().zip(grid.shape().cells()) {
        if let Some(value) = value(cell).filter(|_| grid.is_open(cell)) {
            *stored = value;
        }
    }
    Ok(())
}

/// A finished search that has the route to every cell.
#[pyclass(frozen)]
pub struct SearchTree {
    pub query: Query,
    pub answer: Answer,
}

impl SearchTree {
    /// A cell without room is snapped or refused, as in any other search.
    fn open_cell(&self, py: Python, cell: [usize; 3]) -> PyResult<Cell> {
        let cell = Cell::from(cell);
        if self.query.grid().is_open(cell) {
            return Ok(cell);
        }
        let query = py.detach(|| self.query.clone().with_exits([cell])).map_err(raised)?;
        Ok(query.exits().next().unwrap_or(cell))
    }
}

#[pymethods]
impl SearchTree {
    fn distance(&self, py: Python, cell: [usize; 3]) -> PyResult<f64> {
        Ok(self.answer.distance_to(self.open_cell(py, cell)?).unwrap_or(f64::INFINITY))
    }

    fn route<'py>(&self, py: Python<'py>, cell: [usize; 3]) -> PyResult<Option<Coordinates<'py>>> {
        let route = self.answer.route_to(self.open_cell(py, cell)?).map_err(raised)?;
        route.map(|found| self::route(py, &found, &self.answer)).transpose()
    }

    fn farthest(&self, py: Python) -> PyResult<Option<[usize; 3]>> {
        Ok(py.detach(|| self.answer.farthest_cell()).map_err(raised)?.map(Cell::coordinates))
    }

    fn method(&self) -> String {
        self.answer.algorithm().to_string()
    }

    fn fill_field(&self, py: Python, mut field: FieldArray) -> PyResult<()> {
        field.fill(py, &self.answer)
    }

    fn fill_directions(&self, mut directions: PyReadwriteArray1<u8>) -> PyResult<()> {
        let found = self
            .answer
            .directions()
            .ok_or_else(|| PyValueError::new_err("routes at any angle have legs, and no directions"))?;
        directions
            .as_slice_mut()?
            .iter_mut()
            .zip(found.values())
            .for_each(|(value, &direction)| *value = direction);
        Ok(())
    }
}
