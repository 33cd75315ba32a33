//! How a volume's values are stored.

use std::str::FromStr;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// A boolean, an integer of 8 to 64 bits or a float of 16 to 64 bits, in either byte order.
///
/// It parses from NumPy's names and codes, such as `uint8`, `>u2`, `<f4` or `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub(crate) kind: NumberKind,
    pub(crate) bytes: usize,
    pub(crate) is_big_endian: bool,
}

impl FromStr for ValueType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        use NumberKind::{Bool, Float, Signed, Unsigned};
        let (kind, bytes) = match text.strip_prefix(['<', '>', '=', '|']).unwrap_or(text) {
            "?" | "b1" | "bool" | "bool_" | "bool8" => (Bool, 1),
            "B" | "u1" | "uint8" | "ubyte" => (Unsigned, 1),
            "H" | "u2" | "uint16" | "ushort" => (Unsigned, 2),
            "I" | "u4" | "uint32" | "uintc" => (Unsigned, 4),
            "L" | "Q" | "N" | "P" | "u8" | "uint64" | "uint" | "ulong" | "ulonglong" | "uintp" => {
                (Unsigned, 8)
            }
            "b" | "i1" | "int8" | "byte" => (Signed, 1),
            "h" | "i2" | "int16" | "short" => (Signed, 2),
            "i" | "i4" | "int32" | "intc" => (Signed, 4),
            "l" | "q" | "n" | "p" | "i8" | "int64" | "int" | "int_" | "long" | "longlong" | "intp" => {
                (Signed, 8)
            }
            "e" | "f2" | "float16" | "half" => (Float, 2),
            "f" | "f4" | "float32" | "single" => (Float, 4),
            "d" | "f8" | "float64" | "float" | "double" => (Float, 8),
            _ => {
                return Err(Error::Invalid(format!(
                    "expected booleans, integers or floats of up to 64 bits, such as uint8 or >u2, found {text:?}"
                )));
            }
        };
        Ok(Self { kind, bytes, is_big_endian: text.starts_with('>') })
    }
}

/// Evaluates `$body` with `$values` as an iterator over the stored values, in their own Rust type.
macro_rules! with_values {
    ($value_type:expr, $stored:expr, |$values:ident| $body:expr) => {{
        use $crate::formats::read::value_type::NumberKind;
        macro_rules! decoded {
            ($type:ty) => {
                match $value_type.is_big_endian {
                    true => decoded!(@by <$type>::from_be_bytes),
                    false => decoded!(@by <$type>::from_le_bytes),
                }
            };
            (@by $decode:expr) => {{
                let $values = $stored.as_chunks().0.iter().copied().map($decode);
                $body
            }};
        }
        match ($value_type.kind, $value_type.bytes) {
            (NumberKind::Bool, 1) => decoded!(@by |[byte]: [u8; 1]| byte.min(1)),
            (NumberKind::Unsigned, 1) => decoded!(@by u8::from_le_bytes),
            (NumberKind::Unsigned, 2) => decoded!(u16),
            (NumberKind::Unsigned, 4) => decoded!(u32),
            (NumberKind::Unsigned, _) => decoded!(u64),
            (NumberKind::Signed, 1) => decoded!(@by i8::from_le_bytes),
            (NumberKind::Signed, 2) => decoded!(i16),
            (NumberKind::Signed, 4) => decoded!(i32),
            (NumberKind::Signed, _) => decoded!(i64),
            (NumberKind::Float, 2) => decoded!(half::f16),
            // Booleans become floats where some may be missing.
            (NumberKind::Float, 4) | (NumberKind::Bool, _) => decoded!(f32),
            (NumberKind::Float, _) => decoded!(f64),
        }
    }};
}
pub(super) use with_values;

/// A Rust type that values are stored as.
pub(super) trait Value: Copy + PartialOrd + Default + ToString {
    /// The nearest `f64`.
    fn to_real(self) -> f64;
    /// The ends of the range in this type, if it has a value within.
    fn ends(range: crate::OpenValues) -> Option<(Self, Self)>;
}

macro_rules! impl_value {
    ($($type:ty),+; |$value:ident| $to_real:expr; |$range:ident| $ends:expr) => {$(
        impl Value for $type {
            fn to_real(self) -> f64 {
                let $value = self;
                $to_real
            }

            fn ends($range: crate::OpenValues) -> Option<(Self, Self)> {
                $ends
            }
        }
    )+};
}
impl_value!(u8, u16, u32, u64, i8, i16, i32, i64; |value| value as f64; |range| range.wholes(Self::MIN, Self::MAX));
impl_value!(half::f16; |value| value.into(); |range| Some(range.reals.map(Self::from_f64).into()));
impl_value!(f32, f64; |value| value as f64; |range| Some(range.reals.map(|end| end as Self).into()));
