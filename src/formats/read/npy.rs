//! NumPy's `.npy` arrays.

use std::io::{self, Read};

use serde_json::Value;

use super::volume::{self, Order, Sink};
use crate::{Error, Shape, ValueType};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER: usize = 10_000;

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::Format(format!("the .npy header is damaged: {fault}"))
}

fn header_text(input: &mut impl Read) -> Result<String, Error> {
    let mut take = |count: usize| {
        let mut bytes = vec![0; count];
        input.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::Format("the .npy file is cut off in its header".into()),
            _ => error.into(),
        })
    };
    let length_bytes = match take(8)?[6..] {
        [1, 0] => 2,
        [2 | 3, 0] => 4,
        ref version => {
            return Err(Error::Format(format!("the .npy file has the unknown version {version:?}")));
        }
    };
    let length = take(length_bytes)?.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MAX_HEADER {
        return Err(Error::Limit(format!(
            "the .npy header has {length} bytes, above NumPy's limit of {MAX_HEADER}"
        )));
    }
    Ok(String::from_utf8_lossy(&take(length)?).into())
}

/// The header is a Python dictionary of text, truth values and whole numbers, which JSON only spells otherwise.
fn as_json(header: &str) -> String {
    let mut json = String::new();
    for (index, part) in header.split(['\'', '"']).enumerate() {
        if index % 2 == 1 {
            json += &Value::from(part).to_string();
            continue;
        }
        // Python 2 wrote text as `u'..'` and long integers as `6L`.
        let bare: String = part.trim_end_matches('u').split_whitespace().collect::<Vec<_>>().join(" ");
        let spellings = [
            ("True", "true"),
            ("False", "false"),
            ("L", ""),
            ("(", "["),
            (")", "]"),
            (", ", ","),
            (",]", "]"),
            (",}", "}"),
        ];
        json += &spellings.iter().fold(bare, |text, (python, json)| text.replace(python, json));
    }
    json
}

fn parse_header(text: &str) -> Result<(ValueType, Order), Error> {
    let header: Value =
        serde_json::from_str(&as_json(text)).map_err(|_| damaged("it is no Python dictionary"))?;
    if header["descr"].is_array() {
        return Err(Error::Format("the .npy array holds records, not plain numbers".into()));
    }
    let descr = header["descr"].as_str().ok_or_else(|| damaged("it has no type"))?;
    let value_type = descr.parse().map_err(|_| {
        Error::Format(format!(
            "the .npy array holds '{descr}', not booleans, integers or floats of up to 64 bits"
        ))
    })?;
    let is_fortran = header["fortran_order"].as_bool().ok_or_else(|| damaged("it has no order"))?;
    let sides = header["shape"].as_array();
    let sides = sides.and_then(|sides| sides.iter().map(|side| side.as_u64()?.try_into().ok()).collect());
    let shape = shape_of(sides.ok_or_else(|| damaged("it has no shape"))?)?;
    Ok((value_type, Order::new(shape, if is_fortran { [2, 1, 0] } else { [0, 1, 2] })))
}

/// Axes of length 1 beyond the third are dropped, the last first.
fn shape_of(all_sides: Vec<usize>) -> Result<Shape, Error> {
    let mut sides = all_sides.clone();
    while let Some(axis) = sides.iter().rposition(|&side| side == 1).filter(|_| sides.len() > 3) {
        sides.remove(axis);
    }
    match sides[..] {
        [rows, columns] => Shape::new(1, rows, columns),
        [levels, rows, columns] => Shape::new(levels, rows, columns),
        _ => Err(Error::Format(format!(
            "the array is {}D, of shape {all_sides:?}; only 2D and 3D are read",
            all_sides.len()
        ))),
    }
}

/// `axes` replace the order that the header gives.
pub(super) fn read(mut input: impl Read, axes: Option<[usize; 3]>, sink: &mut dyn Sink) -> Result<(), Error> {
    let (value_type, order) = parse_header(&header_text(&mut input)?)?;
    let shape = order.shape;
    sink.begin(axes.map_or(order, |axes| Order::new(shape, axes)))?;
    let bytes = volume::copy_values(&mut input, value_type, shape.cell_count(), sink)?;
    let missing = shape.cell_count() - bytes / value_type.bytes as u64;
    if missing > 0 {
        return Err(Error::Format(format!(
            "the .npy file is cut off: {missing} of the values of a {shape} array are missing"
        )));
    }
    if io::copy(&mut input.take(1), &mut io::sink())? > 0 {
        return Err(Error::Format(format!("more data follows the {shape} array in the .npy file")));
    }
    Ok(())
}
