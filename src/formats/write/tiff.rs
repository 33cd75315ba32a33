//! TIFF as ImageJ writes it: the first directory, all values in one run, and then the other directories.
//! Those are left out where their offsets would not fit 32 bits.

use std::io::Write;

use super::{Sample, write_between};
use crate::formats::tiff_tag as tag;
use crate::grid::rows::Rows;
use crate::grid::voxel_size::StoredTag;
use crate::{Error, VoxelSize};

const UNCOMPRESSED: usize = 1;
const BLACK_IS_ZERO: usize = 1;
/// ImageJ names its unit in the description.
const NO_UNIT: usize = 1;

const SHORT: u16 = 3;
const LONG: u16 = 4;
const ASCII: u16 = 2;
const RATIONAL: u16 = 5;

/// The header, whose last four bytes say that the first directory follows it.
const HEADER: &[u8] = b"II*\0\x08\0\0\0";
/// The pixels per unit, across and down, stand after the room for the first directory.
const RESOLUTIONS_AT: usize = 256;
const DESCRIPTION_AT: usize = RESOLUTIONS_AT + 2 * size_of::<Fraction>();
/// The values begin at a multiple of this, so that a file that is mapped has them aligned.
const VALUES_ALIGNMENT: usize = 256;

/// The numerator and the denominator.
type Fraction = [u32; 2];

/// The last convergent of the value's continued fraction that fits, so that round sizes stay exact.
/// `None` if the value is beyond a fraction's range.
fn approximate_fraction(value: f64) -> Option<Fraction> {
    let [mut before, mut last]: [Fraction; 2] = [[0, 1], [1, 0]];
    let mut rest = value;
    loop {
        let term = |index: usize| {
            u32::try_from((rest.floor() * f64::from(last[index]) + f64::from(before[index])) as u64).ok()
        };
        let Some(next) = term(0).zip(term(1)).filter(|_| rest.is_finite()) else {
            return (!last.contains(&0)).then_some(last);
        };
        before = std::mem::replace(&mut last, next.into());
        rest = rest.fract().recip();
    }
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Tag {
    number: u16,
    field_type: u16,
    count: u32,
    /// Or where the values stand, if they take more than four bytes.
    value: u32,
}

impl Tag {
    fn short(number: u16, value: usize) -> Self {
        Self { field_type: SHORT, ..Self::long(number, value) }
    }

    fn long(number: u16, value: usize) -> Self {
        Self { number, field_type: LONG, count: 1, value: value as u32 }
    }

    /// Values that do not fit the tag are added to `stored`, which begins at `stored_at` in the file.
    fn storing(tag: &StoredTag, stored: &mut Vec<u8>, stored_at: usize) -> Self {
        let StoredTag { number, field_type, count, ref bytes } = *tag;
        let mut value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        if bytes.len() > size_of_val(&value) {
            stored.resize(stored.len().next_multiple_of(2), 0);
            value = (stored_at + stored.len()) as u32;
            stored.extend(bytes);
        }
        Self { number, field_type, count, value }
    }
}

/// ImageJ shows a volume between its least and greatest value, and so shows nothing if that is infinite.
fn greatest_finite<R: Rows<Sample: Sample>>(values: &R) -> Result<f64, Error> {
    let mut greatest = 0.0;
    values.for_each_row(|row| {
        let finite = row.iter().map(|&value| value.into()).filter(|value: &f64| value.is_finite());
        greatest = finite.fold(greatest, f64::max);
        Ok(())
    })?;
    Ok(greatest)
}

fn description<R: Rows<Sample: Sample>>(values: &R, voxel_size: Option<&VoxelSize>) -> Result<String, Error> {
    let levels = values.shape().sides()[0];
    let mut text = format!("ImageJ=1.11a\nimages={levels}\nslices={levels}\n");
    if let Some(size) = voxel_size {
        text += &format!("spacing={}\n", size.sizes()[0]);
    }
    if let Some(unit) = voxel_size.and_then(VoxelSize::unit) {
        // The description is ASCII, and ImageJ reads these escapes.
        let escaped = |code: u16| match u8::try_from(code) {
            Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
            _ => format!("\\u{code:04X}"),
        };
        text += &format!("unit={}\n", unit.encode_utf16().map(escaped).collect::<String>());
    }
    if R::Sample::MAY_BE_INFINITE {
        text += &format!("min=0.0\nmax={:?}\n", greatest_finite(values)?);
    }
    Ok(text + "\0")
}

pub(super) fn write<R: Rows<Sample: Sample>>(
    values: &R,
    no_data: &str,
    voxel_size: Option<&VoxelSize>,
    output: impl Write,
) -> Result<(), Error> {
    let [levels, rows, columns] = values.shape().sides();
    let page_bytes = rows * columns * size_of::<R::Sample>();
    if page_bytes > u32::MAX as usize {
        return Err(Error::Limit("a level of 4 GiB does not fit a TIFF page; write .npy".into()));
    }
    let map = voxel_size.and_then(|size| size.map.as_ref()).filter(|map| !map.tags.is_empty());
    // A size that is in doubt must not come back from a field as a sure one.
    let resolutions = voxel_size.filter(|size| map.is_none() && size.doubt.is_none()).and_then(|size| {
        let [_, height, width] = size.sizes();
        Some([approximate_fraction(width.recip())?, approximate_fraction(height.recip())?])
    });
    let description = description(values, voxel_size.filter(|_| resolutions.is_some()))?;
    let mut stored = description.clone().into_bytes();
    let no_data = StoredTag {
        number: tag::GDAL_NODATA,
        field_type: ASCII,
        count: no_data.len() as u32 + 1,
        bytes: format!("{no_data}\0").into(),
    };
    let last_tags = map.iter().flat_map(|map| &map.tags).chain([&no_data]);
    let last_tags: Vec<Tag> = last_tags.map(|tag| Tag::storing(tag, &mut stored, DESCRIPTION_AT)).collect();
    let values_at = (DESCRIPTION_AT + stored.len()).next_multiple_of(VALUES_ALIGNMENT);
    let directory = |level: usize, next_at: usize| {
        let mut tags = vec![
            Tag::long(tag::IMAGE_WIDTH, columns),
            Tag::long(tag::IMAGE_LENGTH, rows),
            Tag::short(tag::BITS_PER_SAMPLE, 8 * size_of::<R::Sample>()),
            Tag::short(tag::COMPRESSION, UNCOMPRESSED),
            Tag::short(tag::PHOTOMETRIC, BLACK_IS_ZERO),
            Tag {
                field_type: ASCII,
                count: description.len() as u32,
                ..Tag::long(tag::IMAGE_DESCRIPTION, DESCRIPTION_AT)
            },
            Tag::long(tag::STRIP_OFFSETS, values_at + level * page_bytes),
            Tag::short(tag::SAMPLES_PER_PIXEL, 1),
            Tag::long(tag::ROWS_PER_STRIP, rows),
            Tag::long(tag::STRIP_BYTE_COUNTS, page_bytes),
        ];
        if resolutions.is_some() {
            tags.extend([
                Tag { field_type: RATIONAL, ..Tag::long(tag::X_RESOLUTION, RESOLUTIONS_AT) },
                Tag {
                    field_type: RATIONAL,
                    ..Tag::long(tag::Y_RESOLUTION, RESOLUTIONS_AT + size_of::<Fraction>())
                },
                Tag::short(tag::RESOLUTION_UNIT, NO_UNIT),
            ]);
        }
        tags.push(Tag::short(tag::SAMPLE_FORMAT, R::Sample::TIFF_FORMAT as usize));
        tags.extend(&last_tags);
        [&(tags.len() as u16).to_le_bytes(), bytemuck::cast_slice(&tags), &(next_at as u32).to_le_bytes()[..]]
            .concat()
    };

    // A directory has to begin at an even offset.
    let values_end = values_at + levels * page_bytes;
    let padding = vec![0; values_end % 2];
    let second_at = values_end + padding.len();
    let directory_bytes = directory(0, 0).len();
    let directories =
        if second_at + (levels - 1) * directory_bytes <= u32::MAX as usize { levels } else { 1 };
    let linked = |level: usize| {
        directory(level, if level + 1 < directories { second_at + level * directory_bytes } else { 0 })
    };

    let mut before = [HEADER, &linked(0)].concat();
    if let Some(resolutions) = resolutions {
        before.resize(RESOLUTIONS_AT, 0);
        before.extend(bytemuck::bytes_of(&resolutions));
    }
    before.resize(DESCRIPTION_AT, 0);
    before.extend(stored);
    before.resize(values_at, 0);
    write_between(output, &before, values, std::iter::once(padding).chain((1..directories).map(linked)))
}
