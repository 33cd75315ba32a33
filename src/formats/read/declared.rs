//! What pictures of any format may declare beside their values: a resolution, and the files that GDAL keeps next to them.
//! Each thing is applied or refused by name, unless it cannot change a result.

use std::fs;
use std::path::{Path, PathBuf};

use roxmltree::Document;

use super::projection::{IN_DEGREES, WORLD_PROJECTION, has_local_method};
use crate::grid::voxel_size::{MapPlace, PROJECTED_SYSTEM};
use crate::{Error, VoxelSize};

/// The most dots to the inch that are taken for a printer's or a screen's.
const MOST_PRINTED_DOTS: f64 = 1200.0;

/// The voxel size of a picture that has only a resolution: its pixels to the `unit`, down and across. Most programs
/// write one for printing, which says nothing. Any other may be meant, but nothing tells.
pub(super) fn size_by_resolution(pixels: [f64; 2], unit: Option<&str>) -> Option<VoxelSize> {
    let inches = unit.and_then(VoxelSize::micrometres_in).map(|micrometres| micrometres / 25_400.0);
    let is_for_printing = inches.is_none_or(|inches| {
        let dots = pixels[0] / inches;
        dots <= MOST_PRINTED_DOTS && (dots - dots.round()).abs() < 0.05
    });
    let [height, width] = pixels.map(f64::recip);
    let cause = format!(
        "the file has a resolution of {} pixels to the {}, and does not say whether that is its cells' size",
        pixels[1],
        unit.unwrap_or("unit")
    );
    let says_nothing = is_for_printing && height == width || !pixels.iter().all(|count| count.is_normal());
    (!says_nothing).then(|| VoxelSize::declared([height, height, width], unit).doubted(cause, true))
}

/// What the files beside a picture say of it.
#[derive(Default)]
pub(super) struct SideFiles {
    pub no_data: Option<String>,
    pub scale: Option<String>,
    pub offset: Option<String>,
    /// From an `.aux.xml` file, which comes before the picture's own place, and from one that comes after.
    before_own: Option<VoxelSize>,
    after_own: Option<VoxelSize>,
    /// The `.aux.xml` file and its coordinate system, which replaces the picture's own.
    system: Option<(PathBuf, String)>,
}

/// The file that has one of these endings in place of the path's, in either case.
fn beside(path: &Path, endings: &[String]) -> Option<PathBuf> {
    let endings =
        endings.iter().flat_map(|ending| [ending.clone(), ending.to_lowercase(), ending.to_uppercase()]);
    endings.map(|ending| path.with_extension(ending)).find(|other| other.is_file() && other != path)
}

fn text_of(path: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).trim_start_matches('\u{FEFF}').into())
}

fn parse_six_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Option<[f64; 6]> {
    let numbers = words.map(|word| word.trim().replace(',', ".").parse().ok());
    numbers.collect::<Option<Vec<f64>>>()?.try_into().ok()
}

/// Such a place comes with no coordinate system, so its unit could be degrees as well as metres.
fn placed_by(file: &Path, place: Option<([f64; 2], [[f64; 2]; 2])>) -> VoxelSize {
    let cause = format!(
        "the raster is placed by {}; make it one GeoTIFF with gdal_translate -a_srs SYSTEM IN OUT.tif",
        file.display()
    );
    match place {
        Some((origin, steps)) => {
            VoxelSize::on_map(MapPlace { origin, steps, ..MapPlace::default() }, None).doubted(cause, true)
        }
        None => VoxelSize::unplaced(cause),
    }
}

impl SideFiles {
    pub fn of(path: &Path) -> Result<Self, Error> {
        let own = path.extension().unwrap_or_default().to_string_lossy();
        if let Some(mask) = beside(path, &[format!("{own}.msk")]) {
            return Err(Error::Format(format!(
                "its mask is in {}; join them: gdal_translate --config GDAL_TIFF_INTERNAL_MASK YES IN OUT.tif",
                mask.display()
            )));
        } else if let Some(file) =
            beside(path, &[format!("{own}.aux"), "aux".into()]).filter(|it| is_erdas(it))
        {
            return Err(Error::Format(format!(
                "{} may hold its place or a no-data value; join them: gdal_translate IN OUT.tif",
                file.display()
            )));
        }
        let mut files =
            beside(path, &[format!("{own}.aux.xml")]).map_or(Ok(Self::default()), |it| Self::of_xml(&it))?;
        let short: String = own.chars().take(1).chain(own.chars().last()).collect();
        if let Some(file) =
            beside(path, &[format!("{short}w"), format!("{own}w"), "wld".into(), "tab".into()])
        {
            let place = parse_six_numbers(text_of(&file)?.split_whitespace())
                .map(|[xc, yc, xr, yr, x, y]| ([y, x], [[yr, xr], [yc, xc]]));
            files.after_own = Some(placed_by(&file, place));
        }
        Ok(files)
    }

    fn of_xml(file: &Path) -> Result<Self, Error> {
        let xml = text_of(file)?;
        let document = Document::parse(&xml)
            .map_err(|error| Error::Format(format!("{} is damaged: {error}", file.display())))?;
        let element = |name: &str| document.descendants().find(|node| node.has_tag_name(name));
        let text = |name: &str| element(name).map(|node| node.text().unwrap_or_default().trim().to_owned());
        ensure_no_other_meaning(&document, &file.display().to_string())?;
        let before_own = if let Some(numbers) = text("GeoTransform") {
            let from_corner = |[x, xc, xr, y, yc, yr]: [f64; 6]| {
                ([y + (yr + yc) / 2.0, x + (xr + xc) / 2.0], [[yr, xr], [yc, xc]])
            };
            Some(placed_by(file, parse_six_numbers(numbers.split(',')).map(from_corner)))
        } else {
            element("GCPList").or(element("SourceGCPs")).map(|_| placed_by(file, None))
        };
        Ok(Self {
            no_data: text("NoDataValue"),
            scale: text("Scale"),
            offset: text("Offset"),
            before_own,
            after_own: None,
            system: text("SRS").filter(|system| !system.is_empty()).map(|system| (file.into(), system)),
        })
    }

    /// For a format whose reader cannot apply them.
    pub fn ensure_values_are_plain(&self) -> Result<(), Error> {
        let differs =
            |text: &Option<String>, plain: f64| text.as_ref().is_some_and(|text| text.parse() != Ok(plain));
        if self.no_data.is_none() && !differs(&self.scale, 1.0) && !differs(&self.offset, 0.0) {
            return Ok(());
        }
        Err(Error::Format(
            "its .aux.xml file gives a no-data value or a scale; join them: gdal_translate IN OUT.tif".into(),
        ))
    }

    /// The voxel size that counts, in GDAL's order.
    pub fn size_beside(self, own: Option<VoxelSize>) -> Option<VoxelSize> {
        let own_on_map = own.clone().filter(VoxelSize::is_on_a_map);
        let size = self.before_own.or(own_on_map).or(self.after_own).or(own)?;
        Some(if let Some((file, system)) = self.system {
            with_system_from(size, &file, &system)
        } else {
            size
        })
    }
}

/// Leaves `size` as it is if `system` has the EPSG code of its own. Any other system is not read, and so stops costs.
fn with_system_from(mut size: VoxelSize, file: &Path, system: &str) -> VoxelSize {
    let Some(map) = &mut size.map else { return size };
    let mut words = system.rsplit(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let code = words.next().and_then(|code| code.parse().ok()).filter(|_| words.next() == Some("EPSG"));
    let keys = vec![(PROJECTED_SYSTEM, Vec::from_iter(code))];
    if map.system == keys {
        return size;
    }
    (map.system, map.tags, size.doubt) = (keys, Vec::new(), None);
    if system.starts_with("GEO") {
        size.doubted(IN_DEGREES, false)
    } else if has_local_method(system) == Some(false) {
        size.doubted(WORLD_PROJECTION, false)
    } else {
        let remedy = "make it one GeoTIFF with gdal_translate IN OUT.tif, or reproject it with gdalwarp";
        size.doubted(format!("the raster's coordinate system is in {}; {remedy}", file.display()), false)
    }
}

/// LaTeX's files have the same ending.
fn is_erdas(file: &Path) -> bool {
    let mut mark = [0; 4];
    fs::File::open(file).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut mark)).is_ok()
        && mark == *b"EHFA"
}

/// Refuses the items of GDAL's metadata that change what values mean, and are not applied.
pub(super) fn ensure_no_other_meaning(metadata: &Document, place: &str) -> Result<(), Error> {
    // `gdal_translate -mo NAME=` leaves an item empty.
    let items = metadata.descendants().filter(|node| node.text().is_some_and(|text| !text.is_empty()));
    let mut names = items.filter_map(|node| node.attribute("name").or(node.attribute("key")));
    match names.find(|name| ["NODATA_VALUES", "PIXELTYPE"].contains(name)) {
        Some(name) => Err(Error::Format(format!(
            "{place} has {name}, which is not applied; save one plain band: gdal_translate -b 1 -ot Float32 -a_nodata VALUE -mo {name}= IN OUT.tif"
        ))),
        None => Ok(()),
    }
}
