//! Whether the lengths of a projected coordinate system are those on the ground.

pub(super) const IN_DEGREES: &str =
    "the cells are in degrees, which are no length; project the raster with gdalwarp";
pub(super) const WORLD_PROJECTION: &str = "the raster is in Mercator or another projection that is not known to be \
    local, whose metres are not those on the ground; reproject it to its UTM zone with gdalwarp";
/// Parts of the names of EPSG's systems for the whole world.
const WORLD_NAMES: [&str; 9] = [
    "mercator",
    "mollweide",
    "sinusoidal",
    "robinson",
    "eckert",
    "winkel",
    "cylindrical",
    "plate_carree",
    "equirectangular",
];
/// These forms of Mercator's projection are true to scale where they are used.
const LOCAL_MERCATORS: [&str; 2] = ["transverse", "oblique"];
/// The prefixes of the methods for regions, as WKT names them, in lower case.
const LOCAL_METHODS: &str = "transverse_mercator gauss_kruger hotine_ laborde_ rectified_skew_ lambert_conformal_conic \
    lambert_azimuthal_ albers azimuthal_equidistant equidistant_conic stereographic double_stereographic \
    oblique_stereographic polar_stereographic cassini polyconic krovak new_zealand_ igac_ local";

pub(super) fn names_a_world_projection(text: &str) -> bool {
    let text = text.to_lowercase();
    WORLD_NAMES.iter().any(|name| text.contains(name))
        && !LOCAL_MERCATORS.iter().any(|name| text.contains(name))
}

/// Whether the text has a `PROJECTION` in WKT whose method is known to be local. `None` if it has no `PROJECTION`.
pub(super) fn has_local_method(text: &str) -> Option<bool> {
    let method = text.split_once("PROJECTION[\"")?.1.to_lowercase();
    Some(LOCAL_METHODS.split(' ').any(|prefix| method.starts_with(prefix)))
}

/// ESRI also applies local methods to the whole world, and then names the system so.
pub(super) fn has_esri_world_name(text: &str) -> bool {
    text.split(['|', '"', '=']).any(|name| ["World_", "Sphere_"].iter().any(|it| name.trim().starts_with(it)))
}
