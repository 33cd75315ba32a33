//! The voxel size, as a GeoTIFF, OME or ImageJ gives it. One that cannot be used stops only costs.

use roxmltree::{Document, Node};

use super::description::{imagej_entry, is_imagej};
use super::directory::Directory;
use super::{geo, ome};
use crate::formats::read::declared::size_by_resolution;
use crate::formats::tiff_tag as tag;
use crate::{Error, VoxelSize};

const PER_INCH: u64 = 2;
const PER_CENTIMETRE: u64 = 3;
const MICROMETRE: &str = "um";
const NO_DEPTH: &str = "the stack gives the size of its pixels, but no depth of its levels";
/// The tags in which microscopes keep calibrations of their own.
const VENDORS: [(u16, &str); 7] = [
    (33560, "Olympus"),
    (33628, "MetaMorph"),
    (34118, "Zeiss"),
    (34361, "Olympus"),
    (34412, "Zeiss"),
    (34680, "FEI"),
    (34682, "FEI"),
];
/// A stage that misses a plane's place by more than this share of the depth has not gone in even steps.
const MOST_UNEVEN: f64 = 0.25;

/// `levels` are those of the whole volume. Only a single one does without a depth.
pub(super) fn voxel_size(directory: &Directory, levels: usize) -> Result<Option<VoxelSize>, Error> {
    let texts = directory.texts(tag::IMAGE_DESCRIPTION)?;
    let pixels = [tag::Y_RESOLUTION, tag::X_RESOLUTION].map(|tag| directory.fraction(tag).unwrap_or(1.0));
    let unit = match directory.number(tag::RESOLUTION_UNIT, 0)? {
        PER_INCH => Some("inch"),
        PER_CENTIMETRE => Some("cm"),
        _ => None,
    };
    let by_geo =
        geo::cell_size(directory)?.map(|size| if levels > 1 { size.doubted(NO_DEPTH, true) } else { size });
    let by_ome = || texts.iter().filter(|text| ome::is_ome(text)).find_map(|xml| of_ome(xml, levels));
    let by_vendor = || {
        let by_tag = VENDORS.iter().find(|(tag, _)| directory.count(*tag) > 0).map(|&(_, name)| name);
        let has_own_words = texts.iter().any(|text| text.starts_with('{') && text.contains("\"spacing\""));
        let name = by_tag.or(has_own_words.then_some("tifffile"))?;
        Some(VoxelSize::unusable(format!(
            "the file has a calibration by {name}, which is not read; save it again with Fiji"
        )))
    };
    Ok(by_geo.or_else(by_ome).or_else(|| match texts.iter().find(|text| is_imagej(text)) {
        Some(text) => with_origin(of_imagej(text, pixels, unit, levels), text),
        None => by_vendor().or_else(|| size_by_resolution(pixels, unit)),
    }))
}

/// In micrometres, and NaN if that cannot be told.
fn ome_length(node: Node, name: &str) -> Option<f64> {
    let unit = node.attribute(&*format!("{name}Unit")).unwrap_or(MICROMETRE);
    let length = node.attribute(name).filter(|_| !["pixel", "reference frame"].contains(&unit))?;
    Some(length.trim().parse().unwrap_or(f64::NAN) * VoxelSize::micrometres_in(unit).unwrap_or(f64::NAN))
}

fn of_ome(xml: &str, levels: usize) -> Option<VoxelSize> {
    let document = Document::parse(xml).ok()?;
    let pixels = document.descendants().find(|node| node.tag_name().name() == "Pixels")?;
    let [depth, height, width] =
        ["PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX"].map(|name| ome_length(pixels, name));
    let any = height.or(width).or(depth)?;
    let size = VoxelSize::declared([depth, height, width].map(|size| size.unwrap_or(any)), Some(MICROMETRE));
    let positions: Vec<f64> = pixels.children().filter_map(|plane| ome_length(plane, "PositionZ")).collect();
    let steps = positions.windows(2).map(|pair| (pair[1] - pair[0]).abs() / size.sizes()[0]);
    let are_uneven =
        steps.clone().any(|step| step > 0.0) && steps.clone().any(|step| (step - 1.0).abs() > MOST_UNEVEN);
    Some(if height.is_none() || width.is_none() {
        size.doubted("the file gives the size of its cells along only some axes", true)
    } else if levels > 1
        && (depth.is_none() || pixels.attribute("SizeT").is_some_and(|times| times.trim() != "1"))
    {
        size.doubted(NO_DEPTH, true)
    } else if are_uneven {
        size.doubted("the positions of the stack's planes do not lie its depth apart", true)
    } else {
        size
    })
}

/// ImageJ writes what is not ASCII as `\uXXXX`.
fn unescaped(text: &str) -> String {
    serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.into())
}

/// ImageJ then measures from there, even in pixels.
fn with_origin(size: Option<VoxelSize>, text: &str) -> Option<VoxelSize> {
    let is_set = |key: &str| imagej_entry(text, key).is_some_and(|it| it != "false" && it.parse() != Ok(0.0));
    let has_own_origin = ["xorigin", "yorigin", "zorigin", "inverty"].into_iter().any(is_set);
    let mut size = size.or_else(|| has_own_origin.then(|| VoxelSize::declared([1.0; 3], None)))?;
    size.has_own_origin = has_own_origin;
    Some(size)
}

fn of_imagej(
    text: &str,
    pixels: [f64; 2],
    resolution_unit: Option<&str>,
    levels: usize,
) -> Option<VoxelSize> {
    let unit_of = |key: &str| imagej_entry(text, key).map(unescaped);
    let named = unit_of("unit").filter(|unit| !["", "pixel", "pixels"].contains(&unit.as_str()));
    let spacing = imagej_entry(text, "spacing").map(|text| text.parse().unwrap_or(f64::NAN));
    let unit = named.as_deref().or(resolution_unit);
    if resolution_unit.iter().chain(&unit).any(|unit| unit.starts_with("inch")) && spacing.is_none() {
        return size_by_resolution(pixels, Some("inch"));
    } else if unit.is_none() && spacing.is_none() && pixels == [1.0; 2] {
        return None;
    }
    let micrometres = |unit: &str| VoxelSize::micrometres_in(unit).unwrap_or(f64::NAN);
    let in_unit = |own: Option<&str>| {
        own.zip(unit)
            .filter(|(own, unit)| own != unit)
            .map_or(1.0, |(own, unit)| micrometres(own) / micrometres(unit))
    };
    let height = in_unit(unit_of("yunit").as_deref().or(resolution_unit)) / pixels[0];
    let width = in_unit(resolution_unit) / pixels[1];
    // The spacing is negative if the scan ran backward.
    let depth = spacing.map_or(if levels > 1 { 1.0 } else { height }, |it: f64| {
        it.abs() * in_unit(unit_of("zunit").as_deref())
    });
    let unit = unit.map(|unit| if VoxelSize::micrometres_in(unit) == Some(1.0) { MICROMETRE } else { unit });
    let size = VoxelSize::declared([depth, height, width], unit);
    // ImageJ leaves a spacing of 1 out, but so do programs that know none.
    let lacks_depth = levels > 1 && spacing.is_none() && [height, width] != [1.0; 2];
    Some(if lacks_depth { size.doubted(NO_DEPTH, true) } else { size })
}
