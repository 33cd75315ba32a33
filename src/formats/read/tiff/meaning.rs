//! What a file's stored values stand for. They are translated here, so that all that is made of them sees
//! only true values, and NaN where there is no data.

use roxmltree::Document;

use super::description::{imagej_entry, is_imagej};
use super::directory::Directory;
use super::{damaged, geo, refusal};
use crate::formats::read::declared::{SideFiles, ensure_no_other_meaning};
use crate::formats::read::value_type::{NumberKind, Value, with_values};
use crate::formats::read::volume::Sink;
use crate::formats::tiff_tag as tag;
use crate::{Error, OpenValues, ValueType, memory};

const GEL_SCALE: u16 = 33446;
/// From here on, a no-data value stands for the greatest 32-bit float, however a program has rounded that.
const NEARLY_GREATEST: f64 = 3.4028e38;
/// ImageJ's number for a calibration by a straight line.
const STRAIGHT_LINE: &str = "0";
/// `%g` prints this many digits, so a number that has as many may have been rounded.
const FEWEST_ROUNDED_DIGITS: usize = 6;
/// A 32-bit float holds every 16-bit value with a whole offset up to this.
const MOST_NARROW_OFFSET: f64 = (1 << 23) as f64;
const FIRST_INEXACT_WHOLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A true value is `(stored + shift) / divisor`. Unlike a product, that makes exactly 0.07 of 7 hundredths.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Meaning {
    no_data: Option<OpenValues>,
    shift: f64,
    divisor: f64,
}

impl Meaning {
    pub const PLAIN: Self = Self { no_data: None, shift: 0.0, divisor: 1.0 };

    /// What the side files say comes first, as in GDAL.
    pub fn of(directory: &Directory, value_type: ValueType, side: &SideFiles) -> Result<Self, Error> {
        let no_data = side.no_data.clone().or(directory.texts(tag::GDAL_NODATA)?.pop());
        let no_data = no_data.map(|text| missing_values(&text)).transpose()?.flatten();
        if directory.count(GEL_SCALE) > 0 {
            return Err(refusal(
                "has the values of a gel scanner, on a scale of their own; save it as 32-bit with Fiji",
            ));
        }
        let line = by_imagej(directory, value_type)?.or(by_gdal(directory)?);
        let line =
            if line.is_some() || is_a_field(directory)? { line } else { geo::scale_of_heights(directory)? };
        let [scale, offset] = line.unwrap_or([1.0, 0.0]);
        let [scale, offset] =
            [number(side.scale.as_deref(), scale)?, number(side.offset.as_deref(), offset)?];
        let whole_if_near =
            |it: f64| if (it - it.round()).abs() <= 1e-12 * it.abs() { it.round() } else { it };
        let divisor = whole_if_near(scale.recip());
        let shift = whole_if_near(offset * divisor);
        if !(divisor.is_normal() && shift.is_finite()) {
            return Err(damaged(format_args!("its values have the scale {scale} and the offset {offset}")));
        }
        Ok(Self { no_data, shift, divisor })
    }

    /// The narrowest type that loses nothing.
    fn true_type(self, stored: ValueType) -> ValueType {
        let is_shifted_whole =
            self.divisor == 1.0 && self.shift.fract() == 0.0 && self.shift.abs() <= MOST_NARROW_OFFSET;
        let is_unscaled = (self.shift, self.divisor) == (0.0, 1.0);
        let is_narrow = match stored.kind {
            NumberKind::Float => is_unscaled && stored.bytes <= 4,
            _ => is_shifted_whole && stored.bytes <= 2,
        };
        let kind =
            if stored.kind == NumberKind::Bool && is_unscaled { NumberKind::Bool } else { NumberKind::Float };
        ValueType { kind, bytes: if is_narrow { 4 } else { 8 }, is_big_endian: cfg!(target_endian = "big") }
    }
}

/// Fields of release 0.3 kept the scale of their raster's heights, which does not apply to them. Other programs write
/// the same description, so such a field is also known by where its directory and its description begin.
fn is_a_field(directory: &Directory) -> Result<bool, Error> {
    const DIRECTORY_OFFSET: u64 = 8;
    /// tifffile puts a description right after the directory, and no directory at offset 8 ends here.
    const DESCRIPTION_OFFSET: u64 = 256;
    let is_of_a_field = |text: &String| text.starts_with("ImageJ=1.11a\nimages=1\nslices=1");
    Ok(directory.offset == DIRECTORY_OFFSET
        && directory.offset_of(tag::IMAGE_DESCRIPTION) == Some(DESCRIPTION_OFFSET)
        && directory.texts(tag::IMAGE_DESCRIPTION)?.iter().any(is_of_a_field))
}

/// Those that a no-data value stands for. NaN needs no mark, and so gives none.
fn missing_values(text: &str) -> Result<Option<OpenValues>, Error> {
    let text = text.replace(',', ".").to_lowercase();
    let value: f64 = match text.parse() {
        _ if text.is_empty() || text.contains("nan") || text.contains("#ind") => return Ok(None),
        Ok(value) => value,
        Err(_) => return Err(damaged(format_args!("its no-data value is {text:?}"))),
    };
    if !(NEARLY_GREATEST..2.0 * NEARLY_GREATEST).contains(&value.abs()) {
        return Ok(printed_as(&text).or(OpenValues::between(value, value).ok()));
    }
    let [near, far] = [NEARLY_GREATEST, value.abs().max(f32::MAX.into())].map(|it| it.copysign(value));
    OpenValues::between(near.min(far), near.max(far)).map(Some)
}

/// The values that print as `text`.
fn printed_as(text: &str) -> Option<OpenValues> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let significant_digits = mantissa.replace('.', "").trim_matches(['-', '+', '0']).len();
    let Some((_, fraction)) =
        mantissa.split_once('.').filter(|_| significant_digits >= FEWEST_ROUNDED_DIGITS)
    else {
        return text.parse().ok();
    };
    let last_digit = 10_f64.powf(exponent.parse::<f64>().ok()? - fraction.len() as f64);
    // Rounded up, the greatest float is too great to be one.
    let value = text.parse::<f64>().ok()?.clamp(f64::MIN, f64::MAX);
    OpenValues::between(value - last_digit / 2.0, value + last_digit / 2.0).ok()
}

fn number(text: Option<&str>, default: f64) -> Result<f64, Error> {
    let Some(text) = text else { return Ok(default) };
    text.trim().parse().map_err(|_| damaged(format_args!("the calibration of its values has {text:?}")))
}

/// The scale and the offset. ImageJ calibrates only integers of up to 16 bits.
fn by_imagej(directory: &Directory, value_type: ValueType) -> Result<Option<[f64; 2]>, Error> {
    let texts = directory.texts(tag::IMAGE_DESCRIPTION)?;
    let Some(text) = texts.iter().find(|text| is_imagej(text) && value_type.bytes <= 2) else {
        return Ok(None);
    };
    match imagej_entry(text, "cf") {
        None => Ok(None),
        Some(STRAIGHT_LINE) if imagej_entry(text, "zeroclip") != Some("true") => {
            let scale = number(imagej_entry(text, "c1"), 1.0)?;
            // It makes signed values unsigned first.
            let added = if (value_type.kind, value_type.bytes) == (NumberKind::Signed, 2) {
                -f64::from(i16::MIN)
            } else {
                0.0
            };
            Ok(Some([scale, number(imagej_entry(text, "c0"), 0.0)? + scale * added]))
        }
        Some(_) => Err(refusal(
            "has values that ImageJ calibrates by a curve, or clips at 0 (zeroclip); save it as 32-bit, which applies that",
        )),
    }
}

fn by_gdal(directory: &Directory) -> Result<Option<[f64; 2]>, Error> {
    let Some(xml) = directory.texts(tag::GDAL_METADATA)?.pop().filter(|xml| !xml.is_empty()) else {
        return Ok(None);
    };
    let document = Document::parse(&xml)
        .map_err(|error| damaged(format_args!("GDAL's metadata is no XML ({error})")))?;
    ensure_no_other_meaning(&document, "the TIFF file")?;
    let item = |role: &str| document.descendants().find(|node| node.attribute("role") == Some(role))?.text();
    let line = [number(item("scale"), 1.0)?, number(item("offset"), 0.0)?];
    Ok(item("scale").or(item("offset")).map(|_| line))
}

/// Appends a flag for each pixel of a page's transparency mask: `false` if it has no data.
pub(super) fn collect_validity(validity: &mut Vec<bool>) -> impl Sink {
    move |value_type: ValueType, stored: &[u8]| {
        memory::reserve(validity, stored.len())?;
        with_values!(value_type, stored, |values| validity.extend(values.map(|it| it.to_real() != 0.0)));
        Ok(())
    }
}

fn decode_values<V: Value>(
    values: impl Iterator<Item = V>,
    no_data: Option<OpenValues>,
    reals: &mut Vec<f64>,
) {
    let no_data = no_data.and_then(V::ends);
    let is_missing = |value: V| no_data.is_some_and(|(low, high)| (low <= value) & (value <= high));
    reals.clear();
    reals.extend(values.map(|value| if is_missing(value) { f64::NAN } else { value.to_real() }));
}

/// Hands the true values on to `sink`. `validity` is empty unless the page has a mask.
pub(super) fn translate_values(sink: &mut dyn Sink, meaning: Meaning, validity: Vec<bool>) -> impl Sink {
    let mut validity = validity.into_iter();
    let mut reals = Vec::new();
    move |value_type: ValueType, stored: &[u8]| {
        with_values!(value_type, stored, |values| decode_values(values, meaning.no_data, &mut reals));
        for (value, is_valid) in reals.iter_mut().zip(&mut validity) {
            *value = if is_valid { *value } else { f64::NAN };
        }
        if value_type.kind != NumberKind::Float
            && reals.iter().any(|value| value.abs() >= FIRST_INEXACT_WHOLE)
        {
            return Err(refusal(
                "has integers beyond 2^53 beside no-data or a scale, which is not supported",
            ));
        }
        reals.iter_mut().for_each(|value| *value = (*value + meaning.shift) / meaning.divisor);
        let true_type = meaning.true_type(value_type);
        if true_type.bytes == size_of::<f64>() {
            return sink.extend(true_type, bytemuck::cast_slice(&reals));
        }
        let narrow: Vec<f32> = reals.iter().map(|&value| value as f32).collect();
        sink.extend(true_type, bytemuck::cast_slice(&narrow))
    }
}
