//! A folder whose TIFF or PNG files are the levels of one volume.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use super::declared::SideFiles;
use super::stream::Counted;
use super::volume::{Order, Sink};
use super::{foreign, png, tiff};
use crate::{Error, Progress, Shape, ValueType, VoxelSize};

const PACKED_ENDINGS: [&str; 5] = ["gz", "bz2", "xz", "zst", "zip"];

/// Hidden files, such as the `._` twins that macOS leaves, are no slices.
fn is_slice(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    !name.starts_with('.')
        && [".tif", ".tiff", ".png"].iter().any(|ending| name.ends_with(ending))
        && !path.is_dir()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The name with each number left out, which all slices of one series share.
fn series_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    stem.split(|character: char| character.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("#")
}

/// Passed over like other files, a slice that is still packed would leave the volume a level short.
fn ensure_none_is_packed(paths: &[PathBuf]) -> Result<(), Error> {
    let is_packed_slice = |path: &&PathBuf| {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let unpacked = path.with_extension("");
        PACKED_ENDINGS.iter().any(|packed| ending == *packed) && is_slice(&unpacked) && !unpacked.exists()
    };
    match paths.iter().find(is_packed_slice) {
        Some(path) => Err(Error::Format(format!(
            "{} is packed; unpack it, or take it out of the folder",
            name_of(path)
        ))),
        None => Ok(()),
    }
}

fn slices(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if [".zarray", ".zgroup", "zarr.json"].iter().any(|name| folder.join(name).exists()) {
        return Err(Error::Format(foreign::ZARR.into()));
    }
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Error>>()?;
    ensure_none_is_packed(&paths)?;
    paths.retain(|path| is_slice(path));
    // Numbers are compared by value, with or without leading zeros.
    let unpadded = |path: &Path| {
        let mut plain = String::new();
        for character in name_of(path).to_lowercase().chars() {
            let before = plain
                .strip_suffix('0')
                .filter(|before| !before.ends_with(|last: char| last.is_ascii_digit()));
            if before.is_some() && character.is_ascii_digit() {
                plain.pop();
            }
            plain.push(character);
        }
        plain
    };
    paths.sort_by(|a, b| natord::compare(&unpadded(a), &unpadded(b)).then(a.cmp(b)));
    let first = paths.first().ok_or_else(|| Error::Format("the folder has no TIFF or PNG slices".into()))?;
    // A preview or a second series among numbered slices would silently become levels.
    let is_numbered = |path: &Path| name_of(path).contains(|character: char| character.is_ascii_digit());
    match paths.iter().find(|path| series_of(path) != series_of(first)) {
        Some(other) if paths.iter().any(|path| is_numbered(path)) => Err(Error::Format(format!(
            "the folder holds more than one series of slices: {} and {} differ in more than a number",
            name_of(first),
            name_of(other)
        ))),
        _ => Ok(paths),
    }
}

/// Hands one file after another on as the levels of one volume.
struct Levels<'a> {
    sink: &'a mut dyn Sink,
    count: usize,
    first_shape: Option<Shape>,
    first_type: Option<ValueType>,
}

impl Sink for Levels<'_> {
    fn begin(&mut self, Order { shape, .. }: Order) -> Result<(), Error> {
        let [levels, rows, columns] = shape.sides();
        match self.first_shape.replace(shape) {
            _ if levels > 1 => {
                Err(Error::Format(format!("it is a stack of {levels} levels, not a slice; name it alone")))
            }
            None => self.sink.begin(Order::c(Shape::new(self.count, rows, columns)?)),
            Some(first) if first == shape => Ok(()),
            Some(first) => Err(Error::Format(format!("it is {shape}, but the slices before it are {first}"))),
        }
    }

    fn extend(&mut self, value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
        let first = *self.first_type.get_or_insert(value_type);
        match (first.kind, first.bytes) == (value_type.kind, value_type.bytes) {
            true => self.sink.extend(value_type, stored),
            false => Err(Error::Format(
                "its values are of another type, or kind of calibration, than those of the slices before it"
                    .into(),
            )),
        }
    }
}

/// Returns the voxel size, if a slice gives one.
pub(super) fn read(
    folder: &Path,
    progress: &Progress,
    sink: &mut dyn Sink,
) -> Result<Option<VoxelSize>, Error> {
    let paths = slices(folder)?;
    let mut levels = Levels { sink, count: paths.len(), first_shape: None, first_type: None };
    let mut sizes = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let place = tiff::SlicePlace { index, count: paths.len() };
        let size = read_slice(path, place, progress, &mut levels).map_err(|error| match error {
            Error::Format(cause) => Error::Format(format!("{}: {cause}", name_of(path))),
            Error::Io(cause) => {
                std::io::Error::new(cause.kind(), format!("{}: {cause}", name_of(path))).into()
            }
            other => other,
        })?;
        sizes.push(size);
    }
    let Some(first) = sizes.iter().flatten().next() else { return Ok(None) };
    let shape = levels.first_shape.ok_or(Error::NoVolume)?;
    let lies_elsewhere = |size: &VoxelSize| {
        let mut maps = size.map.iter().zip(&first.map);
        maps.any(|(own, first)| !own.has_system_of(first) || !own.lines_up_with(first, shape))
    };
    if sizes.iter().flatten().any(lies_elsewhere) {
        return Err(Error::Format(
            "the slices lie at different places on the map; resample them with gdalwarp".into(),
        ));
    }
    let is_alike = |size: &Option<VoxelSize>| {
        size.as_ref().is_some_and(|it| it.sizes() == first.sizes() && it.unit() == first.unit())
    };
    let are_alike = sizes.iter().all(is_alike);
    Ok(Some(if are_alike {
        first.clone()
    } else {
        first.clone().doubted("the slices differ in their voxel size", true)
    }))
}

fn read_slice(
    path: &Path,
    place: tiff::SlicePlace,
    progress: &Progress,
    sink: &mut dyn Sink,
) -> Result<Option<VoxelSize>, Error> {
    let mut file = File::open(path)?;
    let mut magic = Vec::new();
    (&file).take(4).read_to_end(&mut magic)?;
    file.rewind()?;
    let side = SideFiles::of(path)?;
    let own = if magic == png::MAGIC {
        side.ensure_values_are_plain()?;
        png::read(Counted(file, progress.clone()), sink)
    } else if tiff::is_magic(&magic) {
        tiff::read(&file, Some(place), &side, progress, sink)
    } else {
        Err(Error::Format("it is neither TIFF nor PNG".into()))
    }?;
    Ok(side.size_beside(own))
}
