//! From a chunk's stored bytes to its rows: the compressions and the predictors.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use fax::decoder::{DecodeStatus, Group4Decoder};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use super::refusal;
use crate::Error;
use crate::formats::read::pixels::Pixels;

/// Bytes that are unpacked at once. Each of a band's tiles has such a piece, so it is small.
const PIECE_BYTES: usize = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    Group4,
    Lzw,
    Deflate,
    PackBits,
    Zstandard,
}

impl Compression {
    pub fn of(number: u64) -> Result<Self, Error> {
        let name = match number {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Group4),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34926 | 50000 => return Ok(Self::Zstandard),
            2 | 3 => "CCITT group 3".into(),
            6 | 7 => "JPEG".into(),
            33003..=33005 | 34712 => "JPEG 2000".into(),
            34925 => "LZMA".into(),
            other => format!("number {other}"),
        };
        Err(refusal(format_args!(
            "uses the compression {name}; save it with none, Deflate, LZW, PackBits or Zstandard"
        )))
    }

    /// The decoded bytes of a chunk whose rows have `columns` pixels.
    pub fn decoder<'a>(
        self,
        mut stored: impl BufRead + 'a,
        columns: usize,
    ) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::None => Box::new(stored),
            Self::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
            Self::Lzw => {
                // Before TIFF 6, codes had their lowest bit first.
                let is_old = matches!(stored.fill_buf()?, [0, second, ..] if second % 2 == 1);
                let settings = match is_old {
                    true => Configuration::new(BitOrder::Lsb, 8),
                    false => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
                };
                let mut decoder = settings.build();
                pieces(move |piece| unpack_lzw(&mut stored, &mut decoder, piece))
            }
            Self::PackBits => pieces(move |piece| unpack_run(&mut stored, piece)),
            Self::Zstandard => {
                let mut decoder = StreamingDecoder::new(stored).map_err(invalid)?;
                pieces(move |piece| unpack_zstandard(&mut decoder, piece))
            }
            Self::Group4 => {
                let mut decoder = Group4Decoder::new(stored.bytes(), columns as u16)?;
                pieces(move |row| {
                    if decoder.advance().map_err(|_| invalid("bad fax data"))? == DecodeStatus::Incomplete {
                        row.resize(columns.div_ceil(8), 0);
                        for (column, colour) in
                            fax::decoder::pels(decoder.transition(), columns as u16).enumerate()
                        {
                            row[column / 8] |= u8::from(colour == fax::Color::Black) << (7 - column % 8);
                        }
                    }
                    Ok(())
                })
            }
        })
    }
}

fn invalid(fault: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, fault.to_string())
}

/// A stream of the pieces that `fill` makes, up to the first that it leaves empty.
struct Pieces<F> {
    fill: F,
    piece: Cursor<Vec<u8>>,
}

fn pieces<'a>(fill: impl FnMut(&mut Vec<u8>) -> io::Result<()> + 'a) -> Box<dyn Read + 'a> {
    Box::new(Pieces { fill, piece: Cursor::default() })
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<()>> Read for Pieces<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.fill_buf()?.is_empty() {
            self.piece.set_position(0);
            self.piece.get_mut().clear();
            (self.fill)(self.piece.get_mut())?;
        }
        self.piece.read(buffer)
    }
}

fn unpack_lzw(
    stored: &mut impl BufRead,
    decoder: &mut weezl::decode::Decoder,
    piece: &mut Vec<u8>,
) -> io::Result<()> {
    piece.resize(PIECE_BYTES, 0);
    loop {
        let is_spent = stored.fill_buf()?.is_empty();
        let step = decoder.decode_bytes(stored.fill_buf()?, piece);
        stored.consume(step.consumed_in);
        // What follows the last row need not be valid: some writers leave out the end code.
        let has_ended = step.consumed_out > 0
            || match step.status.map_err(invalid)? {
                LzwStatus::Ok => false,
                LzwStatus::NoProgress => is_spent || step.consumed_in == 0,
                LzwStatus::Done => true,
            };
        if has_ended {
            piece.truncate(step.consumed_out);
            return Ok(());
        }
    }
}

fn unpack_zstandard(
    decoder: &mut StreamingDecoder<impl Read, FrameDecoder>,
    piece: &mut Vec<u8>,
) -> io::Result<()> {
    decoder.take(PIECE_BYTES as u64).read_to_end(piece).map_err(invalid)?;
    // The crate works the checksum out, but leaves the comparison to its caller.
    let frame = &decoder.decoder;
    let is_wrong = |stored: u32| Some(stored) != frame.get_calculated_checksum();
    match piece.is_empty() && frame.get_checksum_from_data().is_some_and(is_wrong) {
        true => Err(invalid("wrong checksum")),
        false => Ok(()),
    }
}

fn unpack_run(stored: &mut impl BufRead, piece: &mut Vec<u8>) -> io::Result<()> {
    match stored.bytes().find(|header| !matches!(header, Ok(128))).transpose()? {
        Some(header @ ..128) => drop(stored.take(u64::from(header) + 1).read_to_end(piece)?),
        Some(header) => {
            piece.extend(stored.bytes().next().transpose()?.iter().cycle().take(257 - usize::from(header)))
        }
        None => {}
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Predictor {
    None,
    /// Each sample is stored as its difference from the one in the pixel before.
    Horizontal,
    /// The samples' bytes are sorted by significance, and then stored as differences.
    Float,
}

impl Predictor {
    pub fn of(number: u64) -> Result<Self, Error> {
        match number {
            1 => Ok(Self::None),
            2 => Ok(Self::Horizontal),
            3 => Ok(Self::Float),
            _ => Err(refusal(format_args!("uses the predictor {number}, which is not supported"))),
        }
    }

    /// Restores a row whose pixels have `channels` samples of whole bytes.
    pub fn undo(self, row: &mut [u8], pixels: Pixels, channels: usize) -> Result<(), Error> {
        let bytes = pixels.bits / 8;
        // The place within a sample of its byte of this significance.
        let place =
            |significance: usize| if pixels.is_big_endian { bytes - 1 - significance } else { significance };
        match self {
            Self::None => {}
            Self::Horizontal => {
                for sample in (channels * bytes..row.len()).step_by(bytes) {
                    let mut carry = 0;
                    for at in (0..bytes).map(|significance| sample + place(significance)) {
                        let sum = u16::from(row[at]) + u16::from(row[at - channels * bytes]) + carry;
                        row[at] = sum as u8;
                        carry = sum >> 8;
                    }
                }
            }
            Self::Float => {
                let mut sorted = crate::memory::filled(row.len(), 0_u8)?;
                for at in 0..row.len() {
                    sorted[at] =
                        row[at].wrapping_add(at.checked_sub(channels).map_or(0, |before| sorted[before]));
                }
                let samples = row.len() / bytes;
                for (at, byte) in sorted.into_iter().enumerate() {
                    row[at % samples * bytes + place(bytes - 1 - at / samples)] = byte;
                }
            }
        }
        Ok(())
    }
}
