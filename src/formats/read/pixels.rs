//! Turns the rows of a picture into plain values, for TIFF and PNG alike.

use super::value_type::NumberKind;
use super::volume::{BLOCK, Sink};
use crate::{Error, ValueType};

pub(super) const SAVE_ONE_BAND: &str = "save one of them (with GDAL: gdal_translate -b 1)";

/// How a row is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pixels {
    pub kind: NumberKind,
    /// Of one sample. Samples of other sizes than 8, 16, 32 and 64 lie bit against bit, the highest first.
    pub bits: usize,
    /// A pixel's samples, which must all be equal.
    pub channels: usize,
    /// Whether the last of them may also say that the pixel is opaque.
    pub has_alpha: bool,
    /// Whether they are red, green and blue, and not a raster's bands.
    pub is_colour: bool,
    pub is_big_endian: bool,
}

impl Pixels {
    /// Whether a sample fills one of the processor's own types.
    pub fn has_whole_bytes(self) -> bool {
        matches!(self.bits, 8 | 16 | 32 | 64)
    }

    pub fn row_bytes(self, columns: usize) -> usize {
        (columns * self.channels * self.bits).div_ceil(8)
    }

    /// The type in which the values are handed on.
    pub fn value_type(self) -> ValueType {
        match self.has_whole_bytes() {
            true => ValueType { kind: self.kind, bytes: self.bits / 8, is_big_endian: self.is_big_endian },
            false => {
                ValueType { kind: self.kind, bytes: if self.bits == 1 { 1 } else { 4 }, is_big_endian: false }
            }
        }
    }

    pub fn hand_on(self, row: &[u8], columns: usize, sink: &mut dyn Sink) -> Result<(), Error> {
        let value_type = self.value_type();
        for first in (0..columns).step_by(BLOCK) {
            let count = BLOCK.min(columns - first);
            let stored = &row[self.row_bytes(first)..][..self.row_bytes(count)];
            let widened = (!self.has_whole_bytes()).then(|| self.widened(stored, count * self.channels));
            let samples = widened.as_deref().unwrap_or(stored);
            match self.channels {
                1 => sink.extend(value_type, samples)?,
                _ => sink.extend(value_type, &self.grey(samples)?)?,
            }
        }
        Ok(())
    }

    fn widened(self, stored: &[u8], samples: usize) -> Vec<u8> {
        if self.bits == 1 {
            return (0..samples).map(|index| stored[index / 8] >> (7 - index % 8) & 1).collect();
        }
        let sample = |index: usize| {
            let bytes = stored[index * self.bits / 8..].iter().chain([&0; 8]).take(8);
            let mut top =
                bytes.fold(0_u64, |word, &byte| word << 8 | u64::from(byte)) << (index * self.bits % 8);
            // Three whole bytes follow the file's byte order.
            if self.bits == 24 && !self.is_big_endian {
                top = top.swap_bytes() << 40;
            }
            match self.kind {
                NumberKind::Signed => (top as i64 >> (64 - self.bits)) as u32,
                _ => (top >> (64 - self.bits)) as u32,
            }
        };
        (0..samples).flat_map(|index| sample(index).to_le_bytes()).collect()
    }

    fn unequal_channels(self) -> Error {
        let channels = self.channels;
        Error::Format(match self.is_colour {
            true => format!(
                "the picture is in colour: its {channels} channels differ; save it as greyscale \
                 (in tifffile: photometric=\"minisblack\")"
            ),
            false => format!("the picture has {channels} bands, which differ; {SAVE_ONE_BAND}"),
        })
    }

    /// One sample of each pixel.
    fn grey(self, samples: &[u8]) -> Result<Vec<u8>, Error> {
        let bytes = self.value_type().bytes;
        let mut grey = Vec::with_capacity(samples.len() / self.channels);
        for pixel in samples.chunks_exact(bytes * self.channels) {
            let (colour, alpha) = pixel.split_at(pixel.len() - if self.has_alpha { bytes } else { 0 });
            let first = &colour[..bytes];
            if colour.chunks_exact(bytes).any(|sample| sample != first) {
                return Err(self.unequal_channels());
            } else if alpha.iter().any(|&byte| byte != u8::MAX) && alpha != first {
                return Err(Error::Format("the picture has transparency; save it as plain greyscale".into()));
            }
            grey.extend_from_slice(first);
        }
        Ok(grey)
    }
}
