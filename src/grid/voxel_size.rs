//! A cell's size in the world, and a raster's place on the map, as a file gives them.

use crate::{Cell, Error, Shape};

/// Rasters line up if none of their corners lie farther apart than this share of a cell.
const MOST_SHIFT: f64 = 0.01;
/// Two sizes that differ by no more than this share are the same one, as two programs have rounded it.
const MOST_ROUNDING: f64 = 1e-4;
/// Dividing a length by a size may move a point this many cells off the edge on which it lies.
const EDGE_SLACK: f64 = 1e-7;
/// GeoTIFF's key for the EPSG code of a projected system.
pub(crate) const PROJECTED_SYSTEM: u64 = 3072;

/// A cell's size along the levels, rows and columns, and the unit if one is named.
#[derive(Clone, Debug, PartialEq)]
pub struct VoxelSize {
    sizes: [f64; 3],
    unit: Option<String>,
    pub(crate) map: Option<Box<MapPlace>>,
    pub(crate) doubt: Option<Doubt>,
    /// Whether the file counts lengths from elsewhere than its first cell, or against an axis, and is no map.
    pub(crate) has_own_origin: bool,
}

/// Why no length can go by what a file says of its cells. That stops costs, and nothing else.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Doubt {
    cause: String,
    /// Whether the sizes may well be right, so that a message can offer them.
    are_sizes_likely: bool,
}

/// A raster's place. Points and steps are `[y, x]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MapPlace {
    /// The centre of the first cell.
    pub origin: [f64; 2],
    /// To the next row, and to the next column.
    pub steps: [[f64; 2]; 2],
    /// Whether the file counts its rows from the last, as ROS does. That decides the cell of a point on an edge.
    pub counts_rows_backward: bool,
    /// The keys that define the coordinate system, with their values. It is empty if none is declared.
    pub system: Vec<(u64, Vec<f64>)>,
    /// The tags that say all this, for fields to carry on.
    pub tags: Vec<StoredTag>,
}

/// A TIFF tag, with its values in little-endian order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredTag {
    pub number: u16,
    pub field_type: u16,
    pub count: u32,
    pub bytes: Vec<u8>,
}

impl MapPlace {
    /// The row and the column of a point.
    fn cell_at(&self, point: [f64; 2]) -> [f64; 2] {
        let [down, across] = [0, 1].map(|axis| point[axis] - self.origin[axis]);
        let [[row_y, row_x], [column_y, column_x]] = self.steps;
        let area = row_y * column_x - row_x * column_y;
        [(down * column_x - across * column_y) / area, (across * row_y - down * row_x) / area]
    }

    fn point_at(&self, [row, column]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + row * self.steps[0][axis] + column * self.steps[1][axis])
    }

    pub fn has_system_of(&self, other: &Self) -> bool {
        self.system.is_empty() || other.system.is_empty() || self.system == other.system
    }

    pub fn lines_up_with(&self, other: &Self, shape: Shape) -> bool {
        let [_, rows, columns] = shape.sides().map(|side| side as f64);
        let stays = |corner: [f64; 2]| {
            let [row, column] = other.cell_at(self.point_at(corner));
            (row - corner[0]).hypot(column - corner[1]) <= MOST_SHIFT
        };
        [[0.0, 0.0], [rows, 0.0], [0.0, columns]].into_iter().all(stays)
    }
}

impl VoxelSize {
    /// # Errors
    /// [`Error::Invalid`] unless each size is finite and above 0.
    pub fn new(sizes: [f64; 3], unit: Option<&str>) -> Result<Self, Error> {
        match sizes.iter().find(|size| !(size.is_finite() && **size > 0.0)) {
            Some(size) => Err(Error::Invalid(format!("a spacing must be finite and above 0, found {size}"))),
            None => {
                Ok(Self { sizes, unit: unit.map(Into::into), map: None, doubt: None, has_own_origin: false })
            }
        }
    }

    /// For a file whose cells have no size that could be used, for this cause.
    pub(crate) fn unusable(cause: impl Into<String>) -> Self {
        let doubt = Some(Doubt { cause: cause.into(), are_sizes_likely: false });
        Self { sizes: [1.0; 3], unit: None, map: None, doubt, has_own_origin: false }
    }

    /// For a raster that has a place on a map which is not read, so that no point in lengths names a cell.
    pub(crate) fn unplaced(cause: impl Into<String>) -> Self {
        Self { has_own_origin: true, ..Self::unusable(cause) }
    }

    /// As [`VoxelSize::new`], for sizes that a file declares. Those that make no sense stop only costs.
    pub(crate) fn declared(sizes: [f64; 3], unit: Option<&str>) -> Self {
        Self::new(sizes, unit)
            .unwrap_or_else(|_| Self::unusable(format!("the file gives its cells the sizes {sizes:?}")))
    }

    /// The first doubt counts.
    pub(crate) fn doubted(mut self, cause: impl Into<String>, are_sizes_likely: bool) -> Self {
        self.doubt.get_or_insert_with(|| Doubt { cause: cause.into(), are_sizes_likely });
        self
    }

    /// The sizes of a raster at this place. Its cells are taken to be as deep as they are high.
    pub(crate) fn on_map(map: MapPlace, unit: Option<&str>) -> Self {
        let [height, width] = map.steps.map(|[y, x]| y.hypot(x));
        let cosine =
            (map.steps[0][0] * map.steps[1][0] + map.steps[0][1] * map.steps[1][1]) / (height * width);
        let size = Self { map: Some(map.into()), ..Self::declared([height, height, width], unit) };
        if cosine.abs() <= MOST_ROUNDING {
            size
        } else {
            size.doubted("the raster is sheared; straighten it with gdalwarp", false)
        }
    }

    /// Whether lengths can go by it.
    ///
    /// # Errors
    /// [`Error::SpacingNeeded`] with the cause, such as cells in degrees or a stack that gives no depth.
    pub fn ensure_usable(&self) -> Result<(), Error> {
        let Some(Doubt { cause, are_sizes_likely }) = self.doubt.clone() else { return Ok(()) };
        Err(Error::SpacingNeeded { cause, likely: are_sizes_likely.then_some(self.sizes) })
    }

    /// Whether two files say the same of a grid of this shape.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Self, shape: Shape) -> bool {
        let units = [self, other].map(|size| Self::micrometres_in(size.unit()?));
        let scale = units[0].zip(units[1]).map_or(1.0, |(own, others)| own / others);
        let agree = |axis: usize| (scale * self.sizes[axis] / other.sizes[axis] - 1.0).abs() <= MOST_ROUNDING;
        (0..3).all(|axis| shape.sides()[axis] == 1 || agree(axis))
    }

    /// As [`Costs::with_spacing`](crate::Costs::with_spacing) takes them.
    pub fn sizes(&self) -> [f64; 3] {
        self.sizes
    }

    /// The unit's name, such as `um`.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }

    /// Whether it has a place on a map, as that of a GeoTIFF or of a robot's map does.
    pub fn is_on_a_map(&self) -> bool {
        self.map.is_some()
    }

    /// Whether the file counts its coordinates from elsewhere than the first cell, as a map does.
    #[doc(hidden)]
    pub fn has_origin(&self) -> bool {
        self.is_on_a_map() || self.has_own_origin
    }

    /// The level, row and column of the cell at `[z, y, x]`, as whole numbers that may lie outside the grid. On a map
    /// those are its coordinates, and a point on an edge has the cell that GDAL or ROS gives it. Otherwise they are
    /// lengths from the first cell's centre, and a half rounds down.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the file has an origin of its own, and [`Error::SpacingNeeded`] as for costs.
    pub fn cell_at(&self, [z, y, x]: [f64; 3]) -> Result<[f64; 3], Error> {
        self.ensure_has_points()?;
        let half_down = |at: f64| (at - 0.5 - EDGE_SLACK).ceil();
        let half_up = |at: f64| (at + 0.5 + EDGE_SLACK).floor();
        let [depth, height, width] = self.sizes;
        let Some(map) = &self.map else { return Ok([z / depth, y / height, x / width].map(half_down)) };
        let [row, column] = map.cell_at([y, x]);
        Ok([
            half_down(z / depth),
            if map.counts_rows_backward { half_down(row) } else { half_up(row) },
            half_up(column),
        ])
    }

    /// The centre of a cell, as `[z, y, x]`.
    ///
    /// # Errors
    /// As [`VoxelSize::cell_at`].
    pub fn centre_of(&self, cell: Cell) -> Result<[f64; 3], Error> {
        self.ensure_has_points()?;
        let [level, row, column] = cell.coordinates().map(|at| at as f64);
        let [depth, height, width] = self.sizes;
        let [y, x] =
            self.map.as_ref().map_or([row * height, column * width], |map| map.point_at([row, column]));
        Ok([level * depth, y, x])
    }

    /// A map's coordinates name a cell even if they are no true lengths.
    fn ensure_has_points(&self) -> Result<(), Error> {
        if self.has_own_origin {
            return Err(Error::Invalid(
                "the file sets an origin of its own or inverts y, so a place in lengths is ambiguous; give it as a cell".into(),
            ));
        }
        if self.is_on_a_map() { Ok(()) } else { self.ensure_usable() }
    }

    /// How long a unit of length is, by any of its usual names.
    #[doc(hidden)]
    pub fn micrometres_in(unit: &str) -> Option<f64> {
        let name = unit.to_lowercase().replace("metre", "meter");
        Some(match name.strip_suffix('s').filter(|singular| singular.len() > 3).unwrap_or(&name) {
            "pm" | "picometer" => 1e-6,
            "å" | "angstrom" => 1e-4,
            "nm" | "nanometer" => 1e-3,
            // The micro sign in Latin-1 is no UTF-8.
            "um" | "µm" | "μm" | "\u{FFFD}m" | "micron" | "micrometer" => 1.0,
            "mm" | "millimeter" => 1e3,
            "cm" | "centimeter" => 1e4,
            "in" | "inch" | "inche" => 25_400.0,
            "ft" | "foot" | "feet" => 304_800.0,
            "ftus" => 1e6 * 1200.0 / 3937.0,
            "m" | "meter" => 1e6,
            "km" | "kilometer" => 1e9,
            _ => return None,
        })
    }
}
