//! A PNG picture, as one level of stored values: shades of grey, or a palette's indices.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use png::{ColorType, DecodingError};

use super::declared::size_by_resolution;
use super::pixels::Pixels;
use super::value_type::{NumberKind, Value, with_values};
use super::volume::{Order, Sink};
use crate::{Error, Shape, ValueType, VoxelSize, memory};

pub(super) const MAGIC: &[u8] = b"\x89PNG";

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        DecodingError::IoError(_) => Error::Format("the PNG file is cut off".into()),
        DecodingError::LimitsExceeded => {
            Error::Limit("a row of the PNG file is above the limit of 64 MiB".into())
        }
        other => Error::Format(format!("the PNG file is damaged: {other}")),
    }
}

/// The decoder asks for an input that can seek, but reads it in order.
struct InOrder<R>(R);

impl<R: Read> Read for InOrder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Seek for InOrder<R> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Refuses a pixel that has one of the values that the picture declares transparent, as one with alpha is.
fn ensure_opaque(transparent: &[f64], value_type: ValueType, stored: &[u8]) -> Result<(), Error> {
    for &value in transparent {
        if with_values!(value_type, stored, |values| values.map(Value::to_real).any(|it| it == value)) {
            return Err(Error::Format(format!(
                "the PNG file declares the value {value} transparent. To keep it as a value: gdal_translate -a_nodata \
                 none IN OUT.tif; to make it rock: gdal_translate -a_nodata {value} IN OUT.tif"
            )));
        }
    }
    Ok(())
}

/// The chunks before the picture's data, some of which the decoder passes over.
#[derive(Default)]
struct Heading {
    bytes: Vec<u8>,
    transparency: Vec<u8>,
    size: Option<VoxelSize>,
}

impl Heading {
    /// Whatever is damaged is left for the decoder to find.
    fn read(input: &mut impl Read) -> Result<Self, Error> {
        let mut heading = Self::default();
        let mut take = |bytes: &mut Vec<u8>, count: u64| input.by_ref().take(count).read_to_end(bytes);
        take(&mut heading.bytes, 8)?;
        while take(&mut heading.bytes, 8)? == 8 && !heading.bytes.ends_with(b"IDAT") {
            let first = heading.bytes.len();
            let length = big_endian(&heading.bytes[first - 8..first - 4]) as u64;
            take(&mut heading.bytes, length + 4)?;
            let data = &heading.bytes[first..first.max(heading.bytes.len() - 4)];
            match (&heading.bytes[first - 4..first], data) {
                (b"tRNS", _) => heading.transparency = data.into(),
                (b"pHYs", [pixels @ .., unit]) if pixels.len() == 8 => {
                    let size = size_by_resolution(
                        [&pixels[4..], &pixels[..4]].map(big_endian),
                        (*unit == 1).then_some("m"),
                    );
                    heading.size = heading.size.or(size);
                }
                (b"sCAL" | b"oFFs", _) => {
                    heading.size = Some(VoxelSize::unusable(
                        "the PNG file has a scale or an offset (sCAL, oFFs), which is not read; save it as a TIFF with Fiji",
                    ));
                }
                (b"pCAL", _) => {
                    return Err(Error::Format(
                        "the PNG file calibrates its values (pCAL); save the true values as .npy or TIFF"
                            .into(),
                    ));
                }
                _ => {}
            }
        }
        Ok(heading)
    }

    fn transparent_values(&self, colour: ColorType) -> Vec<f64> {
        if colour == ColorType::Indexed {
            return (0..=u8::MAX)
                .zip(&self.transparency)
                .filter(|(_, alpha)| **alpha < u8::MAX)
                .map(|(index, _)| index.into())
                .collect();
        }
        // A colour whose channels differ is in no picture that is read.
        let mut channels: Vec<f64> = self.transparency.chunks(2).map(big_endian).collect();
        channels.dedup();
        if channels.len() == 1 { channels } else { Vec::new() }
    }
}

fn big_endian(bytes: &[u8]) -> f64 {
    bytes.iter().fold(0.0, |high, &low| 256.0 * high + f64::from(low))
}

/// Returns the voxel size, if the file says anything of one.
pub(super) fn read(mut input: impl Read, sink: &mut dyn Sink) -> Result<Option<VoxelSize>, Error> {
    let heading = Heading::read(&mut input)?;
    let mut decoder = png::Decoder::new(BufReader::new(InOrder(heading.bytes.chain(input))));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut picture = decoder.read_info().map_err(explain)?;
    let info = picture.info();
    if info.animation_control.is_some() {
        return Err(Error::Format("the PNG file is animated; save its frames as a folder of slices".into()));
    }
    let bits = info.bit_depth as usize;
    // Which of a palette's two entries is the bright one is up to the writer, so that is no boolean.
    let is_boolean = bits == 1 && info.color_type != ColorType::Indexed;
    let pixels = Pixels {
        kind: if is_boolean { NumberKind::Bool } else { NumberKind::Unsigned },
        bits,
        channels: info.color_type.samples(),
        has_alpha: matches!(info.color_type, ColorType::GrayscaleAlpha | ColorType::Rgba),
        is_colour: matches!(info.color_type, ColorType::Rgb | ColorType::Rgba),
        is_big_endian: true,
    };
    let rows = info.height as usize;
    let columns = info.width as usize;
    sink.begin(Order::c(Shape::new(1, rows, columns)?))?;
    let transparent = heading.transparent_values(info.color_type);
    let sink = &mut |value_type, stored: &[u8]| {
        ensure_opaque(&transparent, value_type, stored).and_then(|()| sink.extend(value_type, stored))
    };
    if info.interlaced {
        let mut whole = memory::ZeroedVec::zeroed(rows * pixels.row_bytes(columns))?;
        picture.next_frame(&mut whole).map_err(explain)?;
        whole.chunks(pixels.row_bytes(columns)).try_for_each(|row| pixels.hand_on(row, columns, sink))?;
    } else {
        while let Some(row) = picture.next_row().map_err(explain)? {
            pixels.hand_on(row.data(), columns, sink)?;
        }
    }
    picture.finish().map_err(explain)?;
    Ok(heading.size.clone())
}
