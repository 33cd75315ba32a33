//! A PGM picture, as one level of the values as they stand. Picture libraries stretch
//! those to the range of their type, which cannot always be undone.

use std::io::{BufRead, BufReader, Read};

use super::value_type::NumberKind;
use super::volume::{BLOCK, Order, Sink};
use crate::{Error, Shape, ValueType};

const STORED: ValueType =
    ValueType { kind: NumberKind::Unsigned, bytes: 2, is_big_endian: cfg!(target_endian = "big") };

/// The digit or letter after the `P` that begins a file of this family. A title of judge text may begin with `P2` too,
/// but then no comment or number follows.
pub(super) fn variant(opening: &[u8]) -> Option<u8> {
    let [b'P', variant, blank, rest @ ..] = opening else { return None };
    let goes_on = matches!(rest.trim_ascii_start(), [] | [b'#' | b'0'..=b'9', ..])
        || *variant == b'7' && *blank == b'\n';
    (b"1234567Ff".contains(variant) && blank.is_ascii_whitespace() && goes_on).then_some(*variant)
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the PGM file {cause}"))
}

/// The next number of the text, and the blank after it. `None` at the end.
fn number(input: &mut impl BufRead) -> Result<Option<usize>, Error> {
    let mut number: Option<usize> = None;
    while let Some(byte) = input.bytes().next().transpose()? {
        match byte {
            b'0'..=b'9' => {
                number = Some(number.unwrap_or(0).saturating_mul(10).saturating_add((byte - b'0').into()))
            }
            b'#' => drop(input.skip_until(b'\n')?),
            _ if byte.is_ascii_whitespace() => {}
            _ => {
                return Err(refusal(format_args!(
                    "has {:?} where a number or its end belongs",
                    char::from(byte)
                )));
            }
        }
        if number.is_some() && !byte.is_ascii_digit() {
            break;
        }
    }
    Ok(number)
}

pub(super) fn read(input: impl Read, variant: u8, sink: &mut dyn Sink) -> Result<(), Error> {
    if !matches!(variant, b'2' | b'5') {
        let name = match variant {
            b'1' | b'4' => "a PBM picture",
            b'3' | b'6' => "a PPM picture in colour",
            _ => "a PAM or PFM picture",
        };
        return Err(Error::Format(format!(
            "the input is {name}; save it in grey as PGM, PNG or TIFF: PIL.Image.open(name).convert(\"L\").save(\"out.png\")"
        )));
    }
    let mut input = BufReader::new(input);
    input.read_exact(&mut [0; 2])?;
    let next = |input: &mut BufReader<_>| number(input)?.ok_or_else(|| refusal("is cut off"));
    let [columns, rows, white] = [next(&mut input)?, next(&mut input)?, next(&mut input)?];
    if !(1..=u16::MAX.into()).contains(&white) {
        return Err(refusal(format_args!(
            "gives {white} as its greatest value, which has to be from 1 to 65535"
        )));
    }
    sink.begin(Order::c(Shape::new(1, rows, columns)?))?;
    let bytes = if white > u8::MAX.into() { 2 } else { 1 };
    for first in (0..rows * columns).step_by(BLOCK) {
        let count = BLOCK.min(rows * columns - first);
        let values: Vec<usize> = if variant == b'2' {
            (0..count).map(|_| next(&mut input)).collect::<Result<_, _>>()?
        } else {
            let mut stored = Vec::new();
            input.by_ref().take((count * bytes) as u64).read_to_end(&mut stored)?;
            stored
                .chunks_exact(bytes)
                .map(|value| value.iter().fold(0, |high, &low| high << 8 | usize::from(low)))
                .collect()
        };
        if values.len() < count {
            return Err(refusal("is cut off"));
        } else if let Some(value) = values.iter().find(|&&value| value > white) {
            return Err(refusal(format_args!("has the value {value}, above its greatest of {white}")));
        }
        sink.extend(
            STORED,
            bytemuck::cast_slice(&values.iter().map(|&value| value as u16).collect::<Vec<_>>()),
        )?;
    }
    if matches!(number(&mut input), Ok(None)) { Ok(()) } else { Err(refusal("has more after its picture")) }
}
