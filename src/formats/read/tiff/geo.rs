//! A GeoTIFF's cell size, its place on the map, and the scale of its heights.

use std::ops::RangeInclusive;

use super::directory::Directory;
use super::refusal;
use crate::formats::read::projection::{
    IN_DEGREES, WORLD_PROJECTION, has_esri_world_name, has_local_method, names_a_world_projection,
};
use crate::grid::voxel_size::{MapPlace, PROJECTED_SYSTEM, StoredTag};
use crate::{Error, VoxelSize};

const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const KEY_DIRECTORY: u16 = 34735;
const KEY_NUMBERS: u16 = 34736;
const KEY_TEXTS: u16 = 34737;
/// An older matrix, and a camera's model.
const OTHER_PLACES: [u16; 2] = [33920, 50844];

// Keys, and the values that matter.
const MODEL_TYPE: u64 = 1024;
const GEOGRAPHIC: f64 = 2.0;
const GEOCENTRIC: f64 = 3.0;
const RASTER_TYPE: u64 = 1025;
const PIXEL_IS_POINT: f64 = 2.0;
const GEOGRAPHIC_SYSTEM: u64 = 2048;
const USER_DEFINED: f64 = 32767.0;
const PROJECTION: u64 = 3074;
const PROJECTION_METHOD: u64 = 3075;
const LINEAR_UNIT: u64 = 3076;
const VERTICAL_SYSTEM: u64 = 4096;
const UNITS: [(u32, &str); 4] = [(9001, "m"), (9002, "ft"), (9003, "ftUS"), (9036, "km")];
/// The methods for regions: transverse and oblique Mercator, the conic and most azimuthal ones, and national grids.
const LOCAL_METHODS: [u32; 19] = [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 22, 26, 27];
const HOTINE_METHOD: f64 = 9815.0;
/// EPSG's projections for state planes, and for UTM and Gauss-Krüger zones.
const ZONE_PROJECTIONS: RangeInclusive<f64> = 10_000.0..=18_999.0;
/// The first and last codes of EPSG's systems that are not in metres, although their names give no unit.
#[rustfmt::skip]
const UNMARKED_UNITS: [[u16; 2]; 31] = [
    [2066, 2066], [2136, 2136], [2155, 2160], [2194, 2194], [2204, 2204], [2314, 2314], [2964, 2964], [3080, 3080],
    [3102, 3102], [3139, 3140], [3167, 3167], [3407, 3407], [3561, 3565], [3991, 3992], [4455, 4456], [5472, 5472],
    [5588, 5589], [5623, 5625], [6128, 6202], [6391, 6391], [6966, 6966], [7057, 7070], [8518, 8540], [10481, 10481],
    [22300, 22300], [24100, 24571], [26729, 26813], [27291, 27292], [29371, 29385], [29871, 30200], [32001, 32099],
];
/// EPSG's systems for the whole world.
const WORLD_SYSTEMS: [u32; 18] = [
    3349, 3395, 3410, 3752, 3785, 3832, 3857, 3975, 3994, 4087, 4088, 5641, 6933, 8857, 8858, 8859, 32662,
    32663,
];

/// The keys that hold numbers. The others are names.
struct Keys(Vec<(u64, Vec<f64>)>);

impl Keys {
    fn of(directory: &Directory) -> Result<Self, Error> {
        let numbers = directory.reals(KEY_NUMBERS)?;
        let entry = |&[key, tag, count, value]: &[u64; 4]| match tag {
            0 => Some((key, vec![value as f64])),
            _ if tag == u64::from(KEY_NUMBERS) => {
                Some((key, numbers.get(value as usize..)?.get(..count as usize)?.into()))
            }
            _ => None,
        };
        Ok(Self(directory.numbers(KEY_DIRECTORY)?.as_chunks().0.iter().skip(1).filter_map(entry).collect()))
    }

    fn get(&self, key: u64) -> Option<f64> {
        self.0.iter().find(|(own, _)| *own == key)?.1.first().copied()
    }

    fn is_among(&self, key: u64, codes: &[u32]) -> bool {
        codes.iter().any(|&code| self.get(key) == Some(code.into()))
    }

    /// The EPSG code of the projected system. Higher numbers are private, as ESRI's are.
    fn get_epsg_code(&self) -> Option<f64> {
        self.get(PROJECTED_SYSTEM).filter(|code| (1.0..USER_DEFINED).contains(code))
    }

    /// Whether the projection is local, or none is declared. `names` are the texts of the keys.
    fn keeps_lengths(&self, names: &str) -> bool {
        let by_method = self
            .get(PROJECTION_METHOD)
            .map(|method| method == HOTINE_METHOD || self.is_among(PROJECTION_METHOD, &LOCAL_METHODS));
        if self.get_epsg_code().is_some() {
            return !self.is_among(PROJECTED_SYSTEM, &WORLD_SYSTEMS)
                && !names_a_world_projection(names)
                && by_method != Some(false);
        }
        let by_code = self.get(PROJECTION).map(|code| ZONE_PROJECTIONS.contains(&code));
        let has_no_system = self.get(PROJECTED_SYSTEM).is_none_or(|code| code == 0.0);
        let by_name = || has_no_system && !names_a_world_projection(names);
        has_local_method(names).or(by_method).or(by_code).unwrap_or_else(by_name)
            && !has_esri_world_name(names)
    }

    /// GDAL writes no unit for a compound system. Its name is `HORIZONTAL + VERTICAL`, and EPSG marks feet in those.
    fn find_compound_unit(&self, names: &str) -> Option<&'static str> {
        let (code, (horizontal, _)) = self.get_epsg_code().zip(names.split_once(" + "))?;
        let marked = ["ftUS", "ft"].into_iter().find(|unit| horizontal.contains(&format!("({unit})")));
        let is_unmarked = UNMARKED_UNITS.iter().any(|&[first, last]| (first..=last).contains(&(code as u16)));
        marked.or((horizontal.contains(" / ") && !is_unmarked).then_some("m"))
    }

    /// The code if the system has one, and else all keys that define it.
    fn system(&self) -> Vec<(u64, Vec<f64>)> {
        let main =
            if self.get(MODEL_TYPE) == Some(GEOGRAPHIC) { GEOGRAPHIC_SYSTEM } else { PROJECTED_SYSTEM };
        let has_code = self.get(main).is_some_and(|code| code != USER_DEFINED);
        let defines =
            |key: u64| key == main || !has_code && (GEOGRAPHIC_SYSTEM..VERTICAL_SYSTEM).contains(&key);
        self.0.iter().filter(|(key, _)| defines(*key)).cloned().collect()
    }
}

/// The tag as a field carries it on: with a scale of heights set to 0, since the field's values are none.
fn without_heights(mut tag: StoredTag) -> StoredTag {
    let of_heights: &[usize] = match tag.number {
        PIXEL_SCALE => &[2],
        TIE_POINTS => &[2, 5],
        TRANSFORMATION => &[10, 11],
        _ => &[],
    };
    let values = tag.bytes.as_chunks_mut::<8>().0.iter_mut().enumerate();
    values.filter(|(index, _)| of_heights.contains(index)).for_each(|(_, value)| *value = [0; 8]);
    tag
}

/// `None` unless the file is a GeoTIFF.
pub(super) fn cell_size(directory: &Directory) -> Result<Option<VoxelSize>, Error> {
    let place_tags = [PIXEL_SCALE, TIE_POINTS, TRANSFORMATION];
    if place_tags.iter().chain(&OTHER_PLACES).all(|&tag| directory.count(tag) == 0) {
        return Ok(None);
    }
    let [scale, ties, matrix] = place_tags.map(|tag| directory.reals(tag));
    let ties = ties?;
    let (steps, tie) = match (&scale?[..], &ties[..], &matrix?[..]) {
        (&[width, height, ..], &[column, row, _, x, y, ..], _) => {
            // Like GDAL, and unlike the standard, this takes a negative height for a positive one.
            ([[-height.abs(), 0.0], [0.0, width]], Some([row, column, y, x]))
        }
        (_, _, &[xc, xr, _, x, yc, yr, _, y, ..]) => ([[yr, xr], [yc, xc]], Some([0.0, 0.0, y, x])),
        (&[width, height, ..], ..) => ([[-height, 0.0], [0.0, width]], None),
        _ => {
            let cause = "the raster is placed by control points, and its cells have no one size; rectify it with gdalwarp";
            return Ok(Some(VoxelSize::unplaced(cause)));
        }
    };
    let keys = Keys::of(directory)?;
    let to_centre = if keys.get(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.0 } else { 0.5 };
    let [row, column, y, x] = tie.unwrap_or_default();
    let tags = place_tags.into_iter().chain([KEY_DIRECTORY, KEY_NUMBERS, KEY_TEXTS]);
    let tags = tags.filter_map(|tag| directory.stored_tag(tag).map(|it| it.map(without_heights)).transpose());
    let map = MapPlace {
        origin: [0, 1].map(|axis| {
            [y, x][axis] + (to_centre - row) * steps[0][axis] + (to_centre - column) * steps[1][axis]
        }),
        steps,
        counts_rows_backward: false,
        system: keys.system(),
        tags: tags.collect::<Result<_, _>>()?,
    };

    let is_in_degrees = matches!(keys.get(MODEL_TYPE), Some(GEOGRAPHIC | GEOCENTRIC));
    let names = directory.texts(KEY_TEXTS)?.join("|");
    let lacks_unit =
        keys.get(LINEAR_UNIT).is_none() && keys.get_epsg_code().and(keys.get(VERTICAL_SYSTEM)).is_some();
    let unit = UNITS.iter().find(|(code, _)| keys.is_among(LINEAR_UNIT, &[*code])).map(|&(_, name)| name);
    let unit = if lacks_unit { keys.find_compound_unit(&names) } else { unit };
    let mut size = VoxelSize::on_map(map, if is_in_degrees { Some("degrees") } else { unit });
    size.map.take_if(|_| tie.is_none());
    Ok(Some(if is_in_degrees {
        size.doubted(IN_DEGREES, false)
    } else if !keys.keeps_lengths(&names) {
        size.doubted(WORLD_PROJECTION, false)
    } else if lacks_unit && unit.is_none() {
        let cause = "the raster's compound coordinate system names no unit; write it with gdal_translate -co \
                     GEOTIFF_VERSION=1.0 IN OUT.tif";
        size.doubted(cause, true)
    } else {
        size
    }))
}

/// The scale and the offset that make heights of the values. As in GDAL, they need a vertical coordinate system
/// in the keys of GeoTIFF 1.1 or later.
pub(super) fn scale_of_heights(directory: &Directory) -> Result<Option<[f64; 2]>, Error> {
    let [scale, ties, matrix] = [PIXEL_SCALE, TIE_POINTS, TRANSFORMATION].map(|tag| directory.reals(tag));
    let (line, is_applied) = match (&scale?[..], &ties?[..], &matrix?[..]) {
        (&[_, _, scale, ..], &[_, _, value, _, _, height, ..], _) => {
            let is_version_1_1 =
                matches!(directory.numbers(KEY_DIRECTORY)?[..], [_, 1, minor, ..] if minor > 0);
            (
                [scale, height - value * scale],
                is_version_1_1 && Keys::of(directory)?.get(VERTICAL_SYSTEM).is_some(),
            )
        }
        (_, _, &[_, _, _, _, _, _, _, _, _, _, scale, offset, ..]) => ([scale, offset], false),
        _ => return Ok(None),
    };
    if line[0] == 0.0 || line == [1.0, 0.0] {
        Ok(None)
    } else if is_applied {
        Ok(Some(line))
    } else {
        Err(refusal(format_args!(
            "has a vertical scale of {0} and an offset of {1}, which GDAL does not apply. To do so: \
             gdal_translate -a_scale {0} -a_offset {1} IN OUT; without those options, the values stay as they are",
            line[0], line[1]
        )))
    }
}
