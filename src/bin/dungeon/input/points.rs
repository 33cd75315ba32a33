//! Places as they are written, some of which become a cell only once the grid is known.

use std::str::FromStr;
use std::sync::Arc;

use dungeon_bfs::{Cell, Grid, Place, Rounded, VoxelSize};

use crate::args::Coordinates;
use crate::failure::Failure;

/// A bound that is this near to 0 is 0 with a rounding error.
const ROUNDING_IN_CELLS: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq)]
pub enum Unit {
    Cells,
    /// As ImageJ counts its slices.
    CellsFromOne,
    /// That of a table's plain `x`, `y` or `z`.
    Unstated,
    /// That of the grid's voxel size or spacing.
    Lengths,
    Named(String),
}

/// One of a point's coordinates: where it stands in a row, what it is called, and what it counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub index: usize,
    pub name: String,
    pub unit: Unit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    Place(Place),
    /// The columns are those of the level, row and column, or of the last two. The values end with theirs.
    Point {
        columns: Arc<[Column]>,
        values: [f64; 3],
    },
}

impl FromStr for Written {
    type Err = String;

    /// A cell, a face, or a point such as `x=1.2,y=-0.5`.
    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('=') {
            let advice = "; a point in lengths or on a map is written x=1.2,y=-0.5";
            let is_no_cell = text.contains(['.', '-']) && !text.contains(char::is_alphabetic);
            return text
                .parse()
                .map(Self::Place)
                .map_err(|error| format!("{error}{}", if is_no_cell { advice } else { "" }));
        }
        let value = |name: &str| {
            let mut entries = text.split(',').filter_map(|entry| entry.split_once('='));
            entries
                .find(|(own, _)| own.trim().eq_ignore_ascii_case(name))?
                .1
                .trim()
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
        };
        let values = ["z", "y", "x"].map(value);
        let names = ["z", "y", "x"].into_iter().skip(values[0].is_none().into());
        let columns: Arc<[Column]> =
            names.map(|name| Column { index: 0, name: name.into(), unit: Unit::Lengths }).collect();
        match values {
            [z, Some(y), Some(x)] if text.split(',').count() == columns.len() => {
                Ok(Self::Point { columns, values: [z.unwrap_or(0.0), y, x] })
            }
            _ => Err(format!("expected a point as x=NUMBER,y=NUMBER, perhaps with z=NUMBER, found {text:?}")),
        }
    }
}

/// What coordinates are measured by on one grid.
pub struct Scale {
    pub grid: Grid,
    /// For lengths that name no unit. Those that do go by the grid's own voxel size.
    pub size: Option<VoxelSize>,
    /// What a table's `x`, `y` and `z` are, unless that is in doubt.
    pub coordinates: Option<Coordinates>,
}

impl Scale {
    /// One of the column's units in the voxel size's, or `None` if it counts cells.
    fn length_of_unit(&self, Column { name, unit, .. }: &Column) -> Result<Option<f64>, String> {
        let own_size = self.grid.voxel_size().filter(|own| own.has_origin() || own.ensure_usable().is_ok());
        let own_unit = own_size.and_then(VoxelSize::unit);
        let differs = |(own, given): (&VoxelSize, &VoxelSize)| {
            !own.has_origin() && !own.agrees_with(given, self.grid.shape())
        };
        match (unit, self.coordinates) {
            (Unit::Cells | Unit::CellsFromOne, _) | (Unit::Unstated, Some(Coordinates::Cells)) => Ok(None),
            (Unit::Unstated, None) => Err(format!(
                "the grid has a voxel size or a spacing, so {name} may be in cells or a length; say which with --coordinates cells or --coordinates lengths"
            )),
            (Unit::Unstated, _) if own_size.zip(self.size.as_ref()).is_some_and(differs) => Err(format!(
                "--spacing differs from the file's voxel size, so the lengths in {name} may go by either; for the file's, name their unit, as in \"{name} ({})\", or else write each place as x=NUMBER,y=NUMBER",
                own_unit.unwrap_or("um")
            )),
            (Unit::Unstated | Unit::Lengths, _) if self.size.is_some() => Ok(Some(1.0)),
            (Unit::Unstated | Unit::Lengths, _) => {
                Err("a place in lengths needs a voxel size, from the grid's file or --spacing".into())
            }
            (Unit::Named(unit), _) => {
                match [Some(unit.as_str()), own_unit].map(|unit| VoxelSize::micrometres_in(unit?)) {
                    [Some(named), Some(own)] => Ok(Some(named / own)),
                    [Some(_), None] => Err(format!(
                        "the column {name} has lengths, but the grid has no voxel size with a unit; divide them by it, and name the columns level,row,column"
                    )),
                    [None, _] => Err(format!(
                        "the column {name} is in {unit}, which is neither pixels nor a known length"
                    )),
                }
            }
        }
    }

    /// Such as `x from -1 to 2 and y from -0.5 to 1.5`.
    fn extent(&self, size: &VoxelSize) -> Result<String, Failure> {
        let sides = self.grid.shape().sides();
        let corner =
            |far: usize| size.centre_of([0, 1, 2].map(|axis| (far >> axis & 1) * (sides[axis] - 1)).into());
        let centres = (0..8).map(corner).collect::<Result<Vec<_>, _>>()?;
        let neighbours = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|cell| size.centre_of(cell.into()));
        let span = |axis: usize| {
            let along = centres.iter().map(|centre| centre[axis]);
            let half: f64 =
                neighbours.iter().flatten().map(|it| (it[axis] - centres[0][axis]).abs() / 2.0).sum();
            let [least, most] =
                [along.clone().fold(f64::INFINITY, f64::min) - half, along.fold(f64::MIN, f64::max) + half]
                    .map(|bound| Rounded(if bound.abs() < ROUNDING_IN_CELLS * half { 0.0 } else { bound }));
            format!("{} from {least} to {most}", ["z", "y", "x"][axis])
        };
        Ok((usize::from(sides[0] == 1)..3).rev().map(span).collect::<Vec<_>>().join(" and "))
    }

    pub fn place_of(&self, written: &Written) -> Result<Place, Failure> {
        let shape = self.grid.shape();
        let (columns, values) = match written {
            Written::Point { columns, values } => (columns, values),
            Written::Place(place) => return self.refuse_coordinates_as_cell(place).map(|()| place.clone()),
        };
        let first_axis = 3 - columns.len();
        let mut lengths = [None; 3];
        for (axis, column) in (first_axis..).zip(&**columns) {
            lengths[axis] =
                self.length_of_unit(column).map_err(Failure::input)?.map(|unit| unit * values[axis]);
        }
        let names_unit = columns.iter().any(|column| matches!(column.unit, Unit::Named(_)));
        let size = if names_unit { self.grid.voxel_size() } else { self.size.as_ref() };
        let size = size.filter(|_| lengths.iter().any(Option::is_some));
        let converted = size.map(|size| size.cell_at(lengths.map(Option::unwrap_or_default))).transpose()?;
        let mut cell = [0; 3];
        for (axis, Column { name, unit, .. }) in (first_axis..).zip(&**columns) {
            let value = values[axis];
            // ImageJ has a pixel's centre at the half after its number, so a half rounds down.
            let counted = (value - f64::from(*unit == Unit::CellsFromOne) - 0.5).ceil();
            let at = lengths[axis].and(converted).map_or(counted, |converted| converted[axis]);
            if !(0.0..shape.sides()[axis] as f64).contains(&at) {
                return Err(Failure::input(match size.filter(|_| lengths[axis].is_some()) {
                    Some(size) => {
                        // On a rotated map, no one coordinate is at fault.
                        let named = columns.iter().zip(&values[first_axis..]).rev();
                        let point: Vec<_> = named.map(|(it, value)| format!("{}={value}", it.name)).collect();
                        format!("{} is off the map; that spans {}", point.join(","), self.extent(size)?)
                    }
                    None => format!("{name} is {value}, which is outside the {shape} grid, counted from 0"),
                }));
            }
            cell[axis] = at as usize;
        }
        Ok(if first_axis == 0 {
            Cell::from(cell).into()
        } else {
            Place::Pixel { row: cell[1], column: cell[2] }
        })
    }

    fn refuse_coordinates_as_cell(&self, place: &Place) -> Result<(), Failure> {
        let [_, rows, columns] = self.grid.shape().sides();
        match (place, self.size.as_ref().filter(|size| size.is_on_a_map())) {
            (&Place::Pixel { row, column }, Some(size)) if row >= rows || column >= columns => {
                Err(Failure::input(format_args!(
                    "{row},{column} is no cell of the {rows}x{columns} grid. A map's coordinates are written x=NUMBER,y=NUMBER, and this one spans {}",
                    self.extent(size)?
                )))
            }
            _ => Ok(()),
        }
    }
}
