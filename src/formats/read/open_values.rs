//! Which stored values of a volume count as open.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A range of stored values, both ends included. NaN is never open.
///
/// It displays as, and parses from, `VALUE`, `LO..HI`, `LO..` or `..HI`. Whole numbers are compared exactly, however big.
/// For a volume of floats the ends are first rounded to its precision, as NumPy does.
///
/// ```
/// use dungeon_bfs::OpenValues;
///
/// assert_eq!("0.5..2".parse::<OpenValues>()?, OpenValues::between(0.5, 2.0)?);
/// assert_eq!("0.5..".parse::<OpenValues>()?.to_string(), "0.5..");
/// # Ok::<(), dungeon_bfs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenValues {
    pub(super) reals: [f64; 2],
    /// The least and the greatest whole number within.
    wholes: [i128; 2],
}

impl OpenValues {
    /// The values from `low` to `high`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if `low` is above `high`, or either is NaN.
    pub fn between(low: f64, high: f64) -> Result<Self, Error> {
        match low <= high {
            true => Ok(Self { reals: [low, high], wholes: [low.ceil() as i128, high.floor() as i128] }),
            false => Err(Error::Invalid(format!("no value lies from {low} to {high}"))),
        }
    }

    /// The first and the last of those from `min` to `max`, unless the range lies beyond them.
    pub(super) fn wholes<T: Into<i128> + TryFrom<i128>>(self, min: T, max: T) -> Option<(T, T)> {
        let low = self.wholes[0].max(min.into()).try_into().ok()?;
        Some((low, self.wholes[1].min(max.into()).try_into().ok()?))
    }
}

impl fmt::Display for OpenValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = [0, 1].map(|end| match self.reals[end] {
            real if real == self.wholes[end] as f64 => self.wholes[end].to_string(),
            real if real == [f64::NEG_INFINITY, f64::INFINITY][end] => String::new(),
            real => real.to_string(),
        });
        if low == high && !low.is_empty() { f.write_str(&low) } else { write!(f, "{low}..{high}") }
    }
}

impl FromStr for OpenValues {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = || {
            Error::Invalid(format!("expected a value such as 0, or a range such as 1..255, found {text:?}"))
        };
        let lower_case = text.to_ascii_lowercase();
        let ends = match lower_case.trim() {
            "false" => ["0"; 2],
            "true" => ["1"; 2],
            // Where the dots of `0...5` belong is anyone's guess.
            other if other.is_empty() || other.contains("...") => return Err(invalid()),
            other => other.split_once("..").map_or([other; 2], |(low, high)| [low.trim(), high.trim()]),
        };
        let real = |end: &str, unbounded: f64| {
            if end.is_empty() { Ok(unbounded) } else { end.parse().map_err(|_| invalid()) }
        };
        let mut values = Self::between(real(ends[0], f64::NEG_INFINITY)?, real(ends[1], f64::INFINITY)?)?;
        for (whole, end) in values.wholes.iter_mut().zip(ends) {
            *whole = end.parse().unwrap_or(*whole);
        }
        Ok(values)
    }
}
