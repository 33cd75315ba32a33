//! A robot's map, as ROS's `map_server` keeps it: a YAML file that names a picture and says how to read it.

mod occupancy;
mod yaml;

use std::fs;
use std::path::{Path, PathBuf};

use image::{ColorType, ImageDecoder, ImageError, ImageReader};
use occupancy::{Classifier, Mode, Occupancy, UNKNOWN_GREY};
use yaml_rust2::Yaml;

use super::value_type::NumberKind;
use super::volume::{BLOCK, Order, Role, Sink};
use crate::grid::voxel_size::MapPlace;
use crate::memory::ZeroedVec;
use crate::{Error, Shape, ValueType, VoxelSize};

const KEYS: [&str; 7] = ["image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh", "mode"];
const FLOAT: ValueType = ValueType { kind: NumberKind::Float, bytes: 4, is_big_endian: false };
const BOOLEAN: ValueType = ValueType { kind: NumberKind::Bool, bytes: 1, is_big_endian: false };

#[derive(Clone, Copy, Default)]
pub(super) struct MapOptions {
    pub opens_unknown: bool,
    pub note_handler: Option<fn(&str)>,
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the robot's map {cause}"))
}

/// Whether a line of the text begins with one of the keys.
pub(super) fn is_one(opening: &[u8]) -> bool {
    let is_key = |line: &str| {
        line.split_once(':')
            .is_some_and(|(key, _)| KEYS.contains(&key.trim_matches([' ', '\u{FEFF}', '{', '"'])))
    };
    String::from_utf8_lossy(opening).lines().any(is_key)
}

fn image_in(entries: &Yaml, path: &Path) -> Result<PathBuf, Error> {
    let name = entries["image"].as_str().ok_or_else(|| refusal("names no `image`"))?;
    Ok(path.with_file_name("").join(name))
}

/// The picture that the file names, if it is a robot's map.
pub(super) fn image_of(path: &Path) -> Option<PathBuf> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() < yaml::MAX_BYTES as u64)?;
    image_in(&yaml::load(path).ok()?, path).ok()
}

fn parse_number(entry: &Yaml) -> Option<f64> {
    let number = entry.as_f64().or(entry.as_i64().map(|it| it as f64));
    number.or_else(|| entry.as_str()?.parse().ok())
}

fn parse_finite(entry: &Yaml, name: &str) -> Result<f64, Error> {
    let number = parse_number(entry).filter(|it| it.is_finite());
    number.ok_or_else(|| refusal(format_args!("has no number for `{name}`")))
}

fn parse_origin(entry: &Yaml) -> Result<[f64; 3], Error> {
    match entry.as_vec().map_or(&[][..], Vec::as_slice) {
        [_, _, yaw] if parse_number(yaw).is_some_and(f64::is_nan) => {
            Err(refusal("has NaN as the yaw of its `origin`; write 0 if the map is not rotated"))
        }
        [x, y, yaw] => {
            Ok([parse_finite(x, "origin")?, parse_finite(y, "origin")?, parse_finite(yaw, "origin")?])
        }
        values => Err(refusal(format_args!(
            "has {} values in `origin`; expected [x, y, yaw], with points as decimal marks",
            values.len()
        ))),
    }
}

fn parse_classifier(entries: &Yaml) -> Result<Classifier, Error> {
    let get_word = |name: &str| entries[name].as_str().map(str::to_lowercase);
    let parse_threshold = |name: &str| match parse_finite(&entries[name], name)? {
        threshold @ 0.0..=1.0 => Ok(threshold as f32),
        other => Err(refusal(format_args!("has {other} as `{name}`; expected 0 to 1, and no percentage"))),
    };
    let mode = match get_word("mode").as_deref() {
        None if entries["mode"].is_badvalue() => Mode::Trinary,
        Some("trinary") => Mode::Trinary,
        Some("scale") => Mode::Scale,
        Some("raw") => Mode::Raw,
        _ => return Err(refusal("has an unknown `mode`; expected trinary, scale or raw")),
    };
    // ROS reads YAML 1.1, which has more words for a boolean.
    let is_negated = match (entries["negate"].as_bool(), get_word("negate").as_deref()) {
        (Some(true), _) | (_, Some("y" | "yes" | "on" | "true")) => true,
        (Some(false), _) | (_, Some("n" | "no" | "off" | "false")) => false,
        _ => parse_finite(&entries["negate"], "negate")? != 0.0,
    };
    let [free, occupied] = ["free_thresh", "occupied_thresh"].map(parse_threshold);
    Ok(Classifier { mode, is_negated, free_threshold: free?, occupied_threshold: occupied? })
}

fn decode_image(image: &Path, yaml_path: &Path) -> Result<(Shape, ColorType, ZeroedVec<u8>), Error> {
    let explain = |error: ImageError| {
        // A map that was saved on another machine often names its image by a path there.
        let name = image.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let advice = match error {
            ImageError::Unsupported(_) => "; save it as PGM, PPM, PNG, BMP or JPEG".into(),
            _ if image.exists() || !yaml_path.with_file_name(&name).is_file() => String::new(),
            _ => format!("; if the file beside the map is meant, write `image: {name}`"),
        };
        refusal(format_args!("has the image {}: {error}{advice}", image.display()))
    };
    let reader = ImageReader::open(image).and_then(ImageReader::with_guessed_format);
    let decoder = reader.map_err(ImageError::from).and_then(ImageReader::into_decoder).map_err(explain)?;
    let ((columns, rows), colour) = (decoder.dimensions(), decoder.color_type());
    let shape = Shape::new(1, rows as usize, columns as usize)?;
    let mut pixels = ZeroedVec::zeroed(decoder.total_bytes() as usize)?;
    decoder.read_image(&mut pixels).map_err(explain)?;
    Ok((shape, colour, pixels))
}

/// Hands on a grid's open cells, or weights that are 1 in those. Returns the map's place, in metres.
pub(super) fn read(
    path: &Path,
    role: Role,
    options: MapOptions,
    sink: &mut dyn Sink,
) -> Result<VoxelSize, Error> {
    let entries = yaml::load(path)?;
    let image = image_in(&entries, path)?;
    let advise_image =
        |cause: &str| refusal(format_args!("{cause}; for its pixels' values, name {}", image.display()));
    if role == Role::Values {
        return Err(advise_image("can be a grid or weights, but no image and no places"));
    }
    let resolution = parse_finite(&entries["resolution"], "resolution")?;
    if resolution <= 0.0 {
        return Err(refusal(format_args!("has a `resolution` of {resolution}, which is no size")));
    }
    let [x, y, yaw] = parse_origin(&entries["origin"])?;
    let classifier = parse_classifier(&entries)?;
    let (shape, colour, pixels) = decode_image(&image, path)?;

    sink.begin(Order::c(shape))?;
    let (classify, pixel_bytes) = (classifier.for_pixels(colour), usize::from(colour.bytes_per_pixel()));
    let mut overridden_count = 0;
    for block in pixels.chunks(BLOCK * pixel_bytes) {
        let cells: Vec<Occupancy> = block.chunks_exact(pixel_bytes).map(&classify).collect();
        overridden_count += cells.iter().filter(|&&cell| cell == Occupancy::UnknownDespiteThreshold).count();
        let are_open = cells.iter().map(|&cell| {
            let is_unknown = matches!(cell, Occupancy::Unknown | Occupancy::UnknownDespiteThreshold);
            (cell == Occupancy::Free) | (is_unknown & options.opens_unknown)
        });
        if role == Role::Grid {
            sink.extend(BOOLEAN, &are_open.map(u8::from).collect::<Vec<_>>())?;
        } else if cells.contains(&Occupancy::Graded) {
            return Err(advise_image("holds graded values, which are no weights"));
        } else {
            let weights: Vec<f32> =
                are_open.map(|is_open| if is_open { 1.0 } else { f32::INFINITY }).collect();
            sink.extend(FLOAT, bytemuck::cast_slice(&weights))?;
        }
    }
    if let Some(handler) = options.note_handler.filter(|_| overridden_count > 0) {
        handler(&format!(
            "{}: {overridden_count} cell(s) of grey {UNKNOWN_GREY} are unknown, although `free_thresh` would make them free",
            path.display()
        ));
    }

    // The origin is the lower left corner, and the yaw turns the map anticlockwise about it.
    let (sine, cosine) = yaw.sin_cos();
    let steps = [[-cosine * resolution, sine * resolution], [sine * resolution, cosine * resolution]];
    let rows_above = shape.sides()[1] as f64 - 0.5;
    let origin = [0, 1].map(|axis| [y, x][axis] - rows_above * steps[0][axis] + 0.5 * steps[1][axis]);
    let map = MapPlace { origin, steps, counts_rows_backward: true, ..MapPlace::default() };
    Ok(VoxelSize::on_map(map, Some("m")))
}
