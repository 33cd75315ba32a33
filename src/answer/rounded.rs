//! How a cost is printed.

use std::fmt;

/// Displays a cost with seven significant digits, less the zeros that would end its fraction.
#[derive(Clone, Copy, Debug)]
pub struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded: f64 = format!("{:.6e}", self.0).parse().unwrap_or(self.0);
        if rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs()) {
            rounded.fmt(f)
        } else {
            f.pad(&format!("{rounded:e}"))
        }
    }
}
